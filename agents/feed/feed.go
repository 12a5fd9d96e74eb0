// Package feed is what an agent with no terminal shows: the boss's chat, a headless
// agent's calls, a workflow's progress.
package feed

import (
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
)

// EntryKind says what an entry is.
type EntryKind string

// The kinds of entry.
const (
	PromptEntry   EntryKind = "prompt"
	AnswerEntry   EntryKind = "answer"
	ThinkingEntry EntryKind = "thinking"
	ToolEntry     EntryKind = "tool"
	DispatchEntry EntryKind = "dispatch"
	CardEntry     EntryKind = "card"
	NoticeEntry   EntryKind = "notice"
	SummaryEntry  EntryKind = "summary"
	CallEntry     EntryKind = "call"
	BoxEntry      EntryKind = "box"
	BoardEntry    EntryKind = "board"
	ProblemEntry  EntryKind = "problem"
)

// Entry is one item of a feed. A changed entry is a new pointer, so a view can
// cache by pointer.
type Entry struct {
	// Serial orders the entries of a session. A later line with the same one replaces the earlier.
	Serial int       `json:"serial"`
	Kind   EntryKind `json:"kind"`
	At     time.Time `json:"at"`
	Text   string    `json:"text,omitempty"`
	// Who is the sender of a prompt, or the worker of a dispatch or a card.
	Who     string         `json:"who,omitempty"`
	Scope   agents.Name    `json:"scope,omitempty"`
	Receipt agents.Receipt `json:"receipt,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	// Message is the one whose receipt it shows.
	Message agents.MessageID `json:"message,omitempty"`
	Card    *Card            `json:"card,omitempty"`
	Call    *Call            `json:"call,omitempty"`
	// Tone colours a box, whose title is Who.
	Tone Tone `json:"tone,omitempty"`
	// Rows is a board's, the heading first.
	Rows [][]string `json:"rows,omitempty"`
}

// Tone is whose voice a box is, or how good its news.
type Tone string

// The tones.
const (
	Plain    Tone = ""
	Coder    Tone = "coder"
	Reviewer Tone = "reviewer"
	Good     Tone = "good"
	Warning  Tone = "warning"
	Bad      Tone = "bad"
)

// Action is the kind of thing that a tool call does.
type Action string

// The actions.
const (
	Read  Action = "Read"
	Edit  Action = "Edit"
	Write Action = "Write"
	Shell Action = "Bash"
	Other Action = "Tool"
)

// ActionOf guesses from a tool's name.
func ActionOf(tool string) Action {
	has := func(words string) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(strings.ToLower(tool), word) })
	}
	switch {
	case has("mcp todo"):
	case has("bash shell command"):
		return Shell
	case has("edit replace patch change"):
		return Edit
	case has("write"):
		return Write
	case has("read grep glob search list find") || tool == "ls":
		return Read
	}
	return Other
}

// Call is a headless agent's tool call.
type Call struct {
	agents.Tool
	Action Action `json:"action"`
	// Old and New are the text that it replaces and writes.
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Output string `json:"output,omitempty"`
}

// Command is a slash command that a feed's owner takes.
type Command struct{ Name, Help string }

// Feed is a list of entries, and a board that stays under them.
type Feed struct {
	// Commands and Hint are for the box under it. They are set before it is shown.
	Commands []Command
	Hint     string

	mu      sync.Mutex
	board   *Entry
	entries []*Entry
	// streaming is the entry that output is being added to, or -1.
	streaming int
	// streamed is that entry's text, which grows without being copied for each piece.
	streamed strings.Builder
	// following has the entries whose receipts can still change.
	following map[agents.MessageID]int
	watchers  map[*chan<- struct{}]bool
	save      func(*Entry)
}

// New returns an empty feed. save, if set, takes each entry when it is whole, and again if it changes.
func New(save func(*Entry)) *Feed {
	if save == nil {
		save = func(*Entry) {}
	}
	return &Feed{save: save, streaming: -1, following: map[agents.MessageID]int{}, watchers: map[*chan<- struct{}]bool{}}
}

// Tail returns the newest n entries.
func (f *Feed) Tail(n int) []*Entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.entries[max(len(f.entries)-n, 0):])
}

// WholeSince returns the entries that were added after a time, up to one that is still being written.
func (f *Feed) WholeSince(at time.Time) []*Entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	whole := f.entries
	if f.streaming >= 0 {
		whole = whole[:f.streaming]
	}
	first := len(whole)
	for first > 0 && whole[first-1].At.After(at) {
		first--
	}
	return slices.Clone(whole[first:])
}

// Watch signals wake at each change, without ever blocking.
func (f *Feed) Watch(wake chan<- struct{}) (stop func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[&wake] = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.watchers, &wake)
	}
}

func (f *Feed) edit(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	for wake := range f.watchers {
		select {
		case *wake <- struct{}{}:
		default:
		}
	}
}

// Add appends an entry.
func (f *Feed) Add(entry Entry) {
	f.edit(func() {
		i := f.add(entry)
		f.save(f.entries[i])
	})
}

func (f *Feed) add(entry Entry) int {
	if entry.At = time.Now(); len(f.entries) > 0 {
		entry.Serial = f.entries[len(f.entries)-1].Serial + 1
	}
	f.entries = append(f.entries, &entry)
	return len(f.entries) - 1
}

// Follow appends the entry for a message, which then shows its latest receipt.
func (f *Feed) Follow(id agents.MessageID, entry Entry) {
	f.edit(func() {
		entry.Message = id
		f.following[id] = f.add(entry)
		f.save(f.entries[f.following[id]])
	})
}

// SetReceipt updates the entry of a message that is followed.
func (f *Feed) SetReceipt(id agents.MessageID, receipt agents.Receipt, reason string) {
	f.edit(func() {
		i, followed := f.following[id]
		if !followed {
			return
		}
		entry := *f.entries[i]
		entry.Receipt, entry.Reason = receipt, reason
		f.save(&entry)
		if f.entries[i] = &entry; receipt == agents.Delivered || receipt == agents.Cancelled {
			delete(f.following, id)
		}
	})
}

// Stream adds text to the entry that is being written, or begins one.
func (f *Feed) Stream(kind EntryKind, text string) {
	f.edit(func() {
		if f.streaming < 0 || f.entries[f.streaming].Kind != kind {
			f.closeStream()
			f.streaming = f.add(Entry{Kind: kind})
			f.streamed.Reset()
		}
		entry := *f.entries[f.streaming]
		f.streamed.WriteString(text)
		entry.Text = f.streamed.String()
		f.entries[f.streaming] = &entry
	})
}

// EndStream closes the entry that is being written.
func (f *Feed) EndStream() { f.edit(f.closeStream) }

func (f *Feed) closeStream() {
	if f.streaming >= 0 {
		f.save(f.entries[f.streaming])
	}
	f.streaming = -1
}

// Restore replaces all entries.
func (f *Feed) Restore(entries []*Entry) {
	f.edit(func() {
		f.entries, f.streaming = entries, -1
		clear(f.following)
		for i, entry := range entries {
			if entry.Message != "" && entry.Receipt != agents.Delivered && entry.Receipt != agents.Cancelled {
				f.following[entry.Message] = i
			}
		}
	})
}

// EndCall gives the latest call with an id its result.
func (f *Feed) EndCall(ended agents.Tool, output string) {
	f.edit(func() {
		for i, old := range slices.Backward(f.entries) {
			if old.Call != nil && old.Call.ID == ended.ID {
				entry, call := *old, *old.Call
				call.Result, call.Exit, call.Output = ended.Result, ended.Exit, output
				entry.Call, f.entries[i] = &call, &entry
				return
			}
		}
	})
}

// Pin replaces the board. With no rows there is none.
func (f *Feed) Pin(rows [][]string) {
	f.edit(func() {
		if f.board = nil; len(rows) > 0 {
			f.board = &Entry{Kind: BoardEntry, Rows: rows}
		}
	})
}

// Shown is Tail, with the board last.
func (f *Feed) Shown(n int) []*Entry {
	entries := f.Tail(n)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.board != nil {
		entries = append(entries, f.board)
	}
	return entries
}
