package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/app/command/reportcmd"
	"ggboss/app/command/runcmd"
)

func TestADiffOpensForCommittedWorkAFinishedTaskAndAFinishedPair(t *testing.T) {
	s := start(t)
	s.boss()
	s.run("hitch", "own", "-c", "scripted", "-d", "web")
	s.run("send", "own", "--wait", "<<sh:echo committed-line > a; git add a; git commit -qm A>>")
	s.addTask("api", "first", writes("one", `first-line\n`)+done)
	s.addTask("api", "second", writes("two", `second-line\n`)+done)
	s.run("tasks", "run")
	s.tasksAre("done done")
	w := s.attach(desk, "own").presses("C-b", "v").sees("since the commit that it started on", "+ committed-line")
	w.presses("C-b", "1", "C-b", "v").sees("api: second", "+ second-line", "verdict: DONE").loses("first-line")
	w.presses("C-b", "t").types("gv").sees("api: first", "+ first-line")

	s.run(s.pairInCheckout("echo paired-line > p", "-d", "web", "--detach")...)
	s.wait("pair", agents.Exited)
	s.write("web/later", "the user's own\n")
	w.presses("C-b", "g").types("pair\r").sees("✓ finished", "v review the result").presses("C-b", "v").sees("pair, its result", "+ paired-line").loses("user's own")
	s.run("diff", "pair").prints("+paired-line")
}

func TestALaneIsSearchedAndDiscardedFromItsDiff(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("Count", "<<sh:seq 300 > numbers; echo needle | tee -a numbers>>"+done)
	s.runTasks()
	s.laneIs("count", lane.Review)
	w := s.attach(desk, "count").presses("C-b", "v").sees("numbers", "+301").loses("301 + needle").types("/needle\r").sees("301 + needle")
	w.types(" ").sees("✓ numbers").types("D").sees("Discard it?").types("y").loses("301 + needle")
	s.until("the lane to go", func() (any, bool) { return s.lanes(), len(s.lanes()) == 0 })
}

func TestUnsentCommentsOutlastTheTeam(t *testing.T) {
	s := start(t)
	s.boss()
	s.run("send", "api", "--wait", "<<sh:seq 3 | tee numbers>>")
	s.attach(desk, "api").presses("C-b", "v").sees("file 1 of 1: numbers").types("c").types("count to four\r").sees("▎ count to four")
	s.run("down", "main")

	s.run("continue", "--detach")
	s.run("send", "api", "--wait", "<<sh:seq 5 | tee numbers>>")
	w := s.attach(desk, "api").presses("C-b", "v").sees("▎ count to four", "s send 1")
	equal(t, "how often it is drawn", strings.Count(w.screen(), "count to four"), 1)
}

func startWithCountInReview(t *testing.T) *session {
	t.Helper()
	s := start(t)
	s.laneRepo("")
	s.addLane("Count", "<<sh:seq 3 | tee numbers>>"+done)
	s.runTasks()
	s.laneIs("count", lane.Review)
	return s
}

func TestNoWayOfLandingPassesOverUnsentComments(t *testing.T) {
	s := startWithCountInReview(t)
	const asks = "Your comments have not been sent"
	w := s.attach(desk, "count").presses("C-b", "v").sees("file 1 of 1: numbers").types("c").types("count to four\r").sees("▎ count to four")
	w.types("L").sees(asks).presses("Esc").loses(asks).types("q").loses("file 1 of 1")
	w.presses("C-b", "L").sees(asks).presses("Esc").loses(asks)
	w.presses("C-b", "i").sees("Land it on main").types("1").sees(asks).presses("Esc").loses(asks)
	w.types("a").sees("your comments on the diff go with it").types("and be quick\r").sees("on their way to count")
	s.until("both to arrive", func() (any, bool) {
		log := s.run("log", "--json").stdout
		return log, holdsAll(log, []string{"and be quick", "count to four"})
	})
}

func TestTextInADialogOutlastsAGlanceAndADetach(t *testing.T) {
	s := startWithCountInReview(t)
	w := s.attach(desk, "count").presses("C-b", "v").sees("file 1 of 1: numbers").types("c").types("half a").sees("> half a")
	w.presses("C-b", "i").sees("Land it on main").types("a").types("another").sees("> another").presses("C-b", "d").ends(0)

	w = s.attach(desk, "count").presses("C-b", "i").sees("Land it on main").types("a").sees("> another").presses("Esc").loses("> another")
	w.types("a").sees("> your answer")
	w.presses("C-b", "v").sees("file 1 of 1: numbers").types("c").types(" thought\r").sees("▎ half a thought")
}

func TestAPairsLossComesToTheInboxAndItsRunOutlastsTheTeamInTheReport(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.write("notes.txt", "mine\n")
	s.run(s.pairInCheckout("rm notes.txt; echo paired > p", "--detach")...)
	s.wait("pair", agents.Exited)
	s.waitsFor(attention.Check, "has vanished from your checkout: notes.txt")
	equal(t, "the runs beside the log's", len(decode[reportcmd.Report](s.run("report", "--json")).OtherRuns), 0)

	s.run("down", "main").prints("notes.txt")
	s.run("report").prints("Other runs in this repository: 1", "pair: ", "COMPLETE")
}

