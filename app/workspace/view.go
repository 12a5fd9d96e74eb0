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
	"ggboss/panes"
	"ggboss/panes/dialog"
)

// Focus implements command.View.
func (w *Workspace) Focus(target command.Focus) error {
	name, err := w.find(target)
	if err == nil && w.exists(name) {
		w.focus(name)
	}
	if target.Needy && name != "" && !w.asksInItsPane(name) {
		w.openInbox().Choose(name)
	}
	return err
}

// asksInItsPane reports whether an agent's own screen shows what it needs.
func (w *Workspace) asksInItsPane(name agents.Name) bool {
	agent := w.team.Agent(name)
	return agent != nil && (agent.State.NeedsUser() || agent.State.Ended())
}

func (w *Workspace) find(target command.Focus) (agents.Name, error) {
	after := func(list []agents.Name, by int) agents.Name {
		return list[(max(slices.Index(list, w.view.Focus), min(-by, 0))+by+len(list))%len(list)]
	}
	var all []agents.Name
	for _, agent := range w.team.Agents {
		all = append(all, agent.Name)
	}
	needy := attention.Agents(attention.Urgent(w.waiting))
	switch {
	case target.Needy && len(needy) == 0:
		w.tell("Nobody needs you.")
		return "", nil
	case target.Needy:
		return after(needy, 1), nil
	case len(all) == 0:
		return "", errors.New("there are no agents")
	case steps[target.Step] != 0:
		return after(all, steps[target.Step]), nil
	case target.Step == "last" && w.exists(w.previous):
		return w.previous, nil
	case target.Step != "":
		name, _ := w.layout.Neighbor(w.view.Focus, panes.Directions()[target.Step])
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
	case w.layout.Single || w.layout.Roster.H == 0 && !w.view.HideColumn: // there is no room for a column, so the list takes the screen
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
