package vt

import (
	"reflect"
	"strconv"

	"github.com/hinshun/vt10x"
)

// glyph is vt10x's cell. Char holds a rune or one of the negative marks in
// table.go, and FG holds a style id: vt10x never sees an SGR.
type glyph = vt10x.Glyph

// Private bits of the pinned vt10x; TestGridMatchesVT10x guards them.
const (
	pendingWrapBit = 2  // Cursor.State
	softWrapBit    = 64 // Glyph.Mode, on a row's last cell
)

// grid is the only code that imports vt10x or reaches inside it. vt10x
// allocates for every rune that it parses, so text and cursor moves are stored
// directly, and it is sent erasing, scrolling, tabs, the screen swap and modes.
type grid struct {
	term vt10x.Terminal
	// Pointers to fields, because the slices change on a swap or a resize.
	shown, hidden *[][]glyph
	cursor        *vt10x.Cursor
	tabs          *[]bool
	scratch       []byte
}

func newGrid(size Size) grid {
	term := vt10x.New(vt10x.WithSize(size.Cols, size.Rows))
	state := reflect.ValueOf(term).Elem().FieldByName("State").Elem()
	return grid{
		term:   term,
		shown:  (*[][]glyph)(state.FieldByName("lines").Addr().UnsafePointer()),
		hidden: (*[][]glyph)(state.FieldByName("altLines").Addr().UnsafePointer()),
		cursor: (*vt10x.Cursor)(state.FieldByName("cur").Addr().UnsafePointer()),
		tabs:   (*[]bool)(state.FieldByName("tabs").Addr().UnsafePointer()),
	}
}

func newGlyph(char rune, id styleID) glyph {
	return glyph{Char: char, FG: vt10x.DefaultFG | vt10x.Color(id), BG: vt10x.DefaultBG}
}

func styleOf(g glyph) styleID { return styleID(g.FG & 0xffffff) }

func isBlank(g glyph) bool { return g.Char == ' ' && styleOf(g) == 0 }

func softWrapped(row []glyph) bool { return row[len(row)-1].Mode&softWrapBit != 0 }

func markSoftWrapped(row []glyph) { row[len(row)-1].Mode |= softWrapBit }

func (g *grid) row(y int) []glyph { return (*g.shown)[y] }

func (g *grid) place(x, y int) {
	g.cursor.X, g.cursor.Y = x, y
	g.cursor.State &^= pendingWrapBit
}

func (g *grid) pendingWrap() bool { return g.cursor.State&pendingWrapBit != 0 }

func (g *grid) setPendingWrap() { g.cursor.State |= pendingWrapBit }

// eraseWith sets the style of the cells that vt10x blanks.
func (g *grid) eraseWith(id styleID) { g.cursor.Attr = newGlyph(' ', id) }

func (g *grid) send(sequence string) {
	g.scratch = append(g.scratch[:0], sequence...)
	_, _ = g.term.Write(g.scratch) // it reads from memory and cannot fail
}

// csi sends a sequence with one count. vt10x panics or hangs on counts outside
// 1..size, so callers clamp them.
func (g *grid) csi(count int, final byte) {
	g.scratch = append(strconv.AppendInt(append(g.scratch[:0], "\x1b["...), int64(count), 10), final)
	_, _ = g.term.Write(g.scratch)
}

func (g *grid) setMargins(top, bottom int) {
	g.send("\x1b[" + strconv.Itoa(top+1) + ";" + strconv.Itoa(bottom+1) + "r")
}

func (g *grid) setMode(mode int, on bool) {
	final := "l"
	if on {
		final = "h"
	}
	g.send("\x1b[?" + strconv.Itoa(mode) + final)
}

func (g *grid) resize(size Size) { g.term.Resize(size.Cols, size.Rows) }

func (g *grid) autoWrap() bool { return g.term.Mode()&vt10x.ModeWrap != 0 }

func (g *grid) alternate() bool { return g.term.Mode()&vt10x.ModeAltScreen != 0 }

// mode reports a private mode that vt10x keeps, and whether it is one.
func (g *grid) mode(mode int) (on, kept bool) {
	var flag vt10x.ModeFlag
	switch mode {
	case modeCursorKeys:
		flag = vt10x.ModeAppCursor
	case modeAutoWrap:
		flag = vt10x.ModeWrap
	case int(MousePresses):
		flag = vt10x.ModeMouseX10
	case int(MouseButtons):
		flag = vt10x.ModeMouseButton
	case int(MouseDrags):
		flag = vt10x.ModeMouseMotion
	case int(MouseMotion):
		flag = vt10x.ModeMouseMany
	case modeFocus:
		flag = vt10x.ModeFocus
	case modeMouseSGR:
		flag = vt10x.ModeMouseSgr
	case modeCursorVisible:
		return g.term.CursorVisible(), true
	default:
		return false, false
	}
	return g.term.Mode()&flag != 0, true
}