func TestAPairWhoseCoderIsInterruptedAsksHowToGoOn(t *testing.T) {
	s := start(t)
	s.enter("app")
	pair := s.pairInCheckout("true", "--worktree", "--detach")
	s.model("c", "go on", writes("p", "paired"), "", "<<sh:touch "+s.path("../began")+">><<hang:never>>")
	s.run(pair...)
	s.untilFile("../began")
	s.run("interrupt", "pair-coder")
	item := s.waitsFor(attention.Question, "pair waits until you tell it how to go on")
	s.run("inbox", "answer", string(item.ID), "--text", "go on")
	s.wait("pair", agents.Exited)
	equal(t, "the inbox", len(s.inbox()), 0)

	s.shell("echo paired | tr -d '\\n' > p; git add p; git commit -qm Squashed")
	before := s.shell("git rev-parse HEAD")
	s.run("run", "apply").prints("has this change already")
	equal(t, "the branch", s.shell("git rev-parse HEAD"), before)
}

func TestAWorkflowsConsentCoversTheLandingOfItsResult(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.write("test.sh", "touch "+s.path("../checked")+"\n")
	s.shell("git add .; git commit -qm Check")
	pairs := func(file string) (id string) {
		s.run(s.pairInCheckout("touch "+file, "--worktree")...)
		return decode[runcmd.SessionList](s.run("sessions", "--json"))[0].ID
	}
	first := pairs("first")
	s.shell("touch moved; git add moved; git commit -qm Moved; rm ../checked")
	s.run("land", first, "--wait").prints("Landed on main")
	s.untilFile("../checked")

	second := pairs("second")
	s.write("Makefile", "test:\n\ttrue\n")
	s.shell("git rm -q test.sh; git add Makefile; git commit -qm 'Another check'")
	s.try("land", second, "--wait").exits(4).prints("waits for your consent", "make test")
}

func TestTheMorningReport(t *testing.T) {
	s := start(t)
	s.laneRepo("land = 'auto'\nmax_follow_ups = 0")
	s.bossOver()
	s.attach(desk, "boss").presses("C-b", "d").ends(0)
	s.addLane("Good", writes("good", "x")+done)
	s.addLane("Asks", says(`Which database?\nStatus: BLOCKED`))
	s.addLane("Lies", writes("bad", "x")+done)
	s.run("tasks", "run")
	landed := s.tasksAre("done blocked blocked")[0].Landed
	s.run("send", "boss", "--wait", "hello")

	r := decode[reportcmd.Report](s.run("report", "--json"))
	equal(t, "the lists", fmt.Sprint(len(r.Finished), len(r.Waiting), len(r.Failed), len(r.Inbox)), "1 1 1 0")
	equal(t, "what landed", r.Finished[0].Landed, landed)
	s.holds("why it waits", r.Waiting[0].Reason, "Which database?")
	equal(t, "what failed", r.Failed[0].Title, "Lies")
	s.run("report", "--json").prints(`"costUsd":null`)
	equal(t, "finished in no time", len(decode[reportcmd.Report](s.run("report", "--since", "1ms", "--json")).Finished), 0)

	w := s.open(desk, "attach").sees("While you were away", "2 NEED YOU", "✓ app: Good, landed as "+landed[:8], "Which database?", "✗ app: Lies")
	w.presses("Esc", "C-b", "o").sees("Inbox (2)")
	s.run("down", "main", "--keep-log")
	s.run("report").prints("Good, landed as")
}

func TestALoggedOutBossIsLoggedInFromTheChat(t *testing.T) {
	s := start(t)
	s.standIn("cli", fmt.Sprintf(`case $1 in auth) echo Paste-your-code; read _; exit;; esac; exec %s "$@"`, binary))
	s.collar("lapsing", "base = 'scripted'\nprogram = 'cli'\nlogged_out = 'run /login'\nlogin = ['auth']")
	s.repos("api")
	w := s.open(desk, "--project", "api", "--boss-model", "lapsing", "--worker-model", "scripted").sees("1 idle")
	w.types("<<fail:401 Please run /login>>\r").sees("1 NEEDS YOU", "Type /login")
	s.waitsFor(attention.Login)
	w.types("/login\r").sees("Paste-your-code").presses("Enter").loses("Paste-your-code").loses("NEEDS YOU").focuses(0, "boss")
	w.types(says("back-again") + "\r").sees("boss back-again")
}

func TestTheChatShowsARefusedTool(t *testing.T) {
	s := start(t)
	s.boss()
	s.use(tool("add_task", "project", "nowhere", "title", "t", "description", "d"))
	s.shows("boss", "add_task was refused", "nowhere")
}

func TestABlockedTaskIsNotCreditedWithWhatOthersDoMeanwhile(t *testing.T) {
	s := start(t)
	s.noFollowUps()
	s.boss()
	honest := s.addTask("api", "honest", writes("own", "x")+says(`Which?\nStatus: BLOCKED`))
	s.run("tasks", "run")
	s.tasksAre("blocked")
	s.shell("cd api; echo theirs > theirs; git add theirs; git commit -qm Theirs")
	s.run("tasks", "reply", string(honest), says(`Changed: own\nStatus: DONE`))
	seen := s.tasksAre("done")[0].Evidence
	equal(t, "its files and commits", fmt.Sprint(git.Paths(seen.Files), seen.Commits), "[own] []")
}
