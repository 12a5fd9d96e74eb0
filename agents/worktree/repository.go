// Package worktree is the only code that may destroy anything in git. It makes, commits,
// merges and removes the worktrees that agents work in, and keeps saved work.
//
// Three rules hold throughout. Every call names the git folder and the work tree, so git
// never finds a parent. Whatever exists nowhere else is saved before it is destroyed, and
// stays where it is if it cannot be saved. The user's checkout changes only by Take, Advance and Restore.
//
// A worktree's life is Create, any number of Commit and With, and Remove. Its branch outlives
// it, until Clean finds that merged. The records and locks are in the repository's git folder,
// under ggboss/, so that every process sees the same ones.
package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
)

// Repository is a checkout of the user's, with the worktrees and the saved work that belong to it.
type Repository struct {
	checkout part
	// common is the git folder that all of its worktrees share.
	common string
	home   config.Home
}

// Open returns the repository that a folder is in. It writes nothing. Outside git the cause is git.ErrNoRepository.
func Open(ctx context.Context, dir string, home config.Home, env config.Environment) (*Repository, error) {
	inside := part{Repo: git.Repo{Dir: dir, Env: env}}
	top, err := inside.Root(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil && git.IsOutside(dir) {
		return nil, fmt.Errorf("%s is %w", dir, git.ErrNoRepository)
	}
	if err != nil {
		return nil, err
	}
	gitDir, err := inside.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	checkout := part{Repo: git.Repo{Dir: top, GitDir: gitDir, Env: env}}
	return &Repository{checkout: checkout, common: checkout.commonDir(), home: home}, nil
}

// Checkout is the user's own checkout, for reading.
func (r *Repository) Checkout() git.Repo { return r.checkout.Repo }

// state names a file of ggboss's own in the git folder.
func (r *Repository) state(names ...string) string {
	return filepath.Join(r.common, "ggboss", filepath.Join(names...))
}

// inHome names this repository's part of a folder in the home.
func (r *Repository) inHome(folder string) string {
	name := r.common
	if filepath.Base(name) == ".git" {
		name = filepath.Dir(name)
	}
	return r.home.Path(folder, fmt.Sprintf("%s-%.3x", config.NameFrom(name), sha256.Sum256([]byte(r.common))))
}

// Folder is where a run's worktrees are, unless their plans name another place.
func (r *Repository) Folder(run string) string {
	return filepath.Join(r.inHome("worktrees"), run)
}

func (r *Repository) lockFile(name string) (*flock.Flock, error) {
	path := r.state("locks", name)
	return flock.New(path, flock.SetPermissions(0o600)), os.MkdirAll(filepath.Dir(path), 0o700)
}

// The locks. git reads all worktrees when it adds one or deletes a branch, and fails on one that is half made.
const registryLock, savedLock, checkoutLock, landingLock = "registry", "saved", "checkout", "landing"

// locked does something while no other goroutine or process holds the same lock.
func (r *Repository) locked(name string, act func() error) error {
	lock, err := r.lockFile(name)
	if err != nil {
		return err
	}
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	return act()
}

// Hold keeps Clean away from a run, until it is released or this process ends.
func (r *Repository) Hold(run string) (release func(), err error) {
	lock, err := r.lockFile("run-" + run)
	if err != nil {
		return nil, err
	}
	held, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !held {
		return nil, agents.Refuse("the run %s is under way; see ggboss roster", run)
	}
	return func() {
		_ = os.Remove(lock.Path())
		_ = lock.Close()
	}, nil
}

// CeilingsVar is the variable that Fence sets.
const CeilingsVar = "GIT_CEILING_DIRECTORIES"

// Fence returns an environment in which git stays below some folders, and below the home's worktrees.
// An agent that has deleted its worktree's .git then reaches no repository above it.
func (r *Repository) Fence(env config.Environment, folders ...string) config.Environment {
	folders = append(folders, r.inHome("worktrees"))
	if own := env.Get(CeilingsVar); own != "" {
		folders = append(folders, own)
	}
	return env.With(CeilingsVar, strings.Join(folders, string(filepath.ListSeparator)))
}
