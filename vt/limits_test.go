package vt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const megabyte = 1 << 20

func TestHostileOutputKeepsMemoryBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	endless := func(start string) func(int) []byte {
		return func(i int) []byte { return []byte(start[:len(start)*max(1-i, 0)] + strings.Repeat("1", 4096)) }
	}
	for name, piece := range map[string]func(i int) []byte{
		"endless OSC":    endless("\x1b]0;"),
		"endless DCS":    endless("\x1bP"),
		"endless APC":    endless("\x1b_"),
		"endless CSI":    endless("\x1b["),
		"endless ESC k":  endless("\x1bk"),
		"endless titles": func(i int) []byte { return fmt.Appendf(nil, "\x1b]2;%d%0*d\a\x1b[22t", i, 900_000, 0) },
		"endless marks":  func(int) []byte { return bytes.Repeat([]byte("\u0301"), 500) },
		"endless styles": func(i int) []byte { return fmt.Appendf(nil, "\r\x1b[38;2;%d;%d;%dmx", i>>16&255, i>>8&255, i&255) },
		"endless stacks": func(int) []byte { return bytes.Repeat([]byte("\x1b[>1u\x1b[22t"), 100) },
		"binary": func(int) []byte {
			noise := make([]byte, 4096)
			for i := range noise {
				noise[i] = byte(random.Uint32())
			}
			return noise
		},
	} {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		term := New(Size{80, 24}, Options{History: 100})
		term.Feed([]byte("x"))
		for i, fed := 0, 0; fed < 6*megabyte; i++ {
			data := piece(i)
			term.Feed(data)
			fed += len(data)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 4*megabyte {
			t.Errorf("%s: the heap grew by %d bytes", name, grown)
		}
		if term.Feed([]byte("\x18\x1bcalive")); screenOf(term)[0] != "alive" {
			t.Errorf("%s: the terminal did not recover", name)
		}
	}
}

func TestHistoryOfHugeRowsIsCappedInBytes(t *testing.T) {
	term := New(Size{100, 4}, Options{History: DefaultHistory})
	link := strings.Repeat("x", maxLink-20)
	for i := range 25_000 {
		term.Feed(fmt.Appendf(nil, "\x1b]8;;%s%d\ax", link, i%2))
	}
	if kept := len(historyOf(term)); term.history.bytes > maxHistoryBytes || kept < 100 {
		t.Errorf("history holds %d bytes in %d rows", term.history.bytes, kept)
	}
}

func TestUnusedClustersAreDropped(t *testing.T) {
	term := fed(10, 2, "\x1b[31me\u0301\r\n")
	for i := range 2 * minTableSize {
		term.Feed(fmt.Appendf(nil, "\r%c%c", 0x4e00+i/2, 0x300+i%2))
	}
	if held, first := len(term.table.clusters), contentsOf(term).Screen[0]; held > minTableSize+2 || first.ANSI() != "\x1b[31me\u0301\x1b[0m" {
		t.Errorf("%d clusters are held, and the first row is %q", held, first.ANSI())
	}
}

func TestAScreenOfDistinctLinksKeepsTheNewest(t *testing.T) {
	term := New(Size{100, 100}, Options{})
	link := strings.Repeat("x", maxLink-20)
	for i := range 100 * 100 {
		term.Feed(fmt.Appendf(nil, "\x1b]8;;%s%d\ax", link, i))
	}
	held := 0
	for _, style := range term.table.styles {
		held += len(style.packed)
	}
	screen := contentsOf(term).Screen
	if last := screen[99].Cells[0].Style.Link.String(); held > 3*maxScreenLinks || last != ";"+link+"9900" {
		t.Errorf("the table holds %d bytes, and the last row's link is %d long", held, len(last))
	}
	if got := screen[0].String(); got != strings.Repeat("x", 100) {
		t.Errorf("the first row reads %q", got)
	}
}

