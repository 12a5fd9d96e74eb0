// Package forge opens pull requests and follows them, through the user's own gh.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/config"
)

const callTime = 2 * time.Minute

// Forge is that of the repository in a folder.
type Forge struct {
	Dir string
	Env config.Environment
}

// Request is a pull request to open, for a branch that has been pushed. With no Base it is against the default branch.
type Request struct{ Branch, Base, Title, Body string }

// Check is for before anything is pushed.
func (f Forge) Check() error {
	if _, err := f.Env.LookPath("gh", f.Dir); err != nil {
		return errors.New("nothing was pushed, since gh is not installed; get it from https://cli.github.com")
	}
	return nil
}

func (f Forge) gh(ctx context.Context, input string, args ...string) (string, error) {
	program, err := f.Env.LookPath("gh", f.Dir)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	var complaint agents.Tail
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = f.Dir, f.Env.Without("GH_FORCE_TTY", "CLICOLOR_FORCE"), strings.NewReader(input), &complaint
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return "", errors.New(cmp.Or(complaint.String(), err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}

// Open returns the address of a new pull request, or of the open one that the branch has.
func (f Forge) Open(ctx context.Context, request Request) (string, error) {
	const mostTitle, mostBody = 71, 60_000
	title, _, _ := strings.Cut(strings.TrimSpace(request.Title), "\n")
	args := []string{"pr", "create", "--head", request.Branch, "--title", agents.Clip(title, mostTitle), "--body-file", "-"}
	if request.Base != "" {
		args = append(args, "--base", request.Base)
	}
	address, err := f.gh(ctx, agents.Clip(request.Body, mostBody), args...)
	if err == nil {
		return address, nil
	}
	if address, _ = f.gh(ctx, "", "pr", "view", "--json", "url,state", "--jq", `select(.state == "OPEN").url`, "--", request.Branch); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("%s was pushed, but gh opened no pull request: %w", request.Branch, err)
}
