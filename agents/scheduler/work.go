package scheduler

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

// work is a task, or some talk outside the backlog, with all of its turns. It is guarded by Scheduler.mu.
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
	// IsOpen is set from a message until the turn that it began has been examined.
	IsOpen bool
	// IsLeft is set on work that an earlier team has left, until it is taken up again.
	IsLeft bool
}

// guard is the entry that has the user's uncommitted work, or why there is none.
type guard struct{ Saved, Failure string }

// workOf returns a task's work, or nil. The work of no task is the latest talk.
func (r *record) workOf(task agents.TaskID) *work {
	if i := slices.IndexFunc(r.Works, func(w *work) bool { return w.Task == task }); i >= 0 {
		return r.Works[i]
	}
	return nil
}

func (r *record) latest() *work {
	if len(r.Works) == 0 {
		return &work{Start: evidence.Start{NoBase: "its folder had not been looked at"}}
	}
	return r.Works[len(r.Works)-1]
}

// turnTo makes some work the latest, in place of any other of its task.
func (r *record) turnTo(w *work) {
	r.Works = slices.DeleteFunc(r.Works, func(other *work) bool { return other.Task == w.Task })
	r.Works = append(r.Works[max(len(r.Works)-mostWorks+1, 0):], w)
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

func (s *Scheduler) folder(worker agents.Name) evidence.Folder {
	return s.team.Folder(worker, s.settings().Env)
}

func (s *Scheduler) look(worker agents.Name) evidence.Start {
	ctx, cancel := context.WithTimeout(s.team.Context(), 2*evidence.SnapshotTime) // a host may be out of reach
	defer cancel()
	return s.folder(worker).Begin(ctx)
}

// protect saves the user's uncommitted work in a worker's folder.
func (s *Scheduler) protect(worker agents.Spec) guard {
	if worker.Collar == "" { // the user's own shell
		return guard{}
	}
	ctx, cancel := context.WithTimeout(s.team.Context(), saveTime)
	defer cancel()
	saved, err := s.folder(worker.Name).Protect(ctx, fmt.Sprintf("before the worker %s worked here", worker.Name))
	if err != nil {
		return guard{Failure: "Your uncommitted work was not saved first: " + err.Error()}
	}
	return guard{Saved: saved}
}

// prepare notes how a worker's folder stands and saves the user's work there, before a message is typed.
// The zero message stands for the worker's start.
func (s *Scheduler) prepare(worker agents.Spec, message agents.Message) {
	asked := message.From == agents.FromBoss() || message.From == Sender()
	w := &work{Task: message.Task, Asked: asked, Began: time.Now().Add(-20 * time.Millisecond)} // files are stamped by a coarser clock
	w.Start = s.look(worker.Name)
	s.mu.Lock()
	r := s.of(worker.Name)
	earlier := r.workOf(message.Task)
	undisturbed := earlier != nil && !earlier.IsLeft && earlier == r.latest() && earlier.leftAs(w.Start)
	if undisturbed {
		w.Guard = earlier.Guard
	}
	s.mu.Unlock()
	if !undisturbed || !message.Continues || w.Guard.Failure != "" {
		w.Guard = s.protect(worker)
	}
	repository := consent.Of(s.team.Context(), worker.Place(), s.settings().Env)
	inherited := s.earlierOf(message)
	moved, hasMoved := s.movedStart(worker.Name, message, w.Start.Base)
	if message.ID != "" {
		s.team.NoteSaved(worker.Name, w.Guard.Saved)
	}

	s.mu.Lock()
	r.repository = repository
	// A task that is run again keeps its base, or its first try could set the check for its second.
	isRunAgain := earlier != nil && w.Task != "" && w.Start.NoBase == "" && earlier.Start.NoBase == ""
	switch {
	case message.ID == "" && len(r.Works) > 0 && !r.latest().IsLeft: // a message has overtaken its start
		w = r.latest()
	case earlier != nil && message.Continues:
		earlier.Guard, earlier.Asked = w.Guard, earlier.Asked || asked
		if w = earlier; hasMoved {
			w.Start = moved
		}
	case isRunAgain && undisturbed:
		w.Start, w.Began, w.Seen = earlier.Start, earlier.Began, earlier.Seen
	case isRunAgain && hasMoved:
		w.Start, w.Earlier = moved, inherited
	case isRunAgain && (earlier.IsOpen || earlier.leftAs(w.Start)):
		w.Start, w.Earlier = earlier.Start, inherited
	default:
		w.Earlier = inherited
	}
	w.IsOpen, w.IsLeft = w.IsOpen || message.ID != "", false
	r.turnTo(w)
	s.mu.Unlock()
	s.remember()
	s.reviewLater()
	s.pruneLater(worker.Name)
}

// movedStart is the start of work that a person takes up or runs again, with all that others have changed since its last turn.
// So that is not credited to it. Where both have changed the same lines, its base stays.
func (s *Scheduler) movedStart(worker agents.Name, message agents.Message, now git.Snapshot) (start evidence.Start, hasMoved bool) {
	here, isLocal := s.folder(worker).(evidence.Here)
	s.mu.Lock()
	var earlier work
	if w := s.of(worker).workOf(message.Task); w != nil {
		earlier = *w
	}
	s.mu.Unlock()
	wasJudged := earlier.Seen != nil && earlier.Seen.Tree != "" && !earlier.IsOpen && (earlier.Turn == nil || earlier.Turn.Outcome == agents.Completed)
	isByPerson := message.Continues && message.From.Origin != agents.FromSystem || !message.Continues && message.Task != ""
	if !isLocal || !isByPerson || !wasJudged || now.Tree == "" || now.Tree == earlier.Seen.Tree {
		return start, false
	}
	base := earlier.Start.Base
	merged, err := here.Apply(s.team.Context(), earlier.Seen.Tree, now.Tree, base.Tree)
	if err != nil || len(merged.Conflicts) > 0 {
		return start, false
	}
	if base.Tree = merged.Tree; len(earlier.Seen.Commits) == 0 {
		base.Head = now.Head
	}
	start, err = here.StartAt(s.team.Context(), base)
	return start, err == nil
}

// pruneLater deletes, once in a while, the snapshots of a worker's repository that no work begins from.
func (s *Scheduler) pruneLater(worker agents.Name) {
	const interval = 10 * time.Minute
	here, isLocal := s.folder(worker).(evidence.Here)
	isInUse := slices.ContainsFunc(s.team.State().Agents, func(a *agents.Agent) bool { return a.IsUnfinishedRun() || s.IsJudging(a.Name) })
	wanted := s.reviewable()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isLocal || isInUse || time.Since(s.of(worker).prunedAt) < interval {
		return
	}
	s.of(worker).prunedAt = time.Now()
	var works []*work
	for _, r := range s.workers {
		works = append(works, r.Works...)
	}
	for _, left := range s.left {
		works = append(works, left.Works...)
	}
	for _, w := range works {
		if w.Start.Base.Tree != "" {
			wanted = append(wanted, w.Start.Base)
		}
	}
	s.team.Go("pruning snapshots", func(ctx context.Context) { here.Prune(ctx, wanted, time.Now().Add(-interval)) })
}

// reviewable has both ends of the diffs of the newest tasks that ran in a checkout.
func (s *Scheduler) reviewable() (ends []git.Snapshot) {
	const mostTasks = 100
	tasks, _ := s.Tasks() // the backlog's own commands say what is wrong with it
	for i := len(tasks) - 1; i >= 0 && len(ends) < 2*mostTasks; i-- {
		if seen := tasks[i].Evidence; seen != nil && seen.Base != "" && seen.Tree != "" && !tasks[i].Lane {
			ends = append(ends, git.Snapshot{Tree: seen.Base}, git.Snapshot{Tree: seen.Tree})
		}
	}
	return ends
}

// earlierOf is what the backlog knows of a task that a message takes up again.
func (s *Scheduler) earlierOf(message agents.Message) (earlier evidence.Earlier) {
	task, known := s.task(message.Task)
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
func (s *Scheduler) protectLater(worker *agents.Agent) {
	saved := make(chan guard, 1)
	s.team.Go("saving uncommitted work", func(context.Context) {
		defer close(saved)
		now := s.look(worker.Name)
		s.mu.Lock()
		last := *s.of(worker.Name).latest()
		s.mu.Unlock()
		if last.leftAs(now) && last.Guard.Failure == "" {
			saved <- last.Guard
		} else {
			saved <- s.protect(worker.Spec)
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inTurn(worker.Name, func(context.Context) {
		g := <-saved
		s.team.NoteSaved(worker.Name, g.Saved)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, w := range s.of(worker.Name).Works { // which of them the turn is about is not yet known
			w.Guard = g
		}
	})
}

// credit returns the work that a worker's last turn was about. The caller holds s.mu.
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
	if asking := r.workOf(r.Asking); r.Asking != "" && asking != nil && id == "" && len(turn.Messages) == 0 {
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
		r.Asking = task
	case task != "" && task == r.Asking && !concludes:
	case turn.Limited && len(turn.Tools) == 0 && !turn.Cause().Fresh: // nothing came of it
	case concludes || len(turn.Messages) > 0:
		r.Asking = ""
	}
}

var taskLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?im)^[\\s*_`#>-]*task[*_` ]*:(.*)$") })

// takenUp returns the unfinished task that the user has taken up with the worker, or "".
func (r *record) takenUp(turn *agents.Turn, tasks backlog.List) agents.TaskID {
	if cause := turn.Cause(); cause.From == agents.FromBoss() || cause.From == Sender() {
		return ""
	}
	var open, questions backlog.List
	for _, w := range r.Works {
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
	if len(turn.Messages) == 0 && len(questions) == 1 && questions[0].ID == r.Asking {
		return r.Asking
	}
	return ""
}

// forgetFinished drops the work of tasks that are over. The caller holds s.mu.
func (r *record) forgetFinished(tasks backlog.List) {
	last := r.latest()
	r.Works = slices.DeleteFunc(r.Works, func(w *work) bool {
		i := tasks.Index(w.Task)
		return w != last && w.Task != "" && (i < 0 || tasks[i].Status.Finished())
	})
}

// forget drops a worker's work, since another of that name may have another folder. It is called under the team's lock.
func (s *Scheduler) forget(worker agents.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.workers[worker]; r != nil {
		r.workerMemory, r.repository = workerMemory{}, ""
	}
}

// backTo begins a message about a task, if the worker has been at something else since.
func (s *Scheduler) backTo(worker agents.Name, task *backlog.Task) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of(worker).latest().Task == task.ID {
		return ""
	}
	return fmt.Sprintf("Back to your task %q.\n\n", task.Title)
}

// Base returns a worker's folder as it was when its latest work began.
func (s *Scheduler) Base(worker agents.Name) (base git.Snapshot, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	base = s.of(worker).latest().Start.Base
	return base, base.Tree != ""
}

// purpose is what one of the work's turns was taken for.
func (w *work) purpose(turn *agents.Turn) evidence.Purpose {
	switch cause := turn.Cause(); {
	case w.Task != "":
		return evidence.ForTask
	case cause.From == agents.FromBoss(), cause.From == Sender() && !cause.Now, w.Asked && cause.Continues:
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
	w.Seen, w.Earlier.Doubted, w.IsOpen = seen, !seen.Holds(), false
	switch {
	case seen.Holds():
		w.Earlier.Claim = evidence.Summary{}
	case summary.Status != "" && summary.Status != evidence.Info:
		w.Earlier.Claim = summary
	}
}
