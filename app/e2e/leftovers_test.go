package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/scripted"
	"ggboss/config"
	"ggboss/vt/proc"
)

// lingers is a shell line that writes its pid to a file, and stays.
func (s *session) lingers(file string) string {
	return "echo $$ > " + s.root + "/" + file + "; exec sleep 600"
}

func (s *session) pidIn(file string) int {
	s.Helper()
	s.untilFile(s.root+"/"+file, "\n")
	pid, err := strconv.Atoi(strings.TrimSpace(s.read(s.root + "/" + file)))
	s.must(err)
	return pid
}

func (s *session) untilEnded(pids ...int) {
	s.Helper()
	for _, pid := range pids {
		s.until(fmt.Sprint("process ", pid, " to end"), func() (any, bool) { return nil, !proc.Alive(pid) })
	}
}

func TestACheckEndsWithTheServerThatRanIt(t *testing.T) {
	s := start(t)
	s.write(s.home.Path(config.FileName), fmt.Sprintf("verify.api = 'test -e %s/check || { %s; }'", s.root, s.lingers("check")))
	s.boss()
	s.addTask("api", "one", done)
	s.run("tasks", "run")
	check := s.pidIn("check")
	s.crash()
	s.untilEnded(check)
	s.tasksAre("done")
}

func TestDownEndsAllThatAKilledServerAndKeeperHaveLeft(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.model("c", answering, "<<hang:never>>", "", looping)
	s.model("r", watching, "<<hang:../pid>>"+says(objects))
	s.run(append(scriptedPair, "--detach")...)
	s.run(soloArgs("<<write:a b>>", "--detach", "--check", s.lingers("check"))...)
	s.given("pair-voice", scripted.Prompted, 1)
	left := []int{s.status("pair-voice").PID, s.pidIn("check"), s.toolPID()}
	killed := []int{s.keeperPID("pair-coder"), s.info().PID}
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range killed {
			s.must(syscall.Kill(pid, signal))
		}
	}
	s.untilEnded(killed...)
	s.run("down", "main")
	for _, pid := range left {
		equal(t, fmt.Sprint("process ", pid, " lives"), proc.Alive(pid), false)
	}
}

func TestNoCommandHangsOnAFrozenServer(t *testing.T) {
	s := start(t)
	s.hitch("w")
	agent, server := s.status("w").PID, s.info().PID
	s.must(syscall.Kill(server, syscall.SIGSTOP))
	s.try("roster").exits(5).prints("does not answer", fmt.Sprint("kill -CONT ", server))
	s.run("down", "main")
	equal(t, "the server or its agent lives", proc.Alive(server) || proc.Alive(agent), false)
}

func TestANewTeamEndsTheOneWhoseHomeWasDeleted(t *testing.T) {
	s := start(t)
	s.hitch("w")
	agent, server := s.status("w").PID, s.info().PID
	s.must(os.RemoveAll(string(s.home)))
	s.hitch("w")
	equal(t, "the first server or its agent lives", proc.Alive(server) || proc.Alive(agent), false)
	s.run("send", "w", "--wait", "<<say:here>>").prints("here")
}

func TestAScheduledMessageOutlastsATakeover(t *testing.T) {
	s := start(t)
	s.hitch("w")
	s.send(agents.Queued, "w", "--at", "3s", "later")
	s.crash()
	s.given("w", scripted.Prompted, 1)
}

func TestAnAgentComesBackWithItsAccountFolder(t *testing.T) {
	s := start(t)
	s.collar("mine", "base = 'scripted'\naccount = 'MY_CLI_HOME'\n")
	plain := s.env
	s.env = plain.With("MY_CLI_HOME", "/other")
	s.run("hitch", "w", "-c", "mine")
	s.run("send", "w", "--wait", "hello")
	s.env = plain.With("MY_CLI_HOME", "/third")
	s.run("down", "main", "--keep-log")
	s.run("continue", "--detach")
	s.run("send", "w", "--wait", "<<sh:echo $MY_CLI_HOME > account>>")
	equal(t, "its account folder", s.read("account"), "/other\n")
}
