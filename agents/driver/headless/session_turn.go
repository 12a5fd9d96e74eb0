package headless

import (
	"cmp"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/vt"
)

// begin is called on each sign that the CLI has taken the prompt.
func (h *Session) begin() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending != "" {
		h.spec.Host.Report(agents.Event{Type: agents.TurnStarted})
		h.spec.Host.ReportMessage(agents.MessageDelivered, h.pending)
		h.pending = ""
		close(h.began)
	}
}

func (h *Session) end(ending agents.Ending) {
	if h.ctx.Err() == nil {
		h.begin()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.inTurn {
		return
	}
	h.inTurn = false
	ending.Reply = cmp.Or(ending.Reply, h.reply.String())
	reading := streamReading(agents.Idle, "the turn has ended", "")
	if ending.Outcome == agents.Errored {
		reading.Detail = "last turn failed: " + vt.Plain(ending.Error)
		reading = *cmp.Or(driver.LimitIn(h.spec.Collar, ending.Error, agents.ByStream, time.Now()), &reading)
	}
	if ending.Outcome == agents.Errored && h.spec.Collar.LoggedOut.Matches(ending.Error) {
		reading = driver.LoggedOut(ending.Error, agents.ByStream)
	}
	ending.Spent, h.spent = h.spent, agents.Spent{}
	ending.Limited = reading.State == agents.Limited
	if h.spec.Host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending}); h.ctx.Err() == nil {
		h.set(reading)
	}
}

func failed(err error) agents.Ending {
	return agents.Ending{Outcome: agents.Errored, Error: err.Error()}
}

// stream passes output on. The reply is the text after the last tool call.
func (h *Session) stream(output Output) {
	h.begin()
	h.mu.Lock()
	defer h.mu.Unlock()
	if output.Text == "" || h.reading.State != agents.Working {
		return
	}
	if !output.Thinking {
		if h.afterTool || h.reply.Len() > maxStreamLine {
			h.reply.Reset()
		}
		h.afterTool = false
		h.reply.WriteString(output.Text)
	}
	h.spec.Stream(output)
}

func (h *Session) toolStarted(id, name, input string) {
	h.begin()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.afterTool = true
	h.spec.Host.Report(agents.Event{Type: agents.ToolStarted, Tool: &agents.Tool{ID: id, Name: name, Subject: collar.Subject(input)}})
}

func (h *Session) toolEnded(id string, ok bool) {
	tool := agents.Tool{ID: id, Result: agents.ToolSucceeded}
	if !ok {
		tool.Result = agents.ToolFailed
	}
	h.spec.Host.Report(agents.Event{Type: agents.ToolEnded, Tool: &tool})
}

// spend adds to what the open turn has cost.
func (h *Session) spend(more agents.Spent) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spent = h.spent.Plus(more)
}

// used records whichever figures are not zero.
func (h *Session) used(usage agents.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	usage = agents.Usage{
		Tokens: cmp.Or(usage.Tokens, h.usage.Tokens), CostUSD: cmp.Or(usage.CostUSD, h.usage.CostUSD),
		Window: cmp.Or(usage.Window, h.usage.Window, h.spec.Collar.Transcript.WindowSize),
	}
	if usage != h.usage {
		h.usage = usage
		h.spec.Host.Report(agents.Event{Type: agents.UsageRead, Usage: &usage})
	}
}

func (h *Session) conversationIs(id string) {
	h.remember(func(m *headlessMemory) { m.Conversation = id })
	h.spec.Host.Report(agents.Event{Type: agents.ConversationKnown, Conversation: &agents.Conversation{ID: id}})
}
