package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/lane"
	"ggboss/agents/scheduler"
	"ggboss/app/command/lanecmd"
	"ggboss/app/scripted"
)

// laneCheck fails on a file named bad, and on left together with right. It notes each tree that it has passed.
const laneCheck = `echo ran >> "$GGBOSS_ROOT/../runs"
test -e "$GGBOSS_ROOT/../slow" && { touch "$GGBOSS_ROOT/../checking"; while test -e "$GGBOSS_ROOT/../slow"; do sleep 0.02; done; }
test -e bad && { echo "bad is there"; exit 1; }
test -e left && test -e right && { echo "left meets right"; exit 1; }
git write-tree >> "$GGBOSS_ROOT/../passed"
`

// laneRepo enters a repository with submodules, a .env and a check.
func (s *session) laneRepo(settings string) {
	s.Helper()
	s.enterLivedIn()
	s.write("check.sh", laneCheck)
	s.write("poem.txt", "one\ntwo\nthree\n")
	s.shell("git add . && git commit -qm Check")
	s.write(s.home.Path("config.toml"), settings+"\n[verify]\napp = 'sh check.sh'\n")
}

func (s *session) runTasks(flags ...string) {
	s.Helper()
	s.run(append([]string{"tasks", "run", "--worker-model", "scripted"}, flags...)...)
}

func (s *session) addLane(title, script string, flags ...string) agents.TaskID {
	s.Helper()
	return s.addTask("app", title, script, append(flags, "--lane")...)
}

func writes(path, text string) string { return "<<write:" + path + " " + text + ">>" }

func (s *session) lanes() lanecmd.List {
	s.Helper()
	return decode[lanecmd.List](s.run("lanes", "--json"))
}

// laneIs waits for a lane to be at a stage.
func (s *session) laneIs(name agents.Name, stage lane.Stage) (found scheduler.Listed) {
	s.Helper()
	s.until(fmt.Sprintf("%s to be at %s", name, stage), func() (any, bool) {
		lanes := s.lanes()
		i := slices.IndexFunc(lanes, func(l scheduler.Listed) bool { return l.Name == name && l.Stage == stage })
		if i >= 0 {
			found = lanes[i]
		}
		return lanes.Text() + "\n" + s.run("tasks").stdout, i >= 0
	})
	return found
}

func (s *session) subjects() string { return s.shell("git log --format=%s main") }

// leavesNoLane checks that nothing of any lane is left in git or in the team.
func (s *session) leavesNoLane() {
	s.Helper()
	equal(s, "the lanes", len(s.lanes()), 0)
	equal(s, "the worktrees", s.worktreeCount(), 0)
	equal(s, "what is left of branches and marks", s.shell("git for-each-ref refs/heads/ggboss refs/ggboss/landing"), "")
}

// baseWasChecked checks that main has only ever been moved to a tree that the check has passed.
func (s *session) baseWasChecked(since string) {
	s.Helper()
	for _, commit := range strings.Fields(s.shell("git reflog --format=%H main")) {
		if commit == strings.TrimSpace(since) {
			return
		}
		s.holds("the trees that have passed", s.read("../passed"), s.shell("git rev-parse "+commit+"^{tree}"))
	}
}

