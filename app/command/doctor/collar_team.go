package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/teamcmd"
	"ggboss/app/wire"
	"ggboss/config"
)

// privateTeam is a throwaway team in a home of its own, which shares only the
// user's collars. Hooks report to a server, so it has one.
type privateTeam struct{ client.Caller }

// startPrivateTeam returns a team that must be ended even if it did not start.
func startPrivateTeam(c *command.Call) (privateTeam, error) {
	dir, err := os.MkdirTemp("", "ggboss-check")
	if err != nil {
		return privateTeam{}, err
	}
	home := config.Home(config.Resolve(c.Dir, dir))
	t := privateTeam{client.Caller{
		Request: wire.Request{Argv: []string{"up", "--no-lead", "--detach"}, Dir: c.Dir, Env: c.Env.Without(config.LaunchVar, config.AliasVar)},
		Place:   config.Team{Home: home, Name: "check"},
	}}
	if err := os.Symlink(c.Place.Home.Path("collars"), home.Path("collars")); err != nil {
		return t, err
	}
	return t, complaint(t.Run(true))
}

func complaint(reply wire.Reply, err error) error {
	if err == nil && reply.Exit != 0 {
		err = errors.New(strings.TrimSpace(strings.TrimPrefix(reply.Stderr, "ggboss: ")))
	}
	return err
}

// ask runs a command in the team. As with Do, a result may come with an error.
func ask[T any](ctx context.Context, t privateTeam, argv ...string) (result T, err error) {
	t.Argv = append([]string{"--json"}, argv...)
	reply, err := client.Call(ctx, t.Place, t.Request)
	if err == nil && reply.Stdout != "" {
		err = json.Unmarshal([]byte(reply.Stdout), &result)
	}
	return result, complaint(reply, err)
}

// end returns once the team's processes and files are gone.
func (t privateTeam) end() error {
	if t.Place.Home == "" {
		return nil
	}
	_, err := ask[teamcmd.Stopped](context.Background(), t, "down", t.Place.Name)
	if errors.Is(err, client.ErrNotRunning) {
		err = nil
	}
	return errors.Join(err, os.RemoveAll(string(t.Place.Home)))
}
