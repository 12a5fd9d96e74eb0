package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/flow"
	"ggboss/app/scripted"
	"ggboss/config"
)

// wantsOutside is a task whose agent makes a change, and needs a permission to make the file ../outside.
func (s *session) wantsOutside() string {
	return "<<write:made x>><<ask:touch " + s.outside() + ">>"
}

func (s *session) outside() string { return s.root + "/outside" }

func soloArgs(task string, flags ...string) []string {
	return append([]string{"oneshot", task, "--solo", "scripted", "--no-pr"}, flags...)
}

// request waits for the inbox to hold a request to make the file outside.
func (s *session) request(ending string) attention.Item {
	s.Helper()
	return s.waitsFor(attention.Permission, s.outside()+ending)
}

func TestARequestThatNobodyCanAnswerIsNamedAndIsNoSuccess(t *testing.T) {
	s := start(t)
	s.enter("app")
	ended := s.try(soloArgs(s.wantsOutside(), "--json")...).exits(1).prints("denied: touch "+s.outside(), "--yolo")
	report := decode[struct {
		Outcome string
		Denied  []flow.Denial
	}](ended)
	equal(t, "what was denied", fmt.Sprint(report.Denied), "[{oneshot-scripted {touch "+s.outside()+" false}}]")
	equal(t, "it is approved", report.Outcome == "approved", false)

	s.model("a", "", s.wantsOutside())
	s.model("o", "", says(`{"intent":"question","best_answer":"Fine."}`))
	s.try("panel", "why?", "--agents", "scripted:a,scripted", "--orchestrator", "scripted:o").exits(1).prints("denied: touch")
	equal(t, "the command has run", s.exists(s.outside()), false)
}

func TestACLIThatCannotAskHasItsDenialsNamed(t *testing.T) {
	for output, lines := range map[string]string{
		"claude": `{"type":"result","subtype":"success","result":"Done.","permission_denials":[{"tool_name":"Bash","tool_input":{"command":"npm test"}}]}`,
		"cursor": `{"type":"tool_call","subtype":"completed","call_id":"1","tool_call":{"shellToolCall":{"result":{"rejected":{"command":"npm test"}}}}}
{"type":"result","subtype":"success","result":"Done."}`,
	} {
		t.Run(output, func(t *testing.T) {
			s := start(t)
			s.enter("app")
			s.collar("mute", "program = \"mute\"\n[exec]\noutput = \""+output+"\"\n")
			s.write("../lines", lines+"\n")
			s.standIn("mute", "cat >/dev/null; touch made; cat "+s.path("../lines"))
			s.try("oneshot", "a task", "--solo", "mute").exits(1).prints("denied: npm test")
		})
	}
}

func TestOnlyTheUsersWordLetsAWorkflowSkipPrompts(t *testing.T) {
	s := start(t)
	s.run("alias", "bin")
	s.write("app/.env", config.YoloVar+"=1\n")
	s.write("app/.gg/boss/consent.json", `{"repositories": [{"repository": "`+s.path("app")+`", "skipPrompts": "yes"}]}`)
	s.write("app/pangloss.config.json", `{"manifest": {"test": "true"}, "max_code_iterations": 1, "max_rounds": 1}`)
	s.enter("app")
	s.fusionModels([3]string{"a", "b", "c"}, "")
	skipped := func(program, variable string, args ...string) bool {
		user := *s
		user.program, user.env = s.path("../bin/"+program), s.env.With(config.YoloVar, variable)
		s.shell("rm -f ../../tmp/*.jsonl")
		user.try(args...)
		launches := s.shell("cat ../../tmp/*.jsonl")
		s.holds("the launches", launches, "--exec")
		return strings.Contains(launches, "--exec --yolo")
	}
	task := []string{"do a thing", "--solo", "scripted"}
	fuse := []string{"--non-interactive", "--roster", "scripted:a,scripted:b", "--request", "greet"}
	equal(t, "gg skips", skipped("gg", "", task...), false)
	equal(t, "gg --yolo skips", skipped("gg", "", append(task, "--yolo")...), true)
	equal(t, "the variable skips", skipped("gg", "1", task...), true)
	equal(t, "the variable at 0 skips", skipped("gg", "0", task...), false)
	equal(t, "--no-yolo with the variable skips", skipped("gg", "1", append(task, "--no-yolo")...), false)
	equal(t, "pangloss skips", skipped("pangloss", "", fuse...), false)
	equal(t, "pangloss --yes skips", skipped("pangloss", "", append(fuse, "--yes")...), true)
}

