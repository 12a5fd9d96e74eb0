package vt

import "slices"

// styleID indexes table.styles. Id 0 is the plain style.
type styleID uint32

// What a glyph's Char holds when it is not a rune.
const (
	spacer       rune = -1 // the right half of a wide character
	pad          rune = -2 // a last column that a wide character skipped
	firstCluster rune = -3 // this and below index table.clusters
)

const (
	// minTableSize is how many entries may pile up before unused ones are dropped.
	minTableSize = 16384
	// maxScreenLinks is the bytes of links that outlast a rebuild. As many again
	// bring the next one on.
	maxScreenLinks = 2 << 20
)

// table interns what does not fit in a glyph. Ids change when it is rebuilt,
// so history stores values, and frames resolve ids under the terminal's lock.
type table struct {
	styles     []internedStyle
	styleIDs   map[Style]styleID
	clusters   []Interned
	clusterIDs map[Interned]rune
	room       int
	linkBytes  int
	generation int
}

type internedStyle struct {
	Style
	packed string // its form in a history row
}

func (tb *table) reset(generation int) {
	*tb = table{styleIDs: map[Style]styleID{}, clusterIDs: map[Interned]rune{}, room: minTableSize, generation: generation}
	tb.style(Style{})
}

func (tb *table) full() bool { return tb.room <= 0 }

func (tb *table) style(s Style) styleID {
	id, known := tb.styleIDs[s]
	if !known {
		id = styleID(len(tb.styles))
		tb.styles = append(tb.styles, internedStyle{s, string(packStyle(nil, s))})
		tb.styleIDs[s] = id
		tb.room--
		if tb.linkBytes += len(s.Link.String()); tb.linkBytes > 2*maxScreenLinks {
			tb.room = 0
		}
	}
	return id
}

func (tb *table) cluster(text Interned) rune {
	char, known := tb.clusterIDs[text]
	if !known {
		char = firstCluster - rune(len(tb.clusters))
		tb.clusters = append(tb.clusters, text)
		tb.clusterIDs[text] = char
		tb.room--
	}
	return char
}

func (tb *table) clusterText(char rune) Interned { return tb.clusters[firstCluster-char] }

// collect rebuilds the table from what the two screens still use. Where
// links are too many to keep, the text nearest the top loses its own.
func (t *Terminal) collect() {
	t.settle()
	old := t.table
	t.table.reset(old.generation + 1)
	t.spendScreen()
	renamed := make([]styleID, len(old.styles))
	for _, screen := range [][][]glyph{*t.grid.shown, *t.grid.hidden} {
		for _, row := range slices.Backward(screen) {
			for x, g := range row {
				if g.Char <= firstCluster {
					g.Char = t.table.cluster(old.clusterText(g.Char))
				}
				id := styleOf(g)
				if id != 0 && renamed[id] == 0 {
					style := old.styles[id].Style
					if t.table.linkBytes > maxScreenLinks {
						style.Link = Interned{}
					}
					renamed[id] = t.table.style(style)
				}
				row[x] = newGlyph(g.Char, renamed[id])
				row[x].Mode = g.Mode
			}
		}
	}
	t.table.room = max(minTableSize, len(t.table.styles)+len(t.table.clusters))
	t.penStale = true
}

func (t *Terminal) textStyle() styleID {
	if t.penStale {
		t.penID, t.penStale = 0, false
		if t.pen != (Style{}) {
			t.penID = t.table.style(t.pen)
		}
	}
	return t.penID
}

// eraseStyle is the pen's background alone, as in xterm.
func (t *Terminal) eraseStyle() styleID {
	if t.pen.BG == 0 {
		return 0
	}
	return t.table.style(Style{BG: t.pen.BG})
}
