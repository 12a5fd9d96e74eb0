// Package lane is what is kept of each lane: a worktree and a branch in which one change is made, until that has landed.
//
//	setup → coding → review → queued → landing → landed
//	           ↑        │                 │  └──→ pr → landed
//	           └────────┴─── conflict ←───┘
//
// Comments take it from review back to coding, and so does a check that fails on the base. The stage checking
// is never stored: it is shown while a turn is being judged.
package lane

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/config"
)

// Stage is how far a lane has come.
type Stage string

// The stages.
const (
	Setup    Stage = "setup"
	Coding   Stage = "coding"
	Checking Stage = "checking"
	Review   Stage = "review"
	Queued   Stage = "queued"
	Landing  Stage = "landing"
	Conflict Stage = "conflict"
	Proposed Stage = "pr"
	Landed   Stage = "landed"
)

// Merit is how far checked work may go with no person.
type Merit string

// The merits. With none, it waits for one.
const (
	// Holds is work whose verdict holds. It may become a pull request.
	Holds Merit = "holds"
	// Proven is work that ggboss has checked itself, with no test changes to look at. It may land.
	Proven Merit = "proven"
)

// Ending is why a lane is closed.
type Ending string

// The endings.
const (
	HasLanded Ending = "landed"
	Discarded Ending = "discarded"
	// Empty is a task that was done with no change.
	Empty Ending = "empty"
	// LetGo leaves its worktree and its branch, if those are there, to the user.
	LetGo Ending = "let go"
)

// Workflow is what may take the place of a lane's one agent.
type Workflow string

// The workflows.
const (
	Pair    Workflow = "pair"
	Oneshot Workflow = "oneshot"
	Fusion  Workflow = "fusion"
)

// Lane is one of them. A run's result that is on its way to the base is a lane with no folder.
type Lane struct {
	// ID is also the run that its worktree belongs to.
	ID      agents.LaneID `json:"id"`
	Name    agents.Name   `json:"name"`
	Task    agents.TaskID `json:"task,omitempty"`
	Project agents.Name   `json:"project"`
	// Root is the project's folder, on Host.
	Host   string    `json:"host,omitempty"`
	Root   string    `json:"root"`
	Opened time.Time `json:"opened"`
	Folder
	Change

	Stage Stage     `json:"stage"`
	Since time.Time `json:"since"`
	// Note is what the user should know of it now, and Card the evidence of its work.
	Note  string `json:"note,omitempty"`
	Card  string `json:"card,omitempty"`
	Merit Merit  `json:"merit,omitempty"`
	// IsSetAside keeps it out of the inbox until it next moves.
	IsSetAside bool `json:"setAside,omitempty"`
	// Awaits has the commands that it cannot go on without the user's consent to.
	Awaits []string `json:"awaits,omitempty"`
	// OfWorkflow is set on the result of a workflow that began at Fork, and so had consent to the checks there.
	OfWorkflow bool `json:"ofWorkflow,omitempty"`

	Worker
	// Ticket is its place in the queue. It keeps that when it is sent back.
	Ticket Ticket `json:"ticket,omitzero"`
	// LastAsker is the last command that has queued it, which a crash may repeat.
	LastAsker agents.MessageID `json:"lastAsker,omitempty"`
	// Returns counts how often it was sent back, and Setback is why it last left the queue.
	Returns int    `json:"returns,omitempty"`
	Setback string `json:"setback,omitempty"`
	// Behind is a commit of the base that must be merged before its agent goes on.
	Behind  string  `json:"behind,omitempty"`
	Request Request `json:"request,omitzero"`
	// Landed is the commit on the base that has its change.
	Landed string `json:"landed,omitempty"`
	// WasThere is set if that commit is not its own, since the base had the change already.
	WasThere bool   `json:"wasThere,omitempty"`
	Ending   Ending `json:"ending,omitempty"`
}

// Folder is its worktree.
type Folder struct {
	// Checkout is the top of the user's own, and Dir the worktree's folder that matches the project's.
	Checkout string `json:"checkout,omitempty"`
	Dir      string `json:"dir,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// Base is the branch that it lands on.
	Base string `json:"base,omitempty"`
	// Forks are the commits of the base that it began at or has merged, oldest first.
	Forks []string `json:"forks,omitempty"`
	// Contest is the conflict that it was last sent back with.
	Contest Contest `json:"contest,omitzero"`
	// Settings are digests of the git settings for landing, from before any open lane began. Accepted changes clear them.
	Settings map[string]string `json:"settings,omitempty"`
	Port     int               `json:"port,omitempty"`
	// Vars are added to its agent's environment.
	Vars []string `json:"vars,omitempty"`
}

// Contest is a conflict in some files, between two commits that have come from a third.
type Contest struct {
	From  string   `json:"from"`
	Own   string   `json:"own"`
	Base  string   `json:"base"`
	Files []string `json:"files"`
}

// Change is its work, as that was last seen.
type Change struct {
	// Fork and Commit are the ends of its diff.
	Fork   string `json:"fork,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Tree is what was judged.
	Tree string `json:"tree,omitempty"`
	// HasNewSettings is set if git's settings were not those of the lane's folder when it was judged.
	HasNewSettings bool `json:"newSettings,omitempty"`
	// Title is the task's, and Message what its agent has proposed for the commit.
	Title   string `json:"title,omitempty"`
	Message string `json:"message,omitempty"`
}

