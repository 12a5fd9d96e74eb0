package agentcmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
	"ggboss/app/command"
)

// hitchInPlace starts an agent where it was asked for, unless the user's uncommitted work there cannot be saved.
func hitchInPlace(ctx context.Context, c *command.Call, hitch team.Hitch) error {
	if _, _, err := c.Team.Protect(ctx, hitch.Spec, c.Env); err != nil {
		return agents.Refuse("%w; commit or move that work, or give the agent a --worktree", err)
	}
	if hitch.Host == "" && !hitch.IsProgram() && !git.IsOutside(hitch.Dir) {
		hitch.Base, _ = git.Repo{Dir: hitch.Dir, Env: c.Env}.Resolve(ctx, "HEAD") // there may be no commit yet
	}
	return c.Team.Hitch(hitch)
}

// leftBehind commits a dropped agent's work if it had a worktree, and tells the user where that is and what has vanished of their own.
func leftBehind(ctx context.Context, c *command.Call, agent *agents.Agent) string {
	vanished := command.When(agent.Vanished != "", "\n"+agent.Vanished)
	if agent.Branch == "" || agent.Host != "" {
		return vanished
	}
	if tasks := c.Scheduler(); tasks != nil {
		err := tasks.LetGo(agent.Lane)
		if l, isOpen := tasks.Book().Get(agent.Lane); isOpen || err != nil {
			return fmt.Sprintf(" Its lane stays, for ggboss land %s or ggboss discard %[1]s.%s", l.Name, vanished)
		}
	}
	stays := fmt.Sprintf(" Its work stays in %s, on the branch %s.", agent.Dir, agent.Branch)
	tree, err := treeOf(ctx, c, agent)
	var work worktree.Work
	if err == nil {
		work, err = tree.Commit(ctx, "The work of "+string(agent.Name))
	}
	switch {
	case err != nil:
		return fmt.Sprintf("%s It is not all committed: %v.%s", stays, err, vanished)
	case work.Commit == tree.Base:
		stays = fmt.Sprintf(" It has committed nothing in %s; ggboss clean removes that.", agent.Dir)
	default:
		stays += fmt.Sprintf(" To check and land that, run ggboss land %s. To merge it as it is, run: ggboss run apply %[1]s", agent.Branch)
	}
	return strings.TrimRight(strings.Join(slices.Concat([]string{stays}, work.Notes, []string{work.Lacks()}), "\n"), "\n") + vanished
}

func treeOf(ctx context.Context, c *command.Call, agent *agents.Agent) (*worktree.Tree, error) {
	repo, err := worktree.Open(ctx, cmp.Or(agent.Checkout, agent.Dir), c.Place.Home, c.Env)
	if err != nil {
		return nil, err
	}
	if err := c.InUse(agent.Dir); err != nil {
		return nil, err
	}
	return repo.TreeOn(ctx, agent.Branch)
}
