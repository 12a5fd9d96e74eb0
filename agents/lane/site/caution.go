package site

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
)

// A caution is something about a lane's work that its checks cannot show, and that a person has to see before it lands.

func (v *visit) protect(ctx context.Context, l lane.Lane) (Report, error) {
	saved, err := v.repo.Protect(ctx, "your uncommitted work, before a turn of the lane "+string(l.Name))
	return Report{Saved: saved.ID}, err
}

// lost tells what has vanished from the checkout since an entry was saved. The user works there too,
// so their edits do not count, and nor do the ignored files that their programs make and remove.
func (v *visit) lost(ctx context.Context, id string) ([]worktree.Loss, error) {
	if id == "" {
		return nil, nil
	}
	entry, err := v.repo.Find(id)
	if err != nil {
		return nil, err
	}
	entry.Files = slices.DeleteFunc(entry.Files, worktree.File.IsPassing)
	loss, err := v.repo.Vanished(ctx, entry)
	if loss.Overwritten = nil; err != nil || !loss.IsGrave() {
		return nil, err
	}
	return []worktree.Loss{loss}, nil
}

// outside lists the changes that lie outside a project's folder, by path from that folder.
func outside(ctx context.Context, project evidence.Here, from git.Snapshot) ([]git.FileChange, error) {
	prefix, err := project.Prefix(ctx)
	if err != nil || prefix == "." {
		return nil, err
	}
	to, err := project.Now(ctx)
	if err != nil {
		return nil, err
	}
	if project.Dir, err = project.Root(ctx); err != nil {
		return nil, err
	}
	whole, err := project.Between(ctx, from, to)
	for i := range whole.Files {
		whole.Files[i].Path, _ = filepath.Rel(prefix, whole.Files[i].Path) // both are from the top
	}
	return slices.DeleteFunc(whole.Files, func(file git.FileChange) bool { return filepath.IsLocal(file.Path) }), err
}

// cautions looks at how a lane's commit stands to its base.
func (v *visit) cautions(ctx context.Context, l lane.Lane, tree *worktree.Tree, change lane.Change) (all []string, err error) {
	if own := tree.OwnCommitIn(ctx, "refs/heads/"+l.Base); own != "" {
		all = append(all, fmt.Sprintf("Its commit %.12s is on %s, and has not come through the queue. Nothing has checked %[2]s since.", own, l.Base))
	}
	undone, err := v.undone(ctx, l, change)
	if len(undone) > 0 {
		all = append(all, fmt.Sprintf("It undoes what %s has gained since the lane began, in %s.", l.Base, worktree.Few(undone)))
	}
	if unpushed := tree.Unpushed(ctx, change.Fork); len(unpushed) > 0 {
		all = append(all, fmt.Sprintf("It needs commits of the submodule %s that no remote has, so nobody else could check it out.", worktree.Few(unpushed)))
	}
	return all, err
}

// undone lists the files in which a lane lacks a change of the base that it claims to have, as after a careless squash.
func (v *visit) undone(ctx context.Context, l lane.Lane, change lane.Change) ([]string, error) {
	if l.Forks[0] == change.Fork {
		return nil, nil
	}
	store := v.snapshots(v.repo.Checkout().Dir)
	again, err := store.Apply(ctx, l.Forks[0], change.Fork, change.Commit)
	if err != nil {
		return nil, err
	}
	files, err := store.Differing(ctx, change.Commit, again.Tree)
	return slices.DeleteFunc(files, func(name string) bool { return slices.Contains(again.Conflicts, name) }), err
}
