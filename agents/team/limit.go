package team

import (
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
)

const (
	firstBackoff, longestBackoff = 5 * time.Second, 30 * time.Minute
	// worthWaiting is how near a reset must be for no fallback to be taken.
	worthWaiting = 3 * time.Minute
	// unknownLimit is how long a CLI that has named no reset is passed over.
	unknownLimit = time.Hour
)

// backedOff puts off the next resume of an agent whose last ones were refused.
func backedOff(reading agents.Reading, agent *agents.Agent) agents.Reading {
	if reading.State != agents.Limited || reading.Until.IsZero() || agent.Refusals == 0 {
		return reading
	}
	const enough = 6
	if at := agent.Last.Ended.Add(min(firstBackoff<<(2*min(agent.Refusals-1, enough)), longestBackoff)).Round(0); at.After(reading.Until) {
		reading.Until, reading.Detail = at, driver.Resumes(at, agent.Last.Ended)
	}
	return reading
}

// resumeAfterLimit asks the agent to go on with what the limit cut short, once.
func (t *Team) resumeAfterLimit(agent *agents.Agent) error {
	return t.goOn(agent, "The usage limit has reset. Go on with what you were asked to do.")
}

func (t *Team) goOn(agent *agents.Agent, text string) error {
	if agent.Turn != nil || slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool { return m.From == agents.FromLimit() }) {
		return nil
	}
	message := agent.Last.Cause() // so that it stays in its scope, and with its task
	message.From, message.Priority, message.Fresh, message.Now = agents.FromLimit(), agents.Ahead, false, false
	message.Continues, message.Text = true, text
	_, err := t.Send(agent.Name, message)
	return err
}

// findAnother takes the first fallback that can go on with a limited agent's work. With none, it offers the user the other CLIs.
func (t *Team) findAnother(m *member, agent *agents.Agent) {
	var advice agents.Advice
	isNear := !agent.Until.IsZero() && time.Until(agent.Until) < worthWaiting
	for _, model := range t.Config().Fallback {
		to, err := t.Collars.Choose(model)
		if err == nil && t.canTakeOver(m, agent, to) && !isNear {
			if err = t.Switch(agent.Name, to); err == nil {
				return
			}
		}
		if err != nil {
			advice.Text = fmt.Sprintf("The fallback %s was not taken: %v.", model, err)
		}
	}
	for _, cli := range t.Collars.Installed(m.hitch.Env) {
		if !cli.Untried && t.canTakeOver(m, agent, collar.Choice{Collar: cli.Name}) {
			advice.Instead = append(advice.Instead, cli.Name)
		}
	}
	t.advise(agent, advice)
}

// canTakeOver is false for a CLI that is at its limit too, cannot start, or would ask for no permission where the agent's does.
func (t *Team) canTakeOver(m *member, agent *agents.Agent, to collar.Choice) bool {
	t.mu.Lock()
	isSpent := time.Now().Before(t.spent[to.Collar])
	t.mu.Unlock()
	spec := agent.Spec
	spec.Collar, spec.Model, spec.Effort, spec.Args = to.Collar, to.Model, to.Effort, nil
	_, err := t.plan(m.hitch, spec)
	skips := t.SkipsWithoutYolo(spec) || t.SkipsBySettings(spec, m.hitch.Env)
	return err == nil && to.Collar != "" && to.Collar != agent.Collar && !isSpent && (!skips || agent.SkipsPrompts())
}
