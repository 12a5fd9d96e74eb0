package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/scripted"
)

// asks has a scripted agent ask permission for a command, and returns its question.
func (s *session) asks(name, directives string) (question agents.Question) {
	s.Helper()
	s.run("send", name, directives)
	return s.question(name, "")
}

// question waits for an agent's dialog to hold some text.
func (s *session) question(name, subject string) (question agents.Question) {
	s.Helper()
	s.until(name+"'s question", func() (any, bool) {
		status := s.status(name)
		if status.Question != nil {
			question = *status.Question
		}
		return status, len(question.Choices) > 1 && question.Subject != "" && strings.Contains(question.Subject, subject)
	})
	return question
}

// answers presses a digit until the inbox takes it, which it does not for a question that has just appeared.
func (w *window) answers(digit, name string, keys int) *window {
	w.Helper()
	w.until("the inbox to take "+digit, func() (any, bool) {
		w.presses(digit)
		return w.screen(), len(w.records(name, scripted.DialogKey)) >= keys
	})
	return w
}

func TestTheInboxAnswersInPlaceAndFocusNeverMoves(t *testing.T) {
	s := start(t)
	s.recorder("mine", "")
	s.hitch("a")
	s.hitch("b")
	w := s.attach(desk, "mine")
	s.asks("b", "<<ask:touch b; : "+strings.Repeat("and so on ", 30)+"THE-END>>")
	s.asks("a", "<<ask:touch a>>")
	w.sees("2 NEED YOU").focuses(1, "mine").until("the title", func() (any, bool) {
		return w.frame().Title, strings.HasPrefix(w.frame().Title, "2 NEED YOU")
	})
	w.presses("C-b", "o").focuses(3, "b").presses("C-b", "o").focuses(2, "a").presses("C-b", "1", "C-b", "z", "C-b", "i")
	w.sees("Inbox (2)", "touch b;", "THE-END", s.dir, " 1  Yes", " 2  No").presses("7").sees("no choice 7").presses("1", "1", "1")
	w.sees("Inbox (1)").answers("2", "a", 1).sees("Nobody needs you").presses("Esc").focuses(1, "mine")
	s.untilFile("b")
	equal(t, "the keys of a, b and the focused pane", fmt.Sprint(s.records("a", scripted.DialogKey), s.records("b", scripted.DialogKey), s.read("mine")), "[2] [1]")
}

func TestAQuestionThatHasChangedIsNotAnswered(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.hitch("peer")
	first := s.asks("w", "<<ask:touch first>><<ask:touch second>>")
	w := s.attach(small, "peer").presses("C-b", "i").sees("touch first")
	s.run("send", "peer", "--wait", "<<sh:ggboss answer w 1 --question "+first.ID+"; ggboss keys w 1; ggboss interrupt w>>")
	s.shows("peer", "answer is the user's")
	s.run("answer", "w", "2", "--question", first.ID)
	s.question("w", "second")
	s.try("answer", "w", "1", "--question", first.ID).exits(3).prints("has changed")
	w.sees("touch second").presses("1").sees("so nothing was sent")
	equal(t, "the dialogs' keys", fmt.Sprint(s.records("w", scripted.DialogKey)), "[2]")
}

func TestEachQuestionRaisesOneAlertUnlessItsPaneIsWatched(t *testing.T) {
	s := start(t)
	s.write("bin/notify-send", "#!/bin/sh\necho \"$3 $4\" >> "+s.path("alerts"))
	s.env = s.env.With("PATH", s.path("bin")+":"+tools).With("DISPLAY", ":9")
	for _, name := range []string{"unattended", "watched", "other"} {
		s.hitch(name)
	}
	s.asks("unattended", "<<ask:echo '<b>' $(touch ran)>>")
	s.untilFile("alerts", "unattended")
	w := s.attach(desk, "watched")
	s.asks("watched", "<<ask:one>>")
	s.asks("other", "<<ask:two>><<ask:three>>")
	s.untilFile("alerts", "two")
	w.process.Resize(large)
	s.run("keys", "other", "2")
	s.receives("alerts", "unattended needs you approve: echo &#39;&lt;b&gt;&#39; $(touch ran)\nother needs you approve: two\nother needs you approve: three\n")

	s.write(s.home.Path("config.toml"), "[alerts]\ndesktop = 'terminal'\n[keys]\nprefix = 'C-a'\n")
	w.sees("Ctrl-a then")
	s.hitch("late")
	s.asks("late", "<<ask:four>>")
	w.until("the bell", func() (any, bool) { return w.process.Bells(), w.process.Bells() == 1 })
}

func TestRoutingByKey(t *testing.T) {
	s := start(t)
	s.boss()
	s.hitch("busy")
	s.send(agents.Delivered, "busy", "<<hang:never>>")
	w := s.attach(desk, "api").presses("C-b", "m").sees("Message to").types("web\tbusy\t\r").sees("Message to web, busy")
	w.types("--help").presses("C-j").types("<<say:web says this>>\r").sees("web delivered; busy queued (it is working)")
	s.holds("the message", s.given("web", scripted.Prompted, 1)[0], "[gang:user:workspace#", "] --help\n<<")

	s.wait("web", agents.Idle)
	w.presses("C-b", "2", "C-b", "f").types("api\r").sees("Forward to api", "▎ web says this").types("look\r").sees("api delivered")
	s.holds("the answer", s.given("api", scripted.Prompted, 1)[0], "look\n\nThe last answer of web:\nweb says this")
	w.presses("C-b", "[", "/").types("● web\r").presses("w", "w", "v", "$", "C-b", "f").types("api\r\r")
	s.holds("the selection", s.given("api", scripted.Prompted, 2)[1], "] From the pane of web:\nsays this [/")

	w.presses("q", "C-b", "k").types("busy\r").sees("Interrupt busy").types("wrong file\r")
	s.holds("the reason, ahead of the held message", s.given("busy", scripted.Prompted, 3)[1], "wrong file")

	w.presses("C-b", "0").types("@nobody hi\r").sees("there is no agent nobody", "> @nobody hi").presses("C-u").types("@web straight\r").sees("→ web  from you: straight")
	s.holds("the direct message", s.given("web", scripted.Prompted, 2)[1], "] straight [/")
}

func TestAnAgentMayWorkInAWorktreeOfItsOwn(t *testing.T) {
	s := start(t)
	s.repos("my app")
	s.write("my app/uncommitted", "mine")
	s.try("hitch", "w", "-c", "scripted", "--worktree").exits(3).prints("needs a git repository")
	s.run("hitch", "w", "-c", "scripted", "-d", "my app", "--worktree")
	s.try("hitch", "w", "-c", "scripted", "-d", "my app", "--worktree").exits(3).prints("taken")
	s.run("send", "w", "--wait", "<<write:made here>>")
	dir := s.status("w").Dir
	s.run("drop", "w").prints(dir, "ggboss/w-")
	equal(t, "the agent's work", s.read(dir+"/made")+s.read(dir+"/README.md"), "here# my app\n")
	equal(t, "the checkout", s.shell("cd 'my app'; git status --short --branch; git worktree list | wc -l | tr -d ' '"), "## main\n?? uncommitted\n2\n")
}
