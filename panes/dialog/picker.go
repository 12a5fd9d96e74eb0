package dialog

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
	"github.com/sahilm/fuzzy"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const pickerCols, pickerRows = 90, 16

// Item is a row of a picker.
type Item struct {
	// Text is what the filter matches.
	Text string
	Line paint.Line
	Then func()
	// Ticked is for a picker of several.
	Ticked bool
}

// Field is one line of text being typed.
type Field struct{ *tview.TextArea }

// NewField returns a field that has the cursor.
func NewField(text string) Field {
	field := Field{tview.NewTextArea().SetWrap(false).SetLabel("> ")}
	field.SetText(text, true).Focus(func(tview.Primitive) {})
	return field
}

// Edit applies a key or a paste.
func (f Field) Edit(event keymap.Event) {
	switch e := event.(type) {
	case keymap.Key:
		Press(f, e)
	case keymap.Paste:
		Paste(f, vt.Plain(strings.TrimRight(e.Text, "\r\n")))
	}
}

// Show draws the field.
func (f Field) Show(screen tcell.Screen, area panes.Rect, theme paint.Theme, placeholder string) {
	f.SetTextStyle(theme.Style(theme.Text())).SetLabelStyle(theme.Style(theme.In(theme.Purple))).
		SetPlaceholder(tview.Escape(placeholder)).SetPlaceholderStyle(theme.Style(theme.Faint())).
		SetBackgroundColor(theme.Color(theme.Background)).SetRect(area.X, area.Y, area.W, area.H)
	DrawArea(screen, f.TextArea)
}

// Picker is a field over a list that it filters. With no items it is a prompt.
type Picker struct {
	Title, Placeholder string
	Items              []Item
	// Typed, if set, takes the field's text when no item is chosen.
	Typed func(text string)
	// Start is the field's first text.
	Start string
	// Several, if set, lets Tab tick items. It takes those ticked, or else the chosen one.
	Several func([]Item)

	field   Field
	matches []Item
	chosen  int
	list    panes.Rect
}

// Filter returns the items that match, best first. An exact word beats all.
func Filter(items []Item, query string) []Item {
	if query = strings.TrimSpace(query); query == "" {
		return items
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text
	}
	var exact, rest []Item
	for _, match := range fuzzy.Find(query, texts) {
		if slices.Contains(strings.Fields(match.Str), query) {
			exact = append(exact, items[match.Index])
		} else {
			rest = append(rest, items[match.Index])
		}
	}
	return append(exact, rest...)
}

// Replace changes the items, and keeps the cursor on the one that it was on.
func (p *Picker) Replace(items []Item) {
	p.refresh()
	was, at := p.matches, p.chosen
	p.Items = items
	if p.refresh(); len(was) > 0 {
		p.chosen = max(slices.IndexFunc(p.matches, func(item Item) bool { return item.Text == was[at].Text }), 0)
	}
}

func (p *Picker) refresh() {
	if p.field.TextArea == nil {
		p.field = NewField(p.Start)
	}
	p.matches = Filter(p.Items, p.field.GetText())
	p.chosen = max(min(p.chosen, len(p.matches)-1), 0)
}

// Draw implements Dialog.
func (p *Picker) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	p.refresh()
	hints := "Enter accept  Esc cancel"
	if p.Several != nil {
		hints = "Tab tick several  " + hints
	}
	inside := Frame(screen, area, theme, p.Title, hints, pickerCols, 1+min(len(p.Items), pickerRows))
	var top panes.Rect
	top, p.list = inside.SplitTop(1)
	DrawList(screen, p.list, theme, len(p.matches), p.chosen, func(i int) paint.Line {
		if p.Several != nil {
			return append(Tick(p.matches[i].Ticked, theme), p.matches[i].Line...)
		}
		return p.matches[i].Line
	})
	p.field.Show(screen, top, theme, p.Placeholder)
}

// Tick is the box before a row that can be ticked.
func Tick(ticked bool, theme paint.Theme) paint.Line {
	if ticked {
		return paint.Line{}.Add("[x] ", theme.In(theme.Green))
	}
	return paint.Line{}.Add("[ ] ", theme.Faint())
}

// DrawList draws the page of a list that its chosen row is on. Only those rows are built.
func DrawList(screen tcell.Screen, area panes.Rect, theme paint.Theme, count, chosen int, row func(i int) paint.Line) {
	var lines []paint.Line
	for i := pageStart(chosen, area); i < count && len(lines) < area.H; i++ {
		line := row(i).Fit(area.W)
		if i == chosen {
			line = slices.Clone(line).Fill(area.W, ' ', theme.Text()).Restyle(theme.Highlight)
		}
		lines = append(lines, line)
	}
	theme.Draw(screen, area, lines...)
}

func pageStart(chosen int, area panes.Rect) int { return chosen - chosen%max(area.H, 1) }

// Handle implements Dialog.
func (p *Picker) Handle(event keymap.Event) (done bool, then func()) {
	p.refresh()
	if mouse, ok := event.(keymap.Mouse); ok && mouse.Action == keymap.Press && mouse.Button == keymap.LeftButton {
		if i := pageStart(p.chosen, p.list) + mouse.Y - p.list.Y; p.list.Contains(mouse.X, mouse.Y) && i < len(p.matches) {
			return true, p.accept(p.matches[i])
		}
	}
	switch step, text := Step(event, p.list.H), p.field.GetText(); {
	case Cancels(event):
		return true, nil
	case step != 0:
		p.chosen = max(p.chosen+step, 0)
	case p.Several != nil && event == keymap.Key{Code: keymap.Tab} && len(p.matches) > 0:
		item := &p.Items[slices.IndexFunc(p.Items, func(item Item) bool { return item.Text == p.matches[p.chosen].Text })]
		if item.Ticked, p.chosen = !item.Ticked, p.chosen+1; text != "" { // ready for the next name
			p.field, p.chosen = NewField(""), 0
		}
	case event != keymap.Key{Code: keymap.Enter}:
		if p.field.Edit(event); p.field.GetText() != text {
			p.chosen = 0
		}
	case len(p.matches) > 0:
		return true, p.accept(p.matches[p.chosen])
	case p.Typed != nil:
		return true, func() { p.Typed(text) }
	}
	return false, nil
}

func (p *Picker) accept(chosen Item) func() {
	if p.Several == nil {
		return chosen.Then
	}
	ticked := slices.DeleteFunc(slices.Clone(p.Items), func(item Item) bool { return !item.Ticked })
	if len(ticked) == 0 || p.field.GetText() != "" && !chosen.Ticked {
		ticked = append(ticked, chosen)
	}
	return func() { p.Several(ticked) }
}
