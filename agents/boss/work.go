package boss

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/consent"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
)

const (
	// mostWorks is how many of a worker's unfinished tasks keep their base, and mostTools how many calls each.
	mostWorks, mostTools = 8, 1000
	saveTime             = 2 * time.Minute
)

// work is a task, or some talk outside the backlog, with all of its turns. It is guarded by Boss.mu.
// The keeper holds it too, so fields are only ever added.
type work struct {
	Task  agents.TaskID
	Began time.Time
	Start evidence.Start
	// Asked is set if the boss or the backlog has asked for it.
	Asked bool
	Guard guard
	Tools []agents.Tool
	// Turn is its latest, and Seen the evidence of that.
	Turn    *agents.Turn
	Seen    *evidence.Evidence
	Earlier evidence.Earlier
	// Waits is set if that verdict hangs on the user's consent or settings.
	Waits bool
	// FollowUps are counted here if it has no task.
	FollowUps int
}

// guard is the entry that has the user's uncommitted work, or why there is none.
type guard struct{ Saved, Failure string }

// workOf returns a task's work, or nil. The work of no task is the latest talk.
func (r *record) workOf(task agents.TaskID) *work {
	if i := slices.IndexFunc(r.works, func(w *work) bool { return w.Task == task }); i >= 0 {
		return r.works[i]
	}
	return nil
}

func (r *record) latest() *work {
	if len(r.works) == 0 {
		return &work{Start: evidence.Start{NoBase: "its folder had not been looked at"}}
	}
	return r.works[len(r.works)-1]
}

// turnTo makes some work the latest, in place of any other of its task.
func (r *record) turnTo(w *work) {
	r.works = slices.DeleteFunc(r.works, func(other *work) bool { return other.Task == w.Task })
	r.works = append(r.works[max(len(r.works)-mostWorks+1, 0):], w)
}

// leftAs reports whether a folder is as the work's last turn left it.
func (w *work) leftAs(now evidence.Start) bool {
	if w.Seen == nil {
		return now.Base.Tree == w.Start.Base.Tree
	}
	return now.Base.Tree == w.Seen.Tree
}

// add takes in a turn's calls, once.
func (w *work) add(turn *agents.Turn) {
	if w.Turn == nil || !w.Turn.Ended.Equal(turn.Ended) {
		w.Tools = slices.Concat(w.Tools[max(len(w.Tools)-mostTools, 0):], turn.Tools)
	}
	w.Turn = turn
}

func (b *Boss) folder(worker agents.Name) evidence.Folder {
	return b.team.Folder(worker, b.settings().Env)
}

func (b *Boss) look(worker agents.Name) evidence.Start {
	ctx, cancel := context.WithTimeout(b.team.Context(), 2*evidence.SnapshotTime) // a host may be out of reach
	defer cancel()
	return b.folder(worker).Begin(ctx)
}

// protect saves the user's uncommitted work in a worker's folder.
func (b *Boss) protect(worker agents.Spec) guard {
	if worker.Collar == "" { // the user's own shell
		return guard{}
	}
	ctx, cancel := context.WithTimeout(b.team.Context(), saveTime)
	defer cancel()
	saved, err := b.folder(worker.Name).Protect(ctx, fmt.Sprintf("before the worker %s worked here", worker.Name))
	if err != nil {
		return guard{Failure: "Your uncommitted work was not saved first: " + err.Error()}
	}
	return guard{Saved: saved}
}

