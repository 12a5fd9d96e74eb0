package transcript

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// Spent returns what a conversation has used since a time, with Claude Code's subagents. It is zero where the CLI has not said.
func Spent(path string, since time.Time) (total agents.Spent, err error) {
	for _, file := range append(claudeSubagents(path), path) {
		t := tally{since: since, byMessage: map[string]agents.Spent{}}
		err = cmp.Or(err, eachMessage(file, t.add))
		total = total.Plus(t.sum())
	}
	return total, err
}

// tally adds up one file. Claude Code and Gemini count by message, and may write one several times. Codex, and Claude Code's cost, have running totals.
type tally struct {
	since, at time.Time
	byMessage map[string]agents.Spent
	// running is the latest total, and grown how much that has risen since.
	running, grown agents.Spent
}

func (t *tally) add(record gjson.Result) {
	if at := record.Get("timestamp").Time(); !at.IsZero() {
		t.at = at
	}
	count := func(of gjson.Result, fields ...string) (sum int) {
		for _, field := range fields {
			sum += max(int(of.Get(field).Int()), 0)
		}
		return sum
	}
	now := t.running
	if usage := record.Get("message.usage"); usage.Get("totalTokens").Exists() { // pi's
		t.addMessage(record.Get("id").Str, agents.Spent{Input: count(usage, "input", "cacheRead", "cacheWrite"), Output: count(usage, "output"), CostUSD: usage.Get("cost.total").Float()})
	} else if usage.Exists() {
		input := count(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
		t.addMessage(record.Get("message.id").Str, agents.Spent{Input: input, Output: count(usage, "output_tokens")})
	} else if tokens := record.Get("tokens"); tokens.IsObject() {
		t.addMessage(record.Get("id").Str, agents.Spent{Input: count(tokens, "input"), Output: count(tokens, "output", "thoughts")})
	} else if usage := record.Get("usageMetadata"); usage.IsObject() {
		t.addMessage(record.Get("uuid").Str, agents.Spent{Input: count(usage, "promptTokenCount"), Output: count(usage, "candidatesTokenCount")})
	} else if total := record.Get("payload.info.total_token_usage"); total.Exists() {
		now.Input, now.Output = count(total, "input_tokens"), count(total, "output_tokens")
	} else if record.Get("type").Str == "cost-state" {
		now.CostUSD = record.Get("totalCostUSD").Float()
	}
	if !t.at.Before(t.since) {
		t.grown = t.grown.Plus(now.Beyond(t.running))
	}
	t.running = now
}

func (t *tally) addMessage(id string, spent agents.Spent) {
	if !t.at.Before(t.since) {
		t.byMessage[strings.Clone(id)] = spent
	}
}

func (t *tally) sum() agents.Spent {
	total := t.grown
	for _, spent := range t.byMessage {
		total = total.Plus(spent)
	}
	return total
}
