// Package transcript reads tool calls as Claude Code, Codex and Gemini CLI word them: in a history file,
// in a headless run's stream, or in a hook.
package transcript

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

// maxRecord bounds one line, which may hold pictures.
const maxRecord = 256 << 20

// ErrUnrecognised is for a file in which no line is any CLI's.
var ErrUnrecognised = errors.New("it is not a transcript of Claude Code, Codex or Gemini CLI")

// Read lists the shell calls and edits of a conversation and its subagents, in the order that they began.
// excerpt picks what is kept of a command's output. A line that cannot be read is passed over.
func Read(path string, excerpt func(command, output string) string) ([]agents.Tool, error) {
	r := &reader{excerpt: excerpt, byID: map[string]*agents.Tool{}, jobs: map[string]string{}, queued: []string{path}}
	for i := 0; i < len(r.queued); i++ { //nolint:intrange // the queue grows as subagents are found
		if err := r.file(r.queued[i]); err != nil {
			return nil, fmt.Errorf("read %s: %w", r.queued[i], err)
		}
		if !r.recognised {
			return nil, fmt.Errorf("read %s: %w", path, ErrUnrecognised)
		}
	}
	var tools []agents.Tool
	for _, tool := range r.calls {
		tools = append(tools, *tool)
	}
	if len(r.queued) > 1 {
		slices.SortStableFunc(tools, func(a, b agents.Tool) int { return a.Began.Compare(b.Began) })
	}
	return tools, nil
}

// reader gathers calls from the records of any CLI, since no two of them use the same shape.
type reader struct {
	excerpt func(command, output string) string
	calls   []*agents.Tool
	byID    map[string]*agents.Tool
	// jobs has the call that a CLI's own name for a running command, or a later look at that command, stands for.
	jobs map[string]string
	// queued are the files to read: the conversation's, then its subagents'.
	queued     []string
	recognised bool

	// path, dir and at are those of the latest record.
	path, dir string
	at        time.Time
}

func (r *reader) file(path string) error {
	r.path = path
	r.follow(claudeSubagents(path)...)
	return eachRecord(path, r.record)
}

func eachRecord(path string, visit func(gjson.Result)) error {
	each := func(value gjson.Result) {
		for _, record := range value.Array() {
			visit(record)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	text := bufio.NewReader(file)
	if magic, _ := text.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return err
		}
		text = bufio.NewReader(unzipped)
	}
	lines := bufio.NewScanner(config.AsUTF8(text))
	lines.Buffer(nil, maxRecord)
	var document bytes.Buffer // one JSON value over many lines, as older Gemini chats are
	for first := true; lines.Scan(); first = false {
		line := strings.TrimSpace(lines.Text())
		switch {
		case document.Len() > maxRecord:
			return bufio.ErrTooLong
		case document.Len() > 0 || first && (line == "{" || line == "["):
			document.WriteString(line)
		case gjson.Valid(line):
			each(gjson.Parse(line))
		}
	}
	each(gjson.ParseBytes(document.Bytes()))
	return lines.Err()
}

func (r *reader) record(record gjson.Result) {
	if at := record.Get("timestamp").Time(); !at.IsZero() {
		r.at = at
	}
	if r.claude(record) || r.codex(record) || r.gemini(record) {
		r.recognised = true
	}
}

// follow has subagents' files read too.
func (r *reader) follow(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(r.queued, path) {
			r.queued = append(r.queued, path)
		}
	}
}

// begin adds a call, unless a CLI has only written it once more.
func (r *reader) begin(tool agents.Tool) {
	known := r.byID[tool.ID]
	if !tool.Shell && !tool.Edits() || known != nil && known.Subject == tool.Subject && tool.ID != "" {
		return
	}
	if tool.Dir == "" {
		tool.Dir = r.dir
	}
	tool.Began = r.at
	r.byID[tool.ID] = &tool
	r.calls = append(r.calls, &tool)
}

func (r *reader) end(id string, end agents.Tool) {
	if tool := r.byID[id]; tool != nil {
		end.Output, end.Ended = r.excerpt(tool.Subject, end.Output), r.at
		*tool = tool.With(end)
	}
}

// textOf joins a result that is a string, or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, part := range content.Array() {
		parts = append(parts, part.Str+part.Get("text").Str)
	}
	return strings.Join(parts, "\n")
}

// tail is the end of a file, from the start of a line.
func tail(path string, most int64) (text string, found bool) {
	file, err := config.Open(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	data, err := io.ReadAll(io.NewSectionReader(file, max(size-most, 0), most))
	if size > most {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return string(data), err == nil
}
