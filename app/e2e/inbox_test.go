package e2e

import (
	"fmt"
	"slices"
	"testing"

	"ggboss/agents/attention"
	"ggboss/app/scripted"
)

func (s *session) inbox() []attention.Item {
	s.Helper()
	return decode[[]attention.Item](s.run("inbox", "--json"))
}

// waitsFor waits for an item of a kind whose subject and text hold all the parts.
func (s *session) waitsFor(kind attention.Kind, parts ...string) (found attention.Item) {
	s.Helper()
	s.until(fmt.Sprintf("a %s with %q in the inbox", kind, parts), func() (any, bool) {
		items := s.inbox()
		i := slices.IndexFunc(items, func(item attention.Item) bool {
			return item.Kind == kind && holdsAll(item.Subject+"\n"+item.Text, parts)
		})
		if i >= 0 {
			found = items[i]
		}
		return items, i >= 0
	})
	return found
}

// chooses answers an item with the choice that has a label.
func (s *session) chooses(item attention.Item, label string) {
	s.Helper()
	i := slices.IndexFunc(item.Choices, func(c attention.Choice) bool { return c.Label == label })
	if i < 0 {
		s.Fatalf("%q is not among %v", label, item.Choices)
	}
	s.run("inbox", "answer", string(item.ID), fmt.Sprint(i+1))
}

func TestAScriptAnswersAPermissionThroughTheInbox(t *testing.T) {
	s := start(t)
	s.try("inbox").exits(3)
	s.hitch("w")
	s.hitch("peer")
	equal(t, "an empty inbox", s.run("inbox", "--json").stdout, "[]\n")
	s.asks("w", "<<ask:touch first>>")
	id := string(s.waitsFor(attention.Permission, "touch first").ID)
	s.run("send", "peer", "--wait", "<<sh:ggboss inbox answer "+id+" 1; echo exit $?>>")
	s.shows("peer", "exit 3")
	s.try("inbox", "answer", id).exits(2)
	s.try("inbox", "answer", id, "9").exits(3).prints("no choice 9")
	s.try("inbox", "answer", id, "--text", "yes").exits(3).prints("takes no words")
	s.run("inbox", "answer", id, "1")
	s.untilFile("first")
	s.try("inbox", "answer", id, "1").exits(3)
	equal(t, "the dialog's keys", fmt.Sprint(s.records("w", scripted.DialogKey)), "[1]")
}

func TestABlockedTaskIsAnsweredInWords(t *testing.T) {
	s := start(t)
	s.boss()
	asks := "<<say:Which database?\\nStatus: BLOCKED>>"
	first, second := s.addTask("api", "first", asks), s.addTask("api", "second", asks)
	s.addTask("api", "third", asks)
	s.addTask("api", "fourth", asks)
	s.run("tasks", "run")
	s.tasksAre("blocked blocked blocked blocked")
	item := s.waitsFor(attention.Question, "first", "Which database?")
	equal(t, "its task", item.Task, first)
	s.run("inbox", "answer", string(item.ID), "--text", "Postgres. "+done)
	s.tasksAre("done blocked blocked blocked")
	s.try("tasks", "reply", string(first), "more").exits(3).prints("only a blocked task")
	s.run("tasks", "reply", string(second), "SQLite. "+done)
	s.tasksAre("done done blocked blocked")
	s.chooses(s.waitsFor(attention.Question, "third"), "Skip it")

	w := s.attach(desk, "boss").sees("1 NEEDS YOU").presses("C-b", "i").sees("Inbox (1)", "fourth", "Which database?")
	w.types("a").sees("Answer api").pastes(done).presses("Enter").sees("Nobody needs you")
	s.tasksAre("done done skipped done")
}

func TestWordsTypedAtAPermissionPickNoChoice(t *testing.T) {
	s := start(t)
	s.hitch("a")
	s.run("send", "a", "<<ask:rm -rf build>>")
	asked := s.waitsFor(attention.Permission, "rm -rf build")
	w := s.attach(desk, "a").presses("C-b", "i").sees("Inbox (1)")
	w.types("ano, use db1 instead").sees("This one takes no words").presses("Esc").loses("This one takes no words")
	w.types("use db1").sees("typed among other keys")
	equal(t, "the question", s.waitsFor(attention.Permission).ID, asked.ID)
	s.run("report").prints("it asks for permission: rm -rf build")
}
