// Package backlog is the task list, and the file that holds it.
package backlog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/config"
	"ggboss/vt"
)

// Status is where a task stands.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Done       Status = "done"
	Blocked    Status = "blocked"
	Skipped    Status = "skipped"
)

// Finished reports whether no more is to be done.
func (s Status) Finished() bool { return s == Done || s == Skipped }

// Hold is what keeps a task that is blocked or in progress from going on.
type Hold string

// The holds.
const (
	Question Hold = "question" // the worker ended on BLOCKED
	Doubt    Hold = "doubt"    // the work is not shown to be done
	Limit    Hold = "limit"    // the worker met a usage limit
	Consent  Hold = "consent"  // the user has yet to say whether its checks may run
	Settings Hold = "settings" // config.toml does not say what its checks are
	Stopped  Hold = "stopped"  // its team stopped under it
	Unlanded Hold = "unlanded" // its lane has been sent back as often as it may
	Orphaned Hold = "orphaned" // the lane that it comes after will never land
	SetAside Hold = "set_aside"
)

const maxTitle = 200

// Task is a piece of work for one project's worker.
type Task struct {
	ID          agents.TaskID `json:"id"`
	Project     agents.Name   `json:"project"`
	Title       string        `json:"title"`
	Description string        `json:"description"`
	Status      Status        `json:"status"`
	Fresh       bool          `json:"fresh,omitempty"`
	After       agents.TaskID `json:"after,omitempty"`
	InLane
	Notes         string             `json:"notes"`
	ResultSummary string             `json:"resultSummary"`
	Evidence      *evidence.Evidence `json:"evidence"`
	FollowUps     int                `json:"followUps,omitempty"`
	Hold          Hold               `json:"heldBy,omitempty"`
	// Stage and Branch are its lane's, and Landed is the commit that has its change.
	Stage  lane.Stage `json:"stage"`
	Branch string     `json:"branch"`
	Landed string     `json:"landed"`
	// Message is the one that dispatches it, until its turn is settled.
	Message agents.MessageID `json:"message,omitempty"`
	// BoundTo is the folder that it belongs to. A task written by hand has none until it is first sent.
	BoundTo Project `json:"boundTo,omitzero"`
	// Team is the one that last dispatched it.
	Team      string `json:"team,omitempty"`
	CreatedAt string `json:"createdAt,omitempty"`
	UpdatedAt string `json:"updatedAt,omitempty"`

	// unknown has the keys that someone else has added. They are written back.
	unknown map[string]json.RawMessage
}

// InLane says whether a task gets a lane, and how. Without one it runs in its project's own folder.
type InLane struct {
	Lane  bool          `json:"lane,omitempty"`
	Model string        `json:"model,omitempty"`
	Base  string        `json:"base,omitempty"`
	With  lane.Workflow `json:"with,omitempty"`
}

func stamp() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

// Set changes the status and the notes.
func (t *Task) Set(status Status, notes string) {
	if status != t.Status {
		t.Hold, t.Message = "", ""
	}
	t.Status, t.Notes, t.UpdatedAt = status, notes, stamp()
}

// StatusText is the status, with the stage of a lane that is at work on it.
func (t *Task) StatusText() string {
	if t.Status == InProgress && t.Stage != "" {
		return string(t.Status) + ":" + string(t.Stage)
	}
	return string(t.Status)
}

// SetHeld is Set, with what the task then waits for.
func (t *Task) SetHeld(status Status, hold Hold, notes string) {
	t.Set(status, notes)
	t.Hold = hold
}

// List is the tasks, in the order that they run.
type List []Task

// Find returns the task that an id names, or begins.
func (l List) Find(id agents.TaskID) (*Task, error) {
	if i := l.Index(id); i >= 0 {
		return &l[i], nil
	}
	isMeant := func(t Task) bool { return begins(id, string(t.ID)) }
	if i := slices.IndexFunc(l, isMeant); i >= 0 && !slices.ContainsFunc(l[i+1:], isMeant) {
		return &l[i], nil
	}
	return nil, agents.Refuse("there is no task %q; see ggboss tasks", id)
}

// begins reports whether what was typed is an id in another letter case, or four characters or more of its start.
func begins(typed agents.TaskID, id string) bool {
	start, id := string(config.Word(typed)), strings.ToLower(id)
	return id == start || len(start) >= 4 && strings.HasPrefix(id, start)
}

// Index returns a task's place, or -1.
func (l List) Index(id agents.TaskID) int {
	for i := range l {
		if l[i].ID == id {
			return i
		}
	}
	return -1
}

// Awaited returns the unfinished task that a task waits for, or nil. One that was deleted holds nothing up.
func (l List) Awaited(t *Task) *Task {
	if t.After == "" {
		return nil
	}
	if i := l.Index(t.After); i >= 0 && !l[i].Status.Finished() {
		return &l[i]
	}
	return nil
}

// Where returns the tasks of a project and a status. Either may be empty, for any.
func (l List) Where(project agents.Name, status Status) List {
	return slices.DeleteFunc(slices.Clone(l), func(t Task) bool {
		return !strings.EqualFold(string(cmp.Or(project, t.Project)), string(t.Project)) || cmp.Or(status, t.Status) != t.Status
	})
}

// Open returns the tasks that are not finished.
func (l List) Open() List {
	return slices.DeleteFunc(slices.Clone(l), func(t Task) bool { return t.Status.Finished() })
}

// Add appends a new task.
func (l *List) Add(task Task) (Task, error) {
	task.ID, task.CreatedAt = agents.TaskID(agents.NewID()), stamp()
	task.Set(Pending, "")
	if err := l.Check(&task); err != nil {
		return task, err
	}
	*l = append(*l, task)
	return task, nil
}

// Check tidies a new or edited task, and says what is wrong with it.
func (l List) Check(task *Task) error {
	task.Title = strings.TrimSpace(vt.Plain(task.Title))
	switch {
	case task.Title == "" || utf8.RuneCountInString(task.Title) > maxTitle:
		return agents.Refuse("a task needs a title of up to %d characters; put the rest in its description", maxTitle)
	case len(task.Description) > agents.MaxMessage/2:
		return agents.Refuse("a description is at most 512 KiB; put it in a file and give the path")
	case task.After == "":
		return nil
	}
	awaited, err := l.Find(task.After)
	if err != nil {
		return err
	}
	task.After = awaited.ID
	for steps := 0; awaited != nil && steps <= len(l); steps, awaited = steps+1, l.Awaited(awaited) {
		if awaited.ID == task.ID {
			return agents.Refuse("%q would end up waiting for itself", task.Title)
		}
	}
	return nil
}

// Twin returns the task of a project that has a title, whatever the case.
func (l List) Twin(project Project, title string, counts func(Status) bool) *Task {
	owns := Projects{project}.Owns(project.Name)
	for i := range l {
		if t := &l[i]; owns(t) && strings.EqualFold(t.Title, strings.TrimSpace(title)) && counts(t.Status) {
			return t
		}
	}
	return nil
}

// Remove takes a task out, and returns it with the place that it had.
func (l *List) Remove(id agents.TaskID) (Task, int, error) {
	found, err := l.Find(id)
	if err != nil {
		return Task{}, 0, err
	}
	task, i := *found, l.Index(found.ID)
	*l = slices.Delete(*l, i, i+1)
	return task, i, nil
}

// Insert puts a task at a place, or as near to it as there is.
func (l *List) Insert(task Task, at int) { *l = slices.Insert(*l, max(min(at, len(*l)), 0), task) }
