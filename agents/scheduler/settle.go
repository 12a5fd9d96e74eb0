package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/lane/site"
)

const longestNotes = 300

// verdict is a judged turn. Settling it may take several tries, so it notes how far that has come.
type verdict struct {
	hearing
	rules rules
	card  *feed.Card
	// remedy tells the worker what does not hold, if it could mend that.
	remedy string
	// report is what was found in a lane.
	report  site.Report
	settled chan struct{}

	task                  backlog.Task
	isSentBack, isWritten bool
}

// settle writes a worker's verdict to its task, sends the worker back or reports, and says whether the project goes on.
func (s *Scheduler) settle(worker agents.Name) error {
	s.mu.Lock()
	v := s.verdicts[slices.IndexFunc(s.verdicts, func(v *verdict) bool { return v.worker.Name == worker })]
	s.mu.Unlock()
	l, inLane := s.Book().Get(v.worker.Lane)
	if v.worker.Lane != "" && !v.isWritten && (!inLane || l.Ending != "" || isAside(l, v)) {
		s.conclude(v, nil)
		return nil
	}
	if !v.isWritten {
		if err := s.write(v); err != nil {
			return err
		}
		if err := s.writeLane(v); err != nil {
			return err
		}
		v.isWritten, v.card.Task = true, v.task.Title
		s.show(feed.Entry{Kind: feed.CardEntry, Who: string(worker), Card: v.card})
	}
	if err := s.resumeHeld(v.hearing); err != nil {
		return err
	}
	report, isReported := Report{Task: v.task.ID, Since: time.Now()}, !v.isSentBack && v.task.Hold != backlog.Consent
	if listener := s.listener.Load(); listener != nil && isReported && v.worker.Kind == agents.WorkerKind {
		report.Message = v.messageID("")
		if err := (*listener).Judged(report.Message, v.worker, v.turn, v.card, v.task); err != nil {
			return err
		}
	}
	if inLane && l.Task != "" && !v.turn.Limited {
		s.countFailure(l.Project, v.turn.Outcome == agents.Errored)
	}
	s.conclude(v, &report)
	if isReported && v.turn.Outcome == agents.Completed && v.worker.Kind == agents.WorkerKind {
		s.helpers.Chime(false)
	}
	return nil
}

// conclude lets the project go on, unless the turn has failed or the settings are broken: either would
// use up the whole backlog. A turn that the user took in the worker's pane changes nothing.
func (s *Scheduler) conclude(v *verdict, report *Report) {
	defer close(v.settled)
	delete(s.sent, v.task.ID)
	s.hasWorked = s.hasWorked || v.worker.Kind == agents.WorkerKind
	s.mu.Lock()
	defer s.mu.Unlock()
	switch from := v.turn.Cause().From; {
	case report == nil:
	case v.worker.Lane != "":
		s.Reports[v.worker.Name] = *report
	case v.task.ID != "" || from == agents.FromBoss() || from == Sender():
		project := v.worker.ProjectName()
		s.Going[project], s.Reports[project] = v.turn.Outcome == agents.Completed && v.task.Hold != backlog.Settings, *report
	}
	if r := s.of(v.worker.Name); v.turn.Ended.After(r.Settled) {
		r.Settled = v.turn.Ended
	}
	s.verdicts = slices.DeleteFunc(s.verdicts, func(other *verdict) bool { return other == v })
}

// write puts a verdict in its task, if it has one, and sends the remedy while there are follow-ups left.
func (s *Scheduler) write(v *verdict) (err error) {
	if v.work.Task == "" {
		return s.sendRequestBack(v)
	}
	if err := s.log(Action{Kind: Settle, Task: v.work.Task, Worker: v.worker.Name}); err != nil {
		return err
	}
	wasSentBack := v.isSentBack // by a try whose write has failed
	v.task, err = s.changeTask(v.work.Task, func(t *backlog.Task) error {
		const mostSummary = 4000
		if t.Status.Finished() { // by someone's word, meanwhile
			return backlog.ErrUnchanged
		}
		if runes := []rune(v.turn.Reply); len(runes) > 0 {
			t.ResultSummary = string(runes[max(len(runes)-mostSummary, 0):])
		}
		t.Evidence, t.Message = v.card.Evidence, ""
		status, hold, notes := outcomeOf(v.card, v.rules)
		if v.worker.Lane != "" {
			status, hold, notes = outcomeInLane(v.card, v.rules, v.report)
		} else if status == backlog.Done {
			notes = strings.TrimSpace(s.inheritedDoubt(v.worker.Name, t.ID) + " " + notes)
		}
		t.SetHeld(status, hold, strings.TrimSpace(agents.Clip(notes, longestNotes)+"\n"+lossNote(v.worker, v.card.Evidence)))
		switch worker := s.team.State().Agent(v.worker.Name); {
		case hold != backlog.Doubt || v.remedy == "" || worker == nil:
		case worker.Carries(t.ID) && !wasSentBack: // as after a crash
			v.isSentBack = true
		case t.FollowUps < v.rules.followUps:
			if err := s.sendBack(v, s.backTo(worker.Name, t)+v.remedy); err != nil || !v.isSentBack {
				return err
			}
			t.FollowUps++
		}
		return nil
	})
	if errors.Is(err, agents.ErrRefused) { // which says that it was deleted
		return nil
	}
	return err
}

