package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/oneshot"
	"ggboss/app/scripted"
)

// soloOneShot is the command for a one-shot whose one agent runs a shell line, and is approved.
func (s *session) soloOneShot(line string, flags ...string) []string {
	s.model("a", "", "<<sh:"+line+">>")
	s.model("r", "", says(`{"status":"approve","mergePlan":{"order":["scripted"]}}`))
	return append([]string{"oneshot", "do it", "--yolo", "--agents", "scripted:a", "--reviewer", "scripted:r"}, flags...)
}

// twoLanes is the command for a round of fusion whose lanes both run a shell line.
func (s *session) twoLanes(manifest, line string, flags ...string) []string {
	for _, name := range []string{"a", "b"} {
		s.model(name, "Review one attempt", rates(90, true, ""), coding, "<<sh:"+line+">>", "", aPlan)
	}
	s.write(s.root+"/fusion.json", `{"max_code_iterations": 2, "manifest": `+manifest+`}`)
	args := []string{"run", "--yes", "--rounds", "1", "--roster", "scripted:a,scripted:b", "--config", s.root + "/fusion.json", "-r", "do it"}
	return append(args, flags...)
}

func TestNothingInALaneLeadsGitToTheCheckout(t *testing.T) {
	for name, build := range map[string]string{
		"its .git is deleted":          "rm -f .git lib/.git",
		"and then git is run":          "rm -f .git; git reset --hard; git clean -fd; true",
		"its .git names the checkout":  "echo gitdir: $CHECKOUT/.git > .git",
		"it is a link to the checkout": "here=$PWD; cd ..; rm -rf $here; $LN -s $CHECKOUT $here",
		"it is deleted":                "rm -rf $PWD",
		"its git folder is deleted":    "rm -rf $(git rev-parse --absolute-git-dir)",
		"the run's own files are gone": "rm -rf $CHECKOUT/.pangloss",
		"every worktree's folder goes": "rm -rf $HOME/.gg/boss/worktrees",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.enterLivedIn()
			s.dirty()
			s.env = s.env.With("CHECKOUT", s.dir).With("LN", "/bin/ln")
			s.shell(`cd ~ && git init -q && echo kept > .profile && git add .profile && git commit -qm Dotfiles && echo edited > .profile`)
			checkUnchanged := s.keepsCheckout()
			s.try(s.twoLanes(fmt.Sprintf(`{"build": %q, "test": "true"}`, build), "echo hello | tee hello.txt")...)
			s.holds("the lanes' branches", s.branches(), "/r0/scripted-a")
			s.run("clean", "--all")
			checkUnchanged()
			equal(t, "a file of the repository around the worktrees", s.read(s.root+"/home/.profile"), "edited\n")
		})
	}
}

func TestACommitInASubmoduleOutlivesItsWorktree(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.run(s.soloOneShot("cd lib/inner; echo deep | tee deep.txt; git add .; git commit -qm Deep; echo loose | tee ../loose.txt")...).
		prints("Approved", "The submodule lib/inner has new commits", "Push them")
	s.run("run", "apply").prints("git submodule update")
	s.run("clean")
	s.shell("git submodule update -q --recursive --no-fetch")
	equal(t, "the submodules' files", s.read("lib/inner/deep.txt")+s.read("lib/loose.txt"), "deep\nloose\n")
	s.holds("the agent's own commit", s.shell("git -C lib/inner log --format=%s"), "Deep")
}

func TestARepositoryMadeInAWorktreeBecomesItsFiles(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.run(s.soloOneShot("mkdir web; cd web; git init -q; echo page | tee index.html; git add .; git commit -qm Scaffold; cd ..; git add web; git commit -qm Link")...).
		prints("Approved", "web/ was made a repository of its own")
	s.run("run", "apply")
	equal(t, "the result", s.shell("git ls-files web; cat web/index.html"), "web/index.html\npage\n")
	equal(t, "the saved commit", s.shell("git log -1 --format=%s "+s.saved()[0].Commits[0].ID), "Scaffold\n")
}

