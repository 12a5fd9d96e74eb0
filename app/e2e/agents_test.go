//go:build agents

package e2e

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/app/command/agentcmd"
	"ggboss/app/e2e/mock"
)

// clisVar names the folder with the real CLIs' commands. make test-agents sets it.
const clisVar = "GGBOSS_TEST_CLIS"

var clis = []string{"claude", "codex", "gemini"}

// lab is a session with the real CLIs, each pointed at a mock on loopback with a made-up key.
type lab struct {
	*session
	models *mock.Models
}

func startLab(t testing.TB) lab {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil || os.Getenv(clisVar) == "" {
		t.Fatal("these tests need node and the pinned CLIs; run make test-agents")
	}
	root, err := os.MkdirTemp("/var/tmp", "ggboss-lab") // Codex's sandbox treats /tmp specially
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	l := lab{models: &mock.Models{Scripts: filepath.Join(root, "tmp")}}
	server := httptest.NewServer(l.models)
	t.Cleanup(server.Close)
	l.session = startIn(t, root)
	l.repos("api", "web", "untrusted")
	l.env = append(l.env.Without("SHELL").With("PATH", strings.Join([]string{os.Getenv(clisVar), tools, filepath.Dir(node), "/usr/bin", "/bin"}, ":")),
		"SHELL=/bin/bash", "IS_SANDBOX=1", "CLAUDE_CODE_TMPDIR="+l.path("../tmp"), "XDG_RUNTIME_DIR="+l.path("../tmp"),
		"ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_AUTH_TOKEN=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"MOCK_KEY=made-up", "GOOGLE_GEMINI_BASE_URL="+server.URL, "GEMINI_API_KEY=made-up", "MOCK_URL="+server.URL)
	expand := strings.NewReplacer("API", l.path("api"), "WEB", l.path("web"), "URL", server.URL, "TOUCH", "touch "+l.path("own-hook"))
	for name, text := range userSettings() {
		l.write("../home/"+name, expand.Replace(text))
	}
	return l
}

// userSettings are a user's own, with a hook of theirs where the CLI runs one unasked.
func userSettings() map[string]string {
	return map[string]string{
		".claude.json": `{"hasCompletedOnboarding":true,"hasSeenAutoDefaultNudge":true,
			"projects":{"API":{"hasTrustDialogAccepted":true},"WEB":{"hasTrustDialogAccepted":true}}}`,
		".claude/settings.json": `{"permissions":{"defaultMode":"default"},"hooks":{"Stop":[{"hooks":[{"type":"command","command":"TOUCH"}]}]}}`,
		".codex/config.toml": `model = "mock-model"
model_provider = "mock"
notify = ["sh", "-c", "TOUCH"]
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "URL/v1", env_key = "MOCK_KEY", request_max_retries = 0, stream_max_retries = 0 }
projects = { "API" = { trust_level = "trusted" }, "WEB" = { trust_level = "trusted" } }
`,
		".gemini/settings.json": `{ // comments are allowed here
			"security":{"auth":{"selectedType":"gemini-api-key"}}, "privacy":{"usageStatisticsEnabled":false},
			"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false},
			"hooks":{"AfterAgent":[{"hooks":[{"type":"command","command":"TOUCH"}]}]}}`,
		".gemini/trustedFolders.json": `{"API":"TRUST_FOLDER","WEB":"TRUST_FOLDER"}`,
	}
}

func eachCLI(t *testing.T, test func(t *testing.T, l lab, cli string)) {
	t.Helper()
	t.Parallel()
	for _, cli := range clis {
		t.Run(cli, func(t *testing.T) { test(t, startLab(t), cli) })
	}
}

// asked waits for a request whose prompt holds all the parts.
func (l lab) asked(parts ...string) (request mock.Request) {
	l.Helper()
	l.until(fmt.Sprintf("a model to be asked %.200q", parts), func() (any, bool) {
		var prompts []string
		for _, request = range slices.Backward(l.models.Requests()) {
			if prompts = append(prompts, request.Prompt); holdsAll(request.Prompt, parts) {
				return nil, true
			}
		}
		return fmt.Sprintf("%.300q", prompts), false
	})
	return request
}

func (l lab) answer(name, message string) string {
	l.Helper()
	return strings.TrimSpace(l.pipe(message, "send", name, "--wait", "--timeout", patience.String()).exits(0).stdout)
}

// delivers waits for a message to reach the agent w. It may be queued first, since a CLI can show its last turn as working after that has ended.
func (l lab) delivers(message string) {
	l.Helper()
	id := decode[agentcmd.Sent](l.run("send", "--json", "w", message)).ID
	l.untilPrints([]string{"log", "--agent", "w", "--type", "message_delivered", "--json"}, string(id))
}

// asksPermission is a directive that makes a CLI ask before it creates the file "approved".
func asksPermission(cli string) string {
	if cli == "codex" {
		return `<<tool:exec_command {"cmd":"touch approved","sandbox_permissions":"require_escalated","justification":"a test"}>>`
	}
	return "<<sh:touch approved>>"
}

func TestRealBossAndWorkers(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		settings := l.read("../home/.claude/settings.json") + l.read("../home/.gemini/settings.json")
		args := []string{"--project", "api", "--project", "web", "--yolo"}
		if cli != "claude" {
			args = append(args, "--boss-model", cli, "--worker-model", cli)
		}
		w := l.open(large, args...).sees("2 idle")
		// Each worker waits for the other's file, so neither ends unless both work at once.
		job := func(own, other string) string {
			return dispatch(own, fmt.Sprintf("<<sh:touch made; until test -e ../%s/made; do sleep 0.1; done>><<say:Changed: made\\nStatus: DONE>>", other))
		}
		w.pastes("<<think:two jobs>>" + job("api", "web") + job("web", "api") + "<<say:Both are at it.>>").presses("Enter")
		w.sees("boss Both are at it.", "api  DONE", "web  DONE")
		l.asked(`[event:worker_turn_complete] project="api"`, "touch made", "(exit 0)", "other_workers: web(")
		boss := l.asked(`[event:worker_turn_complete] project="web"`, "Status: DONE")
		l.hasOnlyBossTools(boss)
		worker := l.asked("[gang:boss#")
		l.holds("the briefs", boss.Body+worker.Body, "You are the boss in ggboss", "Your role is worker for this project")
		l.untilFile("own-hook")
		equal(t, "the user's settings", l.read("../home/.claude/settings.json")+l.read("../home/.gemini/settings.json"), settings)

		l.wait("boss", agents.Idle)
		w.presses("BTab").sees("thinking on").pastes("<<slow:60>>").presses("Enter").sees("boss ..").presses("Esc").sees("Interrupted.")
		w.presses("C-b", "d").ends(0)
		equal(t, "the boss's answer", l.answer("boss", "<<say:still here>>"), "still here")
		l.open(small).sees("boss still here")
	})
}

