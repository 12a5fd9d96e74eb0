package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/doctor"
	"ggboss/app/command/runcmd"
	"ggboss/app/scripted"
)

func (s *session) collar(name, text string) { s.write(s.home.Path("collars", name+".toml"), text) }

// install puts a shell script on the PATH.
func (s *session) install(name, script string) {
	s.write("../bin/"+name, "#!/bin/sh\n"+script+"\n")
	s.env = s.env.With("PATH", s.path("../bin")+":"+tools)
}

// check runs collar check, which must leave no team or file behind. verdicts are in the probes' order.
func (s *session) check(exit int, verdicts string, args ...string) doctor.Checked {
	s.Helper()
	o := s.try(append([]string{"collar", "check", "--json"}, args...)...).exits(exit)
	checked := decode[doctor.Checked](o)
	var names, got []string
	for _, probe := range checked.Probes {
		names, got = append(names, probe.Name), append(got, string(probe.Status))
	}
	equal(s, "the probes", strings.Join(names, " "), "launch trust-prompt hook-fires composer-detect submit turn-boundary")
	if strings.Join(got, " ") != verdicts {
		s.Fatalf("want %s:\n%s", verdicts, checked.Text())
	}
	s.leftNothing()
	return checked
}

func (s *session) leftNothing() {
	s.Helper()
	homes, _ := filepath.Glob(s.path("../tmp/ggboss-check*"))
	equal(s, "private homes", len(homes), 0)
	equal(s, "a team or a log in the user's home", s.exists(s.home.Path("teams")) || s.exists(s.home.Path("debug.log")), false)
}

// gone checks that the processes whose ids a stand-in has written down have ended.
func (s *session) gone(file string) {
	s.Helper()
	pids := strings.Fields(s.read(file))
	equal(s, "there are process ids", len(pids) > 0, true)
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		s.until("the end of process "+text, func() (any, bool) { return s.hasEnded(pid) })
	}
}

// hasEnded is also true of a process that its parent has yet to collect.
func (s *session) hasEnded(pid int) (stat string, hasEnded bool) {
	stat = s.read("/proc/" + strconv.Itoa(pid) + "/stat")
	return stat, syscall.Kill(pid, 0) != nil || strings.Contains(stat, ") Z ") || strings.Contains(stat, ") X ")
}

func TestCollarListShowsEachCollarAndWhereOneIsBroken(t *testing.T) {
	s := start(t)
	s.install("ggcoder", "")
	s.collar("mine", "base = \"scripted\"\n")
	s.collar("codex", "program = \"sh\"\n")
	s.collar("broken", "program = \"sh\"\n[pane]\ncolour = 1\n")
	rows := map[string]doctor.CollarInfo{}
	for _, row := range decode[doctor.Collars](s.run("collar", "list", "--json")) {
		rows[row.Name] = row
	}
	file := func(name string) string { return s.home.Path("collars", name+".toml") }
	for _, want := range []doctor.CollarInfo{
		{Name: "claude", Pane: true, Messages: true, Boss: true, BuiltIn: true, Hint: "claude is not installed; run npm install -g @anthropic-ai/claude-code"},
		{Name: "codex", Installed: true, Pane: true, Messages: true, Boss: true, BuiltIn: true, File: file("codex")},
		{Name: "ggcoder", Installed: true, Pane: true, Boss: true, BuiltIn: true, Untried: true},
		{Name: "mine", Installed: true, Pane: true, Messages: true, Boss: true, File: file("mine")},
		{Name: "broken", File: file("broken"), Error: file("broken") + " line 3: there is no setting pane.colour"},
	} {
		equal(t, "the row", rows[want.Name], want)
	}
	text := s.run("collar", "list").prints("not installed", "pane (no messages), boss", "built in, untried", "broken.toml line 3").stdout
	equal(t, "the hidden collar is listed", strings.Contains(text, "scripted"), false)
	s.leftNothing()
}

