package mock

import (
	"net/http"
	"path"
	"regexp"
	"strings"

	"ggboss/app/scripted"
)

// geminiOwn matches the user-role text that Gemini CLI adds itself.
var geminiOwn = regexp.MustCompile(`^(<session_context>|<hook_context>|System: |\[System)`)

func (x *exchange) geminiRequest() Request {
	model, _, _ := strings.Cut(path.Base(x.r.URL.Path), ":")
	request := Request{Model: model, Tools: texts(x.body.Get("tools.#.functionDeclarations.#.name|@flatten"))}
	for _, part := range x.body.Get(`contents.#(role=="user")#.parts|@flatten`).Array() {
		if result := part.Get("functionResponse"); result.Exists() {
			request.Results = append(request.Results, result.Get("response").Raw)
		} else if text := part.Get("text").Str; text != "" && !geminiOwn.MatchString(text) {
			request.Prompt, request.Results = text, nil
		}
	}
	return request
}

func (x *exchange) geminiChunk(part, finish string) string {
	return fill(`{"candidates":[{"content":{"role":"model","parts":[%s]}%s}],"usageMetadata":{"promptTokenCount":%s,"totalTokenCount":%[3]s}}`,
		raw(part), raw(finish), x.tokens)
}

func (x *exchange) gemini() {
	const stop = `,"finishReason":"STOP"`
	if !strings.Contains(x.r.URL.Path, ":stream") { // the model router, the loop detector or a compaction
		aside := `{"complexity_reasoning":"mock","complexity_score":1,"reasoning":"mock","model_choice":"flash","next_speaker":"user"}`
		if !x.body.Get("generationConfig.responseMimeType").Exists() {
			aside = "<state_snapshot>Scripted turns were taken.</state_snapshot>"
		}
		x.respond(http.StatusOK, x.geminiChunk(fill(`{"text":%s}`, aside), stop))
		return
	}
	request := x.geminiRequest()
	steps, ok := x.script(request)
	if !ok {
		return
	}
	emit := func(part string, values ...any) { x.event("%s", raw(x.geminiChunk(fill(part, values...), ""))) }
	for _, step := range steps {
		switch step.Action {
		case scripted.Think:
			emit(`{"text":%s,"thought":true}`, step.Text)
		case scripted.Shell, scripted.Tool:
			name, arguments := call(step, request.Tools, "run_shell_command", "command")
			emit(`{"functionCall":{"name":%s,"args":%s},"thoughtSignature":"bW9jaw=="}`, name, arguments)
		default:
			x.stream(step, func(text string) { emit(`{"text":%s}`, text) })
		}
	}
	x.event("%s", raw(x.geminiChunk(`{"text":""}`, stop)))
}
