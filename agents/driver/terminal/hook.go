package terminal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/transcript"
)

// maxToolWait keeps a held hook well inside the CLI's own timeout.
const maxToolWait = 3 * time.Second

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
	if hook.Means == collar.UsageTold { // it is no sign of life, and no step of a turn
		p.check(func() bool {
			if hook.Conversation.ID == p.turn.conversation.ID {
				p.reportUsage(hook.Usage)
			}
			return true
		})
		return ""
	}
	hook.Tool.Output = evidence.Excerpt(hook.Tool.Subject, hook.Tool.Output)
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
		if n := len(t.running); hook.Tool.Subject == "" && n == 1 { // Copilot's names no call
			hook.Tool = t.running[0]
		}
		w.asked, w.askings = &hook.Tool, w.askings+1
	}
	// By its real path, since the link that leads there may go with the launch.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(hook.Conversation.Transcript)); err == nil && hook.Conversation.Transcript != "" {
		hook.Conversation.Transcript = filepath.Join(dir, filepath.Base(hook.Conversation.Transcript))
	}
	// A second CLI that a tool or a hook has started does not speak for the pane.
	foreign := t.conversation.ID != "" && hook.Conversation.ID != t.conversation.ID
	if foreign && t.open && (t.ending == nil || !p.typist.entered && (p.witnesses.signal().state == agents.Working || p.holding())) {
		return
	}
	if t.heardAt = time.Now(); hook.Subagent {
		p.hearSubagent(hook)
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
		p.workAfterStop(hook.Prompt)
		p.ensureTurn()
	}
	switch hook.Means {
	case collar.Prompted:
		p.hearPrompt(hook)
	case collar.ToolBegan:
		if hook.Tool.Shell || hook.Tool.Edits() {
			t.dir = hook.Tool.Dir
		}
		w.asked = nil
		p.beginCall(hook.Tool)
	case collar.ToolEnded:
		w.asked = nil
		if p.endCall(hook.Tool) && !p.typist.interruptAt.After(t.began) { // they go to the model with this result
			p.deliverAccepted()
		}
	case collar.Stopped, collar.TurnFailed:
		t.ending, t.endingAt, t.stoppedIn = &agents.Ending{Outcome: agents.Completed, Reply: hook.Text}, time.Now(), hook.Prompt
		p.findJobs()
		if w.delegating = p.collar.Hooks.Events[hook.Name].Resting != "" && !hook.Resting; hook.Means == collar.TurnFailed {
			t.ending = &agents.Ending{Outcome: agents.Errored, Error: hook.Text}
		}
	case collar.RequestEnded:
		t.lastError = hook.Text
	case collar.CompactEnded:
		w.compactions++
	case collar.SessionBegan:
		w.pass(collar.SessionHook)
	case collar.Asked, collar.ToolFailed, collar.UsageTold:
	}
}

// hearSubagent adds a subagent's calls to its parent's turn.
func (p *Pane) hearSubagent(hook collar.Hook) {
	t := &p.turn
	if !t.open {
		return
	}
	if path := hook.Conversation.Transcript; path != t.conversation.Transcript && !slices.Contains(t.subagents, path) && len(t.subagents) < maxChildren {
		t.subagents = append(t.subagents, path)
	}
	switch hook.Means {
	case collar.ToolBegan:
		p.beginCall(hook.Tool)
	case collar.ToolEnded:
		p.endCall(hook.Tool)
	default:
	}
}

func (p *Pane) hearPrompt(hook collar.Hook) {
	t, ids := &p.turn, agents.EnvelopesIn(hook.Text)
	ends := transcript.Notified(hook.Text)
	if len(ends) > 0 {
		ids = nil // a subagent's answer may quote one
	}
	for _, end := range ends {
		p.endJob(end)
	}
	// A CLI prompts itself when background work has ended, or a hook has sent it back.
	fromItself := len(ends) > 0 || len(ids) == 0 && !p.typist.entered
	if len(ends) == 0 {
		p.typist.entered = false
	}
	p.typist.confirmed = p.typist.confirmed || slices.Contains(ids, p.typist.last.ID)
	duringHooks := t.ending != nil && !fromItself && hook.Prompt != "" && hook.Prompt == t.stoppedIn
	switch {
	case t.open && (t.ending == nil || duringHooks) && !p.rested():
		t.queued = t.queued || !fromItself
		for _, id := range ids {
			t.accepted, t.acceptedAt = append(t.accepted, id), time.Now()
			p.host.ReportMessage(agents.MessageAccepted, id)
		}
		return
	case t.open && t.ending == nil:
		p.endTurn(agents.Ending{Outcome: agents.Interrupted})
	case t.open && (fromItself || p.holding()):
		p.goOn()
	case t.open:
		p.endTurn(*t.ending)
	}
	p.ensureTurn()
	for _, id := range ids {
		p.host.ReportMessage(agents.MessageDelivered, id)
	}
}