func TestModelsAsksTheCLIOrOpenRouter(t *testing.T) {
	s := start(t)
	answers := map[string]string{
		"/v1/models":   `{"data":[{"id":"z/last","name":"A Coder"},{"id":"a/coder","name":"First\u001b[31m"},{"id":"m/other","name":"Other"}]}`,
		"/html/models": "<html>",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	serve := func(path string) { s.env = s.env.With("OPENROUTER_BASE_URL", server.URL+path) }
	serve("/v1/")
	equal(t, "the models", len(decode[runcmd.ModelList](s.run("models", "--json"))), 3)
	filtered := s.run("models", "--filter", "CODER").stdout
	if !strings.HasPrefix(filtered, "a/coder  First") || !strings.HasSuffix(filtered, "\nz/last   A Coder\n") || strings.Contains(filtered, "\x1b") || strings.Contains(filtered, "other") {
		t.Errorf("the filtered list is %q", filtered)
	}
	equal(t, "no match", s.run("models", "-f", "nothing", "--json").stdout, "[]\n")
	serve("/html")
	s.try("models").exits(1).prints("no list of models")
	serve("/down")
	s.try("models").exits(1).prints("503")

	s.install("mycli", `test "$1" = models && echo '{"all":[{"id":"big"},{"id":"small"}]}'`)
	s.collar("mine", "program = \"mycli\"\n[pane]\n[models]\nlist = [\"models\"]\npath = \"all.#.id\"\nknown = [\"small\", \"old\"]\n")
	equal(t, "the CLI's models", s.run("models", "-c", "mine").stdout, "big\nsmall\nold\n")
	s.try("models", "-c", "claude").exits(1).prints("not installed")
	s.try("models", "-c", "nosuch").exits(3).prints("no collar")
	s.leftNothing()
}

func TestCollarCheckPassesAWorkingCollarAndEndsItsProcesses(t *testing.T) {
	s := start(t)
	s.install("mycli", "sleep 600 & echo $! $$ $PPID > pids; exec "+binary+` "$@"`)
	s.collar("mine", "base = \"scripted\"\nprogram = \"mycli\"\n")
	s.write("sub/.keep", "")
	s.check(0, "PASS UNKNOWN PASS PASS PASS PASS", "mine", "-d", "sub", "-m", "small")
	s.holds("the launch", s.given("probe", scripted.Launched, 1)[0], "--model small")
	s.given("probe", scripted.Prompted, 1)
	s.gone("sub/pids")
	s.run("collar", "check", "scripted").prints("PASS     submit")
}

func TestCollarCheckLeavesATrustPromptUnanswered(t *testing.T) {
	s := start(t)
	s.collar("mine", "base = \"scripted\"\n[pane]\nargs = [\"scripted-agent\", \"--trust\", \"--hook\", \"{hook}\"]\n")
	checked := s.check(4, "PASS PASS UNKNOWN UNKNOWN UNKNOWN UNKNOWN", "mine")
	s.holds("the screen", strings.Join(checked.Screen, "\n"), "Do you trust this folder?")
	s.given("probe", scripted.Launched, 1)
	equal(t, "keys given to the dialog", len(s.records("probe", scripted.DialogKey)), 0)
}

func TestCollarCheckNamesThePartThatIsWrong(t *testing.T) {
	for name, test := range map[string]struct {
		collar, verdicts, says, timeout string
		exit                            int
	}{
		"no program":  {`program = "nosuch"`, "FAIL UNKNOWN UNKNOWN UNKNOWN UNKNOWN UNKNOWN", "nosuch is not on the PATH", "1m", 1},
		"a bad flag":  {`pane.args = ["scripted-agent", "--nosuch"]`, "FAIL UNKNOWN UNKNOWN UNKNOWN UNKNOWN UNKNOWN", "--nosuch", "1m", 1},
		"composer":    {"pane.composer.prompt = '^never'\npane.args = [\"scripted-agent\"]", "PASS UNKNOWN UNKNOWN FAIL UNKNOWN UNKNOWN", "pane.composer", "3s", 1},
		"placeholder": {"pane.composer.prompt = '^'", "PASS UNKNOWN PASS FAIL UNKNOWN UNKNOWN", `reads as the draft ">`, "1m", 1},
		"no hooks":    {`pane.args = ["scripted-agent", "--hook", "true"]`, "PASS UNKNOWN FAIL PASS FAIL UNKNOWN", "no hook reached", "1m", 1},
		"no answer":   {`hooks.events.Stop = { means = "stop", text = "nosuch" }`, "PASS UNKNOWN PASS PASS PASS FAIL", "no answer was read", "1m", 1},
		"no receipts": {`hooks.events.Prompt = { means = "session" }`, "PASS UNKNOWN PASS PASS UNKNOWN UNKNOWN", "unverified", "1m", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.collar("mine", "base = \"scripted\"\n"+test.collar+"\n")
			s.holds("the report", s.check(test.exit, test.verdicts, "mine", "--timeout", test.timeout).Text(), test.says)
		})
	}
}

