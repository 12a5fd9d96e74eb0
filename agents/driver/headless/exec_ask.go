package headless

import (
	"context"
	"fmt"
	"slices"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/vt"
)

// A headless turn's permission requests wait in a queue, and the first is the agent's open question.
// A request leaves the queue in one of three ways: the user answers it, the CLI withdraws it, or the
// turn ends, which denies it. In an unattended turn each is denied as it comes.

// request is a CLI's wish to use a tool.
type request struct {
	// id is the CLI's own.
	id string
	// subject is the whole command, or the tool with what it would act on.
	subject string
	// reason is what else the CLI says of it.
	reason string
	// settle tells the CLI. It does not block.
	settle func(allowed bool)

	// number counts the turn's requests, since a CLI may use an id again.
	number   int
	question string
}

const allowChoice, denyChoice = 1, 2

// denied is what a model is told.
const denied = "The user has not given permission for this. Do not try to get round that; say what you could not do."

func (e *Exec) ask(t *execTurn, r request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	t.asked++
	r.number = t.asked
	if allowed, answered := t.Allowed[r.number]; answered {
		t.answer(r, allowed)
		return
	}
	if t.Job.Unattended {
		t.deny(r.subject, false)
		r.settle(false)
		return
	}
	r.question = agents.IDOf(t.Message, r.number)
	t.requests = append(t.requests, r)
	e.showTurn(t)
}

func (e *Exec) withdraw(t *execTurn, id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	t.requests = slices.DeleteFunc(t.requests, func(r request) bool { return r.id == id })
	e.showTurn(t)
}

const longestDenial = 500

// denyUnasked notes what the CLI has denied by itself.
func (t *execTurn) denyUnasked(subjects []string) {
	for _, subject := range subjects {
		if !slices.Contains(t.denials, agents.Denial{Request: agents.Clip(subject, longestDenial), ByUser: true}) {
			t.deny(subject, false)
		}
	}
}

func (t *execTurn) deny(subject string, byUser bool) {
	const mostKept = 50
	denial := agents.Denial{Request: agents.Clip(subject, longestDenial), ByUser: byUser}
	t.feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "Denied: " + denial.Request})
	if len(t.denials) < mostKept && !slices.Contains(t.denials, denial) {
		t.denials = append(t.denials, denial)
	}
}

// showTurn reports a running turn's state, unless its processes are stopped.
func (e *Exec) showTurn(t *execTurn) {
	if e.reading.State != agents.Suspended && !t.replaying {
		e.set(t.reading())
	}
}

func (t *execTurn) reading() agents.Reading {
	if len(t.requests) == 0 {
		return streamReading(agents.Working, "its process runs", "")
	}
	const longestDetail = 200
	first := t.requests[0]
	reading := streamReading(agents.Blocked, "it asks for permission", "approve "+agents.Clip(vt.Plain(first.subject), longestDetail))
	reading.Question = &agents.Question{
		Kind: agents.PermissionQuestion, ID: first.question, Subject: first.subject, Choices: []string{"Yes", "No"},
		Text: fmt.Sprintf("Allow this, in %s?\n%s\n%s", t.Job.Dir, first.subject, first.reason),
	}
	return reading
}

// Answer implements Answerer.
func (e *Exec) Answer(_ context.Context, question string, choice int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := e.running
	switch {
	case t == nil || len(t.requests) == 0 || t.requests[0].question != question:
		return agents.Refuse("the question has changed or been answered, so nothing was sent; read it again")
	case choice != allowChoice && choice != denyChoice:
		return agents.Refuse("the question has no choice %d", choice)
	}
	answered := t.requests[0]
	t.requests, t.silence = t.requests[1:], 0
	t.Allowed[answered.number] = choice == allowChoice
	e.remember(t)
	t.answer(answered, choice == allowChoice)
	e.showTurn(t)
	return nil
}

func (t *execTurn) answer(r request, allowed bool) {
	if !allowed {
		t.deny(r.subject, true)
	}
	r.settle(allowed)
}
