package remote

import (
	"slices"
	"sync"
	"sync/atomic"

	"ggboss/agents/driver/terminal"
	"ggboss/app/wire"
	"ggboss/vt"
	"ggboss/vt/pty"
)

const (
	// maxLag is how far a link may fall behind a pane's output, in bytes, before it gets a redraw instead.
	maxLag = 2 << 20
	// piece keeps a slow link's frames within its silence, and lets notes pass between them.
	piece = 16 << 10
)

// screen is this machine's copy of a terminal. Reading, scrolling and searching it need no link.
type screen struct {
	pty.Watchers
	terminal atomic.Pointer[vt.Terminal]
	// rung counts the bells of earlier terminals.
	rung atomic.Int64
}

func (s *screen) renew(size vt.Size, options vt.Options) {
	if old := s.terminal.Swap(vt.New(size, options)); old != nil {
		s.rung.Add(int64(old.Bells()))
	}
}

// show drops the replies to queries, which the host has given.
func (s *screen) show(output []byte) {
	s.terminal.Load().Feed(output)
	s.Wake()
}

// Snapshot implements driver.Screen, as do the next five.
func (s *screen) Snapshot(f *vt.Frame)                { s.terminal.Load().Snapshot(f) }
func (s *screen) SnapshotSettled(f *vt.Frame) bool    { return s.terminal.Load().SnapshotSettled(f) }
func (s *screen) Scrollback(above int) *vt.Scrollback { return s.terminal.Load().Scrollback(above) }
func (s *screen) InputModes() vt.InputModes           { return s.terminal.Load().InputModes() }
func (s *screen) Size() vt.Size                       { return s.terminal.Load().Size() }
func (s *screen) Bells() int                          { return int(s.rung.Load()) + s.terminal.Load().Bells() }

// broadcast is the output that a host has yet to send. A slow link never holds the pane up.
type broadcast struct {
	wake chan struct{}

	mu sync.Mutex
	// size is set if output begins with a redraw.
	size   vt.Size
	output []byte
	lag    int
}

func (b *broadcast) follow(size vt.Size, output []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size != (vt.Size{}) {
		b.size, b.output, b.lag = size, slices.Clone(output), 0
	} else if b.lag += len(output); b.lag <= maxLag {
		b.output = append(b.output, output...)
	}
	pty.Nudge(b.wake)
}

// sendScreen sends whichever pane the agent has, until the link ends.
func sendScreen(l *link, paneNow func() *terminal.Pane) {
	b, stop := &broadcast{wake: make(chan struct{}, 1)}, func() {}
	defer func() { stop() }()
	var pane *terminal.Pane
	for behind := false; l.ctx.Err() == nil; {
		_, changed := l.team.Watch()
		if now := paneNow(); now != nil && (now != pane || behind) {
			stop()
			pane, stop = now, now.Follow(b.follow)
		}
		b.mu.Lock()
		size, output := b.size, b.output
		behind, b.size, b.output, b.lag = b.lag > maxLag, vt.Size{}, nil, 0
		b.mu.Unlock()
		if behind {
			continue
		}
		if size != (vt.Size{}) {
			_ = l.conn.SendJSON(wire.RequestFrame, note{Screen: size}) // the reader finds a broken link
		}
		for part := range slices.Chunk(output, piece) {
			_ = l.conn.Send(wire.OutputFrame, part)
		}
		select {
		case <-b.wake:
		case <-changed:
		case <-l.ctx.Done():
		}
	}
}
