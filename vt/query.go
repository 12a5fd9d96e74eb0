package vt

import "fmt"

// A cell's size in pixels is not known here. Programs that ask only need a
// plausible shape.
const cellWidth, cellHeight = 8, 16

const maxTitles = 10

func (t *Terminal) reply(format string, args ...any) {
	t.effects.Reply = fmt.Appendf(t.effects.Reply, format, args...)
}

// query answers the sequences that ask something, and ignores all others.
func (t *Terminal) query(seq *sequence, final byte) {
	n := seq.param(0)
	switch [3]byte{seq.prefix, seq.intermediate, final} {
	case [3]byte{0, 0, 'c'}:
		if seq.count <= 1 && n == 0 {
			t.reply("\x1b[?62;22c")
		}
	case [3]byte{'>', 0, 'c'}:
		if seq.count <= 1 && n == 0 {
			t.reply("\x1b[>1;10;0c")
		}
	case [3]byte{'>', 0, 'q'}:
		t.reply("\x1bP>|ggboss\x1b\\")
	case [3]byte{0, 0, 'n'}, [3]byte{'?', 0, 'n'}:
		t.statusReport(n, seq.prefix == '?')
	case [3]byte{'?', 0, 'u'}:
		if seq.count == 0 { // with a parameter it is an echoed answer
			t.reply("\x1b[?%du", t.modes.kitty[t.screenIndex()].flags)
		}
	case [3]byte{'?', 0, 'm'}:
		if n == 4 {
			t.reply("\x1b[>4;%dm", t.modes.otherKeys)
		}
	case [3]byte{'?', '$', 'p'}:
		t.reply("\x1b[?%d;%d$y", n, modeReport(t.privateMode(n)))
	case [3]byte{0, '$', 'p'}:
		on := n == modeInsert && t.modes.insert || n == modeNewline && t.modes.newline
		t.reply("\x1b[%d;%d$y", n, modeReport(on, n == modeInsert || n == modeNewline))
	}
}

func modeReport(on, known bool) int {
	switch {
	case !known:
		return 0
	case on:
		return 1
	}
	return 2
}

func (t *Terminal) statusReport(n int, private bool) {
	row, col := t.grid.cursor.Y+1, t.grid.cursor.X+1
	if t.modes.origin {
		row -= t.top
	}
	switch palette := t.options.Palette(); {
	case n == 5 && !private:
		t.reply("\x1b[0n")
	case n == 6 && !private:
		t.reply("\x1b[%d;%dR", row, col)
	case n == 6:
		t.reply("\x1b[?%d;%dR", row, col)
	case n == 996 && private:
		t.reply("\x1b[?997;%dn", modeReport(palette.IsDark(), true))
	}
}

// windowOperation never reports the title, which would let output type.
func (t *Terminal) windowOperation(op int) {
	switch op {
	case 14:
		t.reply("\x1b[4;%d;%dt", t.rows*cellHeight, t.cols*cellWidth)
	case 16:
		t.reply("\x1b[6;%d;%dt", cellHeight, cellWidth)
	case 18:
		t.reply("\x1b[8;%d;%dt", t.rows, t.cols)
	case 22:
		if len(t.titles) < maxTitles {
			t.titles = append(t.titles, t.title)
		}
	case 23:
		if last := len(t.titles) - 1; last >= 0 {
			t.setTitle(t.titles[last])
			t.titles = t.titles[:last]
		}
	}
}
