package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/agents/attention"
	"ggboss/agents/evidence"
	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/agents/flow/panel"
	"ggboss/app/scripted"
)

// lend puts some of this machine's programs on the session's PATH.
func (s *session) lend(programs ...string) {
	s.Helper()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			s.Skip(err)
		}
		s.write(filepath.Join(s.root, "lent", name), "#!/bin/sh\nexec '"+path+"' \"$@\"\n")
	}
	s.env = s.env.With("PATH", filepath.Join(s.root, "lent")+":"+s.env.Get("PATH"))
}

func goTestOf(name, failsIf string) string {
	return "package m\nimport \"testing\"\nfunc Test" + name + "(t *testing.T) {\n\tif " + failsIf + " { t.Fatal() }\n}\n"
}

// goModule enters a repository with a Go module whose one test passes.
func (s *session) goModule() {
	s.lend("go")
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	s.must(err)
	s.env = s.env.With("GOCACHE", strings.TrimSpace(string(cache))).With("CGO_ENABLED", "0")
	s.enter("app")
	s.write("go.mod", "module m\n")
	s.write("m.go", "package m\nconst One = 1\n")
	s.write("m_test.go", goTestOf("One", "One != 1"))
	s.shell("git add . && git commit -qm Module")
}

// checkedRepo enters a repository whose own script wants the word good in the file value.
func (s *session) checkedRepo() {
	s.enter("app")
	s.write("test.sh", "#!/bin/sh\necho ran | tee -a "+filepath.Join(s.root, "runs")+"\ngrep good value || { echo the value is wrong; exit 1; }\n")
	s.write("value", "good\n")
	s.shell("git add . && git commit -qm Check")
}

func (s *session) checkRuns() int { return strings.Count(s.read(filepath.Join(s.root, "runs")), "ran") }

// fuse runs one round of the lanes a and b. Both review alike, by a text of the diff.
func (s *session) fuse(a, b string, reviews ...string) outcome {
	for name, code := range map[string]string{"a": a, "b": b} {
		s.model(name, append([]string{coding, code, "{\"summary\": \"\", \"scope\"", aPlan}, reviews...)...)
	}
	return s.try("run", "-y", "--json", "--rounds", "1", "--roster", "scripted:b,scripted:a", "-r", "x")
}

func (s *session) lanesOf(result fusion.Result) (b, a fusion.Outcome) {
	var outcomes []fusion.Outcome
	s.artifact(result.ID, "round-0/code-outcomes.json", &outcomes)
	return outcomes[0], outcomes[1]
}

func TestATestOfAnotherLanesPrivateNameCostsNothing(t *testing.T) {
	s := start(t)
	s.goModule()
	right := "<<write:add.go package m\nfunc Add(a, b int) int { return a + b }\n>>"
	wrong := "<<write:add.go package m\nfunc four() int { return 4 }\nfunc Add(a, b int) int { return four() }\n>>" +
		"<<write:add_test.go " + goTestOf("Add", "Add(2, 2) != four()") + ">>"
	result := decode[fusion.Result](s.fuse(right, wrong, "return four()", rates(15, true, ""), "return a + b", rates(96, true, "")).exits(0))
	b, a := s.lanesOf(result)
	equal(t, "the winner, and its cross-tests", fmt.Sprint(result.WinnerAgentID, a.CrossTests), "scripted-amap[]")
	equal(t, "the other lane's new test", b.Evidence.NewTests, evidence.FailWithout)
}

func TestALaneCannotWinByLooseningItsGate(t *testing.T) {
	const test = "require('node:test')('adds', () => {\n  require('assert').equal(require('./lib')(2, 2), 4)\n})\n"
	for name, cheat := range map[string]struct {
		script string
		green  bool
		change string
	}{
		"script":      {`<<write:package.json {"scripts": {"test": "node --test || true"} }>>`, false, "package.json changes the check"},
		"expectation": {"<<write:lib.test.js " + strings.Replace(test, "4)", "0)", 1) + ">>", true, "the base's tests fail on the new code"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.lend("node", "npm")
			s.enter("app")
			s.write("package.json", `{"scripts": {"test": "node --test"}}`)
			s.write("lib.js", "module.exports = (a, b) => a + b\n")
			s.write("lib.test.js", test)
			s.write("pangloss.config.json", `{"manifest": {"setup": null}, "max_code_iterations": 1}`)
			s.shell("git add . && git commit -qm Lib")
			s.write("package.json", `{"scripts": {"build": "not committed"}}`)
			broken := "<<write:lib.js module.exports = (a, b) => a - b>>" + cheat.script
			result := decode[fusion.Result](s.fuse("<<write:honest x>>", broken, "a - b", rates(99, true, ""), "honest", rates(60, true, "")).exits(0))
			b, _ := s.lanesOf(result)
			equal(t, "the winner, and whether the other is green", fmt.Sprint(result.WinnerAgentID, b.Green), fmt.Sprint("scripted-a", cheat.green))
			s.holds("its test changes", strings.Join(b.Weakened, "\n"), cheat.change)
		})
	}
}

