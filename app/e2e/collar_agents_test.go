//go:build agents

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/doctor"
)

// everyCLI are those with a built-in collar that has been tried.
var everyCLI = []string{"claude", "codex", "gemini", "qwen", "opencode", "copilot", "pi"}

// startLabFor adds the CLIs that speak OpenAI's chat completions, if one of those is wanted.
func startLabFor(t *testing.T, cli string) lab {
	t.Helper()
	l := startLab(t)
	url := l.env.Get("MOCK_URL") + "/v1"
	expand := strings.NewReplacer("MOCK", url, "API", l.path("api"), "TOUCH", "touch "+l.path("own-hook"))
	home := func(name, text string) { l.write("../home/"+name, expand.Replace(text)) }
	switch cli {
	case "qwen":
		l.env = append(l.env, "OPENAI_API_KEY=made-up", "OPENAI_MODEL=mock-model", "OPENAI_BASE_URL="+url)
		home(".qwen/settings.json", `{"$version":4, "security":{"auth":{"selectedType":"openai"},"folderTrust":{"enabled":true}}, "tools":{"approvalMode":"default"},
			"privacy":{"usageStatisticsEnabled":false}, "general":{"enableAutoUpdate":false}, "memory":{"enableManagedAutoMemory":false,"enableManagedAutoDream":false},
			"hooks":{"Stop":[{"hooks":[{"type":"command","command":"TOUCH"}]}]}}`)
		home(".qwen/trustedFolders.json", `{"API":"TRUST_FOLDER"}`)
	case "opencode":
		l.env = append(l.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
		home(".config/opencode/opencode.json", `{"model":"mock/mock-model", "enabled_providers":["mock"], "autoupdate":false, "permission":{"bash":"ask","edit":"ask"},
			"provider":{"mock":{"npm":"@ai-sdk/openai-compatible", "options":{"baseURL":"MOCK","apiKey":"made-up"},
			"models":{"mock-model":{"limit":{"context":200000,"output":8000}},"mock-r":{},"mock-lane":{}}}}}`)
	case "copilot":
		l.env = append(l.env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+url, "COPILOT_MODEL=mock-model")
		home(".copilot/config.json", `{"trustedFolders":["API"]}`)
	case "pi":
		l.env = append(l.env, "PI_OFFLINE=1")
		home(".pi/agent/models.json", `{"providers":{"mock":{"baseUrl":"MOCK","api":"openai-completions","apiKey":"made-up","models":[{"id":"mock-model"},{"id":"mock-r"},{"id":"mock-lane"}]}}}`)
		home(".pi/agent/settings.json", `{"defaultProvider":"mock","defaultModel":"mock-model"}`)
	}
	return l
}

func withEveryCLI(t *testing.T, test func(t *testing.T, l lab, cli string)) {
	t.Helper()
	t.Parallel()
	for _, cli := range everyCLI {
		t.Run(cli, func(t *testing.T) { test(t, startLabFor(t, cli), cli) })
	}
}

// behaviour is a row of the table in docs/collars.md.
type behaviour struct {
	name string
	// lacking are the CLIs that cannot do it.
	lacking []string
	try     func(l lab, cli string)
}

// paneBehaviours are tried one after another, on an agent named w.
var paneBehaviours = []behaviour{
	{name: "messages", try: func(l lab, _ string) {
		equal(l, "the answer", l.answer("w", "swordfish <<say:hello>>"), "hello")
		l.holds("the role", l.asked("swordfish").Body, "Your role is worker.")
		for _, text := range []string{"/clear", "!touch ran", "ends in \\", "世界", strings.Repeat("one line of a long message\n", 200) + "end"} {
			equal(l, "the answer", l.answer("w", text), "ok")
			l.asked("] " + text + " [/gang:")
		}
	}},
	{name: "tools", try: func(l lab, cli string) {
		l.hitch("peer")
		prefix := map[string]string{"qwen": "mcp__ggboss__"}[cli] // it has a tool of that name itself
		l.answer("w", tool(prefix+"send_message", "to", "peer", "message", "hello"))
		l.shows("peer", "[gang:w#", "hello")
	}},
	{name: "permission", lacking: []string{"pi"}, try: func(l lab, cli string) {
		l.delivers(asksPermission(cli))
		asking := l.question("w", "touch approved")
		equal(l, "the reason", l.send(agents.Queued, "w", "--now", "after the dialog").Reason, "it is blocked")
		equal(l, "approval", l.exists("api/approved"), false)
		l.run("answer", "w", "1", "--question", asking.ID)
		l.untilFile("api/approved")
		l.asked("after the dialog")
		l.settles("w")
		l.delivers(strings.Replace(asksPermission(cli), "approved", "refused", 1))
		l.until("the refusal to be taken", func() (any, bool) { // a question is read again if it was still being drawn
			asking = l.question("w", "touch refused")
			refused := l.try("answer", "w", strconv.Itoa(len(asking.Choices)), "--question", asking.ID)
			return refused.stderr, refused.stderr == ""
		})
		l.settles("w")
		equal(l, "the refused command ran", l.exists("api/refused"), false)
	}},
	{name: "interrupt", try: func(l lab, _ string) {
		l.delivers("<<slow:60>>")
		l.asked("<<slow:60>>")
		l.wait("w", agents.Working)
		l.run("interrupt", "w", "-m", "the reason").prints("delivered")
		l.asked("the reason")
		l.settles("w")
		l.run("log", "--type", "turn_ended").prints(`"interrupted"`)
	}},
	{name: "failure", try: func(l lab, _ string) {
		l.try("send", "w", "--wait", "<<fail:400 bad request>>").exits(1).prints("mock failure")
		equal(l, "the answer", l.answer("w", "<<say:well again>>"), "well again")
	}},
	{name: "resume", try: func(l lab, cli string) {
		l.must(syscall.Kill(-l.status("w").PID, syscall.SIGKILL))
		l.wait("w", agents.Exited)
		if strings.Contains(l.try("resume", "w").stdout, "blocked") && cli == "copilot" { // it takes a session that was killed to be in use
			l.untilPrints([]string{"inbox"}, "Resume anyway")
			l.chooses(l.inbox()[0], "Resume anyway")
		}
		l.answer("w", "once more <<usage:90000>>"+strings.Repeat(" and more", 2000+map[string]int{"pi": 10000}[cli])) // enough to compact
		l.holds("the resumed conversation", l.asked("once more").Body, "swordfish")
	}},
	{name: "compact", try: func(l lab, _ string) {
		l.run("compact", "w", "--resume", "carry on").prints("completed")
		l.asked("carry on")
	}},
}

// settles waits until an agent has nothing more to do.
func (l lab) settles(name string) {
	l.Helper()
	l.answer(name, "settle")
}

func TestRealBehavioursInAPane(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "-r", "worker")
		for _, b := range paneBehaviours {
			if !slices.Contains(b.lacking, cli) {
				t.Log(b.name)
				b.try(l, cli)
			}
		}
	})
}

