package collar

import (
	"cmp"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// maxTranscriptRead is how much of one turn's end is read.
const maxTranscriptRead = 16 << 20

// Transcript has paths into the lines of the CLI's own history file, for what
// its hooks leave out. The last line that has a value wins.
type Transcript struct {
	Reply string `toml:"reply"`
	// Tokens are added up to the size of the context.
	Tokens []string `toml:"tokens"`
	Window string   `toml:"window"`
	// Plans are percentages of a subscription's limits. The highest counts.
	Plans    []string `toml:"plans"`
	ToolID   string   `toml:"tool_id"`
	ToolExit string   `toml:"tool_exit"`
	// ToolOutput is in the same line as ToolExit.
	ToolOutput string `toml:"tool_output"`
	// Prompt is for a CLI that starts an empty second file on resuming. It exists in a line that holds a prompt.
	Prompt string `toml:"prompt"`
	// WindowSize stands in where the transcript has no window.
	WindowSize int `toml:"window_size"`
}

// Record is what a transcript says of one turn.
type Record struct {
	Reply string
	Usage agents.Usage
	// Ends has how commands ended, by tool call.
	Ends map[string]agents.Tool
}

// Read reads a transcript from an offset. What is missing stays zero.
func (t Transcript) Read(path string, from int64) Record {
	record := Record{Usage: agents.Usage{Window: t.WindowSize}, Ends: map[string]agents.Tool{}}
	file, err := config.Open(path)
	if err != nil {
		return record
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	if from > size { // the CLI has written the file anew
		from = 0
	}
	text, _ := io.ReadAll(io.NewSectionReader(file, max(from, size-maxTranscriptRead), maxTranscriptRead))
	for line := range strings.Lines(string(text)) {
		fields := gjson.Parse(line)
		if reply := pathOf(fields, t.Reply); reply.Str != "" {
			record.Reply = reply.Str
		}
		tokens := 0
		for _, path := range t.Tokens {
			tokens += int(fields.Get(path).Int())
		}
		if tokens > 0 {
			record.Usage.Tokens = tokens
		}
		if window := pathOf(fields, t.Window).Int(); window > 0 {
			record.Usage.Window = int(window)
		}
		record.Usage.Plan = cmp.Or(fullest(fields, t.Plans), record.Usage.Plan)
		if exit := pathOf(fields, t.ToolExit); exit.Type == gjson.Number {
			record.Ends[pathOf(fields, t.ToolID).Str] = agents.CommandEnd(int(exit.Int()), pathOf(fields, t.ToolOutput).Str)
		}
	}
	return record
}

// IsStub reports whether a transcript is known to hold no prompt.
func (t Transcript) IsStub(path string) bool {
	if t.Prompt == "" {
		return false
	}
	file, err := config.ReadFile(path)
	for line := range strings.Lines(string(file.Text)) {
		if gjson.Get(line, t.Prompt).Exists() {
			return false
		}
	}
	return err == nil
}
