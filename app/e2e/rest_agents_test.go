//go:build agents

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/app/command/runcmd"
)

// transcriptRuns is how evidence reads an agent's own history file.
func (l lab) transcriptRuns(name string) string {
	l.Helper()
	known := l.events("--agent", name, "--type", "conversation_known")
	return outcomesOf(decode[runcmd.OwnRuns](l.run("evidence", known[len(known)-1].Conversation.Transcript, "--json")).Runs)
}

func (l lab) readsRuns(name, want string) {
	l.Helper()
	equal(l, "the runs of the turn", l.lastRuns(name), want)
	l.until("the transcript's runs to be "+want, func() (any, bool) {
		got := l.transcriptRuns(name)
		return got, got == want
	})
}

func (l lab) passingTests(dir string) {
	l.write(dir+"/check.sh", `printf 'ok  \tshop\t0.1s\n'`)
}

// delegate is a directive that has a subagent run a command.
func delegate(cli, command string) string {
	script := "[[sh:" + command + "]][[say:it ran]]"
	switch cli {
	case "claude":
		return fmt.Sprintf(`<<tool:Agent {"description":"tests","prompt":%q}>>`, script)
	case "codex":
		return fmt.Sprintf(`<<tool:spawn_agent {"message":%q}>>`, script)
	}
	return fmt.Sprintf(`<<tool:invoke_agent {"agent_name":"generalist","prompt":%q}>>`, script)
}

func TestRealRunsAreReadAlikeFromHooksAndTranscripts(t *testing.T) {
	eachCLI(t, func(_ *testing.T, l lab, cli string) {
		l.slowTests()
		l.passingTests("api")
		l.write("go", "")
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		l.answer("w", "<<sh:sh test.sh>><<sh:sh test.sh 2>&1 | tail -5>><<sh:sh test.sh > /dev/null || true>>"+
			"<<sh:sh check.sh>><<sh:sh check.sh | tail -5>><<sh:sh check.sh | head -1>><<sh:sh check.sh; grep -rn oldName .>>")
		l.readsRuns("w", "failed failed unknown passed passed unknown passed")
	})
}

func TestRealTurnsWaitForChecksInTheBackground(t *testing.T) {
	for _, way := range []struct{ name, cli, directive, outcome string }{
		{"claude asked", "claude", `<<tool:Bash {"command":"sh test.sh","run_in_background":true}>>`, "failed"},
		{"claude timed out", "claude", `<<tool:Bash {"command":"sh test.sh","timeout":500}>>`, "failed"},
		{"claude detached", "claude", `<<sh:sh test.sh > ../log 2>&1 &>>`, "unknown"},
		{"codex", "codex", `<<tool:exec_command {"cmd":"sh test.sh","yield_time_ms":300}>>`, "failed"},
		{"gemini", "gemini", `<<tool:run_shell_command {"command":"sh test.sh","is_background":true}>>`, "unknown"},
	} {
		t.Run(way.name, func(t *testing.T) {
			l := startLab(t)
			l.slowTests()
			l.run("hitch", "w", "-c", way.cli, "-d", "api", "--yolo")
			answer := l.background("send", "w", "--wait", way.directive+"<<say:the tests are running>>")
			l.untilPrints([]string{"status", "w"}, "working", "waits for sh test.sh")
			l.write("go", "")
			answer().exits(0)
			l.wait("w", agents.Idle)
			equal(t, "the turns", l.lastTurn("w").Number, 1)
			l.readsRuns("w", way.outcome)
		})
	}
}

func TestRealTurnsWaitForSubagentsAndCountTheirRuns(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.slowTests()
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		answer := l.background("send", "w", "--wait", delegate(cli, "touch ../began; sh test.sh")+"<<say:it is delegated>>")
		l.untilFile("began")
		if cli != "gemini" { // its model waits for a subagent
			l.untilPrints([]string{"status", "w"}, "working", "a subagent is still at work")
		}
		l.write("go", "")
		answer().exits(0)
		l.wait("w", agents.Idle)
		equal(t, "the turns", l.lastTurn("w").Number, 1)
		l.readsRuns("w", "failed")
	})
}

// sendsBack gives the user a stop hook that thinks for a while and then, once, has the model go on with a script.
func (l lab) sendsBack(cli, script string) {
	l.write("hook.sh", fmt.Sprintf("cat > /dev/null; mkdir %s 2> /dev/null || exit 0; sleep 3; printf %%s '%s' >&2; exit 2", l.path("hooked"), script))
	hook, _ := json.Marshal("sh " + l.path("hook.sh"))
	event := "Stop"
	if cli == "gemini" {
		event = "AfterAgent"
	}
	l.write("api/."+cli+"/settings.json", fmt.Sprintf(`{"hooks":{%q:[{"hooks":[{"type":"command","command":%s}]}]}}`, event, hook))
}

func TestRealTurnsGoOnWhenTheUsersHookSendsThemBack(t *testing.T) {
	for _, cli := range []string{"claude", "gemini"} {
		for name, script := range map[string]string{"with a call": "<<sh:ls>><<say:Status: BLOCKED>>", "with words": "<<say:Status: BLOCKED>>"} {
			t.Run(cli+" "+name, func(t *testing.T) {
				l := startLab(t)
				l.sendsBack(cli, script)
				l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
				equal(t, "the answer", l.answer("w", done), "Status: BLOCKED")
				equal(t, "the turns", l.lastTurn("w").Number, 1)
			})
		}
	}
}

func TestRealPromptsThatTheUserQueuesBeginTheirOwnTurn(t *testing.T) {
	for _, cli := range []string{"claude", "gemini"} { // Codex steers them into the running turn
		t.Run(cli, func(t *testing.T) {
			l := startLab(t)
			l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
			answer := l.background("send", "w", "--wait", "<<slow:8>><<say:first>>")
			l.asked("<<slow:8>>")
			l.run("keys", "w", "--text", "<<say:typed>>")
			l.untilPrints([]string{"capture", "w", "--composer"}, "typed")
			l.until("the prompt to leave the composer", func() (any, bool) { // Gemini CLI takes a quick Enter for part of a paste
				draft := l.run("capture", "w", "--composer").stdout
				if strings.Contains(draft, "typed") {
					l.run("keys", "w", "Enter")
				}
				return draft, !strings.Contains(draft, "typed")
			})
			answer().exits(0).prints("first")
			l.until("a second turn", func() (any, bool) {
				turn := l.lastTurn("w")
				return turn, turn.Number == 2 && strings.HasPrefix(turn.Reply, "typed") // a second Enter may have queued it again
			})
		})
	}
}

func TestRealClaudeTellsOfTheWorktreeThatItEntered(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.run("hitch", "w", "-c", "claude", "-d", "api", "--yolo")
	l.answer("w", `<<tool:EnterWorktree {"name":"side"}>><<sh:touch made>>`)
	equal(t, "the folder has the file", l.exists(filepath.Join(l.lastTurn("w").Dir, "made")), true)
	equal(t, "the checkout has the file", l.exists("api/made"), false)
}
