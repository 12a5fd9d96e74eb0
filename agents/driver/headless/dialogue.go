package headless

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/collar"
)

// dialogue is one turn with a CLI whose standard input stays open, so that it can ask for permission.
// Its methods are called by the goroutine that reads the CLI's output.
type dialogue interface {
	begin()
	hear(event gjson.Result)
}

// exchange is what a dialogue works with.
type exchange struct {
	*decoder
	*outbox
	prompt, dir string
	ask         func(request)
	withdraw    func(id string)
	// conclude ends a CLI whose turn is over, and whose exit status then says nothing.
	conclude func()
}

func newDialogue(protocol collar.Protocol, x exchange, key string) dialogue {
	switch protocol {
	case collar.AppServer:
		return &codexDialogue{exchange: x, key: key, changes: map[string][]string{}}
	case collar.ACP:
		return &acpDialogue{exchange: x}
	default:
		return &claudeDialogue{exchange: x}
	}
}

// outbox writes JSON lines to a CLI in order, and never blocks whoever sends one.
type outbox struct {
	to *os.File
	// noted is told before and after each write, so that a later server knows what the CLI has had.
	noted func(sent int, writing bool)

	mu sync.Mutex
	// had is how many an earlier server has written. A replayed dialogue sends those again, and they are dropped.
	sent, had int
	// written is closed once all that has been sent so far is written.
	written chan struct{}
}

func (o *outbox) then(act func()) {
	earlier, done := o.written, make(chan struct{})
	o.written = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		act()
	}()
}

func (o *outbox) send(message any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sent++
	sent := o.sent
	if sent <= o.had {
		return
	}
	o.then(func() {
		o.noted(sent, true)
		_ = json.NewEncoder(o.to).Encode(message) // a broken socket shows as an exit
		o.noted(sent, false)
	})
}

// close shuts the socket down, since the keeper has a copy that closing would leave open.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.then(func() {
		raw, _ := o.to.SyscallConn()                                                         // it fails only on a nil file
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) }) // a CLI that has ended needs none
	})
}

// request sends a JSON-RPC request whose id is its method, since a turn makes each one once.
func (o *outbox) request(method string, params any) {
	o.send(rpcMessage{Version: "2.0", ID: method, Method: method, Params: params})
}

func (o *outbox) respond(to gjson.Result, result any) {
	o.send(rpcMessage{Version: "2.0", ID: json.RawMessage(to.Get("id").Raw), Result: result})
}

func (o *outbox) decline(to gjson.Result) {
	const noSuchMethod = -32601
	if id := to.Get("id"); id.Exists() {
		o.send(rpcMessage{Version: "2.0", ID: json.RawMessage(id.Raw), Error: &rpcError{noSuchMethod, "ggboss does not offer this"}})
	}
}

// fails concludes the turn if a JSON-RPC response is an error.
func (x exchange) fails(response gjson.Result) bool {
	failure := response.Get("error")
	if failure.Exists() {
		x.failure = cmp.Or(failure.Get("data.details").Str, failure.Get("message").Str, failure.Raw)
		x.conclude()
	}
	return failure.Exists()
}

// describeCall is what the user is asked about: a shell's command as it is, and any other tool with its subject.
func describeCall(tool string, input gjson.Result) string {
	if command := input.Get("command").Str; tool == "Bash" && command != "" {
		return command
	}
	if strings.HasPrefix(tool, "mcp") { // no one field says what it would do
		return tool + " " + input.Raw
	}
	return strings.TrimSpace(tool + " " + collar.Subject(input.Raw))
}

// claudeDialogue is Claude Code's stream-json, with the requests that --permission-prompt-tool stdio adds.
type claudeDialogue struct {
	exchange
}

type claudeVerdict struct {
	Type     string `json:"type"`
	Response struct {
		Subtype   string `json:"subtype"`
		RequestID string `json:"request_id"`
		Error     string `json:"error,omitempty"`
		Response  struct {
			Behavior string          `json:"behavior"`
			Input    json.RawMessage `json:"updatedInput,omitempty"`
			Message  string          `json:"message,omitempty"`
		} `json:"response,omitzero"`
	} `json:"response"`
}

func (d *claudeDialogue) begin() {
	d.send(streamInput{Type: "user", Message: &userMessage{"user", d.prompt}})
}

func (d *claudeDialogue) hear(event gjson.Result) {
	switch event.Get("type").Str {
	case "control_request":
		d.consider(event.Get("request_id").Str, event.Get("request"))
	case "control_cancel_request":
		d.withdraw(event.Get("request_id").Str)
	case "result":
		d.decode(collar.ClaudeOutput, event.Raw)
		d.close()
	default:
		d.decode(collar.ClaudeOutput, event.Raw)
	}
}

