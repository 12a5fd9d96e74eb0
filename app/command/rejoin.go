package command

import (
	"context"
	"errors"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/flow"
)

// RunID is the same when a command is given again.
func (c *Call) RunID() agents.RunID {
	if c.ID == "" {
		return agents.RunID(agents.NewID())
	}
	return agents.RunID(agents.IDOf(c.ID))
}

// rejoin is for a command that has started a run before its server died. It reports false if it has not.
func (c *Call) rejoin(ctx context.Context) (result Result, isFound bool, err error) {
	run, outcome := c.Host.Runs().Rejoin(c.RunID(), c.Script)
	switch {
	case run != nil:
		result, err = c.Follow(ctx, run)
	case outcome != nil:
		c.Passing = true
		result, err = outcome.Unpack()
	}
	return result, run != nil || outcome != nil, err
}

// Follow waits for a script's run, and leaves any other to the workspace.
func (c *Call) Follow(ctx context.Context, run *flow.Run) (Result, error) {
	switch {
	case run.Scripted:
		return c.await(ctx, run)
	case c.Workspace:
		c.Then = "focus " + string(run.Name)
		return nil, nil
	case run.Consent.Watched:
		c.Attach = &Attachment{Focus: run.Name}
		return nil, nil
	}
	return Running{run.Name}, nil
}

// await ends the run if its caller goes away, and closes its panes once it has ended.
// One that needs a person is left running for them.
func (c *Call) await(ctx context.Context, run *flow.Run) (Result, error) {
	var needy *agents.Agent
	_, err := c.Team.Await(ctx, func(state agents.Team) bool {
		for _, agent := range state.Needy() {
			if agent.Run == run.Name && agent.State == agents.Blocked {
				needy = agent
			}
		}
		return needy != nil || state.Agent(run.Name) == nil || state.Agent(run.Name).State.Ended()
	})
	if needy != nil {
		run.Unwatch()
		return nil, agents.NeedUser("the pane %s needs you (%s); answer it with ggboss attach --focus %[1]s, and the run goes on", needy.Name, needy.Detail)
	}
	if isStopping := err != nil && !errors.Is(context.Cause(ctx), ErrCallerGone); !isStopping {
		c.Passing = true
		_ = c.Team.Drop(run.Name) // someone else may have
	}
	return run.Outcome()
}

// ErrCallerGone is why a command's context ends when its client has left.
var ErrCallerGone = errors.New("its caller has gone")

// Running is the result of a workflow that goes on.
type Running struct {
	Name agents.Name `json:"name"`
}

// Text implements Result.
func (r Running) Text() string {
	return fmt.Sprintf("Started %s. It goes on in the workspace.", r.Name)
}
