package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
)

// Plan is a worktree to make.
type Plan struct {
	// Run and Name say whose it is, and make its path.
	Run, Name string
	// Branch is the name to use if that is free.
	Branch string
	// Base is the commit to start from. The default is the checkout's.
	Base string
	// Root, if set, is the folder to make it in.
	Root string
	// Provision names files of the checkout to copy in, beside those of .worktreeinclude.
	Provision []string
	// Like, if set, is a worktree whose installed dependencies serve for checks in this one.
	Like *Tree
	// Resume goes on with the worktree or the branch that the run has made before, if it has.
	Resume bool
}

// Create makes a worktree on a branch of its own, wholly or not at all.
func (r *Repository) Create(ctx context.Context, plan Plan) (*Tree, error) {
	// It is never cut short, or the missing files would later be committed as deleted.
	ctx = context.WithoutCancel(ctx)
	base := r.checkout.commitOf(ctx, cmp.Or(plan.Base, "HEAD"))
	if base == "" {
		return nil, fmt.Errorf("a worktree needs a commit to start from, and %s has none; make one first", r.checkout.Dir)
	}
	t := &Tree{repo: r, Record: Record{
		ID: agents.NewID(), Run: plan.Run, Name: plan.Name, Wanted: plan.Branch, IsScratch: plan.Branch == "",
		Base: base, BaseBranch: r.checkout.Branch(ctx),
	}}
	if plan.Like != nil {
		t.like = plan.Like.Dir
	}
	if plan.Resume {
		earlier, err := t.takeOver(ctx, plan)
		if earlier != nil || err != nil {
			return earlier, err
		}
	}
	hadBranch := t.Branch != ""
	err := r.locked(registryLock, func() error { return t.register(ctx, plan) })
	if err == nil {
		err = t.fill(ctx, plan)
	}
	if err == nil {
		return t, nil
	}
	err = errors.Join(err, t.destroy())
	if !hadBranch {
		err = errors.Join(err, t.DropIfEmpty(ctx))
	}
	return nil, fmt.Errorf("make a worktree: %w", err)
}

// made reports whether a worktree of the same run is this plan's.
func (p Plan) made(t *Tree) bool { return t.Name == p.Name && cmp.Or(t.Wanted, p.Branch) == p.Branch }

// takeOver returns the worktree that a run made before. If only its branch is left, this one takes that.
func (t *Tree) takeOver(ctx context.Context, plan Plan) (*Tree, error) {
	trees, err := t.repo.Trees(ctx, plan.Run)
	if err != nil {
		return nil, err
	}
	branch := plan.Branch
	if at := slices.IndexFunc(trees, plan.made); at >= 0 {
		earlier := trees[at]
		earlier.Branch, earlier.Base = cmp.Or(earlier.Branch, plan.Branch), t.Base
		if earlier.IsWhole() {
			earlier.like = t.like
			return earlier, earlier.writeRecord() // it is not mended, since an agent may still be at work there
		}
		if _, err := earlier.Remove(ctx); err != nil {
			return nil, err
		}
		t.ID, branch = earlier.ID, earlier.Branch
	}
	if t.repo.checkout.commitOf(ctx, "refs/heads/"+branch) != "" {
		t.Branch = branch
	}
	return nil, nil
}

// register chooses a free folder and a free branch, and tells git of them. The record comes first, so that a crash leaves no stray.
func (t *Tree) register(ctx context.Context, plan Plan) error {
	checkout := t.repo.checkout
	root := realPath(cmp.Or(plan.Root, t.repo.Folder(plan.Run)))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if err := checkout.Exclude(ctx, root); err != nil {
		return err
	}
	taken := t.repo.registeredFolders()
	dir := filepath.Join(root, plan.Name)
	for n := 2; exists(dir) || slices.Contains(taken, dir); n++ {
		dir = filepath.Join(root, fmt.Sprintf("%s-%d", plan.Name, n))
	}
	t.Dir = dir

	how := []string{"--", t.Dir, t.Branch}
	if t.IsScratch {
		how = []string{"--detach", "--", t.Dir, t.Base}
	} else if t.Branch == "" {
		branches, err := checkout.Branches(ctx, "")
		if err != nil {
			return err
		}
		t.Branch = freeBranch(plan.Branch, branches)
		how = []string{"--no-track", "-b", t.Branch, "--", t.Dir, t.Base}
	}
	if err := t.writeRecord(); err != nil {
		return err
	}
	if err := checkout.act(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, how...)...); err != nil {
		return err
	}
	t.Admin = filepath.Base(readPointer(filepath.Join(t.Dir, ".git")))
	return t.writeRecord()
}

func (r *Repository) registeredFolders() (dirs []string) {
	for _, dir := range r.registered() {
		dirs = append(dirs, dir)
	}
	return dirs
}

// freeBranch returns a name that git can make. A branch is a file, so it can be neither in another nor above one.
// Letter case is ignored, as some file systems ignore it.
func freeBranch(wanted string, branches []string) string {
	isIn := func(inner, outer string) bool { return within(strings.ToLower(inner), strings.ToLower(outer)) }
	if slices.ContainsFunc(branches, func(branch string) bool { return isIn(wanted, branch) && !isIn(branch, wanted) }) {
		wanted = strings.ReplaceAll(wanted, "/", "-")
	}
	name := wanted
	for n := 2; slices.ContainsFunc(branches, func(branch string) bool { return isIn(branch, name) }); n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name
}

// fill writes the files, the submodules and what the checkout provides.
func (t *Tree) fill(ctx context.Context, plan Plan) error {
	top := t.top()
	if err := top.act(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	if err := t.fillSubmodules(ctx, top); err != nil {
		return err
	}
	if err := t.provide(ctx, plan.Provision); err != nil {
		return err
	}
	return t.markReady()
}

// markReady notes the time as the file system tells it, so that it can be compared with a file's.
func (t *Tree) markReady() error {
	mark := t.top().gitFile("ggboss-ready")
	if err := os.WriteFile(mark, []byte(t.ID), 0o600); err != nil {
		return err
	}
	info, err := os.Stat(mark)
	if err != nil {
		return err
	}
	t.ReadyAt = info.ModTime()
	return t.writeRecord()
}
