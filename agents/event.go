package agents

import "time"

// EventType says what happened.
type EventType string

// The event types. docs/files.md lists the fields of each.
const (
	TeamStarted   EventType = "team_started"
	TeamStopped   EventType = "team_stopped"
	TeamState     EventType = "team_state" // the whole state, so that no reader need go further back
	PaceSet       EventType = "pace_set"
	AgentHitched  EventType = "agent_hitched"
	AgentChanged  EventType = "agent_changed"
	AgentLaunched EventType = "agent_launched"
	AgentSpawned  EventType = "agent_spawned"
	AgentDropped  EventType = "agent_dropped"
	AgentRenamed  EventType = "agent_renamed" // Source has the old name

	StateChanged      EventType = "state_changed"
	ConversationKnown EventType = "conversation_known"
	UsageRead         EventType = "usage_read"

	TurnStarted EventType = "turn_started"
	ToolStarted EventType = "tool_started"
	ToolEnded   EventType = "tool_ended"
	TurnEnded   EventType = "turn_ended"

	MessageQueued     EventType = "message_queued"
	MessageHeld       EventType = "message_held"
	MessageTyping     EventType = "message_typing"
	MessageAccepted   EventType = "message_accepted"
	MessageDelivered  EventType = "message_delivered"
	MessageUnverified EventType = "message_unverified"
	MessageCancelled  EventType = "message_cancelled"

	InterruptRequested EventType = "interrupt_requested"
	Compacted          EventType = "compacted"
	CompactionFailed   EventType = "compaction_failed"
	QuestionAnswered   EventType = "question_answered"
	LoopCapped         EventType = "loop_capped"
	WorkSaved          EventType = "work_saved" // Source has the entry
	WorkVanished       EventType = "work_vanished"
	Advised            EventType = "advised"
	TaskScheduled      EventType = "task_scheduled"
	Tick               EventType = "tick"
)

// EventTypes lists them all.
func EventTypes() []EventType {
	return []EventType{
		TeamStarted, TeamStopped, TeamState, PaceSet, AgentHitched, AgentChanged, AgentLaunched, AgentSpawned, AgentDropped, AgentRenamed,
		StateChanged, ConversationKnown, UsageRead, TurnStarted, ToolStarted, ToolEnded, TurnEnded,
		MessageQueued, MessageHeld, MessageTyping, MessageAccepted, MessageDelivered, MessageUnverified, MessageCancelled,
		InterruptRequested, Compacted, CompactionFailed, QuestionAnswered, LoopCapped, WorkSaved, WorkVanished, Advised, TaskScheduled, Tick,
	}
}

// Event is one line of the log. Each type uses a few of the fields.
type Event struct {
	Version int       `json:"v"`
	Type    EventType `json:"type"`
	At      time.Time `json:"at"`
	// Serial counts a team's events from its start.
	Serial int64 `json:"n,omitempty"`
	Agent  Name  `json:"agent,omitempty"`
	// Mirrors is the serial that the event has on the agent's own host.
	Mirrors int64 `json:"mirrors,omitempty"`

	Spec         *Spec         `json:"spec,omitempty"`
	Launch       LaunchID      `json:"launch,omitempty"`
	PID          int           `json:"pid,omitempty"`
	Number       int           `json:"number,omitempty"`
	Fresh        bool          `json:"fresh,omitempty"`
	Prompted     bool          `json:"prompted,omitempty"`
	Reading      *Reading      `json:"reading,omitempty"`
	Conversation *Conversation `json:"conversation,omitempty"`
	Usage        *Usage        `json:"usage,omitempty"`
	Advice       *Advice       `json:"advice,omitempty"`
	Tool         *Tool         `json:"tool,omitempty"`
	Ending       *Ending       `json:"ending,omitempty"`
	Message      *Message      `json:"message,omitempty"`
	ID           MessageID     `json:"id,omitempty"`
	Task         TaskID        `json:"task,omitempty"`
	Reason       string        `json:"reason,omitempty"`
	// ByState is set on a hold whose reason is only the agent's state.
	ByState bool     `json:"byState,omitempty"`
	Source  string   `json:"source,omitempty"`
	Agents  []*Agent `json:"agents,omitempty"`
	Pace    Pace     `json:"pace,omitzero"`
	// Recent are the messages last taken, so that one sent again after a crash is known.
	Recent []MessageID `json:"recent,omitempty"`
}

// Receipt returns the receipt that a message's event gives it, if it gives one.
func (e Event) Receipt() (receipt Receipt, gives bool) {
	switch e.Type {
	case MessageHeld:
		return Queued, true
	case MessageTyping:
		return Typing, true
	case MessageAccepted:
		return Accepted, true
	case MessageDelivered:
		return Delivered, true
	case MessageUnverified:
		return Unverified, true
	case MessageCancelled:
		return Cancelled, true
	default:
		return "", false
	}
}
