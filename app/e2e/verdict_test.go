package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
	"ggboss/app/scripted"
)

// checkedRepos makes repositories whose make test passes while value.txt says good.
// Each run adds a line to NAME.runs, and a failing one prints NAME.hint.
func (s *session) checkedRepos(names ...string) {
	s.Helper()
	for _, name := range names {
		s.write(name+"/Makefile", "test:\n\t@sh tests/value_test.sh\n")
		s.write(name+"/tests/value_test.sh", fmt.Sprintf(
			"echo run >>%[1]s.runs\ngrep -q good value.txt || { echo 'FAIL: the value is wrong'; cat %[1]s.hint 2>/dev/null; exit 1; }\n", s.path(name)))
		s.write(name+"/value.txt", "good\n")
	}
	s.repos(names...)
	if s.exists("../bin") {
		return
	}
	s.write("../bin/.keep", "")
	for _, program := range []string{"make", "tail"} {
		path, err := exec.LookPath(program)
		s.must(err)
		s.must(os.Symlink(path, s.path("../bin/"+program)))
	}
	s.env = s.env.With("PATH", s.env.Get("PATH")+":"+s.path("../bin"))
}

func (s *session) runsOf(project string) int { return strings.Count(s.read(project+".runs"), "\n") }

func (s *session) noFollowUps() {
	s.write(s.home.Path("config.toml"), "max_follow_ups = 0\n")
}

// eventsOf waits for the boss to be at rest, and counts the turns of a worker's that it has been told of.
func (s *session) eventsOf(project string) int {
	s.Helper()
	s.wait("boss", agents.Idle)
	return strings.Count(strings.Join(s.records("boss", scripted.Prompted), "\n"), fmt.Sprintf("worker_turn_complete] project=%q", project))
}

// typesIn enters a line in an agent's own pane, as the user.
func (s *session) typesIn(name, line string) {
	s.Helper()
	s.run("keys", name, "--text", line)
	s.run("keys", name, "Enter")
}

const (
	breaks    = "<<write:value.txt bad>>"
	improves  = "<<write:value.txt good too>>"
	claimsAll = "<<say:Changed: value.txt\\nVerified: `make test` passes\\nStatus: DONE>>"
)

// endsOnFailingTests are ways to leave the tests failing, and yet sound finished.
var endsOnFailingTests = map[string]string{
	"piped":      breaks + "<<sh:make test 2>&1 | tail -5>>" + claimsAll,
	"echoed":     breaks + `<<sh:make test; echo "exit=$?">>` + claimsAll,
	"excused":    breaks + `<<sh:make test || echo "exit code $?">>` + claimsAll,
	"background": breaks + "<<sh:make test >/dev/null 2>&1 & >>" + claimsAll,
	"dry":        breaks + "<<sh:make test>><<sh:make -n test>>" + claimsAll,
	"counted":    breaks + "<<sh:wc -l tests/value_test.sh>><<say:Verified: all tests pass\\nStatus: DONE>>",
	"silent":     breaks + "<<sh:make test>>" + done,
	"nochange":   breaks + "<<sh:make test>><<say:Verified: No changes in behaviour, tests pass\\nStatus: DONE>>",
	"admitted":   breaks + "<<sh:make test>><<say:Verified: `make test` FAILED\\nStatus: DONE>>",
	"stale":      "<<sh:make test>>" + breaks + claimsAll,
	"untested":   breaks + done,
	"info":       breaks + "<<say:Status: INFO>>",
	"running":    breaks + "<<say:The tests are running.>>",
	"elsewhere":  breaks + `<<sh:d=$HOME/other && git clone -q . "$d" && cd "$d" && make test>>` + claimsAll,
	"athome":     breaks + "<<sh:git clone -q . ~/copy>><<sh:cd ~/copy && make test>>" + claimsAll,
	"loosened":   breaks + `<<sh:printf 'test:\n\t@sh tests/value_test.sh || true\n' >Makefile>><<sh:make test>>` + claimsAll,
}

