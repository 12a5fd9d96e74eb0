package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/boss"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/config"
)

// TasksRun dispatches tasks.
type TasksRun struct {
	ID          agents.TaskID `arg:"" optional:"" help:"One task. The default is all that are pending or blocked."`
	WorkerModel string        `placeholder:"MODEL" help:"In a team with no boss: the model of the workers that this starts."`
	Yolo        bool          `help:"In a team with no boss: let those workers act without asking for permission."`
	Pacing
}

// StartedList is the result of tasks run.
type StartedList []scheduler.Started

// Text implements Result.
func (l StartedList) Text() string {
	var parts []string
	for _, s := range l {
		parts = append(parts, fmt.Sprintf("%s: %s", s.Project, s.Outcome))
	}
	return cmp.Or(strings.Join(parts, "\n"), "No running project has a pending or blocked task.")
}

// Do implements Command.
func (r *TasksRun) Do(_ context.Context, c *command.Call) (command.Result, error) {
	c.Passing = true // if it starts no worker
	if err := r.Apply(c); err != nil {
		return nil, err
	}
	if c.RunningBoss() == nil {
		if err := r.startWorkers(c); err != nil {
			return nil, err
		}
	} else if r.WorkerModel != "" || r.Yolo {
		return nil, agents.Refuse("this team's workers were started with its boss; leave out --worker-model and --yolo")
	}
	if r.ID == "" {
		started, err := c.Scheduler().RunAll()
		if err != nil {
			return nil, err
		}
		return StartedList(started), nil
	}
	task, err := c.Scheduler().Run(r.ID)
	if err != nil {
		return nil, err
	}
	outcome := "sent %q"
	if task.Lane && task.Status == backlog.Pending {
		outcome = "%q starts once a lane is free"
	} else if task.Lane {
		outcome = "a lane starts for %q"
	}
	return StartedList{{Project: task.Project, Task: task.ID, Outcome: fmt.Sprintf(outcome, task.Title)}}, nil
}

// startWorkers gives a team with no boss a worker in the folder of each task that is to run.
func (r *TasksRun) startWorkers(c *command.Call) error {
	models, err := boss.ChooseModels(c.Team.Collars, c.Env, "", r.WorkerModel)
	if err != nil {
		return err
	}
	if running := c.Scheduler(); running != nil && r.WorkerModel == "" && running.Model().Collar != "" {
		models.Worker = running.Model()
	}
	if models.Worker.Collar == "" {
		return agents.Refuse("%w; install one, or see ggboss doctor", agents.ErrNoCLI)
	}
	tasks := c.Host.StartScheduler(scheduler.Options{Env: c.Env, Home: c.Place.Home})
	tasks.SetModel(models.Worker)
	tasks.Reload()
	open, err := tasks.Tasks()
	if err != nil {
		return err
	}
	if named, _ := open.Find(r.ID); r.ID != "" && named == nil { // Run says what is wrong with it
		return nil
	} else if r.ID != "" {
		open = backlog.List{*named}
	}
	linked := scheduler.LinkedProjects(c.Place.Home, c.Env)
	for _, task := range open {
		project := task.BoundTo
		if project.Dir == "" {
			project, _ = linked.Named(task.Project)
		}
		_, isOurs := tasks.Projects().Of(&task)
		if isOurs || project.Dir == "" || task.Status != backlog.Pending && task.Status != backlog.Blocked {
			continue
		}
		if err := tasks.AddProjects([]config.Project{{Name: string(project.Name), Dir: project.Dir}}, r.Yolo || c.YoloByVariable()); err != nil {
			return err
		}
	}
	return nil
}
