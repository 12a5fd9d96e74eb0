package boss

import (
	"context"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
)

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
	if b.silences[worker.Name] == nil {
		b.silences[worker.Name] = &silence{}
	}
	s := b.silences[worker.Name]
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
		text := fmt.Sprintf("[event:worker_stuck] project=%q reason=silent timestamp=%s\n%s", addressOf(worker.Spec), stamp(now), b.activity(worker))
		b.problem(b.tell(agents.Message{Text: text, About: addressOf(worker.Spec)}))
	})
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
