package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ggboss/app/command/teamcmd"
	"ggboss/keymap"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// recorder starts a pane that turns on modes and then saves its raw input under its own name.
func (s *session) recorder(name, modes string) {
	s.Helper()
	s.script(name, fmt.Sprintf(`stty raw -echo; printf '%sready'; exec cat > %s`, modes, name))
	s.shows(name, "ready")
}

func (s *session) receives(name, want string) {
	s.Helper()
	s.until(fmt.Sprintf("%s to receive %.200q", name, want), func() (any, bool) {
		return fmt.Sprintf("%.300q", s.read(name)), s.read(name) == want
	})
}

func TestEveryKeyButThePrefixIsThePanes(t *testing.T) {
	s := start(t)
	s.recorder("legacy", "")
	s.recorder("kitty", `\033[>1u\033[?2004h`)
	w := s.attach(desk, "legacy").presses("Esc", "Esc", "Tab", "BTab", "C-t", "C-o", "C-c", "C-z", "M-x", "S-Enter", "C-b", "C-b", "Up").pastes("\x02d")
	s.receives("legacy", "\x1b\x1b\t\x1b[Z\x14\x0f\x03\x1a\x1bx\r\x02\x1b[A\x02d")

	paste := strings.Repeat("0123456789abcde\n", 1<<16)
	w.types("\x022\x1b[13;2u\x1b[27;2;13~\x03é").pastes(paste).types("\x1b")
	s.receives("kitty", "\x1b[13;2u\x1b[13;2u\x1b[99;5ué\x1b[200~"+paste+"\x1b[201~\x1b[27u")
	w.presses("C-b").sees("again to send it to the agent").presses("~").sees("Ctrl-b ~ is not bound").types("\x1b[98;5ud").ends(0)
}

func TestTheMouseAndFocusReachAPaneInItsOwnTerms(t *testing.T) {
	s := start(t)
	s.recorder("plain", "")
	s.recorder("mousy", `\033[?1002h\033[?1006h\033[?1004h`)
	w := s.attach(large, "plain").clicks("2 mousy  >").focuses(2, "mousy")
	x, y, _ := w.find("══ 2 mousy")
	for _, b := range []byte(fmt.Sprintf("\x1b[<0;%d;%dM", x+3, y+5))[1:] {
		w.types(strings.TrimPrefix("\x1b"+string(b), map[bool]string{false: "\x1b"}[b == '[']))
	}
	w.mouse(keymap.Mouse{Action: keymap.Move}, keymap.Mouse{X: x, Y: y + 1, Action: keymap.Release}).types("\x1b[O\x1b[I").clicks(" 1 plain sh").focuses(1, "plain")
	s.receives("mousy", "\x1b[I\x1b[<0;3;4M\x1b[<32;1;1M\x1b[<0;1;1m\x1b[O\x1b[I\x1b[O")
	equal(t, "the other pane's input", s.read("plain"), "")
}

func TestGridStageZoomAndTheSmallScreen(t *testing.T) {
	s := start(t)
	for i := 1; i <= 7; i++ {
		s.script(fmt.Sprint("p", i), fmt.Sprintf("echo body-%d; cat", i))
	}
	w := s.attach(large, "p1").sees("body-1", "body-6", " p1 +5  p7 ", "7 running")
	w.presses("C-b", "Right").focuses(2, "p2").presses("C-b", "Down").focuses(5, "p5").presses("C-b", ";").focuses(2, "p2")
	w.presses("C-b", "7").sees("body-7").loses("body-1").presses("C-b", "n").focuses(1, "p1")
	w.presses("C-b", "b").loses("AGENTS").sees("body-1", "body-7").presses("C-b", "b", "C-b", "Space").loses("body-2").sees("AGENTS", "body-1")
	w.presses("C-b", "g").sees("Go to").types("p5\r").sees("body-5").presses("C-b", "z").loses("AGENTS").focuses(5, "p5")
	w.presses("C-b", "z").sees("AGENTS").process.Resize(small)
	w.loses("AGENTS").sees("body-5", "d detach")
	for _, size := range []vt.Size{{Cols: 1, Rows: 1}, {Cols: 7, Rows: 2}, {Cols: 130, Rows: 16}, {Cols: 3, Rows: 40}} {
		w.process.Resize(size)
		w.presses("C-b", "g", "Esc", "C-b", "?", "Esc")
	}
	w.process.Resize(desk)
	w.sees("AGENTS", "body-5").presses("C-b", "x").sees("Drop p5?").presses("y").loses("p5")
	w.presses("C-b", "c").sees("Start in").presses("Enter").sees("Its name").types("mine\r").focuses(5, "mine").types("echo $((6*7))\r").sees("42")
}

