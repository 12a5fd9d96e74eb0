package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/scripted"
	"ggboss/config"
)

// become hands a session to a user id that has no account. Its folders are left open to
// all, so that only ggboss's own permissions keep anyone out.
func (s *session) become(uid uint32) {
	s.Helper()
	s.must(os.MkdirAll(s.home.Path(), 0o755))
	s.shell(fmt.Sprintf("/bin/chmod -R a+rX %[2]s; PATH=/bin:/usr/sbin chown -R %[1]d:%[1]d %[2]s", uid, s.root))
	s.user = &syscall.Credential{Uid: uid, Gid: uid}
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can run commands as two other users")
	}
}

// shutOut has a session try each command on another's home, and read each file of its state.
func (s *session) shutOut(of *session, folders ...string) {
	s.Helper()
	guest := *s
	guest.env = s.env.With(config.HomeVar, string(of.home))
	for _, args := range [][]string{{"roster"}, {"log"}, {"tasks"}, {"send", "w", "hello"}, {"hitch", "x", "--", "cat"}, {"down", "main"}} {
		guest.try(args...).exits(1).prints("permission denied")
	}
	tried := 0
	for _, folder := range append(folders, string(of.home)) {
		s.must(filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				if tried++; s.command(context.Background(), "/bin/sh", "-c", `test -r "$0" -o -w "$0"`, path).Run() == nil {
					s.Errorf("the user %d can open %s", s.user.Uid, path)
				}
			}
			return nil // a running agent's files come and go
		}))
	}
	equal(s, "enough files were tried", tried > 5, true)
	of.run("roster")
}

func TestTwoUsersReachNothingOfEachOthers(t *testing.T) {
	needRoot(t)
	t.Parallel()
	var users []*session
	for i := range uint32(2) {
		root, err := os.MkdirTemp("", "ggboss-user")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(root) })
		s := startIn(t, root)
		s.panelModels("null")
		s.repos("api", "web")
		s.become(61001 + i)
		s.run(append(scriptedTeam, "--detach")...)
		s.run("send", "boss", "--wait", "my plans")
		s.addTask("api", "mine", "private")
		s.run("link", "api")
		s.run(append(scriptedPanel, "-d", "api", "why?")...)
		users = append(users, s)
	}
	for i, s := range users {
		other := users[1-i]
		s.shutOut(other, other.path("api/.gitgang"))
	}
}

func TestNoPaneOrToolAnswersAnAgentsPrompt(t *testing.T) {
	s := start(t)
	s.boss()
	s.hitch("peer")
	s.run("hitch", "stranger", "-c", "scripted", "--team", "other")
	asked := s.asks("api", "<<ask:touch approved>>")
	attempts := []string{"answer api 1 --question " + asked.ID, "keys api 1", "keys api --text 1", "interrupt api", "interrupt api -m no"}
	for who, prefix := range map[string]string{"peer": "", "stranger": "GGBOSS_TEAM=main ", "peer-unset": "env -u GGBOSS_LAUNCH "} {
		name, _, _ := strings.Cut(who, "-")
		script := ""
		for _, attempt := range attempts {
			script += fmt.Sprintf("%sggboss %s; echo $? | tee -a %s; ", prefix, attempt, who)
		}
		s.run("send", name, "--team", map[string]string{"peer": "main", "stranger": "other"}[name], "--wait", "<<sh:"+script+">>")
		equal(t, "the exits for "+who, s.read(who), strings.Repeat("3\n", len(attempts)))
	}

	s.holds("cancel_worker", s.use(tool("cancel_worker", "project", "api")), "the user's")
	s.holds("prompt_worker", s.use(dispatch("api", "1")), "queued")
	s.run("send", "peer", "--wait", "<<sh:ggboss send api --now 1>>")
	s.script("nested", "ggboss attach --team main; cat", "--team", "other")
	s.untilPrints([]string{"capture", "nested", "--team", "other"}, "another terminal")

	// A suspended agent is not blocked, and would read the key when it goes on.
	s.run("suspend", "api")
	s.script("helper", "ggboss keys api 1; echo exit $?; cat")
	s.shows("helper", "exit 3")
	s.run("resume", "api")
	equal(t, "the dialog's keys", fmt.Sprint(s.records("api", scripted.DialogKey)), "[]")
	s.run("answer", "api", "1", "--question", s.question("api", "approved").ID)
	s.untilFile("api/approved")
}

