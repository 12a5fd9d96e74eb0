package reportcmd

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/journal"
	"ggboss/agents/transcript"
)

// Spending is what an agent has used, as its CLI reports it. What that does not tell is null.
type Spending struct {
	Name    agents.Name `json:"name"`
	Input   *int        `json:"inputTokens"`
	Output  *int        `json:"outputTokens"`
	CostUSD *float64    `json:"costUsd"`
}

// account is what the log says of one agent's use.
type account struct {
	name agents.Name
	// ofTurns is what its headless turns have reported, and ofUsage how far its running cost has risen.
	ofTurns, ofUsage agents.Spent
	cost             agents.Spent
	transcripts      []string
	isActive         bool
}

// logged is a team's log, replayed. It knows the agents and runs that have been dropped since, too.
type logged struct {
	since, began time.Time
	team         agents.Team
	accounts     []*account
	ended        []*agents.Agent
	// losses are the warnings of vanished work that stopped teams have left unseen.
	losses []attention.Item
}

func readLog(path string, since time.Time) (*logged, error) {
	l := &logged{since: since}
	if err := journal.ReadAll(path, l.visit); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, agent := range l.team.Agents {
		if agent.Collar != "" {
			l.accountOf(agent).isActive = true
		}
	}
	return l, nil
}

func (l *logged) accountOf(agent *agents.Agent) *account {
	at := slices.IndexFunc(l.accounts, func(a *account) bool { return a.name == agent.Name })
	if at < 0 {
		at, l.accounts = len(l.accounts), append(l.accounts, &account{name: agent.Name})
	}
	a := l.accounts[at]
	for _, path := range agent.Transcripts() {
		if agent.Host == "" && !slices.Contains(a.transcripts, path) {
			a.transcripts = append(a.transcripts, path)
		}
	}
	return a
}

// keepLosses is for when the team has stopped.
func (l *logged) keepLosses() {
	for _, agent := range l.team.Agents {
		if item := attention.Vanished(agent); item.Text != "" && !item.Since.Before(l.since) {
			l.losses = append(l.losses, item)
		}
	}
}

func (l *logged) visit(e agents.Event, _ []byte) {
	if e.Type == agents.TeamStarted {
		l.keepLosses()
	}
	if e.Type == agents.WorkVanished { // a later team has taken it over
		l.losses = slices.DeleteFunc(l.losses, func(item attention.Item) bool { return strings.Contains(e.Reason, item.Text) })
	}
	l.team, l.began = agents.Apply(l.team, e), cmp.Or(l.began, e.At)
	agent, counts := l.team.Agent(e.Agent), !e.At.Before(l.since)
	switch {
	case agent == nil:
	case agent.Kind == agents.RunKind:
		if e.Type == agents.StateChanged && agent.State.Ended() {
			l.ended = append(slices.DeleteFunc(l.ended, func(run *agents.Agent) bool { return run.Record == agent.Record }), agent)
		}
	case e.Type == agents.TurnEnded && e.Ending != nil && counts:
		a := l.accountOf(agent)
		a.ofTurns, a.isActive = a.ofTurns.Plus(e.Ending.Spent), true
	case e.Type == agents.UsageRead && agent.Usage.CostUSD > 0:
		a, now := l.accountOf(agent), agents.Spent{CostUSD: agent.Usage.CostUSD}
		if counts {
			a.ofUsage = a.ofUsage.Plus(now.Beyond(a.cost))
		}
		a.cost = now
	}
}

func (l *logged) runs() []*agents.Agent {
	unfinished := slices.DeleteFunc(slices.Clone(l.team.Agents), func(a *agents.Agent) bool { return !a.IsUnfinishedRun() })
	return append(l.ended, unfinished...)
}

func (l *logged) spending() []Spending {
	all := []Spending{}
	for _, a := range l.accounts {
		if !a.isActive {
			continue
		}
		var ofTranscripts agents.Spent
		for _, path := range a.transcripts {
			spent, _ := transcript.Spent(path, l.since) // one that is gone tells nothing
			ofTranscripts = ofTranscripts.Plus(spent)
		}
		s, spent := Spending{Name: a.name}, cmp.Or(a.ofTurns, ofTranscripts)
		if spent.Input+spent.Output > 0 {
			s.Input, s.Output = &spent.Input, &spent.Output
		}
		if cost := cmp.Or(spent.CostUSD, a.ofUsage.CostUSD); cost > 0 {
			s.CostUSD = &cost
		}
		all = append(all, s)
	}
	return all
}