func TestThePaneTakesTheSizeOfTheClientLastTypedIn(t *testing.T) {
	s := start(t)
	s.run("hitch", "a", "--size", "90x30", "--", "sh")
	s.run("hitch", "b", "--", "sh")
	sizeIs := func(name, want string) {
		t.Helper()
		s.until(name+" to be "+want, func() (any, bool) {
			s.run("keys", name, "--text", "stty size > size-"+name, "Enter")
			return s.read("size-" + name), s.read("size-"+name) == want+"\n"
		})
	}
	big := s.attach(desk, "a")
	sizeIs("a", "42 56")
	phone := s.open(vt.Size{Cols: 40, Rows: 20}, "attach", "--focus", "a").focuses(1, "a")
	sizeIs("a", "18 40")
	sizeIs("b", "42 56")
	big.presses("Enter")
	sizeIs("a", "42 56")
	big.presses("C-b", "d").ends(0)
	sizeIs("a", "18 40")
	phone.presses("C-b", "d").ends(0)
	sizeIs("a", "30 90")
}

func TestAStalledClientHoldsUpNobody(t *testing.T) {
	s := start(t)
	s.script("flood", `read _; i=0; while [ $i -lt 60 ]; do seq $i 997 900000 | tr '\n' ' '; sleep 0.02; i=$((i+1)); done; echo finished; cat`)
	stalled, other := s.attach(large, "flood", "--zoom"), s.attach(large, "flood", "--zoom")
	s.must(syscall.Kill(stalled.process.PID(), syscall.SIGSTOP))
	other.presses("Enter").sees("finished").types("still here").sees("still here")
	s.must(syscall.Kill(stalled.process.PID(), syscall.SIGCONT))
	stalled.sees("finished", "still here")
}

func TestTheTerminalIsRestoredOnEveryWayOut(t *testing.T) {
	s := start(t)
	s.script("p", `printf '\033[?1003h\033[?25l\033[5 qready'; cat`)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		w := s.attach(small, "p").sees("ready")
		s.must(syscall.Kill(w.process.PID(), signal))
		equal(t, "the cursor's shape", w.ends(1).frame().Cursor.Shape, 0)
	}
	s.must(syscall.Kill(s.attach(small, "p").process.PID(), syscall.SIGKILL))

	w := s.openWith(small, vt.DefaultPalette(), tools+"/bash", "--norc", "-i").types("ggboss attach\r").sees("ready").presses("C-b", "C-z").sees("Stopped")
	equal(t, "the mouse while suspended", w.frame().Modes.Mouse, vt.MouseOff)
	w.types("fg\r").sees("ready", "d detach").types("typed").sees("readytyped")
	w = s.attach(small, "p")
	s.run("down", "main")
	w.ends(0)
}

