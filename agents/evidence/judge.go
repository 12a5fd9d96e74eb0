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
	"fmt"
	"maps"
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
	// Checkout is the top of the user's own, where the project's folder is in a lane.
	Checkout string
	// MaySetUp lets it run the setup on the bench, once a check has missed its dependencies there.
	MaySetUp bool
	// Env is added to the project's environment.
	Env config.Environment
	// EnvOf, if set, adds what depends on the folder that a check runs in. It has no part in what is remembered.
	EnvOf func(top string) config.Environment
	// Timeout is for each command, and 0 is none. Overdue is what a command that runs past it is told.
	Timeout time.Duration
	Overdue error
}

const noChecks = "the project has no checks"

// Judge gives the verdict on a tree. Each of the two may also be a commit.
func (j Judge) Judge(ctx context.Context, base, tree string) Verdict {
	return j.judge(ctx, base, tree, true)
}

// Gate is Judge without step 3, for work whose tests have been looked at.
func (j Judge) Gate(ctx context.Context, base, tree string) Verdict {
	return j.judge(ctx, base, tree, false)
}

func (j Judge) judge(ctx context.Context, base, tree string, triesTests bool) Verdict {
	c, err := j.compare(ctx, base, tree)
	if err != nil {
		return CannotJudge("", err)
	}
	if len(j.Checks.Commands()) > 0 && len(c.checks.Commands()) == 0 {
		return Verdict{Tree: c.now.hash, Finding: Unchecked, Reason: "no check covers the changed files", TestChanges: c.readTestChanges()}
	}
	j.Checks = c.checks
	v := j.gate(ctx, c)
	if triesTests && v.Checked() && c.changesCode() && (c.bringsTests() || c.onlyAddsToChecks()) {
		without := j.tryNewTests(ctx, c)
		c.isExtended = without == FailWithout && c.onlyAddsToChecks()
		if c.bringsTests() {
			v.NewTests = without
		}
	}
	v.Tree, v.TestChanges = c.now.hash, c.readTestChanges()
	if triesTests && v.Checked() && len(c.tests) > 0 {
		j.tryBaseTests(ctx, c, &v)
	}
	if err := c.err(); err != nil {
		return CannotJudge(v.Tree, err)
	}
	return v
}

// JudgeFirstChecks is Judge for work that has brought a project's first checks, which the base cannot define.
func (j Judge) JudgeFirstChecks(ctx context.Context, base, tree string) Verdict {
	c, err := j.compare(ctx, base, tree)
	if err != nil {
		return CannotJudge("", err)
	}
	c.redefined, j.Checks = nil, c.checks
	v := j.gate(ctx, c)
	v.Tree, v.TestChanges = c.now.hash, c.readTestChanges()
	if v.Checked() && len(c.tests) > 0 {
		v.NewTests = UnknownWithout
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

// Due lists the checks that a change calls for, which leaves out the subprojects that it has not touched.
func (j Judge) Due(ctx context.Context, base, tree string) ([]string, error) {
	c, err := j.compare(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	return c.checks.Commands(), nil
}

// JudgeFolder runs the checks in a folder outside git. With no base and no hash, nothing is compared or remembered.
func (j Judge) JudgeFolder(ctx context.Context) Verdict {
	if len(j.Checks.Commands()) == 0 {
		return Verdict{Finding: Unchecked, Reason: noChecks}
	}
	return j.withoutEmpty(j.runIn(ctx, folder{j.Snapshots.Dir, j.Snapshots.Dir, "."}, j.Checks.Commands()))
}

// CrossTest runs the tests of another solution on this one's code. All three may be commits.
// Tests that cannot load there, such as those of a private function, prove nothing, and give Unproven.
func (j Judge) CrossTest(ctx context.Context, base, tree, other string) Finding {
	theirs, err := j.compare(ctx, base, other)
	if err != nil {
		return Unproven
	}
	j.Checks = theirs.checks
	j.Checks.Build, j.Checks.More = "", nil
	if len(theirs.tests) == 0 || len(j.Checks.Commands()) == 0 {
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
	j.Checks.Build = theirs.checks.Build // the tests may need what it builds
	v := j.runVariant(ctx, ours, files, j.Checks.Commands())
	if v.Finding == Fail && (v.Last().doesNotFit() || v.Last().Command == j.Checks.Build) || v.Checked() && !plain(v) {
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
