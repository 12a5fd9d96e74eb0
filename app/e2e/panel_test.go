package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/flow/oneshot"
	"ggboss/app/scripted"
)

const orchestrating, choosing, resolving = "Check the answers of several", "Choose the best of several", "Resolve the merge conflicts"

// remote gives the repository a bare origin, and a gh that keeps its arguments.
func (s *session) remote() {
	s.shell("git init -q --bare ../origin.git && git remote add origin ../origin.git")
	s.write("../bin/gh", "#!/bin/sh\n{ echo \"$@\"; cat; } > "+s.path("../gh.txt")+"\necho https://example.invalid/pull/1\n")
	s.env = s.env.With("PATH", s.path("../bin")+":"+s.env.Get("PATH"))
}

var scriptedPanel = []string{"panel", "--agents", "scripted:a,scripted:b,scripted:broken", "--orchestrator", "scripted:o"}

func (s *session) panelModels(plan string) {
	s.model("a", "change it", "<<think:hm>><<write:README.md by a>><<write:a.txt a>>"+says("A changed it."), "", "<<write:stray x>>"+says("It is line one."))
	s.model("b", "change it", "<<sh:echo b | tee b.txt; git add .; git commit -qm B --no-verify>>", "clash", "<<write:README.md by b>>", "", says("It is line two."))
	s.model("broken", "", "<<fail:no login>>")
	s.model("o", `"userMessage":"change it`, says(`{"intent":"code","best_answer":"Changed.","merge_plan":`+plan+`}`), "", says("So:\n```json\n"+
		`{"intent":"ask","best_answer":"Line one.","agreement":["it is short"],"disagreement":[{"topic":"which line","positions":{"scripted":"one","scripted-2":"two"},
		"verdict":"one","evidence":["README.md:1","README.md:2","gone.go:1","../../etc/passwd:1"]}]}`+"\n```"))
}

func TestAPanelAnswersChecksCitationsAndRemembers(t *testing.T) {
	s := start(t)
	s.enter("my app")
	s.panelModels("null")
	s.write("sub/file", "")
	s.shell("git add . && git commit -qm Sub")
	s.dir = s.path("sub")
	first := s.pipe("/ask which line?\r\nand why?\n/agents\n/help\n", scriptedPanel...).exits(0).prints("no login")
	s.holds("the answer", first.stdout, "Line one.", "it is short", "scripted-2: two", "README.md:1\n", "README.md:2 (no such line)", "gone.go:1 (no such file)", "passwd:1 (no such file)", "/skip")
	s.holds("the follow-up", s.given("panel-scripted", scripted.Prompted, 2)[1], "User: which line?\nAnswer: Line one.")

	s.pipe("/only scripted third\n/clear\n/skip scripted-2 fourth\n/redo\n/history\n/nonsense\n/quit\nnever\n", append(scriptedPanel, "--resume")...).exits(1).prints("and why?", "/nonsense is not")
	prompts := s.given("panel-scripted", scripted.Prompted, 5)
	equal(t, "what is remembered", fmt.Sprint(strings.Contains(prompts[2], "which line?"), strings.Contains(prompts[3], "which line?")), "true false")
	s.given("panel-scripted-2", scripted.Prompted, 3)
	equal(t, "the checkout", s.shell("git status --short; git worktree list | wc -l | tr -d ' '"), "1\n")
	s.run("sessions", "search", "fourth").prints("fourth")
}

func TestAPanelOutsideGitCanOnlyRead(t *testing.T) {
	s := start(t)
	s.panelModels("null")
	s.pipe("where?\n/code change it\n", scriptedPanel...).exits(1).prints("can only read", "Line one.", "needs a git repository")
	equal(t, "a stray file", s.exists("stray"), false)
	s.run("sessions").prints("where?")
}

func TestAPanelsMergeIsAllOrNothingAndTheUsersToGive(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.remote()
	s.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch "+s.path("../hooked"))
	s.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1")
	s.panelModels(`{"pick":"hybrid","branches":["scripted","scripted-2"],"rationale":"both"}`)
	files := func() string { return s.shell("ls; git status --short") }

	s.pipe("change it\n", scriptedPanel...).exits(0).prints("[y/N/e]", "Taken as no")
	s.write("README.md", "mine")
	s.pipe("/diff\n/merge\n", append(scriptedPanel, "--resume")...).exits(1).prints("+by a", "nothing was merged")
	equal(t, "the checkout", files()+s.read("README.md"), "README.md\n M README.md\nmine")
	s.shell("git show HEAD:README.md > README.md")

	s.model("b", "", "<<write:README.md by b>>")
	s.pipe("change it\nwhat\nyes\n", scriptedPanel...).exits(1).prints("conflicts in README.md")
	equal(t, "the checkout after a conflict", files(), "README.md\n")

	s.write("../bin/editor", "#!/bin/sh\nread _; echo '{\"branches\": [\"scripted-2\"]}' > \"$1\"")
	s.env = s.env.With("EDITOR", "editor")
	w := s.open(large, append(scriptedPanel, "change it", "--no-yolo")...).sees("[y/N/e]", "1 NEEDS YOU", " Write  a.txt", "+ by a", "▎ hm")
	aX, aY, _ := w.find(" panel-scripted  ")
	if bX, bY, _ := w.find(" panel-scripted-2  "); bY != aY || bX <= aX {
		t.Errorf("the agents are not side by side:\n%s", w.screen())
	}
	s.hitch("meddler")
	s.run("send", "meddler", "--wait", "<<sh:ggboss send panel y; ggboss send panel /merge 2> "+s.path("../refused")+"; cd "+s.dir+"; printf 'change it\\ny\\n' | ggboss "+strings.Join(scriptedPanel, " ")+" 2> ../meddled>>")
	s.holds("an agent's /merge", s.read("../refused"), "panel is not yours")
	s.holds("an agent's own panel", s.read("../meddled"), "only the user answers")
	equal(t, "the checkout after an agent's yes", files(), "README.md\n")
	w.types("e\r").sees("panel-editor  > running").presses("Enter").loses("panel-editor  >")
	s.wait("panel", agents.Blocked)
	w.presses("C-b", "i").sees("Edit the plan").presses("1", "Esc").sees("(from meddler) y")
	s.wait("panel", agents.Idle)
	w.types("/pr\r").sees("example.invalid/pull/1")
	equal(t, "the checkout after the merge", files()+s.read("README.md"), "README.md\nby b")
	s.holds("the pull request", s.read("../gh.txt"), "pr create --head ai-merge-", "--title change it", "--base main")
	equal(t, "pushes of main, and hooks", fmt.Sprint(s.shell("git -C ../origin.git branch --list main"), s.exists("../hooked")), "false")
}