func TestARowCannotSpellOutItsLinkForEveryCell(t *testing.T) {
	term := fed(MaxCols, 1, "\x1b]8;;"+strings.Repeat("x", maxLink-20)+"\a"+strings.Repeat("\x1b[31ma\x1b[32mb", MaxCols/2)+"\r\n")
	cells := term.Scrollback(1).Row(0).Cells
	if term.history.bytes > 2*maxLinkedRow || cells[0].Style.Link == (Interned{}) || cells[MaxCols-1].Style.FG != Indexed(2) {
		t.Errorf("the row takes %d bytes and ends in %v", term.history.bytes, cells[MaxCols-1])
	}
}

func TestCostlyOutputIsTakenInShortTurns(t *testing.T) {
	term := New(Size{MaxCols, MaxRows}, Options{History: 10})
	for _, piece := range []string{
		"\x1b[2J", "\x1b[H\x1b[J", "\x1b[999H\x1b[1J", "\x1b[999S", "\x1b[999T", "\x1b[H\x1b[999L", "\x1b[H\x1b[999M",
		"x\x1b[65535b", "\x1b[4hx\x1b[65535b", "\x1b#8", "\x1b[?47h\x1b[?47l", "\x1bc",
	} {
		output := bytes.Repeat([]byte(piece), 100)
		_, rest := term.FeedSome(output)
		if taken := (len(output) - len(rest)) / len(piece); len(rest) == len(output) || taken > 10 {
			t.Errorf("one turn took %q %d times", piece, taken)
		}
	}
}

func TestEffectsOfEveryTurnAreKept(t *testing.T) {
	effects := New(Size{MaxCols, 100}, Options{}).Feed(bytes.Repeat([]byte("\x1b[2J\x1b[5n\x1b]7501;x\a"), 100))
	if string(effects.Reply) != strings.Repeat("\x1b[0n", 100) || len(effects.Notices) != 100 {
		t.Errorf("got %d bytes of replies and %d notices", len(effects.Reply), len(effects.Notices))
	}
}

func TestNarrowingMakesOnlyTheRowsThatStay(t *testing.T) {
	for name, end := range map[string]string{"lines": "\r\n", "one line": ""} {
		const keep = 2000
		term := New(Size{MaxCols, 3}, Options{History: keep})
		term.Feed(bytes.Repeat([]byte(strings.Repeat("0123456789", MaxCols/10)+end), keep))
		term.Feed([]byte("ab"))
		if term.Resize(Size{1, 3}); term.history.end > 2*maxLineCells || term.history.len() != keep {
			t.Errorf("%s: %d rows were made and %d kept", name, term.history.end, term.history.len())
		}
		if got := screenOf(term); !slices.Equal(got, []string{"9", "a", "b"}) {
			t.Errorf("%s: the screen is %q", name, got)
		}
	}
}

func TestNarrowingKeepsWhatALongerHistoryWouldEndIn(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 5))
		stream, size := string(randomStream(r, 200)), Size{1 + r.IntN(19), 1 + r.IntN(6)}
		short, long := fed(20, 4, stream), fed(20, 4, stream)
		keep := r.IntN(10)
		short.settle()
		short.options.History = keep
		short.Resize(size)
		long.Resize(size)
		want := historyOf(long)
		if want = want[max(len(want)-keep, 0):]; !slices.Equal(historyOf(short), want) || !slices.Equal(screenOf(short), screenOf(long)) {
			t.Fatalf("seed %d: got %q over %q, want %q over %q", seed, historyOf(short), screenOf(short), want, screenOf(long))
		}
	}
}

func TestALineTooLongToRewrapAtOnceStaysOneLine(t *testing.T) {
	line := strings.Repeat("abc 世界 ", maxLineCells/6) + "end"
	term := fed(100, 3, line)
	for _, cols := range []int{77, 130} {
		term.Resize(Size{cols, 3})
		var text strings.Builder
		for all, i := term.Scrollback(DefaultHistory), 0; i < all.Len(); i++ {
			row := all.Row(i)
			if text.WriteString(Text(row.Cells)); !row.Wrapped {
				break
			}
		}
		if text.String() != line {
			t.Errorf("at %d columns %d of its %d bytes are left", cols, text.Len(), len(line))
		}
	}
}
