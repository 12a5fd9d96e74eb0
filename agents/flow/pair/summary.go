package pair

import (
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow"
	"ggboss/vt"
)

// Disagreement is a concern, and what became of it.
type Disagreement struct {
	Topic      string `json:"topic"`
	Resolution string `json:"resolution"`
}

// Summary is the result.
type Summary struct {
	ID                string         `json:"id"`
	Task              string         `json:"task"`
	Coder             string         `json:"coder"`
	Reviewer          string         `json:"reviewer"`
	FinalVerdict      Verdict        `json:"finalVerdict"`
	InterventionCount int            `json:"interventionCount"`
	RoundCount        int            `json:"roundCount"`
	WhatAttempted     string         `json:"whatAttempted"`
	WhatChanged       []string       `json:"whatChanged"`
	MajorDecisions    []string       `json:"majorDecisions"`
	Disagreements     []Disagreement `json:"disagreements"`
	FollowUpItems     []string       `json:"followUpItems"`
	Branch            string         `json:"branch,omitempty"`
	Base              string         `json:"base,omitempty"`
	DurationMs        int64          `json:"durationMs"`
	// Evidence is the newest verdict on the work.
	Evidence evidence.Verdict `json:"evidence,omitzero"`
}

// Text implements flow.Result.
func (s Summary) Text() string {
	var settled []string
	for _, d := range s.Disagreements {
		settled = append(settled, vt.Plain(agents.Clip(d.Topic, 200)+" → "+agents.Clip(d.Resolution, 200)))
	}
	text := fmt.Sprintf("%s. Rounds: %d. Interventions: %d. Session %s.", s.FinalVerdict, s.RoundCount, s.InterventionCount, s.ID)
	switch {
	case len(s.WhatChanged) == 0 && s.FinalVerdict == Complete:
		text += " It has changed nothing."
	case s.Branch != "" && s.FinalVerdict == Complete:
		text += fmt.Sprintf(" The work is on the branch %s. To merge it, run: ggboss run apply %s", s.Branch, s.ID)
	case s.Branch != "":
		text += fmt.Sprintf(" The work is on the branch %s. To read it, run: ggboss run diff %s", s.Branch, s.ID)
	}
	if s.Evidence.Finding != "" {
		text += "\n\n" + s.Evidence.Text()
	}
	return strings.TrimSpace(text+"\n\n"+s.WhatAttempted) + flow.Bullets("Changed", s.WhatChanged) + flow.Bullets("Decisions", s.MajorDecisions) +
		flow.Bullets("Disagreements", settled) + flow.Bullets("Follow-ups", s.FollowUpItems)
}
