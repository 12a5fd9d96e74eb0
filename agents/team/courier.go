package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
)

const (
	// briefHold is how long an idle agent may be unready before a sender is told
	// that the message is queued. A redraw takes less.
	briefHold = 300 * time.Millisecond
	// A paste that is not taken is tried again, less and less often.
	firstRetry, lastRetry = 200 * time.Millisecond, 10 * time.Second
)

func (t *Team) startCourier(m *member) {
	ctx, cancel := context.WithCancel(m.hitched)
	ended := make(chan struct{})
	t.mu.Lock()
	defer t.mu.Unlock()
	m.dismissCourier = func() {
		cancel()
		<-ended
	}
	c := courier{team: t, member: m, name: m.hitch.Name}
	t.Go("the courier of "+string(c.name), func(context.Context) {
		defer close(ended)
		c.carry(ctx)
	})
}

// carry delivers one agent's messages, one at a time, for as long as it is hitched under one name.
func (c *courier) carry(ctx context.Context) {
	<-c.team.caughtUp
	c.finish(ctx)
	for ctx.Err() == nil {
		var due <-chan time.Time
		if busy, wait := c.step(ctx); busy {
			continue
		} else if wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-c.member.wake:
		case <-due:
		case <-ctx.Done():
		}
	}
}

type courier struct {
	team   *Team
	member *member
	name   agents.Name

	// compactedAfter keeps a compaction that fails from being tried in a loop.
	compactedAfter agents.LaunchID
	heldSince      time.Time
	retry          time.Duration
	retryAt        time.Time
}

// step does the next thing that can be done. If there is none, it says how long
// to wait at most.
func (c *courier) step(ctx context.Context) (busy bool, wait time.Duration) {
	t := c.team
	t.mu.Lock()
	agent, d, restart := t.state.Agent(c.name), c.member.driver, c.member.pending != nil
	t.mu.Unlock()
	if agent == nil {
		return false, 0
	}
	resting := agent.State == agents.Idle && agent.Turn == nil && d != nil
	if restart && (agent.State.Ended() || agent.State == agents.Limited || resting && (agent.Collar == "" || d.Hold() == "")) {
		return t.Restart(c.name, false) == nil, 0
	}
	if resting && c.needsCompaction(agent) {
		c.compactedAfter = agent.Launch
		_, err := t.Send(c.name, agents.Message{From: agents.Sender{Name: "context", Origin: agents.FromSystem}, Compact: true, Priority: agents.Ahead})
		return err == nil, 0
	}
	message, hold := next(agent, time.Now())
	if message.ID == "" {
		return false, 0 // the watchdog wakes it for a scheduled one
	}
	if hold == "" && d == nil {
		return false, 0
	}
	if withhold := c.member.hitch.Withhold; hold == "" && withhold != nil {
		hold = withhold(message)
	}
	byState := hold != ""
	if hold == "" {
		if wait := time.Until(c.retryAt); wait > 0 {
			c.hold(agent.Hold, agent.HeldByState)
			return false, wait
		}
		if hold = d.Hold(); hold != "" {
			if c.heldSince = cmp.Or(c.heldSince, time.Now()); time.Since(c.heldSince) < briefHold {
				return false, briefHold - time.Since(c.heldSince)
			}
		}
	}
	if hold != "" {
		c.hold(hold, byState)
		return false, 0
	}
	if c.heldSince = (time.Time{}); message.Fresh && agent.Prompted {
		return t.Restart(c.name, true) == nil, 0
	}
	c.deliver(ctx, d, agent, message)
	return true, 0
}

func (c *courier) needsCompaction(agent *agents.Agent) bool {
	full, _ := agent.Usage.Percent()
	isFull := c.member.hitch.CompactAt > 0 && full >= c.member.hitch.CompactAt
	return isFull && agent.Compaction != agents.CompactionQueued && c.compactedAfter != agent.Launch
}

