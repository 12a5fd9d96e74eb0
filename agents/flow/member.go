package flow

import (
	"context"
	"errors"
	"time"

	"ggboss/agents"
	"ggboss/vt/proc"
)

// To its team a run is an agent, so that it is listed, messaged, asked about and dropped like any other.

// Hold implements driver.Driver.
func (r *Run) Hold() string { return "" }

// Interrupt implements driver.Driver.
func (r *Run) Interrupt() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.interrupt == nil {
		return agents.Refuse("%s has no turn to stop; /cancel in its pane, or ggboss drop %[1]s, ends it", r.Name)
	}
	r.interrupt()
	return nil
}

// Compact implements driver.Driver.
func (r *Run) Compact(context.Context) error { return errors.New("a workflow has no conversation") }

// Suspend implements driver.Driver.
func (r *Run) Suspend(context.Context) error {
	return agents.Refuse("%s is a workflow; suspend one of its agents", r.Name)
}

// Resume implements driver.Driver. It continues the run's agents, which is how a pair's reviewer is overruled.
func (r *Run) Resume(ctx context.Context) (err error) {
	for _, seat := range r.Team.State().Agents {
		if seat.Run == r.Name && seat.State == agents.Suspended {
			err = errors.Join(err, r.Team.Resume(ctx, seat.Name))
		}
	}
	return err
}

// Observe implements driver.Driver.
func (r *Run) Observe(_, _ time.Duration) {}

// Tree implements driver.Driver.
func (r *Run) Tree() proc.Tree {
	return r.host.Launch.Tree()
}

// Close implements driver.Driver. It cancels the run, and waits until its work is saved.
func (r *Run) Close() {
	r.stop()
	<-r.done
	r.engine.runs.Delete(r.ID)
}
