package e2e

import (
	"fmt"
	"net"
	"os"
	"testing"

	"ggboss/agents/attention"
	"ggboss/keymap"
	"ggboss/vt"
)

// places waits until a text begins at a cell.
func (w *window) places(text string, x, y int) *window {
	w.Helper()
	w.until(fmt.Sprintf("%q at %d,%d", text, x, y), func() (any, bool) {
		gotX, gotY, _ := w.find(text)
		return fmt.Sprint(gotX, gotY, "\n", w.screen()), gotX == x && gotY == y
	})
	return w
}

func (w *window) drags(fromX, fromY, toX, toY int) *window {
	w.Helper()
	return w.mouse(keymap.Mouse{X: fromX, Y: fromY}, keymap.Mouse{X: toX, Y: toY, Action: keymap.Move}, keymap.Mouse{X: toX, Y: toY, Action: keymap.Release})
}

func TestPanesAreSplitResizedSwappedAndGivenTabs(t *testing.T) {
	s := start(t)
	s.repos("api")
	s.run("hitch", "a", "-c", "scripted", "-d", "api")
	w := s.attach(desk, "a").types("\x02%pwd > where\r").focuses(2, "sh").places(" 2 sh  >", 106, 1)
	s.untilFile("api/where", "/api")
	w.presses("C-b", "C-Left", "C-Left", "C-Left").places(" 2 sh  >", 103, 1)
	w.drags(100, 9, 120, 9).places(" 2 sh  >", 123, 1)
	w.presses("C-b", `"`).focuses(3, "sh-2").places(" 3 sh-2  >", 123, 23)
	w.drags(150, 23, 150, 30).places(" 3 sh-2  >", 123, 30)
	w.presses("C-b", "{").places(" 3 sh-2  >", 123, 1).places(" 2 sh  >", 123, 30)
	w.drags(125, 1, 60, 20).places(" 3 sh-2  >", 49, 1).places(" 1 a  .", 123, 1)
	w.presses("C-b", "3").types("exit\r").loses("sh-2").places(" 1 a  .", 49, 1)

	s.hitch("b")
	w.sees("3 b  .").presses("C-b", "1", "C-b", "!").loses("3 b  .").sees("2 sh  >").presses("C-b", ",").types("mine\r").sees(" mine  b ")
	w.presses("C-b", "Tab").focuses(3, "b").loses("2 sh  >").clicks("mine").focuses(1, "a")
	w.presses("C-b", ".").types("b\r").sees("Where?").types("b").places(" 3 b  .", 49, 23)
	w.presses("C-b", "d").ends(0)

	s.run("down", "main", "--keep-log")
	w = s.open(desk, "continue").sees(" mine ").sees("2 idle").places(" 3 b  .", 49, 23)
	w.presses("C-b", "E").loses("mine")
}

func TestAPopUpShellLiesOverTheOthersAndGoesOnWhileHidden(t *testing.T) {
	s := start(t)
	s.script("noisy", `read _; seq 500 | sed 's/$/ ................................................................/'; cat`)
	w := s.attach(desk, "noisy").types("\x02Pkept=$((6*7)); echo started-$kept\r").focuses(2, "popup").sees("started-42")
	s.run("keys", "noisy", "Enter")
	w.sees("500 ...", "started-42").presses("C-b", "P").loses("started-42").focuses(1, "noisy")
	w.presses("C-b", "P").types("echo still-$kept\r").sees("still-42").types("exit 3\r").loses("popup").focuses(1, "noisy")
	equal(t, "the inbox", len(s.inbox()), 0)
}

func TestTheTasksArePlacedLikeAnyPaneAndTheirKeysRebound(t *testing.T) {
	s := start(t)
	s.write(s.home.Path("config.toml"), "[keys.tasks]\nX = 'in-tasks delete'\nd = ''\n[keys.inbox]\nz = 'in-inbox close'\nq = ''\n")
	s.boss()
	s.addTask("api", "the only task", done)
	w := s.attach(desk, "web").presses("C-b", ".").types("tasks\r").types("b").sees("── Tasks", ". pending  api", "1 api  .")
	w.presses("C-b", "Down").sees("X delete").types("dX").sees("u brings it back").presses("Esc").focuses(2, "web").sees("No tasks yet")
	w.presses("C-b", "i").sees("Nobody needs you").types("z").loses("Nobody needs you")
}

func TestAProgramThatDiesComesToTheInbox(t *testing.T) {
	s := start(t)
	s.script("fine", "true")
	s.script("server", "read _; exit 7")
	s.script("mine", "cat")
	w := s.attach(desk, "mine")
	s.run("keys", "server", "Enter")
	item := s.waitsFor(attention.Exited, "7")
	w.sees("1 NEEDS YOU").presses("C-b", "o").focuses(2, "server")
	s.chooses(item, "Close its pane")
	w.loses("NEEDS YOU").loses("server")
}

func TestPanesFollowTheSSHAgentOfTheLastLogin(t *testing.T) {
	s := start(t)
	s.lend("readlink")
	login := func(name string) string {
		dir, err := os.MkdirTemp("/tmp", name) // a socket's path is short
		s.must(err)
		listener, err := net.Listen("unix", dir+"/agent")
		s.must(err)
		t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
		s.env = s.env.With("SSH_AUTH_SOCK", dir+"/agent")
		return dir + "/agent"
	}
	first := login("first")
	s.script("p", `while read _; do readlink "$SSH_AUTH_SOCK"; done`)
	s.attach(small, "p").presses("Enter").sees(first).presses("C-b", "d").ends(0)
	second := login("second")
	s.script("own", `echo "$SSH_AUTH_SOCK"; cat`)
	s.shows("own", second)
	s.attach(small, "p").presses("Enter").sees(second)
}

func TestALightTerminalGetsALightTheme(t *testing.T) {
	s := start(t)
	s.script("p", "cat")
	white := vt.DefaultPalette()
	white.Background = 0xffffff
	w := s.openWith(desk, white, binary, "attach")
	w.until("a light background", func() (any, bool) {
		_, _, cell := w.find("AGENTS")
		return cell.Style, cell.Style.BG == vt.RGB(0xfffbeb)
	})
}
