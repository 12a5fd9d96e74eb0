package dialog

import (
	"slices"

	"github.com/gdamore/tcell/v2"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// Page is text to read.
type Page struct {
	Title string
	// Lines lays the text out for a width.
	Lines func(theme paint.Theme, width int) []paint.Line

	top, height int
}

// NewPage returns a page that shows text as it is.
func NewPage(title, text string) *Page {
	text = vt.PlainLines(text)
	return &Page{Title: title, Lines: func(theme paint.Theme, width int) []paint.Line {
		return paint.Lines(paint.Paragraphs(text, theme.Text(), width))
	}}
}

// Draw implements Dialog.
func (p *Page) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	const leastCols = 40
	lines := p.Lines(theme, area.W-4)
	widest := slices.MaxFunc(lines, func(a, b paint.Line) int { return len(a) - len(b) })
	inside := Frame(screen, area, theme, p.Title, "j k scroll  Esc close", max(len(widest), leastCols), len(lines))
	p.top, p.height = max(min(p.top, len(lines)-inside.H), 0), inside.H
	theme.Draw(screen, inside, lines[p.top:]...)
}

// Handle implements Dialog.
func (p *Page) Handle(event keymap.Event) (done bool, then func()) {
	p.top = max(p.top+ViStep(event, p.height), 0)
	return Cancels(event) || event == keymap.Key{Code: 'q'} || event == keymap.Key{Code: keymap.Enter}, nil
}
