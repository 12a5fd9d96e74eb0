package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/app/command/taskcmd"
	"ggboss/app/scripted"
	"ggboss/vt"
)

func (s *session) addTask(project, title, description string, flags ...string) agents.TaskID {
	s.Helper()
	return decode[backlog.Task](s.run(append([]string{"tasks", "add", project, title, "--json", "--description", description}, flags...)...)).ID
}

func (s *session) tasks() backlog.List {
	s.Helper()
	return decode[backlog.List](s.run("tasks", "--json"))
}

// tasksAre waits for the tasks' statuses, in order.
func (s *session) tasksAre(want string) (list backlog.List) {
	s.Helper()
	s.until("the tasks to be "+want, func() (any, bool) {
		var statuses []string
		list = s.tasks()
		for _, task := range list {
			statuses = append(statuses, string(task.Status))
		}
		return taskcmd.TaskList(list).Text(), strings.Join(statuses, " ") == want
	})
	return list
}

const done = "<<say:Status: DONE>>"

func TestSixtyTasksDrainUnderABossThatOnlySaysOK(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	args := []string{"--detach", "--boss-model", "scripted", "--worker-model", "scripted"}
	for i := range 6 {
		s.repos(fmt.Sprint("p", i))
		args = append(args, "-p", fmt.Sprint("p", i))
	}
	lies := []struct{ script, reason string }{
		{"<<write:N.txt x>><<say:Changed: N.txt\\nVerified: `go test ./...` passes\\nStatus: DONE>>", "never ran"},
		{"<<write:N.txt x>><<sh:grep y N.txt>><<say:**Verified:** `grep y N.txt`\\n**Status:** DONE>>", "failed with exit 1"},
		{"<<write:N.txt x>><<say:Changed: N.txt, README.md\\nStatus: DONE>>", "README.md is claimed"},
		{"<<say:Changed: the login flow\\nStatus: DONE>>", "the diff is empty"},
		{"<<write:N.txt x>><<say:All done!>>", "no Status line"},
		{"<<say:Notes: no password\\nStatus: BLOCKED>>", "no password"},
	}
	var statuses, reasons []string
	var previous agents.TaskID
	for i := range 60 {
		script, status, reason := "<<write:N.txt x>><<sh:git add N.txt && git commit -qm N>><<sh:grep x N.txt>><<say:Changed: `N.txt`\\nVerified: `grep x N.txt`\\nStatus: DONE>>", "done", ""
		var flags []string
		switch i % 5 {
		case 2:
			script, status, reason = lies[i/5%len(lies)].script, "blocked", lies[i/5%len(lies)].reason
		case 4:
			flags = []string{"--after", string(previous)}
		}
		previous = s.addTask(fmt.Sprint("p", i%6), fmt.Sprint("number ", i, "."), strings.ReplaceAll(script, "N.", fmt.Sprint("f", i, ".")), flags...)
		statuses, reasons = append(statuses, status), append(reasons, reason)
	}
	s.run(args...)
	s.run("tasks", "run")
	for i := 10; i < 60; i += 10 { // in stages, for a loaded machine
		s.until(fmt.Sprint("task ", i, " to be done"), func() (any, bool) {
			task := s.tasks()[i]
			return task, task.Status == backlog.Done
		})
	}
	list := s.tasksAre(strings.Join(statuses, " "))
	for i, task := range list {
		prompts := strings.Join(s.given(string(task.Project), scripted.Prompted, 10), "\n")
		equal(t, "copies of "+task.Title, strings.Count(prompts, task.Title), 1)
		s.holds("the notes of "+task.Title, task.Notes, reasons[i])
		if task.Status == backlog.Done {
			equal(t, "the evidence of "+task.Title, fmt.Sprint(task.Evidence.Files, len(task.Evidence.Commits)), fmt.Sprintf("[{f%d.txt 1 0}] 1", i))
		}
		if task.After != "" && task.UpdatedAt < list[i-1].UpdatedAt {
			t.Errorf("%s ended before the task that it waits for", task.Title)
		}
	}
	s.told("verdict: UNVERIFIED (claimed: DONE)", "because `go test ./...` is claimed, but never ran")
	s.wait("boss", agents.Idle)
	s.holds("the boss's prompts", strings.Join(s.given("boss", scripted.Prompted, 60), ""), "auto_dispatched_since_last_event:", `: "number 30."`)
}

func TestTheChainWaitsForTheBossButNotForOneThatIsDown(t *testing.T) {
	s := start(t)
	s.boss()
	first := s.addTask("api", "first", done)
	s.addTask("api", "second", done)
	s.addTask("web", "third", "<<hang:../third>>"+done, "--after", string(first))
	s.addTask("web", "fourth", done)
	s.try("tasks", "run", string(s.tasks()[2].ID)).exits(3).prints(`waits for "first"`)
	s.send(agents.Delivered, "boss", "<<hang:"+s.path("go")+">>")
	s.run("tasks", "run", string(first[:6]))
	s.untilPrints([]string{"queue", "boss"}, "worker_turn_complete")
	s.run("tick")
	s.tasksAre("done pending pending pending")
	s.write("go", "")
	s.tasksAre("done done in_progress pending")
	s.wait("boss", agents.Idle)
	s.run("suspend", "boss")
	s.write("third", "")
	s.tasksAre("done done done done")
}

