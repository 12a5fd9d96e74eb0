package agents

import "cmp"

// SkipsPrompts reports whether the agent acts without asking for permission. For a run, its agents do.
func (a *Agent) SkipsPrompts() bool { return a.Yolo || a.YoloByArgs }

// Descends reports whether an agent is the other, or was started by it or by what it started.
func (t Team) Descends(name, from Name) bool {
	for range t.Agents { // names are reused, so the chain could be a loop
		agent := t.Agent(name)
		if agent == nil {
			return false
		}
		if name == from {
			return true
		}
		name = cmp.Or(agent.Run, agent.StartedBy)
	}
	return false
}
