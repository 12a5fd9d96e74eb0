package headless

import (
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver/drivertest"
	"ggboss/agents/feed"
)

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
			d := decoder{host: drivertest.StrictHost(t, new([]agents.Event)), feed: feed.New(nil)}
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
			h := newSession(SessionSpec{Host: drivertest.StrictHost(t, &events), Collar: &collar.Collar{Headless: &collar.Headless{Protocol: speaks}}, Stream: func(Output) {}}, nil, streams{})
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
