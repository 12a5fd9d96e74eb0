package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/panes"
	"ggboss/panes/dialog"
)

// repeatTime is how long after a resize another needs no prefix.
const repeatTime = 700 * time.Millisecond

// rearrange makes one change of the layout, and keeps it.
func (w *Workspace) rearrange(change func(*panes.Arrangement) error) error {
	if w.members.Member(w.view.Focus).Role == panes.Popup {
		return errors.New("a pop-up is on no tab; go to another pane to arrange them")
	}
	edit, err := w.layout.Edit()
	if err == nil {
		err = change(edit)
	}
	if err != nil {
		return err
	}
	w.view = edit.Apply(w.view)
	w.view.Zoom = false
	w.arrange()
	w.keepLayout()
	return nil
}

// keepLayout saves it for continue. In a drag that waits for the end.
func (w *Workspace) keepLayout() {
	if w.input.drag.border == nil {
		w.shared.saveView(memory{View: w.view, Scope: w.scope})
	}
}

func (w *Workspace) freeName(stem string) agents.Name {
	name := agents.Name(stem)
	for n := 2; w.team.Agent(name) != nil; n++ {
		name = agents.Name(fmt.Sprintf("%s-%d", stem, n))
	}
	return name
}

// startPane starts a program and goes to it. What is typed meanwhile waits for it, and is dropped if it cannot start: it was not meant for an agent.
func (w *Workspace) startPane(name agents.Name, launch agentcmd.Launching) {
	call := w.callHere()
	w.input.isHeld = true
	w.shared.team.Go("starting a pane", func(ctx context.Context) {
		_, err := launch.Hitch(ctx, &call, name)
		if err == nil {
			_, _ = w.shared.team.Ready(ctx, name) // its pane shows why it has failed
		}
		w.locked(func() {
			held := w.input.held
			w.input.isHeld, w.input.held = false, nil
			if w.complain(err); err != nil {
				return
			}
			w.focus(name)
			for _, event := range held {
				w.handle(event)
			}
		})
	})
}

// shellHere is a shell in the focused pane's folder.
func (w *Workspace) shellHere() agentcmd.Launching {
	launch := agentcmd.Launching{Collar: agentcmd.ShellCollar, Showing: agents.Showing{Closes: agents.OnExit}}
	if agent := w.agentInView(); agent != nil && agent.Kind != agents.BossKind {
		launch.Beside, launch.Dir = cmp.Or(w.hostOf(agent), agent).Name, agent.Place()
	}
	return launch
}

// Split implements command.View.
func (w *Workspace) Split(below bool) error {
	name, launch := w.freeName("sh"), w.shellHere()
	if w.view.Focus != "" {
		if err := w.rearrange(func(a *panes.Arrangement) error { return a.Put(name, w.view.Focus, below) }); err != nil {
			return err
		}
	}
	w.startPane(name, launch)
	return nil
}

// Popup implements command.View. Each folder has one shell, which goes on while it is hidden.
func (w *Workspace) Popup() error {
	if w.members.Member(w.view.Focus).Role == panes.Popup {
		w.focus(w.fallback())
		return nil
	}
	call, launch := w.callHere(), w.shellHere()
	launch.Showing.Floats = true
	for _, agent := range w.team.Agents {
		if agent.Floats && agent.Closes == agents.OnExit && agent.Place() == call.Folder("") {
			w.focus(agent.Name)
			return nil
		}
	}
	w.startPane(w.freeName("popup"), launch)
	return nil
}

// Resize implements command.View.
func (w *Workspace) Resize(side string, cells int) error {
	w.input.repeatsUntil = time.Now().Add(repeatTime)
	return w.rearrange(func(a *panes.Arrangement) error {
		a.Resize(w.view.Focus, panes.Directions()[side], cells)
		return nil
	})
}

// Swap implements command.View.
func (w *Workspace) Swap(with string) error {
	return w.rearrange(func(a *panes.Arrangement) error {
		other, _ := w.layout.Neighbor(w.view.Focus, panes.Directions()[with])
		if by := steps[with]; by != 0 {
			names := w.layout.Tabs[w.layout.Current].Root.Names()
			if w.members.Member(names[0]).Role == panes.Head && names[0] != w.view.Focus && len(names) > 2 {
				names = names[1:] // the chat keeps its column
			}
			other = names[(slices.Index(names, w.view.Focus)+by+len(names))%len(names)]
		}
		if other == "" || other == w.view.Focus {
			return errors.New("there is no pane to swap with")
		}
		a.Swap(w.view.Focus, other)
		return nil
	})
}

var steps = map[string]int{"next": 1, "previous": -1}

// Tab implements command.View.
func (w *Workspace) Tab(action string) error {
	switch tabs := w.layout.Tabs; {
	case action == "reset":
		w.view = panes.View{Focus: w.view.Focus, Staged: w.view.Staged, Under: w.view.Under}
		w.keepLayout()
	case action == "new":
		return w.rearrange(func(a *panes.Arrangement) error {
			a.BreakOut(w.view.Focus)
			return nil
		})
	case len(tabs) > 0:
		w.goToTab(tabs[(w.layout.Current+steps[action]+len(tabs))%len(tabs)])
	}
	return nil
}

func (w *Workspace) goToTab(tab panes.Tab) {
	if tab.Root.Has(w.previous) && w.members.Member(w.previous).Role != panes.Head {
		w.focus(w.previous)
	} else {
		w.focus(w.layout.Lead(tab))
	}
}

func (w *Workspace) tabName(tab panes.Tab) string {
	return strings.TrimPrefix(w.layout.Label(tab), toolMark)
}

func (w *Workspace) pickTab() dialog.Dialog {
	picker := &dialog.Picker{Title: "Tabs", Placeholder: "filter"}
	for _, tab := range w.layout.Tabs {
		shown := strings.ReplaceAll(strings.Trim(fmt.Sprint(tab.Root.Names()), "[]"), toolMark, "")
		picker.Items = append(picker.Items, w.item(w.tabName(tab), shown, func() { w.goToTab(tab) }))
	}
	return picker
}

func (w *Workspace) askTabName() dialog.Dialog {
	const longest = 30
	return &dialog.Picker{Title: "Name this tab", Placeholder: "its name; leave this empty for the usual one", Typed: func(name string) {
		w.complain(w.rearrange(func(a *panes.Arrangement) error {
			a.Rename(agents.Clip(strings.TrimSpace(name), longest))
			return nil
		}))
	}}
}

// pickPaneToBring asks for a pane and a side, and moves it there.
func (w *Workspace) pickPaneToBring() dialog.Dialog {
	host := w.view.Focus
	askSide := func(name agents.Name) {
		put := func(below bool) func() {
			return func() {
				if name == tasksPane {
					w.addTasksPane()
				}
				w.complain(w.rearrange(func(a *panes.Arrangement) error { return a.Put(name, host, below) }))
			}
		}
		w.dialog = &dialog.Question{Title: "Where?", Text: "It takes half of this pane's room.", Options: []dialog.Option{
			{Key: 'r', Label: "to the right", Then: put(false)}, {Key: 'b', Label: "below", Then: put(true)},
		}}
	}
	picker := w.pickAgent("Bring here", func(a *agents.Agent) bool { return a.Name != host && !a.Floats }, askSide)
	if w.shared.host.Scheduler() != nil && host != tasksPane {
		picker.Items = append(picker.Items, w.item("tasks", "", func() { askSide(tasksPane) }))
	}
	if w.tools[diffPane] != nil && host != diffPane {
		picker.Items = append(picker.Items, w.item("diff", "", func() { askSide(diffPane) }))
	}
	return picker
}