// prepare notes how a worker's folder stands and saves the user's work there, before a message is typed.
// The zero message stands for the worker's start.
func (b *Boss) prepare(worker agents.Spec, message agents.Message) {
	asked := message.From == fromBoss() || message.From == fromBacklog()
	w := &work{Task: message.Task, Asked: asked, Began: time.Now().Add(-20 * time.Millisecond)} // files are stamped by a coarser clock
	w.Start = b.look(worker.Name)
	b.mu.Lock()
	r := b.of(worker.Name)
	earlier := r.workOf(message.Task)
	undisturbed := earlier != nil && earlier == r.latest() && earlier.leftAs(w.Start)
	if undisturbed {
		w.Guard = earlier.Guard
	}
	b.mu.Unlock()
	if !undisturbed || !message.Continues || w.Guard.Failure != "" {
		w.Guard = b.protect(worker)
	}
	repository := consent.Of(b.team.Context(), worker.Place(), b.settings().Env)
	inherited := b.earlierOf(message)

	b.mu.Lock()
	r.repository = repository
	switch {
	case message.ID == "" && len(r.works) > 0: // a message has overtaken its start
		w = r.latest()
	case earlier != nil && message.Continues:
		earlier.Guard, earlier.Asked = w.Guard, earlier.Asked || asked
		w = earlier
	case undisturbed && w.Task != "" && w.Start.NoBase == "" && earlier.Start.NoBase == "":
		// A task that is run again keeps its base, or its first try could set the check for its second.
		w.Start, w.Began, w.Seen = earlier.Start, earlier.Began, earlier.Seen
	default:
		w.Earlier = inherited
	}
	r.turnTo(w)
	b.mu.Unlock()
	b.remember()
	b.team.Go("reviewing the checks", func(context.Context) { b.review() })
}

// earlierOf is what the backlog knows of a task that a message takes up again.
func (b *Boss) earlierOf(message agents.Message) (earlier evidence.Earlier) {
	task, known := b.Plan.task(message.Task)
	if !known || task.Evidence == nil {
		return earlier
	}
	earlier.Doubted, earlier.Files = !task.Evidence.Holds(), git.Paths(task.Evidence.Files)
	if summary := evidence.ParseSummary(task.ResultSummary); message.Continues && summary.Status != evidence.Info {
		earlier.Claim = summary
	}
	return earlier
}

