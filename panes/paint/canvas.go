package paint

import (
	"slices"

	"github.com/clipperhouse/displaywidth"
	"github.com/gdamore/tcell/v2"

	"ggboss/panes"
	"ggboss/vt"
)

// Canvas is the tcell.Screen that tview draws on. tview blanks every cell before
// it draws, which would make tcell send the whole screen each time, so Show
// forwards only what has really changed. Cells left open are the Writer's.
type Canvas struct {
	tcell.Screen
	Writer      Writer
	size        vt.Size
	back, front []chromeCell
	styles      []tcell.Style
	// Cursor is where the widget that has the focus wants it.
	Cursor vt.Cursor
}

type chromeCell struct {
	text  string
	style int32 // an index into styles, since a tcell.Style is large
	// layer is the one of the Writer that it is left open to, or 0.
	layer Layer
}

// Layer keeps a pane from drawing where a pop-up lies over it.
type Layer uint8

// The layers.
const (
	Tiled Layer = 1 + iota
	Floating
)

// NewCanvas wraps a screen.
func NewCanvas(screen tcell.Screen, depth vt.Depth) *Canvas {
	c := &Canvas{Screen: screen, styles: []tcell.Style{tcell.StyleDefault}}
	c.Writer = Writer{canvas: c, depth: depth, Layer: Tiled}
	return c
}

// Reset takes the terminal's size, and forgets all that it shows.
func (c *Canvas) Reset(size vt.Size) {
	c.size, c.back, c.front = size, make([]chromeCell, size.Cols*size.Rows), nil
	c.Writer.shown = make([]vt.Cell, len(c.back))
}

// Size implements tcell.Screen.
func (c *Canvas) Size() (width, height int) { return c.size.Cols, c.size.Rows }

// Clear implements tcell.Screen.
func (c *Canvas) Clear() {
	for i := range c.back {
		c.back[i] = chromeCell{text: " "}
	}
	c.Cursor = vt.Cursor{}
}

func (c *Canvas) at(x, y int) *chromeCell {
	if x < 0 || y < 0 || x >= c.size.Cols || y >= c.size.Rows {
		return &chromeCell{text: " "}
	}
	return &c.back[y*c.size.Cols+x]
}

// Open leaves an area to the Writer, but for whatever is drawn over it afterwards.
func (c *Canvas) Open(area panes.Rect, layer Layer) {
	for y := range area.H {
		for x := range area.W {
			*c.at(area.X+x, area.Y+y) = chromeCell{layer: layer}
		}
	}
}

// Put implements tcell.Screen, for one character.
func (c *Canvas) Put(x, y int, text string, pen tcell.Style) (rest string, width int) {
	style := c.at(x-1, y).style
	if c.styles[style] != pen {
		if style = int32(slices.Index(c.styles, pen)); style < 0 { // a theme makes a few dozen
			style, c.styles = int32(len(c.styles)), append(c.styles, pen)
		}
	}
	if left := c.at(x-1, y); len(left.text) > 1 && displaywidth.String(left.text) > 1 {
		left.text = " " // or it would hide this cell
	}
	*c.at(x, y) = chromeCell{text: text, style: style}
	if width = 1; len(text) > 1 && displaywidth.String(text) > 1 {
		*c.at(x+1, y), width = chromeCell{text: " ", style: style}, 2
	}
	return "", width
}

// SetContent implements tcell.Screen. tview fills a wide character's right half first.
func (c *Canvas) SetContent(x, y int, primary rune, combining []rune, style tcell.Style) {
	text := " "
	if primary > ' ' {
		text = vt.Plain(string(primary) + string(combining))
	}
	c.Put(x, y, text, style)
}

// GetContent implements tcell.Screen, as far as tview needs: it reads backgrounds.
func (c *Canvas) GetContent(x, y int) (primary rune, combining []rune, style tcell.Style, width int) {
	cell := c.at(x, y)
	return []rune(cell.text + " ")[0], nil, c.styles[cell.style], 1
}

// ShowCursor implements tcell.Screen.
func (c *Canvas) ShowCursor(x, y int) { c.Cursor = vt.Cursor{X: x, Y: y, Visible: x >= 0 && y >= 0} }

// HideCursor implements tcell.Screen.
func (c *Canvas) HideCursor() { c.Cursor = vt.Cursor{} }

// Show implements tcell.Screen.
func (c *Canvas) Show() {
	if slices.Equal(c.back, c.front) {
		return
	}
	fresh := c.front == nil
	if fresh {
		if cols, rows := c.Screen.Size(); cols != c.size.Cols || rows != c.size.Rows {
			c.Screen.Clear() // a new size drops the locks, and Sync would draw the old cells
		}
		c.LockRegion(0, 0, c.size.Cols, c.size.Rows, true)
		c.Sync() // takes the new size, and clears the terminal
		c.front = make([]chromeCell, len(c.back))
	}
	for i, cell := range c.back {
		if cell == c.front[i] {
			continue
		}
		x, y := i%c.size.Cols, i/c.size.Cols
		isOpen := cell.layer != 0
		if fresh || cell.layer != c.front[i].layer {
			c.LockRegion(x, y, 1, 1, isOpen)
			c.Writer.shown[i] = vt.Cell{Width: -1} // unlike any
		}
		if c.front[i] = cell; isOpen && fresh {
			c.Writer.shown[i] = vt.Blank(vt.Style{})
		}
		if isOpen {
			cell.text = " " // tcell skips the cell after a wide character, even a locked one
		}
		c.Screen.Put(x, y, cell.text, c.styles[cell.style])
	}
	c.Screen.Show()
	c.Writer.lost()
}
