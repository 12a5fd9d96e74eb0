package proc

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	roleVar = "PROC_TEST_ROLE"
	markVar = "PROC_TEST_MARK"
)

// TestMain lets the test binary play each member of a tree.
func TestMain(m *testing.M) {
	if role := os.Getenv(roleVar); role != "" {
		play(role)
	}
	m.Run()
}

// play announces a member, which then lives until its input is closed. So none
// outlasts the test, whatever the code under test does.
func play(role string) {
	mark := markVar + "=" + os.Getenv(markVar)
	start := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
		if err := cmd.Start(); err != nil {
			panic(err)
		}
		return cmd
	}
	switch role {
	case "root":
		// Each can be found in one way only: by its parent, its mark or its session.
		start(member("detached", true))
		_ = start(member("parent-of-daemon", true, mark)).Wait()
		_ = start(member("parent-of-orphan", false)).Wait()
	case "parent-of-daemon":
		start(member("daemon", true, mark))
		syscall.Exit(0)
	case "parent-of-orphan":
		start(member("orphan", false))
		syscall.Exit(0)
	case "stubborn":
		signal.Ignore(syscall.SIGHUP, syscall.SIGTERM, syscall.SIGTSTP)
	}
	fmt.Println(role, os.Getpid())
	_, _ = io.Copy(io.Discard, os.Stdin)
	syscall.Exit(0) // os.Exit lingers under the race detector
}

func member(role string, ownSession bool, env ...string) *exec.Cmd {
	self, _ := os.Executable() // Start reports a failure
	cmd := exec.Command(self)
	cmd.Env, cmd.SysProcAttr = slices.Concat(env, []string{roleVar + "=" + role}), &syscall.SysProcAttr{Setsid: ownSession}
	return cmd
}

type family struct {
	Tree
	t    *testing.T
	root *exec.Cmd
	pids map[string]int
}

func grow(t *testing.T, role string) family {
	t.Helper()
	mark := markVar + "=" + rand.Text()
	f := family{t: t, root: member(role, true, mark), pids: map[string]int{}}
	input, lifeline, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	f.root.Stdin = input
	output, err := f.root.StdoutPipe()
	if err == nil {
		err = f.root.Start()
	}
	if _ = input.Close(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, pid := range f.pids {
			if Stopped(pid) {
				_ = syscall.Kill(pid, syscall.SIGCONT)
			}
		}
		_, _ = lifeline.Close(), f.root.Wait()
	})
	f.Tree = Tree{Root: f.root.Process.Pid, Mark: mark}
	size := 1
	if role == "root" {
		size = 4
	}
	for lines := bufio.NewReader(output); len(f.pids) < size; {
		var name string
		var pid int
		if _, err := fmt.Fscanln(lines, &name, &pid); err != nil {
			t.Fatal(err)
		}
		f.pids[name] = pid
	}
	return f
}

// is checks every member, with no wait: the calls promise to return only then.
func (f family) is(want string) {
	f.t.Helper()
	for name, pid := range f.pids {
		got := "running"
		if !Alive(pid) {
			got = "gone"
		} else if Stopped(pid) {
			got = "stopped"
		}
		if got != want {
			f.t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func (f family) do(action func(context.Context, Tree) error) family {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	defer cancel()
	if err := action(ctx, f.Tree); err != nil {
		f.t.Fatal(err)
	}
	return f
}

func end(_ context.Context, tree Tree) error { return End(tree) }

func TestAWholeTreeStopsContinuesAndEnds(t *testing.T) {
	f, bystanders := grow(t, "root"), grow(t, "root")
	f.do(Suspend).is("stopped")
	bystanders.is("running")
	f.do(Continue).is("running")
	f.do(end).is("gone")
	bystanders.is("running")
}

func TestAStoppedTreeIsAskedToEndBeforeItIsKilled(t *testing.T) {
	f := grow(t, "root")
	f.do(Suspend).do(end).is("gone")
	if err := f.root.Wait(); err == nil || strings.Contains(err.Error(), "killed") {
		t.Errorf("the root ended with %v", err)
	}
}

func TestIgnoringSignalsDoesNotHelp(t *testing.T) {
	f := grow(t, "stubborn")
	f.do(Suspend).is("stopped")
	f.do(end).is("gone")
}

func TestADaemonIsFoundAfterTheRootIsReaped(t *testing.T) {
	f := grow(t, "root")
	_, _ = f.root.Process.Kill(), f.root.Wait()
	f.Root = 0
	if f.do(end); Alive(f.pids["daemon"]) {
		t.Error("the daemon lives")
	}
}

func TestAnEmptyTreeHasNoMembers(t *testing.T) {
	if all, err := members(Tree{}); err != nil || len(all) > 0 {
		t.Errorf("got %v, %v", all, err)
	}
}