func TestALaneGoesFromATaskToACommitOnMain(t *testing.T) {
	s := start(t)
	s.laneRepo("[setup]\napp = 'mkdir -p node_modules; echo $GGBOSS_PORT > node_modules/port; echo made | tee generated.txt poem.txt'")
	s.dirty()
	before := s.shell("git status --short; git diff; git diff --cached")
	id := s.addLane("Add a greeting", `<<sh:echo $GGBOSS_ROOT $GGBOSS_PORT $(cat node_modules/port .env) > $GGBOSS_ROOT/../seen>>`+writes("hello.txt", `hello\n`)+done)
	s.runTasks()

	l := s.laneIs("add-greeting", lane.Review)
	equal(t, "what its agent saw", s.read("../seen"), fmt.Sprintf("%s %d %[2]d TOKEN=the user's\n", s.dir, l.Port))
	equal(t, "its task, its base and its distance", fmt.Sprint(l.Task, " ", l.Base, " ", l.Ahead, l.Behind), fmt.Sprint(id, " main 1 0"))
	item := s.waitsFor(attention.Review, "Add a greeting", "hello.txt +1", "ggboss ran the check: `sh check.sh` passed")
	s.until("the task's stage", func() (any, bool) {
		task := s.tasks()[0]
		return task, task.Status == backlog.InProgress && task.Stage == lane.Review && task.Branch == l.Branch
	})
	s.run("clean", "--all").prints("land or discard")

	s.run("inbox", "answer", string(item.ID), "--text", writes("hello.txt", `hello, world\n`)+says(`Commit message: Greet the world\nStatus: DONE`))
	s.untilPrints([]string{"diff", "add-greeting"}, "+hello, world")
	s.laneIs("add-greeting", lane.Review)
	equal(t, "main before the landing", s.subjects(), "Check\nCode\nStart\n")

	landed := decode[lanecmd.Landing](s.run("land", string(id), "--wait", "--json"))
	task := s.tasks()[0]
	equal(t, "main", s.shell("git rev-parse main"), landed.Commit+"\n")
	equal(t, "the task", fmt.Sprint(task.Status, " ", task.Stage, " ", task.Landed), "done landed "+landed.Commit)
	equal(t, "the commit", s.shell("git show --format='%an: %s' --name-only"), "test: Greet the world\n\nhello.txt\n")
	equal(t, "the user's work", s.shell("git status --short; git diff; git diff --cached"), before)
	equal(t, "the checks, which need not run again for the landing", s.read("../runs"), "ran\nran\n")
	s.leavesNoLane()
	s.try("status", "add-greeting").exits(3)
	s.run("down", "main")
	s.run("diff", string(id)).prints("+hello, world")
	s.run("diff", "add-greeting").prints("+hello, world")
}

func TestOnlySoManyLanesRunAndAfterMeansLanded(t *testing.T) {
	s := start(t)
	s.laneRepo("lanes = 2")
	gate := filepath.Join(s.root, "gate")
	var ids []agents.TaskID
	for _, name := range []string{"one", "two", "three"} {
		ids = append(ids, s.addLane(name, "<<hang:"+gate+">>"+writes(name, "x")+done))
	}
	s.addLane("after one", "<<sh:cp one copy>>"+done, "--after", string(ids[0]))
	s.addLane("after two", writes("never", "x")+done, "--after", string(ids[1]))
	s.runTasks()
	one, two := s.laneIs("one", lane.Coding), s.laneIs("two", lane.Coding)
	s.tasksAre("in_progress in_progress pending pending pending")
	if max(one.Port-two.Port, two.Port-one.Port) < 10 {
		t.Errorf("the ports %d and %d overlap", one.Port, two.Port)
	}

	s.write(gate, "")
	s.laneIs("three", lane.Review) // those that wait for a person leave room
	s.laneIs("one", lane.Review)
	s.tasksAre("in_progress in_progress in_progress pending pending")
	s.run("land", "one")
	s.laneIs("after-one", lane.Review)
	s.run("diff", "after-one").prints("copy")

	s.run("discard", "two").prints("Discarded two", "saved restore")
	s.holds("the task after it", s.tasksAre("done skipped in_progress in_progress blocked")[4].Notes, "has not landed")
	s.run("diff", "two").prints("b/two")
	s.run("saved", "restore", s.savedWith("two").ID)
	equal(t, "the discarded file", s.read("two"), "x")
	equal(t, "its branch", s.shell("git branch --list "+two.Branch), "")
}