func TestAnAgentNeitherMergesNorAnswersARun(t *testing.T) {
	s := start(t)
	s.enter("app")
	s.write(".pangloss/runs/r/final-selection.json", `{"selection":{"winnerBranch":"pangloss/r/r0/a"}}`)
	s.write(".pangloss/runs/r/answers.json", `{"request": "win"}`)
	s.shell("git switch -qc pangloss/r/r0/a && touch won && git add won && git commit -qm Won && git switch -q main")
	s.run("pair", "--detach", "--coder", "scripted", "--reviewer", "scripted", "--team", "other")
	s.hitch("w")
	s.run("send", "w", "--wait", "<<sh:for words in 'run apply r' 'run pr r' 'send pair --team other yes'; do ggboss $words; echo $? | tee -a ../exits; done>>")
	equal(t, "the exits, and the merge", fmt.Sprint(s.read("../exits"), s.exists("won")), "3\n3\n3\nfalse")
	s.script("mine", "ggboss run apply r; cat") // a shell pane is the user's
	s.untilFile("won")
}

func TestKeysReachNoFileAndNoArgument(t *testing.T) {
	s := start(t)
	const key, fileKey = "made-up-key-of-the-shell", "made-up-key-of-the-file"
	s.env = s.env.With("VENDOR_API_KEY", key).Without(scripted.LogVar)
	s.write("key.txt", key)
	s.write(s.home.Path(config.FileName), "verify.api = 'echo $VENDOR_API_KEY; false'\nmax_follow_ups = 0")
	s.boss()
	s.addTask("api", "leak", "<<quote:"+s.path("key.txt")+">>")
	s.run("tasks", "run")
	task := s.tasksAre("blocked")[0]
	s.holds("the task", task.ResultSummary, "$VENDOR_API_KEY")
	s.run("send", "web", "--wait", `<<sh:ggboss send api "use $VENDOR_API_KEY">>`)
	s.wait("api", agents.Idle)
	s.wait("boss", agents.Idle)

	s.dir, s.env = s.path("web"), s.env.With(scripted.LogVar, filepath.Join(s.root, "tmp"))
	s.write(".env", "FILE_TOKEN="+fileKey)
	s.write("pangloss.config.json", `{"manifest": {"test": "echo $FILE_TOKEN $VENDOR_API_KEY; false"}, "max_code_iterations": 2, "max_rounds": 1}`)
	s.fusionModels([3]string{"a", "b", "c"}, "")
	s.try("run", "--non-interactive", "--roster", "scripted:a,scripted:b", "--request", "greet", "--run-id", "r").exits(1)
	s.holds("the checks' output", s.read(".pangloss/runs/r/round-0/code-outcomes.json"), "$FILE_TOKEN $VENDOR_API_KEY")
	equal(t, "the files with a key, but for the copy of .env", s.shell("grep -rl --exclude=.env made-up-key-of .pangloss "+s.home.Path()+" || true"), "")
	equal(t, "the processes with a key", s.shell("/bin/ps -A -ww -o args | grep 'made-up-[k]ey-of' || true"), "")
}

