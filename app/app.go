// Package app picks this process's role, and builds the parts for it.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ggboss/agents"
	"ggboss/agents/flow"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
	_ "ggboss/app/fastpath" // has already run the keeper, a bridge, hooks, and most commands for a running team
	"ggboss/app/mcp"
	"ggboss/app/scripted"
	"ggboss/app/server"
	"ggboss/app/update"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt"
)

// Main runs a command line and returns its exit code.
func Main(argv []string) int {
	// The roles that ggboss starts for itself have no row in the command table.
	switch append(argv, "")[1] {
	case client.ServerRole:
		return client.Print(wire.Reply{}, server.Main(argv[2:]))
	case "mcp":
		return client.Print(wire.Reply{}, mcp.Serve())
	case "scripted-agent":
		return client.Print(wire.Reply{}, scripted.Main(argv[2:]))
	}
	return client.Print(run(argv))
}

func run(argv []string) (wire.Reply, error) {
	argv = append(argv[:1:1], teamcmd.Translate(table.All(), config.CalledAs(argv[0]), argv[1:])...)
	invocation, err := table.All().Parse(argv[1:], command.Shell)
	if err != nil {
		return command.Render(nil, err, false), nil
	}
	caller, err := client.NewCaller(argv, invocation.TeamName())
	if err != nil {
		return wire.Reply{}, err
	}
	call := &command.Call{Place: caller.Place, Dir: caller.Dir, Env: caller.Env, HasTerminal: caller.Terminal != wire.Size{} && !invocation.JSON}
	call.Script = &flow.Script{Progress: func(line string) { fmt.Fprintln(os.Stderr, vt.Plain(line)) }}
	if preparer, prepares := invocation.Command.(command.Preparer); prepares {
		if err := preparer.Prepare(call); err != nil {
			return command.Render(nil, err, false), nil
		}
	}
	if invocation.Launches() {
		defer update.Schedule(caller.Place, caller.Env)()
	}
	if invocation.Needs != command.Nothing {
		reply, err := caller.Run(invocation.Needs == command.NewTeam)
		goesOnHere := reply.RunsHere || errors.Is(err, client.ErrNotRunning) || errors.Is(err, client.ErrFrozen) && invocation.EndsFrozen
		if !goesOnHere {
			return reply, err
		}
	}
	if invocation.Needs == command.Team {
		_, noLog := os.Stat(caller.Place.Log())
		way := starter(argv[0], caller.Place.Name) + command.When(noLog == nil, ", or bring its agents back with ggboss continue --team "+caller.Place.Name)
		return command.Render(nil, agents.Refuse("the team %s is not running; start it with %s", caller.Place.Name, way), false), nil
	}
	result, err := invocation.Do(context.Background(), call)
	return command.Render(result, err, invocation.JSON), nil
}

// starter is a command line that starts this very team.
func starter(program, team string) string {
	switch {
	case filepath.Base(program) == config.GangAlias && team == config.GangTeam:
		return "gang up"
	case team == config.DefaultTeam:
		return "ggboss or ggboss up"
	}
	return filepath.Base(program) + " up --team " + team
}
