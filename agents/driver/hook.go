package driver

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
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
