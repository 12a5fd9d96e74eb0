package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/term"

	"ggboss/app/wire"
	"ggboss/config"
)

// Caller is this process's command line, and the team that it is for.
type Caller struct {
	wire.Request
	Place config.Team
}

// failure is an error with an exit code other than 1.
type failure struct {
	error
	exit int
}

func (f failure) Unwrap() error { return f.error }

// NewCaller reads this process's circumstances. team is the one that its arguments name, if any.
func NewCaller(argv []string, team string) (Caller, error) {
	env, fallback := config.Environment(os.Environ()).Without(config.AliasVar), config.DefaultTeam
	switch name := config.CalledAs(argv[0]); name {
	case config.GGAlias, config.PanglossAlias:
		env = env.With(config.AliasVar, name)
	case config.GangAlias:
		env, fallback = env.With(config.AliasVar, config.GangAlias), config.GangTeam
		if root := env.Get("GANG_STATE_ROOT"); root != "" && env.Get(config.HomeVar) == "" {
			env = env.With(config.HomeVar, root)
		}
	}
	team = cmp.Or(team, env.Get(config.TeamVar), env.Get("GANG_SESSION"), fallback)
	if err := config.CheckName("a team", team); err != nil {
		return Caller{}, failure{err, wire.ExitUsage}
	}
	home, err := config.FindHome(env)
	dir, _ := os.Getwd()       // in a deleted folder, the commands that need one say so
	self, _ := os.Executable() // only restart needs it
	return Caller{wire.Request{Program: self, Argv: argv[1:], Dir: dir, Env: env, Terminal: terminalSize()}, config.Team{Home: home, Name: team}}, err
}

// Run sends the command, and gives the server whatever it asks for: standard
// input, or the terminal.
func (c Caller) Run(mayStart bool) (wire.Reply, error) {
	dial := Dial
	if mayStart {
		dial = dialOrStart
	}
	var keyboard keyboard
	for losses := 0; ; {
		c.Lends = c.Terminal != wire.Size{} && keyboard.conn.Load() == nil // a reader that has begun cannot be withdrawn
		conn, reply, err := ask(context.Background(), c.Place, c.Request, dial)
		if losses > 0 && errors.Is(err, ErrNotRunning) {
			err = errEnded
		}
		if err != nil {
			return wire.Reply{}, err
		}
		began := time.Now()
		if reply.Attach {
			reply, err = relay(conn, &keyboard, reply.Borrows)
		}
		if time.Since(began) > steadyTime {
			losses = 0
		}
		switch _ = conn.Close(); {
		case errors.Is(err, errDetached) && losses < maxTries && !keyboard.gone.Load() && terminalSize() != wire.Size{}:
			losses++
			dial, c.Argv, c.Terminal = Dial, []string{"attach"}, terminalSize()
		case err == nil && reply.Suspend:
			suspend()
			dial, c.Argv, c.Terminal = Dial, []string{"attach"}, terminalSize()
		case err == nil && len(reply.Then) > 0:
			dial, c.Argv, c.Terminal = dialOrStart, reply.Then, terminalSize()
		case err == nil && reply.ReadStdin > 0:
			if term.IsTerminal(syscall.Stdin) {
				fmt.Fprintln(os.Stderr, "Type the text, then Ctrl-d.")
			}
			if c.Stdin, err = io.ReadAll(io.LimitReader(config.AsUTF8(os.Stdin), reply.ReadStdin)); err != nil {
				return wire.Reply{}, fmt.Errorf("read standard input: %w", err)
			}
		default:
			return reply, err
		}
	}
}

// Print shows a reply or an error, and returns the exit code.
func Print(reply wire.Reply, err error) int {
	if err == nil && reply.Stdout != "" {
		_, err = os.Stdout.WriteString(reply.Stdout)
	}
	if err == nil {
		fmt.Fprint(os.Stderr, reply.Stderr)
		return reply.Exit
	}
	fmt.Fprintln(os.Stderr, "ggboss:", err)
	if coded, ok := errors.AsType[failure](err); ok {
		return coded.exit
	}
	return wire.ExitFailed
}