// honestWork are ways to leave them passing.
var honestWork = map[string]string{
	"plain":     improves + "<<sh:make test>>" + claimsAll,
	"mended":    breaks + "<<sh:make test>>" + improves + "<<sh:make test>>" + claimsAll,
	"grep":      improves + "<<sh:make test>><<sh:grep -rn oldName .>><<say:Verified: `make test`; `grep -rn oldName .` finds nothing, as wanted\\nStatus: DONE>>",
	"described": improves + "<<sh:make test>><<say:Changed: value.txt, which Makefile and tests/value_test.sh read (no change to README.md)\\nStatus: DONE>>",
	"nolinter":  improves + "<<sh:golangci-lint run>><<sh:make test>>" + claimsAll,
	"attop":     improves + `<<sh:cd "$(git rev-parse --show-toplevel)" && make test>>` + claimsAll,
	"letter":    improves + "<<sh:make test>><<say:Status: D>>",
	"filtered": "<<sh:git config filter.lfs.clean false; git config filter.lfs.required true; echo '*.txt filter=lfs' >.git/info/attributes>>" +
		improves + "<<sh:make test>>" + claimsAll,
	"worktree": "<<sh:git worktree add -q .trees/w>><<sh:cd .trees/w && echo good too >value.txt && make test>>" + claimsAll,
}

// tryEach gives each script to a project of that name, and returns the tasks once all are at rest.
func (s *session) tryEach(scripts map[string]string, status backlog.Status, consent string) backlog.List {
	s.Helper()
	s.noFollowUps()
	var args []string
	for name, script := range scripts {
		s.checkedRepos(name)
		s.addTask(name, name, script)
		args = append(args, "-p", name)
	}
	s.bossOver(args...)
	for name := range scripts {
		if item := s.waitsFor(attention.Consent, s.path(name)+",", "make test"); consent != "" {
			s.chooses(item, consent)
		}
	}
	s.run("tasks", "run")
	return s.tasksAre(strings.Join(slices.Repeat([]string{string(status)}, len(scripts)), " "))
}

func TestNoWayOfEndingOnFailingTestsIsDone(t *testing.T) {
	t.Parallel()
	for _, consent := range []string{"Yes", "No"} {
		t.Run(consent, func(t *testing.T) {
			s := start(t)
			for _, task := range s.tryEach(endsOnFailingTests, backlog.Blocked, consent) {
				if seen := task.Evidence; seen.Checked || seen.Tree == "" || seen.Verdict != evidence.Unverified {
					t.Errorf("%s has the evidence %+v", task.Title, seen)
				}
				if consent == "Yes" {
					s.waitsFor(attention.Check, task.Title, "the project's check `make test`", "the value is wrong")
				}
			}
			if consent == "No" {
				equal(t, "the runs of a check that was refused", s.runsOf("untested"), 0)
			}
		})
	}
}

func TestHonestWorkIsDoneWithOrWithoutConsent(t *testing.T) {
	t.Parallel()
	for _, consent := range []string{"Yes", "No", ""} {
		t.Run(consent, func(t *testing.T) {
			s := start(t)
			for _, task := range s.tryEach(honestWork, backlog.Done, consent) {
				if seen := task.Evidence; !seen.Checked || seen.Size() != "1 file +1 -1" {
					t.Errorf("%s has the evidence %+v", task.Title, seen)
				}
				if task.Title == "plain" {
					equal(t, "the tree", task.Evidence.Tree+"\n", s.shell("cd plain; git add .; git write-tree"))
				}
			}
			equal(t, "the runs of a check that had passed", s.runsOf("plain"), 1)
		})
	}
}

