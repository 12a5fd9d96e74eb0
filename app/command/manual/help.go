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
}

// Do implements Command.
func (h *Help) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if h.Man {
		return manPage(c.Table), nil
	}
	invocation, err := c.Table.Parse(append(h.Command, "--help"), command.Shell)
	if err != nil {
		return nil, err
	}
	return invocation.Command.Do(ctx, c)
}
