package headless

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/vt/keeper"
)

// maxShown is how much of a call's input or output a feed keeps, in characters.
const maxShown = 8000

// decoder reads what a CLI prints in one headless turn.
type decoder struct {
	host driver.Host
	feed *feed.Feed
	// reply is the text since the last tool call.
	reply     strings.Builder
	afterTool bool
	finished  bool
	// isText is set for a CLI whose exit status is its only word of success.
	isText  bool
	failure string
	spent   agents.Spent
	// events describe the lines of a CLI that has no decoder of its own.
	events []collar.StreamEvent
}

func (d *decoder) say(text string, whole bool) {
	if text == "" {
		return
	}
	if d.afterTool || d.reply.Len() > maxStreamLine {
		d.reply.Reset()
	} else if whole && d.reply.Len() > 0 {
		text = "\n\n" + text
	}
	d.afterTool = false
	d.reply.WriteString(text)
	d.feed.Stream(feed.AnswerEntry, text)
}

func (d *decoder) think(text string) {
	if text != "" {
		d.feed.Stream(feed.ThinkingEntry, text)
	}
}

func (d *decoder) call(id, name string, input gjson.Result) {
	first := func(paths ...string) string {
		for _, path := range paths {
			if text := input.Get(path).Str; text != "" {
				return agents.Clip(text, maxShown)
			}
		}
		return ""
	}
	call := &feed.Call{Tool: agents.Tool{ID: id, Name: name, Subject: collar.Subject(input.Raw)}, Action: feed.ActionOf(name)}
	call.Shell, call.Old, call.New = call.Action == feed.Shell, first("old_string", "old_text"), first("new_string", "new_text", "content", "fileText")
	d.afterTool = true
	d.feed.EndStream()
	d.feed.Add(feed.Entry{Kind: feed.CallEntry, Call: call})
	d.host.Report(agents.Event{Type: agents.ToolStarted, Tool: &call.Tool})
}

func (d *decoder) result(id string, ok bool, exit int, output string) {
	tool := agents.Tool{ID: id, Result: agents.ToolSucceeded, Exit: exit}
	if !ok || exit != 0 {
		tool.Result = agents.ToolFailed
	}
	d.feed.EndCall(tool, agents.Clip(output, maxShown))
	d.host.Report(agents.Event{Type: agents.ToolEnded, Tool: &tool})
}

func count(value gjson.Result, paths ...string) (sum int) {
	for _, path := range paths {
		sum += int(figure(value.Get(path)))
	}
	return sum
}

// figure is a count or a cost, or 0 for one that cannot be true. JSON cannot log an infinite one.
func figure(value gjson.Result) float64 {
	if n := value.Float(); n >= 0 && n <= math.MaxInt32 {
		return n
	}
	return 0
}

// ending is what the turn came to. Gemini CLI exits 0 when it is signalled, so only a closing event makes a success.
func (d *decoder) ending(exit keeper.Exit, complaint error) agents.Ending {
	ending := agents.Ending{Outcome: agents.Completed, Reply: d.reply.String(), Spent: d.spent}
	if errors.Is(complaint, bufio.ErrTooLong) {
		d.failure = fmt.Sprintf("it printed a line that is over the limit of %d MiB", maxStreamLine>>20)
	}
	succeeded := exit == keeper.Exit{} || exit.Unseen && !d.isText
	if !succeeded || !d.finished || d.failure != "" {
		ending.Outcome, ending.Error = agents.Errored, cmp.Or(d.failure, complaint.Error(), "it gave no answer, and had "+exit.String())
	}
	return ending
}

func (d *decoder) decode(output collar.Output, line string) {
	event := gjson.Parse(line)
	switch kind := event.Get("type").Str; output {
	case collar.TextOutput:
		d.say(line+"\n", false)
		d.finished, d.isText = true, true
	case collar.ClaudeOutput, collar.CursorOutput:
		d.claude(kind, event)
	case collar.CodexOutput:
		d.codex(kind, event)
	case collar.GeminiOutput:
		d.gemini(kind, event)
	case collar.GGCoderOutput:
		d.ggcoder(kind, event)
	case collar.JSONOutput:
		for _, described := range d.events {
			if described.Fits(event) {
				d.described(described, event)
			}
		}
	}
}

func (d *decoder) described(e collar.StreamEvent, line gjson.Result) {
	get := func(path string) gjson.Result {
		if path == "" {
			return gjson.Result{}
		}
		return line.Get(path)
	}
	var text string
	for _, part := range get(e.Text).Array() {
		text += part.Str
	}
	switch e.Means {
	case collar.Says:
		d.say(text, true)
	case collar.Thinks:
		d.think(text)
	case collar.Calls:
		d.call(get(e.ID).Str, get(e.Name).Str, get(e.Input))
	case collar.Returns:
		d.result(get(e.ID).Str, !get(e.Failed).Bool(), int(get(e.Exit).Int()), text)
	case collar.Spends:
		d.spent = d.spent.Plus(agents.Spent{Input: count(line, e.InputTokens...), Output: count(line, e.OutputTokens...), CostUSD: figure(get(e.Cost))})
	case collar.Fails:
		d.finished, d.failure = false, text
	case collar.Finishes:
		d.finished, d.failure = true, "" // an earlier failure was tried again
	}
}

