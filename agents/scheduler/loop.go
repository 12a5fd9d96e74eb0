package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
)

const (
	retryTime = time.Second
	// longestSleep is needed since a timer stands still while the machine sleeps.
	longestSleep = 10 * time.Second
)

// loop plans at each change of the team or the tasks. It keeps a timer only if Plan asks for one, or an action has failed.
func (s *Scheduler) loop(ctx context.Context) {
	for ctx.Err() == nil {
		_, changed := s.team.Watch()
		wakeAt, err := s.round()
		var due <-chan time.Time
		switch {
		case err != nil: // its own entry in the log would wake the loop at once
			due, changed = time.After(retryTime), nil
		case !wakeAt.IsZero():
			due = time.After(min(time.Until(wakeAt), longestSleep))
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// round does what Plan says. An action that fails is planned again, since the state is then as it was.
func (s *Scheduler) round() (wakeAt time.Time, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	state, hasActed := s.state(), false
	for _, action := range Plan(state, time.Now()) {
		if action.Kind == Wake {
			if wakeAt.IsZero() || action.At.Before(wakeAt) {
				wakeAt = action.At
			}
			continue
		}
		err, hasActed = errors.Join(err, s.do(action)), true
		if (action.Kind == Settle || action.Kind == Assign || action.Kind == Enqueue) && err == nil { // it changes what the rest was planned from
			break
		}
	}
	if hasActed {
		s.remember()
		s.team.Touch()
	} else {
		s.soundAllClear(state)
	}
	if err != nil && !s.isRetrying {
		s.problem(fmt.Errorf("%w; ggboss tries again until it can", err))
	}
	s.isRetrying = err != nil
	return wakeAt, err
}

// state reads the team first. A turn that has ended there is then sure to show as being judged.
func (s *Scheduler) state() State {
	now := s.team.State()
	state := State{Team: s.team.Place.Name, Sent: s.sent, Judged: map[agents.TaskID]bool{}, Patience: s.team.Config().WedgedAfter.Duration}
	pace := s.pace()
	state.Lanes, state.Room, state.Land = s.laneStates(now), pace.Lanes, pace.Land
	for _, agent := range now.Workers() {
		project := s.projectOf(agent)
		at := slices.IndexFunc(state.Projects, func(p Project) bool { return p.Project == project })
		if at < 0 {
			at, state.Projects = len(state.Projects), append(state.Projects, Project{Project: project})
		}
		state.Projects[at].Workers = append(state.Projects[at].Workers, s.standingOf(agent))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unreadable == nil {
		state.Tasks = s.tasks
	}
	state.Watched, state.Wanted = maps.Clone(s.Watched), maps.Clone(s.Wanted)
	for _, agent := range now.Agents {
		if _, isOpen := s.book.Get(agent.Lane); !isOpen && agent.Lane != "" && agent.Kind == agents.WorkerKind && s.unreadableBook == nil {
			state.Strays = append(state.Strays, agent.Name)
		}
	}
	for i := range state.Projects {
		project := &state.Projects[i]
		project.IsGoing = s.Going[project.Name] && s.unreadable == nil
		project.AreLanesGoing, project.Failures = s.LanesGoing[project.Name] && s.unreadable == nil, s.Failures[project.Name]
		if report := s.Reports[project.Name]; isUnread(now.Agent(agents.BossName), report.Message) {
			project.Unread = &report
		}
	}
	for _, r := range s.workers {
		for _, h := range r.hearings {
			state.Judged[h.work.Task] = true
		}
	}
	for _, v := range s.verdicts {
		state.Verdicts = append(state.Verdicts, v.worker.Name)
	}
	return state
}

func (s *Scheduler) standingOf(agent *agents.Agent) Worker {
	worker := carriedBy(agent)
	worker.IsFree = s.whyNotFree(agent) == ""
	return worker
}

func carriedBy(agent *agents.Agent) Worker {
	worker := Worker{Name: agent.Name}
	for _, message := range agent.Messages() {
		worker.Carries = append(worker.Carries, message.Task)
		if message.Receipt == agents.Unverified {
			worker.Unverified = append(worker.Unverified, message.Task)
		} else {
			worker.Unverified = slices.DeleteFunc(worker.Unverified, func(task agents.TaskID) bool { return task == message.Task })
		}
	}
	return worker
}

// isUnread reports whether the boss owes a turn on a message. One that is down owes none.
func isUnread(boss *agents.Agent, id agents.MessageID) bool {
	if boss == nil || !slices.Contains([]agents.State{agents.Idle, agents.Working, agents.Booting}, boss.State) {
		return false
	}
	return slices.ContainsFunc(boss.Messages(), func(m agents.Message) bool { return m.ID == id && m.Receipt != agents.Unverified })
}

// whyNotFree says why a worker cannot be given a task now, or "".
func (s *Scheduler) whyNotFree(worker *agents.Agent) string {
	switch {
	case worker.State != agents.Idle:
		return agents.WaitsFor(worker.State)
	case !worker.Settled() || slices.ContainsFunc(worker.Inbox, func(m agents.Message) bool { return m.Due(time.Now()) }):
		return "it has messages waiting"
	case s.IsJudging(worker.Name):
		return "its last turn is being checked"
	}
	return ""
}

func (s *Scheduler) do(action Action) error {
	switch action.Kind {
	case Settle:
		return s.settle(action.Worker)
	case Dispatch:
		return s.dispatchPlanned(action)
	case Send:
		return s.sendPlanned(action)
	case Block:
		return s.blockPlanned(action)
	case Watch, Release, Rest:
		s.note(action)
		return nil
	default:
		return s.doOnLane(action)
	}
}

// note does the actions that change only the scheduler's own memory.
func (s *Scheduler) note(action Action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case action.Kind == Watch:
		s.Watched[action.Task] = true
	case action.Kind == Release && action.InLane:
		delete(s.Watched, action.Task)
		s.Wanted[action.Task] = true
	case action.Kind == Release:
		delete(s.Watched, action.Task)
		s.Going[action.Project] = true
	case action.InLane:
		delete(s.LanesGoing, action.Project)
	default:
		delete(s.Going, action.Project)
	}
}

// log records an intent, unless this round only tries the last one's again.
func (s *Scheduler) log(action Action) error {
	if s.isRetrying {
		return nil
	}
	return s.team.Record(agents.Event{Type: agents.TaskScheduled, Agent: action.Worker, Task: action.Task, Source: string(action.Kind), Reason: string(action.Reason)})
}

func (s *Scheduler) dispatchPlanned(action Action) error {
	task, err := s.dispatch(action, stillReady)
	if errors.Is(err, agents.ErrRefused) { // which trying again would not mend
		s.note(Action{Kind: Rest, Project: action.Project, InLane: action.InLane})
		s.unwant(action.Task)
		s.problem(err)
		return nil
	}
	if task.ID != "" && !action.InLane {
		s.note(Action{Kind: Rest, Project: action.Project})
	}
	if task.ID != "" {
		s.tellDispatched(task)
	}
	return err
}

func (s *Scheduler) sendPlanned(action Action) error {
	task, _ := s.task(action.Task)
	err := s.send(task, action.Worker)
	if errors.Is(err, agents.ErrRefused) {
		return s.block(task.ID, "", err.Error())
	}
	return err
}

func (s *Scheduler) blockPlanned(action Action) error {
	if err := s.log(action); err != nil {
		return err
	}
	switch action.Reason {
	case InDoubt:
		return s.block(action.Task, backlog.Doubt, "")
	case Unconfirmed:
		return s.block(action.Task, "", "Its message was unverified, so it may not have arrived; look at the worker's pane.")
	case NoWorker:
		return s.block(action.Task, "", "Its worker was dropped before it was finished. Check it, then run it again or accept it.")
	case NoLane:
		return s.block(action.Task, "", "Its lane is no longer known. Run it again in a new one, or mark it done.")
	default:
		return s.block(action.Task, "", "Its message was cancelled, so no worker has it.")
	}
}

func (s *Scheduler) soundAllClear(state State) {
	if !s.hasWorked || slices.ContainsFunc(state.Projects, func(p Project) bool { return p.IsGoing }) {
		return
	}
	if slices.ContainsFunc(state.Lanes, func(l LaneState) bool { return l.HasJob && l.Stage != lane.Proposed }) {
		return
	}
	for _, agent := range s.team.State().Agents {
		isWatched := agent.Kind != "" && agent.Collar != "" && !agent.State.Ended()
		if isWatched && (!agent.Settled() || agent.Queued() > 0 || s.IsJudging(agent.Name)) {
			return
		}
	}
	s.hasWorked = false
	s.helpers.Chime(true)
}
