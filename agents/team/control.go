package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
)

const (
	interruptTime = 10 * time.Second
	signalTime    = 10 * time.Second
)

// Interrupt stops an agent's turn, and returns once it has stopped. It reports
// false if there was none.
func (t *Team) Interrupt(ctx context.Context, name agents.Name) (stopped bool, err error) {
	agent, err := t.Agent(name)
	if err != nil {
		return false, err
	}
	return t.InterruptTurn(ctx, agent)
}

// InterruptTurn is Interrupt for the turn that was open in a snapshot. A later one is left alone.
func (t *Team) InterruptTurn(ctx context.Context, was *agents.Agent) (stopped bool, err error) {
	name := was.Name
	agent, d, err := t.running(name)
	switch {
	case err != nil:
		return false, err
	case agent.Last != was.Last || was.State == agents.Idle:
		return false, nil
	case agent.State == agents.Suspended:
		return false, agents.Refuse("%s is suspended; run ggboss resume %[1]s first", name)
	case agent.Turn == nil && agent.State == agents.Unknown:
		return false, agents.Refuse("it is unknown whether %s is working, so no key was sent; look at its pane", name)
	case agent.Turn == nil && agent.State != agents.Working && agent.State != agents.Wedged && agent.State != agents.Running:
		return false, nil // at a start-up dialog, the key would be an answer
	}
	if err := errors.Join(t.Record(agents.Event{Type: agents.InterruptRequested, Agent: name}), d.Interrupt()); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, interruptTime)
	defer cancel()
	_, err = t.AwaitAgent(ctx, name, func(now *agents.Agent) bool {
		return now.Last != agent.Last || now.Turn == nil && now.State != agent.State
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = agents.Doubt("%s was told to stop, and has not; look at its pane", name)
	}
	// The state follows the turn's end by a moment, unless a subagent works on.
	settling, stopWaiting := context.WithTimeout(ctx, time.Second)
	defer stopWaiting()
	_, _ = t.AwaitAgent(settling, name, func(now *agents.Agent) bool { return now.Turn != nil || now.State != agents.Working })
	return err == nil, err
}

// Suspend returns once an agent's whole process tree is stopped.
func (t *Team) Suspend(ctx context.Context, name agents.Name) error {
	_, d, err := t.running(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, signalTime)
	defer cancel()
	return d.Suspend(ctx)
}

// Resume gets an agent going again, whatever has stopped it: a signal, an exit
// or a usage limit.
func (t *Team) Resume(ctx context.Context, name agents.Name) error {
	agent, err := t.Agent(name)
	switch {
	case err != nil:
		return err
	case agent.State.Ended():
		return t.Restart(name, false)
	case agent.State == agents.Limited:
		return t.resumeAfterLimit(agent)
	}
	_, d, err := t.running(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, signalTime)
	defer cancel()
	return d.Resume(ctx)
}

// Ready waits until an agent's launch has come to something, and says what keeps
// it from working.
func (t *Team) Ready(ctx context.Context, name agents.Name) (*agents.Agent, error) {
	agent, err := t.AwaitAgent(ctx, name, func(a *agents.Agent) bool { return a.State != agents.Booting })
	switch {
	case err != nil:
		return agent, err
	case agent.State == agents.Failed:
		return agent, errors.New(string(name) + " failed: " + agent.Detail)
	case agent.Turn == nil && (agent.State == agents.Blocked || agent.State == agents.Unknown):
		return agent, agents.NeedUser("the pane %s needs you (%s); answer it with ggboss attach --focus %[1]s", name, agent.Detail)
	}
	return agent, nil
}

// Answer picks one of the numbered choices of a question, if that is still the one being asked.
func (t *Team) Answer(ctx context.Context, name agents.Name, question string, choice int) error {
	_, d, err := t.running(name)
	if err != nil {
		return err
	}
	answerer, asks := d.(driver.Answerer)
	if !asks {
		return agents.Refuse("%s asks no questions", name)
	}
	err = answerer.Answer(ctx, question, choice)
	if !errors.Is(err, agents.ErrRefused) {
		t.noteLocking(agents.Event{Type: agents.QuestionAnswered, Agent: name, Reason: fmt.Sprintf("choice %d of question %s", choice, question)})
	}
	return err
}

// Abort ends a headless agent's turn, and returns once its processes are gone. It works while the team is stopping too.
func (t *Team) Abort(name agents.Name) {
	deadline := time.After(interruptTime)
	for {
		state, changed := t.Watch()
		_, d, _ := t.member(name)
		agent := state.Agent(name)
		if agent == nil || d == nil || agent.Turn == nil && !slices.ContainsFunc(agent.Inbox, func(m agents.Message) bool { return m.Receipt == agents.Typing }) {
			return
		}
		_ = d.Interrupt() // a headless agent's cannot fail
		select {
		case <-changed:
		case <-deadline:
			return
		}
	}
}
