package pair

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"ggboss/agents/flow/reply"
)

// Verdict is the reviewer's word, or why there is none.
type Verdict string

// The verdicts. Only Complete is approval.
const (
	Continue Verdict = "CONTINUE"
	Pause    Verdict = "PAUSE"
	Agreed   Verdict = "AGREED"
	Complete Verdict = "COMPLETE"

	Unverified Verdict = "UNVERIFIED"
	TimedOut   Verdict = "TIMEOUT"
	Unreadable Verdict = "UNREADABLE"
	Failed     Verdict = "FAILED"
	Cancelled  Verdict = "CANCELLED"
)

// review is an answer of the reviewer's.
type review struct {
	Verdict                                            Verdict
	Concern, Suggestion, Direction, Summary, Decisions string
	FollowUps, Text                                    string
}

var verdicts = map[reply.Stance]Verdict{reply.Approve: Complete, reply.Object: Pause, reply.Proceed: Continue, reply.Agree: Agreed}

func readReview(answer string) (review, error) {
	read, err := reply.ReadLabelled(answer, "concern", "suggestion", "direction", "summary", "decisions", "follow-ups")
	field := func(label string) string {
		if reply.Nothing(read.Fields[label]) {
			return ""
		}
		return read.Fields[label]
	}
	return review{
		Verdict: verdicts[read.Stance], Text: answer,
		Concern: field("concern"), Suggestion: field("suggestion"), Direction: field("direction"),
		Summary: field("summary"), Decisions: field("decisions"), FollowUps: field("follow-ups"),
	}, err
}

// readFinalReview refuses CONTINUE, which says that the work may go on, and not that it is done.
func readFinalReview(answer string) (review, error) {
	r, err := readReview(answer)
	if err == nil && r.Verdict == Continue {
		err = errors.New("a final verdict is COMPLETE or PAUSE")
	}
	return r, err
}

// words is what the reviewer has said, less its labels.
func (r review) words() string {
	parts := slices.DeleteFunc([]string{r.Concern, r.Suggestion, r.Direction, r.Summary}, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, "\n\n"), strings.TrimSpace(r.Text))
}

func items(text string) []string { return reply.Items(text) }
