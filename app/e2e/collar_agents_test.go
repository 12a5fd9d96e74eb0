//go:build agents

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/doctor"
)

const qwenSettings = "../home/.qwen/settings.json"

// startQwenLab adds Qwen Code, which has a collar and no Go of its own.
func startQwenLab(t *testing.T) lab {
	t.Helper()
	t.Parallel()
	l := startLab(t)
	l.env = append(l.env, "OPENAI_API_KEY=made-up", "OPENAI_MODEL=mock-model", "OPENAI_BASE_URL="+l.env.Get("MOCK_URL")+"/v1")
	l.write(qwenSettings, `{"$version":4, "security":{"auth":{"selectedType":"openai"},"folderTrust":{"enabled":true}},
		"privacy":{"usageStatisticsEnabled":false}, "general":{"enableAutoUpdate":false}, "memory":{"enableManagedAutoMemory":false},
		"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch `+l.path("own-hook")+`"}]}]}}`)
	l.write("../home/.qwen/trustedFolders.json", `{"`+l.path("api")+`":"TRUST_FOLDER"}`)
	return l
}

func TestRealQwenTakesMessages(t *testing.T) {
	l := startQwenLab(t)
	settings := l.read(qwenSettings)
	l.run("hitch", "w", "-c", "qwen", "-d", "api", "-r", "worker")
	sent := l.send(agents.Delivered, "w", "--wait", "swordfish <<say:hello>>")
	equal(t, "the answer", *sent.Reply, "hello")
	l.holds("the role", l.asked("swordfish").Body, "Your role is worker.")
	for _, text := range []string{"/clear", "!touch ran", "ends in \\", "世界", strings.Repeat("one line of a long message\n", 200) + "end"} {
		equal(t, "the answer", l.answer("w", text), "ok")
		l.asked("] " + text + " [/gang:")
	}
	l.untilFile("own-hook")
	equal(t, "the user's settings", l.read(qwenSettings), settings)

	l.hitch("peer")
	l.answer("w", tool("mcp__ggboss__send_message", "to", "peer", "message", "hello"))
	l.shows("peer", "[gang:w#", "hello")

	l.must(syscall.Kill(-l.status("w").PID, syscall.SIGKILL))
	l.wait("w", agents.Exited)
	l.run("resume", "w")
	l.answer("w", "once more <<usage:90000>>")
	l.holds("the resumed conversation", l.asked("once more").Body, "swordfish")
	l.run("compact", "w", "--resume", "carry on").prints("completed")
	l.asked("carry on")
}

func TestRealQwenDialogsInterruptsAndFailures(t *testing.T) {
	l := startQwenLab(t)
	l.run("hitch", "w", "-c", "qwen", "-d", "api")
	l.send(agents.Delivered, "w", "<<sh:touch approved>>")
	l.wait("w", agents.Blocked)
	equal(t, "the reason", l.send(agents.Queued, "w", "--now", "after the dialog").Reason, "it is blocked")
	l.untilPrints([]string{"status", "w", "--why"}, "touch approved", "1. Yes, allow once")
	equal(t, "approval", l.exists("api/approved"), false)
	l.run("keys", "w", "1")
	l.untilFile("api/approved")
	l.asked("after the dialog")
	l.wait("w", agents.Idle)

	l.send(agents.Delivered, "w", "<<slow:60>>")
	l.shows("w", "✦ ..")
	l.run("interrupt", "w", "-m", "the reason").prints("delivered")
	l.asked("the reason")
	l.wait("w", agents.Idle)
	l.run("log", "--type", "turn_ended").prints(`"interrupted"`)

	l.send(agents.Delivered, "w", "<<sh:touch refused>>")
	l.wait("w", agents.Blocked)
	l.run("keys", "w", "Escape")
	l.wait("w", agents.Idle)
	equal(t, "the refused command ran", l.exists("api/refused"), false)

	l.try("send", "w", "--wait", "<<fail:400 bad request>>").exits(1).prints("mock failure")
	equal(t, "the answer", l.answer("w", "<<say:well again>>"), "well again")
}

func TestRealQwenIsTheBoss(t *testing.T) {
	l := startQwenLab(t)
	l.run("--project", "api", "--boss-model", "qwen", "--worker-model", "scripted", "--detach")
	l.answer("boss", dispatch("api", "<<say:Status: DONE>>"))
	boss := l.asked(`[event:worker_turn_complete] project="api"`)
	l.holds("the brief", boss.Body, "You are the boss in ggboss")
	for _, name := range boss.Tools {
		if !strings.Contains(name, "ggboss") {
			t.Errorf("the boss has the tool %s", name)
		}
	}
}

func TestRealCLIsPassTheirCollarCheck(t *testing.T) {
	for _, cli := range append([]string{"qwen"}, clis...) {
		t.Run(cli, func(t *testing.T) {
			l := startQwenLab(t)
			l.check(0, "PASS UNKNOWN PASS PASS PASS PASS", cli, "-d", "api")
			asked := len(l.models.Requests())
			waits := decode[doctor.Checked](l.try("collar", "check", cli, "-d", "untrusted", "--json").exits(4))
			l.holds("the trust probe", waits.Probes[1].Detail, "trust this folder")
			equal(t, "requests", len(l.models.Requests()), asked)
		})
	}
}

func TestRealCLIsListTheirModels(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l lab, cli string) {
		l.run("models", "-c", cli).prints(map[string]string{"claude": "claude-haiku", "codex": "gpt-", "gemini": "flash"}[cli])
	})
}