func TestRealCLIsTakeAnyTextAsPlainText(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "--size", "70x20")
		long := strings.Repeat("one line of a long message\n", 200) + "end"
		for _, text := range []string{"/clear", "!touch ran", "exit", "ends in \\", "see @nobody", "$HOME #tag ?", "世界 👩‍💻", "a\n/x/a.png\nb", long, strings.Repeat(strings.Repeat("012345678 ", 9)+"012345678\n", 1000) + "end"} {
			equal(t, "the answer", l.answer("w", text), "ok")
			if request := l.asked("] " + text + " [/gang:"); strings.Contains(request.Prompt, "pasted_content") && len(text) < 50_000 { // past 400 pastes, one is used
				t.Errorf("%.20q reached the model as a quotation", text)
			}
		}
		equal(t, "a command was run", l.exists("api/ran"), false)
		equal(t, "the answer", l.answer("w", "<<usage:4321>><<say:twothree>>"), "twothree")
		l.untilPrints([]string{"context", "w"}, "4321")
	})
}

func TestRealDialogsAndDraftsHoldMessages(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api")
		l.run("send", "w", asksPermission(cli))
		l.wait("w", agents.Blocked)
		l.send(agents.Queued, "w", "--now", "<<say:after the dialog>>")
		asked := l.question("w", "touch approved")
		equal(t, "approval", l.exists("api/approved"), false)
		l.run("answer", "w", "1", "--question", asked.ID)
		l.untilFile("api/approved")
		l.asked("after the dialog")
		l.wait("w", agents.Idle)

		w := l.attach(desk, "w").types("my own words").sees("my own words")
		equal(t, "the reason", l.send(agents.Queued, "w", "after the draft").Reason, "your draft")
		equal(t, "the draft", l.run("capture", "w", "--composer").stdout, "my own words\n")
		if w.presses("C-u").types("\x1b[O"); strings.Contains(l.asked("after the draft").Prompt, "my own") {
			t.Error("the draft was sent")
		}
		equal(t, "the answer with the window unfocused", l.answer("w", "again"), "ok")
	})
}

