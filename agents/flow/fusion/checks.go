package fusion

import (
	"context"
	"fmt"
	"slices"

	"ggboss/agents/evidence"
	"ggboss/agents/git"
)

// prepareChecks makes the run's checker, once the user has consented to all that the manifest runs.
func (f *fusion) prepareChecks(ctx context.Context) (err error) {
	r, m := f.run, f.Settings.Manifest
	commands := m.Checks().WithSetup()
	if m.Compose != nil {
		commands = append(commands, "docker compose up", m.Compose.DBSetup)
	}
	if len(commands) > 0 {
		if err := r.MayRun(ctx, commands); err != nil {
			return err
		}
	}
	f.checker, err = r.Checker(ctx, r.Repo.Dir, f.Base, m.Checks(), f.checkTime())
	f.checker.KeepsBaseChecks = !f.Settings.Proposed
	f.checker.Judge.MaySetUp = m.Setup == "" || len(m.Subprojects) > 0 // each lane has had the manifest's own
	return err
}

// measure fills in the diff and the verdict of what is committed. Work that has changed nothing is not green.
func (f *fusion) measure(ctx context.Context, o *Outcome, s site) error {
	files, err := f.run.Repo.Changed(ctx, f.Base, o.Commit)
	var v evidence.Verdict
	if err == nil && len(files) > 0 {
		v = f.checker.InWorktree(ctx, s.tree, o.Commit, s.env...)
	}
	o.FilesChanged, o.DiffStat = git.Paths(files), git.Size(files)
	o.Evidence, o.Green, o.Checks, o.Weakened = v, v.Holds(), v.Runs, v.TestChanges.Weakening().Texts()
	ran := func(command string) *evidence.Run {
		if at := slices.IndexFunc(v.Runs, func(run *evidence.Run) bool { return run.Command == command }); at >= 0 {
			return v.Runs[at]
		}
		return nil
	}
	m := f.Settings.Manifest
	o.Build.Passed = m.Build == "" || ran(m.Build) != nil && ran(m.Build).Exit == 0
	o.Tests = countTests(ran(m.Test))
	if o.Acceptance != nil {
		o.Acceptance = o.Acceptance.grade(ran(m.Acceptance))
	}
	return err
}

// crossTest runs each other green lane's new tests on one candidate's code. Only a plain pass or failure is kept.
func (f *fusion) crossTest(ctx context.Context, o *Outcome, others []*Outcome, env []string) {
	tree, results := f.treeOf(ctx, o), map[string]bool{}
	for _, other := range others {
		if other == o || tree == nil || !o.Green || !other.Green || len(other.Weakened) > 0 {
			continue
		}
		finding, err := step(ctx, f, fmt.Sprintf("r%d/tests-%s-%s", f.round, o.AgentID, other.AgentID), func() (evidence.Finding, error) {
			return f.checker.CrossTest(ctx, tree, o.Commit, other.Commit, env...), ctx.Err()
		})
		f.run.Warn(err)
		if err == nil && (finding == evidence.Pass || finding == evidence.Fail) {
			results[other.AgentID] = finding == evidence.Pass
		}
	}
	f.update(func() { o.CrossTests = results })
}
