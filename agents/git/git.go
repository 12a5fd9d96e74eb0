// Package git is the only caller of git. Nothing here changes a checkout, an index
// or a branch: that is for agents/worktree alone, which saves first.
package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/config"
)

// Repo is a folder inside a repository.
type Repo struct {
	Dir string
	// GitDir, if set, is the git folder whose work tree is Dir. git then does not look for one, and cannot find a parent's.
	GitDir string
	Env    config.Environment
}

// Call is one run of git.
type Call struct {
	Args, Env []string
	Stdin     io.Reader
	// Stdout, if set, takes the output, which then has no limit.
	Stdout io.Writer
}

func (r Repo) command(ctx context.Context, env []string, args ...string) (*exec.Cmd, error) {
	program, err := r.Env.LookPath("git", r.Dir)
	if err != nil {
		return nil, err
	}
	// A clone can hold a folder that looks like a repository, with a config that names programs to run.
	options := []string{"-c", "safe.bareRepository=explicit"}
	if r.GitDir != "" {
		options = append(options, "--git-dir="+r.GitDir, "--work-tree="+r.Dir)
	}
	// A caller inside a git hook would otherwise point every command at that repository.
	inherited := r.Env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")

	cmd := exec.CommandContext(ctx, program, append(options, args...)...)
	cmd.Dir, cmd.WaitDelay = r.Dir, time.Second
	cmd.Env = slices.Concat(inherited, env, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"})
	return cmd, nil
}

// Do runs git, and returns its output without the last line break.
func (r Repo) Do(ctx context.Context, call Call) (string, error) {
	cmd, err := r.command(ctx, call.Env, call.Args...)
	if err != nil {
		return "", err
	}
	var complaint bytes.Buffer
	var output bounded
	cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Stdin, call.Stdout, &complaint
	if call.Stdout == nil {
		cmd.Stdout = &output
	}
	err = cmd.Run()
	if output.full {
		return "", fmt.Errorf("the output of git %s is over the limit of %d MiB; run git yourself in %s", verb(call.Args), maxOutput>>20, r.Dir)
	}
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %s", verb(call.Args), r.Dir, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return strings.TrimSuffix(string(output.data), "\n"), nil
}

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.Do(ctx, Call{Args: args})
}

func (r Repo) runWith(ctx context.Context, env []string, args ...string) (string, error) {
	return r.Do(ctx, Call{Args: args, Env: env})
}

func verb(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "--") })]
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
