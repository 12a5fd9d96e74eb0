package evidence

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"ggboss/agents/consent"
)

func (x *examination) judgeWith(checks Checks) Judge {
	if x.Verify != "" {
		checks = Given(x.Verify)
	}
	return Judge{
		Snapshots: x.here.Snapshots, Checks: checks, Bench: x.here, InPlace: x.here.Commit == "",
		Checkout: x.here.Checkout, EnvOf: x.here.EnvOf, Timeout: x.VerifyTimeout, Overdue: errors.New("it ran past verify_timeout"),
	}
}

// check lets the project's checks decide. mayWait is set if nothing else is known to be wrong with the answer.
func (x *examination) check(ctx context.Context, mayWait bool) {
	found, base, err := x.findChecks(ctx)
	if err != nil {
		x.trouble("its checks could not be found: %v", err)
		return
	}
	judge := x.judgeWith(found)
	answer := x.Consent.MayRun(judge.Checks.Commands())
	if x.Verify != "" || answer == consent.Yes {
		x.runChecks(ctx, judge, base)
		return
	}
	redefined := x.readTestChanges(ctx, judge)
	unshown := x.unshown(ctx, judge)
	switch {
	case len(unshown) == 0 && !redefined:
		x.seen.Checked = true
	case x.own.failsNow():
	case answer == consent.Unasked && mayWait && x.Purpose == ForTask && x.status() != Unverified:
		x.seen.Awaits = judge.Checks.Commands()
	case redefined:
		x.trouble("it has changed its own check, and ggboss has no consent to run the earlier one")
	default:
		failures := x.own.Failures()
		x.doubt(failures...)
		for _, command := range unshown {
			x.doubt(Doubt{Command: command, Reason: "the project's check `" + command + "` has not passed on the files as they are"})
		}
	}
}

// findChecks returns the project's checks, and the tree that defines them. Work that brings
// a project's first checks is held to those, where that takes no new consent.
func (x *examination) findChecks(ctx context.Context) (checks Checks, base string, err error) {
	checks, base = x.Checks, x.Base.Tree
	if !x.Outside {
		checks, err = FindChecks(ctx, x.here.Snapshots, base)
	}
	if err != nil || x.Verify != "" || len(checks.Commands()) > 0 {
		return checks, base, err
	}
	brought := FindChecksIn(x.here.Dir)
	if !x.Outside {
		brought, err = FindChecks(ctx, x.here.Snapshots, x.seen.Tree)
	}
	if len(brought.Commands()) > 0 && x.Consent.MayRun(brought.Commands()) == consent.Yes {
		return brought, x.seen.Tree, err
	}
	return checks, base, err
}

// readTestChanges notes what can be told without running anything, and reports whether the check's definition has changed.
func (x *examination) readTestChanges(ctx context.Context, judge Judge) (redefined bool) {
	if x.seen.NoDiff != "" || x.seen.Tree == x.Base.Tree {
		return false
	}
	changes, err := judge.TestChanges(ctx, x.Base.Tree, x.seen.Tree)
	if err != nil {
		x.trouble("its changes to tests could not be read: %v", err)
	}
	x.seen.TestChanges = changes.Texts()
	return slices.ContainsFunc(changes, func(change TestChange) bool { return change.Kind == CheckChanged })
}

// asTyped is a check as the agent would type it in the project's folder.
func (x *examination) asTyped(ctx context.Context, judge Judge, command string) string {
	if judge.Checks.Dir == "" {
		return command
	}
	prefix, _ := x.here.Prefix(ctx) // the checks were found by it
	up, _ := filepath.Rel(prefix, judge.Checks.Dir)
	return "cd " + shellquote.Join(up) + " && " + command
}

// unshown lists the checks that the agent's own runs do not show to pass. Its tests vouch for the build.
func (x *examination) unshown(ctx context.Context, judge Judge) (commands []string) {
	for _, command := range judge.Checks.Commands() {
		typed := x.asTyped(ctx, judge, command)
		if vouched := command == judge.Checks.Build && judge.Checks.Test != ""; !vouched && !x.own.shows(typed) {
			commands = append(commands, typed)
		}
	}
	return commands
}

