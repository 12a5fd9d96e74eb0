package boss

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/vt"
)

// Limits on an event, in characters and calls, so that one turn cannot fill the boss's context.
const (
	maxFinalText = 20_000
	maxSubject   = 300
	maxCalls     = 60
)

const eventSender = "event"

// observe turns the team's events into chat entries and reports.
func (b *Boss) observe(event agents.Event, state agents.Team) {
	if receipt, gives := event.Receipt(); gives && receipt != agents.Typing {
		b.Chat.setReceipt(event.ID, receipt, event.Reason)
	}
	switch agent := state.Agent(event.Agent); {
	case agent == nil:
	case event.Type == agents.LoopCapped:
		b.Chat.Add(Entry{Kind: ProblemEntry, Text: fmt.Sprintf("A message from %s was refused: %s.", agent.Name, event.Reason)})
	case agent.Kind == agents.BossKind:
		b.observeBoss(event)
	case event.Type == agents.MessageQueued && event.Message.From.Origin == agents.FromUser && !event.Message.Compact:
		b.Chat.follow(event.ID, Entry{Kind: DispatchEntry, Who: string(agent.Name), Text: "from you: " + event.Message.Text, Receipt: agents.Queued})
	case event.Type == agents.MessageQueued && event.Message.From == fromBoss():
		b.Chat.endStream()
		b.Chat.follow(event.ID, Entry{Kind: DispatchEntry, Who: string(agent.Name), Text: strings.TrimSuffix(event.Message.Text, reminder), Receipt: agents.Queued})
	case event.Type == agents.TurnEnded && agent.Kind == agents.WorkerKind:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.reports = append(b.reports, report{agent, agent.Last})
		select {
		case b.finished <- struct{}{}:
		default:
		}
	}
}

func (b *Boss) observeBoss(event agents.Event) {
	switch {
	case event.Type == agents.MessageQueued && event.Message.From.Origin != agents.FromSystem && !event.Message.Compact:
		m, who := event.Message, "you"
		if m.From.Origin != agents.FromUser {
			who = m.From.Name
		}
		b.Chat.follow(m.ID, Entry{Kind: PromptEntry, Who: who, Text: m.Text, Scope: m.Scope, Receipt: agents.Queued})
	case event.Type == agents.ToolStarted:
		if b.Chat.endStream(); !strings.Contains(event.Tool.Name, "prompt_worker") { // which has its own row
			name, _, _ := strings.Cut(event.Tool.Name, " ")
			b.Chat.Add(Entry{Kind: ToolEntry, Text: strings.TrimPrefix(name, "mcp__ggboss__")})
		}
	case event.Type == agents.TurnEnded:
		if b.Chat.endStream(); event.Ending.Outcome == agents.Errored {
			b.Chat.Add(Entry{Kind: ProblemEntry, Text: "The boss's turn failed: " + event.Ending.Error})
		} else if event.Ending.Outcome == agents.Interrupted {
			b.Chat.Add(Entry{Kind: NoticeEntry, Text: "Interrupted. The workers go on."})
		}
	case event.Type == agents.StateChanged && event.Reading.State.Ended() && event.Reading.Detail != errNoCLI.Error():
		b.Chat.Add(Entry{Kind: ProblemEntry, Text: "The boss has stopped: " + event.Reading.Detail})
	}
}

func (b *Boss) reportTurns(ctx context.Context) {
	for {
		select {
		case <-b.finished:
		case <-ctx.Done():
			return
		}
		b.mu.Lock()
		reports := b.reports
		b.reports = nil
		b.mu.Unlock()
		for _, r := range reports {
			b.report(r)
		}
	}
}

func (b *Boss) report(r report) {
	card := &Card{Summary: ParseSummary(r.turn.Reply), Outcome: r.turn.Outcome, Error: r.turn.Error, Tools: r.turn.Tools}
	b.mu.Lock()
	b.verdicts[r.worker.Name] = verdict{r.turn.Number, card.Status}
	b.mu.Unlock()
	b.Chat.Add(Entry{Kind: CardEntry, Who: string(r.worker.Name), Card: card})
	cause := r.turn.Cause()
	b.tell(agents.Message{Text: turnEvent(r.worker.Name, r.turn), Scope: cause.Scope, Hops: cause.Hops})
}

