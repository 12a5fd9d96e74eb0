package diff

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"ggboss/panes"
	"ggboss/panes/paint"
)

const sample = `diff --git a/a.go b/a.go
--- a/a.go
+++ b/a.go
@@ -10,4 +10,4 @@ func f() {
 same
-total := price * count
--- not a header
+total := price * amount
+++ not one either
 end
\ No newline at end of file
diff --git "a/sp\303\251cial one" b/new name
similarity index 100%
rename from "sp\303\251cial one"
rename to new name
diff --git a/logo.png b/logo.png
new file mode 100644
index 0000000..1111111
Binary files /dev/null and b/logo.png differ
`

type shown struct {
	tcell.SimulationScreen
	*Viewer
}

func show(t testing.TB, text string, cols int) shown {
	t.Helper()
	patch, err := Parse(text)
	s := shown{tcell.NewSimulationScreen(""), &Viewer{Patch: patch, Notes: NewNotes(), Actions: &keptCount{}}}
	if err != nil || s.Init() != nil {
		t.Fatal(err)
	}
	s.SetSize(cols, 40)
	s.rows()
	return s
}

func (s shown) rows() (rows []string) {
	cols, height := s.Size()
	s.Draw(s.SimulationScreen, panes.Rect{W: cols, H: height}, paint.Dracula())
	for y := range height {
		var row strings.Builder
		for x := range cols {
			text, _, _ := s.Get(x, y)
			row.WriteString(text)
		}
		rows = append(rows, strings.Join(strings.Fields(strings.ReplaceAll(row.String(), "─", "")), " "))
	}
	return rows
}

func TestAPatchInOneColumnAndSideBySide(t *testing.T) {
	for cols, wanted := range map[int][]string{
		80:  {"> a.go +2 -2", "11 - total := price * count", "12 - -- not a header", "12 + ++ not one either", "new name was spécial one", "logo.png new, binary"},
		200: {"11 - total := price * count │ 11 + total := price * amount", "13 end │ 13 end"},
	} {
		screen := strings.Join(show(t, sample, cols).rows(), "\n")
		for _, want := range wanted {
			if !strings.Contains(screen, want) {
				t.Errorf("at %d columns there is no %q in\n%s", cols, want, screen)
			}
		}
	}
}

func TestChangedLinesAreTintedAndChangedWordsMarked(t *testing.T) {
	s, theme := show(t, sample, 80), paint.Dracula()
	ofAdded, _ := theme.Tints()
	const row, margin = 5, len(">   11 + ")
	for column, want := range map[int]tcell.Color{0: theme.Color(ofAdded.Line), len("total := price * "): theme.Color(ofAdded.Word), 60: theme.Color(ofAdded.Line)} {
		_, style, _ := s.Get(margin+column, row)
		if _, background, _ := style.Decompose(); background != want {
			t.Errorf("column %d has the background %v, want %v", column, background, want)
		}
	}
}

// keptCount counts how often the notes are to be kept.
type keptCount struct {
	Actions
	times int
}

func (k *keptCount) KeepNotes() { k.times++ }

func TestAViewedMarkGoesWhenTheFileChanges(t *testing.T) {
	s, kept := show(t, sample, 120), &keptCount{}
	s.Actions = kept
	s.Act("viewed")
	if kept.times != 1 {
		t.Errorf("the mark was kept %d times", kept.times)
	}
	if row := s.rows()[0]; !strings.HasPrefix(row, "✓ a.go") {
		t.Errorf("the file is listed as %q", row)
	}
	s.Replace(show(t, strings.Replace(sample, "amount", "number", 1), 120).Patch)
	if row := s.rows()[0]; !strings.HasPrefix(row, "a.go") {
		t.Errorf("the changed file is listed as %q", row)
	}
}

func TestALargePatchCostsLittleMoreThanItsText(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const lines = 200_000
	before := heap()
	text := fmt.Sprintf("diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -0,0 +1,%d @@\n", lines) + strings.Repeat("+var someName = otherName + 12345 // x\n", lines)
	s := show(t, text, 200)
	for range 20 {
		s.Scroll(lines / 20)
		s.rows()
	}
	if used := heap() - before; used > 3*len(text) {
		t.Errorf("%d MiB are held for a patch of %d MiB", used>>20, len(text)>>20)
	}
	runtime.KeepAlive(s)
}

func FuzzAnyPatchCanBeShown(f *testing.F) {
	f.Add(sample, 200)
	f.Add(sample[:120], 30)
	f.Fuzz(func(t *testing.T, text string, cols int) {
		if patch, err := Parse(text); err != nil || patch.Empty() {
			return
		}
		s := show(t, text, max(cols%250, 1))
		for _, action := range []string{"hunk", "down", "right", "sides", "bottom", "viewed", "file-back", "files", "page-up"} {
			if s.Act(action); s.cursor < 0 || s.cursor >= len(s.lines) {
				t.Fatalf("after %s the cursor is at %d", action, s.cursor)
			}
			s.rows()
		}
	})
}

func TestNothingThatHasChangedIsInvisible(t *testing.T) {
	patch := "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-one\n-two\n+one\r\n+t\x1bw\u202eo\ndiff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+a\n"
	screen := strings.Join(show(t, patch, 80).rows(), "\n")
	for _, want := range []string{"1 + one␍", "2 + t␛w\ufffdo", "new, a symbolic link"} {
		if !strings.Contains(screen, want) {
			t.Errorf("there is no %q in\n%s", want, screen)
		}
	}
}