func TestStylesLinksTitleAndBellReachTheOuterTerminalAndNothingElseDoes(t *testing.T) {
	s := start(t)
	s.script("p", `read _; printf '\033]0;my$<9000>title\007\033[3 q\033[2;9;4:3;58;5;9;38;2;1;2;3m\033]8;;http://a\007styled\033]8;;\007\033[m\007'
printf '\033[?47l\033[?1000l\033Pq\033\\\033]52;c;?\007\033[8;1;1t end'; cat > replies`)
	w := s.attach(desk, "p").presses("Enter").sees("styled end")
	_, _, cell := w.find("styled")
	want := vt.Style{FG: vt.RGB(0x010203), UnderlineColor: vt.Indexed(9), Attrs: vt.Dim | vt.Strike, Underline: vt.CurlyUnderline, Link: vt.Link("", "http://a")}
	equal(t, "the style", cell.Style, want)
	w.until("the title, cursor and bell", func() (any, bool) {
		f := w.frame()
		return fmt.Sprint(f.Title, f.Cursor), strings.HasSuffix(f.Title, "my$<9000>title") && f.Cursor.Shape == 3 && w.process.Bells() == 1
	})
	if modes := w.frame().Modes; !modes.Alternate || modes.Mouse == vt.MouseOff {
		t.Errorf("the pane changed the outer terminal's modes: %+v", modes)
	}
	w.types("x\r")
	s.receives("replies", "x\n")
}

func TestWideCharactersNeverShiftABorder(t *testing.T) {
	s := start(t)
	s.script("left", `read _; printf '\033[1;75H⚠️\033[3;75H👩‍💻\033[5;76H世界\033[8;1Hshown'; read _; printf '\033[2J\033[Hcleared'; cat`)
	s.script("right", "cat")
	w := s.attach(large, "left")
	border, _, _ := w.find("│── 2 right")
	for _, sentinel := range []string{"shown", "cleared"} {
		w.presses("Enter").sees(sentinel)
		for y, row := range w.frame().Rows[1 : large.Rows-1] {
			equal(t, fmt.Sprint("the border in row ", y), row.Cells[border].Rune, '│')
		}
		equal(t, "emoji and CJK on screen", holdsAll(w.screen(), []string{"⚠️", "👩‍💻", "世界"}), sentinel == "shown")
	}
	w.presses("C-b", "?").sees("After the prefix").presses("Esc").loses("prefix").sees("cleared")
}

func TestColoursDegradeAndStatesStayReadable(t *testing.T) {
	s := start(t)
	s.script("p", `printf '\033[38;2;255;85;85mred'; cat`)
	plain := s.env.Without("COLORTERM")
	for name, want := range map[string][2]vt.Color{
		"COLORTERM=truecolor": {vt.RGB(0xff5555), vt.RGB(0x282a36)},
		"TERM=never-heard-of": {vt.Indexed(203), vt.Indexed(236)},
		"NO_COLOR=1":          {},
	} {
		s.env = append(plain.Without("TERM"), name)
		w := s.attach(desk, "p")
		_, _, red := w.find("red")
		_, _, state := w.find("> running")
		equal(t, "the colours with "+name, [2]vt.Color{red.Style.FG, state.Style.BG}, want)
	}
}

func TestColourQueriesGetTheOuterTerminalsAnswerEvenDetached(t *testing.T) {
	s := start(t)
	s.script("p", `stty raw -echo; printf ready; dd bs=1 count=2 2>/dev/null; printf '\033]11;?\007'; exec cat > p`)
	white := vt.DefaultPalette()
	white.Background = 0xffffff
	// The window draws a frame before it answers the queries in it, so only a later frame shows that it has.
	s.openWith(small, white, binary, "attach").sees("ready").presses("w").sees("readyw").presses("x", "C-b", "d").ends(0)
	s.receives("p", "\x1b]11;rgb:ffff/ffff/ffff\a")
	s.recorder("later", `\033]11;?\007`)
	s.receives("later", "\x1b]11;rgb:ffff/ffff/ffff\a")
}

