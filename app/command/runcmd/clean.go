package runcmd

import (
	"cmp"
	"context"
	"strings"

	"ggboss/agents/worktree"
	"ggboss/app/command"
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
	if c.HasUnmerged {
		text += "ggboss run apply ID merges a run's result. ggboss clean --all saves what is not merged, and removes that too."
	}
	return cmp.Or(strings.TrimSpace(text), "There is nothing to clean.")
}

func indented(heading string, items []string) (text string) {
	for _, item := range items {
		text += "  " + vt.Plain(item) + "\n"
	}
	return command.When(text != "", heading+":\n"+text)
}

// Do implements Command.
func (k *Clean) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, err := k.open(ctx, c)
	if err != nil {
		return nil, err
	}
	cleaned, err := storeAt(c, repo.Checkout().Dir).Clean(ctx, repo, k.ID, k.All)
	if cleaned.Removed == nil {
		return nil, err
	}
	return Cleaned{cleaned}, err
}
