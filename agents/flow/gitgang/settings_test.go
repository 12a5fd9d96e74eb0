package gitgang

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ggboss/config"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loadSettings(t *testing.T, file string, env ...string) (Settings, error) {
	t.Helper()
	root := t.TempDir()
	writeFile(t, SettingsPath(root), file)
	return LoadSettings(root, config.Environment(env).With(config.HomeVar, root))
}

func TestEnvironmentBeatsFileBeatsDefaults(t *testing.T) {
	got, err := loadSettings(t, "\ufeff"+`{"_readme": "x", "automerge": "On", "reviewer": "claude:opus", // a note
		"timeoutMs": 6e5, "heartbeatIntervalMs": "5000", "models": {"claude": "sonnet", "openai": "gpt-5", "gemini": null},}`,
		"GITGANG_CLAUDE_MODEL=haiku", "GITGANG_HEARTBEAT_MS=0", "GITGANG_AGENT_IDLE_TIMEOUT=1000")
	want := Settings{"on", "claude:opus", 10 * time.Minute, 0, 15 * time.Minute, time.Second, map[string]string{"claude": "haiku", "codex": "gpt-5"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v, %v; want %+v", got, err, want)
	}
}

func TestScaffoldIsTheDefaults(t *testing.T) {
	want := Settings{"ask", "codex", 0, 30 * time.Second, 15 * time.Minute, 7 * time.Minute, map[string]string{}}
	for _, file := range []string{"", Scaffold} {
		if got, err := loadSettings(t, file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q gives %+v, %v", file, got, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		`{"automerge": true}`:            "config.json: automerge:",
		`{"reviewer": "nobody"}`:         "config.json: reviewer:",
		`{"timeoutMs": -1}`:              "config.json: timeoutMs:",
		`{"timeoutMs": 1e30}`:            "config.json: timeoutMs:",
		`{"heartbeatIntervalMs": "30s"}`: "config.json: heartbeatIntervalMs:",
		`{"models": []}`:                 "config.json: models:",
		`{"models": {"clod": "x"}}`:      "config.json: models.clod:",
		`{"models": {"codex": 5}}`:       "config.json: models.codex:",
		`{"models": {"codex": "--x"}}`:   "config.json: models.codex:",
		`{"timeout": 5}`:                 `config.json: there is no setting "timeout"`,
		"{\n\"reviewer\" 1}":             "config.json line 2",
	} {
		if _, err := loadSettings(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", file, err, want)
		}
	}
	if _, err := loadSettings(t, "", "GITGANG_REVIEWER_TIMEOUT_MS=0"); err == nil || !strings.Contains(err.Error(), "$GITGANG_REVIEWER_TIMEOUT_MS") {
		t.Errorf("a timeout of 0 gives %v", err)
	}
}
