package fusion

// The acceptance gate: the lanes draft tests from the plan, one merges them, they must fail on the base, and the
// user agrees to them. Every lane then starts from the commit that has them. What a lane changes in their folder
// is undone before its work is checked, so every verdict and the winner's branch have the agreed tests.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/worktree"
)

const acceptanceShape = `You cannot change anything. Read the code first. The tests are run by ` + "`%s`" + `. They must fail on the code as it is, and pass
for any right way of doing the plan, so test behaviour and name nothing that the plan does not. Write only new files under %s/.
Answer with one JSON object: {"files": [{"path": "", "content": ""}]}`

// Suite is acceptance.json: the agreed tests, and how they fail on the base.
type Suite struct {
	Files  []TestFile    `json:"files"`
	Commit string        `json:"commit,omitempty"`
	OnBase *evidence.Run `json:"onBase,omitempty"`
}

// TestFile is one of a suite's.
type TestFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (s Suite) markdown() (text string) {
	for _, file := range s.Files {
		text += fmt.Sprintf("\n\n%s:\n\n    %s", file.Path, strings.ReplaceAll(strings.TrimRight(file.Content, "\n"), "\n", "\n    "))
	}
	return text
}

// Acceptance is how one lane's work stands against the suite.
type Acceptance struct {
	Total  int `json:"total"`
	Passed int `json:"passedVsCanonical"`
	// Modified is set if the lane has changed the suite's folder, and Weakened if it also fails the suite.
	Modified bool   `json:"modified"`
	Weakened bool   `json:"weakened"`
	Verdict  string `json:"verdict"`
	Detail   string `json:"detail"`
}

func (f *fusion) hasGate() bool { return f.Settings.Manifest.AcceptanceDir != "" }

// agreeOnSuite returns the suite, committed on top of the base.
func (f *fusion) agreeOnSuite(ctx context.Context, plan Plan) (*Suite, error) {
	return step(ctx, f, "acceptance/agreed", func() (*Suite, error) {
		dir, err := f.view(ctx, "code", f.Base)
		if err != nil {
			return nil, err
		}
		task, err := f.draftSuites(ctx, plan, dir)
		if err != nil {
			return nil, err
		}
		for try, faults := 1, 0; ; try++ {
			name := fmt.Sprint("acceptance/try-", try)
			suite, err := flow.Step(ctx, f.run, name, func() (Suite, error) { return f.trySuite(ctx, name, plan, task, dir) })
			if err != nil {
				return nil, err
			}
			f.save("acceptance.json", suite)
			task = "Rewrite these acceptance tests." + suite.markdown() + "\n\n"
			if fault := suite.fault(f.Settings.Manifest.AcceptanceDir); fault != nil {
				if faults++; faults > 1 {
					return nil, fmt.Errorf("%w; see %s, and check acceptanceCmd and acceptanceDir", fault, f.folder.path("acceptance.json"))
				}
				task += fmt.Sprintf("They are no good, since %v:\n\n%s", fault, suite.OnBase.Output)
				continue
			}
			wish, err := f.showSuite(ctx, name, suite)
			if wish == "" {
				return &suite, err
			}
			task += "The user asks: " + wish
		}
	})
}

// draftSuites returns the task of merging the lanes' drafts.
func (f *fusion) draftSuites(ctx context.Context, plan Plan, dir string) (task string, err error) {
	f.phase("drafting the acceptance tests")
	drafts := make([]Suite, len(f.lanes))
	f.eachLane(func(l *lane) {
		name := "acceptance/draft-" + l.ID
		draft, err := step(ctx, f, name, func() (Suite, error) {
			return f.askSuite(ctx, name, l, plan, "Draft acceptance tests for the plan below.", dir)
		})
		if err == nil {
			drafts[l.index] = draft
		} else if ctx.Err() == nil {
			f.run.Warn(fmt.Errorf("%s has drafted no acceptance tests: %w", l.ID, err))
		}
	})
	if drafts = slices.DeleteFunc(drafts, func(s Suite) bool { return len(s.Files) == 0 }); len(drafts) == 0 || ctx.Err() != nil {
		return "", cmp.Or(context.Cause(ctx), errors.New("no lane has drafted acceptance tests"))
	}
	task = "Merge these drafts into one suite of acceptance tests."
	for i, draft := range drafts {
		task += fmt.Sprintf("\n\n# Draft %d%s", i+1, flow.Excerpt(draft.markdown(), mostInline/len(drafts)))
	}
	return task, nil
}

func (f *fusion) askSuite(ctx context.Context, step string, l *lane, plan Plan, task, dir string) (Suite, error) {
	m := f.Settings.Manifest
	prompt := fmt.Sprintf("%s\n\n"+acceptanceShape+"\n\n# The request\n\n%s\n\n# The plan\n\n%s%s", task, m.Acceptance, m.AcceptanceDir, f.Text, plan.Markdown(), f.guide)
	return ask(ctx, f, l, step, prompt, dir, flow.JSON(func(s *Suite) error {
		if len(s.Files) == 0 {
			return errors.New("a suite needs at least one file")
		}
		for i, file := range s.Files {
			path := filepath.Clean(file.Path)
			if !strings.HasPrefix(path, m.AcceptanceDir+"/") || strings.Contains(strings.ToLower(path)+"/", "/.git/") {
				return fmt.Errorf("%q is not under %s/", file.Path, m.AcceptanceDir)
			}
			if _, err := os.Lstat(filepath.Join(dir, path)); err == nil {
				return fmt.Errorf("%s is there already; write a new file", path)
			}
			s.Files[i].Path = path
		}
		return nil
	}))
}

