package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// judge holds all of a lane's change against its fork. A task's finished turn is committed first, and that commit is judged.
// The folder of an agent that the user has hitched stays as it is.
func (v *visit) judge(ctx context.Context, l lane.Lane) (report Report, err error) {
	if report.Lost, err = v.lost(ctx, v.Inquiry.Saved); err != nil {
		report.Cautions = []string{"It is not known whether your uncommitted work is still in place: " + err.Error()}
	}
	tree, err := v.tree(ctx, l)
	if err == nil {
		err = tree.Ready(ctx)
	}
	if err != nil {
		return report, err
	}
	report.Change = l.Change
	report.Change.Fork = v.fork(ctx, l, tree)
	isSealed := l.Task != "" && !v.Inquiry.Unfinished
	if isSealed {
		if err := v.sealForJudging(ctx, l, tree, &report); err != nil {
			return report, err
		}
	}
	spare, err := v.spare(ctx, l, report.Change.Fork)
	if err != nil {
		return report, err
	}
	spare.Like = tree
	b := bench{tree, spare, report.Change.Tree, isSealed}
	here := evidence.Here{Snapshots: v.snapshots(l.Dir), Home: v.Home, Checkout: v.repo.Checkout().Dir, Bench: b}
	here.EnvOf = func(top string) config.Environment { return v.vars(b.portOf(top)) }
	if isSealed {
		here.Commit = report.Change.Commit
	}
	err = v.examine(ctx, here, &report)
	if isSealed && report.IsEmpty && len(report.Cautions) == 0 {
		report.Cautions = v.workedElsewhere(ctx, l, report.Change.Fork)
	}
	return report, errors.Join(err, spare.Close(ctx))
}

func (v *visit) sealForJudging(ctx context.Context, l lane.Lane, tree *worktree.Tree, report *Report) error {
	change, work, err := v.seal(ctx, l, tree)
	if err != nil {
		return err
	}
	report.Change = change
	report.Notes = slices.DeleteFunc(append(work.Notes, work.Lacks()), func(note string) bool { return note == "" })
	if flaw := unfinishedMerge(ctx, tree, change); flaw != "" {
		v.Inquiry.Flaws = append(v.Inquiry.Flaws, evidence.Doubt{Reason: flaw})
	}
	changed := v.changedSettings(ctx, l)
	if report.Change.HasNewSettings = len(changed) > 0; len(changed) > 0 {
		const text = "The repository's git settings have changed while lanes were at work: %s. Its landing would use them, so see git config."
		report.Cautions = append(report.Cautions, fmt.Sprintf(text, worktree.Few(changed)))
	}
	cautions, err := v.cautions(ctx, l, tree, change)
	report.Cautions = append(report.Cautions, cautions...)
	return err
}

// unfinishedMerge says where a lane's commit looks like a merge that was not seen through, or is "".
func unfinishedMerge(ctx context.Context, tree *worktree.Tree, change lane.Change) string {
	marked, err := tree.Marked(ctx, change.Fork, change.Commit)
	if err := cmp.Or(err, worktree.Work{Conflicts: marked}.Unresolved()); err != nil {
		return err.Error()
	}
	if behind := tree.Rewound(ctx, change.Fork); len(behind) > 0 {
		return "the submodule " + worktree.Few(behind) + " lacks the commit that the base has for it; merge that in the submodule"
	}
	return ""
}

// examine gives the evidence, with all that would land, though the project's checks are only those of its own folder.
func (v *visit) examine(ctx context.Context, here evidence.Here, report *Report) (err error) {
	in := v.Inquiry
	in.InLane = true
	if in.Base, err = here.OfCommit(ctx, report.Change.Fork); err != nil {
		return err
	}
	if in.Checks, err = evidence.FindChecks(ctx, here.Snapshots, in.Base.Tree); err != nil {
		return err
	}
	beyond, err := outside(ctx, here, in.Base)
	if err != nil {
		return err
	}
	in.Earlier.Files = append(in.Earlier.Files, git.Paths(beyond)...)
	seen := here.Examine(ctx, in)
	if seen.Files = append(seen.Files, beyond...); len(beyond) > 0 {
		report.Cautions = append(report.Cautions, "It changes files outside its project, which that project's checks may not cover: "+worktree.Few(git.Paths(beyond))+".")
	}
	report.Evidence, report.Change.Tree, report.IsEmpty = seen, seen.Tree, seen.Tree == in.Base.Tree
	return nil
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

func (b bench) portOf(top string) int {
	if top == b.own.Dir {
		return b.own.Port
	}
	return b.spare.Port()
}
