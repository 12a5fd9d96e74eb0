package paint

import (
	"strconv"
	"unicode/utf8"

	"ggboss/panes"
	"ggboss/vt"
)

const (
	// From these lengths on, a sequence is shorter than the text that it stands for.
	worthErasing = 8
	worthJumping = 4
	// A frame this small reaches the terminal in one piece and needs no bracketing.
	smallFrame = 64
)

// Writer draws panes' cells as ANSI, in the areas that the canvas leaves open.
// tcell would scan the whole screen for each echoed key. Only cells are written,
// so no byte of a pane's own output reaches the terminal.
type Writer struct {
	// Layer is the one whose cells it draws.
	Layer Layer

	canvas *Canvas
	depth  vt.Depth
	shown  []vt.Cell

	out    []byte
	pen    vt.Style
	x, y   int // where the terminal's cursor is; x is -1 if unknown
	cursor vt.Cursor
}

// lost notes that tcell has drawn. It leaves its own pen, and the cursor hidden.
func (w *Writer) lost() {
	w.out = append(w.out, "\x1b[m"...)
	w.pen, w.x, w.cursor.Visible = vt.Style{}, -1, false
}

// Rows draws rows from the top of an area, and blanks the rest of it.
func (w *Writer) Rows(area panes.Rect, rows []vt.Row, fill vt.Style) {
	for y := range area.H {
		var cells []vt.Cell
		if y < len(rows) {
			cells = rows[y].Cells
		}
		w.Row(area, y, cells, fill)
	}
}

// Row draws row y of an area, where it differs from what is shown.
func (w *Writer) Row(area panes.Rect, y int, cells []vt.Cell, fill vt.Style) {
	y += area.Y
	start := y*w.canvas.size.Cols + area.X
	shown, chrome := w.shown[start:start+area.W], w.canvas.front[start:start+area.W]
	cells, blank := cells[:min(len(cells), area.W)], vt.Blank(fill)
	for x := 0; x < area.W; x++ {
		cell := &blank
		if x < len(cells) {
			cell = &cells[x]
		}
		if cell.Rune == 0 || cell.Width == 2 && (x+1 == area.W || chrome[x+1].layer != w.Layer) {
			half := vt.Blank(cell.Style) // of a character that an edge cuts
			cell = &half
		}
		changed := chrome[x].layer == w.Layer && *cell != shown[x]
		if changed {
			w.moveAlong(area.X+x, y, shown[:x], chrome[:x])
			if n := w.erasable(cells, x, area.W, chrome, fill); n >= worthErasing {
				w.setPen(vt.Style{})
				w.out = appendCSI(w.out, n, 'X')
				for range n {
					shown[x], x = vt.Blank(vt.Style{}), x+1
				}
				x--
				continue
			}
			w.put(cell)
			shown[x] = *cell
		}
		if cell.Width == 2 && chrome[x].layer == w.Layer {
			x++
			shown[x] = vt.Cell{}
		}
	}
}

// erasable counts the plain blank cells from x on.
func (w *Writer) erasable(cells []vt.Cell, x, width int, chrome []chromeCell, fill vt.Style) int {
	end, blank := x, vt.Blank(vt.Style{})
	for end < width && chrome[end].layer == w.Layer && (end < len(cells) && cells[end] == blank || end >= len(cells) && fill == blank.Style) {
		end++
	}
	return end - x
}

// moveAlong goes to a cell. A short gap of plain text is cheaper to write again.
func (w *Writer) moveAlong(x, y int, before []vt.Cell, chrome []chromeCell) {
	if gap := x - w.x; y == w.y && w.x >= 0 && gap > 0 && gap < worthJumping && gap <= len(before) {
		for i := len(before) - gap; i < len(before); i++ {
			cell := &before[i]
			if chrome[i].layer != w.Layer || cell.Style != w.pen || cell.Rune < ' ' || cell.Rune >= utf8.RuneSelf || cell.Cluster != (vt.Interned{}) {
				break
			}
			w.put(cell)
		}
	}
	w.moveTo(x, y)
}

func (w *Writer) moveTo(x, y int) {
	switch {
	case y == w.y && x == w.x:
	case y == w.y && w.x >= 0:
		w.out = appendCSI(w.out, x+1, 'G')
	default:
		w.out = append(strconv.AppendInt(appendCSI(w.out, y+1, ';'), int64(x+1), 10), 'H')
	}
	w.x, w.y = x, y
}

func appendCSI(out []byte, n int, final byte) []byte {
	return append(strconv.AppendInt(append(out, "\x1b["...), int64(n), 10), final)
}

func (w *Writer) setPen(style vt.Style) {
	if style != w.pen {
		w.out, w.pen = vt.AppendStyle(w.out, w.pen, style, w.depth), style
	}
}

func (w *Writer) put(cell *vt.Cell) {
	w.setPen(cell.Style)
	// Terminals differ on the width of emoji and clusters. Erasing first and
	// moving afterwards keeps a disagreement from shifting anything else.
	r := cell.Rune
	agreed := cell.Cluster == vt.Interned{} && (r < 0x530 || r >= 0x2500 && r < 0x25a0 || r >= 0x3041 && r < 0xd7a4)
	if !agreed && cell.Width == 2 {
		w.out = append(w.out, "\x1b[2X"...)
	}
	w.out = cell.AppendText(w.out)
	if w.x += int(cell.Width); !agreed || w.x >= w.canvas.size.Cols {
		w.x = -1
	}
}

// Finish places the cursor, and appends the whole frame to out.
func (w *Writer) Finish(out []byte, cursor vt.Cursor) []byte {
	w.setPen(vt.Style{})
	large := len(w.out) > smallFrame
	if large {
		out = append(out, "\x1b[?2026h"...)
	}
	if w.cursor.Visible && (large || !cursor.Visible) {
		out, w.cursor.Visible = append(out, "\x1b[?25l"...), false
	}
	// A hidden cursor is placed too, since input methods open their window there.
	if len(w.out) > 0 || cursor != w.cursor {
		w.moveTo(cursor.X, cursor.Y)
	}
	if cursor.Shape != w.cursor.Shape {
		w.out = append(appendCSI(w.out, int(cursor.Shape), ' '), 'q')
	}
	if cursor.Visible && !w.cursor.Visible {
		w.out = append(w.out, "\x1b[?25h"...)
	}
	if out = append(out, w.out...); large {
		out = append(out, "\x1b[?2026l"...)
	}
	w.out, w.cursor = w.out[:0], cursor
	return out
}
