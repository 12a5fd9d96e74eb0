package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane/site"
	"ggboss/vt"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

const (
	// briefTime is for calls that the host answers at once.
	briefTime = 5 * time.Second
	// holdPoll is how often a host is asked again whether a draft still holds messages back.
	holdPoll = 500 * time.Millisecond
	endTime  = 10 * time.Second
)

var (
	_ driver.Screen   = (*Agent)(nil)
	_ driver.Answerer = (*Agent)(nil)
	_ driver.Finisher = (*Agent)(nil)
	_ driver.Ender    = (*Agent)(nil)
	_ evidence.Folder = (*Agent)(nil)
)

func (a *Agent) down() error { return agents.Refuse("the link to %s is down", a.spec.Agent.Host) }

// ask makes a call if the link is up.
func (a *Agent) ask(ctx context.Context, c call) (result, error) {
	l, _ := a.current()
	if l == nil {
		return result{}, a.down()
	}
	r, err := l.ask(ctx, c)
	if errors.Is(err, errDown) {
		err = agents.Doubt("the link to %s went down before it answered", a.spec.Agent.Host)
	}
	return r, err
}

func (a *Agent) do(ctx context.Context, c call) error {
	_, err := a.ask(ctx, c)
	return err
}

func (a *Agent) askBriefly(v verb) (result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), briefTime)
	defer cancel()
	return a.ask(ctx, call{Verb: v})
}

// insist makes a call that may be repeated, over as many links as it takes.
func (a *Agent) insist(ctx context.Context, c call) (result, error) {
	for {
		l, changed := a.current()
		if l != nil {
			if r, err := l.ask(ctx, c); !errors.Is(err, errDown) {
				return r, err
			}
		}
		select {
		case <-changed:
		case <-a.over:
			return result{}, a.down()
		case <-ctx.Done():
			return result{}, a.down()
		}
	}
}

func (a *Agent) tell(n note) error {
	l, _ := a.current()
	if l == nil {
		return a.down()
	}
	l.send(n)
	return nil
}

// Type implements driver.Screen. Keys are never kept for later, when the screen may be another.
func (a *Agent) Type(input []byte) error { return a.tell(note{Typed: slices.Clone(input)}) }

// Write implements driver.Screen.
func (a *Agent) Write(input []byte) error { return a.tell(note{Input: slices.Clone(input)}) }

// TellFocus implements driver.Screen.
func (a *Agent) TellFocus(focused bool) { _ = a.tell(note{Focus: &focused}) }

// Resize implements driver.Screen.
func (a *Agent) Resize(size vt.Size) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if size = size.Clamped(); size == a.wanted && size == a.Size() {
		return
	}
	if a.wanted = size; a.link != nil {
		a.link.send(note{Resize: size})
	}
	a.terminal.Load().Resize(size)
	a.Wake()
}

// Hold implements driver.Driver.
func (a *Agent) Hold() string {
	r, err := a.askBriefly(hold)
	if err != nil {
		r.Text = a.down().Error()
	}
	if r.Text != "" {
		time.AfterFunc(holdPoll, a.spec.Host.Wake)
	}
	return r.Text
}

// Draft implements driver.Screen.
func (a *Agent) Draft() (text string, found bool) {
	r, _ := a.askBriefly(draft)
	return r.Text, r.Found
}

// Deliver implements driver.Driver. The host takes an id only once, so when the link drops
// the message is simply held: catching up brings its receipt, or else it is offered again.
func (a *Agent) Deliver(ctx context.Context, d driver.Delivery) error {
	d.Message.Text = d.Text
	r, err := a.ask(ctx, call{Verb: deliver, Message: d.Message})
	if err != nil && !errors.Is(err, driver.ErrNotSent) {
		return fmt.Errorf("%w: %w", driver.ErrNotSent, a.down())
	} else if err != nil {
		return err
	}
	switch r.Receipt {
	case agents.Delivered:
		a.spec.Host.Report(agents.Event{Type: agents.MessageDelivered, ID: d.Message.ID})
	case agents.Accepted:
		a.spec.Host.Report(agents.Event{Type: agents.MessageAccepted, ID: d.Message.ID})
	default:
		return errors.New(r.Text)
	}
	return nil
}