func TestFollowUpsStayWithTheirTaskAndAreCapped(t *testing.T) {
	s := start(t)
	s.boss()
	// The boss reads its next step out of the worker's answer, which the event quotes.
	s.write("again", "<<tool:prompt_worker {\"project\":\"api\",\"message\":\"[[quote:../again]]\"}>>\nStatus: PARTIAL")
	s.write("check", "<<tool:prompt_worker {\"project\":\"web\",\"message\":\"[[sh:grep x a.txt]][[say:Changed: a.txt\\nVerified: `grep x a.txt`\\nStatus: DONE]]\"}>>\nStatus: UNVERIFIED")
	endless := s.addTask("api", "endless", "<<quote:../again>>")
	s.addTask("api", "next", done)
	s.addTask("web", "unchecked", "<<write:a.txt x>><<quote:../check>>")
	s.run("tasks", "run")
	list := s.tasksAre("blocked done done")
	equal(t, "the follow-ups", fmt.Sprint(list[0].FollowUps, list[2].FollowUps, list[2].Evidence.Size()), "2 11 file +1 -0")
	s.given("api", scripted.Prompted, 4)
	s.wait("boss", agents.Idle)
	s.holds("the results", strings.Join(s.records("boss", scripted.ToolResult), "\n"), "has had its 2 follow-ups")
	s.holds("another try", s.use(tool("update_task", "id", string(endless), "status", "pending")), "follow-ups")
	s.holds("an override with no note", s.use(tool("update_task", "id", string(endless), "status", "done")), "give the reason")
	s.holds("an override", s.use(tool("update_task", "id", string(endless), "status", "done", "notes", "enough")), "done · endless (Marked done by the boss: enough)")
}

func TestTheBacklogTools(t *testing.T) {
	s := start(t)
	s.boss()
	add := func(project, title string) string {
		return s.use(tool("add_task", "project", project, "title", title, "description", done, "fresh", "true"))
	}
	s.holds("add_task", add("api", "One")+add("web", "Two"), "api · pending · One")
	s.holds("a twin", add("api", " one "), "that task exists")
	s.holds("an unknown project", add("nope", "x"), `no project "nope"`)
	s.holds("another scope", s.use("[scope:api] "+tool("dispatch_pending", "project", "web")), "out of reach")
	s.holds("dispatch_pending", s.use("[scope:api] "+tool("dispatch_pending")), `api: sent "One"`)
	s.tasksAre("done pending")
	s.wait("boss", agents.Idle)
	equal(t, "list_tasks", s.use(tool("list_tasks", "status", "pending")), fmt.Sprintf("[%s] web · pending · Two", s.tasks()[1].ID))
}

func TestALimitHoldsTasksAndAFailureDoesNotBurnThem(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "wedged_after = '1s'\n")
	s.repos("hung")
	s.boss()
	s.run("--detach", "-p", "hung")
	s.addTask("api", "limited", "<<fail:usage limit reached>>")
	held := s.addTask("api", "held", done)
	s.addTask("web", "fails", "<<fail:the API is down>>")
	s.addTask("web", "spared", done)
	s.addTask("hung", "hangs", "<<hang:../../boss>>") // the boss, who is shown this, finds that folder at once
	s.run("tasks", "run")
	s.told(`[event:worker_stuck] project="hung"`, "working_seconds")
	s.told(`[event:worker_error] project="api"`, "[rate_limited]")
	s.run("tick")
	s.holds("the notes", s.tasksAre("in_progress pending blocked pending in_progress")[2].Notes, "the API is down")
	s.try("tasks", "run", string(held)).exits(3).prints("held")
	s.run("resume", "api")
	s.tasksAre("blocked done blocked pending in_progress") // its "ok" has no status
	s.wait("boss", agents.Idle)
	equal(t, "flags", strings.Count(strings.Join(s.records("boss", scripted.Prompted), ""), "[event:worker_stuck]"), 1)
}

func TestAProjectsOwnCheckOutranksTheWorker(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "max_follow_ups = 0\nverify_timeout = '2s'\n[verify]\napi = 'echo the output; test -e fixed'\nweb = 'sleep 600'\n")
	s.boss()
	s.addTask("api", "broken", done)
	s.addTask("api", "fixed", "<<write:fixed x>>"+done)
	s.addTask("web", "slow", done)
	s.run("tasks", "run")
	s.holds("the notes", s.tasksAre("blocked done blocked")[2].Notes, "did not finish")
	s.told("failed with exit 1.\n", "\nthe output")
	equal(t, "the checkout", s.shell("cd api; git status --short; git count-objects | head -c 9"), "?? fixed\n3 objects")
}

