package transcript

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"ggboss/agents"
)

var (
	codexExit    = pattern(`(?m)^(?:Process exited with code|Exit code:) (-?\d+)`)
	codexSession = pattern(`(?m)^Process running with session ID (\d+)`)
	threadID     = pattern(`^[\w-]+$`)
)

// codex reads a rollout of any age, or the events of codex exec --json.
func (r *reader) codex(record gjson.Result) bool {
	if payload := record.Get("payload"); payload.IsObject() {
		r.codexEvent(payload)
		return record.Get("type").Exists()
	}
	return r.codexEvent(record)
}

func (r *reader) codexEvent(event gjson.Result) bool {
	id := event.Get("call_id").Str
	switch event.Get("type").Str {
	case "": // the session's or a turn's settings
		r.dir = cmp.Or(event.Get("cwd").Str, r.dir)
		return false
	case "function_call", "custom_tool_call":
		r.codexCall(id, event.Get("name").Str, gjson.Parse(event.Get("arguments").Str))
	case "local_shell_call":
		r.codexCall(id, "shell", event.Get("action"))
	case "function_call_output", "custom_tool_call_output":
		r.codexOutput(id, textOf(event.Get("output")))
	case "exec_command_end":
		r.codexCommand(id, event)
	case "item_completed", "item.started", "item.completed":
		r.codexItem(event)
	case "thread.started":
		clear(r.byID) // each run counts its items from 0
	default:
		return false
	}
	return true
}

func (r *reader) codexCall(id, name string, input gjson.Result) {
	if name == "write_stdin" {
		r.jobs[id] = r.jobs[input.Get("session_id").String()]
		return
	}
	tool := agents.Tool{ID: id, Name: name, Subject: cmp.Or(input.Get("cmd").Str, shellLine(input.Get("command")))}
	tool.Shell = slices.Contains([]string{"exec_command", "shell", "shell_command", "container.exec"}, name)
	if tool.Dir = input.Get("workdir").Str; !filepath.IsAbs(tool.Dir) {
		tool.Dir = filepath.Join(r.dir, tool.Dir)
	}
	r.begin(tool)
}

// codexOutput reads what the model was told. An item says the same more exactly, so it stands.
func (r *reader) codexOutput(id, text string) {
	id = cmp.Or(r.jobs[id], id)
	tool := r.byID[id]
	if tool == nil || tool.Result != "" {
		return
	}
	if status := gjson.Get(text, "metadata.exit_code"); strings.HasPrefix(text, "{") && status.Exists() {
		r.end(id, agents.CommandEnd(int(status.Int()), gjson.Get(text, "output").Str))
		return
	}
	head, output, _ := strings.Cut(text, "Output:\n")
	output = strings.TrimPrefix(tool.Output+"\n"+output, "\n")
	if status, stated := number(codexExit(), head); stated {
		r.end(id, agents.CommandEnd(status, output))
	} else if session := group(codexSession(), head); session != "" {
		r.jobs[session] = id
		r.end(id, agents.Tool{Background: true, Output: output})
	}
}

func (r *reader) codexItem(event gjson.Result) {
	item := event.Get("item")
	id := item.Get("id").Str
	switch item.Get("type").Str {
	case "CommandExecution", "command_execution":
		if began := event.Get("started_at_ms"); began.Exists() && r.byID[id] == nil {
			r.at = time.UnixMilli(began.Int())
		}
		r.codexCommand(id, item)
	case "FileChange", "file_change":
		r.begin(agents.Tool{ID: id, Name: "apply_patch"})
	}
	for _, thread := range item.Get("receiver_thread_ids").Array() {
		r.follow(codexRollouts(r.path, thread.Str)...)
	}
}

func (r *reader) codexCommand(id string, item gjson.Result) {
	if r.byID[id] == nil {
		dir := item.Get("cwd").Str
		if address, err := url.Parse(dir); err == nil && address.Scheme == "file" {
			dir = address.Path
		}
		r.begin(agents.Tool{ID: id, Name: "shell", Subject: shellLine(item.Get("command")), Shell: true, Dir: dir})
	}
	if status := item.Get("exit_code"); status.Type == gjson.Number && item.Get("status").Str != "declined" {
		output := cmp.Or(item.Get("aggregated_output").Str, item.Get("stdout").Str+"\n"+item.Get("stderr").Str)
		r.end(id, agents.CommandEnd(int(status.Int()), output))
	}
}

// shellLine is a command without the shell that Codex wraps it in.
func shellLine(command gjson.Result) string {
	words, _ := shellquote.Split(command.Str)
	line := command.Str
	if command.IsArray() {
		for _, word := range command.Array() {
			words = append(words, word.String())
		}
		line = shellquote.Join(words...)
	}
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && (words[1] == "-lc" || words[1] == "-c") {
		return words[2]
	}
	return line
}

// codexRollouts finds a thread's file beside its parent's, or under another day of the same history.
func codexRollouts(parent, thread string) []string {
	if !threadID().MatchString(thread) {
		return nil
	}
	dir := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(filepath.Dir(parent))
	name := "rollout-*-" + thread + ".jsonl"
	if beside, _ := filepath.Glob(filepath.Join(dir, name)); len(beside) > 0 {
		return beside
	}
	later, _ := filepath.Glob(filepath.Join(dir, "../../../[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]", name))
	return later
}

// InTurn reports whether a Codex rollout ends in the middle of a turn. No hook tells of a subagent that fails or is closed.
func InTurn(path string) bool {
	const enough = 256 << 10
	text, _ := tail(path, enough)
	open := gjson.Get(text, "payload").IsObject() // the turn's start may lie further back
	for line := range strings.Lines(text) {
		switch gjson.Get(line, "payload.type").Str {
		case "task_started":
			open = true
		case "task_complete", "turn_aborted":
			open = false
		}
	}
	return open
}
