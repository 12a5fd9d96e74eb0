package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/git"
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

// projectAt returns the project in a folder of this machine, or else the one at the top of its repository, known or not.
func (s *Scheduler) projectAt(ctx context.Context, dir string) backlog.Project {
	options := s.settings()
	known := slices.Concat(s.Projects(), LinkedProjects(options.Home, options.Env))
	own := backlog.ProjectAt("", dir)
	top, _ := git.Repo{Dir: dir, Env: options.Env}.Root(ctx) // outside git the lane is refused
	for _, place := range []string{own.Dir, top} {
		if i := slices.IndexFunc(known, func(p backlog.Project) bool { return p.Dir == place }); i >= 0 {
			return known[i]
		}
	}
	own.Name = agents.Name(config.NameFrom(cmp.Or(top, dir)))
	if _, isTaken := known.Named(own.Name); isTaken { // it must not get that one's commands
		own.Name += "-other"
	}
	return own
}

// AgentOf returns the agent that has a task: its lane's, or else its project's worker.
func (s *Scheduler) AgentOf(task *backlog.Task) (*agents.Agent, error) {
	l, inLane := s.Book().Of(task.ID)
	if !inLane && (!task.Lane || task.Status.Finished()) {
		return s.WorkerOf(task)
	}
	if agent := agentOf(s.team.State(), l.ID); inLane && agent != nil {
		return agent, nil
	}
	return nil, agents.Refuse("%q is for a lane, and has no agent now; run it again", task.Title)
}

// Worker returns a project's worker. Its own name stands for the project too, and a task lane's name for that lane's agent.
func (s *Scheduler) Worker(project agents.Name) (*agents.Agent, error) {
	var names []string
	for _, worker := range s.team.State().Workers() {
		if worker.ProjectName() == project || worker.Name == project {
			return worker, nil
		}
		names = append(names, string(worker.ProjectName()))
	}
	if agent := s.team.State().Agent(project); agent != nil && agent.Kind == agents.WorkerKind {
		return agent, nil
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
