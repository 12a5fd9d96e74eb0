package e2e

import (
	"crypto/sha1"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ggboss/app/command/teamcmd"
)

var (
	seeds     = flag.Int("seeds", 15, "how many seeds TestNoWorkIsLost tries")
	firstSeed = flag.Int("first-seed", 0, "the seed that it begins with")
)

// acts are what agents do to a folder. Each may fail. WORD is a word that no other act has.
var acts = []string{
	"echo WORD >> README.md",
	"echo WORD > src/one.txt",
	"mkdir -p 'new folder'; echo WORD > 'new folder/WORD.txt'",
	"rm -f src/two.txt; echo WORD > WORD",
	"git mv src/one.txt src/WORD.txt",
	"rm -rf src; echo WORD > src",
	"echo WORD > WORD; git add WORD; echo again >> WORD",
	"echo WORD > WORD; git add -A; git commit -qm WORD",
	"echo WORD >> README.md; git commit -qa --amend -m WORD",
	"git switch -qc WORD",
	"git switch -q --detach",
	"git switch -q side",
	"git switch -q --orphan WORD; echo WORD > WORD; git add WORD; git commit -qm WORD",
	"echo WORD >> README.md; git stash -qu",
	"git stash pop -q",
	"git reset -q --soft HEAD~",
	"echo WORD >> README.md; git update-index --assume-unchanged README.md",
	"conflict WORD; git rebase -q WORD",
	"conflict WORD; git merge -q WORD",
	"conflict WORD; git cherry-pick WORD",
	"mkdir WORD; cd WORD; git init -q; echo WORD > file; git add .; git commit -qm WORD; echo more WORD > loose",
	"mkdir WORD; cd WORD; git init -q; echo WORD > file",
	"mkdir -p ignored/WORD; cd ignored/WORD; git init -q; echo WORD > file; git add .; git commit -qm WORD",
	"cd src && git init -q && echo WORD > WORD && git add . && git commit -qm WORD",
	"echo WORD >> lib/README.md",
	"cd lib && echo WORD > WORD && git add . && git commit -qm WORD",
	"cd lib/inner && echo WORD > WORD && git add . && git commit -qm WORD && echo more >> WORD",
	"git -c protocol.file.allow=always submodule add -q \"$ROOT/work/inner\" WORD && cd WORD && echo WORD > file && git add . && git commit -qm WORD",
	"git rm -qf lib",
	"git submodule deinit -qf lib",
	"mkdir -p ignored; echo WORD > ignored/WORD",
	"echo WORD/ >> .gitignore; mkdir WORD; echo WORD > WORD/file",
	"echo TOKEN=WORD >> .env",
	"rm -rf .git",
	"rm -rf lib/.git",
	"rm -rf .git; git init -q; echo WORD > WORD; git add .; git commit -qm WORD",
}

// actsPrelude has conflict, which commits one change of a file and leaves another on a branch.
const actsPrelude = `conflict() {
	echo "$1 theirs" > README.md; git add -A; git commit -qm theirs; git branch "$1"
	echo "$1 ours" > README.md; git commit -qa --amend -m ours
}
`

// roughChecks are what a project's check may do to the folder that it runs in.
var roughChecks = []string{"true", "false", "touch litter; rm -f README.md", "rm -rf .git lib/.git", "git clean -ffdxq; git checkout -q .", "git stash -qu"}

// countingGit stands before git. Once it is armed, it tells of the call that counts down to nothing.
const countingGit = `#!/bin/sh
if [ -e "$ROOT/armed" ] && read -r left < "$ROOT/armed"; then
	echo $((left - 1)) > "$ROOT/armed"
	[ "$left" -gt 0 ] || : > "$ROOT/reached"
fi
exec %q "$@"
`

// contender is a workflow whose model "a" works in a worktree.
type contender struct {
	name string
	// calls is about how often it runs git after that agent's turn.
	calls int
	run   func(s *session, turn, check string) outcome
}

