// Package app picks this process's role, and builds the parts for it.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"ggboss/agents"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/mcp"
	"ggboss/app/scripted"
	"ggboss/app/server"
	"ggboss/app/wire"
)

// Main runs a command line and returns its exit code.
func Main(argv []string) int {
	// The roles that ggboss starts for itself have no row in the command table.
	if len(argv) > 1 {
		switch argv[1] {
		case wire.HookCommand:
			client.Hook()
			return 0
		case client.ServerRole:
			return finish(server.Main(argv[2:]))
		case "mcp":
			return finish(mcp.Serve())
		case "scripted-agent":
			return finish(scripted.Main(argv[2:]))
		}
	}
	reply := run(argv)
	if _, err := io.WriteString(os.Stdout, reply.Stdout); err != nil && reply.Stdout != "" {
		return finish(err)
	}
	fmt.Fprint(os.Stderr, reply.Stderr)
	return reply.Exit
}

func finish(err error) int {
	reply := command.Render(nil, err, false)
	fmt.Fprint(os.Stderr, reply.Stderr)
	return reply.Exit
}

func run(argv []string) wire.Reply {
	env := command.Environment(argv[0], os.Environ())
	invocation, err := command.Parse(argv[1:], command.Shell)
	if err != nil {
		return command.Render(nil, err, false)
	}
	call, err := command.NewCall(invocation, env)
	if err != nil {
		return command.Render(nil, err, false)
	}
	if invocation.Needs == command.Nothing {
		result, err := invocation.Command.Do(context.Background(), call)
		return command.Render(result, err, invocation.JSON)
	}
	request := wire.Request{Argv: argv[1:], Dir: call.Dir, Env: env, Terminal: client.TerminalSize()}
	if reader, reads := invocation.Command.(command.StdinReader); reads && reader.ReadsStdin() {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Fprintln(os.Stderr, "Type the text, then Ctrl-d.")
		}
		if request.Stdin, err = io.ReadAll(io.LimitReader(os.Stdin, agents.MaxMessage+int64(len("\r\n"))+1)); err != nil {
			return command.Render(nil, err, false)
		}
	}
	reply, err := client.Run(call.Place, request, invocation.Needs == command.NewTeam)
	if errors.Is(err, client.ErrNotRunning) {
		if invocation.Needs == command.TeamIfRunning {
			result, err := invocation.Command.Do(context.Background(), call)
			return command.Render(result, err, invocation.JSON)
		}
		err = agents.Refuse("the team %s is not running; start it with ggboss or ggboss up", call.Place.Name)
	}
	if err != nil {
		return command.Render(nil, err, false)
	}
	return reply
}
