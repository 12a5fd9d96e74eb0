package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	// Report is what its output says, of which Output is only the end.
	Report Report `json:"report,omitempty"`
	// Remembered is set if it was not run again, since it had passed on the same tree.
	Remembered bool `json:"remembered,omitempty"`
}

func (r *Run) showsPass() bool    { return r.Report == ReportsPass }
func (r *Run) showsFailure() bool { return r.Report == ReportsFailure }
func (r *Run) didNotLoad() bool   { return r.Report == ReportsNotLoaded }
func (r *Run) ranNoTests() bool   { return r.Report == ReportsNoTests }

// missingName is how a language says, outside a runner's own words, that the code lacks something that the test uses.
var missingName = pattern(`TypeError\b.* is not a (function|constructor)|AttributeError: (module|type object) .* has no attribute|` +
	`(ImportError|ModuleNotFoundError): |Cannot find module|uninitialized constant|` +
	`object has no attribute '_|does not have the attribute '|NameError: name '|undefined method .* for (main|module|class|an instance)|` +
	`undefined reference to |Undefined symbols for |error: (implicit declaration of|use of undeclared|call to undeclared|cannot find symbol)|` +
	`error: .* (undeclared \(first use|was not declared in)|(?m:: (command )?not found$)`)

// doesNotFit reports whether the tests were written for code with other names in it.
func (r *Run) doesNotFit() bool { return r.didNotLoad() || missingName().MatchString(r.Output) }

// notInstalled is how a program or a package from outside the project is missed.
var notInstalled = pattern(`(?m)Cannot find (module|package) '[^./]|^\S+: No module named \w+$|: (command )?not found$|` +
	`node_modules (missing|state file)|doesn't seem to have been installed`)

func (r *Run) lacksProgram() bool {
	const notFound = 127
	return r.Exit == notFound || r.Exit > 0 && runnerMissing().MatchString(r.Output)
}

var runnerMissing = pattern(`(?m)^\S+: No module named pytest$|^g?make: \*\*\* .* Error 127$`)

// needsSetup reports whether it may have failed only for want of the project's dependencies.
func (r *Run) needsSetup() bool {
	return r.lacksProgram() || r.Exit > 0 && notInstalled().MatchString(r.Output)
}

// foundNoTests is for the runners that fail when they have nothing to run: pytest, unittest, Jest and Vitest.
func (r *Run) foundNoTests() bool {
	const nothingCollected = 5
	return r.ranNoTests() && (r.Exit == nothingCollected || r.Exit == 1 && strings.Contains(r.Output, "found, exiting with code 1"))
}

// longOutput keeps the end of an output, and enough of it for every package's summary.
type longOutput struct{ data []byte }

func (l *longOutput) Write(p []byte) (int, error) {
	const kept = 512 << 10
	l.data = append(l.data, p...)
	if len(l.data) > 2*kept {
		l.data = slices.Clone(l.data[len(l.data)-kept:])
	}
	return len(p), nil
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
	var long longOutput
	both := io.MultiWriter(&output, &long)
	mark := "GGBOSS_CHECK=" + agents.NewID()
	env = env.With(config.CheckOwnerVar, env.Get(config.ChecksForVar))
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(slices.Clone(env), mark), both, both
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	err := cmd.Run()
	if cmd.Process != nil {
		err = errors.Join(err, proc.End(proc.Tree{Mark: mark, Session: cmd.Process.Pid}))
	}
	run := &Run{Command: command, Exit: cmd.ProcessState.ExitCode(), Output: env.Conceal(output.String())}
	run.Report = ReadOutput(string(long.data))
	if run.Exit < 0 {
		run.Output = strings.TrimSpace(run.Output + "\n" + cmp.Or(context.Cause(ctx), err).Error())
	}
	return run
}
