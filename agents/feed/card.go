package feed

import (
	"ggboss/agents"
	"ggboss/agents/evidence"
)

// Card is a worker's finished turn: what it claims, beside what was seen.
type Card struct {
	evidence.Summary
	Turn    int            `json:"turn,omitempty"`
	Task    string         `json:"task,omitempty"`
	Outcome agents.Outcome `json:"outcome"`
	Limited bool           `json:"limited,omitempty"`
	Error   string         `json:"error,omitempty"`
	Tools   []agents.Tool  `json:"tools,omitempty"`
	// Evidence is nil in a session of gg-boss.
	Evidence *evidence.Evidence `json:"evidence,omitempty"`
}

// Verdict is the status that the turn has earned.
func (c *Card) Verdict() evidence.Status {
	if c.Evidence == nil {
		return c.Status
	}
	return c.Evidence.Verdict
}
