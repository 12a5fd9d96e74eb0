package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// CheckDisposable says what would be lost with the checkout whose top is r.Dir.
// It returns nil only for a linked worktree whose work is all on some branch or tag.
func (r Repo) CheckDisposable(ctx context.Context) error {
	if info, err := os.Lstat(filepath.Join(r.Dir, ".git")); err != nil || info.IsDir() {
		return fmt.Errorf("%s is a repository of its own; move it away", r.Dir)
	}
	// The flags override settings that would hide changes.
	changes, err := r.run(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return fmt.Errorf("%w; look through that folder, and remove it yourself", err)
	} else if changes != "" {
		return fmt.Errorf("the worktree %s has uncommitted changes; commit or discard them", r.Dir)
	}
	holder, err := r.run(ctx, "for-each-ref", "--count=1", "--contains=HEAD", "refs/heads", "refs/tags", "refs/remotes")
	if err == nil && holder == "" {
		return fmt.Errorf("the worktree %s has commits that are on no branch; make one there with git switch -c NAME", r.Dir)
	}
	return err
}

// Dispose removes the worktree at r.Dir, unless git objects. Its branch stays.
func (r Repo) Dispose(ctx context.Context) error {
	_, err := r.run(ctx, "worktree", "remove", "--", r.Dir)
	return err
}
