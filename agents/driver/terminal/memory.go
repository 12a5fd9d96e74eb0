package terminal

import (
	"context"
	"fmt"
	"os"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

// paneMemory is what a pane knows beyond the log and its screen. The keeper holds it for
// the next server, which may be a later release, so fields are only ever added.
type paneMemory struct {
	Launched             time.Time
	Heard                int
	Hooks                []string
	Ready, Delegating    bool
	Passed               []collar.Milestone
	Status, Title        signalMemory
	Children             map[string]bool
	Asked                *agents.Tool
	Askings, Compactions int

	Conversation       agents.Conversation
	Open, SawWork      bool
	Began              time.Time
	Offset             int64
	Running            []agents.Tool
	Tools              int
	Ending             *agents.Ending
	Accepted           []agents.MessageID
	LastError, Failure string
	Limit              *agents.Reading
	Dir, StoppedIn     string
	Queued             bool
	Unsure             []agents.Tool
	Jobs               []job
	Subagents          []string

	Typed                         agents.MessageID
	TypedFrom                     agents.Sender
	PastedAt, UserAt, InterruptAt time.Time
	Unseen, Submitted, Confirmed  bool
	Entered                       bool
}

type signalMemory struct {
	State               agents.State
	Witness             agents.Witness
	Word, Kind, Message string
	At                  time.Time
}

func (s signal) memory() signalMemory {
	return signalMemory{s.state, s.witness, s.word, s.kind, s.message, s.at}
}

func (m signalMemory) signal() signal {
	return signal{m.State, m.Witness, m.Word, m.Kind, m.Message, m.At}
}

// remember is called under p.mu, after events have been reported and before a key is typed or a hook answered.
func (p *Pane) remember() {
	if p.collar == nil || p.closed {
		return
	}
	w, t, k := &p.witnesses, &p.turn, &p.typist
	p.host.Slot.Remember(paneMemory{
		Launched: w.launched, Heard: p.heard, Hooks: p.hooks, Ready: w.ready, Delegating: w.delegating, Passed: w.passed,
		Status: w.status.memory(), Title: w.title.memory(), Children: w.children, Asked: w.asked, Askings: w.askings, Compactions: w.compactions,
		Conversation: t.conversation, Open: t.open, SawWork: t.sawWork, Began: t.began, Offset: t.offset, Running: t.running, Tools: t.tools,
		Ending: t.ending, Accepted: t.accepted, LastError: t.lastError, Failure: t.failure, Limit: t.limit,
		Dir: t.dir, StoppedIn: t.stoppedIn, Queued: t.queued, Unsure: t.unsure, Jobs: t.jobs, Subagents: t.subagents,
		Typed: k.last.ID, TypedFrom: k.last.From, PastedAt: k.pastedAt, UserAt: k.userAt, InterruptAt: k.interruptAt,
		Unseen: k.unseen, Submitted: k.submitted, Confirmed: k.confirmed, Entered: k.entered,
	})
}

func (p *Pane) recall(agent *agents.Agent) {
	var m paneMemory
	if !p.host.Slot.Recall(&m) {
		return
	}
	p.heard, p.hooks = m.Heard, m.Hooks
	p.witnesses = witnesses{
		launched: m.Launched, ready: m.Ready, delegating: m.Delegating, passed: m.Passed, status: m.Status.signal(), title: m.Title.signal(),
		children: m.Children, asked: m.Asked, askings: m.Askings, compactions: m.Compactions,
	}
	p.typist = typist{
		last: agents.Message{ID: m.Typed, From: m.TypedFrom}, pastedAt: m.PastedAt, userAt: m.UserAt, interruptAt: m.InterruptAt,
		unseen: m.Unseen, submitted: m.Submitted, confirmed: m.Confirmed, entered: m.Entered,
	}
	t := &p.turn
	*t = turn{
		conversation: m.Conversation, open: m.Open, sawWork: m.SawWork, began: m.Began, offset: m.Offset, tools: m.Tools,
		ending: m.Ending, endingAt: time.Now(), accepted: m.Accepted, lastError: m.LastError, failure: m.Failure, limit: m.Limit,
		dir: m.Dir, stoppedIn: m.StoppedIn, queued: m.Queued || len(m.Accepted) > 0, heardAt: time.Now(),
		unfinished: unfinished{running: m.Running, unsure: m.Unsure, jobs: m.Jobs, subagents: m.Subagents},
	}
	// The log is written first, so it may be a step ahead.
	if t.open && agent.Last != nil && agent.Last.Ended.After(t.began) {
		t.open, t.ending = false, nil
	}
	if !t.open && agent.Turn != nil {
		*t = turn{conversation: t.conversation, accepted: t.accepted, tools: t.tools, open: true, began: agent.Turn.Started, heardAt: time.Now()}
		if info, err := os.Stat(t.conversation.Transcript); err == nil {
			t.offset = info.Size()
		}
		t.sawWork = p.witnesses.signal().state == agents.Working
	}
}

// AdoptPane takes over the pane that an earlier server ran for an agent. Without replay, its screen is not brought back.
func AdoptPane(spec PaneSpec, agent *agents.Agent, replay bool) (*Pane, error) {
	p := newPane(spec)
	if p.recall(agent); !replay {
		p.heard = 0 // none will come twice
	}
	process, err := pty.Adopt(p.ptySpec(spec), replay)
	if err != nil {
		return nil, err
	}
	stopped, t := proc.Stopped(process.PID()), &p.typist
	p.mu.Lock()
	p.Process, p.witnesses.stopped, p.entered = process, stopped, make(chan struct{})
	p.begin(agent.PID)
	m := agent.Typing()
	inDoubt, untouched := m.ID != "" && t.last.ID == m.ID && t.submitted, t.userAt.Before(t.pastedAt)
	if p.mu.Unlock(); inDoubt {
		release, _ := p.takeKeyboard(true) // before any key of the user's can come
		go p.enter(m, untouched, release)
	}
	return p, nil
}

// enter submits a message if the last server died just short of that.
func (p *Pane) enter(m agents.Message, untouched bool, release func()) {
	defer p.host.Guard()
	defer close(p.entered)
	defer release()
	<-p.host.CaughtUp
	ctx, confirmed := context.Background(), func() bool { return p.typist.confirmed }
	holds := func() bool { return untouched && p.safe() && p.shows(m, true) }
	_ = p.await(ctx, enterTime, confirmed) // if it was pressed, that shows by now
	if _, unsent := p.check(func() bool { return !confirmed() && holds() && !p.InputPending() }); unsent {
		_, _ = p.submit(ctx, holds, confirmed) // whatever it finds, the first Enter may have landed
	}
}

// Finish implements Finisher. The memory says whether Enter may have been pressed.
func (p *Pane) Finish(ctx context.Context, d driver.Delivery) error {
	const atOnce = 1000 // bytes that any pty takes in one write
	t := &p.typist
	var submitted, midTurn bool
	p.update(func() {
		if midTurn = p.turn.open; t.last.ID == d.Message.ID {
			submitted, t.unseen = t.submitted, !t.submitted && !p.shows(d.Message, true)
			if t.unseen && len(d.Text) > atOnce/2 {
				_ = p.Write([]byte("\x1b[201~")) // ends a paste that was cut short
			}
		}
	})
	if !submitted {
		return fmt.Errorf("%w: the server was restarted", driver.ErrNotSent)
	}
	select {
	case <-p.entered:
	case <-ctx.Done():
	}
	return p.awaitReceipt(ctx, d.Message, midTurn, func() bool { return p.safe() && p.shows(d.Message, true) })
}