// claude also reads Cursor's stream, which differs only in its calls and its thinking.
func (d *decoder) claude(kind string, event gjson.Result) {
	switch kind {
	case "assistant", "user":
		for _, block := range event.Get("message.content").Array() {
			switch part := block.Get("type").Str; {
			case event.Get("parent_tool_use_id").Str != "": // a subagent's
			case part == "text" && kind == "assistant":
				d.say(block.Get("text").Str, true)
			case part == "thinking":
				d.think(block.Get("thinking").Str)
			case part == "tool_use":
				d.call(block.Get("id").Str, block.Get("name").Str, block.Get("input"))
			case part == "tool_result":
				d.result(block.Get("tool_use_id").Str, !block.Get("is_error").Bool(), 0, cmp.Or(block.Get("content").Str, block.Get("content.0.text").Str))
			}
		}
	case "thinking":
		d.think(event.Get("text").Str)
	case "tool_call":
		for name, call := range event.Get("tool_call").Map() {
			if tool, isCall := strings.CutSuffix(name, "ToolCall"); isCall && event.Get("subtype").Str == "started" {
				d.call(event.Get("call_id").Str, tool, call.Get("args"))
			} else if done := call.Get("result.success"); isCall {
				d.result(event.Get("call_id").Str, done.Exists(), 0, cmp.Or(done.Get("stdout").Str, done.Get("content").Str))
			}
		}
	case "result":
		d.finished, d.failure = true, cmp.Or(event.Get("error.message").Str, resultEnding(event).Error)
		d.spent = resultTokens(event)
		d.spent.CostUSD = figure(event.Get("total_cost_usd"))
	}
}

func (d *decoder) codex(kind string, event gjson.Result) {
	item := event.Get("item")
	id, part := item.Get("id").Str, item.Get("type").Str
	switch {
	case kind == "turn.completed":
		d.finished, d.failure = true, ""
		d.spent = agents.Spent{Input: count(event, "usage.input_tokens"), Output: count(event, "usage.output_tokens")}
	case kind == "turn.failed" || kind == "error": // an error may be only a retry
		d.failure = cmp.Or(event.Get("error.message").Str, event.Get("message").Str)
	case kind == "item.started" && (part == "command_execution" || part == "mcp_tool_call"):
		d.call(id, cmp.Or(item.Get("tool").Str, "shell"), item)
	case kind != "item.completed":
	case part == "agent_message":
		d.say(item.Get("text").Str, true)
	case part == "reasoning":
		d.think(item.Get("text").Str + "\n")
	case part == "file_change":
		for i, change := range item.Get("changes").Array() {
			tool := "edit"
			if change.Get("kind").Str == "add" {
				tool = "write"
			}
			d.call(fmt.Sprint(id, "-", i), tool, change)
			d.result(fmt.Sprint(id, "-", i), item.Get("status").Str == "completed", 0, "")
		}
	case part == "command_execution" || part == "mcp_tool_call":
		d.result(id, item.Get("status").Str == "completed", int(item.Get("exit_code").Int()), item.Get("aggregated_output").Str)
	}
}

func (d *decoder) gemini(kind string, event gjson.Result) {
	switch kind {
	case "message":
		if event.Get("role").Str == "assistant" {
			d.say(event.Get("content").Str, false)
		}
	case "tool_use":
		d.call(event.Get("tool_id").Str, event.Get("tool_name").Str, event.Get("parameters"))
	case "tool_result":
		d.result(event.Get("tool_id").Str, event.Get("status").Str == "success", 0, cmp.Or(event.Get("output").Str, event.Get("error.message").Str))
	case "result":
		d.finished, d.failure = event.Get("status").Str == "success", event.Get("error.message").Str
		d.spent = agents.Spent{Input: count(event, "stats.input_tokens"), Output: count(event, "stats.output_tokens")}
	}
}

func (d *decoder) ggcoder(kind string, event gjson.Result) {
	switch kind {
	case "text_delta":
		d.say(event.Get("text").Str, false)
	case "thinking_delta":
		d.think(event.Get("text").Str)
	case "tool_call_start":
		d.call(event.Get("toolCallId").Str, event.Get("name").Str, event.Get("args"))
	case "tool_call_end":
		d.result(event.Get("toolCallId").Str, !event.Get("isError").Bool(), 0, event.Get("result").Str)
	case "agent_done":
		d.finished, d.spent = true, agents.Spent{Input: count(event, "totalUsage.inputTokens"), Output: count(event, "totalUsage.outputTokens")}
	case "error":
		d.failure = event.Get("message").Str
	}
}
