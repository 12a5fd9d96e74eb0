package workspace

// Comments that the user has not sent go with any words that send the work back, and no way of landing it passes over them.

import (
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/lanecmd"
	"ggboss/panes/dialog"
)

func (w *Workspace) hasUnsent(s subject) bool {
	return s.send != nil && w.shared.reviews.on(s.key).Count() > 0
}

func (w *Workspace) keepNotes(s subject) {
	if err := w.shared.reviews.save(s.key); err != nil {
		w.complain(fmt.Errorf("your comments are not saved, and would end with the server: %w", err))
	}
}

// sendBack sends some words, followed by the comments.
func (w *Workspace) sendBack(s subject, words string, sent, refused func()) {
	comments, forget := "", func() {}
	if w.hasUnsent(s) {
		comments, forget = w.shared.reviews.on(s.key).Message()
	}
	w.later(func(context.Context) {
		err := s.send(fromUser(strings.TrimSpace(words + "\n\n" + comments)))
		if err == nil {
			forget()
		}
		w.locked(func() {
			if w.complain(err); err != nil {
				refused()
				return
			}
			sent()
			w.keepNotes(s)
		})
	})
}

// subjectOfItem is the work that an item of the inbox is about, or the zero subject.
func (w *Workspace) subjectOfItem(item attention.Item) subject {
	if item.Lane != "" {
		return w.laneSubject(item.Lane)
	}
	if task, err := w.tasks().Find(item.Task); err == nil && item.OfBacklog {
		return w.taskSubject(*task)
	}
	return subject{}
}

// landedBy is the work that a command would land, or the zero subject.
func (w *Workspace) landedBy(invocation *command.Invocation) subject {
	switch given := invocation.Command.(type) {
	case *lanecmd.Land:
		call := w.callHere()
		if agent, err := call.FindAgent(agents.Name(given.Lane)); err == nil {
			return w.subjectOf(agent)
		}
		if tasks := w.shared.host.Scheduler(); tasks != nil {
			l, _ := tasks.Book().Find(given.Lane)
			return w.laneSubject(l.ID)
		}
	case *agentcmd.InboxAnswer:
		item, err := attention.Find(w.waiting, given.ID)
		if err != nil || given.Choice == nil {
			break
		}
		if choice, _ := item.Choose(*given.Choice); choice.Act == attention.Land || choice.Act == attention.Propose {
			return w.subjectOfItem(item)
		}
	}
	return subject{}
}

// askAboutUnsent comes before a landing. then, if set, follows if the work is sent back instead.
func (w *Workspace) askAboutUnsent(s subject, land, then func()) {
	sent := func() {
		if w.tell("Your comments are on their way."); then != nil {
			then()
		}
	}
	question := &dialog.Question{Title: "Land it as it is?", Text: "Your comments have not been sent.", Options: []dialog.Option{
		{Key: 'y', Label: "land it all the same", Then: land},
		{Key: 's', Label: "send it back with them", Then: func() { w.sendBack(s, "", sent, func() {}) }},
	}}
	if w.dialog == nil {
		w.dialog, w.dirty = question, true
		return
	}
	w.over(w.dialog, question)
}
