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
