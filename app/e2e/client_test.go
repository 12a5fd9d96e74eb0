package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"ggboss/keymap"
	"ggboss/vt"
	"ggboss/vt/pty"
)

// The sizes that the workspace is designed for.
var (
	large = vt.Size{Cols: 200, Rows: 50}
	desk  = vt.Size{Cols: 160, Rows: 45}
	small = vt.Size{Cols: 80, Rows: 24}
)

// window is a terminal with a program in it, usually a ggboss client.
type window struct {
	*session
	process *pty.Process
}

func (s *session) open(size vt.Size, args ...string) *window {
	s.Helper()
	return s.openWith(size, vt.DefaultPalette(), s.program, args...)
}

func (s *session) openWith(size vt.Size, palette vt.Palette, program string, args ...string) *window {
	s.Helper()
	process, err := pty.Start(pty.Spec{
		Command: s.command(context.Background(), program, args...), Size: size, Throttle: pty.NewThrottle(),
		Terminal: vt.Options{Palette: func() vt.Palette { return palette }},
		Notices:  func([]vt.Notice, int) {}, Panicked: func(value any) { panic(value) },
	})
	s.must(err)
	s.Cleanup(func() {
		process.Close()
		<-process.Done()
	})
	return &window{s, process}
}

// attach opens the workspace on one agent, and waits until it is drawn.
func (s *session) attach(size vt.Size, name string, flags ...string) *window {
	s.Helper()
	return s.open(size, append([]string{"attach", "--focus", name}, flags...)...).sees(" "+name+"  ", "detach")
}

func (w *window) frame() *vt.Frame {
	frame := new(vt.Frame)
	w.process.Snapshot(frame)
	return frame
}

func (w *window) screen() string {
	var rows []string
	for _, row := range w.frame().Rows {
		rows = append(rows, row.String())
	}
	return strings.Join(rows, "\n")
}

func (w *window) sees(parts ...string) *window {
	w.Helper()
	w.until(fmt.Sprintf("%q on screen", parts), func() (any, bool) {
		screen := w.screen()
		return screen, holdsAll(screen, parts)
	})
	return w
}

func (w *window) loses(text string) *window {
	w.Helper()
	w.until(fmt.Sprintf("%q to leave the screen", text), func() (any, bool) {
		screen := w.screen()
		return screen, !strings.Contains(screen, text)
	})
	return w
}

// find waits for text, and returns its first cell.
func (w *window) find(text string) (x, y int, cell vt.Cell) {
	w.Helper()
	w.until(fmt.Sprintf("%q on screen", text), func() (any, bool) {
		var row vt.Row
		for y, row = range w.frame().Rows {
			for x, cell = range row.Cells {
				if cell.Rune == []rune(text)[0] && strings.HasPrefix(vt.Text(row.Cells[x:]), text) {
					return nil, true
				}
			}
		}
		return w.screen(), false
	})
	return x, y, cell
}

// types sends bytes as they are.
func (w *window) types(input string) *window {
	w.Helper()
	w.must(w.process.Write([]byte(input)))
	return w
}

// presses sends keys as a terminal in the client's modes would.
func (w *window) presses(names ...string) *window {
	w.Helper()
	for _, name := range names {
		key, err := keymap.ParseKey(name)
		w.must(err)
		w.types(string(key.Encode(w.process.InputModes())))
	}
	return w
}

func (w *window) pastes(text string) *window {
	w.Helper()
	return w.types(string(keymap.Paste{Text: text}.Encode(w.process.InputModes())))
}

func (w *window) mouse(events ...keymap.Mouse) *window {
	w.Helper()
	for _, event := range events {
		w.types(string(event.Encode(w.process.InputModes())))
	}
	return w
}

func (w *window) clicks(text string) *window {
	w.Helper()
	x, y, _ := w.find(text)
	return w.mouse(keymap.Mouse{X: x, Y: y}, keymap.Mouse{X: x, Y: y, Action: keymap.Release})
}

// focuses waits until an agent's header has the focus's double rule.
func (w *window) focuses(number int, name string) *window {
	w.Helper()
	return w.sees(fmt.Sprintf("══ %d %s  ", number, name))
}

func (w *window) copied(want string) *window {
	w.Helper()
	w.until(fmt.Sprintf("%q on the clipboard", want), func() (any, bool) {
		text := w.frame().Copied.Text
		return text, text == want
	})
	return w
}

// ends waits for the program's exit, and checks that it left the terminal as it found it.
func (w *window) ends(code int) *window {
	w.Helper()
	w.until("the client to exit", func() (any, bool) {
		select {
		case <-w.process.Done():
			return nil, true
		default:
			return w.screen(), false
		}
	})
	equal(w, "the exit code, after "+strings.TrimSpace(w.screen()), w.process.Outcome().Code, code)
	equal(w, "the terminal's modes", w.frame().Modes, vt.InputModes{})
	equal(w, "the cursor's visibility", w.frame().Cursor.Visible, true)
	return w
}

// A terminal that the server cannot open, as on macOS or after su, is relayed by the client.
func TestATerminalIsRelayedWhereItCannotBeLent(t *testing.T) {
	s := start(t)
	s.run("hitch", "pane", "--", "sh", "-c", "echo ready; while read -r line; do echo got $line; done")
	w := s.openWith(desk, vt.DefaultPalette(), "/bin/sh", "-c", `"$0" attach --focus pane </dev/tty; echo left with $?; exec cat`, s.program)
	w.sees("ready").types("one\r").sees("got one")
	s.crash()
	s.run("keys", "pane", "b", "Enter")
	w.sees("got b").types("two\r").sees("got two")
	w.types("\x02d").sees("Detached", "left with 0")
}
