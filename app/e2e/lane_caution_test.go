package e2e

import (
	"testing"

	"ggboss/agents/attention"
	"ggboss/agents/lane"
	"ggboss/app/command/reportcmd"
	"ggboss/app/command/runcmd"
)

func TestAConflictThatIsSettledByDroppingASideWaitsForAPerson(t *testing.T) {
	for side, caution := range map[string]string{
		"--ours":   "it may have dropped the change on main. These words are not as that change had them: four.",
		"--theirs": "it may have dropped its own change. These words are not as that change had them: five.",
	} {
		t.Run(side, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			work := "<<sh:echo five | tee -a poem.txt>><<hang:" + s.path("../go") + ">>"
			s.model("m", "Resolve the conflicts", "<<sh:git checkout "+side+" poem.txt>>"+done, "Task:", work+done)
			s.addLane("work", "", "--model", "scripted:m")
			s.runTasks("--land", "auto")
			s.laneIs("work", lane.Coding)
			s.shell("echo four >> poem.txt; git commit -qam Four; touch ../go")
			s.waitsFor(attention.Review, caution)
			equal(t, "the poem", s.read("poem.txt"), "one\ntwo\nthree\nfour\n")
		})
	}
}

func TestLanesThatWereHandedOverTogetherLandOnOneBranch(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("first", writes("first", "x")+"<<hang:"+s.path("../go")+">>"+done)
	s.addLane("second", writes("second", "x")+done)
	s.runTasks("--land", "auto", "--lanes", "1")
	s.laneIs("first", lane.Coding)
	s.shell("git checkout -qb experiment; touch ../go")
	s.tasksAre("done done")
	equal(t, "what only main has", s.shell("git log --format=%s experiment..main"), "second\nfirst\n")
	s.run("report").prints(" on main")
}

func TestChangedGitSettingsHoldEveryLaneUntilAPersonLandsOne(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("meddler", writes("first", "x")+"<<sh:git config user.name Bot>>"+done)
	s.addLane("innocent", writes("second", "x")+done)
	s.runTasks("--land", "auto", "--lanes", "1")
	s.waitsFor(attention.Review, "innocent", "user.name")
	s.run("report").prints("it waits for your review: The repository's git settings have changed")

	s.run("land", "meddler", "--wait")
	s.addLane("later", writes("third", "x")+done)
	s.runTasks()
	s.tasksAre("done in_progress done")
}

func TestALaneThatCommitsInTheUsersCheckoutWaitsForAPerson(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.write("poem.txt", "unfinished\n")
	s.addLane("work", writes("work", "x")+"<<sh:cd $GGBOSS_ROOT; git commit -qam Mine>>"+done)
	s.runTasks("--land", "auto")
	s.waitsFor(attention.Review, "It may have changed your checkout's branch", "git commit -qam Mine")
}

func TestALaneThatHasSkippedItsTaskReleasesNoOther(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	parser := s.addLane("parser", says(`Changed: none\nSkipped: everything\nStatus: DONE`))
	s.addLane("manual", writes("manual", "x")+done, "--after", string(parser))
	s.addLane("half", writes("half", "x")+says(`Changed: half\nSkipped: the CSV part\nStatus: DONE`))
	s.runTasks("--land", "auto")
	s.waitsFor(attention.Review, "It has changed nothing, and says that it skipped: everything")
	s.tasksAre("in_progress pending done")

	s.run("discard", "parser")
	s.runTasks()
	s.tasksAre("skipped blocked done")
	s.run("report").prints("Its agent skipped: the CSV part", "Discarded: 1")
}

func TestWorkThatAWorkerHasWipedComesToTheInbox(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.write("notes.txt", "mine\n")
	s.addTask("app", "wipe", "<<sh:git clean -fdq>>"+writes("work", "x")+done)
	s.runTasks()
	s.chooses(s.waitsFor(attention.Check, "has vanished from your checkout: notes.txt", "ggboss saved restore"), "I have seen this")
	equal(t, "the inbox", len(s.inbox()), 0)
}

