package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/client"
	"ggboss/app/scripted"
	"ggboss/vt/proc"
)

// scriptedRun is one workflow, in which every turn that writes begins with a directive.
type scriptedRun struct {
	name string
	// ready scripts its models, and returns its command and that command's input.
	ready func(s *session, first string) (args []string, input string)
	// turns is how many each of its agents takes.
	turns map[string]int
	// files are in its result.
	files string
}

const appends = "<<sh:echo made | tee -a %s>>"

var scriptedRuns = []scriptedRun{
	{"pair", func(s *session, first string) ([]string, string) {
		s.model("c", answering, says("You are right."), "in which a copy of you", fmt.Sprintf(appends, "second.txt"), "", first+fmt.Sprintf(appends, "first.txt"))
		s.model("r", rejoining, says("VERDICT: AGREED\nDIRECTION: add second.txt"), "+++ b/second.txt", says("VERDICT: COMPLETE"), closing, says(objects))
		return []string{"pair", "the task", "--worktree", "--coder", "scripted:c", "--reviewer", "scripted:r", "--review-interval", "1h"}, ""
	}, map[string]int{"coder": 2, "reviewer": 3, "voice": 1}, "first.txt second.txt"},

	{"panel", func(s *session, first string) ([]string, string) {
		s.model("a", "You can only read", says("It is fine."), "", first+fmt.Sprintf(appends, "first.txt"))
		s.model("o", `"forcedMode":"ask"`, says(`{"intent":"ask","best_answer":"It is fine."}`),
			"", says(`{"intent":"code","best_answer":"Done.","merge_plan":{"pick":"scripted"}}`))
		args := []string{"panel", "/code do it", "--automerge", "off", "--agents", "scripted:a", "--orchestrator", "scripted:o"}
		return args, "/ask is it fine?\n"
	}, map[string]int{"scripted": 2, "orchestrator": 2}, "first.txt"},

	{"oneshot", func(s *session, first string) ([]string, string) {
		s.model("a", "", first+"<<sh:echo a | tee both.txt>>"+fmt.Sprintf(appends, "first.txt"))
		s.model("b", "Resolve the merge", "<<sh:echo made | tee both.txt>>", "", "<<sh:echo b | tee both.txt>>"+fmt.Sprintf(appends, "second.txt"))
		s.model("r", "", says(`{"status":"approve","mergePlan":{"order":["scripted","scripted-2"]}}`))
		return []string{"oneshot", "the task", "--no-pr", "--agents", "scripted:a,scripted:b", "--reviewer", "scripted:r", "--check", "test -e README.md"}, ""
	}, map[string]int{"scripted": 1, "scripted-2": 2, "reviewer": 1}, "both.txt first.txt second.txt"},

	{"fusion", func(s *session, first string) ([]string, string) {
		lane := func(name, code string) {
			s.model(name, "Review one attempt", rates(90, true, ""), "it does not pass", fmt.Sprintf(appends, "second.txt"), coding, code, "", aPlan)
		}
		lane("a", first+fmt.Sprintf(appends, "first.txt"))
		lane("b", fmt.Sprintf(appends, "first.txt"))
		s.write(s.root+"/fusion.json", `{"manifest": {"test": "test -e second.txt"}}`)
		return []string{"run", "--yes", "--roster", "scripted:a,scripted:b", "--config", s.root + "/fusion.json", "-r", "do it"}, ""
	}, map[string]int{"scripted-a": 6, "scripted-b": 5}, "first.txt second.txt"},
}

// turnsTaken counts the prompts that a workflow's agents have had, by their own records.
func (s *session) turnsTaken(w scriptedRun) (taken, wanted int) {
	for role, turns := range w.turns {
		taken, wanted = taken+len(s.records(w.name+"-"+role, scripted.Prompted)), wanted+turns
	}
	return taken, wanted
}

// checkResult holds that the newest run has each file, with its one line.
func (s *session) checkResult(w scriptedRun) {
	s.Helper()
	equal(s, w.name+"'s lines", strings.Count(s.checkFiles(w), "\n+made"), len(strings.Fields(w.files)))
}

