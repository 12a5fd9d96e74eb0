package pty

import (
	"errors"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// bulkRead is the size from which a read counts as bulk output, not an echo.
	bulkRead = 512
	// attention is how long after a keystroke a pane's output skips the throttle.
	attention = 100 * time.Millisecond
)

// Throttle keeps a processor free for the pane being typed in, however many
// others flood.
type Throttle chan struct{}

// NewThrottle returns a throttle sized for this machine.
func NewThrottle() Throttle { return make(Throttle, max(1, runtime.GOMAXPROCS(0)-1)) }

func (p *Process) read(drained chan<- struct{}) {
	defer close(drained)
	defer func() {
		if value := recover(); value != nil {
			p.spec.Panicked(value)
			p.Close()
		}
	}()
	for open := true; open; {
		// Returning false waits until the pty is readable, and calls again.
		err := p.raw.Read(func(fd uintptr) bool {
			var more bool
			more, open = p.readBurst(int(fd))
			return more || !open
		})
		open = open && err == nil
	}
}

// readBurst feeds the emulator what the pty holds, up to a buffer of it.
func (p *Process) readBurst(fd int) (more, open bool) {
	p.tape.mu.Lock()
	defer p.tape.mu.Unlock()
	buffer := p.tape.room()
	n, err := unix.Read(fd, buffer)
	if n <= 0 {
		return errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)
	}
	rest := buffer[:n]
	if n < bulkRead {
		rest = p.feed(p.tape.took(rest))
	} else {
		p.throttled(func() { rest = p.feed(p.tape.took(topUp(fd, rest))) })
	}
	// Each further turn queues again, so that costly output holds up no other pane.
	for len(rest) > 0 && !p.hungUp.Load() {
		p.throttled(func() { rest = p.feed(rest) })
	}
	if p.tape.spill() {
		p.throttled(func() { p.tape.restart(p.Terminal) })
	}
	return true, true
}

// topUp reads on to the buffer's capacity. A pty yields 4 KB at a time, and one
// wake-up for many of them is cheaper.
func topUp(fd int, output []byte) []byte {
	for len(output) < cap(output) {
		n, _ := unix.Read(fd, output[len(output):cap(output)])
		if n <= 0 {
			break
		}
		output = output[:len(output)+n]
	}
	return output
}

func (p *Process) throttled(work func()) {
	if p.input.idleFor() > attention {
		p.spec.Throttle <- struct{}{}
		defer func() { <-p.spec.Throttle }()
	}
	work()
}

// feed gives the emulator one turn, and returns what that left.
func (p *Process) feed(output []byte) []byte {
	effects, rest := p.FeedSome(output)
	if len(effects.Reply) > 0 {
		p.answer(effects.Reply)
	}
	if len(effects.Notices) > 0 {
		p.tape.announce(p.spec, effects.Notices)
	}
	p.Wake()
	return rest
}
