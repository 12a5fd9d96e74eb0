// Package attention is the one list of all that waits for the user. The inbox, the top line,
// the window's title and the key for the next agent all read it, so they cannot disagree.
package attention

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
)

// Kind is what an item waits for.
type Kind string

// The kinds.
const (
	Permission Kind = "permission" // an agent's own dialog
	Consent    Kind = "consent"    // whether ggboss may run a repository's checks
	Question   Kind = "question"
	Check      Kind = "check"    // work that is not shown to be done
	Review     Kind = "review"   // a lane's checked work
	Conflict   Kind = "conflict" // a lane that cannot land as things are
	Limit      Kind = "limit"
	Exited     Kind = "exited"
	Login      Kind = "login"
)

// Act is what a choice does.
type Act uint8

// The acts. Those up to Close are on an agent, and the rest are the scheduler's to carry out.
const (
	Pick Act = iota // the choice of that number in the agent's own dialog
	Resume
	Acknowledge // that work has vanished
	Interrupt
	LogIn
	Switch
	Close

	Allow
	Deny
	Retry
	Recheck
	Accept
	Skip
	Dismiss
	Land
	Propose
	Discard
)

// Choice is one answer that an item offers.
type Choice struct {
	Label string
	Act   Act
	// Model is the one to Switch to.
	Model string
}

// MarshalText makes a choice its label in JSON.
func (c Choice) MarshalText() ([]byte, error) { return []byte(c.Label), nil }

// UnmarshalText reads a label.
func (c *Choice) UnmarshalText(text []byte) error {
	c.Label = string(text)
	return nil
}

// ID names an item. It changes whenever the question does, so an answer cannot reach another.
type ID string

// IDOf makes an id of all that tells one asking from the next.
func IDOf(parts ...any) ID {
	return ID(fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, parts...))))
}

// Item is one thing that waits for the user.
type Item struct {
	ID    ID            `json:"id"`
	Kind  Kind          `json:"kind"`
	Agent agents.Name   `json:"agent"`
	Task  agents.TaskID `json:"task"`
	// Subject is what it is about, such as a command or a task's title.
	Subject string   `json:"subject,omitempty"`
	Text    string   `json:"text"`
	Choices []Choice `json:"choices"`
	// TakesText is set if it can be answered in words.
	TakesText bool      `json:"takesText"`
	Since     time.Time `json:"since"`

	// Dialog is the id of the agent's own question, for Pick.
	Dialog string `json:"-"`
	// Lane is the one that it is about, if any.
	Lane agents.LaneID `json:"-"`
	// ShowsScreen is set if the end of the agent's screen belongs to the text.
	ShowsScreen bool `json:"-"`
	// OfBacklog is set on the items that the scheduler has raised, and so answers.
	OfBacklog bool `json:"-"`
}

// List returns what the team's agents wait for, together with the backlog's items, oldest first.
func List(team agents.Team, ofBacklog []Item) []Item {
	items := append([]Item{}, ofBacklog...)
	for _, agent := range team.Agents {
		if item, waits := ofAgent(agent); waits {
			items = append(items, item)
		}
		if holdsUpRun(team, agent) {
			items = append(items, interrupted(agent))
		}
		if agent.Vanished != "" {
			items = append(items, Vanished(agent))
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return a.Since.Compare(b.Since) })
	return items
}

// holdsUpRun is true for a run's agent in a pane whose turn the user has ended. The run then waits for their next turn with it.
func holdsUpRun(team agents.Team, a *agents.Agent) bool {
	if a.Run == "" || a.Headless || a.State != agents.Idle || a.Turn != nil || a.Last == nil || a.Last.Outcome != agents.Interrupted || len(a.Inbox) > 0 {
		return false
	}
	run := team.Agent(a.Run)
	return run != nil && run.State == agents.Working
}

func interrupted(a *agents.Agent) Item {
	return Item{
		ID: IDOf(a.Name, a.Last.Ended.UnixNano()), Kind: Question, Agent: a.Name, Choices: []Choice{}, TakesText: true, Since: a.Last.Ended,
		Text: fmt.Sprintf("Its turn was interrupted, or a request of its was denied. %s waits until you tell it how to go on.", a.Run),
	}
}

// Vanished is the warning of work that the user has lost in an agent's turns.
func Vanished(a *agents.Agent) Item {
	item := Item{ID: IDOf(a.Name, a.Vanished), Kind: Check, Agent: a.Name, Text: a.Vanished, Choices: []Choice{{Label: "I have seen this", Act: Acknowledge}}, Since: a.Since}
	if a.Last != nil {
		item.Since = a.Last.Ended
	}
	return item
}