// next picks the message to hand over, or says why the first one waits. Only
// --now passes a message that waits for idle.
func next(agent *agents.Agent, now time.Time) (message agents.Message, hold string) {
	queued := slices.DeleteFunc(slices.Clone(agent.Inbox), func(m agents.Message) bool { return !m.Due(now) })
	if len(queued) == 0 {
		return message, ""
	}
	urgent := slices.IndexFunc(queued, func(m agents.Message) bool { return m.Now })
	// What the CLI has accepted begins its next turn, with no idle to wait for between.
	accepted := slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool { return m.Receipt == agents.Accepted })
	switch byPerson := queued[0].From.Origin == agents.FromUser || queued[0].From.Origin == agents.SelfDeclared; {
	case agent.Kind == agents.RunKind && !agent.State.Ended():
		return queued[0], ""
	case agent.State == agents.Idle && agent.Turn == nil && (!accepted || now.Sub(agent.Since) > time.Second):
		return queued[0], ""
	case urgent >= 0 && (agent.State == agents.Working || agent.State == agents.Limited) && agent.Kind != agents.BossKind:
		return queued[urgent], ""
	case agent.State == agents.Limited && (queued[0].Priority == agents.Ahead || byPerson && (agent.Until.IsZero() || agent.Kind == agents.BossKind)):
		return queued[0], "" // with no reset time, only a person can know that it is worth trying
	case agent.Cause == agents.LoggedOut && byPerson:
		return queued[0], "" // the same goes for a login, if the composer is there
	case agent.Witness == agents.ByLink && agent.State == agents.Unknown:
		return queued[0], agents.WaitsFor("out of reach")
	case agent.State == agents.Idle:
		return queued[0], agents.WaitsFor(agents.Working)
	}
	return queued[0], agents.WaitsFor(agent.State)
}

// hold gives every queued message its reason, once.
func (c *courier) hold(reason string, byState bool) {
	t := c.team
	t.mu.Lock()
	defer t.mu.Unlock()
	agent := t.state.Agent(c.name)
	if agent == nil {
		return
	}
	stale := agent.Hold != reason || agent.HeldByState != byState
	for _, message := range agent.Inbox {
		if ticket := t.tickets[message.ID]; message.Due(time.Now()) && (stale || ticket != nil && ticket.progress.Reason == "") {
			t.note(agents.Event{Type: agents.MessageHeld, Agent: c.name, ID: message.ID, Reason: reason, ByState: byState})
			stale = false
		}
	}
}

func (c *courier) deliver(ctx context.Context, d driver.Driver, agent *agents.Agent, message agents.Message) {
	text, claimed := c.claim(message)
	if !claimed {
		return
	}
	var err error
	if message.Compact {
		err = c.compact(ctx, d, message)
	} else {
		err = d.Deliver(ctx, driver.Delivery{Message: message, Text: c.literal(agent, text()), Effort: agent.Effort})
	}
	c.settle(message, err)
}

// literal keeps a CLI from reading files into a message. A host does that for itself, and so does a headless turn.
func (c *courier) literal(agent *agents.Agent, text string) string {
	if agent.Collar == "" || agent.Host != "" || !strings.ContainsAny(text, "@$") {
		return text
	}
	cli, err := c.team.Collars.Get(agent.Collar)
	if err != nil { // its file was broken after the launch
		return strings.ReplaceAll(text, "@", `\@`)
	}
	if cli.RunsHeadless(agent.Spec) {
		return text
	}
	return cli.Mentions.Literal(text, agent.Dir, c.member.hitch.Env)
}

// finish sees to a message that the last server had begun to hand over.
func (c *courier) finish(ctx context.Context) {
	_, d, _ := c.team.member(c.name)
	agent := c.team.State().Agent(c.name)
	if agent == nil || agent.Typing().ID == "" {
		return
	}
	message, err := agent.Typing(), errors.New("the server ended while it was being handed over")
	if finisher, finishes := d.(driver.Finisher); message.Compact {
		err = fmt.Errorf("%w: %w", driver.ErrNotSent, err)
	} else if finishes {
		err = finisher.Finish(ctx, driver.Delivery{Message: message, Text: message.Text})
	}
	c.settle(message, err)
}

