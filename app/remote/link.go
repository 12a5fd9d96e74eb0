// Package remote runs an agent on another machine. A team of that machine's own has the
// agent as a guest, and one ssh connection carries its events and its screen to a driver
// here. All that needs the agent's files or processes is done there.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/team"
	"ggboss/app/wire"
	"ggboss/vt"
	"ggboss/vt/pty"
)

const (
	// Each end says something every pulse, and gives the link up after a silence. TCP alone would take hours.
	pulse, silence = 3 * time.Second, 15 * time.Second
	// maxBacklog is how many notes may wait for a link. Past it, catching up from the log is cheaper.
	maxBacklog = 10_000
)

// note is a frame's worth of JSON. One field is set, and none in a pulse.
type note struct {
	Call   *call   `json:"call,omitempty"`
	Result *result `json:"result,omitempty"`

	// These go to the host.
	Hello  *hello  `json:"hello,omitempty"`
	Typed  []byte  `json:"typed,omitempty"`
	Input  []byte  `json:"input,omitempty"`
	Focus  *bool   `json:"focus,omitempty"`
	Resize vt.Size `json:"resize,omitzero"`

	// These come from it. Screen says that the output frames after it are for a new terminal.
	Event   *agents.Event `json:"event,omitempty"`
	Reached *reached      `json:"reached,omitempty"`
	Refusal *refusal      `json:"refusal,omitempty"`
	Screen  vt.Size       `json:"screen,omitzero"`
}

// hello opens a link.
type hello struct {
	Version int                 `json:"version"`
	Spec    agents.Spec         `json:"spec"`
	Launch  agents.LaunchID     `json:"launch"`
	Earlier agents.Conversation `json:"earlier,omitzero"`
	Brief   string              `json:"brief,omitempty"`
	// After is the last of the host's events that is known, or 0 if the agent has not been seen there.
	After int64 `json:"after,omitempty"`
	// Starts allows launching an agent that has been seen there, and is gone.
	Starts bool `json:"starts,omitempty"`
}

// reached ends a catch-up, with the agent as it stands.
type reached struct {
	Agent  agents.Agent `json:"agent"`
	Serial int64        `json:"serial"`
}

// refusal says why a host will never take this link.
type refusal struct {
	State  agents.State `json:"state"`
	Reason string       `json:"reason"`
}

var errDown = errors.New("the link is down")

// link is one end of a connection. Sending never blocks, so it may be done under any lock.
type link struct {
	conn *wire.Conn
	team *team.Team
	ctx  context.Context
	end  context.CancelCauseFunc
	wake chan struct{}

	mu      sync.Mutex
	backlog []note
	// writing is set once the catch-up is on its way. That is as long as it has to be.
	writing bool
	calls   int64
	waiting map[int64]chan result
}

func newLink(ctx context.Context, t *team.Team, conn *wire.Conn) *link {
	l := &link{conn: conn, team: t, wake: make(chan struct{}, 1), waiting: map[int64]chan result{}}
	l.ctx, l.end = context.WithCancelCause(ctx)
	return l
}

func (l *link) send(n note) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog) >= maxBacklog && l.writing {
		l.end(errors.New("it is too slow"))
		return
	}
	l.backlog = append(l.backlog, n)
	pty.Nudge(l.wake)
}

func (l *link) write() {
	for l.ctx.Err() == nil {
		l.mu.Lock()
		notes := l.backlog
		l.backlog, l.writing = nil, true
		l.mu.Unlock()
		for _, n := range notes {
			if err := l.conn.SendJSON(wire.RequestFrame, n); err != nil {
				return // the reader finds the cause, after what has yet to be read
			}
		}
		select {
		case <-l.wake:
		case <-time.After(pulse):
			l.send(note{})
		case <-l.ctx.Done():
		}
	}
}

// run takes notes and output in order, and answers calls side by side, until the link ends.
func (l *link) run(hear func(note), show func([]byte), answer func(context.Context, call) (result, error)) error {
	l.team.Go("a link's writer", func(context.Context) { l.write() })
	defer context.AfterFunc(l.ctx, func() { _ = l.conn.SetReadDeadline(time.Now()) })()
	for _ = l.conn.SetReadDeadline(time.Now().Add(silence)); l.ctx.Err() == nil; _ = l.conn.SetReadDeadline(time.Now().Add(silence)) {
		n, output, err := receive(l.conn)
		switch {
		case err != nil:
			l.end(err)
		case output != nil:
			show(output)
		case n.Call != nil:
			l.team.Go("a call over a link", func(context.Context) { l.send(note{Result: n.Call.outcome(answer(l.ctx, *n.Call))}) })
		case n.Result != nil:
			l.settle(*n.Result)
		default:
			hear(n)
		}
	}
	return context.Cause(l.ctx)
}

func receive(conn *wire.Conn) (n note, output []byte, err error) {
	switch kind, payload, err := conn.Receive(); {
	case err != nil:
		return n, nil, err
	case kind == wire.OutputFrame:
		return n, payload, nil
	case kind == wire.ReplyFrame: // the host's server has the last word
		var reply wire.Reply
		_ = json.Unmarshal(payload, &reply) // it only adds to the cause
		if reply.Closing {
			_, _, _ = conn.Receive() // returns when that server has exited
		}
		return n, nil, fmt.Errorf("the host closed it. %s", reply.Stderr)
	default:
		return n, nil, json.Unmarshal(payload, &n)
	}
}

func (l *link) settle(r result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waiting := l.waiting[r.ID]; waiting != nil {
		waiting <- r
		delete(l.waiting, r.ID)
	}
}

// ask makes a call. After errDown, it may or may not have been carried out.
func (l *link) ask(ctx context.Context, c call) (result, error) {
	answered := make(chan result, 1)
	l.mu.Lock()
	l.calls++
	c.ID, l.waiting[l.calls] = l.calls, answered
	l.mu.Unlock()
	defer l.settle(result{ID: c.ID})
	l.send(note{Call: &c})
	select {
	case r := <-answered:
		return r, r.err()
	case <-ctx.Done():
		return result{}, ctx.Err()
	case <-l.ctx.Done():
	}
	select {
	case r := <-answered:
		return r, r.err()
	default:
		return result{}, errDown
	}
}
