package vt

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func fed(cols, rows int, stream string) *Terminal {
	term := New(Size{cols, rows}, Options{History: DefaultHistory})
	term.Feed([]byte(stream))
	return term
}

func TestGridMatchesVT10x(t *testing.T) {
	g := newGrid(Size{2, 2})
	state := reflect.ValueOf(g.term).Elem().FieldByName("State").Elem()
	for _, name := range []string{"lines", "altLines"} {
		if got := state.FieldByName(name).Type().Elem().Elem(); got != reflect.TypeFor[glyph]() {
			t.Errorf("%s holds %v", name, got)
		}
	}
	if got := state.FieldByName("cur").Type(); got != reflect.TypeOf(*g.cursor) {
		t.Errorf("cur is %v", got)
	}
	if g.send("ab"); !g.pendingWrap() || softWrapped(g.row(0)) {
		t.Error("a full row is not pending a wrap")
	}
	if g.send("c"); g.pendingWrap() || !softWrapped(g.row(0)) {
		t.Error("a wrapped row is not marked")
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	white := DefaultPalette()
	white.Learn("11;rgb:ffff/ffff/ffff")
	white.Learn("4;1;rgb:ab/00/10")
	for query, want := range map[string]string{
		"\x1b[c":                          "\x1b[?62;22c",
		"\x1b[>0q":                        "\x1bP>|ggboss\x1b\\",
		"ab\r\nc\x1b[6n":                  "\x1b[2;2R",
		"\x1b[2;4r\x1b[?6h\x1b[6n":        "\x1b[1;1R",
		"\x1b[>5u\x1b[?u":                 "\x1b[?5u",
		"\x1b[>5u\x1b[>1u\x1b[<u\x1b[?u":  "\x1b[?5u",
		"\x1b[>5u\x1b[?1049h\x1b[?u":      "\x1b[?0u",
		"\x1b[>4;2m\x1b[?4m":              "\x1b[>4;2m",
		"\x1b[?2026$p\x1b[?1016$p":        "\x1b[?2026;2$y\x1b[?1016;0$y",
		"\x1b[18t":                        "\x1b[8;5;10t",
		"\x1b]11;?\a":                     "\x1b]11;rgb:ffff/ffff/ffff\a",
		"\x1b]4;1;?\x1b\\":                "\x1b]4;1;rgb:abab/0000/1010\x1b\\",
		"\x1b[?996n":                      "\x1b[?997;2n",
		"\x1b]7501;?\a\x1b[c":             "\x1b]7501;?\x1b\\\x1b[?62;22c",
		"\x1b]52;c;aGk=\a\x1b]52;c;?\a":   "",
		"\x1b]2;rm -rf\a\x1b[21t\x1b[20t": "",
	} {
		term := New(Size{10, 5}, Options{Palette: func() Palette { return white }})
		if got := string(term.Feed([]byte(query)).Reply); got != want {
			t.Errorf("%q is answered %q, want %q", query, got, want)
		}
	}
}

func TestNoticesKeepEveryAnnouncement(t *testing.T) {
	got := New(Size{10, 2}, Options{}).Feed([]byte("\x1b]7501;state=working\a\x1b]0;✳ x\u009b\a\x1b]7501;state=done\x1b\\")).Notices
	if want := []Notice{{StatusNotice, "state=working"}, {TitleNotice, "✳ x"}, {StatusNotice, "state=done"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClustersTakeTheCellsThatAgentsExpect(t *testing.T) {
	for text, want := range map[string]int{"👩‍👩‍👧": 2, "👍🏽": 2, "🇯🇵🇩🇪": 4, "⚠️": 2, "⚠": 1, "🏳️‍🌈": 2, "❤️‍🔥": 2, "e\u0301": 1, "a\u200d😀": 3, "का": 2} {
		var frame Frame
		fed(20, 2, text).Snapshot(&frame)
		if frame.Cursor.X != want || frame.Rows[0].String() != text {
			t.Errorf("%q takes %d cells and reads %q, want %d", text, frame.Cursor.X, frame.Rows[0], want)
		}
	}
	if got := screenOf(fed(3, 2, "ab⚠️")); !slices.Equal(got, []string{"ab", "⚠️"}) {
		t.Errorf("an emoji that widens in the last column gives %q", got)
	}
}

func TestResizeRewraps(t *testing.T) {
	for _, c := range []struct {
		name, stream    string
		to              Size
		then            string
		history, screen []string
	}{
		{"narrower", "0123456789ab\r\n$ ", Size{5, 3}, "x", []string{"01234"}, []string{"56789", "ab", "$ x"}},
		{"wider", "0123456789ab\r\n$ ", Size{20, 3}, "x", nil, []string{"0123456789ab", "$ x", ""}},
		{"history too", "0123456789ab\r\n1\r\n2\r\n3", Size{12, 3}, "", []string{"0123456789ab"}, []string{"1", "2", "3"}},
		{"taller takes history back", "1\r\n2\r\n3\r\n4", Size{10, 4}, "x", nil, []string{"1", "2", "3", "4x"}},
		{"a cleared screen stays clear", "1\r\n2\r\n3\r\n4\x1b[H\x1b[2J$", Size{10, 4}, "", []string{"1"}, []string{"$", "", "", ""}},
		{"wide characters", "a世界世界世", Size{4, 3}, "", nil, []string{"a世", "界世", "界世"}},
		{"a skipped column is not text", "012345678世", Size{12, 3}, "", nil, []string{"012345678世", "", ""}},
		{"pending wrap", "0123456789", Size{12, 3}, "x", nil, []string{"0123456789x", "", ""}},
		{"behind the alternate screen", "0123456789ab\x1b[?1049halt", Size{6, 3}, "\x1b[?1049l\r\nx", nil, []string{"012345", "6789ab", "x"}},
		{"new tab stops", "", Size{30, 3}, "\t\t\tx", nil, []string{strings.Repeat(" ", 24) + "x", "", ""}},
	} {
		term := fed(10, 3, c.stream)
		term.Resize(c.to)
		term.Feed([]byte(c.then))
		if history, screen := historyOf(term), screenOf(term); !slices.Equal(history, c.history) || !slices.Equal(screen, c.screen) {
			t.Errorf("%s: got %q over %q, want %q over %q", c.name, history, screen, c.history, c.screen)
		}
	}
}

func TestHistoryKeepsTheNewestRows(t *testing.T) {
	term := fed(20, 5, "")
	for i := range 30_000 {
		term.Feed(fmt.Appendf(nil, "%d\r\n", i))
	}
	if got := historyOf(term); len(got) != DefaultHistory || got[0] != "19996" || got[len(got)-1] != "29995" {
		t.Errorf("%d rows, from %s to %s", len(got), got[0], got[len(got)-1])
	}
}

func TestStylesSurviveBeingWrittenOut(t *testing.T) {
	const styled = "\x1b[1;2;3;9;53;38;2;1;2;3ma\x1b[22;4:3;58;5;9;104mb\x1b]8;id=1;http://a/é\x1b\\\x1b[0;7;38;5;200m世\x1b]8;;\a\x1b[mc"
	first := contentsOf(fed(10, 1, styled)).Screen[0]
	if again := contentsOf(fed(10, 1, first.ANSI())).Screen[0]; !reflect.DeepEqual(again, first) {
		t.Errorf("%q reads back as %q", first.ANSI(), again.ANSI())
	}
	if got := first.Cells[2].Style.Link.String(); got != "id=1;http://a/%C3%A9" {
		t.Errorf("the link is %q", got)
	}
}

func TestColorsDegrade(t *testing.T) {
	for _, c := range []struct {
		from  Color
		depth Depth
		want  Color
	}{
		{RGB(0xff5555), Colors256, Indexed(203)}, {RGB(0x282a36), Colors256, Indexed(236)}, {Indexed(200), Colors256, Indexed(200)},
		{RGB(0xff1010), Colors16, Indexed(9)}, {Indexed(46), Colors16, Indexed(10)}, {Indexed(1), NoColor, 0},
	} {
		if got := c.from.Reduce(c.depth); got != c.want {
			t.Errorf("%x at depth %d is %x, want %x", c.from, c.depth, got, c.want)
		}
	}
}

func TestSynchronizedOutputHoldsFramesBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var frame Frame
		term := fed(10, 1, "old")
		term.SnapshotSettled(&frame)
		if term.Feed([]byte("\x1b[?2026h\rnew")); term.SnapshotSettled(&frame) || frame.Rows[0].String() != "old" {
			t.Error("half a frame was shown")
		}
		<-time.After(SyncTimeout) // on the test's own clock
		if !term.SnapshotSettled(&frame) || frame.Rows[0].String() != "new" {
			t.Error("an unfinished frame is held for ever")
		}
	})
}
