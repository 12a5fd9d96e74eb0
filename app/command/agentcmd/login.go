package agentcmd

import (
	"context"
	"slices"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/command"
)

// loginPane is the name of the pop-up in which the user logs in.
const loginPane agents.Name = "login"

// Login opens a CLI's own login, for the user to go through.
type Login struct {
	Name agents.Name `arg:"" optional:"" default:"boss" help:"The agent whose CLI needs a login."`
}

// Do implements Command.
func (l *Login) Do(_ context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(l.Name)
	if err != nil {
		return nil, err
	}
	cli, err := c.Team.Collars.Get(agent.Collar)
	if err != nil {
		return nil, agents.Refuse("%s runs no CLI that has a login", agent.Name)
	}
	spec := agents.Spec{Name: loginPane, Host: agent.Host, Dir: agent.Dir, Args: slices.Concat([]string{cli.Program}, cli.LogIn)}
	spec.Showing = agents.Showing{Beside: agent.Name, Floats: true, Closes: agents.OnSuccess}
	if old := c.Team.State().Agent(loginPane); old != nil && old.Floats {
		_ = c.Team.Drop(loginPane) // if it stays, the hitch says so
	}
	if err := c.Team.Hitch(team.Hitch{Spec: spec, Env: agent.Account.Restore(c.Env)}); err != nil {
		return nil, err
	}
	if c.Workspace {
		c.Then = "focus " + string(loginPane)
		return nil, nil
	}
	return command.Say("Log in with ggboss attach --focus %s. %s then starts again.", loginPane, agent.Name), nil
}
