//go:build agents

package e2e

import (
	"strings"
	"testing"

	"ggboss/agents"
)

const untilGo = "<<sh:touch began; until test -e ../go; do sleep 0.1; done>>"

func TestRealBossAndWorkerOutliveTheirServer(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		w := l.open(large, "--project", "api", "--yolo", "--boss-model", cli, "--worker-model", cli).sees("1 idle")
		answer := l.background("send", "boss", "--wait", dispatch("api", untilGo+"<<say:Changed: began\\nStatus: DONE>>")+"<<slow:3>><<say:It is at it.>>")
		l.untilFile("api/began")
		pids := l.pids()
		l.crash()
		answer().exits(0).prints("It is at it.")
		equal(t, "the worker's state", l.status("api").State, agents.Working)
		l.send(agents.Queued, "api", "<<say:the one that waited>>")
		l.crash()
		l.write("go", "")
		w.sees("api  DONE")
		l.asked(`[event:worker_turn_complete] project="api"`, "began +0 -0")
		l.shows("api", "the one that waited")
		l.wait("api", agents.Idle)
		l.wait("boss", agents.Idle)
		l.run("restart")
		l.run("capture", "api").prints("Changed: began", "the one that waited")
		equal(t, "the answers", l.answer("boss", "<<say:one>>")+l.answer("api", "<<say:two>>"), "onetwo")
		equal(t, "the processes", l.pids(), pids)
	})
}

func TestRealCLIsWorkOnWhileTheirLinkIsDown(t *testing.T) {
	eachCLI(t, func(t *testing.T, far lab, cli string) {
		s := startIn(t, t.TempDir())
		n := s.reach(far.session)
		w := s.open(large, "--project", "box:"+far.path("api"), "--yolo", "--boss-model", "scripted", "--worker-model", cli).sees("1 idle", "on box")
		s.addTask("api", "one", untilGo+"<<say:Changed: began\\nStatus: DONE>>")
		s.use(tool("dispatch_pending"))
		far.untilFile("api/began")
		n.cut()
		w.sees("the link to box is down")
		s.send(agents.Queued, "api", "<<say:the one that waited>>")
		far.write("go", "")
		far.hosting().wait("api", agents.Idle)
		n.mend()
		s.holds("the evidence", s.tasksAre("done")[0].Evidence.Describe(), "began +0 -0")
		far.asked("the one that waited")
		s.run("send", "api", "--wait", "<<say:"+strings.ToUpper(cli)+" again>>")
		w.sees(strings.ToUpper(cli) + " again")
		equal(t, "the turns", len(s.events("--agent", "api", "--type", "turn_ended")), 3)
	})
}
