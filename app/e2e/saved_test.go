package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"ggboss/agents/worktree"
	"ggboss/app/command/runcmd"
)

// pairInCheckout is the command for a pair whose coder runs a shell line, and is approved.
func (s *session) pairInCheckout(line string, flags ...string) []string {
	s.model("c", "", "<<sh:"+line+">>")
	s.model("r", "", says("VERDICT: COMPLETE"))
	return append([]string{"pair", "do it", "--yolo", "--coder", "scripted:c", "--reviewer", "scripted:r"}, flags...)
}

const wipe = "git reset -q --hard; git clean -fdxq; git -C lib checkout -q .; git stash clear; touch new.txt"

func TestWorkThatACoderWipesComesBackWithOneCommand(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.shell("echo stashed >> README.md; git stash -q")
	s.dirty()
	s.write("odd \"name\"\n\xff", "odd\r\n")
	s.must(os.Symlink("notes.txt", s.path("link")))
	before := s.filesIn(s.dir)

	result := s.try(s.pairInCheckout(wipe)...).prints("has vanished from your checkout", "README.md", "notes.txt", ".env", "git stash apply")
	s.try("roster").exits(3) // the team has gone with its run
	s.shell("git reflog expire --expire=now --all; git gc -q --prune=now")
	id := regexp.MustCompile(`ggboss saved restore (\S+)`).FindStringSubmatch(result.stdout)[1]
	s.run("saved", "restore", id)
	after := s.filesIn(s.dir)
	maps.DeleteFunc(after, func(name, _ string) bool { return name == "new.txt" || name == "src/two.txt" })
	equal(t, "the files", fmt.Sprint(after), fmt.Sprint(before))
	equal(t, "the link", s.read("link"), "untracked\n")

	stash := regexp.MustCompile(`git stash apply (\S+)`).FindStringSubmatch(result.stdout)[1]
	s.holds("the stash", s.shell("git show "+stash+":README.md"), "stashed")
	equal(t, "what was only staged", s.shell("git show "+s.savedWith("notes.txt").Commits[0].ID+":src/one.txt"), "staged\n")
	equal(t, "the secret in the repository", s.shell("git log --all -p | grep TOKEN || true"), "")
	info, err := os.Stat(s.home.Path("saved"))
	s.must(err)
	equal(t, "others' rights to saved secrets", info.Mode().Perm()&0o077, 0)
}

func TestWorkThatIsCommittedMovedOrAddedToHasNotVanished(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.dirty()
	type result struct{ Lost []worktree.Loss }
	tidy := "mv notes.txt src/notes.txt; echo more | tee -a README.md; git commit -qm Staged staged.txt; git rm -q staged.txt"
	equal(t, "the losses", len(decode[result](s.run(s.pairInCheckout(tidy, "--json")...)).Lost), 0)
	lost := decode[result](s.try(s.pairInCheckout("echo other | tee README.md; rm src/notes.txt", "--json")...)).Lost
	equal(t, "the losses", fmt.Sprint(lost[0].Gone, lost[0].Overwritten), "[src/notes.txt] [README.md]")
}

func TestAnAgentInTheCheckoutCannotLoseTheUsersWork(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.dirty()
	s.hitch("w")
	s.run("send", "w", "--wait", "<<sh:"+wipe+">>")
	s.run("drop", "w").prints("has vanished", "ggboss saved restore "+s.savedWith("notes.txt").ID)
}

func TestRestoreSavesWhatItReplaces(t *testing.T) {
	s := start(t)
	s.enterLivedIn()
	s.dirty()
	s.try(s.pairInCheckout(wipe)...)
	id := s.savedWith("notes.txt").ID
	s.write("src/one.txt", "newer\n")
	s.write("notes.txt/in the way", "x")
	s.try("saved", "restore", "nonsense").exits(3).prints("see ggboss saved")
	s.try("saved", "restore", id, "src", "nowhere").exits(3).prints("has no nowhere")
	s.try("saved", "restore", id).exits(3).prints("notes.txt is a folder now")
	equal(t, "a file after the refusals", s.read("src/one.txt"), "newer\n")

	s.dir = s.path("src")
	restored := decode[runcmd.Restored](s.run("saved", "restore", id, "one.txt", "--json"))
	equal(t, "what is restored", fmt.Sprint(restored.Files, s.read("one.txt"), s.exists("../staged.txt")), "[src/one.txt]staged\nedited after staging\nfalse")
	s.run("saved", "restore", restored.Replaced)
	equal(t, "the file that it had replaced", s.read("one.txt"), "newer\n")
}

func TestSavedWorkIsTheUsersToRestoreAndDrop(t *testing.T) {
	s := start(t)
	s.try("saved").exits(3).prints("--dir")
	s.enterLivedIn()
	s.dirty()
	s.hitch("w")
	id := s.savedWith(".env").ID
	for _, line := range []string{"saved restore " + id, "saved drop " + id, "clean --all"} {
		s.run("send", "w", "--wait", "<<sh:ggboss "+line+"; echo $? | tee ../exit>>")
		equal(t, "an agent's "+line, s.read("../exit"), "3\n")
	}
	for _, entry := range s.saved() {
		s.run("saved", "drop", entry.ID)
	}
	equal(t, "what is left", s.shell("git for-each-ref refs/ggboss; ls ~/.gg/boss/saved/*")+strings.TrimSpace(s.run("saved", "--json").stdout), "[]")
}