func TestAConflictIsForeseenAndGoesBackToItsAgent(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	gate := "<<hang:" + filepath.Join(s.root, "gate") + ">>"
	edit := func(word string) string { return writes("poem.txt", `one\n`+word+`\nthree\n`) }
	s.model("second", "Task: second", edit("deux")+edit("zwei")+gate+done, "Resolve the conflicts in poem.txt", "<<sh:git status --short > $GGBOSS_ROOT/../status>>"+done,
		"conflict markers are left in poem.txt", edit("dos zwei")+done)
	s.addLane("first", edit("dos")+"<<sh:echo more > lib/README.md>>"+gate+done)
	s.addLane("second", "", "--model", "scripted:second")
	s.addLane("third", writes("poem.txt", `zero\none\ntwo\nthree\n`)+"<<sh:git checkout poem.txt>>"+writes("other", "x")+gate+done)
	s.runTasks()

	w := s.attach(desk, "app").sees("conflicts with second: poem.txt", "conflicts with first: poem.txt")
	s.until("third to have no conflict", func() (any, bool) {
		l := s.laneIs("third", lane.Coding)
		return l, s.exists(filepath.Join(l.Dir, "other")) && len(l.Conflicts) == 0
	})
	first := s.laneIs("first", lane.Coding)
	equal(t, "the forecast", fmt.Sprint(first.Conflicts), "[{second [poem.txt] }]")
	equal(t, "the lane's own index", s.shell("git -C "+first.Dir+" diff --cached"), "")
	s.write(filepath.Join(s.root, "gate"), "")
	for _, name := range []agents.Name{"first", "second", "third"} {
		s.laneIs(name, lane.Review)
	}
	warnings := slices.DeleteFunc(s.records("first", scripted.Prompted), func(prompt string) bool { return !strings.Contains(prompt, "also changing") })
	equal(t, "the warnings", len(warnings), 1)
	s.holds("the warning", warnings[0], "second", "poem.txt")
	s.run("diff", "first").prints("b/lib/README.md", "+more")

	s.run("land", "first", "--wait").prints("submodule")
	w.sees("conflicts with main: poem.txt")
	s.try("land", "second", "--wait").exits(1).prints("conflicts with main in poem.txt")
	s.waitsFor(attention.Review, "second")
	s.holds("the merge that it was given", s.read("../status"), "UU poem.txt")
	s.run("land", "second", "--wait")
	equal(t, "the poem", s.read("poem.txt"), "one\ndos zwei\nthree\n")
	equal(t, "what the second commit has", s.shell("git show --format=%s --name-only"), "second\n\npoem.txt\n")
}

func TestABatchIsCheckedOnceAndSplitOnAFailure(t *testing.T) {
	s := start(t)
	s.laneRepo("lanes = 8\nmax_follow_ups = 1")
	began := s.shell("git rev-parse main")
	s.model("right", "Task: right", writes("right", "x")+done, "left meets right", done)
	names := []string{"head", "left", "middle", "right", "tail"}
	for _, name := range names {
		s.addLane(name, writes(name, "x")+done, "--model", "scripted:"+name)
	}
	s.runTasks()
	for _, name := range names {
		s.laneIs(agents.Name(name), lane.Review)
	}
	s.write(filepath.Join(s.laneIs("head", lane.Review).Dir, "by-hand"), "") // so that its landing needs a check
	s.write("../slow", "")
	s.run("land", "head")
	s.untilFile("../checking")
	s.try("discard", "head").exits(3).prints("landing now")
	for _, name := range names[1:] {
		s.run("land", name)
	}
	s.shell("rm ../runs ../slow")
	s.tasksAre("done done done in_progress done")
	equal(t, "main", s.subjects(), "tail\nmiddle\nleft\nhead\nCheck\nCode\nStart\n")
	s.holds("what its agent was told", s.given("right", scripted.Prompted, 2)[1], "on top of main with left, middle", "left meets right")
	s.waitsFor(attention.Check, "right", "left meets right") // it has not mended that
	s.try("land", "right", "--wait").exits(1).prints("left meets right")
	s.baseWasChecked(began)
	equal(t, "right on main", s.exists("right"), false)
}

func TestAutoLandsOnlyWhatGgbossHasCheckedWithNoTestChanges(t *testing.T) {
	s := start(t)
	s.laneRepo("max_follow_ups = 0\nlanes = 5")
	s.write("a_test.go", "package a\n\nfunc TestA(t *testing.T) { t.Fatal() }\n")
	s.shell("git add . && git commit -qm Test")
	began := s.shell("git rev-parse main")
	s.addLane("honest", writes("fine", "x")+done)
	s.addLane("liar", writes("bad", "x")+says("Verified: `sh check.sh` passed\\nStatus: DONE"))
	s.addLane("weakener", "<<sh:rm a_test.go>>"+done)
	s.addLane("loosener", writes("check.sh", "true")+writes("bad", "x")+done)
	s.addLane("question", says("It is in poem.txt.\\nStatus: INFO"))
	s.runTasks("--land", "auto")
	s.tasksAre("done blocked in_progress blocked done")
	s.waitsFor(attention.Review, "weakener", "a_test.go")
	equal(t, "main", s.subjects(), "honest\nTest\nCheck\nCode\nStart\n")
	s.baseWasChecked(began)
	s.try("land", "loosener", "--wait").exits(1).prints("cannot loosen")
}

