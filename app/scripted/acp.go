package scripted

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"
)

const contextWindow = 100_000

// headless is the agent's side of the Agent Client Protocol.
type headless struct {
	mu    sync.Mutex
	tools toolbox
	calls int
}

type acpMessage struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  *acpBody        `json:"params,omitempty"`
	Result  *acpBody        `json:"result,omitempty"`
	Error   *acpBody        `json:"error,omitempty"`
}

// acpBody has the fields of every result, error and update that is sent.
type acpBody struct {
	Session    string   `json:"sessionId,omitempty"`
	StopReason string   `json:"stopReason,omitempty"`
	Message    string   `json:"message,omitempty"`
	Update     *acpBody `json:"update,omitempty"`
	Kind       string   `json:"sessionUpdate,omitempty"`
	Content    *acpBody `json:"content,omitempty"`
	Text       string   `json:"text,omitempty"`
	Call       string   `json:"toolCallId,omitempty"`
	Title      string   `json:"title,omitempty"`
	Status     string   `json:"status,omitempty"`
	Used       int      `json:"used,omitempty"`
	Size       int      `json:"size,omitempty"`
}

func serveACP() error {
	var h headless
	cancel := func() {}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		answer := acpMessage{ID: json.RawMessage(request.Get("id").Raw), Result: &acpBody{Session: "scripted-" + strconv.Itoa(os.Getpid())}}
		switch request.Get("method").Str {
		case "session/cancel":
			cancel()
		case "session/prompt":
			var ctx context.Context
			ctx, cancel = context.WithCancel(context.Background())
			go func() {
				answer.Result, answer.Error = h.turn(ctx, request.Get("params.prompt.0.text").Str)
				h.send(answer)
			}()
		default:
			h.send(answer)
		}
	}
	cancel()
	return lines.Err()
}

func (h *headless) send(message acpMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	message.Version = "2.0"
	_ = json.NewEncoder(os.Stdout).Encode(message) // with nobody reading, input ends too
}

func (h *headless) update(update acpBody) {
	h.send(acpMessage{Method: "session/update", Params: &acpBody{Update: &update}})
}

func (h *headless) turn(ctx context.Context, prompt string) (result, failure *acpBody) {
	record(Prompted, prompt)
	chunks := func(kind string) func(string) {
		return func(text string) { h.update(acpBody{Kind: kind, Content: &acpBody{Text: text}}) }
	}
	chunks("agent_thought_chunk")("")
	for _, step := range plan("", prompt) {
		switch step.Action {
		case Say:
			speak(ctx, step.Text, chunks("agent_message_chunk"))
		case Think:
			speak(ctx, step.Text, chunks("agent_thought_chunk"))
		case Slow:
			pause(ctx, step.Duration())
		case Hang:
			awaitFile(ctx, step.Text)
		case Usage:
			used, _ := strconv.Atoi(step.Text)
			h.update(acpBody{Kind: "usage_update", Used: used, Size: contextWindow})
		case Tool:
			h.calls++
			tool, _ := step.Call()
			h.update(acpBody{Kind: "tool_call", Call: strconv.Itoa(h.calls), Title: tool})
			_, ok := h.tools.call(ctx, step)
			status := "failed"
			if ok {
				status = "completed"
			}
			h.update(acpBody{Kind: "tool_call_update", Call: strconv.Itoa(h.calls), Status: status})
		default: // a boss has no shell and writes no file
			return nil, &acpBody{Message: step.Text}
		}
		if ctx.Err() != nil {
			return &acpBody{StopReason: "cancelled"}, nil
		}
	}
	return &acpBody{StopReason: "end_turn"}, nil
}
