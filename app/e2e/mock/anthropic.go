package mock

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/app/scripted"
)

var reminder = regexp.MustCompile(`(?s)<system-reminder>.*?</system-reminder>`)

func (x *exchange) anthropicRequest() Request {
	request := Request{Model: x.body.Get("model").Str, Tools: texts(x.body.Get("tools.#.name"))}
	for _, content := range x.body.Get(`messages.#(role=="user")#.content`).Array() {
		for _, block := range content.Array() {
			text := block.Get("text").Str
			if block.Type == gjson.String {
				text = block.Str
			}
			if _, feedback, isSentBack := strings.Cut(text, "Stop hook feedback:"); isSentBack {
				text = feedback
			}
			if block.Get("type").Str == "tool_result" {
				request.Results = append(request.Results, block.Get("content").String())
			} else if text = strings.TrimSpace(reminder.ReplaceAllString(text, "")); text != "" {
				request.Prompt, request.Results = text, nil
			}
		}
	}
	return request
}

// anthropicAside answers what Claude Code asks for itself, or returns "".
func (x *exchange) anthropicAside(prompt string) string {
	switch {
	case strings.Contains(prompt, "<summary>"):
		return "<summary>Scripted turns were taken.</summary>"
	case strings.HasPrefix(prompt, "[SUGGESTION MODE"):
		return "run the tests"
	case x.body.Get("output_config.format").Exists():
		return `{"title":"Mock"}`
	}
	return ""
}

func (x *exchange) anthropic() {
	request := x.anthropicRequest()
	steps := []scripted.Step{{Action: scripted.Say, Text: x.anthropicAside(request.Prompt)}}
	if steps[0].Text == "" {
		var ok bool
		if steps, ok = x.script(request); !ok {
			return
		}
	}
	const message = `{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,"usage":{"input_tokens":%s,"output_tokens":20}}`
	if !x.body.Get("stream").Bool() {
		x.respond(http.StatusOK, fill(message, x.id("msg"), request.Model, raw(fill(`[{"type":"text","text":%s}]`, steps[0].Text)), x.tokens))
		return
	}
	x.event(`{"type":"message_start","message":`+message+`}`, x.id("msg"), request.Model, raw("[]"), x.tokens)
	reason := "end_turn"
	for i, step := range steps {
		start := func(block string, values ...any) {
			x.event(`{"type":"content_block_start","index":%s,"content_block":%s}`, i, raw(fill(block, values...)))
		}
		delta := func(kind, field, text string) {
			x.event(`{"type":"content_block_delta","index":%s,"delta":{"type":%s,%s:%s}}`, i, kind, field, text)
		}
		switch step.Action {
		case scripted.Think:
			start(`{"type":"thinking","thinking":"","signature":"bW9jaw=="}`)
			delta("thinking_delta", "thinking", step.Text)
		case scripted.Shell, scripted.Tool:
			name, arguments := call(step, request.Tools, "Bash", "command")
			start(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, x.id("toolu"), name)
			delta("input_json_delta", "partial_json", string(arguments))
			reason = "tool_use"
		default:
			start(`{"type":"text","text":""}`)
			x.stream(step, func(text string) { delta("text_delta", "text", text) })
		}
		x.event(`{"type":"content_block_stop","index":%s}`, i)
	}
	x.event(`{"type":"message_delta","delta":{"stop_reason":%s},"usage":{"input_tokens":%s,"output_tokens":20}}`, reason, x.tokens)
	x.event(`{"type":"message_stop"}`)
}
