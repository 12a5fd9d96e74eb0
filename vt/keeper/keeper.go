// Package keeper lets programs outlive the server that drives them. The keeper
// is a small process that is their parent, holds a copy of each one's files and
// a note about it, and starts a new server when the old one is gone. No output
// passes through it. Link is the server's side.
package keeper

import (
	"encoding/json"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"ggboss/vt/proc"
)

const (
	// Role is the first argument of a keeper process.
	Role = "keeper"
	// lineFD is where a keeper, and a server that it starts, find each other.
	lineFD = 3

	orphanPoll = 250 * time.Millisecond
	// A server that ends this soon is started again more and more slowly.
	shortLife, pauseStep, longestPause = 50 * time.Millisecond, 20 * time.Millisecond, 5 * time.Second
)

type held struct {
	note json.RawMessage
	fds  []int
	pid  int
	exit *Exit
}

type keeper struct {
	mu    sync.Mutex
	line  line
	slots map[Key]*held
	// children has the slot of each program that is yet to end.
	children   map[int]Key
	heir, next *command
	failures   int
}

// Main is the keeper process. It returns when told to, or when the team's folder is gone.
func Main() {
	if _, err := syscall.Getsockname(lineFD); err != nil {
		_, _ = os.Stderr.WriteString("ggboss: a keeper is started by its team's server; see ggboss help\n")
		os.Exit(2)
	}
	syscall.CloseOnExec(lineFD)
	k := &keeper{line: lineFD, slots: map[Key]*held{}, children: map[int]Key{}}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD, syscall.SIGHUP, syscall.SIGINT) // ignoring them would pass to the children
	go func() {
		for range signals {
			k.reap()
		}
	}()
	for pause := time.Duration(0); ; {
		began := time.Now()
		if quit := k.serve(); quit || k.heir == nil {
			return
		}
		if _, err := os.Stat(string(k.heir.Dir)); err != nil {
			return
		}
		if k.failures == 0 && time.Since(began) > shortLife {
			pause = 0
		}
		time.Sleep(pause)
		pause = min(2*pause+pauseStep, longestPause)
		k.startServer()
	}
}

func (k *keeper) serve() (quit bool) {
	for {
		m, err := k.line.receive()
		if err != nil || m.Op == opQuit {
			return err == nil
		}
		k.mu.Lock()
		k.handle(m)
		k.mu.Unlock()
	}
}

func (k *keeper) handle(m message) {
	slot := k.slots[m.Key]
	if slot == nil {
		slot = &held{}
	}
	switch m.Op {
	case opPut:
		if k.slots[m.Key] = slot; m.Note != nil {
			slot.note = m.Note
		}
		if m.fds != nil {
			closeAll(slot.fds)
			slot.fds = m.fds
		}
		if m.PID != 0 { // an earlier keeper's child
			if slot.pid, slot.exit = m.PID, m.Exit; m.Exit == nil {
				k.children[m.PID] = m.Key
				go k.watchOrphan(m.PID)
			}
		}
	case opStart:
		k.start(m, slot)
	case opDrop:
		closeAll(slot.fds)
		delete(k.slots, m.Key)
	case opHeir:
		k.heir, k.failures = m.Command, 0
	case opNext:
		k.next = m.Command
	default:
		closeAll(m.fds)
	}
}

func (k *keeper) start(m message, slot *held) {
	const streams = 3
	reply := message{Op: opStarted, Key: m.Key, Error: "too many open files; raise the limit of ulimit -n, or drop some agents"}
	if len(m.fds) > streams {
		var err error
		if reply.PID, err = m.Command.start(m.fds[:streams]); err != nil {
			reply.Error = "run " + string(m.Command.Path) + ": " + err.Error()
		} else {
			slot.pid, slot.fds, m.fds, reply.Error = reply.PID, m.fds[streams:], m.fds[:streams], ""
			k.slots[m.Key], k.children[reply.PID] = slot, m.Key
		}
	}
	closeAll(m.fds)
	_ = k.line.send(reply) // a server that is gone shows at the next read
}

func (c *command) start(fds []int) (pid int, err error) {
	attr := &syscall.ProcAttr{Dir: string(c.Dir), Env: convert[string](c.Env), Sys: &syscall.SysProcAttr{Setsid: true, Setctty: c.Terminal}}
	for _, fd := range fds {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	return syscall.ForkExec(string(c.Path), convert[string](c.Args), attr)
}

// startServer leaves a line that is at its end if it fails, so that Main tries again.
func (k *keeper) startServer() {
	k.mu.Lock()
	defer k.mu.Unlock()
	server := k.heir
	if k.next != nil {
		server, k.next = k.next, nil
	}
	ends, err := pair()
	if err != nil {
		return
	}
	_ = syscall.Close(int(k.line))
	k.line = line(ends[0])
	_, _ = server.start([]int{syscall.Stdin, syscall.Stdout, syscall.Stderr, ends[1]})
	_ = syscall.Close(ends[1])
	for key, slot := range k.slots {
		_ = k.line.send(message{Op: opPut, Key: key, Note: slot.note, PID: slot.pid, Exit: slot.exit, fds: slot.fds})
	}
	_ = k.line.send(message{Op: opReady, Failures: k.failures})
	k.failures++
}

func (k *keeper) reap() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		k.ended(pid, ExitOf(status))
	}
}

// watchOrphan polls, since only a parent is told.
func (k *keeper) watchOrphan(pid int) {
	for proc.Alive(pid) {
		time.Sleep(orphanPoll)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.ended(pid, &Exit{Code: -1, Unseen: true})
}

func (k *keeper) ended(pid int, exit *Exit) {
	key, known := k.children[pid]
	if delete(k.children, pid); !known {
		return
	}
	if slot := k.slots[key]; slot != nil {
		slot.exit = exit
	}
	_ = k.line.send(message{Op: opExited, PID: pid, Exit: exit})
}
