package headless

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/driver"
)

// thinkingTokens is the budget for models that take one. Adaptive models ignore it.
const thinkingTokens = 16_000

// streamJSON is Claude Code's stream-json input and output.
type streamJSON struct {
	h       *Session
	calls   calls
	effort  *string // as last applied
	session string
}

type controlRequest struct {
	Subtype  string          `json:"subtype"`
	Tokens   *int            `json:"max_thinking_tokens,omitempty"`
	Display  string          `json:"thinking_display,omitempty"`
	Settings *effortSettings `json:"settings,omitempty"`
}

type effortSettings struct {
	Level *string `json:"effortLevel"`
}

type streamInput struct {
	Type      string          `json:"type"`
	RequestID string          `json:"request_id,omitempty"`
	Request   *controlRequest `json:"request,omitempty"`
	UUID      string          `json:"uuid,omitempty"`
	Message   *userMessage    `json:"message,omitempty"`
}

type userMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func (s *streamJSON) control(ctx context.Context, request controlRequest) error {
	_, err := s.calls.make(ctx, func(id string) error {
		return s.h.send(streamInput{Type: "control_request", RequestID: id, Request: &request})
	})
	return err
}

func (s *streamJSON) open(ctx context.Context) error {
	return s.control(ctx, controlRequest{Subtype: "initialize"})
}

// think turns thinking on at an effort, or off with none. Neither is saved as
// the user's default.
func (s *streamJSON) think(ctx context.Context, effort string) {
	if s.effort != nil && *s.effort == effort {
		return
	}
	thinking, settings := controlRequest{Subtype: "set_max_thinking_tokens", Tokens: new(0)}, effortSettings{}
	if s.effort = &effort; effort != "" {
		thinking.Tokens, thinking.Display, settings.Level = new(thinkingTokens), "summarized", &effort
	}
	// An older CLI refuses these, and the turn is still worth taking.
	_ = s.control(ctx, thinking)
	_ = s.control(ctx, controlRequest{Subtype: "apply_flag_settings", Settings: &settings})
}

func (s *streamJSON) rejoin(conversation string, _ bool) { s.session = conversation }

func (s *streamJSON) prompt(ctx context.Context, text, effort string) error {
	s.think(ctx, effort)
	return s.h.send(streamInput{Type: "user", UUID: uuid.NewString(), Message: &userMessage{"user", text}})
}

func (s *streamJSON) interrupt() error {
	return s.h.send(streamInput{Type: "control_request", RequestID: "interrupt", Request: &controlRequest{Subtype: "interrupt"}})
}

func (s *streamJSON) receive(line []byte) {
	event := gjson.ParseBytes(line)
	switch event.Get("type").Str {
	case "control_response":
		response := event.Get("response")
		s.calls.settle(response.Get("request_id").Str, response.Get("response"), response.Get("error").Str)
	case "system":
		if id := event.Get("session_id").Str; event.Get("subtype").Str == "init" {
			if id != s.session {
				s.session = id
				s.h.conversationIs(id)
			}
			s.h.begin()
		}
	case "stream_event":
		if delta := event.Get("event.delta"); delta.Get("type").Str == "thinking_delta" {
			s.h.stream(Output{Text: delta.Get("thinking").Str, Thinking: true})
		} else if delta.Get("type").Str == "text_delta" {
			s.h.stream(Output{Text: delta.Get("text").Str})
		}
	case "assistant", "user":
		s.receiveMessage(event.Get("message"))
	case "result":
		window := 0
		for _, model := range event.Get("modelUsage.@values").Array() {
			window = max(window, count(model, "contextWindow"))
		}
		s.h.used(agents.Usage{Window: window, CostUSD: figure(event.Get("total_cost_usd"))})
		s.h.spend(resultTokens(event))
		s.h.end(resultEnding(event))
	}
}

func (s *streamJSON) receiveMessage(message gjson.Result) {
	for _, block := range message.Get("content").Array() {
		switch block.Get("type").Str {
		case "tool_use":
			s.h.toolStarted(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case "tool_result":
			s.h.toolEnded(block.Get("tool_use_id").Str, !block.Get("is_error").Bool())
		}
	}
	s.h.used(agents.Usage{Tokens: count(message.Get("usage"), "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")})
}

func resultEnding(result gjson.Result) agents.Ending {
	switch reason := result.Get("terminal_reason").Str; {
	case reason == "aborted_streaming" || reason == "aborted_tools":
		return agents.Ending{Outcome: agents.Interrupted}
	case result.Get("prompt_ending.kind").Str == "blocked_by_hook":
		notice, _, _ := strings.Cut(result.Get("result").Str, "Original prompt:")
		_, reason, _ := strings.Cut(notice, "]: ") // after the hook's command
		return failed(errors.New(driver.RefusedByHook(reason)))
	case result.Get("is_error").Bool(): // an API failure still has the subtype "success"
		return failed(errors.New(cmp.Or(result.Get("result").Str, result.Get("errors.0").Str, result.Get("subtype").Str)))
	}
	return agents.Ending{Outcome: agents.Completed, Reply: result.Get("result").Str}
}

func resultTokens(result gjson.Result) agents.Spent {
	input := count(result, "usage.input_tokens", "usage.cache_creation_input_tokens", "usage.cache_read_input_tokens")
	return agents.Spent{Input: input, Output: count(result, "usage.output_tokens")}
}