func TestRealBehaviourAsTheBoss(t *testing.T) {
	withEveryCLI(t, func(_ *testing.T, l lab, cli string) {
		if cli == "pi" {
			l.try("--project", "api", "--boss-model", cli, "--worker-model", "scripted", "--detach")
			l.untilPrints([]string{"status", "boss"}, "cannot be the boss")
			return
		}
		l.run("--project", "api", "--boss-model", cli, "--worker-model", "scripted", "--detach")
		l.answer("boss", dispatch("api", "<<say:Status: DONE>>"))
		boss := l.asked(`[event:worker_turn_complete] project="api"`)
		l.holds("the brief", boss.Body, "You are the boss in ggboss")
		l.hasOnlyBossTools(boss)
	})
}

func TestRealBehaviourInAWorkflow(t *testing.T) {
	withEveryCLI(t, func(_ *testing.T, l lab, cli string) {
		l.dir = l.path("api")
		l.model("mock-r", "", "<<sh:echo work | tee made.txt>>"+says("I made it."))
		l.model("o", "I made it", says(`{"intent":"ask","best_answer":"Seen."}`), "", says(`{"intent":"ask","best_answer":"Its answer is missing."}`))
		l.run("panel", "--yolo", "--agents", realModel(cli, "r"), "--orchestrator", "scripted:o", "--json", "swordfish").prints("Seen.")
		l.holds("its branch", l.shell("git log --all --name-only --format="), "made.txt")
	})
}

func TestRealBehaviourWhenTypedInAShell(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		l.write("../home/.bashrc", "PATH="+os.Getenv(clisVar)+":$PATH")
		l.run("hitch", "sh", "-c", "shell")
		l.run("keys", "sh", "--text", "cd api; "+cli, "Enter")
		l.wait("sh", agents.Idle)
		equal(t, "the answer", l.answer("sh", "<<say:hello>>"), "hello")
		l.run("keys", "sh", "--text", map[bool]string{true: "/exit", false: "/quit"}[cli == "claude" || cli == "opencode" || cli == "copilot"])
		l.until("the shell", func() (any, bool) {
			status := l.status("sh")
			l.run("keys", "sh", "Enter")
			return status, status.State == agents.Running
		})
		l.run("keys", "sh", "--text", "echo $((6*7))", "Enter")
		l.shows("sh", "42")
	})
}

func TestRealCLIsPassTheirCollarCheck(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		l.check(0, "PASS UNKNOWN PASS PASS PASS PASS", cli, "-d", "api")
		if cli == "opencode" || cli == "pi" { // they ask for no trust
			return
		}
		asked := len(l.models.Requests())
		waits := decode[doctor.Checked](l.try("collar", "check", cli, "-d", "untrusted", "--json").exits(4))
		l.holds("the trust probe", waits.Probes[1].Detail, "trust this folder")
		equal(t, "requests", len(l.models.Requests()), asked)
	})
}

func TestRealCLIsListTheirModels(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l lab, cli string) {
		l.run("models", "-c", cli).prints(map[string]string{"claude": "claude-haiku", "codex": "gpt-", "gemini": "flash"}[cli])
	})
}

func TestRealStrayOutputInTheInputBoxHoldsNoMessage(t *testing.T) {
	withEveryCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api")
		terminal := "/dev/" + strings.TrimSpace(l.shell(fmt.Sprint("ps -o tty= -p ", l.status("w").PID)))
		for _, stray := range []string{"state db backfill is running", "waiting up to 30s before retrying" + strings.Repeat(".", 40)} {
			l.wait("w", agents.Idle)
			l.must(os.WriteFile(terminal, []byte("\x1b7"+stray+"\x1b8"), 0))
			equal(t, "the answer", l.answer("w", "<<say:heard>>"), "heard")
		}
	})
}
