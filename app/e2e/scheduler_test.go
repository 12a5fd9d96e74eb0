package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/backlog"
	"ggboss/app/scripted"
)

func TestTheBacklogRunsWithNoBoss(t *testing.T) {
	s := start(t)
	s.repos("api", "web")
	s.run("link", "api", "web")
	first := s.addTask("api", "first", "<<hang:../go>>"+done)
	s.addTask("web", "second", done, "--after", string(first))
	s.addTask("api", "third", "<<say:Status: BLOCKED>>")
	s.run("tasks", "run", "--worker-model", "scripted")
	s.given("api", scripted.Prompted, 1)
	s.crash()
	s.tasksAre("in_progress pending pending")
	s.write("go", "")
	s.tasksAre("done done blocked")
	s.given("api", scripted.Prompted, 2)
	s.try("status", "boss").exits(3)
	s.run("log", "--type", "task_scheduled").prints(string(first), "dispatch", "settle")
}

func TestTheBacklogGoesOnOnceItsCutOffTaskIsAnswered(t *testing.T) {
	s := start(t)
	s.enter("api")
	s.run("link", ".")
	s.addTask("api", "cut off", "<<hang:never>>")
	s.addTask("api", "next", done)
	s.run("tasks", "run", "--worker-model", "scripted")
	s.given("api", scripted.Prompted, 1)
	s.reboot("api")
	s.run("continue", "--detach")
	s.chooses(s.waitsFor(attention.Question, "when its team stopped"), "Mark it done")
	s.tasksAre("done done")
}

func TestATurnThatEndsOnAFullDiskIsSettledOnceThereIsRoom(t *testing.T) {
	s := start(t)
	s.mount()
	s.boss()
	s.addTask("api", "first", "<<hang:../go>>"+done)
	s.addTask("api", "second", done)
	s.run("tasks", "run")
	s.given("api", scripted.Prompted, 1)
	w := s.attach(desk, "boss")
	s.shell("dd if=/dev/zero of=" + s.home.Path("filler") + " bs=1k || true")
	s.write("go", "")
	w.sees("tries again")
	s.must(os.Remove(s.home.Path("filler")))
	s.tasksAre("done done")
	s.given("api", scripted.Prompted, 2)
}

func TestAHandoverOutlivesTheServer(t *testing.T) {
	s := start(t)
	s.boss()
	s.run("send", "api", "--wait", "<<say:the port is 8123>>")
	s.run("restart")
	s.collar("other", "base = 'scripted'\n")
	s.run("model-workers", "other")
	s.holds("the new brief", s.given("api", scripted.Briefed, 2)[1], "the port is 8123")
}

// finishedTasks writes a tasks.json of done tasks, old-00000 and on, each with a description of a size.
func (s *session) finishedTasks(count, size int) {
	tasks := make(backlog.List, count)
	for i := range tasks {
		id := fmt.Sprintf("old-%05d", i)
		tasks[i] = backlog.Task{ID: agents.TaskID(id), Project: "api", Title: id, Description: strings.Repeat("x", size), Status: backlog.Done}
	}
	text, err := json.Marshal(tasks)
	s.must(err)
	s.write(s.home.Path(backlog.FileName), `{"tasks":`+string(text)+"}")
}

func TestFinishedTasksLeaveTheFileAndCanStillBeListedAndChanged(t *testing.T) {
	s := start(t)
	s.finishedTasks(300, 10)
	s.boss()
	s.addTask("api", "new", done, "--after", "old-00003")
	equal(t, "the tasks in the file", strings.Count(s.read(s.home.Path(backlog.FileName)), `"title"`), 101)
	equal(t, "the listed tasks", len(s.tasks()), 301)
	s.run("tasks", "rm", "old-00001")
	s.run("tasks", "edit", "old-00002", "--status", "pending", "--description", done)
	s.run("tasks", "run")
	s.tasksAre(strings.TrimSpace(strings.Repeat("done ", 300)))
	s.holds("the prompts", strings.Join(s.given("api", scripted.Prompted, 2), ""), "old-00002", "new")
	s.run("down", "main")
	equal(t, "the deleted task's place", s.tasks().Index("old-00001"), -1)
}

// sizeOf counts a file with several names once.
func sizeOf(dir string) (size int64) {
	var seen []fs.FileInfo
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			size, seen = size+info.Size(), append(seen, info)
		}
		return nil
	})
	return size
}

func TestALargeUntrackedFileIsNotCopiedForEachTask(t *testing.T) {
	const size = 40 << 20
	s := start(t)
	s.noFollowUps()
	s.boss()
	s.shell(fmt.Sprintf("head -c %d /dev/urandom > whole; mv whole api/data.bin", size)) // half of it would be a small file to the worker's first snapshot
	for i := range 4 {
		s.addTask("api", strconv.Itoa(i), "<<sh:echo more | tee -a data.bin>><<say:Changed: data.bin\nStatus: DONE>>")
	}
	s.run("tasks", "run")
	s.tasksAre("done done done done")
	s.until("one copy at most", func() (any, bool) { // a new copy is whole before the one that it replaces goes
		stored := sizeOf(s.home.Path()) + sizeOf(s.path("api/.git"))
		return fmt.Sprint(stored>>20, " MiB"), stored <= size*3/2
	})
}

// BenchmarkANewTask is the server's CPU time for one task, from its adding to its verdict, beside few finished tasks and many.
func BenchmarkANewTask(b *testing.B) {
	for _, finished := range []int{200, 20_000} {
		b.Run(strconv.Itoa(finished), func(b *testing.B) {
			s := startIn(b, b.TempDir())
			s.finishedTasks(finished, 3000)
			s.boss()
			s.run("restart") // so that the figures leave out the one archiving
			pid := s.info().PID
			before := s.cpuMilliseconds(pid)
			for i := 0; b.Loop(); i++ {
				s.run("tasks", "run", string(s.addTask("api", strconv.Itoa(i), done)))
				s.given("boss", scripted.Prompted, i+1)
				s.wait("boss", agents.Idle)
			}
			b.ReportMetric((s.cpuMilliseconds(pid)-before)/float64(b.N), "server-cpu-ms/op")
			b.ReportMetric(float64(s.info().HeapBytes)/(1<<20), "heap-MiB")
			equal(s, "the listed tasks", len(s.tasks()), finished+b.N)
		})
	}
}

func (s *session) cpuMilliseconds(pid int) float64 {
	const userTime, systemTime, tick = 13, 14, 10
	fields := strings.Fields(s.read(fmt.Sprintf("/proc/%d/stat", pid)))
	if len(fields) == 0 {
		s.Skip("this needs Linux's /proc")
	}
	user, _ := strconv.Atoi(fields[userTime])
	system, _ := strconv.Atoi(fields[systemTime])
	return float64(user+system) * tick
}
