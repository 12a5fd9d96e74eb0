//go:build agents

package e2e

import (
	"testing"

	"ggboss/agents"
)

func TestRealHeadlessRequestsAreAskedOrNamed(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.dir = l.path("untrusted")
		l.asksOrNames(t, cli)
	})
}

func TestRealQwensRequestsAreAskedOrNamed(t *testing.T) {
	t.Parallel()
	l := startLabFor(t, "qwen")
	l.dir = l.path("api")
	l.asksOrNames(t, "qwen")
}

func TestRealSkippingEndsWithTheUsersWord(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		l.answer("w", "<<sh:touch "+l.outside()+">>")
		equal(t, "the command has run unasked", l.exists(l.outside()), true)
		l.run("down", "main", "--keep-log")
		l.run("continue", "--detach", "--no-yolo")
		l.run("send", "w", asksPermission(cli))
		l.question("w", "touch approved")
		equal(t, "it has run, or is said to skip prompts", l.exists("api/approved") || l.status("w").Yolo, false)
	})
}

// asksOrNames has a one-shot's agent want a command, first with nobody to ask and then with the inbox.
func (l lab) asksOrNames(t *testing.T, cli string) {
	settings := func() string {
		return l.shell("cd ../../home; cat .codex/config.toml .claude/settings.json .gemini/settings.json .gemini/trustedFolders.json")
	}
	before := settings()
	l.env = l.env.With("CODEX_API_KEY", "made-up-key-for-exec")
	l.model("mock-m", "", "<<sh:touch made "+l.outside()+">>"+says("Done."))
	solo := []string{"oneshot", "a task", "--solo", realModel(cli, "m"), "--no-pr"}

	l.try(solo...).exits(1).prints("denied", "touch made "+l.outside())
	equal(t, "the command has run", l.exists(l.outside()), false)

	l.run(append(solo, "--detach")...)
	l.chooses(l.request(""), "Yes")
	l.wait("oneshot", agents.Exited)
	equal(t, "the allowed command has run", l.exists(l.outside()), true)
	equal(t, "the user's settings", settings(), before)
	equal(t, "a key was stored", l.exists("../../home/.codex/auth.json"), false)
}
