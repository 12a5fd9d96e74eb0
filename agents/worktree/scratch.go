package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ggboss/agents"
)

const scratchRuns = "scratch-"

// Spare is a worktree that holds nobody's work, and one tree after another. It is made at its first use.
type Spare struct {
	// Like, if set, is a worktree whose installed dependencies serve here.
	Like *Tree
	// SetUp, if set, installs the dependencies, in place of a copy of those.
	SetUp func(*Tree) error
	// SetsUpEach has that done for each tree, and not only for the first.
	SetsUpEach bool

	repo    *Repository
	tree    *Tree
	release func()
	// setUpFor is the tree that it was last set up with, and commits has those that were made here, by their tree.
	setUpFor string
	commits  map[string]string
}

// Spare returns one. Close it.
func (r *Repository) Spare() *Spare { return &Spare{repo: r, commits: map[string]string{}} }

// Port is the first of its ports, once it has been used.
func (s *Spare) Port() int { return s.tree.Port }

// With lends its folder while that holds exactly a tree, with its submodules and dependencies.
func (s *Spare) With(ctx context.Context, tree string, use func(dir string) error) error {
	if err := s.hold(ctx, s.commits[tree], tree); err != nil {
		return err
	}
	return use(s.tree.Dir)
}

// open makes the worktree on a commit or, given none, on the checkout's.
func (s *Spare) open(ctx context.Context, head string) (err error) {
	run := scratchRuns + agents.NewID()
	if s.release, err = s.repo.Hold(run); err != nil {
		return err
	}
	s.tree, err = s.repo.Create(ctx, Plan{Run: run, Name: filepath.Base(s.repo.checkout.Dir), Base: head, Like: s.Like})
	return err
}

// hold puts HEAD on a commit, if one is given, and makes the files those of a tree.
func (s *Spare) hold(ctx context.Context, head, tree string) (err error) {
	if s.tree == nil {
		err = s.open(ctx, head)
	} else if err = s.tree.mend(ctx); err == nil {
		err = s.tree.resetTo(ctx, cmp.Or(head, s.tree.Base), "")
	}
	if err != nil {
		return err
	}
	t := s.tree
	if err := errors.Join(t.checkOut(ctx, tree), t.TakePorts()); err != nil {
		return err
	}
	if s.SetUp == nil {
		return t.lendPackages(ctx, t.top())
	}
	t.IsSetUp = t.IsSetUp && (!s.SetsUpEach || s.setUpFor == tree)
	s.setUpFor = tree
	return t.SetUp(ctx, func() error { return s.SetUp(t) })
}

// Close removes it.
func (s *Spare) Close(ctx context.Context) error {
	if s.release != nil {
		defer s.release()
	}
	if s.tree == nil {
		return nil
	}
	if _, err := s.tree.Remove(ctx); err != nil {
		return fmt.Errorf("remove a scratch worktree: %w", err)
	}
	return nil
}

// Scratch lends a new folder that holds a tree, with the checkout's submodules and dependencies, and then removes it.
func (r *Repository) Scratch(ctx context.Context, tree string, use func(dir string) error) error {
	spare := r.Spare()
	return errors.Join(spare.With(ctx, tree, use), spare.Close(ctx))
}

// Sweep removes the spare worktrees that a killed server has left. Any that it cannot are left to Clean.
func (r *Repository) Sweep(ctx context.Context) {
	trees, _ := r.Trees(ctx, "")
	for _, t := range trees {
		if !t.IsScratch || !strings.HasPrefix(t.Run, scratchRuns) {
			continue
		}
		if release, err := r.Hold(t.Run); err == nil {
			_, _ = t.Remove(ctx)
			release()
		}
	}
}
