package paint_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"

	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// tty collects what tcell writes, and has nothing to read.
type tty struct {
	bytes.Buffer
	size    vt.Size
	drained chan struct{}
}

func (*tty) Start() error        { return nil }
func (*tty) Stop() error         { return nil }
func (*tty) Close() error        { return nil }
func (*tty) NotifyResize(func()) {}

func (t *tty) Drain() error {
	close(t.drained)
	return nil
}

func (t *tty) Read([]byte) (int, error) {
	<-t.drained
	return 0, io.EOF
}

func (t *tty) WindowSize() (tcell.WindowSize, error) {
	return tcell.WindowSize{Width: t.size.Cols, Height: t.size.Rows}, nil
}

// scene is two panes under a header, at times with a dialog over them, and the
// terminal that they are drawn on.
type scene struct {
	*rand.Rand
	tty     *tty
	canvas  *paint.Canvas
	outer   *vt.Terminal
	sources [2]*vt.Terminal
	areas   [2]panes.Rect
	chrome  [][]*vt.Cell // nil where a pane shows
}

func newScene(t *testing.T, seed uint64) *scene {
	t.Helper()
	s := &scene{Rand: rand.New(rand.NewPCG(seed, 0)), tty: &tty{drained: make(chan struct{})}}
	s.tty.size = s.size()
	info, err := terminfo.LookupTerminfo("xterm-256color")
	if err != nil {
		t.Fatal(err)
	}
	screen, err := tcell.NewTerminfoScreenFromTtyTerminfo(s.tty, info)
	if err == nil {
		err = screen.Init()
	}
	if err != nil {
		t.Fatal(err)
	}
	s.canvas, s.outer = paint.NewCanvas(screen, vt.TrueColor), vt.New(s.tty.size, vt.Options{})
	s.canvas.Reset(s.tty.size)
	s.sources = [2]*vt.Terminal{vt.New(s.size(), vt.Options{}), vt.New(s.size(), vt.Options{})}
	return s
}

func (s *scene) size() vt.Size { return vt.Size{Cols: 1 + s.IntN(4<<s.IntN(4)), Rows: 1 + s.IntN(6)} }

func (s *scene) some(most int, pieces []string) string {
	var text strings.Builder
	for range s.IntN(most) {
		text.WriteString(pieces[s.IntN(len(pieces))])
	}
	return text.String()
}

var (
	words  = []string{"a", "word ", "─", "e\u0301", "世", "世界你好", "😀", "👩‍💻"}
	output = append([]string{
		"⚠️", "a longer run of text", "\r\n", "\r", "\b", "\t", "\x1b[H", "\x1b[A", "\x1b[K", "\x1b[2J", "\x1b[P", "\x1b[@",
		"\x1b[m", "\x1b[m", "\x1b[1;31m", "\x1b[2;9;44m", "\x1b[22;7m", "\x1b[4:3;58;5;9m", "\x1b[38;2;1;2;3m", "\x1b]8;;http://a\a", "\x1b]8;;\a",
	}, words...)
)

// drawChrome draws lines in an area, and notes the cells that should show.
func (s *scene) drawChrome(area panes.Rect) {
	theme := paint.Theme{}
	lines := make([]paint.Line, area.H)
	for y := range lines {
		lines[y] = paint.Line{}.Add(s.some(5, words), vt.Style{FG: vt.Indexed(uint8(s.IntN(8)))}).Fit(area.W).Fill(area.W, ' ', vt.Style{})
		row := s.chrome[area.Y+y]
		for x, cell := range lines[y] {
			row[area.X+x] = &cell
		}
	}
	theme.Draw(s.canvas, area, lines...)
}

func (s *scene) arrange() {
	size := s.tty.size
	s.chrome = make([][]*vt.Cell, size.Rows)
	for y := range s.chrome {
		s.chrome[y] = make([]*vt.Cell, size.Cols)
	}
	s.canvas.Clear()
	header, left := s.IntN(min(size.Rows, 2)), 1+s.IntN(size.Cols)
	divider := min(s.IntN(2), size.Cols-left)
	s.areas[0] = panes.Rect{Y: header, W: left, H: size.Rows - header}
	s.areas[1] = panes.Rect{X: left + divider, Y: header, W: size.Cols - left - divider, H: size.Rows - header}
	s.drawChrome(panes.Rect{W: size.Cols, H: header})
	s.drawChrome(panes.Rect{X: left, Y: header, W: divider, H: size.Rows - header})
	for i, area := range s.areas {
		if s.canvas.Open(area, paint.Tiled); s.IntN(3) > 0 { // or another client has set the size
			s.sources[i].Resize(area.Size())
		}
	}
	if x, y := s.IntN(size.Cols), s.IntN(size.Rows); s.IntN(2) == 0 {
		s.drawChrome(panes.Rect{X: x, Y: y, W: 1 + s.IntN(size.Cols-x), H: 1 + s.IntN(size.Rows-y)})
	}
	s.canvas.Show()
}