// checkFiles is for a run that has done a turn again, and so may have a line twice.
func (s *session) checkFiles(w scriptedRun) (diff string) {
	s.Helper()
	var files []string
	diff = s.run("run", "diff").stdout
	for line := range strings.Lines(diff) {
		if name, isHead := strings.CutPrefix(line, "+++ b/"); isHead {
			files = append(files, strings.TrimSpace(name))
		}
	}
	equal(s, w.name+"'s files", strings.Join(files, " "), w.files)
	return diff
}

// holdTurn returns a directive that waits until it is let go.
func (s *session) holdTurn() (directive string, awaitHeld, letGo func()) {
	held, free := s.root+"/held", s.root+"/free"
	return "<<sh:touch " + held + ">><<hang:" + free + ">>", func() { s.untilFile(held) }, func() { s.write(free, "") }
}

func eachRun(t *testing.T, test func(*session, scriptedRun)) {
	for _, w := range scriptedRuns {
		t.Run(w.name, func(t *testing.T) {
			s := start(t)
			s.enter("app")
			test(s, w)
		})
	}
}

func TestARunAndItsWaitingCommandGoOnThroughAKillAndARestart(t *testing.T) {
	eachRun(t, func(s *session, w scriptedRun) {
		hold, awaitHeld, letGo := s.holdTurn()
		args, input := w.ready(s, hold)
		ended := make(chan outcome, 1)
		go func() { ended <- s.pipe(input, args...) }()
		awaitHeld()
		s.crash()
		s.run("restart")
		letGo()
		(<-ended).exits(0)
		s.checkResult(w)
		taken, wanted := s.turnsTaken(w)
		equal(s, "the model turns", taken, wanted)
	})
}

func TestContinueBringsARunBack(t *testing.T) {
	stops := map[string]func(*session){
		"a reboot":        func(s *session) { s.reboot("witness") },
		"down --keep-log": func(s *session) { s.run("down", "main", "--keep-log") },
	}
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			eachRun(t, func(s *session, w scriptedRun) {
				hold, awaitHeld, letGo := s.holdTurn()
				args, input := w.ready(s, hold)
				s.hitch("witness")
				s.run(append(args, "--detach")...)
				awaitHeld()
				stop(s)
				s.run("continue", "--detach")
				letGo()
				for line := range strings.Lines(input) {
					s.run("send", w.name, line)
					s.run("send", w.name, "/quit")
				}
				s.wait(w.name, agents.Exited)
				s.checkFiles(w)
				taken, wanted := s.turnsTaken(w)
				if cut := taken - wanted; cut < 1 || cut > 2 { // fusion and a one-shot have two agents at work
					s.Fatalf("%d turns were taken, of %d", taken, wanted)
				}
			})
		})
	}
}

func TestAnOpenQuestionIsStillOpenAfterACrash(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.run(soloArgs(s.wantsOutside()+"<<ask:touch "+s.outside()+"2>>", "--detach", "--pr=false")...)
	s.chooses(s.request(""), "No")
	permission := s.request("2")
	s.crash()
	s.chooses(permission, "Yes")
	s.wait("oneshot", agents.Exited)
	equal(t, "the commands that ran", fmt.Sprint(s.exists(s.outside()), s.exists(s.outside()+"2")), "false true")
	equal(t, "the model turns", len(s.records("oneshot-scripted", scripted.Prompted)), 1)

	args, _ := scriptedRuns[3].ready(s, "")
	s.run(append(slices.DeleteFunc(args, func(arg string) bool { return arg == "--yes" }), "--detach")...)
	plan := s.waitsFor(attention.Question, "code this plan")
	s.crash()
	s.chooses(plan, "Yes")
	s.crash()
	s.wait("fusion", agents.Exited)
	taken, wanted := s.turnsTaken(scriptedRuns[3])
	equal(t, "fusion's turns", taken, wanted)
}