type verdict struct {
	turn   int
	status Status
}

// Verdict is one word for a worker's last turn, or "" until its card is made.
func (b *Boss) Verdict(worker *agents.Agent) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if v := b.verdicts[worker.Name]; worker.Last != nil && v.turn == worker.Last.Number {
		return map[Status]string{Done: "done", Info: "done", Unverified: "unverif", Partial: "partial", Blocked: "gave up", "": "answered"}[v.status]
	}
	return ""
}

// tell queues an event for the boss, behind anything that the user says.
func (b *Boss) tell(event agents.Message) {
	event.From, event.Priority = agents.Sender{Name: eventSender, Origin: agents.FromSystem}, agents.Behind
	if _, err := b.team.Send(agents.BossName, event); err != nil {
		b.Chat.Add(Entry{Kind: ProblemEntry, Text: "The boss could not be told: " + err.Error()})
	}
}

func turnEvent(worker agents.Name, turn *agents.Turn) string {
	stamp := turn.Ended.UTC().Format("2006-01-02T15:04:05.000Z")
	if turn.Outcome != agents.Completed {
		return fmt.Sprintf("[event:worker_error] project=%q timestamp=%s\n%s\n%s",
			worker, stamp, quoted(cmp.Or(turn.Error, "The turn was interrupted before it finished.")), describeTools(turn.Tools))
	}
	text := fmt.Sprintf("[event:worker_turn_complete] project=%q turn=%d timestamp=%s\n%s\n", worker, turn.Number, stamp, describeTools(turn.Tools))
	if cause := turn.Cause(); cause.From != fromBoss() && cause.From.Origin != agents.FromSystem {
		text += "asked_by: " + cmp.Or(cause.From.Name, "the user, in the worker's own pane") + "\n"
	}
	return text + "final_text:\n" + quoted(cmp.Or(turn.Reply, "(empty)"))
}

// quoted keeps a worker's words from passing for ggboss's or the user's. The end
// of a long answer is kept, since the summary is there.
func quoted(text string) string {
	if runes := []rune(text); len(runes) > maxFinalText {
		text = "(the start is cut)…" + string(runes[len(runes)-maxFinalText:])
	}
	return strings.NewReplacer("[event:", "(event:", "[scope:", "(scope:").Replace(vt.PlainLines(text))
}

func describeTools(tools []agents.Tool) string {
	if len(tools) == 0 {
		return "tools_used: (none)"
	}
	var names, calls []string
	for _, tool := range tools[max(len(tools)-maxCalls, 0):] {
		names = append(names, tool.Mark()+vt.Plain(tool.Name))
		calls = append(calls, "\n  "+quoted(vt.Plain(tool.Describe(maxSubject))))
	}
	if cut := len(tools) - len(names); cut > 0 {
		names[0] = fmt.Sprintf("(%d earlier calls), %s", cut, names[0])
	}
	return "tools_used: " + strings.Join(names, ", ") + "\ntool_calls:" + strings.Join(calls, "")
}

// compose writes a message as the boss gets it. Other workers' states are
// sampled here, on delivery, so they are never older than the event.
func (b *Boss) compose(message agents.Message, state agents.Team) string {
	b.mu.Lock()
	b.scope = message.Scope
	b.mu.Unlock()
	switch message.From.Origin {
	case agents.FromAgent:
		return message.Envelope(quoted(message.Text))
	case agents.FromSystem:
		return message.Text + otherWorkers(message.Text, state)
	default:
		return fmt.Sprintf("[scope:%s] %s", cmp.Or(message.Scope, "all"), message.Text)
	}
}

func otherWorkers(event string, state agents.Team) string {
	header, _, _ := strings.Cut(event, "\n")
	var others []string
	for _, worker := range state.Workers() {
		if !strings.Contains(header, fmt.Sprintf("project=%q", worker.Name)) {
			others = append(others, fmt.Sprintf("%s(%s)", worker.Name, worker.State))
		}
	}
	if len(others) == 0 {
		return ""
	}
	return "\nother_workers: " + strings.Join(others, " ")
}

func seconds(since time.Time) int { return int(time.Since(since).Seconds()) }