var contenders = []contender{
	{"pair", 60, func(s *session, turn, _ string) outcome {
		s.model("a", "$", turn)
		s.model("r", "", says("VERDICT: COMPLETE"))
		return s.try("pair", "do it", "--worktree", "--yolo", "--coder", "scripted:a", "--reviewer", "scripted:r")
	}},
	{"panel", 200, func(s *session, turn, _ string) outcome {
		s.model("a", "$", turn)
		s.model("o", "", says(`{"intent":"code","best_answer":"Done.","merge_plan":{"pick":"scripted","branches":["scripted"]}}`))
		return s.pipe("/code do it\n", "panel", "--yolo", "--agents", "scripted:a", "--orchestrator", "scripted:o")
	}},
	{"oneshot", 400, func(s *session, turn, check string) outcome {
		s.model("a", "$", turn)
		s.model("r", "", says(`{"status":"approve","mergePlan":{"order":["scripted"]}}`))
		return s.try("oneshot", "do it", "--yolo", "--rounds", "1", "--agents", "scripted:a", "--reviewer", "scripted:r", "--check", check)
	}},
	{"fusion", 400, func(s *session, turn, check string) outcome {
		rest := []string{"Review one attempt", rates(90, true, ""), coding, "", "", aPlan}
		s.model("a", append([]string{"$" + coding, turn}, rest...)...)
		s.model("b", rest...)
		s.write(s.root+"/fusion.json", fmt.Sprintf(`{"manifest": {"test": %q}, "max_code_iterations": 1}`, check))
		return s.try("run", "--yes", "--rounds", "1", "--roster", "scripted:a,scripted:b", "--config", s.root+"/fusion.json", "-r", "do it")
	}},
	{"hitch", 100, func(s *session, turn, _ string) outcome {
		s.try("hitch", "hitch", "-c", "scripted", "--worktree")
		s.try("send", "hitch", "--wait", turn)
		s.try("drop", "hitch")
		return s.try("clean", "--all")
	}},
}

// mishaps are what happens at a random call of git, or in the agent's turn.
var mishaps = []struct {
	name   string
	happen func(s *session, run string)
}{
	{"nothing", func(*session, string) {}},
	{"interrupt", func(s *session, run string) { s.try("interrupt", run) }},
	{"drop", func(s *session, run string) { s.try("drop", run) }},
	{"down", func(s *session, _ string) { s.try("down", "main") }},
	{"clean", func(s *session, _ string) { s.try("clean", "--all") }},
	{"crash", func(s *session, _ string) {
		for _, team := range decode[teamcmd.TeamList](s.try("teams", "--json")) {
			if team.Running {
				_ = syscall.Kill(team.PID, syscall.SIGKILL)
			}
		}
	}},
}