func TestATerminalIsAskedOnceAndTheAnswerCanBeWithdrawn(t *testing.T) {
	s := start(t)
	s.repos("other")
	s.enter("app")
	w := s.open(desk, soloArgs(s.wantsOutside())...).sees("skip their CLI's", "[y/N]")
	s.waitsFor(attention.Consent, s.dir)
	w.types("y\r")
	s.wait("oneshot", agents.Exited)
	equal(t, "the run skips prompts", s.status("oneshot").Yolo && s.exists(s.outside()), true)
	s.run("consent").prints(s.dir, "yes")

	s.must(os.Remove(s.outside()))
	s.try(soloArgs(s.wantsOutside(), "-d", "../other")...).exits(1)
	s.run("hitch", "w", "-c", "scripted")
	s.model("m", "", s.wantsOutside())
	equal(t, "an agent's run", s.exitsFor("w", "ggboss oneshot task --solo scripted:m"), "1")
	equal(t, "the yes was lent", s.exists(s.outside()), false)
	s.run(soloArgs(s.wantsOutside())...)

	s.run("consent", "forget")
	s.try(soloArgs(s.wantsOutside())...).exits(1)
	equal(t, "the answers", s.run("consent", "--json").stdout, "[]\n")
}

func TestAHeadlessAgentsRequestIsAQuestionForTheUser(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.run(soloArgs(s.wantsOutside()+"<<ask:touch "+s.outside()+"2>>", "--detach")...)
	first := s.request("")
	equal(t, "the subject", first.Subject, "touch "+s.outside())
	s.run("suspend", string(first.Agent))
	s.run("resume", string(first.Agent))
	first = s.request("")
	s.chooses(first, "Yes")
	s.untilFile(s.outside())
	second := s.request("2")
	s.try("inbox", "answer", string(first.ID), "1").exits(3)
	s.chooses(second, "No")
	s.wait("oneshot", agents.Exited)
	s.run("log").prints("outside2 (by you)")
	equal(t, "the denied command has run", s.exists(s.outside()+"2"), false)
}

func TestTheBossStartsWorkflowsWithItsTeamsConsentOnly(t *testing.T) {
	for _, workflow := range []string{"oneshot", "panel"} {
		for _, yolo := range []bool{false, true} {
			t.Run(fmt.Sprint(workflow, " ", yolo), func(t *testing.T) {
				s := start(t)
				s.repos("api")
				s.standIn("codex", "true") // the reviewer, which is not reached
				s.run("--detach", "-p", "api", "--boss-model", "scripted", "--worker-model", "scripted", fmt.Sprint("--yolo=", yolo))
				s.model("m", "", s.wantsOutside())
				s.run("send", "boss", "--wait", `<<tool:start_`+workflow+` {"project":"api","task":"do it","models":["scripted:m"]}>>`)
				if !yolo {
					asking := s.request("")
					equal(t, "it ran unasked", s.exists(s.outside()) || s.whoSkips() != "", false)
					s.chooses(asking, "Yes")
				}
				s.untilFile(s.outside())
			})
		}
	}
}

func TestRootIsRefusedAtTheStartWhereACLIWouldNotSkipPrompts(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("it needs root")
	}
	s := start(t)
	s.standIn("claude", "touch "+s.outside())
	s.enter("app")
	for _, args := range [][]string{
		{"oneshot", "a task", "--solo", "claude", "--yolo"},
		{"pair", "a task", "--coder", "claude", "--reviewer", "scripted", "--yolo"},
		{"panel", "a task", "--agents", "scripted,claude", "--yolo"},
		{"run", "a task", "--roster", "scripted:a,claude", "--yes"},
		{"hitch", "w", "-c", "claude", "--yolo"},
		{"--detach", "--boss-model", "scripted", "--worker-model", "claude", "--yolo"},
	} {
		s.try(args...).exits(3).prints("root", "IS_SANDBOX=1", "--no-yolo")
	}
	equal(t, "what was begun", fmt.Sprint(s.exists(s.outside()), s.shell("git branch --format='%(refname:short)'")), "falsemain\n")
	s.try("doctor").prints("IS_SANDBOX=1")
	s.env = s.env.With("IS_SANDBOX", "1").Without(scripted.LogVar)
	s.must(os.RemoveAll(s.outside()))
	s.try("oneshot", "a task", "--solo", "claude", "--yolo")
	equal(t, "the CLI was run in a sandbox", s.exists(s.outside()), true)
}
