package collar

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/transcript"
	"ggboss/config"
)

// Meaning is what a hook tells.
type Meaning string

// The meanings.
const (
	SessionBegan Meaning = "session"
	Prompted     Meaning = "prompt"
	ToolBegan    Meaning = "tool-start"
	ToolEnded    Meaning = "tool-end"
	ToolFailed   Meaning = "tool-failed"
	Asked        Meaning = "permission"
	Stopped      Meaning = "stop"
	TurnFailed   Meaning = "failed"
	RequestEnded Meaning = "request-end"
	CompactEnded Meaning = "compacted"
	UsageTold    Meaning = "usage"
)

func meanings() []Meaning {
	return []Meaning{SessionBegan, Prompted, ToolBegan, ToolEnded, ToolFailed, Asked, Stopped, TurnFailed, RequestEnded, CompactEnded, UsageTold}
}

const (
	codexWiring = "codex"
	maxSubject  = 64 << 10
)

// Hooks is which of a CLI's hooks to ask for, and how to read them. Paths are in
// gjson's syntax; the defaults are the names that all three main CLIs share.
type Hooks struct {
	Wiring string `toml:"wiring"`
	// Timeout is in the CLI's own unit.
	Timeout int                  `toml:"timeout"`
	Events  map[string]HookEvent `toml:"events"`
	// Subagent is a path that exists only in a subagent's hooks.
	Subagent string   `toml:"subagent"`
	Shells   []string `toml:"shells"`
	// Delegates are the tools that set a subagent to work which the CLI's own state leaves out.
	Delegates []string `toml:"delegates"`
	// Results names a known wording of a command's end. It stands in for an event's Failed and Exit.
	Results transcript.Format `toml:"results"`
}

// HookEvent is one hook.
type HookEvent struct {
	Means Meaning `toml:"means"`
	// Text is the path of the prompt, reply, error or tool output.
	Text string `toml:"text"`
	// Failed marks a stop or a tool's end as a failure, if it matches Text.
	Failed Pattern `toml:"failed"`
	// Exit finds a command's exit status in Text.
	Exit Pattern `toml:"exit"`
	// Resting is a path that exists when only idle background work is left.
	Resting string `toml:"resting"`
	// Reply is printed back to the CLI, when the agent has a brief.
	Reply string `toml:"reply"`
}

// Hook is a hook's payload, read.
type Hook struct {
	Name         string
	Means        Meaning
	Conversation agents.Conversation
	// Prompt is the CLI's id for the prompt that it is answering, if it has one.
	Prompt   string
	Subagent bool
	Text     string
	// Tool has a command's whole output.
	Tool    agents.Tool
	Resting bool
	Usage   agents.Usage
}

// Read interprets a payload. It reports false for an event that was not asked for.
func (c *Collar) Read(payload []byte) (Hook, bool) {
	fields := gjson.ParseBytes(payload)
	name := fields.Get("hook_event_name").Str
	event, wanted := c.Hooks.Events[name]
	if usage := c.StatusLine.read(fields); !wanted && usage != (agents.Usage{}) {
		return Hook{Means: UsageTold, Usage: usage, Conversation: agents.Conversation{ID: ConversationOf(payload)}}, true
	}
	get := func(path string) gjson.Result { return pathOf(fields, path) }
	hook := Hook{
		Name: name, Means: event.Means, Text: get(event.Text).String(),
		Conversation: agents.Conversation{ID: get("session_id").Str, Transcript: get("transcript_path").Str},
		Subagent:     get(c.Hooks.Subagent).Exists(), Resting: get(event.Resting).Exists(),
		Prompt: cmp.Or(get("prompt_id").Str, get("turn_id").Str),
		Tool:   agents.Tool{ID: get("tool_use_id").Str, Name: get("tool_name").Str, Dir: get("cwd").Str},
	}
	if event.Means == UsageTold {
		hook.Usage = agents.Usage{Tokens: int(get("tokens").Int()), Window: int(get("window").Int()), CostUSD: get("cost").Float()}
	}
	hook.Tool.Subject = Subject(cmp.Or(get("tool_input").Raw, get("details").Raw))
	hook.Tool.Shell = slices.Contains(c.Hooks.Shells, hook.Tool.Name)
	if dir := cmp.Or(get("tool_input.dir_path").Str, get("tool_input.directory").Str); dir != "" && hook.Tool.Shell {
		hook.Tool.Dir = config.Resolve(hook.Tool.Dir, dir)
	}
	commandEnded := hook.Tool.Shell && (event.Means == ToolEnded || event.Means == ToolFailed)
	if commandEnded {
		hook.Tool.Exit, _ = strconv.Atoi(event.Exit.Last(hook.Text))
		hook.Tool.Output = hook.Text
	}
	switch failed := event.Failed.Matches(hook.Text); {
	case commandEnded && c.Hooks.Results != "":
		end := c.Hooks.Results.End(get(event.Text), event.Means == ToolFailed)
		hook.Tool.Output = ""
		hook.Means, hook.Tool = ToolEnded, hook.Tool.With(end)
	case event.Means == Stopped && failed:
		hook.Means, hook.Text = TurnFailed, ""
	case event.Means == ToolFailed, event.Means == ToolEnded && (failed || hook.Tool.Exit != 0):
		hook.Means, hook.Tool.Result = ToolEnded, agents.ToolFailed
	case event.Means == ToolEnded && hook.Tool.Shell && c.Transcript.ToolExit != "":
		hook.Tool.Result = agents.ToolFinished
	case event.Means == ToolEnded:
		hook.Tool.Result = agents.ToolSucceeded
	}
	if event.Means == Stopped && c.Transcript.Reply != "" {
		hook.Text = ""
	}
	return hook, wanted
}