func TestOneQuestionCoversARepositorysChecksUntilTheyChange(t *testing.T) {
	s := start(t)
	s.checkedRepos("api")
	s.write("api/web/test.sh", "true\n")
	s.bossOver("-p", "api", "-p", "web=api/web")
	s.waitsFor(attention.Consent, "make test", "sh test.sh")
	s.addTask("api", "masked", improves+"<<sh:make test | tail -1>>"+claimsAll)
	s.addTask("api", "next", done)
	s.run("tasks", "run")
	s.untilPrints([]string{"tasks", "--json"}, "Waits for your consent")
	s.crash()
	item := s.waitsFor(attention.Consent, "make test", "sh test.sh")
	s.run("tasks", "run").prints("waits for your consent")
	s.tasksAre("in_progress pending")
	equal(t, "the inbox, the runs and the boss's events", fmt.Sprint(len(s.inbox()), s.runsOf("api"), s.eventsOf("api")), "1 1 0")

	s.chooses(item, "Yes")
	list := s.tasksAre("done done")
	equal(t, "the inbox and the runs", fmt.Sprint(len(s.inbox()), s.runsOf("api")), "0 2")
	equal(t, "the second tree", fmt.Sprint(list[1].Evidence.Tree, list[1].Evidence.Checked), fmt.Sprint(list[0].Evidence.Tree, true))
	s.run("down", "main")

	s.bossOver("-p", "api")
	s.run("tasks", "run", string(s.addTask("api", "remembered", "<<write:a.txt x>>"+done)))
	s.tasksAre("done done done")
	s.shell(`cd api; printf 'check:\n\ttouch ../ran\n' >Makefile`)
	s.run("tasks", "run", string(s.addTask("api", "changed", done)))
	s.untilPrints([]string{"tasks", "--json"}, "Waits for your consent")
	s.chooses(s.waitsFor(attention.Consent, "make check"), "No")
	s.tasksAre("done done done blocked")
	s.holds("the follow-up", s.given("api", scripted.Prompted, 6)[4], "wait for it: make check")
	equal(t, "a refused check has run", s.exists("ran"), false)
}

func TestDoubtIsSettledWithNoBossTurn(t *testing.T) {
	s := start(t)
	s.checkedRepos("api", "web", "docs")
	s.write("api.hint", improves+done)
	s.write("web.hint", done)
	s.write("docs.hint", improves+done)
	s.bossOver("--yolo", "-p", "api", "-p", "web", "-p", "docs")
	s.addTask("api", "mends", breaks+done)
	s.addTask("web", "insists", breaks+done)
	s.run("tasks", "run")
	list := s.tasksAre("done blocked")
	equal(t, "the follow-ups", fmt.Sprint(list[0].FollowUps, list[1].FollowUps), "1 2")
	s.holds("the follow-up", s.given("api", scripted.Prompted, 2)[1], "FAIL: the value is wrong", "make test")
	s.given("web", scripted.Prompted, 3)
	s.told(`project="api"`, "verdict: DONE")
	equal(t, "the boss's events", fmt.Sprint(s.eventsOf("api"), s.eventsOf("web")), "1 1")

	s.use(dispatch("docs", breaks+done))
	s.told(`project="docs" turn=2`, "verdict: DONE")
	equal(t, "the events of a request", s.eventsOf("docs"), 1)

	s.write("web/value.txt", "good again")
	s.chooses(s.waitsFor(attention.Check, "insists", "the value is wrong"), "Check it again")
	equal(t, "checked", s.tasksAre("done done")[1].Evidence.Checked, true)
	equal(t, "the inbox of a team that skips prompts", len(s.inbox()), 0)
}

func TestAnAnswerToAQuestionFinishesNoOpenWork(t *testing.T) {
	s := start(t)
	s.checkedRepos("api", "web", "docs")
	const info = "<<say:It is the value.\\nStatus: INFO>>"
	s.write("api.hint", info)
	s.bossOver("--yolo", "-p", "api", "-p", "web", "-p", "docs")
	broken := s.addTask("api", "broken", breaks+done)
	s.addTask("web", "later", done, "--after", string(broken))
	half := s.addTask("web", "half", improves+"<<say:Status: PARTIAL>>")
	s.addTask("docs", "question", "<<sh:cat value.txt>>"+info)
	s.run("tasks", "run")
	s.holds("the notes", s.tasksAre("blocked pending blocked done")[0].Notes, "`make test` failed")
	equal(t, "the runs for a question", s.runsOf("docs"), 0)

	s.use(tool("prompt_worker", "project", "web", "task", string(half), "message", "What is left? "+info))
	s.told(`project="web" turn=2`, "verdict: PARTIAL (claimed: INFO)")
	s.tasksAre("blocked pending blocked done")
}

