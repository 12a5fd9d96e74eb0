package transcript

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

var (
	// geminiHead is all that comes before a command's output, and geminiFoot all that follows.
	geminiHead = pattern(`(?m)^(?:Output|Stdout): `)
	geminiFoot = pattern(`(?:(?:^|\n)(?:Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)+\s*(?:</untrusted_context>\s*)?$`)
	geminiExit = pattern(`(?m)^Exit Code: (\d+)`)
	// geminiKilled leaves out the "(none)" of older versions.
	geminiKilled = pattern(`(?m)^Signal: [1-9A-Z]`)
	geminiJob    = pattern(`^(?:<untrusted_context>\s*)?(?:Command (?:moved to|is running in) background|Background )`)
	geminiCancel = pattern(`^(?:<untrusted_context>\s*)?Command (?:was (?:automatically )?cancelled|timed out)`)
)

// gemini reads a chat, as lines or as one document, or the events of -o stream-json.
func (r *reader) gemini(record gjson.Result) bool {
	messages := slices.Concat(record.Get("messages").Array(), record.Get("$set.messages").Array())
	for _, message := range append(messages, record) {
		if at := message.Get("timestamp").Time(); !at.IsZero() {
			r.at = at
		}
		for _, call := range message.Get("toolCalls").Array() {
			r.geminiCall(call)
		}
	}
	if session := record.Get("sessionId").Str; threadID().MatchString(session) {
		r.follow(geminiSubagents(filepath.Join(filepath.Dir(r.path), session))...)
		return true
	}
	switch id := record.Get("tool_id").Str; record.Get("type").Str {
	case "tool_use":
		r.geminiBegin(id, record.Get("tool_name").Str, record.Get("parameters"))
	case "tool_result": // it has no exit status, and calls any command that ran a success
		if record.Get("status").Str == "success" {
			r.end(id, agents.Tool{Result: agents.ToolFinished, Output: record.Get("output").Str})
		}
	case "gemini", "init":
	default:
		return record.Get("messages.#.type").Get("0").Exists()
	}
	return true
}

func (r *reader) geminiBegin(id, name string, input gjson.Result) {
	subject := cmp.Or(input.Get("command").Str, input.Get("file_path").Str)
	dir := cmp.Or(input.Get("dir_path").Str, input.Get("directory").Str)
	r.begin(agents.Tool{ID: id, Name: name, Subject: subject, Shell: name == "run_shell_command", Dir: dir})
}

func (r *reader) geminiCall(call gjson.Result) {
	id, status := call.Get("id").Str, call.Get("status").Str
	r.geminiBegin(id, call.Get("name").Str, call.Get("args"))
	response := call.Get("result.0.functionResponse.response")
	if response.Exists() && status != "cancelled" {
		r.end(id, geminiEnd(cmp.Or(response.Get("output").Str, response.Get("error").Str), status == "error"))
	}
}

// geminiEnd reads the text that the model got. Gemini CLI 0.61 leaves a status of 0 out of it.
func geminiEnd(text string, failed bool) agents.Tool {
	switch {
	case geminiJob().MatchString(text):
		return agents.Tool{Background: true}
	case geminiCancel().MatchString(text):
		return agents.Tool{}
	}
	foot := geminiFoot().FindString(text)
	output := strings.TrimSuffix(text, foot)
	head := geminiHead().FindStringIndex(output)
	if head != nil {
		output = output[head[1]:]
	}
	status, stated := number(geminiExit(), foot)
	switch {
	case geminiKilled().MatchString(foot):
		return agents.Tool{Output: output}
	case failed && !stated:
		return agents.Tool{Result: agents.ToolFailed, Output: output}
	case foot == "" && head == nil, !stated && strings.Contains(foot, "Exit Code"):
		return agents.Tool{Result: agents.ToolFinished, Output: output}
	}
	return agents.CommandEnd(status, output)
}

func geminiSubagents(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most conversations have none
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
