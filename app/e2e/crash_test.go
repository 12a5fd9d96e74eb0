package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/app/client"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/teamcmd"
	"ggboss/app/scripted"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/proc"
)

func (s *session) team() config.Team { return config.Team{Home: s.home, Name: config.DefaultTeam} }

func (s *session) info() teamcmd.ServerInfo {
	s.Helper()
	return decode[teamcmd.ServerInfo](s.run("info", "--json"))
}

func (s *session) kill(pid int) {
	s.Helper()
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	s.until(fmt.Sprint("process ", pid, " to end"), func() (any, bool) { return nil, !proc.Alive(pid) })
}

// crash kills the server, and returns when another has the team.
func (s *session) crash() {
	s.Helper()
	s.kill(s.info().PID)
	s.info()
}

// keeperPID finds the keeper as the parent of an agent.
func (s *session) keeperPID(agent string) int {
	s.Helper()
	parent, err := exec.Command("ps", "-o", "ppid=", "-p", strconv.Itoa(s.status(agent).PID)).Output()
	s.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(parent)))
	s.must(err)
	return pid
}

// reboot ends the keeper, the server and every agent, with no chance to tidy up.
func (s *session) reboot(anAgent string) {
	s.Helper()
	all := []int{s.keeperPID(anAgent), s.info().PID}
	for _, agent := range decode[agentcmd.AgentList](s.run("roster", "--json")) {
		if agent.PID != 0 && agent.Host == "" {
			all = append(all, agent.PID)
		}
	}
	for _, pid := range all[:2] {
		s.must(syscall.Kill(pid, syscall.SIGSTOP))
	}
	for _, pid := range all {
		_ = syscall.Kill(pid, syscall.SIGKILL) // a hang-up may have come first
	}
	s.until("the team to be gone", func() (any, bool) { return nil, client.ServerPID(s.team()) == 0 })
}

func (s *session) pids() string {
	s.Helper()
	var all []string
	for _, agent := range decode[agentcmd.AgentList](s.run("roster", "--json")) {
		all = append(all, fmt.Sprint(agent.Name, "=", agent.PID))
	}
	return strings.Join(all, " ")
}

func TestAKilledServerReturnsWithItsProcessesScreensAndQueues(t *testing.T) {
	s := start(t)
	s.script("p", `seq 3000; printf '\033[31mred 世界\033[m\n'; cat`)
	s.hitch("a")
	s.hitch("b")
	s.send(agents.Delivered, "a", "<<hang:go>><<say:first>>")
	second := s.background("send", "a", "--wait", "<<say:second>>")
	s.untilPrints([]string{"queue"}, "second")
	asked := s.asks("b", "<<ask:touch approved>>")
	w := s.attach(desk, "p", "--zoom").sees("red 世界")
	pids, history := s.pids(), s.run("capture", "p", "5000").stdout

	s.crash()
	equal(t, "the processes", s.pids(), pids)
	equal(t, "the history", s.run("capture", "p", "5000").stdout, history)
	equal(t, "a's state", s.status("a").State, agents.Working)
	s.run("keys", "p", "--text", "since the crash")
	w.sees("red 世界", "since the crash").types(", typed").sees("since the crash, typed").loses("2 a  ")
	s.run("answer", "b", "1", "--question", asked.ID)
	s.untilFile("approved")
	s.write("go", "")
	equal(t, "the answer", second().exits(0).stdout, "second\n")
	s.given("a", scripted.Prompted, 2)
	w.presses("C-b", "d").ends(0)
}

func TestWhatHappensWhileThereIsNoServerIsNotLost(t *testing.T) {
	s := start(t)
	s.hitch("a")
	s.script("p", "until test -e go; do sleep 0.02; done; echo last words; exit 7")
	s.send(agents.Delivered, "a", "<<hang:go>><<say:said to nobody>>")
	keeper, program := s.keeperPID("a"), s.status("p").PID
	s.must(syscall.Kill(keeper, syscall.SIGSTOP))
	s.kill(s.info().PID)
	s.write("go", "")
	s.until("the program to end", func() (any, bool) { return nil, !proc.Alive(program) })
	s.until("the hook to wait", func() (any, bool) {
		children, _ := exec.Command("pgrep", "-P", strconv.Itoa(decode[agents.Event](s.logged("agent_spawned")).PID)).Output()
		return nil, len(children) > 0
	})
	s.must(syscall.Kill(keeper, syscall.SIGCONT))
	s.wait("a", agents.Idle)
	equal(t, "the reply", s.events("--type", "turn_ended")[0].Ending.Reply, "said to nobody")
	s.wait("p", agents.Exited)
	s.run("status", "p").prints("7")
	s.shows("p", "last words")
}

