package e2e

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/scripted"
)

var earlierBinary = flag.String("released", "", "the binary of an earlier release, whose team is to be taken over")

// unpack copies stored files into the session's root, which they call @ROOT@.
func (s *session) unpack(dir string) {
	files := os.DirFS(dir)
	s.must(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		s.write(s.root+"/"+strings.ReplaceAll(name, "dot.", "."), strings.ReplaceAll(string(text), "@ROOT@", s.root))
		return err
	}))
}

// The files are as the binary of 6a86bb9 left them, after a boss's session, a one-shot, a fusion run and down --keep-log.
func TestWhatWasStoredInTheFirstFormatOpens(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	s.unpack("testdata/format1")
	s.must(os.Chmod(s.team().Path(), 0o700))
	s.run("replay", s.team().Log()).prints("boss", "api", "web")
	s.run("config").prints("max_follow_ups", "0")
	tasks := s.tasksAre("done blocked pending")
	s.holds("the finished task", tasks[0].ResultSummary, "Status: DONE")
	equal(t, "what the last task waits for", tasks[2].After, tasks[1].ID)

	s.open(desk, "continue").sees("the password is swordfish", "api  DONE").presses("C-b", "d").ends(0)
	s.holds("the held message", s.given("web", scripted.Prompted, 1)[0], "held over")
	s.run("tasks", "reply", string(tasks[1].ID), done)
	s.tasksAre("done done done")

	s.dir = s.path("web")
	s.run("sessions").prints("a one-shot", "a fusion")
}

func TestATeamOfAnEarlierReleaseIsTakenOver(t *testing.T) {
	if *earlierBinary == "" {
		t.Skip("make test-upgrade runs this")
	}
	s := start(t)
	s.program = *earlierBinary
	s.boss()
	first := s.addTask("api", "first", "<<hang:../go>><<write:made x>><<say:Changed: made\nStatus: DONE>>")
	s.addTask("api", "second", done)
	s.addTask("web", "third", done, "--after", string(first))
	s.run("tasks", "run")
	s.given("api", scripted.Prompted, 1)
	s.send(agents.Queued, "api", "held over")
	pids := s.pids()

	s.program = binary
	s.run("restart")
	equal(t, "the server's program", s.info().Program, binary)
	s.write("go", "")
	tasks := s.tasksAre("done done done")
	equal(t, "the first task's changed files", len(tasks[0].Evidence.Files), 1)
	s.holds("api's prompts", strings.Join(s.given("api", scripted.Prompted, 3), ""), "first", "held over", "second")
	equal(t, "the processes", s.pids(), pids)
}

func TestATeamOfAnEarlierReleaseOnAHostKeepsItsWaitingMessages(t *testing.T) {
	if *earlierBinary == "" {
		t.Skip("make test-upgrade runs this")
	}
	s, far := start(t), startIn(t, t.TempDir())
	far.env = far.env.With("PATH", filepath.Dir(*earlierBinary)+":"+far.env.Get("PATH"))
	n := s.reach(far)
	s.hitch("near")
	s.hitchOn(far)
	s.send(agents.Delivered, "a", "<<hang:go>><<sh:ggboss send near held >sent>>")
	n.cut()
	s.untilPrints([]string{"status", "a"}, "the link to box is down")
	far.write("go", "")
	host := far.hosting()
	host.wait("a", agents.Idle)
	equal(t, "the host's program", host.info().Program, *earlierBinary)

	host.run("restart")
	equal(t, "the host's program", host.info().Program, binary)
	n.mend()
	s.holds("the message", s.given("near", scripted.Prompted, 1)[0], "] held [")
}