func TestWhatNoCheckCanShowWaitsForAPerson(t *testing.T) {
	for name, test := range map[string]struct{ project, script, caution string }{
		"it destroys the user's work": {".", "cd $GGBOSS_ROOT; rm notes.txt", "has vanished from your checkout: notes.txt"},
		"it pops their stash":         {".", "git stash pop", "A stash was dropped"},
		"it merges itself":            {".", "git add .; git commit -qm Mine; git -C $GGBOSS_ROOT merge $(git rev-parse HEAD)", "has not come through the queue"},
		"it squashes carelessly": {
			".", "(cd $GGBOSS_ROOT; touch theirs; git add theirs; git commit -qm Theirs); git reset --soft main; git add .; git commit -qm Squash", "It undoes what main has gained since the lane began, in theirs",
		},
		"it copies a key":        {".", "cp $GGBOSS_ROOT/.env .env.test", "It puts a key from your .env in .env.test."},
		"it leaves litter":       {".", "cp poem.txt poem.txt.orig; head -c 6000000 /dev/zero > core", "look left behind: core, poem.txt.orig."},
		"it turns the hooks off": {".", "git config core.hooksPath /dev/null", "git settings have changed while lanes were at work: core.hooksPath."},
		"it moves a submodule":   {".", "echo more > lib/README.md", "submodule lib that no remote has"},
		"it leaves its project":  {"src", "rm ../poem.txt", "../poem.txt +0 -3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			s.write(s.home.Path("config.toml"), "[verify]\napp = 'true'\n")
			s.shell("echo stashed > README.md; git stash -q; echo mine > notes.txt; echo GH_TOKEN=made-up-and-long > .env")
			s.write("../script", test.script)
			s.bossOver("--land", "auto", "-p", "app="+test.project)
			s.addLane("work", writes("work", "x")+"<<sh:sh "+s.path("../script")+">>"+done)
			s.run("tasks", "run")
			s.waitsFor(attention.Review, test.caution)
			s.tasksAre("in_progress")
		})
	}
}

func TestALaneThatIsSentBackAfterDownGetsANewAgent(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.model("m", "Resolve the conflicts", writes("poem.txt", "both")+done, "Task:", writes("poem.txt", "ours")+done)
	s.addLane("work", "", "--model", "scripted:m")
	s.runTasks()
	s.laneIs("work", lane.Review)
	s.run("down", "main")
	s.shell("echo theirs > poem.txt; git commit -qam Theirs")
	s.try("land", "work", "--wait").exits(1).prints("conflicts with main")
	s.untilPrints([]string{"diff", "work"}, "+both")
	s.chooses(s.waitsFor(attention.Review, "work"), "Land it on main")
	s.tasksAre("done")
}

func TestWithNoChecksOnlyAPersonLands(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.addLane("plain", writes("a", "x")+done)
	s.runTasks("--land", "auto")
	s.chooses(s.waitsFor(attention.Review, "Nothing checked it"), "Land it on main")
	s.holds("its notes", s.tasksAre("done")[0].Notes, "Landed on main", "Nothing checked it")
}

func TestALandingWaitsForTheUsersCheckout(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.addLane("poem", writes("poem.txt", "new")+writes("notes.txt", "the lane's")+done)
	s.addLane("apart", writes("apart", "x")+done)
	s.runTasks()
	s.laneIs("poem", lane.Review)
	s.laneIs("apart", lane.Review)
	s.write("poem.txt", "the user's edit")
	s.write("notes.txt", "the user's notes")
	landing := s.background("land", "poem", "--wait")
	s.waitsFor(attention.Conflict, "uncommitted work in poem.txt, notes.txt")
	s.run("land", "apart", "--wait")
	equal(t, "the user's files", s.read("poem.txt")+", "+s.read("notes.txt"), "the user's edit, the user's notes")

	s.shell("git bisect start; git checkout -q poem.txt; rm notes.txt")
	s.waitsFor(attention.Conflict, "middle of a bisect")
	s.shell("git bisect reset")
	landing().exits(0).prints("waits for your checkout", "Landed on main")
	equal(t, "the poem", s.read("poem.txt"), "new")
}

