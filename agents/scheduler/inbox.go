package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
)

// Waiting returns what the backlog has for the user's inbox.
func (s *Scheduler) Waiting() (items []attention.Item) {
	tasks, _ := s.Tasks()
	for i := range tasks {
		task := &tasks[i]
		if task.Status != backlog.Blocked || task.Hold == backlog.SetAside {
			continue
		}
		if l, inLane := s.Book().Of(task.ID); inLane && l.Ending == "" {
			items = append(items, s.blockedInLane(task, l))
		} else if worker, err := s.WorkerOf(task); err == nil && !inLane {
			items = append(items, s.blockedItem(task, worker.Name))
		}
	}
	items = append(items, s.laneItems()...)
	s.mu.Lock()
	for _, q := range s.questions {
		items = append(items, q.item())
	}
	s.mu.Unlock()
	for i := range items {
		items[i].OfBacklog = true
	}
	return items
}

func (s *Scheduler) blockedItem(task *backlog.Task, worker agents.Name) attention.Item {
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
	item.Since = sinceOf(task, s.started)
	switch task.Hold {
	case backlog.Question:
		item.Text = cmp.Or(strings.TrimSpace(task.ResultSummary), task.Notes)
		if task.Evidence != nil && task.Evidence.LossText() != "" {
			item.Text += "\n\n" + task.Evidence.LossText()
		}
	case backlog.Doubt:
		item.Kind = attention.Check
		item.Text = cmp.Or(task.Evidence, &evidence.Evidence{}).Describe()
		if s.knowsTurnOf(worker, task.ID) {
			item.Choices = append(item.Choices, attention.Choice{Label: "Check it again", Act: attention.Recheck})
		}
	case backlog.Settings:
		item.Kind = attention.Check
		if s.knowsTurnOf(worker, task.ID) {
			item.Text += "\n\nIt is checked again when that is done."
			item.Choices = append(item.Choices, attention.Choice{Label: "Go on without the [verify] names that match no project", Act: attention.Allow})
		}
	default:
	}
	return item
}

// blockedInLane cannot be marked done or skipped, since that would leave its lane behind.
func (s *Scheduler) blockedInLane(task *backlog.Task, l lane.Lane) attention.Item {
	item := s.blockedItem(task, l.Name)
	item.Lane = l.ID
	for i, choice := range item.Choices {
		switch {
		case choice.Act == attention.Accept && l.Request.URL != "":
			item.Choices[i] = attention.Choice{Label: "Push it to its pull request, if its checks pass", Act: attention.Propose}
		case choice.Act == attention.Accept:
			item.Choices[i] = attention.Choice{Label: "Land it, if its checks pass", Act: attention.Land}
		case choice.Act == attention.Skip:
			item.Choices[i] = attention.Choice{Label: "Discard it", Act: attention.Discard}
		}
	}
	if l.Tree == "" { // it has nothing to land
		item.Choices, item.TakesText = slices.Delete(item.Choices, 1, 2), l.Stage != lane.Setup
	}
	if task.Hold == backlog.Doubt {
		item.Text = strings.TrimSpace(l.Note + "\n\n" + item.Text)
	}
	if task.Hold == backlog.Unlanded {
		item.Kind, item.Text = attention.Check, l.Note
	}
	if l.Stage == lane.Conflict && task.Hold != backlog.Question {
		item.Kind = attention.Conflict
	}
	return item
}

func (s *Scheduler) knowsTurnOf(worker agents.Name, task agents.TaskID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.of(worker).workOf(task)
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
func (s *Scheduler) Answer(ctx context.Context, item attention.Item, act attention.Act) error {
	before, _ := s.task(item.Task)
	switch {
	case act == attention.Land || act == attention.Propose || act == attention.Discard, act == attention.Dismiss && before.Status != backlog.Blocked && item.Lane != "":
		return s.answerLane(ctx, item.Lane, act)
	case item.Kind == attention.Consent:
		return s.answerConsent(item.ID, act == attention.Allow)
	case act == attention.Retry:
		_, err := s.Run(item.Task)
		return err
	case act == attention.Allow || act == attention.Recheck:
		return s.checkAgain(item, act)
	}
	task, err := s.ChangeTask(item.Task, func(t *backlog.Task) error {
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
	project, isOurs := s.Projects().Of(&task)
	if err == nil && isOurs && before.Hold == backlog.Stopped && task.Status.Finished() { // it was going when its team stopped
		s.SetGoing(backlog.Projects{project})
	}
	return err
}

func (s *Scheduler) checkAgain(item attention.Item, act attention.Act) error {
	worker, err := s.Worker(item.Agent)
	switch {
	case err != nil:
		return err
	case act == attention.Allow:
		return s.excuseStray(worker)
	case worker.Turn != nil || s.IsJudging(worker.Name):
		return agents.Refuse("%s is at work in that folder; check it again when it is idle", worker.Name)
	case !s.judgeAgain(worker, item.Task):
		return agents.Refuse("its last turn is no longer known; run it again")
	}
	return nil
}

// Reply sends the user's words to the worker of a blocked task, which goes on from where it stopped.
// A task in a lane takes them at any stage, as comments.
func (s *Scheduler) Reply(id agents.TaskID, message agents.Message) (backlog.Task, error) {
	if l, found := s.Book().Find(string(id)); found && l.Task != "" && l.Ending == "" {
		err := s.Comment(string(l.ID), message)
		task, _ := s.task(l.Task)
		return task, err
	}
	return s.ChangeTask(id, func(t *backlog.Task) error {
		worker, err := s.AgentOf(t)
		if err != nil {
			return err
		}
		if t.Status != backlog.Blocked {
			return agents.Refuse("%q is %s, and only a blocked task takes a reply", t.Title, t.Status)
		}
		message.Text = s.backTo(worker.Name, t) + message.Text + Reminder
		message.Task, message.Continues = t.ID, true
		s.take(t, worker)
		t.FollowUps = 0
		_, err = s.team.SendOnce(message.ID, worker.Name, message)
		return err
	})
}
