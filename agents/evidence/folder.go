package evidence

import (
	"context"
	"errors"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/vt"
)

// SnapshotTime is how long a look at a folder may take.
const SnapshotTime = 30 * time.Second

// Folder is where an agent works, on this machine or another.
type Folder interface {
	Take(ctx context.Context) (git.Snapshot, error)
	// Diff is the patch from a snapshot to now. With none, it starts at the last commit.
	Diff(ctx context.Context, base git.Snapshot) (string, error)
	Examine(ctx context.Context, inquiry Inquiry) *Evidence
}

// Inquiry is a claim, with what is known of the work behind it.
type Inquiry struct {
	Summary Summary
	Base    git.Snapshot
	// NoBase says why there is no snapshot to compare with.
	NoBase string
	// Age is how long ago the work began. A time would depend on whose clock is asked.
	Age   time.Duration
	Tools []agents.Tool
	// Verify is the project's own check, if it is to be run.
	Verify        string
	VerifyTimeout time.Duration
}

// Here is a folder on this machine.
type Here struct{ git.Snapshots }

// Diff implements Folder.
func (h Here) Diff(ctx context.Context, base git.Snapshot) (string, error) {
	now, err := h.Take(ctx)
	if err == nil && base.Tree == "" {
		base, err = h.Committed(ctx)
	}
	if err != nil {
		return "", err
	}
	return h.Patch(ctx, base, now)
}

// Examine implements Folder.
func (h Here) Examine(ctx context.Context, in Inquiry) *Evidence {
	began, seen := time.Now().Add(-in.Age), &Evidence{}
	var err error
	if seen.Change, err = h.change(ctx, in); err != nil {
		seen.NoDiff = "none: " + vt.Plain(err.Error())
	}
	if in.Verify != "" {
		limited, cancel := context.WithTimeoutCause(ctx, in.VerifyTimeout, errors.New("it ran past verify_timeout"))
		defer cancel()
		seen.Verify = Check(limited, in.Verify, h.Dir, h.Env)
	}
	seen.Judge(in.Summary, Work{Dir: h.Dir, Env: h.Env, Began: began, Tools: in.Tools, Unseen: func(path string) bool { return h.Unseen(ctx, path) }})
	return seen
}

func (h Here) change(ctx context.Context, in Inquiry) (git.Change, error) {
	if in.NoBase != "" {
		return git.Change{}, errors.New(in.NoBase)
	}
	ctx, cancel := context.WithTimeout(ctx, SnapshotTime)
	defer cancel()
	now, err := h.Take(ctx)
	if err != nil {
		return git.Change{}, err
	}
	return h.Between(ctx, in.Base, now)
}

// Unreachable is a folder that cannot be looked at, for a reason.
type Unreachable struct{ Cause error }

// Take implements Folder.
func (u Unreachable) Take(context.Context) (git.Snapshot, error) { return git.Snapshot{}, u.Cause }

// Diff implements Folder.
func (u Unreachable) Diff(context.Context, git.Snapshot) (string, error) { return "", u.Cause }

// Examine implements Folder. Nothing that is claimed there counts as done.
func (u Unreachable) Examine(_ context.Context, in Inquiry) *Evidence {
	seen := &Evidence{Claimed: in.Summary.Status, Verdict: in.Summary.Status, NoDiff: "none: " + vt.Plain(u.Cause.Error())}
	if seen.Verdict == Done || seen.Verdict == "" {
		seen.Verdict, seen.Reasons = Unverified, []string{"its folder could not be reached"}
	}
	return seen
}
