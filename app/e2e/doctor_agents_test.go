//go:build agents

package e2e

import "testing"

func TestRealLoginsAreToldApart(t *testing.T) {
	l := startLab(t)
	rows := l.diagnosed(0)
	for _, cli := range clis {
		l.holds(cli, rows[cli+" login"], "ok: API key")
	}

	l.env = l.env.Without("ANTHROPIC_AUTH_TOKEN")
	l.write("../home/.codex/config.toml", "analytics.enabled = false\n")
	rows = l.diagnosed(0)
	l.holds("claude", rows["claude login"], "warn: not logged in")
	l.holds("codex", rows["codex login"], "warn: not logged in")

	// The tokens are made up. A status command only reads them.
	l.write("../home/.claude/.credentials.json",
		`{"claudeAiOauth":{"accessToken":"sk-a","refreshToken":"sk-r","expiresAt":9999999999999,"scopes":["user:inference"],"subscriptionType":"max"}}`)
	l.write("../home/.codex/auth.json", `{"auth_mode":"chatgpt","last_refresh":"2999-01-01T00:00:00Z",
		"tokens":{"id_token":"e30.e30.eA","access_token":"sk-a","refresh_token":"sk-r","account_id":"a"}}`)
	rows = l.diagnosed(0)
	l.holds("claude", rows["claude login"], "ok: subscription (max)")
	l.holds("codex", rows["codex login"], "ok: subscription (ChatGPT)")
}
