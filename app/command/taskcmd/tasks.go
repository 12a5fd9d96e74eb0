// Package taskcmd has the commands for projects and the backlog, and the boss's tools.
package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/git"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/config"
)

// changeTasks goes through the scheduler if there is one, so that it sees the change at once. named may have been archived.
func changeTasks(c *command.Call, edit func(*backlog.List) error, named ...agents.TaskID) error {
	if tasks := c.Scheduler(); tasks != nil {
		return tasks.Change(edit, named...)
	}
	_, err := backlog.Store{Home: c.Place.Home}.Change(edit, named...)
	return err
}

// projectNamed returns the project that a name means here: a running one, else a linked one, else the
// caller's own folder or repository. With no boss, a name that is none of those has no folder yet.
func projectNamed(ctx context.Context, c *command.Call, name agents.Name) (backlog.Project, error) {
	tasks := c.Scheduler()
	if tasks != nil {
		if project, found := tasks.Projects().Named(name); found {
			return project, nil
		}
	}
	if project, found := scheduler.LinkedProjects(c.Place.Home, c.Env).Named(name); found {
		return project, nil
	}
	if tasks != nil && c.RunningBoss() != nil {
		_, err := tasks.Worker(name)
		return backlog.Project{}, cmp.Or(err, agents.Refuse("%s is a worker; name its project", name))
	}
	root, _ := git.Repo{Dir: c.Dir, Env: c.Env}.Root(ctx) // outside git there is only the folder
	for _, dir := range []string{c.Dir, root} {
		if own := config.NameFrom(filepath.Base(dir)); dir != "" && strings.EqualFold(own, string(name)) {
			return backlog.ProjectAt(agents.Name(own), dir), nil
		}
	}
	return backlog.Project{Name: name}, nil
}

// TaskFilter picks some tasks.
type TaskFilter struct {
	Project agents.Name    `help:"Only this project's."`
	Status  backlog.Status `enum:",pending,in_progress,done,blocked,skipped" default:"" help:"Only those with this status."`
}

// Tasks lists the backlog.
type Tasks struct{ TaskFilter }

// TaskList is the result of tasks.
type TaskList []backlog.Task