func (d *claudeDialogue) consider(id string, wish gjson.Result) {
	verdict := claudeVerdict{Type: "control_response"}
	verdict.Response.Subtype, verdict.Response.RequestID = "success", id
	if wish.Get("subtype").Str != "can_use_tool" {
		verdict.Response.Subtype, verdict.Response.Error = "error", "ggboss does not offer this"
		d.send(verdict)
		return
	}
	input := wish.Get("input")
	d.ask(request{id: id, subject: describeCall(wish.Get("tool_name").Str, input), reason: wish.Get("decision_reason").Str, settle: func(allowed bool) {
		answer := &verdict.Response.Response
		if allowed {
			answer.Behavior, answer.Input = "allow", json.RawMessage(input.Raw)
		} else {
			answer.Behavior, answer.Message = "deny", denied
		}
		d.send(verdict)
	}})
}

// deniedIn returns the calls that a line, in Claude Code's or Cursor's format, says were denied.
func deniedIn(line string) []string {
	var calls []string
	for name, call := range gjson.Get(line, "tool_call").Map() {
		if tool, isCall := strings.CutSuffix(name, "ToolCall"); isCall && call.Get("result.rejected").Exists() {
			calls = append(calls, cmp.Or(call.Get("args.command").Str, call.Get("result.rejected.command").Str, describeCall(tool, call.Get("args"))))
		}
	}
	for _, denial := range gjson.Get(line, "permission_denials").Array() {
		calls = append(calls, describeCall(denial.Get("tool_name").Str, denial.Get("tool_input")))
	}
	return calls
}

// acpDialogue is one prompt by the Agent Client Protocol.
type acpDialogue struct{ exchange }

func (d *acpDialogue) begin() { d.request("initialize", acpHello()) }

func (d *acpDialogue) hear(message gjson.Result) {
	switch method := message.Get("method").Str; method {
	case "":
		if !d.fails(message) {
			d.proceed(message.Get("id").Str, message.Get("result"))
		}
	case "session/update":
		d.update(message.Get("params.update"))
	case "session/request_permission":
		d.consider(message)
	default:
		d.decline(message)
	}
}

func (d *acpDialogue) proceed(answered string, result gjson.Result) {
	switch answered {
	case "initialize":
		d.request("session/new", struct {
			Dir     string      `json:"cwd"`
			Servers []acpServer `json:"mcpServers"`
		}{d.dir, []acpServer{}})
	case "session/new":
		d.request("session/prompt", acpSession{Session: result.Get("sessionId").Str, Prompt: textParts(d.prompt)})
	case "session/prompt":
		ending, tokens := acpEnding(result, ""), result.Get("_meta.quota.token_count")
		d.finished, d.failure = ending.Outcome == agents.Completed, ending.Error
		d.spent = agents.Spent{Input: count(tokens, "input_tokens"), Output: count(tokens, "output_tokens")}
		d.conclude()
	}
}

func (d *acpDialogue) update(update gjson.Result) {
	switch text := update.Get("content.text").Str; update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		d.say(text, false)
	case "agent_thought_chunk":
		d.think(strings.TrimPrefix(text, "****\n"))
	case "tool_call":
		d.announce(update)
	}
	if status := update.Get("status").Str; status == "completed" || status == "failed" {
		d.result(update.Get("toolCallId").Str, status == "completed", 0, update.Get("content.0.content.text").Str)
	}
}

// announce shows a call. The protocol gives a shell's command as its title.
func (d *acpDialogue) announce(call gjson.Result) {
	name, input := call.Get("kind").Str, cmp.Or(call.Get("locations.0").Raw, `{"description":`+cmp.Or(call.Get("title").Raw, `""`)+`}`)
	if name == "execute" {
		name = "shell"
	}
	d.call(call.Get("toolCallId").Str, cmp.Or(name, "tool"), gjson.Parse(input))
}

func (d *acpDialogue) consider(message gjson.Result) {
	params := message.Get("params")
	call := params.Get("toolCall")
	id, subject := call.Get("toolCallId").Str, call.Get("title").Str
	d.announce(call)
	if path := call.Get("locations.0.path").Str; path != "" {
		subject += " (" + path + ")"
	}
	d.ask(request{id: id, subject: subject, reason: call.Get("content.0.content.text").Str, settle: func(allowed bool) {
		d.respond(message, acpChoice(params, allowed))
	}})
}
