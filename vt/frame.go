package vt

import (
	"bytes"
	"time"
	"unsafe"
)

// SyncTimeout is the longest that synchronized output may hold a frame back.
const SyncTimeout = 150 * time.Millisecond

// Cursor is where the next character goes.
type Cursor struct {
	X, Y    int
	Visible bool
	Shape   CursorShape
}

// Frame is a reader's own copy of a screen. Reusing one makes an update cost
// only the rows that changed.
type Frame struct {
	Size   Size
	Rows   []Row
	Cursor Cursor
	Modes  InputModes
	Title  string
	Copied Copied
	// Changed marks the rows that the last update rewrote.
	Changed []bool

	source     *Terminal
	generation int
	glyphs     [][]glyph
}

// Snapshot updates the frame, even in the middle of synchronized output.
func (t *Terminal) Snapshot(f *Frame) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.snapshot(f)
}

// SnapshotSettled updates the frame unless the program is halfway through
// drawing one. Then it returns false, and the caller asks again after the next
// output or SyncTimeout.
func (t *Terminal) SnapshotSettled(f *Frame) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The clock runs from the last frame given out, so that a program which is
	// always halfway through one is still seen.
	if t.modes.synchronized && f.source == t && time.Since(t.syncSince) < SyncTimeout {
		return false
	}
	t.modes.synchronized, t.syncSince = false, time.Time{}
	t.snapshot(f)
	return true
}

func (t *Terminal) snapshot(f *Frame) {
	t.settle()
	size := Size{Cols: t.cols, Rows: t.rows}
	stale := f.source != t || f.generation != t.table.generation || f.Size != size
	if f.Size != size {
		f.Rows, f.Changed, f.glyphs = make([]Row, t.rows), make([]bool, t.rows), make([][]glyph, t.rows)
	}
	for y, row := range *t.grid.shown {
		if f.Changed[y] = stale || !bytes.Equal(memoryOf(row), memoryOf(f.glyphs[y])); f.Changed[y] {
			if f.Rows[y].Cells == nil {
				f.Rows[y].Cells = make([]Cell, 0, t.cols)
			}
			f.glyphs[y] = append(f.glyphs[y][:0], row...)
			f.Rows[y] = Row{Cells: t.table.resolve(f.Rows[y].Cells[:0], row), Wrapped: softWrapped(row)}
		}
	}
	f.source, f.generation, f.Size = t, t.table.generation, size
	f.Cursor = Cursor{X: t.grid.cursor.X, Y: t.grid.cursor.Y, Shape: t.shape}
	f.Cursor.Visible, _ = t.grid.mode(modeCursorVisible)
	f.Modes, f.Title, f.Copied = t.inputModes(), t.title, t.copied
}

// memoryOf lets rows be compared in one instruction stream, on every keystroke's
// path. Padding can at worst make an equal row look changed.
func memoryOf(row []glyph) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(row))), len(row)*int(unsafe.Sizeof(glyph{})))
}
