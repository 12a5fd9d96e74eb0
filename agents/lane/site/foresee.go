package site

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
)

// prospect is a lane's folder as it would be on its base now.
type prospect struct {
	lane.Lane
	outlook   lane.Outlook
	tip, tree string
	files     []string
}

// foresee works on snapshots, so no folder, index or ref is touched. A lane that cannot be looked at has no outlook.
func (v *visit) foresee(ctx context.Context, _ lane.Lane) (Report, error) {
	var all []*prospect
	report := Report{Outlooks: map[agents.LaneID]lane.Outlook{}}
	store := v.snapshots(v.repo.Checkout().Dir)
	for _, l := range v.Lanes {
		p, err := v.prospectOf(ctx, l, store)
		if errors.Is(err, errGone) {
			report.Outlooks[l.ID] = lane.Outlook{IsGone: true}
		} else if err == nil {
			all = append(all, p)
		}
	}
	for i, one := range all {
		for _, other := range all[i+1:] {
			if one.Base != other.Base || !overlap(one.files, other.files) {
				continue
			}
			merged, err := store.Apply(ctx, one.tip, one.tree, other.tree)
			if err != nil {
				return report, err
			}
			one.clashesWith(string(other.Name), other.ID, merged.Conflicts)
			other.clashesWith(string(one.Name), one.ID, merged.Conflicts)
		}
		report.Outlooks[one.ID] = one.outlook
	}
	return report, ctx.Err()
}

// overlap reports whether two changes have a path in common, or one has a file where the other has a folder.
func overlap(some, others []string) bool {
	has := func(paths []string) func(string) bool {
		return func(name string) bool {
			for ; name != "."; name = path.Dir(name) {
				if _, found := slices.BinarySearch(paths, name); found {
					return true
				}
			}
			return false
		}
	}
	return slices.ContainsFunc(some, has(others)) || slices.ContainsFunc(others, has(some))
}

func (p *prospect) clashesWith(name string, id agents.LaneID, files []string) {
	if len(files) > 0 {
		p.outlook.Conflicts = append(p.outlook.Conflicts, lane.Clash{With: name, Lane: id, Files: files})
	}
}

func (v *visit) prospectOf(ctx context.Context, l lane.Lane, store git.Snapshots) (*prospect, error) {
	tree, err := v.known(ctx, l)
	if err != nil {
		return nil, err
	}
	p, fork := &prospect{Lane: l, tip: v.tip(ctx, l.Base)}, v.fork(ctx, l, tree)
	p.outlook.Ahead, p.outlook.Behind = store.Count(ctx, fork, "refs/heads/"+tree.Branch), store.Count(ctx, fork, cmp.Or(p.tip, fork))
	if p.tip == "" || len(v.Lanes) == 1 && p.tip == fork {
		return p, nil
	}
	p.outlook.Snapshot = v.Snapshots[l.ID]
	if _, unknown := store.TreeOf(ctx, p.outlook.Snapshot); unknown != nil {
		now, err := v.look(ctx, tree, fork)
		if err != nil {
			return nil, err
		}
		p.outlook.Snapshot = now.Tree
	}
	merged, err := store.Apply(ctx, fork, p.outlook.Snapshot, p.tip)
	if err != nil {
		return nil, err
	}
	p.clashesWith(l.Base, "", merged.Conflicts)
	p.tree = merged.Tree
	p.files, err = store.Differing(ctx, p.tip, p.tree)
	slices.Sort(p.files)
	return p, err
}

// look takes a snapshot of a lane's folder, without what was provided there.
func (v *visit) look(ctx context.Context, tree *worktree.Tree, fork string) (git.Snapshot, error) {
	folder := git.Snapshots{Repo: tree.Git(), Store: v.Store}
	if !tree.IsWhole() {
		return v.snapshots(v.repo.Checkout().Dir).OfCommit(ctx, v.tip(ctx, tree.Branch))
	}
	now, err := folder.Take(ctx)
	if err != nil {
		return now, err
	}
	changed, err := folder.Differing(ctx, fork, now.Tree)
	leftOut := map[string]git.Entry{}
	for _, name := range tree.LeavesOut(ctx, fork, changed) {
		leftOut[name] = git.Entry{}
	}
	if err == nil && len(leftOut) > 0 {
		now.Tree, err = folder.Vary(ctx, now.Tree, leftOut)
	}
	return now, err
}

// diff is all of a lane's change, committed or not.
func (v *visit) diff(ctx context.Context, l lane.Lane) (Report, error) {
	checkout := v.repo.Checkout()
	tree, err := v.known(ctx, l)
	switch isOver := err != nil || l.Ending != "" && l.Ending != lane.LetGo; {
	case isOver && l.Landed != "" && !l.WasThere:
		l.Fork, l.Commit = l.Landed+"^", l.Landed
		fallthrough
	case isOver && l.Commit != "":
		patch, err := checkout.Diff(ctx, l.Fork, l.Commit)
		if err != nil {
			return Report{}, agents.Refuse("%s no longer has its commit %.12s: %w", checkout.Dir, l.Commit, err)
		}
		return Report{Patch: patch}, nil
	case isOver:
		return Report{}, err
	}
	fork := v.fork(ctx, l, tree)
	now, err := v.look(ctx, tree, fork)
	if err != nil {
		return Report{}, err
	}
	folder := git.Snapshots{Repo: tree.Git(), Store: v.Store}
	if !tree.IsWhole() {
		folder.Repo = checkout
	}
	before, err := folder.OfCommit(ctx, fork)
	if err != nil {
		return Report{}, err
	}
	patch, err := folder.Patch(ctx, before, now)
	return Report{Patch: patch}, err
}
