package boss

// A worker's turn is credited to its work, examined, and then goes one of three ways:
//
//   - It waits, if its verdict hangs on the user's consent to the checks. review has it judged again.
//   - It is sent back with what does not hold, while the work has follow-ups left.
//   - It is reported to the boss, and its task is settled.
//
// Only the last costs a boss turn. One worker's turns are judged in order, and no worker waits for another's check.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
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
	return agents.MessageID(fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, h.worker.Name, h.round.UnixNano(), purpose))))
}

// inTurn runs a step once the worker's earlier ones are over. The caller holds b.mu.
func (b *Boss) inTurn(worker agents.Name, step func(context.Context)) {
	r := b.of(worker)
	before, judged := r.judged, make(chan struct{})
	r.judged = judged
	b.team.Go("judging a turn", func(ctx context.Context) {
		defer b.team.Wake(worker)
		defer b.team.Touch()
		defer b.review()
		defer close(judged)
		<-before
		if ctx.Err() == nil {
			step(ctx)
		}
	})
}

// judgeLater is called under the team's lock.
func (b *Boss) judgeLater(worker *agents.Agent) {
	tasks, _ := b.Plan.Tasks()
	b.mu.Lock()
	defer b.mu.Unlock()
	r, turn := b.of(worker.Name), worker.Last
	if turn.Cause().Fresh {
		r.recent = nil
	}
	r.recent, r.collar = append(r.recent[max(len(r.recent)-keptTurns+1, 0):], turn), worker.Collar
	h := hearing{worker: worker.Spec, work: r.credit(turn, tasks), turn: turn, round: turn.Ended}
	r.forgetFinished(tasks)
	b.inTurn(worker.Name, func(ctx context.Context) { b.report(ctx, h) })
}

// judgeAgain gives a task's last turn a new verdict, on the folder as it is now. It reports whether that turn is still known.
func (b *Boss) judgeAgain(worker *agents.Agent, task agents.TaskID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	w := b.of(worker.Name).workOf(task)
	if w == nil || w.Turn == nil {
		return false
	}
	h := hearing{worker: worker.Spec, work: w, turn: w.Turn, round: time.Now()}
	b.inTurn(worker.Name, func(ctx context.Context) { b.report(ctx, h) })
	return true
}

func (b *Boss) judging(worker agents.Name) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.of(worker).judged:
		return false
	default:
		return true
	}
}

// withhold keeps more work out of a folder while it is being checked. The user's own words always pass.
func (b *Boss) withhold(worker agents.Name, message agents.Message) string {
	if (message.From == fromBoss() || message.From == fromBacklog()) && b.judging(worker) {
		return agents.WaitsFor("being checked")
	}
	return ""
}

// examine fills in a card's evidence. It returns the remedy, which is for the worker alone.
func (b *Boss) examine(ctx context.Context, h hearing, card *feed.Card, rules rules) (remedy string) {
	b.mu.Lock()
	w := *h.work
	b.mu.Unlock()
	in := evidence.Inquiry{
		Start: w.Start, Purpose: w.purpose(h.turn), Summary: card.Summary, Unfinished: h.turn.Outcome != agents.Completed,
		Earlier: w.Earlier, Age: time.Since(w.Began), Tools: w.Tools, LastDir: h.turn.Dir, Saved: w.Guard.Saved,
		Verify: rules.verify, VerifyTimeout: rules.timeout, Consent: rules.consent, BadSettings: rules.fault,
	}
	if in.Verify != "" && (card.Status == evidence.Done || card.Status == evidence.Unverified) {
		b.Chat.Add(feed.Entry{Kind: feed.ToolEntry, Text: fmt.Sprintf("checking %s: %s", h.worker.Name, in.Verify)})
	}
	seen := b.folder(h.worker.Name).Examine(ctx, in)
	if ctx.Err() != nil {
		return ""
	}
	remedy, seen.Remedy = seen.Remedy, ""
	if in.Purpose == evidence.ForChat {
		if remedy = ""; card.Status == "" {
			seen.Reasons = nil
		}
	}
	if slices.ContainsFunc(seen.Lost, worktree.Loss.IsGrave) && (w.Seen == nil || w.Seen.LossText() != seen.LossText()) {
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: lossNote(h.worker, seen)})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	h.work.learn(card.Summary, seen, w.Guard)
	h.work.Waits, card.Evidence = len(seen.Awaits) > 0 || rules.fault != "", seen
	return remedy
}

