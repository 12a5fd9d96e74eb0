package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"ggboss/app/wire"
)

// resetModes undoes all that a workspace turns on. The server does so itself when
// it can; this is for when it cannot. It starts by cancelling a half-written sequence.
const resetModes = "\x18\x1b[?2026l\x1b]8;;\x1b\\\x1b[m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l" +
	"\x1b[<u\x1b[>4;0m\x1b[?1l\x1b>\x1b[?7h\x1b[0 q\x1b[?25h\x1b[23;2t\x1b[?1049l"

var errDetached = errors.New("the connection to the server was lost; see debug.log, or run ggboss teams")

// terminalSize returns the size of the terminal on standard input and output, or zero.
func terminalSize() wire.Size {
	cols, rows, err := term.GetSize(int(os.Stdout.Fd()))
	switch {
	case err != nil || !term.IsTerminal(int(os.Stdin.Fd())):
		return wire.Size{}
	case cols == 0 || rows == 0: // a serial line, or a pty that was never sized
		return wire.Size{Cols: 80, Rows: 24}
	}
	return wire.Size{Cols: cols, Rows: rows}
}

// keyboard forwards standard input. A blocked read cannot be withdrawn, so one
// reader serves each connection in turn.
type keyboard struct {
	once sync.Once
	conn atomic.Pointer[wire.Conn]
	// gone is set when the terminal is.
	gone atomic.Bool
}

func (k *keyboard) forward() {
	for buffer := make([]byte, 64<<10); ; {
		n, err := syscall.Read(syscall.Stdin, buffer)
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if n <= 0 {
			k.gone.Store(true)
			_ = k.conn.Load().Close()
			return
		}
		_ = k.conn.Load().Send(wire.InputFrame, buffer[:n]) // a broken connection shows on the other side too
	}
}

// relay gives the terminal to the server until the workspace ends, and restores
// it on every way out.
func relay(conn *wire.Conn, keys *keyboard, isLent bool) (reply wire.Reply, err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	defer close(signals)
	defer signal.Stop(signals)
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return reply, fmt.Errorf("take the terminal: %w", err)
	}
	clean := false
	defer func() {
		if !clean {
			_, _ = os.Stdout.WriteString(resetModes)
		}
		_ = term.Restore(syscall.Stdin, cooked)
	}()
	if !isLent {
		keys.conn.Store(conn)
		keys.once.Do(func() { go keys.forward() })
	}
	var signalled atomic.Bool
	go func() {
		for received := syscall.SIGWINCH; ; { // the size may have changed since the request
			if received == syscall.SIGWINCH {
				_ = conn.SendJSON(wire.ResizeFrame, terminalSize())
			} else {
				signalled.Store(true)
				leave(conn, isLent)
			}
			next, open := <-signals
			if received, _ = next.(syscall.Signal); !open {
				return
			}
		}
	}()
	for {
		kind, payload, err := conn.Receive()
		switch {
		case (err != nil || kind == wire.ReplyFrame) && signalled.Load():
			return wire.Reply{Exit: wire.ExitFailed, Stderr: "ggboss: detached by a signal; the team runs on\n"}, nil
		case err != nil:
			return reply, errDetached
		case kind == wire.ReplyFrame:
			clean = true
			if err = json.Unmarshal(payload, &reply); reply.Closing {
				_, _, _ = conn.Receive() // returns when the server has exited
			}
			return reply, err
		}
		if _, err := os.Stdout.Write(payload); err != nil {
			return reply, fmt.Errorf("write to the terminal: %w", err)
		}
	}
}

// leave ends the relay. A server that has the terminal gets a moment to let go, or its last frame could land on the shell.
func leave(conn *wire.Conn, isLent bool) {
	if !isLent {
		_ = conn.Close()
		return
	}
	_ = conn.SetReadDeadline(time.Now().Add(time.Second))
	_ = conn.Send(wire.InputFrame, nil) // a broken connection ends the relay too
}

// suspend stops this job as Ctrl+Z would, and returns when it is continued.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell above it, the kernel discards the signal
	}
}
