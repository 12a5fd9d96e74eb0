package vt

import (
	"fmt"
	"strconv"
)

// Redraw returns output that brings a new terminal of that size to this one's
// state: history, both screens, modes, and a sequence that is half read. Being
// output, it is the same to every release, and can do nothing that a program could not.
func (t *Terminal) Redraw() (Size, []byte) {
	t.mu.Lock()
	t.settle()
	size, main, alternate := Size{Cols: t.cols, Rows: t.rows}, t.history.tail(t.history.len()), history{}
	under := *t.grid.shown
	if t.grid.alternate() {
		under = *t.grid.hidden
		for _, row := range *t.grid.shown {
			alternate.pushGlyphs(&t.table, row, t.cols)
		}
	}
	for _, row := range under {
		main.pushGlyphs(&t.table, row, t.cols)
	}
	between, after := t.redrawScreenState(nil, 0), []byte(nil)
	if alternate.len() > 0 {
		between, after = append(between, "\x1b[?47h\x1b[H"...), t.redrawScreenState(nil, 1)
	}
	after = t.parser.redraw(t.redrawModes(t.redrawCursor(after)))
	t.mu.Unlock() // the rows are copies, and spelling them out is most of the work

	out := append(main.redraw(make([]byte, 0, main.bytes+4*main.len())), between...)
	return size, append(alternate.redraw(out), after...)
}

func (h *history) redraw(out []byte) []byte {
	for i := range h.len() {
		packed, wrapped := h.row(i)
		var padded bool
		switch out, padded = redrawRow(out, packed); {
		case i == h.len()-1:
		case wrapped && padded: // only a character that does not fit wraps a row
			out = append(out, "\u3000\r  \r"...)
		case wrapped:
			out = append(out, " \r"...)
		default:
			out = append(out, "\r\n"...)
		}
	}
	return out
}

// redrawRow begins and ends in the plain style. padded says that a wide character skipped the last column.
func redrawRow(out, packed []byte) (_ []byte, padded bool) {
	var pen Style
	for len(packed) > 0 {
		size := 1
		switch packed[0] {
		case markPlain:
			out, pen = AppendStyle(out, pen, Style{}, TrueColor), Style{}
		case markStyle:
			style, rest := unpackStyle(packed[1:])
			out, pen, size = AppendStyle(out, pen, style, TrueColor), style, len(packed)-len(rest)
		case markCluster:
			size = 3 + int(packed[2])
			out = append(out, packed[3:size]...)
		case markPad:
			if padded = len(packed) == 1; !padded {
				out = append(out, ' ')
			}
		default:
			for size < len(packed) && packed[size] > markPad {
				size++
			}
			out = append(out, packed[:size]...)
		}
		packed = packed[size:]
	}
	return AppendStyle(out, pen, Style{}, TrueColor), padded
}

// redrawScreenState is what each of the two screens has of its own.
func (t *Terminal) redrawScreenState(out []byte, screen int) []byte {
	saved, kitty := t.saved[screen], t.modes.kitty[screen]
	out = appendMode(out, "?", modeOrigin, saved.origin)
	out = fmt.Appendf(out, "\x1b[%d;%dH", saved.y+1, saved.x+1)
	out = append(saved.charsets.redraw(AppendStyle(out, Style{}, saved.pen, TrueColor)), "\x1b7"...)
	out = charsets{}.redraw(AppendStyle(appendMode(out, "?", modeOrigin, false), saved.pen, Style{}, TrueColor))
	for _, flags := range kitty.pushed {
		out = fmt.Appendf(out, "\x1b[=%du\x1b[>0u", flags)
	}
	return fmt.Appendf(out, "\x1b[=%du", kitty.flags)
}

func (t *Terminal) redrawCursor(out []byte) []byte {
	out = append(out, "\x1b[3g"...)
	for x, stop := range *t.grid.tabs {
		if stop {
			out = fmt.Appendf(out, "\x1b[%dG\x1bH", x+1)
		}
	}
	out = appendMode(fmt.Appendf(out, "\x1b[%d;%dr", t.top+1, t.bottom+1), "?", modeOrigin, t.modes.origin)
	x, y := t.grid.cursor.X, t.grid.cursor.Y
	line := y + 1
	if t.modes.origin {
		line -= t.top
	}
	var last []byte
	if row := t.grid.row(y); t.grid.pendingWrap() { // only writing the last cell brings that about
		if x > 0 && row[x].Char == spacer {
			x--
		}
		last, _ = redrawRow(nil, t.table.pack(nil, row[x:]))
	}
	return append(fmt.Appendf(out, "\x1b[%d;%dH", line, x+1), last...)
}

func (t *Terminal) redrawModes(out []byte) []byte {
	for _, mode := range [...]int{modeCursorKeys, modeAutoWrap, modeCursorVisible, modeFocus, modeMouseSGR, modeBracketedPaste} {
		on, _ := t.privateMode(mode)
		out = appendMode(out, "?", mode, on)
	}
	if mouse := t.inputModes().Mouse; mouse != MouseOff {
		out = appendMode(out, "?", int(mouse), true)
	}
	out = appendMode(appendMode(out, "", modeInsert, t.modes.insert), "", modeNewline, t.modes.newline)
	out = fmt.Appendf(out, "\x1b[>4;%dm\x1b[%d q\x1b]2;%s\a", t.modes.otherKeys, t.shape, t.title)
	return t.charsets.redraw(AppendStyle(out, Style{}, t.pen, TrueColor))
}

func appendMode(out []byte, prefix string, mode int, on bool) []byte {
	final := 'l'
	if on {
		final = 'h'
	}
	return fmt.Appendf(out, "\x1b[%s%d%c", prefix, mode, final)
}

func (c charsets) redraw(out []byte) []byte {
	for i, drawing := range c.drawing {
		set := byte('B')
		if drawing {
			set = '0'
		}
		out = append(out, esc, byte('('+i), set)
	}
	return append(out, byte(0x0f-c.shift)) // SI or SO
}

func (p *parser) redraw(out []byte) []byte {
	seq := &p.seq
	switch p.state {
	case inText:
		return append(out, p.partial...)
	case inOSC:
		return append(append(out, "\x1b]"...), p.osc...)
	case inIgnoredString:
		return append(out, "\x1bP"...)
	case inEscape:
		out = append(out, esc)
	case inCSI:
		if out = append(out, "\x1b["...); seq.prefix != 0 {
			out = append(out, seq.prefix)
		}
		for i, value := range seq.params[:seq.count] {
			if seq.afterColon(i) {
				out = append(out, ':')
			} else if i > 0 {
				out = append(out, ';')
			}
			if value >= 0 {
				out = strconv.AppendInt(out, int64(value), 10)
			}
		}
	}
	if seq.malformed {
		return append(out, "  "...)
	} else if seq.intermediate != 0 {
		return append(out, seq.intermediate)
	}
	return out
}
