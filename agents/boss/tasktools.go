package boss

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/vt"
)

const mostListed = 200

// describeTasks is a row for each task, as far as a model's context should hold.
func describeTasks(tasks backlog.List) string {
	var rows []string
	for _, t := range tasks[:min(len(tasks), mostListed)] {
		row := fmt.Sprintf("[%s] %s · %s · %s", t.ID, t.Project, t.StatusText(), t.Title)
		if t.After != "" && !t.Status.Finished() {
			row += " · after " + string(t.After)
		}
		if t.Notes != "" {
			row += " (" + agents.Clip(t.Notes, maxSubject) + ")"
		}
		rows = append(rows, vt.Plain(row))
	}
	if len(tasks) > mostListed {
		rows = append(rows, fmt.Sprintf("… and %d more; filter by project or status", len(tasks)-mostListed))
	}
	return strings.Join(rows, "\n")
}

// AddTask adds to the backlog. A title that the project already has is refused, so that a forgetful boss cannot repeat work.
func (b *Boss) AddTask(task backlog.Task) (string, error) {
	worker, _, err := b.inScope(task.Project)
	if err != nil {
		return "", err
	}
	project, _ := b.scheduler.Projects().Named(worker.ProjectName())
	task.Bind(project)
	err = b.scheduler.Change(func(list *backlog.List) (err error) {
		if twin := list.Twin(task.BoundTo, task.Title, func(backlog.Status) bool { return true }); twin != nil {
			return agents.Refuse("that task exists: %s", describeTasks(backlog.List{*twin}))
		}
		task, err = list.Add(task)
		return err
	}, task.After)
	return "Added " + describeTasks(backlog.List{task}), err
}

// ListTasks describes the tasks that match, where a filter is given.
func (b *Boss) ListTasks(project agents.Name, status backlog.Status) (string, error) {
	tasks, err := b.scheduler.Store.Read()
	tasks = b.withoutOthers(tasks)
	if tasks = tasks.Where(project, status); len(tasks) > mostListed { // the open ones must not be cut off
		tasks = append(tasks.Open(), slices.DeleteFunc(tasks, func(t backlog.Task) bool { return !t.Status.Finished() })...)
	}
	return cmp.Or(quoted(describeTasks(tasks)), "There are no such tasks."), err
}

// withoutOthers leaves out the tasks of another folder whose project has the name of one here.
func (b *Boss) withoutOthers(tasks backlog.List) backlog.List {
	projects := b.scheduler.Projects()
	return slices.DeleteFunc(slices.Clone(tasks), func(t backlog.Task) bool {
		_, ours := projects.Of(&t)
		_, namesake := projects.Named(t.Project)
		return namesake && !ours
	})
}

// UpdateTask changes a status, the notes or both. Overriding the evidence takes a note, and trying again counts as a follow-up.
func (b *Boss) UpdateTask(id agents.TaskID, status backlog.Status, notes string) (string, error) {
	task, err := b.scheduler.ChangeTask(id, func(t *backlog.Task) error {
		worker, err := b.scheduler.WorkerOf(t)
		if err == nil {
			_, _, err = b.inScope(worker.Name)
		}
		switch {
		case err != nil:
			return err
		case status == "" || status == t.Status:
		case t.Lane && t.Branch != "" && status != backlog.Blocked && (status != backlog.Pending || t.Status != backlog.Blocked):
			return agents.Refuse("%q is in a lane, and is done only once it has landed; the user lands or discards it", t.Title)
		case status == backlog.Done && strings.TrimSpace(notes) == "":
			return agents.Refuse("the evidence has not shown %q to be done; to override that, give the reason in notes", t.Title)
		case status == backlog.Done:
			notes = "Marked done by the boss: " + notes
		case status == backlog.Pending && worker.Carries(t.ID):
			return agents.Refuse("%s is still at %q", t.Project, t.Title)
		case status == backlog.Pending && t.Team != "":
			err = b.scheduler.CountFollowUp(t)
		}
		if err == nil {
			t.Set(cmp.Or(status, t.Status), cmp.Or(notes, t.Notes))
		}
		return err
	})
	return describeTasks(backlog.List{task}), err
}

// ListLanes describes every open lane.
func (b *Boss) ListLanes(ctx context.Context) string {
	b.scheduler.Refresh(ctx)
	var rows []string
	for _, l := range b.scheduler.Lanes() {
		row := fmt.Sprintf("%s · %s · %s · task %s · onto %s · %s", l.Name, l.Project, l.Stage, cmp.Or(l.Task, "none"), l.Base, l.Remark())
		rows = append(rows, strings.TrimSuffix(row, " · "))
	}
	return cmp.Or(quoted(strings.Join(rows, "\n")), "There are no lanes.")
}

// Excerpt is the start of some text of an agent's, as far as the boss's context should hold.
func Excerpt(text string) string { return quoted(agents.Clip(text, maxFinalText-1)) }

// DispatchPending starts the next task of one project, or of all that are in scope.
func (b *Boss) DispatchPending(project agents.Name) (string, error) {
	if project != "" {
		worker, _, err := b.inScope(project)
		if err != nil {
			return "", err
		}
		project = worker.ProjectName()
	}
	projects := slices.DeleteFunc(b.scheduler.Projects(), func(p backlog.Project) bool {
		_, _, err := b.inScope(p.Name)
		return err != nil || cmp.Or(project, p.Name) != p.Name
	})
	b.scheduler.Reload()
	var rows []string
	for _, started := range b.scheduler.SetGoing(projects) {
		rows = append(rows, fmt.Sprintf("%s: %s", started.Project, started.Outcome))
	}
	_, err := b.scheduler.Tasks()
	return cmp.Or(strings.Join(rows, "\n"), "Nothing is pending."), err
}
