package headless

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// codexDialogue is one turn by Codex's app-server protocol. codex exec never asks.
type codexDialogue struct {
	exchange
	key    string
	thread string
	// changes has the paths of each patch, since the request to apply one names only its item.
	changes map[string][]string
}

// askOnDenial is the policy on-request, and also has Codex ask when its sandbox has stopped a command.
// Under on-request alone, Codex 0.169 reports nothing of such a command.
const askOnDenial = `{"granular":{"sandbox_approval":true,"rules":true,"mcp_elicitations":true,"request_permissions":true,"skill_approval":true}}`

func (d *codexDialogue) begin() {
	d.request("initialize", struct {
		Client       clientInfo      `json:"clientInfo"`
		Capabilities json.RawMessage `json:"capabilities"`
	}{clientInfo{"ggboss", "1"}, json.RawMessage(`{"experimentalApi":true}`)})
}

func (d *codexDialogue) hear(message gjson.Result) {
	method, params := message.Get("method").Str, message.Get("params")
	switch {
	case method == "":
		if !d.fails(message) {
			d.proceed(message.Get("id").Str, message.Get("result"))
		}
	case message.Get("id").Exists():
		d.consider(method, message)
	case method == "serverRequest/resolved":
		d.withdraw(params.Get("requestId").Raw)
	case method == "item/started" && params.Get("item.type").Str == "fileChange":
		id := params.Get("item.id").Str
		for _, path := range params.Get("item.changes.#.path").Array() {
			d.changes[id] = append(d.changes[id], path.Str)
		}
	case params.Get("threadId").Str == d.thread: // and not a subagent's
		d.notice(method, params)
	}
}

func (d *codexDialogue) proceed(answered string, result gjson.Result) {
	switch answered {
	case "initialize":
		d.send(rpcMessage{Version: "2.0", Method: "initialized"})
		if d.key == "" {
			d.startThread()
			return
		}
		d.request("account/login/start", struct {
			Type string `json:"type"`
			Key  string `json:"apiKey"`
		}{"apiKey", d.key})
	case "account/login/start":
		d.startThread()
	case "thread/start":
		d.thread = result.Get("thread.id").Str
		turn := struct {
			turnParams
			Policy json.RawMessage `json:"approvalPolicy,omitempty"`
		}{turnParams: turnParams{Thread: d.thread, Input: textParts(d.prompt)}}
		if result.Get("approvalPolicy").Str == "on-request" { // any other is the user's own choice
			turn.Policy = json.RawMessage(askOnDenial)
		}
		d.request("turn/start", turn)
	}
}

// startThread names no folder, and so gets the process's. Codex 0.169 would save one that is named as trusted.
func (d *codexDialogue) startThread() {
	d.request("thread/start", json.RawMessage(`{"ephemeral":true}`))
}

func (d *codexDialogue) notice(method string, params gjson.Result) {
	switch item := params.Get("item"); method {
	case "item/started":
		if kind := item.Get("type").Str; kind == "commandExecution" || kind == "mcpToolCall" {
			d.call(item.Get("id").Str, cmp.Or(item.Get("tool").Str, "shell"), item)
		}
	case "item/completed":
		d.completed(item)
	case "thread/tokenUsage/updated":
		total := params.Get("tokenUsage.total")
		d.spent = agents.Spent{Input: count(total, "inputTokens"), Output: count(total, "outputTokens")}
	case "turn/completed":
		d.finished, d.failure = params.Get("turn.status").Str == "completed", params.Get("turn.error.message").Str
		d.conclude()
	}
}

func (d *codexDialogue) completed(item gjson.Result) {
	id, succeeded := item.Get("id").Str, item.Get("status").Str == "completed"
	switch item.Get("type").Str {
	case "agentMessage":
		d.say(item.Get("text").Str, true)
	case "reasoning":
		for _, part := range item.Get("summary").Array() {
			d.think(part.Str + "\n")
		}
	case "fileChange":
		for i, change := range item.Get("changes").Array() {
			d.call(fmt.Sprint(id, "-", i), "edit", change)
			d.result(fmt.Sprint(id, "-", i), succeeded, 0, "")
		}
	case "commandExecution", "mcpToolCall":
		d.result(id, succeeded, int(item.Get("exitCode").Int()), item.Get("aggregatedOutput").Str)
	}
}

func (d *codexDialogue) consider(method string, message gjson.Result) {
	params := message.Get("params")
	var subject string
	yes, no := `{"decision":"accept"}`, `{"decision":"decline"}`
	switch method {
	case "item/commandExecution/requestApproval":
		subject = cmp.Or(params.Get("command").Str, "connect to "+params.Get("networkApprovalContext.host").Str)
	case "item/fileChange/requestApproval":
		subject = "edit " + strings.Join(d.changes[params.Get("itemId").Str], ", ")
	case "item/permissions/requestApproval":
		wanted := cmp.Or(params.Get("permissions").Raw, "{}")
		subject, yes, no = "widen its sandbox by "+wanted, `{"permissions":`+wanted+`}`, `{"permissions":{}}`
	case "mcpServer/elicitation/request":
		subject = params.Get("serverName").Str + ": " + params.Get("message").Str
		yes, no = `{"action":"accept","content":{}}`, `{"action":"decline"}`
	default:
		d.decline(message)
		return
	}
	d.ask(request{id: message.Get("id").Raw, subject: subject, reason: params.Get("reason").Str, settle: func(allowed bool) {
		if allowed {
			d.respond(message, json.RawMessage(yes))
		} else {
			d.respond(message, json.RawMessage(no))
		}
	}})
}
