package agentcmd

import (
	"cmp"
	"context"
	"fmt"

	"ggboss/agents"
	"ggboss/app/command"
)

// Rename gives an agent another name.
type Rename struct {
	Name agents.Name `arg:"" help:"The agent."`
	New  agents.Name `arg:"" help:"Its new name."`
}

// Target implements command.Targeted.
func (r *Rename) Target() agents.Name { return r.Name }

// Do implements Command.
func (r *Rename) Do(_ context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(r.Name)
	if err == nil {
		err = c.MayName(r.New)
	}
	if err == nil {
		err = c.Team.Rename(agent.Name, r.New)
	}
	if err != nil {
		return nil, err
	}
	return command.Say("%s is now %s.", agent.Name, r.New), nil
}

// Whoami tells a pane what it is.
type Whoami struct{}

// Identity is the result of whoami.
type Identity struct {
	Name    agents.Name `json:"name"`
	Pane    int         `json:"pane"`
	Collar  string      `json:"collar"`
	Session string      `json:"session"`
	Team    string      `json:"team"`
}

// Text implements Result.
func (i Identity) Text() string {
	return fmt.Sprintf("name: %s\npane: %d\ncollar: %s\nsession: %s\nteam: %s", i.Name, i.Pane, cmp.Or(i.Collar, "-"), cmp.Or(i.Session, "-"), i.Team)
}

// Do implements Command.
func (*Whoami) Do(_ context.Context, c *command.Call) (command.Result, error) {
	self := c.Self()
	if self == nil {
		return nil, agents.Refuse("this is no pane of the team %s; see ggboss roster", c.Place.Name)
	}
	return Identity{self.Name, self.Number, self.Collar, self.Conversation.ID, c.Place.Name}, nil
}

// Adopt is Gangline's command, which took over a tmux window.
type Adopt struct {
	Words []string `arg:"" optional:"" passthrough:"all" help:"Gangline's arguments. They change nothing."`
}

// Do implements Command.
func (*Adopt) Do(context.Context, *command.Call) (command.Result, error) {
	return nil, agents.Refuse("nothing needs adopting: type claude, codex or another CLI's name in a shell pane, and it is an agent until it ends. " +
		"Open such a pane with ggboss hitch NAME -- $SHELL. A CLI that runs in another terminal cannot be moved here, so end it and resume it in the pane")
}
