package driver

import (
	"cmp"
	"os"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/vt"
)

const (
	// lateHook is how long after a CLI comes to rest its last hook may still arrive.
	lateHook = time.Second
	// interruptGrace is the same, when there is a sign of an interrupt.
	interruptGrace = 100 * time.Millisecond
	// lateRest is how long after its last hook a CLI may go on working before
	// the turn counts as over all the same.
	lateRest = 1500 * time.Millisecond
)

// turn follows the CLI's turns. No single hook ends every turn, so this weighs
// hooks against the in-band signal.
type turn struct {
	conversation agents.Conversation
	open         bool
	began        time.Time
	// offset is how long the transcript was when the turn began.
	offset int64
	// sawWork keeps the previous turn's rest from ending this one.
	sawWork bool
	running []agents.Tool
	tools   int
	// ending is what the stop hook said. It waits for the CLI to rest: only then
	// is it known whether accepted messages joined this turn or begin the next.
	ending    *agents.Ending
	endingAt  time.Time
	lastError string
	// accepted are the messages whose prompt hook fired in mid-turn.
	accepted   []agents.MessageID
	acceptedAt time.Time

	// What the last turn left behind.
	ended time.Time
	// readTo is how long the transcript was when the usage was last read.
	readTo  int64
	failure string
	limit   *agents.Reading
}

// overtaken reports whether an interrupt has come while messages were in the CLI's queue.
// Claude Code then runs those at once, with no rest and no hook between.
func (p *Pane) overtaken() bool {
	t := &p.turn
	crossed := p.typist.interruptAt.After(t.began) && t.acceptedAt.Sub(p.typist.interruptAt) < lateHook // their hook may trail the key
	return t.open && t.ending == nil && len(t.accepted) > 0 && crossed && !p.rested()
}

func (p *Pane) splitInterrupted() {
	if p.overtaken() {
		p.endTurn(agents.Ending{Outcome: agents.Interrupted})
		p.ensureTurn()
	}
}

// ensureTurn is called on each sign of work. Work after a stop hook is a new
// turn, begun by the accepted messages with no prompt hook of its own.
func (p *Pane) ensureTurn() {
	t := &p.turn
	if t.ending != nil {
		p.endTurn(*t.ending)
	}
	if t.open {
		return
	}
	*t = turn{conversation: t.conversation, accepted: t.accepted, tools: t.tools, open: true, began: time.Now()}
	t.sawWork, p.witnesses.delegating = p.witnesses.signal().state == agents.Working, false
	if info, err := os.Stat(t.conversation.Transcript); err == nil {
		t.offset = info.Size()
	}
	p.host.Report(agents.Event{Type: agents.TurnStarted})
	p.deliverAccepted()
}

func (p *Pane) deliverAccepted() {
	for _, id := range p.turn.accepted {
		p.host.reportMessage(agents.MessageDelivered, id)
	}
	p.turn.accepted = nil
}

// rested reports whether the CLI has worked in this turn and since stopped.
func (p *Pane) rested() bool {
	t, signal := &p.turn, p.witnesses.signal()
	current := t.ending != nil || signal.at.After(t.began) // a title can lag a whole short turn behind
	return t.sawWork && current && (signal.state == agents.Idle || signal.kind == "auth")
}

// followTurn ends the open turn once the witnesses agree that it is over.
func (p *Pane) followTurn(c *clock) {
	t, signal := &p.turn, p.witnesses.signal()
	if !t.open {
		if !t.ended.IsZero() && c.passed(t.ended, lateHook) {
			p.rereadUsage()
			t.ended = time.Time{}
		}
		return
	}
	grace, keyed := lateHook, p.typist.interruptAt.After(t.began) && c.now.Sub(p.typist.interruptAt) < lateHook+lateRest
	if signal.word == "idle" || keyed {
		grace = interruptGrace
	}
	switch {
	case t.ending != nil && (p.rested() || signal.state == "" || p.witnesses.exit != ""):
		ending := *t.ending
		if keyed && signal.witness == agents.ByTitle { // Gemini CLI 0.61 fires its stop hook on Esc too
			ending.Outcome = agents.Interrupted
		}
		p.deliverAccepted()
		p.endTurn(ending)
	case t.ending != nil && (len(t.accepted) == 0 || p.witnesses.delegating) && c.passed(t.endingAt, lateRest):
		p.deliverAccepted()
		p.endTurn(*t.ending)
	case p.witnesses.exit != "":
		p.endTurn(agents.Ending{Outcome: agents.Errored, Error: "the CLI ended in mid-turn: " + p.witnesses.exit})
	case p.overtaken() && c.passed(p.typist.interruptAt, lateHook):
		p.splitInterrupted()
	case t.ending == nil && p.rested() && c.passed(signal.at, grace):
		p.deliverAccepted()
		p.endTurn(agents.Ending{Outcome: unhookedOutcome(signal), Error: t.lastError})
	}
}

func unhookedOutcome(rest signal) agents.Outcome {
	switch {
	case rest.word == "error" || rest.kind == "auth":
		return agents.Errored
	case rest.word == "done":
		return agents.Completed
	}
	return agents.Interrupted
}

func (p *Pane) endTurn(ending agents.Ending) {
	t := &p.turn
	record := p.collar.Transcript.Read(t.conversation.Transcript, t.offset)
	for id, exit := range record.Exits {
		tool := agents.Tool{ID: id, Result: agents.ToolSucceeded, Exit: exit}
		if exit != 0 {
			tool.Result = agents.ToolFailed
		}
		p.host.Report(agents.Event{Type: agents.ToolEnded, Tool: &tool})
	}
	p.reportUsage(record.Usage)
	ending.Reply = cmp.Or(ending.Reply, record.Reply)
	if ending.Outcome == agents.Errored {
		shown := strings.Join(strings.Fields(p.collar.Pane.Error.Last(screenText(&p.frame))), " ")
		ending.Error = cmp.Or(ending.Error, p.witnesses.signal().message, shown, "the CLI gave no answer")
		t.failure, t.limit = "last turn failed: "+vt.Plain(ending.Error), limitIn(p.collar, ending.Error, agents.ByHook, time.Now())
		ending.Limited = t.limit != nil
	} else {
		ending.Error = ""
	}
	t.open, t.ending, t.ended, p.witnesses.asked = false, nil, time.Now(), nil
	p.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending})
}

// rereadUsage is for a CLI that writes its transcript after its last hook.
func (p *Pane) rereadUsage() {
	t := &p.turn
	if info, err := os.Stat(t.conversation.Transcript); err == nil && !t.ended.IsZero() && info.Size() != t.readTo {
		t.readTo = info.Size()
		p.reportUsage(p.collar.Transcript.Read(t.conversation.Transcript, t.offset).Usage)
	}
}

func (p *Pane) reportUsage(usage agents.Usage) {
	if usage.Tokens > 0 {
		p.host.Report(agents.Event{Type: agents.UsageRead, Usage: &usage})
	}
}