func (c *courier) settle(message agents.Message, err error) {
	t := c.team
	t.mu.Lock()
	defer t.mu.Unlock()
	event := agents.Event{Type: agents.MessageUnverified, Agent: c.name, ID: message.ID}
	if errors.Is(err, driver.ErrNotSent) {
		event.Type, c.retry = agents.MessageHeld, min(max(2*c.retry, firstRetry), lastRetry)
		c.retryAt = time.Now().Add(c.retry)
	} else if c.retry = 0; c.member.preface != "" {
		c.member.preface = ""
		t.remember(c.member)
	}
	if err != nil && c.receiptIs(message.ID, agents.Typing) { // a hook may have settled it meanwhile
		event.Reason = err.Error()
		t.note(event)
	}
}

// claim logs the intent to type, unless the message has just been cancelled.
func (c *courier) claim(message agents.Message) (text func() string, claimed bool) {
	t := c.team
	t.mu.Lock()
	defer t.mu.Unlock()
	if !c.receiptIs(message.ID, agents.Queued) {
		return nil, false
	}
	if err := t.record(agents.Event{Type: agents.MessageTyping, Agent: c.name, ID: message.ID}); err != nil {
		t.note(agents.Event{Type: agents.MessageHeld, Agent: c.name, ID: message.ID, Reason: err.Error()})
		c.retryAt = time.Now().Add(lastRetry)
		return nil, false
	}
	state, preface := t.state, c.member.preface
	return func() string {
		if agent := state.Agent(c.name); agent.Turn == nil {
			t.guardTurn(c.member, agent.Spec)
		}
		if compose := c.member.hitch.Compose; compose != nil {
			message.Text = compose(message, state)
		}
		if c.member.hitch.Kind == agents.BossKind || message.Job != nil || c.member.hitch.Host != "" { // a host makes the envelope itself
			return message.Text
		}
		return message.Envelope(preface + message.Text)
	}, true
}

func (c *courier) receiptIs(id agents.MessageID, receipt agents.Receipt) bool {
	agent := c.team.state.Agent(c.name)
	return agent != nil && slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool { return m.ID == id && m.Receipt == receipt })
}

func (c *courier) compact(ctx context.Context, d driver.Driver, message agents.Message) error {
	compact := d.Compact
	if own := c.member.hitch.Compact; own != nil {
		compact = func(ctx context.Context) error {
			return own(ctx, func(prompt string) agents.Ending { return c.ask(ctx, d, prompt) })
		}
	}
	event := func(kind agents.EventType, reason string) {
		c.team.noteLocking(agents.Event{Type: kind, Agent: c.name, ID: message.ID, Reason: reason})
	}
	switch err := compact(ctx); {
	case errors.Is(err, driver.ErrNotSent):
		return err
	case err != nil:
		event(agents.CompactionFailed, err.Error())
		event(agents.MessageCancelled, err.Error())
	default:
		if event(agents.Compacted, ""); message.Text == "" {
			event(agents.MessageDelivered, "")
		}
	}
	return nil
}

func (c *courier) ask(ctx context.Context, d driver.Driver, prompt string) agents.Ending {
	before, err := c.team.Agent(c.name)
	if err == nil {
		err = d.Deliver(ctx, driver.Delivery{Message: agents.Message{ID: agents.MessageID(agents.NewID())}, Text: prompt})
	}
	var after *agents.Agent
	if err == nil {
		after, err = c.team.AwaitAgent(ctx, c.name, func(a *agents.Agent) bool { return a.Last != before.Last })
	}
	if err != nil {
		return agents.Ending{Outcome: agents.Errored, Error: err.Error()}
	}
	return after.Last.Ending
}
