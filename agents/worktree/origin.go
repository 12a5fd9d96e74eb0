package worktree

import (
	"context"

	"ggboss/agents/forge"
	"ggboss/agents/git"
)

// Push makes a branch of origin a commit. That may drop the commit that ggboss has pushed there before, and no other.
// It is the user's own act, so their hooks run.
func (r *Repository) Push(ctx context.Context, commit, branch, before string) error {
	ref, args := "refs/heads/"+branch, []string{"push", "--quiet"}
	if before != "" {
		args = append(args, "--force-with-lease="+ref+":"+before)
	}
	_, err := r.checkout.Do(ctx, git.Call{Args: append(args, "origin", commit+":"+ref)})
	return err
}

// Propose pushes a commit as a request's branch, opens the request, and returns its address.
func (r *Repository) Propose(ctx context.Context, commit string, request forge.Request) (string, error) {
	origin := forge.Forge{Dir: r.checkout.Dir, Env: r.checkout.Env}
	if err := origin.Check(); err != nil {
		return "", err
	}
	if err := r.Push(ctx, commit, request.Branch, ""); err != nil {
		return "", err
	}
	return origin.Open(ctx, request)
}

// Fetch returns the commit that a branch of origin is on. Only its remote-tracking branch moves.
func (r *Repository) Fetch(ctx context.Context, branch string) (string, error) {
	tracking := "refs/remotes/origin/" + branch
	flags := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"}
	if err := r.checkout.act(ctx, append(flags, "origin", "+refs/heads/"+branch+":"+tracking)...); err != nil {
		return "", err
	}
	return r.checkout.Resolve(ctx, tracking)
}