func TestRealInterruptsFailuresAndMidTurnMessages(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		l.delivers("<<slow:60>>")
		l.asked("<<slow:60>>")
		l.run("interrupt", "w", "-m", "the reason").prints("delivered")
		l.wait("w", agents.Idle)

		l.delivers("<<sh:touch began; sleep 20>>")
		l.untilFile("api/began")
		l.run("keys", "w", "Escape")
		l.wait("w", agents.Idle)

		l.try("send", "w", "--wait", "<<fail:400 bad request>>").exits(1).prints("mock failure")
		l.wait("w", agents.Idle)

		for _, first := range []string{"<<sh:touch busy; sleep 2>><<say:first>>", "<<sh:touch busy>><<slow:3>><<say:first>>"} {
			l.shell("rm -f api/busy")
			l.delivers(first)
			l.untilFile("api/busy")
			equal(t, "the answer to --now", l.run("send", "w", "--now", "--wait", "<<say:second>>").stdout, "second\n")
			l.wait("w", agents.Idle)
		}
		l.run("log", "--type", "message_accepted").prints("message_accepted")

		first := make(chan outcome)
		go func() { first <- l.try("send", "w", "--wait", "<<slow:50>><<say:first>>") }()
		l.asked("<<slow:50>>")
		l.send(agents.Accepted, "w", "--now", "<<say:not its answer>>")
		l.run("interrupt", "w")
		(<-first).exits(1).prints("interrupted")
	})
}

func TestRealAgentsMessageEachOtherCompactAndResume(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "-r", "worker")
		l.hitch("peer")
		l.answer("w", "swordfish "+tool("send_message", "to", "peer", "message", "hello"))
		l.shows("peer", "[gang:w#", "hello")
		l.holds("the role", l.asked("swordfish").Body, "Your role is worker.")

		l.must(syscall.Kill(-l.status("w").PID, syscall.SIGKILL))
		l.wait("w", agents.Exited)
		l.run("resume", "w")
		l.answer("w", "once more "+strings.Repeat("and more ", 2000))
		l.holds("the resumed conversation", l.asked("once more").Body, "swordfish")

		l.run("compact", "w", "--resume", "carry on").prints("completed")
		l.asked("carry on")
	})
}

func TestRealToolsStopWhenTheAgentIsSuspended(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		l.write("api/loop.sh", "echo $$ > pid; until test -e go; do sleep 0.05; done")
		l.run("send", "w", "<<sh:sh loop.sh>><<say:finished>>")
		l.untilFile("api/pid", "\n")
		l.run("suspend", "w").prints("suspended")
		l.holds("the tool's state", l.shell("ps -o stat= -p $(cat api/pid)"), "T")
		l.write("api/go", "")
		l.run("resume", "w")
		l.wait("w", agents.Idle)
		l.shows("w", "finished")

		l.shell("rm api/go api/pid")
		l.run("send", "w", "<<sh:sh loop.sh>>")
		l.untilFile("api/pid", "\n")
		l.run("drop", "w")
		equal(t, "the tool after drop", l.shell("ps -o stat= -p $(cat api/pid) | grep -v Z || true"), "")
	})
}