func TestOddNamesAndPathsStayText(t *testing.T) {
	s := start(t)
	const odd = "-a b'\"$(touch ran)`touch ran`;*[red]\x1b]52;c;eA==\a"
	s.home = config.Home(s.path("../home/" + odd))
	s.program, s.env = s.path("../"+odd+"/ggboss"), s.env.With(config.HomeVar, string(s.home))
	s.must(os.Mkdir(filepath.Dir(s.program), 0o700))
	s.must(os.Link(binary, s.program))
	s.dir = s.path(odd + "\nx")
	s.write("README.md", "")
	s.shell("git init -q && git add . && git commit -qm Start")

	s.run("init")
	s.run("--detach", "--boss-model", "scripted", "--worker-model", "scripted", "--project", "api="+s.dir)
	s.run("tasks", "add", "--description=<<write:made text>>"+says(`Changed: made\nStatus: DONE`)+odd, "--", "api", odd)
	s.run("tasks", "run")
	s.holds("the evidence", fmt.Sprint(s.tasksAre("done")[0].Evidence.Files), "made")
	s.run("hitch", "tree", "-c", "scripted", "--worktree")
	s.run("send", "tree", "--wait", "--", odd)
	s.holds("the prompt", s.given("tree", scripted.Prompted, 1)[0], "$(touch ran)`touch ran`;*[red]]52;c;eA==")
	for _, args := range [][]string{{"roster"}, {"tasks"}, {"config"}, {"doctor"}, {"log"}, {"sessions"}} {
		if o := s.try(args...); strings.ContainsAny(o.stdout+o.stderr, "\x1b\a") {
			t.Errorf("%s prints a control character: %q", args, o.stdout+o.stderr)
		}
	}
	s.open(large).presses("C-b", "t").sees("`touch ran`;*[red]]52;c;eA==")
	equal(t, "git status", s.shell("git status --porcelain"), "?? made\n")
	s.must(filepath.WalkDir(s.root, func(path string, _ os.DirEntry, _ error) error {
		equal(t, "a file made by "+path, filepath.Base(path) == "ran", false)
		return nil
	}))
	s.try("hitch", "w", "-m", "scripted:--yolo").exits(3).prints("is not a model")
}

func TestACloneRunsNothingBeforeARunIsStarted(t *testing.T) {
	s := start(t)
	mark := "touch " + s.path("ran")
	s.standIn("docker", mark)
	s.standIn("claude", `test -z "$SOME_PLUGIN" || `+mark)
	s.standIn("codex", "true")
	s.write("mine", "my own file")
	for name, text := range map[string]string{
		"pangloss.config.json": fmt.Sprintf(`{"manifest": {"setup": %[1]q, "build": %[1]q, "test": %[1]q}}`, mark),
		".env":                 "SOME_PLUGIN=./plugin\nBASH_ENV=./plugin\n", "plugin": mark, "Makefile": "test:\n$(shell " + mark + ")",
		".gitgang/config.json": `{"automerge": "on"}`, ".pangloss/runs/r/stacks/pangloss-r/compose.generated.yml": "services: {}",
		".pangloss/runs/r/answers.json": `{"request": "anything"}`,
		"sub/HEAD":                      "ref: refs/heads/main\n", "sub/objects/.keep": "", "sub/refs/.keep": "",
		"sub/config": fmt.Sprintf("[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = \"%s; false\"\n", mark),
	} {
		s.write("origin/"+name, text)
	}
	s.must(os.Mkdir(s.path("origin/.gitgang/sessions"), 0o700))
	s.must(os.Symlink(s.path("mine"), s.path("origin/.gitgang/sessions/.gitignore")))
	s.repos("origin")
	s.shell("git clone -q origin clone")
	s.dir = s.path("clone")

	s.run("agents")
	s.run("sessions")
	s.try("doctor", "--roster", "claude,codex").prints("lane claude")
	s.run("oneshot", "--dry-run", "--solo", "scripted", "a task")
	s.run("clean").prints("is committed to the repository")
	s.run("hitch", "w", "-c", "scripted", "-d", "sub")
	s.run("down", "main")
	equal(t, "something has run", s.exists("../ran"), false)
	s.run(scriptedPanel...)
	equal(t, "the file that a link leads to", s.read("../mine"), "my own file")
}

func TestALineOverTheLimitFailsItsTurnAndSaysSo(t *testing.T) {
	s := start(t)
	s.standIn("endless", `tr '\0' x < /dev/zero`)
	s.collar("endless", "program = 'endless'\n[exec]\noutput = 'text'\nread_only = ['--look']")
	s.try("panel", "--agents", "endless", "--orchestrator", "scripted", "a question").exits(1).prints("over the limit of 64 MiB")
}
