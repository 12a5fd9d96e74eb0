package collar

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

func launch(t *testing.T, programs ...string) Launch {
	t.Helper()
	return Launch{Env: withPrograms(t, programs...), Self: "/a b/gg'\"boss", Run: filepath.Join(t.TempDir(), "run")}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func TestTemplatesKeepValuesAsText(t *testing.T) {
	c := get(t, userSet(t, "mine", `program = "mycli"
env = { "KEPT?" = "ours", "UNSET?" = "{name}", COPY = "{env.KEPT}" }
files = { "sub/a.json" = '{"brief":{brief:json},"unknown":"{nosuch}"}' }
[pane]
args = ["run"]
resume = ["again", "{session}"]
new_session = ["--new"]
model = ["--model={model}"]
effort = ["--effort"]
brief = ["{brief}"]
`), "mine")
	l := launch(t, "mycli")
	l.Name, l.Model, l.Brief, l.Resume, l.Args = "w", "$(x) {brief}", "\"}\n\\ {model} $1 {env.HOME}", "id", []string{"{model}"}
	l.Env = l.Env.With("KEPT", "{self}")
	cmd, err := c.Command(l)
	must(t, err)
	equal(t, "the arguments", strings.Join(cmd.Args[1:], "|"), "again|id|run|--model="+l.Model+"|"+l.Brief+"|{model}")
	env := config.Environment(cmd.Env)
	equal(t, "the environment", env.Get("KEPT")+env.Get("UNSET")+env.Get("COPY"), "{self}w{self}")
	var file struct{ Brief, Unknown string }
	must(t, json.Unmarshal([]byte(read(t, l.Run, "sub/a.json")), &file))
	equal(t, "the file", file.Brief+file.Unknown, l.Brief+"{nosuch}")
}

func TestEveryBuiltInWritesValidJSONForAnAwkwardPath(t *testing.T) {
	all, _ := userSet(t).All()
	files := 0
	for _, c := range all {
		l := launch(t, c.Program)
		if c.Name == "moonshot" {
			l.Model = "some-model"
		}
		for _, key := range c.Needs {
			l.Env = l.Env.With(key, "made-up")
		}
		if c.Hidden {
			continue
		}
		_, err := c.Command(l)
		must(t, err)
		for path, text := range tree(t, l.Run) {
			if filepath.Ext(path) == ".json" {
				files++
				equal(t, c.Name+" "+path+" is JSON", json.Valid([]byte(text)), true)
			}
		}
	}
	equal(t, "there were files", files > 0, true)
}

func TestCheckRefusesWhatTheCLICannotTake(t *testing.T) {
	set := userSet(t, "headless", "program = \"claude\"\nheadless.protocol = \"acp\"")
	for _, test := range []struct {
		cli, want string
		spec      agents.Spec
	}{
		{"cursor", "cannot be the boss", agents.Spec{Kind: agents.BossKind}},
		{"headless", "can only be the boss", agents.Spec{}},
		{"ggcoder", "takes no model", agents.Spec{Model: "m"}},
		{"ggcoder", "takes no model", agents.Spec{Model: "m", Kind: agents.BossKind}},
		{"gemini", "takes no effort", agents.Spec{Effort: "low"}},
		{"claude", "turn off the hooks", agents.Spec{Args: []string{"--settings=x"}}},
		{"codex", "npm install", agents.Spec{Model: "m", Kind: agents.BossKind}},
	} {
		l := launch(t, "claude", "gemini", "ggcoder", "cursor-agent")
		l.Spec = test.spec
		if _, err := get(t, set, test.cli).Command(l); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s gives %v, want %q", test.cli, err, test.want)
		}
		_, err := os.Stat(l.Run)
		equal(t, "nothing was written", os.IsNotExist(err), true)
	}
}

// tree returns the text of every regular file under a folder.
func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(path, root+"/")] = read(t, path)
		}
		return err
	}))
	return files
}

