package vt

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// recorded is what tmux and xterm.js both show after a stream. A field is left
// out where they differ.
type recorded struct {
	Screen  []string
	Cursor  *[2]int
	History *[]string
	Runs    []styleRun
}

type styleRun struct {
	Y, X, N       int
	FG, BG, Attrs string
}

type look struct{ fg, bg, attrs string }

func lookOf(s Style) look {
	color := func(c Color) string {
		if hex, ok := c.Hex(); ok {
			return fmt.Sprintf("#%06x", hex)
		}
		if n, ok := c.Index(); ok {
			return strconv.Itoa(int(n))
		}
		return ""
	}
	var names []string
	for bit, name := range []string{"bold", "faint", "italic", "blink", "reverse", "hidden", "strike", "overline"} {
		if name == "blink" && s.Underline != NoUnderline {
			names = append(names, "underline")
		}
		if s.Attrs&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return look{color(s.FG), color(s.BG), strings.Join(names, " ")}
}

func feedInChunks(term *Terminal, stream []byte, size func() int) {
	for len(stream) > 0 {
		n := min(size(), len(stream))
		term.Feed(stream[:n])
		stream = stream[n:]
	}
}

func TestRecordedStreamsMatchTmuxAndXtermJS(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.raw")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".raw")
		t.Run(name, func(t *testing.T) {
			var size Size
			var want recorded
			if _, err := fmt.Sscanf(name[strings.LastIndex(name, "-")+1:], "%dx%d", &size.Cols, &size.Rows); err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(readFile(t, "testdata/"+name+".json"), &want); err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(1, 2))
			for how, chunk := range map[string]func() int{
				"whole":        func() int { return 1 << 30 },
				"byte by byte": func() int { return 1 },
				"random":       func() int { return 1 + random.IntN(40) },
			} {
				term := New(size, Options{History: DefaultHistory})
				feedInChunks(term, readFile(t, path), chunk)
				if problem := want.compare(term); problem != "" {
					t.Fatalf("fed %s: %s", how, problem)
				}
			}
		})
	}
}

func (want recorded) compare(term *Terminal) string {
	var frame Frame
	term.Snapshot(&frame)
	if got := screenOf(term); !slices.Equal(got, want.Screen) {
		return fmt.Sprintf("screen\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want.Screen, "\n"))
	}
	if got := [2]int{frame.Cursor.X, frame.Cursor.Y}; want.Cursor != nil && got != *want.Cursor {
		return fmt.Sprintf("cursor %v, want %v", got, *want.Cursor)
	}
	if got := historyOf(term); want.History != nil && !slices.Equal(got, *want.History) {
		return fmt.Sprintf("history %q, want %q", got, *want.History)
	}
	looks := map[[2]int]look{}
	for _, run := range want.Runs {
		for x := run.X; x < run.X+run.N; x++ {
			looks[[2]int{x, run.Y}] = look{run.FG, run.BG, run.Attrs}
		}
	}
	for y, row := range frame.Rows {
		for x, cell := range row.Cells {
			if got, want := lookOf(cell.Style), looks[[2]int{x, y}]; got != want {
				return fmt.Sprintf("cell %d,%d %q looks %v, want %v", x, y, cell.Rune, got, want)
			}
		}
	}
	return ""
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func screenOf(term *Terminal) []string {
	var frame Frame
	term.Snapshot(&frame)
	var rows []string
	for _, row := range frame.Rows {
		rows = append(rows, row.String())
	}
	return rows
}

func historyOf(term *Terminal) []string {
	all := term.Scrollback(DefaultHistory)
	var rows []string
	for i := range all.Len() - all.Size.Rows {
		rows = append(rows, all.Row(i).String())
	}
	return rows
}