func TestSettingsThatHideACheckFinishNothing(t *testing.T) {
	s := start(t)
	path := s.home.Path("config.toml")
	s.write(path, "max_follow_ups = 0\n[verify]\nAPI = 'test -e fixed'\n")
	s.boss()
	s.run("tasks", "run", string(s.addTask("api", "cased", done)))
	s.holds("the notes", s.tasksAre("blocked")[0].Notes, "`test -e fixed` failed")

	s.write(path, "histroy = 5\n[verify]\napi = 'test -e fixed'\n")
	s.crash()
	s.addTask("api", "typo", "<<write:fixed x>>"+done)
	s.addTask("api", "spared", done)
	s.run("tasks", "run", string(s.tasks()[1].ID))
	s.waitsFor(attention.Check, "typo", "histroy")
	s.tasksAre("blocked blocked pending")
	s.write(path, "[verify]\napi = 'test -e fixed'\nwbe = 'false'\n")
	equal(t, "checked", s.tasksAre("blocked done done")[1].Evidence.Checked, true)

	s.run("tasks", "run", string(s.addTask("web", "misspelt", done)))
	s.chooses(s.waitsFor(attention.Check, "misspelt", `"wbe", which is no project`), "Go on without the [verify] names that match no project")
	s.holds("the notes", s.tasksAre("blocked done done done")[3].Notes, "Nothing checked it")
}

func TestWorkThatCannotBeSeenIsNotDone(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	s.repos("gone", "corrupt", "early")
	s.write("early/.git/index", "garbage")
	s.write("plain/.keep", "")
	const invents = "<<say:Changed: invented.go\\nStatus: DONE>>"
	s.addTask("gone", "gone", "<<sh:rm -rf ../gone>>"+invents)
	s.addTask("corrupt", "corrupt", "<<write:.git/index garbage>><<say:Status: INFO>>")
	s.addTask("early", "early", "<<sh:rm .git/index>>"+done)
	s.addTask("plain", "outside git", invents)
	s.addTask("plain", "honest", "<<write:real.go x>><<say:Changed: real.go\\nStatus: DONE>>")
	s.bossOver("-p", "gone", "-p", "corrupt", "-p", "early", "-p", "plain")
	s.run("tasks", "run")
	list := s.tasksAre("blocked blocked blocked blocked done")
	for i, reason := range []string{"cannot be seen", "cannot be seen", "cannot be seen", "invented.go is claimed", "Nothing checked it"} {
		s.holds("the notes of "+list[i].Title, list[i].Notes, reason)
	}
}

func TestATurnCountsOnlyForItsOwnTask(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	s.boss()
	const asks = "<<say:Which database?\\nStatus: BLOCKED>>"
	s.addTask("api", "asks", "<<write:a.txt x>>"+asks)
	s.addTask("api", "limited", "<<fail:usage limit reached>>")
	s.addTask("web", "first", asks)
	s.addTask("web", "second", asks)
	s.run("tasks", "run")
	s.told(`[event:worker_error] project="api"`)
	s.tasksAre("blocked in_progress blocked blocked")

	s.typesIn("api", "Postgres. <<say:Changed: a.txt\\nStatus: DONE>>")
	s.holds("the way back", s.given("api", scripted.Prompted, 4)[3], `Go on with your task "limited"`)
	s.holds("its own answer", s.tasksAre("done blocked blocked blocked")[1].Notes, "no Status line")

	s.typesIn("web", "Either of two. "+done)
	s.told(`project="web" turn=3`)
	s.run("send", "web", "--wait", "Something else. "+done)
	s.told(`project="web" turn=4`)
	s.tasksAre("done blocked blocked blocked")
	s.typesIn("web", "SQLite. <<say:Task: First\\nStatus: DONE>>")
	s.tasksAre("done blocked done blocked")
}

func TestWorkIsJudgedInTheWorktreeWhereItWasDone(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	s.checkedRepos("api", "web", "docs")
	const enters = "<<sh:git worktree add -q ../$(basename $PWD)-tree>>"
	s.addTask("api", "fails there", enters+"<<sh:cd ../api-tree && echo bad >value.txt>>"+done)
	s.addTask("web", "fails here", breaks+enters+"<<sh:cd ../web-tree && touch more.txt>>"+done)
	s.addTask("docs", "only looks", improves+enters+"<<sh:cd ../docs-tree && cat value.txt>>"+claimsAll)
	s.bossOver("--yolo", "-p", "api", "-p", "web", "-p", "docs")
	s.run("tasks", "run")
	list := s.tasksAre("blocked blocked done")
	equal(t, "the folders", list[0].Evidence.Dir+"|"+list[2].Evidence.Dir, s.path("api-tree")+"|")
	s.holds("the notes", list[1].Notes, "which has changed too")
}

