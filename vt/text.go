package vt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const (
	maxCluster      = 64 // bytes
	zeroWidthJoiner = '\u200d'
)

// runeWidth is the number of cells that a rune takes by itself.
func runeWidth(r rune) int {
	switch {
	case r < 0x300, r >= 0x2500 && r < 0x25a0, isRegionalIndicator(r):
		return 1
	case r >= 0x4e00 && r < 0xa000:
		return 2
	case r >= 0x1160 && r < 0x1200:
		return 0 // the rest of a Hangul syllable, as macOS spells file names
	}
	width := displaywidth.Rune(r)
	if width == 0 && unicode.In(r, unicode.Mc, unicode.Prepended_Concatenation_Mark) {
		return 1 // wcwidth, which programs lay out by, gives a visible mark a cell
	}
	return width
}

func isRegionalIndicator(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

func isSkinTone(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }

func (t *Terminal) printASCII(text []byte) {
	if t.modes.insert || t.charsets.graphics() {
		for _, b := range text {
			t.printRune(t.charsets.translate(b))
		}
		return
	}
	t.repeatable = rune(text[len(text)-1])
	cell := newGlyph(0, t.textStyle())
	for len(text) > 0 {
		if t.wrapDue() {
			t.wrap()
		}
		x, row := t.grid.cursor.X, t.grid.row(t.grid.cursor.Y)
		n := min(len(text), t.cols-x)
		unpair(row, x, x+n)
		span := row[x : x+n]
		for i, b := range text[:n] {
			cell.Char = rune(b)
			span[i] = cell
		}
		t.advance(x + n)
		text = text[n:]
	}
}

func (t *Terminal) printRune(r rune) {
	if r >= 0x80 && r < 0xa0 {
		return // C1 controls
	}
	width := runeWidth(r)
	// Only marks and emoji can continue a cluster, which spares most text the look back.
	if (width == 0 || r >= 0x1f000 || r >= 0x2600 && r < 0x2c00 || r == '↔' || r == '↕') && t.join(r, width) {
		t.repeatable = 0
		return
	}
	t.repeatable = r
	t.put(r, width)
}

// put stores one character at the cursor.
func (t *Terminal) put(char rune, width int) {
	if t.wrapDue() {
		t.wrap()
	}
	if x := t.grid.cursor.X; x+width > t.cols {
		if width > t.cols || !t.grid.autoWrap() {
			t.grid.place(x, t.grid.cursor.Y) // no wrap is due after a dropped character
			return
		}
		row := t.grid.row(t.grid.cursor.Y)
		unpair(row, x, t.cols)
		row[x] = newGlyph(pad, 0)
		t.flood.reach = t.cols
		t.wrap()
	}
	if t.modes.insert {
		t.insertBlanks(width)
	}
	x, row, id := t.grid.cursor.X, t.grid.row(t.grid.cursor.Y), t.textStyle()
	unpair(row, x, x+width)
	row[x] = newGlyph(char, id)
	if width == 2 {
		row[x+1] = newGlyph(spacer, id)
	}
	t.advance(x + width)
}

// repeat is REP, a row at a time. Whole rows past a screenful are left out,
// which changes neither the screen nor the cursor.
func (t *Terminal) repeat(char rune, count int) {
	width := runeWidth(char)
	if width == 0 || width > t.cols {
		return
	}
	t.spendScreen()
	perRow := t.cols / width
	if enough := perRow * (2*t.rows + 1); count > enough {
		count = enough + (count-enough)%perRow
	}
	for count > 0 {
		t.put(char, width) // which wraps, if that is due
		count--
		x, row := t.grid.cursor.X, t.grid.row(t.grid.cursor.Y)
		if n := min(count, (t.cols-x)/width); n > 0 && !t.grid.pendingWrap() {
			end := x + n*width
			if t.modes.insert {
				t.insertBlanks(n * width)
			}
			unpair(row, x, end)
			for ; x < end; x += width {
				copy(row[x:x+width], row[x-width:])
			}
			t.advance(end)
			count -= n
		}
		if !t.grid.autoWrap() && count > 0 {
			t.put(char, width) // the rest all fall on the last column
			return
		}
	}
}

// join adds r to the character before the cursor if they form one cluster, and
// reports whether r is dealt with. Joining on arrival makes chunking harmless.
func (t *Terminal) join(r rune, width int) bool {
	y, row := t.grid.cursor.Y, t.grid.row(t.grid.cursor.Y)
	x, had := t.grid.cursor.X, 1
	if !t.grid.pendingWrap() {
		x--
	}
	if x > 0 && row[x].Char == spacer {
		x, had = x-1, 2
	}
	if x < 0 || row[x].Char == pad {
		return width == 0
	}
	before := string(row[x].Char)
	if row[x].Char <= firstCluster {
		before = t.table.clusterText(row[x].Char).String()
	}
	if width > 0 && !continuesCluster(before, r) {
		return false
	}
	text := before + string(r)
	if len(text) > maxCluster {
		return true
	}
	t.flood.reach = max(t.flood.reach, x+had)
	if had == 2 || !widens(text) {
		row[x].Char = t.table.cluster(Intern(text))
	} else if t.cols > 1 && (x+1 < t.cols || t.grid.autoWrap()) {
		t.grid.place(x, y)
		inserting := t.modes.insert
		t.modes.insert = false
		t.put(t.table.cluster(Intern(text)), 2)
		t.modes.insert = inserting
	}
	return true
}

func continuesCluster(before string, r rune) bool {
	if !isSkinTone(r) && !isRegionalIndicator(r) && !strings.HasSuffix(before, string(zeroWidthJoiner)) {
		return false
	}
	if first, _ := utf8.DecodeRuneInString(before); first < utf8.RuneSelf {
		return false
	}
	clusters := displaywidth.StringGraphemes(before + string(r))
	return clusters.Next() && len(clusters.Value()) > len(before)
}

// widens reports whether a cluster with a narrow base takes two cells: a flag,
// or an emoji selector. The agent CLIs position by those widths.
func widens(cluster string) bool {
	return cluster[0] != ' ' && displaywidth.String(cluster) > 1
}

// unpair blanks a wide character that either edge of [from, to) would cut.
func unpair(row []glyph, from, to int) {
	if from > 0 && row[from].Char == spacer {
		row[from-1].Char, row[from].Char = ' ', ' '
	}
	if to < len(row) && row[to].Char == spacer {
		row[to-1].Char, row[to].Char = ' ', ' '
	}
}

// advance moves the cursor on after text that ends before column x.
func (t *Terminal) advance(x int) {
	t.flood.reach = max(t.flood.reach, x)
	t.grid.place(min(x, t.cols-1), t.grid.cursor.Y)
	if x >= t.cols {
		t.grid.setPendingWrap()
	}
}

func (t *Terminal) wrapDue() bool { return t.grid.pendingWrap() && t.grid.autoWrap() }

func (t *Terminal) wrap() {
	markSoftWrapped(t.grid.row(t.grid.cursor.Y))
	t.grid.place(0, t.grid.cursor.Y)
	t.index()
}

// charsets are the G0 and G1 designations, and which of them is in use.
type charsets struct {
	drawing [2]bool
	shift   int
}

func (c *charsets) graphics() bool { return c.drawing[c.shift] }

// decGraphics is the DEC special graphics set, from '`' on.
var decGraphics = []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

func (c *charsets) translate(b byte) rune {
	if c.graphics() && b >= '`' {
		return decGraphics[b-'`']
	}
	return rune(b)
}
