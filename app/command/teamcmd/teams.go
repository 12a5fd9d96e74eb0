package teamcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/git"
	"ggboss/agents/journal"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/config"
	"ggboss/vt/proc"
)

// Teams lists the teams.
type Teams struct{}

// TeamInfo is a row of teams.
type TeamInfo struct {
	Name    string `json:"name"`
	PID     int    `json:"pid"`
	Running bool   `json:"running"`
}

// TeamList is the result of teams.
type TeamList []TeamInfo

// Text implements Result.
func (l TeamList) Text() string {
	var rows [][]string
	for _, t := range l {
		state := "stopped"
		if t.Running {
			state = "running, pid " + strconv.Itoa(t.PID)
		}
		rows = append(rows, []string{t.Name, state})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (*Teams) Do(_ context.Context, c *command.Call) (command.Result, error) {
	places, err := c.Place.Home.Teams()
	list := TeamList{}
	for _, place := range places {
		pid := client.ServerPID(place)
		list = append(list, TeamInfo{place.Name, pid, pid != 0})
	}
	return list, err
}

// Down stops a team.
type Down struct {
	Name    string `arg:"" name:"team" help:"The team. It must be named, so that none is stopped by default."`
	KeepLog bool   `help:"Keep its event log."`
}

// TeamName names the team that it is for.
func (d *Down) TeamName(string) string { return d.Name }

// Stopped is the result of down.
type Stopped struct {
	Team string `json:"team"`
	// Working are the agents whose work was cut short.
	Working []string `json:"working"`
	// Uncommitted are the agents' repositories that have changes, and Held counts the messages that were not delivered.
	Uncommitted []string `json:"uncommitted"`
	Held        int      `json:"held"`
	// Vanished tells of the user's work that is gone, where they have yet to see that.
	Vanished []string `json:"vanished,omitempty"`
}

// Text implements Result.
func (s Stopped) Text() string {
	text := "Stopped the team " + s.Team + "."
	const most = 10
	list := func(heading string, items []string) {
		if len(items) > most {
			items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
		}
		text += command.When(len(items) > 0, "\n"+heading+": "+strings.Join(items, ", "))
	}
	list("Still running were", s.Working)
	list("Uncommitted changes are in", s.Uncommitted)
	text += command.When(s.Held > 0, fmt.Sprintf("\nHeld messages: %d. With --keep-log, ggboss continue delivers them.", s.Held))
	return strings.Join(append([]string{text}, s.Vanished...), "\n")
}

// Do implements Command.
func (d *Down) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	result, removal := Stopped{Team: d.Name, Working: []string{}, Uncommitted: []string{}}, command.RemoveAll
	if d.KeepLog {
		removal = command.KeepLog
	}
	if c.Team == nil {
		if err := stopWithoutServer(c.Place, removal); err != nil {
			return nil, err
		}
		return result, nil
	}
	for _, agent := range c.Team.State().Agents {
		result.Held += agent.Queued()
		if agent.Vanished != "" {
			result.Vanished = append(result.Vanished, agent.Vanished)
		}
		if agent.Busy() {
			result.Working = append(result.Working, string(agent.Name))
		}
		if agent.Collar != "" && agent.Kind != agents.BossKind && agent.Run == "" && agent.Host == "" && !slices.Contains(result.Uncommitted, agent.Dir) {
			result.Uncommitted = append(result.Uncommitted, agent.Dir)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // a slow repository must not keep the team alive
	defer cancel()
	isListed := map[string]bool{}
	result.Uncommitted = slices.DeleteFunc(result.Uncommitted, func(dir string) bool {
		repo := git.Repo{Dir: dir, Env: c.Env}
		top, _ := repo.Root(ctx) // outside git there are no changes either
		if changes, _ := repo.Status(ctx); changes == "" || isListed[top] {
			return true
		}
		isListed[top] = true
		return false
	})
	err := c.Host.Stop(removal)
	result.Uncommitted = slices.DeleteFunc(result.Uncommitted, func(dir string) bool { // a demo's go with it
		_, err := os.Stat(dir)
		return err != nil
	})
	return result, err
}

// stopWithoutServer is for a team whose server is gone or frozen.
func stopWithoutServer(place config.Team, removal command.Removal) error {
	_, missing := os.Stat(place.Path())
	var known []proc.Tree
	if pid := client.ServerPID(place); proc.Alive(pid) {
		known = append(known, proc.Tree{Root: pid})
	}
	logged, _ := journal.Replay(place.Log()) // without it, the processes are still found by their owner
	for _, agent := range logged.Agents {
		if agent.Launch != "" {
			known = append(known, agent.Launch.Tree())
		}
	}
	if err := team.EndLeftovers(place, known...); err != nil {
		return err
	}
	if errors.Is(missing, os.ErrNotExist) {
		return agents.Refuse("there is no team %s; see ggboss teams", place.Name)
	}
	return Remove(place, removal)
}

// Remove deletes a stopped team's files.
func Remove(place config.Team, removal command.Removal) error {
	if socket, err := place.Socket(); err == nil {
		_ = os.Remove(socket) // a server that exited in good order has left none
	}
	launched, _ := os.ReadDir(place.Path("agents")) // a team that had no agent has no such folder
	for _, agent := range launched {
		if err := collar.HandBack(place.Path("agents", agent.Name())); err != nil {
			return err
		}
	}
	if removal == command.RemoveAll {
		return os.RemoveAll(place.Path())
	}
	folders := []string{"agents", "bin", "scratch"}
	logged, _ := journal.Replay(place.Log()) // continue could not read it either
	_, noTasks := os.Stat(place.Path(scheduler.UnderwayFile))
	if noTasks != nil && !slices.ContainsFunc(logged.Agents, (*agents.Agent).IsUnfinishedRun) {
		folders = append(folders, "snapshots")
	}
	var errs []error
	for _, folder := range folders {
		errs = append(errs, os.RemoveAll(place.Path(folder)))
	}
	return errors.Join(errs...)
}
