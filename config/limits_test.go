package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, path, text string) (File, error) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path)
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.json", "{\n\"text\": \"caf\xe9\"}", "line 2: this is not UTF-8 text"},
		{"a.json", "// \"\n" + strings.Repeat("[", 6<<20), "line 2: values are nested more than 1000 deep"},
		{"a.json", `{"count": 2.5}`, "write a whole number"},
		{"a.json", `{"text": 2.10}`, "write text in quotes"},
		{"a.toml", "\ntext =\u00a0'a'", "line 2: a no-break space"},
		{"a.toml", "text = “a”", "line 1: a curly quote"},
		{"a.toml", strings.Repeat("#", MaxSettings+1), "over the limit of 64 KiB"},
	} {
		var into struct {
			Text  string `json:"text"`
			Count int    `json:"count"`
		}
		file, err := saved(t, filepath.Join(t.TempDir(), c.name), c.text)
		if err == nil && c.name == "a.toml" {
			err = file.DecodeTOML(&into)
		} else if err == nil {
			err = file.DecodeJSON(&into)
		}
		if !strings.Contains(fmt.Sprint(err), c.want) || !strings.Contains(fmt.Sprint(err), c.name) {
			t.Errorf("%.30q gives %v, want %s", c.text, err, c.want)
		}
	}
}

func TestBracketsInTextAndCommentsAreNotNesting(t *testing.T) {
	var into []string
	many := strings.Repeat("[", 2*maxDepth)
	if err := (File{Text: []byte(`/*` + many + `*/ ["\/\"` + many + `"] //` + many)}).DecodeJSON(&into); err != nil || into[0] != `/"`+many {
		t.Fatal(err)
	}
}

func TestAPipeIsRefusedAndNotWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path); !strings.Contains(fmt.Sprint(err), "put a plain file there") {
		t.Fatal(err)
	}
}

// FuzzEditedFile holds that a text reads the same however an editor saved it, and that any error names the file.
func FuzzEditedFile(f *testing.F) {
	f.Add("history = 5 # café\n[verify]\napi = '''\nmake\ntest'''\n")
	f.Add("// mine\n{\"projects\": [{\"name\": \"a\", \"cwd\": \"/a\"},]}\n")
	path := filepath.Join(f.TempDir(), "edited")
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := saved(t, path, text)
		for _, err := range []error{file.DecodeTOML(new(Config)), file.DecodeJSON(new(links))} {
			if err != nil && !strings.Contains(err.Error(), path) {
				t.Fatalf("the error names no file: %v", err)
			}
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, variant := range []string{"\ufeff" + text, wide, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			if file, err := saved(t, path, variant); err != nil || string(file.Text) != text {
				t.Fatalf("%q reads as %q: %v", variant, file.Text, err)
			}
		}
	})
}
