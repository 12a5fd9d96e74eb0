package scheduler

import (
	"cmp"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/config"
)

// format1 is the scheduler's share of the boss's note, where the first format of the keeper's notes has it.
type format1 struct {
	Options struct {
		Models struct{ Worker collar.Choice }
		Env    config.Environment
		Store  config.Home
	}
	Workers map[agents.Name]struct {
		Reported, Began time.Time
		Base            git.Snapshot
		NoBase          string
		Tools           []agents.Tool
	}
	Gates map[agents.Name]struct {
		Event     agents.MessageID
		Since     time.Time
		Unsettled agents.TaskID
		Advance   bool
	}
}

func (s *Scheduler) recallFormat1() bool {
	var old format1
	if !s.team.Keeper.Slot("boss").Recall(&old) {
		return false
	}
	s.Options = Options{Model: old.Options.Models.Worker, Env: old.Options.Env, Home: old.Options.Store}
	s.Workers = map[agents.Name]workerMemory{}
	for name, was := range old.Workers {
		worker := workerMemory{Settled: was.Reported}
		if agent := s.team.State().Agent(name); agent != nil && !was.Began.IsZero() {
			start := evidence.Start{Base: was.Base, NoBase: was.NoBase, Outside: strings.HasSuffix(was.NoBase, git.ErrNoRepository.Error())}
			worker.Works = []*work{{Task: cmp.Or(agent.Turn, agent.Last).Cause().Task, Began: was.Began, Start: start, Tools: was.Tools}}
		}
		s.Workers[name] = worker
	}
	for name, gate := range old.Gates {
		s.Going[name], s.Reports[name] = gate.Advance, Report{Message: gate.Event, Task: gate.Unsettled, Since: gate.Since}
	}
	return true
}

// markFormat1Tasks writes into the tasks what that format has only in notes, or in their words.
func (s *Scheduler) markFormat1Tasks() {
	var cut struct {
		Task    agents.TaskID
		Message agents.MessageID
	}
	note := s.team.Keeper.Slot("dispatch")
	note.Recall(&cut)
	s.problem(s.Change(func(list *backlog.List) error {
		for i := range *list {
			task := &(*list)[i]
			worker := s.team.State().Agent(task.Project)
			switch {
			case task.Status != backlog.InProgress || task.Team != s.team.Place.Name || worker == nil:
			case task.ID == cut.Task:
				task.Message = cut.Message
			case worker.Last != nil && worker.Last.Limited && worker.Last.Cause().Task == task.ID:
				task.Hold = backlog.Limit
			case task.Evidence != nil:
				task.Hold = backlog.Doubt
			}
		}
		return nil
	}))
	note.Drop()
}
