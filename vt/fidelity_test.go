package vt

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Each case is cut down from a random stream on which tmux and xterm.js agree.
func TestCornersMatchTmuxAndXtermJS(t *testing.T) {
	for _, c := range []struct {
		name, stream string
		screen       []string
	}{
		{"REP past a screenful keeps its column", "z\x1b[99b01", []string{"zzzzzzzzzz", "zzzzzzzzzz", "zzzzzzzzzz", "01"}},
		{"REP looks past DEL", "h\x7f\x1b[2b", []string{"hhh", "", "", ""}},
		{"a due wrap outlasts autowrap going off and on", "0123456789\x1b[?7l\x1b[?7hx", []string{"0123456789", "x", "", ""}},
		{"but not a wide character that did not fit", "\x1b[?7l01234567世界\x1b[?7hx", []string{"01234567 x", "", "", ""}},
		{"a due wrap outlasts a soft reset", "0123456789\x1b[!px", []string{"0123456789", "x", "", ""}},
		{"VPR passes a margin", "\x1b[2;3r\x1b[3H0\x1b[e\r\n", []string{"", "", "0", ""}},
		{"SD ignores a second parameter", "a\x1b[1;2T", []string{"", "a", "", ""}},
		{"a decomposed syllable takes two cells", "\u1112\u1161\u11ab\x1b[4Gx", []string{"\u1112\u1161\u11ab x", "", "", ""}},
		{"a number sign takes a cell", "\u0600\x1b[3Gx", []string{"\u0600 x", "", "", ""}},
		{"1049 leaves the shift", "\x0e\x1b[?1049l\x1b(0a", []string{"a", "", "", ""}},
		{"1049 leaves the designations", "\x1b(0\x1b[?1049l\x0fq", []string{"─", "", "", ""}},
		{"1049 leaves origin mode", "\x1b[2;3r\x1b[?6h\x1b[?1049lx", []string{"", "x", "", ""}},
	} {
		if got := screenOf(fed(10, 4, c.stream)); !slices.Equal(got, c.screen) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.screen)
		}
	}
}

func TestREPIsTheCharacterOverAgain(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 4))
		cols, rows, count := 1+r.IntN(12), 1+r.IntN(5), 1+r.IntN(1<<r.IntN(9))
		char := []string{"x", "世"}[r.IntN(2)]
		before := string(randomStream(r, 30)) + "\x18" + []string{"", "\x1b[4h", "\x1b[?7l", "\x1b[2;3r\x1b[H"}[r.IntN(4)] + char
		got := contentsOf(fed(cols, rows, fmt.Sprintf("%s\x1b[%db", before, count)))
		want := contentsOf(fed(cols, rows, before+strings.Repeat(char, count)))
		if !reflect.DeepEqual(got.Screen, want.Screen) || got.Cursor != want.Cursor {
			t.Fatalf("seed %d: %d more after %q at %dx%d give %v, want %v", seed, count, before, cols, rows, got.Screen, want.Screen)
		}
	}
}
