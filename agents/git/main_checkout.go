package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// MainCheckout returns the real path of the checkout that this folder's worktree was made from.
// A folder that only points at a repository, which does not list it, is its own.
func (r Repo) MainCheckout(ctx context.Context) (string, error) {
	top, err := r.Root(ctx)
	if err != nil {
		return "", err
	}
	checkouts, err := r.Worktrees(ctx)
	if err != nil {
		return "", err
	}
	if slices.Contains(checkouts, top) {
		return checkouts[0], nil
	}
	return top, nil
}

// Worktrees lists the real paths of the repository's worktrees, the main checkout first.
func (r Repo) Worktrees(ctx context.Context) (tops []string, err error) {
	listing, err := r.run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(listing, "\n") {
		path, found := strings.CutPrefix(line, "worktree ")
		if !found {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		tops = append(tops, path)
	}
	return tops, err
}