func TestCollarCheckRefusesWhatItCannotProbe(t *testing.T) {
	s := start(t)
	s.collar("broken", "program = \"sh\"\n[pane]\ncolour = 1\n")
	s.collar("headless", "program = \"sh\"\n[headless]\nprotocol = \"acp\"\n")
	s.try("collar", "check", "nosuch").exits(3).prints("no collar")
	s.try("collar", "check", "broken").exits(3).prints("line 3")
	s.try("collar", "check", "headless").exits(3).prints("nothing to probe")
	s.leftNothing()
}

func TestCollarCheckCleansUpWhenInterrupted(t *testing.T) {
	s := start(t)
	s.install("mycli", "echo $$ $PPID > pids; exec sleep 600")
	s.collar("mine", "base = \"scripted\"\nprogram = \"mycli\"\n")
	cmd := s.command(context.Background(), binary, "collar", "check", "mine")
	s.must(cmd.Start())
	s.untilFile("pids", "\n")
	s.must(cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	equal(t, "the exit", cmd.ProcessState.ExitCode(), 1)
	s.leftNothing()
	s.gone("pids")
}

func TestAPaneWithNoComposerIsOnlyTheUsersToTypeIn(t *testing.T) {
	s := start(t)
	s.install("cursor-agent", `echo "launched with $*"; exec cat > typed`)
	s.try("hitch", "w", "-m", "cursor:big", "--yolo").exits(4).prints("type in its pane")
	s.shows("w", "launched with --model big --force")
	equal(t, "the state", s.status("w").State, agents.Unknown)
	equal(t, "the reason", s.send(agents.Queued, "w", "--now", "held").Reason, "it is unknown")
	s.run("keys", "w", "--text", "by hand")
	s.run("keys", "w", "Enter")
	s.untilFile("typed", "\n")
	equal(t, "what was typed", s.read("typed"), "by hand\n")
}

func TestGgcoderAloneIsEnoughToStartTheBoss(t *testing.T) {
	s := start(t)
	s.install("ggcoder", `test "$*" = acp || { printf '%s\n' '{"type":"tool_call_start","toolCallId":"1","name":"bash","args":{"command":"make"}}' \
'{"type":"tool_call_end","toolCallId":"1","result":"built"}' '{"type":"text_delta","text":"ran with '"$1"'"}' '{"type":"agent_done"}'; exit; }
cat .gg/mcp.json > "$TMPDIR/mcp.json"; exec `+binary+" scripted-agent --acp")
	s.repos("api")
	s.run("--boss-model", "ggcoder", "--project", "api", "--detach")
	equal(t, "the answer", s.run("send", "boss", "--wait", tool("list_workers")+"<<say:here>>").stdout, "here\n")
	s.holds("the first prompt", s.given("boss", scripted.Prompted, 1)[0], "You are the boss in ggboss")
	s.holds("the workers", s.given("boss", scripted.ToolResult, 1)[0], "api")
	s.holds("its MCP servers", s.read("../tmp/mcp.json"), `"args": ["mcp"]`, `"GGBOSS_AGENT": "boss"`, `"GGBOSS_HOME": "`+string(s.home))
	equal(t, "the worker's answer", s.run("send", "api", "--wait", "build").stdout, "ran with --json\n")
	s.shows("api", "make", "built")
	equal(t, "the worker's collar", s.status("api").Collar, "ggcoder")
}
