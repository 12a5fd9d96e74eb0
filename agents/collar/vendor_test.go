package collar

import (
	"path/filepath"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/config"
)

func TestAnotherVendorGetsNoneOfTheMakersKeys(t *testing.T) {
	const mine = "base = 'claude'\nenv = { ANTHROPIC_BASE_URL = 'http://localhost', ANTHROPIC_API_KEY = '{env.MINE}' }"
	for _, name := range []string{"glm", "moonshot", "mine"} {
		l := launch(t, "claude")
		l.Model = "some-model"
		l.Env = append(l.Env, "ZAI_API_KEY=theirs", "MOONSHOT_API_KEY=theirs", "MINE=theirs", "OTHER=kept")
		for _, key := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN"} {
			l.Env = l.Env.With(key, "of-anthropic")
		}
		cmd, err := get(t, userSet(t, "mine", mine), name).Command(l)
		must(t, err)
		equal(t, name+" has the maker's key", strings.Contains(strings.Join(cmd.Env, " "), "of-anthropic"), false)
		equal(t, "the user's other variable", config.Environment(cmd.Env).Get("OTHER"), "kept")
	}
}

func TestAProxyForTheSameVendorKeepsItsKey(t *testing.T) {
	l := launch(t, "claude")
	l.Env = l.Env.With("ANTHROPIC_API_KEY", "own")
	cmd, err := get(t, userSet(t, "claude", "env.ANTHROPIC_BASE_URL = 'http://localhost'"), "claude").Command(l)
	must(t, err)
	equal(t, "the key", config.Environment(cmd.Env).Get("ANTHROPIC_API_KEY"), "own")
}

func TestOnlyWhatACLIWouldExpandIsEscaped(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(dir, "docs", "notes.txt"), "")
	write(t, filepath.Join(dir, ".agents/skills/folder/SKILL.md"), "---\nname: deploy\n---\n")
	write(t, filepath.Join(home, ".netrc"), "")
	const code = "@@ -1 +1 @@\n@Override me@example.com @types/node $HOME"
	for _, test := range []struct{ cli, text, want string }{
		{"claude", "see @docs/notes.txt, @~/.netrc", `see \@docs/notes.txt, \@~/.netrc`},
		{"claude", " /init now", `\/init now`},
		{"gemini", "see (@notes)", `see (\@notes)`},
		{"gemini", `see \@docs`, `see \@docs`},
		{"qwen", "a@docs/notes.txt", `a\@docs/notes.txt`},
		{"codex", "use $deploy on @docs", `use $\deploy on @docs`},
		{"claude", code, code}, {"gemini", code, code}, {"qwen", code, code}, {"codex", code, code},
	} {
		got := get(t, userSet(t), test.cli).Mentions.Literal(test.text, dir, config.Environment{"HOME=" + home})
		equal(t, test.cli, got, test.want)
	}
}

func TestAReadOnlyCodexHasEveryServerOff(t *testing.T) {
	l := launch(t, "codex")
	dir := t.TempDir()
	write(t, filepath.Join(l.Env.Get("HOME"), ".codex/config.toml"), "[mcp_servers.own]\ncommand = 'x'")
	write(t, filepath.Join(dir, ".codex/config.toml"), "[mcp_servers.project]\ncommand = 'x'")
	for _, writes := range []bool{false, true} {
		cmd, err := get(t, userSet(t), "codex").ExecCommand(l, agents.Job{Dir: dir, Writes: writes}, "look")
		must(t, err)
		for _, server := range []string{"own", "project"} {
			equal(t, server+" is off", strings.Contains(strings.Join(cmd.Args, " "), `"`+server+`"={enabled=false`), !writes)
		}
	}
}
