package workspace

import (
	"errors"
	"os"
	"strings"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/terminal"
)

const hitsPerPane = 100

var errNoMatch = errors.New("no match")

// Scroll implements command.View.
func (w *Workspace) Scroll(action string) error {
	b := w.focused()
	if b.name == "" || b.tool != nil {
		return errors.New("there is no pane to scroll")
	}
	r := w.freeze(b)
	r.Keyed = true
	switch action {
	case "up", "down", "left", "right":
		r.Move(map[string]int{"left": -1, "right": 1}[action], map[string]int{"up": -1, "down": 1}[action])
	case "word", "word-back":
		r.MoveByWord(action == "word")
	case "line-start", "line-end":
		r.MoveInLine(action == "line-end")
	case "page-up", "page-down":
		r.Page(map[string]int{"page-up": -1, "page-down": 1}[action])
	case "top", "bottom":
		r.MoveToEdge(action == "bottom")
	case "select", "select-line":
		r.Select(action == "select-line")
	case "search":
		w.dialog = &dialog.Picker{Title: "Search " + string(b.name), Placeholder: "with no capital, case is ignored", Typed: func(query string) {
			if !r.Search(query) {
				w.complain(errNoMatch)
			}
		}}
	case "match", "match-back":
		if !r.NextMatch(action == "match-back") {
			return errNoMatch
		}
	case "copy":
		w.copySelection(b)
		b.reader = nil
	case "leave":
		b.reader = nil
	}
	return nil
}

// searchAll lists the lines of every pane that hold a query, and goes to the one picked.
func (w *Workspace) searchAll(query string) {
	var items []dialog.Item
	for _, agent := range w.team.Agents {
		text := w.histories(max(w.layout.Status.W, 40)).Of(agent)
		for nth, hit := range terminal.Find(text, query, hitsPerPane) {
			line := paint.Line{}.Column(string(agent.Name), 12, w.theme.In(w.theme.Cyan)).Add(" "+strings.TrimSpace(hit.Text), w.theme.Text())
			items = append(items, dialog.Item{Text: string(agent.Name) + " " + hit.Text, Line: line, Then: func() {
				// Showing the pane may rewrap it, so the line is found again by its place among the hits.
				w.focus(agent.Name)
				b := w.focused()
				b.reader = nil
				w.freeze(b).Keyed = true
				b.reader.SearchLine(query, nth)
			}})
		}
	}
	if w.dialog = (&dialog.Picker{Title: "Lines with " + query, Placeholder: "filter", Items: items}); len(items) == 0 {
		w.dialog = nil
		w.complain(errNoMatch)
	}
}

// openHistory shows all that a pane has said in the user's editor, which gets a copy.
func (w *Workspace) openHistory() error {
	const wide = 200
	agent := w.team.Agent(w.view.Focus)
	if agent == nil {
		return errors.New("go to the pane whose history you want to open")
	}
	path := w.call.Place.Path("history-" + string(agent.Name) + ".txt")
	if err := os.WriteFile(path, []byte(terminal.Plain(w.histories(wide).Of(agent))), 0o600); err != nil {
		return err
	}
	launch := agentcmd.Launching{Dir: w.call.Place.Path(), Args: w.call.Env.Editing(path), Showing: agents.Showing{Floats: true, Closes: agents.OnSuccess}}
	w.startPane(w.freeName("history"), launch)
	return nil
}
