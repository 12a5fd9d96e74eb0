package vt

import "slices"

// Resize changes the screen's size. The main screen and history are rewrapped,
// even while hidden; the alternate screen is cut, since its program redraws.
func (t *Terminal) Resize(size Size) {
	size = size.Clamped()
	t.mu.Lock()
	defer t.mu.Unlock()
	if size == (Size{Cols: t.cols, Rows: t.rows}) {
		return
	}
	t.settle()
	alternate := t.grid.alternate()
	main, x, y := t.grid.shown, t.grid.cursor.X, t.grid.cursor.Y
	if alternate {
		main, x, y = t.grid.hidden, min(t.saved[0].x, t.cols-1), min(t.saved[0].y, t.rows-1)
		for _, row := range *t.grid.shown {
			unpair(row, 0, size.Cols)
		}
	} else if t.wrapDue() {
		x++
	}
	cursor, screenTop, full := t.moveToHistory(*main, x, y)
	if size.Cols != t.cols {
		t.rewrap(size, &cursor, &screenTop)
	}
	t.resizeGrid(size)

	// A screen that was full stays full, by taking rows back from history.
	count := min(size.Rows, t.history.len())
	if !full {
		count = min(count, t.history.len()-screenTop.y)
	}
	for _, row := range (*main)[count:] {
		fill(row, 0)
	}
	for _, row := range slices.Backward((*main)[:count]) {
		t.pullBack(row)
	}
	x, y = min(cursor.x, size.Cols-1), clamp(cursor.y-t.history.len(), 0, size.Rows-1)
	t.history.trim(t.options.History)
	if alternate {
		t.saved[0].x, t.saved[0].y = x, y
	} else if t.grid.place(x, y); cursor.x >= size.Cols {
		t.grid.setPendingWrap()
	}
	t.collect()
}

// point is a column and a row of history.
type point struct{ x, y int }

// moveToHistory pushes a screen, less the blank rows under its cursor, and
// returns where the cursor and the first row went.
func (t *Terminal) moveToHistory(screen [][]glyph, x, y int) (cursor, top point, full bool) {
	used := len(screen)
	for used > y+1 && usedWidth(screen[used-1]) == 0 {
		used--
	}
	top = point{0, t.history.len()}
	for _, row := range screen[:used] {
		t.keep(row, len(row))
	}
	return point{x, top.y + y}, top, used == len(screen)
}

func (t *Terminal) resizeGrid(size Size) {
	t.grid.eraseWith(0)
	t.grid.resize(size)
	cursor := *t.grid.cursor
	for x := (t.cols + 7) / 8 * 8; x < size.Cols; x += 8 { // vt10x adds no tab stops
		t.grid.place(x, 0)
		t.grid.send("\x1bH")
	}
	*t.grid.cursor = cursor
	t.cols, t.rows, t.top, t.bottom = size.Cols, size.Rows, 0, size.Rows-1
}