// trySuite has a suite written, commits it on the base, and runs it there.
func (f *fusion) trySuite(ctx context.Context, name string, plan Plan, task, dir string) (Suite, error) {
	f.phase("writing the acceptance tests")
	l := f.synthesizer()
	suite, err := f.askSuite(ctx, name, l, plan, task, dir)
	if err != nil {
		return suite, fmt.Errorf("%s has written no acceptance tests: %w", l.ID, err)
	}
	s, err := f.open(ctx, l, name, &Outcome{Branch: fmt.Sprintf("pangloss/%s/%s", f.folder.ID(), name)}, f.Base)
	defer func() { f.run.Warn(s.stack.Down()) }()
	if err == nil {
		suite.Commit, err = f.commitSuite(ctx, s.tree, suite)
	}
	if err != nil {
		return suite, err
	}
	limited, cancel := flow.Within(ctx, f.checkTime())
	defer cancel()
	suite.OnBase = evidence.Check(limited, f.Settings.Manifest.Acceptance, s.tree.Dir, slices.Concat(f.run.Env, s.env))
	return suite, context.Cause(ctx)
}

func (f *fusion) commitSuite(ctx context.Context, tree *worktree.Tree, suite Suite) (commit string, err error) {
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	for _, file := range suite.Files {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(file.Content, "#!") {
			mode = 0o755
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(file.Path), 0o755), root.WriteFile(file.Path, []byte(file.Content), mode)); err != nil {
			return "", err
		}
	}
	work, err := f.run.Commit(ctx, tree, "Add acceptance tests")
	if err != nil {
		return "", err
	}
	committed, err := f.run.Repo.Differing(ctx, f.Base, work.Commit)
	for _, file := range suite.Files {
		if err == nil && !slices.Contains(committed, file.Path) {
			err = fmt.Errorf("the acceptance test %s cannot be committed; choose an acceptanceDir that git does not ignore", file.Path)
		}
	}
	return work.Commit, err
}

// fault says why a suite's run on the base proves nothing.
func (s Suite) fault(dir string) error {
	const cannotRun, notFound = 126, 127
	// Shells and Python exit with a failed test's status when the suite's own file is missing or has a syntax error.
	broken := regexp.MustCompile(strings.ReplaceAll(
		`(?i)can(no|')t open (file )?\S*DIR/|DIR/\S+: ((line )?\d+: )?syntax error|DIR/\S+", line \d+\n.*\n.*\n(E +)?SyntaxError`, "DIR", regexp.QuoteMeta(dir)))
	switch run := s.OnBase; {
	case run.Exit == 0:
		return errors.New("the acceptance tests pass without the change")
	case run.Exit < 0 || run.Exit == cannotRun || run.Exit == notFound || run.Report == evidence.ReportsNoTests || broken.MatchString(run.Output):
		return fmt.Errorf("the acceptance tests did not run: `%s` %s", run.Command, run.Outcome())
	}
	return nil
}

// showSuite returns the change that the user wants, or "" if they agree.
func (f *fusion) showSuite(ctx context.Context, step string, suite Suite) (wish string, err error) {
	f.run.Box("acceptance tests", feed.Coder, fmt.Sprintf("On the base, `%s` %s.%s", suite.OnBase.Command, suite.OnBase.Outcome(), suite.markdown()))
	if f.Yes {
		return "", nil
	}
	switch choice, err := f.run.Gate(ctx, step+"/gate", "Hold every lane to these tests?", "Yes", "Changes: say what you want", "No, abort"); choice {
	case 'y':
		return "", nil
	case 'c':
		if wish, err = f.run.AskText(ctx, step+"/wish", "What should change in the tests?"); err != nil {
			return "", err
		}
		return cmp.Or(wish, "make them better"), nil
	default:
		return "", cmp.Or(err, fmt.Errorf("%w: the acceptance tests were not agreed to", flow.ErrCancelled))
	}
}

func (f *fusion) suiteBrief() string {
	if f.suite == nil {
		return ""
	}
	return fmt.Sprintf("\n\n# Acceptance\n\nThe tests in %s/ are agreed, and must pass. Whatever you change in that folder is undone before they are run.", f.Settings.Manifest.AcceptanceDir)
}

// restoreSuite undoes what some work has changed in the suite's folder.
func (f *fusion) restoreSuite(ctx context.Context, tree *worktree.Tree, work worktree.Work) (_ worktree.Work, wasChanged bool, err error) {
	dir := f.Settings.Manifest.AcceptanceDir
	changed, err := f.run.Repo.Differing(ctx, f.suite.Commit, work.Commit)
	if err != nil || !slices.ContainsFunc(changed, func(path string) bool { return strings.HasPrefix(path+"/", dir+"/") }) {
		return work, false, err
	}
	f.run.Warn(fmt.Errorf("a lane has changed the agreed tests in %s/, which is undone", dir))
	if err := tree.Borrow(ctx, f.suite.Commit, []string{dir}); err != nil {
		return work, true, err
	}
	work, err = f.run.Commit(ctx, tree, "Restore the agreed acceptance tests")
	return work, true, err
}

// grade reads the suite's run, which is nil if an earlier check has failed.
func (a Acceptance) grade(run *evidence.Run) *Acceptance {
	counts := countTests(run)
	a.Total, a.Passed, a.Verdict, a.Detail = counts.Total, counts.Passed, "not run", "an earlier check has failed"
	if run != nil {
		a.Verdict, a.Detail = "pass", "`"+run.Command+"` "+run.Outcome()
	}
	if run != nil && run.Exit != 0 {
		a.Verdict = "fail"
	}
	a.Weakened = a.Modified && a.Verdict != "pass"
	return &a
}

func (a *Acceptance) share() float64 {
	if a == nil || a.Total == 0 {
		return 0
	}
	return float64(a.Passed) / float64(a.Total)
}
