package e2e

import (
	"strings"
	"testing"

	"ggboss/app/command/doctor"
)

// diagnosed runs doctor, and returns each check's status, detail and hint by its name.
func (s *session) diagnosed(exit int) map[string]string {
	s.Helper()
	o, rows := s.try("doctor", "--json").exits(exit), map[string]string{}
	if strings.Contains(o.stdout+o.stderr, "sk-") {
		s.Fatalf("doctor prints a key:\n%s", o.stdout)
	}
	for _, check := range decode[doctor.Checks](o) {
		equal(s, "whether "+check.Name+" has a fix", check.Hint != "", check.Status != doctor.CheckOK)
		rows[check.Name] = string(check.Status) + ": " + check.Detail + " " + check.Hint
	}
	return rows
}

// standIn puts a CLI on the PATH that has a version, and runs a script for anything else.
func (s *session) standIn(name, script string) {
	s.write("../bin/"+name, "#!/bin/sh\nif [ \"$1\" = --version ]; then echo 1.2.3; else "+script+"; fi\n")
	s.env = s.env.With("PATH", s.path("../bin")+":"+tools)
}

func TestDoctorTellsSubscriptionsFromKeys(t *testing.T) {
	s := start(t)
	rows := s.diagnosed(1)
	s.holds("the checks", rows["agents"]+rows["codex"]+rows["repository"], "fail: no agent CLI is installed", "npm install -g @openai/codex", "git init")

	s.standIn("codex", "echo Not logged in >&2; exit 1")
	s.holds("agents", s.diagnosed(1)["agents"], "fail: no agent CLI is logged in", "codex login")

	s.standIn("claude", `echo '{"loggedIn":true,"authMethod":"claude.ai","apiProvider":"firstParty","subscriptionType":"max"}'`)
	s.standIn("codex", "echo Logged in using ChatGPT >&2")
	s.standIn("gemini", "exit 1")
	s.write("../home/.gemini/settings.json", `{"security":{"auth":{"selectedType":"oauth-personal"}}}`)
	s.write("../home/.gemini/oauth_creds.json", `{"refresh_token":"sk-made-up"}`)
	s.holds("a personal account", s.diagnosed(0)["gemini login"], "no longer serves")
	s.env = s.env.With("GOOGLE_CLOUD_PROJECT", "of-work")
	rows = s.diagnosed(0)
	for _, cli := range []string{"claude", "codex", "gemini"} {
		s.holds(cli, rows[cli]+rows[cli+" login"], "ok: 1.2.3", "ok: subscription")
	}

	s.standIn("claude", `echo '{"loggedIn":true,"authMethod":"api_key","apiKeySource":"ANTHROPIC_API_KEY"}'`)
	s.standIn("codex", "echo 'API key configured - sk-made-***up' >&2")
	s.write("../home/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}}}`)
	s.env = s.env.With("GEMINI_API_KEY", "sk-made-up")
	rows = s.diagnosed(0)
	for _, cli := range []string{"claude", "codex", "gemini"} {
		s.holds(cli, rows[cli+" login"], "ok: API key")
	}
	equal(t, "whether doctor wrote anything", s.exists(s.home.Path()) || s.exists("../home/.gitgang"), false)
}

func TestDoctorNamesEachBrokenFile(t *testing.T) {
	s := start(t)
	s.repos(".")
	names := []string{"config.toml", "links.json", "settings.json", "tasks.json", "collars/mine.toml", ".gitgang/config.json"}
	for _, name := range names[:5] {
		s.write(s.home.Path(name), "[")
	}
	s.write(names[5], `{"automerge": "maybe"}`)
	s.write(".gitgang/sessions", "")
	s.env = s.env.With("GITGANG_HEARTBEAT_MS", "soon")
	rows := s.diagnosed(1)
	for _, name := range names {
		s.holds(name, rows[name], "fail: ", name)
	}
	s.holds("the checks", rows[names[5]]+rows[".gitgang"]+rows["environment"], "automerge", "sessions is not a folder", "$GITGANG_HEARTBEAT_MS")
}
