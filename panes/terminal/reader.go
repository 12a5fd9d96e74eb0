package terminal

import (
	"fmt"
	"slices"
	"strings"

	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// Text is rows that no longer change.
type Text interface {
	Len() int
	Row(i int) vt.Row
}

// Point is a column and a row of a Text.
type Point struct{ X, Y int }

func (p Point) before(q Point) bool { return p.Y < q.Y || p.Y == q.Y && p.X < q.X }

// Reader scrolls, searches and selects in a frozen copy, so new output never
// moves it, and what it copies has no chrome in it.
type Reader struct {
	// Keyed is set when keys are the reader's. After the wheel or a drag they are still the agent's.
	Keyed bool

	text   Text
	fill   vt.Style
	size   vt.Size
	top    int
	cursor Point

	anchor    *Point
	wholeRows bool
	query     string
}

// NewReader shows text from a row on.
func NewReader(text Text, size vt.Size, top int, cursor Point, fill vt.Style) *Reader {
	r := &Reader{text: text, fill: fill, size: size, top: top, cursor: cursor}
	r.Scroll(0)
	return r
}

func (r *Reader) lastTop() int { return max(r.text.Len()-r.size.Rows, 0) }

// AtBottom reports whether the newest row is in view.
func (r *Reader) AtBottom() bool { return r.top >= r.lastTop() }

// Position says how far up the view is.
func (r *Reader) Position() string { return fmt.Sprintf("%d/%d", r.lastTop()-r.top, r.lastTop()) }

// Scroll moves the view, and the cursor only as far as keeps it in view.
func (r *Reader) Scroll(rows int) {
	r.top = max(min(r.top+rows, r.lastTop()), 0)
	r.cursor.Y = max(min(r.cursor.Y, r.top+r.size.Rows-1, r.text.Len()-1), r.top)
}

// Page scrolls by screens.
func (r *Reader) Page(pages int) {
	rows := pages * max(r.size.Rows-2, 1)
	r.cursor.Y += rows
	r.Scroll(rows)
}

// MoveTo puts the cursor on a point, and scrolls as far as shows it.
func (r *Reader) MoveTo(p Point) {
	r.cursor = Point{max(min(p.X, r.size.Cols-1), 0), max(min(p.Y, r.text.Len()-1), 0)}
	r.top = max(min(r.top, r.cursor.Y), r.cursor.Y-r.size.Rows+1)
}

// Move moves the cursor by characters and rows.
func (r *Reader) Move(dx, dy int) {
	r.MoveTo(Point{r.cursor.X + dx, r.cursor.Y + dy})
	if cells := r.row(r.cursor.Y).Cells; r.cursor.X < len(cells) && cells[r.cursor.X].Width == 0 {
		r.MoveTo(Point{r.cursor.X + min(max(dx, -1), 1), r.cursor.Y})
	}
}

// PointAt moves the cursor to a cell of the view. Past an edge it scrolls.
func (r *Reader) PointAt(x, y int) { r.MoveTo(Point{x, r.top + y}) }

// MoveToEdge goes to the first or last row.
func (r *Reader) MoveToEdge(bottom bool) {
	if r.MoveTo(Point{}); bottom {
		r.MoveTo(Point{0, r.text.Len()})
	}
}

// MoveInLine goes to the start or end of the line, across its wrapped rows.
func (r *Reader) MoveInLine(end bool) {
	line := lineAt(r.text, r.cursor.Y)
	if r.MoveTo(Point{0, line.first}); end && len(line.points) > 0 {
		r.MoveTo(line.points[len(line.points)-1])
	}
}

// MoveByWord goes to the start of the next or the previous word.
func (r *Reader) MoveByWord(forward bool) {
	if at, found := seek(r.text, r.cursor, forward, line.words); found && at.from.before(r.cursor) != forward {
		r.MoveTo(at.from)
	}
}

// Search goes to the nearest match above the cursor, or on the cursor's row.
func (r *Reader) Search(query string) bool {
	r.query, r.cursor.X = query, r.size.Cols
	return r.NextMatch(false)
}

// SearchLine goes to the nth line that Find gives, or to the oldest if there are fewer.
func (r *Reader) SearchLine(query string, nth int) {
	if hits := Find(r.text, query, nth+1); len(hits) > 0 {
		r.query = query
		r.center(hits[len(hits)-1].At)
	}
}

func (r *Reader) center(at Point) {
	r.top = at.Y - r.size.Rows/2
	r.Scroll(0)
	r.MoveTo(at)
}

// NextMatch goes to another match, and wraps around at the ends.
func (r *Reader) NextMatch(down bool) bool {
	match, found := seek(r.text, r.cursor, down, func(l line) []span { return l.find(r.query) })
	if found && (match.from.Y < r.top || match.from.Y >= r.top+r.size.Rows) {
		r.center(match.from)
	} else if found {
		r.cursor = match.from
	}
	r.MoveTo(r.cursor)
	return found
}

// Select starts a selection at the cursor, or drops the one of that kind.
func (r *Reader) Select(wholeLines bool) {
	switch {
	case r.anchor == nil:
		r.anchor = new(r.cursor)
	case r.wholeRows == wholeLines:
		r.anchor = nil
	}
	r.wholeRows = wholeLines
}

// Selecting reports whether there is a selection.
func (r *Reader) Selecting() bool { return r.anchor != nil }

// Unselect drops the selection.
func (r *Reader) Unselect() { r.anchor = nil }

func (r *Reader) selection() (s span, exists bool) {
	if r.anchor == nil {
		return s, false
	}
	if s = (span{*r.anchor, r.cursor}); s.to.before(s.from) {
		s.from, s.to = s.to, s.from
	}
	if r.wholeRows {
		s = span{Point{0, lineAt(r.text, s.from.Y).first}, Point{vt.MaxCols, lineAt(r.text, s.to.Y).last}}
	}
	return s, true
}

// Selected returns the selection with wrapped rows rejoined, or the cursor's line if there is none.
func (r *Reader) Selected() string {
	s, exists := r.selection()
	if !exists {
		return strings.TrimSpace(lineAt(r.text, r.cursor.Y).text)
	}
	var text strings.Builder
	for y := s.from.Y; y <= s.to.Y; y++ {
		row := r.row(y)
		from, to := s.columns(y, row.Cells)
		if part := vt.Text(row.Cells[from:to]); row.Wrapped && y < s.to.Y {
			text.WriteString(part)
		} else {
			text.WriteString(strings.TrimRight(part, " ") + "\n")
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (r *Reader) row(y int) vt.Row {
	if y >= r.text.Len() {
		return vt.Row{}
	}
	return r.text.Row(y)
}

// Paint draws the view, and returns where its cursor is.
func (r *Reader) Paint(w *paint.Writer, area panes.Rect, theme paint.Theme) vt.Cursor {
	r.size = area.Size()
	r.Scroll(0)
	var matches []span
	for y := r.top; r.query != "" && y < min(r.top+area.H, r.text.Len()); {
		line := lineAt(r.text, y)
		matches, y = append(matches, line.find(r.query)...), line.last+1
	}
	selected, selecting := r.selection()
	for y := range area.H {
		cells := slices.Clone(r.row(r.top + y).Cells)
		mark := func(s span, style vt.Style) {
			for from, to := s.columns(r.top+y, cells); from < to; from++ {
				cells[from].Style = style
			}
		}
		for _, match := range matches {
			mark(match, theme.Badge(theme.Yellow))
		}
		if selecting {
			mark(selected, theme.Badge(theme.Purple))
		}
		w.Row(area, y, cells, r.fill)
	}
	return vt.Cursor{X: area.X + min(r.cursor.X, area.W-1), Y: area.Y + r.cursor.Y - r.top, Visible: r.Keyed}
}