func TestAnIgnoredFileIsNeitherCheckedNorLost(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	line := "mkdir -p src/ignored node_modules/dep; echo slug | tee src/ignored/slug.js node_modules/dep/index.js hello.txt"
	s.try(s.twoLanes(`{"test": "cat src/ignored/slug.js"}`, line)...).exits(1)
	s.holds("what the lane is told", strings.Join(s.records("fusion-scripted-a", scripted.Prompted), "\n"), "ignored by git", "src/ignored/")
	s.run("clean", "--all").prints("saved restore")
	equal(t, "the worktrees", s.worktreeCount(), 0)

	entry := s.savedWith("src/ignored/slug.js")
	equal(t, "what is saved", fmt.Sprint(entry.Files), "[src/ignored/slug.js]")
	equal(t, "ignored files in the repository", s.shell("git rev-list --objects --all | grep slug.js || true"), "")
	s.run("saved", "restore", entry.ID)
	equal(t, "the file", s.read("src/ignored/slug.js"), "slug\n")
}

func TestNothingMergesWhereNoBranchWouldHoldIt(t *testing.T) {
	s := start(t)
	s.enter("app")
	report := decode[oneshot.Report](s.run(s.soloOneShot("echo new | tee new.txt", "--json")...))
	s.shell(`git switch -qc other; echo other > README.md; git commit -qam Other
		git switch -q main; echo main > README.md; git commit -qam Main`)
	for _, state := range []struct{ enter, leave, cause string }{
		{"git switch -q --detach", "git switch -q main", "detached HEAD"},
		{"git rebase other", "git rebase --abort", "middle of a rebase"},
		{"git merge other", "git merge --abort", "middle of a merge"},
		{"git cherry-pick other", "git cherry-pick --abort", "middle of a cherry-pick"},
		{"echo mine > new.txt", "rm new.txt", "new.txt"},
	} {
		s.shell(state.enter + " || true")
		before := s.shell("git rev-parse HEAD; git status --short")
		s.try("run", "apply").exits(3).prints("nothing was merged", state.cause)
		s.run("clean").prints(report.MergeBranch + " is kept")
		equal(t, "the checkout after "+state.enter, s.shell("git rev-parse HEAD; git status --short"), before)
		s.shell(state.leave)
	}
	s.shell("git switch -q --detach; git merge -q --no-edit " + report.MergeBranch)
	s.run("clean").prints(report.MergeBranch + " is kept")
	s.shell("git switch -q main 2>&1")
	s.run("run", "apply", report.ID)
	equal(t, "the result", s.read("new.txt"), "new\n")
}

func TestWorktreesLieOutsideTheCheckout(t *testing.T) {
	s := start(t)
	s.enter("app")
	result := decode[fusion.Result](s.run(s.twoLanes(`{"test": "true"}`, "echo x | tee a.test.js", "--json", "--keep-worktrees")...))
	equal(t, "the winner's file", s.read(result.WinnerWorktree+"/a.test.js"), "x\n")
	equal(t, "tests that a runner would collect", s.shell("ls -RA | grep test.js || true"), "")
}

func TestAWorktreeArrivesWholeOnAFreeBranch(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.write("ignored/cache", "not wanted")
	s.shell("git branch agents; git branch ggboss; git branch pangloss; mv ../lib ../lib.gone; mv ../inner ../inner.gone")
	const look = "cat lib/inner/README.md .env | tee seen.txt; ls ignored | tee -a seen.txt"
	const seen = "# inner\nTOKEN=the user's\n"

	report := decode[oneshot.Report](s.run(s.soloOneShot(look, "--json")...))
	equal(t, "what a one-shot sees", s.shell("git show "+report.MergeBranch+":seen.txt"), seen)
	equal(t, "what it commits", s.shell("git diff --name-only main "+report.MergeBranch), "seen.txt\n")

	result := decode[fusion.Result](s.run(s.twoLanes(`{"test": "true"}`, look, "--json")...))
	equal(t, "what a lane sees", s.shell("git show "+result.WinnerBranch+":seen.txt"), seen)

	s.run("hitch", "w", "-c", "scripted", "--worktree")
	s.run("send", "w", "--wait", "<<sh:"+look+">>")
	equal(t, "what an agent sees", s.read(s.status("w").Dir+"/seen.txt"), seen)
}

