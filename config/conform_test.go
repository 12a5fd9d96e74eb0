package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Count int               `json:"count" toml:"count"`
	Share float64           `json:"share" toml:"share"`
	On    bool              `json:"on"    toml:"on"`
	ID    string            `json:"id"    toml:"id"`
	Files []string          `json:"files" toml:"files"`
	Env   map[string]string `json:"env"   toml:"env"`
	Parts []struct {
		Size *int `json:"size" toml:"size"`
	} `json:"parts" toml:"parts"`
}

func decodeSample(text string) (s sample, err error) {
	file := File{Path: "f", Text: []byte(text)}
	if strings.HasPrefix(text, "{") {
		err = file.DecodeJSON(&s)
	} else {
		err = file.DecodeTOML(&s)
	}
	return s, err
}

func TestAValueIsReadWhereItsMeaningIsClear(t *testing.T) {
	for _, text := range []string{
		`{"count": 2, "share": 0.5, "on": true, "id": "7", "files": ["a"], "env": {"PORT": "80"}, "parts": [{"size": 3}]}`,
		`{"Count": " 2", "share": "0.5", "ON": "True", "id": 7, "files": "a", "env": {"PORT": 80}, "parts": [{"Size": 3.0}]}`,
		"'$schema' = 'x'\nCount = '2'\nshare = '0.5'\nON = 'TRUE'\nid = 7\nfiles = 'a'\nenv = {PORT = 80}\n[[parts]]\nsize = 3.0",
	} {
		s, err := decodeSample(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := fmt.Sprintln(s.Count, s.Share, s.On, s.ID, s.Files, s.Env, *s.Parts[0].Size); got != "2 0.5 true 7 [a] map[PORT:80] 3\n" {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestADoubtfulValueIsRefusedAtItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"count", `"1,000"`, "a whole number"}, {"count", `"1.000"`, "a whole number"}, {"count", "2.5", "a whole number"},
		{"count", `""`, "a whole number"}, {"count", "true", "a whole number"}, {"share", `"NaN"`, "a number"},
		{"on", `"maybe"`, "true or false"}, {"on", "2", "true or false"}, {"id", "1.10", "text in quotes"},
		{"files", `"a, b"`, "a list in [ ]"}, {"env", "1", "keys and values"},
	} {
		for _, form := range []string{"{\"share\": \"1\",\n%q: %s}", "# a remark\n%s = %s"} {
			text := fmt.Sprintf(form, c[0], c[1])
			if _, err := decodeSample(text); !strings.Contains(fmt.Sprint(err), "f line 2: ") || !strings.Contains(fmt.Sprint(err), "write "+c[2]) {
				t.Errorf("%s gives %v", text, err)
			}
		}
	}
}

func TestKeysWithNoEffectAreListed(t *testing.T) {
	file := File{Path: "f", Text: []byte(`{"$schema": "x", "_why": 1, "COUNT": 1,
		"cuont": 2, "env": {"a": "1", "A": "2"},
		"parts": [{"sise": 1}, {"sise": 2}], "count": 3}`)}
	want := `f line 2: there is no setting "cuont"; it is ignored
f line 3: there is no setting "parts.sise"; it is ignored
f line 1: "count" is set again further on; it is ignored`
	if got := strings.Join(Ignored(Strays[sample](file)), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALineIsFoundInAnyLetterCase(t *testing.T) {
	file := File{Text: []byte("[Keys.boss]\nX = 'a'\nx = 'b'\n[alerts]\nall = {\n  Desktop = 'c' }")}
	got := fmt.Sprint(file.Line("Keys", "boss", "x"), file.Line("keys"), file.Line("alerts", "all", "desktop"))
	if got != "3 0 6" {
		t.Errorf("the lines are %s", got)
	}
}

func TestDurationsAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]time.Duration{"1H 30m": 90 * time.Minute, " 90 S": 90 * time.Second, "1D": 24 * time.Hour, "1M": 0, "1 0m": 0} {
		var d Duration
		if err := d.UnmarshalText([]byte(text)); (err != nil) != (want == 0) || err == nil && d.Duration != want {
			t.Errorf("%q gives %v, %v", text, d, err)
		}
	}
}

func TestASavedSettingReplacesItsOtherSpellings(t *testing.T) {
	home := Home(t.TempDir())
	if _, err := saved(t, home.Path(SettingsFile), `{"bossmodel": "old"}`); err != nil {
		t.Fatal(err)
	}
	if err := home.ChangeSettings(func(s *Settings) { s.BossModel = "new" }); err != nil {
		t.Fatal(err)
	}
	if settings, err := home.Settings(); settings.BossModel != "new" {
		t.Errorf("the model is %q, %v", settings.BossModel, err)
	}
}
