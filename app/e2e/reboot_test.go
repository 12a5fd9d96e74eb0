package e2e

import (
	"testing"

	"ggboss/agents/attention"
	"ggboss/agents/lane"
	"ggboss/app/scripted"
)

func TestWorkThatVanishesInATurnThatARebootCutsShortComesToTheInbox(t *testing.T) {
	wipes := func(s *session) string {
		return "<<sh:rm " + s.path("notes.txt") + "; touch " + s.path("../wiped") + ">><<hang:never>>"
	}
	for name, begin := range map[string]func(s *session){
		"a lane": func(s *session) { s.addLane("wipe", wipes(s)) },
		"a task": func(s *session) { s.addTask("app", "wipe", wipes(s)) },
		"a hitched agent": func(s *session) {
			s.hitch("own")
			s.run("send", "own", wipes(s))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			s.write("notes.txt", "mine\n")
			s.hitch("witness")
			begin(s)
			s.runTasks()
			s.untilFile("../wiped")
			s.reboot("witness")
			s.run("up", "--detach", "-c", "scripted")
			s.waitsFor(attention.Check, "in which its team stopped", "has vanished from your checkout: notes.txt", "ggboss saved restore")
		})
	}
}

func TestATaskThatIsRunAgainIsHeldToTheCheckThatItBeganWith(t *testing.T) {
	guts := "<<sh:touch bad; echo true | tee test.sh; touch ../gutted>>"
	for name, between := range map[string]struct {
		rest string
		act  func(s *session)
	}{
		"a reboot in its turn": {"<<hang:../go>>", func(s *session) {
			s.untilFile("../gutted")
			s.reboot("app")
			s.write("../go", "")
			s.run("continue", "--detach")
		}},
		"a stop after its turn": {"", func(s *session) {
			s.tasksAre("blocked")
			s.run("down", "main", "--keep-log")
			s.write("mine", "x")
		}},
		"another task": {"", func(s *session) {
			s.tasksAre("blocked")
			s.run("tasks", "run", string(s.addTask("app", "next", writes("next", "x")+done)))
			s.holds("the next task's notes", s.tasksAre("blocked done")[1].Notes, "Its checks are in doubt", "gut")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.enter("app")
			s.write("test.sh", "test ! -e bad\n")
			s.shell("git add .; git commit -qm Check")
			s.write(s.home.Path("config.toml"), "max_follow_ups = 0\n")
			id := s.addTask("app", "gut", guts+between.rest+done)
			s.runTasks("--yolo")
			between.act(s)
			s.runTasks("--yolo", string(id))
			s.waitsFor(attention.Check, "test.sh")
			equal(t, "its status", s.tasks()[0].StatusText(), "blocked")
		})
	}
}

func TestAfterARebootAFinishedTurnIsCheckedAndTheBacklogGoesOn(t *testing.T) {
	for name, flags := range map[string][]string{"in lanes": {"--lane"}, "in the checkout": nil} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			s.write(s.home.Path("config.toml"), "[verify]\napp = 'GGBOSS_ROOT="+s.dir+" sh check.sh'\n")
			s.write("../slow", "")
			s.addTask("app", "first", "<<sh:echo once | tee -a first>>"+done, flags...)
			s.addTask("app", "second", writes("second", "x")+done, flags...)
			s.runTasks("--land", "auto", "--lanes", "1")
			s.untilFile("../checking")
			s.reboot("app")
			s.shell("rm ../slow")
			s.run("continue", "--detach")
			s.tasksAre("done done")
			equal(t, "the first task's file", s.read("first"), "once\n")
		})
	}
}

func TestAfterARebootOnlyContinueStartsTheWaitingLanes(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("first", "<<hang:never>>")
	s.addLane("second", writes("second", "x")+done)
	s.runTasks("--lanes", "1")
	s.given("first", scripted.Prompted, 1)
	s.reboot("app")
	s.bossOver()
	s.waitsFor(attention.Question, "when its team stopped")
	s.tasksAre("blocked pending")
	s.run("continue", "--detach")
	s.laneIs("second", lane.Review)
}
