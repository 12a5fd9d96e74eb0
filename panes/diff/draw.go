package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	// From these widths on, the pane has the files at its left, and its code side by side.
	filesFrom, sidesFrom = 100, 140
)

// Draw fills an area.
func (v *Viewer) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	evidence := v.evidenceRows(theme, area)
	head, area := area.SplitTop(len(evidence))
	theme.Draw(screen, head, evidence...)
	if v.Empty() {
		theme.Draw(screen, area, nil, paint.Line{}.Add("  Nothing has changed.", theme.Faint()))
		return
	}
	v.drawn.files = panes.Rect{}
	if (area.W >= filesFrom) != v.flipsFiles {
		var divider panes.Rect
		v.drawn.files, area = area.SplitLeft(min(max(area.W/5, 24), 44))
		divider, area = area.SplitLeft(1)
		theme.Draw(screen, divider, slices.Repeat([]paint.Line{paint.Line{}.Add("│", theme.Faint())}, divider.H)...)
		v.drawFiles(screen, theme)
	}
	v.drawn.code, v.drawn.hasSides = area, (area.W >= sidesFrom) != v.flipsSides
	v.prepare(v.Patch, theme)
	theme.Draw(screen, area, v.codeRows()...)
}

func (v *Viewer) evidenceRows(theme paint.Theme, area panes.Rect) []paint.Line {
	room := area.H / 5
	if v.Evidence == "" || room == 0 {
		return nil
	}
	margin := paint.Line{}.Add(" ", theme.Text())
	rows := paint.Lines(paint.Indent(paint.Paragraphs(v.Evidence, theme.Text(), area.W-2), margin, margin))
	var rule paint.Line
	if len(rows) > room {
		rule = rule.Add(fmt.Sprintf("── rows of evidence left out: %d ", len(rows)-room), theme.Faint())
		rows = rows[:room]
	}
	return append(rows, rule.Fill(area.W, '─', theme.Faint()))
}

func counts(f file, theme paint.Theme) (line paint.Line) {
	if f.added > 0 {
		line = line.Add(fmt.Sprintf(" +%d", f.added), theme.In(theme.Green))
	}
	if f.deleted > 0 {
		line = line.Add(fmt.Sprintf(" -%d", f.deleted), theme.In(theme.Red))
	}
	return line
}

func (v *Viewer) drawFiles(screen tcell.Screen, theme paint.Theme) {
	area, current := v.drawn.files, v.fileAt(v.cursor)
	v.drawn.firstFile = max(min(current-area.H/2, len(v.files)-area.H), 0)
	var lines []paint.Line
	for i := v.drawn.firstFile; i < len(v.files) && len(lines) < area.H; i++ {
		f, mark, style := v.files[i], "   ", theme.Text()
		if v.Notes.hasViewed(f) {
			mark, style = " ✓ ", theme.Faint()
		}
		size := counts(f, theme).Add(" ", style)
		name := paint.Line{}.Add(mark, theme.In(theme.Green)).Add(path.Base(f.path), style)
		if folder := path.Dir(f.path); folder != "." {
			name = name.Add(" "+folder, theme.Faint())
		}
		line := paint.Spread(name.Fit(area.W-len(size)), size, area.W, ' ', style)
		if i == current {
			line = line.Restyle(theme.Highlight)
		}
		lines = append(lines, line)
	}
	theme.Draw(screen, area, lines...)
}

// codeRows scrolls as little as keeps the cursor in view, and returns what is then in it.
func (v *Viewer) codeRows() (rows []paint.Line) {
	height, cursor := v.drawn.code.H, v.rowOf(v.cursor)
	highest := cursor
	for used := len(v.rowsOf(cursor)); highest > v.top; {
		above := v.step(highest, -1)
		if used += len(v.rowsOf(above)); used > height {
			break
		}
		highest = above
	}
	v.top, v.drawn.rows = highest, v.drawn.rows[:0]
	for i, last := v.top, -1; i != last && len(rows) < height; i, last = v.step(i, 1), i {
		for n, row := range v.rowsOf(i) {
			pointer := paint.Line{}.Add(" ", v.theme.Text())
			if i == cursor && n == 0 {
				pointer = paint.Line{}.Add(">", v.theme.Badge(v.theme.Purple))
			}
			rows = append(rows, append(pointer, row...))
		}
		for len(v.drawn.rows) < len(rows) {
			v.drawn.rows = append(v.drawn.rows, i)
		}
	}
	return rows
}

