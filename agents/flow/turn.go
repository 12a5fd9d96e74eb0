package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
)

// Each try at a turn is a step, and its message's id comes from that step. A replay therefore finds a try
// in one of three places: finished in the record, in its agent's hands, or not yet sent.

const firstRetry, lastRetry = 2 * time.Second, 90 * time.Second

// Turn is one thing to ask of a seat.
type Turn struct {
	Step   string
	Prompt string
	Job    agents.Job
	// Tree, if set, is the worktree that it may write in.
	Tree *worktree.Tree
}

// takenTurn is a try, as the record has it.
type takenTurn struct {
	Agent agents.Name
	Role  string
	agents.Ending
	// Overdue says how it ran out of time, if it did.
	Overdue string `json:",omitempty"`
}

func (t takenTurn) err() error {
	switch {
	case t.Overdue != "":
		return fmt.Errorf("%w%s", ErrTimeout, t.Overdue)
	case t.Outcome != agents.Completed:
		return errors.New(cmp.Or(t.Error, "it was interrupted"))
	}
	return unanswered(t.denials())
}

// passing matches the words in which the CLIs tell of a fault that may go away.
var passing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(429|50[0-4]|529)\b|overloaded|high demand|rate.?limit|ECONN|ETIMEDOUT|network|stream (disconnected|closed)|printed nothing|by signal`)
})

// Ask takes a turn, and returns the answer. When ctx ends, so has the agent's process.
func (s *Seat) Ask(ctx context.Context, turn Turn) (string, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	turn.Job.Writes = turn.Tree != nil
	step := func(try int) string { return fmt.Sprintf("%s/try-%d", turn.Step, try) }
	retries, pause := s.Retries, firstRetry
	for try := 1; ; try++ {
		taken, err := s.try(ctx, step(try), turn)
		if err != nil {
			return "", err
		}
		if taken.Lost {
			continue
		}
		if taken.Outcome != agents.Errored || retries == 0 || !passing().MatchString(taken.Error) {
			return taken.Reply, taken.err()
		}
		s.run.Once(step(try)+"/paused", func() {
			s.run.Note("%s failed, and is tried again in %s: %s", s.Name, pause, agents.Clip(taken.Error, 200))
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		})
		retries, pause = retries-1, min(2*pause, lastRetry)
	}
}

func (s *Seat) try(ctx context.Context, step string, turn Turn) (taken takenTurn, err error) {
	r := s.run
	if isDone, err := r.record.Recall(step, &taken); isDone || err != nil {
		return taken, err
	}
	if ctx.Err() != nil {
		return taken, context.Cause(ctx)
	}
	id := agents.MessageID(agents.IDOf(r.ID, step))
	ending, err := s.send(ctx, id, turn)
	taken = takenTurn{Agent: s.Name, Role: s.role, Ending: ending}
	if errors.Is(err, ErrTimeout) {
		taken.Overdue, err = err.Error()[len(ErrTimeout.Error()):], nil
	}
	if err != nil && ending.Outcome == "" {
		return taken, err
	}
	if err != nil { // what it has cost and was denied counts, but a replay is to take it again
		step += "/stopped"
	}
	unkept := r.persist(r.ctx, func() error { return r.record.add(entry{Step: step, Turn: true}, taken) })
	return taken, cmp.Or(err, unkept)
}

// send returns how a message's turn has ended. With an error, it has been stopped or was never begun.
func (s *Seat) send(ctx context.Context, id agents.MessageID, turn Turn) (agents.Ending, error) {
	r, t := s.run, s.run.Team
	if turn.Tree != nil && !s.has(id) {
		if err := turn.Tree.Ready(ctx); err != nil {
			return agents.Ending{}, err
		}
		_ = t.Change(s.Name, func(spec *agents.Spec) { spec.Dir = turn.Job.Dir }) // so that its row and its diff show where it works
	}
	turn.Job.Unattended = !r.attended()
	ticket, err := r.send(ctx, id, s.Name, agents.Message{From: r.Sender(), Text: turn.Prompt, Job: &turn.Job})
	if err != nil {
		return agents.Ending{}, err
	}
	if progress, _ := ticket.Answer(ctx); progress.Answer != nil {
		return progress.Answer.Ending, nil
	}
	if t.Cancel(id, "the run no longer needs it") != nil {
		t.Abort(s.Name)
	}
	cause := cmp.Or(context.Cause(ctx), errors.New("its agent was stopped"))
	answer := ticket.Progress().Answer
	switch {
	case answer == nil:
		return agents.Ending{}, cause
	case answer.Outcome == agents.Completed: // just in time
		return answer.Ending, nil
	}
	return answer.Ending, cause
}

// has reports whether a message has reached the seat's agent.
func (s *Seat) has(id agents.MessageID) bool {
	agent := s.run.Team.State().Agent(s.Name)
	isIt := func(m agents.Message) bool { return m.ID == id }
	return agent != nil && (slices.ContainsFunc(agent.Inbox, isIt) || isIt(agent.Turn.Cause()) || isIt(agent.Last.Cause()))
}

// Tell queues a message for a live seat, once for a step.
func (r *Run) Tell(step string, to *Seat, message agents.Message) error {
	_, err := r.send(r.ctx, agents.MessageID(agents.IDOf(r.ID, step)), to.Name, message)
	return err
}

func (r *Run) send(ctx context.Context, id agents.MessageID, to agents.Name, message agents.Message) (ticket *team.Ticket, err error) {
	err = r.persist(ctx, func() (err error) {
		ticket, err = r.Team.SendOnce(id, to, message)
		return err
	})
	return ticket, err
}

// Spent returns what the seat's turns have cost, and how many there were.
func (s *Seat) Spent() (spent agents.Spent, calls int) {
	for _, turn := range s.run.record.takenTurns() {
		if turn.Role == s.role {
			spent, calls = spent.Plus(turn.Spent), calls+1
		}
	}
	return spent, calls
}
