package agentcmd

import (
	"context"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/app/command"
)

// Queue lists held messages.
type Queue struct {
	Name agents.Name `arg:"" optional:"" help:"Only this agent's."`
	All  bool        `help:"Also those that are accepted or unverified."`
}

// Held is a row of queue.
type Held struct {
	ID      agents.MessageID `json:"id"`
	To      agents.Name      `json:"to"`
	From    string           `json:"from"`
	Origin  agents.Origin    `json:"origin"`
	Body    string           `json:"text"`
	Receipt agents.Receipt   `json:"receipt"`
	Reason  string           `json:"reason"`
}

// HeldList is the result of queue.
type HeldList []Held

// Text implements Result.
func (l HeldList) Text() string {
	var rows [][]string
	for _, h := range l {
		gist := []rune(h.Body)
		rows = append(rows, []string{string(h.ID), h.From + " → " + string(h.To), string(h.Receipt), h.Reason, string(gist[:min(len(gist), 60)])})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (q *Queue) Do(_ context.Context, c *command.Call) (command.Result, error) {
	listed := c.Team.State().Agents
	if q.Name != "" {
		agent, err := c.FindAgent(q.Name)
		if err != nil {
			return nil, err
		}
		listed = []*agents.Agent{agent}
	}
	list := HeldList{}
	for _, agent := range listed {
		for _, m := range agent.Inbox {
			held := Held{m.ID, agent.Name, m.From.Name, m.From.Origin, m.Text, m.Receipt, ""}
			if m.Due(time.Now()) {
				held.Reason = agent.Hold
			} else if m.Receipt == agents.Queued {
				held.Reason = m.Schedule()
			}
			if m.Receipt == agents.Queued || q.All && m.Receipt != agents.Typing {
				list = append(list, held)
			}
		}
	}
	return list, nil
}

// Cancel withdraws a message.
type Cancel struct {
	ID agents.MessageID `arg:"" help:"The message's id, from send or queue."`
}

// Do implements Command.
func (k *Cancel) Do(_ context.Context, c *command.Call) (command.Result, error) {
	from, _ := c.SenderFor("") // fails only on a declared name
	for _, agent := range c.Team.State().Agents {
		i := slices.IndexFunc(agent.Inbox, func(m agents.Message) bool { return m.ID == k.ID })
		if i >= 0 && c.ByAgent() && (c.Caller == "" || agent.Inbox[i].From != from) {
			return nil, agents.Refuse("the message %s is not yours to withdraw; put it to the user", k.ID)
		}
	}
	if err := c.Team.Cancel(k.ID, "cancelled by "+from.Name); err != nil {
		return nil, err
	}
	return Sent{ID: k.ID, Receipt: agents.Cancelled}, nil
}
