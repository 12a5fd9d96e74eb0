package terminal

// A pane's turn has three states.
//
//	closed   Any prompt, tool call or stop hook opens it.
//	working  A stop hook makes it stopped. If the CLI rests with no hook, it was interrupted or has failed.
//	stopped  The model has answered, but the user's own hooks, a subagent or a background command may go on.
//	         If they set the model to work again, it is working. It closes once the CLI is at rest and nothing
//	         is left to wait for (rest.go), or when the CLI takes up a prompt that was queued meanwhile.

import (
	"cmp"
	"os"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/vt"
)

const (
	// lateHook is how long after a CLI comes to rest its last hook may still arrive.
	lateHook = time.Second
	// interruptGrace is the same, when there is a sign of an interrupt.
	interruptGrace = 100 * time.Millisecond
	// lateRest is how long after a failure a CLI may go on working before the
	// turn counts as over all the same.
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
	heardAt time.Time
	tools   int
	dir     string
	unfinished
	// ending is what the stop hook said. It waits for the CLI to rest: only then
	// is it known whether accepted messages joined this turn or begin the next.
	ending    *agents.Ending
	endingAt  time.Time
	stoppedIn string
	lastError string
	// accepted are the messages whose prompt hook fired in mid-turn.
	accepted   []agents.MessageID
	acceptedAt time.Time
	// queued is set for any such prompt, also one that the user typed.
	queued bool

	// What the last turn left behind.
	ended time.Time
	// readTo is how long the transcript was when the usage was last read.
	readTo  int64
	failure string
	// limit is why no other turn would do better: a usage limit, or a lapsed login.
	limit *agents.Reading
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

// workAfterStop takes work that no prompt hook has announced. Queued prompts begin a new turn that way,
// and a hook that sends the model back goes on with the old one.
func (p *Pane) workAfterStop(prompt string) {
	switch t := &p.turn; {
	case t.ending == nil:
	case t.queued && (prompt == "" || prompt != t.stoppedIn) && !p.holding():
		p.endTurn(*t.ending)
	default:
		p.goOn()
		if prompt != t.stoppedIn {
			p.deliverAccepted()
		}
	}
}

// goOn takes back a stop.
func (p *Pane) goOn() {
	t := &p.turn
	t.ending, t.awaited = nil, ""
	t.sawWork = p.witnesses.signal().state != agents.Idle // or the rest that it has just left would end it
}

// ensureTurn is called on each sign of work.
func (p *Pane) ensureTurn() {
	t := &p.turn
	if t.open {
		return
	}
	*t = turn{conversation: t.conversation, accepted: t.accepted, tools: t.tools, open: true, began: time.Now(), heardAt: time.Now()}
	t.sawWork, p.witnesses.delegating = p.witnesses.signal().state == agents.Working, false
	if info, err := os.Stat(t.conversation.Transcript); err == nil {
		t.offset = info.Size()
	}
	p.host.Report(agents.Event{Type: agents.TurnStarted})
	p.deliverAccepted()
}

func (p *Pane) deliverAccepted() {
	for _, id := range p.turn.accepted {
		p.host.ReportMessage(agents.MessageDelivered, id)
	}
	p.turn.accepted, p.turn.queued = nil, false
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
	case t.ending != nil:
		if ending, over := p.settled(c, keyed); over {
			p.deliverAccepted()
			p.endTurn(ending)
		}
	case p.witnesses.exit != "":
		p.endTurn(agents.Ending{Outcome: agents.Errored, Error: "the CLI ended in mid-turn: " + p.witnesses.exit})
	case p.overtaken() && c.passed(p.typist.interruptAt, lateHook):
		p.splitInterrupted()
	case p.rested() && c.passed(signal.at, grace):
		p.deliverAccepted()
		p.endTurn(p.unhookedEnding(signal))
	}
}

// unhookedEnding is for a turn that has come to rest with no hook to say why.
func (p *Pane) unhookedEnding(rest signal) agents.Ending {
	t := &p.turn
	refusal := p.collar.Pane.Refused.Last(flowed(&p.frame))
	if isUntouched := t.heardAt.Sub(t.began) < redrawTime && !p.typist.interruptAt.After(t.began); isUntouched && refusal != "" {
		return agents.Ending{Outcome: agents.Errored, Error: driver.RefusedByHook(refusal)}
	}
	return agents.Ending{Outcome: unhookedOutcome(rest), Error: t.lastError}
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
	p.reportEnds(record)
	for _, path := range t.subagents {
		p.reportEnds(p.collar.Transcript.Read(path, 0))
	}
	p.reportUsage(record.Usage)
	ending.Reply, ending.Dir = cmp.Or(ending.Reply, record.Reply), t.dir
	if ending.Outcome == agents.Errored {
		shown := strings.Join(strings.Fields(p.collar.Pane.Error.Last(screenText(&p.frame))), " ")
		ending.Error = cmp.Or(ending.Error, p.witnesses.signal().message, shown, "the CLI gave no answer")
		t.failure, t.limit = "last turn failed: "+vt.Plain(ending.Error), driver.LimitIn(p.collar, ending.Error, agents.ByHook, time.Now())
		if ending.Limited = t.limit != nil; !ending.Limited && p.collar.LoggedOut.Matches(ending.Error) {
			t.limit = new(driver.LoggedOut(ending.Error, agents.ByHook))
		}
	} else {
		ending.Error = ""
	}
	t.open, t.ending, t.ended, t.unfinished, p.witnesses.asked = false, nil, time.Now(), unfinished{}, nil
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
	if usage.Tokens > 0 || usage.Window != p.collar.Transcript.WindowSize {
		p.host.Report(agents.Event{Type: agents.UsageRead, Usage: &usage})
	}
}
