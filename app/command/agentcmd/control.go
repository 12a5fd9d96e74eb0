package agentcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/app/command"
	"ggboss/config"
	"ggboss/keymap"
)

func pane(c *command.Call, name agents.Name) (*agents.Agent, driver.Screen, error) {
	agent, err := c.FindAgent(name)
	if err != nil {
		return nil, nil, err
	}
	pane := c.Team.Pane(agent.Name)
	if pane == nil {
		why := describe(agent).Summary()
		if c.Team.Feed(agent.Name) != nil {
			why = "headless; use ggboss send"
		}
		return nil, nil, agents.Refuse("%s has no terminal: it is %s", agent.Name, why)
	}
	return agent, pane, nil
}

// mayType keeps a pane's keys out of an agent's: no state proves that a dialog will not be there when the
// key is read. It also keeps an agent's keys out of the user's programs, where they would run as the user's.
func mayType(c *command.Call, target *agents.Agent) error {
	if c.FromPane() && target.Collar != "" {
		return agents.Refuse("a command from a pane may not type into an agent's pane, where a key could answer a prompt that is the user's; use ggboss send")
	}
	return cmp.Or(c.MayControl(target), c.MayGrant("type into a program"))
}

// MayInterrupt keeps a pane from sending the key that would decline an agent's request.
func MayInterrupt(c *command.Call, target *agents.Agent) error {
	if c.FromPane() && target != nil && (target.State == agents.Blocked || target.State == agents.Unknown) {
		return agents.Refuse("%s is %s, and an interrupt could answer a prompt that is the user's; tell them", target.Name, target.State)
	}
	if target == nil {
		return nil
	}
	if target.Kind == agents.BossKind || target.Kind == agents.RunKind || target.IsProgram() {
		return c.MayControl(target)
	}
	return c.MaySteer(target)
}

// Keys types raw input.
type Keys struct {
	Name agents.Name `arg:"" help:"The agent."`
	Keys []string    `arg:"" optional:"" help:"Keys, named as in tmux: a, Enter, Escape, C-c, S-Enter."`
	Text string      `help:"Text to type as it is, before any keys."`
}

// Do implements Command.
func (k *Keys) Do(_ context.Context, c *command.Call) (command.Result, error) {
	agent, pane, err := pane(c, k.Name)
	if err == nil {
		err = mayType(c, agent)
	}
	if err != nil {
		return nil, err
	}
	if k.Text == "" && len(k.Keys) == 0 {
		return nil, command.Usage("give some keys, or --text")
	}
	input := []byte(k.Text)
	for _, name := range k.Keys {
		key, err := keymap.ParseKey(name)
		if err != nil {
			return nil, command.Usage("%w, or use --text", err)
		}
		input = append(input, key.Encode(pane.InputModes())...)
	}
	if err := pane.Type(input); err != nil {
		return nil, agents.Refuse("%s: %w", agent.Name, err)
	}
	return command.Said{}, nil
}

// Wait waits for a state.
type Wait struct {
	Name    agents.Name      `arg:"" help:"The agent."`
	State   agents.State     `default:"idle" enum:"booting,idle,working,blocked,limited,suspended,wedged,exited,failed,unknown,running" help:"The state to wait for. Idle also means that no message is about to begin a turn."`
	Timeout *config.Duration `placeholder:"D" help:"Give up after this long. 0s looks once."`
}

// Do implements Command.
func (w *Wait) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	ctx, cancel := withTimeout(ctx, w.Timeout)
	defer cancel()
	reached := func(a *agents.Agent) bool { return a.State == w.State && (w.State != agents.Idle || a.Settled()) }
	agent, err := c.Team.AwaitAgent(ctx, w.Name, func(a *agents.Agent) bool {
		return reached(a) || a.State.Ended() && a.Kind != agents.BossKind
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("timed out: %s is %s", w.Name, describe(agent).Summary())
	case err != nil:
		return nil, err
	case !reached(agent):
		err = fmt.Errorf("%s will not be %s: it is %s", w.Name, w.State, describe(agent).Summary())
	}
	return describe(agent), err
}

// Interrupt stops a turn.
type Interrupt struct {
	Name    agents.Name `arg:"" help:"The agent."`
	Message string      `short:"m" placeholder:"TEXT" help:"A reason, delivered once the turn has stopped."`
}

// Do implements Command.
func (i *Interrupt) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(i.Name)
	if err == nil {
		err = MayInterrupt(c, agent)
	}
	if err != nil {
		return nil, err
	}
	if i.Message == "" || agent.State == agents.Suspended {
		stopped, err := c.Team.Interrupt(ctx, agent.Name)
		if err != nil {
			return nil, err
		}
		if !stopped {
			return command.Say("%s was not working.", agent.Name), nil
		}
		return command.Say("%s has stopped its turn.", agent.Name), nil
	}
	// Queued first, so that no other held message takes the idle that follows.
	ticket, err := send(c, agent, agents.Message{Text: i.Message, Priority: agents.Ahead}, "")
	if err != nil {
		return nil, err
	}
	if _, err := c.Team.InterruptTurn(ctx, agent); err != nil {
		return nil, err
	}
	return receipt(ticket.AfterState(ctx))
}

// Suspend stops a process tree.
type Suspend struct {
	Name agents.Name `arg:"" help:"The agent."`
}

// Target implements command.Targeted.
func (s *Suspend) Target() agents.Name { return s.Name }

// Do implements Command.
func (s *Suspend) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(s.Name)
	if err == nil && agent.Name == c.Caller {
		err = agents.Refuse("%s cannot suspend itself", agent.Name)
	}
	if err == nil {
		err = c.Team.Suspend(ctx, agent.Name)
	}
	return report(c, agent, err)
}

// report describes an agent as a command has left it.
func report(c *command.Call, agent *agents.Agent, err error) (command.Result, error) {
	if err == nil {
		agent, err = c.Team.Agent(agent.Name)
	}
	if err != nil {
		return nil, err
	}
	return describe(agent), nil
}

// Resume gets an agent going again.
type Resume struct {
	Name  agents.Name `arg:"" help:"The agent."`
	Fresh bool        `help:"Start an ended agent with a new conversation."`
}

// Target implements command.Targeted.
func (r *Resume) Target() agents.Name { return r.Name }

// Do implements Command.
func (r *Resume) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(r.Name)
	switch {
	case err != nil:
	case r.Fresh && !agent.State.Ended():
		err = agents.Refuse("%s is %s, and --fresh is for an agent that has ended", agent.Name, agent.State)
	case r.Fresh:
		err = c.Team.Restart(agent.Name, true)
	default:
		err = c.Team.Resume(ctx, agent.Name)
	}
	if err == nil && agent.State.Ended() && !c.Workspace {
		return AwaitHitched(ctx, c, agent.Name, nil)
	}
	return report(c, agent, err)
}

// Answer picks a choice of an open question.
type Answer struct {
	Name     agents.Name `arg:"" help:"The agent."`
	Choice   int         `arg:"" help:"The number of one of its own choices."`
	Question string      `required:"" placeholder:"ID" help:"The question that you read, from status --why. If it has changed, nothing is sent."`
}

// Do implements Command.
func (a *Answer) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if err := c.Team.Answer(ctx, a.Name, a.Question, a.Choice); err != nil {
		return nil, err
	}
	return command.Say("Answered %s with %d.", a.Name, a.Choice), nil
}