func TestAHookThatOutwaitedItsTurnLeavesNoTurnOpen(t *testing.T) {
	s := start(t)
	s.hitch("a")
	_, err := client.Call(context.Background(), s.team(), wire.Request{
		Argv: []string{wire.HookCommand}, Env: config.Environment{config.LaunchVar + "=" + string(s.events("--type", "agent_launched")[0].Launch)},
		Stdin: []byte(`{"hook_event_name":"Prompt"}`), Fired: time.Now().Add(-time.Minute).UnixMilli(),
	})
	s.must(err)
	s.wait("a", agents.Idle)
	equal(t, "the turns", len(s.events("--type", "turn_ended")), 1)
}

// logged reads the first event of a type straight from the file.
func (s *session) logged(kind string) outcome {
	for line := range strings.Lines(s.read(s.team().Log())) {
		if strings.Contains(line, `"type":"`+kind+`"`) {
			return outcome{session: s, stdout: line}
		}
	}
	return outcome{session: s}
}

func TestAKilledKeeperIsReplaced(t *testing.T) {
	s := start(t)
	s.hitch("a")
	pids := s.pids()
	s.kill(s.keeperPID("a"))
	s.until("a new keeper", func() (any, bool) { return nil, s.try("hitch", "p", "--", "cat").exit == 0 })
	s.run("drop", "p")
	s.crash()
	equal(t, "the processes", s.pids(), pids)
	s.run("send", "a", "--wait", "<<say:alive>>").prints("alive")
	pid := s.status("a").PID
	s.run("down", "main")
	equal(t, "a lives", proc.Alive(pid), false)
}

func TestABossAndItsTasksGoOnThroughACrash(t *testing.T) {
	s := start(t)
	s.boss()
	s.addTask("api", "one", "<<write:one.txt x>><<hang:../api.go>><<say:Changed: one.txt\\nStatus: DONE>>")
	s.addTask("api", "two", done)
	answer := s.background("send", "boss", "--wait", tool("dispatch_pending")+"<<hang:"+s.path("boss.go")+">><<say:both are under way>>")
	s.untilFile("api/one.txt")
	w, pids := s.open(large).sees("dispatch_pending"), s.pids()
	s.crash()
	s.write("boss.go", "")
	answer().exits(0).prints("both are under way")
	s.write("api.go", "")
	equal(t, "the diff", s.tasksAre("done done")[0].Evidence.Size(), "1 file +1 -0")
	s.given("api", scripted.Prompted, 2)
	w.sees("both are under way", "api  DONE")
	equal(t, "the processes", s.pids(), pids)
}

func TestANewBinaryTakesOverInPlace(t *testing.T) {
	s := start(t)
	s.installRelease(oldVersion, "")
	s.hitch("a")
	s.send(agents.Delivered, "a", "<<hang:go>>")
	old, pids, w := s.program, s.pids(), s.attach(small, "a")
	s.program = s.binaryOf(newVersion, "")
	s.run("roster").prints("the team's server is the older of the two", "ggboss restart")
	s.run("restart").prints(newVersion)
	equal(t, "a note", s.run("roster").stderr, "")
	equal(t, "the processes", s.pids(), pids)
	s.write("go", "")
	s.run("send", "a", "--wait", "<<say:upgraded>>")
	w.sees("● upgraded")
	s.program = old
	s.run("roster").prints("this ggboss is the older of the two")
}

func TestABinaryThatCannotTakeOverLeavesTheTeamAsItWas(t *testing.T) {
	s := start(t)
	s.script("p", "cat")
	pids := s.pids()
	reply, err := client.Call(context.Background(), s.team(), wire.Request{Argv: []string{"restart"}, Program: s.path(tools + "/false")})
	s.must(err)
	s.holds("the reply", reply.Stderr, "could not take the team over")
	equal(t, "the processes", s.pids(), pids)
}

