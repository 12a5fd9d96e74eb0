package link

import (
	"fmt"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/vt"
)

const (
	hints     = "Space tick  Tab complete or tick  Ctrl+A all  Enter save  Esc cancel"
	gap       = 2
	ageCols   = 5
	tickCols  = len("[x] ")
	leastPath = 16
)

// Draw implements dialog.Dialog.
func (p *picker) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	inside := dialog.Frame(screen, area, theme, "Link projects", hints, area.W, area.H)
	if p.list = (panes.Rect{}); inside.W <= 0 || inside.H <= 0 {
		return
	}
	top, rest := inside.SplitTop(1)
	status, rest := rest.SplitTop(min(1, rest.H-1))
	p.list = rest
	theme.Draw(screen, status, p.status(status.W, theme))
	layout := p.columns(inside.W)
	dialog.DrawList(screen, p.list, theme, len(p.matches), p.chosen, func(i int) paint.Line { return layout.line(p.matches[i], theme) })
	if len(p.matches) == 0 {
		const empty = "No projects were found in the histories of ggcoder, Claude Code, Codex or Gemini. Type a folder's path, such as ~/code/api, and press Tab."
		theme.Draw(screen, p.list, paint.Lines(paint.Paragraphs(empty, theme.Faint(), p.list.W))...)
	}
	p.field.Show(screen, top, theme, "Type to filter, or a path: ~/code/api, ./web")
}

func (p *picker) status(width int, theme paint.Theme) paint.Line {
	if p.warning != "" {
		return paint.Line{}.Add(p.warning, theme.In(theme.Red).With(vt.Bold))
	}
	counts := fmt.Sprintf(" %d ticked of %d", len(p.ticked()), len(p.entries))
	if len(p.matches) > p.list.H {
		counts += fmt.Sprintf(", row %d of %d", p.chosen+1, len(p.matches))
	}
	return paint.Spread(nil, paint.Line{}.Add(counts, theme.Faint()), width, '─', theme.Faint())
}

// columns are widths. They come from all entries, so that filtering moves nothing.
type columns struct{ name, path, note int }

func (p *picker) columns(width int) columns {
	c := columns{name: 12, note: len("typed")}
	for _, e := range p.entries {
		c.name, c.note = max(c.name, len(e.Name)), max(c.note, len(e.note()))
	}
	c.name, c.note = min(c.name, max(width/4, 12)), min(c.note, width/4)
	if c.path = width - tickCols - c.name - c.note - ageCols - 2*gap; c.path < leastPath {
		c.path, c.note = c.path+c.note, 0
	}
	return c
}

func (e *entry) note() string {
	switch {
	case e.Missing:
		return "missing"
	case len(e.Sources) == 0 && !e.Linked:
		return "typed"
	}
	names := make([]string, len(e.Sources))
	for i, source := range e.Sources {
		names[i] = string(source)
	}
	return strings.Join(names, " ")
}

func (c columns) line(e *entry, theme paint.Theme) paint.Line {
	if e.problem != nil {
		return paint.Line{}.Fill(tickCols, ' ', theme.Text()).Add(e.problem.Error(), theme.Faint())
	}
	age, noteStyle := "", theme.In(theme.Cyan)
	if e.LastUsed != nil {
		age = roster.Age(time.Since(*e.LastUsed))
	}
	if e.Missing {
		noteStyle = theme.In(theme.Red)
	}
	line := dialog.Tick(e.ticked, theme).Column(e.Name, c.name, theme.Text().With(vt.Bold))
	line = line.Fill(len(line)+gap, ' ', theme.Text())
	line = append(line, tail(e.path, c.path, theme.Faint()).Fill(c.path+gap, ' ', theme.Text())...)
	return line.Column(e.note(), c.note, noteStyle).Add(fmt.Sprintf("%*s", ageCols, age), theme.Faint())
}

// tail cuts a path from the left, since its end is what tells it from the others.
func tail(path string, width int, style vt.Style) paint.Line {
	line := paint.Line{}.Add(path, style)
	if len(line) <= width {
		return line
	} else if width < 2 {
		return nil
	}
	if line = line[len(line)-width+1:]; line[0].Width == 0 {
		line = line[1:]
	}
	return append(paint.Line{}.Add("…", style), line...)
}