// shows reports whether runs that take in all of a command's checks have passed since the last edit.
func (o *OwnRuns) shows(command string) bool {
	wanted := where(attemptsIn(command), isCheck)
	missing := func(want *attempt) bool {
		return !slices.ContainsFunc(o.attempts, func(s step) bool {
			return s.holds() && s.program == want.program && s.covers(&want.invocation)
		})
	}
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, missing) || o.Passed(command)
}

// failsNow reports whether a check has failed on the files as they are.
func (o *OwnRuns) failsNow() bool {
	fresh := func(s step) bool { return isCheck(s.attempt) && s.cause == CauseFailed && !s.stale() }
	return slices.ContainsFunc(o.attempts, fresh) && len(o.Failures()) > 0
}

func (x *examination) runChecks(ctx context.Context, judge Judge, base string) {
	var v Verdict
	if x.Outside {
		v = judge.JudgeFolder(ctx)
	} else {
		for _, command := range judge.Checks.Commands() {
			if judge.InPlace && x.own.Passed(x.asTyped(ctx, judge, command)) {
				judge.Credit(ctx, x.seen.Tree, command)
			}
		}
		v = x.judgeStillTree(ctx, judge, base)
	}
	e := x.seen
	e.Checked, e.Verify, e.TestChanges, e.NewTests = v.Checked(), v.Last(), v.TestChanges.Texts(), v.NewTests
	switch {
	case v.Checked():
		for _, run := range v.Runs {
			x.own.Prove(x.asTyped(ctx, judge, run.Command))
		}
	case v.Holds() && x.own.AnyPassed():
		e.Checked, e.Verify = true, nil
	case v.Holds():
		e.Unchecked = v.Reason
	case e.Verify == nil:
		x.trouble("%s", v.Reason)
	default:
		x.doubt(Doubt{Command: x.asTyped(ctx, judge, e.Verify.Command), Reason: "the project's check " + v.Reason, Output: e.Verify.Output})
	}
}

// judgeStillTree makes sure that a pass is of one tree. Files that change under the checks are
// tried once more as they then are. If the same ones change again, they are the checks' own product.
func (x *examination) judgeStillTree(ctx context.Context, judge Judge, base string) Verdict {
	var products []string
	for again := false; ; again = true {
		v := judge.Judge(ctx, base, x.seen.Tree)
		if !v.Checked() || !slices.ContainsFunc(v.Runs, func(run *Run) bool { return !run.Remembered }) {
			return v
		}
		now, altered, err := x.alteredSince(ctx, x.seen.Tree)
		switch {
		case err != nil:
			return CannotJudge(v.Tree, err)
		case subset(altered, products):
			return v
		case again:
			return CannotJudge(v.Tree, errors.New("its files kept changing while the checks ran"))
		}
		x.seen.Tree, products = now, altered
	}
}

// alteredSince returns the folder's tree as it is now, and the files of an earlier one that are no longer the same.
func (x *examination) alteredSince(ctx context.Context, tree string) (now string, altered []string, err error) {
	snapshot, err := x.here.Now(ctx)
	if err != nil || snapshot.Tree == tree {
		return tree, nil, err
	}
	before, err := openTree(ctx, x.here.Snapshots, tree)
	if err != nil {
		return "", nil, err
	}
	after, err := openTree(ctx, x.here.Snapshots, snapshot.Tree)
	if err != nil {
		return "", nil, err
	}
	prefix, err := x.here.Prefix(ctx)
	// A neighbouring project in the same repository may have a worker of its own.
	unrelated := func(name string) bool { return !before.has(name) || !inside(prefix, name) }
	return snapshot.Tree, slices.DeleteFunc(differing(before, after), unrelated), err
}
