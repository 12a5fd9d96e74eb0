// Package agents is the team as data: agents, messages, turns, the events that
// change them, and Apply, which is the only thing that does.
package agents

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// Name names an agent within its team.
type Name string

// BossName is the boss's.
const BossName Name = "boss"

// RunID names the record of a workflow's run.
type RunID string

// LaneID names a lane, whose name may later be another's.
type LaneID string

// LaunchID tells one run of an agent's program from the next.
type LaunchID string

// Tree is the processes that carry the launch in their environment.
func (l LaunchID) Tree() proc.Tree { return proc.Tree{Mark: config.LaunchVar + "=" + string(l)} }

// NewID returns twelve random hex digits.
func NewID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

// IDOf is like NewID, but always the same for the same parts. What is asked or sent under it happens once, also across a crash.
func IDOf(parts ...any) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// State is what an agent is doing.
type State string

// The states. What cannot be observed is Unknown, never Idle.
const (
	Booting   State = "booting"
	Idle      State = "idle"
	Working   State = "working"
	Blocked   State = "blocked"
	Limited   State = "limited"
	Suspended State = "suspended"
	Wedged    State = "wedged"
	Exited    State = "exited"
	Failed    State = "failed"
	Unknown   State = "unknown"
	Running   State = "running" // a plain program, until it ends
)

// Ended reports whether the agent has no process.
func (s State) Ended() bool { return s == Exited || s == Failed }

// NeedsUser reports whether nothing moves until a person looks.
func (s State) NeedsUser() bool { return s == Blocked || s == Wedged || s == Failed }

// Kind is an agent's place in the team.
type Kind string

// The kinds. An agent hitched by hand has none.
const (
	BossKind   Kind = "boss"
	WorkerKind Kind = "worker"
	RunKind    Kind = "run" // a workflow; it has no process of its own
)

// Spec is all that is needed to launch an agent, except the environment, which
// holds keys and so is never logged.
type Spec struct {
	Name   Name     `json:"name"`
	Kind   Kind     `json:"kind,omitempty"`
	Collar string   `json:"collar,omitempty"` // empty for a plain program
	Model  string   `json:"model,omitempty"`
	Effort string   `json:"effort,omitempty"`
	Dir    string   `json:"dir"`
	Role   string   `json:"role,omitempty"`
	Yolo   bool     `json:"yolo,omitempty"`
	Args   []string `json:"args,omitempty"`
	// Folder names its own files' folder, where that is not its name, as after a renaming.
	Folder string `json:"folder,omitempty"`
	// YoloByArgs is set when it asks for no permission even without Yolo, by its arguments, its collar or the user's settings.
	YoloByArgs bool `json:"yoloByArgs,omitempty"`
	// HadYolo is set when its conversation began with Yolo, which some CLIs take up again when they resume one.
	HadYolo bool `json:"hadYolo,omitempty"`
	// StartedBy is the agent that started it, and empty for the user or ggboss.
	StartedBy Name `json:"startedBy,omitempty"`
	// Project is a worker's, where that is not its own name.
	Project Name `json:"project,omitempty"`
	// Host is the machine that it runs on, as ssh knows it. Empty is this one.
	Host string `json:"host,omitempty"`
	// Guest is set on that machine, where it runs for a team elsewhere.
	Guest bool `json:"guest,omitempty"`
	// Run is the workflow that the agent has a seat in.
	Run Name `json:"run,omitempty"`
	// Record is a run's own, by which a later server goes on with it.
	Record RunID `json:"record,omitempty"`
	// Headless runs the CLI once for each message, with no terminal.
	Headless bool `json:"headless,omitempty"`
	// Branch is set when Dir is in a worktree made for this agent.
	Branch string `json:"branch,omitempty"`
	// Checkout is the one that its worktree was made from.
	Checkout string `json:"checkout,omitempty"`
	// Lane is the one that it works in. Vars are that lane's variables, which hold no keys.
	Lane LaneID   `json:"lane,omitempty"`
	Vars []string `json:"vars,omitempty"`
	// Account says where its CLI keeps its login and its history, so that it finds them again after a reboot.
	Account Account `json:"account,omitzero"`
	// Base is the commit that its folder was on when it was started. Its diff begins there.
	Base string `json:"base,omitempty"`
	Showing
	// Shell is set while it is a CLI that the user has typed in a shell's pane.
	Shell *Shell `json:"shell,omitempty"`
	// Size holds while no client shows the pane.
	Size vt.Size `json:"size,omitzero"`
}

