// Package pty runs one program on a pseudo-terminal and keeps its emulator fed.
package pty

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	creack "github.com/creack/pty"
	"golang.org/x/sys/unix"

	"ggboss/vt"
	"ggboss/vt/keeper"
)

const (
	// drainTime is how long output may trail a program's exit. Its children can
	// hold the terminal open for ever.
	drainTime = 200 * time.Millisecond
	// resizeRest is how long after a resize the tape is brought up to date.
	resizeRest = 50 * time.Millisecond
)

// Spec is what to run.
type Spec struct {
	Command  *exec.Cmd
	Size     vt.Size
	Terminal vt.Options
	// Slot keeps the program, its terminal and its screen for a later server.
	Slot keeper.Slot
	// Scratch is the folder whose disk holds the tape. The file has no name there.
	Scratch string
	// Throttle is shared by all panes.
	Throttle Throttle
	// Notices is called from the reader, in order, with each announcement, and
	// how many the program had made before these.
	Notices func(notices []vt.Notice, before int)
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
	child  *keeper.Child
	tape   *tape
	input  input
	hungUp atomic.Bool

	Watchers
	resizeMu sync.Mutex
	resized  atomic.Bool

	done chan struct{}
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
	tape, err := newTape(spec.Scratch, spec.Size, slave.Name())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make a file for its screen: %w", err), master.Close())
	}
	child, err := spec.Slot.Run(spec.Command, [3]*os.File{slave, slave, slave}, true, master, tape.headFile, tape.body)
	if err != nil {
		tape.close()
		return nil, errors.Join(err, master.Close())
	}
	p := newProcess(spec, child, master, tape)
	p.Terminal = vt.New(spec.Size, spec.Terminal)
	p.run()
	return p, nil
}

// Adopt takes over the program that an earlier server has left in the slot, with
// its screen. Announcements that the tape still holds are made again, before it returns.
// Unless replay is set, or if the tape has a gap, the program is made to draw its screen anew.
func Adopt(spec Spec, replay bool) (*Process, error) {
	child, files := spec.Slot.Held()
	if child == nil || len(files) != 3 {
		return nil, errors.New("the keeper does not hold it")
	}
	tape, err := openTape(files[1], files[2])
	if err != nil {
		return nil, err
	}
	p := newProcess(spec, child, files[0], tape)
	var whole bool
	p.Terminal, whole = tape.play(spec, replay)
	var now *unix.Winsize
	_ = p.raw.Control(func(fd uintptr) { now, err = unix.IoctlGetWinsize(int(fd), unix.TIOCGWINSZ) }) // it is open
	size := p.Size()
	if err == nil && size != (vt.Size{Cols: int(now.Col), Rows: int(now.Row)}) {
		size = vt.Size{Cols: int(now.Col), Rows: int(now.Row)}
		p.Terminal.Resize(size)
		tape.checkpoint(p.Terminal)
		whole = false // what it drew after that resize has been played at the size before
	}
	if p.run(); !whole { // only a real change of size makes every program draw
		other := vt.Size{Cols: size.Cols + 1, Rows: size.Rows}
		p.Resize(other)
		time.AfterFunc(drainTime, func() {
			if p.Size() == other {
				p.Resize(size)
			}
		})
	}
	return p, nil
}

func newProcess(spec Spec, child *keeper.Child, master *os.File, tape *tape) *Process {
	p := &Process{spec: spec, master: master, slave: tape.slave(), child: child, tape: tape, done: make(chan struct{})}
	p.raw, _ = master.SyscallConn() // fails only on a nil file
	return p
}

func (p *Process) run() {
	drained := make(chan struct{})
	go p.read(drained)
	go p.reap(drained)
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
	<-p.child.Done()
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	close(p.done)
}

// PID is the program's own.
func (p *Process) PID() int { return p.child.PID }

// Done is closed when the program has exited and its last output is on screen.
func (p *Process) Done() <-chan struct{} { return p.done }

// Outcome says how the program ended. Call it after Done.
func (p *Process) Outcome() keeper.Exit { return p.child.Exit() }

// Close hangs up the terminal. The last screen stays readable.
func (p *Process) Close() {
	p.hungUp.Store(true) // closing waits for the reader, which need not finish its buffer
	p.spec.Slot.Drop()
	_ = p.master.Close()
	p.tape.close()
}

// Resize changes the emulator's size and tells the program.
func (p *Process) Resize(size vt.Size) {
	p.resizeMu.Lock()
	defer p.resizeMu.Unlock()
	if size = size.Clamped(); size == p.Size() {
		return
	}
	p.Terminal.Resize(size)
	p.tellSize(size)
	p.Wake()
	if p.resized.CompareAndSwap(false, true) { // once for a whole drag
		time.AfterFunc(resizeRest, func() {
			p.resized.Store(false)
			p.tape.checkpoint(p.Terminal)
		})
	}
}

// Narrow tells the program that it has one column less, until restore is called. The emulator keeps its size.
func (p *Process) Narrow() (restore func()) {
	tell := func(less int) {
		p.resizeMu.Lock()
		defer p.resizeMu.Unlock()
		size := p.Size()
		size.Cols -= less
		p.tellSize(size)
	}
	tell(1)
	return func() { tell(0) }
}

func (p *Process) tellSize(size vt.Size) {
	_ = p.raw.Control(func(fd uintptr) { // fails once hung up, when nobody is left to tell
		_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

// Follow gives a reader the state of the terminal, as output, and then all further
// output. After a resize, it starts over. The reader must not block.
func (p *Process) Follow(reader Follower) (stop func()) { return p.tape.follow(p.Terminal, reader) }