func TestScrollingSearchingAndCopying(t *testing.T) {
	s := start(t)
	long := "start-" + strings.Repeat("0123 5678 ", 29) + "last"
	s.script("p", `seq 9000; echo "`+long+`"; seq 9001 9060; read _; seq 9061 9200; cat`)
	s.script("other", "echo a needle here; seq 100; cat")
	w := s.attach(desk, "p").sees("9060")
	x, y, _ := w.find("9060")
	for range 16 {
		w.mouse(keymap.Mouse{X: x, Y: y, Button: keymap.WheelUp})
	}
	w.sees("scroll 48/", "start-0123")
	s.run("keys", "p", "Enter")
	s.shows("p", "9200")
	fromX, fromY, _ := w.find("start-")
	toX, toY, _ := w.find("last")
	w.mouse(keymap.Mouse{X: fromX, Y: fromY}, keymap.Mouse{X: toX + 20, Y: toY, Action: keymap.Move}, keymap.Mouse{X: toX + 20, Y: toY, Action: keymap.Release})
	w.copied(long).sees("Copied 300 characters by OSC 52").types("typed").sees("9200", "typed")

	w.presses("C-b", "[", "g", "v", "j", "$", "y").copied("1\n2")
	w.presses("C-b", "[", "/").types("start-\r").presses("V", "y").copied(long)
	w.presses("C-b", "/").types("needle\r").sees("Lines with needle").presses("Enter").focuses(2, "other").presses("v", "w", "y").copied("needle h")
}

func TestAPaneMayCopyOnlyWhenTheUserHasJustActed(t *testing.T) {
	s := start(t)
	s.script("p", `read _; printf '\033]52;c;dW5hc2tlZA==\007first'; read _; printf '\033]52;c;YXNrZWQ=\007'; cat`)
	w := s.attach(small, "p")
	s.run("keys", "p", "Enter")
	equal(t, "copies", w.sees("first").presses("Enter").copied("asked").frame().Copied.Serial, 1)
}

func TestTheLocalClipboardIsUsedWhereThereIsOne(t *testing.T) {
	s := start(t)
	s.write("bin/wl-copy", "#!/bin/sh\ncat > "+s.path("clipboard"))
	s.env = s.env.With("PATH", s.path("bin")+":"+tools).With("WAYLAND_DISPLAY", "test")
	s.hitch("w")
	s.run("send", "w", "--wait", `<<say:the\nanswer>>`)
	s.attach(small, "w").presses("C-b", "y").copied("the\nanswer").sees("to the local clipboard")
	s.receives("clipboard", "the\nanswer")
}

func TestSavedSettingsApplyAtOnceAndABrokenEditKeepsTheOld(t *testing.T) {
	s := start(t)
	s.recorder("p", "")
	w, path := s.attach(desk, "p"), s.home.Path("config.toml")
	s.write(path, "\ufeff[keys]\r\nprefix = 'Ctrl+A'\r\n[keys.after_prefix]\r\nq = 'detach'\r\nd = ''\r\n[theme]\r\nbackground = '#101010'\r\n")
	w.sees("Ctrl-a then:", "q detach").presses("C-b")
	s.receives("p", "\x02")
	_, _, cell := w.find("AGENTS")
	equal(t, "the background", cell.Style.BG, vt.RGB(0x101010))
	for text, says := range map[string]string{
		"history = 5\n[keys\n":                    "config.toml line 2",
		"\n\nhistroy = 5\n":                       "line 3: there is no setting histroy",
		"[keys.boss]\n\n\nC-x = 'frobnicate'\n":   `line 4: the binding of C-x: "frobnicate" is not a command`,
		"\n\n\n[theme]\nred = 'crimson'\n":        `line 5: "crimson" is not a colour`,
		"\n\n\n\n\nkeys = { prefix = 'Hyper' }\n": `line 6: "Hyper" is not a key`,
	} {
		s.write(path, text)
		w.sees(says, "the old settings hold")
	}
	w.presses("C-a", "q").ends(0)
}

func TestTheWorkspaceRefusesToShowItself(t *testing.T) {
	s := start(t)
	s.script("p", "ggboss attach; cat")
	s.shows("p", "cannot show itself")
	s.try("attach").exits(3).prints("needs a terminal")
	equal(t, "the server", proc.Alive(decode[teamcmd.TeamList](s.run("teams", "--json"))[0].PID), true)
}
