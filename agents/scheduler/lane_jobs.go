package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
)

// errNotYet ends a job that has found nothing to do. It is tried again after a pause, like one that has failed.
var errNotYet = errors.New("not yet")

// laneJob is the slow work of one lane. It is guarded by Scheduler.mu.
type laneJob struct {
	isRunning bool
	// pause doubles while the job fails or finds nothing.
	pause     time.Duration
	notBefore time.Time
	// failure is why the last try has failed.
	failure string
	// life ends when the lane is discarded, and with it the lane's setup and checks.
	life context.Context
	end  func()
}

// jobOf returns a lane's. The caller holds s.mu.
func (s *Scheduler) jobOf(id agents.LaneID) *laneJob {
	if s.jobs[id] == nil {
		life, end := context.WithCancel(s.team.Context())
		s.jobs[id] = &laneJob{life: life, end: end}
	}
	return s.jobs[id]
}

func (s *Scheduler) lifeOf(id agents.LaneID) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobOf(id).life
}

// hurry ends a lane's pause, since something has changed.
func (s *Scheduler) hurry(id agents.LaneID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.jobOf(id)
	j.pause, j.notBefore = 0, time.Time{}
}

// doOnLane carries out an action of planLanes. The caller holds s.changing.
func (s *Scheduler) doOnLane(action Action) error {
	switch action.Kind {
	case Assign:
		return s.assign(action.Task)
	case Mirror:
		return s.mirror(action.Lanes[0])
	case Enqueue:
		return s.enqueueUnasked(action.Lanes[0])
	case Dismiss:
		return s.team.Drop(action.Worker)
	default:
	}
	if l, _ := s.Book().Get(action.Lanes[0]); action.Kind != Poll && !l.Ticket.IsWaiting { // those only look, again and again
		if err := s.log(action); err != nil {
			return err
		}
	}
	s.startJob(action)
	return nil
}

func (s *Scheduler) startJob(action Action) {
	var lanes []lane.Lane
	s.mu.Lock()
	for _, id := range action.Lanes {
		l, _ := s.book.Get(id)
		lanes, s.jobOf(id).isRunning = append(lanes, l), true
	}
	s.mu.Unlock()
	s.team.Go("a lane's "+string(action.Kind), func(ctx context.Context) {
		err := errors.New("a fault in ggboss; see debug.log")
		defer func() { s.endJob(action.Kind, lanes, err) }()
		err = s.runJob(ctx, action.Kind, lanes)
	})
}

// Finish is for a team that is stopping. It gives the lanes' jobs a moment to end, since git's steps are never cut short.
func (s *Scheduler) Finish() {
	const patience = 5 * time.Second
	ended := make(chan struct{})
	go func() {
		s.gitWork.Lock()
		defer s.gitWork.Unlock()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(patience):
	}
}

func (s *Scheduler) runJob(ctx context.Context, kind Kind, lanes []lane.Lane) error {
	switch kind {
	case Land:
		return s.land(ctx, lanes)
	case Close:
		return s.closeLane(ctx, lanes[0])
	default:
	}
	l := lanes[0]
	work := map[Kind]func(context.Context, lane.Lane) error{
		Prepare: s.prepareLane, Deliver: s.deliver, CatchUp: s.catchUp, StartRun: s.startRun, Collect: s.collect, Poll: s.poll,
	}[kind]
	life := s.lifeOf(l.ID)
	switch err := work(life, l); {
	case life.Err() != nil:
		return nil //nolint:nilerr // it was discarded, or the team is stopping
	case errors.Is(err, agents.ErrRefused):
		return s.giveUp(l, err)
	default:
		return err
	}
}

// giveUp leaves a lane to the user, for a cause that trying again would not mend.
func (s *Scheduler) giveUp(l lane.Lane, cause error) error {
	s.tell(l, cause.Error())
	s.countFailure(l.Project, true)
	return s.record(l.ID, func(l *lane.Lane, t *backlog.Task) {
		l.Note, l.Behind, l.Outbox = cause.Error(), "", nil
		if l.Stage != lane.Setup {
			l.Run, l.IsRunStarted = "", false
		}
		t.SetHeld(backlog.Blocked, "", cause.Error())
	})
}

// countFailure keeps the count of a project's lanes that have failed in a row.
func (s *Scheduler) countFailure(project agents.Name, hasFailed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Failures[project]++; !hasFailed {
		delete(s.Failures, project)
	}
}

func (s *Scheduler) endJob(kind Kind, lanes []lane.Lane, err error) {
	longestPause := time.Minute
	if kind == Land && errors.Is(err, errNotYet) { // the user is waiting for that
		longestPause = 4 * time.Second
	}
	failure, isNews := "", false
	if err != nil && !errors.Is(err, errNotYet) {
		failure = err.Error()
	}
	s.mu.Lock()
	for _, l := range lanes {
		j := s.jobOf(l.ID)
		isNews = isNews || failure != "" && j.failure == ""
		j.isRunning, j.failure = false, failure
		j.pause = min(max(2*j.pause, retryTime), longestPause)
		if err == nil {
			j.pause = 0
		}
		j.notBefore = time.Now().Add(j.pause)
		if _, isOpen := s.book.Get(l.ID); !isOpen {
			j.end()
			delete(s.jobs, l.ID)
		}
	}
	s.mu.Unlock()
	if isNews {
		s.problem(fmt.Errorf("%s: %s; ggboss tries again until it can", lanes[0].Name, failure))
	}
	s.team.Touch()
}

// mirror writes a lane's stage to its task. One that has landed makes the task done.
func (s *Scheduler) mirror(id agents.LaneID) error {
	state, _ := s.laneState(id)
	_, err := s.changeTask(state.Task, func(t *backlog.Task) error {
		t.Stage, t.Branch = state.Shown(), state.Branch
		if state.Stage == lane.Landed {
			finish(t, state.Lane)
		}
		return nil
	})
	if errors.Is(err, agents.ErrRefused) { // which says that it was deleted
		return nil
	}
	return err
}
