package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/table"
	"ggboss/app/command/taskcmd"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// Open implements command.View.
func (w *Workspace) Open(name string) error {
	switch name {
	case "help":
		w.dialog = helpPage(table.All().WorkspaceHelp(w.settings.Keys))
	case "inbox":
		w.openInbox()
	case "report":
		w.runArgv(nil, "report")
	case "history":
		return w.openHistory()
	case "tabs":
		w.dialog = w.pickTab()
	case "rename-tab":
		w.dialog = w.askTabName()
	case "bring":
		w.dialog = w.pickPaneToBring()
	case "tasks":
		return w.openTasks()
	case "radio":
		return w.pickStation()
	case "link":
		w.openLinks()
	case "diff":
		return w.openDiff()
	case "model-boss":
		return w.pickModel(agents.BossKind, "model-boss")
	case "model-worker":
		return w.pickModel(agents.WorkerKind, "model-workers")
	case "message":
		return w.write("Message", "")
	case "forward":
		return w.forwardText()
	case "interrupt":
		return w.interrupt()
	case "goto":
		w.dialog = w.goTo()
	case "command":
		w.dialog = &dialog.Picker{Title: "Command", Placeholder: "such as: send api run the tests", Typed: w.run}
	case "search":
		w.dialog = &dialog.Picker{Title: "Search every pane", Placeholder: "with no capital, case is ignored", Typed: w.searchAll}
	case "new":
		w.dialog = w.newAgent()
	case "drop":
		return w.confirmDrop()
	}
	return nil
}

// helpPage wraps each row within its last column.
func helpPage(text string) *dialog.Page {
	return &dialog.Page{Title: "Help", Lines: func(t paint.Theme, width int) (lines []paint.Line) {
		for row := range strings.SplitSeq(vt.PlainLines(text), "\n") {
			var keys paint.Line
			if gap := strings.LastIndex(row, "  "); gap > 0 && 3*gap < 2*width {
				keys, row = keys.Add(row[:gap+2], t.Text()), row[gap+2:]
			}
			margin := paint.Line{}.Fill(len(keys), ' ', t.Text())
			lines = append(lines, paint.Lines(paint.Indent(paint.Paragraphs(row, t.Text(), width-len(keys)), keys, margin))...)
		}
		return lines
	}}
}

// layered is a dialog over another, which it returns to.
type layered struct{ under, top dialog.Dialog }

func (l layered) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	l.under.Draw(screen, area, theme)
	l.top.Draw(screen, area, theme)
}

func (l layered) Handle(event keymap.Event) (done bool, then func()) { return l.top.Handle(event) }

func (w *Workspace) over(under, top dialog.Dialog) { w.dialog, w.dirty = layered{under, top}, true }

func (w *Workspace) openLinks() {
	call := w.call
	w.later(func(context.Context) {
		picker, err := taskcmd.LinkDialog(&call, w.complain)
		w.locked(func() {
			if w.complain(err); err == nil {
				w.dialog, w.dirty = picker, true
			}
		})
	})
}

func (w *Workspace) goTo() dialog.Dialog {
	return w.pickAgent("Go to", func(*agents.Agent) bool { return true }, w.focus)
}

// pickAgent offers some of the agents, as the roster shows them.
func (w *Workspace) pickAgent(title string, offer func(*agents.Agent) bool, then func(agents.Name)) *dialog.Picker {
	picker := &dialog.Picker{Title: title, Placeholder: "name or number"}
	const wideEnough = 500 // for each agent to take one row
	for _, row := range w.roster().Rows(wideEnough, 0) {
		if agent := w.team.Agent(row.Name); offer(agent) {
			text := strconv.Itoa(agent.Number) + " " + string(agent.Name)
			picker.Items = append(picker.Items, dialog.Item{Text: text, Line: row.Line, Then: func() { then(agent.Name) }})
		}
	}
	return picker
}

func (w *Workspace) item(name, help string, then func()) dialog.Item {
	return dialog.Item{Text: name, Line: paint.Line{}.Column(name, max(len(name)+2, 24), w.theme.Text()).Add(help, w.theme.Faint()), Then: then}
}

// newAgent asks what to start, and then for its name. It works where the focused agent does.
func (w *Workspace) newAgent() dialog.Dialog {
	dir := w.call.Dir
	if agent := w.team.Agent(cmp.Or(w.view.Staged, w.view.Focus)); agent != nil && agent.Kind != agents.BossKind {
		dir = agent.Place()
	}
	host, _ := config.SplitHost(dir)
	start := func(collar string, flags ...string) func() {
		suggested := string(w.freeName(collar))
		return func() {
			w.dialog = &dialog.Picker{Title: "Its name", Placeholder: suggested, Typed: func(typed string) {
				name := config.NameFrom(cmp.Or(typed, suggested))
				w.runArgv(func() { w.focus(agents.Name(name)) }, append([]string{"hitch", name, "-c", collar, "-d", dir}, flags...)...)
			}}
		}
	}
	picker := &dialog.Picker{Title: "Start in " + dir, Placeholder: "filter"}
	picker.Items = append(picker.Items, w.item(agentcmd.ShellCollar, w.call.Env.Shell(), start(agentcmd.ShellCollar)))
	if len(w.team.Workers()) > 0 {
		picker.Items = append(picker.Items, w.item("lane", "a task in a worktree, from a prompt, a model and a base", w.newLane))
	}
	for _, c := range w.shared.team.Collars.Installed(w.call.Env) {
		if c.Pane != nil {
			picker.Items = append(picker.Items, w.item(c.Name, "in this folder", start(c.Name)))
		}
		if c.Pane != nil && host == "" {
			picker.Items = append(picker.Items, w.item(c.Name+" worktree", "in a lane, with no task", start(c.Name, "--worktree")))
		}
	}
	return picker
}

func (w *Workspace) confirmDrop() error {
	if w.focused().tool != nil {
		return w.closeTool()
	}
	agent := w.team.Agent(w.view.Focus)
	if agent == nil || agent.Kind == agents.BossKind {
		return errors.New("go to the agent that you want to drop first")
	}
	w.dialog = &dialog.Question{
		Title: "Drop " + string(agent.Name) + "?",
		Text:  fmt.Sprintf("It is %s, with %d messages held. All that it started will be stopped; its files and branches stay.", agent.State, agent.Queued()),
		Options: []dialog.Option{
			{Key: 'y', Label: "drop it", Then: func() { w.runArgv(nil, "drop", string(agent.Name)) }},
			{Key: 'n', Label: "keep it"},
		},
	}
	return nil
}
