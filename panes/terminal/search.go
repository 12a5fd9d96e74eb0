package terminal

import (
	"slices"
	"strings"
	"unicode"

	"ggboss/vt"
)

// span is the cells from one point to another, both included.
type span struct{ from, to Point }

// columns returns the part of row y that the span covers, in whole characters.
func (s span) columns(y int, cells []vt.Cell) (from, to int) {
	if y < s.from.Y || y > s.to.Y {
		return 0, 0
	}
	if to = len(cells); y == s.to.Y {
		to = min(s.to.X+1, to)
	}
	if y == s.from.Y {
		from = min(s.from.X, to)
	}
	if from > 0 && from < len(cells) && cells[from].Width == 0 {
		from--
	}
	return from, to
}

// line is a row together with those that it wraps onto.
type line struct {
	first, last int
	text        string
	points      []Point // the cell of each byte of text
}

func lineAt(text Text, y int) line {
	l := line{first: y}
	for l.first > 0 && text.Row(l.first-1).Wrapped {
		l.first--
	}
	var bytes []byte
	for l.last = l.first; l.last < text.Len(); l.last++ {
		row := text.Row(l.last)
		for x, cell := range row.Cells {
			for bytes = cell.AppendText(bytes); len(l.points) < len(bytes); {
				l.points = append(l.points, Point{x, l.last})
			}
		}
		if !row.Wrapped || l.last+1 == text.Len() {
			break
		}
	}
	l.text = strings.TrimRight(string(bytes), " ")
	l.points = l.points[:len(l.text)]
	return l
}

// find returns the matches of a query. One with no capital ignores case.
func (l line) find(query string) []span {
	text := l.text
	if !strings.ContainsFunc(query, unicode.IsUpper) {
		text = strings.Map(func(r rune) rune {
			if lower := unicode.ToLower(r); len(string(lower)) == len(string(r)) { // offsets must hold
				return lower
			}
			return r
		}, text)
	}
	var spans []span
	for at := 0; query != ""; at += len(query) {
		i := strings.Index(text[at:], query)
		if i < 0 {
			break
		}
		at += i
		spans = append(spans, span{l.points[at], l.points[at+len(query)-1]})
	}
	return spans
}

func (l line) words() []span {
	var starts []span
	for i := range l.text {
		if l.text[i] != ' ' && (i == 0 || l.text[i-1] == ' ') {
			starts = append(starts, span{l.points[i], l.points[i]})
		}
	}
	return starts
}

// seek returns the next span past a point, wrapping around at the ends.
func seek(text Text, from Point, down bool, spans func(line) []span) (span, bool) {
	for y, rows, first := from.Y, 0, true; rows <= 2*text.Len() && text.Len() > 0; first = false {
		l := lineAt(text, y)
		found := spans(l)
		if y = (l.last + 1) % text.Len(); !down {
			slices.Reverse(found)
			y = (l.first - 1 + text.Len()) % text.Len()
		}
		for _, s := range found {
			if !first || down && from.before(s.from) || !down && s.from.before(from) {
				return s, true
			}
		}
		if rows += l.last - l.first + 1; !first && from.Y >= l.first && from.Y <= l.last {
			break
		}
	}
	return span{}, false
}

// Hit is a line that holds a query.
type Hit struct {
	At   Point
	Text string
}

// Find returns at most limit hits, newest first.
func Find(text Text, query string, limit int) []Hit {
	var hits []Hit
	for y := text.Len() - 1; y >= 0 && len(hits) < limit; {
		l := lineAt(text, y)
		if matches := l.find(query); len(matches) > 0 {
			hits = append(hits, Hit{matches[0].from, l.text})
		}
		y = l.first - 1
	}
	return hits
}

// Plain is a whole text with no styles, and its wrapped lines joined.
func Plain(text Text) string {
	var plain strings.Builder
	for y := 0; y < text.Len(); {
		l := lineAt(text, y)
		plain.WriteString(l.text + "\n")
		y = l.last + 1
	}
	return strings.TrimRight(plain.String(), "\n") + "\n"
}
