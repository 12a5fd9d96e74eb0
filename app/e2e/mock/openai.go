package mock

import (
	"regexp"
	"strings"

	"ggboss/app/scripted"
)

// codexOwn matches the user-role messages that Codex writes itself.
var codexOwn = regexp.MustCompile(`^\s*(<[a-z_]+>|# AGENTS\.md|Another language model)`)

func (x *exchange) openAIRequest() Request {
	request := Request{Model: x.body.Get("model").Str}
	for _, tool := range x.body.Get("tools").Array() {
		for _, inner := range texts(tool.Get("tools.#.name")) {
			request.Tools = append(request.Tools, tool.Get("name").Str+"."+inner)
		}
		if tool.Get("type").Str != "namespace" {
			request.Tools = append(request.Tools, tool.Get("name").Str)
		}
	}
	for _, item := range x.body.Get("input").Array() {
		text := strings.Join(texts(item.Get("content.#.text")), "")
		if item.Get("type").Str == "function_call_output" {
			request.Results = append(request.Results, item.Get("output").String())
		} else if item.Get("role").Str == "user" && !codexOwn.MatchString(text) {
			request.Prompt, request.Results = text, nil
		}
	}
	return request
}

func (x *exchange) openAI() {
	request := x.openAIRequest()
	steps := []scripted.Step{{Action: scripted.Say, Text: `{"title":"Mock"}`}}
	if !x.body.Get("text.format.schema").Exists() && !strings.Contains(request.Prompt, "CONTEXT CHECKPOINT COMPACTION") {
		var ok bool
		if steps, ok = x.script(request); !ok {
			return
		}
	}
	response := x.id("resp")
	x.event(`{"type":"response.created","response":{"id":%s}}`, response)
	for _, step := range steps {
		id := x.id("item")
		item := func(stage, template string, values ...any) {
			x.event(`{"type":%s,"item":%s}`, "response.output_item."+stage, raw(fill(template, values...)))
		}
		switch step.Action {
		case scripted.Think:
			item("added", `{"type":"reasoning","id":%s,"summary":[]}`, id)
			x.event(`{"type":"response.reasoning_summary_text.delta","item_id":%s,"summary_index":0,"delta":%s}`, id, step.Text)
			item("done", `{"type":"reasoning","id":%s,"summary":[{"type":"summary_text","text":%s}]}`, id, step.Text)
		case scripted.Shell, scripted.Tool:
			name, arguments := call(step, request.Tools, "exec_command", "cmd")
			var namespace *string
			if outer, inner, nested := strings.Cut(name, "."); nested {
				namespace, name = &outer, inner
			}
			item("done", `{"type":"function_call","id":%s,"call_id":%s,"namespace":%s,"name":%s,"arguments":%s}`, id, x.id("call"), namespace, name, string(arguments))
		default:
			whole := ""
			item("added", `{"type":"message","id":%s,"role":"assistant","content":[]}`, id)
			x.stream(step, func(text string) {
				whole += text
				x.event(`{"type":"response.output_text.delta","item_id":%s,"content_index":0,"delta":%s}`, id, text)
			})
			item("done", `{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, id, whole)
		}
	}
	x.event(`{"type":"response.completed","response":{"id":%s,"usage":{"input_tokens":%s,"output_tokens":0,"total_tokens":%[2]s}}}`, response, x.tokens)
}
