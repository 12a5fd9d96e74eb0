package pty

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxInput is how much may wait for a program that is not reading.
	MaxInput = 32 << 20
	// maxAnswers bounds the replies to a program that asks and never reads.
	maxAnswers = 64 << 10
)

// ErrClosed is returned for input to a program that has ended.
var ErrClosed = errors.New("the program has ended")

// input is what the program has yet to be given, in order.
type input struct {
	mu      sync.Mutex
	queue   [][]byte
	bytes   int
	answers int
	lastAt  atomic.Int64 // Unix nanoseconds
}

func (in *input) idleFor() time.Duration { return time.Since(time.Unix(0, in.lastAt.Load())) }

// Write gives the program input, whole and in order. It never blocks.
func (p *Process) Write(data []byte) error {
	p.input.lastAt.Store(time.Now().UnixNano())
	p.input.mu.Lock()
	defer p.input.mu.Unlock()
	return p.enqueue(data)
}

func (p *Process) answer(reply []byte) {
	p.input.mu.Lock()
	defer p.input.mu.Unlock()
	if len(p.input.queue) == 0 {
		p.input.answers = 0
	}
	if p.input.answers < maxAnswers {
		p.input.answers += len(reply)
		_ = p.enqueue(reply) // nobody is left to hear it
	}
}

func (p *Process) enqueue(data []byte) error {
	in := &p.input
	select {
	case <-p.done:
		return ErrClosed
	default:
	}
	if in.bytes+len(data) > MaxInput {
		return fmt.Errorf("the program is not reading its input, and %d MiB already wait", in.bytes>>20)
	}
	if len(in.queue) == 0 { // a keystroke goes straight out, on its own goroutine
		written := 0
		if err := p.raw.Control(func(fd uintptr) { written, _ = unix.Write(int(fd), data) }); err != nil {
			return ErrClosed
		}
		if data = data[max(written, 0):]; len(data) == 0 {
			return nil
		}
		go p.flush()
	}
	in.queue, in.bytes = append(in.queue, append([]byte(nil), data...)), in.bytes+len(data)
	return nil
}

func (p *Process) flush() {
	in := &p.input
	in.mu.Lock()
	defer in.mu.Unlock()
	for len(in.queue) > 0 {
		next := in.queue[0]
		in.mu.Unlock()
		_, _ = p.master.Write(next) // fails once hung up, and the rest drains the same way
		in.mu.Lock()
		in.queue, in.bytes = in.queue[1:], in.bytes-len(next)
	}
	in.queue = nil
}

// InputPending reports whether the program has yet to read some of its input.
func (p *Process) InputPending() bool {
	p.input.mu.Lock()
	queued := len(p.input.queue) > 0
	p.input.mu.Unlock()
	fd, err := unix.Open(p.slave, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return queued
	}
	defer func() { _ = unix.Close(fd) }()
	unread, _ := unix.IoctlGetInt(fd, countUnread)
	return queued || unread > 0
}
