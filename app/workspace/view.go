package workspace

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command"
	"ggboss/panes/dialog"
)

// Focus implements command.View.
func (w *Workspace) Focus(target command.Focus) error {
	name, err := w.find(target)
	if err == nil && name != "" {
		w.focus(name)
	}
	return err
}

func (w *Workspace) find(target command.Focus) (agents.Name, error) {
	after := func(list []*agents.Agent, by int) agents.Name {
		i := slices.IndexFunc(list, func(a *agents.Agent) bool { return a.Name == w.view.Focus })
		return list[(i+by+len(list))%len(list)].Name
	}
	var needy []*agents.Agent
	for _, name := range attention.Agents(attention.Urgent(w.waiting)) {
		if agent := w.team.Agent(name); agent != nil {
			needy = append(needy, agent)
		}
	}
	switch {
	case len(w.team.Agents) == 0:
		return "", errors.New("there are no agents")
	case target.Needy && len(needy) == 0:
		w.tell("Nobody needs you.")
		return "", nil
	case target.Needy:
		return after(needy, 1), nil
	case target.Step == "next" || target.Step == "previous":
		return after(w.team.Agents, map[string]int{"next": 1, "previous": -1}[target.Step]), nil
	case target.Step == "last" && w.team.Agent(w.previous) != nil:
		return w.previous, nil
	case target.Step != "":
		name, _ := w.layout.Neighbor(w.view.Focus, map[string]int{"left": -1, "right": 1}[target.Step], map[string]int{"up": -1, "down": 1}[target.Step])
		return name, nil
	}
	for _, agent := range w.team.Agents {
		if strconv.Itoa(agent.Number) == target.Agent {
			return agent.Name, nil
		}
	}
	if w.team.Agent(agents.Name(target.Agent)) == nil {
		return "", errors.New("there is no agent " + target.Agent)
	}
	return agents.Name(target.Agent), nil
}

// Toggle implements command.View.
func (w *Workspace) Toggle(what string) {
	switch {
	case what == "zoom":
		w.view.Zoom = !w.view.Zoom
	case what == "layout":
		w.view.Stage, w.view.Zoom = !w.view.Stage, false
	case w.layout.Single: // there is no room for a column, so the list takes the screen
		w.dialog = w.goTo()
	default:
		if w.view.HideColumn = !w.view.HideColumn; w.view.HideColumn && w.view.Staged != "" {
			w.focus(w.view.Staged)
		}
	}
}

// Redraw implements command.View.
func (w *Workspace) Redraw() {
	w.canvas.Reset(w.remote.size)
	w.arrange()
}

// Detach implements command.View.
func (w *Workspace) Detach(suspend bool) {
	w.closing = true // keys that follow are the shell's, not an agent's
	w.end(leaving{suspend: suspend})
}

// Reopen implements command.View.
func (w *Workspace) Reopen(argv ...string) {
	w.closing = true
	w.end(leaving{then: argv})
}

// Quit implements command.View.
func (w *Workspace) Quit() {
	stop := func() {
		w.later(func(context.Context) {
			if err := w.shared.host.Stop(command.KeepLog); err != nil {
				w.shared.log.Error("stop the team", "error", err)
			}
		})
	}
	var busy []string
	for _, agent := range w.team.Agents {
		if agent.Busy() {
			busy = append(busy, string(agent.Name))
		}
	}
	if len(busy) == 0 {
		stop()
		return
	}
	w.dialog = &dialog.Question{Title: "Detach or stop?", Text: "Still working: " + strings.Join(busy, ", ") + ".", Options: []dialog.Option{
		{Key: 'd', Label: "detach, and leave them running", Then: func() { w.Detach(false) }},
		{Key: 's', Label: "stop them all and exit", Then: stop},
	}}
}
