package boss

import (
	"slices"
	"sync"
	"time"

	"ggboss/agents"
)

// EntryKind says what a chat entry is.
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
	ProblemEntry  EntryKind = "problem"
)

// Entry is one item of the chat. A changed entry is a new pointer, so a view can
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
	Card    *Card          `json:"card,omitempty"`
}

// Chat is the conversation as the user sees it.
type Chat struct {
	mu      sync.Mutex
	entries []*Entry
	// streaming is the entry that output is being added to, or -1.
	streaming int
	// following has the entries whose receipts can still change.
	following map[agents.MessageID]int
	changed   chan struct{}
	// save takes each entry when it is whole, and again if it changes.
	save func(*Entry)
}

func newChat(save func(*Entry)) *Chat {
	return &Chat{save: save, streaming: -1, following: map[agents.MessageID]int{}, changed: make(chan struct{})}
}

// Tail returns the newest n entries.
func (c *Chat) Tail(n int) []*Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.entries[max(len(c.entries)-n, 0):])
}

// Changed returns a channel that is closed at the next change.
func (c *Chat) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

func (c *Chat) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// Add appends an entry.
func (c *Chat) Add(entry Entry) {
	c.edit(func() {
		i := c.add(entry)
		c.save(c.entries[i])
	})
}

func (c *Chat) add(entry Entry) int {
	if entry.At = time.Now(); len(c.entries) > 0 {
		entry.Serial = c.entries[len(c.entries)-1].Serial + 1
	}
	c.entries = append(c.entries, &entry)
	return len(c.entries) - 1
}

// follow appends the entry for a message, which then shows its latest receipt.
func (c *Chat) follow(id agents.MessageID, entry Entry) {
	c.edit(func() {
		c.following[id] = c.add(entry)
		c.save(c.entries[c.following[id]])
	})
}

func (c *Chat) setReceipt(id agents.MessageID, receipt agents.Receipt, reason string) {
	c.edit(func() {
		i, followed := c.following[id]
		if !followed {
			return
		}
		entry := *c.entries[i]
		entry.Receipt, entry.Reason = receipt, reason
		c.save(&entry)
		if c.entries[i] = &entry; receipt == agents.Delivered || receipt == agents.Cancelled {
			delete(c.following, id)
		}
	})
}

func (c *Chat) stream(kind EntryKind, text string) {
	c.edit(func() {
		if c.streaming < 0 || c.entries[c.streaming].Kind != kind {
			c.closeStream()
			c.streaming = c.add(Entry{Kind: kind})
		}
		entry := *c.entries[c.streaming]
		entry.Text += text
		c.entries[c.streaming] = &entry
	})
}

func (c *Chat) endStream() { c.edit(c.closeStream) }

func (c *Chat) closeStream() {
	if c.streaming >= 0 {
		c.save(c.entries[c.streaming])
	}
	c.streaming = -1
}

func (c *Chat) restore(entries []*Entry) {
	c.edit(func() {
		c.entries, c.streaming = entries, -1
		clear(c.following)
	})
}
