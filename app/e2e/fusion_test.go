package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ggboss/agents/flow/fusion"
	"ggboss/app/command/teamcmd"
	"ggboss/app/scripted"
	"ggboss/vt/proc"
)

const coding, revising = "Carry out the plan", "# This is a revision"

var aPlan = says(`{"summary":"Say hello.","steps":["write it"],"acceptance_criteria":["it greets"]}`)

func rates(score int, meets bool, more string) string {
	return says(fmt.Sprintf(`{"overall_score":%d,"meets_acceptance_criteria":%t%s}`, score, meets, more))
}

// fusionRepo is a repository whose tests are shell scripts.
func (s *session) fusionRepo() {
	s.write("tests/old.sh", "test -e README.md\n")
	s.write("pangloss.config.json", `{"manifest": {"setup": "mkdir deps && touch deps/x", "test": "for t in tests/*.sh; do sh $t || exit 1; done"}, "max_code_iterations": 2}`)
	s.shell("git add . && git commit -qm Tests")
}

// fusionModels scripts three lanes. The flashy one gets the best scores and fails its tests, and its idea is grafted in round two.
func (s *session) fusionModels(names [3]string, gate string) {
	reviews := []string{
		"+hello, grafted", rates(90, true, ""), "+flashy", rates(99, true, `,"novel_ideas":["add a comma"]`),
		"+hello plain", rates(70, false, `,"must_fix":["too plain"]`), "Review one attempt", rates(60, false, ""),
	}
	for i, code := range [][2]string{
		{"<<sh:echo flashy | tee hello.txt; echo false | tee tests/flashy.sh>>", says("nothing to add")},
		{"<<sh:echo hello plain | tee hello.txt; echo grep hello hello.txt | tee tests/new.sh>>", gate + "<<sh:echo hello, grafted | tee hello.txt>>"},
		{"<<sh:echo hi | tee hello.txt>>", says("nothing to add")},
	} {
		s.model(names[i], append([]string{revising, code[1], coding, code[0], "{\"summary\": \"\", \"scope\"", aPlan}, reviews...)...)
	}
}

func (s *session) artifact(id, name string, into any) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.read(filepath.Join(".pangloss/runs", id, name))), into))
}

// fuseAndResume kills the server in round two, cancels the run that goes on, resumes it, and checks what it comes to.
func (s *session) fuseAndResume(roster string, lanes [3]string) fusion.Result {
	s.Helper()
	first := s.background("run", "--non-interactive", "--roster", roster, "--request", "greet", "--run-id", "one")
	s.untilFile("../../gate.pid", "\n")
	s.crash()
	s.try("send", "fusion", "/cancel") // the team may be gone before it has answered
	first().exits(1).prints("Model calls: 16 to", "cancelled")
	s.write("../../resumed", "")
	result := decode[fusion.Result](s.run("run", "--resume", "one", "--json"))
	equal(s, "the result", fmt.Sprint(result.Converged, result.Rounds, result.WinnerAgentID), "true 2"+lanes[1])
	orphan, _ := strconv.Atoi(strings.TrimSpace(s.read("../../gate.pid")))
	equal(s, "the cancelled run's tool lives", proc.Alive(orphan), false)

	var selection fusion.Selection
	s.artifact("one", "round-0/selection.json", &selection)
	equal(s, "round one", fmt.Sprint(selection.Scoreboard[0].AgentID, selection.Scoreboard[2].AgentID, selection.Scoreboard[2].Score, selection.Brief), lanes[1]+lanes[0]+"99 {[too plain] [add a comma] [] []}")
	equal(s, "the winner", s.read(result.WinnerWorktree+"/hello.txt"), "hello, grafted\n")
	equal(s, "the checkout", s.shell("git status --short; git worktree list | wc -l | tr -d ' '; ls"), "2\nREADME.md\npangloss.config.json\ntests\n")
	return result
}

func (s *session) gate() string {
	s.write("../../gate.sh", "cd "+s.root+"; test -e resumed || { echo $$ > gate.pid; exec sleep 600; }")
	return "<<sh:sh " + s.path("../../gate.sh") + ">>"
}

func TestFusionKeepsWhatPassesGraftsAndResumes(t *testing.T) {
	s := start(t)
	s.enter("my app")
	s.remote()
	s.fusionRepo()
	s.fusionModels([3]string{"a", "b", "c"}, s.gate())
	result := s.fuseAndResume("scripted:a,scripted:b,scripted:c", [3]string{"scripted-a", "scripted-b", "scripted-c"})

	prompts := s.records("fusion-scripted-b", scripted.Prompted)
	all := strings.Join(prompts, "\n")
	equal(t, "first drafts", strings.Count(all, "Draft a plan"), 1)
	s.holds("the revision", all, "add a comma", "+flashy")
	for _, prompt := range prompts {
		if strings.HasPrefix(prompt, "Review one") && strings.Contains(prompt, "scripted-") {
			t.Errorf("a review names a lane:\n%s", prompt)
		}
	}
	s.holds("the matrix", s.read(".pangloss/runs/one/round-0/summary.md"), "| c | 60 | ✗ 60, fails its tests | 60 |")
	s.run("sessions", "show", "one").prints("Say hello.")

	s.run("clean").prints("is the winner and is not merged")
	s.run("run", "diff").prints("+hello, grafted")
	s.run("run", "pr", "one").prints("pull/1")
	s.run("run", "apply")
	s.run("clean").prints(result.WinnerWorktree, "r0/scripted-a is kept")
	equal(t, "the checkout", s.shell("git status --short; git worktree list | wc -l | tr -d ' '; cat hello.txt; ls"), "1\nhello, grafted\nREADME.md\nhello.txt\npangloss.config.json\ntests\n")
}