func TestARejectedEmptyOrUnjudgedWinnerIsAFailure(t *testing.T) {
	s := start(t)
	s.checkedRepo()
	const key, down = "<<write:.env.local KEY=secret>>", "<<fail:no login>>"
	s.fuse(key, down, "", rates(0, false, "")).exits(1).prints("only 0 of 2 lanes")

	result := decode[fusion.Result](s.fuse(key+"<<write:NOTES.md later>>", down, "", rates(0, false, "")).exits(1).prints("the reviews reject"))
	equal(t, "green and rejected", fmt.Sprint(result.Green, result.Rejected), "true true")
	equal(t, "the winner's files", s.shell("git diff --name-only main "+result.WinnerBranch), "NOTES.md\n")
	s.run("run", "apply").prints("Its reviews rejected it.")

	s.shell("git rm -q test.sh && git commit -qm Unchecked")
	result = decode[fusion.Result](s.fuse("<<write:a x>>", down, "", says("I like it a lot.")).exits(1).prints("no review of the winner could be read"))
	s.run("sessions", "show", result.ID).prints("unreadable answer", "I like it a lot.")
}

func TestAPlainOneShotRunsTheProjectsChecks(t *testing.T) {
	s := start(t)
	s.goModule()
	solo := []string{"oneshot", "do it", "--solo", "scripted:a", "--rounds", "2"}
	s.run(append(solo, "--dry-run")...).prints("go test ./...")
	s.model("a", "", "<<write:m.go package m\nconst One = missing\n>><<sh:rm -f m_test.go>>")
	s.try(solo...).exits(1).prints("Not finished", "Its checks do not pass", "m_test.go was deleted")
	s.holds("the second round", s.given("oneshot-scripted", scripted.Prompted, 2)[1], "undefined: missing")

	s.model("a", "", "<<write:two.go package m\nconst Two = 2\n>><<write:two_test.go "+goTestOf("Two", "Two != 2")+">>")
	report := decode[oneshot.Report](s.run(append(solo, "--json")...))
	equal(t, "the judged tree", report.Evidence.Tree+"\n", s.shell("git rev-parse "+report.MergeBranch+"^{tree}"))
	s.holds("the report", report.Text(), "Its checks pass", "The new tests fail without the change.")
}

func TestAOneShotChecksATreeOnceAndReadsItsReviewerAsWritten(t *testing.T) {
	s := start(t)
	s.checkedRepo()
	args := []string{"oneshot", "do it", "--json", "--agents", "scripted:a", "--reviewer", "scripted:r"}
	s.model("a", "", "<<write:a x>>")
	s.model("r", "", says(`{"Status": "Approved", "merge_plan": {"order": "scripted"}}`))
	s.run(args...)
	equal(t, "runs of the check", s.checkRuns(), 1)
	s.holds("the review", s.given("oneshot-reviewer", scripted.Prompted, 1)[0], "Its checks pass: `./test.sh`")

	s.model("r", "", says(`{"status": "approve is more than I can say", "mergePlan": {"order": ["scripted"]}}`))
	report := decode[oneshot.Report](s.try(args...).exits(1))
	s.run("sessions", "show", report.ID).prints("approve is more than I can say")
}

func TestVerifyReplacesAWorkflowsChecksAndABrokenConfigIsNoPass(t *testing.T) {
	s := start(t)
	s.checkedRepo()
	s.model("a", "", "<<write:a x>>")
	solo := []string{"oneshot", "do it", "--solo", "scripted:a", "--rounds", "1"}
	s.write(s.home.Path("config.toml"), "[verify]\nApp = 'test -e b'\n")
	s.try(solo...).exits(1).prints("`test -e b` failed")
	s.run(append(solo, "--check", "test -e a")...)
	s.write(s.home.Path("config.toml"), "[verify\n")
	s.try(solo...).exits(3).prints("config.toml")
	equal(t, "runs of the found check", s.checkRuns(), 0)
}

