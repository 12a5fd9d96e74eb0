package taskcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/discovery"
	"ggboss/app/command"
	"ggboss/config"
	"ggboss/panes/dialog"
	"ggboss/panes/link"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
)

// Link chooses the projects that get a worker.
type Link struct {
	Dirs   []string `arg:"" optional:"" name:"dir" sep:"none" help:"Folders to link, each as [NAME=][HOST:]DIR. With none, a picker opens."`
	Remove []string `placeholder:"NAME" sep:"none" help:"Unlink a project, by its name or folder; repeat for more."`
	List   bool     `help:"Show what is linked, and what the CLIs' histories hold."`
}

// LinkList is the result of link.
type LinkList []link.Row

// Text implements Result.
func (l LinkList) Text() string {
	if len(l) == 0 {
		return "No projects are linked. Add one with ggboss link DIR."
	}
	var rows [][]string
	for _, row := range l {
		state, age := "found", ""
		if row.Linked {
			state = "linked"
		}
		if row.Missing {
			age = "missing"
		} else if row.LastUsed != nil {
			age = roster.Age(time.Since(*row.LastUsed))
		}
		rows = append(rows, []string{state, row.Name, row.Dir, age, strings.Trim(fmt.Sprint(row.Sources), "[]")})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (l *Link) Do(_ context.Context, c *command.Call) (command.Result, error) {
	switch {
	case len(l.Dirs)+len(l.Remove) > 0:
		if err := c.Place.Home.ChangeLinks(func(linked []config.Project) ([]config.Project, error) { return l.change(c, linked) }); err != nil {
			return nil, err
		}
	case l.List:
	case !c.HasTerminal:
		return nil, command.Usage("the picker needs a terminal; use ggboss link DIR, ggboss link --remove NAME or ggboss link --list")
	default:
		if saved, err := PickLinks(c); err != nil {
			return nil, err
		} else if !saved {
			return command.Say("The links are as they were."), nil
		}
	}
	rows, err := linkRows(c, l.List)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (l *Link) change(c *command.Call, linked []config.Project) ([]config.Project, error) {
	for _, name := range l.Remove {
		at := slices.IndexFunc(linked, func(p config.Project) bool { return p.Name == name })
		if dir, _ := locate(c, c.Dir, name); at < 0 && name != "" {
			at = linkAt(c, linked, dir)
		}
		if at < 0 {
			return nil, agents.Refuse("no linked project is named %q; see ggboss link --list", name)
		}
		linked = slices.Delete(linked, at, at+1)
	}
	for _, arg := range l.Dirs {
		project, err := projectToLink(c, arg)
		if err != nil {
			return nil, err
		}
		at := linkAt(c, linked, project.Dir)
		for i, other := range linked {
			if i != at && project.Name != "" && strings.EqualFold(config.NameFrom(other.Name), config.NameFrom(project.Name)) {
				return nil, agents.Refuse("the name %s is taken by %s; choose another, or add --remove %[1]s", other.Name, other.Dir)
			}
		}
		if at < 0 {
			linked = append(linked, project)
		} else {
			linked[at].Name = cmp.Or(project.Name, linked[at].Name)
		}
	}
	return linked, nil
}

// SplitProject reads DIR or NAME=DIR.
func SplitProject(c *command.Call, arg string) (name, path string, named bool) {
	name, path, named = strings.Cut(arg, "=")
	if _, err := os.Stat(c.Env.Folder(c.Dir, arg)); !named || err == nil || strings.ContainsAny(name, "/:") {
		return "", arg, false // a folder may have = in its name
	}
	return name, path, true
}

func projectToLink(c *command.Call, arg string) (config.Project, error) {
	name, path, named := SplitProject(c, arg)
	if err := config.CheckName("a project", name); named && err != nil {
		return config.Project{}, command.Usage("%w", err)
	} else if strings.EqualFold(name, string(agents.BossName)) {
		return config.Project{}, agents.Refuse("%s is the boss's own name; choose another", name)
	}
	if path == "" {
		return config.Project{}, command.Usage("%q names no folder; write DIR or NAME=DIR", arg)
	}
	dir, err := locate(c, c.Dir, path)
	if err != nil {
		return config.Project{}, agents.Refuse("nothing was linked: %w", err)
	}
	return config.Project{Name: name, Dir: dir}, nil
}

// locate resolves a folder here. One on another machine is taken on trust, since that may be off.
func locate(c *command.Call, base, path string) (string, error) {
	place := c.Env.Locate(base, path)
	if host, _ := config.SplitHost(place); host != "" {
		return place, config.CheckHost(host)
	}
	return link.Folder(c.Env, base, path)
}

// LinkedFolder is where a link really leads. The file may say ~, or start from the home.
func LinkedFolder(c *command.Call, project config.Project) (dir string, exists bool) {
	dir, err := locate(c, string(c.Place.Home), project.Dir)
	return dir, err == nil
}

// linkAt returns the index of the link to a folder, or -1.
func linkAt(c *command.Call, linked []config.Project, dir string) int {
	return slices.IndexFunc(linked, func(project config.Project) bool {
		leads, _ := LinkedFolder(c, project)
		return leads == dir
	})
}

// linkRows lists the links and, if asked, what the histories hold. The newest come
// first, and links that no history knows come last.
func linkRows(c *command.Call, search bool) (LinkList, error) {
	projects, err := c.Place.Home.Links()
	if err != nil {
		return nil, err
	}
	rows, at := LinkList{}, map[string]int{}
	for i, project := range projects {
		dir, exists := LinkedFolder(c, project)
		rows, at[dir] = append(rows, link.Row{Project: config.Project{Dir: dir}, Linked: true, Missing: !exists, Sources: []discovery.Source{}}), i
	}
	if search {
		for _, found := range discovery.Find(c.Env, c.Place.Home) {
			i, linked := at[found.Dir]
			if !linked {
				project := config.Project{Dir: found.Dir}
				i, rows, projects = len(rows), append(rows, link.Row{Project: project}), append(projects, project)
			}
			rows[i].Sources, rows[i].LastUsed = found.Sources, new(found.LastUsed.UTC())
		}
	}
	for i, project := range config.NameProjects(projects) {
		rows[i].Name = project.Name
	}
	never := new(time.Time)
	slices.SortStableFunc(rows, func(a, b link.Row) int { return cmp.Or(b.LastUsed, never).Compare(*cmp.Or(a.LastUsed, never)) })
	return rows, nil
}

// LinkDialog reads the histories and returns the picker. done is told how saving
// went, and is not called if the picker is cancelled.
func LinkDialog(c *command.Call, done func(error)) (dialog.Dialog, error) {
	rows, err := linkRows(c, true)
	if err != nil {
		return nil, err
	}
	// A link with no history would otherwise be pages away.
	rows = slices.Concat(
		slices.DeleteFunc(slices.Clone(rows), func(row link.Row) bool { return row.LastUsed != nil }),
		slices.DeleteFunc(rows, func(row link.Row) bool { return row.LastUsed == nil }),
	)
	return link.New(rows, c.Env, c.Dir, func(ticked []config.Project) {
		done(c.Place.Home.ChangeLinks(func(linked []config.Project) ([]config.Project, error) {
			return applyTicks(c, linked, rows, ticked), nil
		}))
	}), nil
}

// applyTicks makes only the user's own changes, so that what another program has
// linked or unlinked while the picker was open stays so.
func applyTicks(c *command.Call, linked []config.Project, shown LinkList, ticked []config.Project) (after []config.Project) {
	was, is, kept := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, row := range shown {
		was[row.Dir] = row.Linked
	}
	for _, project := range ticked {
		is[project.Dir] = true
	}
	for _, project := range linked {
		if dir, _ := LinkedFolder(c, project); is[dir] || !was[dir] {
			after, kept[dir] = append(after, project), true
		}
	}
	for _, project := range ticked {
		if !was[project.Dir] && !kept[project.Dir] {
			after = append(after, project)
		}
	}
	return after
}

// PickLinks shows the picker on this process's terminal, with no server.
func PickLinks(c *command.Call) (saved bool, err error) {
	preferences, err := c.Table.LoadPreferences(c.Place.Home)
	if err != nil {
		preferences = command.DefaultPreferences() // only the theme is wanted, and the workspace reports the file
	}
	var failure error
	picker, err := LinkDialog(c, func(err error) { saved, failure = err == nil, err })
	if err != nil {
		return false, err
	}
	preferences.Theme.Depth = paint.ColorDepth(c.Env)
	if err := showAlone(picker, preferences.Theme); err != nil {
		return false, err
	}
	return saved, failure
}
