// Package dialog is what draws over the panes: a picker, a question and a page of text.
package dialog

import (
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// Dialog has the keyboard while it is open.
type Dialog interface {
	// Draw draws the dialog somewhere inside an area.
	Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme)
	// Handle takes an event. It reports whether the dialog is done, and what to do once it is closed.
	Handle(event keymap.Event) (done bool, then func())
}

// Cancels reports whether an event is one of the keys that close any dialog.
func Cancels(event keymap.Event) bool {
	return event == keymap.Key{Code: keymap.Escape} || event == keymap.Key{Code: 'c', Mods: keymap.Ctrl}
}

// Step returns how many rows a key or the wheel moves in a list.
func Step(event keymap.Event, page int) int {
	if mouse, isMouse := event.(keymap.Mouse); isMouse {
		return map[keymap.Button]int{keymap.WheelUp: -1, keymap.WheelDown: 1}[mouse.Button]
	}
	key, _ := event.(keymap.Key)
	return map[keymap.Key]int{
		{Code: keymap.Up}: -1, {Code: 'p', Mods: keymap.Ctrl}: -1, {Code: keymap.PageUp}: -page,
		{Code: keymap.Down}: 1, {Code: 'n', Mods: keymap.Ctrl}: 1, {Code: keymap.PageDown}: page,
	}[key]
}

// ViStep is Step for a list with no text field, where j and k move too.
func ViStep(event keymap.Event, page int) int {
	key, _ := event.(keymap.Key)
	return Step(event, page) + map[keymap.Key]int{{Code: 'k'}: -1, {Code: 'j'}: 1}[key.Latin()]
}

// Frame draws a box with room for at most cols by rows, centred in an area, and
// returns its inside.
func Frame(screen tcell.Screen, area panes.Rect, theme paint.Theme, title, hints string, cols, rows int) panes.Rect {
	outer := panes.Rect{W: min(cols+4, area.W), H: min(rows+2, area.H)}
	outer.X, outer.Y = area.X+(area.W-outer.W)/2, area.Y+(area.H-outer.H)/3
	box := tview.NewBox().SetBorder(true).SetBorderPadding(0, 0, 1, 1).SetBackgroundColor(theme.Color(theme.Background))
	box.SetBorderStyle(theme.Style(theme.In(theme.Purple))).SetRect(outer.X, outer.Y, outer.W, outer.H)
	box.Draw(screen)
	label := func(y int, text string, style vt.Style) { // not the box's own title, which would read tags in it
		if line := (paint.Line{}).Add(" "+text+" ", style).Fit(outer.W - 4); text != "" {
			theme.Draw(screen, panes.Rect{X: outer.X + 2, Y: y, W: len(line), H: 1}, line)
		}
	}
	label(outer.Y, title, theme.In(theme.Purple).With(vt.Bold))
	label(outer.Y+outer.H-1, hints, theme.Faint())
	x, y, w, h := box.GetInnerRect()
	return panes.Rect{X: x, Y: y, W: w, H: h}
}

// Option is an answer to a Question, and the letter that gives it.
type Option struct {
	Key   rune
	Label string
	Then  func()
}

// Question waits for one of a few letters. Enter picks nothing, so that typing
// ahead cannot answer it.
type Question struct {
	Title, Text string
	Options     []Option
}

// Draw implements Dialog.
func (q *Question) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	cols := min(64, area.W-4)
	lines := append(paint.Lines(paint.Paragraphs(q.Text, theme.Text(), cols)), nil)
	for _, option := range q.Options {
		lines = append(lines, paint.Line{}.Add(" "+string(option.Key)+" ", theme.Badge(theme.Purple)).Add(" "+option.Label, theme.Text()))
	}
	theme.Draw(screen, Frame(screen, area, theme, q.Title, "Esc cancel", cols, len(lines)), lines...)
}

// Handle implements Dialog.
func (q *Question) Handle(event keymap.Event) (done bool, then func()) {
	key, _ := event.(keymap.Key)
	for _, option := range q.Options {
		if key.Latin() == (keymap.Key{Code: option.Key}) {
			return true, option.Then
		}
	}
	return Cancels(event), nil
}

// Travel is how many rows an action moves in a list. For any other action it is 0.
func Travel(action string, page, length int) int {
	return map[string]int{"up": -1, "down": 1, "page-up": -page, "page-down": page, "top": -length, "bottom": length}[action]
}
