package lanecmd

import (
	"cmp"
	"context"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/boss"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// Diff prints a whole change.
type Diff struct {
	Of string `arg:"" help:"A lane, a task or a run."`
	runcmd.InRepository
}

// Patch is the result of diff.
type Patch struct {
	Diff string `json:"diff"`
}

// Text implements Result.
func (p Patch) Text() string { return p.Diff }

// Do implements Command.
func (d *Diff) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	patch, err := d.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	return Patch{patch}, nil
}

// Read returns the patch.
func (d *Diff) Read(ctx context.Context, c *command.Call) (string, error) {
	word := named(c, d.Of)
	book, err := BookOf(c)
	if err != nil {
		return "", err
	}
	if l, found := book.Find(word); found {
		return diffOfLane(ctx, c, l)
	}
	if task := findTask(c, agents.TaskID(word)); task != nil {
		return diffOfTask(ctx, c, task)
	}
	patch, err := asRun(c, word, d.InRepository).Patch(ctx, c)
	if err != nil {
		return "", agents.Refuse("%q is no lane and no task; as a run: %w", word, err)
	}
	return patch, nil
}

func diffOfLane(ctx context.Context, c *command.Call, l lane.Lane) (string, error) {
	switch running := c.Scheduler(); {
	case l.Dir == "" && l.Commit+l.Landed == "":
		return "", nil
	case running != nil:
		return running.Diff(ctx, l)
	}
	report, err := orderHere(ctx, c, site.Order{Verb: site.Diff, Lanes: []lane.Lane{l}})
	return report.Patch, err
}

func findTask(c *command.Call, id agents.TaskID) *backlog.Task {
	store := backlog.Store{Home: c.Place.Home}
	if running := c.Scheduler(); running != nil {
		store = running.Store
	}
	tasks, _ := store.Read() // tasks says what is wrong with the file
	if task, err := tasks.Find(id); err == nil {
		return task
	}
	tasks, _ = store.WithArchived(nil)
	task, _ := tasks.Find(id)
	return task
}

// diffOfTask is for one that has no lane in this team, or none that is still remembered.
func diffOfTask(ctx context.Context, c *command.Call, task *backlog.Task) (string, error) {
	host, dir := config.SplitHost(task.BoundTo.Dir)
	switch seen := task.Evidence; {
	case task.Landed != "":
		return diffOfLane(ctx, c, lane.Lane{ID: "none", Name: task.Project, Host: host, Root: dir, Landed: task.Landed, Ending: lane.HasLanded})
	case task.Branch != "":
		return "", agents.Refuse("%q has its lane in the team %s; add --team %[2]s", task.Title, task.Team)
	case seen == nil || seen.Base == "" || host != "":
		return "", agents.Refuse("no diff of %q is known; it has not been judged in a repository on this machine", task.Title)
	}
	place := c.Place
	place.Name = cmp.Or(task.Team, place.Name)
	snapshots := git.Snapshots{Repo: git.Repo{Dir: cmp.Or(task.Evidence.Dir, dir), Env: c.Env}, Store: place.Path("snapshots")}
	patch, err := snapshots.Patch(ctx, git.Snapshot{Tree: task.Evidence.Base}, git.Snapshot{Tree: task.Evidence.Tree})
	if err != nil {
		return "", agents.Refuse("%q ran in the checkout, and its snapshots are no longer kept; see git diff and git log there", task.Title)
	}
	return patch, nil
}

// LaneDiff is a tool of the boss.
type LaneDiff struct {
	Lane string `required:"" help:"The lane's name, or its task's id."`
}

// Do implements Command.
func (d *LaneDiff) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	patch, err := (&Diff{Of: d.Lane}).Read(ctx, c)
	if err != nil {
		return nil, err
	}
	return command.Said{Message: boss.Excerpt(cmp.Or(patch, "It has changed nothing."))}, nil
}
