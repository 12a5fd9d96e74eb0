package vt

import "bytes"

// flood is the fast path for output that only scrolls. While it is active, the
// rows above the cursor live at the end of history and are stale on the grid,
// so a new line costs no scroll. Anything that needs them calls settle first.
type flood struct {
	active  bool
	scrolls int  // in a row, with nothing else between them
	reach   int  // the bottom row is blank from this column on
	off     bool // lets a test show that the path changes nothing
}

// noteScroll starts a flood once a whole screen has scrolled by, which pays
// for moving the rows out and back.
func (t *Terminal) noteScroll() {
	if t.flood.scrolls++; t.flood.scrolls < t.rows || t.flood.off {
		return
	}
	if t.top == 0 && t.bottom == t.rows-1 && !t.grid.alternate() {
		for y := range t.bottom {
			t.keep(t.grid.row(y), t.cols)
		}
		t.flood.active, t.flood.reach = true, t.cols
	}
}

func (t *Terminal) floodScroll() {
	row, reach := t.grid.row(t.bottom), min(t.flood.reach, t.cols)
	t.keep(row, reach)
	t.history.trim(t.options.History + t.bottom)
	id := t.eraseStyle()
	if t.flood.reach = 0; id != 0 {
		reach, t.flood.reach = t.cols, t.cols
	}
	fill(row[:reach], id)
}

// floodLine sends p[:n], which is printable ASCII, straight to history if it
// is a whole plain line.
func (t *Terminal) floodLine(p []byte, n int) bool {
	if !t.flood.active || t.flood.reach > 0 || n > t.cols || n+2 > len(p) || p[n] != '\r' || p[n+1] != '\n' ||
		t.grid.cursor.X != 0 || t.pen != (Style{}) || t.charsets.graphics() {
		return false
	}
	t.history.push(bytes.TrimRight(p[:n], " "), false)
	t.history.trim(t.options.History + t.bottom)
	t.repeatable = 0
	return true
}

// settle ends a flood and makes the grid whole again.
func (t *Terminal) settle() {
	if t.flood.scrolls = 0; !t.flood.active {
		return
	}
	t.flood.active = false
	for y := t.bottom - 1; y >= 0; y-- {
		t.pullBack(t.grid.row(y))
	}
	t.history.trim(t.options.History)
}
