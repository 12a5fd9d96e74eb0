package worktree

import (
	"context"
	"errors"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/git"
)

// Merge merges a branch into the worktree's. On a conflict it leaves the merge open, and returns the files.
func (t *Tree) Merge(ctx context.Context, branch string) (conflicts []string, err error) {
	return t.merge(ctx, "refs/heads/"+branch, branch)
}

func (t *Tree) merge(ctx context.Context, commit, name string) (conflicts []string, err error) {
	ctx = context.WithoutCancel(ctx)
	if err := t.mend(ctx); err != nil {
		return nil, err
	}
	top := t.top()
	args := []string{
		"merge", "--quiet", "--no-ff", "--no-verify", "--no-verify-signatures", "--no-autostash", "--message", "Merge " + name, commit,
	}
	_, err = top.do(ctx, git.Call{Args: args, Env: top.identity(ctx)})
	if conflicts, _ = top.list(ctx, "diff", "--name-only", "-z", "--diff-filter=U"); len(conflicts) > 0 {
		return conflicts, t.fillSubmodules(ctx, top) // or the next commit would take back one that has moved
	}
	if err != nil {
		return nil, err
	}
	return nil, t.fillSubmodules(ctx, top)
}

// HasMerged reports whether the worktree has a branch, or is in the middle of merging it.
func (t *Tree) HasMerged(ctx context.Context, branch string) bool {
	top := t.top()
	return top.Contains(ctx, "HEAD", "refs/heads/"+branch) || top.Contains(ctx, "MERGE_HEAD", "refs/heads/"+branch)
}

// Abandon ends an open merge, and puts the worktree back on a commit. What an agent did there meanwhile is saved.
func (t *Tree) Abandon(ctx context.Context, commit string) error {
	ctx = context.WithoutCancel(ctx)
	if err := t.mend(ctx); err != nil {
		return err
	}
	if _, err := t.saveAll(ctx, "an abandoned merge in "+t.title()); err != nil {
		return err
	}
	return t.resetTo(ctx, commit, "an abandoned merge in "+t.title())
}

// Borrow makes some paths as they are in a commit.
func (t *Tree) Borrow(ctx context.Context, commit string, paths []string) error {
	if err := t.mend(ctx); err != nil {
		return err
	}
	_, err := t.top().feed(ctx, paths, "--literal-pathspecs", "restore", "--quiet", "--staged", "--worktree", "--source", commit, "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil {
		return err
	}
	return t.fillSubmodules(ctx, t.top())
}

// Combine merges branches onto the checkout's commit in a scratch worktree, and returns the commit. No branch changes.
func (r *Repository) Combine(ctx context.Context, branches []string) (commit string, err error) {
	spare := r.Spare()
	defer func() { err = errors.Join(err, spare.Close(ctx)) }()
	if err := spare.open(ctx, ""); err != nil {
		return "", err
	}
	for _, branch := range branches {
		conflicts, err := spare.tree.Merge(ctx, branch)
		if err != nil {
			return "", err
		}
		if len(conflicts) > 0 {
			return "", fmt.Errorf("%s conflicts in %s; git merge %[1]s lets you resolve that", branch, Few(conflicts))
		}
	}
	return spare.tree.top().commitOf(ctx, "HEAD"), nil
}

// Take merges branches into the user's checkout, wholly or not at all, and returns what else the user has to do.
// It refuses where the merge could be lost, or would touch uncommitted work.
func (r *Repository) Take(ctx context.Context, branches []string) (advice string, err error) {
	ctx = context.WithoutCancel(ctx)
	err = r.locked(checkoutLock, func() error {
		if err := r.checkMergeable(ctx); err != nil {
			return err
		}
		commit, err := r.Combine(ctx, branches)
		if err != nil {
			return err
		}
		if err := r.checkMergeable(ctx); err != nil { // the user may have begun something meanwhile
			return err
		}
		if changed, err := r.checkout.Differing(ctx, "HEAD", commit); err == nil && len(changed) == 0 { // as after it has landed
			advice = "Your branch has this change already, so no commit was added."
			return nil
		}
		advice, err = r.checkout.fastForward(ctx, commit)
		return err
	})
	if err != nil {
		return "", agents.Refuse("nothing was merged: %w", err)
	}
	return advice, nil
}

func (r *Repository) checkMergeable(ctx context.Context) error {
	if operation := r.checkout.unfinished(); operation != "" {
		return fmt.Errorf("your checkout is in the middle of a %s; finish or abort that first", operation)
	}
	if r.checkout.Branch(ctx) == "" {
		return fmt.Errorf("%s is on a detached HEAD, where no branch would hold the merge; switch to a branch first", r.checkout.Dir)
	}
	return nil
}
