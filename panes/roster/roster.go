// Package roster draws who is doing what: the list of agents, the status line and
// the panes' headers. A state is always a word and a mark, never a colour alone.
package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/lane"
	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	maxNameWidth = 14
	wordWidth    = len("* suspended")
	// maxDetailRows is how far the cause may run on, under the row of an agent that needs the user.
	maxDetailRows = 2
)

// Roster is the team at one moment, as one client sees it.
type Roster struct {
	Theme paint.Theme
	Team  agents.Team
	// Waiting is all that waits for the user.
	Waiting []attention.Item
	Focus   agents.Name
	Now     time.Time
	// Unseen returns the verdict on a finished turn that nobody has looked at, or "", and a few words on it.
	Unseen func(*agents.Agent) (verdict, detail string)
	Lanes  map[agents.LaneID]Lane
}

// Lane is what a row says of its agent's lane.
type Lane struct {
	Stage        lane.Stage
	Remark       string
	HasConflicts bool
}

// Badge is a state's mark, word and colour.
type Badge struct {
	Mark, Word string
	Color      vt.Color
}

// Badge returns an agent's.
func (r Roster) Badge(a *agents.Agent) Badge {
	t := r.Theme
	stages := map[lane.Stage]Badge{
		lane.Checking: {"*", "checking", t.Cyan}, lane.Review: {"+", "review", t.Green}, lane.Queued: {">", "queued", t.Cyan},
		lane.Landing: {">", "landing", t.Cyan}, lane.Conflict: {"!", "conflict", t.Orange}, lane.Proposed: {"+", "pr", t.Green},
	}
	if badge, isShown := stages[r.Lanes[a.Lane].Stage]; isShown && a.State == agents.Idle {
		return badge
	}
	if verdict, _ := r.Unseen(a); verdict == "done" {
		return Badge{"+", verdict, t.Green}
	} else if verdict != "" {
		return Badge{"+", verdict, t.Orange}
	}
	badge := Badge{".", string(a.State), t.Muted}
	switch a.State {
	case agents.Blocked, agents.Wedged, agents.Failed:
		badge.Mark, badge.Color = "!", t.Red
	case agents.Working:
		badge.Mark, badge.Color = "*", t.Cyan
	case agents.Running:
		badge.Mark = ">"
	case agents.Limited:
		badge.Mark, badge.Color = "~", t.Orange
	case agents.Suspended:
		badge.Mark, badge.Color = "=", t.Yellow
	case agents.Exited:
		badge.Mark = "x"
	case agents.Booting, agents.Unknown:
		badge.Mark, badge.Color = "?", t.Yellow
	case agents.Idle:
	}
	return badge
}

// Age is a duration in its largest unit. Under a minute it is "now", so a resting
// screen changes once a minute at most.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "now"
	case d < time.Hour:
		return strconv.Itoa(int(d.Minutes())) + "m"
	case d < 48*time.Hour:
		return strconv.Itoa(int(d.Hours())) + "h"
	}
	return strconv.Itoa(int(d.Hours()/24)) + "d"
}

// Detail is the most useful thing to say of an agent beside its state.
func (r Roster) Detail(a *agents.Agent) string {
	var parts []string
	if remark := r.Lanes[a.Lane].Remark; remark != "" && !a.State.NeedsUser() {
		parts = append(parts, remark)
	}
	if queued := a.Queued(); queued > 0 && a.Hold != "" && !a.State.NeedsUser() {
		parts = append(parts, fmt.Sprintf("%d queued: %s", queued, a.Hold))
	}
	if slices.ContainsFunc(a.Inbox, func(m agents.Message) bool { return m.Receipt == agents.Unverified }) {
		parts = append(parts, "a message is unverified")
	}
	if a.Capped {
		parts = append(parts, "message loop stopped")
	}
	if a.Detail != "" {
		parts = append(parts, a.Detail)
	} else if a.Turn != nil && len(a.Turn.Tools) > 0 {
		tool := a.Turn.Tools[len(a.Turn.Tools)-1]
		parts = append(parts, cmp.Or(tool.Subject, tool.Name))
	}
	const most = 400
	detail := strings.Join(parts, "; ")
	return detail[:min(len(detail), most)]
}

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
	badge, pointer, name := r.Badge(a), " ", t.Text()
	if a.Name == r.Focus {
		pointer, name = ">", t.In(t.Purple).With(vt.Bold)
	}
	age := Age(r.Now.Sub(a.Since))
	if a.State == agents.Running {
		age = ""
	}
	return paint.Line{}.Add(fmt.Sprintf("%s%2d ", pointer, a.Number), name).Column(label(a), w.name, name).
		Column(" "+program(a), w.program+1, t.Faint()).Column(yoloMark(a), w.yolo, t.In(t.Orange)).
		Column(" "+badge.Mark+" "+badge.Word, wordWidth+1, t.In(badge.Color)).
		Add(fmt.Sprintf("%4s ", age), t.Faint())
}

// Rows lists the agents by number. They never reorder.
func (r Roster) Rows(width int) []Row {
	t, widths := r.Theme, r.widths()
	var rows []Row
	for _, a := range r.Team.Agents {
		line := r.summary(a, widths)
		_, seen := r.Unseen(a)
		style, hasConflicts := t.Text(), r.Lanes[a.Lane].HasConflicts
		if hasConflicts {
			style = t.In(t.Orange)
		}
		detail := paint.Line{}.Add(cmp.Or(r.Detail(a), seen), style)
		if len(line)+len(detail) <= width || r.Detail(a) == "" || a.State == agents.Working && a.Hold == "" && !a.Capped && !hasConflicts {
			rows = append(rows, Row{a.Name, append(line, detail...).Fit(width)})
			continue
		}
		rows = append(rows, Row{a.Name, line})
		const indent = "      "
		for _, more := range detail.Fit(maxDetailRows*(width-len(indent)) - wordWidth).Wrap(width - len(indent)) {
			rows = append(rows, Row{a.Name, append(paint.Line{}.Add(indent, t.Text()), more.Cells...)})
		}
	}
	return rows
}

// Window returns the rows that fit an area, with the focused agent among them.
func (r Roster) Window(rows []Row, area panes.Rect) []Row {
	if len(rows) <= area.H || area.H < 2 {
		return rows
	}
	room := area.H - 1
	focused := slices.IndexFunc(rows, func(row Row) bool { return row.Name == r.Focus })
	first := max(min(focused-room/2, len(rows)-room), 0)
	more := paint.Line{}.Add(fmt.Sprintf("    %d rows above, %d below", first, len(rows)-first-room), r.Theme.Faint())
	return append(slices.Clone(rows[first:first+room]), Row{Line: more})
}
