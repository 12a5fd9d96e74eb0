package boss

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/git"
)

// work is a task or a dispatch, with its follow-ups.
type work struct {
	task  agents.TaskID
	began time.Time
	base  git.Snapshot
	// noBase says why there is no snapshot to compare with.
	noBase string
	tools  []agents.Tool
}

// beginWork notes how a worker's folder stands, before the message that may change it is typed.
func (b *Boss) beginWork(worker agents.Spec, task agents.TaskID) {
	ctx, cancel := context.WithTimeout(b.team.Context(), evidence.SnapshotTime)
	defer cancel()
	w := work{task: task, began: time.Now().Add(-20 * time.Millisecond)} // files are stamped by a coarser clock
	var err error
	if w.base, err = b.team.Folder(worker.Name, b.settings().Env).Take(ctx); err != nil {
		w.noBase = err.Error()
	}
	defer b.remember()
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.of(worker.Name); w.began.After(r.work.began) {
		r.work = w
	}
}

func (b *Boss) isLatestWork(worker agents.Name, task agents.TaskID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.of(worker).work.task == task
}

// Base returns a worker's folder as it was when its latest work began.
func (b *Boss) Base(worker agents.Name) (base git.Snapshot, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	base = b.of(worker).work.base
	return base, base.Tree != ""
}

// judgeLater is called under the team's lock. One worker's turns are judged in order, and no worker waits for another's check.
func (b *Boss) judgeLater(worker *agents.Agent) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r, turn := b.of(worker.Name), worker.Last
	const mostTools = 1000
	r.work.tools = slices.Concat(r.work.tools[max(len(r.work.tools)-mostTools, 0):], turn.Tools)
	if turn.Cause().Fresh {
		r.recent = nil
	}
	r.recent, r.collar = append(r.recent[max(len(r.recent)-keptTurns+1, 0):], turn), worker.Collar
	w, before, judged := r.work, r.judged, make(chan struct{})
	r.judged = judged
	b.team.Go("judging a turn", func(ctx context.Context) {
		defer b.team.Touch()
		defer close(judged)
		if <-before; ctx.Err() == nil {
			b.report(ctx, worker, w)
		}
	})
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

func (b *Boss) gather(ctx context.Context, worker *agents.Agent, summary evidence.Summary, w work) *evidence.Evidence {
	folder, settings := b.team.Folder(worker.Name, b.settings().Env), b.team.Config()
	inquiry := evidence.Inquiry{Summary: summary, Base: w.base, NoBase: w.noBase, Age: time.Since(w.began), Tools: w.tools, VerifyTimeout: settings.VerifyTimeout.Duration}
	if command := settings.Verify[string(worker.Name)]; command != "" && (summary.Status == evidence.Done || summary.Status == evidence.Unverified) {
		b.Chat.Add(feed.Entry{Kind: feed.ToolEntry, Text: fmt.Sprintf("checking %s: %s", worker.Name, command)})
		inquiry.Verify = command
	}
	return folder.Examine(ctx, inquiry)
}

func (b *Boss) report(ctx context.Context, worker *agents.Agent, w work) {
	turn := worker.Last
	card := &feed.Card{Summary: evidence.ParseSummary(turn.Reply), Turn: turn.Number, Outcome: turn.Outcome, Error: turn.Error, Limited: turn.Limited, Tools: turn.Tools}
	if card.Evidence = b.gather(ctx, worker, card.Summary, w); ctx.Err() != nil {
		return
	}
	task := b.Plan.settle(worker, card)
	cause := turn.Cause()
	if card.Task = task.Title; task.ID == "" && card.Status == "" && cause.From != fromBoss() { // nobody asked it for a status
		card.Evidence.Verdict, card.Evidence.Reasons = evidence.Info, nil
	}
	b.mu.Lock()
	b.of(worker.Name).card = card
	b.mu.Unlock()
	b.Chat.Add(feed.Entry{Kind: feed.CardEntry, Who: string(worker.Name), Card: card})
	// After a crash the turn may be judged again, and its id keeps the boss from being told twice.
	id := agents.MessageID(fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, worker.Name, turn.Ended.UnixNano()))))
	event := b.tell(agents.Message{ID: id, Text: turnEvent(worker.Name, turn, card, task), Scope: cause.Scope, Hops: cause.Hops, Task: task.ID})
	b.Plan.afterTurn(worker, task, event)
	b.mu.Lock()
	b.of(worker.Name).reported = turn.Ended
	b.mu.Unlock()
	b.remember()
	if chime := b.settings().Chime; turn.Outcome == agents.Completed && chime != nil {
		chime(false)
	}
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

// silence is how long the watchdog has seen a turn go with no tool call. It is
// added up tick by tick, so that a machine's sleep does not count.
type silence struct {
	since, tick time.Time
	time        time.Duration
	// flagged is the turn that the boss has been told of.
	flagged int
}

// watchSilence tells the boss of a stuck worker, once a turn. A spinner keeps a hung tool from ever being wedged.
func (b *Boss) watchSilence(worker *agents.Agent, now time.Time) {
	const longestTick = 15 * time.Second
	if worker.Turn == nil || worker.State != agents.Working && worker.State != agents.Wedged {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.of(worker.Name).silence
	if since := latest(worker.Turn.Active, worker.Since); worker.State == agents.Working && !since.Equal(s.since) {
		s.since, s.tick, s.time = since, since, 0
	}
	s.time, s.tick = s.time+min(now.Sub(s.tick), longestTick), now
	if s.flagged == worker.Turn.Number || worker.State != agents.Wedged && s.time < 3*b.team.Config().WedgedAfter.Duration {
		return
	}
	s.flagged = worker.Turn.Number
	b.team.Go("reporting a stuck worker", func(context.Context) {
		age := time.Since(worker.Turn.Started).Round(time.Second)
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("%s seems stuck, %s into its turn.", worker.Name, age)})
		b.tell(agents.Message{Text: fmt.Sprintf("[event:worker_stuck] project=%q reason=silent timestamp=%s\n%s", worker.Name, stamp(now), b.activity(worker))})
	})
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
