package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/scheduler"
	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/app/command/taskcmd"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/tasks"
)

var errNoBoss = errors.New("this team has no boss; start one with ggboss --project DIR")

// taskActions carries out the Tasks pane's keys.
type taskActions struct {
	w    *Workspace
	plan *scheduler.Scheduler
	pane *tasks.Pane
}

// deleted is a task that can be brought back.
type deleted struct {
	task backlog.Task
	at   int
}

func (w *Workspace) openTasks() error {
	if w.shared.host.Scheduler() == nil {
		return errors.New("this team runs no tasks; start them with /tasks run, or a boss with ggboss --project DIR")
	}
	w.addTasksPane()
	w.focus(tasksPane)
	return nil
}

func (w *Workspace) addTasksPane() {
	if running := w.shared.host.Scheduler(); w.tools[tasksPane] == nil {
		pane := &tasks.Pane{Tasks: running.Tasks, IsHeld: w.isHeld}
		pane.Actions, w.tools[tasksPane] = taskActions{w, running, pane}, pane
	}
}

// tasks is the backlog, or none if it cannot be read.
func (w *Workspace) tasks() (list backlog.List) {
	if running := w.shared.host.Scheduler(); running != nil {
		list, _ = running.Tasks() // the tasks pane says what is wrong with it
	}
	return list
}

// isHeld reports whether a task's message waits for its agent.
func (w *Workspace) isHeld(task *backlog.Task) bool {
	isItsMessage := func(m agents.Message) bool { return m.Task == task.ID && m.Receipt == agents.Queued }
	return slices.ContainsFunc(w.team.Agents, func(a *agents.Agent) bool {
		return a.Hold != "" && a.Turn.Cause().Task != task.ID && slices.ContainsFunc(a.Inbox, isItsMessage)
	})
}

func (a taskActions) open(d dialog.Dialog)     { a.w.dialog, a.w.dirty = d, true }
func (a taskActions) Review(task backlog.Task) { a.w.review(a.w.taskSubject(task)) }

// run gives a tasks command. The pane itself shows a success, so only a run's receipt is told.
func (a taskActions) run(failed func(), argv ...string) {
	w, call := a.w, a.w.call
	invocation, err := table.All().Parse(append([]string{"tasks"}, argv...), command.Slash)
	if w.complain(err); err != nil {
		return
	}
	w.later(func(ctx context.Context) {
		result, err := invocation.Do(ctx, &call)
		w.locked(func() {
			if w.complain(err); err != nil && failed != nil {
				failed()
			} else if started, ran := result.(taskcmd.StartedList); ran {
				w.tell("%s", strings.ReplaceAll(started.Text(), "\n", "; "))
			} else if added, ok := result.(taskcmd.TaskInfo); ok && argv[0] == "add" {
				a.pane.Choose(added.ID)
				w.dirty = true
			}
		})
	})
}

func (a taskActions) edit(task backlog.Task, flag string) {
	a.run(nil, "edit", flag, "--", string(task.ID))
}

func (a taskActions) Run(task backlog.Task)          { a.run(nil, "run", "--", string(task.ID)) }
func (a taskActions) RunAll()                        { a.run(nil, "run") }
func (a taskActions) Move(task backlog.Task, by int) { a.edit(task, "--move="+strconv.Itoa(by)) }

func (a taskActions) Show(task backlog.Task) {
	a.open(dialog.NewPage(fmt.Sprintf("%s: %s (%s)", task.Project, task.Title, task.Status), cmp.Or(tasks.Describe(task), "It has no description or result.")))
}

// write takes a title and a description, and opens again with the same text if they are refused.
func (a taskActions) write(heading, text string, argv func(title, description string) []string) {
	a.open(dialog.NewWriter(heading, "a title; further lines are the description", "", text, func(text string) {
		title, description, _ := strings.Cut(strings.TrimSpace(text), "\n")
		a.run(func() { a.write(heading, text, argv) }, argv(title, strings.TrimSpace(description))...)
	}).KeepIn(a.w.drafts, ""))
}

