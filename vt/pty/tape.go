package pty

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"ggboss/vt"
)

const (
	headSize = 32 << 10
	// leastRoom is what one read of a pty may yield.
	leastRoom = 4 << 10
	// A tape starts over when it is long, or in a flood when it is very long. Replaying it
	// is what a new server spends its time on, and starting over is what a flood pays for.
	longTape, veryLongTape = 256 << 10, 32 << 20
	restartRest            = 3 * time.Second
)

// tape is a screen in a form that outlives the server: a redraw, and all output since.
// The pty is read straight into its head, which is shared memory, so no kill can come
// between reading a byte and keeping it. A full head is moved to the body, a file.
type tape struct {
	headFile, body *os.File

	// mu is held from a read until the emulator has had all of it.
	mu        sync.Mutex
	head      []byte
	header    *header
	used      int
	notices   int
	restarted time.Time
	followers map[*Follower]bool
}

// header begins the head. A later release reads it, so its layout is fixed.
type header struct {
	// current is the span that holds. Each change is made in the other, and then switched to.
	current atomic.Int64
	spans   [2]span
	slave   [64]byte
}

// span is the part of the body that counts.
type span struct {
	start, redrawEnd, end int64
	cols, rows            int64
	// notices is how many there had been at the redraw.
	notices int64
	// stale says that what the head holds is already in the body, and gap that output is missing.
	stale, gap bool
}

const headerSize = int(unsafe.Sizeof(header{}))

// Follower takes output. With a size, it is for a new terminal of that size.
type Follower func(size vt.Size, output []byte)

// Nameless returns a file on a folder's disk that no other process can open.
func Nameless(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".screen")
	if err == nil {
		err = os.Remove(file.Name())
	}
	return file, err
}

func newTape(dir string, size vt.Size, slave string) (t *tape, err error) {
	body, err := Nameless(dir)
	if err != nil {
		return nil, err
	}
	head, err := memoryFile(dir)
	if err == nil {
		_, err = head.Write(make([]byte, headSize))
	}
	if err == nil {
		t, err = openTape(head, body)
	}
	if err != nil {
		_, _ = head.Close(), body.Close()
		return nil, err
	}
	copy(t.header.slave[:], slave)
	t.set(span{cols: int64(size.Cols), rows: int64(size.Rows)})
	return t, nil
}

func openTape(head, body *os.File) (*tape, error) {
	memory, err := unix.Mmap(int(head.Fd()), 0, headSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &tape{headFile: head, body: body, head: memory, header: (*header)(unsafe.Pointer(&memory[0])), restarted: time.Now(), followers: map[*Follower]bool{}}, nil
}

func (t *tape) slave() string { return unix.ByteSliceToString(t.header.slave[:]) }

func (t *tape) span() span { return t.header.spans[t.header.current.Load()] }

func (t *tape) set(s span) {
	other := 1 - t.header.current.Load()
	t.header.spans[other] = s
	t.header.current.Store(other)
}

// emptyHead switches to a span that includes the head's bytes.
func (t *tape) emptyHead(s span) {
	s.stale = true
	t.set(s)
	clear(t.head[headerSize : headerSize+t.used])
	t.used, s.stale = 0, false
	t.set(s)
}

func (t *tape) room() []byte { return t.head[headerSize+t.used:] }

// took notes that output has been read into the room.
func (t *tape) took(output []byte) []byte {
	t.used += len(output)
	for follower := range t.followers {
		(*follower)(vt.Size{}, output)
	}
	return output
}

func (t *tape) announce(spec Spec, notices []vt.Notice) {
	spec.Notices(notices, t.notices)
	t.notices += len(notices)
}

// spill makes room in the head, and reports whether the tape is due to start over.
func (t *tape) spill() (due bool) {
	if len(t.room()) >= leastRoom {
		return false
	}
	s := t.span()
	if _, err := t.body.WriteAt(t.head[headerSize:headerSize+t.used], s.end); err == nil {
		s.end += int64(t.used)
	} else { // a full disk costs only the way back after a crash
		s = span{cols: s.cols, rows: s.rows, notices: int64(t.notices), gap: true}
	}
	t.emptyHead(s)
	length := s.end - s.redrawEnd
	return length > veryLongTape || (length > longTape || s.gap) && time.Since(t.restarted) > restartRest
}

// restart begins the tape anew from the terminal as it stands, without touching what counts until then.
func (t *tape) restart(terminal *vt.Terminal) (vt.Size, []byte) {
	size, redraw := terminal.Redraw()
	old, length := t.span(), int64(len(redraw))
	s := span{cols: int64(size.Cols), rows: int64(size.Rows), notices: int64(t.notices)}
	if length > old.start {
		s.start = old.end
	}
	s.redrawEnd, s.end, t.restarted = s.start+length, s.start+length, time.Now()
	if _, err := t.body.WriteAt(redraw, s.start); err == nil {
		t.emptyHead(s)
		_ = t.body.Truncate(s.end) // it only frees space
	}
	return size, redraw
}

// checkpoint is restart for after a resize, which is not in the output.
func (t *tape) checkpoint(terminal *vt.Terminal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.head == nil {
		return
	}
	size, redraw := t.restart(terminal)
	for follower := range t.followers {
		(*follower)(size, redraw)
	}
}

func (t *tape) follow(terminal *vt.Terminal, follower Follower) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	follower(terminal.Redraw())
	t.followers[&follower] = true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.followers, &follower)
	}
}

// play returns the terminal that the tape ends in, and whether that is all of it. Queries in it were answered at the time.
func (t *tape) play(spec Spec, replay bool) (_ *vt.Terminal, whole bool) {
	s := t.span()
	terminal := vt.New(vt.Size{Cols: int(s.cols), Rows: int(s.rows)}, spec.Terminal)
	t.notices, t.used = int(s.notices), len(bytes.TrimRight(t.head[headerSize:], "\x00")) // a terminal ignores NUL
	if s.stale {
		t.emptyHead(s)
	}
	if !replay {
		t.restart(terminal)
		return terminal, false
	}
	hear := func(output []byte) { t.announce(spec, terminal.Feed(output).Notices) }
	err := errors.Join(t.read(s.start, s.redrawEnd, func(output []byte) { terminal.Feed(output) }), t.read(s.redrawEnd, s.end, hear))
	hear(t.head[headerSize : headerSize+t.used])
	t.spill()
	return terminal, err == nil && !s.gap
}

func (t *tape) read(from, to int64, feed func([]byte)) error {
	for section, buffer := io.NewSectionReader(t.body, from, to-from), make([]byte, headSize); ; {
		n, err := section.Read(buffer)
		if feed(buffer[:n]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// close is for when the pty is no longer read.
func (t *tape) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.head != nil {
		_, _, _ = unix.Munmap(t.head), t.headFile.Close(), t.body.Close()
		t.head, t.header = nil, nil
	}
}
