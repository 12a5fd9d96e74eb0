package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ggboss/agents/boss"
	"ggboss/agents/journal"
	"ggboss/agents/lane"
	"ggboss/agents/scheduler"
	"ggboss/app/client"
	"ggboss/config"
)

// AsGang reports whether the binary was called as gang.
func (c *Call) AsGang() bool { return c.Env.Get(config.AliasVar) == config.GangAlias }

// RunningBoss returns nil outside a server, and for a team that has none.
func (c *Call) RunningBoss() *boss.Boss {
	if c.Host == nil {
		return nil
	}
	return c.Host.Boss()
}

// Scheduler returns nil outside a server, and for a team that runs no tasks.
func (c *Call) Scheduler() *scheduler.Scheduler {
	if c.Host == nil {
		return nil
	}
	return c.Host.Scheduler()
}

// InUse says which pane of any team is in a folder. A stopped team's own agents count too, since continue brings them back there.
func (c *Call) InUse(dir string) error {
	if dir == "" {
		return nil
	}
	if err := c.heldByLane(dir); err != nil {
		return err
	}
	teams, err := c.Place.Home.Teams()
	if err != nil {
		return err
	}
	for _, place := range teams {
		state, err := journal.Replay(place.Log())
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%s is kept, since the team %s may be using it: %w", dir, place.Name, err)
		}
		isRunning := client.ServerPID(place) != 0
		for _, agent := range state.Agents {
			own, _ := filepath.EvalSymlinks(agent.Dir) // one that is gone is in no folder
			isInside := agent.Host == "" && strings.HasPrefix(own+"/", dir+"/")
			if isInside && !agent.Headless && (isRunning || agent.Run == "") {
				return fmt.Errorf("%s is kept, since %s of the team %s is in it; drop that first", dir, agent.Name, place.Name)
			}
		}
	}
	return nil
}

// heldByLane says which lane, with or without an agent, is still to be landed from a folder.
func (c *Call) heldByLane(dir string) error {
	for _, team := range lane.Teams(c.Place.Home) {
		book, err := lane.Read(c.Place.Home, team)
		if err != nil {
			return fmt.Errorf("%s is kept, since a lane may be in it: %w", dir, err)
		}
		for _, l := range book.Open {
			isWanted := l.Task != "" || l.IsQueued() || l.Request.URL != ""
			if isWanted && l.Host == "" && strings.HasPrefix(l.Dir+"/", dir+"/") {
				return fmt.Errorf("%s is kept, since it is the lane %s of the team %s; land or discard that", dir, l.Name, team)
			}
		}
	}
	return nil
}
