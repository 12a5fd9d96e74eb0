package workspace

import (
	"fmt"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/inbox"
	"ggboss/panes/paint"
)

// The tools' names begin with a mark that no agent's can.
const (
	toolMark              = "@"
	tasksPane agents.Name = toolMark + "tasks"
	diffPane  agents.Name = toolMark + "diff"
)

// tool is a pane of ggboss's own. It is on a tab by itself until the user puts it elsewhere.
type tool interface {
	// Place is where its keys are bound.
	Place() keymap.Place
	Heading() (title string, facts []string)
	Hints() []keymap.Hint
	Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme)
	Act(action string)
	Scroll(rows int)
	Click(x, y int)
}

// restoreTools opens the tasks again, if the last client had them on screen. A diff would be out of date.
func (w *Workspace) restoreTools() {
	if w.shared.host.Scheduler() != nil && (w.view.Focus == tasksPane || w.view.Places(tasksPane)) {
		w.addTasksPane()
	}
}

// Act implements command.View.
func (w *Workspace) Act(place keymap.Place, action string) error {
	box, isInbox := w.dialog.(*inbox.Inbox)
	switch t := w.focused().tool; {
	case place == keymap.InInbox && isInbox && action == "close":
		w.dialog = nil
	case place == keymap.InInbox && isInbox:
		box.Act(action)
	case t == nil || t.Place() != place:
		return fmt.Errorf("the %s does not have the focus", place)
	case action == "close":
		w.leaveTool()
	default:
		t.Act(action)
	}
	return nil
}

// leaveTool goes back to where the user came from. A tool that they have placed stays open.
func (w *Workspace) leaveTool() {
	name := w.view.Focus
	if !w.view.Places(name) {
		delete(w.tools, name)
	}
	if w.view.Under = ""; w.previous == name || !w.exists(w.previous) {
		w.previous = w.view.Staged
	}
	w.view.Focus = w.fallback()
	w.previous = w.view.Staged
}

// closeTool takes a tool off its tab too.
func (w *Workspace) closeTool() error {
	name := w.view.Focus
	if w.view.Places(name) {
		err := w.rearrange(func(a *panes.Arrangement) error {
			a.Remove(name)
			return nil
		})
		if err != nil {
			return err
		}
	}
	w.leaveTool()
	return nil
}

// agentInView is the focused agent or, from a tool, the one that was last.
func (w *Workspace) agentInView() *agents.Agent {
	if agent := w.team.Agent(w.view.Focus); agent != nil {
		return agent
	}
	return w.team.Agent(w.view.Staged)
}
