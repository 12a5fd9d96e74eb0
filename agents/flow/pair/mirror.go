package pair

import (
	"cmp"
	"context"
	"strings"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/transcript"
)

// mirror shows the coder's calls, thoughts and words in the run's pane.
type mirror struct {
	feed  *feed.Feed
	calls map[string]agents.ToolResult
	mused map[transcript.Musing]bool
}

// showCoder follows the coder until ctx ends.
func (p *pair) showCoder(ctx context.Context, name agents.Name) {
	m := mirror{p.run.Feed, map[string]agents.ToolResult{}, map[transcript.Musing]bool{}}
	var shown *agents.Turn
	latest := func(coder *agents.Agent) *agents.Turn { return cmp.Or(coder.Turn, coder.Last) }
	for {
		coder, err := p.run.Team.AwaitAgent(ctx, name, func(coder *agents.Agent) bool { return latest(coder) != shown })
		if err != nil {
			return
		}
		shown = latest(coder)
		m.show(coder, shown)
	}
}

func (m mirror) show(coder *agents.Agent, turn *agents.Turn) {
	for _, musing := range transcript.Musings(coder.Conversation.Transcript) {
		m.muse(musing)
	}
	for _, tool := range turn.Tools {
		result, isShown := m.calls[tool.ID]
		if !isShown {
			m.feed.Add(feed.Entry{Kind: feed.CallEntry, Call: &feed.Call{Tool: tool, Action: feed.ActionOf(tool.Name), Output: tool.Output}})
		} else if result != tool.Result {
			m.feed.EndCall(tool, tool.Output)
		}
		m.calls[tool.ID] = tool.Result
	}
	m.muse(transcript.Musing{Text: strings.TrimSpace(turn.Reply)})
}

func (m mirror) muse(musing transcript.Musing) {
	if musing.Text == "" || m.mused[musing] {
		return
	}
	kind := feed.AnswerEntry
	if musing.IsThought {
		kind = feed.ThinkingEntry
	}
	m.mused[musing] = true
	m.feed.Add(feed.Entry{Kind: kind, Text: musing.Text})
}