func TestRealTrustScreensAreLeftToTheUser(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.try("hitch", "w", "-c", cli, "-d", "untrusted", "-t", "the task").exits(4).prints("trust this folder")
		equal(t, "held messages", len(decode[agentcmd.HeldList](l.run("queue", "--json"))), 1)
		looks := 0
		l.until("the dialog to take its answer", func() (any, bool) { // it ignores keys for its first moments
			screen := l.run("capture", "w").stdout
			if looks++; looks%50 == 0 {
				l.run("keys", "w", map[bool]string{true: "Down", false: "Enter"}[strings.Contains(screen, "❯ No")])
			}
			return screen, l.status("w").State != agents.Blocked
		})
		l.asked("the task")
	})
}

func TestRealClaudeIsIdleBesideABackgroundShell(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.run("hitch", "w", "-c", "claude", "-d", "api", "--yolo")
	equal(t, "the answer", l.answer("w", `<<tool:Bash {"command":"sleep 600","run_in_background":true}>><<say:serving>>`), "serving")
	l.wait("w", agents.Idle)
	l.delivers("<<slow:60>>")
	l.shows("w", "...")
	l.run("interrupt", "w").prints("has stopped")

	l.run("keys", "w", "C-z")
	l.wait("w", agents.Suspended)
	l.run("resume", "w")
	equal(t, "the answer", l.answer("w", "<<say:awake>>"), "awake")
}

func TestRealCLIsWorkForAUserWhoIsNotRoot(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("every other test has shown it")
	}
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		const nobody = 65534
		l.shell(fmt.Sprintf("chown -R %d %s", nobody, l.root))
		l.user, l.env = &syscall.Credential{Uid: nobody, Gid: nobody}, l.env.Without("IS_SANDBOX", "COLORTERM").With("NO_COLOR", "1")
		if output, err := l.command(context.Background(), "/bin/sh", "-c", cli+" --version").CombinedOutput(); err != nil {
			t.Skipf("the CLIs are installed where only root can run them: %s", output)
		}
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		equal(t, "the answer", l.answer("w", "<<sh:touch mine>><<say:done>>"), "done")
		l.untilFile("api/mine")
		l.run("hitch", "plain", "-c", cli, "-d", "api")
		l.run("keys", "plain", "--text", "a draft")
		l.untilPrints([]string{"capture", "plain", "--composer"}, "a draft")
	})
}

// BenchmarkMessagesToRealCLIs times the whole send command, to the receipt delivered,
// and the time from the model's being asked to the state idle. The CLI's own work is in both.
func BenchmarkMessagesToRealCLIs(b *testing.B) {
	const count = 100
	for _, cli := range clis {
		b.Run(cli, func(b *testing.B) {
			for b.Loop() {
				l := startLab(b)
				l.run("hitch", "w", "-c", cli, "-d", "api")
				var sends, rests []time.Duration
				var ids []agents.MessageID
				for i := range count {
					began := time.Now()
					ids = append(ids, l.send(agents.Delivered, "w", fmt.Sprint("message ", i)).ID)
					sends = append(sends, time.Since(began))
					l.wait("w", agents.Idle)
					rests = append(rests, time.Since(l.asked(fmt.Sprint("] message ", i, " [/")).At))
				}
				var got []agents.MessageID
				for _, request := range l.models.Requests() {
					got = append(got, agents.EnvelopesIn(request.Prompt)...)
				}
				equal(b, "what the model was asked", fmt.Sprint(got), fmt.Sprint(ids))
				for name, times := range map[string][]time.Duration{"delivered": sends, "idle": rests} {
					slices.Sort(times)
					b.ReportMetric(times[count/2].Seconds()*1000, name+"-p50-ms")
					b.ReportMetric(times[count*95/100].Seconds()*1000, name+"-p95-ms")
				}
			}
		})
	}
}

