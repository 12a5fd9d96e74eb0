package collar

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/vt"
)

func screen(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	must(t, err)
	return string(text)
}

func draw(text string) *vt.Frame {
	terminal, frame := vt.New(vt.Size{Cols: 120, Rows: 60}, vt.Options{}), new(vt.Frame)
	terminal.Feed([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	terminal.Snapshot(frame)
	return frame
}

// withCaret draws a screen, with the caret that plain text lacks at the end of the last row that holds mark.
func withCaret(t *testing.T, text, mark string) *vt.Frame {
	t.Helper()
	lines := strings.Split(text, "\n")
	for y, line := range slices.Backward(lines) {
		if strings.Contains(line, mark) {
			lines[y] += "\x1b7\x1b[7m \x1b[m"
			return draw(strings.Join(lines, "\n") + "\x1b8")
		}
	}
	t.Fatalf("no row holds %q", mark)
	return nil
}

func TestComposersOnRealScreens(t *testing.T) {
	const none = "(no composer)"
	set := userSet(t)
	for _, test := range []struct{ screen, caret, want string }{
		{"claude/ready", "❯", ""},
		{"claude/draft", "❯", "my draft"},
		{"claude/draft", "❯ E", none},
		{"claude/interrupted-early", "❯", "W <<wait:6>>"},
		{"claude/permission-shell", "❯ 1.", none},
		{"claude/model-picker", "❯", none},
		{"claude/trust", "❯", none},
		{"codex/draft", "›", "my draft"},
		{"codex/draft-paste", "›", "[Pasted Content 101913 chars]"},
		{"gemini/ready", "Type your", ""},
		{"gemini/ready-yolo", "Type your", ""},
		{"gemini/draft", "three", "line one\nline two    tab\n  three"},
		{"gemini/draft-collapsed", "[Pasted", "[Pasted Text: 1001 lines]"},
		{"gemini/shell-mode", "Type your", none},
		{"gemini/permission-shell", "1.", none},
	} {
		composer := get(t, set, filepath.Dir(test.screen)).Pane.Composer
		draft, found := composer.Find(withCaret(t, screen(t, test.screen), test.caret))
		if !found {
			draft = none
		}
		equal(t, test.screen, draft, test.want)
		equal(t, test.screen+" has a chip", composer.Chip.Matches(draft), strings.HasPrefix(test.want, "[Pasted"))
	}
}

func TestOnlyTheCaretTellsAMenuFromCodexsComposer(t *testing.T) {
	composer := get(t, userSet(t), "codex").Pane.Composer
	frame := withCaret(t, screen(t, "codex/permission-shell"), "› 1.")
	for _, frame.Cursor.Visible = range []bool{true, false} {
		_, found := composer.Find(frame)
		equal(t, "found", found, frame.Cursor.Visible)
	}
}

func TestHintsAreNoDraft(t *testing.T) {
	set := userSet(t)
	for _, test := range []struct{ cli, text, want string }{
		{"codex", "› \x1b[2mAsk Codex\x1b[m", ""},
		{"codex", "› \x1b[7mA\x1b[27;2msk Codex\x1b[m", ""},
		{"codex", "› 世界\x1b[2m and a hint\x1b[m", "世界"},
		{"gemini", "───\n> typed\x1b[7m \x1b[m\u200b\n───", "typed"},
	} {
		draft, found := get(t, set, test.cli).Pane.Composer.Find(draw(test.text))
		equal(t, test.text+" is found", found, true)
		equal(t, test.text, draft, test.want)
	}
	_, found := get(t, set, "cursor").Pane.Composer.Find(draw("> typed"))
	equal(t, "a composer that is not described is found", found, false)
}

func TestScreenRulesOnRealScreens(t *testing.T) {
	const trust, login = "asks whether you trust this folder", "asks you to log in"
	set := userSet(t)
	for name, want := range map[string]string{
		"claude/trust": trust, "claude/login": login, "claude/onboarding": "wants its first-run setup",
		"claude/api-key": "asks whether to use your API key", "claude/bypass-warning": "asks you to accept bypass mode",
		"codex/trust": trust, "codex/login": login, "codex/hooks-review": "asks you to review your hooks", "codex/update": "offers an update",
		"codex/model-migration": "offers a newer model", "codex/resume-other-dir": "asks where to resume",
		"gemini/trust": trust, "gemini/login": login, "gemini/error-quota": "usage limit reached",
		"claude/permission-shell": "", "claude/model-picker": "", "codex/permission-shell": "", "gemini/permission-shell": "",
	} {
		rule, _ := FirstMatch(get(t, set, filepath.Dir(name)).Pane.Screens, strings.Join(strings.Fields(screen(t, name)), " "))
		equal(t, name, rule.Says, want)
	}
	for _, cli := range []string{"codex", "gemini"} {
		pattern := get(t, set, cli).Pane.Error
		equal(t, cli+"'s error is read", strings.Contains(pattern.Last(screen(t, cli+"/error-400")), "400"), true)
		equal(t, cli+"'s error where there is none", pattern.Last(screen(t, cli+"/draft")), "")
	}
}
