// Package tasks is the Tasks pane, and the backlog's summary in the left column.
package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	cols       = 120
	detailRows = 8
	hints      = "Enter run  r run all  a add  e edit  d delete  u undo  J K move  w wait for  s status  Space result  Esc"
)

// Actions is what the pane can have done. Each takes the task that is chosen.
type Actions interface {
	Run(backlog.Task)
	RunAll()
	Add(beside backlog.Task)
	Edit(backlog.Task)
	Delete(backlog.Task)
	Undo()
	Move(task backlog.Task, by int)
	WaitFor(backlog.Task)
	SetStatus(backlog.Task)
	Show(backlog.Task)
}

// Pane is a dialog. It builds only the rows that it shows.
type Pane struct {
	// Tasks returns the backlog as it is now.
	Tasks   func() (backlog.List, error)
	Actions Actions

	// The cursor follows a task when the list changes, and stays in place when that task goes.
	chosen agents.TaskID
	index  int
	page   int
}

// Choose moves the cursor to a task.
func (p *Pane) Choose(id agents.TaskID) { p.chosen = id }

func (p *Pane) current() (backlog.List, error) {
	list, err := p.Tasks()
	if i := list.Index(p.chosen); i >= 0 {
		p.index = i
	} else if p.chosen == "" {
		p.index = slices.IndexFunc(list, func(t backlog.Task) bool { return !t.Status.Finished() })
	}
	p.move(list, 0)
	return list, err
}

func (p *Pane) move(list backlog.List, by int) {
	if p.index = max(min(p.index+by, len(list)-1), 0); len(list) > 0 {
		p.chosen = list[p.index].ID
	}
}

func badge(list backlog.List, t *backlog.Task, theme paint.Theme) (string, vt.Color) {
	switch {
	case t.Status == backlog.InProgress && t.Stage != "":
		return "* " + string(t.Stage), theme.Cyan
	case t.Status == backlog.InProgress:
		return "* running", theme.Cyan
	case t.Status == backlog.Done:
		return "+ done", theme.Green
	case t.Status == backlog.Blocked:
		return "! blocked", theme.Red
	case t.Status == backlog.Skipped:
		return "- skipped", theme.Muted
	case list.Awaited(t) != nil:
		return ". waiting", theme.Muted
	}
	return ". pending", theme.Foreground
}

// Row is a task on one line.
func Row(list backlog.List, t *backlog.Task, theme paint.Theme) paint.Line {
	word, color := badge(list, t, theme)
	line := paint.Line{}.Column(word, 11, theme.In(color)).Column(string(t.Project), 13, theme.In(theme.Purple)).Add(" "+agents.Clip(t.Title, cols), theme.Text())
	if awaited := list.Awaited(t); awaited != nil && !t.Status.Finished() {
		line = line.Add(fmt.Sprintf("  after %s: %s", awaited.Project, awaited.Title), theme.Faint())
	}
	return line.Add("  "+agents.Clip(t.Notes, cols), theme.Faint())
}

// Counts says how many tasks are at each status.
func Counts(list backlog.List) string {
	counts := map[backlog.Status]int{}
	for i := range list {
		counts[list[i].Status]++
	}
	var parts []string
	for _, status := range []backlog.Status{backlog.InProgress, backlog.Pending, backlog.Blocked, backlog.Done} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], strings.Replace(string(status), "in_progress", "running", 1)))
		}
	}
	return strings.Join(parts, "  ")
}

// Upcoming is the left column's rows: at most n of the pending tasks. It reports whether any task is open.
func Upcoming(list backlog.List, n int, theme paint.Theme) (lines []paint.Line, open bool) {
	for i := 0; i < len(list) && len(lines) < n; i++ {
		t := &list[i]
		if open = open || !t.Status.Finished(); t.Status == backlog.Pending {
			word := " next"
			if list.Awaited(t) != nil {
				word = " waits"
			}
			lines = append(lines, paint.Line{}.Column(word, 7, theme.Faint()).Column(string(t.Project), 10, theme.In(theme.Purple)).Add(" "+t.Title, theme.Text()))
		}
	}
	return lines, open
}

// Describe is all that is known of a task.
func Describe(t backlog.Task) string {
	parts := []string{t.Notes, t.Description}
	if t.ResultSummary != "" {
		parts = append(parts, "The worker said:\n"+t.ResultSummary)
	}
	if t.Evidence != nil {
		seen := "Seen:\n" + t.Evidence.Describe()
		for _, command := range t.Evidence.Commands {
			seen += "\n" + command.Describe(cols)
		}
		parts = append(parts, seen)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Draw implements dialog.Dialog.
func (p *Pane) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	list, err := p.current()
	keys := hints
	if area.W < len(hints)+6 {
		keys = "Enter run  r all  a add  e edit  d delete  u undo  J K move  Space more"
	}
	inside := dialog.Frame(screen, area, theme, strings.TrimSpace("Tasks  "+Counts(list)), keys, cols, area.H)
	if err != nil {
		lines := paint.Lines(paint.Paragraphs(err.Error(), theme.In(theme.Red), inside.W))
		var top panes.Rect
		top, inside = inside.SplitTop(len(lines))
		theme.Draw(screen, top, lines...)
	}
	if len(list) == 0 {
		theme.Draw(screen, inside, paint.Line{}.Add("No tasks yet. Press a, or ask the boss for a plan.", theme.Faint()))
		return
	}
	rows, detail := inside.SplitBottom(min(detailRows, inside.H/3))
	p.page = rows.H
	dialog.DrawList(screen, rows, theme, len(list), p.index, func(i int) paint.Line { return Row(list, &list[i], theme) })
	task := list[p.index]
	rule := paint.Line{}.Add(fmt.Sprintf("── %s  %d of %d ", task.ID, p.index+1, len(list)), theme.Faint()).Fill(detail.W, '─', theme.Faint())
	text := strings.ReplaceAll(agents.Clip(Describe(task), detailRows*cols), "\n\n", "\n")
	theme.Draw(screen, detail, append([]paint.Line{rule}, paint.Lines(paint.Paragraphs(text, theme.Text(), detail.W))...)...)
}

// Handle implements dialog.Dialog.
func (p *Pane) Handle(event keymap.Event) (done bool, then func()) {
	list, _ := p.current()
	key, _ := event.(keymap.Key)
	var task backlog.Task
	if len(list) > 0 {
		task = list[p.index]
	}
	p.move(list, dialog.ViStep(event, p.page)+map[keymap.Key]int{{Code: 'g'}: -len(list), {Code: keymap.Home}: -len(list), {Code: 'G'}: len(list), {Code: keymap.End}: len(list)}[key])
	a := p.Actions
	switch {
	case dialog.Cancels(event) || key == keymap.Key{Code: 'q'} || key == keymap.Key{Code: 't', Mods: keymap.Ctrl}:
		return true, nil
	case key.Mods != 0:
	case key.Code == 'r':
		then = a.RunAll
	case key.Code == 'u':
		then = a.Undo
	case key.Code == 'a':
		then = func() { a.Add(task) }
	case task.ID == "":
	case key.Code == 'J' || key.Code == 'K':
		then = func() { a.Move(task, map[rune]int{'J': 1, 'K': -1}[key.Code]) }
	case key.Code == keymap.Enter && task.Status.Finished():
		then = func() { a.Show(task) }
	default:
		if act := map[rune]func(backlog.Task){keymap.Enter: a.Run, 'e': a.Edit, 'd': a.Delete, 'w': a.WaitFor, 's': a.SetStatus, ' ': a.Show}[key.Code]; act != nil {
			then = func() { act(task) }
		}
	}
	return false, then
}