// ConversationOf is the id of the one that has fired a hook, or "".
func ConversationOf(payload []byte) string { return gjson.GetBytes(payload, "session_id").Str }

func pathOf(value gjson.Result, path string) gjson.Result {
	if path == "" {
		return gjson.Result{}
	}
	return value.Get(path)
}

// Subject picks the part of a tool's JSON input that says what it does.
func Subject(input string) string {
	subject := input
	for _, key := range []string{"command", "cmd", "file_path", "filePath", "path", "pattern", "url", "query", "questions.0.question", "description"} {
		if value := gjson.Get(input, key); value.Type == gjson.String {
			subject = value.Str
			break
		}
	}
	if len(subject) > maxSubject {
		subject = strings.ToValidUTF8(subject[:maxSubject], "") + "… (cut)"
	}
	return strings.TrimPrefix(subject, "{}")
}

// Answer returns what a hook prints back to the CLI.
func (c *Collar) Answer(hook Hook, brief string) string {
	if brief == "" {
		return ""
	}
	return variables{"brief": brief}.expand(c.Hooks.Events[hook.Name].Reply, nil)
}

// Hears reports whether some hook has a meaning.
func (c *Collar) Hears(means Meaning) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.Hooks.Events)), func(e HookEvent) bool { return e.Means == means })
}

// TakesBrief reports whether the pane's CLI gets a brief some other way than in a message.
func (c *Collar) TakesBrief() bool {
	return c.Pane.TakesBrief() ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Hooks.Events)), func(e HookEvent) bool { return e.Reply != "" })
}

type hookCommand struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
}

type hookGroup struct {
	Hooks []hookCommand `json:"hooks"`
}

// settings returns the "hooks" object of a settings file.
func (h Hooks) settings(command string) string {
	groups := map[string][]hookGroup{}
	for name := range h.Events {
		groups[name] = []hookGroup{{Hooks: []hookCommand{{"command", "ggboss", command, h.Timeout}}}}
	}
	return jsonText(groups)
}

// codexFlags passes the hooks and vouches for exactly those, for this launch.
// Codex 0.169 trusts a hook by the hash of its definition as key-sorted JSON.
func (h Hooks) codexFlags(command string) []string {
	var flags, trusted []string
	for _, name := range slices.Sorted(maps.Keys(h.Events)) {
		var snake []rune
		for i, r := range name {
			if unicode.IsUpper(r) && i > 0 {
				snake = append(snake, '_')
			}
			snake = append(snake, unicode.ToLower(r))
		}
		definition := fmt.Sprintf(`{"event_name":%s,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
			jsonText(string(snake)), jsonText(command), h.Timeout)
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, name, jsonText(command), h.Timeout))
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, string(snake), sha256.Sum256([]byte(definition))))
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
}