func TestAModelsBranchNamesAreNotTrusted(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.panelModels(`{"pick":"hybrid","branches":["--upload-pack=touch ran"]}`)
	s.pipe("change it\ny\n", append(scriptedPanel, "--automerge", "on")...).exits(1).prints("is not one of the branches", "A changed it.")
	s.given("panel-orchestrator", scripted.Prompted, 3)
	equal(t, "the checkout", s.shell("git log --oneline | wc -l | tr -d ' '; ls"), "1\nREADME.md\n")
}

func TestAOneShotResolvesAConflictAndOutlivesAFailingAgent(t *testing.T) {
	s := start(t)
	s.repos("lib")
	s.enter("my app")
	s.remote()
	s.shell("git -c protocol.file.allow=always submodule add -q ../lib lib && git commit -qm Lib && git checkout -q --detach")
	s.model("a", "reviewer asks", "<<write:tested x>>", "", "<<write:README.md by a>>")
	s.model("b", resolving, "<<write:README.md by both>>", "", "<<write:README.md by b>>")
	s.model("broken", "", "<<write:half x>><<fail:no login>>")
	s.model("r", "$"+choosing, says(`{"status":"approve","mergePlan":{"order":["scripted-3"]}}`),
		"$"+choosing, says(`{"status":"revise","revisions":[{"agent":"scripted","instructions":"test it"}]}`),
		"", says(`{"status":"approve","mergePlan":{"order":["scripted","scripted-2"],"postMergeChecks":["touch `+s.path("../ran")+`"]}}`))
	args := []string{"oneshot", "do the task", "--json", "--agents", "scripted:a,scripted:b,scripted:broken", "--reviewer", "scripted:r", "--check", "test -e tested && test -e lib/README.md && touch litter"}
	s.write("dirty", "")
	s.try(args...).exits(3).prints("clean tree", "dirty")
	s.shell("rm dirty")

	report := decode[oneshot.Report](s.run(append(args, "--pr")...))
	equal(t, "the outcome", fmt.Sprint(report.Outcome, report.Rounds, report.Agents[2].Status), "approved2failed")
	equal(t, "what was pushed", s.shell("cd ../origin.git; git ls-tree --name-only "+report.MergeBranch+"; git show "+report.MergeBranch+":README.md"), ".gitmodules\nREADME.md\nlib\ntested\nby both")
	equal(t, "the failed agent's work", s.shell("git show "+report.Agents[2].Branch+":half"), "x")
	equal(t, "the checkout", s.shell("git status --short; git branch --show-current; git worktree list | wc -l | tr -d ' '; cat README.md")+fmt.Sprint(s.exists("../ran")), "1\n# my app\nfalse")

	s.model("r", "", says(`{"status":"approve","mergePlan":{"order":["scripted"]}}`))
	equal(t, "the outcome with a failing check", decode[oneshot.Report](s.try(append(args, "--rounds", "2")...).exits(1).prints("no round is left")).Outcome, "dnf")
	equal(t, "pushed branches", s.shell("git -C ../origin.git branch | wc -l | tr -d ' '"), "1\n")
}

func TestAsGG(t *testing.T) {
	s := start(t)
	s.run("alias", "bin")
	s.enter("app")
	for _, name := range []string{"claude", "codex"} {
		s.write(s.home.Path("collars", name+".toml"), "base = 'scripted'\nprogram = 'ggboss'\n[exec]\nlast = []\n")
	}
	s.program = s.path("../bin/gg")
	s.run("init")
	s.write(".gitgang/config.json", `{"reviewer": "claude", "models": {"claude": "file", "codex": "file"}}`)
	s.env = s.env.With("GITGANG_CODEX_MODEL", "variable")
	s.run("add the feature", "--dry-run").prints("[claude:file codex:variable]", "Reviewer: claude:file")
	s.run("--model-codex", "flag", "--task", "x", "--dry-run").prints("codex:flag")
	s.try("sesions").exits(2).prints("not a command")
	s.try().exits(3).prints("What is the task?")
	s.pipe("/agents\n", "-i").exits(0).prints("Not installed: gemini", "codex: variable")
	s.pipe("/agents\n", "-i", "--resume").exits(0)
	equal(t, "git status and the teams", s.shell("git status --short")+s.run("teams").stdout, "")
}
