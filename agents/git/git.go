// Package git is the only caller of git. Only Advance changes a user's checkout,
// index or branch.
package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ggboss/config"
)

// Repo is a folder inside a repository.
type Repo struct {
	Dir string
	Env config.Environment
}

func (r Repo) command(ctx context.Context, env []string, args ...string) (*exec.Cmd, error) {
	program, err := r.Env.LookPath("git", r.Dir)
	// A clone can hold a folder that looks like a repository, with a config that names programs to run.
	cmd := exec.CommandContext(ctx, program, append([]string{"-c", "safe.bareRepository=explicit"}, args...)...)
	// A caller inside a git hook would otherwise point every command at that repository.
	cmd.Env = append(r.Env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"), append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")...)
	cmd.Dir = r.Dir
	return cmd, err
}

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.runWith(ctx, nil, args...)
}

func (r Repo) runWith(ctx context.Context, env []string, args ...string) (string, error) {
	cmd, err := r.command(ctx, env, args...)
	if err != nil {
		return "", err
	}
	var complaint bytes.Buffer
	var output bounded
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &complaint, time.Second
	if err := cmd.Run(); output.full {
		return "", fmt.Errorf("the output of git %s is over the limit of %d MiB; run git yourself in %s", verb(args), maxOutput>>20, r.Dir)
	} else if err != nil {
		return "", fmt.Errorf("git %s in %s: %s", verb(args), r.Dir, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return strings.TrimSuffix(string(output.data), "\n"), nil
}

func verb(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

const maxOutput = 16 << 20

type bounded struct {
	data []byte
	full bool
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > maxOutput; b.full {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Unseen reports whether a file is ignored, or outside the folder.
func (r Repo) Unseen(ctx context.Context, path string) bool {
	_, err := r.run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil || !filepath.IsLocal(path)
}

// Root returns the top of the working tree.
func (r Repo) Root(ctx context.Context) (string, error) {
	return r.run(ctx, "rev-parse", "--show-toplevel")
}

// Tracked lists the files under a path that are part of the repository.
func (r Repo) Tracked(ctx context.Context, path string) ([]string, error) {
	names, err := r.runWith(ctx, literal(), "ls-files", "-z", "--", path)
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

// ownPath finds one of git's own files. Each takes a call, since a path may hold a line break.
func (r Repo) ownPath(ctx context.Context, name string) (string, error) {
	return r.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}
