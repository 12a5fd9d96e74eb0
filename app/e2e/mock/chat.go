package mock

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/app/scripted"
)

// chatText reads a message's content, which is a string or a list of parts.
func chatText(message gjson.Result) string {
	if content := message.Get("content"); !content.IsArray() {
		return content.Str
	}
	return strings.Join(texts(message.Get("content.#.text")), "")
}

func (x *exchange) chatRequest() Request {
	request := Request{Model: x.body.Get("model").Str, Tools: texts(x.body.Get("tools.#.function.name"))}
	for _, message := range x.body.Get("messages").Array() {
		switch message.Get("role").Str {
		case "tool":
			request.Results = append(request.Results, chatText(message))
		case "user":
			request.Prompt, request.Results = chatText(message), nil
			if parts := texts(message.Get(`content.#(text%"[gang:*")#.text`)); len(parts) > 1 { // Qwen sends a failed prompt again, ahead of the next
				request.Prompt = parts[len(parts)-1]
			}
		}
	}
	return request
}

// chat serves OpenAI's chat completions. What is not streamed is a CLI's own housekeeping.
func (x *exchange) chat() {
	id := x.id("chat")
	if !x.body.Get("stream").Bool() {
		x.respond(http.StatusOK, fill(`{"id":%s,"choices":[{"index":0,"message":{"role":"assistant","content":"Mock"},"finish_reason":"stop"}],
			"usage":{"prompt_tokens":5000,"completion_tokens":1,"total_tokens":5001}}`, id))
		return
	}
	request := x.chatRequest()
	steps := []scripted.Step{{Action: scripted.Say, Text: "Mock"}}
	if len(request.Tools) > 0 { // a title or a summary is asked for with none
		var ok bool
		if steps, ok = x.script(request); !ok {
			return
		}
	}
	delta := func(template string, values ...any) {
		x.event(`{"id":%s,"choices":[{"index":0,"delta":%s}]}`, id, raw(fill(template, values...)))
	}
	finish := "stop"
	for _, step := range steps {
		switch step.Action {
		case scripted.Think:
			delta(`{"reasoning_content":%s}`, step.Text)
		case scripted.Shell, scripted.Tool:
			name, arguments := call(step, request.Tools, "run_shell_command", "command")
			if step.Action == scripted.Shell && slices.Contains(request.Tools, "bash") {
				name, arguments = "bash", raw(fill(`{"command":%s,"description":"A command"}`, step.Text))
			}
			delta(`{"tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`, x.id("call"), name, string(arguments))
			finish = "tool_calls"
		default:
			x.stream(step, func(text string) { delta(`{"content":%s}`, text) })
		}
	}
	x.event(`{"id":%s,"choices":[{"index":0,"delta":{},"finish_reason":%s}],"usage":{"prompt_tokens":%s,"completion_tokens":0,"total_tokens":%[3]s}}`,
		id, finish, x.tokens)
}