// TestNoWorkIsLost has an agent do random things to its worktree, beside a dirty checkout. The run meets
// a mishap at a random point, and is cleaned. The checkout must be unchanged, and the agent's work still there.
func TestNoWorkIsLost(t *testing.T) {
	t.Parallel()
	// These have a submodule in a repository that was begun anew, and a check that deletes an edited .env.
	tried := []int{182, 387}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		tried = append(tried, seed)
	}
	slices.Sort(tried)
	for _, seed := range slices.Compact(tried) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { start(t).survive(seed) })
	}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (s *session) survive(seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	workflow, mishap, check := contenders[seed%len(contenders)], pick(random, mishaps), pick(random, roughChecks)
	callsBefore := random.IntN(workflow.calls*5/4) - workflow.calls/4
	script := actsPrelude
	for i := range 1 + random.IntN(7) {
		script += "(" + strings.ReplaceAll(pick(random, acts), "WORD", fmt.Sprintf("act%dof%d", i, seed)) + ")\n"
	}
	s.Logf("%s with the check %q, and %s after %d calls of git:\n%s", workflow.name, check, mishap.name, callsBefore, script[len(actsPrelude):])

	s.enterLivedIn()
	s.write(s.root+"/acts.sh", script+`pwd > "$ROOT/where"`+"\n")
	s.write(s.root+"/bin/git", fmt.Sprintf(countingGit, filepath.Join(tools, "git")))
	s.env = s.env.With("ROOT", s.root).With("PATH", s.root+"/bin:"+tools)
	isCleanAtFirst := workflow.name == "oneshot" // it starts from no other checkout
	if !isCleanAtFirst {
		s.dirty()
	}
	checkUnchanged := s.keepsCheckout()

	ended := make(chan outcome, 1)
	go func() { ended <- workflow.run(s, "<<sh:sh "+s.root+"/acts.sh>><<hang:"+s.root+"/seen>>", check) }()
	s.until("the agent's acts", func() (any, bool) { return nil, len(ended) > 0 || strings.HasSuffix(s.read(s.root+"/where"), "\n") })
	if len(ended) > 0 {
		s.Fatalf("it ended before the agent's turn: %+v", <-ended)
	}
	held := s.holdings(strings.TrimSpace(s.read(s.root + "/where")))
	if isCleanAtFirst {
		checkUnchanged()
		s.dirty()
		checkUnchanged = s.keepsCheckout()
	}

	if callsBefore >= 0 {
		s.write(s.root+"/armed", fmt.Sprintln(callsBefore))
		s.write(s.root+"/seen", "")
		s.until("that call, or the end", func() (any, bool) { return nil, len(ended) > 0 || s.exists(s.root+"/reached") })
	}
	mishap.happen(s, workflow.name)
	s.write(s.root+"/seen", "")
	result := <-ended
	s.Logf("exit %d\n%s%s", result.exit, result.stdout, result.stderr)
	s.try("down", "main")
	s.untilGitRests()
	checkUnchanged()

	s.Log(s.run("clean").stdout)
	s.checkRecoverable(held)
	s.Log(s.run("clean", "--all").stdout)
	s.checkRecoverable(held)
	checkUnchanged()
	equal(s, "the worktrees that are left", s.worktreeCount(), 0)
}

// untilGitRests waits for a git that a killed server has left to finish.
func (s *session) untilGitRests() {
	s.until("git to end", func() (any, bool) {
		running := s.shell("PATH=" + strconv.Quote(os.Getenv("PATH")) + " ps -A -ww -o args=")
		return running, !strings.Contains(running, "--git-dir="+s.root)
	})
}

// holdings is what an agent's folder holds: its files, and the commit that each repository in it is on.
type holdings struct {
	dir     string
	files   map[string]string
	commits map[string]string
}

func (s *session) holdings(dir string) holdings {
	held := holdings{dir, s.filesIn(dir), map[string]string{}}
	if held.files[".env"] == s.read(".env") {
		delete(held.files, ".env")
	}
	s.must(filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return err
		}
		if head := strings.TrimSpace(s.shell("git --git-dir='" + path + "' rev-parse -q --verify HEAD 2>/dev/null || true")); head != "" {
			held.commits[path] = head
		}
		return nil
	}))
	return held
}

// checkRecoverable fails unless all is where it was, under a ref of the user's repository or its submodules, or in saved work.
func (s *session) checkRecoverable(held holdings) {
	s.Helper()
	objects := s.shell("for dir in . lib lib/inner; do git -C $dir rev-list --objects --all; done")
	var private []string
	if s.exists(s.home.Path("saved")) {
		private = slices.Collect(maps.Values(s.filesIn(s.home.Path("saved"))))
	}
	for name, content := range held.files {
		blob := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		isInPlace := s.exists(held.dir+"/"+name) && s.read(held.dir+"/"+name) == content
		if !isInPlace && !strings.Contains(objects, blob) && !slices.Contains(private, content) {
			s.Errorf("%s is lost, which held %q", name, content)
		}
	}
	for gitDir, commit := range held.commits {
		if !strings.Contains(objects, commit) && !s.exists(gitDir) {
			s.Errorf("the commit %s of %s is lost", commit, gitDir)
		}
	}
}
