package lanecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/lane"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// Land queues a lane, or a run's result.
type Land struct {
	Lane string `arg:"" help:"A lane, its task, or a run."`
	PR   bool   `name:"pr" help:"Push it and open a pull request, in place of landing it here."`
	Wait bool   `help:"Return once it has landed or was sent back."`
	runcmd.InRepository
}

// Landing is the result of land.
type Landing struct {
	Name  agents.Name `json:"name"`
	Stage lane.Stage  `json:"stage"`
	// Commit or URL is set once it is there, and Reason if it is not.
	Commit string `json:"commit,omitempty"`
	URL    string `json:"url,omitempty"`
	Reason string `json:"reason,omitempty"`
	text   string
}

// Text implements Result.
func (l Landing) Text() string { return l.text }

// Do implements Command.
func (k *Land) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	c.Passing = len(c.Team.State().Agents) == 0 // so no team is left running for this
	tasks := c.Host.StartScheduler(scheduler.Options{Env: c.Env, Home: c.Place.Home})
	l, err := k.queue(ctx, c, tasks)
	if err != nil {
		return nil, err
	}
	if !k.Wait && !c.Passing {
		return Landing{Name: l.Name, Stage: lane.Queued, text: fmt.Sprintf("%s is queued.", l.Name)}, nil
	}
	l, err = tasks.AwaitLanding(ctx, l.ID, func(note string) { c.Remark(note) })
	result := Landing{Name: l.Name, Stage: l.Stage}
	switch {
	case err != nil:
		return nil, err
	case l.Landed != "":
		result.Commit, result.text = l.Landed, strings.TrimSpace(scheduler.LandedText(l)+" "+l.Note)
	case l.Request.URL != "" && (l.Setback == "" || l.Stage == lane.Proposed):
		result.URL, result.text = l.Request.URL, l.Request.URL
	default:
		result.Reason = cmp.Or(l.Setback, "it has left the queue")
		return result, fmt.Errorf("%s has not landed: %s", l.Name, result.Reason)
	}
	return result, nil
}

func (k *Land) queue(ctx context.Context, c *command.Call, tasks *scheduler.Scheduler) (lane.Lane, error) {
	word, asker := named(c, k.Lane), cmp.Or(c.ID, agents.MessageID(agents.NewID()))
	run := asRun(c, word, k.InRepository)
	word = run.ID
	if err := tasks.TakeBack(word); err != nil {
		return lane.Lane{}, err
	}
	l, found := tasks.Book().Find(word)
	switch {
	case found && l.Landed != "":
		k.Wait = true
		return l, nil
	case found && (l.Ending == "" || l.LastAsker == asker):
		return tasks.Queue(ctx, word, asker, k.PR)
	}
	result, err := run.AsLane(ctx, c)
	if errors.Is(err, agents.ErrRefused) {
		return l, agents.Refuse("there is no open lane %q (see ggboss lanes); as a run: %w", k.Lane, err)
	}
	if err != nil {
		return l, err
	}
	result.Name = agents.Name(config.NameFrom(word))
	return tasks.QueueResult(ctx, result, asker, k.PR)
}

// Discard closes a lane without landing it.
type Discard struct {
	Lane string `arg:"" help:"A lane, or its task."`
}

// Do implements Command.
func (d *Discard) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	c.Passing = true
	tasks, word := c.Host.StartScheduler(scheduler.Options{Env: c.Env, Home: c.Place.Home}), named(c, d.Lane)
	if err := tasks.TakeBack(word); err != nil {
		return nil, err
	}
	l, err := tasks.Discard(ctx, word)
	if err != nil {
		return nil, err
	}
	return command.Said{Message: strings.TrimSpace(fmt.Sprintf("Discarded %s. %s", l.Name, l.Note))}, nil
}
