package headless

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// acp is the Agent Client Protocol, which Gemini CLI and several others speak.
type acp struct {
	rpc
	session string
	// brief goes ahead of the first prompt, where the collar has no better way.
	brief string
}

func newACP(h *Session) *acp {
	a := &acp{}
	a.rpc = rpc{h: h, handle: a.handle, prompted: func(result gjson.Result, failure string) { h.end(acpEnding(result, failure)) }}
	return a
}

type acpSession struct {
	Session string      `json:"sessionId,omitempty"`
	Dir     string      `json:"cwd,omitempty"`
	Servers []acpServer `json:"mcpServers,omitempty"`
	Prompt  []textPart  `json:"prompt,omitempty"`
}

type acpServer struct {
	Name    string        `json:"name"`
	Command string        `json:"command"`
	Args    []string      `json:"args"`
	Env     []acpVariable `json:"env"`
}

type acpVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type acpGreeting struct {
	Version      int        `json:"protocolVersion"`
	Capabilities struct{}   `json:"clientCapabilities"`
	Client       clientInfo `json:"clientInfo"`
}

func acpHello() acpGreeting { return acpGreeting{Version: 1, Client: clientInfo{"ggboss", "1"}} }

func (a *acp) open(ctx context.Context) error {
	if _, err := a.call(ctx, "initialize", acpHello()); err != nil {
		return err
	}
	l := a.h.spec.Launch
	server := acpServer{Name: "ggboss", Command: l.Self, Args: []string{"mcp"}}
	for _, name := range []string{config.HomeVar, config.TeamVar, config.AgentVar, config.LaunchVar} {
		server.Env = append(server.Env, acpVariable{name, l.Env.Get(name)})
	}
	// Never session/load: Gemini CLI 0.61 can blank the transcript that it loads.
	result, err := a.call(ctx, "session/new", acpSession{Dir: l.Dir, Servers: []acpServer{server}})
	if err != nil {
		return err
	}
	if a.session = result.Get("sessionId").Str; !a.h.spec.Collar.Headless.TakesBrief() {
		a.brief = l.Brief + "\n\n"
	}
	a.h.conversationIs(a.session)
	return nil
}

func (a *acp) rejoin(conversation string, prompted bool) {
	if a.session = conversation; !prompted && !a.h.spec.Collar.Headless.TakesBrief() {
		a.brief = a.h.spec.Launch.Brief + "\n\n"
	}
}

func (a *acp) prompt(_ context.Context, text, _ string) error {
	text, a.brief = a.brief+text, ""
	return a.sendPrompt("session/prompt", acpSession{Session: a.session, Prompt: textParts(text)})
}

func acpEnding(result gjson.Result, failure string) agents.Ending {
	switch reason := result.Get("stopReason").Str; {
	case failure != "":
		return failed(errors.New(failure))
	case reason == "cancelled":
		return agents.Ending{Outcome: agents.Interrupted}
	case reason != "end_turn":
		return failed(errors.New("the model stopped: " + reason))
	}
	return agents.Ending{Outcome: agents.Completed}
}

func (a *acp) interrupt() error { return a.notify("session/cancel", acpSession{Session: a.session}) }

func (a *acp) handle(method string, params gjson.Result) any {
	if method == "session/request_permission" {
		a.h.toolStarted(params.Get("toolCall.toolCallId").Str, params.Get("toolCall.title").Str, params.Get("toolCall.rawInput").Raw)
		return permit(params)
	}
	update := params.Get("update")
	id, status := update.Get("toolCallId").Str, update.Get("status").Str
	switch kind := update.Get("sessionUpdate").Str; kind {
	case "agent_message_chunk", "agent_thought_chunk":
		// Gemini CLI 0.61 heads a thought with its subject in bold, even an empty one.
		a.h.stream(Output{Text: strings.TrimPrefix(update.Get("content.text").Str, "****\n"), Thinking: kind == "agent_thought_chunk"})
	case "tool_call":
		a.h.toolStarted(id, update.Get("title").Str, update.Get("rawInput").Raw)
	case "usage_update":
		a.h.used(agents.Usage{Tokens: count(update, "used"), Window: count(update, "size"), CostUSD: figure(update.Get("cost.amount"))})
	}
	if status == "completed" || status == "failed" {
		a.h.toolEnded(id, status == "completed")
	}
	return nil
}

type permission struct {
	Outcome struct {
		Outcome string `json:"outcome"`
		Option  string `json:"optionId,omitempty"`
	} `json:"outcome"`
}

var ownTool = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\w+ \(ggboss MCP Server\)|^(mcp_+)?ggboss[_.:/]`)
})

// permit allows ggboss's own tools, once, and nothing else.
func permit(request gjson.Result) permission {
	call := request.Get("toolCall")
	kind := call.Get("kind").Str
	return acpChoice(request, (kind == "" || kind == "other") && ownTool().MatchString(call.Get("title").Str))
}

// acpChoice answers a request for this once.
func acpChoice(request gjson.Result, allowed bool) permission {
	want := "reject_once"
	if allowed {
		want = "allow_once"
	}
	var p permission
	p.Outcome.Outcome, p.Outcome.Option = "selected", request.Get(`options.#(kind=="`+want+`").optionId`).Str
	if p.Outcome.Option == "" {
		p.Outcome.Outcome = "cancelled"
	}
	return p
}
