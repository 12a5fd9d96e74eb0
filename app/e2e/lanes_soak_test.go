package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/client"
)

var (
	replayed      = flag.String("replay", "", "a Go module's repository, whose last commits BenchmarkSoakReplay lands as tasks")
	replayedCount = flag.Int("commits", 24, "how many of them")
)

// landUnderKills runs the backlog in four lanes, and lands what waits for review, while the server is killed at random moments.
func (s *session) landUnderKills(meanPause time.Duration) (kills int) {
	s.runTasks("--lanes", "4", "--land", "auto", "--yolo")
	random, killAt := rand.New(rand.NewPCG(5, 6)), time.Now()
	for open := len(s.tasks()); open > 0; {
		before := open
		s.until("one more task to land", func() (any, bool) {
			if pid := client.ServerPID(s.team()); pid != 0 && time.Now().After(killAt) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may be the last one's still
				kills, killAt = kills+1, time.Now().Add(time.Duration(random.Float64()*2*float64(meanPause)))
			}
			for _, item := range s.inbox() {
				equal(s, "the kind of "+item.Text, item.Kind, attention.Review)
				s.try("land", string(item.Task)) // it may have taken another turn
			}
			<-time.After(100 * time.Millisecond) // or asking would take the machine
			open = len(s.tasks().Open())
			return s.run("tasks").stdout, open < before
		})
	}
	s.until("the last lane to be closed", func() (any, bool) { return nil, s.worktreeCount() == 0 })
	s.leavesNoLane()
	return kills
}

func landsEachOnce(s *session, tasks int, meanPause time.Duration) (kills int) {
	s.laneRepo("")
	began := s.shell("git rev-parse main")
	for i := range tasks {
		s.addLane(fmt.Sprint("number ", i, "."), writes(fmt.Sprint("file", i), "x")+done)
	}
	kills = s.landUnderKills(meanPause)
	for _, task := range s.tasks() {
		equal(s, "the commits of "+task.Title, s.shell("git log --format=%H -F --grep='"+task.Title+"' main"), task.Landed+"\n")
	}
	equal(s, "the checkout", s.shell("git status --short"), "")
	s.baseWasChecked(began)
	return kills
}

func TestLanesLandOnceUnderKills(t *testing.T) { landsEachOnce(start(t), 4, 8*time.Second) }

func BenchmarkSoakLandings(b *testing.B) {
	b.ReportMetric(float64(landsEachOnce(startIn(b, b.TempDir()), 40, 1500*time.Millisecond)), "kills")
}

// BenchmarkSoakReplay has agents make a real history again, a commit a task. One comes after the last that has touched its files.
// An agent whose commit needs more than that waits for main, and merges it, as a model that is sent back would.
func BenchmarkSoakReplay(b *testing.B) {
	if *replayed == "" {
		b.Skip("name a repository with -replay")
	}
	s := startIn(b, b.TempDir())
	s.lend("go")
	cache, _ := os.UserCacheDir()
	s.env = s.env.With("GOCACHE", cache+"/go-build").With("GOFLAGS", "-vet=off")
	s.write("app/.keep", "")
	s.dir = s.path("app")
	s.shell(fmt.Sprintf("rm .keep; git clone -q %s .; git tag theirs; git checkout -qB main theirs~%d", *replayed, *replayedCount))
	s.write("../redo", `git diff --binary $1^ $1 | git apply --index && test "$2" != late && exit
		git reset -q --hard $(git merge-base HEAD main)
		for earlier in $(git rev-list --first-parent $1^ --not main); do until git log --format=%s main | grep -q $earlier; do sleep 0.2; done; done
		git merge -q main && git diff --binary $1^ $1 | git apply --index`)
	lastToTouch, order := map[string]int{}, []agents.TaskID{""}
	for _, commit := range strings.Fields(s.shell("git rev-list --reverse --first-parent main..theirs")) {
		files, after := strings.Fields(s.shell("git diff --name-only "+commit+"^ "+commit)), []int{0}
		for _, file := range files {
			after, lastToTouch[file] = append(after, lastToTouch[file]), len(order)
		}
		redo := "<<sh:sh " + s.path("../redo") + " " + commit
		s.model(commit, "Task:", redo+">>"+done, "also changing", says("Noted."), "", redo+" late>>"+done)
		flags := []string{"--model", "scripted:" + commit}
		if awaited := order[slices.Max(after)]; awaited != "" {
			flags = append(flags, "--after", string(awaited))
		}
		order = append(order, s.addLane(commit, "", flags...))
	}
	b.ReportMetric(float64(s.landUnderKills(5*time.Second)), "kills")
	equal(b, "the tree", s.shell("git rev-parse main^{tree}"), s.shell("git rev-parse theirs^{tree}"))
	equal(b, "the commits", s.shell("git rev-list --count theirs..main"), fmt.Sprintln(*replayedCount))
}

// byScript is the peer: what a user would write, one task after another, with one check for each.
const byScript = `for i in $(seq %d); do
	git worktree add -q -b task$i ../task$i main
	(cd ../task$i && sleep %d && echo x > file$i && git add -A && git commit -qm task$i && sh check.sh)
	git merge -q --ff-only task$i && git worktree remove ../task$i && git branch -qd task$i
done`

// BenchmarkLanes times tasks from the first command to the last commit on main. Agents and checks only wait.
func BenchmarkLanes(b *testing.B) {
	const agentSeconds, checkSeconds = 5, 2
	for _, size := range []struct{ files, tasks, lanes int }{{100, 4, 1}, {100, 8, 4}, {50_000, 2, 1}, {50_000, 8, 4}} {
		b.Run(fmt.Sprintf("%d files, %d tasks, %d lanes", size.files, size.tasks, size.lanes), func(b *testing.B) {
			timed := func(work func(*session)) float64 {
				s := startIn(b, b.TempDir())
				s.enter("app")
				for i := range size.files {
					s.write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprintln(i))
				}
				s.write("check.sh", fmt.Sprintln("sleep", checkSeconds))
				s.write(s.home.Path("config.toml"), "[verify]\napp = 'sh check.sh'\n")
				s.shell("git add . && git -c gc.auto=0 commit -qm Files && git gc -q")
				began := time.Now()
				work(s)
				seconds := time.Since(began).Seconds()
				equal(b, "the commits", s.shell("git rev-list --count main"), fmt.Sprintln(size.tasks+2))
				return seconds
			}
			script := timed(func(s *session) {
				s.must(s.command(b.Context(), "/bin/sh", "-ec", fmt.Sprintf(byScript, size.tasks, agentSeconds)).Run())
			})
			lanes := timed(func(s *session) {
				for i := range size.tasks {
					s.addLane(fmt.Sprint("task", i), fmt.Sprint("<<sh:sleep ", agentSeconds, ">>")+writes(fmt.Sprint("file", i), "x")+done)
				}
				s.runTasks("--lanes", fmt.Sprint(size.lanes), "--land", "auto")
				for left := range size.tasks {
					s.until("a task to land", func() (any, bool) {
						return nil, strings.Count(s.read(s.home.Path("tasks.json")), `"status": "done"`) > left
					})
				}
			})
			b.ReportMetric(script, "script-s")
			b.ReportMetric(lanes, "ggboss-s")
			b.ReportMetric(lanes/script, "ratio")
		})
	}
}