// Shell is the program that a pane goes back to, once the CLI with a process id has ended.
type Shell struct {
	Args []string `json:"args"`
	Dir  string   `json:"dir"`
	CLI  int      `json:"cli"`
}

// Showing is how a pane is placed in the workspace.
type Showing struct {
	// Beside is the agent that it stays with.
	Beside Name `json:"beside,omitempty"`
	// Floats is set on a pop-up.
	Floats bool    `json:"floats,omitempty"`
	Closes Closing `json:"closes,omitempty"`
}

// Closing is when a pane closes by itself. Most never do.
type Closing string

// The closings.
const (
	OnExit    Closing = "exit"
	OnSuccess Closing = "success"
)

// Account is the variable that names a CLI's own folder, as it was when the agent was hitched. Folder is "" if it was unset.
type Account struct {
	Variable string `json:"variable"`
	Folder   string `json:"folder,omitempty"`
}

// Restore returns an environment that has the account.
func (a Account) Restore(env config.Environment) config.Environment {
	if a.Folder == "" {
		return env.Without(a.Variable)
	}
	return env.With(a.Variable, a.Folder)
}

// SetYolo changes Yolo for an agent that may go on with its conversation.
func (s *Spec) SetYolo(yolo bool) {
	s.HadYolo = s.HadYolo || s.Yolo
	s.Yolo = yolo
}

// IsProgram reports whether the pane holds a plain program, which takes no messages.
func (s Spec) IsProgram() bool { return s.Collar == "" && s.Kind != RunKind }

// IsProjectWorker reports whether it is the worker in a project's own folder, and not one in a lane.
func (s Spec) IsProjectWorker() bool { return s.Kind == WorkerKind && s.Lane == "" }

// IsJudged reports whether its turns get a verdict.
func (s Spec) IsJudged() bool { return !s.Guest && (s.Kind == WorkerKind || s.Lane != "") }

// ProjectName is what a worker's project is called.
func (s Spec) ProjectName() Name { return cmp.Or(s.Project, s.Name) }

// Place is its folder, as HOST:DIR if that is on another machine.
func (s Spec) Place() string { return strings.TrimPrefix(s.Host+":", ":") + s.Dir }

// Witness is a source of knowledge about an agent.
type Witness string

// The witnesses.
const (
	ByProcess  Witness = "process"
	ByHook     Witness = "hook"
	ByStatus   Witness = "OSC 7501"
	ByTitle    Witness = "title"
	ByScreen   Witness = "screen"
	ByStream   Witness = "stream"
	ByWorkflow Witness = "workflow"
	ByWatchdog Witness = "watchdog"
	ByLink     Witness = "link"
)

// Cause is why an agent is in a state.
type Cause string

// The causes.
const (
	LoggedOut Cause = "logged_out"
	EndedWell Cause = "ended_well" // its program has exited with 0
	NoCLI     Cause = "no_cli"     // none is installed that could run it
)

// Reading is a state with its evidence.
type Reading struct {
	State   State   `json:"state"`
	Witness Witness `json:"witness"`
	// Evidence is what the witness showed.
	Evidence string `json:"evidence"`
	// Cause is set where ggboss acts on why the agent is in its state.
	Cause Cause `json:"cause,omitempty"`
	// Detail is what a person wants to read beside the state.
	Detail   string    `json:"detail,omitempty"`
	Question *Question `json:"question,omitempty"`
	// Until is when a usage limit resets, where known.
	Until time.Time `json:"until,omitzero"`
}

