package e2e

import (
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/lane"
	"ggboss/app/scripted"
)

func TestARenamedAgentKeepsItsProcessItsMessagesAndItsFiles(t *testing.T) {
	s := start(t)
	s.hitch("old")
	s.hitch("peer")
	pid := s.status("old").PID
	s.send(agents.Delivered, "old", "<<hang:go>>")
	answer := s.background("send", "old", "--wait", says("it has waited"))
	s.untilPrints([]string{"queue"}, "it has waited")
	s.try("rename", "old", "peer").exits(3).prints("is taken")
	s.try("rename", "old", "a b").exits(3)
	s.run("rename", "old", "new")
	s.write("go", "")
	answer().exits(0).prints("it has waited")
	s.try("status", "old").exits(3)
	s.hitch("old")
	s.run("drop", "old")
	s.crash()
	s.run("send", "new", "--wait", "<<sh:ggboss whoami > me; ggboss send peer hello>>")
	s.holds("whoami", s.read("me"), "name: new\n", "pane: 1\n", "collar: scripted\n", "team: main\n")
	s.shows("peer", "[gang:new#")
	equal(t, "its process", s.status("new").PID, pid)
	s.refusedTo("peer", "ggboss rename new other")
	s.try("whoami").exits(3)
	s.try("adopt", "w", "-c", "codex").exits(3).prints("type claude")

	s.reboot("new")
	s.run("continue", "--detach")
	s.run("send", "new", "--wait", says("back")).prints("back")
}

func TestEachAgentIsToldOfTheCurfewOnce(t *testing.T) {
	s := start(t)
	s.run("hitch", "lead", "-c", "scripted", "-r", "lead")
	s.hitch("w")
	s.run("curfew").prints("no curfew")
	s.try("curfew", "soon").exits(2)
	s.try("curfew", "2001-01-01T00:00:00Z").exits(2).prints("has passed")
	s.refusedTo("w", "ggboss curfew 1h")
	s.run("send", "lead", "--wait", "<<sh:ggboss curfew 2999-01-02T12:00:00Z>>")
	s.crash()
	s.run("curfew").prints("The curfew is on Jan")
	s.run("curfew", "clear").prints("no curfew")
	s.run("curfew", "1s")
	s.untilPrints([]string{"curfew"}, "were told")
	s.crash()
	for _, name := range []string{"lead", "w"} {
		s.shows(name, "[gang:ggboss:curfew#")
		s.run("send", name, "--wait", "after it")
		equal(t, "the times that "+name+" was told", strings.Count(strings.Join(s.records(name, scripted.Prompted), ""), "has passed"), 1)
	}
}

func TestEachOldNameHasItsOwnHelp(t *testing.T) {
	s := start(t)
	s.run("alias", "bin")
	for name, words := range map[string][]string{"gg": {"as GitGang", "gg -i"}, "gang": {"as Gangline", "curfew"}, "pangloss": {"as Pangloss", "run apply"}} {
		help := s.shell("bin/" + name + " --help")
		s.holds("the help of "+name, help, words...)
		equal(t, "it has the backlog", strings.Contains(help, "backlog"), false)
	}
}

func TestARenamedPaneKeepsTheFocus(t *testing.T) {
	s := start(t)
	s.hitch("first")
	s.run("hitch", "old", "--", "sh", "-c", "cat > typed")
	w := s.open(desk, "attach", "--focus", "old").sees("old")
	s.run("rename", "old", "newer")
	w.sees("newer").types("for it\r")
	s.until("the keys in that pane", func() (any, bool) { return s.read("typed"), s.read("typed") == "for it\n" })
}

func TestACurfewLeavesATasksQuestionOpen(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("ask", says(`Which database?\nStatus: BLOCKED`))
	s.runTasks()
	asked := s.waitsFor(attention.Question)
	s.run("curfew", "1s")
	s.shows("ask", "[gang:ggboss:curfew#")
	s.run("wait", "ask")
	s.run("inbox", "answer", string(asked.ID), "--text", "<<write:db.txt sqlite>>"+done)
	s.laneIs("ask", lane.Review)
	equal(t, "the prompts", len(s.records("ask", scripted.Prompted)), 3)
}

func TestAKeyThatYouWriteInATaskReachesItsAgent(t *testing.T) {
	s := start(t)
	s.env = s.env.With("MY_API_KEY", "made-up-0123456789")
	s.laneRepo("")
	s.addLane("key", "Use made-up-0123456789."+done)
	s.runTasks()
	s.shows("key", "made-up-0123456789")
}
