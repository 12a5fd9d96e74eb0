package backlog

import (
	"path/filepath"
	"strings"

	"ggboss/agents"
	"ggboss/config"
)

// Project is a folder, and the name that it goes by.
type Project struct {
	Name agents.Name `json:"project"`
	// Dir is a real path, or HOST:DIR.
	Dir string `json:"dir"`
}

// ProjectAt returns the project in a folder, by whichever path that was reached.
func ProjectAt(name agents.Name, dir string) Project {
	if host, _ := config.SplitHost(dir); host == "" {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
	}
	return Project{Name: name, Dir: dir}
}

// Projects are those of a team, or the linked ones.
type Projects []Project

// Named returns the project with a name. Letter case is forgiven if only one project then fits.
func (all Projects) Named(name agents.Name) (project Project, found bool) {
	fits := 0
	for _, p := range all {
		if p.Name == name {
			return p, true
		}
		if strings.EqualFold(string(p.Name), strings.TrimSpace(string(name))) {
			project = p
			fits++
		}
	}
	if fits != 1 {
		return Project{}, false
	}
	return project, true
}

// Of returns the project that a task belongs to. That is the one in its folder, whatever it is
// called now. Only a task that has no folder yet goes by its project's name.
func (all Projects) Of(t *Task) (project Project, found bool) {
	if t.BoundTo.Dir == "" {
		return all.Named(t.Project)
	}
	for _, p := range all {
		if p.Dir == t.BoundTo.Dir && (!found || p.Name == t.Project) {
			project, found = p, true
		}
	}
	return project, found
}

// Owns returns a test for whether a task belongs to the project of a name.
func (all Projects) Owns(name agents.Name) func(*Task) bool {
	return func(t *Task) bool {
		project, found := all.Of(t)
		return found && project.Name == name
	}
}

// Bind gives a task to a project. It then runs in no other folder.
func (t *Task) Bind(project Project) {
	t.Project, t.BoundTo = project.Name, project
	if project.Dir == "" {
		t.BoundTo = Project{}
	}
}
