package sessions

import (
	"cmp"
	"time"

	"ggboss/agents/flow/gitgang"
)

// Stats counts what happened in a session, under GitGang's names.
type Stats struct {
	ID                 string          `json:"id"`
	Kind               string          `json:"kind"`
	Turns              int             `json:"turns"`
	FirstEventAt       string          `json:"firstEventAt"`
	LastEventAt        string          `json:"lastEventAt"`
	DurationMS         int64           `json:"durationMs"`
	AgentRuns          map[string]Runs `json:"agentRuns"`
	Merges             Merges          `json:"merges"`
	TotalAgreements    int             `json:"totalAgreements"`
	TotalDisagreements int             `json:"totalDisagreements"`
	ForcedAsk          int             `json:"forcedAsk"`
	ForcedCode         int             `json:"forcedCode"`
	Clears             int             `json:"clears"`
}

// Runs is how one agent's turns ended.
type Runs struct {
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Timeout int `json:"timeout"`
}

// Merges is what became of the merge plans.
type Merges struct {
	Merged   int `json:"merged"`
	Declined int `json:"declined"`
	PROnly   int `json:"pr_only"`
	Failed   int `json:"failed"`
}

// Stats counts a loaded session.
func (s Session) Stats() Stats {
	stats := Stats{ID: s.ID, Kind: s.Kind, AgentRuns: map[string]Runs{}}
	var first, last time.Time
	for _, r := range s.Records {
		stats.count(r)
		at, err := time.Parse(time.RFC3339, r.TS)
		if err == nil && (first.IsZero() || at.Before(first)) {
			first, stats.FirstEventAt = at, r.TS
		}
		if err == nil && at.After(last) {
			last, stats.LastEventAt = at, r.TS
		}
	}
	stats.DurationMS = last.Sub(first).Milliseconds()
	return stats
}

func (s *Stats) count(r gitgang.Record) {
	switch r.Type {
	case gitgang.UserRecord:
		s.Turns++
		switch r.ForcedMode {
		case "ask":
			s.ForcedAsk++
		case "code":
			s.ForcedCode++
		}
	case gitgang.AgentEndRecord:
		runs := s.AgentRuns[r.Agent]
		*cmp.Or(map[string]*int{"ok": &runs.OK, "timeout": &runs.Timeout}[string(r.Status)], &runs.Failed)++
		s.AgentRuns[r.Agent] = runs
	case gitgang.MergeRecord:
		m := &s.Merges
		*cmp.Or(map[string]*int{"merged": &m.Merged, "declined": &m.Declined, "pr_only": &m.PROnly}[r.Outcome], &m.Failed)++
	case gitgang.OrchestratorRecord:
		if r.Payload != nil {
			s.TotalAgreements += len(r.Payload.Agreement)
			s.TotalDisagreements += len(r.Payload.Disagreement)
		}
	case gitgang.ClearRecord:
		s.Clears++
	}
}
