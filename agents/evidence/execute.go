package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// folder is where checks run: dir, under the top of a tree. original is the top of the user's checkout.
type folder struct{ top, original, dir string }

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
	err := j.lend(ctx, tree, inPlace, func(place folder) {
		v = j.runIn(ctx, place, commands)
		if !inPlace && j.MaySetUp && !v.Holds() && v.Last().needsSetup() {
			v = j.setUpAndRun(ctx, place, commands, v)
		}
	})
	if err != nil {
		return CannotJudge(tree, err)
	}
	passed := v.Runs
	if !v.Checked() {
		passed = passed[:len(passed)-1]
	}
	if len(passed) > 0 && (!inPlace || j.stillHolds(ctx, tree)) {
		for _, run := range passed {
			known.keep(run)
		}
	}
	if v.Checked() {
		v.Runs = append(v.Runs, recalled...)
	}
	return v
}

// stillHolds reports whether no file of a tree has changed in the project's folder. A check may add its own.
func (j Judge) stillHolds(ctx context.Context, tree string) bool {
	now, err := j.Snapshots.Take(ctx)
	if err != nil || now.Tree == tree {
		return err == nil
	}
	before, err := openTree(ctx, j.Snapshots, tree)
	after, unread := openTree(ctx, j.Snapshots, now.Tree)
	return cmp.Or(err, unread) == nil && !slices.ContainsFunc(differing(before, after), before.has)
}

func (j Judge) lend(ctx context.Context, tree string, inPlace bool, use func(folder)) error {
	dir, err := j.workDir(ctx)
	if err != nil {
		return err
	}
	original, err := j.Snapshots.Root(ctx)
	switch {
	case err != nil:
		return err
	case inPlace:
		use(folder{original, original, dir})
		return nil
	case j.Bench == nil:
		return errors.New("there is no spare folder to run it in")
	}
	if err := j.Snapshots.Publish(ctx, tree); err != nil {
		return err
	}
	return j.Bench.With(ctx, tree, func(top string) error {
		use(folder{top, original, dir})
		return nil
	})
}

// setUpAndRun gives checks a second try after the setup. With no setup, the first stands.
func (j Judge) setUpAndRun(ctx context.Context, place folder, commands []string, first Verdict) Verdict {
	if len(j.Checks.setups()) == 0 {
		return first
	}
	for _, setup := range j.Checks.setups() {
		if run := j.run(ctx, place, setup); run.Exit != 0 {
			return Verdict{Finding: Unproven, Reason: fmt.Sprintf("the setup `%s` %s", setup, run.Outcome()), Runs: []*Run{run}}
		}
	}
	return j.runIn(ctx, place, commands)
}

// runIn runs checks in order, up to the first that does not pass.
func (j Judge) runIn(ctx context.Context, place folder, commands []string) Verdict {
	v := Verdict{Finding: Pass}
	for _, command := range commands {
		run := j.run(ctx, place, command)
		v.Runs = append(v.Runs, run)
		switch {
		case run.Exit < 0:
			v.Finding = Unproven
		case run.foundNoTests(): // the base decides whether that is honest
			continue
		case run.lacksProgram():
			v.Finding, v.Reason = Unproven, fmt.Sprintf("`%s` %s, as when a program is not installed; [verify] in config.toml can name another check", command, run.Outcome())
			return v
		case run.Exit > 0:
			v.Finding = Fail
		case command != j.Checks.Build && (run.showsFailure() || run.didNotLoad()):
			v.Finding, v.Reason = Unproven, fmt.Sprintf("`%s` ended with exit 0, but its output shows a failure", command)
			return v
		default:
			continue
		}
		v.Reason = fmt.Sprintf("`%s` %s", command, run.Outcome())
		break
	}
	return v
}

func (j Judge) run(ctx context.Context, place folder, command string) *Run {
	if j.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, j.Timeout, cmp.Or(j.Overdue, fmt.Errorf("timed out after %s", j.Timeout)))
		defer cancel()
	}
	project := place.dir
	if at := slices.IndexFunc(j.Checks.Subprojects, func(p Subproject) bool { return command == p.Test || command == p.Setup }); at >= 0 {
		project = j.Checks.Subprojects[at].Dir
	}
	env := withPython(slices.Concat(j.Snapshots.Env, j.Env), filepath.Join(place.top, project), filepath.Join(cmp.Or(j.Checkout, place.original), project))
	if j.EnvOf != nil {
		env = slices.Concat(env, j.EnvOf(place.top))
	}
	return Check(ctx, command, filepath.Join(place.top, place.dir), env)
}
