package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/scripted"
	"ggboss/config"
)

// patience is how long any condition gets. Nothing waits it out unless it fails.
const patience = 2 * time.Minute

// binary is the program under test, and tools a PATH with no agent CLI on it.
var binary, tools string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ggboss-e2e")
	if err == nil {
		err = build(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// compile builds ggboss, with the race detector if the tests have it.
func compile(path string, flags ...string) error {
	args := append([]string{"build", "-o", path}, flags...)
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "../..")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func build(dir string) error {
	binary, tools = filepath.Join(dir, "ggboss"), dir
	if err := compile(binary); err != nil {
		return err
	}
	for name := range strings.FieldsSeq("sh bash git cat seq sleep stty env touch ls grep head tail tee wc od rm mkdir mv cp dd tr true false basename sed uname dirname") {
		if path, err := exec.LookPath(name); err != nil {
			return err
		} else if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.Chmod(dir, 0o755)
}

// session is one user, with a home of their own.
type session struct {
	testing.TB
	root, dir string
	home      config.Home
	env       config.Environment
	program   string
	// user, if set, is who the commands run as.
	user *syscall.Credential
}

func start(t *testing.T) *session {
	t.Helper()
	t.Parallel()
	return startIn(t, t.TempDir())
}

func startIn(t testing.TB, root string) *session {
	t.Helper()
	root, _ = filepath.EvalSymlinks(root)
	s := &session{TB: t, root: root, dir: filepath.Join(root, "work"), home: config.Home(filepath.Join(root, "home", ".gg", "boss")), program: binary}
	s.env = config.Environment{
		"HOME=" + filepath.Join(root, "home"), "PATH=" + tools, "SHELL=" + filepath.Join(tools, "sh"), "PS1=$ ", "TMPDIR=" + filepath.Join(root, "tmp"),
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", scripted.LogVar + "=" + filepath.Join(root, "tmp"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "tmp", "race"),
	}
	s.write("../tmp/.keep", "")
	s.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n")
	s.write(".keep", "")
	t.Cleanup(s.end)
	return s
}

// end stops every team, and fails the test for any panic or race in one.
func (s *session) end() {
	if s.Failed() {
		log := s.read(s.home.Path("debug.log"))
		s.Logf("roster:\n%s\nthe end of debug.log:\n%s", s.try("roster").stdout, log[max(len(log)-1500, 0):])
		var roster agentcmd.AgentList
		_ = json.Unmarshal([]byte(s.try("roster", "--json").stdout), &roster)
		for _, agent := range roster[:min(len(roster), 4)] {
			s.Logf("%s:\n%s", agent.Name, strings.TrimSpace(s.try("capture", string(agent.Name)).stdout))
		}
	}
	teams, _ := s.home.Teams()
	for _, team := range teams {
		s.try("down", team.Name)
	}
	if log, _ := os.ReadFile(s.home.Path("debug.log")); bytes.Contains(log, []byte("goroutine ")) {
		s.Errorf("debug.log:\n%s", log)
	}
	races, _ := filepath.Glob(filepath.Join(s.root, "tmp", "race.*"))
	for _, path := range races {
		s.Error(s.read(path))
	}
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) path(name string) string { return config.Resolve(s.dir, name) }

func (s *session) write(name, text string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o755))
}

// read returns "" for a file that is not there.
func (s *session) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

func (s *session) exists(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *session) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, s.env, &syscall.SysProcAttr{Credential: s.user}
	return cmd
}

