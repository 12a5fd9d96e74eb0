package headless

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// appServer is Codex's app-server protocol. Unlike codex exec it streams text,
// and can be interrupted without losing the process.
type appServer struct {
	rpc
	running atomic.Pointer[turnParams]
	thread  string
}

func newAppServer(h *Session) *appServer {
	a := &appServer{}
	a.rpc = rpc{h: h, handle: a.handle, prompted: func(_ gjson.Result, failure string) {
		if failure != "" {
			h.end(failed(errors.New(failure)))
		}
	}}
	return a
}

type threadParams struct {
	Thread         string `json:"threadId,omitempty"`
	Dir            string `json:"cwd"`
	Model          string `json:"model,omitempty"`
	ApprovalPolicy string `json:"approvalPolicy"`
	Sandbox        string `json:"sandbox"`
	Instructions   string `json:"developerInstructions,omitempty"`
}

type turnParams struct {
	Thread  string     `json:"threadId"`
	Turn    string     `json:"turnId,omitempty"`
	Input   []textPart `json:"input,omitempty"`
	Effort  string     `json:"effort,omitempty"`
	Summary string     `json:"summary,omitempty"`
}

func (a *appServer) open(ctx context.Context) error {
	hello := struct {
		Client clientInfo `json:"clientInfo"`
	}{clientInfo{"ggboss", "1"}}
	if _, err := a.call(ctx, "initialize", hello); err != nil {
		return err
	}
	if err := a.notify("initialized", nil); err != nil {
		return err
	}
	l, method := a.h.spec.Launch, "thread/start"
	if l.Resume != "" {
		method = "thread/resume"
	}
	result, err := a.call(ctx, method, threadParams{l.Resume, l.Dir, l.Model, "never", "read-only", l.Brief})
	if err != nil {
		return err
	}
	a.thread = result.Get("thread.id").Str
	a.h.conversationIs(a.thread)
	return nil
}

func (a *appServer) rejoin(conversation string, _ bool) { a.thread = conversation }

func (a *appServer) prompt(_ context.Context, text, effort string) error {
	// A turn's effort persists, and Codex's models always reason, so off is the lowest.
	params := turnParams{Thread: a.thread, Input: textParts(text), Effort: cmp.Or(effort, "low"), Summary: "none"}
	if effort != "" {
		params.Summary = "auto"
	}
	return a.sendPrompt("turn/start", params)
}

func (a *appServer) interrupt() error {
	running := a.running.Load()
	if running == nil {
		return nil
	}
	_, err := a.call(a.h.ctx, "turn/interrupt", running)
	return err
}

func (a *appServer) handle(method string, params gjson.Result) any {
	if turn := params.Get("turnId").Str; turn != "" && strings.HasPrefix(method, "item/") { // its start may have gone to an earlier server
		a.running.CompareAndSwap(nil, &turnParams{Thread: params.Get("threadId").Str, Turn: turn})
	}
	switch item := params.Get("item"); method {
	case "turn/started":
		a.running.Store(&turnParams{Thread: params.Get("threadId").Str, Turn: params.Get("turn.id").Str})
		a.h.begin()
	case "item/agentMessage/delta", "item/reasoning/summaryTextDelta":
		a.h.stream(Output{Text: params.Get("delta").Str, Thinking: method != "item/agentMessage/delta"})
	case "item/started":
		if item.Get("type").Str == "mcpToolCall" {
			a.h.toolStarted(item.Get("id").Str, item.Get("tool").Str, item.Get("arguments").Raw)
		}
	case "item/completed":
		if item.Get("type").Str == "mcpToolCall" {
			a.h.toolEnded(item.Get("id").Str, item.Get("status").Str == "completed")
		}
	case "thread/tokenUsage/updated":
		usage := params.Get("tokenUsage")
		a.h.spend(agents.Spent{Input: count(usage, "last.inputTokens"), Output: count(usage, "last.outputTokens")})
		a.h.used(agents.Usage{Tokens: count(usage, "last.totalTokens"), Window: count(usage, "modelContextWindow")})
	case "turn/completed":
		a.running.Store(nil)
		ending := agents.Ending{Outcome: agents.Outcome(params.Get("turn.status").Str)}
		if ending.Outcome != agents.Completed && ending.Outcome != agents.Interrupted {
			ending = failed(errors.New(params.Get("turn.error.message").Str))
		}
		a.h.end(ending)
	}
	return nil
}
