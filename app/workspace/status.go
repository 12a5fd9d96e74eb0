package workspace

import (
	"fmt"
	"slices"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/vt"
)

// tabLabel is where a tab's name stands in the status line.
type tabLabel struct {
	tab      panes.Tab
	from, to int
}

// status is the top line.
func (w *Workspace) status(r roster.Roster, width int) paint.Line {
	t := w.theme
	tabs := w.tabLine(width * 2 / 5)
	right := slices.Concat(paint.Line{}.Add(w.onAir()+"  ", t.Faint()), tabs)
	first := len(right) - len(tabs)
	right = right.Add("  "+r.Now.Format("15:04")+" ", t.Faint())
	for i := range w.tabs {
		w.tabs[i].from += width - len(right) + first
		w.tabs[i].to += width - len(right) + first
	}
	return r.Status(w.title(), right, width)
}

// tabLine names the tabs, and marks those on which someone needs the user. With too little room it only counts them.
func (w *Workspace) tabLine(room int) (line paint.Line) {
	t, l := w.theme, w.layout
	if w.tabs = nil; len(l.Tabs) == 0 || len(l.Tabs) == 1 && l.Tabs[0].Name == "" {
		return nil
	}
	needy := attention.Agents(attention.Urgent(w.waiting))
	for i, tab := range l.Tabs {
		name, style := w.tabName(tab), t.Faint()
		if others := len(slices.DeleteFunc(tab.Root.Names(), func(name agents.Name) bool { return name == agents.BossName })) - 1; others > 0 && tab.Name == "" && tab.Crew == "" {
			name += fmt.Sprintf(" +%d", others)
		}
		if i == l.Current {
			style = t.Highlight(t.Text().With(vt.Bold))
		} else if slices.ContainsFunc(needy, func(name agents.Name) bool { return name != agents.BossName && tab.Root.Has(name) }) {
			name, style = "! "+name, t.In(t.Red)
		}
		from := len(line)
		line = line.Add(" "+name+" ", style)
		w.tabs = append(w.tabs, tabLabel{tab, from, len(line)})
	}
	if len(line) > room {
		w.tabs = nil
		return paint.Line{}.Add(fmt.Sprintf("%s: tab %d of %d", w.tabName(l.Tabs[l.Current]), l.Current+1, len(l.Tabs)), t.Faint())
	}
	return line
}

func (w *Workspace) clickStatus(x int) {
	for _, label := range w.tabs {
		if x >= label.from && x < label.to {
			w.goToTab(label.tab)
		}
	}
}

func (w *Workspace) title() string {
	title := "ggboss"
	if name := w.call.Place.Name; name != "main" {
		title += " " + name
	}
	if b := w.shared.host.Boss(); b != nil && b.Label() != "" {
		title += ": " + b.Label()
	}
	return title
}
