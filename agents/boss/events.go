package boss

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/scheduler"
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
	switch agent := state.Agent(event.Agent); {
	case event.Type == agents.Tick:
		for _, worker := range state.Agents {
			if worker.Kind == agents.WorkerKind {
				b.watchSilence(worker, event.At)
			}
		}
	case agent == nil:
	case event.Type == agents.MessageQueued && event.Message.From == scheduler.Sender():
		title, _, _ := strings.Cut(event.Message.Text, "\n")
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: title, Receipt: agents.Queued})
	case event.Type == agents.LoopCapped:
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("A message from %s was refused: %s.", agent.Name, event.Reason)})
	case agent.Kind == agents.BossKind:
		b.observeBoss(event)
	case event.Type == agents.MessageQueued && event.Message.From.Origin == agents.FromUser && !event.Message.Compact && agent.Kind != agents.RunKind:
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: "from you: " + event.Message.Text, Receipt: agents.Queued})
	case event.Type == agents.MessageQueued && event.Message.From == agents.FromBoss():
		b.Chat.EndStream()
		b.Chat.Follow(event.ID, feed.Entry{Kind: feed.DispatchEntry, Who: string(agent.Name), Text: strings.TrimSuffix(event.Message.Text, scheduler.Reminder), Receipt: agents.Queued})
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
		b.Chat.EndStream()
		if !strings.Contains(event.Tool.Name, "prompt_worker") { // which has its own row
			name, _, _ := strings.Cut(event.Tool.Name, " ")
			b.Chat.Add(feed.Entry{Kind: feed.ToolEntry, Text: strings.TrimPrefix(name, "mcp__ggboss__")})
		}
	case event.Type == agents.StateChanged && event.Reading.Cause == agents.LoggedOut:
		b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "Type /login to log in, and then send your message again."})
	case event.Type == agents.TurnEnded:
		b.Chat.EndStream()
		switch event.Ending.Outcome {
		case agents.Errored:
			b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "The boss's turn failed: " + event.Ending.Error})
		case agents.Interrupted:
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "Interrupted. The workers go on."})
		default:
		}
	case event.Type == agents.StateChanged && event.Reading.State.Ended() && event.Reading.Cause != agents.NoCLI:
		b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: "The boss has stopped: " + event.Reading.Detail})
	}
}

// TellOfRefusal shows the user why one of the boss's tools has failed.
func (b *Boss) TellOfRefusal(tool string, err error) {
	b.Chat.Add(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("%s was refused: %v", tool, err)})
}

// TellOfRun gives the boss the result of a workflow that it started.
func (b *Boss) TellOfRun(run *flow.Run, result string) {
	text := fmt.Sprintf("[event:run_finished] run=%q timestamp=%s\n%s", run.Name, stamp(time.Now()), quoted(result))
	b.problem(b.tell(agents.Message{ID: agents.MessageID(agents.IDOf(run.ID, "finished")), Text: text, Hops: run.Hops}))
}

// Show implements scheduler.Listener.
func (b *Boss) Show(entry feed.Entry) { b.Chat.Add(entry) }

// Dispatched implements scheduler.Listener.
func (b *Boss) Dispatched(task backlog.Task) {
	const most = 100
	b.mu.Lock()
	b.untold = append(b.untold[max(len(b.untold)-most, 0):], fmt.Sprintf("%s: %q", task.Project, task.Title))
	b.mu.Unlock()
	b.remember()
}

// Judged implements scheduler.Listener.
func (b *Boss) Judged(id agents.MessageID, worker agents.Spec, turn *agents.Turn, card *feed.Card, task backlog.Task) error {
	if turn.IsRefusedResume() { // the boss knows of that limit already
		return nil
	}
	project, cause := addressOf(worker), turn.Cause()
	err := b.tell(agents.Message{ID: id, Text: turnEvent(project, turn, card, task), About: project, Scope: cause.Scope, Hops: cause.Hops, Task: task.ID})
	if errors.Is(err, agents.ErrRefused) { // a boss with a full inbox must not stop the backlog
		b.problem(err)
		return nil
	}
	return err
}

// tell queues an event for the boss, behind anything that the user says.
func (b *Boss) tell(event agents.Message) error {
	event.From, event.Priority = agents.Sender{Name: eventSender, Origin: agents.FromSystem}, agents.Behind
	if _, err := b.team.SendOnce(event.ID, agents.BossName, event); err != nil {
		return fmt.Errorf("the boss could not be told: %w", err)
	}
	return nil
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

func turnEvent(worker agents.Name, turn *agents.Turn, card *feed.Card, task backlog.Task) string {
	about := ""
	if task.ID != "" {
		about = "task: " + quoted(describeTasks(backlog.List{task})) + "\n"
	}
	if task.Lane {
		about += "This is a lane: its change is not on its base until it has landed.\n"
	}
	if turn.Outcome != agents.Completed {
		class := ""
		if turn.Limited {
			class = "[rate_limited] ggboss holds its work and resumes it; send nothing. "
		}
		return fmt.Sprintf("[event:worker_error] project=%q timestamp=%s\n%s%s\n%s%s",
			worker, stamp(turn.Ended), class, quoted(cmp.Or(turn.Error, "The turn was interrupted before it finished.")), about, describeTools(turn.Tools))
	}
	text := fmt.Sprintf("[event:worker_turn_complete] project=%q turn=%d timestamp=%s\n%s\n%s%s\n",
		worker, turn.Number, stamp(turn.Ended), describeTools(turn.Tools), about, quoted(card.Evidence.Describe()))
	if cause := turn.Cause(); cause.From != agents.FromBoss() && cause.From.Origin != agents.FromSystem {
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
	defer b.remember()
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
		return message.Text + otherWorkers(message.About, state) + untold
	default:
		return withScope(message.Scope, message.Text) + untold
	}
}

func otherWorkers(about agents.Name, state agents.Team) string {
	var others []string
	for _, worker := range state.Agents {
		if worker.Kind == agents.WorkerKind && addressOf(worker.Spec) != about {
			others = append(others, fmt.Sprintf("%s(%s)", addressOf(worker.Spec), worker.State))
		}
	}
	if len(others) == 0 {
		return ""
	}
	return "\nother_workers: " + strings.Join(others, " ")
}

func seconds(since time.Time) int { return int(time.Since(since).Seconds()) }
