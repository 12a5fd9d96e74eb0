package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"ggboss/vt"
)

const cols, rows = 200, 50

// pollTime is how late a cancellation may be noticed.
const pollTime = 50 * time.Millisecond

// answers are those of a plain xterm, to what a client asks when it starts.
var answers = []struct{ query, reply string }{
	{"\x1b[c", "\x1b[?62;22c"},
	{"\x1b[0c", "\x1b[?62;22c"},
	{"\x1b[>c", "\x1b[>1;10;0c"},
	{"\x1b[>0c", "\x1b[>1;10;0c"},
	{"\x1b[>q", "\x1bP>|bench\x1b\\"},
	{"\x1b[>0q", "\x1bP>|bench\x1b\\"},
	{"\x1b[5n", "\x1b[0n"},
	{"\x1b[6n", "\x1b[1;1R"},
	{"\x1b[18t", fmt.Sprintf("\x1b[8;%d;%dt", rows, cols)},
	{"\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"},
	{"\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"},
}

// overlap is more than the longest query or mark, which a read may cut in two.
const overlap = 8

// terminal is the outer terminal. It reads on its caller's goroutine, so that no
// handover is timed, and emulates only when asked for the screen, so that the
// speed of ggboss's emulator has no part in tmux's figures.
type terminal struct {
	ctx    context.Context
	client *exec.Cmd
	pty    *os.File
	chunk  []byte
	output []byte // all that the client has sent
}

func openTerminal(ctx context.Context, client *exec.Cmd) (*terminal, error) {
	file, err := pty.StartWithSize(client, &pty.Winsize{Cols: cols, Rows: rows})
	if err != nil {
		return nil, err
	}
	return &terminal{ctx: ctx, client: client, pty: file, chunk: make([]byte, 1<<16)}, nil
}

func (t *terminal) close() {
	_ = t.pty.Close()
	_ = t.client.Process.Kill()
	_ = t.client.Wait()
}

// read takes what arrives within the wait, if anything does.
func (t *terminal) read(wait time.Duration) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	fds := []unix.PollFd{{Fd: int32(t.pty.Fd()), Events: unix.POLLIN}}
	ready, err := unix.Poll(fds, int(min(wait, pollTime).Milliseconds())+1)
	if errors.Is(err, unix.EINTR) {
		return nil
	}
	if err != nil || ready == 0 {
		return err
	}
	n, err := t.pty.Read(t.chunk)
	if err != nil {
		return fmt.Errorf("the client ended after %q: %w", tail(string(t.output)), err)
	}
	old := len(t.output)
	t.output = append(t.output, t.chunk[:n]...)
	return t.answer(old)
}

// answer replies, in order, to the queries that end after the first old bytes.
func (t *terminal) answer(old int) error {
	for i := max(0, old-overlap); i < len(t.output); i++ {
		if t.output[i] != '\x1b' {
			continue
		}
		for _, a := range answers {
			if end := i + len(a.query); end > old && end <= len(t.output) && string(t.output[i:end]) == a.query {
				if _, err := t.pty.WriteString(a.reply); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// await types the keys, and returns how long it then took to draw the mark.
func (t *terminal) await(keys, mark string) (time.Duration, error) {
	from, began := len(t.output), time.Now()
	if _, err := t.pty.WriteString(keys); err != nil {
		return 0, err
	}
	err := t.awaitFrom(from, mark)
	return time.Since(began), err
}

// awaitFrom returns once the mark is in the output, at or after an offset.
func (t *terminal) awaitFrom(from int, mark string) error {
	for !bytes.Contains(t.output[from:], []byte(mark)) {
		from = max(from, len(t.output)-overlap)
		if err := t.read(pollTime); err != nil {
			return fmt.Errorf("waiting for %s: %w", mark, err)
		}
	}
	return nil
}

// drain lets time pass without ever making the client wait.
func (t *terminal) drain(d time.Duration) error {
	for end := time.Now().Add(d); time.Now().Before(end); {
		if err := t.read(max(0, time.Until(end))); err != nil {
			return err
		}
	}
	return nil
}

// screen returns what a user would see now.
func (t *terminal) screen() []vt.Row {
	emulator := vt.New(vt.Size{Cols: cols, Rows: rows}, vt.Options{Palette: vt.DefaultPalette})
	emulator.Feed(t.output)
	var frame vt.Frame
	emulator.Snapshot(&frame)
	return frame.Rows
}
