// Package tasks is the Tasks pane, and the backlog's summary in the left column.
package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	cols       = 120
	detailRows = 8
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
	Review(backlog.Task)
}

// IsHeld reports whether a task that is in progress has yet to reach its agent, or waits for it.
type IsHeld func(*backlog.Task) bool

// Pane lists the backlog. It builds only the rows that it shows.
type Pane struct {
	// Tasks returns the backlog as it is now.
	Tasks   func() (backlog.List, error)
	IsHeld  IsHeld
	Actions Actions

	// The cursor follows a task when the list changes, and stays in place when that task goes.
	chosen agents.TaskID
	index  int
	rows   panes.Rect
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

func badge(list backlog.List, t *backlog.Task, isHeld IsHeld, theme paint.Theme) (string, vt.Color) {
	switch {
	case t.Status == backlog.InProgress && t.Hold == backlog.Limit:
		return "~ limited", theme.Orange
	case t.Status == backlog.InProgress && (t.Hold != "" || isHeld(t)):
		return "= held", theme.Yellow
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

func (p *Pane) row(list backlog.List, t *backlog.Task, theme paint.Theme) paint.Line {
	word, color := badge(list, t, p.IsHeld, theme)
	line := paint.Line{}.Column(word, 11, theme.In(color)).Column(string(t.Project), 13, theme.In(theme.Purple)).Add(" "+agents.Clip(t.Title, cols), theme.Text())
	if awaited := list.Awaited(t); awaited != nil && !t.Status.Finished() {
		line = line.Add(fmt.Sprintf("  after %s: %s", awaited.Project, awaited.Title), theme.Faint())
	}
	return line.Add("  "+agents.Clip(t.Notes, cols), theme.Faint())
}

// Counts says how many tasks are at each status.
func Counts(list backlog.List, isHeld IsHeld) string {
	counts := map[string]int{}
	for i := range list {
		switch t := &list[i]; {
		case t.Status != backlog.InProgress:
			counts[string(t.Status)]++
		case t.Stage == lane.Review:
			counts["to review"]++
		case t.Hold != "" || isHeld(t):
			counts["held"]++
		default:
			counts["running"]++
		}
	}
	var parts []string
	for _, word := range []string{"running", "to review", "held", "pending", "blocked", "done"} {
		if counts[word] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[word], word))
		}
	}
	return strings.Join(parts, "  ")
}

// Upcoming is the left column's rows: at most n of the pending tasks. It reports whether any task is open.
func Upcoming(list backlog.List, n int, theme paint.Theme) (lines []paint.Line, open bool) {
	for i := 0; i < len(list) && len(lines) < n; i++ {
		t := &list[i]
		if open = open || !t.Status.Finished(); t.Status == backlog.Pending {
			line := paint.Line{}.Add(" next ", theme.Faint()).Add(string(t.Project), theme.In(theme.Purple)).Add(" "+t.Title, theme.Text())
			if awaited := list.Awaited(t); awaited != nil {
				line = append(paint.Line{}.Add(" then ", theme.Faint()), line[len(" next "):]...).Add(", after "+awaited.Title, theme.Faint())
			}
			lines = append(lines, line)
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

// Place implements the workspace's tool.
func (*Pane) Place() keymap.Place { return keymap.InTasks }

// Heading is for the pane's header.
func (p *Pane) Heading() (title string, facts []string) {
	list, _ := p.Tasks() // Draw shows the error
	return "Tasks", []string{Counts(list, p.IsHeld)}
}

// Hints are the keys that matter.
func (*Pane) Hints() (hints []keymap.Hint) {
	for _, hint := range [][2]string{
		{"run", "run"}, {"run-all", "run all"}, {"add", "add"}, {"edit", "edit"}, {"diff", "diff"}, {"show", "result"},
		{"delete", "delete"}, {"undo", "undo"}, {"later", "move down"}, {"wait", "wait for"}, {"status", "status"},
	} {
		hints = append(hints, keymap.Hint{Command: "in-tasks " + hint[0], Label: hint[1]})
	}
	return hints
}

// Draw fills an area.
func (p *Pane) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	list, err := p.current()
	margin, inside := area.SplitLeft(1)
	theme.Draw(screen, margin)
	if err != nil {
		lines := paint.Lines(paint.Paragraphs(err.Error(), theme.In(theme.Red), inside.W))
		var top panes.Rect
		top, inside = inside.SplitTop(len(lines))
		theme.Draw(screen, top, lines...)
	}
	if len(list) == 0 {
		theme.Draw(screen, inside, paint.Line{}.Add("No tasks yet. Add one, or ask the boss for a plan.", theme.Faint()))
		return
	}
	rows, detail := inside.SplitBottom(min(detailRows, inside.H/3))
	p.rows = rows
	dialog.DrawList(screen, rows, theme, len(list), p.index, func(i int) paint.Line { return p.row(list, &list[i], theme) })
	task := list[p.index]
	rule := paint.Line{}.Add(fmt.Sprintf("── %s  %d of %d ", task.ID, p.index+1, len(list)), theme.Faint()).Fill(detail.W, '─', theme.Faint())
	text := strings.ReplaceAll(agents.Clip(Describe(task), detailRows*cols), "\n\n", "\n")
	theme.Draw(screen, detail, append([]paint.Line{rule}, paint.Lines(paint.Paragraphs(text, theme.Text(), detail.W))...)...)
}

// Scroll moves the cursor.
func (p *Pane) Scroll(rows int) {
	list, _ := p.current()
	p.move(list, rows)
}

// Click moves the cursor to a row.
func (p *Pane) Click(x, y int) {
	if p.rows.Contains(x, y) {
		p.Scroll(y - p.rows.Y - p.index%p.rows.H)
	}
}

// Act carries out one of the actions of in-tasks.
func (p *Pane) Act(action string) {
	list, _ := p.current()
	var task backlog.Task
	if len(list) > 0 {
		task = list[p.index]
	}
	p.move(list, dialog.Travel(action, p.rows.H, len(list)))
	a := p.Actions
	onTask := map[string]func(backlog.Task){
		"run": a.Run, "edit": a.Edit, "delete": a.Delete, "wait": a.WaitFor, "status": a.SetStatus, "show": a.Show, "diff": a.Review,
		"earlier": func(t backlog.Task) { a.Move(t, -1) }, "later": func(t backlog.Task) { a.Move(t, 1) },
	}
	switch {
	case action == "run-all":
		a.RunAll()
	case action == "undo":
		a.Undo()
	case action == "add":
		a.Add(task)
	case action == "run" && task.Status.Finished():
		a.Show(task)
	case task.ID != "" && onTask[action] != nil:
		onTask[action](task)
	}
}
