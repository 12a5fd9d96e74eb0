package taskcmd

import (
	"cmp"
	"context"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/app/command"
	"ggboss/config"
)

// InLane is the flags that give a task a lane.
type InLane struct {
	Lane  bool          `help:"Give it a worktree, a branch and an agent of its own, beside other tasks. It is done once it has landed."`
	Model string        `placeholder:"MODEL" help:"For a lane: its model, as [TOOL:]MODEL[@EFFORT], or a comma list for a workflow. The default is the workers'."`
	Base  string        `placeholder:"REF" help:"For a lane: the branch that it starts from and lands on. The default is the checkout's."`
	With  lane.Workflow `enum:",pair,oneshot,fusion" default:"" help:"For a lane: have a pair, a oneshot or a fusion run do it."`
}

// check says now what would otherwise only block the task later.
func (l InLane) check(ctx context.Context, c *command.Call, project backlog.Project) error {
	host, dir := config.SplitHost(project.Dir)
	switch {
	case !l.Lane && l != InLane{}:
		return command.Usage("a model, a base and a workflow are for a task with --lane")
	case !l.Lane:
		return nil
	case l.With != "" && host != "":
		return agents.Refuse("workflows run on this machine, and %s is on another; leave out --with", project.Dir)
	}
	if err := l.checkModels(c); err != nil || host != "" || dir == "" {
		return err
	}
	repo := git.Repo{Dir: dir, Env: c.Env}
	if _, err := repo.Root(ctx); err != nil {
		return agents.Refuse("a lane needs a git repository, and %s is in none; run git init there, or leave out --lane", dir)
	}
	if _, err := repo.Resolve(ctx, "refs/heads/"+strings.TrimPrefix(l.Base, "refs/heads/")); l.Base != "" && err != nil {
		return agents.Refuse("a lane lands on its base, and %s has no branch %q; name a local branch", dir, l.Base)
	}
	return nil
}

func (l InLane) checkModels(c *command.Call) error {
	if l.With == "" && strings.Contains(l.Model, ",") {
		return command.Usage("one agent takes one model; several need --with")
	}
	for model := range strings.SplitSeq(l.Model, ",") {
		choice, err := collar.Set{Home: c.Place.Home}.Choose(model)
		if err != nil && l.With != lane.Fusion { // which may name a roster
			return err
		}
		isUsual := c.Scheduler() != nil && choice.Collar == c.Scheduler().Model().Collar
		if c.Team != nil && !isUsual && choice.Collar != "" && c.AsksNobody(agents.Spec{Collar: choice.Collar, Kind: agents.WorkerKind}) {
			if err := c.MayGrant("choose a CLI that asks for no permission"); err != nil {
				return err
			}
		}
	}
	return nil
}

// Pacing is the flags that say how a team runs its lanes.
type Pacing struct {
	Lanes *int           `placeholder:"N" help:"How many task lanes a project runs at once. The default is the config's, or 3."`
	Land  config.Landing `enum:",ask,auto,pr" default:"" help:"What becomes of a lane's checked work: ask, auto or pr. The default is the config's, or ask."`
}

// Apply checks the flags, and gives them to the team.
func (p Pacing) Apply(c *command.Call) error {
	if p.Lanes != nil && (*p.Lanes < 1 || *p.Lanes > config.MostLanes) {
		return command.Usage("--lanes is from 1 to %d", config.MostLanes)
	}
	if p.Land != "" && p.Land != config.LandAsk {
		if err := c.NeedUser("have work land unasked"); err != nil {
			return err
		}
	}
	return c.Team.SetPace(agents.Pace{Lanes: *cmp.Or(p.Lanes, new(0)), Land: p.Land})
}
