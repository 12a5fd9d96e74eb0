// Package evidence says what is known of some work: it finds and runs a project's checks, reads an
// agent's own runs and its changes to tests, and holds what the agent claims against all of that.
package evidence

import (
	"cmp"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/vt"
)

// Evidence is what was seen of a worker's piece of work, and the verdict on it.
type Evidence struct {
	// Claimed is the worker's own status. Verdict is never better than that.
	Claimed Status   `json:"claimed,omitempty"`
	Verdict Status   `json:"verdict"`
	Reasons []string `json:"reasons,omitempty"`

	// Tree is the hash that was judged. It is empty outside git, and where no snapshot could be taken.
	Tree string `json:"tree"`
	// Base is the tree that the work began from.
	Base string `json:"base,omitempty"`
	// Dir is set if the work was done in another worktree than the project's folder.
	Dir string `json:"dir,omitempty"`
	// Checked is set if a check has passed on the tree, and none has failed there.
	Checked bool `json:"checked"`
	// Unchecked says why the work may finish with no check.
	Unchecked string `json:"unchecked,omitempty"`
	// Verify is the project's check that has decided the verdict.
	Verify      *Run     `json:"verify,omitempty"`
	TestChanges []string `json:"testChanges"`
	NewTests    NewTests `json:"newTests,omitempty"`
	// Awaits has the checks that would settle the verdict, if the user let ggboss run them.
	Awaits []string `json:"awaits,omitempty"`

	Commands []agents.Tool `json:"commands,omitempty"`
	git.Change
	// NoDiff says why there is no diff, where there is none.
	NoDiff string `json:"noDiff,omitempty"`

	// Lost is the user's uncommitted work that has vanished meanwhile. Unguarded says why that cannot be told.
	Lost      []worktree.Loss `json:"lost,omitempty"`
	Unguarded string          `json:"unguarded,omitempty"`

	// Remedy tells the worker how to settle the doubts, if it can. It is sent, and not stored.
	Remedy string `json:"remedy,omitempty"`
}

// Holds reports whether the work may finish.
func (e *Evidence) Holds() bool { return e.Verdict == Done || e.Verdict == Info }

// Size is the diff in a few characters, such as "3 files +84 -12".
func (e *Evidence) Size() string {
	if e.NoDiff != "" {
		return "no diff"
	}
	return git.Size(e.Files)
}

// CheckText says in a sentence what has checked the work, or that nothing has. It is "" where no check was due.
func (e *Evidence) CheckText() string {
	switch run := e.Verify; {
	case e.Unchecked != "":
		return "Nothing checked it: " + e.Unchecked + "."
	case run != nil && run.Exit == 0 && !e.Checked:
		return fmt.Sprintf("`%s` ended with exit 0, but that does not show the work to be done.", run.Command)
	case run != nil && run.Remembered:
		return fmt.Sprintf("`%s` passed on this tree before, and was not run again.", run.Command)
	case run != nil:
		return fmt.Sprintf("ggboss ran the check: `%s` %s.", run.Command, run.Outcome())
	case e.Checked:
		return "The worker's own run passed on these files."
	}
	return ""
}

// LossText tells the user what has become of their uncommitted work, or is "" if it is safe.
func (e *Evidence) LossText() string {
	var lines []string
	for _, loss := range e.Lost {
		lines = append(lines, loss.Text())
	}
	return vt.PlainLines(strings.TrimSpace(strings.Join(append(lines, e.Unguarded), "\n")))
}

// Describe is the verdict and the diff, as lines of text.
func (e *Evidence) Describe() string {
	const mostFiles = 30
	lines := []string{fmt.Sprintf("verdict: %s (claimed: %s)", e.Verdict, cmp.Or(e.Claimed, "nothing"))}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				lines = append(lines, label+text)
			}
		}
	}
	add("  because ", e.Reasons...)
	add("lost: ", e.LossText())
	add("check: ", e.CheckText())
	add("tests: ", e.TestChanges...)
	add("tests: ", e.NewTests.Text())
	add("worktree: ", vt.Plain(e.Dir))
	add("diff: ", cmp.Or(e.NoDiff, e.Size()))
	for _, file := range e.Files[:min(len(e.Files), mostFiles)] {
		add("  ", fmt.Sprintf("%s +%d -%d", vt.Plain(file.Path), file.Added, file.Deleted))
	}
	add("  commit ", e.Commits...)
	if e.Verify != nil && !e.Checked && e.Unchecked == "" {
		add("", e.Verify.Output)
	}
	return strings.Join(lines, "\n")
}

// Brief is Describe for a reader who has the diff at hand: what it has come to, and no list of files.
func (e *Evidence) Brief() string {
	brief := *e
	brief.Files, brief.NoDiff = nil, cmp.Or(e.NoDiff, e.Size())
	return brief.Describe()
}
