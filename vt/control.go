package vt

// control runs a C0 control.
func (t *Terminal) control(b byte) {
	if b == del {
		return // padding, which even REP looks past
	}
	t.repeatable = 0
	x, y := t.grid.cursor.X, t.grid.cursor.Y
	switch b {
	case bel:
		t.bells++
	case '\b':
		t.grid.place(max(x-1, 0), y)
	case '\t':
		if !t.wrapDue() {
			t.grid.send("\t")
		}
	case '\n', '\v', '\f':
		if t.modes.newline {
			t.grid.place(0, y)
		}
		t.index()
	case '\r':
		t.grid.place(0, y)
	case 0x0e: // SO
		t.charsets.shift = 1
	case 0x0f: // SI
		t.charsets.shift = 0
	}
}

// escape runs a sequence that is not a CSI or a string.
func (t *Terminal) escape(intermediate, final byte) {
	t.repeatable = 0
	t.settle()
	switch intermediate {
	case 0:
		t.plainEscape(final)
	case '(', ')':
		t.charsets.drawing[intermediate-'('] = final == '0'
	case '#':
		if final == '8' { // DECALN
			t.spendScreen()
			t.setMargins(0, t.rows-1)
			t.grid.eraseWith(0)
			t.grid.send("\x1b#8")
			t.grid.place(0, 0)
		}
	}
}

func (t *Terminal) plainEscape(final byte) {
	switch final {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case 'D':
		t.index()
	case 'E':
		t.grid.place(0, t.grid.cursor.Y)
		t.index()
	case 'H':
		t.grid.send("\x1bH")
	case 'M':
		t.grid.eraseWith(t.eraseStyle())
		t.grid.send("\x1bM")
		t.grid.place(t.grid.cursor.X, t.grid.cursor.Y)
	case 'c':
		t.hardReset()
	}
}

// index moves down a row, and scrolls at the bottom margin.
func (t *Terminal) index() {
	x, y := t.grid.cursor.X, t.grid.cursor.Y
	t.grid.place(x, y)
	switch {
	case y != t.bottom:
		t.grid.place(x, min(y+1, t.rows-1))
	case t.flood.active:
		t.floodScroll()
	default:
		t.keepScrolled(1)
		if id := t.eraseStyle(); id == 0 {
			t.grid.send("\n") // the shorter sequence, but it ignores the background
		} else {
			t.grid.eraseWith(id)
			t.grid.send("\x1bD")
		}
		t.noteScroll()
	}
}

// keepScrolled saves the n rows about to leave the top of the main screen. The
// bottom margin does not matter: inline TUIs push history through a region.
func (t *Terminal) keepScrolled(n int) {
	if t.top == 0 && !t.grid.alternate() {
		for y := range n {
			t.keep(t.grid.row(y), t.cols)
		}
		t.history.trim(t.options.History)
	}
}

func (t *Terminal) setMargins(top, bottom int) {
	t.top, t.bottom = top, bottom
	t.grid.setMargins(top, bottom)
	t.moveTo(0, 0)
}

// moveTo goes to a position as the program counts it, which origin mode shifts.
func (t *Terminal) moveTo(x, y int) {
	if t.modes.origin {
		y = min(y+t.top, t.bottom)
	}
	t.grid.place(clamp(x, 0, t.cols-1), clamp(y, 0, t.rows-1))
}

// moveRows goes up or down to column x, and stops at a margin in its way.
func (t *Terminal) moveRows(x, by int) {
	y, low, high := t.grid.cursor.Y, 0, t.rows-1
	if y >= t.top {
		low = t.top
	}
	if y <= t.bottom {
		high = t.bottom
	}
	t.grid.place(x, clamp(y+by, low, high))
}

type savedCursor struct {
	x, y     int
	pen      Style
	charsets charsets
	origin   bool
}

func (t *Terminal) screenIndex() int {
	if t.grid.alternate() {
		return 1
	}
	return 0
}

func (t *Terminal) saveCursor() {
	t.saved[t.screenIndex()] = savedCursor{t.grid.cursor.X, t.grid.cursor.Y, t.pen, t.charsets, t.modes.origin}
}

func (t *Terminal) restoreCursor() {
	saved := t.saved[t.screenIndex()]
	t.charsets, t.modes.origin = saved.charsets, saved.origin
	t.restorePlaceAndPen()
}

// restorePlaceAndPen is all that leaving the alternate screen restores.
func (t *Terminal) restorePlaceAndPen() {
	saved := t.saved[t.screenIndex()]
	saved.pen.Link = t.pen.Link
	t.pen, t.penStale = saved.pen, true
	if t.modes.origin {
		saved.y = clamp(saved.y, t.top, t.bottom)
	}
	t.grid.place(min(saved.x, t.cols-1), min(saved.y, t.rows-1))
}

// softReset is DECSTR: modes and pen go, the screen stays.
func (t *Terminal) softReset() {
	cursor := *t.grid.cursor
	t.modes.insert, t.modes.origin = false, false
	t.pen, t.penStale, t.charsets = Style{}, true, charsets{}
	t.saved[t.screenIndex()] = savedCursor{}
	t.grid.setMode(modeCursorKeys, false)
	t.grid.setMode(modeAutoWrap, true)
	t.grid.setMode(modeCursorVisible, true)
	t.setMargins(0, t.rows-1)
	*t.grid.cursor = cursor
}

func (t *Terminal) hardReset() {
	// vt10x's RIS neither swaps back nor clears more than a square.
	t.spendScreen()
	t.useAlternate(false)
	t.grid.send("\x1bc\x1b[2J")
	t.softReset()
	t.modes, t.saved, t.shape = modes{}, [2]savedCursor{}, 0
}
