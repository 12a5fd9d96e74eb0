package oneshot

import (
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/worktree"
	"ggboss/vt"
)

// Report is the result.
type Report struct {
	ID          string   `json:"id"`
	Task        string   `json:"task"`
	Base        string   `json:"base"`
	BaseBranch  string   `json:"baseBranch"`
	Outcome     string   `json:"outcome"`
	MergeBranch string   `json:"mergeBranch"`
	PullRequest string   `json:"pullRequest,omitempty"`
	Rounds      int      `json:"rounds"`
	Notes       string   `json:"notes,omitempty"`
	Agents      []*Entry `json:"agents"`
	DurationMs  int64    `json:"durationMs"`
	// Evidence is the verdict on the merge branch.
	Evidence evidence.Verdict `json:"evidence,omitzero"`
}

// Entry is one agent's work.
type Entry struct {
	Agent  string          `json:"agent"`
	Model  string          `json:"model"`
	Branch string          `json:"branch"`
	Status gitgang.Status  `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Stats  string          `json:"stats"`
	Checks []*evidence.Run `json:"checks,omitempty"`

	seat *flow.Seat
	tree *worktree.Tree
	last attempt
}

func (e *Entry) line() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s, %s. %s", e.Agent, e.Status, e.Stats, vt.Plain(agents.Clip(e.Reason, 200))))
}

// ReportFile has the report, in the session's folder.
const ReportFile = "report.json"

// The outcomes.
const approved, didNotFinish = "approved", "dnf"

// IsApproved reports whether the merge branch has work that was reviewed and checked.
func (r Report) IsApproved() bool { return r.Outcome == approved }

// Text implements flow.Result.
func (r Report) Text() string {
	var lines []string
	for _, e := range r.Agents {
		lines = append(lines, e.line())
	}
	text := fmt.Sprintf("Not finished. Rounds: %d. The agents' branches stay.", r.Rounds)
	if r.Outcome == approved {
		text = fmt.Sprintf("Approved, on the branch %s. To merge it, run: ggboss run apply %s\n\n%s", r.MergeBranch, r.ID, r.PullRequest)
	}
	return strings.TrimSpace(strings.TrimSpace(text)+"\n\n"+r.Description()) + flow.Bullets("Agents", lines)
}

// Description is the reviewer's notes, and what the checks have found.
func (r Report) Description() string {
	if r.Evidence.Finding == "" {
		return r.Notes
	}
	return strings.TrimSpace(r.Notes + "\n\n" + r.Evidence.Text())
}
