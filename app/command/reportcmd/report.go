// Package reportcmd tells what has happened while the user was away.
package reportcmd

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/agents/scheduler"
	"ggboss/agents/sessions"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/lanecmd"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// Request is the report command.
type Request struct {
	Since config.Duration `default:"24h" placeholder:"D" help:"How far back to look, such as 8h. What still waits is listed whatever its age."`
}

// Kind is what an entry is about.
type Kind string

// The kinds.
const (
	TaskKind Kind = "task"
	LaneKind Kind = "lane" // one with no task
	RunKind  Kind = "run"
)

// Entry is one piece of work.
type Entry struct {
	Kind    Kind        `json:"kind"`
	ID      string      `json:"id"`
	Project agents.Name `json:"project,omitempty"`
	Title   string      `json:"title"`
	Status  string      `json:"status"`
	// Reason is why it waits or has failed, or what it came to.
	Reason string `json:"reason,omitempty"`
	// Landed is the commit that has its change.
	Landed string `json:"landed,omitempty"`
	// Base is the branch that has that commit, where that is still known.
	Base string    `json:"base,omitempty"`
	At   time.Time `json:"at,omitzero"`
	// wasThere is set if that commit is not its own.
	wasThere bool
}

// Report is the result.
type Report struct {
	Since     time.Time `json:"since"`
	Finished  []Entry   `json:"finished"`
	Waiting   []Entry   `json:"waiting"`
	Failed    []Entry   `json:"failed"`
	Running   []Entry   `json:"running"`
	Discarded []Entry   `json:"discarded"`
	// OtherRuns are those of the caller's repository that the team's log does not have, as when their team has stopped.
	OtherRuns []Entry `json:"otherRuns,omitempty"`
	// Inbox has what else waits for the user, such as an agent's own dialog.
	Inbox  []attention.Item `json:"inbox"`
	Agents []Spending       `json:"agents"`

	logBegan  time.Time
	isStopped bool
}

// Do implements Command.
func (r *Request) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	report, err := Gather(c, time.Now().Add(-r.Since.Duration))
	if err != nil {
		return nil, err
	}
	recorded, _ := runcmd.SessionStore(ctx, c).List() // ggboss sessions says what is wrong with them
	for _, session := range recorded {
		report.addOtherRun(session)
	}
	return report, nil
}

func (r *Report) addOtherRun(session sessions.Session) {
	at, _ := time.Parse(time.RFC3339, session.StartedAt) // the store has written it
	isLogged := !r.logBegan.IsZero() && !at.Before(r.logBegan.Truncate(time.Second))
	hasLanded := slices.ContainsFunc(r.Finished, func(e Entry) bool { return e.ID == config.NameFrom(session.ID) })
	if session.Kind == sessions.BossKind || at.Before(r.Since) || isLogged || hasLanded {
		return
	}
	_ = session.Load() // it is listed with no topic
	title := session.Kind + ": " + session.Topic()
	reason := "see ggboss sessions show " + session.ID
	for _, record := range slices.Backward(session.Records) {
		if record.Payload != nil {
			reason = headline(record.Payload.BestAnswer) + "; " + reason
			break
		}
	}
	r.OtherRuns = append(r.OtherRuns, Entry{Kind: RunKind, ID: session.ID, Title: title, Reason: reason, At: at})
}

func headline(answer string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(answer, "# "), "\n")
	return line
}

// Gather makes the report on the time since a moment. The team need not be running.
func Gather(c *command.Call, since time.Time) (*Report, error) {
	r := &Report{Since: since, Finished: []Entry{}, Waiting: []Entry{}, Failed: []Entry{}, Running: []Entry{}, Discarded: []Entry{}, Inbox: []attention.Item{}}
	store := backlog.Store{Home: c.Place.Home}
	if running := c.Scheduler(); running != nil {
		store = running.Store
	}
	tasks, err := store.Read()
	if err != nil {
		return nil, err
	}
	book, err := lanecmd.BookOf(c)
	if err != nil {
		return nil, err
	}
	log, err := readLog(c.Place.Log(), since)
	if err != nil {
		return nil, err
	}
	r.logBegan, r.isStopped = log.began, c.Team == nil
	if c.Team != nil {
		r.Inbox = agentcmd.Waiting(c.Team, c.Team.State(), c.Scheduler())
	}
	for i := range tasks {
		if task := &tasks[i]; task.Team == "" || task.Team == c.Place.Name {
			r.addTask(tasks, task, laneOf(book, task))
		}
	}
	lanes := slices.Concat(book.Closed, book.Open)
	for _, l := range lanes {
		r.addLane(l)
	}
	for _, run := range log.runs() {
		isForTask := func(l lane.Lane) bool { return l.Task != "" && l.Dir == run.Dir }
		if !slices.ContainsFunc(lanes, isForTask) { // the task's entry says what has come of it
			r.addRun(run)
		}
	}
	if r.isStopped {
		log.keepLosses()
	}
	r.Inbox, r.Agents = append(r.Inbox, log.losses...), log.spending()
	return r, nil
}

// take moves the inbox's items on some work into its entry, and returns what they say.
func (r *Report) take(isAbout func(attention.Item) bool) (text string) {
	for _, item := range r.Inbox {
		if isAbout(item) {
			text = cmp.Or(text, gist(item))
		}
	}
	r.Inbox = slices.DeleteFunc(r.Inbox, isAbout)
	return text
}

