// Package vt emulates a terminal: a program's bytes go in, frames and
// scrollback come out. vt10x holds the screens and the cursor. The layer in
// front of it tokenizes, stores text, and hands it only the sequences that it
// is known to get right; docs/terminal.md has the reasons.
package vt

import (
	"sync"
	"time"
)

// The limits of one terminal.
const (
	MaxCols        = 1000
	MaxRows        = 500
	DefaultHistory = 10_000
)

// turnCells is about how many cells are touched before the lock is let go.
const turnCells = 4 << 20

// Size is a screen's extent in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// Clamped returns the nearest size that a terminal can have.
func (s Size) Clamped() Size {
	return Size{Cols: clamp(s.Cols, 1, MaxCols), Rows: clamp(s.Rows, 1, MaxRows)}
}

// Options are fixed for a terminal's life.
type Options struct {
	// History is the number of rows kept above the screen.
	History int
	// Palette answers colour queries. It is called under the terminal's lock.
	Palette func() Palette
}

// NoticeKind says what a program announced.
type NoticeKind uint8

// The announcements that tell what a program is doing.
const (
	TitleNotice  NoticeKind = iota // OSC 0 and 2
	StatusNotice                   // OSC 7501
)

// Notice is one announcement. A frame shows only the latest; notices keep
// each, so that a short-lived state is not missed.
type Notice struct {
	Kind NoticeKind
	Text string
}

// Effects is what a chunk of output asks of the terminal's owner.
type Effects struct {
	Reply   []byte // answers to queries, for the program's input
	Notices []Notice
}

// Terminal is one emulated terminal. It is safe for concurrent use.
type Terminal struct {
	mu      sync.Mutex
	options Options
	grid    grid
	parser  parser
	table   table
	history history
	flood   flood
	effects Effects
	spent   int // of turnCells

	cols, rows  int
	top, bottom int // the scroll region, inclusive
	pen         Style
	penID       styleID
	penStale    bool // penID is interned only when text needs it
	charsets    charsets
	saved       [2]savedCursor // main screen, alternate screen
	repeatable  rune           // what REP repeats; 0 after anything but text

	modes     modes
	syncSince time.Time
	shape     CursorShape
	title     string
	titles    []string
	bells     int
	copied    Copied
}

// New returns a blank terminal.
func New(size Size, options Options) *Terminal {
	size = size.Clamped()
	if options.Palette == nil {
		options.Palette = DefaultPalette
	}
	t := &Terminal{options: options, grid: newGrid(size), cols: size.Cols, rows: size.Rows, bottom: size.Rows - 1}
	t.table.reset(0)
	return t
}

// Feed interprets a chunk of output. Where chunks are cut makes no difference.
func (t *Terminal) Feed(output []byte) Effects {
	effects, rest := t.FeedSome(output)
	for len(rest) > 0 {
		var more Effects
		more, rest = t.FeedSome(rest)
		effects = Effects{append(effects.Reply, more.Reply...), append(effects.Notices, more.Notices...)}
	}
	return effects
}

// FeedSome interprets as much output as fits in one turn, and returns the rest.
// Four bytes can rewrite a whole screen, so a chunk's length alone does not
// bound how long readers would wait for the lock.
func (t *Terminal) FeedSome(output []byte) (effects Effects, rest []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent = 0
	n := min(len(output), turnCells/t.scrollCost()) // any byte may scroll
	n -= len(t.parse(output[:n]))
	effects, t.effects = t.effects, Effects{}
	return effects, output[n:]
}

// scrollCost is a row blanked, every row moved, and a call into vt10x.
func (t *Terminal) scrollCost() int { return t.cols + t.rows + 256 }

// spendScreen charges the turn for work that may touch every cell.
func (t *Terminal) spendScreen() { t.spent += t.rows * t.scrollCost() }

func (t *Terminal) turnOver() bool { return t.spent >= turnCells }

// Size returns the screen's size.
func (t *Terminal) Size() Size {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Size{Cols: t.cols, Rows: t.rows}
}

// Bells counts how often the program has rung the bell.
func (t *Terminal) Bells() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bells
}

func clamp(n, low, high int) int { return max(low, min(n, high)) }
