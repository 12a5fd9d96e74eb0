//go:build agents

package e2e

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/reportcmd"
)

// sets adds fields to one of the user's JSON files.
func (l lab) sets(file, fields string) {
	l.write("../home/"+file, strings.Replace(l.read("../home/"+file), "{", "{"+fields+",", 1))
}

func TestRealClaudeKeepsTheUsersModelAndStatusLine(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.sets(".claude/settings.json", `"model":"haiku","statusLine":{"type":"command","command":"grep -q context_window && echo my-own-line"}`)
	l.run("--project", "api", "--detach")
	l.answer("boss", "swordfish")
	l.answer("api", "marlin")
	l.holds("the models", l.asked("swordfish").Model, "haiku")
	l.holds("the models", l.asked("marlin").Model, "haiku")
	l.shows("api", "my-own-line")
	l.until("its window and its cost", func() (any, bool) {
		spent := decode[reportcmd.Report](l.run("report", "--json")).Agents
		use := decode[agentcmd.ContextUse](l.run("context", "api", "--json"))
		return spent, use.Window != nil && use.Used != nil && spent[0].CostUSD != nil && spent[1].CostUSD != nil
	})
}

func TestRealVimModesAndOwnKeysWork(t *testing.T) {
	t.Parallel()
	for _, cli := range []string{"claude", "gemini"} {
		t.Run(cli, func(t *testing.T) {
			l := startLab(t)
			l.sets(".claude/settings.json", `"editorMode":"vim"`)
			l.write("../home/.claude/keybindings.json", `{"bindings":[{"context":"Chat","bindings":{"enter":"chat:newline","meta+enter":"chat:submit"}}]}`)
			l.write("../home/.gemini/settings.json", strings.Replace(l.read("../home/.gemini/settings.json"), `"general":{`, `"general":{"vimMode":true,`, 1))
			l.run("hitch", "w", "-c", cli, "-d", "api")
			l.shows("w", "INSERT")
			l.delivers("<<slow:60>>")
			l.asked("<<slow:60>>")
			l.run("interrupt", "w")
			equal(t, "the answer", l.answer("w", "<<say:in normal mode>>"), "in normal mode")
		})
	}
}

func TestRealHooksThatRefuseAPromptAreReported(t *testing.T) {
	t.Parallel()
	const hooks = `[{"hooks":[{"type":"command","command":"if grep -q FORBIDDEN; then echo not that word >&2; exit 2; fi"}]}]`
	for name, cli := range map[string]string{"claude": "claude", "gemini": "gemini", "boss": "claude"} {
		t.Run(name, func(t *testing.T) {
			l := startLab(t)
			for file, event := range map[string]string{"../home/.claude/settings.json": "UserPromptSubmit", "../home/.gemini/settings.json": "BeforeAgent"} {
				l.write(file, strings.Replace(l.read(file), `"hooks":{`, `"hooks":{"`+event+`":`+hooks+",", 1))
			}
			if name == cli {
				l.run("hitch", name, "-c", cli, "-d", "api")
			} else {
				l.run("--project", "api", "--detach")
			}
			l.try("send", name, "--wait", "this is FORBIDDEN").exits(1).prints("a hook of yours has refused the prompt: not that word")
			equal(t, "the next answer", l.answer(name, "<<say:allowed>>"), "allowed")
		})
	}
}

func TestRealClaudesWeeklyLimitIsALimitAndCodexTakesOver(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.env = l.env.Without("ANTHROPIC_AUTH_TOKEN")
	l.write("../home/.claude/.credentials.json", claudeSubscription)
	l.run("hitch", "w", "-c", "claude", "-d", "api")
	reset := time.Now().Add(80 * time.Hour)
	limit := func(prompt string) {
		l.models.LimitUntil.Store(reset.Unix())
		l.try("send", "w", "--wait", prompt).exits(1)
		l.run("status", "w").prints("limited (resumes " + reset.Format("Jan 2 15:04"))
		l.waitsFor(attention.Limit)
	}
	limit("first")
	l.until("the limit's menu, or the hint that Claude Code sometimes shows instead", func() (any, bool) {
		screen := l.run("capture", "w").stdout
		return screen, strings.Contains(screen, "Stop and wait") || strings.Contains(screen, "/upgrade to increase")
	})
	l.models.LimitUntil.Store(0)
	l.run("resume", "w")
	l.asked("The usage limit has reset")
	l.wait("w", agents.Idle)

	limit("swordfish")
	l.untilPrints([]string{"inbox"}, "Switch it to codex")
	l.chooses(l.waitsFor(attention.Limit), "Switch it to codex, with its work")
	taken := l.asked("you take it over")
	equal(t, "the model", taken.Model, "mock-model")
	l.holds("the handover", taken.Body, "Asked: swordfish")
}

func TestRealCodexNearItsPlansLimitGoesOn(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	encode := func(part string) string { return base64.RawURLEncoding.EncodeToString([]byte(part)) }
	token := encode(`{"alg":"none"}`) + "." + encode(`{"exp":4102444800,"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"mock"}}`) + ".e30"
	l.write("../home/.codex/auth.json", `{"auth_mode":"chatgpt","last_refresh":"`+time.Now().UTC().Format(time.RFC3339)+
		`","tokens":{"id_token":"`+token+`","access_token":"`+token+`","refresh_token":"made-up","account_id":"mock"}}`)
	const settings = "../home/.codex/config.toml"
	own := strings.Replace(l.read(settings), `env_key = "MOCK_KEY"`, "requires_openai_auth = true, supports_websockets = false", 1)
	l.write(settings, `chatgpt_base_url = "`+l.env.Get("MOCK_URL")+`/backend-api"`+"\nfeatures.enable_request_compression = false\n"+own)
	l.models.PlanUsed.Store(92)
	l.run("hitch", "w", "-c", "codex", "-d", "api")
	l.answer("w", "first")
	equal(t, "the second answer", l.answer("w", "<<say:second>>"), "second")
	l.untilPrints([]string{"context", "w"}, "plan used: 92%")
}

func TestRealClaudePanesKeepTheirOwnTurns(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	for _, name := range []string{"a", "b"} {
		l.run("hitch", name, "-c", "claude", "-d", "api")
		l.answer(name, "first")
		l.run("keys", name, "Left")
		l.answer(name, "after the arrow")
	}
	equal(t, "the answer", l.answer("b", "<<say:for b>>"), "for b")
	equal(t, "the last answer of a", l.lastTurn("a").Reply, "ok")
}

func TestRealCodexLeadStartsAndStopsAgentsFromItsSandbox(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.run("hitch", "lead", "-c", "codex", "-d", "api", "-r", "lead")
	l.answer("lead", tool("start_agent", "name", "helper", "cli", "claude", "task", "swordfish"))
	l.shows("helper", "[gang:lead#", "swordfish")
	l.answer("lead", tool("stop_agent", "name", "helper"))
	l.try("status", "helper").exits(3)
}

func TestRealClaudeTakesMessagesInAShortPane(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	l.run("hitch", "w", "-c", "claude", "-d", "api")
	w := l.attach(small, "w").presses("C-b", `"`).focuses(2, "sh")
	equal(t, "the answer", l.answer("w", strings.Repeat("one of several lines\n", 8)+"<<say:it fits>>"), "it fits")
	w.sees("● it fits")
}