// gist is what an item waits for. A permission's text is a whole dialog, which may have been read while it was redrawn.
func gist(item attention.Item) string {
	switch {
	case item.Subject == "":
	case item.Kind == attention.Permission:
		return "it asks for permission: " + item.Subject
	case item.Kind == attention.Consent:
		return "ggboss asks whether it may run: " + item.Subject
	}
	return item.Text
}

// laneOf returns a task's last lane, or an empty one.
func laneOf(book lane.Book, t *backlog.Task) lane.Lane {
	l, _ := book.Find(string(t.ID))
	if l.Task != t.ID {
		return lane.Lane{}
	}
	return l
}

// remarks is what there is to know of a finished task, beside where it has landed.
func remarks(t *backlog.Task, l lane.Lane) string {
	summary := evidence.ParseSummary(t.ResultSummary)
	skipped := summary.LeftUndone()
	notes := strings.TrimPrefix(t.Notes, command.When(l.Landed != "" && !l.WasThere, scheduler.LandedText(l)))
	return strings.TrimSpace(notes + command.When(skipped != "", " Its agent skipped: "+skipped+command.When(summary.Notes != "", ". Its notes: "+summary.Notes)))
}

func (r *Report) addTask(tasks backlog.List, t *backlog.Task, l lane.Lane) {
	asked := r.take(func(item attention.Item) bool { return item.Task == t.ID })
	e := Entry{Kind: TaskKind, ID: string(t.ID), Project: t.Project, Title: t.Title, Status: t.StatusText(), Reason: cmp.Or(t.Notes, asked), Landed: t.Landed}
	e.At, _ = time.Parse(time.RFC3339, t.UpdatedAt) // a task written by hand has none
	switch awaited := tasks.Awaited(t); {
	case t.Status.Finished() && e.At.Before(r.Since):
	case t.Status == backlog.Skipped && l.Ending == lane.Discarded:
		r.Discarded = append(r.Discarded, e)
	case t.Status == backlog.Skipped:
	case t.Status == backlog.Done:
		e.Reason, e.Base, e.wasThere = remarks(t, l), command.When(t.Landed != "", l.Base), l.WasThere
		r.Finished = append(r.Finished, e)
	case t.Status == backlog.Blocked && (t.Hold == backlog.Doubt || t.Hold == backlog.Unlanded):
		r.Failed = append(r.Failed, e)
	case t.Status == backlog.InProgress && r.isStopped && t.Stage != lane.Review:
		e.Reason = hasStopped
		r.Waiting = append(r.Waiting, e)
	case t.Status == backlog.InProgress && asked == "" && t.Hold == "" && t.Stage != lane.Review:
		r.Running = append(r.Running, e)
	case t.Status == backlog.Pending && awaited != nil:
		e.Reason = "it comes after " + awaited.Title
		r.Waiting = append(r.Waiting, e)
	case t.Status == backlog.Pending:
		e.Reason = cmp.Or(e.Reason, notStarted)
		r.Waiting = append(r.Waiting, e)
	case t.Status == backlog.InProgress && t.Stage == lane.Review:
		e.Reason = strings.TrimSuffix(awaitsReview+": "+cmp.Or(l.Note, t.Notes), ": ")
		r.Waiting = append(r.Waiting, e)
	default:
		e.Reason = cmp.Or(e.Reason, asked)
		r.Waiting = append(r.Waiting, e)
	}
}

const (
	notStarted   = "it has not been started"
	awaitsReview = "it waits for your review"
	hasStopped   = "its team has stopped; run ggboss continue, and see ggboss inbox"
)

func (r *Report) addLane(l lane.Lane) {
	if l.Task != "" {
		return
	}
	asked := r.take(func(item attention.Item) bool { return item.Lane == l.ID })
	e := Entry{Kind: LaneKind, ID: string(l.Name), Project: l.Project, Title: cmp.Or(l.Title, string(l.Name)), Status: string(l.Stage), Landed: l.Landed, At: l.Since}
	switch {
	case l.Ending == lane.Discarded && !l.Since.Before(r.Since):
		e.Reason = l.Note
		r.Discarded = append(r.Discarded, e)
	case l.Landed != "" && !l.Since.Before(r.Since):
		e.Base, e.wasThere = l.Base, l.WasThere
		r.Finished = append(r.Finished, e)
	case l.Ending == "" && asked != "":
		e.Reason = cmp.Or(l.Setback, command.When(l.Stage == lane.Review, awaitsReview), asked)
		r.Waiting = append(r.Waiting, e)
	}
}

func (r *Report) addRun(run *agents.Agent) {
	asked := r.take(func(item attention.Item) bool { return item.Agent == run.Name && item.Since.Equal(run.Since) })
	e := Entry{Kind: RunKind, ID: cmp.Or(run.Session(), string(run.Name)), Title: string(run.Name), Status: string(run.State), Reason: cmp.Or(asked, run.Detail), At: run.Since}
	switch {
	case !run.State.Ended() && r.isStopped:
		e.Reason = hasStopped
		r.Waiting = append(r.Waiting, e)
	case run.State == agents.Blocked:
		r.Waiting = append(r.Waiting, e)
	case !run.State.Ended():
		r.Running = append(r.Running, e)
	case run.Since.Before(r.Since) && asked == "":
	case slices.ContainsFunc(r.Finished, func(landed Entry) bool { return landed.ID == config.NameFrom(run.Session()) }):
	case run.State == agents.Exited && run.Last != nil && run.Last.Outcome == agents.Completed:
		e.Status = "finished"
		e.Reason = headline(run.Last.Reply)
		r.Finished = append(r.Finished, e)
	default:
		r.Failed = append(r.Failed, e)
	}
}