// Why names the witness that decided, and what it showed.
func (r Reading) Why() string {
	why := string(r.Witness) + ": " + r.Evidence
	if r.Detail != "" && r.Detail != r.Evidence {
		why += "; " + r.Detail
	}
	return why
}

// Same reports whether two readings say the same.
func (r Reading) Same(other Reading) bool {
	if (r.Question == nil) != (other.Question == nil) || r.Question != nil && r.Question.ID != other.Question.ID {
		return false
	}
	r.Question, other.Question = nil, nil
	return r == other
}

// QuestionKind is what a question is about, where its asker knows.
type QuestionKind string

// The kinds of question.
const (
	PermissionQuestion QuestionKind = "permission" // an agent wants to use a tool
	ConsentQuestion    QuestionKind = "consent"    // the answer is remembered for the repository
)

// Question is a dialog that waits for the user.
type Question struct {
	Kind QuestionKind `json:"kind,omitempty"`
	// ID changes whenever anything else does, and for each new asking.
	ID string `json:"id"`
	// Subject is the whole command or file that is asked about, if a hook gave it.
	Subject string `json:"subject,omitempty"`
	// Text is the dialog as the agent shows it.
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
}

// Usage is what a conversation has used. Zero means unknown.
type Usage struct {
	Tokens  int     `json:"tokens,omitempty"`
	Window  int     `json:"window,omitempty"`
	CostUSD float64 `json:"costUsd,omitempty"`
	// Plan is the percentage that is used of the subscription's fullest limit.
	Plan int `json:"plan,omitempty"`
}

// With returns the usage after a report, which may tell only some of it.
func (u Usage) With(told Usage) Usage {
	return Usage{cmp.Or(told.Tokens, u.Tokens), cmp.Or(told.Window, u.Window), cmp.Or(told.CostUSD, u.CostUSD), cmp.Or(told.Plan, u.Plan)}
}

// Percent is how full the context is.
func (u Usage) Percent() (percent int, known bool) {
	if u.Tokens == 0 || u.Window == 0 {
		return 0, false
	}
	return 100 * u.Tokens / u.Window, true
}

// Advice helps the user with an agent that cannot go on.
type Advice struct {
	Text string `json:"text,omitempty"`
	// Instead are the models that could take its work over.
	Instead []string `json:"instead,omitempty"`
}

// FromLimit is the sender of the message that resumes work after a usage limit.
func FromLimit() Sender { return Sender{Name: "limit", Origin: FromSystem} }

// Conversation is the CLI's own handle on an agent's history.
type Conversation struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript,omitempty"`
}

// Agent is one member of the team. Snapshots share it, so it is never changed
// in place.
type Agent struct {
	Spec
	Reading
	// Number is the agent's for as long as it is hitched. The boss has 0.
	Number int      `json:"number"`
	Launch LaunchID `json:"launch"`
	PID    int      `json:"pid,omitempty"`
	// Since is when State last changed.
	Since time.Time `json:"since"`
	// Mirrored is the last of its host's events that has been taken over.
	Mirrored int64 `json:"mirrored,omitempty"`

	Conversation Conversation `json:"conversation,omitzero"`
	// Earlier has the transcripts of the conversations that it had before.
	Earlier []string `json:"earlier,omitempty"`
	// Formerly is its name before the last renaming.
	Formerly Name `json:"formerly,omitempty"`
	// TakesOver is set from a switch to another CLI until its first turn there. Each launch meanwhile gets the handover.
	TakesOver bool `json:"takesOver,omitempty"`
	// Prompted is set once the conversation has had a turn. Before that, no CLI can resume it.
	Prompted bool  `json:"prompted,omitempty"`
	Usage    Usage `json:"usage,omitzero"`

	// Inbox has the messages that have not begun a turn, in delivery order.
	Inbox []Message `json:"inbox,omitempty"`
	// Hold is why the inbox waits.
	Hold string `json:"hold,omitempty"`
	// HeldByState is set if that is only its state, and so ends by itself.
	HeldByState bool `json:"heldByState,omitempty"`
	// Saved is the entry that has the user's uncommitted work, from before a turn until that has been looked for.
	Saved string `json:"saved,omitempty"`
	// Vanished says what the user has lost in its turns, until they have seen that.
	Vanished string `json:"vanished,omitempty"`
	// Refusals counts the resumes in a row that have met a usage limit again.
	Refusals int `json:"refusals,omitempty"`
	// Advice is what has been found out about its present state.
	Advice Advice `json:"advice,omitzero"`
	// Capped is set from when a loop of messages was stopped at this agent until its next turn.
	Capped bool `json:"capped,omitempty"`
	// Compaction is how the latest one stands.
	Compaction string `json:"compaction,omitempty"`
	Turn       *Turn  `json:"turn,omitempty"`
	Last       *Turn  `json:"last,omitempty"`
}

