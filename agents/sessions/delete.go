package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
)

// Before reports whether a loaded session is older than a time. A boss's chat is
// continued for weeks, so its age is that of its last entry.
func (s Session) Before(cutoff time.Time) bool {
	at := s.StartedAt
	if s.Kind == BossKind {
		at = max(at, s.Stats().LastEventAt)
	}
	return at < gitgang.Stamp(cutoff)
}

// Delete removes a session with its worktrees, unless it is running or one of those looks like work under way.
// It holds the session's lock meanwhile, so that nothing resumes half of one. It returns notes on what it has saved.
func (st Store) Delete(ctx context.Context, s Session) (notes []string, err error) {
	lock := flock.New(s.lock, flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, errors.New("it is running; let it end, or stop its team")
	}
	trees, err := st.settledTrees(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := checkNoRepository(s.Path, trees); err != nil {
		return nil, err
	}
	for _, tree := range trees {
		saved, err := tree.Remove(ctx)
		if err != nil {
			return notes, err
		}
		if note := saved.Note(); note != "" {
			notes = append(notes, note)
		}
	}
	return notes, os.RemoveAll(s.Path)
}

// settledTrees checks all of a session's worktrees, before any is removed.
func (st Store) settledTrees(ctx context.Context, s Session) ([]*worktree.Tree, error) {
	repo, err := worktree.Open(ctx, st.Root, st.Home, st.Env)
	if errors.Is(err, git.ErrNoRepository) || s.Kind == BossKind {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	trees, err := repo.Trees(ctx, s.ID)
	trees = slices.DeleteFunc(trees, func(tree *worktree.Tree) bool { return !tree.Exists() })
	for _, tree := range trees {
		if err := st.InUse(tree.Dir); err != nil {
			return nil, err
		}
		if err := tree.Unsettled(ctx); err != nil {
			return nil, fmt.Errorf("%w; ggboss clean --all %s saves that and removes the worktree", err, s.ID)
		}
	}
	return trees, err
}

// checkNoRepository refuses a folder that holds a repository, other than in worktrees that know how to save theirs.
func checkNoRepository(path string, trees []*worktree.Tree) error {
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(resolved, filepath.Base(path))
	}
	return filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if slices.ContainsFunc(trees, func(tree *worktree.Tree) bool { return tree.Dir == dir }) {
			return filepath.SkipDir
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%s is a repository of its own; move it away", dir)
		}
		return nil
	})
}
