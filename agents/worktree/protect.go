package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Protect saves the user's uncommitted work, before an agent works in their checkout or beside it.
// Nothing in the checkout or its index changes. A checkout that is as it was last time gets that entry again.
func (r *Repository) Protect(ctx context.Context, why string) (Saved, error) {
	b := &bundle{dir: r.checkout.Dir, Saved: Saved{Why: why, Kind: copied, Base: r.checkout.commitOf(ctx, "HEAD"), Stashes: r.stashes(ctx)}}
	// Where the repository is one of dot-files, all that the user owns is untracked.
	isHome := r.checkout.Dir == realPath(r.checkout.Env.Get("HOME"))
	err := b.addFiles(ctx, r.checkout, looking{trackedOnly: isHome})
	b.Files = slices.DeleteFunc(b.Files, func(file File) bool { return within(r.checkout.file(string(file.Path)), realPath(string(r.home))) })
	var saved Saved
	if err == nil {
		saved, err = r.save(ctx, b)
	}
	if err != nil {
		return Saved{}, fmt.Errorf("save your uncommitted work in %s: %w", r.checkout.Dir, err)
	}
	saved.Base = b.Base // even with nothing to save, a commit can be lost
	return saved, nil
}

func (r *Repository) stashes(ctx context.Context) []string {
	commits, _ := r.checkout.run(ctx, "rev-list", "--walk-reflogs", "refs/stash", "--") // it fails with none
	return strings.Fields(commits)
}