// IsUnfinishedRun reports whether it is a workflow that can go on.
func (a *Agent) IsUnfinishedRun() bool { return a.Record != "" && !a.State.Ended() }

// ComesBack reports whether continue brings it back. A run sees to its own seats.
func (a *Agent) ComesBack() bool {
	return a.IsUnfinishedRun() || a.Run == "" && a.Kind != RunKind && !a.Floats
}

// Session is the id under which an ended run's work is kept, or "".
func (a *Agent) Session() string {
	if a.Last == nil || !a.State.Ended() {
		return ""
	}
	return a.Last.Session
}

// IsDueToClose reports whether its pane closes by itself, now that its program has ended.
func (a *Agent) IsDueToClose() bool {
	return a.State == Exited && (a.Closes == OnExit || a.Closes == OnSuccess && a.Cause == EndedWell)
}

// Transcripts lists those of all its conversations, oldest first.
func (a *Agent) Transcripts() []string {
	if now := a.Conversation.Transcript; now != "" && !slices.Contains(a.Earlier, now) {
		return append(slices.Clone(a.Earlier), now)
	}
	return a.Earlier
}

// Typing returns the message that is being handed over, or the zero Message.
func (a *Agent) Typing() Message {
	if i := slices.IndexFunc(a.Inbox, func(m Message) bool { return m.Receipt == Typing }); i >= 0 {
		return a.Inbox[i]
	}
	return Message{}
}

// Messages are those that wait, and then those of its open turn.
func (a *Agent) Messages() []Message {
	if a.Turn == nil {
		return a.Inbox
	}
	return slices.Concat(a.Inbox, a.Turn.Messages)
}

// Carries reports whether it has a message about a task.
func (a *Agent) Carries(task TaskID) bool {
	return slices.ContainsFunc(a.Messages(), func(m Message) bool { return m.Task == task })
}

// Queued counts the messages still held here.
func (a *Agent) Queued() int {
	n := 0
	for _, m := range a.Inbox {
		if m.Receipt == Queued {
			n++
		}
	}
	return n
}

// CompactionQueued is an agent's Compaction until that has ended.
const CompactionQueued = "queued"

// TextUnseen ends the hold of a message whose paste could not be confirmed.
const TextUnseen = "the text did not show in its input box"

// WaitsFor is the hold of a message that only the agent's state keeps back.
func WaitsFor(state State) string { return "it is " + string(state) }

// Settled reports whether the agent is idle and not about to begin another turn.
func (a *Agent) Settled() bool {
	moving := func(m Message) bool {
		return m.Receipt == Typing || m.Receipt == Accepted || m.Due(time.Now()) && (a.Hold == "" || a.HeldByState)
	}
	return a.State == Idle && a.Turn == nil && !slices.ContainsFunc(a.Inbox, moving)
}

// Busy reports whether stopping the agent would cut work short.
func (a *Agent) Busy() bool {
	return a.Turn != nil || a.State == Working || a.State == Running || a.Queued() > 0 && !a.State.Ended()
}

// FromCurfew is the sender of the word that the team's curfew has passed.
func FromCurfew() Sender { return Sender{Name: "curfew", Origin: FromSystem} }
