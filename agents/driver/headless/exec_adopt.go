package headless

import (
	"slices"
	"sync"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/vt/proc"
)

// AdoptExec takes over an agent that an earlier server drove. A turn that was under way goes on: its
// output is read again from the start, which brings back its answer so far and its open requests.
func AdoptExec(spec ExecSpec, agent *agents.Agent) *Exec {
	e := &Exec{spec: spec, reading: agent.Reading}
	if last := agent.Last; last != nil && last.Reply != "" { // the log has no more of what its pane showed
		spec.Feed.Add(feed.Entry{Kind: feed.AnswerEntry, Text: last.Reply})
	}
	t := &execTurn{decoder: decoder{host: withoutCalls(spec.Host, agent.Turn), feed: spec.Feed}, replaying: true}
	var isHeld bool
	t.process, isHeld = heldProcess(spec.Host.Slot)
	// Half a line to the CLI cannot be made whole.
	goesOn := isHeld && spec.Host.Slot.Recall(&t.execMemory) && !t.Writing && agent.Turn.Cause().ID == t.Message
	if !goesOn {
		_ = proc.End(spec.Host.Launch.Tree()) // dropping the agent tries again
		if agent.Turn != nil {
			e.end(t, agents.Ending{Outcome: agents.Interrupted, Error: "it was cut off when the server ended", Lost: true})
			return e
		}
		spec.Host.Slot.Drop()
		t.close()
		if agent.State == agents.Working || agent.State == agents.Blocked || agent.State == agents.Booting {
			e.set(streamReading(agents.Idle, "no turn is running", ""))
		}
		return e
	}
	e.running = t
	t.announce(agent.Turn.Cause().Text)
	if t.Stopped != nil {
		_ = proc.End(t.tree()) // the reader ends the rest
	}
	replayed := make(chan struct{})
	go e.follow(t, sync.OnceFunc(func() {
		defer close(replayed)
		e.mu.Lock()
		defer e.mu.Unlock()
		t.replaying = false
		if e.running == t {
			e.showTurn(t)
		}
	}))
	<-replayed
	return e
}

// withoutCalls leaves out the reports of what the log already has of a turn's tool calls.
func withoutCalls(h driver.Host, turn *agents.Turn) driver.Host {
	report := h.Report
	h.Report = func(event agents.Event) {
		isLogged := func(call agents.Tool) bool {
			return call.ID == event.Tool.ID && (event.Type == agents.ToolStarted || call.Result != "")
		}
		if event.Tool == nil || turn == nil || !slices.ContainsFunc(turn.Tools, isLogged) {
			report(event)
		}
	}
	return h
}
