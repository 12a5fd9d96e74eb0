package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/config"
	"ggboss/vt/proc"
)

// Run is a command that ggboss ran itself.
type Run struct {
	Command string `json:"command"`
	// Exit is -1 if the command did not end by itself.
	Exit   int    `json:"exit"`
	Output string `json:"output,omitempty"`
}

// Outcome says how it ended.
func (r *Run) Outcome() string {
	switch r.Exit {
	case 0:
		return "passed"
	case -1:
		return "did not finish"
	}
	return fmt.Sprintf("failed with exit %d", r.Exit)
}

// Check runs a shell command until it ends or ctx does, and leaves none of its processes behind.
func Check(ctx context.Context, command, dir string, env config.Environment) *Run {
	var output agents.Tail
	mark := "GGBOSS_CHECK=" + agents.NewID()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(slices.Clone(env), mark), &output, &output
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	err := errors.Join(cmd.Run(), proc.End(proc.Tree{Mark: mark}))
	run := &Run{Command: command, Exit: cmd.ProcessState.ExitCode(), Output: env.Conceal(output.String())}
	if run.Exit < 0 {
		run.Output = strings.TrimSpace(run.Output + "\n" + cmp.Or(context.Cause(ctx), err).Error())
	}
	return run
}

// FirstFailure returns the first of some checks that did not pass, or nil.
func FirstFailure(checks []*Run) *Run {
	if i := slices.IndexFunc(checks, func(r *Run) bool { return r.Exit != 0 }); i >= 0 {
		return checks[i]
	}
	return nil
}
