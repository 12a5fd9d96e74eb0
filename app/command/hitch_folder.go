package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
)

// hitchInWorktree starts an agent in a new worktree, which goes again if the agent cannot start.
func (c *Call) hitchInWorktree(ctx context.Context, hitch team.Hitch) (notes []string, err error) {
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

// hitchInPlace starts an agent where it was asked for. In a checkout, the user's uncommitted work is saved first.
func (c *Call) hitchInPlace(ctx context.Context, hitch team.Hitch) error {
	if hitch.IsProgram() || hitch.Host != "" {
		return c.Team.Hitch(hitch)
	}
	repo, outside := worktree.Open(ctx, hitch.Dir, c.Place.Home, c.Env)
	if outside != nil {
		return c.Team.Hitch(hitch)
	}
	saved, err := repo.Protect(ctx, fmt.Sprintf("your uncommitted work, before %s worked in the checkout", hitch.Name))
	if err != nil {
		return agents.Refuse("%w; commit or move that work, or give the agent a --worktree", err)
	}
	hitch.Saved = saved.ID
	return c.Team.Hitch(hitch)
}

// leftBehind tells the user where a dropped agent's work is, and what has vanished of their own.
func (c *Call) leftBehind(ctx context.Context, agent *agents.Agent) string {
	if agent.Branch != "" {
		return fmt.Sprintf(" Its work stays in %s, on the branch %s. To merge that, run: ggboss run apply %[2]s", agent.Dir, agent.Branch)
	}
	if agent.Saved == "" {
		return ""
	}
	repo, err := worktree.Open(ctx, agent.Dir, c.Place.Home, c.Env)
	if err != nil {
		return ""
	}
	saved, _ := repo.Find(agent.Saved) // one that has expired holds nothing
	loss, _ := repo.Vanished(ctx, saved)
	loss.Overwritten = nil // the user has been at work there too
	return when(loss.IsGrave(), "\n"+loss.Text())
}
