package command

import (
	"cmp"
	"context"
	"os"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
)

// Project is the folder that a command in a workspace is about, as DIR or HOST:DIR: the focused pane's or, in
// the boss's chat, that of the project in scope or of the only one. It is "" where there is none.
func (c *Call) Project() string {
	if !c.Workspace {
		return ""
	}
	state := c.Team.State()
	for _, name := range []agents.Name{c.Focus, c.Scope} {
		if agent := state.Agent(name); agent != nil && agent.Kind != agents.BossKind {
			return cmp.Or(state.Agent(agent.Run), agent).Place()
		}
	}
	if workers := state.Workers(); len(workers) == 1 && c.Focus == agents.BossName {
		return workers[0].Place()
	}
	return ""
}

// enterProject makes a workspace's command act where the user is looking, and not where they attached from.
func (c *Call) enterProject() {
	if host, dir := config.SplitHost(c.Project()); host == "" && dir != "" {
		c.attachedIn, c.Dir = cmp.Or(c.attachedIn, c.Dir), dir
	}
}

// Folder is the one that a --dir flag names, which may be empty. In a workspace, a relative one that is not
// in the project is looked for where the user attached from.
func (c *Call) Folder(flag string) string {
	if flag == "" {
		return cmp.Or(c.Project(), c.Env.Locate(c.Dir, ""))
	}
	dir := c.Env.Locate(c.Dir, flag)
	if _, err := os.Stat(dir); err != nil && c.attachedIn != "" {
		return c.Env.Locate(c.attachedIn, flag)
	}
	return dir
}

// RepoTop is the top of the repository that the caller is in, or "" outside one.
func (c *Call) RepoTop(ctx context.Context) string {
	root, _ := git.Repo{Dir: c.Dir, Env: c.Env}.Root(ctx)
	return root
}