func (v *Viewer) commentRows(i int) (rows []paint.Line) {
	if v.Notes.Count() == 0 || !v.isCode(i) && v.kind(i) != fileLine { // a hunk's heading stands for its file
		return nil
	}
	style := v.theme.In(v.theme.Yellow)
	bar := paint.Line{}.Add("      ▎ ", style)
	for _, line := range slices.Compact([]int{i, v.newest(i)}) {
		if text := v.Notes.comment(v.spot(line)); text != "" {
			rows = append(rows, paint.Lines(paint.Indent(paint.Paragraphs(text, style, v.drawn.code.W-1-len(bar)), bar, bar))...)
		}
	}
	return rows
}

// rowsOf is a line as it is shown, with its comments.
func (v *Viewer) rowsOf(i int) (rows []paint.Line) {
	switch width := v.drawn.code.W - 1; {
	case !v.isCode(i):
		rows = []paint.Line{v.heading(i, width)}
	case v.isAbreast(i):
		rows = v.sides(i, width)
	default:
		rows = v.side(i, v.lines[i].number, width)
	}
	return append(rows, v.commentRows(i)...)
}

func (v *Viewer) heading(i, width int) paint.Line {
	switch theme := v.theme; v.kind(i) {
	case fileLine:
		f := v.files[v.fileAt(i)]
		name := append(paint.Line{}.Add(" "+f.path+" ", theme.Badge(theme.Purple)), counts(f, theme)...)
		return name.Add(strings.TrimRight("  "+f.note, " ")+" ", theme.Faint()).Fill(width, '─', theme.Faint())
	case hunkLine:
		_, function, _ := strings.Cut(v.raw(i), " @@")
		return paint.Line{}.Add(fmt.Sprintf("    ⋯ line %d ", max(v.lines[i].number, 1)), theme.Faint()).Add(function, theme.In(theme.Cyan))
	default:
		return paint.Line{}.Add("        no line feed at the end of the file", theme.Faint())
	}
}

func (v *Viewer) sides(i, width int) []paint.Line {
	leftWidth := (width - 1) / 2
	var left, right []paint.Line
	switch l := v.lines[i]; v.kind(i) {
	case deleted:
		left = v.side(i, l.number, leftWidth)
	case same:
		left = v.side(i, l.other, leftWidth)
	default:
	}
	if newest := v.newest(i); v.kind(newest) != deleted {
		right = v.side(newest, v.lines[newest].number, width-1-leftWidth)
	}
	rows := make([]paint.Line, max(len(left), len(right)))
	copy(rows, left)
	for y := range rows {
		if rows[y] = rows[y].Fill(leftWidth, ' ', v.theme.Text()).Add("│", v.theme.Faint()); y < len(right) {
			rows[y] = append(rows[y], right[y]...)
		}
	}
	return rows
}

// side is a line of code with its number and its sign, exactly as wide as asked. It wraps a few times; the rest is to the right.
func (v *Viewer) side(i int, number uint32, width int) (rows []paint.Line) {
	const mostRows = 4
	theme, k := v.theme, v.kind(i)
	ink, tint := v.colorsOf(k)
	tinted := func(style vt.Style) vt.Style {
		if tint.Line != 0 && style.BG == theme.Background && style.Attrs&vt.Reverse == 0 {
			style.BG = tint.Line
		}
		return style
	}
	gutter := paint.Line{}.Add(fmt.Sprintf("%5d %c ", number, k), theme.In(ink))
	parts := v.painted(i, v.shift, mostRows*width, v.query).Wrap(width - len(gutter))
	for y, part := range parts[:min(len(parts), mostRows)] {
		row := slices.Concat(gutter, part.Cells)
		if y == mostRows-1 && part.Wrapped {
			row = row.Add("…", theme.Faint())
		}
		rows = append(rows, row.Fit(width).Fill(width, ' ', theme.Text()).Restyle(tinted))
		gutter = paint.Line{}.Fill(len(gutter), ' ', theme.Text())
	}
	return rows
}
