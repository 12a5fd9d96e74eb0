// Package manual explains the commands: as help, as a man page and as the reference.
package manual

import (
	"context"

	"ggboss/app/command"
)

// Help prints help in a shell.
type Help struct {
	Command []string `arg:"" optional:"" help:"A command to explain."`
	Man     bool     `help:"Print the man page, as roff."`
	As      string   `hidden:"" help:"The name that the binary was called by."`
}

// Do implements Command.
func (h *Help) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if h.Man {
		return manPage(c.Table), nil
	}
	if h.As != "" {
		return aliasHelp(c.Table, h.As), nil
	}
	invocation, err := c.Table.Parse(append(h.Command, "--help"), command.Shell)
	if err != nil {
		return nil, err
	}
	return invocation.Command.Do(ctx, c)
}