func TestAStandInHomeLeavesTheUsersFilesAlone(t *testing.T) {
	const settings = "{ // mine\n\"theme\":\"dark\", \"hooks\":{\"SessionStart\":[{\"hooks\":[{\"command\":\"own\"}]}]},}"
	for _, test := range []struct {
		cli, variable, value string
		// own is the user's folder within their home, and inside is where it is within the variable's.
		own, inside string
	}{
		{"gemini", "GEMINI_CLI_HOME", "", ".gemini", ".gemini"},
		{"gemini", "GEMINI_CLI_HOME", "other", "other/.gemini", ".gemini"},
		{"qwen", "QWEN_HOME", "", ".qwen", ""},
		{"qwen", "QWEN_HOME", "other", "other", ""},
	} {
		l := launch(t, test.cli)
		home := l.Env.Get("HOME")
		if test.value != "" {
			l.Env = l.Env.With(test.variable, filepath.Join(home, test.value))
		}
		write(t, filepath.Join(home, test.own, "settings.json"), settings)
		write(t, filepath.Join(home, test.own, "login.json"), "secret")
		for range 2 { // a second launch must not add our hooks again
			cmd, err := get(t, userSet(t), test.cli).Command(l)
			must(t, err)
			standIn := filepath.Join(config.Environment(cmd.Env).Get(test.variable), test.inside)
			merged := gjson.Parse(read(t, standIn, "settings.json"))
			equal(t, "the login", read(t, standIn, "login.json"), "secret")
			equal(t, "the user's setting", merged.Get("theme").Str, "dark")
			equal(t, "the user's hook", merged.Get("hooks.SessionStart.0.hooks.0.command").Str, "own")
			equal(t, "our hooks", strings.Count(merged.Get("hooks.SessionStart").Raw, ` hook"`), 1)
			equal(t, "our server", merged.Get("mcpServers.ggboss.command").Str, l.Self)
		}
		after := tree(t, home)
		equal(t, "the user's settings", after[test.own+"/settings.json"], settings)
		equal(t, "the user's files", len(after), 2)
	}
}

func TestWhatACLISavesInItsStandInHomeIsHandedBack(t *testing.T) {
	l := launch(t, "gemini")
	own := filepath.Join(l.Env.Get("HOME"), ".gemini")
	for _, name := range []string{"settings.json", "login.json", "GEMINI.md"} {
		write(t, filepath.Join(own, name), "{}")
		must(t, os.Chtimes(filepath.Join(own, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	cmd, err := get(t, userSet(t), "gemini").Command(l)
	must(t, err)
	standIn := filepath.Join(config.Environment(cmd.Env).Get("GEMINI_CLI_HOME"), ".gemini")
	for _, name := range []string{"settings.json", "settings.json.bak", "login.json", "GEMINI.md", "skills/new/SKILL.md", "skills/new/yarn.lock", "login.json.lock"} {
		_ = os.Remove(filepath.Join(standIn, name)) // as a save by renaming does
		write(t, filepath.Join(standIn, name), "the CLI's")
	}
	write(t, filepath.Join(own, "GEMINI.md"), "the user's")

	must(t, HandBack(l.Run))
	after := tree(t, own)
	equal(t, "the settings", after["settings.json"], "{}")
	equal(t, "a file that was replaced", after["login.json"], "the CLI's")
	equal(t, "a new file", after["skills/new/SKILL.md"], "the CLI's")
	equal(t, "a file that both changed", after["GEMINI.md"], "the user's")
	aside, _ := filepath.Glob(filepath.Join(own, clashFolder, "GEMINI.md.*"))
	equal(t, "the copies of that one", len(aside), 1)
	equal(t, "the files", len(after), 6)
	equal(t, "a skill's lock file", after["skills/new/yarn.lock"], "the CLI's")
}

func TestAHandBackThatIsCutShortFails(t *testing.T) {
	l := launch(t, "gemini")
	own := filepath.Join(l.Env.Get("HOME"), ".gemini")
	cmd, err := get(t, userSet(t), "gemini").Command(l)
	must(t, err)
	standIn := filepath.Join(config.Environment(cmd.Env).Get("GEMINI_CLI_HOME"), ".gemini")
	write(t, filepath.Join(standIn, "new/memory.md"), "the CLI's")
	must(t, os.MkdirAll(own, 0o700))
	must(t, os.Symlink(filepath.Join(own, "gone/for/good"), filepath.Join(own, "new")))

	equal(t, "a failure", HandBack(l.Run) != nil, true)
	equal(t, "the file", read(t, standIn, "new/memory.md"), "the CLI's")
}

func TestGeminisStandInHomeHasTheUsersSharedSkills(t *testing.T) {
	l := launch(t, "gemini")
	write(t, filepath.Join(l.Env.Get("HOME"), ".agents/skills/own/SKILL.md"), "mine")
	cmd, err := get(t, userSet(t), "gemini").Command(l)
	must(t, err)
	equal(t, "the skill", read(t, config.Environment(cmd.Env).Get("GEMINI_CLI_HOME"), ".agents/skills/own/SKILL.md"), "mine")
}
