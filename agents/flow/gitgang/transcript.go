package gitgang

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// page is Markdown, a paragraph at a time.
type page []string

func (p *page) add(paragraph string) {
	if paragraph = strings.TrimRight(paragraph, " \n"); paragraph != "" {
		*p = append(*p, paragraph)
	}
}

func (p *page) list(heading string, items []string) {
	if len(items) > 0 {
		p.add(heading)
		p.add("- " + strings.Join(items, "\n- "))
	}
}

// labelled is nothing for an empty text.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// Markdown is the transcript.
func (s *Session) Markdown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	facts := []string{"Kind: " + cmp.Or(s.Kind, PanelKind), "Started: " + s.StartedAt, labelled("Reviewer: ", s.Reviewer)}
	for _, tool := range slices.Sorted(maps.Keys(s.Models)) {
		facts = append(facts, labelled("Model of "+tool+": ", s.Models[tool]))
	}
	var p page
	p.list("# Session "+s.ID, slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }))
	turn := 0
	for _, r := range s.Records {
		if r.Type == UserRecord {
			turn++
			p.add(fmt.Sprintf("## Turn %d", turn))
		}
		p.record(r)
	}
	return strings.Join(p, "\n\n") + "\n"
}

func (p *page) record(r Record) {
	switch r.Type {
	case UserRecord:
		p.add("**" + cmp.Or(r.Agent, "You") + labelled(" /", r.ForcedMode) + "**")
	case AgentStartRecord:
	case AgentEndRecord:
		p.add("**" + r.Agent + "** ended" + labelled(": ", string(r.Status)) + labelled(", on ", r.Branch))
		if stat := strings.TrimRight(r.DiffSummary, "\n"); stat != "" {
			p.add("    " + strings.ReplaceAll(stat, "\n", "\n    "))
		}
	case OrchestratorRecord:
		if r.Payload != nil {
			p.synthesis(r.Payload)
		}
	case MergeRecord:
		p.add("**Merge**" + labelled(" of ", r.Branch) + labelled(": ", r.Outcome))
	case ClearRecord:
		p.add("*The conversation was cleared.*")
	default:
		what, result := strings.ReplaceAll(r.Type, "_", " "), cmp.Or(string(r.Status), r.Outcome)
		if r.Text+result != "" {
			p.add("**" + strings.TrimPrefix(r.Agent+", "+what, ", ") + "**" + labelled(": ", result))
		}
	}
	p.add(r.Text)
}

func (p *page) synthesis(s *Synthesis) {
	p.add(labelled("### Answer\n\n", s.BestAnswer))
	p.list("### Agreement", s.Agreement)
	for _, d := range s.Disagreement {
		var positions []string
		for _, agent := range slices.Sorted(maps.Keys(d.Positions)) {
			positions = append(positions, agent+": "+d.Positions[agent])
		}
		p.add("### Disagreement" + labelled(": ", d.Topic))
		p.list("", positions)
		p.add(labelled("Verdict: ", d.Verdict))
		p.add(labelled("Evidence: ", strings.Join(d.Evidence, ", ")))
	}
	if plan := s.MergePlan; plan != nil {
		p.add("### Merge plan" + labelled(": ", plan.Pick))
		p.list("", plan.Branches)
		p.add(plan.Rationale)
		p.list("Follow-ups:", plan.Followups)
	}
}
