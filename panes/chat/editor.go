package chat

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	maxEditorRows = 8
	maxMenuRows   = 8
)

// Slash is a command in the / menu.
type Slash struct {
	Name    string
	Aliases []string
	Help    string
}

// Editor is where the user writes to the boss, or to a workflow.
type Editor struct {
	*tview.TextArea
	Commands []Slash
	// Hint is shown while the box is empty.
	Hint string
	// recalled counts how many prompts back the text is, or is 0 for the user's own.
	recalled int
	chosen   int
	// dismissed is the text for which Esc closed the menu.
	dismissed string
}

// NewEditor returns an editor that holds a draft.
func NewEditor(draft, hint string, commands []Slash) *Editor {
	return &Editor{TextArea: tview.NewTextArea().SetText(draft, true), Commands: commands, Hint: hint}
}

// Edit applies a key or a paste.
func (e *Editor) Edit(event keymap.Event) {
	before := e.GetText()
	dialog.EditLines(e, event)
	if e.GetText() != before {
		e.recalled, e.chosen = 0, 0
	}
}

// Set replaces the text.
func (e *Editor) Set(text string) {
	e.SetText(text, true)
	e.recalled, e.chosen, e.dismissed = 0, 0, ""
}

// Vertical is Up (-1) or Down (1). It moves in the menu, through earlier prompts
// while the box is empty or shows one, or else through the text.
func (e *Editor) Vertical(by int, prompts []string) {
	if menu := e.Menu(); len(menu) > 0 {
		e.chosen = (e.chosen + by + len(menu)) % len(menu)
		return
	}
	if e.recalled == 0 && e.GetTextLength() > 0 {
		e.Edit(keymap.Key{Code: map[int]rune{-1: keymap.Up, 1: keymap.Down}[by]})
		return
	}
	recalled := max(min(e.recalled-by, len(prompts)), 0)
	e.Set(append(slices.Clone(prompts), "")[len(prompts)-recalled])
	e.recalled, e.dismissed = recalled, e.GetText()
}

// Menu returns the commands that the text could become, best first.
func (e *Editor) Menu() []Slash {
	const longestName = 32
	if e.GetTextLength() > longestName {
		return nil
	}
	text := e.GetText()
	typed, isCommand := strings.CutPrefix(text, "/")
	if !isCommand || text == e.dismissed || strings.ContainsAny(typed, "\n/") {
		return nil
	}
	var exact, starts, holds []Slash
	for _, c := range e.Commands {
		switch {
		case c.Name == typed || slices.Contains(c.Aliases, typed):
			exact = append(exact, c)
		case strings.HasPrefix(c.Name, typed):
			starts = append(starts, c)
		case strings.Contains(c.Name, typed):
			holds = append(holds, c)
		}
	}
	return slices.Concat(exact, starts, holds)
}

// Complete puts the menu's choice in the box, and returns it.
func (e *Editor) Complete() (Slash, bool) {
	menu := e.Menu()
	if len(menu) == 0 {
		return Slash{}, false
	}
	choice := menu[min(e.chosen, len(menu)-1)]
	e.Set("/" + choice.Name + " ")
	e.dismissed = e.GetText()
	return choice, true
}

// CloseMenu reports whether a menu was open.
func (e *Editor) CloseMenu() bool {
	open := len(e.Menu()) > 0
	e.dismissed = e.GetText()
	return open
}

// Show draws the editor at the bottom of an area, with the menu and the footer,
// and returns what is left above.
func (e *Editor) Show(screen tcell.Screen, area panes.Rect, theme paint.Theme, scope string, footer paint.Line) panes.Rect {
	pill := paint.Line{}.Add(" ", theme.Text()).Add("["+scope+"]", theme.Badge(theme.Cyan)).Fit(area.W/2).Add(" > ", theme.In(theme.Purple))
	width := max(area.W-len(pill), 1)
	text := e.GetText()
	rows := len(paint.Paragraphs(text[:min(len(text), 4*maxEditorRows*width)]+" ", vt.Style{}, width))
	area, foot := area.SplitBottom(min(1, area.H-3))
	area, box := area.SplitBottom(min(rows, maxEditorRows, max(area.H/2, 1)))
	area, rule := area.SplitBottom(1)
	theme.Draw(screen, foot, footer)
	theme.Draw(screen, rule, paint.Line{}.Fill(rule.W, '─', theme.Faint()))
	theme.Draw(screen, box, pill)
	e.SetTextStyle(theme.Style(theme.Text())).SetSelectedStyle(theme.Style(theme.Badge(theme.Purple))).
		SetPlaceholder(e.Hint).SetPlaceholderStyle(theme.Style(theme.Faint())).
		SetBackgroundColor(theme.Color(theme.Background)).SetRect(box.X+len(pill), box.Y, width, box.H)
	if rows <= box.H { // it has grown since tview scrolled it
		e.SetOffset(0, 0)
	}
	dialog.DrawArea(screen, e.TextArea)

	menu := e.Menu()
	area, list := area.SplitBottom(min(len(menu), maxMenuRows))
	dialog.DrawList(screen, list, theme, len(menu), e.chosen, func(i int) paint.Line {
		return paint.Line{}.Column(" /"+menu[i].Name, 17, theme.In(theme.Cyan)).Add(menu[i].Help, theme.Faint())
	})
	return area
}
