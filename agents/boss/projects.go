package boss

import (
	"fmt"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/config"
)

// Projects returns the team's projects.
func (b *Boss) Projects() backlog.Projects { return b.projectsIn(b.team.State()) }

func (b *Boss) projectsIn(state agents.Team) (projects backlog.Projects) {
	for _, worker := range state.Workers() {
		projects = append(projects, b.projectOf(worker))
	}
	return projects
}

// projectOf resolves a worker's folder once, so a task stays with it even if the folder is deleted.
func (b *Boss) projectOf(worker *agents.Agent) backlog.Project {
	dir, known := b.realDirs.Load(worker.Place())
	if !known {
		dir, _ = b.realDirs.LoadOrStore(worker.Place(), backlog.ProjectAt(worker.Name, worker.Place()).Dir)
	}
	return backlog.Project{Name: worker.Name, Dir: dir.(string)}
}

// workerOf returns the worker in a task's folder.
func (b *Boss) workerOf(task *backlog.Task) (*agents.Agent, error) {
	if project, ours := b.Projects().Of(task); ours {
		return b.Worker(project.Name)
	}
	if task.BoundTo.Dir == "" {
		return b.Worker(task.Project)
	}
	way := fmt.Sprintf("ggboss --project %s, or move the task with ggboss tasks edit %s --project NAME", task.BoundTo.Dir, task.ID)
	return nil, agents.Refuse("%q belongs to %s, where this team has no worker; run %s", task.Title, task.BoundTo.Dir, way)
}

// LinkedProjects returns the linked projects. A broken file has none, and is reported by whoever starts from it.
func LinkedProjects(home config.Home, env config.Environment) (projects backlog.Projects) {
	linked, _ := Linked(home, env)
	for _, link := range linked {
		projects = append(projects, backlog.ProjectAt(nameOf(link), link.Dir))
	}
	return projects
}

// NoteStranded says, in the notes of the given copies, why an open task will not run in this team.
func (b *Boss) NoteStranded(tasks backlog.List) {
	projects := b.Projects()
	for i := range tasks {
		task := &tasks[i]
		if _, ours := projects.Of(task); ours || task.Status != backlog.Pending || task.Notes != "" {
			continue
		}
		task.Notes = fmt.Sprintf("This team has no project %q.", task.Project)
		if task.BoundTo.Dir != "" {
			task.Notes = fmt.Sprintf("It belongs to %s, where this team has no worker.", task.BoundTo.Dir)
		}
	}
}
