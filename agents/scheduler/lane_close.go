package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/agents/lane/site"
)

// Discard closes a lane without landing it, and returns it once its work has been saved.
func (s *Scheduler) Discard(ctx context.Context, word string) (lane.Lane, error) {
	l, err := s.markDiscarded(word)
	if err != nil {
		return l, err
	}
	var failure string
	_, err = s.team.Await(ctx, func(agents.Team) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, isOpen := s.book.Get(l.ID)
		if j := s.jobs[l.ID]; j != nil {
			failure = j.failure
		}
		return !isOpen || failure != ""
	})
	if l, _ = s.Book().Find(string(l.ID)); err == nil && failure != "" {
		err = fmt.Errorf("%s; ggboss tries again until it can", failure)
	}
	return l, err
}

func (s *Scheduler) markDiscarded(word string) (lane.Lane, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if l, _ := s.Book().Find(word); l.Ending == lane.Discarded {
		return l, nil
	}
	l, err := s.findLane(word)
	if err != nil {
		return l, err
	}
	if state, _ := s.laneState(l.ID); state.Stage == lane.Landing || state.IsQueued() && state.HasJob && !state.Ticket.IsWaiting {
		return l, agents.Refuse("%s is landing now; wait for that", l.Name)
	}
	err = s.changeLane(l.ID, func(l *lane.Lane) error {
		l.Ending, l.Setback, l.Awaits = lane.Discarded, "it was discarded", nil
		return nil
	})
	if err != nil {
		return l, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobOf(l.ID).end()
	*s.jobs[l.ID] = laneJob{isRunning: s.jobs[l.ID].isRunning, life: s.jobs[l.ID].life, end: s.jobs[l.ID].end}
	return l, nil
}

// LetGo closes the lane of a hitched agent that has been dropped, unless that is on its way to the base. Its branch stays.
func (s *Scheduler) LetGo(id agents.LaneID) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	book := s.Book()
	l, isOpen := book.Get(id)
	if !isOpen || l.Task != "" || l.Ending != "" || l.IsQueued() || l.Request.URL != "" {
		return nil
	}
	l.Ending = lane.LetGo
	return s.writeBook(book.Close(l))
}

// TakeBack opens a lane again that was let go with its agent, so that it can be landed or discarded. Any other is left as it is.
func (s *Scheduler) TakeBack(word string) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	book := s.Book()
	l, _ := book.Find(word)
	if _, isOpen := book.Get(l.ID); isOpen || l.Ending != lane.LetGo || l.Dir == "" || l.Task != "" {
		return nil
	}
	l.Ending, l.Name = "", s.freeName(l.Name)
	book.Closed = slices.DeleteFunc(slices.Clone(book.Closed), func(other lane.Lane) bool { return other.ID == l.ID })
	return s.writeBook(book.With(l))
}

// closeLane removes a lane's agent, worktree and branch, and only then finishes its task.
func (s *Scheduler) closeLane(ctx context.Context, l lane.Lane) error {
	notes, err := s.clearAway(ctx, &l)
	if ctx.Err() != nil || err != nil && l.Ending == lane.Discarded {
		return err
	}
	if err != nil {
		notes = append(notes, fmt.Sprintf("It is not cleaned up: %v. ggboss clean tries again.", err))
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	l.Note = strings.TrimSpace(l.Note + " " + strings.Join(notes, " "))
	if l.Ending == lane.Discarded {
		l.Note = strings.Join(notes, " ")
	}
	if err := s.finishTask(l); err != nil {
		return err
	}
	if err := s.writeBook(s.Book().Close(l)); err != nil {
		return err
	}
	s.tell(l, notes...)
	s.hasWorked = true
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.workers[l.Name]; r != nil && len(r.hearings) == 0 && l.Ending != lane.LetGo {
		delete(s.workers, l.Name)
	}
	delete(s.Reports, l.Name)
	delete(s.outlooks, l.ID)
	return nil
}

func (s *Scheduler) clearAway(ctx context.Context, l *lane.Lane) (notes []string, err error) {
	if l.Ending == lane.LetGo {
		return nil, nil
	}
	if agent := agentOf(s.team.State(), l.ID); agent != nil {
		if last := s.team.Unguard(ctx, agent.Name); last != nil && last.Vanished != "" {
			notes = append(notes, last.Vanished)
		}
		if err := s.team.Drop(agent.Name); err != nil && !errors.Is(err, agents.ErrRefused) { // which says that it has gone
			return notes, err
		}
	}
	if err := s.dropRun(*l); err != nil {
		return notes, err
	}
	report, err := s.order(ctx, site.Order{Verb: site.Close}, *l)
	if errors.Is(err, agents.ErrRefused) && l.Dir == "" { // it never had a folder
		return notes, nil
	}
	if err == nil {
		l.Change = report.Change
	}
	return append(notes, report.Notes...), err
}

// finishTask also blocks the tasks that come after one whose change will never land. The caller holds s.changing.
func (s *Scheduler) finishTask(l lane.Lane) error {
	if task, known := s.task(l.Task); !known || task.Team != s.team.Place.Name {
		return nil
	}
	return s.change(func(list *backlog.List) error {
		for i := range *list {
			switch t := &(*list)[i]; {
			case t.ID == l.Task:
				finish(t, l)
			case t.After == l.Task && t.Status == backlog.Pending && l.Landed == "" && l.Ending != lane.Empty:
				t.SetHeld(backlog.Blocked, backlog.Orphaned, fmt.Sprintf("It comes after %q, which has not landed.", l.Title))
			}
		}
		return nil
	})
}

func finish(t *backlog.Task, l lane.Lane) {
	t.Stage, t.Branch, t.Landed = "", "", l.Landed
	switch {
	case l.Ending == lane.HasLanded:
		t.Stage, t.Branch = lane.Landed, l.Branch
		seen := cmp.Or(t.Evidence, &evidence.Evidence{})
		t.Set(backlog.Done, strings.TrimSpace(LandedText(l)+" "+caveats(seen)+"\n"+seen.LossText()))
	case t.Status.Finished():
	case l.Ending == lane.Empty:
		t.Set(backlog.Done, "It has changed nothing, so there was nothing to land.")
	case l.Ending == lane.Discarded:
		t.Set(backlog.Skipped, strings.TrimSpace("Discarded. "+l.Note))
	default:
		t.SetHeld(backlog.Blocked, "", "Its worktree and its branch are gone; see ggboss saved.")
	}
}
