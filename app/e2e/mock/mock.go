// Package mock serves the Anthropic, OpenAI and Gemini APIs as far as their CLIs
// need, with no model. The last prompt scripts the answer, in package scripted's
// directives, one tool call for each request.
package mock

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/app/scripted"
)

// Request is what a CLI asked of its model.
type Request struct {
	At            time.Time
	Model, Prompt string
	// Keys are the credentials that came with it.
	Keys string
	// Body is the whole request, as JSON.
	Body  string
	Tools []string
	// Results are those of the tool calls since the prompt.
	Results []string
}

// Models is an http.Handler that remembers the conversation turns that it has served.
type Models struct {
	// Scripts is a folder of scripts by model, as scripted.ForModel reads them.
	Scripts string

	// LimitUntil is the Unix time until which a subscription's limit holds, and PlanUsed the percentage that Codex is told of.
	LimitUntil, PlanUsed atomic.Int64

	// chosen keeps a turn on one script through its tool calls.
	chosen   sync.Map
	mu       sync.Mutex
	requests []Request
	ids      int
}

// Requests returns what has been asked so far.
func (m *Models) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Models) id(prefix string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ids++
	return fmt.Sprintf("%s_%024d", prefix, m.ids)
}

func (m *Models) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	x := exchange{Models: m, w: w, r: r, body: gjson.ParseBytes(data), tokens: 1200}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		x.anthropic()
	case strings.HasSuffix(path, "/responses"):
		x.openAI()
	case strings.HasSuffix(path, "/chat/completions"):
		x.chat()
	case strings.Contains(path, "enerateContent"):
		x.gemini()
	case strings.Contains(path, "accounts/check"):
		x.respond(http.StatusOK, `{"default_account_id":"mock","account_ordering":["mock"],"accounts":[{"id":"mock","plan_type":"plus",
			"structure":"personal","account_routing_override":"NO_CONSTRAINT","workspace_backend_origin":"https://127.0.0.1:1"}]}`)
	default:
		x.respond(http.StatusOK, `{"data":[],"models":[],"input_tokens":100,"totalTokens":100}`)
	}
}

// exchange is one request and its answer. Answers are JSON templates, with each
// value encoded on its way in.
type exchange struct {
	*Models
	w      http.ResponseWriter
	r      *http.Request
	body   gjson.Result
	tokens int
}

type raw string

func fill(template string, values ...any) string {
	texts := make([]any, len(values))
	for i, value := range values {
		texts[i] = value
		if _, isRaw := value.(raw); !isRaw {
			encoded, _ := json.Marshal(value)
			texts[i] = string(encoded)
		}
	}
	return fmt.Sprintf(template, texts...)
}

func (x *exchange) respond(status int, body string) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.Header().Set("X-Should-Retry", "false")
	x.w.WriteHeader(status)
	_, _ = io.WriteString(x.w, body) // a CLI hangs up when it is interrupted
}

func (x *exchange) event(template string, values ...any) {
	data := fill(template, values...)
	x.w.Header().Set("Content-Type", "text/event-stream")
	if kind := gjson.Get(data, "type").Str; kind != "" {
		_, _ = fmt.Fprintf(x.w, "event: %s\n", kind)
	}
	_, _ = fmt.Fprintf(x.w, "data: %s\n\n", data)
	_ = http.NewResponseController(x.w).Flush()
}

// script logs a turn and returns its steps, up to and including the next tool
// call. It reports false if it has answered with a failure instead.
func (x *exchange) script(request Request) ([]scripted.Step, bool) {
	request.At, request.Body = time.Now(), x.body.Raw
	request.Keys = x.r.Header.Get("Authorization") + x.r.Header.Get("X-Api-Key")
	x.mu.Lock()
	x.requests = append(x.requests, request)
	x.mu.Unlock()
	if x.meetsLimit() {
		return nil, false
	}
	var steps []scripted.Step
	answered := len(request.Results)
	key := [2]string{request.Model, request.Prompt}
	if _, known := x.chosen.Load(key); answered == 0 || !known {
		x.chosen.Store(key, scripted.ForModel(x.Scripts, request.Model, request.Prompt))
	}
	script, _ := x.chosen.Load(key)
	for _, step := range scripted.Parse(fmt.Sprint(script)) {
		calls := step.Action == scripted.Shell || step.Action == scripted.Tool
		switch {
		case answered > 0 && calls:
			answered--
		case answered > 0:
		case step.Action == scripted.Usage:
			x.tokens, _ = strconv.Atoi(step.Text)
		case step.Action == scripted.Fail:
			code, message, _ := strings.Cut(step.Text, " ")
			status, _ := strconv.Atoi(code)
			x.respond(status, fill(`{"type":"error","error":{"type":"api_error","code":%s,"message":%s}}`, status, "mock failure "+message))
			return nil, false
		case calls:
			return append(steps, step), true
		default:
			steps = append(steps, step)
		}
	}
	if !slices.ContainsFunc(steps, func(s scripted.Step) bool { return s.Action == scripted.Say }) {
		steps = append(steps, scripted.Step{Action: scripted.Say, Text: "ok"})
	}
	return steps, true
}

// stream emits a step's text, or dots for as long as a slow step lasts.
func (x *exchange) stream(step scripted.Step, emit func(string)) {
	if step.Action != scripted.Slow {
		emit(step.Text)
		return
	}
	const beat = 200 * time.Millisecond
	for left := step.Duration(); left > 0 && x.r.Context().Err() == nil; left -= beat {
		emit(".")
		time.Sleep(beat)
	}
}

// call returns the offered tool and the arguments for a step. shell names the
// CLI's shell tool and its parameter.
func call(step scripted.Step, offered []string, shell, parameter string) (name string, arguments raw) {
	if step.Action == scripted.Shell {
		return shell, raw(fill(`{%s:%s}`, parameter, step.Text))
	}
	name, text := step.Call()
	if i := slices.IndexFunc(offered, func(tool string) bool { return strings.HasSuffix(tool, name) }); i >= 0 {
		name = offered[i]
	}
	return name, raw(text)
}

func texts(values gjson.Result) []string {
	var all []string
	for _, value := range values.Array() {
		all = append(all, value.String())
	}
	return all
}
