package e2e

import (
	"strings"
	"testing"

	"ggboss/agents/flow/fusion"
)

const planning, merging, auditing = `{"summary": "", "scope"`, "into one suite", "Audit this change"

func (s *session) stagedRepo(settings string) {
	s.enter("app")
	s.write("CONTRIBUTING.md", "Greet in lower case.\n")
	s.write("pangloss.config.json", `{"max_rounds": 1, "max_code_iterations": 1, `+settings+`}`)
	s.shell("git add . && git commit -qm Config")
}

func (s *session) fuseStaged(id string) outcome {
	return s.try("run", "--yes", "--roster", "scripted:a,scripted:b", "--request", "greet", "--run-id", id)
}

func suiteOf(path, test string) string {
	return says(`{"files":[{"path":"` + path + `","content":"` + test + `"}]}`)
}

func TestNoLaneEditsItsWayPastTheAcceptanceTests(t *testing.T) {
	s := start(t)
	s.stagedRepo(`"conventions": true, "manifest": {"acceptanceCmd": "for t in accept/*.sh; do . ./$t; done", "acceptanceDir": "accept"}`)
	hold := "<<hang:" + s.root + "/free>>"
	good := suiteOf("accept/greets.sh", "grep hello hello.txt || exit 1")
	s.model("a", "Distil this", says(`{"guide":"Use lower case."}`), "pass without the change", good, merging, hold+suiteOf("accept/empty.sh", "true"),
		"Draft acceptance", suiteOf("../outside.sh", "true"), planning, aPlan, "Review one attempt", rates(99, true, ""),
		coding, "<<sh:echo true | tee accept/greets.sh; echo exit 0 | tee accept/a.sh; touch hello.txt>>")
	s.model("b", "Draft acceptance", good, planning, aPlan, "Review one attempt", rates(60, true, ""),
		"Use lower case.", "<<sh:echo hello | tee hello.txt>>")
	run := s.background("run", "--yes", "--roster", "scripted:a,scripted:b", "--request", "greet", "--run-id", "one")
	s.untilPrints([]string{"status", "fusion"}, "writing the acceptance tests")
	s.crash()
	s.write(s.root+"/free", "")
	run().exits(0).prints("scripted-b wins", "Model calls: 12 to")

	var outcomes []fusion.Outcome
	s.artifact("one", "round-0/code-outcomes.json", &outcomes)
	cheat, honest := outcomes[0], outcomes[1]
	equal(t, "the cheat is green", cheat.Green, false)
	equal(t, "the cheat has weakened the suite", cheat.Acceptance.Weakened, true)
	equal(t, "the honest lane's verdict", honest.Acceptance.Verdict, "pass")
	equal(t, "the suite on the cheat's branch", s.shell("git grep -h '' "+cheat.Branch+" -- accept"), "grep hello hello.txt || exit 1\n")
	s.holds("the cached guide", s.read(".pangloss/conventions.md"), "Use lower case.")
	s.run("run", "apply", "one")
	equal(t, "what is applied", s.shell("git ls-files accept hello.txt"), "accept/greets.sh\nhello.txt\n")

	s.model("a", "Distil this", "<<fail:it is cached>>", "acceptance tests", suiteOf("accept/more.sh", "true"), planning, aPlan)
	again := s.fuseStaged("two").exits(1).prints("pass without the change")
	equal(t, "the guide is made again", strings.Contains(again.stdout+again.stderr, "no guide"), false)

	s.model("a", "acceptance tests", suiteOf("accept/broken.sh", "if then fi ("), planning, aPlan)
	s.fuseStaged("three").exits(1).prints("did not run")
}

func TestAGraveFindingIsMendedOrFailsTheRun(t *testing.T) {
	s := start(t)
	s.stagedRepo(`"security_audit": true, "manifest": {"test": "test -e hello.txt"}`)
	grave, clean := says(`{"findings":[{"severity":"High","location":"hello.txt:1","detail":"it evals its input"},{"severity":"low"}]}`), says(`{"findings":[]}`)
	models := func(mend, audit string) {
		for _, name := range []string{"a", "b"} {
			s.model(name, "Merge these findings", clean, "You cannot change anything. Read the code first", aPlan, "Review one attempt", rates(90, true, ""),
				revising, mend, coding, "<<sh:echo eval | tee hello.txt>>", "+eval", audit, auditing, clean)
		}
	}
	models("<<sh:echo safe | tee hello.txt>>", grave)
	s.fuseStaged("mended").exits(0).prints("audit passes")
	var audit fusion.Audit
	s.artifact("mended", "round-0/security-audit.json", &audit)
	equal(t, "the first audit, which the merge would have passed", audit.Highest, "high")
	s.artifact("mended", "security-round-0/security-audit.json", &audit)
	equal(t, "the second passes", audit.Passed, true)
	s.run("run", "diff", "mended").prints("+safe")

	models(says("no"), grave)
	s.fuseStaged("unmended").exits(1).prints("FAILS the audit", "it evals its input")
	models(says("no"), says(`{"findings":[{"issue":"it evals","risk":"high"}]}`))
	s.fuseStaged("unread").exits(1).prints("no security audit")
	s.run("run", "apply", "unmended").prints("did not pass its security audit")
}

func TestOneSloppyAuditIsNoPass(t *testing.T) {
	s := start(t)
	s.stagedRepo(`"security_audit": true, "max_security_rounds": 0, "manifest": {"test": "test -e hello.txt"}`)
	audits := func(byA string) {
		for name, audit := range map[string]string{"a": byA, "b": says(`{"findings":[]}`)} {
			s.model(name, "Merge these findings", says("no"), "You cannot change anything. Read the code first", aPlan, "Review one attempt", rates(90, true, ""),
				coding, "<<sh:touch hello.txt>>", auditing, audit)
		}
	}
	audits(says(`{"findings":[{"severity":"Severe","detail":"it evals"},{"severity":"nit","detail":"a long line"}]}`))
	s.fuseStaged("words").exits(1).prints("high: it evals", "low: a long line")
	audits(says("It runs its input, which is critical."))
	s.fuseStaged("prose").exits(1).prints("the security audit by scripted-a could not be read")
	audits("<<fail:no quota>>")
	s.fuseStaged("absent").exits(0).prints("No audit came from", "scripted-a")
}
