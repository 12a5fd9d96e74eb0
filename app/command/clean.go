package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ggboss/agents/journal"
	"ggboss/agents/worktree"
	"ggboss/app/client"
	"ggboss/vt"
)

// Clean removes what ended runs no longer need.
type Clean struct {
	ID  string `arg:"" optional:"" complete:"session" help:"One run. The default is all of this repository's."`
	All bool   `help:"Also remove what is not merged or not committed. It is saved first; see ggboss saved."`
	InRepository
}

// Cleaned is the result of clean.
type Cleaned struct{ worktree.Cleaned }

// Text implements Result.
func (c Cleaned) Text() string {
	text := indented("Removed", c.Removed) + indented("Saved", c.Saved) + indented("Kept", c.Kept)
	if strings.Contains(text, "not merged") {
		text += "ggboss run apply ID merges a run's result. ggboss clean --all saves what is not merged, and removes that too."
	}
	return cmp.Or(strings.TrimSpace(text), "There is nothing to clean.")
}

func indented(heading string, items []string) (text string) {
	for _, item := range items {
		text += "  " + vt.Plain(item) + "\n"
	}
	return when(text != "", heading+":\n"+text)
}

// Do implements Command.
func (k *Clean) Do(ctx context.Context, c *Call) (Result, error) {
	repo, err := k.open(ctx, c)
	if err != nil {
		return nil, err
	}
	cleaned, err := c.storeAt(repo.Checkout().Dir).Clean(ctx, repo, k.ID, k.All)
	if cleaned.Removed == nil {
		return nil, err
	}
	return Cleaned{cleaned}, err
}

// inUse says which pane of any team is in a folder. A stopped team's own agents count too, since continue brings them back there.
func (c *Call) inUse(dir string) error {
	if dir == "" {
		return nil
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