func ofAgent(a *agents.Agent) (item Item, waits bool) {
	item = Item{Agent: a.Name, Text: cmp.Or(a.Detail, a.Evidence), Choices: []Choice{}, Since: a.Since}
	if a.Turn != nil {
		item.Task = a.Turn.Cause().Task
	}
	switch {
	case a.Cause == agents.LoggedOut:
		if item.Kind = Login; a.Run == "" {
			item.Choices = []Choice{{Label: "Log in", Act: LogIn}, {Label: "I have logged in; start it again", Act: Resume}}
		}
	case a.State == agents.Blocked && a.Kind == agents.RunKind:
		item.Kind, item.TakesText = Question, a.Question == nil || len(a.Question.Choices) == 0
	case a.State == agents.Blocked:
		item.Kind = Permission
	case a.State == agents.Wedged:
		item.Kind, item.Choices = Question, []Choice{{Label: "Interrupt its turn", Act: Interrupt}}
	case a.State == agents.Limited:
		item.Kind, item.Choices = Limit, []Choice{{Label: "Resume it now", Act: Resume}}
		for _, model := range a.Advice.Instead {
			item.Choices = append(item.Choices, Choice{Label: "Switch it to " + model + ", with its work", Act: Switch, Model: model})
		}
	case a.State == agents.Unknown && a.Witness != agents.ByLink && a.Queued() > 0:
		item.Kind, item.Subject, item.ShowsScreen = Question, "A message waits, and its pane cannot be read", true
	case a.Queued() > 0 && strings.HasSuffix(a.Hold, agents.TextUnseen) && !a.State.Ended():
		item.Kind, item.Subject, item.Text, item.ShowsScreen = Question, "A message cannot be typed into its pane", a.Hold, true
	case a.State == agents.Failed && a.Kind == agents.RunKind:
		item.Kind = Exited
	case a.State == agents.Failed, a.State == agents.Exited && a.Kind == agents.WorkerKind:
		item.Kind, item.Choices = Exited, []Choice{{Label: "Start it again", Act: Resume}}
	case a.State == agents.Exited && a.Cause != agents.EndedWell && a.Run == "" && a.Kind == "" && !a.IsDueToClose():
		item.Kind, item.Choices = Exited, []Choice{{Label: "Start it again", Act: Resume}, {Label: "Close its pane", Act: Close}}
		item.Subject, item.ShowsScreen = "It has ended with "+a.Detail, true
	default:
		return item, false
	}
	if q := a.Question; q != nil && a.State == agents.Blocked {
		item.Dialog, item.Subject, item.Text = q.ID, q.Subject, q.Text
		switch q.Kind {
		case agents.PermissionQuestion:
			item.Kind = Permission
		case agents.ConsentQuestion:
			item.Kind = Consent
		}
		for _, label := range q.Choices {
			item.Choices = append(item.Choices, Choice{Label: label, Act: Pick})
		}
	}
	item.Text = strings.TrimSpace(item.Text + "\n" + a.Advice.Text)
	item.ID = IDOf(a.Name, a.State, a.Since.UnixNano(), item.Dialog)
	return item, true
}

// IsUrgent is false for a limit, which passes by itself.
func (i Item) IsUrgent() bool { return i.Kind != Limit }

// Urgent returns the items that are.
func Urgent(items []Item) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !item.IsUrgent() })
}

// Agents returns those that the items are about, each once, longest waiting first.
func Agents(items []Item) (names []agents.Name) {
	for _, item := range items {
		if !slices.Contains(names, item.Agent) {
			names = append(names, item.Agent)
		}
	}
	return names
}

// Find returns the item with an id.
func Find(items []Item, id ID) (Item, error) {
	if i := slices.IndexFunc(items, func(item Item) bool { return item.ID == id }); i >= 0 {
		return items[i], nil
	}
	return Item{}, agents.Refuse("the item %q has been answered or has changed; see ggboss inbox", id)
}

// Choose returns a choice by its number, which counts from 1.
func (i Item) Choose(number int) (Choice, error) {
	switch {
	case number >= 1 && number <= len(i.Choices):
		return i.Choices[number-1], nil
	case len(i.Choices) > 0:
		return Choice{}, agents.Refuse("there is no choice %d; pick from 1 to %d", number, len(i.Choices))
	case i.TakesText:
		return Choice{}, agents.Refuse("this one has no choices; answer it with --text")
	}
	return Choice{}, agents.Refuse("this one is answered in its own pane; run ggboss attach --focus %s", i.Agent)
}