// Finish implements driver.Finisher.
func (a *Agent) Finish(context.Context, driver.Delivery) error {
	return fmt.Errorf("%w: the server was restarted", driver.ErrNotSent)
}

// Reclaim implements driver.Screen.
func (a *Agent) Reclaim(ctx context.Context, m agents.Message) error {
	return a.do(ctx, call{Verb: reclaim, Message: m})
}

// Interrupt implements driver.Driver.
func (a *Agent) Interrupt() error {
	_, err := a.askBriefly(interrupt)
	return err
}

// Answer implements driver.Answerer.
func (a *Agent) Answer(ctx context.Context, question string, choice int) error {
	return a.do(ctx, call{Verb: choose, Question: question, Choice: choice})
}

// Compact implements driver.Driver.
func (a *Agent) Compact(ctx context.Context) error { return a.do(ctx, call{Verb: compact}) }

// AbandonCompaction implements driver.Screen.
func (a *Agent) AbandonCompaction() error {
	_, err := a.askBriefly(abandon)
	return err
}

// Suspend implements driver.Driver.
func (a *Agent) Suspend(ctx context.Context) error { return a.do(ctx, call{Verb: suspend}) }

// Resume implements driver.Driver.
func (a *Agent) Resume(ctx context.Context) error { return a.do(ctx, call{Verb: resume}) }

// Observe implements driver.Driver. The host has its own watchdog, so a tick only tries the link again.
func (a *Agent) Observe(elapsed, _ time.Duration) {
	if l, _ := a.current(); l == nil && elapsed > 0 {
		pty.Nudge(a.hurry)
	}
}

// Tree implements driver.Driver. No process here is the agent's.
func (*Agent) Tree() proc.Tree { return proc.Tree{} }

// End implements driver.Ender.
func (a *Agent) End() error {
	ctx, cancel := context.WithTimeout(context.Background(), endTime)
	defer cancel()
	pty.Nudge(a.hurry)
	_, err := a.insist(ctx, call{Verb: drop})
	select {
	case <-a.over: // the host has let go, or never had it
		return nil
	case <-ctx.Done():
	}
	if agent := a.spec.Agent; err != nil {
		return fmt.Errorf("%s may still run on %s: %w; stop it there with ggboss --team %s drop %[1]s", agent.Name, agent.Host, err, guestTeam(a.team.Place))
	}
	return nil
}

// Close implements driver.Driver.
func (a *Agent) Close() { a.close() }

// Begin implements evidence.Folder.
func (a *Agent) Begin(ctx context.Context) evidence.Start {
	r, err := a.insist(ctx, call{Verb: begin})
	if err != nil {
		return evidence.Unreachable{Cause: err}.Begin(ctx)
	}
	return r.Start
}

// Protect implements evidence.Folder.
func (a *Agent) Protect(ctx context.Context, why string) (string, error) {
	r, err := a.insist(ctx, call{Verb: protect, Why: why})
	return r.Text, err
}

// Diff implements evidence.Folder.
func (a *Agent) Diff(ctx context.Context, base git.Snapshot) (string, error) {
	r, err := a.ask(ctx, call{Verb: diff, Base: base})
	return r.Text, err
}

// Examine implements evidence.Folder. It waits for a link.
func (a *Agent) Examine(ctx context.Context, inquiry evidence.Inquiry) *evidence.Evidence {
	r, err := a.insist(ctx, call{Verb: examine, Inquiry: inquiry})
	if err != nil {
		return evidence.Unreachable{Cause: err}.Examine(ctx, inquiry)
	}
	return &r.Evidence
}

// Do implements site.Site, for any lane on the agent's host. It waits for a link.
func (a *Agent) Do(ctx context.Context, order site.Order) (site.Report, error) {
	r, err := a.insist(ctx, call{Verb: inLane, Order: &order})
	return r.Report, err
}
