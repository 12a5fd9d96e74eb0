package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Link is a server's hold on its keeper. It mirrors every slot, so that a keeper
// which is killed can be replaced. A nil Link keeps nothing, and runs programs itself.
type Link struct {
	// Failures counts the servers before this one that ended while taking over.
	Failures int
	spec     Spec
	gone     chan struct{}

	// sending is held through a send, and taken before mu. The reader never takes it
	// while the keeper lives, so neither side waits for the other to read.
	sending sync.Mutex
	line    line
	heir    *command

	mu       sync.Mutex
	slots    map[Key]*mirror
	children map[int]*Child
	starting map[Key]chan started
	quitting bool
}

// Spec is how a team's keeper and its later servers are started.
type Spec struct {
	Self string
	// Keeper and Server are their arguments.
	Keeper, Server []string
	// Dir is the team's folder. Without it, the keeper gives up.
	Dir string
}

type mirror struct {
	note  json.RawMessage
	files []*os.File
	child *Child
}

type started struct {
	child *Child
	err   error
}

// Child is a program that a slot has started.
type Child struct {
	PID  int
	done chan struct{}
	exit *Exit
}

// Done is closed when the program has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Exit says how it ended. Call it after Done.
func (c *Child) Exit() Exit { return *c.exit }

func newLink(spec Spec) *Link {
	return &Link{spec: spec, gone: make(chan struct{}), slots: map[Key]*mirror{}, children: map[int]*Child{}, starting: map[Key]chan started{}}
}

// Start starts a keeper, and does not wait for it.
func Start(spec Spec) (*Link, error) {
	l := newLink(spec)
	if err := l.spawn(); err != nil {
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	go l.read()
	return l, nil
}

// Inherit is Start for a server that a keeper has started. It returns with all that the keeper holds.
func Inherit(spec Spec) (*Link, error) {
	l := newLink(spec)
	l.line = lineFD
	syscall.CloseOnExec(lineFD)
	for {
		m, err := l.line.receive()
		if err != nil {
			return nil, fmt.Errorf("hear the keeper: %w", err)
		}
		if m.Op == opReady {
			l.Failures = m.Failures
			go l.read()
			return l, nil
		}
		slot := &mirror{note: m.Note}
		for _, fd := range m.fds {
			slot.files = append(slot.files, os.NewFile(uintptr(fd), string(m.Key)))
		}
		if l.slots[m.Key] = slot; m.PID != 0 {
			slot.child = l.adopt(m.PID)
			l.ended(m.PID, m.Exit)
		}
	}
}

func (l *Link) spawn() error {
	ends, err := pair()
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer func() { _ = theirs.Close() }()
	cmd := exec.Command(l.spec.Self, l.spec.Keeper...)
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, syscall.Close(ends[0]))
	}
	go func() { _ = cmd.Wait() }() // its end shows on the line
	l.line = line(ends[0])
	return nil
}

func (l *Link) adopt(pid int) *Child {
	l.children[pid] = &Child{PID: pid, done: make(chan struct{})}
	return l.children[pid]
}

func (l *Link) ended(pid int, exit *Exit) {
	if child := l.children[pid]; child != nil && exit != nil {
		child.exit = exit
		close(child.done)
		delete(l.children, pid)
	}
}

func (l *Link) read() {
	defer close(l.gone)
	for {
		m, err := l.line.receive()
		if err != nil {
			if !l.replace() {
				return
			}
			continue
		}
		l.mu.Lock()
		if waiting := l.starting[m.Key]; waiting != nil && m.Error != "" {
			waiting <- started{err: errors.New(m.Error)}
		} else if waiting != nil {
			l.slot(m.Key).child = l.adopt(m.PID)
			waiting <- started{child: l.slot(m.Key).child}
		}
		delete(l.starting, m.Key)
		l.ended(m.PID, m.Exit)
		l.mu.Unlock()
	}
}

// replace starts another keeper, and gives it all that the last one held. It reports false once none is wanted.
func (l *Link) replace() bool {
	l.sending.Lock()
	defer l.sending.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, waiting := range l.starting {
		waiting <- started{err: errors.New("the keeper process has ended, and another is being started; try again")}
		delete(l.starting, key)
	}
	if l.quitting {
		return false
	}
	time.Sleep(orphanPoll) // or one that cannot run would be started in a tight loop
	old := l.line
	if l.spawn() != nil {
		return true
	}
	_ = syscall.Close(int(old))
	for key, slot := range l.slots {
		m := message{Op: opPut, Key: key, Note: slot.note}
		if slot.child != nil {
			m.PID, m.Exit = slot.child.PID, slot.child.exit
		}
		l.transmit(m, slot.files)
	}
	l.transmit(message{Op: opHeir, Command: l.heir}, nil)
	return true
}

// transmit is for one who holds l.sending. If it fails, the keeper is gone, and replace makes up for it.
func (l *Link) transmit(m message, files []*os.File) {
	if len(files) == 0 {
		_ = l.line.send(m)
	} else if raw, err := files[0].SyscallConn(); err == nil { // Fd would make the file block
		_ = raw.Control(func(fd uintptr) {
			m.fds = append(m.fds, int(fd))
			l.transmit(m, files[1:])
		})
	}
}

// tell changes the mirror and the keeper alike. change says whether there is anything to send.
func (l *Link) tell(m message, files []*os.File, change func() bool) {
	if l == nil {
		return
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	l.mu.Lock()
	changed := change()
	l.mu.Unlock()
	if changed {
		l.transmit(m, files)
	}
}

func (l *Link) slot(key Key) *mirror {
	if l.slots[key] == nil {
		l.slots[key] = &mirror{}
	}
	return l.slots[key]
}

func (l *Link) server(program string) *command {
	return &command{
		Path: []byte(program), Dir: []byte(l.spec.Dir), Args: convert[[]byte](append([]string{program}, l.spec.Server...)), Env: convert[[]byte](os.Environ()),
	}
}

// Confirm says that this server has the team in hand, so that its binary is the one to start again.
func (l *Link) Confirm() {
	heir := l.server(l.spec.Self)
	l.tell(message{Op: opHeir, Command: heir}, nil, func() bool { l.heir = heir; return true })
}

// HandOver names the binary that is to follow this server. If that one fails to take over, this one's returns.
func (l *Link) HandOver(program string) {
	l.tell(message{Op: opNext, Command: l.server(program)}, nil, func() bool { return true })
}

// Quit ends the keeper, and returns once it has let go of every file.
func (l *Link) Quit() {
	l.tell(message{Op: opQuit}, nil, func() bool { l.quitting = true; return true })
	select {
	case <-l.gone:
	case <-time.After(longestPause): // it is stopped, and quits when continued
	}
}

// Keys lists the slots.
func (l *Link) Keys() []Key {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.slots))
}
