package pair

import (
	"context"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/flow"
	"ggboss/vt"
)

const (
	watchPrompt = `Review the work in progress of another coding agent. You cannot change anything.
Stop it only for what would be costly to undo: a wrong approach, a misread task, a bug that it is building on, or harm. It is not finished, so do not mention what is merely missing, or style.
Answer with one of these:

VERDICT: CONTINUE

VERDICT: PAUSE
CONCERN: what is wrong, and where
SUGGESTION: what to do instead`

	finalPrompt = `Give the final review of another coding agent's work. You cannot change anything.
Read the changed files. Check that the task is wholly done, and look at edge cases, assumptions, tests and leftovers.
Answer with one of these:

VERDICT: COMPLETE
SUMMARY: what was done, in a few lines
DECISIONS: the main decisions, one a line
FOLLOW-UPS: what remains for later, one a line

VERDICT: PAUSE
CONCERN: what must change first
SUGGESTION: how`

	rejoinderPrompt = `Weigh the coder's answer to your concern. You cannot change anything.
Answer with one of these:

VERDICT: CONTINUE
(you withdraw the concern, and the coder goes on undisturbed)

VERDICT: AGREED
DIRECTION: what the two of you have agreed that it will change

VERDICT: PAUSE
CONCERN: why you still disagree`

	coderPrompt = `Answer your reviewer, who has paused your work. Use words only, and change nothing.
If the concern is right, say what you will change. If it is wrong, say why.`

	// mostInline is how much of the diff goes in a prompt. The reviewer can read the files for the rest.
	mostInline = 60 << 10
)

// remark is one turn of a discussion.
type remark struct{ who, text string }

func retell(remarks []remark) (text string) {
	for _, r := range remarks {
		text += fmt.Sprintf("\n%s: %s\n", r.who, flow.Excerpt(r.text, 4000))
	}
	return text
}

// dossier is all that the reviewer is shown: the task, the earlier discussions, the tool calls and the diff.
func (p *pair) dossier(ctx context.Context) (string, error) {
	const mostCalls = 100
	text := "\n\n# The task\n\n" + flow.Excerpt(p.Task, mostInline/2)
	for _, d := range p.Summary.Disagreements {
		text += fmt.Sprintf("\n\nSettled earlier, so do not raise it again: %s\nOutcome: %s", agents.Clip(d.Topic, 600), agents.Clip(d.Resolution, 600))
	}
	if words := p.userWords(0); len(words) > 0 {
		text += "\n\n# The user has added\n" + retell(words)
	}
	text += "\n\n# The coder's tool calls\n"
	calls := p.calls()
	for _, call := range calls[max(len(calls)-mostCalls, 0):] {
		text += "\n" + vt.Plain(call.Describe(200))
	}
	if coder := p.run.Team.State().Agent(p.coder.Name); coder != nil && coder.Turn == nil && coder.Last != nil {
		text += "\n\n# The coder's closing words\n\n" + flow.Excerpt(coder.Last.Reply, 4000)
	}
	now, err := p.snapshots.Take(ctx)
	if err != nil {
		return "", err
	}
	patch, err := p.snapshots.Patch(ctx, p.base, now)
	if err != nil {
		patch = err.Error()
	}
	return text + "\n\n# The diff so far, new files included\n\n" + flow.Excerpt(patch, mostInline), nil
}