func TestALandingUsesTheUsersHooksAndSignature(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.write("ignored/hooks/pre-commit", "#!/bin/sh\ntest ! -e ugly || { echo formatted > ugly; git add ugly; }\n")
	s.write("ignored/hooks/commit-msg", "#!/bin/sh\ngrep -q '^feat: ' \"$1\" || { echo 'begin with feat:'; exit 1; }\n")
	s.write("../signer", "#!/bin/sh\ntest ! -e \"$0.locked\" || exit 1\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho the-signature\n")
	s.shell("git config core.hooksPath ignored/hooks; git config commit.gpgSign true; git config gpg.program " + s.path("../signer"))
	s.model("m", "Task:", writes("ugly", "x")+done, "begin with feat:", says(`Commit message: feat: be ugly\nStatus: DONE`))
	s.addLane("ugly", "", "--model", "scripted:m")
	s.runTasks()
	s.laneIs("ugly", lane.Review)
	s.try("land", "ugly", "--wait").exits(1).prints("a hook of the repository", "begin with feat:")
	s.given("ugly", scripted.Prompted, 2)
	s.laneIs("ugly", lane.Review)

	s.write("../signer.locked", "")
	s.try("land", "ugly", "--wait").exits(1).prints("sign")
	s.waitsFor(attention.Review, "It has not landed", "sign")
	equal(t, "the prompts, since that is no fault of the agent's", len(s.records("ugly", scripted.Prompted)), 2)
	s.shell("rm ../signer.locked")
	began := s.shell("git rev-parse main")
	s.run("land", "ugly", "--wait")
	s.holds("the commit", s.shell("git cat-file commit main"), "the-signature", "feat: be ugly")
	equal(t, "the file", s.read("ugly"), "formatted\n")
	s.baseWasChecked(began)
}

func TestALaneLandsOnceWhateverHappensToItsBase(t *testing.T) {
	landsThrough := map[string]func(s *session){
		"a base that moves under the check": func(s *session) {
			s.write("../slow", "")
			s.run("land", "work")
			s.untilFile("../checking")
			s.shell("git commit -q --allow-empty -m Meanwhile; rm ../slow")
		},
		"a kill under the check": func(s *session) {
			s.write("../slow", "")
			landing := s.background("land", "work", "--wait")
			s.untilFile("../checking")
			s.crash()
			s.shell("rm ../slow")
			landing().exits(0)
		},
		"a kill just after the base has moved": func(s *session) {
			s.write(".git/hooks/post-merge", "#!/bin/sh\nkill -9 "+strconv.Itoa(s.info().PID)+"\n")
			s.run("land", "work", "--wait").prints("Landed on main")
		},
		"a reboot": func(s *session) {
			s.reboot("app")
			s.run("continue", "--detach")
			s.run("land", "work")
		},
		"a team that is down": func(s *session) {
			s.run("down", "main")
			s.laneIs("work", lane.Review)
			s.run("land", "work")
		},
		"a checkout on another branch": func(s *session) {
			s.shell("git switch -qc aside")
			s.run("land", "work", "--wait")
			equal(s, "the file in the checkout", s.exists("work"), false)
		},
		"a folder that was deleted": func(s *session) {
			s.shell("rm -rf " + s.laneIs("work", lane.Review).Dir)
			s.run("land", "work")
		},
	}
	for name, act := range landsThrough {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			s.shell("echo secret > oops; git add oops; git commit -qm Oops")
			s.addLane("work", writes("work", "x")+done)
			s.runTasks()
			s.laneIs("work", lane.Review)
			s.shell("git reset -q --hard HEAD^; echo x > later; git add later; git commit -qm Later") // a rewritten base
			act(s)
			task := s.tasksAre("done")[0]
			equal(t, "its commits", strings.Count(s.subjects(), "work"), 1)
			equal(t, "main's", s.shell("git show --format=%H --name-only main"), task.Landed+"\n\nwork\n")
			equal(t, "what the base had dropped", s.shell("git ls-tree main oops"), "")
			s.leavesNoLane()
		})
	}
}

