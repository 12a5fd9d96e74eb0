// Package fastpath runs the frequent commands before the rest of the program has
// been initialised. Every hook and control command is a process, and the package
// initialisers of the highlighter and the MCP library cost more than all that it
// does. Go initialises this package ahead of those as long as it and its imports
// stay clear of regexp, net and unique, which a test holds. Were the order to
// change, commands would only be slower.
package fastpath

import (
	"errors"
	"os"
	"slices"
	"strings"

	"ggboss/app/client"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/keeper"
)

// Commands are those that only ever run in the server.
func Commands() []string {
	return []string{"attach", "capture", "context", "hitch", "interrupt", "keys", "queue", "resume", "roster", "send", "status", "suspend", "wait"}
}

//nolint:gochecknoinits // running early is the point
func init() {
	switch {
	case len(os.Args) < 2:
	case os.Args[1] == keeper.Role: // and so it stays small
		keeper.Main()
		os.Exit(0)
	case os.Args[1] == wire.BridgeCommand:
		os.Exit(client.Print(wire.Reply{}, client.Bridge(os.Args[2:])))
	case os.Args[1] == config.TypedCommand:
		os.Exit(client.Print(wire.Reply{}, client.Typed(os.Args[2:])))
	case os.Args[1] == wire.HookCommand:
		client.Hook()
		os.Exit(0)
	case slices.Contains(Commands(), os.Args[1]) && !slices.ContainsFunc(os.Args, namesTeam):
		// Whatever is amiss before the command is sent, the ordinary path reports.
		if caller, err := client.NewCaller(os.Args, ""); err == nil {
			if reply, err := caller.Run(false); !errors.Is(err, client.ErrNotRunning) {
				os.Exit(client.Print(reply, err))
			}
		}
	}
}

// namesTeam leaves --team to the real parser.
func namesTeam(arg string) bool { return strings.HasPrefix(arg, "--team") }
