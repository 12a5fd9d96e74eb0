package vt

import "strings"

// csi runs a control sequence. It is an allow-list on prefix, intermediate and
// final byte together, because vt10x looks at the final byte alone.
func (t *Terminal) csi(seq *sequence, final byte) {
	repeatable := t.repeatable
	t.repeatable = 0
	plain := seq.prefix == 0 && seq.intermediate == 0
	switch {
	case plain && final == 'm':
		t.pen.applySGR(seq)
		t.penStale = true
	case seq.colons != 0:
	case plain && final == 'K':
		t.eraseInRow(seq.param(0))
	case plain && final == 'b':
		if repeatable != 0 {
			t.repeat(repeatable, seq.times(0, maxParam))
		}
	case plain:
		t.settle()
		if !t.moveCursor(seq, final) && !t.edit(seq, final) {
			t.configure(seq, final)
		}
	default:
		t.settle()
		t.extended(seq, final)
	}
}

func (t *Terminal) moveCursor(seq *sequence, final byte) bool {
	x, y, n := t.grid.cursor.X, t.grid.cursor.Y, seq.times(0, maxParam)
	switch final {
	case 'A':
		t.moveRows(x, -n)
	case 'B':
		t.moveRows(x, n)
	case 'e': // unlike CUD it passes a margin, outside origin mode
		if t.modes.origin {
			t.moveRows(x, n)
		} else {
			t.moveTo(x, y+n)
		}
	case 'C', 'a':
		t.grid.place(min(x+n, t.cols-1), y)
	case 'D':
		t.grid.place(max(x-n, 0), y)
	case 'E':
		t.moveRows(0, n)
	case 'F':
		t.moveRows(0, -n)
	case 'G', '`':
		t.grid.place(min(n, t.cols)-1, y)
	case 'H', 'f':
		t.moveTo(seq.times(1, t.cols)-1, n-1)
	case 'd':
		t.moveTo(x, n-1)
	case 'I', 'Z':
		if final == 'Z' || !t.wrapDue() {
			t.grid.csi(min(n, t.cols), final)
		}
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	default:
		return false
	}
	return true
}

func (t *Terminal) edit(seq *sequence, final byte) bool {
	x, y := t.grid.cursor.X, t.grid.cursor.Y
	switch final {
	case 'J':
		t.eraseInScreen(seq.param(0))
	case '@':
		t.insertBlanks(seq.times(0, t.cols-x))
	case 'P', 'X':
		n := seq.times(0, t.cols-x)
		unpair(t.grid.row(y), x, x+n)
		t.grid.place(x, y)
		t.blanking(n, final)
	case 'L', 'M':
		if y >= t.top && y <= t.bottom {
			t.blanking(seq.times(0, t.rows), final)
			t.grid.place(0, y)
		}
	case 'S':
		n := seq.times(0, t.bottom-t.top+1)
		t.keepScrolled(n)
		t.blanking(n, final)
	case 'T':
		if seq.count < 5 { // with five it is mouse highlighting
			t.blanking(seq.times(0, t.rows), final)
		}
	default:
		return false
	}
	return true
}

func (t *Terminal) configure(seq *sequence, final byte) {
	switch final {
	case 'r':
		top, bottom := seq.times(0, maxParam)-1, t.rows-1
		if seq.param(1) > 0 {
			bottom = min(seq.param(1), t.rows) - 1
		}
		if top < bottom {
			t.setMargins(top, bottom)
		}
	case 'g':
		t.grid.csi(seq.param(0), 'g')
	case 'h', 'l':
		for i := range seq.count {
			t.setMode(seq.param(i), final == 'h')
		}
	case 't':
		t.windowOperation(seq.param(0))
	default:
		t.query(seq, final)
	}
}

// extended runs the sequences that have a prefix or an intermediate.
func (t *Terminal) extended(seq *sequence, final byte) {
	switch [3]byte{seq.prefix, seq.intermediate, final} {
	case [3]byte{'?', 0, 'h'}, [3]byte{'?', 0, 'l'}:
		for i := range seq.count {
			t.setPrivateMode(seq.param(i), final == 'h')
		}
	case [3]byte{'?', 0, 'J'}:
		t.eraseInScreen(seq.param(0))
	case [3]byte{'?', 0, 'K'}:
		t.eraseInRow(seq.param(0))
	case [3]byte{'>', 0, 'u'}, [3]byte{'<', 0, 'u'}, [3]byte{'=', 0, 'u'}:
		t.modes.kitty[t.screenIndex()].apply(seq)
	case [3]byte{'>', 0, 'm'}:
		if seq.param(0) == 4 || seq.count == 0 {
			t.modes.otherKeys = min(seq.param(1), 2)
		}
	case [3]byte{0, ' ', 'q'}:
		if shape := seq.param(0); shape <= maxCursorShape {
			t.shape = CursorShape(shape)
		}
	case [3]byte{0, '!', 'p'}:
		t.softReset()
	default:
		t.query(seq, final)
	}
}

// blanking sends vt10x a sequence that leaves blank cells behind.
func (t *Terminal) blanking(n int, final byte) {
	if t.spent += t.scrollCost(); strings.IndexByte("JLMST", final) >= 0 {
		t.spendScreen()
	}
	t.flood.reach = t.cols
	t.grid.eraseWith(t.eraseStyle())
	t.grid.csi(n, final)
}

func (t *Terminal) insertBlanks(n int) {
	x, y := t.grid.cursor.X, t.grid.cursor.Y
	row := t.grid.row(y)
	unpair(row, x, max(t.cols-n, x))
	t.grid.place(x, y)
	t.blanking(n, '@')
}

func (t *Terminal) eraseInRow(part int) {
	x, row := t.grid.cursor.X, t.grid.row(t.grid.cursor.Y)
	switch {
	case part > 2, part == 0 && t.wrapDue(): // a cursor past the last cell has nothing to its right
		return
	case part == 0:
		unpair(row, x, t.cols)
	case part == 1:
		unpair(row, 0, x+1)
	}
	t.blanking(part, 'K')
}

func (t *Terminal) eraseInScreen(part int) {
	cursor := *t.grid.cursor
	switch part {
	case 0:
		t.eraseInRow(0)
		if cursor.Y+1 < t.rows {
			t.grid.place(0, cursor.Y+1)
			t.blanking(0, 'J')
		}
	case 1:
		t.eraseInRow(1)
		for y := range cursor.Y { // vt10x's own ED 1 misses a lone first row
			t.grid.place(0, y)
			t.blanking(2, 'K')
		}
	case 2:
		t.blanking(2, 'J')
	case 3:
		t.history.trim(0)
	}
	*t.grid.cursor = cursor
}
