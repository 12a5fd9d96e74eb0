package scheduler

import (
	"maps"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/team"
	"ggboss/vt/keeper"
)

const slot keeper.Key = "scheduler"

// memory is what the scheduler knows beyond the log and the tasks. The keeper holds it for
// the next server, which may be a later release, so fields are only ever added.
type memory struct {
	Options Options
	Going   map[agents.Name]bool
	Reports map[agents.Name]Report
	Watched map[agents.TaskID]bool
	// LanesGoing, Failures and Wanted are as in State.
	LanesGoing map[agents.Name]bool
	Failures   map[agents.Name]int
	Wanted     map[agents.TaskID]bool
	// Excused are the names under [verify] that the user has said to go on without.
	Excused []string
	// Workers is filled in only for the keeper.
	Workers map[agents.Name]workerMemory
}

type workerMemory struct {
	// Works has one for each unfinished task and one for its talk, the latest last.
	Works []*work
	// Asking is the task whose question is the last word in its pane.
	Asking agents.TaskID
	// Settled is when the last turn that has been settled ended.
	Settled time.Time
}

// remember is called once a step is complete, so that after a crash it is taken again and not left out.
func (s *Scheduler) remember() {
	defer s.keepUnderway()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unreadable == nil {
		isPending := map[agents.TaskID]bool{}
		for i := range s.tasks {
			isPending[s.tasks[i].ID] = s.tasks[i].Status == backlog.Pending && (s.tasks[i].After != "" || s.tasks[i].Lane)
		}
		maps.DeleteFunc(s.Wanted, func(id agents.TaskID, _ bool) bool { return !isPending[id] })
		maps.DeleteFunc(s.Watched, func(id agents.TaskID, _ bool) bool { return !isPending[id] })
	}
	m := s.memory
	m.Workers = map[agents.Name]workerMemory{}
	for name, r := range s.workers {
		worker := r.workerMemory
		worker.Works = nil
		for _, w := range r.Works {
			worker.Works = append(worker.Works, w.abridged())
		}
		m.Workers[name] = worker
	}
	s.team.Keeper.Slot(slot).Remember(m)
}

// abridged is what the keeper is given of some work.
func (w *work) abridged() *work {
	const keptTools = 100
	short := *w
	short.Tools = w.Tools[max(len(w.Tools)-keptTools, 0):]
	if w.Turn != nil {
		turn := *w.Turn
		turn.Tools, turn.Messages = turn.Tools[max(len(turn.Tools)-keptTools, 0):], slices.Clone(turn.Messages)
		for i := range turn.Messages {
			turn.Messages[i].Text = ""
		}
		short.Turn = &turn
	}
	return &short
}

// Inherit returns the scheduler that an earlier server left, or nil. Call Resume once the team has taken its agents over.
func Inherit(t *team.Team, helpers Helpers) *Scheduler {
	s := New(t, Options{}, helpers)
	isCurrent := t.Keeper.Slot(slot).Recall(&s.memory)
	if !isCurrent && !s.recallFormat1() {
		return nil
	}
	s.Store.Home = s.Options.Home
	for name, worker := range s.Workers {
		s.of(name).workerMemory = worker
	}
	s.Workers = nil
	s.readLanes()
	s.Reload()
	s.readUnderway()
	if !isCurrent {
		s.markFormat1Tasks()
	}
	s.remember()
	return s
}

// JudgeLeftovers has the turns judged that the last server has not settled, and observes the team from here on.
func (s *Scheduler) JudgeLeftovers() {
	for _, worker := range s.team.State().Agents {
		if !worker.IsJudged() {
			continue
		}
		s.mu.Lock()
		settled := s.of(worker.Name).Settled
		s.mu.Unlock()
		if worker.Last != nil && worker.Last.Ended.After(settled) {
			s.judgeLater(worker)
		}
	}
	s.team.Observe(s.observe)
}
