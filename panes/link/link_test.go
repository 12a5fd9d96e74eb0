package link

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents/discovery"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

func rowsIn(home string, names ...string) (rows []Row) {
	for _, name := range names {
		rows = append(rows, Row{
			Project: config.Project{Name: filepath.Base(name), Dir: filepath.Join(home, name)},
			Sources: []discovery.Source{discovery.Claude, discovery.Codex}, LastUsed: new(time.Now()),
		})
	}
	return rows
}

// press sends a terminal's bytes, and reports whether they closed the dialog.
func press(d dialog.Dialog, input string) bool {
	var tokenizer keymap.Tokenizer
	for _, event := range append(tokenizer.Feed([]byte(input)), tokenizer.Flush()...) {
		if done, then := d.Handle(event); done {
			if then != nil {
				then()
			}
			return true
		}
	}
	return false
}

func draw(d dialog.Dialog, cols, rows int) {
	canvas := paint.NewCanvas(tcell.Screen(nil), vt.TrueColor)
	canvas.Reset(vt.Size{Cols: cols, Rows: rows})
	d.Draw(canvas, panes.Rect{W: cols, H: rows}, paint.Dracula())
}

func TestKeys(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"here/a b", "here/sub", "x y/z", "api", "code/one/.git", "code/two/.git", "code/notes"} {
		if err := os.MkdirAll(filepath.Join(home, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	const down, open = "\x1b[B", "still open"
	for input, want := range map[string]string{
		"\r":                          "web",
		"\x1b":                        "cancelled",
		" " + down + "\t\r":           "api-docs api web",
		"web \r":                      "",
		"API\r":                       "api web",
		"apdcs\r":                     "api-docs web",
		"ap " + down + "\r":           "api-docs web",
		"ap\x01\r":                    "api-docs api web",
		"\x01\x01\r":                  "",
		"~/x y/z\r":                   "x y/z web",
		"a b\t../x y \r":              "x y here/a b web",
		"sub\r":                       "here/sub web",
		home + "/api/\r":              "api web",
		"~/ap\r":                      open,
		"~/ap\t\r":                    "api web",
		"~/no\t\x15\r":                "web",
		"~/ap" + down + down + "\r":   "api-docs web",
		"~/he\ts\t\r":                 "here/sub web",
		"~/code\x01\r":                "web code/one code/two",
		"~/code" + down + down + "\r": "code/two web",
		"nothing like it\x01\r":       open,
	} {
		rows, got := rowsIn(home, "api-docs", "api", "web"), "cancelled"
		rows[2].Linked = true
		d := New(rows, config.Environment{"HOME=" + home}, home+"/here", func(projects []config.Project) {
			var dirs []string
			for _, project := range projects {
				dirs = append(dirs, strings.TrimPrefix(project.Dir, home+"/"))
			}
			got = strings.Join(dirs, " ")
		})
		if !press(d, input) {
			got = open
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", input, got, want)
		}
	}
}

func TestAnySizeDrawsAndStillSaves(t *testing.T) {
	for cols := range 50 {
		for height := range 7 {
			for _, rows := range [][]Row{nil, rowsIn("/", "日本語/の/とても長い名前のプロジェクト", "a\x1b[2J\nb")} {
				var saved []config.Project
				d := New(rows, nil, "/", func(projects []config.Project) { saved = projects })
				for _, input := range []string{"", "\x1b[6~ ", "\x1b[<0;3;4M", "/日本\t", "\x15/"} {
					press(d, input)
					draw(d, cols, height)
				}
				if press(d, "\r"); !slices.Contains(saved, config.Project{Dir: "/"}) {
					t.Fatalf("at %dx%d it saves %v", cols, height, saved)
				}
			}
		}
	}
}

// BenchmarkKey is one key that filters 5,000 rows anew, and its frame.
func BenchmarkKey(b *testing.B) {
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprintf("code/client-%d/service-%d", i%50, i))
	}
	d := New(rowsIn("/home/user", names...), nil, b.TempDir(), nil)
	press(d, "cs")
	for i := 0; b.Loop(); i++ {
		press(d, []string{"v", "\x7f"}[i%2])
		draw(d, 160, 45)
	}
}
