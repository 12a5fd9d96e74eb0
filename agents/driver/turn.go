package driver

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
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
	// maxToolWait keeps a held hook well inside the CLI's own timeout.
	maxToolWait = 3 * time.Second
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

// ToolsListed is the payload by which ggboss's MCP server says that the CLI has its tools.
const ToolsListed = "tools listed"

// Fired is one run of a hook.
type Fired struct {
	// ID is the same when it comes again, because a server died before answering it. It is heard once.
	ID      string
	Payload []byte
	// Late is set if it has given up waiting, so that the CLI has gone on without it.
	Late bool
}

// Hook takes a hook, and returns what it should print.
func (p *Pane) Hook(fired Fired) string {
	id, payload := fired.ID, fired.Payload
	if p.collar == nil {
		return ""
	}
	if string(payload) == ToolsListed {
		p.update(func() { p.witnesses.pass(collar.ToolsListed) })
		return ""
	}
	hook, wanted := p.collar.Read(payload)
	if !wanted {
		return ""
	}
	var typing <-chan struct{}
	p.update(func() {
		const keptIDs = 8
		if id == "" || !slices.Contains(p.hooks, id) {
			p.hooks = append(p.hooks[max(len(p.hooks)-keptIDs, 0):], id)
			p.hear(hook)
		}
		if t := &p.turn; fired.Late && t.open && p.witnesses.signal().state == agents.Idle { // its work has come and gone
			t.sawWork, p.witnesses.status.at, p.witnesses.title.at = true, time.Now(), time.Now()
		}
		if hook.Means == collar.ToolBegan || hook.Means == collar.Asked {
			typing = p.typist.finished
		}
	})
	// The CLI waits for this hook, so no dialog can open between a paste and its Enter.
	if typing != nil {
		select {
		case <-typing:
		case <-time.After(maxToolWait):
		}
	}
	return p.collar.Answer(hook, p.brief)
}

func (p *Pane) hear(hook collar.Hook) {
	t, w := &p.turn, &p.witnesses
	if w.still = (stillness{}); hook.Means == collar.Asked {
		w.asked, w.askings = &hook.Tool, w.askings+1
	}
	// By its real path, since the link that leads there may go with the launch.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(hook.Conversation.Transcript)); err == nil && hook.Conversation.Transcript != "" {
		hook.Conversation.Transcript = filepath.Join(dir, filepath.Base(hook.Conversation.Transcript))
	}
	// A subagent, or a second CLI that a tool has started, does not speak for the pane.
	if hook.Subagent || t.open && t.ending == nil && t.conversation.ID != "" && hook.Conversation.ID != t.conversation.ID {
		return
	}
	if second := hook.Conversation; hook.Means == collar.SessionBegan && second != t.conversation && second.ID == t.conversation.ID &&
		t.conversation.Transcript != "" && p.collar.Transcript.IsStub(second.Transcript) {
		_ = os.Remove(second.Transcript) // if it stays, nothing is worse than it was
		hook.Conversation = t.conversation
	}
	if hook.Conversation != t.conversation && hook.Conversation.ID != "" {
		t.conversation = hook.Conversation
		p.host.Report(agents.Event{Type: agents.ConversationKnown, Conversation: &hook.Conversation})
	}
	if hook.Means == collar.ToolBegan || hook.Means == collar.Stopped || hook.Means == collar.TurnFailed {
		p.splitInterrupted()
	}
	switch hook.Means {
	case collar.Prompted:
		p.hearPrompt(agents.EnvelopesIn(hook.Text))
	case collar.ToolBegan:
		p.ensureTurn()
		t.tools++
		hook.Tool.ID = cmp.Or(hook.Tool.ID, "call-"+strconv.Itoa(t.tools))
		t.running, w.asked = append(t.running, hook.Tool), nil
		p.host.Report(agents.Event{Type: agents.ToolStarted, Tool: &hook.Tool})
	case collar.ToolEnded:
		p.hearToolEnd(hook.Tool)
	case collar.Stopped, collar.TurnFailed:
		p.ensureTurn()
		t.ending, t.endingAt = &agents.Ending{Outcome: agents.Completed, Reply: hook.Text}, time.Now()
		if w.delegating = p.collar.Hooks.Events[hook.Name].Resting != "" && !hook.Resting; hook.Means == collar.TurnFailed {
			t.ending = &agents.Ending{Outcome: agents.Errored, Error: hook.Text}
		}
	case collar.RequestEnded:
		t.lastError = hook.Text
	case collar.CompactEnded:
		w.compactions++
	case collar.SessionBegan:
		w.pass(collar.SessionHook)
	case collar.Asked, collar.ToolFailed:
	}
}

func (p *Pane) hearPrompt(ids []agents.MessageID) {
	t := &p.turn
	p.typist.confirmed = p.typist.confirmed || slices.Contains(ids, p.typist.last.ID)
	if t.open && t.ending == nil && !p.rested() {
		for _, id := range ids {
			t.accepted, t.acceptedAt = append(t.accepted, id), time.Now()
			p.host.reportMessage(agents.MessageAccepted, id)
		}
		return
	}
	if t.open && t.ending == nil {
		p.endTurn(agents.Ending{Outcome: agents.Interrupted})
	}
	p.ensureTurn()
	for _, id := range ids {
		p.host.reportMessage(agents.MessageDelivered, id)
	}
}

func (p *Pane) hearToolEnd(tool agents.Tool) {
	t := &p.turn
	i := slices.IndexFunc(t.running, func(began agents.Tool) bool {
		return began.ID == tool.ID || tool.ID == "" && began.Name == tool.Name && began.Subject == tool.Subject
	})
	if p.witnesses.asked = nil; i < 0 { // a background command's, after its turn
		return
	}
	ended := agents.Tool{ID: t.running[i].ID, Result: tool.Result, Exit: tool.Exit}
	t.running = slices.Delete(t.running, i, i+1)
	p.host.Report(agents.Event{Type: agents.ToolEnded, Tool: &ended})
	if !p.typist.interruptAt.After(t.began) { // they go to the model with this result
		p.deliverAccepted()
	}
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