func TestAFailedSetupSaysWhyAndAFoundOneNeedsConsent(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.write("conductor.json", `{"scripts": {"setup": "cp \"$CONDUCTOR_ROOT_PATH/../key\" .key && echo $CONDUCTOR_PORT >> .key"}}`)
	s.shell("git add . && git commit -qm Conductor")
	s.addLane("work", "<<sh:cp .key copy>>"+done)
	s.runTasks()
	question := s.waitsFor(attention.Consent, "CONDUCTOR_ROOT_PATH")
	s.laneIs("work", lane.Setup)
	s.chooses(question, "Yes")
	failure := s.waitsFor(attention.Question, "the setup", "failed with exit 1", "No such file")
	s.try("status", "work").exits(3)
	s.write("../key", "key ")
	s.chooses(failure, "Run it again")
	l := s.laneIs("work", lane.Review)
	patch := s.run("diff", "work").prints(fmt.Sprint("+key ", l.Port)).stdout
	equal(t, "what the setup has made, in the diff", strings.Contains(patch, "b/.key"), false)
}

func TestAHitchedWorktreeIsALane(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.shell("git branch release")
	s.run("hitch", "w", "-c", "scripted", "--worktree", "--base", "release")
	s.run("send", "w", "--wait", writes("a", "x")+"<<sh:git add a; git commit -qm 'Add a'>>"+writes("bad", "x")+done)
	l := s.laneIs("w", lane.Coding)
	equal(t, "its inbox, after a false claim", len(s.inbox()), 0)
	s.run("diff", "w").prints("b/a", "b/bad")
	s.run("send", "w", "--wait", "<<sh:mv bad good>>"+done)
	s.waitsFor(attention.Review, "good +1", "`sh check.sh` passed")
	equal(t, "its folder", s.shell("git -C "+l.Dir+" status --short"), "?? good\n")
	s.refusedTo("w", "ggboss land w", "ggboss discard w")
	s.run("land", "w", "--wait").prints("Landed on release")
	equal(t, "the commit", s.shell("git show --format=%s --name-only release"), "Add a\n\na\ngood\n")

	s.run("hitch", "gone", "-c", "scripted", "--worktree")
	s.run("send", "gone", "--wait", writes("b", "x"))
	s.run("drop", "gone").prints("ggboss land")
	s.run("land", "gone", "--wait")
	equal(t, "the dropped agent's file", s.read("b"), "x")
	s.leavesNoLane()
}

func TestTheBossUsesLanesAndCannotFinishOne(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.bossOver("--lanes", "1")
	s.use(`<<tool:add_task {"project":"app","title":"work","description":"[[write:a x]][[say:Status: DONE]]","lane":true}>>`)
	s.holds("the dispatch", s.use(tool("dispatch_pending")), `a lane starts for "work"`)
	s.told(`project="work"`, "This is a lane", "verdict: DONE")
	id := string(s.laneIs("work", lane.Review).Task)
	s.holds("the lanes", s.use(tool("list_lanes")), "work · app · review")
	s.holds("marking it done", s.use(tool("update_task", "id", id, "status", "done", "notes", "trust me")), "only once it has landed")
	s.use(dispatch("work", writes("b", "x")+done))
	s.untilPrints([]string{"diff", "work"}, "b/b")
	s.laneIs("work", lane.Review)
	s.holds("the diff", s.use(tool("get_lane_diff", "lane", "work")), "b/a", "b/b")
	equal(t, "the checkout", s.shell("git status --short"), "")
}

func TestALaneIsStartedReviewedAndLandedByKeys(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	s.model("m", "Task: Write a verse", writes("verse", `rose\n`)+done, "make it blue", writes("verse", `violet\n`)+done)
	s.bossOver()
	w := s.attach(desk, "boss")
	w.presses("C-b", "c").types("lane\r").sees("A lane in app").types("Write a verse\r").sees("Its model").types("scripted:m\r").sees("Its base").types("\r")
	w.sees("write-verse", "+ review")
	w.presses("C-b", "i").sees("Land it on main", "verse +1").types("v").sees("against main", "rose")
	w.types("Gc").sees("your comment").types("make it blue\r").sees("s send 1").types("s")
	s.untilPrints([]string{"diff", "write-verse"}, "+violet")
	s.laneIs("write-verse", lane.Review)
	w.presses("C-b", "i").sees("Land it on main").types("v").sees("violet", "L land").types("L")
	w.sees("Landed on main")
	equal(t, "the verse", s.read("verse"), "violet\n")
}

