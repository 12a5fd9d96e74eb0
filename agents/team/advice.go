package team

import (
	"context"

	"ggboss/agents"
)

// adviseOn is called under the team's lock, with each of an agent's events.
func (t *Team) adviseOn(m *member, event agents.Event) {
	agent := t.state.Agent(event.Agent)
	if event.Type != agents.StateChanged || agent == nil || !agent.Since.Equal(event.At) || agent.Collar == "" || agent.Guest {
		return
	}
	switch {
	case agent.State == agents.Limited && agent.Run == "":
		until := agent.Until
		if until.IsZero() {
			until = event.At.Add(unknownLimit)
		}
		t.spent[agent.Collar] = until
		t.Go("looking for another CLI", func(context.Context) { t.findAnother(m, agent) })
	case agent.Host == "" && (agent.State == agents.Unknown || agent.State == agents.Failed):
		t.Go("asking a CLI for its version", func(ctx context.Context) { t.advise(agent, agents.Advice{Text: t.drift(ctx, m, agent)}) })
	}
}

// advise is dropped if the agent has moved on meanwhile.
func (t *Team) advise(was *agents.Agent, advice agents.Advice) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := t.state.Agent(was.Name); now != nil && now.Since.Equal(was.Since) && (advice.Text != "" || len(advice.Instead) > 0) {
		t.note(agents.Event{Type: agents.Advised, Agent: was.Name, Advice: &advice})
	}
}

// drift asks once for each CLI, since a menu that the user has opened also makes a pane unreadable.
func (t *Team) drift(ctx context.Context, m *member, agent *agents.Agent) string {
	cli, err := t.Collars.Get(agent.Collar)
	if err != nil || cli.Tried == "" {
		return ""
	}
	program, err := cli.Find(m.hitch.Env, t.Self)
	if err != nil {
		return ""
	}
	version, isKnown := t.versions.Load(program)
	if !isKnown {
		version, _, _ = cli.Ask(ctx, m.hitch.Env, program, "--version") // with no answer there is nothing to say
		t.versions.Store(program, version)
	}
	if drift := cli.Drift(version.(string)); drift != "" {
		return drift + "; " + cli.DriftAdvice() + "."
	}
	return ""
}
