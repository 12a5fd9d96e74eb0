package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// Fork returns the commit from which the worktree's own change is measured. known are the commits that it
// began at or has merged, oldest first. They hold where the base's history has been rewritten since.
func (t *Tree) Fork(ctx context.Context, base string, known []string) string {
	top := t.top()
	heads := []string{cmp.Or(top.commitOf(ctx, "HEAD"), t.Base)}
	if exists(top.gitFile("MERGE_HEAD")) {
		heads = append(heads, "MERGE_HEAD")
	}
	shared, _ := top.run(ctx, append([]string{"merge-base", "--end-of-options", base}, heads...)...) // the base may be gone
	for _, commit := range slices.Backward(known) {
		isHeld := func(head string) bool { return top.Contains(ctx, head, commit) }
		if shared == commit || shared != "" && top.Contains(ctx, shared, commit) {
			return shared
		}
		if slices.ContainsFunc(heads, isHeld) {
			return commit
		}
	}
	return cmp.Or(shared, t.Base)
}

// CatchUp merges what the base has become since a fork. On a conflict it leaves the merge open, and returns the files.
func (t *Tree) CatchUp(ctx context.Context, fork, base string) (conflicts []string, err error) {
	top := t.top()
	if !top.Contains(ctx, base, fork) { // a plain merge would bring back what the base has dropped
		if base, err = top.commitTree(ctx, base+"^{tree}", "The base, as it was rewritten", fork, base); err != nil {
			return nil, err
		}
	}
	return t.merge(ctx, base, "the base")
}

// Marked lists the files in which a commit adds the markers of a conflict to another.
func (t *Tree) Marked(ctx context.Context, from, commit string) ([]string, error) {
	names, err := t.top().list(ctx, "diff-tree", "-r", "-z", "--name-only", "-G^(<<<<<<<|>>>>>>>) ", from, commit)
	return slices.DeleteFunc(names, func(name string) bool { return !t.HasMarkers(name) }), err
}

// Rewound lists the submodules that lack what they had in a commit.
func (t *Tree) Rewound(ctx context.Context, from string) []string {
	return t.movedSubmodules(ctx, from, func(sub submodule, before string) bool { return before != "" && !sub.Contains(ctx, sub.commit, before) })
}

// Unpushed lists the submodules that have moved since a commit, to one that no remote is known to have.
func (t *Tree) Unpushed(ctx context.Context, from string) []string {
	return t.movedSubmodules(ctx, from, func(sub submodule, _ string) bool {
		lender, _ := t.lender(sub.part)
		return !slices.ContainsFunc([]part{sub.part, lender}, func(p part) bool {
			unpushed, err := p.run(ctx, "rev-list", "--max-count=1", sub.commit, "--not", "--remotes")
			return err == nil && unpushed == ""
		})
	})
}

func (t *Tree) movedSubmodules(ctx context.Context, from string, counts func(sub submodule, before string) bool) (names []string) {
	submodules, _ := t.top().submodules(ctx) // the worktree has just been committed
	for _, sub := range submodules {
		name := strings.TrimSuffix(sub.path, "/")
		before, _ := t.top().Resolve(ctx, from+":"+name) // it may be new
		if before != sub.commit && exists(sub.gitFile("HEAD")) && counts(sub, before) {
			names = append(names, name)
		}
	}
	return names
}

// OwnCommitIn returns a commit that was made in the worktree, and that some branch has, or "".
func (t *Tree) OwnCommitIn(ctx context.Context, branch string) string {
	log, _ := os.ReadFile(t.top().gitFile("logs/HEAD")) // a log may be turned off
	for line := range strings.Lines(string(log)) {
		ids, deed, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(ids); len(fields) > 1 && strings.HasPrefix(deed, "commit") && t.top().Contains(ctx, branch, fields[1]) {
			return fields[1]
		}
	}
	return ""
}

// LeavesOut returns those of some changed paths that a commit would not add to a fork: what was provided, dependencies and keys.
func (t *Tree) LeavesOut(ctx context.Context, fork string, paths []string) []string {
	untracked := newAppraiser(t.Dir, false)
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return untracked.of(name) == work && !t.isProvidedFile(name) })
	if len(paths) == 0 {
		return nil
	}
	var tracked []string
	for _, commit := range []string{fork, "HEAD"} {
		names, _ := t.top().list(ctx, "ls-tree", "-r", "-z", "--name-only", commit) // then they count as new
		tracked = append(tracked, names...)
	}
	slices.Sort(tracked)
	return slices.DeleteFunc(paths, func(name string) bool {
		_, isTracked := slices.BinarySearch(tracked, name)
		return isTracked
	})
}

// IsJust reports whether the folder holds a tree and nothing more, but for what was provided or installed by its setup.
func (t *Tree) IsJust(ctx context.Context, tree string) bool {
	strays, err := t.strays(ctx)
	isEdited := func(name string) bool { return !t.isUntouched(name) }
	if err != nil || len(strays.untracked)+len(strays.edited) > 0 || slices.ContainsFunc(t.Provided, isEdited) {
		return false
	}
	hollows, err := t.hollows(ctx)
	return err == nil && len(hollows) == 0 && t.StillHas(ctx, tree)
}

// StillHas reports whether every file of a tree is in the folder as it is there.
func (t *Tree) StillHas(ctx context.Context, tree string) bool {
	return t.top().act(ctx, "-c", "diff.autoRefreshIndex=true", "diff", "--quiet", "--no-ext-diff", "--ignore-submodules=untracked", tree, "--") == nil
}

// Discard removes the worktree and its branch. All of its change since a fork is saved, as files and as commits.
func (t *Tree) Discard(ctx context.Context, fork string) (Saved, error) {
	ctx = context.WithoutCancel(ctx)
	if tip := t.tip(ctx); t.IsWhole() && tip != "" && tip != fork {
		if err := t.mend(ctx); err != nil {
			return Saved{}, err
		}
		// With the branch on the fork, the change counts as uncommitted. ORIG_HEAD keeps its commits in sight.
		if err := os.WriteFile(t.top().gitFile("ORIG_HEAD"), []byte(tip+"\n"), 0o644); err != nil {
			return Saved{}, err
		}
		if err := t.settleOn(ctx, t.top(), fork); err != nil {
			return Saved{}, err
		}
	}
	saved, err := t.remove(ctx, "the work of "+t.title()+", when that was discarded")
	if err != nil {
		return saved, err
	}
	commits, err := t.dropBranch(ctx, fork, only)
	if saved.ID == "" {
		saved = commits
	}
	return saved, err
}

// Retire removes the worktree and the branch of a change that has landed as it was in a commit. It returns what else they held.
func (t *Tree) Retire(ctx context.Context, commit string) (more []Saved, err error) {
	ctx = context.WithoutCancel(ctx)
	files, err := t.Remove(ctx)
	if err != nil {
		return nil, err
	}
	worth := only
	if t.tip(ctx) == commit {
		worth = spare
	}
	commits, err := t.dropBranch(ctx, t.Base, worth)
	return []Saved{files, commits}, err
}

// dropBranch saves the branch of a removed worktree, unless it is still on some commit, and deletes it.
func (t *Tree) dropBranch(ctx context.Context, empty string, worth kind) (saved Saved, err error) {
	tip := t.tip(ctx)
	if tip != "" && tip != empty {
		if saved, err = t.repo.saveBranch(ctx, t.Branch, tip, worth); err != nil {
			return saved, err
		}
	}
	if tip != "" {
		err = t.repo.deleteBranch(ctx, t.Branch)
	}
	return saved, errors.Join(err, t.forgetIfGone(ctx))
}
