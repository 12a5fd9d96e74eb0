package boss

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
)

// settle writes a turn's result to its task, and sends the remedy if the task has follow-ups left. It returns the task, or none.
func (p *Plan) settle(h hearing, card *feed.Card, remedy string, rules rules) (task backlog.Task, sentBack bool) {
	p.changing.Lock()
	defer p.changing.Unlock()
	task, err := p.changeTask(h.work.Task, func(t *backlog.Task) error {
		const mostSummary = 4000
		if t.Status.Finished() { // by someone's word, meanwhile
			return backlog.ErrUnchanged
		}
		if runes := []rune(h.turn.Reply); len(runes) > 0 {
			t.ResultSummary = string(runes[max(len(runes)-mostSummary, 0):])
		}
		t.Evidence = card.Evidence
		status, hold, notes := outcomeOf(card, rules)
		t.SetHeld(status, hold, strings.TrimSpace(agents.Clip(notes, maxSubject)+"\n"+lossNote(h.worker, card.Evidence)))
		switch worker := p.boss.team.State().Agent(h.worker.Name); {
		case hold != backlog.Doubt || remedy == "" || worker == nil:
		case carries(worker, t.ID): // as after a crash
			sentBack = true
		case t.FollowUps < rules.followUps:
			if sentBack = p.boss.sendBack(h, p.boss.backTo(worker.Name, t)+remedy); sentBack {
				t.FollowUps++
			}
		}
		return nil
	})
	if !errors.Is(err, agents.ErrRefused) { // which says that it was deleted
		p.boss.problem(err)
	}
	return task, sentBack
}

// outcomeOf is where a turn leaves its task.
func outcomeOf(card *feed.Card, rules rules) (status backlog.Status, hold backlog.Hold, notes string) {
	seen := card.Evidence
	switch {
	case card.Limited:
		return backlog.InProgress, backlog.Limit, "Held by a usage limit."
	case card.Outcome != agents.Completed:
		return backlog.Blocked, "", cmp.Or(card.Error, "The turn was interrupted.")
	case seen.Holds():
		return backlog.Done, "", caveats(seen)
	case seen.Verdict == evidence.Blocked:
		return backlog.Blocked, backlog.Question, "BLOCKED: " + cmp.Or(card.Notes, card.Skipped, card.Lead, "no reason given")
	case len(seen.Awaits) > 0:
		return backlog.InProgress, backlog.Consent, "Waits for your consent to run its checks; see ggboss inbox."
	case rules.fault != "" && slices.Contains(seen.Reasons, rules.fault):
		return backlog.Blocked, backlog.Settings, rules.fault
	}
	why := cmp.Or(strings.Join(seen.Reasons, "; "), card.Skipped, "by the worker's own word")
	return backlog.InProgress, backlog.Doubt, fmt.Sprintf("%s: %s", seen.Verdict, why)
}

// caveats is what the user should know of work that has finished.
func caveats(seen *evidence.Evidence) string {
	var notes []string
	if seen.Unchecked != "" {
		notes = append(notes, seen.CheckText())
	}
	if len(seen.TestChanges) > 0 {
		notes = append(notes, "Test changes: "+strings.Join(seen.TestChanges, "; ")+".")
	}
	return strings.Join(notes, " ")
}

// resumeHeld takes a worker back to a task that a usage limit has cut short, once another turn has shown that the limit is over.
func (p *Plan) resumeHeld(h hearing) {
	worker := p.boss.team.State().Agent(h.worker.Name)
	if worker == nil || h.turn.Outcome != agents.Completed || worker.State == agents.Limited {
		return
	}
	for _, t := range p.heldBy(worker.Name, backlog.Limit) {
		if carries(worker, t.ID) || worker.Last != nil && worker.Last.Cause().Task == t.ID {
			continue
		}
		text := fmt.Sprintf("The usage limit is over. Go on with your task %q, or sum it up if it is finished.", t.Title)
		message := agents.Message{From: fromBacklog(), Text: text + reminder, Task: t.ID, Continues: true}
		if _, err := p.boss.team.SendOnce(h.messageID(string(t.ID)), worker.Name, message); err != nil {
			p.block(t.ID, err.Error())
		}
	}
}

// heldBy lists a worker's tasks in this team that have a hold.
func (p *Plan) heldBy(worker agents.Name, hold backlog.Hold) (held backlog.List) {
	tasks, _ := p.Tasks()
	for i := range tasks {
		if t := &tasks[i]; t.Hold == hold && t.Project == worker && t.Team == p.boss.team.Place.Name {
			held = append(held, *t)
		}
	}
	return held
}

// task returns a task as last read.
func (p *Plan) task(id agents.TaskID) (task backlog.Task, known bool) {
	tasks, _ := p.Tasks()
	if i := tasks.Index(id); i >= 0 {
		return tasks[i], true
	}
	return task, false
}
