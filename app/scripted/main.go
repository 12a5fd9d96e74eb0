package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ggboss/config"
)

// LogVar names a folder in which each scripted agent keeps NAME.jsonl, a Record a line.
const LogVar = "GGBOSS_SCRIPTED_LOG"

// Record is something that a scripted agent has been given.
type Record struct {
	Kind RecordKind `json:"kind"`
	Text string     `json:"text"`
}

// RecordKind says what it was.
type RecordKind string

// The kinds of record.
const (
	Launched   RecordKind = "launch" // with the arguments
	Briefed    RecordKind = "brief"
	Prompted   RecordKind = "prompt"
	ToolResult RecordKind = "tool"
	DialogKey  RecordKind = "dialog" // a key that answered a dialog
)

// options are the CLI's flags. The last group makes it misbehave as real CLIs do.
type options struct {
	// Again takes the role's name, which comes twice when the resume arguments go first.
	Again          string `arg:"" optional:""`
	ACP            bool   `name:"acp"`
	Exec, ReadOnly bool
	Asks           bool `help:"With --exec: take stream-json, and ask for permission in it."`
	Hook           string
	Session        string
	Resumed        bool
	Model          string
	Effort         string
	Brief          string
	Yolo           bool

	Trust        bool          `help:"Start on a trust dialog."`
	SlowStart    time.Duration `help:"Show a composer but discard input for this long."`
	IgnoreEnter  time.Duration `help:"Ignore Enter for this long after a paste."`
	EnterNeeds   string        `help:"Ignore Enter until this file exists."`
	HookDelay    time.Duration `help:"Take a prompt, and fire its hook this much later."`
	PasteDialogs float64       `help:"The chance that a dialog opens as a paste arrives."`
	Seed         uint64
}

// Main runs the CLI.
func Main(args []string) error {
	var o options
	if _, err := kong.Must(&o).Parse(args); err != nil {
		return err
	}
	record(Launched, strings.Join(args, " "))
	if brief, err := os.ReadFile(o.Brief); err == nil {
		record(Briefed, string(brief))
	}
	if o.ACP {
		return serveACP()
	}
	if o.Exec {
		return runOnce(o)
	}
	return runPane(o)
}

func name() string { return os.Getenv(config.AgentVar) }

func record(kind RecordKind, text string) {
	if dir := os.Getenv(LogVar); dir != "" {
		if file, err := os.OpenFile(filepath.Join(dir, name()+".jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
			_ = errors.Join(json.NewEncoder(file).Encode(Record{kind, text}), file.Close()) // whoever reads it notices
		}
	}
}

// plan is the model's script, else the prompt's own, else the demo's, else a plain "ok".
func plan(model, prompt string) []Step {
	if steps := Parse(ForModel(os.Getenv(LogVar), model, prompt)); len(steps) > 0 {
		return steps
	}
	if os.Getenv(demoVar) != "" {
		return demoScene(prompt)
	}
	return []Step{{Say, "ok"}}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func awaitFile(ctx context.Context, path string) {
	for _, err := os.Stat(path); err != nil && pause(ctx, 5*time.Millisecond); {
		_, err = os.Stat(path)
	}
}

// speak streams text, at a reading pace in the demo.
func speak(ctx context.Context, text string, emit func(string)) {
	if os.Getenv(demoVar) == "" {
		emit(text)
		return
	}
	for word := range strings.SplitAfterSeq(text, " ") {
		if emit(word); !pause(ctx, 25*time.Millisecond) {
			return
		}
	}
}

// toolbox is a connection to ggboss's MCP server, made on first use.
type toolbox struct{ session *mcp.ClientSession }

func (t *toolbox) call(ctx context.Context, step Step) (text string, ok bool) {
	defer func() { record(ToolResult, text) }()
	if t.session == nil {
		self, err := os.Executable()
		if err == nil {
			client := mcp.NewClient(&mcp.Implementation{Name: "scripted", Version: "1"}, nil)
			t.session, err = client.Connect(context.WithoutCancel(ctx), &mcp.CommandTransport{Command: exec.Command(self, "mcp")}, nil)
		}
		if err != nil {
			return err.Error(), false
		}
	}
	tool, arguments := step.Call()
	result, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return err.Error(), false
	}
	for _, content := range result.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text += part.Text
		}
	}
	return text, !result.IsError
}
