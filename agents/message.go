package agents

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"ggboss/vt"
)

// MaxMessage is the longest text of a message, in bytes.
const MaxMessage = 1 << 20

// MessageID names a message, in receipts and in its envelope.
type MessageID string

// TaskID names a task of the backlog.
type TaskID string

// Receipt is how far a message has come.
type Receipt string

// The receipts.
const (
	Queued Receipt = "queued" // held here
	// Typing is logged before the first key. It is never reported: it ends in one of the next three.
	Typing     Receipt = "typing"
	Accepted   Receipt = "accepted"   // in the CLI's own queue
	Delivered  Receipt = "delivered"  // the CLI showed that it began a turn
	Unverified Receipt = "unverified" // keys may have landed; never typed again
	Cancelled  Receipt = "cancelled"
)

// Origin is how a sender is known.
type Origin string

// The origins.
const (
	FromAgent    Origin = "agent"         // the call came from that agent's launch
	FromUser     Origin = "user"          // typed in the workspace
	SelfDeclared Origin = "self-declared" // a shell outside the team
	FromSystem   Origin = "ggboss"
)

// Sender is who a message is from.
type Sender struct {
	Name   string `json:"name"`
	Origin Origin `json:"origin"`
}

// FromBoss is the boss as a sender.
func FromBoss() Sender { return Sender{Name: string(BossName), Origin: FromAgent} }

// String is the sender in an envelope. No agent's name has a colon, so none can
// pass for another origin.
func (s Sender) String() string {
	switch s.Origin {
	case FromAgent:
		return s.Name
	case FromUser:
		return "user:workspace"
	}
	return string(s.Origin) + ":" + s.Name
}

// Priority orders an inbox. Within one priority, messages keep their order.
type Priority int

// The priorities.
const (
	Ahead  Priority = -1 // the reason for an interrupt; the note after a compaction
	Normal Priority = 0
	Behind Priority = 1 // events for the boss, which wait for the user's own words
)

// Message is text on its way to an agent.
type Message struct {
	ID       MessageID `json:"id"`
	From     Sender    `json:"from"`
	Text     string    `json:"text"`
	Priority Priority  `json:"priority,omitempty"`
	// Now hands the message to the CLI even in mid-turn.
	Now bool `json:"now,omitempty"`
	// Fresh starts a new conversation first.
	Fresh bool `json:"fresh,omitempty"`
	// Compact compacts the conversation first. Text, if any, follows once that is confirmed.
	Compact bool `json:"compact,omitempty"`
	// Scope is the one project that the user's request allows, or empty for all.
	Scope Name `json:"scope,omitempty"`
	// Hops counts the messages between agents that led to this one.
	Hops int `json:"hops,omitempty"`
	// Task is the one that the message is about.
	Task TaskID `json:"task,omitempty"`
	// About is the project that an event for the boss tells of.
	About Name `json:"about,omitempty"`
	// Continues is set when it follows up earlier work, whose evidence then still counts.
	Continues bool `json:"continues,omitempty"`
	// Job is how a headless agent is to take the message.
	Job *Job `json:"job,omitempty"`
	// NotBefore schedules the message. Others pass it until then.
	NotBefore time.Time `json:"notBefore,omitzero"`

	Receipt Receipt `json:"receipt,omitempty"`
}

// Job is one run of a headless CLI.
type Job struct {
	Dir string `json:"dir"`
	// Without Writes, the CLI's own means keep it from changing anything.
	Writes bool `json:"writes,omitempty"`
	// Unattended denies each permission request at once, since nobody is there to answer it.
	Unattended bool `json:"unattended,omitempty"`
	// Fork is a conversation to speak from. It is left as it is.
	Fork Conversation `json:"fork,omitzero"`
	// Silence ends a CLI that prints nothing for so long. Zero is never.
	Silence time.Duration `json:"silence,omitempty"`
	// Env may hold keys, so it is not logged.
	Env []string `json:"-"`
}

// Compiled on first use, since every command pays for a package's start-up.
var (
	tagLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[\[［〔【⟦]([\s\p{Z}\p{Cf}]*/?[\s\p{Z}\p{Cf}]*g\p{Cf}*a\p{Cf}*n\p{Cf}*g[\s\p{Z}\p{Cf}]*[:：])`)
	})
	opener = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[gang:[^\s#\]]+#([0-9a-f]{12})\]`) })
)

// Opener is the tag before the body.
func (m Message) Opener() string { return "[gang:" + m.From.String() + "#" + string(m.ID) + "]" }

// Closer is the tag after the body.
func (m Message) Closer() string { return "[/" + m.Opener()[1:] }

// Envelope wraps a body so that it says who sent it and cannot say otherwise.
// The tags also keep a CLI from reading its first or last characters as a command.
func (m Message) Envelope(body string) string {
	body = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body)
	return m.Opener() + " " + tagLike().ReplaceAllString(vt.PlainLines(body), "($1") + " " + m.Closer()
}

// EnvelopesIn returns the ids of the messages in a prompt that a CLI reported.
func EnvelopesIn(prompt string) []MessageID {
	var ids []MessageID
	for _, match := range opener().FindAllStringSubmatch(prompt, -1) {
		ids = append(ids, MessageID(match[1]))
	}
	return ids
}

// Due reports whether the message is held here and its time has come.
func (m Message) Due(now time.Time) bool { return m.Receipt == Queued && !now.Before(m.NotBefore) }

// Schedule is why a scheduled message waits.
func (m Message) Schedule() string {
	return "scheduled for " + m.NotBefore.Local().Format("Jan 2 15:04:05")
}
