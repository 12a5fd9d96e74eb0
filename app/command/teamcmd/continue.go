package teamcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/collar"
	"ggboss/agents/feed"
	"ggboss/agents/journal"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/config"
)

// Continue brings back the newest session.
type Continue struct{ Start }

// Prepare implements Preparer. A session has its own projects.
func (*Continue) Prepare(*command.Call) error { return nil }

// Do implements Command.
func (k *Continue) Do(_ context.Context, c *command.Call) (command.Result, error) {
	return k.start(c, true)
}

// ContinueHere is continue, given in the workspace of a blank team.
type ContinueHere struct{}

// Do implements Command.
func (*ContinueHere) Do(_ context.Context, c *command.Call) (command.Result, error) {
	if !teamIsBlank(c) {
		return nil, agents.Refuse("this team is in use; find the earlier chat with ggboss sessions, and open it with ggboss --team NAME --resume ID")
	}
	if !givesWay(c, "") {
		return nil, agents.Refuse("the team %s has no earlier session to continue", c.Place.Name)
	}
	c.View.Reopen("continue")
	return nil, nil
}

// earlierTeam is a team to bring back: a boss's session or, if that is nil, the logged team, which had no boss.
type earlierTeam struct {
	session *boss.Session
	logged  agents.Team
}

// findEarlier returns the session with an id or, given none, the last team that was used. A blank one comes last.
func findEarlier(c *command.Call, id boss.SessionID) (earlierTeam, error) {
	logged, _ := journal.Previous(c.Place.Log()) // the boss reports a log that cannot be read
	hadBoss := logged.Agent(agents.BossName) != nil
	if id == "" && !hadBoss && !logged.Blank() && slices.ContainsFunc(logged.Agents, (*agents.Agent).ComesBack) {
		return earlierTeam{logged: logged}, nil
	}
	session, err := boss.FindSession(c.Place, id)
	switch {
	case id != "" || !errors.Is(err, agents.ErrRefused):
	case hadBoss:
		return earlierTeam{boss.SessionOf(c.Place, logged), logged}, nil
	case slices.ContainsFunc(logged.Agents, (*agents.Agent).ComesBack):
		return earlierTeam{logged: logged}, nil
	}
	return earlierTeam{session, logged}, err
}

func (e earlierTeam) blank() bool {
	return e.logged.Blank() && (e.session == nil || e.session.ID == "")
}

// teamIsBlank reports whether the running team could stop with nothing lost.
func teamIsBlank(c *command.Call) bool {
	if b := c.RunningBoss(); b != nil {
		if id, _ := b.Session(); id != "" {
			return false
		}
	}
	state := c.Team.State()
	holdsWork := func(agent *agents.Agent) bool {
		if pane := c.Team.Pane(agent.Name); pane != nil {
			if draft, _ := pane.Draft(); draft != "" {
				return true
			}
		}
		return agent.Run != "" || agent.Kind == agents.RunKind
	}
	return state.Blank() && !slices.ContainsFunc(state.Agents, holdsWork)
}

// givesWay reports whether the running team is a blank one that stands where an earlier one should be.
func givesWay(c *command.Call, id boss.SessionID) bool {
	if len(c.Team.State().Agents) == 0 || !teamIsBlank(c) {
		return false
	}
	found, err := findEarlier(c, id)
	return err == nil && !found.blank()
}

// offerEarlier tells the user of a new team that the last one, which was stopped and not deleted, can still come back.
func offerEarlier(c *command.Call) {
	logged, _ := journal.Previous(c.Place.Log()) // a log that cannot be read has nothing to offer
	var names []string
	var last *agents.Agent
	for _, agent := range logged.Agents {
		if !agent.ComesBack() {
			continue
		}
		names = append(names, string(agent.Name))
		if last == nil || agent.Since.After(last.Since) {
			last = agent
		}
	}
	if last == nil || logged.Blank() {
		return
	}
	flag := command.When(c.Place.Name != config.DefaultTeam, " --team "+c.Place.Name)
	offer := fmt.Sprintf("This is a new team. Your earlier one (%s; last active %s) can take its place until you use this one: ",
		agents.Clip(strings.Join(names, ", "), 100), last.Since.Local().Format("Jan 2 15:04"))
	if b := c.RunningBoss(); b != nil {
		b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: offer + "type /continue, or run ggboss continue" + flag + "."})
	}
	c.Remark(offer + "run ggboss continue" + flag + ".")
}

// revive brings back a team that had no boss, as its log left it.
func (s *Start) revive(c *command.Call, logged agents.Team) (command.Result, error) {
	var errs []error
	revive := c.Team.Revive
	if slices.ContainsFunc(logged.Agents, (*agents.Agent).IsJudged) {
		options := scheduler.Options{Env: c.Env, Home: c.Place.Home}
		if workers := logged.Workers(); len(workers) > 0 {
			options.Model = collar.Choice{Collar: workers[0].Collar, Model: workers[0].Model, Effort: workers[0].Effort}
		}
		revive = c.Host.StartScheduler(options).Revive
	}
	for _, was := range logged.Agents {
		hitch := team.Hitch{Spec: was.Spec, Number: was.Number, Env: c.Env}
		if s.Yolo != nil && !*s.Yolo {
			hitch.SetYolo(false)
		}
		if was.Prompted {
			hitch.Earlier = was.Conversation
		}
		remarks, err := revive(hitch, was)
		c.Remark(remarks...)
		errs = append(errs, err)
	}
	s.reviveRuns(c, logged)
	if err := errors.Join(errs...); err != nil {
		return agentcmd.ListAgents(c.Team.State()), err
	}
	return attachUnless(c, s.Detach)
}

func (s *Start) reviveRuns(c *command.Call, logged agents.Team) {
	keepsPrompts := s.Yolo != nil && !*s.Yolo
	c.Remark(c.Host.Runs().Revive(logged, c.Env, keepsPrompts)...)
}

// reviveStranded is continue in a team that is in use. Only the earlier team's runs can join that.
func (s *Start) reviveStranded(c *command.Call) {
	logged, _ := journal.Previous(c.Place.Log()) // a log that cannot be read has nothing to bring back
	if len(c.Host.Runs().Stranded(logged)) == 0 {
		c.Remark(fmt.Sprintf("The team %s is already running, so nothing was brought back.", c.Place.Name))
	}
	s.reviveRuns(c, logged)
}

// NoteStranded tells of the earlier team's unfinished runs, or is "".
func NoteStranded(c *command.Call) (note string) {
	logged, _ := journal.Previous(c.Place.Log()) // as above
	flag := command.When(c.Place.Name != config.DefaultTeam, " --team "+c.Place.Name)
	for _, run := range c.Host.Runs().Stranded(logged) {
		note += fmt.Sprintf("Your earlier team's %s is unfinished; ggboss continue%s brings it back.\n", run.Name, flag)
	}
	return note
}