// protectLater is for a turn that the user has begun in the worker's pane. It is called under the team's lock.
func (b *Boss) protectLater(worker *agents.Agent) {
	saved := make(chan guard, 1)
	b.team.Go("saving uncommitted work", func(context.Context) {
		defer close(saved)
		now := b.look(worker.Name)
		b.mu.Lock()
		last := *b.of(worker.Name).latest()
		b.mu.Unlock()
		if last.leftAs(now) && last.Guard.Failure == "" {
			saved <- last.Guard
		} else {
			saved <- b.protect(worker.Spec)
		}
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inTurn(worker.Name, func(context.Context) {
		g := <-saved
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, w := range b.of(worker.Name).works { // which of them the turn is about is not yet known
			w.Guard = g
		}
	})
}

// credit returns the work that a worker's last turn was about. The caller holds b.mu.
//
// A message says which task it is about. A turn with no such message counts for a task only if its
// answer names that task, or if it was typed in the pane and can only be the answer to that task's question.
func (r *record) credit(turn *agents.Turn, tasks backlog.List) *work {
	var id agents.TaskID
	status := evidence.ParseSummary(turn.Reply).Status
	concludes := turn.Outcome == agents.Completed && status != "" && status != evidence.Info
	if i := slices.IndexFunc(turn.Messages, func(m agents.Message) bool { return m.Task != "" }); i >= 0 {
		id = turn.Messages[i].Task
	} else if concludes {
		id = r.takenUp(turn, tasks)
	}
	if asking := r.workOf(r.asking); r.asking != "" && asking != nil && id == "" && len(turn.Messages) == 0 {
		asking.Tools = slices.Concat(asking.Tools, turn.Tools) // the talk may yet lead to an answer
	}
	r.followQuestion(turn, id, status, concludes)

	w := r.workOf(id)
	if last := r.latest(); w == nil || id == "" && len(turn.Messages) == 0 && w != last {
		w = &work{Task: id, Began: last.Began, Start: last.Start, Guard: last.Guard}
	}
	if talk := r.latest(); talk.Task == "" && len(turn.Messages) > 0 { // whose message has had the folder saved
		w.Guard = talk.Guard
	}
	r.turnTo(w)
	w.add(turn)
	return w
}

// followQuestion keeps track of the task whose question is still the last word in the worker's pane.
func (r *record) followQuestion(turn *agents.Turn, task agents.TaskID, status evidence.Status, concludes bool) {
	switch {
	case concludes && status == evidence.Blocked:
		r.asking = task
	case task != "" && task == r.asking && !concludes:
	case turn.Limited && len(turn.Tools) == 0 && !turn.Cause().Fresh: // nothing came of it
	case concludes || len(turn.Messages) > 0:
		r.asking = ""
	}
}

var taskLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?im)^[\\s*_`#>-]*task[*_` ]*:(.*)$") })

// takenUp returns the unfinished task that the user has taken up with the worker, or "".
func (r *record) takenUp(turn *agents.Turn, tasks backlog.List) agents.TaskID {
	if cause := turn.Cause(); cause.From == fromBoss() || cause.From == fromBacklog() {
		return ""
	}
	var open, questions backlog.List
	for _, w := range r.works {
		i := tasks.Index(w.Task)
		if i < 0 || tasks[i].Status != backlog.Blocked && tasks[i].Status != backlog.InProgress {
			continue
		}
		if open = append(open, tasks[i]); tasks[i].Hold == backlog.Question {
			questions = append(questions, tasks[i])
		}
	}
	if lines := taskLine().FindAllStringSubmatch(turn.Reply, -1); len(lines) > 0 {
		bare := func(title string) string { return strings.Trim(title, " \t\r*_`\"'.") }
		named := bare(lines[len(lines)-1][1])
		if i := slices.IndexFunc(open, func(t backlog.Task) bool { return strings.EqualFold(bare(t.Title), named) }); i >= 0 {
			return open[i].ID
		}
		return ""
	}
	if len(turn.Messages) == 0 && len(questions) == 1 && questions[0].ID == r.asking {
		return r.asking
	}
	return ""
}

// forgetFinished drops the work of tasks that are over. The caller holds b.mu.
func (r *record) forgetFinished(tasks backlog.List) {
	last := r.latest()
	r.works = slices.DeleteFunc(r.works, func(w *work) bool {
		i := tasks.Index(w.Task)
		return w != last && w.Task != "" && (i < 0 || tasks[i].Status.Finished())
	})
}

// forget drops a worker's work, since another of that name may have another folder. It is called under the team's lock.
func (b *Boss) forget(worker agents.Name) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.workers[worker]; r != nil {
		r.works, r.asking, r.repository = nil, "", ""
		b.inTurn(worker, func(context.Context) {
			for _, t := range b.Plan.heldBy(worker, backlog.Consent) {
				b.Plan.block(t.ID, "Its worker was dropped before it was checked. Check it, then run it again or mark it done.")
			}
		})
	}
}

// backTo begins a message about a task, if the worker has been at something else since.
func (b *Boss) backTo(worker agents.Name, task *backlog.Task) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.of(worker).latest().Task == task.ID {
		return ""
	}
	return fmt.Sprintf("Back to your task %q.\n\n", task.Title)
}

// Base returns a worker's folder as it was when its latest work began.
func (b *Boss) Base(worker agents.Name) (base git.Snapshot, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	base = b.of(worker).latest().Start.Base
	return base, base.Tree != ""
}

// purpose is what one of the work's turns was taken for.
func (w *work) purpose(turn *agents.Turn) evidence.Purpose {
	switch cause := turn.Cause(); {
	case w.Task != "":
		return evidence.ForTask
	case cause.From == fromBoss(), w.Asked && cause.Continues:
		return evidence.ForRequest
	}
	return evidence.ForChat
}

// learn keeps what later turns need of a turn's evidence, and adds the losses of earlier ones to it.
func (w *work) learn(summary evidence.Summary, seen *evidence.Evidence, guarded guard) {
	seen.Unguarded = cmp.Or(seen.Unguarded, guarded.Failure)
	if w.Seen != nil {
		for _, loss := range w.Seen.Lost {
			if loss.ID != guarded.Saved && loss.ID != "" {
				seen.Lost = append(seen.Lost, loss)
			}
		}
	}
	w.Seen, w.Earlier.Doubted = seen, !seen.Holds()
	switch {
	case seen.Holds():
		w.Earlier.Claim = evidence.Summary{}
	case summary.Status != "" && summary.Status != evidence.Info:
		w.Earlier.Claim = summary
	}
}
