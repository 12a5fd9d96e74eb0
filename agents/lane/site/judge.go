package site

import (
	"context"
	"errors"
	"slices"

	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// judge holds all of a lane's change against its fork. A task's finished turn is committed first, and that commit is judged.
// The folder of an agent that the user has hitched stays as it is.
func (v *visit) judge(ctx context.Context, l lane.Lane) (report Report, err error) {
	tree, err := v.tree(ctx, l)
	if err == nil {
		err = tree.Ready(ctx)
	}
	if err != nil {
		return report, err
	}
	in, here := v.Inquiry, evidence.Here{Snapshots: v.snapshots(l.Dir), Home: v.Home, Checkout: v.repo.Checkout().Dir}
	report.Change = l.Change
	report.Change.Fork = v.fork(ctx, l, tree)
	if l.Task != "" && !in.Unfinished {
		var work worktree.Work
		if report.Change, work, err = v.seal(ctx, l, tree); err != nil {
			return report, err
		}
		here.Commit, report.Notes = work.Commit, slices.Concat(work.Notes, []string{work.Lacks()})
		if err := work.Unresolved(); err != nil {
			in.Flaws = append(in.Flaws, evidence.Doubt{Reason: err.Error()})
		}
	}
	spare, err := v.spare(ctx, l, report.Change.Fork)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, spare.Close(ctx)) }()
	spare.Like = tree
	here.Bench, here.EnvOf = bench{tree, spare, report.Change.Tree, here.Commit != ""}, func(top string) config.Environment {
		if top == tree.Dir {
			return v.vars(tree.Port)
		}
		return v.vars(spare.Port())
	}
	in.InLane = true
	if in.Base, err = here.OfCommit(ctx, report.Change.Fork); err != nil {
		return report, err
	}
	if in.Checks, err = evidence.FindChecks(ctx, here.Snapshots, in.Base.Tree); err != nil {
		return report, err
	}
	report.Evidence = here.Examine(ctx, in)
	report.Change.Tree, report.IsEmpty = report.Evidence.Tree, report.Evidence.Tree == in.Base.Tree
	report.Notes = slices.DeleteFunc(report.Notes, func(note string) bool { return note == "" })
	return report, nil
}

// bench lends the lane's own folder where that is as good as a clean copy, which saves a setup.
// The pass then also serves for the landing, if the base has not moved.
type bench struct {
	own      *worktree.Tree
	spare    *worktree.Spare
	tree     string
	isSealed bool
}

// With implements evidence.Bench.
func (b bench) With(ctx context.Context, tree string, use func(dir string) error) error {
	if b.isSealed && tree == b.tree && b.own.IsJust(ctx, tree) {
		if err := use(b.own.Dir); err != nil || b.own.StillHas(ctx, tree) {
			return err
		}
	}
	return b.spare.With(ctx, tree, use)
}