func TestAPairsPauseOutlastsACrash(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.model("c", answering, "<<hang:../answer>>"+says("It is the right file."), "", looping)
	s.model("r", rejoining, says("VERDICT: CONTINUE"), closing, says("VERDICT: COMPLETE"), watching, "<<hang:../pid>>"+says(objects))
	s.run(append(scriptedPair, "--detach", "--max-interventions", "1")...)
	s.given("pair-voice", scripted.Prompted, 1)
	s.run("send", "pair", "mind the docs")
	s.crash()
	equal(t, "the coder's tool is stopped", proc.Stopped(s.toolPID()), true)
	s.write("../answer", "")
	s.write("../go", "")
	s.wait("pair", agents.Exited)
	equal(t, "the coder's answers", len(s.records("pair-voice", scripted.Prompted)), 1)
	equal(t, "the user's words", strings.Count(strings.Join(s.records("pair-coder", scripted.Prompted), ""), "mind the docs"), 1)
}

// killRuns has the four workflows run in turn, as waiting commands, while the server is killed at random moments.
func killRuns(s *session, kills int) (runs, turns, repeated int) {
	s.enter("app")
	s.run("up", "--detach", "--no-lead")
	var isOver atomic.Bool
	go func() {
		defer isOver.Store(true)
		random, last := rand.New(rand.NewPCG(7, 8)), 0
		for ; kills > 0 && !s.Failed(); <-time.After(10 * time.Millisecond) {
			if pid := client.ServerPID(s.team()); pid != 0 && pid != last {
				<-time.After(time.Duration(random.Float64() * random.Float64() * float64(2*time.Second)))
				_ = syscall.Kill(pid, syscall.SIGKILL) // the test may have ended the team
				last, kills = pid, kills-1
			}
		}
	}()
	rounds := 0
	for ; !isOver.Load(); rounds++ {
		for _, w := range scriptedRuns {
			args, input := w.ready(s, "<<slow:0.2>>")
			s.pipe(input, args...).exits(0)
			s.checkResult(w)
			runs++
		}
	}
	for _, w := range scriptedRuns {
		taken, wanted := s.turnsTaken(w)
		turns, repeated = turns+taken, repeated+taken-rounds*wanted
	}
	return runs, turns, repeated
}

func TestKillsAtRandomMomentsRepeatNoTurnOfAWorkflow(t *testing.T) {
	_, _, repeated := killRuns(start(t), 12)
	equal(t, "the turns that were repeated", repeated, 0)
}

func BenchmarkSoakWorkflows(b *testing.B) {
	for b.Loop() {
		runs, turns, repeated := killRuns(startIn(b, b.TempDir()), 200)
		b.ReportMetric(float64(runs), "runs")
		b.ReportMetric(float64(turns), "turns")
		b.ReportMetric(float64(repeated), "repeated")
	}
}

func TestARunComesBackIntoATeamThatWasStartedFirst(t *testing.T) {
	s := start(t)
	s.enter("app")
	w := scriptedRuns[2]
	hold, awaitHeld, letGo := s.holdTurn()
	args, _ := w.ready(s, hold)
	s.run(append(args, "--detach", "--yolo")...)
	awaitHeld()
	s.run("down", "main", "--keep-log")
	s.run("hitch", "other", "--", "cat").prints("oneshot is unfinished", "ggboss continue")
	s.run("continue", "--detach")
	letGo()
	s.wait(w.name, agents.Exited)
	s.checkFiles(w)
	s.run("drop", w.name)
	s.run("continue", "--detach").prints("nothing was brought back")
}

func TestACrashKeepsTheDraftAndSendsNoKeyOfADialogToAnAgent(t *testing.T) {
	s := start(t)
	s.boss()
	w := s.attach(desk, "boss").types("my draft").sees("> my draft").presses("C-b", "1", "C-b", "?").sees("The prefix is")
	s.crash()
	w.sees("ggboss has restarted").presses("Esc").loses("ggboss has restarted").presses("C-b", "0").sees("> my draft")
	s.send(agents.Delivered, "api", "its pane was resized just before the crash")

	s.model("a", "", says("Fine."))
	s.run("panel", "--detach", "--yolo", "--dir", "api", "--agents", "scripted:a", "--orchestrator", "scripted:a")
	w.sees("3 panel").presses("C-b", "3").types("for the panel").sees("> for the panel")
	s.crash()
	w.types(", too").sees("> for the panel, too")
}