// shell runs a script and returns its output.
func (s *session) shell(script string) string {
	s.Helper()
	output, err := s.command(context.Background(), "/bin/sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// repos makes git repositories with one commit each.
func (s *session) repos(names ...string) {
	s.Helper()
	for _, name := range names {
		s.write(name+"/README.md", "# "+name+"\n")
		s.shell("cd '" + name + "' && git init -q && git add . && git commit -qm Start")
	}
}

type outcome struct {
	*session
	args           []string
	stdout, stderr string
	exit           int
}

func (s *session) pipe(stdin string, args ...string) outcome {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := s.command(ctx, s.program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return outcome{s, args, "", err.Error(), -1}
	}
	return outcome{s, args, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// try runs ggboss, however that ends.
func (s *session) try(args ...string) outcome { return s.pipe("", args...) }

// run runs ggboss, which must succeed.
func (s *session) run(args ...string) outcome {
	s.Helper()
	return s.try(args...).exits(0)
}

func (o outcome) exits(code int) outcome {
	o.Helper()
	if o.exit != code {
		o.Fatalf("ggboss %.200q exits %d, want %d\n%.2000s%s", o.args, o.exit, code, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) prints(parts ...string) outcome {
	o.Helper()
	o.holds(fmt.Sprintf("the output of ggboss %.200q", o.args), o.stdout+o.stderr, parts...)
	return o
}

func (s *session) holds(what, text string, parts ...string) {
	s.Helper()
	if !holdsAll(text, parts) {
		s.Fatalf("%s lacks some of %.300q:\n%.4000s", what, parts, text)
	}
}

func holdsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func decode[T any](o outcome) (value T) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &value); err != nil {
		o.Fatalf("ggboss %q: %v\n%s%s", o.args, err, o.stdout, o.stderr)
	}
	return value
}

// until polls a condition that no event announces. It returns what it saw, and
// whether that will do.
func (s *session) until(what string, look func() (seen any, ok bool)) {
	s.Helper()
	deadline, poll := time.After(patience), time.NewTicker(10*time.Millisecond)
	defer poll.Stop()
	for {
		seen, ok := look()
		if ok {
			return
		}
		select {
		case <-poll.C:
		case <-deadline:
			s.Fatalf("gave up waiting for %s; last seen:\n%v", what, seen)
		}
	}
}

func (s *session) untilPrints(args []string, parts ...string) {
	s.Helper()
	s.until(fmt.Sprintf("%q from ggboss %q", parts, args), func() (any, bool) {
		o := s.try(args...)
		return o.stdout + o.stderr, holdsAll(o.stdout, parts)
	})
}

// shows waits for text in a pane or its history.
func (s *session) shows(name string, parts ...string) {
	s.Helper()
	s.untilPrints([]string{"capture", name, "500"}, parts...)
}

func (s *session) untilFile(name string, parts ...string) {
	s.Helper()
	s.until(fmt.Sprintf("%q in %s", parts, name), func() (any, bool) {
		return fmt.Sprintf("%.500q", s.read(name)), s.exists(name) && holdsAll(s.read(name), parts)
	})
}

func (s *session) wait(name string, state agents.State) {
	s.Helper()
	s.run("wait", name, "--state", string(state), "--timeout", patience.String())
}

func (s *session) status(name string) agentcmd.AgentStatus {
	s.Helper()
	return decode[agentcmd.AgentStatus](s.run("status", name, "--json"))
}

// hitch starts a scripted agent, with flags of its own.
func (s *session) hitch(name string, flags ...string) {
	s.Helper()
	s.run(append([]string{"hitch", name, "-c", "scripted", "--"}, flags...)...)
}

// script starts a shell script in a pane.
func (s *session) script(name, script string, flags ...string) {
	s.Helper()
	s.run(slices.Concat([]string{"hitch", name}, flags, []string{"--", "sh", "-c", script})...)
}

// send returns the receipt, which must be the one wanted.
func (s *session) send(want agents.Receipt, args ...string) agentcmd.Sent {
	s.Helper()
	sent := decode[agentcmd.Sent](s.try(append([]string{"send", "--json"}, args...)...))
	if sent.Receipt != want {
		s.Fatalf("send %.100q: %+v, want %s", args, sent, want)
	}
	return sent
}

// records returns what a scripted agent has been given, of one kind.
func (s *session) records(name string, kind scripted.RecordKind) []string {
	var texts []string
	for line := range strings.Lines(s.read(filepath.Join(s.root, "tmp", name+".jsonl"))) {
		var record scripted.Record
		if json.Unmarshal([]byte(line), &record) == nil && record.Kind == kind {
			texts = append(texts, record.Text)
		}
	}
	return texts
}

// given waits until a scripted agent has n records of a kind, and returns them.
func (s *session) given(name string, kind scripted.RecordKind, n int) (texts []string) {
	s.Helper()
	s.until(fmt.Sprintf("%d of %s for %s", n, kind, name), func() (any, bool) {
		texts = s.records(name, kind)
		return fmt.Sprintf("%.300q", texts), len(texts) >= n
	})
	if len(texts) > n {
		s.Fatalf("%s has %d of %s, want %d: %.300q", name, len(texts), kind, n, texts)
	}
	return texts
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %.600q, want %.600q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
