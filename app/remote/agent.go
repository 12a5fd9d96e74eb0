package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/team"
	"ggboss/app/wire"
	"ggboss/vt"
)

const (
	firstPause, lastPause = 200 * time.Millisecond, 10 * time.Second
	// firstTries covers a host's server that is just stopping, and an sshd that turns a crowd away.
	firstTries = 3
)

// Commands runs what an agent on another machine asks of its team.
type Commands func(ctx context.Context, caller agents.Name, request wire.Request) wire.Reply

// Agent is the driver of an agent on another machine. It keeps a link to it, and takes over its events.
type Agent struct {
	team     *team.Team
	spec     team.RemoteSpec
	commands Commands
	screen
	close func()
	// hurry cuts the pause before the next try short.
	hurry chan struct{}
	// over is closed when there will be no more links.
	over chan struct{}

	// These belong to the goroutine that keeps the link.
	after   int64
	starts  bool
	refused *refusal

	mu sync.Mutex
	// link is set while one is up and has caught up. changed is closed and replaced with it.
	link    *link
	changed chan struct{}
	// wanted is the size last asked for, if any.
	wanted vt.Size
}

// Start launches or rejoins an agent. What comes of that shows in its state.
func Start(t *team.Team, spec team.RemoteSpec, commands Commands) driver.Driver {
	ctx, cancel := context.WithCancel(context.Background()) // it outlasts the team's, to stop the agent
	a := &Agent{
		team: t, spec: spec, commands: commands, close: cancel, hurry: make(chan struct{}, 1), over: make(chan struct{}),
		after: spec.Agent.Mirrored, starts: spec.Starts, changed: make(chan struct{}),
	}
	a.renew(spec.Size, spec.Terminal)
	t.Go("the link to "+spec.Agent.Host, func(context.Context) { a.keep(ctx) })
	return a
}

func (a *Agent) keep(ctx context.Context) {
	defer close(a.over)
	host := a.spec.Agent.Host
	for tries, pause := 1, firstPause; ; tries, pause = tries+1, min(2*pause, lastPause) {
		wasUp, err := a.connect(ctx)
		if wasUp {
			pause = firstPause
		}
		switch now := a.now(); {
		case ctx.Err() != nil:
			return
		case a.refused != nil && now.State.Ended():
			return
		case a.refused != nil:
			a.settle(a.refused.State, fmt.Sprintf("%s: %s", host, a.refused.Reason))
			return
		case a.after == 0 && tries >= firstTries:
			a.settle(agents.Failed, fmt.Sprintf("cannot reach %s: %v", host, err))
			return
		case a.after > 0 && !now.State.Ended():
			a.spec.Host.Report(agents.Event{Type: agents.StateChanged, Reading: &agents.Reading{
				State: agents.Unknown, Witness: agents.ByLink, Evidence: agents.Clip(vt.Plain(err.Error()), 200), Detail: "the link to " + host + " is down",
			}})
		}
		select {
		case <-time.After(pause):
		case <-a.hurry:
		case <-ctx.Done():
		}
	}
}

// settle ends the launch, as far as this machine is concerned.
func (a *Agent) settle(state agents.State, detail string) {
	a.spec.Host.Report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Outcome: agents.Errored, Error: detail}})
	a.spec.Host.Report(agents.Event{Type: agents.StateChanged, Reading: &agents.Reading{State: state, Witness: agents.ByLink, Evidence: "no link", Detail: detail}})
}

// now is the agent as this team knows it.
func (a *Agent) now() *agents.Agent {
	if agent := a.team.State().Agent(a.spec.Agent.Name); agent != nil {
		return agent
	}
	return a.spec.Agent
}

func (a *Agent) connect(ctx context.Context) (wasUp bool, err error) {
	agent := a.now()
	t, err := dial(ctx, a.spec.Env, agent.Host, guestTeam(a.team.Place))
	if err != nil {
		return false, err
	}
	defer t.hangUp()
	opening := hello{Version: wire.Version, Spec: agent.Spec, Launch: a.spec.Host.Launch, Brief: a.spec.Brief, After: a.after, Starts: a.starts}
	if opening.Spec.Size = a.Size(); agent.Prompted {
		opening.Earlier = agent.Conversation
	}
	l := newLink(ctx, a.team, t.Conn)
	l.send(note{Hello: &opening})
	defer a.use(nil)
	err = l.run(func(n note) {
		switch {
		case n.Event != nil:
			a.mirror(*n.Event, wasUp)
		case n.Reached != nil:
			wasUp, a.starts = true, false
			a.use(l)
			a.reach(*n.Reached)
		case n.Refusal != nil:
			a.refused = n.Refusal
		case n.Screen != vt.Size{}:
			a.renew(n.Screen, a.spec.Terminal)
		}
	}, a.show, a.answer)
	return wasUp, err
}

func (a *Agent) use(l *link) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.link = l; l != nil && a.wanted != (vt.Size{}) {
		l.send(note{Resize: a.wanted})
	}
	close(a.changed)
	a.changed = make(chan struct{})
}

func (a *Agent) current() (*link, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.link, a.changed
}

// mayReport holds a host to its agent's work, in whole events. It has no say in the rest of this team.
func mayReport(e agents.Event) bool {
	switch e.Type {
	case agents.AgentSpawned, agents.TurnStarted, agents.MessageAccepted, agents.MessageDelivered, agents.MessageUnverified:
		return true
	case agents.StateChanged:
		return e.Reading != nil
	case agents.ConversationKnown:
		return e.Conversation != nil
	case agents.UsageRead:
		return e.Usage != nil
	case agents.ToolStarted, agents.ToolEnded:
		return e.Tool != nil
	case agents.TurnEnded:
		return e.Ending != nil
	default:
		return false
	}
}

// mirror takes over an event. A state that has passed would only raise a false alarm, or let a message go.
func (a *Agent) mirror(e agents.Event, live bool) {
	if !mayReport(e) || e.Type == agents.StateChanged && !live {
		return
	}
	a.after = e.Serial
	a.spec.Host.Report(agents.Event{
		Type: e.Type, Mirrors: e.Serial, PID: e.PID, Prompted: e.Prompted, Reading: e.Reading, Conversation: e.Conversation,
		Usage: e.Usage, Tool: e.Tool, Ending: e.Ending, ID: e.ID, Reason: e.Reason,
	})
}

// reach makes up for what the host's log no longer had.
func (a *Agent) reach(r reached) {
	here, there := a.now(), r.Agent
	report := func(e agents.Event) {
		e.Serial = r.Serial
		a.mirror(e, true)
	}
	if here.PID != there.PID || here.Mirrored == 0 {
		report(agents.Event{Type: agents.AgentSpawned, PID: there.PID})
	}
	if here.Conversation != there.Conversation && there.Conversation.ID != "" {
		report(agents.Event{Type: agents.ConversationKnown, Conversation: &there.Conversation, Prompted: there.Prompted})
	}
	if here.Turn == nil && there.Turn != nil {
		report(agents.Event{Type: agents.TurnStarted})
	} else if there.Turn == nil {
		report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Outcome: agents.Interrupted, Error: "its host has no record of the turn's end"}})
	}
	report(agents.Event{Type: agents.UsageRead, Usage: &there.Usage})
	report(agents.Event{Type: agents.StateChanged, Reading: &there.Reading})
	a.spec.Host.Wake()
}

func (a *Agent) answer(ctx context.Context, c call) (result, error) {
	if c.Verb != command {
		return result{}, errors.New("a host may only pass on its agent's commands")
	}
	return result{Reply: a.commands(ctx, a.spec.Agent.Name, c.Request)}, nil
}
