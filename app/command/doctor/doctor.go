// Package doctor checks the CLIs, their collars and the user's files.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ggboss/agents/flow/gitgang"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
	"ggboss/vt"
)

// CheckStatus is how a check came out.
type CheckStatus string

// The statuses.
const (
	CheckOK   CheckStatus = "ok"
	CheckWarn CheckStatus = "warn"
	CheckFail CheckStatus = "fail"
)

// Check is a row of doctor. One that is not ok has a fix as its Hint.
type Check struct {
	Name   string      `json:"name"`
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail"`
	Hint   string      `json:"hint"`
}

// Checks is the result of doctor.
type Checks []Check

// Text implements Result.
func (l Checks) Text() string {
	var rows [][]string
	for _, check := range l {
		if rows = append(rows, []string{string(check.Status), check.Name, check.Detail}); check.Hint != "" {
			rows = append(rows, []string{"", "", "fix: " + check.Hint})
		}
	}
	return command.Columns("", rows)
}

// Err names the checks that failed.
func (l Checks) Err() error {
	var failed []string
	for _, check := range l {
		if check.Status == CheckFail {
			failed = append(failed, check.Name)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("these checks failed: %s", strings.Join(failed, ", "))
}

// Doctor checks what ggboss depends on. It calls no model, and writes nothing.
type Doctor struct{ runcmd.Rostering }

// Do implements Command.
func (d *Doctor) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	root := c.RepoTop(ctx)
	repository := Check{"repository", CheckOK, root, ""}
	if root == "" {
		repository = Check{"repository", CheckWarn, c.Dir + " is in no git repository, so the panel is read-only and nothing can use worktrees", "go to a repository, or run git init"}
	}
	checks := Checks(slices.Concat(
		[]Check{
			checkProgram(ctx, c, "git", CheckFail, "install git from https://git-scm.com"),
			checkProgram(ctx, c, "gh", CheckWarn, "to open pull requests, install gh from https://cli.github.com"),
		},
		checkCLIs(ctx, c),
		[]Check{
			repository,
			checkWritable("home", c.Place.Home.Path(), ", or set "+config.HomeVar),
			checkWritable(gitgang.StateFolder, gitgang.Folder(root, c.Env), ""),
		},
		checkFiles(c, cmp.Or(root, c.Dir)),
		[]Check{checkDotEnv(ctx, c, cmp.Or(root, c.Dir))},
		checkUpdates(c),
	))
	if d.Rostering != (runcmd.Rostering{}) {
		checks = append(checks, checkRoster(ctx, c, d.Rostering)...)
	}
	return checks, checks.Err()
}

func firstLineOf(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return vt.Plain(line)
}

func checkProgram(ctx context.Context, c *command.Call, name string, ifMissing CheckStatus, fix string) Check {
	path, err := c.Env.LookPath(name, c.Dir)
	if err != nil {
		return Check{name, ifMissing, err.Error(), fix}
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env, cmd.WaitDelay = c.Env, time.Second
	version, err := cmd.Output()
	if err != nil {
		return Check{name, ifMissing, fmt.Sprintf("%s --version: %v", path, err), fix}
	}
	return Check{name, CheckOK, firstLineOf(string(version)), ""}
}

// checkWritable asks the nearest folder that exists, so that nothing has to be made.
func checkWritable(name, path, otherFix string) Check {
	existing := path
	info, err := os.Stat(existing)
	for (errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
		info, err = os.Stat(existing)
	}
	if err == nil && !info.IsDir() {
		return Check{name, CheckFail, existing + " is not a folder", "move it away" + otherFix}
	}
	if err = cmp.Or(err, unix.Access(existing, unix.W_OK|unix.X_OK)); err != nil {
		return Check{name, CheckFail, fmt.Sprintf("%s cannot be written: %v", existing, err), "make it yours with chown or chmod" + otherFix}
	}
	return Check{name, CheckOK, path + " can be written", ""}
}
