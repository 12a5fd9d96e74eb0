package boss

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
)

const (
	// receiptWait is how long a dispatch waits to learn its receipt. Its row in the chat goes on following it.
	receiptWait = time.Second
	tailLength  = 600
)

// inScope returns a worker that the boss may act on in this turn, and the turn's scope.
func (b *Boss) inScope(project agents.Name) (*agents.Agent, agents.Name, error) {
	worker, err := b.scheduler.Worker(project)
	b.mu.Lock()
	scope, compacting := b.answering.Scope, b.compacting
	b.mu.Unlock()
	if compacting {
		err = agents.Refuse("no tool works during a compaction; write the summary")
	} else if err == nil && scope != "" && scope != worker.ProjectName() && scope != worker.Name {
		err = agents.Refuse("the user has set the scope to %s, so %s is out of reach; tell them if it needs work", scope, project)
	}
	return worker, scope, err
}

// Folder returns a project's folder, if the project is in scope.
func (b *Boss) Folder(project agents.Name) (string, error) {
	worker, _, err := b.inScope(project)
	if err != nil {
		return "", err
	}
	if worker.Lane != "" {
		return "", agents.Refuse("%s is a lane; name its project, %s", project, worker.ProjectName())
	}
	return worker.Place(), nil
}

// addressOf is what the boss calls a worker: by its project or, in a lane, by that.
func addressOf(worker agents.Spec) agents.Name {
	if worker.Lane != "" {
		return worker.Name
	}
	return worker.ProjectName()
}

// PromptWorker queues a message for a worker, and says how far it has come.
// In answer to that worker's event, it follows up the same work and the same task.
func (b *Boss) PromptWorker(ctx context.Context, id agents.MessageID, project agents.Name, text string, fresh bool, task agents.TaskID) (string, error) {
	worker, scope, err := b.inScope(project)
	message := agents.Message{ID: id, From: agents.FromBoss(), Text: text + scheduler.Reminder, Fresh: fresh, Scope: scope}
	b.mu.Lock()
	if event := b.answering; err == nil && event.From.Origin == agents.FromSystem && event.About == addressOf(worker.Spec) {
		message.Continues, message.Task = true, event.Task
	}
	b.mu.Unlock()
	var ticket *team.Ticket
	if strings.TrimSpace(text) == "" {
		err = agents.Refuse("the message is empty")
	}
	if err == nil {
		ticket, err = b.scheduler.FollowUp(worker, message, task)
	}
	if err != nil {
		b.Chat.Add(feed.Entry{Kind: feed.DispatchEntry, Who: string(project), Text: text, Receipt: "refused", Reason: err.Error()})
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, receiptWait)
	defer cancel()
	progress, _ := ticket.Receipt(ctx) // out of time, it is simply still on its way
	if progress.Receipt == agents.Typing {
		progress.Receipt, progress.Reason = agents.Queued, "it is being typed"
	}
	receipt := string(progress.Receipt)
	if progress.Reason != "" {
		receipt += " (" + progress.Reason + ")"
	}
	return fmt.Sprintf("%s: %s. Do not send it again; an event follows when its turn ends.", project, receipt), nil
}

// ListWorkers describes every worker.
func (b *Boss) ListWorkers() string {
	var lines []string
	for _, worker := range b.team.State().Workers() {
		lines = append(lines, describeWorker(worker))
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no workers.")
}

func describeWorker(w *agents.Agent) string {
	line := fmt.Sprintf("%s: %s", addressOf(w.Spec), w.State)
	if w.Detail != "" {
		line += " (" + quoted(agents.Clip(w.Detail, maxSubject)) + ")"
	}
	if queued := w.Queued(); queued > 0 {
		line += fmt.Sprintf(", %d queued (%s)", queued, w.Hold)
	}
	return line + fmt.Sprintf(", %s in %s", cmp.Or(w.Collar, "a shell"), w.Place())
}

// WorkerStatus describes one worker.
func (b *Boss) WorkerStatus(project agents.Name) (string, error) {
	worker, err := b.scheduler.Worker(project)
	if err != nil {
		return "", err
	}
	return describeWorker(worker), nil
}

// WorkerSummary describes a worker's last finished turn.
func (b *Boss) WorkerSummary(project agents.Name) (string, error) {
	worker, err := b.scheduler.Worker(project)
	switch {
	case err != nil:
		return "", err
	case worker.Last == nil:
		return fmt.Sprintf("%s has finished no turn yet.", project), nil
	}
	turn, seen := worker.Last, "verdict: not yet judged"
	if card := b.scheduler.LastCard(worker); card != nil {
		seen = quoted(card.Evidence.Describe())
	}
	return fmt.Sprintf("project=%q turn=%d outcome=%s status=%s ended_seconds_ago=%d\n%s\n%s\nfinal_text:\n%s", project, turn.Number, turn.Outcome,
		cmp.Or(evidence.ParseSummary(turn.Reply).Status, "(none)"), seconds(turn.Ended), describeTools(turn.Tools), seen, quoted(cmp.Or(turn.Reply, turn.Error, "(empty)"))), nil
}

// WorkerActivity describes a worker's open turn.
func (b *Boss) WorkerActivity(project agents.Name) (string, error) {
	worker, err := b.scheduler.Worker(project)
	switch {
	case err != nil:
		return "", err
	case worker.Turn == nil:
		return describeWorker(worker) + "\nNo turn is open.", nil
	}
	return describeWorker(worker) + "\n" + b.activity(worker), nil
}

func (b *Boss) activity(worker *agents.Agent) string {
	var rows []string
	if pane := b.team.Pane(worker.Name); pane != nil {
		screen := pane.Scrollback(0)
		for y := range screen.Len() {
			if row := strings.Trim(screen.Row(y).String(), "─▄▀ "); row != "" {
				rows = append(rows, row)
			}
		}
	}
	tail := []rune(strings.Join(rows, "\n"))
	return fmt.Sprintf("working_seconds: %d\nsilent_seconds: %d\n%s\nscreen_tail:\n%s", seconds(worker.Turn.Started), seconds(worker.Turn.Active),
		describeTools(worker.Turn.Tools), quoted(string(tail[max(len(tail)-tailLength, 0):])))
}

// CancelWorker stops a worker's turn. Its conversation stays.
func (b *Boss) CancelWorker(ctx context.Context, project agents.Name) (string, error) {
	worker, _, err := b.inScope(project)
	if err != nil {
		return "", err
	}
	if stopped, err := b.team.Interrupt(ctx, worker.Name); err != nil || !stopped {
		return fmt.Sprintf("%s was not working.", project), err
	}
	return fmt.Sprintf("%s has stopped.", project), nil
}

// ResetWorker withdraws the boss's messages to a worker, and starts it afresh.
func (b *Boss) ResetWorker(project agents.Name) (string, error) {
	worker, _, err := b.inScope(project)
	if err != nil {
		return "", err
	}
	if pane := b.team.Pane(worker.Name); pane != nil && !worker.State.Ended() {
		if draft, _ := pane.Draft(); draft != "" && pane.Hold() != "" {
			return "", agents.Refuse("the user has a draft in %s's pane, which a reset would lose", project)
		}
	}
	for _, message := range worker.Inbox {
		if message.From == agents.FromBoss() || message.From == scheduler.Sender() {
			_ = b.team.Cancel(message.ID, "the worker was reset") // one that is being typed ends with the launch
		}
	}
	return fmt.Sprintf("%s is starting afresh, with no history.", project), b.team.Restart(worker.Name, true)
}
