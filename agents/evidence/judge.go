package evidence

// The judge says what is known of one tree, given the base that the work began from.
//
//  1. The checks run on the tree as it is.
//  2. If the change has touched their definition, they run again with the base's definition put back.
//     Both must pass, so a change can tighten its gate and never loosen it.
//  3. If it has touched tests, the base's tests run on the new code, and the new tests on the base's code.
//     What those show is reported, and does not change the finding.
//
// Steps 2 and 3 run on trees that exist only for that, and never in the user's folder.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"ggboss/agents/git"
	"ggboss/config"
)

// Bench lends a folder that holds exactly some tree of the repository. dir is the top of that tree.
type Bench interface {
	With(ctx context.Context, tree string, use func(dir string) error) error
}

// BenchFunc is a function as a Bench.
type BenchFunc func(ctx context.Context, tree string, use func(dir string) error) error

// With implements Bench.
func (f BenchFunc) With(ctx context.Context, tree string, use func(dir string) error) error {
	return f(ctx, tree, use)
}

// Judge runs one project's checks. Its caller must have the user's consent to that.
type Judge struct {
	// Snapshots is at the project's folder, which may be a subfolder of its repository.
	Snapshots git.Snapshots
	Checks    Checks
	Bench     Bench
	// InPlace says that the project's folder holds the tree to be judged, so that step 1 runs there.
	InPlace bool
	// Env is added to the project's environment.
	Env config.Environment
	// Timeout is for each command, and 0 is none. Overdue is what a command that runs past it is told.
	Timeout time.Duration
	Overdue error
}

const noChecks = "the project has no checks"

// Judge gives the verdict on a tree. Each of the two may also be a commit.
func (j Judge) Judge(ctx context.Context, base, tree string) Verdict {
	c, err := j.compare(ctx, base, tree)
	if err != nil {
		return CannotJudge("", err)
	}
	changes := c.readTestChanges()
	v := j.gate(ctx, c)
	v.Tree, v.TestChanges = c.now.hash, changes
	if v.Checked() && len(c.tests) > 0 {
		j.tryBaseTests(ctx, c, &v)
		v.NewTests = j.tryNewTests(ctx, c)
	}
	if err := c.err(); err != nil {
		return CannotJudge(v.Tree, err)
	}
	return v
}