func TestNoRoundMakesTheResultWorse(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.fusionRepo()
	rest := []string{"Review one attempt", rates(80, true, `,"must_fix":["more"]`), "", aPlan}
	s.model("a", append([]string{revising, "<<sh:rm README.md>>", coding, "<<write:a x>>"}, rest...)...)
	s.model("b", append([]string{coding, "<<sh:rm tests/old.sh; echo true | tee tests/new.sh>>"}, rest...)...)
	s.model("down", "", "<<fail:no login>>")
	s.model("hung", coding, "<<hang:never>>", "", says("no JSON"))
	s.write("pangloss.config.json", strings.Replace(s.read("pangloss.config.json"), "{", `{"agent_presets": {"hung": {"tool": "scripted", "model": "hung", "timeoutMinutes": 0.02}},`, 1))
	result := decode[fusion.Result](s.run("fuse", "-y", "--json", "--roster", "scripted:b,scripted:a,scripted:down,hung", "-r", "x").prints("timed out", "weakened tests", "no login"))
	equal(t, "the result", fmt.Sprint(result.Converged, result.Rounds, result.WinnerBranch), "false 2pangloss/"+result.ID+"/r0/scripted-a")

	s.model("a", append([]string{coding, "<<sh:rm README.md>>"}, rest...)...)
	s.try("run", "-y", "--rounds", "1", "--roster", "scripted:a,scripted:down", "-r", "x").exits(1).prints("its checks FAIL")
	s.try("run", "--roster", "scripted:a,scripted:down", "-r", "x").exits(1).prints("the plan was not approved")
	s.try("run", "--roster", "scripted:a,codex", "-r", "x").exits(3).prints("the lane codex cannot run")
}

func TestFusionOnScreenAsPangloss(t *testing.T) {
	s := start(t)
	s.run("alias", "bin")
	s.enter("app")
	s.program = s.path("../bin/pangloss")
	s.run("config")
	s.run("agents").prints("open-weight-heavy")
	s.try("doctor", "--roster", "scripted:a,openrouter:q/coder").exits(1).prints("scripted-agent --exec", "model_provider", "-m q/coder")
	s.shell("rm pangloss.config.json")
	s.fusionRepo()
	s.fusionModels([3]string{"a", "b", "c"}, "")
	w := s.open(desk, "--roster", "scripted:a,scripted:b,scripted:c", "--rounds", "1", "--keep-worktrees", "--yolo").sees("What change do you want?").types("greet\r")
	w.sees("Say hello.", "[y/c/e/N]").types("c\r").sees("What should change").types("be brief\r")
	s.untilPrints([]string{"status", "fusion"}, "code this plan")
	w.types("y\r").sees("★ scripted-b ✓ 1/1", "a scripted-a ✗ 0/1", "✗ 60", "run apply")
	s.holds("the change", strings.Join(s.records("fusion-scripted-a", scripted.Prompted), ""), "as the user asks: be brief")
	equal(t, "worktrees", s.shell("git worktree list | wc -l | tr -d ' '"), "4\n")
}

// BenchmarkFusionRound is one round of 8 lanes, whose models answer at once, on 10,000 files. It is timed beside
// the same round on 10 files, and beside git's own writing and removing of as many checkouts.
func BenchmarkFusionRound(b *testing.B) {
	for _, files := range []int{10, 10_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			s, roster := startIn(b, b.TempDir()), ""
			s.enter("app")
			for i := range files {
				s.write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprintln("file", i))
			}
			s.write("pangloss.config.json", `{"manifest": {"test": "true"}, "max_parallel_agents": 8}`)
			s.shell("git add . && git commit -qm Files")
			for i := range 8 {
				roster += fmt.Sprint(",scripted:m", i)
				s.model(fmt.Sprint("m", i), coding, fmt.Sprintf("<<write:made %d>>", i), "Review one", rates(80, true, ""), "", aPlan)
			}
			s.run("up", "--no-lead", "--detach")
			server := decode[teamcmd.TeamList](s.run("teams", "--json"))[0].PID
			cpu := func() float64 { // the server's own, in seconds; Linux only
				fields := append(strings.Fields(s.read(fmt.Sprintf("/proc/%d/stat", server))), make([]string, 15)...)
				user, _ := strconv.ParseFloat(fields[13], 64)
				system, _ := strconv.ParseFloat(fields[14], 64)
				return (user + system) / 100
			}
			before := cpu()
			for b.Loop() {
				s.run("run", "-y", "--roster", roster[1:], "-r", "x")
			}
			b.ReportMetric((cpu()-before)/float64(b.N), "server-cpu-s/op")
			began := time.Now()
			s.shell(`for half in a b; do (for i in 1 2 3 4; do git worktree add -q --detach ../w$half$i; mkdir ../v$half$i; git checkout-index -a --prefix=../v$half$i/; done; rm -rf ../w$half? ../v$half?) & sleep 0.05; done; wait`)
			b.ReportMetric(time.Since(began).Seconds(), "git-checkouts-s")
		})
	}
}