// lossNote says what has become of the user's uncommitted work, and where, or is "".
func lossNote(worker agents.Spec, seen *evidence.Evidence) string {
	if text := seen.LossText(); text != "" {
		return fmt.Sprintf("In %s: %s", worker.Place(), text)
	}
	return ""
}

func (b *Boss) report(ctx context.Context, h hearing) {
	name, turn, rules := h.worker.Name, h.turn, b.rulesFor(h.worker)
	card := &feed.Card{Summary: evidence.ParseSummary(turn.Reply), Turn: turn.Number, Outcome: turn.Outcome, Error: turn.Error, Limited: turn.Limited, Tools: turn.Tools}
	remedy := b.examine(ctx, h, card, rules)
	if ctx.Err() != nil {
		return
	}
	var task backlog.Task
	var sentBack bool
	if h.work.Task != "" {
		task, sentBack = b.Plan.settle(h, card, remedy, rules)
	} else if remedy != "" {
		sentBack = b.sendRequestBack(h, remedy, rules)
	}
	card.Task = task.Title
	b.Chat.Add(feed.Entry{Kind: feed.CardEntry, Who: string(name), Card: card})
	b.Plan.resumeHeld(h)

	var event agents.MessageID
	reported := !sentBack && task.Hold != backlog.Consent
	b.mu.Lock()
	if r := b.of(name); !turn.Ended.Before(r.reported) {
		r.card = card
	}
	b.mu.Unlock()
	if cause := turn.Cause(); reported {
		event = b.tell(agents.Message{ID: h.messageID(""), Text: turnEvent(name, turn, card, task), Scope: cause.Scope, Hops: cause.Hops, Task: task.ID})
	}
	b.Plan.afterTurn(name, turn, task, event)
	b.mu.Lock()
	b.of(name).reported = latest(b.of(name).reported, turn.Ended)
	b.mu.Unlock()
	b.remember()
	if chime := b.settings().Chime; reported && turn.Outcome == agents.Completed && chime != nil {
		chime(false)
	}
}

// sendBack gives a worker the remedy for its turn, ahead of any other work.
func (b *Boss) sendBack(h hearing, remedy string) bool {
	cause := h.turn.Cause()
	_, err := b.team.SendOnce(h.messageID("remedy"), h.worker.Name, agents.Message{
		From: fromBacklog(), Text: remedy + reminder, Priority: agents.Ahead, Task: h.work.Task, Continues: true, Scope: cause.Scope, Hops: cause.Hops,
	})
	return err == nil // a worker that has ended cannot take it, and the boss is told instead
}

// sendRequestBack is sendBack for work with no task.
func (b *Boss) sendRequestBack(h hearing, remedy string, rules rules) bool {
	b.mu.Lock()
	allowed := h.work.FollowUps < rules.followUps && b.of(h.worker.Name).workOf("") == h.work
	h.work.FollowUps++
	b.mu.Unlock()
	return allowed && b.sendBack(h, remedy)
}

// LastCard is the card of a worker's last turn, or nil until that has been judged.
func (b *Boss) LastCard(worker *agents.Agent) *feed.Card {
	b.mu.Lock()
	defer b.mu.Unlock()
	if card := b.of(worker.Name).card; card != nil && worker.Last != nil && card.Turn == worker.Last.Number {
		return card
	}
	return nil
}
