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
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	maxNameWidth = 14
	wordWidth    = len("+ unverified")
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
	// Work returns what an agent is at.
	Work func(*agents.Agent) Work
}

// Lane is what a row says of its agent's lane.
type Lane struct {
	Stage        lane.Stage
	Remark       string
	HasConflicts bool
}

// Work is what an agent is at. Any part may be "".
type Work struct{ Branch, Task, Progress string }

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
	if r.item(a).ID != "" && a.State == agents.Idle {
		return Badge{"!", "needs you", t.Red}
	}
	if run := r.Team.Agent(cmp.Or(a.Run, a.Name)); a.State == agents.Exited && run != nil && run.Kind == agents.RunKind && run.State.Ended() {
		return r.endedRun(run)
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
		if badge.Mark = "x"; r.item(a).ID != "" {
			badge.Color = t.Red
		}
	case agents.Booting, agents.Unknown:
		badge.Mark, badge.Color = "?", t.Yellow
	case agents.Idle:
	}
	return badge
}

func (r Roster) endedRun(run *agents.Agent) Badge {
	if run.Last != nil && run.Last.Outcome == agents.Completed {
		return Badge{"✓", "finished", r.Theme.Green}
	}
	return Badge{"x", "stopped", r.Theme.Muted}
}

// item is the first thing about an agent that needs the user, or the zero Item.
func (r Roster) item(a *agents.Agent) attention.Item {
	for _, item := range r.Waiting {
		if item.Agent == a.Name && item.IsUrgent() {
			return item
		}
	}
	return attention.Item{}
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
	if item := r.item(a); item.ID != "" && item.Kind != attention.Review && a.State == agents.Idle && len(parts) == 0 {
		gist, _, _ := strings.Cut(strings.TrimSpace(item.Text), "\n")
		parts = append(parts, gist)
	} else if a.Detail != "" {
		parts = append(parts, a.Detail)
	} else if a.Turn != nil && len(a.Turn.Tools) > 0 {
		tool := a.Turn.Tools[len(a.Turn.Tools)-1]
		parts = append(parts, cmp.Or(tool.Subject, tool.Name))
	}
	const most = 400
	detail := strings.Join(parts, "; ")
	return detail[:min(len(detail), most)]
}
