package scheduler

import (
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/config"
)

// Projects returns the team's projects.
func (s *Scheduler) Projects() (projects backlog.Projects) {
	for _, worker := range s.team.State().Workers() {
		projects = append(projects, s.projectOf(worker))
	}
	return projects
}

// projectOf resolves a worker's folder once, so a task stays with it even if the folder is deleted.
func (s *Scheduler) projectOf(worker *agents.Agent) backlog.Project {
	dir, known := s.realDirs.Load(worker.Place())
	if !known {
		dir, _ = s.realDirs.LoadOrStore(worker.Place(), backlog.ProjectAt(worker.Name, worker.Place()).Dir)
	}
	return backlog.Project{Name: worker.ProjectName(), Dir: dir.(string)}
}

// Worker returns a project's worker. Its own name stands for the project too.
func (s *Scheduler) Worker(project agents.Name) (*agents.Agent, error) {
	var names []string
	for _, worker := range s.team.State().Workers() {
		if worker.ProjectName() == project || worker.Name == project {
			return worker, nil
		}
		names = append(names, string(worker.ProjectName()))
	}
	return nil, agents.Refuse("there is no project %q; the projects are: %s", project, strings.Join(names, ", "))
}

// WorkerOf returns the worker in a task's folder.
func (s *Scheduler) WorkerOf(task *backlog.Task) (*agents.Agent, error) {
	if project, ours := s.Projects().Of(task); ours {
		return s.Worker(project.Name)
	}
	if task.BoundTo.Dir == "" {
		return s.Worker(task.Project)
	}
	way := fmt.Sprintf("ggboss --project %s, or move the task with ggboss tasks edit %s --project NAME", task.BoundTo.Dir, task.ID)
	return nil, agents.Refuse("%q belongs to %s, where this team has no worker; run %s", task.Title, task.BoundTo.Dir, way)
}

// Linked returns the linked projects, with absolute folders.
func Linked(home config.Home, env config.Environment) ([]config.Project, error) {
	projects, err := home.Links()
	for i := range projects {
		projects[i].Dir = env.Locate(string(home), projects[i].Dir)
	}
	return projects, err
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
func (s *Scheduler) NoteStranded(tasks backlog.List) {
	projects := s.Projects()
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
