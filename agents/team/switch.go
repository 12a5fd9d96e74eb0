package team

import (
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/journal"
)

// Switch moves an agent to another model or CLI: at once if it is at rest or at a limit, and else when its turn has ended.
// Work that a limit or a lapsed login has cut short goes on there.
func (t *Team) Switch(name agents.Name, to collar.Choice) error {
	m, _, err := t.member(name)
	agent := t.State().Agent(name)
	switch {
	case err != nil || agent == nil:
		return unknown(name)
	case agent.Collar == "" || agent.Run != "":
		return agents.Refuse("%s is a program or belongs to a workflow, so it has no model to switch", name)
	}
	edit := func(spec *agents.Spec) {
		if spec.Collar != to.Collar {
			spec.Args = nil // they were the other CLI's
		}
		spec.Collar, spec.Model, spec.Effort = to.Collar, to.Model, to.Effort
	}
	spec := agent.Spec
	edit(&spec)
	if _, err := t.plan(m.hitch, spec); err != nil {
		return agents.Refuse("%w", err)
	}
	if agent.State != agents.Limited && agent.Cause != agents.LoggedOut {
		t.Relaunch(name, edit)
		return nil
	}
	t.mu.Lock()
	m.pending = edit // with no nudge, so the courier does not restart it too
	t.mu.Unlock()
	if err := t.Restart(name, false); err != nil || agent.Last == nil {
		return err
	}
	return t.goOn(t.State().Agent(name), "The model that had this work could not go on, so you take it over. Look at what it has done so far, and finish what was last asked.")
}

// handover retells an agent's last turns, for another CLI that cannot resume them.
func (t *Team) handover(name agents.Name) string {
	const keptTurns, each = 6, 8000
	var state agents.Team
	var told []string
	err := journal.ReadAll(t.Place.Log(), func(e agents.Event, _ []byte) {
		state = agents.Apply(state, e)
		agent := state.Agent(name)
		switch {
		case agent == nil:
			told = nil
		case e.Agent != name:
		case e.Type == agents.AgentLaunched && e.Fresh && !agent.TakesOver:
			told = nil
		case e.Type == agents.TurnEnded && agent.Last != nil && !agent.Last.IsRefusedResume():
			told = append(told[max(len(told)-keptTurns+1, 0):], retold(agent.Last, each))
		}
	})
	if t.logged("read the log for a handover", err); len(told) == 0 {
		return ""
	}
	return "\n# Earlier work in this folder\n\nYou take over from another model. Do not do again what it has done.\n" + strings.Join(told, "")
}

func retold(turn *agents.Turn, most int) string {
	const lastCalls, callLength = 10, 200
	asked, answered := turn.Cause().Text, turn.Reply
	if asked == "" {
		asked = "(typed by the user)"
	}
	if turn.Outcome != agents.Completed {
		answered = "(not finished) " + turn.Error
		for _, tool := range turn.Tools[max(len(turn.Tools)-lastCalls, 0):] {
			answered += "\n" + tool.Describe(callLength)
		}
	}
	return fmt.Sprintf("\nAsked: %s\nAnswered: %s\n", agents.Clip(asked, most), agents.Clip(answered, most))
}