// Text implements Result.
func (l TaskList) Text() string {
	var rows [][]string
	for _, t := range l {
		rows = append(rows, []string{string(t.ID), string(t.Project), t.StatusText(), t.Title, t.Notes})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (t *Tasks) Do(_ context.Context, c *command.Call) (command.Result, error) {
	store, running := backlog.Store{Home: c.Place.Home}, c.Scheduler()
	if running != nil {
		store = running.Store
	}
	tasks, err := store.Read()
	if err != nil {
		return nil, err
	}
	if isOpen := t.Status != "" && !t.Status.Finished(); !isOpen && store.HasArchive() {
		if c.Host != nil { // the archive may be large, and the team is not to pay for that
			c.RunsHere = true
			return nil, nil
		}
		if tasks, err = store.WithArchived(tasks); err != nil {
			return nil, err
		}
	}
	c.Remark(store.Ignored()...)
	tasks = tasks.Where(t.Project, t.Status)
	if c.RunningBoss() != nil {
		running.NoteStranded(tasks)
	}
	return append(TaskList{}, tasks...), nil
}

// TaskInfo is one task, as a command has left it.
type TaskInfo struct {
	backlog.Task
	note string
}

// Text implements Result.
func (t TaskInfo) Text() string { return TaskList{t.Task}.Text() + t.note }

// TasksAdd adds a task.
type TasksAdd struct {
	Project     agents.Name   `arg:"" help:"The project."`
	Title       string        `arg:"" help:"A few words."`
	Description string        `placeholder:"TEXT" help:"The goal, its limits and how to check it."`
	Fresh       bool          `help:"Discard the worker's conversation before it starts."`
	After       agents.TaskID `placeholder:"ID" help:"A task, in any project, that must be done first. For a lane's, that is once it has landed."`
	InLane
}

// Do implements Command.
func (a *TasksAdd) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if err := config.CheckName("a project", string(a.Project)); err != nil {
		return nil, command.Usage("%w", err)
	}
	project, err := projectNamed(ctx, c, a.Project)
	if err == nil {
		err = a.check(ctx, c, project)
	}
	if err != nil {
		return nil, err
	}
	var result TaskInfo
	if project.Dir == "" {
		result.note = fmt.Sprintf("%s is not linked. The task waits for a project of that name.", a.Project)
	}
	task := backlog.Task{Title: a.Title, Description: a.Description, Fresh: a.Fresh, After: a.After, InLane: backlog.InLane(a.InLane)}
	task.Bind(project)
	err = changeTasks(c, func(list *backlog.List) (err error) {
		if twin := list.Twin(project, a.Title, func(s backlog.Status) bool { return !s.Finished() }); twin != nil {
			return agents.Refuse("%s already has the task %q, as %s", a.Project, twin.Title, twin.ID)
		}
		result.Task, err = list.Add(task)
		return err
	}, a.After)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// TasksEdit changes a task.
type TasksEdit struct {
	ID          agents.TaskID  `arg:"" help:"The task, or the start of its id."`
	Title       *string        `placeholder:"TEXT" help:"A new title."`
	Description *string        `placeholder:"TEXT" help:"A new description."`
	Notes       *string        `placeholder:"TEXT" help:"New notes."`
	After       *agents.TaskID `placeholder:"ID" help:"The task to wait for, or nothing for none."`
	Status      backlog.Status `enum:",pending,done,blocked,skipped" default:"" help:"A new status."`
	Project     agents.Name    `placeholder:"NAME" help:"Give it to this project, and so to its folder."`
	Move        int            `placeholder:"N" help:"Move it N places later, or earlier if negative."`
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// Do implements Command.
func (e *TasksEdit) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	var result TaskInfo
	var project backlog.Project
	if e.Project != "" {
		var err error
		if project, err = projectNamed(ctx, c, e.Project); err != nil {
			return nil, err
		}
	}
	err := changeTasks(c, func(list *backlog.List) error {
		task, err := list.Find(e.ID)
		if err != nil {
			return err
		}
		assign(&task.Title, e.Title)
		assign(&task.Description, e.Description)
		assign(&task.Notes, e.Notes)
		assign(&task.After, e.After)
		if e.Project != "" {
			if task.Status == backlog.InProgress || task.Branch != "" && !task.Status.Finished() {
				return agents.Refuse("%s is at work on %q; move it once it has ended", task.Project, task.Title)
			}
			task.Bind(project)
		}
		task.Set(cmp.Or(e.Status, task.Status), task.Notes)
		if e.Status == backlog.Blocked {
			task.Hold = backlog.SetAside
		}
		if err := list.Check(task); err != nil {
			return err
		}
		result.Task = *task
		_, at, err := list.Remove(task.ID)
		list.Insert(result.Task, at+e.Move)
		return err
	}, e.ID, *cmp.Or(e.After, new(agents.TaskID)))
	if err != nil {
		return nil, err
	}
	return result, nil
}

// TasksReply answers a blocked task.
type TasksReply struct {
	ID   agents.TaskID `arg:"" help:"The task, or the start of its id."`
	Text string        `arg:"" help:"Your answer."`
}

// Do implements Command.
func (r *TasksReply) Do(_ context.Context, c *command.Call) (command.Result, error) {
	if strings.TrimSpace(r.Text) == "" {
		return nil, command.Usage("the reply is empty")
	}
	if c.Scheduler() == nil {
		return nil, agents.Refuse("the team %s has no workers; bring them back with ggboss continue, or run the task again with ggboss tasks run %s", c.Place.Name, r.ID)
	}
	from, err := c.SenderFor("")
	if err != nil {
		return nil, err
	}
	task, err := c.Scheduler().Reply(r.ID, agents.Message{ID: c.ID, From: from, Text: r.Text})
	if err != nil {
		return nil, err
	}
	return TaskInfo{Task: task}, nil
}

// TasksRemove deletes a task.
type TasksRemove struct {
	ID agents.TaskID `arg:"" help:"The task, or the start of its id."`
}

// Do implements Command.
func (r *TasksRemove) Do(_ context.Context, c *command.Call) (command.Result, error) {
	result := TaskInfo{note: "Deleted."}
	err := changeTasks(c, func(list *backlog.List) (err error) {
		result.Task, _, err = list.Remove(r.ID)
		return err
	}, r.ID)
	if err != nil {
		return nil, err
	}
	return result, nil
}
