package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ggboss/agents/attention"
)

func TestWhatAHitchedAgentDestroysComesToTheInbox(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.hitch("w")
	s.run("send", "w", "--wait", "<<write:own.txt x>>")
	s.write("later.txt", "the user's\n")
	s.must(os.Chtimes(s.path("later.txt"), time.Now(), time.Now())) // the kernel's own stamp may lag by a tick
	s.run("send", "w", "--wait", "<<sh:git clean -fdq>>")
	item := s.waitsFor(attention.Check, "has vanished from your checkout: later.txt.")
	s.run("saved", "restore", regexp.MustCompile(`saved restore (\S+)`).FindStringSubmatch(item.Text)[1], "later.txt")
	equal(t, "the file", s.read("later.txt"), "the user's\n")
	s.chooses(item, "I have seen this")
	equal(t, "the inbox", len(s.inbox()), 0)
}

func TestADroppedAgentsWorktreeIsCommittedWithItsSubmodule(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.shell("echo stashed >> README.md; git stash -q")
	s.run("hitch", "w", "-c", "scripted", "--worktree")
	s.run("send", "w", "--wait", "<<sh:git stash drop; echo new | tee new.txt; cd lib; echo more | tee -a README.md; git commit -qam More>>")
	branch := s.status("w").Branch
	s.run("drop", "w").prints("ggboss run apply "+branch, "git stash apply")
	s.run("run", "apply", branch)
	s.shell("git submodule update -q")
	s.holds("the checkout", s.read("new.txt")+s.read("lib/README.md"), "new", "more")
}

func TestEveryKindOfLossIsNamedWithItsWayBack(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.shell(`touch unpushed.txt; echo mine > unpushed.txt; git add .; git commit -qm Unpushed
		git init -q scratch; (cd scratch; echo nested > x.txt; git add .; git commit -qm Nested)
		echo only staged > staged.txt; git add staged.txt; rm staged.txt
		mkdir ignored; dd if=/dev/zero of=ignored/dev.db bs=1024 count=2048 2>/dev/null`)
	result := s.try(s.pairInCheckout("git clean -ffdxq; git reset -q --hard; touch new.txt")...)
	result.prints("could not be saved: ignored/dev.db", "The repository scratch/ has vanished", "What was staged of staged.txt")
	for _, match := range regexp.MustCompile(`run: (git .*)`).FindAllStringSubmatch(result.stdout, -1) {
		s.shell(match[1])
	}
	equal(t, "what has come back", s.shell("git show :staged.txt $(git branch --list 'rescued-*' | tr -d ' '):x.txt"), "only staged\nnested\n")

	s.shell("git commit -qm Staged")
	s.try(s.pairInCheckout("git reset -q --hard HEAD~2")...).prints("A commit was dropped")
	s.shell("echo again > again.txt; git add again.txt; git commit -qm Again")
	amended := s.try(s.pairInCheckout("git commit -q --amend -m Other")...)
	equal(t, "an amended commit is called dropped", strings.Contains(amended.stdout, "dropped"), false)
}

func TestAFileThatWasCopiedInReachesNoCommitOfTheResult(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.run(s.soloOneShot("echo node_modules | tee .gitignore; git add -A; git commit -qm All")...).prints("The agent committed .env")
	equal(t, "the commits with it", s.shell("git log --branches --oneline -- .env"), "")
	s.run("run", "diff").prints("+++ b/.gitignore")
}

func TestAnEditInASubmoduleIsAChangeLikeAnyOther(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.write("test.sh", "! grep broken lib/inner/README.md\n")
	s.noFollowUps()
	s.bossOver("-p", ".", "--yolo")
	s.addTask("app", "honest", "<<write:lib/README.md fine>><<say:Changed: lib/README.md\\nStatus: DONE>>")
	s.addTask("app", "quiet", "<<write:lib/inner/README.md broken>><<say:Status: INFO>>")
	s.run("tasks", "run")
	equal(t, "the change", fmt.Sprint(s.tasksAre("done blocked")[1].Evidence.Files), "[{lib/inner/README.md 1 1}]")
}

func TestAnAgentThatSkipsPromptsByTheUsersSettingsIsMarked(t *testing.T) {
	s := start(t)
	s.collar("mine", "base = 'scripted'\n[skipping]\nfile = 'settings'\nfolder = '~/.mine'\nsetting = 'ask = never'\n")
	s.write(s.root+"/home/.mine/settings", "ask = never\n")
	s.run("hitch", "own", "-c", "mine")
	s.hitch("w")
	equal(t, "who skips prompts", fmt.Sprint(s.status("own").Yolo, s.status("w").Yolo), "true false")
	s.refusedTo("w", "ggboss send own hello")
}
