package team

import (
	"context"
	"slices"
	"sync"
	"time"

	"ggboss/agents"
)

// tickInterval is the longest pause between the watchdog's looks.
const tickInterval = 10 * time.Second

// watchdog ticks while anything is pending, and keeps no timer otherwise.
type watchdog struct {
	armed bool // under the team's lock

	mu       sync.Mutex
	lastTick time.Time
}

func pending(agent *agents.Agent) bool {
	return agent != nil && !agent.State.Ended() &&
		(agent.Turn != nil || agent.State == agents.Working || agent.Queued() > 0 || !agent.Until.IsZero())
}

func (t *Team) interval() time.Duration {
	return min(tickInterval, max(t.Config().WedgedAfter.Duration/2, 50*time.Millisecond))
}

func (t *Team) armWatchdog(changed *agents.Agent) {
	if t.watchdog.armed || !pending(changed) {
		return
	}
	t.watchdog.armed = true
	t.Go("the watchdog", func(ctx context.Context) {
		var looked time.Time
		for t.awaitTick(ctx, looked) {
			looked = time.Now()
			if err := t.Tick("watchdog"); err != nil {
				t.Log.Error("tick", "error", err)
			}
		}
	})
}

// awaitTick waits for the next tick or, if that is sooner, for a limit's reset or a scheduled message
// that falls after the last look. It reports false once nothing is pending.
func (t *Team) awaitTick(ctx context.Context, looked time.Time) bool {
	for due := time.Now().Add(t.interval()); ; {
		t.mu.Lock()
		state, changed := t.state, t.changed
		armed := slices.ContainsFunc(state.Agents, pending) && ctx.Err() == nil
		t.watchdog.armed = armed
		t.mu.Unlock()
		if !armed {
			return false
		}
		wait := time.Until(due)
		for _, agent := range state.Agents {
			if agent.Until.After(looked) {
				wait = min(wait, time.Until(agent.Until))
			}
			for _, message := range agent.Inbox {
				if message.NotBefore.After(looked) {
					wait = min(wait, time.Until(message.NotBefore))
				}
			}
		}
		select {
		case <-time.After(wait):
			return true
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Tick is one bounded recovery pass: it looks at every agent, resumes those
// whose limit has reset, and tries held messages again.
func (t *Team) Tick(source string) error {
	w := &t.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	// A gap longer than the watchdog's own is time that the machine slept.
	elapsed := min(time.Since(w.lastTick), t.interval()+t.interval()/4)
	w.lastTick = time.Now()
	t.observe(elapsed)
	for _, agent := range t.State().Agents {
		if agent.State == agents.Limited && !agent.Guest && !agent.Until.IsZero() && time.Now().After(agent.Until) {
			if err := t.resumeAfterLimit(agent); err != nil {
				t.Log.Error("resume after a limit", "agent", agent.Name, "error", err)
			}
		}
	}
	return t.Record(agents.Event{Type: agents.Tick, Source: source})
}

// Refresh asks the witnesses that send no events, so that a report is current.
func (t *Team) Refresh() { t.observe(0) }

func (t *Team) observe(elapsed time.Duration) {
	for _, agent := range t.State().Agents {
		if m, d, _ := t.member(agent.Name); d != nil {
			d.Observe(elapsed, t.Config().WedgedAfter.Duration)
			m.nudge()
		}
	}
}