// sendBack gives a worker the remedy for its turn, ahead of any other work.
func (s *Scheduler) sendBack(v *verdict, remedy string) error {
	cause := v.turn.Cause()
	_, err := s.team.SendOnce(v.messageID("remedy"), v.worker.Name, agents.Message{
		From: Sender(), Text: remedy + Reminder, Priority: agents.Ahead, Task: v.work.Task, Continues: true, Scope: cause.Scope, Hops: cause.Hops,
	})
	v.isSentBack = err == nil
	if errors.Is(err, agents.ErrRefused) { // a worker that has ended cannot take it, and the turn is reported instead
		return nil
	}
	return err
}

// sendRequestBack is for work with no task.
func (s *Scheduler) sendRequestBack(v *verdict) error {
	s.mu.Lock()
	isAllowed := v.work.FollowUps < v.rules.followUps && s.of(v.worker.Name).workOf("") == v.work
	s.mu.Unlock()
	if !isAllowed || v.remedy == "" {
		return nil
	}
	if err := s.sendBack(v, v.remedy); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v.work.FollowUps++
	return nil
}

// outcomeOf is where a turn leaves its task.
func outcomeOf(card *feed.Card, rules rules) (status backlog.Status, hold backlog.Hold, notes string) {
	seen := card.Evidence
	switch {
	case card.Limited:
		return backlog.InProgress, backlog.Limit, "Held by a usage limit."
	case card.Outcome != agents.Completed:
		return backlog.Blocked, "", cmp.Or(card.Error, "Its turn was interrupted, or a request of its was denied. Tell it how to go on.")
	case seen.Holds():
		return backlog.Done, "", caveats(seen)
	case seen.Verdict == evidence.Blocked:
		return backlog.Blocked, backlog.Question, "BLOCKED: " + cmp.Or(card.Notes, card.Skipped, card.Lead, "no reason given")
	case len(seen.Awaits) > 0:
		return backlog.InProgress, backlog.Consent, "Waits for your consent to run its checks; see ggboss inbox."
	case rules.fault != "" && slices.Contains(seen.Reasons, rules.fault):
		return backlog.Blocked, backlog.Settings, rules.fault
	}
	why := cmp.Or(strings.Join(seen.Reasons, "; "), card.Skipped, "by the worker's own word")
	return backlog.InProgress, backlog.Doubt, fmt.Sprintf("%s: %s", seen.Verdict, why)
}

// inheritedDoubt is for a task whose base has the test changes of another that does not hold, or is "".
func (s *Scheduler) inheritedDoubt(worker agents.Name, task agents.TaskID) string {
	for _, other := range s.heldBy(worker, backlog.Doubt) {
		if other.ID != task && other.Evidence != nil && len(other.Evidence.TestChanges) > 0 {
			return fmt.Sprintf("Its checks are in doubt: %q has changed the tests in this folder, and is not done.", agents.Clip(other.Title, 60))
		}
	}
	return ""
}

// caveats is what the user should know of work that has finished.
func caveats(seen *evidence.Evidence) string {
	var notes []string
	if seen.Unchecked != "" {
		notes = append(notes, seen.CheckText())
	}
	if len(seen.TestChanges) > 0 {
		notes = append(notes, "Test changes: "+strings.Join(seen.TestChanges, "; ")+".")
	}
	return strings.Join(notes, " ")
}

// resumeHeld takes a worker back to a task that a usage limit has cut short, once another turn has shown that the limit is over.
func (s *Scheduler) resumeHeld(h hearing) error {
	worker := s.team.State().Agent(h.worker.Name)
	if worker == nil || h.turn.Outcome != agents.Completed || worker.State == agents.Limited {
		return nil
	}
	for _, t := range s.heldBy(worker.Name, backlog.Limit) {
		if worker.Carries(t.ID) || worker.Last != nil && worker.Last.Cause().Task == t.ID {
			continue
		}
		text := fmt.Sprintf("The usage limit is over. Go on with your task %q, or sum it up if it is finished.", t.Title)
		message := agents.Message{From: Sender(), Text: text + Reminder, Task: t.ID, Continues: true}
		_, err := s.team.SendOnce(h.messageID(string(t.ID)), worker.Name, message)
		if errors.Is(err, agents.ErrRefused) {
			err = s.block(t.ID, "", err.Error())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heldBy lists a worker's tasks in this team that have a hold.
func (s *Scheduler) heldBy(name agents.Name, hold backlog.Hold) (held backlog.List) {
	tasks, _ := s.Tasks()
	worker := s.team.State().Agent(name)
	if worker == nil {
		return nil
	}
	l, inLane := s.Book().Get(worker.Lane)
	for i := range tasks {
		t := &tasks[i]
		isIts := inLane && t.ID == l.Task || worker.IsProjectWorker() && !t.Lane && t.Project == worker.ProjectName()
		if isIts && t.Hold == hold && t.Team == s.team.Place.Name {
			held = append(held, *t)
		}
	}
	return held
}
