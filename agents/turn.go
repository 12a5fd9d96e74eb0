package agents

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Completed   Outcome = "completed"
	Interrupted Outcome = "interrupted"
	Errored     Outcome = "failed"
)

// Turn is one stretch of work, from a prompt to the agent's coming to rest.
type Turn struct {
	Number  int       `json:"number"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Active is when a tool call last began or ended.
	Active time.Time `json:"active"`
	// Messages began or joined the turn. There are none if the user typed the prompt.
	Messages []Message `json:"messages,omitempty"`
	Tools    []Tool    `json:"tools,omitempty"`
	Ending
}

// Ending is what a turn came to.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Reply   string  `json:"reply,omitempty"`
	Error   string  `json:"error,omitempty"`
	// Lost is set when the turn ended with a server, and not by its own doing or the user's.
	Lost bool `json:"lost,omitempty"`
	// Limited is set when the error is a usage limit.
	Limited bool  `json:"limited,omitempty"`
	Spent   Spent `json:"spent,omitzero"`
	// Dir is the CLI's own folder when it last ran a command or edited a file, if it says. It may have moved to a worktree.
	Dir string `json:"dir,omitempty"`
	// Session is the id under which a run's result is kept.
	Session string `json:"session,omitempty"`
	// Denied are a headless turn's permission requests that were not granted.
	Denied []Denial `json:"denied,omitempty"`
}

// Saying is one thing that was said in a conversation.
type Saying struct {
	// By is Prompter, or the agent.
	By   string
	At   time.Time
	Text string
}

// Prompter stands for whoever has typed into an agent.
const Prompter = "prompt"

// When is its time of day, or "".
func (s Saying) When() string {
	if s.At.IsZero() {
		return ""
	}
	return s.At.Local().Format("Jan 2 15:04")
}

// Spent is what some work has cost, as far as its CLI reports.
type Spent struct {
	Input   int     `json:"inputTokens"`
	Output  int     `json:"outputTokens"`
	CostUSD float64 `json:"costUsd,omitempty"`
}

// Plus adds two.
func (s Spent) Plus(more Spent) Spent {
	return Spent{s.Input + more.Input, s.Output + more.Output, s.CostUSD + more.CostUSD}
}

// Beyond is how far a running total has risen. One that has fallen has begun anew, so all of it counts.
func (s Spent) Beyond(was Spent) Spent {
	if s.Input < was.Input || s.Output < was.Output || s.CostUSD < was.CostUSD {
		return s
	}
	return Spent{s.Input - was.Input, s.Output - was.Output, s.CostUSD - was.CostUSD}
}

// ToolResult is how a tool call ended.
type ToolResult string

// The results. A call that is running, or was never answered, has none.
const (
	ToolSucceeded ToolResult = "ok"
	ToolFailed    ToolResult = "failed"
	// ToolFinished is for a command whose CLI has not said how it exited.
	ToolFinished ToolResult = "finished"
)

// Tool is a tool call, as the CLI itself reported it.
type Tool struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Subject is the command, path or query.
	Subject string     `json:"subject,omitempty"`
	Shell   bool       `json:"shell,omitempty"`
	Result  ToolResult `json:"result,omitempty"`
	// Exit is a failed command's exit status, where known.
	Exit int `json:"exit,omitempty"`
	// Output is an excerpt, kept only of what may be a check. Cut is set if the CLI has dropped its end.
	Output string `json:"output,omitempty"`
	Cut    bool   `json:"cut,omitempty"`
	// Background is set if the agent went on while the command ran. It has no Result until its end is seen.
	Background bool `json:"background,omitempty"`
	// Dir is where a command began, if the CLI says.
	Dir string `json:"dir,omitempty"`
	// Began and Ended are by the clock of the agent's machine. A command in the background ends when it goes there.
	Began time.Time `json:"began,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
}

// CommandEnd is the end of a command whose exit status is known.
func CommandEnd(status int, output string) Tool {
	if status == 0 {
		return Tool{Result: ToolSucceeded, Output: output}
	}
	return Tool{Result: ToolFailed, Exit: status, Output: output}
}

// Edits reports whether the tool is one with which a CLI changes a file.
func (t Tool) Edits() bool {
	return slices.Contains([]string{
		"edit", "multiedit", "write", "notebookedit", "apply_patch", "replace", "write_file", "edit_file", "str_replace", "delete",
	}, strings.ToLower(t.Name))
}

// With returns a call with what a later report tells of its end.
func (t Tool) With(end Tool) Tool {
	t.Result, t.Exit, t.Background = end.Result, end.Exit, t.Background || end.Background
	if end.Output != "" || end.Cut {
		t.Output, t.Cut = end.Output, end.Cut
	}
	if t.Ended.IsZero() {
		t.Ended = end.Ended
	}
	return t
}

// Mark is one character for the call's result.
func (t Tool) Mark() string {
	switch t.Result {
	case ToolSucceeded:
		return "✓"
	case ToolFailed:
		return "✗"
	default:
		return "?"
	}
}

// Describe is the call on one line, with at most that many characters of its subject.
func (t Tool) Describe(most int) string {
	text := t.Mark() + " " + t.Name
	if t.Subject != "" {
		text += ": " + Clip(t.Subject, most)
	}
	switch {
	case t.Result == "":
		text += " (not finished)"
	case t.Shell && (t.Result == ToolSucceeded || t.Exit != 0):
		text += fmt.Sprintf(" (exit %d)", t.Exit)
	}
	return text
}

// Cause returns the message that began the turn, or the zero Message.
func (t *Turn) Cause() Message {
	if t == nil || len(t.Messages) == 0 {
		return Message{}
	}
	return t.Messages[0]
}

// IsRefusedResume reports whether it was to go on after a usage limit, and has met that limit again before it did anything.
func (t *Turn) IsRefusedResume() bool {
	return t.Limited && t.Cause().From == FromLimit() && len(t.Tools) == 0
}

// Clip cuts text to a number of characters, and marks the cut.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
