package vt

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestARedrawnTerminalGoesOnLikeTheFirst(t *testing.T) {
	shown := func(term *Terminal) (rows []string, cursor Cursor, modes InputModes) {
		c := contentsOf(term)
		for _, row := range append(c.History, c.Screen...) {
			rows = append(rows, row.ANSI()+map[bool]string{true: "↩"}[row.Wrapped])
		}
		return rows, c.Cursor, c.Modes
	}
	const extra = "\x1b[?1002h\x1b[?1006h\x1b[?2004h\x1b[>5u\x1b[>1u\x1b[>4;2m\x1b[3 q\x1b[?25l"
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 2))
		stream := append([]byte(extra[:r.IntN(len(extra))]), randomStream(r, r.IntN(200))...)
		stream = bytes.ReplaceAll(stream, []byte("\u200d"), nil) // left dangling, it joins whichever cell is written next
		cut, options := r.IntN(len(stream)+1), Options{History: r.IntN(40)}
		first := New(Size{4 + r.IntN(24), 2 + r.IntN(6)}, options)
		first.Feed(stream[:cut])
		size, redraw := first.Redraw()
		second := New(size, options)
		second.Feed(redraw)
		first.Feed(stream[cut:])
		second.Feed(stream[cut:])
		wantRows, wantCursor, wantModes := shown(first)
		if rows, cursor, modes := shown(second); !reflect.DeepEqual(rows, wantRows) || cursor != wantCursor || modes != wantModes {
			t.Fatalf("seed %d, size %v, %q then %q:\n got %q %v %v\nwant %q %v %v", seed, size, stream[:cut], stream[cut:], rows, cursor, modes, wantRows, wantCursor, wantModes)
		}
	}
}