// TestChanges is what can be told of a change's tests without running anything, and so without consent.
func (j Judge) TestChanges(ctx context.Context, base, tree string) (TestChanges, error) {
	c, err := j.compare(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	changes := c.readTestChanges()
	return changes, c.err()
}

// JudgeFolder runs the checks in a folder outside git. With no base and no hash, nothing is compared or remembered.
func (j Judge) JudgeFolder(ctx context.Context) Verdict {
	if len(j.Checks.Commands()) == 0 {
		return Verdict{Finding: Unchecked, Reason: noChecks}
	}
	return j.withoutEmpty(j.runIn(ctx, j.Snapshots.Dir, j.Checks.Commands(), passes{}))
}

// CrossTest runs the tests of another solution on this one's code. All three may be commits.
// Tests that cannot load there, such as those of a private function, prove nothing, and give Unproven.
func (j Judge) CrossTest(ctx context.Context, base, tree, other string) Finding {
	theirs, err := j.compare(ctx, base, other)
	if err != nil {
		return Unproven
	}
	if len(theirs.tests) == 0 || j.Checks.Test == "" {
		return Unchecked
	}
	ours, err := j.compare(ctx, base, tree)
	if err != nil {
		return Unproven
	}
	// Its own tests go back to the base's first, or they could clash with the other's.
	files, err := ours.testsFrom(ctx, ours.base, ours.now)
	borrowed, unread := theirs.testsFrom(ctx, theirs.now, ours.now)
	if cmp.Or(err, unread) != nil {
		return Unproven
	}
	maps.Copy(files, borrowed)
	v := j.runVariant(ctx, ours, files, []string{j.Checks.Test})
	if v.Finding == Fail && v.Last().doesNotFit() {
		return Unproven
	}
	return v.Finding
}

// gate is steps 1 and 2.
func (j Judge) gate(ctx context.Context, c *comparison) Verdict {
	commands := j.Checks.Commands()
	if len(commands) == 0 {
		return Verdict{Finding: Unchecked, Reason: noChecks}
	}
	own := j.settleEmpty(ctx, c, j.runOn(ctx, c.now.hash, commands, j.InPlace))
	if !own.Holds() || len(c.redefined) == 0 {
		return own
	}
	held := j.settleEmpty(ctx, c, j.runVariant(ctx, c, nil, commands))
	if held.Holds() {
		return own
	}
	// New tests may need new settings. The base's gate is still met if its own tests pass under its own definition.
	if len(c.tests) > 0 && c.baseHasTests() && slices.ContainsFunc(own.Runs, (*Run).showsPass) {
		if old := j.runBaseTests(ctx, c); plain(old) {
			return own
		}
	}
	held.Reason += fmt.Sprintf(", as the base defines it; a change to %s cannot loosen its own check", c.relative(c.redefined[0].name))
	return held
}

// plain reports whether every check has passed, and none for want of tests.
func plain(v Verdict) bool { return v.Checked() && !slices.ContainsFunc(v.Runs, (*Run).ranNoTests) }

// settleEmpty decides on a check that has passed by running no test. That is only honest if it ran none on the base either.
func (j Judge) settleEmpty(ctx context.Context, c *comparison, v Verdict) Verdict {
	if !v.Checked() || plain(v) {
		return v
	}
	for _, run := range v.Runs {
		if !run.ranNoTests() || run.Command == j.Checks.Build || !c.baseHasTests() {
			continue
		}
		if before := j.runOn(ctx, c.base.hash, []string{run.Command}, false).Last(); before == nil || !before.ranNoTests() {
			v.Finding, v.Reason = Unproven, fmt.Sprintf("`%s` ran no tests, though the base has some", run.Command)
			return v
		}
	}
	return j.withoutEmpty(v)
}

// withoutEmpty makes a pass Unchecked, if none of its checks has tested anything.
func (j Judge) withoutEmpty(v Verdict) Verdict {
	tested := func(run *Run) bool { return run.Command != j.Checks.Build && !run.ranNoTests() }
	if at := slices.IndexFunc(v.Runs, (*Run).ranNoTests); v.Checked() && at >= 0 && !slices.ContainsFunc(v.Runs, tested) {
		v.Finding, v.Reason = Unchecked, fmt.Sprintf("`%s` found no tests to run", v.Runs[at].Command)
	}
	return v
}

func (j Judge) runBaseTests(ctx context.Context, c *comparison) Verdict {
	files, err := c.testsFrom(ctx, c.base, c.now)
	if err != nil {
		return CannotJudge("", err)
	}
	return j.runVariant(ctx, c, files, j.Checks.Commands())
}

func (j Judge) tryBaseTests(ctx context.Context, c *comparison, v *Verdict) {
	if !c.baseHasTests() {
		return
	}
	old := j.runBaseTests(ctx, c)
	switch last := old.Last(); {
	case old.Holds():
	case !slices.ContainsFunc(c.tests, c.base.has) && (last == nil || !last.showsFailure()):
		// Tests were only added, and a check may name one of them.
	case old.Finding == Fail && last.doesNotFit():
		v.TestChanges.add(BaseTestsUnknown, "the base's tests do not load on the new code")
	case old.Finding == Fail || last != nil && last.showsFailure():
		v.TestChanges.add(BaseTestsFail, "the base's tests fail on the new code, so `%s` passes only with the changed tests", last.Command)
	default:
		v.TestChanges.add(BaseTestsUnknown, "the base's tests were not tried on the new code: %s", old.Reason)
	}
}

func (j Judge) tryNewTests(ctx context.Context, c *comparison) NewTests {
	isCode := func(name string) bool { return !c.wholeTest(name) }
	if !slices.ContainsFunc(c.tests, c.now.has) || !slices.ContainsFunc(c.changed, isCode) {
		return ""
	}
	files, err := c.testsFrom(ctx, c.now, c.base)
	if err != nil {
		return UnknownWithout
	}
	for _, change := range c.redefined { // the new tests may only run under the new definition
		files[change.name] = c.now.entries[change.name]
	}
	tree, err := j.Snapshots.Vary(ctx, c.base.hash, files)
	if err != nil {
		return UnknownWithout
	}
	switch v := j.runOn(ctx, tree, j.Checks.Commands(), false); {
	case plain(v):
		return PassWithout
	case v.Finding == Fail && j.runOn(ctx, c.base.hash, j.Checks.Commands(), false).Checked(): // else it failed anyway
		return FailWithout
	}
	return UnknownWithout
}

// runVariant runs checks on the new tree with some files changed, under the base's definition.
func (j Judge) runVariant(ctx context.Context, c *comparison, files map[string]git.Entry, commands []string) Verdict {
	all, err := c.baseDefinition(ctx)
	if err != nil {
		return CannotJudge("", err)
	}
	maps.Copy(all, files)
	tree, err := j.Snapshots.Vary(ctx, c.now.hash, all)
	if err != nil {
		return CannotJudge("", err)
	}
	return j.runOn(ctx, tree, commands, false)
}

// workDir is where the checks run, by path from the repository's top.
func (j Judge) workDir(ctx context.Context) (string, error) {
	if j.Checks.Dir != "" {
		return j.Checks.Dir, nil
	}
	return j.Snapshots.Prefix(ctx)
}

// runOn runs checks on a tree, up to the last that has not passed there before.
// An earlier one is not left out, since that one may need what it builds.
func (j Judge) runOn(ctx context.Context, tree string, commands []string, inPlace bool) (v Verdict) {
	known := j.passesOf(ctx, tree, inPlace)
	var recalled []*Run
	for _, command := range slices.Backward(commands) {
		run := known.recall(command)
		if run == nil {
			break
		}
		recalled = slices.Insert(recalled, 0, run)
	}
	if commands = commands[:len(commands)-len(recalled)]; len(commands) == 0 {
		return Verdict{Finding: Pass, Runs: recalled}
	}
	dir, err := j.workDir(ctx)
	if err != nil {
		return CannotJudge(tree, err)
	}
	use := func(top string) error {
		v = j.runIn(ctx, filepath.Join(top, dir), commands, known)
		return nil
	}
	if err := j.lend(ctx, tree, inPlace, use); err != nil {
		return CannotJudge(tree, err)
	}
	if v.Checked() {
		v.Runs = append(v.Runs, recalled...)
	}
	return v
}

func (j Judge) lend(ctx context.Context, tree string, inPlace bool, use func(top string) error) error {
	switch {
	case inPlace:
		top, err := j.Snapshots.Root(ctx)
		if err != nil {
			return err
		}
		return use(top)
	case j.Bench == nil:
		return errors.New("there is no spare folder to run it in")
	}
	if err := j.Snapshots.Publish(ctx, tree); err != nil {
		return err
	}
	return j.Bench.With(ctx, tree, use)
}

// runIn runs checks in order, up to the first that does not pass.
func (j Judge) runIn(ctx context.Context, dir string, commands []string, known passes) Verdict {
	v := Verdict{Finding: Pass}
	for _, command := range commands {
		run := j.run(ctx, dir, command)
		v.Runs = append(v.Runs, run)
		const notFound = 127
		switch {
		case run.Exit < 0:
			v.Finding = Unproven
		case run.Exit == notFound:
			v.Finding, v.Reason = Unproven, fmt.Sprintf("`%s` %s, as when a program is not installed", command, run.Outcome())
			return v
		case run.Exit > 0:
			v.Finding = Fail
		case command != j.Checks.Build && (run.showsFailure() || run.didNotLoad()):
			v.Finding, v.Reason = Unproven, fmt.Sprintf("`%s` ended with exit 0, but its output shows a failure", command)
			return v
		default:
			known.keep(run)
			continue
		}
		v.Reason = fmt.Sprintf("`%s` %s", command, run.Outcome())
		break
	}
	return v
}

func (j Judge) run(ctx context.Context, dir, command string) *Run {
	if j.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, j.Timeout, cmp.Or(j.Overdue, fmt.Errorf("timed out after %s", j.Timeout)))
		defer cancel()
	}
	return Check(ctx, command, dir, slices.Concat(j.Snapshots.Env, j.Env))
}
