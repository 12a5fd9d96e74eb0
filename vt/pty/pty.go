// Package pty runs one program on a pseudo-terminal and keeps its emulator fed.
package pty

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	creack "github.com/creack/pty"
	"golang.org/x/sys/unix"

	"ggboss/vt"
)

// drainTime is how long output may trail a program's exit. Its children can
// hold the terminal open for ever.
const drainTime = 200 * time.Millisecond

// Spec is what to run.
type Spec struct {
	Command  *exec.Cmd
	Size     vt.Size
	Terminal vt.Options
	// Throttle is shared by all panes.
	Throttle Throttle
	// Notices is called from the reader, in order, with each announcement.
	Notices func([]vt.Notice)
	// Panicked is called if reading fails by a panic. The terminal is hung up.
	Panicked func(value any)
}

// Process is a program on a pty. The embedded terminal outlives it.
type Process struct {
	*vt.Terminal
	spec   Spec
	master *os.File
	raw    syscall.RawConn
	slave  string
	input  input
	hungUp atomic.Bool

	watchMu  sync.Mutex
	watchers atomic.Pointer[[]chan<- struct{}]
	resizeMu sync.Mutex

	done    chan struct{}
	outcome *os.ProcessState
}

// Start runs a program as the leader of a new session.
func Start(spec Spec) (*Process, error) {
	spec.Size = spec.Size.Clamped()
	blocking, slave, err := creack.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pty: %w", err)
	}
	defer func() { _, _ = blocking.Close(), slave.Close() }()
	if err := errors.Join(creack.Setsize(blocking, winsize(spec.Size)), treatInputAsUTF8(slave)); err != nil {
		return nil, fmt.Errorf("set up a pty: %w", err)
	}
	master, err := pollable(blocking)
	if err != nil {
		return nil, fmt.Errorf("set up a pty: %w", err)
	}
	p := &Process{Terminal: vt.New(spec.Size, spec.Terminal), spec: spec, master: master, slave: slave.Name(), done: make(chan struct{})}
	p.watchers.Store(&[]chan<- struct{}{})
	p.raw, _ = master.SyscallConn() // fails only on a nil file
	cmd := spec.Command
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		_ = master.Close()
		return nil, err
	}
	drained := make(chan struct{})
	go p.read(drained)
	go p.reap(drained)
	return p, nil
}

// pollable returns a non-blocking copy of a master. creack/pty's own would tie
// up a thread, and closing it would not end a read.
func pollable(master *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), master.Name()), nil
}

// treatInputAsUTF8 makes Backspace erase a whole character in line mode.
func treatInputAsUTF8(slave *os.File) error {
	settings, err := unix.IoctlGetTermios(int(slave.Fd()), getTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(int(slave.Fd()), setTermios, settings)
}

func winsize(size vt.Size) *creack.Winsize {
	return &creack.Winsize{Cols: uint16(size.Cols), Rows: uint16(size.Rows)}
}

func (p *Process) reap(drained <-chan struct{}) {
	_ = p.spec.Command.Wait() // the outcome says the same
	p.outcome = p.spec.Command.ProcessState
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	close(p.done)
}

// PID is the program's own.
func (p *Process) PID() int { return p.spec.Command.Process.Pid }

// Done is closed when the program has exited and its last output is on screen.
func (p *Process) Done() <-chan struct{} { return p.done }

// Outcome says how the program ended. Call it after Done.
func (p *Process) Outcome() *os.ProcessState { return p.outcome }

// Close hangs up the terminal. The last screen stays readable.
func (p *Process) Close() {
	p.hungUp.Store(true) // closing waits for the reader, which need not finish its buffer
	_ = p.master.Close()
}

// Resize changes the emulator's size and tells the program.
func (p *Process) Resize(size vt.Size) {
	p.resizeMu.Lock()
	defer p.resizeMu.Unlock()
	if size = size.Clamped(); size == p.Size() {
		return
	}
	p.Terminal.Resize(size)
	_ = p.raw.Control(func(fd uintptr) { // fails once hung up, when nobody is left to tell
		_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
	p.wake()
}

// Watch signals wake, without ever blocking, whenever the screen may have changed.
func (p *Process) Watch(wake chan<- struct{}) (stop func()) {
	p.watchMu.Lock()
	defer p.watchMu.Unlock()
	more := append(slices.Clone(*p.watchers.Load()), wake)
	p.watchers.Store(&more)
	return func() {
		p.watchMu.Lock()
		defer p.watchMu.Unlock()
		fewer := slices.DeleteFunc(slices.Clone(*p.watchers.Load()), func(c chan<- struct{}) bool { return c == wake })
		p.watchers.Store(&fewer)
	}
}

func (p *Process) wake() {
	for _, watcher := range *p.watchers.Load() {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}
