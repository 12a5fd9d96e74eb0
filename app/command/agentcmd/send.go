package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/command"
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

	LiveOnly  bool   `xor:"when" help:"Refuse if it would have to be queued."`
	At        Moment `xor:"when" placeholder:"D|HH:MM" help:"Hold it for this long, or until this time."`
	Supersede bool   `help:"First cancel your scheduled messages to this agent."`
}

// Moment is a time, written as a duration from now, as the clock's next HH:MM, or as RFC 3339 has it.
type Moment struct{ at time.Time }

// UnmarshalText reads the flag.
func (m *Moment) UnmarshalText(text []byte) error {
	var wait config.Duration
	now := time.Now().Round(0) // the wall clock, which goes on while the machine sleeps
	if wait.UnmarshalText(text) == nil {
		m.at = now.Add(wait.Duration)
		return nil
	}
	if m.at.UnmarshalText(text) == nil {
		return nil
	}
	clock, err := time.Parse("15:04", string(text))
	if err != nil {
		return fmt.Errorf("%q is not a time; write one like 45m or 14:30", text)
	}
	if m.at = time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location()); m.at.Before(now) {
		m.at = m.at.AddDate(0, 0, 1)
	}
	return nil
}

// Time is zero if none was given.
func (m *Moment) Time() time.Time { return m.at }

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

var errWaitHere = agents.Refuse("--wait cannot be used from here, since nothing else could go on meanwhile; leave it out")

func withTimeout(ctx context.Context, timeout *config.Duration) (context.Context, func()) {
	if timeout == nil {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout.Duration)
}

// Do implements Command.
func (s *Send) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	message := agents.Message{Text: strings.Join(s.Text, " "), Now: s.Now || c.AsGang(), NotBefore: s.At.at}
	if s.ReadsStdin() {
		message.Text = strings.TrimSuffix(strings.TrimSuffix(string(c.Stdin), "\n"), "\r")
	}
	agent, err := c.FindAgent(s.Name)
	switch {
	case err != nil:
		return nil, err
	case s.Wait && (agent.Name == c.Caller || c.Workspace):
		return nil, errWaitHere
	}
	ticket, err := send(c, agent, message, s.From)
	if err != nil {
		return nil, err
	}
	if from, _ := c.SenderFor(s.From); s.Supersede {
		for _, m := range agent.Inbox {
			if m.From == from && !m.NotBefore.IsZero() {
				_ = c.Team.Cancel(m.ID, "superseded") // one that is on its way is past that
			}
		}
	}
	ctx, cancel := withTimeout(ctx, s.Timeout)
	defer cancel()
	if s.LiveOnly {
		if p, _ := ticket.Receipt(ctx); p.Receipt == agents.Queued && c.Team.Cancel(p.ID, "--live-only") == nil {
			return nil, agents.Refuse("not sent to %s: %s", agent.Name, p.Reason)
		}
	}
	if !s.Wait {
		return receipt(ticket.Receipt(ctx))
	}
	return awaitAnswer(ctx, c, agent, ticket)
}

func awaitAnswer(ctx context.Context, c *command.Call, agent *agents.Agent, ticket *team.Ticket) (command.Result, error) {
	progress, err := ticket.Answer(ctx)
	sent, err := receipt(progress, err)
	if answer := progress.Answer; answer != nil {
		if sent.Reply = &answer.Reply; answer.Outcome != agents.Completed {
			how := "a failure"
			if answer.Outcome == agents.Interrupted {
				how = "interrupted"
			}
			err = fmt.Errorf("%s's turn was %s. %s", agent.Name, how, answer.Error)
		}
	} else if now := c.Team.State().Agent(agent.Name); now != nil && command.ExitCode(err) <= 1 {
		err = errors.Join(err, fmt.Errorf("no answer: %s is %s", agent.Name, describe(now).Summary()))
	}
	return sent, err
}

func send(c *command.Call, to *agents.Agent, message agents.Message, declared string) (*team.Ticket, error) {
	var err error
	if message.From, err = c.SenderFor(declared); err != nil {
		return nil, err
	}
	if to.Kind == agents.RunKind && c.Caller == "" && c.FromPane() { // it would count as the user's word
		return nil, agents.Refuse("%s takes no message from a pane of another team; use another terminal", to.Name)
	}
	if err := c.MaySteer(to); err != nil {
		return nil, err
	}
	if to.Kind == agents.RunKind && strings.HasPrefix(strings.TrimSpace(message.Text), "/") { // /cancel ends it, as drop would
		if err := c.MayControl(to); err != nil {
			return nil, err
		}
	}
	if to.Kind == agents.BossKind && c.Caller == "" {
		err = c.Host.Boss().Address(&message)
	} else if to.Kind == agents.BossKind {
		message.Priority = agents.Behind
	}
	if err != nil {
		return nil, err
	}
	return c.Team.SendOnce(c.ID, to.Name, message)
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
func (s *SendMessage) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return (&Send{Name: s.To, Text: []string{s.Message}, Now: s.Now}).Do(ctx, c)
}

// ActsOnce is true where a second try would meet another queue than the first did.
func (s *Send) ActsOnce() bool { return s.LiveOnly || s.Supersede }
