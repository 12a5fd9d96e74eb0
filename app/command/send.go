package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/config"
)

// Send sends a message.
type Send struct {
	Name    agents.Name      `arg:"" help:"The agent."`
	Text    []string         `arg:"" optional:"" help:"The message. With none, it is read from standard input."`
	From    string           `placeholder:"WHO" help:"Your name, from outside the team. The default is operator."`
	Now     bool             `help:"Hand it over in mid-turn, ahead of messages that wait for idle."`
	Wait    bool             `help:"Wait for the turn that it begins, and print the answer."`
	Timeout *config.Duration `placeholder:"D" help:"Give up waiting after this long."`
}

// ReadsStdin implements StdinReader.
func (s *Send) ReadsStdin() bool { return len(s.Text) == 0 }

// Sent is the result of send.
type Sent struct {
	ID      agents.MessageID `json:"id"`
	Receipt agents.Receipt   `json:"receipt"`
	Reason  string           `json:"reason"`
	Reply   *string          `json:"reply,omitempty"`
}

// Text implements Result.
func (s Sent) Text() string {
	switch {
	case s.Reply != nil:
		return *s.Reply
	case s.Reason != "":
		return fmt.Sprintf("%s %s (%s)", s.ID, s.Receipt, s.Reason)
	}
	return fmt.Sprintf("%s %s", s.ID, s.Receipt)
}

func withTimeout(ctx context.Context, timeout *config.Duration) (context.Context, func()) {
	if timeout == nil {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout.Duration)
}

// Do implements Command.
func (s *Send) Do(ctx context.Context, c *Call) (Result, error) {
	message := agents.Message{Text: strings.Join(s.Text, " "), Now: s.Now || c.asGang()}
	if s.ReadsStdin() {
		message.Text = strings.TrimSuffix(strings.TrimSuffix(string(c.Stdin), "\n"), "\r")
	}
	agent, err := c.agent(s.Name)
	switch {
	case err != nil:
		return nil, err
	case s.Wait && (agent.Name == c.Caller || c.Workspace):
		return nil, agents.Refuse("--wait cannot be used from here, since nothing else could go on meanwhile; leave it out")
	}
	ticket, err := c.send(agent, message, s.From)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withTimeout(ctx, s.Timeout)
	defer cancel()
	if !s.Wait {
		return receipt(ticket.Receipt(ctx))
	}
	progress, err := ticket.Answer(ctx)
	sent, err := receipt(progress, err)
	if answer := progress.Answer; answer != nil {
		if sent.Reply = &answer.Reply; answer.Outcome != agents.Completed {
			err = fmt.Errorf("%s's turn was %s. %s", agent.Name, map[bool]string{true: "interrupted", false: "a failure"}[answer.Outcome == agents.Interrupted], answer.Error)
		}
	} else if now := c.Team.State().Agent(agent.Name); now != nil && ExitCode(err) <= 1 {
		err = errors.Join(err, fmt.Errorf("no answer: %s is %s", agent.Name, describe(now).summary()))
	}
	return sent, err
}

func (c *Call) send(to *agents.Agent, message agents.Message, declared string) (*team.Ticket, error) {
	var err error
	if message.From, err = c.sender(declared); err != nil {
		return nil, err
	}
	if to.Kind == agents.BossKind && c.Caller == "" {
		err = c.Host.Boss().Address(&message)
	} else if to.Kind == agents.BossKind {
		message.Priority = agents.Behind
	}
	if err != nil {
		return nil, err
	}
	return c.Team.Send(to.Name, message)
}

// receipt reports a message's progress, with the error that its receipt stands for.
func receipt(progress team.Progress, err error) (Sent, error) {
	sent := Sent{ID: progress.ID, Receipt: progress.Receipt, Reason: progress.Reason}
	switch {
	case progress.Receipt == agents.Typing:
		sent.Receipt, sent.Reason = agents.Unverified, "it is still being typed"
		fallthrough
	case progress.Receipt == agents.Unverified:
		return sent, agents.Doubt("the message may have landed, so do not send it again: %s", sent.Reason)
	case progress.Receipt == agents.Cancelled:
		return sent, errors.New("the message was cancelled: " + progress.Reason)
	case errors.Is(err, context.DeadlineExceeded):
		return sent, fmt.Errorf("timed out; the message is %s", progress.Receipt)
	}
	return sent, err
}

// SendMessage is send, for an agent whose sandbox keeps it from the socket.
type SendMessage struct {
	To      agents.Name `required:"" help:"The agent's name."`
	Message string      `required:"" help:"The text."`
	Now     bool        `help:"Hand it over even in mid-turn. For what cannot wait."`
}

// Do implements Command.
func (s *SendMessage) Do(ctx context.Context, c *Call) (Result, error) {
	return (&Send{Name: s.To, Text: []string{s.Message}, Now: s.Now}).Do(ctx, c)
}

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
	return columns("", rows)
}

// Do implements Command.
func (q *Queue) Do(_ context.Context, c *Call) (Result, error) {
	listed := c.Team.State().Agents
	if q.Name != "" {
		agent, err := c.agent(q.Name)
		if err != nil {
			return nil, err
		}
		listed = []*agents.Agent{agent}
	}
	list := HeldList{}
	for _, agent := range listed {
		for _, m := range agent.Inbox {
			held := Held{m.ID, agent.Name, m.From.Name, m.From.Origin, m.Text, m.Receipt, ""}
			if m.Receipt == agents.Queued {
				held.Reason = agent.Hold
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
func (k *Cancel) Do(_ context.Context, c *Call) (Result, error) {
	from, _ := c.sender("") // fails only on a declared name
	if err := c.Team.Cancel(k.ID, "cancelled by "+from.Name); err != nil {
		return nil, err
	}
	return Sent{ID: k.ID, Receipt: agents.Cancelled}, nil
}