func TestAnotherProtocolIsRefusedAndStopsNothing(t *testing.T) {
	s := start(t)
	s.script("p", "cat")
	for version, older := range map[int]string{wire.Version - 1: "This ggboss is the older", wire.Version + 1: "The team's server is the older"} {
		conn, err := client.Dial(s.team())
		s.must(err)
		var reply wire.Reply
		s.must(conn.SendJSON(wire.RequestFrame, wire.Request{Version: version, Argv: []string{"down", "main"}}))
		s.must(conn.ReceiveJSON(wire.ReplyFrame, &reply))
		s.must(conn.Close())
		s.holds("the reply", reply.Stderr, older)
	}
	equal(t, "p's state", s.status("p").State, agents.Running)
}

func TestContinueRestoresATeamAfterARebootThatToreTheLog(t *testing.T) {
	s := start(t)
	s.hitch("a")
	s.script("p", "echo ran >>runs; cat")
	s.untilFile("runs", "ran")
	s.send(agents.Delivered, "a", "<<hang:never>>")
	s.send(agents.Queued, "a", "held over")
	conversation := s.events("--type", "conversation_known")[0].Conversation.ID
	s.reboot("a")
	s.write(s.team().Log(), s.read(s.team().Log())+`{"v":1,"type":"agent_dro`)
	s.run("continue", "--detach").prints("p was not started again")
	s.holds("the prompt", s.given("a", scripted.Prompted, 2)[1], "held over")
	for _, event := range s.events("--type", "conversation_known") {
		equal(t, "the conversation", event.Conversation.ID, conversation)
	}
	equal(t, "p's runs", s.read("runs"), "ran\n")
}

func TestADeletedSocketIsMadeAgain(t *testing.T) {
	s := start(t)
	s.hitch("a")
	socket, err := s.team().Socket()
	s.must(err)
	s.must(os.Remove(socket))
	s.run("send", "a", "--wait", "<<sh:rm "+socket+">><<say:heard>>").prints("heard")
	s.crash()
}

// mount makes the home a small disk of its own.
func (s *session) mount() {
	s.Helper()
	s.must(os.MkdirAll(s.home.Path(), 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", s.home.Path()).CombinedOutput(); err != nil {
		s.Skipf("this needs the right to mount a tmpfs: %s", output)
	}
	s.Cleanup(func() {
		s.end()
		s.must(exec.Command("umount", "--lazy", s.home.Path()).Run())
	})
}

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	s := start(t)
	s.mount()
	s.boss()
	s.addTask("api", "kept", done)
	s.send(agents.Delivered, "api", "<<hang:../go>><<say:finished on a full disk>>")
	s.send(agents.Queued, "api", "<<say:held>>")
	pids := s.pids()
	s.shell("dd if=/dev/zero of=" + s.home.Path("filler") + " bs=1k || true")
	s.try("send", "web", strings.Repeat("long ", 2000)).exits(1).prints("no space left", "nothing was done")
	s.try("tasks", "add", "api", "lost").exits(1).prints("no space left")
	s.crash()
	s.write("go", "")
	s.shows("api", "finished on a full disk")
	s.must(os.Remove(s.home.Path("filler")))
	s.holds("the prompt", s.given("api", scripted.Prompted, 2)[1], "held")
	equal(t, "the processes", s.pids(), pids)
	equal(t, "the tasks", len(s.tasks()), 1)
	s.run("replay", s.team().Log()).prints("api")
}

func TestAReadOnlyHomeIsNamedAndStaysReadable(t *testing.T) {
	s := start(t)
	s.mount()
	s.addTask("api", "kept", done)
	s.must(exec.Command("mount", "-o", "remount,ro", s.home.Path()).Run())
	s.try("hitch", "p", "--", "cat").exits(1).prints("read-only file system", config.HomeVar)
	s.try("tasks", "add", "api", "lost").exits(1).prints("read-only file system")
	s.run("tasks").prints("kept")
}

func TestACommandThatOvertakesATeamsStarterStopsNothing(t *testing.T) {
	s := start(t)
	s.shell(fmt.Sprintf("%q %s %q main 3>/dev/null >/dev/null 2>&1 &", s.program, client.ServerRole, s.home))
	s.until("the server's first refusal", func() (any, bool) {
		said := s.try("status", "nobody").stderr
		return said, strings.Contains(said, "there is no agent")
	})
	s.try("status", "nobody").prints("there is no agent")
}
