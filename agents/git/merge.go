package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"ggboss/agents"
)

// Resolve returns the object that a name stands for.
func (r Repo) Resolve(ctx context.Context, name string) (string, error) {
	return r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
}

// Branch returns the branch that is checked out, or "" for a detached head.
func (r Repo) Branch(ctx context.Context) string {
	name, _ := r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(name, "refs/heads/")
}

// Branches lists those under a prefix.
func (r Repo) Branches(ctx context.Context, prefix string) ([]string, error) {
	names, err := r.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"+prefix)
	return strings.Fields(names), err
}

// Contains reports whether a commit is in the history of another.
func (r Repo) Contains(ctx context.Context, head, commit string) bool {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", commit, head)
	return err == nil
}

// DeleteBranch deletes a branch that has nothing that head lacks.
func (r Repo) DeleteBranch(ctx context.Context, branch, head string) error {
	if ctx = context.WithoutCancel(ctx); !r.Contains(ctx, head, "refs/heads/"+branch) {
		return fmt.Errorf("the branch %s is kept, since it is not merged", branch)
	}
	registry.Lock()
	defer registry.Unlock()
	_, err := r.run(ctx, quietly("branch", "--quiet", "-D", "--", branch)...)
	return err
}

// Changed lists the files that differ between two commits.
func (r Repo) Changed(ctx context.Context, from, to string) ([]FileChange, error) {
	counts, err := r.run(ctx, "diff-tree", "-r", "--numstat", "-z", from, to)
	return parseCounts(counts), err
}

// Diff is the patch between two commits, of some paths or of all.
func (r Repo) Diff(ctx context.Context, from, to string, paths ...string) (string, error) {
	patch, err := r.runWith(ctx, literal(), append([]string{"diff-tree", "-r", "--patch", "--find-renames", from, to, "--"}, paths...)...)
	return patch + "\n", err
}

// Fork returns where a branch left the history of another commit.
func (r Repo) Fork(ctx context.Context, head, branch string) (string, error) {
	return r.run(ctx, "merge-base", head, "refs/heads/"+branch)
}

func literal() []string { return []string{"GIT_LITERAL_PATHSPECS=1"} }

// Borrow makes some paths of one of ggboss's own worktrees as they are in a commit.
func (r Repo) Borrow(ctx context.Context, commit string, paths []string) error {
	_, err := r.runWith(ctx, literal(), quietly(append([]string{"restore", "--quiet", "--staged", "--worktree", "--source", commit, "--"}, paths...)...)...)
	return err
}

// Merge merges a branch in one of ggboss's own worktrees. On a conflict it leaves the merge open, and returns the files.
func (r Repo) Merge(ctx context.Context, branch string) (conflicts []string, err error) {
	_, err = r.runWith(ctx, r.identity(ctx), quietly("merge", "--quiet", "--no-ff", "--no-verify", "--no-verify-signatures", "--message", "Merge "+branch, "refs/heads/"+branch)...)
	if unmerged, _ := r.run(ctx, "diff", "--name-only", "-z", "--diff-filter=U"); unmerged != "" {
		return strings.Split(strings.TrimSuffix(unmerged, "\x00"), "\x00"), nil
	}
	return nil, err
}

// Combine merges branches onto HEAD in a scratch worktree, and returns the commit. No branch or checkout changes.
func (r Repo) Combine(ctx context.Context, scratch string, branches []string) (string, error) {
	tree, err := r.Checkout(ctx, scratch, "", "HEAD")
	defer func() { _ = r.Discard(ctx, tree) }() // if it stays, it is only in the way
	for _, branch := range branches {
		var conflicts []string
		if err == nil {
			conflicts, err = tree.Merge(ctx, branch)
		}
		if len(conflicts) > 0 {
			err = fmt.Errorf("%s conflicts in %s", branch, strings.Join(conflicts, ", "))
		}
	}
	if err != nil {
		return "", fmt.Errorf("nothing was merged: %w", err)
	}
	return tree.Resolve(ctx, "HEAD")
}

// Advance moves the user's checkout on to a commit, wholly or not at all. git refuses if that would touch uncommitted work.
func (r Repo) Advance(ctx context.Context, commit string) error {
	if _, err := r.run(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit); err != nil {
		return fmt.Errorf("nothing was merged: %w", err)
	}
	return nil
}

// PullRequest is one to open. With no Base it is against the default branch.
type PullRequest struct{ Commit, Branch, Base, Title, Body string }

// Open pushes a commit to origin as a branch, opens a pull request with gh, and returns its address.
func (r Repo) Open(ctx context.Context, pr PullRequest) (string, error) {
	gh, err := r.Env.LookPath("gh", r.Dir)
	if err != nil {
		return "", errors.New("nothing was pushed, since gh is not installed; get it from https://cli.github.com")
	}
	if _, err := r.run(ctx, "push", "--quiet", "origin", pr.Commit+":refs/heads/"+pr.Branch); err != nil {
		return "", err
	}
	const mostTitle, mostBody = 71, 60_000
	title, _, _ := strings.Cut(strings.TrimSpace(pr.Title), "\n")
	cmd := exec.CommandContext(ctx, gh, "pr", "create", "--head", pr.Branch, "--title", agents.Clip(title, mostTitle), "--body-file", "-")
	if pr.Base != "" {
		cmd.Args = append(cmd.Args, "--base", pr.Base)
	}
	var complaint agents.Tail
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.Dir, r.Env, strings.NewReader(agents.Clip(pr.Body, mostBody)), &complaint
	address, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s was pushed, but gh opened no pull request: %s", pr.Branch, cmp.Or(complaint.String(), err.Error()))
	}
	return strings.TrimSpace(string(address)), nil
}
