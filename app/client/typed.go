package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/term"

	"ggboss/app/wire"
	"ggboss/config"
)

// Typed becomes a CLI that the user has typed in a pane's shell: as an agent if the team takes it up, and else just as it was typed.
func Typed(argv []string) error {
	if len(argv) == 0 {
		return errors.New("this is run by the shells in a team's panes")
	}
	run := wire.Exec{Args: argv, Env: config.Environment(os.Environ()).WithoutShims()}
	var err error
	if run.Path, err = run.Env.LookPath(argv[0], "."); err != nil {
		const notFound = 127
		return failure{fmt.Errorf("%s: command not found", argv[0]), notFound}
	}
	if term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout) {
		askTeam(&run)
	}
	return syscall.Exec(run.Path, run.Args, run.Env)
}

// askTeam changes the command if the team wants that. Whatever goes wrong, the CLI still starts.
func askTeam(run *wire.Exec) {
	caller, err := NewCaller(append([]string{"ggboss", wire.TakeUpCommand, strconv.Itoa(os.Getpid())}, run.Args...), "")
	if err != nil {
		return
	}
	reply, err := caller.Run(false)
	_, _ = os.Stderr.WriteString(reply.Stderr)
	var wanted wire.Exec
	if err == nil && json.Unmarshal([]byte(reply.Stdout), &wanted) == nil {
		*run = wanted
	}
}