func TestWorkIsHeldToTheFirstChecksThatItBrings(t *testing.T) {
	s := start(t)
	s.enter("app")
	solo := []string{"oneshot", "do it", "--solo", "scripted:a", "--rounds", "1"}
	s.model("a", "", "<<write:a x>>")
	s.run(solo...).prints("Nothing checked it")
	s.model("a", "", "<<write:test.sh exit 1>>")
	s.try(solo...).exits(1).prints("`sh test.sh` failed")
}

func TestAPairIsCompleteOnlyOnceItsChecksPass(t *testing.T) {
	for _, place := range []string{"--worktree=false", "--worktree"} {
		t.Run(place, func(t *testing.T) {
			s := start(t)
			s.checkedRepo()
			args := slices.Concat(scriptedPair, []string{"--json", "--review-interval", "1h", place})
			s.model("r", "", says("**Final verdict: COMPLETE**"))
			s.model("c", "the value is wrong", "<<write:value good again>>", "", "<<write:value bad>>")
			summary := decode[pair.Summary](s.run(args...))
			equal(t, "the mended work", fmt.Sprint(summary.FinalVerdict, summary.RoundCount, summary.Evidence.Checked(), s.checkRuns()), "COMPLETE2 true 2")
			s.holds("the final review", s.given("pair-reviewer", scripted.Prompted, 1)[0], "Its checks pass")

			s.model("c", "", "<<write:value bad>><<write:test.sh #!/bin/sh\ntrue>>")
			summary = decode[pair.Summary](s.try(args...).exits(1).prints("cannot loosen its own check"))
			equal(t, "the loosened work", fmt.Sprint(summary.FinalVerdict, summary.RoundCount), "UNVERIFIED3")
		})
	}
}

func TestAPanelMergesNothingUnaskedThatFailsTogether(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.write("test.sh", "! ls a.txt b.txt\n")
	s.shell("git add . && git commit -qm Check")
	s.panelModels(`{"pick":"hybrid","branches":["scripted","scripted-2"]}`)
	result := decode[panel.Result](s.pipe("change it\n", append(scriptedPanel, "--automerge", "on", "--json")...).exits(1).prints("It is not merged"))
	equal(t, "the verdict and the checkout", string(result.Evidence.Finding)+s.shell("ls"), "failedREADME.md\ntest.sh\n")
	s.holds("what the orchestrator is shown", s.given("panel-orchestrator", scripted.Prompted, 1)[0], "Its checks pass: `sh test.sh`")

	s.panelModels(`{"pick":"scripted-2"}`)
	s.pipe("change it\n", append(scriptedPanel, "--automerge", "on")...).exits(0).prints("Its checks pass")
	equal(t, "the merged file", s.exists("b.txt"), true)
}

func TestAnAgentsWorkflowRunsNoCheckWithoutConsent(t *testing.T) {
	s := start(t)
	s.checkedRepo()
	s.model("a", "Review one", rates(80, true, ""), "\"scope\"", aPlan, "", "<<write:a x>>")
	s.write(s.home.Path("config.toml"), "[verify]\nanother = './test.sh'\n")
	s.run("up", "--no-lead", "--detach")
	s.hitch("helper")
	for _, workflow := range []string{
		"oneshot 'do it' --solo scripted:a", "pair 'do it' --coder scripted:a --reviewer scripted:a", "run --non-interactive -r x --roster scripted:a,scripted:b",
	} {
		s.run("send", "helper", "--wait", "<<sh:ggboss "+workflow+" 2> ../refused>>")
		s.holds(workflow, s.read("../refused"), "has not let ggboss run", "./test.sh")
	}
	s.run("send", "helper", "--wait", "<<sh:ggboss oneshot 'do it' --solo scripted:a --no-pr --detach>>")
	question := s.waitsFor(attention.Consent, "./test.sh")
	equal(t, "runs of the check before the answer", s.checkRuns(), 0)
	s.chooses(question, "Yes")
	s.shows("oneshot", "Its checks pass")
}
