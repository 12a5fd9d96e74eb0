package flow

import (
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
)

// What is said to a run waits in its input, as an accepted message, until a step takes it.
// The step is kept before the message counts as delivered, so a crash loses none.

// Deliver implements driver.Driver.
func (r *Run) Deliver(_ context.Context, d driver.Delivery) error {
	m := d.Message
	if strings.TrimSpace(m.Text) == "/cancel" {
		r.stop()
		r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if choice := choiceIn(m.Text, r.question); choice > 0 && m.From.Origin != agents.FromAgent {
		if err := r.choose(choice, m.ID); err != nil {
			return fmt.Errorf("%w: %w", driver.ErrNotSent, err)
		}
		r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
		return nil
	}
	if len(r.input) == cap(r.input) {
		return fmt.Errorf("%w: it has too many unread messages", driver.ErrNotSent)
	}
	r.host.Report(agents.Event{Type: agents.MessageAccepted, ID: m.ID})
	r.input <- m
	return nil
}

// Finish implements driver.Finisher.
func (r *Run) Finish(context.Context, driver.Delivery) error { return driver.ErrNotSent }

// inherit takes up what an earlier server has left open: the turn, the question and the unread messages.
func (r *Run) inherit(self *agents.Agent) {
	r.inTurn = self.Turn != nil
	if question := self.Question; question != nil && !r.record.has(answerStep(question), new(int)) {
		r.question, r.isInherited = question, true
	}
	for _, m := range self.Inbox {
		switch {
		case r.record.taken[m.ID]:
			r.beginTurn()
			r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
		case m.Receipt == agents.Accepted:
			r.input <- m
		}
	}
}

// Line is something that was said to a run.
type Line struct {
	Text string
	// ByAgent is set when it is not the user's, and so may not merge or publish anything.
	ByAgent bool
}

// take makes a step of the next message.
func (r *Run) take(ctx context.Context, step string) (Line, error) {
	var m agents.Message
	select {
	case m = <-r.input:
	case <-ctx.Done():
		return Line{}, context.Cause(ctx)
	}
	line := Line{m.Text, m.From.Origin == agents.FromAgent}
	if err := r.persist(ctx, func() error { return r.record.add(entry{Step: step, Message: m.ID}, line) }); err != nil {
		return line, err
	}
	who := m.From.Name
	if m.From.Origin == agents.FromUser {
		who = "you"
	}
	r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: who, Text: m.Text, Receipt: agents.Delivered})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beginTurn()
	r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
	return line, nil
}

// Listen returns what an earlier server has heard, and calls hear with each new message until ctx ends.
// It is for a run that does not wait for any.
func (r *Run) Listen(ctx context.Context, hear func(Line)) (earlier []Line) {
	step := func(n int) string { return fmt.Sprint("heard/", n) }
	for line := (Line{}); r.record.has(step(len(earlier)), &line); line = (Line{}) {
		earlier = append(earlier, line)
	}
	r.Team.Go("the input of "+string(r.Name), func(context.Context) {
		for n := len(earlier); ; n++ {
			line, err := r.take(ctx, step(n))
			if err != nil {
				return
			}
			hear(line)
		}
	})
	return earlier
}

// scriptLines follows a script's input, which a script that comes back sends from its start.
type scriptLines struct {
	// used is how many lines the run has acted on, and got how many this script has sent.
	used, got int
	// next is the line after those used, if that has been got.
	next string
}

// peekLine returns the script's first line that is not used.
func (r *Run) peekLine(ctx context.Context) (line string, err error) {
	for l := &r.lines; l.got <= l.used; l.got++ {
		if l.next, err = r.Script.ReadLine(ctx); err != nil {
			return "", err
		}
	}
	return r.lines.next, nil
}

// Next ends the run's turn, and waits for the next message. It returns io.EOF at the end of a script's input.
func (r *Run) Next(ctx context.Context, step string) (line Line, err error) {
	if r.record.has(step, &line) {
		return line, nil
	}
	r.mu.Lock()
	if r.inTurn {
		r.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Outcome: agents.Completed, Reply: strings.TrimSpace(r.lastAnswer)}})
	}
	r.inTurn, r.lastAnswer, r.phase = false, "", ""
	r.question, r.isInherited = nil, false
	r.report(agents.Idle, "")
	r.mu.Unlock()
	return r.read(ctx, step)
}

func (r *Run) read(ctx context.Context, step string) (line Line, err error) {
	if r.record.has(step, &line) {
		return line, nil
	}
	if r.Script == nil {
		return r.take(ctx, step)
	}
	if line.Text, err = r.peekLine(ctx); err != nil {
		return line, err
	}
	line.ByAgent = r.ByAgent
	r.lines.used++
	r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: line.Text, Receipt: agents.Delivered})
	return line, r.persist(ctx, func() error { return r.record.add(entry{Step: step, Read: r.lines.used}, line) })
}
