package evidence

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// SnapshotTime is how long a look at a folder may take.
const SnapshotTime = 30 * time.Second

// Folder is where an agent works, on this machine or another.
type Folder interface {
	// Begin tells how the folder stands, before some work.
	Begin(ctx context.Context) Start
	// Protect saves the user's uncommitted work, and returns the entry's id. It is "" if there is nothing to save.
	Protect(ctx context.Context, why string) (saved string, err error)
	// Diff is the patch from a snapshot to now. One with no tree stands for its Head, or else for the last commit.
	Diff(ctx context.Context, base git.Snapshot) (string, error)
	Examine(ctx context.Context, inquiry Inquiry) *Evidence
}

// Start is a folder as some work found it.
type Start struct {
	Base git.Snapshot
	// NoBase says why there is no snapshot. Unless the folder is Outside git, no work there can then be judged.
	NoBase  string
	Outside bool
	Checks  Checks
	// Setup is what a lane would need.
	Setup Setup
}

// Here is a folder on this machine.
type Here struct {
	git.Snapshots
	// Home keeps the saved work, and the worktrees in which other trees are tried.
	Home config.Home
	// Commit, if set, is judged in place of the folder. ggboss then runs each check itself, on Bench.
	Commit string
	// Bench, if set, lends the folders for other trees.
	Bench Bench
	// EnvOf and Checkout are the judge's.
	Checkout string
	EnvOf    func(top string) config.Environment
}

// Begin implements Folder.
func (h Here) Begin(ctx context.Context) (start Start) {
	base, err := h.Now(ctx)
	if err == nil {
		start, err = h.StartAt(ctx, base)
	}
	switch {
	case errors.Is(err, git.ErrNoRepository):
		return Start{NoBase: err.Error(), Outside: true, Checks: FindChecksIn(h.Dir)}
	case err != nil:
		return Start{NoBase: err.Error()}
	}
	return start
}

// StartAt is the start of work that begins from a snapshot.
func (h Here) StartAt(ctx context.Context, base git.Snapshot) (start Start, err error) {
	start.Base = base
	if start.Checks, err = FindChecks(ctx, h.Snapshots, base.Tree); err == nil {
		start.Setup, err = FindSetup(ctx, h.Snapshots, base.Tree, start.Checks)
	}
	return start, err
}

// Now is the folder as it is, or Commit.
func (h Here) Now(ctx context.Context) (git.Snapshot, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, SnapshotTime, errors.New("the snapshot of its folder timed out"))
	defer cancel()
	if h.Commit != "" {
		return h.OfCommit(ctx, h.Commit)
	}
	return h.Take(ctx)
}

func (h Here) repository(ctx context.Context) (*worktree.Repository, error) {
	return worktree.Open(ctx, h.Dir, h.Home, h.Env)
}

// Protect implements Folder.
func (h Here) Protect(ctx context.Context, why string) (string, error) {
	repo, err := h.repository(ctx)
	if errors.Is(err, git.ErrNoRepository) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	saved, err := repo.Protect(ctx, why)
	return saved.ID, err
}

// vanished tells what the folder has lost of a saved entry or, with none, of the commit that it was on.
func (h Here) vanished(ctx context.Context, saved, head string) (worktree.Loss, error) {
	repo, err := h.repository(ctx)
	if err != nil {
		return worktree.Loss{}, err
	}
	if saved == "" {
		return repo.Vanished(ctx, worktree.Saved{Base: head})
	}
	entry, err := repo.Find(saved)
	if err != nil {
		return worktree.Loss{}, err
	}
	return repo.Vanished(ctx, entry)
}

// Prune deletes the snapshots and the passes from before a time, but for some snapshots. What it cannot delete stays.
func (h Here) Prune(ctx context.Context, wanted []git.Snapshot, since time.Time) {
	const passesLast = 7 * 24 * time.Hour
	_ = h.Snapshots.Prune(ctx, wanted, since)
	files, _ := filepath.Glob(filepath.Join(h.Store, "passes", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().Before(since.Add(-passesLast)) {
			_ = os.Remove(file)
		}
	}
}

// With implements Bench.
func (h Here) With(ctx context.Context, tree string, use func(dir string) error) error {
	if h.Bench != nil {
		return h.Bench.With(ctx, tree, use)
	}
	repo, err := h.repository(ctx)
	if err != nil {
		return err
	}
	return repo.Scratch(ctx, tree, use)
}

// Diff implements Folder.
func (h Here) Diff(ctx context.Context, base git.Snapshot) (string, error) {
	now, err := h.Take(ctx)
	if err == nil && base.Tree == "" && base.Head != "" {
		base, err = h.OfCommit(ctx, base.Head)
	} else if err == nil && base.Tree == "" {
		base, err = h.Committed(ctx)
	}
	if err != nil {
		return "", err
	}
	return h.Patch(ctx, base, now)
}

// Unreachable is a folder that cannot be looked at, for a reason.
type Unreachable struct{ Cause error }

// Begin implements Folder.
func (u Unreachable) Begin(context.Context) Start { return Start{NoBase: u.Cause.Error()} }

// Protect implements Folder.
func (u Unreachable) Protect(context.Context, string) (string, error) { return "", u.Cause }

// Diff implements Folder.
func (u Unreachable) Diff(context.Context, git.Snapshot) (string, error) { return "", u.Cause }

// Examine implements Folder. Nothing that is claimed there counts as done.
func (u Unreachable) Examine(_ context.Context, in Inquiry) *Evidence {
	seen := &Evidence{Claimed: in.Summary.Status, Verdict: in.status(), TestChanges: []string{}, NoDiff: "none: " + vt.Plain(u.Cause.Error())}
	if seen.Verdict == Done || seen.Verdict == Unverified || seen.Verdict == Info && in.Purpose != ForChat {
		seen.Verdict, seen.Reasons = Unverified, []string{"its folder could not be reached"}
	}
	return seen
}
