package agentcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
	"ggboss/app/command"
)

// hitchInWorktree starts an agent in a new worktree, which goes again if the agent cannot start.
func hitchInWorktree(ctx context.Context, c *command.Call, hitch team.Hitch) (notes []string, err error) {
	repo, err := worktree.Open(ctx, hitch.Dir, c.Place.Home, c.Env)
	if err != nil {
		return nil, agents.Refuse("a worktree needs a git repository: %w", err)
	}
	if err := checkCommitted(ctx, repo, hitch.Dir); err != nil {
		return nil, err
	}
	run := strings.ReplaceAll(string(hitch.Name), ".", "-") + "-" + agents.NewID()[:6]
	release, err := repo.Hold(run) // until the team's log says that the agent is in it
	if err != nil {
		return nil, err
	}
	defer release()
	tree, err := repo.Create(ctx, worktree.Plan{Run: run, Name: filepath.Base(repo.Checkout().Dir), Branch: "ggboss/" + run})
	if err != nil {
		return nil, agents.Refuse("%w", err)
	}
	hitch.Dir, hitch.Branch, hitch.Env = tree.Inside(hitch.Dir), tree.Branch, repo.Fence(hitch.Env)
	hitch.Checkout = repo.Checkout().Dir
	if err := c.Team.Hitch(hitch); err != nil {
		_, unremoved := tree.Remove(ctx)
		return nil, errors.Join(err, unremoved, tree.DropIfEmpty(ctx))
	}
	return tree.Notes, nil
}

func checkCommitted(ctx context.Context, repo *worktree.Repository, dir string) error {
	checkout := repo.Checkout()
	if _, err := checkout.Resolve(ctx, "HEAD"); err != nil {
		return agents.Refuse("a worktree needs a commit to start from, and %s has none; make one first", checkout.Dir)
	}
	resolved, _ := filepath.EvalSymlinks(dir) // the repository was found from it
	below, _ := filepath.Rel(checkout.Dir, resolved)
	if _, err := checkout.Resolve(ctx, "HEAD:"+below); err != nil && below != "." {
		return agents.Refuse("%s is not committed, so a worktree would not have it; commit it, or start above it", dir)
	}
	return nil
}

// hitchInPlace starts an agent where it was asked for, unless the user's uncommitted work there cannot be saved.
func hitchInPlace(ctx context.Context, c *command.Call, hitch team.Hitch) error {
	if _, _, err := c.Team.Protect(ctx, hitch.Spec, c.Env); err != nil {
		return agents.Refuse("%w; commit or move that work, or give the agent a --worktree", err)
	}
	return c.Team.Hitch(hitch)
}

// leftBehind commits a dropped agent's work if it had a worktree, and tells the user where that is and what has vanished of their own.
func leftBehind(ctx context.Context, c *command.Call, agent *agents.Agent) string {
	vanished := command.When(agent.Vanished != "", "\n"+agent.Vanished)
	if agent.Branch == "" || agent.Host != "" {
		return vanished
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
		stays += " To merge that, run: ggboss run apply " + agent.Branch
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