func (a taskActions) Add(beside backlog.Task) {
	picker := a.w.pickAgent("Add a task for", (*agents.Agent).IsProjectWorker, func(name agents.Name) {
		project := name
		if worker := a.w.team.Agent(name); worker != nil {
			project = worker.ProjectName()
		}
		a.write("New task for "+string(project), "", func(title, description string) []string {
			return []string{"add", "--description=" + description, "--", string(project), title}
		})
	})
	if i := slices.IndexFunc(picker.Items, func(item dialog.Item) bool { return strings.HasSuffix(item.Text, " "+string(beside.Project)) }); i > 0 {
		picker.Items[0], picker.Items[i] = picker.Items[i], picker.Items[0]
	}
	a.open(picker)
}

func (a taskActions) Edit(task backlog.Task) {
	a.write("Edit", strings.TrimSpace(task.Title+"\n"+task.Description), func(title, description string) []string {
		return []string{"edit", "--title=" + title, "--description=" + description, "--", string(task.ID)}
	})
}

func (a taskActions) SetStatus(task backlog.Task) {
	question := &dialog.Question{Title: "Status", Text: task.Title}
	for _, status := range []backlog.Status{backlog.Pending, backlog.Done, backlog.Blocked, backlog.Skipped} {
		question.Options = append(question.Options, dialog.Option{Key: rune(status[0]), Label: string(status), Then: func() { a.edit(task, "--status="+string(status)) }})
	}
	a.open(question)
}

func (a taskActions) WaitFor(task backlog.Task) {
	list, _ := a.plan.Tasks()
	picker := &dialog.Picker{Title: task.Title + " waits for", Placeholder: "filter", Items: []dialog.Item{a.w.item("nothing", "", func() { a.edit(task, "--after=") })}}
	for _, other := range list.Open() {
		if other.ID != task.ID {
			picker.Items = append(picker.Items, a.w.item(string(other.Project)+": "+other.Title, "", func() { a.edit(task, "--after="+string(other.ID)) }))
		}
	}
	a.open(picker)
}

func (a taskActions) Delete(task backlog.Task) {
	a.w.later(func(context.Context) {
		var gone deleted
		err := a.plan.Change(func(list *backlog.List) (err error) {
			gone.task, gone.at, err = list.Remove(task.ID)
			return err
		})
		if err == nil {
			a.w.shared.keepDeleted(gone)
		}
		a.w.locked(func() {
			if a.w.complain(err); err == nil {
				a.w.tell("Deleted %q. u brings it back.", gone.task.Title)
			}
		})
	})
}

func (a taskActions) Undo() {
	a.w.later(func(context.Context) {
		var back deleted
		err := a.plan.Change(func(list *backlog.List) error {
			if back = a.w.shared.takeDeleted(); back.task.ID == "" {
				return errors.New("no task has been deleted here")
			}
			list.Insert(back.task, back.at)
			return nil
		})
		a.w.locked(func() {
			if a.w.complain(err); err == nil {
				a.pane.Choose(back.task.ID)
				a.w.tell("%q is back.", back.task.Title)
			}
		})
	})
}

// Deleted tasks outlast a client, since d is one missed prefix away from detach.
func (s *Shared) keepDeleted(d deleted) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted = append(s.deleted, d)
}

func (s *Shared) takeDeleted() (d deleted) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.deleted); n > 0 {
		d, s.deleted = s.deleted[n-1], s.deleted[:n-1]
	}
	return d
}

// upcoming is the left column's summary of the backlog: a heading's counts and some rows. It is empty with no open task.
func (w *Workspace) upcoming() (counts string, rows []paint.Line) {
	running := w.shared.host.Scheduler()
	if running == nil {
		return "", nil
	}
	list, err := running.Tasks()
	if err != nil {
		return "cannot be read", nil
	}
	if rows, open := tasks.Upcoming(list, 2, w.theme); open {
		return tasks.Counts(list, w.isHeld), rows
	}
	return "", nil
}
