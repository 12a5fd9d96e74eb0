package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "history = 7\nwedged_after = '1d2h'\n[theme]\nred = '#ff0000' # rød\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), wide} {
		home := Home(t.TempDir())
		if err := os.WriteFile(home.Path(FileName), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := home.Load()
		if err != nil || c.History != 7 || c.WedgedAfter.Duration != 26*time.Hour || c.Theme["red"] != "#ff0000" || c.File.Line("theme", "red") != 4 {
			t.Errorf("%q reads as %+v, %v", text, c, err)
		}
	}
}

func TestSavingSettingsKeepsUnknownKeysAndNeverReplacesABrokenFile(t *testing.T) {
	for text, want := range map[string]string{
		`{"theirs": [1], "bossModel": "old",}`: "{\n  \"bossModel\": \"new\",\n  \"theirs\": [\n    1\n  ]\n}\n",
		`{"bossModel": `:                       `{"bossModel": `,
	} {
		home := Home(t.TempDir())
		if err := os.WriteFile(home.Path(SettingsFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := home.ChangeSettings(func(s *Settings) { s.BossModel = "new" })
		if got, _ := os.ReadFile(home.Path(SettingsFile)); string(got) != want || (err != nil) != (text == want) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}
