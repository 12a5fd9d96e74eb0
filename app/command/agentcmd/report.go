package agentcmd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/app/command"
)

// AgentInfo is a row of roster.
type AgentInfo struct {
	Name   agents.Name  `json:"name"`
	State  agents.State `json:"state"`
	Collar string       `json:"collar"`
	Model  string       `json:"model"`
	Dir    string       `json:"dir"`
	PID    int          `json:"pid"`
	Queued int          `json:"queued"`
	// Yolo is set when it acts without asking for permission.
	Yolo bool `json:"yolo"`

	Number int       `json:"number"`
	Detail string    `json:"detail"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"`
	Hold   string    `json:"hold,omitempty"`
	// Host is the machine that Dir and PID are on, if that is another.
	Host string `json:"host,omitempty"`
	// Branch is set for an agent from hitch --worktree.
	Branch string `json:"branch,omitempty"`
}

func describe(a *agents.Agent) AgentInfo {
	hold := a.Hold
	if a.HeldByState { // the courier may not have looked since the state changed
		hold = command.When(a.State != agents.Idle, agents.WaitsFor(a.State))
	}
	return AgentInfo{a.Name, a.State, a.Collar, a.Model, a.Dir, a.PID, a.Queued(), a.SkipsPrompts(), a.Number, a.Detail, a.Since, a.Until, hold, a.Host, a.Branch}
}

func (a AgentInfo) notes() string {
	notes := a.Detail
	if a.Queued > 0 {
		notes += fmt.Sprintf("; %d queued: %s", a.Queued, cmp.Or(a.Hold, "on its way"))
	}
	return strings.TrimPrefix(notes, "; ")
}

// Summary is the state, with its notes.
func (a AgentInfo) Summary() string {
	if notes := a.notes(); notes != "" {
		return fmt.Sprintf("%s (%s)", a.State, notes)
	}
	return string(a.State)
}

// Text implements Result.
func (a AgentInfo) Text() string {
	return string(a.Name) + " " + a.Summary() + command.When(a.Yolo, ", yolo")
}

// AgentList is the result of roster.
type AgentList []AgentInfo

// ListAgents describes a team.
func ListAgents(team agents.Team) AgentList {
	list := AgentList{}
	for _, agent := range team.Agents {
		list = append(list, describe(agent))
	}
	return list
}

// Text implements Result.
func (l AgentList) Text() string {
	var rows [][]string
	for _, a := range l {
		rows = append(rows, []string{string(a.Name), string(a.State), strings.Trim(cmp.Or(a.Collar, "-")+":"+a.Model, ":"), agents.Spec{Host: a.Host, Dir: a.Dir}.Place(), strings.TrimSuffix(command.When(a.Yolo, "yolo; ")+a.notes(), "; ")})
	}
	return command.Columns("", rows)
}

// Roster lists the agents.
type Roster struct{}

// Do implements Command.
func (*Roster) Do(_ context.Context, c *command.Call) (command.Result, error) {
	c.Team.Refresh()
	return ListAgents(c.Team.State()), nil
}

// Status describes one agent.
type Status struct {
	Name agents.Name `arg:"" help:"The agent."`
	Why  bool        `help:"Name the witness that decided the state, and what it showed."`
}

// AgentStatus is the result of status.
type AgentStatus struct {
	AgentInfo
	Why        string           `json:"why"`
	Witness    agents.Witness   `json:"witness"`
	Question   *agents.Question `json:"question,omitempty"`
	Compaction string           `json:"compaction,omitempty"`
	explain    bool
}

// Text implements Result.
func (s AgentStatus) Text() string {
	if !s.explain {
		return s.AgentInfo.Text()
	}
	text := s.AgentInfo.Text() + "\nwhy: " + s.Why
	if q := s.Question; q != nil {
		text += fmt.Sprintf("\nquestion %s: %s", q.ID, cmp.Or(q.Subject, q.Text))
		for i, choice := range q.Choices {
			text += fmt.Sprintf("\n  %d. %s", i+1, choice)
		}
	}
	return text
}

// Do implements Command.
func (s *Status) Do(_ context.Context, c *command.Call) (command.Result, error) {
	c.Team.Refresh()
	agent, err := c.FindAgent(s.Name)
	if err != nil {
		return nil, err
	}
	why := agent.Why()
	if agent.Compaction != "" {
		why += "; compaction " + agent.Compaction
	}
	return AgentStatus{describe(agent), why, agent.Witness, agent.Question, agent.Compaction, s.Why}, nil
}

// Context reports an agent's use of its context window.
type Context struct {
	Name agents.Name `arg:"" help:"The agent."`
}

// ContextUse is the result of context, in tokens. Nil is unknown.
type ContextUse struct {
	Used   *int `json:"used"`
	Window *int `json:"window"`
	// Plan is the percentage that is used of its subscription's fullest limit.
	Plan *int `json:"planPercent,omitempty"`
}

// Text implements Result.
func (u ContextUse) Text() string {
	number := func(n *int) string {
		if n == nil {
			return "unknown"
		}
		return strconv.Itoa(*n)
	}
	return "tokens used: " + number(u.Used) + ", window: " + number(u.Window) + command.When(u.Plan != nil, ", plan used: "+number(u.Plan)+"%")
}

// Do implements Command.
func (x *Context) Do(_ context.Context, c *command.Call) (command.Result, error) {
	c.Team.Refresh()
	agent, err := c.FindAgent(x.Name)
	if err != nil {
		return nil, err
	}
	known := func(n int) *int {
		if n == 0 {
			return nil
		}
		return &n
	}
	return ContextUse{known(agent.Usage.Tokens), known(agent.Usage.Window), known(agent.Usage.Plan)}, nil
}
