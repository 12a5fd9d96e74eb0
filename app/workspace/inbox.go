package workspace

import (
	"context"
	"strconv"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command/agentcmd"
	"ggboss/keymap"
	"ggboss/panes/dialog"
	"ggboss/panes/inbox"
)

func (w *Workspace) openInbox() *inbox.Inbox {
	pane := &inbox.Inbox{Roster: w.roster, Key: func(action string) string { return w.settings.Keys.KeyFor(keymap.InInbox, "in-inbox "+action) }}
	pane.Actions, w.dialog = inboxActions{w, pane}, pane
	return pane
}

type inboxActions struct {
	w    *Workspace
	pane *inbox.Inbox
}

func (a inboxActions) GoTo(name agents.Name) {
	if a.w.dialog = nil; a.w.exists(name) {
		a.w.focus(name)
	}
}

func (a inboxActions) Answer(item attention.Item, choice int) {
	if item.Choices[choice-1].Act == attention.LogIn {
		a.w.dialog = nil
	}
	a.w.runArgv(nil, "inbox", "answer", string(item.ID), strconv.Itoa(choice))
}

func (a inboxActions) Show(d dialog.Dialog) { a.w.over(a.pane, d) }

func (a inboxActions) ShowDiff(item attention.Item) {
	if s := a.w.subjectOfItem(item); s.read != nil {
		a.w.review(s)
	}
}

func (a inboxActions) Write(item attention.Item) { a.write(item, "") }

// write opens again with the same words if they are refused.
func (a inboxActions) write(item attention.Item, draft string) {
	s, placeholder := a.w.subjectOfItem(item), "your answer"
	if a.w.hasUnsent(s) {
		placeholder += "; your comments on the diff go with it"
	}
	a.Show(dialog.NewWriter("Answer "+string(item.Agent), placeholder, item.Text, draft, func(text string) {
		if a.w.hasUnsent(s) {
			a.w.sendBack(s, text, func() { a.w.tell("Your answer and your comments are on their way to %s.", item.Agent) }, func() { a.write(item, text) })
			return
		}
		a.send(item, text)
	}).KeepIn(a.w.drafts, string(item.Task)))
}

func (a inboxActions) send(item attention.Item, text string) {
	call := a.w.call
	a.w.later(func(ctx context.Context) {
		result, err := (&agentcmd.InboxAnswer{ID: item.ID, Text: text}).Do(ctx, &call)
		a.w.locked(func() {
			if a.w.complain(err); err == nil {
				a.w.tell("%s", result.Text())
			} else if strings.TrimSpace(text) != "" {
				a.write(item, text)
			}
		})
	})
}
