package scheduler

// A worker's turn is credited to its work and examined, beside the loop. The loop then settles the verdict, in one of three ways:
//
//   - It waits, if it hangs on the user's consent to the checks. review has it judged again.
//   - It is sent back with what does not hold, while the work has follow-ups left.
//   - It is reported.
//
// Only the last costs a boss turn. One worker's turns are judged in order, and no worker waits for another's check.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/worktree"
)

// hearing is one turn on its way to a verdict.
type hearing struct {
	worker agents.Spec
	work   *work
	turn   *agents.Turn
	// round tells one judgement of the turn from another. After a crash it is the same, so nothing is sent twice.
	round time.Time
}

func (h hearing) messageID(purpose string) agents.MessageID {
	return agents.MessageID(agents.IDOf(h.worker.Name, h.round.UnixNano(), purpose))
}

// inTurn runs a step once the worker's earlier ones are over. The caller holds s.mu.
func (s *Scheduler) inTurn(worker agents.Name, step func(context.Context)) {
	r := s.of(worker)
	before, judged := r.judged, make(chan struct{})
	r.judged = judged
	s.team.Go("judging a turn", func(ctx context.Context) {
		defer s.team.Wake(worker)
		defer s.team.Touch()
		defer s.review()
		defer close(judged)
		<-before
		if ctx.Err() == nil {
			step(ctx)
		}
	})
}

// judgeLater is called under the team's lock.
func (s *Scheduler) judgeLater(worker *agents.Agent) {
	tasks, _ := s.Tasks()
	s.mu.Lock()
	defer s.mu.Unlock()
	l, inLane := s.book.Get(worker.Lane)
	if worker.Lane != "" && (!inLane || l.Ending != "") {
		return
	}
	r, turn := s.of(worker.Name), worker.Last
	if inLane {
		r.workIn(l).add(turn)
		s.hear(hearing{worker: worker.Spec, work: r.workIn(l), turn: turn, round: turn.Ended})
		return
	}
	h := hearing{worker: worker.Spec, work: r.credit(turn, tasks), turn: turn, round: turn.Ended}
	r.forgetFinished(tasks)
	s.hear(h)
}

// judgeAgain gives a task's last turn a new verdict, on the folder as it is now. It reports whether that turn is still known.
func (s *Scheduler) judgeAgain(worker *agents.Agent, task agents.TaskID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.of(worker.Name).workOf(task)
	if w == nil || w.Turn == nil {
		return false
	}
	h := hearing{worker: worker.Spec, work: w, turn: w.Turn, round: time.Now()}
	s.hear(h)
	return true
}

// hear has a turn examined, and hands the verdict to the loop. The caller holds s.mu.
func (s *Scheduler) hear(h hearing) {
	r := s.of(h.worker.Name)
	r.hearings = append(r.hearings, h)
	s.inTurn(h.worker.Name, func(ctx context.Context) {
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			r.hearings = r.hearings[1:]
		}()
		v := &verdict{hearing: h, rules: s.rulesOf(h.worker), card: cardOf(h.turn), settled: make(chan struct{})}
		life := ctx
		if h.worker.Lane != "" {
			life = s.lifeOf(h.worker.Lane)
		}
		if s.examine(life, v); life.Err() != nil {
			return
		}
		s.mu.Lock()
		s.verdicts = append(s.verdicts, v)
		s.mu.Unlock()
		s.team.Touch()
		select {
		case <-v.settled:
		case <-ctx.Done():
		}
	})
}

func cardOf(turn *agents.Turn) *feed.Card {
	return &feed.Card{Summary: evidence.ParseSummary(turn.Reply), Turn: turn.Number, Outcome: turn.Outcome, Error: turn.Error, Limited: turn.Limited, Tools: turn.Tools}
}

// IsJudging reports whether a worker has a turn that is not yet settled.
func (s *Scheduler) IsJudging(worker agents.Name) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.workers[worker]
	if r == nil {
		return false
	}
	select {
	case <-r.judged:
		return false
	default:
		return true
	}
}

// withhold keeps more work out of a folder while it is being checked. The user's own words always pass.
func (s *Scheduler) withhold(worker agents.Name, message agents.Message) string {
	if (message.From == agents.FromBoss() || message.From == Sender()) && s.IsJudging(worker) {
		return agents.WaitsFor("being checked")
	}
	return ""
}

// examine fills in a verdict's evidence, and its remedy, which is for the worker alone.
func (s *Scheduler) examine(ctx context.Context, v *verdict) {
	h, card, rules := v.hearing, v.card, v.rules
	s.mu.Lock()
	w := *h.work
	s.mu.Unlock()
	in := rules.inquiry()
	in.Start, in.Purpose, in.Summary, in.Unfinished = w.Start, w.purpose(h.turn), card.Summary, h.turn.Outcome != agents.Completed
	in.Earlier, in.Age, in.Tools, in.LastDir, in.Saved = w.Earlier, time.Since(w.Began), w.Tools, h.turn.Dir, w.Guard.Saved
	if in.Verify != "" && (card.Status == evidence.Done || card.Status == evidence.Unverified) {
		s.show(feed.Entry{Kind: feed.ToolEntry, Text: fmt.Sprintf("checking %s: %s", h.worker.Name, in.Verify)})
	}
	seen := s.examineWithRoom(ctx, h.worker, func() *evidence.Evidence {
		l, inLane := s.Book().Get(h.worker.Lane)
		if !inLane {
			return s.folder(h.worker.Name).Examine(ctx, in)
		}
		defer s.foreseeLater(l.ID)
		v.report = s.examineLane(ctx, l, in, rules)
		return v.report.Evidence
	})
	if ctx.Err() != nil {
		return
	}
	v.remedy, seen.Remedy = seen.Remedy, ""
	if slices.ContainsFunc(h.turn.Messages, isCurfew) { // it was told to stop
		v.remedy = ""
	}
	if in.Purpose == evidence.ForChat {
		v.remedy = ""
		if card.Status == "" {
			seen.Reasons = nil
		}
	}
	if slices.ContainsFunc(seen.Lost, worktree.Loss.IsGrave) && (w.Seen == nil || w.Seen.LossText() != seen.LossText()) {
		s.show(feed.Entry{Kind: feed.ProblemEntry, Text: lossNote(h.worker, seen)})
		if h.worker.Lane == "" { // a lane waits in the inbox with it
			s.team.NoteVanished(h.worker.Name, lossNote(h.worker, seen))
		}
	}
	s.team.NoteSaved(h.worker.Name, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	h.work.learn(card.Summary, seen, w.Guard)
	h.work.Waits, card.Evidence = len(seen.Awaits) > 0 || rules.fault != "", seen
}

func isCurfew(m agents.Message) bool { return m.From == agents.FromCurfew() }

// lossNote says what has become of the user's uncommitted work, and where, or is "".
func lossNote(worker agents.Spec, seen *evidence.Evidence) string {
	if text := seen.LossText(); text != "" {
		worker.Dir = cmp.Or(worker.Checkout, worker.Dir)
		return fmt.Sprintf("In %s: %s", worker.Place(), text)
	}
	return ""
}

// LastCard is the card of a worker's last turn, or nil until that has been settled.
func (s *Scheduler) LastCard(worker *agents.Agent) *feed.Card {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.of(worker.Name)
	if worker.Last == nil || worker.Last.Ended.After(r.Settled) {
		return nil
	}
	for _, w := range r.Works {
		if w.Seen != nil && w.Turn != nil && w.Turn.Ended.Equal(worker.Last.Ended) {
			card := cardOf(worker.Last)
			card.Evidence = w.Seen
			return card
		}
	}
	return nil
}