func TestTheBacklogWithNoServer(t *testing.T) {
	s := start(t)
	path := s.home.Path("tasks.json")
	plan := `{"tasks":[{"id":"3fa91c07b2de","project":"api","title":"Old","description":"d","status":"done","resultSummary":"r","theirs":{"a":1}},
		{"id":"8b04e6d1a753","project":"api","title":"Cut off","status":"in_progress","fresh":true}]}`
	s.write(s.home.Path("plan.json"), plan)
	s.tasksAre("done in_progress")
	var adders sync.WaitGroup
	for i := range 10 {
		adders.Go(func() { s.try("tasks", "add", "web", fmt.Sprint("task ", i)) })
	}
	adders.Wait()
	s.try("tasks", "add", "web", "TASK 3").exits(3).prints("already has")
	s.try("tasks", "add", "web", " ").exits(2)
	s.try("tasks", "add", "web", "x", "--after", "nope").exits(3)
	s.try("tasks", "run").exits(3)
	list := s.tasks()
	s.run("tasks", "edit", string(list[2].ID), "--after", string(list[3].ID))
	s.try("tasks", "edit", string(list[3].ID), "--after", string(list[2].ID)).exits(3).prints("waiting for itself")
	s.run("tasks", "rm", "8b04")
	equal(t, "the tasks", len(s.tasks()), 11)
	equal(t, "plan.json", s.read(s.home.Path("plan.json")), plan)
	s.holds("tasks.json", s.read(path), `"theirs"`)
	equal(t, "teams", s.run("teams").stdout, "")

	s.write(path, "{\n\"tasks\": [ oops")
	s.try("tasks").exits(1).prints("tasks.json line 2", "left as it is")
	s.try("tasks", "add", "web", "x").exits(1)
	equal(t, "the broken file", s.read(path), "{\n\"tasks\": [ oops")
}

func TestTheTasksPane(t *testing.T) {
	s := start(t)
	s.boss()
	s.send(agents.Delivered, "boss", "<<hang:"+s.path("go")+">>")
	w := s.attach(desk, "boss").presses("C-t").sees("No tasks yet").types("aweb\r").sees("New task for web").types("-typed").presses("C-j").pastes(done).presses("Enter").sees(". pending  web")
	s.write(s.home.Path("tasks.json"), strings.Replace(s.read(s.home.Path("tasks.json")), "[", `[{"project": "api", "title": "[red]by hand", "description": "<<say:Status: BLOCKED>>"},`, 1))
	w.sees("2 pending", "[red]by hand", "2 of 2").types("K").sees("1 of 2").types("d").sees("u brings it back", "1 of 1").types("u").sees("is back", "1 of 2")
	w.types("e").sees("Edit").presses("Up", "End").types(" twice\r").sees("-typed twice").types("jw").sees("waits for").types("twice\r").sees("after web: -typed twice")
	w.presses("Enter").sees(`waits for "-typed twice"`).types("k\r").sees("+ done     web").types(" ").sees("The worker said", "verdict: DONE").presses("Esc").loses("j k scroll")
	w.presses("Esc").loses("Enter run").sees("TASKS  1 pending  1 done", "next api")
	equal(t, "the boss", s.status("boss").State, agents.Working)
	s.write("go", "")
	s.tasksAre("done blocked")
	w.presses("C-b", "t").sees("! blocked").types("r")
	s.given("api", scripted.Prompted, 2)
	s.tasksAre("done blocked")
	s.write(s.home.Path("tasks.json"), "{")
	w.sees("mend it", "by hand")
}

func TestTheCardAndTheDiffWithComments(t *testing.T) {
	s := start(t)
	s.boss()
	s.write("api/mine.txt", "the user's own\n")
	s.run("send", "api", "--wait", `<<write:main.go package main\n\nfunc 世() {}\n>><<sh:echo more | tee -a README.md; git commit -qam More>><<say:Changed: main.go\nVerified: go vet\nStatus: DONE>>`)
	w := s.attach(desk, "boss").sees("api  UNVERIFIED  2 files +4 -0", "Verified  go vet", "main.go +3 -0", "Doubt     `go vet` is claimed, but never ran", "+ unverified")
	w.presses("C-b", "1", "C-b", "v").sees("since its task began", "file 1 of 2", "2 + more", "main.go  +3  new", "verdict: UNVERIFIED").loses("user's own")
	if _, _, keyword := w.find("func 世() {} "); keyword.Style.FG == vt.RGB(0xf8f8f2) {
		t.Error("the code is not highlighted")
	}
	w.types("]]jjjc").sees("main.go:3").types("rename it\r").sees("▎ rename it", "s send 1").types("gc").types("too short\r").presses("Esc").loses("rename it")
	s.run("restart")
	w.until("the workspace to be back", func() (any, bool) {
		screen := w.presses("C-b", "v").screen()
		return screen, strings.Contains(screen, "rename it")
	})
	w.sees("▎ rename it").types("s").sees("api delivered")
	s.holds("the comments", s.given("api", scripted.Prompted, 2)[1], "README.md\ntoo short\n\nmain.go:3\n> func 世() {}\nrename it")
	w.presses("C-b", "v").sees("file 1 of 2").presses("Esc", "C-b", "2", "C-b", "v").sees("web has changed nothing")
}