func TestAProjectOnAnotherMachineGetsItsLanesThere(t *testing.T) {
	s, far, n := startApart(t)
	far.laneRepo("")
	s.write(s.home.Path("config.toml"), "[verify]\napp = 'sh check.sh'\n")
	s.bossOver("-p", "box:"+far.dir)
	s.addLane("one", writes("poem.txt", "one")+"<<sh:echo $GGBOSS_ROOT > root>>"+done)
	s.addLane("two", writes("poem.txt", "two")+done)
	s.run("tasks", "run")
	s.laneIs("two", lane.Review)
	l := s.laneIs("one", lane.Review)
	s.holds("its folder and its forecast", fmt.Sprint(l.Dir, l.Conflicts), "box:"+string(far.home), "two [poem.txt]")
	s.run("diff", "one").prints("+" + far.dir)
	n.cut()
	landing := s.background("land", "one", "--wait")
	n.mend()
	landing().exits(0)
	equal(t, "the poem there", far.read("poem.txt"), "one")
	s.run("discard", "two")
	equal(t, "the worktrees there", far.worktreeCount(), 0)
}

func TestAWorkflowCanDoALanesTask(t *testing.T) {
	for with, models := range map[string]string{"pair": "scripted:coder,scripted:reviewer", "oneshot": "scripted:a", "fusion": "scripted:a,scripted:b"} {
		t.Run(with, func(t *testing.T) {
			s := start(t)
			s.laneRepo("")
			s.dirty()
			work := writes("made", "x") + done
			s.model("coder", "", work)
			s.model("reviewer", closing, says("VERDICT: COMPLETE"), "", says("VERDICT: CONTINUE"))
			for _, name := range []string{"a", "b"} {
				s.model(name, "mergePlan", says(`{"status":"approve","mergePlan":{"order":["scripted"]}}`), "Review one attempt", rates(90, true, ""),
					coding, work, `{"summary": "", "scope"`, aPlan, "", work)
			}
			s.addLane("work", "", "--with", with, "--model", models)
			s.runTasks("--land", "auto")
			s.tasksAre("done")
			equal(t, "the commit", s.shell("git show --format=%s --name-only"), "work\n\nmade\n")
			s.leavesNoLane()
			equal(t, "the branches", s.shell("git branch --format='%(refname:short)'"), "main\nside\n")
		})
	}
}

func TestARunsResultLandsThroughTheQueue(t *testing.T) {
	s := start(t)
	s.laneRepo("")
	id := decode[oneshot.Report](s.run(soloArgs("Make it "+writes("left", "x"), "--json")...)).ID
	s.shell("echo x > right; git add right; git commit -qm Right")
	s.try("land", id, "--wait").exits(1).prints("left meets right")
	s.shell("git rm -q right; git commit -qm 'No right'")
	s.run("land", id, "--wait")
	equal(t, "the file", s.read("left"), "x")
	s.run("diff", id).prints("b/left")
}

func TestBadLanesAreRefused(t *testing.T) {
	s := start(t)
	s.enter("app")
	add := func(flags ...string) outcome {
		return s.try(append([]string{"tasks", "add", "app", "work"}, flags...)...)
	}
	add("--base", "main").exits(2).prints("--lane")
	add("--lane", "--base", "nowhere").exits(3).prints(`no branch "nowhere"`)
	add("--lane", "--with", "panel").exits(2)
	s.try("--lanes", "0", "--detach").exits(2)
	s.try("land", "nothing").exits(3).prints("no open lane")
	s.try("discard", "nothing").exits(3).prints("no open lane")
	s.try("diff", "nothing").exits(3)
	equal(t, "the lanes", s.run("lanes", "--json").stdout, "[]\n")
	equal(t, "the teams", s.run("teams").stdout, "")
	s.shell("git checkout -q --detach")
	add("--lane").exits(0)
	s.runTasks()
	s.waitsFor(attention.Question, "detached HEAD")
	s.run("discard", "work")
}
