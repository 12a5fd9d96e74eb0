package keeper

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// A keeper outlives the release that started it, so these messages only ever gain fields.

// Key names a slot.
type Key string

type op string

const (
	// To the keeper.
	opPut   op = "put"   // a slot's note, or its files; also how a new server is told of each slot
	opStart op = "start" // run Command on the first three files, and keep the rest
	opDrop  op = "drop"
	opHeir  op = "heir" // Command is the server to start when this one is gone
	opNext  op = "next" // the same, to be tried once, ahead of the heir
	opQuit  op = "quit"
	// To the server.
	opStarted op = "started"
	opExited  op = "exited"
	opReady   op = "ready" // every slot has been told
)

type message struct {
	Op      op              `json:"op"`
	Key     Key             `json:"key,omitempty"`
	Note    json.RawMessage `json:"note,omitempty"`
	Command *command        `json:"command,omitempty"`
	PID     int             `json:"pid,omitempty"`
	Exit    *Exit           `json:"exit,omitempty"`
	Error   string          `json:"error,omitempty"`
	// Failures counts the servers in a row that ended before they had taken the team over.
	Failures int `json:"failures,omitempty"`

	fds []int
}

// command has bytes, since JSON would spoil a string that is not UTF-8.
type command struct {
	Path []byte   `json:"path"`
	Dir  []byte   `json:"dir"`
	Args [][]byte `json:"args"`
	Env  [][]byte `json:"env"`
	// Terminal makes standard input the controlling terminal.
	Terminal bool `json:"terminal,omitempty"`
}

func convert[To, From string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = To(from[i])
	}
	return to
}

// Exit is how a program ended.
type Exit struct {
	Code   int            `json:"code"`
	Signal syscall.Signal `json:"signal,omitempty"`
	// Unseen is set when its parent had gone before it.
	Unseen bool `json:"unseen,omitempty"`
}

// ExitOf reads a wait status.
func ExitOf(status syscall.WaitStatus) *Exit {
	if status.Signaled() {
		return &Exit{Code: -1, Signal: status.Signal()}
	}
	return &Exit{Code: status.ExitStatus()}
}

func (e Exit) String() string {
	switch {
	case e.Unseen:
		return "ended, with an unknown status"
	case e.Signal != 0:
		return "ended by signal: " + e.Signal.String()
	}
	return "exit status " + strconv.Itoa(e.Code)
}

// line is one end of a blocking socket pair. It does without package net, whose
// start-up would be most of a keeper's.
type line int

const maxFiles = 8

// Stream returns a socket's two ends: one that takes deadlines, and a blocking one for a child.
func Stream() (ours, theirs *os.File, err error) {
	ends, err := pair()
	if err != nil {
		return nil, nil, err
	}
	if err := syscall.SetNonblock(ends[0], true); err != nil {
		closeAll(ends[:])
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "stream"), os.NewFile(uintptr(ends[1]), "stream"), nil
}

// pair returns the two ends of a new socket, which no child inherits.
func pair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends, err
}

func (l line) send(m message) error {
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var rights []byte
	if len(m.fds) > 0 {
		rights = syscall.UnixRights(m.fds...)
	}
	for frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(payload))), payload...); len(frame) > 0; {
		n, err := patiently(func() (int, error) { return syscall.SendmsgN(int(l), frame, rights, nil, 0) })
		if err != nil {
			return err
		}
		frame, rights = frame[n:], nil
	}
	return nil
}

// patiently repeats a send that may yet work. With too little room for descriptors, macOS fails where Linux would wait.
func patiently(send func() (int, error)) (n int, err error) {
	const pause, most = time.Millisecond, 30_000
	for range most {
		n, err = send()
		if errors.Is(err, syscall.EMSGSIZE) || errors.Is(err, syscall.ENOBUFS) {
			time.Sleep(pause)
		} else if !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	return n, err
}

func (l line) receive() (m message, err error) {
	var header [4]byte
	if err = l.fill(header[:], &m); err == nil {
		payload := make([]byte, binary.BigEndian.Uint32(header[:]))
		if err = l.fill(payload, &m); err == nil {
			err = json.Unmarshal(payload, &m)
		}
	}
	if err != nil {
		closeAll(m.fds)
	}
	return m, err
}

func (l line) fill(buffer []byte, m *message) error {
	for rights := make([]byte, syscall.CmsgSpace(4*maxFiles)); len(buffer) > 0; {
		n, size, _, _, err := syscall.Recvmsg(int(l), buffer, rights, 0)
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return err
		case n == 0:
			return io.EOF
		}
		buffer = buffer[n:]
		controls, _ := syscall.ParseSocketControlMessage(rights[:size]) // the kernel wrote them
		for _, control := range controls {
			fds, _ := syscall.ParseUnixRights(&control)
			for _, fd := range fds {
				syscall.CloseOnExec(fd) // in time, since nothing forks while files arrive
			}
			m.fds = append(m.fds, fds...)
		}
	}
	return nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