func TestAWorktreeThatCannotBeWholeIsNotMade(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.shell("git update-index --cacheinfo 160000," + strings.Repeat("1", 40) + ",lib; git commit -qm 'Move the submodule'")
	s.try("hitch", "w", "-c", "scripted", "--worktree").exits(3).prints("lacks the commit", "git submodule update")
	equal(t, "what is left", fmt.Sprint(s.worktreeCount(), " ", s.branches()), "0 main side")
}

func TestOneCleanServesEveryKindOfRun(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.run(s.soloOneShot("touch oneshot.txt")...)
	s.run("run", "apply")

	s.model("c", "", "<<write:pair.txt x>>")
	s.model("r", "", says("VERDICT: COMPLETE"))
	s.run(append(scriptedPair, "--worktree", "--yolo")...)
	s.run("run", "diff").prints("pair.txt")
	s.run("run", "apply")

	s.model("a", "", "<<write:panel.txt x>>")
	s.model("o", "", says(`{"intent":"code","best_answer":"Done.","merge_plan":{"pick":"scripted","branches":["scripted"]}}`))
	s.pipe("/code do it\n", "panel", "--yolo", "--agents", "scripted:a", "--orchestrator", "scripted:o").exits(0)
	s.run("run", "apply")

	s.run(s.twoLanes(`{"test": "true"}`, "touch fusion.txt")...)
	s.run("run", "apply")

	s.run("hitch", "w", "-c", "scripted", "--worktree")
	s.run("send", "w", "--wait", "<<sh:mkdir node_modules; touch hitch.txt node_modules/dep; git add .; git commit -qm Hitch>>")
	worker := s.status("w")
	s.run("clean").prints("w of the team main is in it")
	s.run("drop", "w").prints(worker.Dir, "ggboss run apply "+worker.Branch)
	s.run("run", "apply", worker.Branch)

	s.run("clean").prints(worker.Dir)
	equal(t, "the results", s.shell("ls *.txt"), "fusion.txt\nhitch.txt\noneshot.txt\npair.txt\npanel.txt\n")
	equal(t, "what is left", fmt.Sprint(s.worktreeCount(), " ", s.branches()), "0 main side")
	for _, entry := range s.saved() { // of the checkout, as each run began
		if strings.HasPrefix(entry.Why, "the branch pangloss/") { // the lanes' commits are one only if they were made in the same second
			continue
		}
		equal(t, "the files of "+entry.Why, fmt.Sprint(entry.Files), "[.env]")
	}
	s.run("clean").prints("nothing to clean")
}

func TestCleanKeepsWhatIsNotMergedUntilItIsToldAndThenSavesIt(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.run("hitch", "w", "-c", "scripted", "--worktree")
	s.run("send", "w", "--wait", "<<sh:touch committed; git add .; git commit -qm Mine>>")
	worker := s.status("w")
	s.run("drop", "w")
	s.write(worker.Dir+"/loose", "loose\n")
	s.run("clean").prints("has uncommitted changes, so it is kept")
	s.shell("git worktree lock '" + worker.Dir + "'")
	s.run("clean", "--all").prints("it is locked")
	s.shell("git worktree unlock '" + worker.Dir + "'")

	s.must(os.Truncate(worker.Dir+"/committed", 2<<30))
	s.run("clean", "--all").prints("is kept, since its work could not be saved", "committed takes it past the limit")
	s.must(os.Truncate(worker.Dir+"/committed", 0))

	s.run("clean", "--all").prints("Saved loose", worker.Branch+" was at")
	equal(t, "what is left", fmt.Sprint(s.worktreeCount(), " ", s.branches()), "0 main")
	equal(t, "the saved branch", s.shell("git log -1 --format=%s "+s.saved()[0].Commits[0].ID), "Mine\n")
	s.run("saved", "restore", s.savedWith("loose").ID)
	equal(t, "the loose file", s.read("loose"), "loose\n")
}

func TestTeamsThatMakeWorktreesAtOnceAllGetOne(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	var hitches []func() outcome
	for i := range 4 {
		hitches = append(hitches, s.background("hitch", "w", "-c", "scripted", "--worktree", "--team", fmt.Sprint("team", i)), s.background("clean", "--all"))
	}
	for _, ended := range hitches {
		ended().exits(0)
	}
	equal(t, "whole worktrees", s.shell("cat ~/.gg/boss/worktrees/*/*/app/lib/inner/README.md"), strings.Repeat("# inner\n", 4))
}
