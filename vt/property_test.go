package vt

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// randomStream mixes text and sequences; most streams scroll enough to flood.
func randomStream(r *rand.Rand, pieces int) []byte {
	texts := []string{
		"a", "word ", "a longer run of plain text", "世界", "é", "e\u0301", "👩‍💻", "🇯🇵", "⚠️", "👍🏽", "─", "\u200d", "\ufe0f",
		"\r\n", "\r\n", "\r\n", "\r\n", "line\r\n", "line \r\n", "\n", "\r", "\t", "\b", "\x1b[K", "\x1b[1K", "\x1b[m", "\x1b[0m",
		"\x1b[1;31m", "\x1b[44m", "\x1b[38;2;1;2;3m", "\x1b[4:3m", "\x1b]8;;http://a\x1b\\", "\x1b]8;;\a", "\x0e", "\x0f", "\xff", "\xe4\xb8",
	}
	rare := []string{
		"\x1b7", "\x1b8", "\x1bD", "\x1bE", "\x1bM", "\x1bH", "\x1bc", "\x1b#8", "\x1b(0", "\x1b(B", "\x1b)0", "\x1b[!p", "\x1b[r",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?6h", "\x1b[?6l", "\x1b[?7l", "\x1b[?7h", "\x1b[4h", "\x1b[4l", "\x1b[20h",
		"\x1b]0;title\a", "\x1bPq\x1b\\", "\x1b[6n", "\x1b", "\x1b[", "\x18",
	}
	const finals = "@ABCDEFGHIJKLMPSTXZ`abdefgr"
	var out []byte
	disruption := 2 + r.IntN(60)
	for range pieces {
		switch r.IntN(disruption) {
		case 0:
			out = append(out, rare[r.IntN(len(rare))]...)
		case 1:
			counts := []int{0, 1, 2, 3, r.IntN(30), 1 << 40}
			out = fmt.Appendf(out, "\x1b[%d;%d%c", counts[r.IntN(6)], counts[r.IntN(6)], finals[r.IntN(len(finals))])
		default:
			out = append(out, texts[r.IntN(len(texts))]...)
		}
	}
	return out
}

type contents struct {
	History, Screen []Row
	Cursor          Cursor
	Modes           InputModes
}

func contentsOf(term *Terminal) contents {
	var frame Frame
	term.Snapshot(&frame)
	c := contents{Screen: frame.Rows, Cursor: frame.Cursor, Modes: frame.Modes}
	all := term.Scrollback(DefaultHistory)
	for i := range all.Len() - all.Size.Rows {
		c.History = append(c.History, all.Row(i))
	}
	return c
}

// checkStream holds the properties that every stream must have, with a resize
// in the middle.
func checkStream(t *testing.T, stream []byte, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	sizes := [2]Size{{1 + r.IntN(24), 1 + r.IntN(6)}, {1 + r.IntN(24), 1 + r.IntN(6)}}
	history := r.IntN(40)
	play := func(floodOff bool, chunk func() int) contents {
		term := New(sizes[0], Options{History: history})
		term.flood.off = floodOff
		feedInChunks(term, stream[:len(stream)/2], chunk)
		term.Resize(sizes[1])
		feedInChunks(term, stream[len(stream)/2:], chunk)
		return contentsOf(term)
	}
	whole := func() int { return len(stream) }
	want := play(true, whole)
	if got := play(false, whole); !reflect.DeepEqual(got, want) {
		t.Fatalf("seed %d, sizes %v: the flood path changed the result of %q", seed, sizes, stream)
	}
	if got := play(false, func() int { return 1 + r.IntN(7) }); !reflect.DeepEqual(got, want) {
		t.Fatalf("seed %d, sizes %v: chunking changed the result of %q", seed, sizes, stream)
	}
	for _, row := range append(want.History, want.Screen...) {
		for x, cell := range row.Cells {
			if afterWide := x > 0 && row.Cells[x-1].Width == 2; afterWide != (cell.Width == 0) || x >= sizes[1].Cols {
				t.Fatalf("seed %d, sizes %v: a split or overhanging character after %q", seed, sizes, stream)
			}
			if text := string(cell.AppendText(nil)); strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r >= del && r < 0xa0 }) {
				t.Fatalf("seed %d: a cell holds the control in %q", seed, text)
			}
		}
	}
}

func TestChunkingAndTheFloodPathChangeNothing(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 1))
		checkStream(t, randomStream(r, r.IntN(300)), seed)
	}
}

func FuzzOutput(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(randomStream(rand.New(rand.NewPCG(seed, 2)), 100), seed)
	}
	f.Fuzz(checkStream)
}
