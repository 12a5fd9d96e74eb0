package taskcmd

import (
	"context"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/collar"
	"ggboss/app/command"
)

// Switching is what model-boss and model-workers share.
type Switching struct {
	Model string `arg:"" optional:"" help:"The model, as [TOOL:]MODEL[@EFFORT]. In the workspace, leave it out for a picker."`
}

func (s *Switching) do(c *command.Call, kind agents.Kind) (command.Result, error) {
	if s.Model == "" && c.Workspace {
		c.Then = "open model-" + string(kind)
		return nil, nil
	} else if s.Model == "" {
		return nil, command.Usage("name a model; ggboss models -c COLLAR lists them")
	}
	home, current, set := c.Place.Home, collar.Usual()[0], (func(collar.Choice))(nil)
	if tasks := c.Scheduler(); tasks != nil {
		home = tasks.Store.Home
		if kind == agents.WorkerKind {
			current, set = tasks.Model().Collar, tasks.SetModel
		} else if b := c.RunningBoss(); b != nil {
			current, set = b.Models().Boss.Collar, b.SetModel
		}
	}
	choice, err := boss.SaveModel(collar.Set{Home: c.Place.Home}, c.Env, home, kind, s.Model, current)
	if err != nil {
		return nil, err
	}
	if set == nil {
		return command.Say("Saved %s for the next start.", choice), nil
	}
	set(choice)
	relaunch(c, kind, choice)
	return command.Say("Switching to %s. An agent at work changes at its next idle.", choice), nil
}

// relaunch puts every agent of a kind on a model by a flag, since a CLI's own /model could change the user's default.
func relaunch(c *command.Call, kind agents.Kind, choice collar.Choice) {
	for _, agent := range c.Team.State().Agents {
		if agent.Kind != kind || agent.Lane != "" || agent.Collar == "" && !agent.State.Ended() { // a shell may be running something
			continue
		}
		c.Team.Relaunch(agent.Name, func(spec *agents.Spec) {
			spec.Collar, spec.Model, spec.Args = choice.Collar, choice.Model, nil
			if kind != agents.BossKind || choice.Effort != "" {
				spec.Effort = choice.Effort
			}
		})
	}
}

// ModelBoss switches the boss's model.
type ModelBoss struct{ Switching }

// Do implements Command.
func (m *ModelBoss) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return m.do(c, agents.BossKind)
}

// ModelWorkers switches every worker's model.
type ModelWorkers struct{ Switching }

// Do implements Command.
func (m *ModelWorkers) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return m.do(c, agents.WorkerKind)
}
