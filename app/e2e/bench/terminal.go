package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// pollTime is how late a cancellation may be noticed.
	pollTime = 50 * time.Millisecond
	// overlap is more than the longest query or mark, which a read may cut in two.
	overlap = 8
)

// answers are those of a plain xterm, to what a client asks when it starts.
var answers = []struct{ query, reply string }{
	{"\x1b[c", "\x1b[?62;22c"},
	{"\x1b[>c", "\x1b[>1;10;0c"},
	{"\x1b[>q", "\x1bP>|bench\x1b\\"},
	{"\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"},
	{"\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"},
}

// terminal is the outer terminal. It reads on the trial's goroutine and emulates
// nothing, so that little of its own time is in a figure.
type terminal struct {
	client *exec.Cmd
	pty    *os.File
	chunk  [1 << 16]byte
	sent   []byte // all that the client has written
}

func (t *trial) openTerminal(l layout, client *exec.Cmd) {
	file, err := pty.StartWithSize(client, &pty.Winsize{Cols: uint16(l.cols), Rows: uint16(l.rows)})
	t.check(err)
	t.client, t.pty = client, file
}

func (t *trial) closeTerminal() {
	if t.client != nil {
		_ = t.pty.Close()
		_ = t.client.Process.Kill()
		_ = t.client.Wait()
	}
}

func (t *trial) press(keys string) {
	_, err := t.pty.WriteString(keys)
	t.check(err)
}

// read takes what arrives within the wait, if anything does.
func (t *trial) read(wait time.Duration) {
	if err := t.ctx.Err(); err != nil {
		t.failf("%w, with the screen ending in %q", err, tail(string(t.sent)))
	}
	fds := []unix.PollFd{{Fd: int32(t.pty.Fd()), Events: unix.POLLIN}}
	ready, err := unix.Poll(fds, int(min(wait, pollTime).Milliseconds())+1)
	if ready == 0 || errors.Is(err, unix.EINTR) {
		return
	}
	t.check(err)
	n, err := t.pty.Read(t.chunk[:])
	if err != nil {
		t.failf("the client ended after %q: %w", tail(string(t.sent)), err)
	}
	t.sent = append(t.sent, t.chunk[:n]...)
	t.answer(len(t.sent) - n)
}

// answer replies, in order, to the queries that end after the first old bytes.
func (t *trial) answer(old int) {
	for i := max(0, old-overlap); i < len(t.sent); i++ {
		if t.sent[i] != '\x1b' {
			continue
		}
		for _, a := range answers {
			if i+len(a.query) > old && bytes.HasPrefix(t.sent[i:], []byte(a.query)) {
				t.press(a.reply)
			}
		}
	}
}

// await types the keys, and returns once the mark has been drawn.
func (t *trial) await(keys, mark string) {
	from := len(t.sent)
	t.press(keys)
	t.awaitFrom(from, mark)
}

// awaitFrom returns once the mark has been sent, at or after an offset.
func (t *trial) awaitFrom(from int, mark string) {
	for !bytes.Contains(t.sent[from:], []byte(mark)) {
		from = max(from, len(t.sent)-overlap)
		t.read(pollTime)
	}
}

// drain lets time pass without ever making the client wait.
func (t *trial) drain(d time.Duration) {
	for end := time.Now().Add(d); d > 0; d = time.Until(end) {
		t.read(d)
	}
}