// step changes something, draws a frame, and returns what should then show.
func (s *scene) step() (want [][]vt.Cell, cursor vt.Cursor, sent []byte) {
	if s.chrome != nil && s.IntN(12) == 0 {
		s.tty.size, s.chrome = s.size(), nil
		s.outer.Resize(s.tty.size)
		s.canvas.Reset(s.tty.size)
	}
	if s.chrome == nil || s.IntN(3) == 0 {
		s.arrange()
	}
	var frames [2]vt.Frame
	for i, source := range s.sources {
		source.Feed([]byte(s.some(8, output)))
		source.Snapshot(&frames[i])
		s.canvas.Writer.Rows(s.areas[i], frames[i].Rows, vt.Style{})
	}
	cursor = vt.Cursor{X: s.IntN(s.tty.size.Cols), Y: s.IntN(s.tty.size.Rows), Visible: s.IntN(2) == 0, Shape: vt.CursorShape(s.IntN(3))}
	sent = s.canvas.Writer.Finish(bytes.Clone(s.tty.Bytes()), cursor)
	s.tty.Reset()
	s.outer.Feed(sent)
	for y, row := range s.chrome {
		cells, owners := make([]vt.Cell, len(row)), make([]int, len(row))
		for x, chrome := range row {
			if cells[x], owners[x] = vt.Blank(vt.Style{}), -1; chrome != nil {
				cells[x] = *chrome
				continue
			}
			owners[x] = slices.IndexFunc(s.areas[:], func(area panes.Rect) bool { return area.Contains(x, y) })
			area, rows := s.areas[owners[x]], frames[owners[x]].Rows
			if y-area.Y < len(rows) && x-area.X < len(rows[0].Cells) {
				cells[x] = rows[y-area.Y].Cells[x-area.X]
			}
		}
		want = append(want, withoutHalves(cells, owners))
	}
	return want, cursor, sent
}

// withoutHalves blanks what an edge or a dialog leaves of a wide character.
func withoutHalves(cells []vt.Cell, owners []int) []vt.Cell {
	for x := 0; x < len(cells); x++ {
		switch cell := cells[x]; {
		case cell.Width == 2 && x+1 < len(cells) && cells[x+1].Width == 0 && owners[x] == owners[x+1]:
			x++
			cells[x].Style = cell.Style
		case cell.Width == 2 || cell.Rune == 0:
			cells[x] = vt.Blank(cell.Style)
		}
	}
	return cells
}

func (s *scene) difference(want [][]vt.Cell, cursor vt.Cursor) string {
	var got vt.Frame
	s.outer.Snapshot(&got)
	for y, row := range got.Rows {
		for x, cell := range row.Cells {
			if s.chrome[y][x] != nil && cell.Rune == ' ' { // the colour of the chrome's blanks cannot be seen
				cell.Style.FG = want[y][x].Style.FG
			}
			if cell != want[y][x] {
				return fmt.Sprintf("cell %d,%d of %q is %v, want %v of %q", x, y, row, cell, want[y][x], vt.Row{Cells: want[y]})
			}
		}
	}
	if got.Cursor != cursor {
		return fmt.Sprintf("the cursor is %v, want %v", got.Cursor, cursor)
	}
	return ""
}

func TestTheOuterTerminalShowsExactlyTheFrames(t *testing.T) {
	t.Setenv("LC_ALL", "C.UTF-8")
	for seed := range uint64(400) {
		s := newScene(t, seed)
		for step := range 30 {
			want, cursor, sent := s.step()
			if problem := s.difference(want, cursor); problem != "" {
				t.Fatalf("seed %d, step %d, at %v: %s, after %q", seed, step, s.tty.size, problem, sent)
			}
		}
		s.canvas.Fini()
	}
}
