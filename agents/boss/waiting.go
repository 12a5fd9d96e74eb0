package boss

import (
	"cmp"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
)

// Waiting returns what the boss's side has for the user's inbox.
func (b *Boss) Waiting(state agents.Team) (items []attention.Item) {
	projects := b.projectsIn(state)
	tasks, _ := b.Plan.Tasks()
	for i := range tasks {
		task := &tasks[i]
		if task.Status != backlog.Blocked || task.Hold == backlog.SetAside {
			continue
		}
		if project, ours := projects.Of(task); ours {
			items = append(items, b.blockedItem(task, project.Name))
		}
	}
	b.mu.Lock()
	for _, q := range b.questions {
		items = append(items, q.item())
	}
	b.mu.Unlock()
	for i := range items {
		items[i].OfBoss = true
	}
	return items
}

func (b *Boss) blockedItem(task *backlog.Task, worker agents.Name) attention.Item {
	item := attention.Item{
		ID: attention.IDOf(task.ID, task.UpdatedAt, task.Notes), Kind: attention.Question, Agent: worker, Task: task.ID,
		Subject: task.Title, Text: task.Notes, TakesText: true,
		Choices: []attention.Choice{
			{Label: "Run it again", Act: attention.Retry},
			{Label: "Mark it done", Act: attention.Accept},
			{Label: "Skip it", Act: attention.Skip},
			{Label: "Leave it blocked", Act: attention.Dismiss},
		},
	}
	item.Since = sinceOf(task, b.started)
	switch task.Hold {
	case backlog.Question:
		item.Text = cmp.Or(strings.TrimSpace(task.ResultSummary), task.Notes)
		if task.Evidence != nil && task.Evidence.LossText() != "" {
			item.Text += "\n\n" + task.Evidence.LossText()
		}
	case backlog.Doubt:
		item.Kind = attention.Check
		item.Text = cmp.Or(task.Evidence, &evidence.Evidence{}).Describe()
		if b.knowsTurnOf(worker, task.ID) {
			item.Choices = append(item.Choices, attention.Choice{Label: "Check it again", Act: attention.Recheck})
		}
	case backlog.Settings:
		item.Kind = attention.Check
		if b.knowsTurnOf(worker, task.ID) {
			item.Text += "\n\nIt is checked again when that is done."
			item.Choices = append(item.Choices, attention.Choice{Label: "Go on without the [verify] names that match no project", Act: attention.Allow})
		}
	default:
	}
	return item
}

func (b *Boss) knowsTurnOf(worker agents.Name, task agents.TaskID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	w := b.of(worker).workOf(task)
	return w != nil && w.Turn != nil
}

// sinceOf is when a task last changed. One that was written by hand may not say.
func sinceOf(task *backlog.Task, otherwise time.Time) time.Time {
	if since, err := time.Parse(time.RFC3339, cmp.Or(task.UpdatedAt, task.CreatedAt)); err == nil {
		return since
	}
	return otherwise
}

// Answer carries out the user's choice for one of the items of Waiting.
func (b *Boss) Answer(item attention.Item, act attention.Act) error {
	switch {
	case item.Kind == attention.Consent:
		return b.answerConsent(item.ID, act == attention.Allow)
	case act == attention.Retry:
		_, err := b.Plan.Run(item.Task)
		return err
	case act == attention.Allow || act == attention.Recheck:
		return b.checkAgain(item, act)
	}
	b.Plan.changing.Lock()
	defer b.Plan.changing.Unlock()
	_, err := b.Plan.changeTask(item.Task, func(t *backlog.Task) error {
		switch {
		case t.Status != backlog.Blocked:
			return agents.Refuse("%q is %s by now; see ggboss inbox", t.Title, t.Status)
		case act == attention.Accept:
			t.Set(backlog.Done, "Marked done by you.")
		case act == attention.Skip:
			t.Set(backlog.Skipped, t.Notes)
		default:
			t.SetHeld(backlog.Blocked, backlog.SetAside, t.Notes)
		}
		return nil
	})
	return err
}

func (b *Boss) checkAgain(item attention.Item, act attention.Act) error {
	worker, err := b.Worker(item.Agent)
	switch {
	case err != nil:
		return err
	case act == attention.Allow:
		return b.excuseStray(worker)
	case worker.Turn != nil || b.judging(worker.Name):
		return agents.Refuse("%s is at work in that folder; check it again when it is idle", worker.Name)
	case !b.judgeAgain(worker, item.Task):
		return agents.Refuse("its last turn is no longer known; run it again")
	}
	return nil
}

// Reply sends the user's words to the worker of a blocked task, which goes on from where it stopped.
func (b *Boss) Reply(id agents.TaskID, message agents.Message) (backlog.Task, error) {
	b.Plan.changing.Lock()
	defer b.Plan.changing.Unlock()
	return b.Plan.changeTask(id, func(t *backlog.Task) error {
		worker, err := b.workerOf(t)
		if err != nil {
			return err
		}
		if t.Status != backlog.Blocked {
			return agents.Refuse("%q is %s, and only a blocked task takes a reply", t.Title, t.Status)
		}
		message.Text = b.backTo(worker.Name, t) + message.Text + reminder
		message.Task, message.Continues = t.ID, true
		b.Plan.take(t, worker)
		t.FollowUps = 0
		_, err = b.team.SendOnce(message.ID, worker.Name, message)
		return err
	})
}
