package keeper

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Slot is one thing that is kept: a note, some files, and a program.
type Slot struct {
	link *Link
	key  Key
}

// Slot returns a slot, which is empty until something is put in it.
func (l *Link) Slot(key Key) Slot { return Slot{l, key} }

// Remember replaces the note. When it returns, a crash of the server cannot lose it.
// Notes are never written to a disk, so they may hold keys.
func (s Slot) Remember(note any) {
	if s.link == nil {
		return
	}
	text, err := json.Marshal(note)
	s.link.tell(message{Op: opPut, Key: s.key, Note: text}, nil, func() bool {
		slot := s.link.slot(s.key)
		changed := err == nil && !bytes.Equal(slot.note, text)
		if changed {
			slot.note = text
		}
		return changed
	})
}

// Recall reads the note, if there is one.
func (s Slot) Recall(into any) bool { return json.Unmarshal(s.mirror().note, into) == nil }

// Held returns the slot's program, if it has one, and its files.
func (s Slot) Held() (*Child, []*os.File) {
	slot := s.mirror()
	return slot.child, slot.files
}

func (s Slot) mirror() mirror {
	if s.link == nil {
		return mirror{}
	}
	s.link.mu.Lock()
	defer s.link.mu.Unlock()
	if slot := s.link.slots[s.key]; slot != nil {
		return *slot
	}
	return mirror{}
}

// Hold replaces the files. The caller keeps its own open until it drops the slot.
func (s Slot) Hold(files ...*os.File) {
	s.link.tell(message{Op: opPut, Key: s.key}, files, func() bool { s.link.slot(s.key).files = files; return true })
}

// Drop empties the slot. Its program, if that still runs, is only waited for.
func (s Slot) Drop() {
	s.link.tell(message{Op: opDrop, Key: s.key}, nil, func() bool { delete(s.link.slots, s.key); return true })
}

// Run starts a program as the leader of a new session, on three streams, and holds at
// least one file for it. With terminal, its input is its controlling terminal.
func (s Slot) Run(cmd *exec.Cmd, streams [3]*os.File, terminal bool, files ...*os.File) (*Child, error) {
	if s.link == nil || cmd.Err != nil {
		return runHere(cmd, streams, terminal)
	}
	waiting := make(chan started, 1)
	m := message{Op: opStart, Key: s.key, Command: &command{
		Path: []byte(cmd.Path), Dir: []byte(cmd.Dir), Args: convert[[]byte](cmd.Args), Env: convert[[]byte](cmd.Environ()), Terminal: terminal,
	}}
	s.link.tell(m, append(streams[:], files...), func() bool {
		if s.link.quitting {
			waiting <- started{err: errors.New("the team is stopping")}
			return false
		}
		s.link.starting[s.key], s.link.slot(s.key).files = waiting, files
		return true
	})
	result := <-waiting
	if result.err != nil {
		s.Drop()
	}
	return result.child, result.err
}

func runHere(cmd *exec.Cmd, streams [3]*os.File, terminal bool) (*Child, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	child := &Child{PID: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		defer close(child.done)
		_ = cmd.Wait() // its state says the same
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		child.exit = ExitOf(status)
	}()
	return child, nil
}
