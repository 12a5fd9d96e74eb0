package dialog

import (
	"crypto/sha256"
	"fmt"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/paint"
)

// Writer takes text that may have several lines.
type Writer struct {
	title, placeholder string
	// quote is shown above the text, and is not part of it.
	quote string
	area  *tview.TextArea
	done  func(text string)

	drafts Drafts
	key    string
}

// Drafts has the text of the writers that were left with neither Enter nor Esc.
type Drafts map[string]string

// NewWriter returns a writer that starts with some text.
func NewWriter(title, placeholder, quote, text string, done func(text string)) *Writer {
	w := &Writer{title: title, placeholder: placeholder, quote: quote, done: done, drafts: Drafts{}}
	w.area = tview.NewTextArea().SetLabel("> ").SetText(text, true)
	w.area.Focus(func(tview.Primitive) {})
	return w
}

// KeepIn has it keep its text in some drafts, and go on from the one that it has there. about tells it from others with its title.
func (w *Writer) KeepIn(drafts Drafts, about string) *Writer {
	w.drafts, w.key = drafts, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, about, w.title, w.area.GetText())))
	if draft := drafts[w.key]; draft != "" {
		w.area.SetText(draft, true)
	}
	return w
}

// Draw implements Dialog.
func (w *Writer) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	const textRows, quoteRows = 6, 6
	var quoted []paint.Line
	if cols := min(pickerCols, area.W-4) - 2; w.quote != "" {
		rows, bar := paint.Paragraphs(w.quote[:min(len(w.quote), 4*quoteRows*pickerCols)], theme.Faint(), cols), paint.Line{}.Add("▎ ", theme.Faint())
		quoted = append(paint.Lines(paint.Indent(rows[:min(len(rows), quoteRows)], bar, bar)), nil)
	}
	inside := Frame(screen, area, theme, w.title, "Enter accept  Ctrl-j new line  Esc cancel", pickerCols, len(quoted)+textRows)
	above, box := inside.SplitTop(min(len(quoted), inside.H-1))
	theme.Draw(screen, above, quoted...)
	Field{w.area}.Show(screen, box, theme, w.placeholder)
}

// Handle implements Dialog.
func (w *Writer) Handle(event keymap.Event) (done bool, then func()) {
	switch event {
	case keymap.Key{Code: keymap.Enter}:
		delete(w.drafts, w.key)
		return true, func() { w.done(w.area.GetText()) }
	case keymap.Key{Code: keymap.Enter, Mods: keymap.Shift}, keymap.Key{Code: keymap.Enter, Mods: keymap.Alt}, keymap.Key{Code: 'j', Mods: keymap.Ctrl}:
		event = keymap.Paste{Text: "\n"}
	}
	if Cancels(event) {
		delete(w.drafts, w.key)
		return true, nil
	}
	EditLines(w.area, event)
	w.drafts[w.key] = w.area.GetText()
	return false, nil
}
