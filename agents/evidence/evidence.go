// Package evidence holds what a worker claims against what was seen: the commands
// that its CLI reported, and the diff.
package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
	"ggboss/vt"
)

// Evidence is what was seen of a piece of work, and the verdict on it.
type Evidence struct {
	// Claimed is the worker's own status. Verdict is never better than that.
	Claimed Status   `json:"claimed,omitempty"`
	Verdict Status   `json:"verdict"`
	Reasons []string `json:"reasons,omitempty"`

	Commands []agents.Tool `json:"commands,omitempty"`
	git.Change
	// NoDiff says why there is no diff, where there is none.
	NoDiff string `json:"noDiff,omitempty"`
	// Verify is the project's own check, which ggboss ran itself.
	Verify *Run `json:"verify,omitempty"`
}

// Work is where and when the work was done.
type Work struct {
	Dir   string
	Env   config.Environment
	Began time.Time
	// Tools are the calls of all its turns.
	Tools []agents.Tool
	// Unseen reports whether no diff would show a file, since git ignores it or it is outside the folder.
	Unseen func(path string) bool
}

// Judge fills in the verdict.
func (e *Evidence) Judge(s Summary, work Work) {
	e.Claimed, e.Verdict = s.Status, cmp.Or(s.Status, Unverified)
	e.Commands = slices.DeleteFunc(slices.Clone(work.Tools), func(t agents.Tool) bool { return !t.Shell })
	switch s.Status {
	case "":
		e.Reasons = []string{"the answer has no Status line"}
	case Done:
		e.Reasons = slices.Concat(e.doubtChecks(s.Verified, work), e.doubtChanges(s.Changed, work))
	case Unverified, Partial, Blocked, Info:
	}
	if run := e.Verify; run != nil && run.Exit != 0 {
		e.Reasons = append(e.Reasons, fmt.Sprintf("the project's check `%s` %s", run.Command, run.Outcome()))
	}
	if len(e.Reasons) > 0 && e.Verdict == Done {
		e.Verdict = Unverified
	}
	const mostCommands, longest = 30, 400 // a task stores this
	e.Commands = e.Commands[max(len(e.Commands)-mostCommands, 0):]
	for i := range e.Commands {
		e.Commands[i].Subject = agents.Clip(e.Commands[i].Subject, longest)
	}
}

// Size is the diff in a few characters, such as "3 files +84 -12".
func (e *Evidence) Size() string {
	if e.NoDiff != "" {
		return "no diff"
	}
	return git.Size(e.Files)
}

// Describe is the verdict and the diff, as lines of text.
func (e *Evidence) Describe() string {
	const mostFiles = 30
	text := fmt.Sprintf("verdict: %s (claimed: %s)", e.Verdict, cmp.Or(e.Claimed, "nothing"))
	for _, reason := range e.Reasons {
		text += "\n  because " + reason
	}
	text += "\ndiff: " + cmp.Or(e.NoDiff, e.Size())
	for _, file := range e.Files[:min(len(e.Files), mostFiles)] {
		text += fmt.Sprintf("\n  %s +%d -%d", vt.Plain(file.Path), file.Added, file.Deleted)
	}
	for _, commit := range e.Commits {
		text += "\n  commit " + commit
	}
	if run := e.Verify; run != nil {
		text += fmt.Sprintf("\nverify: `%s` %s", run.Command, run.Outcome())
		if run.Exit != 0 {
			text += "\n" + run.Output
		}
	}
	return text
}
