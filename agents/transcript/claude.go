package transcript

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// maxOutput is how much is read of an output that a CLI has put in a file.
const maxOutput = 512 << 10

var (
	claudeExit = pattern(`^(?:Error: )?Exit code (\d+)\n?`)
	claudeJob  = pattern(`^Command [^\n]*background[^\n]*?ID: (\w+)`)
	// claudeStopped is the error of a command that was refused, or was not left to end.
	claudeStopped = pattern(`^(?:Error: )?(?:The user doesn't want|User rejected|<tool_use_error>|Permission (?:to use|for this)|` +
		`\[Request interrupted|Interrupted|Command timed out|PreToolUse:|Claude requested permissions|This command requires approval)`)
	claudeSaved   = pattern(`^<persisted-output>\n[^\n]*saved to: ([^\n]+)`)
	claudeCut     = pattern(`\[\d+ \w+ truncated\][. \n]*$`)
	claudeJobExit = pattern(`^Background command (?s:.*)exit code (\d+)\)?$`)
)

func (r *reader) claude(record gjson.Result) bool {
	if inner := record.Get("data.message"); record.Get("type").Str == "progress" && inner.IsObject() { // a subagent's
		record = inner
	}
	content := record.Get("message.content")
	for _, text := range []gjson.Result{content, record.Get("attachment.prompt"), record.Get("content")} {
		for _, end := range Notified(textOf(text)) {
			if id := cmp.Or(end.ID, r.jobs[end.Name]); r.byID[id] != nil && r.byID[id].Result == "" {
				r.end(id, end)
			}
		}
	}
	if !content.Exists() {
		return record.Get("sessionId").Exists() && record.Get("type").Exists()
	}
	r.dir = cmp.Or(record.Get("cwd").Str, r.dir)
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "tool_use":
			r.claudeCall(block)
		case "tool_result":
			r.claudeResult(block, record)
		}
	}
	return true
}

func (r *reader) claudeCall(block gjson.Result) {
	id, name, input := block.Get("id").Str, block.Get("name").Str, block.Get("input")
	if job := cmp.Or(input.Get("task_id").Str, input.Get("bash_id").Str); job != "" {
		r.jobs[id] = r.jobs[job]
	}
	subject := cmp.Or(input.Get("command").Str, input.Get("file_path").Str, input.Get("notebook_path").Str)
	r.begin(agents.Tool{ID: id, Name: name, Subject: subject, Shell: name == "Bash", Background: input.Get("run_in_background").Bool()})
}

func (r *reader) claudeResult(block, record gjson.Result) {
	id, text := block.Get("tool_use_id").Str, textOf(block.Get("content"))
	if began := r.jobs[id]; began != "" { // a look at a job, which gives only what is new of its output
		if status, err := strconv.Atoi(tagged(text, "exit_code")); err == nil {
			r.end(began, agents.CommandEnd(status, tagged(text, "output")+tagged(text, "stdout")+"\n"+tagged(text, "stderr")))
		}
		return
	}
	details := record.Get("toolUseResult")
	if !details.Exists() {
		details = record.Get("tool_use_result")
	}
	end := claudeEnd(text, details, block.Get("is_error").Bool())
	if job := cmp.Or(details.Get("backgroundTaskId").Str, group(claudeJob(), text)); job != "" {
		r.jobs[job] = id
	}
	if tool := r.byID[id]; tool != nil && tool.Background && end.Result == agents.ToolSucceeded { // it has only begun
		end = agents.Tool{}
	}
	r.end(id, end)
}

// claudeEnd reads a result from the text that the model got and the details beside it. Either may be missing.
func claudeEnd(text string, details gjson.Result, failed bool) agents.Tool {
	if status, stated := number(claudeExit(), text); stated && failed {
		return agents.CommandEnd(status, claudeExit().ReplaceAllString(text, ""))
	}
	switch {
	case details.Get("backgroundTaskId").Exists() || claudeJob().MatchString(text):
		return agents.Tool{Background: true}
	case details.Get("interrupted").Bool() || failed && claudeStopped().MatchString(text):
		return agents.Tool{}
	case failed:
		return agents.Tool{Result: agents.ToolFailed, Output: text}
	}
	status := 0
	if details.Get("returnCodeInterpretation").Str != "" { // it takes status 1 from grep, diff or test for a success
		status = 1
	}
	end := agents.CommandEnd(status, cmp.Or(text, strings.TrimSpace(details.Get("stdout").Str+"\n"+details.Get("stderr").Str)))
	end.Cut = claudeCut().MatchString(end.Output)
	if saved := cmp.Or(details.Get("persistedOutputPath").Str, group(claudeSaved(), text)); saved != "" {
		whole, found := tail(saved, maxOutput)
		end.Output, end.Cut = cmp.Or(whole, end.Output), !found
	}
	return end
}

// Notified reads the prompt with which Claude Code tells itself that background work has ended. Each end has
// the call's ID, and the job's own id for a Name. Any other prompt has none.
func Notified(prompt string) (ends []agents.Tool) {
	const opening = "<task-notification>"
	if !strings.HasPrefix(strings.TrimSpace(prompt), opening) {
		return nil
	}
	for _, note := range strings.Split(prompt, opening)[1:] {
		end := agents.Tool{Background: true}
		if status, stated := number(claudeJobExit(), tagged(note, "summary")); stated {
			output, found := tail(tagged(note, "output-file"), maxOutput)
			end = agents.CommandEnd(status, output)
			end.Cut = !found
		}
		end.ID, end.Name = tagged(note, "tool-use-id"), tagged(note, "task-id")
		ends = append(ends, end)
	}
	return ends
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return inside
}

// claudeSubagents lists the files in the folder that has a conversation's name.
func claudeSubagents(path string) (paths []string) {
	dir := filepath.Join(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".jsonl"), "subagents")
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".jsonl") {
			paths = append(paths, filepath.Join(dir, name))
		}
		return err // most conversations have no such folder
	})
	return paths
}
