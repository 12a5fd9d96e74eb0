package e2e

import (
	"os"
	"strings"
	"testing"

	"ggboss/agents"
)

// bossOver starts a scripted boss over some projects, with nobody attached.
func (s *session) bossOver(args ...string) {
	s.Helper()
	s.run(append([]string{"--boss-model", "scripted", "--worker-model", "scripted", "--detach"}, args...)...)
	s.wait("boss", agents.Idle)
}

func TestATaskBelongsToItsFolder(t *testing.T) {
	s := start(t)
	s.repos("one/api", "two/api")
	s.bossOver("-p", "one/api")
	theirs := s.addTask("api", "invoice", "<<write:for-one x>>"+done)
	s.run("down", "main")

	s.bossOver("-p", "two/api")
	s.addTask("api", "invoice", "<<write:for-two x>>"+done)
	s.use(dispatch("api", "Anything. "+done)) // which sets the project going
	s.tasksAre("pending done")
	s.try("tasks", "run", string(theirs)).exits(3).prints(s.path("one/api"))
	s.run("tasks", "run").prints("not started", s.path("one/api"))
	s.holds("the notes", s.tasksAre("pending done")[0].Notes, s.path("one/api"))
	s.wait("boss", agents.Idle)
	equal(t, "the boss's pending tasks", s.use(tool("list_tasks", "status", "pending")), "There are no such tasks.")
	s.holds("a follow-up", s.use(tool("prompt_worker", "project", "api", "message", "x", "task", string(theirs))), "belongs to")
	s.run("down", "main")

	s.must(os.Symlink("one/api", s.path("shortcut")))
	s.bossOver("-p", "billing=shortcut")
	s.run("tasks", "run")
	s.tasksAre("done done")
	equal(t, "the files", s.shell("ls */api/for-*"), "one/api/for-one\ntwo/api/for-two\n")
}

func TestATaskWrittenByHandFindsItsProjectOrSaysWhyNot(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("tasks.json"), `{"tasks": [
		{"project": "Api", "title": "cased", "description": "`+done+`"},
		{"id": "abcdef", "project": "apo", "title": "misspelt", "description": "`+done+`"}]}`)
	s.boss()
	s.run("tasks", "run").prints(`no project "apo"`)
	s.holds("the notes", s.tasksAre("done pending")[1].Notes, `no project "apo"`)
	s.run("tasks", "edit", "abcdef", "--project", "api")

	path := s.home.Path("tasks.json")
	before, after, _ := strings.Cut(s.read(path), `"abcdef"`)
	s.write(path, before+`"abcdef"`+strings.Replace(after, `"api"`, `"web"`, 1))
	s.run("tasks", "run", "abcdef")
	equal(t, "the folder of a task moved by hand", s.tasksAre("done done")[1].BoundTo.Dir, s.path("web"))
}