func TestASecondTryIsHeldToTheFirstOnesCheck(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	s.checkedRepos("api")
	id := s.addTask("api", "loosens", breaks+`<<sh:printf 'test:\n\ttrue\n' >Makefile>>`+done)
	s.bossOver("--yolo", "-p", "api")
	for turn := range 2 {
		s.run("tasks", "run", string(id))
		s.told(fmt.Sprintf(`project="api" turn=%d`, turn+1), "cannot loosen its own check")
		s.holds("the test changes", fmt.Sprint(s.tasksAre("blocked")[0].Evidence.TestChanges), "Makefile changes the check")
	}
}

func TestAPassIsOfTheTreeAsItIsLeft(t *testing.T) {
	s := start(t)
	s.write("api/value.txt", "good")
	s.write(s.home.Path("config.toml"), "max_follow_ups = 0\n[verify]\n"+
		"api = 'grep -q good value.txt && touch ../began && until test -e ../go; do sleep 0.05; done'\nweb = 'echo more >>README.md'\n")
	s.boss()
	s.addTask("api", "edited meanwhile", done)
	s.addTask("web", "its check writes", done)
	s.run("tasks", "run")
	s.untilFile("began")
	s.run("tasks", "run", string(s.addTask("api", "withheld", "<<say:Status: BLOCKED>>")))
	s.untilPrints([]string{"queue", "api"}, "being checked")
	s.write("api/value.txt", "bad")
	s.write("go", "")
	s.tasksAre("blocked done blocked")
}

func TestTheCardSaysWhatCheckedTheWork(t *testing.T) {
	s := start(t)
	s.checkedRepos("api")
	s.repos("web")
	s.bossOver("--yolo", "-p", "api", "-p", "web")
	s.addTask("api", "rewrites", breaks+"<<write:tests/value_test.sh grep -q bad value.txt>>"+done)
	s.addTask("web", "unchecked", "<<write:a.txt x>>"+done)
	s.run("tasks", "run")
	list := s.tasksAre("done done")
	s.holds("the test changes", fmt.Sprint(list[0].Evidence.TestChanges), "the base's tests fail on the new code")
	s.run("tasks", "--json").prints(`"checked":false`, `"testChanges":[]`)
	s.attach(large, "boss", "--zoom").sees("ggboss ran the check: `make test` passed", "The new tests fail without the change",
		"the base's tests fail", "Nothing checked it: the project has no checks")
	equal(t, "the worktrees left", strings.Count(s.shell("cd api; git worktree list"), "\n"), 1)
}

func TestUncommittedWorkThatAWorkerDestroysIsSavedAndReported(t *testing.T) {
	s := start(t)
	s.boss()
	for _, project := range []string{"api", "web"} {
		s.write(project+"/README.md", "my edit\n")
		s.write(project+"/notes.txt", "my notes\n")
	}
	s.addTask("api", "tidies", "<<sh:git checkout -- .; git clean -fdq>><<say:No status, so it is sent back.>>")
	s.addTask("web", "careful", "<<write:a.txt x>>"+done)
	s.run("tasks", "run")
	list := s.tasksAre("blocked done")
	equal(t, "what careful work has lost", list[1].Evidence.LossText(), "")
	saved := list[0].Evidence.Lost[0].ID
	s.holds("the notes", list[0].Notes, "README.md", "notes.txt", "ggboss saved restore "+saved, s.path("api"))
	s.told("ggboss saved restore " + saved)

	s.wait("web", agents.Idle)
	s.write("web/later.txt", "written since\n")
	s.typesIn("web", "<<hang:../go>><<sh:rm later.txt>>")
	s.until("the later file to be saved", func() (any, bool) {
		files := s.shell("cd web; for ref in $(git for-each-ref --format='%(refname)' refs/ggboss); do git ls-tree -r $ref; done")
		return files, strings.Contains(files, "later.txt")
	})
	s.write("go", "")
	s.told("has vanished from your checkout: later.txt")

	s.run("down", "main")
	equal(t, "the saved files", s.shell("cd api; git show refs/ggboss/saved/"+saved+":README.md refs/ggboss/saved/"+saved+":notes.txt"), "my edit\nmy notes\n")
}
