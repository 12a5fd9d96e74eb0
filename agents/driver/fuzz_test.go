package driver

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/feed"
	"ggboss/config"
)

// strictHost fails a test for an event that could not be logged, or that lacks its part.
func strictHost(t *testing.T, events *[]agents.Event) Host {
	return Host{Wake: func() {}, Report: func(e agents.Event) {
		_, err := json.Marshal(e)
		lacks := (e.Type == agents.ToolStarted || e.Type == agents.ToolEnded) && e.Tool == nil || e.Type == agents.TurnEnded && e.Ending == nil
		if err != nil || lacks || e.Usage != nil && min(float64(e.Usage.Tokens), float64(e.Usage.Window), e.Usage.CostUSD) < 0 {
			t.Fatalf("the event %+v, with the usage %+v: %v", e, e.Usage, err)
		}
		*events = append(*events, e)
	}}
}

// FuzzExecOutput holds that a turn counts as finished only on its closing event, and that its cost can be logged.
func FuzzExecOutput(f *testing.F) {
	for _, seed := range []string{
		`{"type":"assistant","message":{"content":[{"type":"text","text":"a"},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}` + "\n" + `{"type":"result","total_cost_usd":1e999}`,
		`{"type":"item.completed","item":{"type":"file_change","changes":[{"kind":"add"}]}}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":-1}}`,
		`{"type":"tool_call","subtype":"started","tool_call":{"readToolCall":{"args":{"path":"a"}}}}`,
		`{"type":"message","role":"assistant","content":"a"}` + "\n" + `{"type":"result","status":"success"}`,
		`{"type":"tool_call_end","toolCallId":"1"}` + "\n" + `{"type":"agent_done"}`,
	} {
		f.Add(seed)
	}
	closers := map[collar.Output]string{collar.ClaudeOutput: "result", collar.CursorOutput: "result", collar.GeminiOutput: "success", collar.CodexOutput: "turn.completed", collar.GGCoderOutput: "agent_done"}
	f.Fuzz(func(t *testing.T, stream string) {
		for output, closer := range closers {
			d := decoder{host: strictHost(t, new([]agents.Event)), feed: feed.New(nil)}
			for line := range strings.Lines(stream) {
				d.decode(output, line)
			}
			d.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Reply: d.reply.String(), Spent: d.spent}})
			if d.spent.Input < 0 || d.spent.Output < 0 || d.finished && !strings.Contains(stream, closer) && !strings.Contains(stream, `\`) {
				t.Fatalf("%s: finished is %t, having spent %+v", output, d.finished, d.spent)
			}
		}
	})
}

// FuzzProtocols holds that nothing a CLI prints blocks the reader, or confirms a message twice.
func FuzzProtocols(f *testing.F) {
	for _, seed := range []string{
		`{"type":"system","subtype":"init","session_id":"s"}` + "\n" + `{"type":"result","total_cost_usd":1e999,"modelUsage":{"m":{"contextWindow":5}}}` + "\n" + `{"type":"result"}`,
		`{"type":"assistant","message":{"content":[{"type":"tool_use"}],"usage":{"input_tokens":-5}}}`,
		`{"id":[[1]],"method":"session/request_permission","params":{"toolCall":{"title":"ggboss.x"},"options":[{"kind":"allow_once","optionId":"y"}]}}`,
		`{"method":"session/update","params":{"update":{"sessionUpdate":"usage_update","used":-1,"cost":{"amount":1e999}}}}`,
		`{"method":"turn/started"}` + "\n" + `{"method":"item/agentMessage/delta","params":{"delta":"a"}}` + "\n" + `{"method":"turn/completed"}` + "\n" + `{"method":"turn/completed"}`,
		`{"id":"1","result":{}}` + "\n" + `{"id":"1","error":{}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for _, speaks := range []collar.Protocol{collar.StreamJSON, collar.AppServer, collar.ACP} {
			var events []agents.Event
			h := newHeadless(HeadlessSpec{Host: strictHost(t, &events), Collar: &collar.Collar{Headless: &collar.Headless{Protocol: speaks}}, Stream: func(Output) {}}, nil, streams{})
			h.pending, h.began, h.inTurn, h.reading = "m", make(chan struct{}), true, agents.Reading{State: agents.Working}
			for line := range strings.Lines(stream) {
				h.protocol.receive([]byte(line))
			}
			delivered := 0
			for _, e := range events {
				if e.Type == agents.MessageDelivered {
					delivered++
				} else if e.Type == agents.ToolStarted && delivered == 0 || delivered > 1 {
					t.Fatalf("the events are %+v", events)
				}
			}
		}
	})
}

// FuzzHooks holds that any run of payloads gives turns that begin and end in turn, and receipts only for ids that it quotes.
func FuzzHooks(f *testing.F) {
	for _, names := range []string{"UserPromptSubmit PreToolUse PermissionRequest PostToolUse Stop UserPromptSubmit", "BeforeAgent BeforeTool AfterTool AfterAgent BeforeTool", "Stop StopFailure PostToolUseFailure PreToolUse"} {
		seed := ""
		for name := range strings.FieldsSeq(names) {
			seed += `{"hook_event_name":"` + name + `","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls"},"error":"limit reached, resets 2pm","prompt":"[gang:a#0123456789ab]"}` + "\n"
		}
		f.Add(seed)
	}
	collars, err := collar.Set{Home: config.Home(f.TempDir())}.All()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payloads string) {
		for _, c := range collars {
			var events []agents.Event
			p := &Pane{collar: c, host: strictHost(t, &events)}
			for payload := range strings.Lines(payloads) {
				if hook, wanted := c.Read([]byte(payload)); wanted {
					hook.Conversation.Transcript = "" // it would name a file of this machine
					p.hear(hook)
				}
			}
			open := false
			for _, e := range events {
				if e.Type == agents.TurnStarted && open || (e.Type == agents.TurnEnded || e.Type == agents.ToolStarted) && !open ||
					!strings.Contains(payloads, string(e.ID)) && !strings.Contains(payloads, `\`) {
					t.Fatalf("%s: the events are %+v", c.Name, events)
				}
				open = e.Type == agents.TurnStarted || open && e.Type != agents.TurnEnded
			}
		}
	})
}

// FuzzResetTime holds that a limit never resets in the past, which would resume an agent in a loop.
func FuzzResetTime(f *testing.F) {
	for _, seed := range []string{"retry in 99999999999 days", "retry in 1m 30s", "resets 2pm (UTC)", "try again at Feb 29th 8:15 AM", "retry in ..s"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 10, 13, 24, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at := resetTime(text, now); !at.IsZero() && (now.Sub(at) > time.Minute || at.After(now.AddDate(1, 1, 0))) {
			t.Fatalf("%q resets at %s", text, at)
		}
	})
}
