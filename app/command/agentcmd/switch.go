package agentcmd

import (
	"cmp"
	"context"

	"ggboss/agents"
	"ggboss/app/command"
)

// Switch moves one agent to another model.
type Switch struct {
	Name  agents.Name `arg:"" help:"The agent."`
	Model string      `arg:"" help:"The model, as [TOOL:]MODEL[@EFFORT], or only a CLI."`
}

// Do implements Command.
func (s *Switch) Do(_ context.Context, c *command.Call) (command.Result, error) {
	agent, err := c.FindAgent(s.Name)
	if err != nil {
		return nil, err
	}
	to, err := c.Team.Collars.Choose(s.Model)
	if err != nil {
		return nil, err
	}
	to.Collar = cmp.Or(to.Collar, agent.Collar)
	if err := c.Team.Switch(agent.Name, to); err != nil {
		return nil, err
	}
	when := command.When(agent.Turn != nil, ", once its turn has ended")
	if pane := c.Team.Pane(agent.Name); pane != nil && when == "" {
		draft, _ := pane.Draft()
		when = command.When(draft != "", ", once you have sent or cleared the words in its pane")
	}
	return command.Say("Switching %s to %s%s.", agent.Name, to, when), nil
}
