package scheduler

// The keeper's memory ends with the machine. So a file has what a later team must know of it: the base of each
// unfinished task, which any team takes over, and whether the backlog was going, which only continue does.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/config"
)

// UnderwayFile is in the team's folder while there is any such thing. Its bases are in the team's snapshots.
const UnderwayFile = "underway.json"

// underway is one project worker's share of that.
type underway struct {
	Place string
	Works []*work
	momentum
}

// momentum is what of a project would start with no further word.
type momentum struct {
	IsGoing, AreLanesGoing bool
	Wanted                 []agents.TaskID
}

func (m momentum) isAny() bool { return m.IsGoing || m.AreLanesGoing || len(m.Wanted) > 0 }

// readUnderway is for the start, once the tasks are read. A worker that has outlived a server has its own memory.
func (s *Scheduler) readUnderway() {
	left := map[agents.Name]underway{}
	file, err := config.ReadOptional(s.team.Place.Path(UnderwayFile))
	if err == nil {
		err = file.DecodeJSON(&left)
	}
	s.problem(err)
	state := s.team.State()
	maps.DeleteFunc(left, func(name agents.Name, _ underway) bool { return state.Agent(name) != nil })
	s.keeping.Lock()
	defer s.keeping.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left, s.isUnderwayRead = left, true
}

// keepUnderway writes the file if it is out of date. After a failure, the next step tries again.
func (s *Scheduler) keepUnderway() {
	s.keeping.Lock()
	defer s.keeping.Unlock()
	if !s.isUnderwayRead || s.team.Context().Err() != nil {
		return
	}
	text, isEmpty := s.underwayNow(s.team.State())
	if bytes.Equal(text, s.kept) {
		return
	}
	var err error
	if path := s.team.Place.Path(UnderwayFile); isEmpty {
		err = os.Remove(path)
	} else {
		err = config.WriteJSON(path, text)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		s.team.Log.Error("keep what is under way", "error", err)
		return
	}
	s.kept = text
}

func (s *Scheduler) underwayNow(state agents.Team) (text json.RawMessage, isEmpty bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[agents.Name]underway{}
	maps.Copy(all, s.left)
	for _, worker := range state.Workers() {
		left := all[worker.Name]
		now := underway{worker.Place(), slices.Concat(left.Works, s.of(worker.Name).Works), s.momentumOf(worker.ProjectName())}
		if state.Blank() && !now.isAny() { // the earlier team may yet take this one's place
			now.momentum = left.momentum
		}
		all[worker.Name] = now
	}
	for name, one := range all {
		if one.Works = s.worthKeeping(one.Works); len(one.Works) > 0 || one.isAny() {
			all[name] = one
		} else {
			delete(all, name)
		}
	}
	return config.CompactJSON(all), len(all) == 0
}

// momentumOf leaves out a backlog that failures have stopped. The caller holds s.mu.
func (s *Scheduler) momentumOf(project agents.Name) momentum {
	m := momentum{IsGoing: s.Going[project], AreLanesGoing: s.LanesGoing[project] && s.Failures[project] < mostFailures}
	for _, id := range slices.Sorted(maps.Keys(s.Wanted)) {
		if i := s.tasks.Index(id); i >= 0 && s.tasks[i].Project == project {
			m.Wanted = append(m.Wanted, id)
		}
	}
	return m
}

// worthKeeping has the work of unfinished tasks, without its turns. The caller holds s.mu.
func (s *Scheduler) worthKeeping(works []*work) (kept []*work) {
	for _, w := range works {
		i := s.tasks.Index(w.Task)
		if isOpen := s.unreadable != nil || i >= 0 && !s.tasks[i].Status.Finished(); isOpen && w.Task != "" {
			kept = append(kept, &work{Task: w.Task, Began: w.Began, Start: w.Start, Asked: w.Asked, Seen: w.Seen, Earlier: w.Earlier, IsOpen: w.IsOpen, IsLeft: true})
		}
	}
	return kept
}

// takeOverWorks gives a new worker the unfinished work of the last one in its folder, and returns that one's momentum.
func (s *Scheduler) takeOverWorks(worker agents.Spec) momentum {
	s.mu.Lock()
	defer s.mu.Unlock()
	left, found := s.left[worker.Name]
	if !found || !worker.IsProjectWorker() {
		return momentum{}
	}
	if left.Place != worker.Place() {
		delete(s.left, worker.Name)
		return momentum{}
	}
	r := s.of(worker.Name)
	r.Works, left.Works = slices.Concat(left.Works, r.Works), nil
	s.left[worker.Name] = left
	return left.momentum
}

// regain sets a project going as it was.
func (s *Scheduler) regain(worker agents.Spec, m momentum) {
	if !m.isAny() {
		return
	}
	s.mu.Lock()
	delete(s.left, worker.Name)
	s.Going[worker.ProjectName()], s.LanesGoing[worker.ProjectName()] = m.IsGoing, m.AreLanesGoing
	for _, id := range m.Wanted {
		s.Wanted[id] = true
	}
	s.mu.Unlock()
	s.remember()
	s.team.Touch()
}

// judgeFinished has a task's turn judged that had ended when its team stopped, so that it is not paid for twice.
func (s *Scheduler) judgeFinished(was *agents.Agent) error {
	if was == nil || !was.IsJudged() || was.Host != "" || was.Turn != nil || was.Last == nil || was.Last.Outcome != agents.Completed {
		return nil
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	id := was.Last.Cause().Task
	task, _ := s.task(id)
	l, inLane := s.Book().Of(id)
	s.mu.Lock()
	hasBase := s.of(was.Name).workOf(id) != nil || inLane && l.ID == was.Lane
	s.mu.Unlock()
	hasMoreToHear := was.Carries(id) || len(l.Outbox) > 0 || l.Behind != ""
	if task.Status != backlog.Blocked || task.Hold != backlog.Stopped || !hasBase || hasMoreToHear {
		return nil
	}
	_, err := s.changeTask(id, func(t *backlog.Task) error {
		t.SetHeld(backlog.InProgress, "", "")
		return nil
	})
	if err == nil {
		s.show(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s had finished its turn on %q, so that is checked now.", was.Name, task.Title)})
		s.judgeLater(was)
	}
	return err
}