func TestABackupOfTheUsersKeysIsNotCommitted(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.write(".env", "API_KEY=made-up-and-long\n")
	s.addLane("work", writes("work", "x")+"<<sh:cp $GGBOSS_ROOT/.env .env.bak>>"+done)
	s.runTasks("--land", "auto")
	s.tasksAre("done")
	equal(t, "what has landed", s.shell("git show --format= --name-only main"), "work\n")
}

func TestASetupThatChangesGitsSettingsHoldsNoLane(t *testing.T) {
	s := start(t)
	s.laneRepo("[setup]\napp = 'git config core.hooksPath .husky'")
	s.addLane("first", writes("first", "x")+done)
	s.addLane("second", writes("second", "x")+done)
	s.runTasks("--land", "auto", "--lanes", "1")
	s.tasksAre("done done")
	equal(t, "the setting", s.shell("git config core.hooksPath"), ".husky\n")
}

func TestTheReportDoesNotCallAStoppedLaneUnderWay(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("slow", "<<hang:never>>")
	s.runTasks()
	s.laneIs("slow", lane.Coding)
	s.run("down", "main")
	report := decode[reportcmd.Report](s.run("report", "--json"))
	equal(t, "the tasks under way", len(report.Running), 0)
	s.run("report").prints("its team has stopped")
}

func TestAnEmptyLaneWaitsIfTheBaseHasMovedOutsideTheQueue(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("question", "<<hang:"+s.path("../go")+">>"+done)
	s.addLane("honest", writes("honest", "x")+done)
	s.runTasks("--land", "auto")
	s.tasksAre("in_progress done")
	s.shell("touch ../go")
	s.tasksAre("done done")

	s.write("../deliver.sh", "cd $GGBOSS_ROOT; touch bad; git add bad; git commit -qm Bad\n")
	s.addLane("astray", "<<sh:sh "+s.path("../deliver.sh")+">>"+done)
	s.runTasks()
	s.waitsFor(attention.Review, "It has changed nothing in its lane", "outside the queue")
	s.tasksAre("done done in_progress")
}

func TestContinueBringsBackThePaceAndAnUnseenLoss(t *testing.T) {
	s := start(t)
	s.laneRepo("land = 'auto'")
	s.write("notes.txt", "mine\n")
	s.addLane("work", writes("work", "x")+done)
	s.runTasks("--land", "ask")
	s.laneIs("work", lane.Review)
	s.addTask("app", "wipe", "<<sh:rm notes.txt>>"+done)
	s.runTasks()
	s.waitsFor(attention.Check, "has vanished from your checkout: notes.txt")
	s.tasksAre("in_progress done")
	s.reboot("app")
	s.run("report").prints("has vanished from your checkout: notes.txt")

	s.run("continue", "--detach")
	s.waitsFor(attention.Review, "work")
	s.chooses(s.waitsFor(attention.Check, "has vanished from your checkout: notes.txt"), "I have seen this")
	equal(t, "what else waits in the report", len(decode[reportcmd.Report](s.run("report", "--json")).Inbox), 0)
	s.runTasks("--land", "auto")
	s.tasksAre("done done")
}

func TestALaneDoesNotPassOnAnEmptyFolderThatNoCommitHas(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.write(s.home.Path("config.toml"), "max_follow_ups = 0\n[verify]\napp = 'test ! -e needs || test -d data/new'\n")
	s.addLane("work", "<<sh:mkdir -p data/new; touch needs>>"+done)
	s.runTasks("--land", "auto")
	s.tasksAre("blocked")
}

func TestALaneLandsAnEditThatGitWasToldToOverlook(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("work", "<<sh:git update-index --assume-unchanged poem.txt; echo four | tee -a poem.txt>>"+done)
	s.runTasks("--land", "auto")
	s.tasksAre("done")
	equal(t, "the poem", s.read("poem.txt"), "one\ntwo\nthree\nfour\n")
}

func TestAPairThatHasChangedNothingSaysSoAndDoesNotLand(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.run(s.pairInCheckout("true", "--worktree")...).prints("It has changed nothing.")
	id := decode[runcmd.SessionList](s.run("sessions", "--json"))[0].ID
	s.try("land", id, "--wait").exits(1).prints("has changed nothing")
}
