package boss

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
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
		b.Chat.SetReceipt(event.ID, receipt, event.Reason)
	}
	b.recorder.note(b.team.Place.Name, event, state)
	b.Plan.observe(event)
	switch agent := state.Agent(event.Agent); {
	case event.Type == agents.Tick:
		for _, worker := range state.Workers() {
			b.watchSilence(worker, event.At)
		}
	case event.Type == agents.AgentDropped:
		b.forget(event.Agent)
	case agent == nil:
	case event.Type == agents.MessageQueued && event.Message.From == fromBacklog():
		title, _, _ := strings.Cut(event.Message.Text, "\n")
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: title, Receipt: agents.Queued})
	case event.Type == agents.LoopCapped:
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("A message from %s was refused: %s.", agent.Name, event.Reason)})
	case agent.Kind == agents.BossKind:
		b.observeBoss(event)
	case event.Type == agents.MessageQueued && event.Message.From.Origin == agents.FromUser && !event.Message.Compact && agent.Kind != agents.RunKind:
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: "from you: " + event.Message.Text, Receipt: agents.Queued})
	case event.Type == agents.MessageQueued && event.Message.From == fromBoss():
		b.Chat.EndStream()
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: strings.TrimSuffix(event.Message.Text, reminder), Receipt: agents.Queued})
	case event.Type == agents.TurnStarted && agent.Kind == agents.WorkerKind && agent.Typing().ID == "":
		b.protectLater(agent)
	case event.Type == agents.TurnEnded && agent.Kind == agents.WorkerKind:
		b.judgeLater(agent)
	case event.Type == agents.StateChanged && agent.Kind == agents.WorkerKind && agent.State == agents.Wedged:
		b.watchSilence(agent, event.At)
	}
}

func (b *Boss) observeBoss(event agents.Event) {
	switch {
	case event.Type == agents.MessageQueued && event.Message.From.Origin != agents.FromSystem && !event.Message.Compact:
		m, who := event.Message, "you"
		if m.From.Origin != agents.FromUser {
			who = m.From.Name
		}
		b.Chat.Follow(m.ID, feed.Entry{Kind: feed.PromptEntry, Who: who, Text: m.Text, Scope: m.Scope, Receipt: agents.Queued})
	case b.isCompacting():
	case event.Type == agents.ToolStarted:
		if b.Chat.EndStream(); !strings.Contains(event.Tool.Name, "prompt_worker") { // which has its own row
			name, _, _ := strings.Cut(event.Tool.Name, " ")
			b.Chat.Add(feed.Entry{Kind: feed.ToolEntry, Text: strings.TrimPrefix(name, "mcp__ggboss__")})
		}
	case event.Type == agents.TurnEnded:
		if b.Chat.EndStream(); event.Ending.Outcome == agents.Errored {
			b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "The boss's turn failed: " + event.Ending.Error})
		} else if event.Ending.Outcome == agents.Interrupted {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "Interrupted. The workers go on."})
		}
	case event.Type == agents.StateChanged && event.Reading.State.Ended() && event.Reading.Cause != agents.NoCLI:
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "The boss has stopped: " + event.Reading.Detail})
	}
}

// TellOfRun gives the boss the result of a workflow that it started.
func (b *Boss) TellOfRun(run *flow.Run, result string) {
	text := fmt.Sprintf("[event:run_finished] run=%q timestamp=%s\n%s", run.Name, stamp(time.Now()), quoted(result))
	b.tell(agents.Message{ID: agents.MessageID(agents.IDOf(run.ID, "finished")), Text: text, Hops: run.Hops})
}

// tell queues an event for the boss, behind anything that the user says.
func (b *Boss) tell(event agents.Message) agents.MessageID {
	event.From, event.Priority = agents.Sender{Name: eventSender, Origin: agents.FromSystem}, agents.Behind
	ticket, err := b.team.SendOnce(event.ID, agents.BossName, event)
	if err != nil {
		b.problem(fmt.Errorf("the boss could not be told: %w", err))
		return ""
	}
	return ticket.Progress().ID
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

func turnEvent(worker agents.Name, turn *agents.Turn, card *feed.Card, task backlog.Task) string {
	about := ""
	if task.ID != "" {
		about = "task: " + quoted(describeTasks(backlog.List{task})) + "\n"
	}
	if turn.Outcome != agents.Completed {
		class := map[bool]string{true: "[rate_limited] ggboss holds its work and resumes it; send nothing. "}[turn.Limited]
		return fmt.Sprintf("[event:worker_error] project=%q timestamp=%s\n%s%s\n%s%s",
			worker, stamp(turn.Ended), class, quoted(cmp.Or(turn.Error, "The turn was interrupted before it finished.")), about, describeTools(turn.Tools))
	}
	text := fmt.Sprintf("[event:worker_turn_complete] project=%q turn=%d timestamp=%s\n%s\n%s%s\n",
		worker, turn.Number, stamp(turn.Ended), describeTools(turn.Tools), about, quoted(card.Evidence.Describe()))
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
	defer b.mu.Unlock()
	b.answering = message
	untold := ""
	if len(b.untold) > 0 {
		untold, b.untold = "\nauto_dispatched_since_last_event:\n  - "+quoted(strings.Join(b.untold, "\n  - ")), nil
	}
	switch message.From.Origin {
	case agents.FromAgent:
		return message.Envelope(quoted(message.Text)) + untold
	case agents.FromSystem:
		return message.Text + otherWorkers(message.Text, state) + untold
	default:
		return withScope(message.Scope, message.Text) + untold
	}
}

// isAbout reports whether an event is a worker's.
func isAbout(event string, worker agents.Name) bool {
	header, _, _ := strings.Cut(event, "\n")
	return strings.HasPrefix(header, "[event:") && strings.Contains(header, fmt.Sprintf("project=%q", worker))
}

func otherWorkers(event string, state agents.Team) string {
	var others []string
	for _, worker := range state.Workers() {
		if !isAbout(event, worker.Name) {
			others = append(others, fmt.Sprintf("%s(%s)", worker.Name, worker.State))
		}
	}
	if len(others) == 0 {
		return ""
	}
	return "\nother_workers: " + strings.Join(others, " ")
}

func seconds(since time.Time) int { return int(time.Since(since).Seconds()) }