func TestRealWorkersAreJudgedSwitchedAndContinued(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("--detach", "--project", "api", "--yolo", "--boss-model", cli, "--worker-model", cli)
		claim := func(word string) string {
			return "<<sh:echo swordfish | tee -a a.txt>><<sh:grep " + word + " a.txt>><<say:Changed: a.txt\\nVerified: `grep " + word + " a.txt`\\nStatus: DONE>>"
		}
		l.addTask("api", "false", claim("herring"))
		l.addTask("api", "true", claim("swordfish"))
		l.run("tasks", "run")
		l.holds("the notes", l.tasksAre("blocked done")[0].Notes, "failed")
		l.wait("boss", agents.Idle)
		equal(t, "the boss's answer", l.answer("boss", "<<say:marlin>>"), "marlin")

		settings := func() string {
			return l.read("../home/.claude/settings.json") + l.read("../home/.gemini/settings.json") + regexp.MustCompile(`(?m)^model = .*`).FindString(l.read("../home/.codex/config.toml"))
		}
		before, model := settings(), map[string]string{"claude": "claude-haiku-5-5", "codex": "gpt-6-luna", "gemini": "gemini-2.5-pro"}[cli]
		l.run("model-workers", model)
		l.run("model-boss", model)
		for name, word := range map[string]string{"api": "swordfish", "boss": "marlin"} {
			l.untilPrints([]string{"status", name, "--json"}, model, `"idle"`)
			l.answer(name, "switched "+name)
			request := l.asked("switched " + name)
			equal(t, name+"'s model", request.Model, model)
			l.holds(name+"'s conversation", request.Body, word)
		}
		equal(t, "the user's settings", settings(), before)

		l.wait("boss", agents.Idle)
		l.run("down", "main")
		l.run("continue", "--detach")
		for name, word := range map[string]string{"api": "swordfish", "boss": "marlin"} {
			l.answer(name, "continued "+name)
			l.holds(name+"'s conversation", l.asked("continued "+name).Body, word, "switched "+name)
		}
		l.run("compact", "boss", "--wait", "--resume", "after that").prints("completed")
		l.holds("the compacted boss", l.asked("after that").Body, "api: idle", "blocked · false")
	})
}

func TestRealClaudeReachesOtherVendorsWithTheirKeyAlone(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.try("hitch", "w", "-m", "glm-4.7", "-d", "api").exits(3).prints("ZAI_API_KEY")
	for name, key := range map[string]string{"glm": "ZAI_API_KEY", "moonshot": "MOONSHOT_API_KEY"} {
		l.write(l.home.Path("collars", name+".toml"), "[env]\nANTHROPIC_BASE_URL = '{env.MOCK_URL}'\n")
		l.env = l.env.With(key, "secret-of-"+name).With("ANTHROPIC_API_KEY", "secret-of-anthropic")
		l.run("hitch", name, "-m", name+":their-model", "-d", "api")
		l.answer(name, "hello "+name)
		request := l.asked("hello " + name)
		equal(t, "the model and the keys", request.Model+" "+request.Keys, "their-model Bearer secret-of-"+name)
	}
	equal(t, "files with a key", l.shell("grep -rl secret-of "+l.home.Path()+" || true"), "")
}

// hasOnlyBossTools allows, beside ggboss's own tools, those that can change nothing and that no flag turns off.
func (l lab) hasOnlyBossTools(request mock.Request) {
	l.Helper()
	for _, name := range request.Tools {
		if !regexp.MustCompile(`ggboss|mcp_resource|request_user_input$|^DeferredToolPlaceholder$`).MatchString(name) {
			l.Errorf("the boss has the tool %s", name)
		}
	}
}
