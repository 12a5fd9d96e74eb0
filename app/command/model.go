package command

import (
	"context"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/collar"
)

// Switching is what model-boss and model-workers share.
type Switching struct {
	Model string `arg:"" optional:"" help:"The model, as [TOOL:]MODEL[@EFFORT]. In the workspace, leave it out for a picker."`
}

func (s *Switching) do(c *Call, kind agents.Kind) (Result, error) {
	if s.Model == "" && c.Workspace {
		c.Then = "open model-" + string(kind)
		return nil, nil
	} else if s.Model == "" {
		return nil, usage("name a model; ggboss models -c COLLAR lists them")
	}
	if b := c.runningBoss(); b != nil {
		choice, err := b.Switch(kind, s.Model)
		if err != nil {
			return nil, err
		}
		return say("Switching to %s. An agent at work changes at its next idle.", choice), nil
	}
	choice, err := boss.SaveModel(collar.Set{Home: c.Place.Home}, c.Env, c.Place.Home, kind, s.Model, "claude")
	if err != nil {
		return nil, err
	}
	return say("Saved %s for the next start.", choice), nil
}

// ModelBoss switches the boss's model.
type ModelBoss struct{ Switching }

// Do implements Command.
func (m *ModelBoss) Do(_ context.Context, c *Call) (Result, error) { return m.do(c, agents.BossKind) }

// ModelWorkers switches every worker's model.
type ModelWorkers struct{ Switching }

// Do implements Command.
func (m *ModelWorkers) Do(_ context.Context, c *Call) (Result, error) {
	return m.do(c, agents.WorkerKind)
}
