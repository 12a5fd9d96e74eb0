package sessions

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"ggboss/agents/flow/gang"
	"ggboss/agents/git"
)

// Before reports whether a loaded session is older than a time. A boss's chat is
// continued for weeks, so its age is that of its last entry.
func (s Session) Before(cutoff time.Time) bool {
	at := s.StartedAt
	if s.Kind == BossKind {
		at = max(at, s.Stats().LastEventAt)
	}
	return at < gang.Stamp(cutoff)
}

// Delete removes a session, unless it is running or some work would go with it.
// It holds the session's lock meanwhile, so that nothing resumes half of one.
func (st Store) Delete(ctx context.Context, s Session) error {
	lock := flock.New(s.lock, flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryLock(); err != nil {
		return err
	} else if !free {
		return errors.New("it is running; let it end, or stop its team")
	}
	worktrees, err := st.worktreesIn(ctx, s.Path)
	if err != nil {
		return err
	}
	for _, worktree := range slices.Backward(worktrees) {
		if err := worktree.Dispose(ctx); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.Path)
}

// worktreesIn checks them all before any is removed, and lists the outer ones first.
// It looks inside each as well, since an ignored folder may hide another checkout.
func (st Store) worktreesIn(ctx context.Context, path string) (worktrees []git.Repo, err error) {
	err = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); errors.Is(err, os.ErrNotExist) {
			return nil
		}
		worktree := git.Repo{Dir: dir, Env: st.Env}
		worktrees = append(worktrees, worktree)
		return worktree.CheckDisposable(ctx)
	})
	return worktrees, err
}
