package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/lane"
	"ggboss/config"
)

// Commission is a workflow that is to do a lane's task, with the lane's folder as its checkout.
type Commission struct {
	Run  agents.RunID
	Task backlog.Task
	Dir  string
	Env  config.Environment
	// Usual is the model of the project's worker.
	Usual collar.Choice
	Yolo  bool
}

// Workflows runs those.
type Workflows interface {
	Start(ctx context.Context, commission Commission) error
	// Collect brings what a run has come to into its folder, and removes the run's own worktrees.
	// complaint says why the run itself does not count its work as good.
	Collect(ctx context.Context, commission Commission) (summary, complaint string, err error)
}

func (s *Scheduler) commissionOf(l lane.Lane) Commission {
	task, _ := s.task(l.Task)
	usual, _ := s.modelFor(l, backlog.Task{}) // with none, the workflow chooses its own
	return Commission{Run: l.Run, Task: task, Dir: l.Dir, Env: slices.Concat(s.settings().Env, l.Vars), Usual: usual, Yolo: s.asWorker(l).Yolo}
}

func (s *Scheduler) startRun(ctx context.Context, l lane.Lane) error {
	if l.Host != "" {
		return agents.Refuse("workflows run on this machine, and %s is on another; add the task without --with", l.Place())
	}
	if runOf(s.team.State(), l.Run) == nil {
		if err := s.helpers.Workflows.Start(ctx, s.commissionOf(l)); err != nil {
			return agents.Refuse("its workflow could not start: %w", err)
		}
	}
	return s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) { l.IsRunStarted = true })
}

// collect judges a workflow's result like any other work in a lane. What is then sent back goes to a single agent.
func (s *Scheduler) collect(ctx context.Context, l lane.Lane) error {
	summary, complaint, err := s.helpers.Workflows.Collect(ctx, s.commissionOf(l))
	if err != nil {
		return errors.Join(agents.Refuse("its workflow has left no result: %w", err), s.dropRun(l))
	}
	rules := s.laneRules(l)
	card := &feed.Card{Summary: evidence.Summary{Lead: summary, Status: evidence.Done}, Task: l.Title, Outcome: agents.Completed}
	in := rules.inquiry()
	in.Purpose, in.Summary, in.Age = evidence.ForTask, evidence.Summary{Status: evidence.Done}, time.Since(l.Opened)
	if complaint != "" {
		in.Flaws = []evidence.Doubt{{Reason: complaint}}
	}
	report := s.examineLane(ctx, l, in, rules)
	if card.Evidence = report.Evidence; ctx.Err() != nil {
		return ctx.Err()
	}
	if len(card.Evidence.Awaits) > 0 {
		defer s.reviewLater()
		return s.record(l.ID, func(l *lane.Lane, _ *backlog.Task) { l.Awaits = card.Evidence.Awaits })
	}
	card.Evidence.Remedy = ""
	err = s.record(l.ID, func(l *lane.Lane, t *backlog.Task) {
		status, hold, notes := outcomeInLane(card, rules, report)
		if hold == backlog.Doubt {
			status = backlog.Blocked
		}
		t.Evidence, t.ResultSummary, t.Message = card.Evidence, summary, ""
		t.SetHeld(status, hold, agents.Clip(notes, longestNotes))
		l.Run, l.IsRunStarted = "", false
		takeVerdict(l, card, report)
	})
	if err != nil {
		return err
	}
	s.show(feed.Entry{Kind: feed.CardEntry, Who: string(l.Name), Card: card})
	s.foreseeLater(l.ID)
	return s.dropRun(l)
}

func (s *Scheduler) dropRun(l lane.Lane) error {
	if run := runOf(s.team.State(), l.Run); run != nil {
		return s.team.Drop(run.Name)
	}
	return nil
}
