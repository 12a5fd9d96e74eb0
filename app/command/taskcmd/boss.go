package taskcmd

import (
	"context"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/boss"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
)

// withBoss runs one of the boss's own actions.
func withBoss(c *command.Call, act func(*boss.Boss) (string, error)) (command.Result, error) {
	b, err := c.NeedBoss()
	if err != nil {
		return nil, err
	}
	text, err := act(b)
	if err != nil {
		return nil, err
	}
	return command.Said{Message: text}, nil
}

// Clear starts the chat anew.
type Clear struct{}

// Do implements Command.
func (*Clear) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return "", b.Clear() })
}

// OfProject is the parameter that most of the boss's tools share.
type OfProject struct {
	Project agents.Name `required:"" help:"The project's name, from list_workers, or a lane's."`
}

// ListWorkers is a tool of the boss.
type ListWorkers struct{}

// Do implements Command.
func (*ListWorkers) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.ListWorkers(), nil })
}

// PromptWorker is a tool of the boss.
type PromptWorker struct {
	OfProject
	Message string        `required:"" help:"The goal, its limits and how to check it. The worker sees nothing else of your conversation."`
	Fresh   bool          `help:"Discard the worker's conversation first."`
	Task    agents.TaskID `help:"The task that this follows up. In answer to a task's event, that is understood."`
}

// Do implements Command.
func (p *PromptWorker) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) {
		return b.PromptWorker(ctx, c.ID, p.Project, p.Message, p.Fresh, p.Task)
	})
}

// WorkerStatus is a tool of the boss.
type WorkerStatus struct{ OfProject }

// Do implements Command.
func (w *WorkerStatus) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.WorkerStatus(w.Project) })
}

// WorkerSummary is a tool of the boss.
type WorkerSummary struct{ OfProject }

// Do implements Command.
func (w *WorkerSummary) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.WorkerSummary(w.Project) })
}

// WorkerActivity is a tool of the boss.
type WorkerActivity struct{ OfProject }

// Do implements Command.
func (w *WorkerActivity) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.WorkerActivity(w.Project) })
}

// CancelWorker is a tool of the boss.
type CancelWorker struct{ OfProject }

// Do implements Command.
func (w *CancelWorker) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) {
		worker, _ := c.Scheduler().Worker(w.Project) // the boss refuses one that is not there
		if err := agentcmd.MayInterrupt(c, worker); err != nil {
			return "", err
		}
		return b.CancelWorker(ctx, w.Project)
	})
}

// ResetWorker is a tool of the boss.
type ResetWorker struct{ OfProject }

// Do implements Command.
func (w *ResetWorker) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.ResetWorker(w.Project) })
}

// AddTask is a tool of the boss.
type AddTask struct {
	OfProject
	Title       string        `required:"" help:"A few words, unique within the project."`
	Description string        `required:"" help:"The goal, its limits and how to check it. The worker sees nothing else."`
	Fresh       bool          `help:"Discard the worker's conversation before it starts."`
	After       agents.TaskID `help:"The id of a task, in any project, that must be done first. For a lane's, that is once it has landed."`
	InLane
}

// Do implements Command.
func (a *AddTask) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) {
		dir, err := b.Folder(a.Project)
		if err == nil {
			err = a.check(ctx, c, backlog.Project{Dir: dir})
		}
		if err != nil {
			return "", err
		}
		return b.AddTask(backlog.Task{Project: a.Project, Title: a.Title, Description: a.Description, Fresh: a.Fresh, After: a.After, InLane: backlog.InLane(a.InLane)})
	})
}

// ListLanes is a tool of the boss.
type ListLanes struct{}

// Do implements Command.
func (*ListLanes) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.ListLanes(ctx), nil })
}

// ListTasks is a tool of the boss.
type ListTasks struct{ TaskFilter }

// Do implements Command.
func (l *ListTasks) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.ListTasks(l.Project, l.Status) })
}

// UpdateTask is a tool of the boss.
type UpdateTask struct {
	ID     agents.TaskID  `required:"" help:"The task's id."`
	Status backlog.Status `enum:",pending,in_progress,done,blocked,skipped" default:"" help:"Its new status."`
	Notes  string         `help:"Why. Needed to mark a task done."`
}

// Do implements Command.
func (u *UpdateTask) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.UpdateTask(u.ID, u.Status, u.Notes) })
}

// DispatchPending is a tool of the boss.
type DispatchPending struct {
	Project agents.Name `help:"Only this project. The default is every one."`
}

// Do implements Command.
func (d *DispatchPending) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return withBoss(c, func(b *boss.Boss) (string, error) { return b.DispatchPending(d.Project) })
}