// Worker is who works in it. An agent is launched whenever it has something to say and none is there.
type Worker struct {
	// Dispatch is the message id of the last dispatch of its task.
	Dispatch agents.MessageID `json:"dispatch,omitempty"`
	Outbox   []agents.Message `json:"outbox,omitempty"`
	// Conversation is that of its last agent, which ran on Model.
	Conversation agents.Conversation `json:"conversation,omitzero"`
	Model        collar.Choice       `json:"model,omitzero"`
	HadYolo      bool                `json:"hadYolo,omitempty"`
	// Run is the workflow that is to bring its work, until that is in the folder.
	Run          agents.RunID `json:"run,omitempty"`
	IsRunStarted bool         `json:"runStarted,omitempty"`
	// Told has an id for each thing that its agent must be told only once.
	Told []string `json:"told,omitempty"`
}

// Ticket is a wish to land.
type Ticket struct {
	Since time.Time `json:"since"`
	// Asker is the id of the user's command, or "" if nobody has looked.
	Asker     agents.MessageID `json:"asker,omitempty"`
	AsRequest bool             `json:"asRequest,omitempty"`
	// IsWaiting is set while the user's checkout is in its way.
	IsWaiting bool `json:"waiting,omitempty"`
}

// Request is its pull request. Pushed is the commit there, which was made of Tree.
type Request struct {
	URL    string `json:"url,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	Tree   string `json:"tree,omitempty"`
}

// Enter moves it to a stage.
func (l *Lane) Enter(stage Stage, note string) {
	if stage != l.Stage {
		l.Since = time.Now()
	}
	l.Stage, l.Note, l.Awaits = stage, note, nil
	l.Ticket.IsWaiting, l.IsSetAside = false, false
}

// IsQueued reports whether it is in the queue, or at its head.
func (l *Lane) IsQueued() bool { return l.Stage == Queued || l.Stage == Landing }

// HasFolder is false for a run's result.
func (l *Lane) HasFolder() bool { return l.Dir != "" || l.Commit == "" }

// Place is its project's folder, as HOST:DIR if that is on another machine.
func (l *Lane) Place() string { return agents.Spec{Host: l.Host, Dir: l.Root}.Place() }

// Repository tells its queue from others.
func (l *Lane) Repository() string { return l.Host + ":" + l.Checkout }

// IsTold reports whether its agent has been told something.
func (l *Lane) IsTold(id string) bool { return slices.Contains(l.Told, id) }

// NameOf makes a lane's name of the first words of a title. The list of agents has little room.
func NameOf(title string) agents.Name {
	const longest = 14
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var name []rune
	for _, word := range strings.FieldsFunc(strings.ToLower(title), isBreak) {
		longer := []rune(strings.TrimPrefix(string(name)+"-"+word, "-"))
		if slices.Contains([]string{"a", "an", "the"}, word) {
			continue
		}
		if len(longer) > longest && len(name) > 0 {
			break
		}
		name = longer[:min(len(longer), longest)]
	}
	if len(name) == 0 {
		return "lane"
	}
	return agents.Name(config.NameFrom(string(name)))
}

// IDOf makes a new id, which is fit for a branch's name.
func IDOf(name agents.Name) agents.LaneID {
	return agents.LaneID(strings.ReplaceAll(string(name), ".", "-") + "-" + agents.NewID()[:6])
}

// Clash is a conflict that is foreseen. With is a lane's name, or the base branch.
type Clash struct {
	With  string   `json:"with"`
	Files []string `json:"files"`
	// Lane is that lane's id.
	Lane agents.LaneID `json:"lane,omitempty"`
}

// Outlook is how a lane stands to its base and to the others.
type Outlook struct {
	Ahead     int     `json:"ahead"`
	Behind    int     `json:"behind"`
	Conflicts []Clash `json:"conflicts"`
	// Snapshot is the tree of its folder that this was worked out from.
	Snapshot string `json:"snapshot,omitempty"`
	// IsGone is set if neither its folder nor its branch is left.
	IsGone bool `json:"gone,omitempty"`
}
