package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// label is an agent's name in the list, where a workflow's agents are indented under it.
func label(a *agents.Agent) string {
	if role, seated := strings.CutPrefix(string(a.Name), string(a.Run)+"-"); seated && a.Run != "" {
		return " " + role
	}
	return string(a.Name)
}

func program(a *agents.Agent) string {
	if a.Collar != "" || len(a.Args) == 0 {
		return a.Collar
	}
	return a.Args[0][strings.LastIndexByte(a.Args[0], '/')+1:]
}

// yoloMark is for an agent that acts without asking for permission.
func yoloMark(a *agents.Agent) string {
	if a.SkipsPrompts() {
		return " yolo"
	}
	return ""
}

// DetailsFrom is the width from which the list says more of an agent than its state.
const DetailsFrom = 32

// Row is a line of the list, and the agent that it is about.
type Row struct {
	Name agents.Name
	Line paint.Line
}

// columnWidths is how wide the team's names and programs are.
type columnWidths struct{ name, program, yolo int }

func (r Roster) widths() (w columnWidths) {
	for _, a := range r.Team.Agents {
		w.name = max(w.name, min(len(paint.Line{}.Add(label(a), vt.Style{})), maxNameWidth))
		w.program = max(w.program, min(len(program(a)), 8))
		w.yolo = max(w.yolo, len(yoloMark(a)))
	}
	return w
}

func (r Roster) summary(a *agents.Agent, w columnWidths) paint.Line {
	t := r.Theme
	badge := r.Badge(a)
	number, name := r.number(a)
	age := Age(r.Now.Sub(a.Since))
	if a.State == agents.Running {
		age = ""
	}
	return number.Column(label(a), w.name, name).
		Column(" "+program(a), w.program+1, t.Faint()).Column(yoloMark(a), w.yolo, t.In(t.Orange)).
		Column(" "+badge.Mark+" "+badge.Word, wordWidth+1, t.In(badge.Color)).
		Add(fmt.Sprintf("%4s ", age), t.Faint())
}

// number begins a row. The style is that of its name.
func (r Roster) number(a *agents.Agent) (paint.Line, vt.Style) {
	pointer, style := " ", r.Theme.Text()
	if a.Name == r.Focus {
		pointer, style = ">", r.Theme.In(r.Theme.Purple).With(vt.Bold)
	}
	return paint.Line{}.Add(fmt.Sprintf("%s%2d ", pointer, a.Number), style), style
}

// brief is a row of the narrow list. A long name leaves its state only the mark.
func (r Roster) brief(a *agents.Agent, width int) paint.Line {
	const leastName = 8
	line, style := r.number(a)
	badge, name := r.Badge(a), paint.Line{}.Add(label(a), style)
	state := paint.Line{}.Add(" "+badge.Mark+" "+badge.Word, r.Theme.In(badge.Color))
	if len(line)+min(len(name), leastName)+len(state) > width {
		state = state[:2]
	}
	return paint.Spread(append(line, name...).Fit(width-len(state)), state, width, ' ', r.Theme.Text())
}

// Rows lists the agents by number. They never reorder. Their work takes as many rows as a height leaves.
func (r Roster) Rows(width, height int) (rows []Row) {
	for _, room := range []workRoom{allWork, tasksOnly, noWork} {
		if rows = r.rows(width, room); len(rows) <= height {
			break
		}
	}
	return rows
}

// workRoom is how much the rows say of the agents' work.
type workRoom uint8

const (
	allWork   workRoom = iota
	tasksOnly          // one row, for those that have a task
	noWork
)

func (r Roster) rows(width int, room workRoom) (rows []Row) {
	widths, margin := r.widths(), paint.Line{}.Add("    ", r.Theme.Text())
	for _, a := range r.Team.Agents {
		var lines []paint.Line
		if width < DetailsFrom {
			lines = []paint.Line{r.brief(a, width)}
		} else {
			lines = r.withDetail(a, r.summary(a, widths), margin, width)
		}
		if work := r.Work(a); room == allWork || room == tasksOnly && work.Task != "" {
			lines = append(lines, r.workLines(work, room, margin, width)...)
		}
		for _, line := range lines {
			rows = append(rows, Row{a.Name, line.Fit(width)})
		}
	}
	return rows
}

// withDetail puts an agent's detail after its summary or, if that matters and does not fit, under it.
func (r Roster) withDetail(a *agents.Agent, summary, margin paint.Line, width int) []paint.Line {
	_, seen := r.Unseen(a)
	style, hasConflicts := r.Theme.Text(), r.Lanes[a.Lane].HasConflicts
	if hasConflicts {
		style = r.Theme.In(r.Theme.Orange)
	}
	detail := paint.Line{}.Add(cmp.Or(r.Detail(a), seen), style)
	isRoutine := r.Detail(a) == "" || a.State == agents.Working && a.Hold == "" && !a.Capped && !hasConflicts
	if len(summary)+len(detail) <= width || isRoutine {
		return []paint.Line{append(summary, detail...)}
	}
	lines, room := []paint.Line{summary}, width-len(margin)
	for _, more := range detail.Fit(maxDetailRows*room - wordWidth).Wrap(room) {
		lines = append(lines, slices.Concat(margin, more.Cells))
	}
	return lines
}

// workLines has the task and how far it has come, and the branch: on one row if they fit.
func (r Roster) workLines(work Work, room workRoom, margin paint.Line, width int) (lines []paint.Line) {
	t := r.Theme
	branch := paint.Line{}.Add(work.Branch, t.In(t.Cyan))
	progress := paint.Line{}.Add(work.Progress, t.Faint())
	place := slices.Concat(margin, branch)
	if len(branch) > 0 && len(progress) > 0 {
		place = place.Fit(max(width-len(progress)-2, width*2/3)).Add("  ", t.Text())
	}
	place = append(place, progress...)
	task := paint.Line{}.Add(work.Task, t.Faint())
	switch {
	case len(place) == len(margin):
		return nil
	case len(task) == 0:
		return []paint.Line{place}
	case len(place)+2+len(task) <= width:
		return []paint.Line{append(place.Add("  ", t.Text()), task...)}
	case room == tasksOnly:
		return []paint.Line{append(slices.Concat(margin, branch.Fit(width/3)).Add("  ", t.Text()), task...)}
	}
	return []paint.Line{slices.Concat(margin, task), place}
}

// Window returns the rows that fit an area, with the focused agent among them.
func (r Roster) Window(rows []Row, area panes.Rect) []Row {
	if len(rows) <= area.H || area.H < 2 {
		return rows
	}
	room := area.H - 1
	focused := slices.IndexFunc(rows, func(row Row) bool { return row.Name == r.Focus })
	first := max(min(focused-room/2, len(rows)-room), 0)
	more := paint.Line{}.Add(fmt.Sprintf(" %d above, %d below", first, len(rows)-first-room), r.Theme.Faint())
	return append(slices.Clone(rows[first:first+room]), Row{Line: more})
}
