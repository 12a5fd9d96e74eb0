package paint

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"ggboss/panes"
	"ggboss/vt"
)

// Line is styled text, a cell a column. It has no markup, so nothing that a user
// or an agent writes can be taken for any.
type Line []vt.Cell

// Add appends text.
func (l Line) Add(text string, style vt.Style) Line { return vt.AppendCells(l, text, style) }

// Fit cuts the line to a width, with an ellipsis if anything is lost.
func (l Line) Fit(width int) Line {
	if len(l) <= width {
		return l
	} else if width <= 0 {
		return nil
	}
	cut := slices.Clone(l[:width])
	if cut[width-1].Width == 0 {
		cut[width-2] = vt.Blank(cut[width-2].Style)
	}
	cut[width-1] = vt.Cell{Rune: '…', Width: 1, Style: cut[width-1].Style}
	return cut
}

// Fill repeats a narrow character until the line has a width.
func (l Line) Fill(width int, r rune, style vt.Style) Line {
	for len(l) < width {
		l = append(l, vt.Cell{Rune: r, Width: 1, Style: style})
	}
	return l
}

// Column adds text, cut or padded to a width.
func (l Line) Column(text string, width int, style vt.Style) Line {
	return append(l, Line{}.Add(text, style).Fit(width).Fill(width, ' ', style)...)
}

// Restyle returns a copy with each cell's style changed.
func (l Line) Restyle(change func(vt.Style) vt.Style) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].Style = change(l[i].Style)
	}
	return l
}

// Spread puts left and right at the two ends of a width. Right goes first when
// there is no room for both.
func Spread(left, right Line, width int, fill rune, style vt.Style) Line {
	if len(left)+len(right) > width {
		right = nil
	}
	return append(slices.Clone(left.Fit(width)).Fill(width-len(right), fill, style), right...)
}

// Wrap breaks a line into rows, between words where it can. The rows that go on
// are marked as wrapped and keep their last space, so that a copy rejoins them.
func (l Line) Wrap(width int) []vt.Row {
	var rows []vt.Row
	for width = max(width, 2); len(l) > width; {
		end := width
		for end > 0 && l[end-1].Rune != ' ' {
			end--
		}
		if end == 0 {
			if end = width; l[end].Width == 0 {
				end--
			}
		}
		rows, l = append(rows, vt.Row{Cells: l[:end:end], Wrapped: true}), l[end:]
	}
	return append(rows, vt.Row{Cells: l})
}

// Paragraphs lays out plain text that may have several lines.
func Paragraphs(text string, style vt.Style, width int) []vt.Row {
	var rows []vt.Row
	for line := range strings.SplitSeq(text, "\n") {
		rows = append(rows, Line{}.Add(strings.ReplaceAll(line, "\t", "    "), style).Wrap(width)...)
	}
	return rows
}

// Indent puts first before the first row and rest before the others. Blank
// margin cells of wrapped rows hold no text, so they are not copied.
func Indent(rows []vt.Row, first, rest Line) []vt.Row {
	indented := make([]vt.Row, len(rows))
	for i, row := range rows {
		margin := slices.Clone(first)
		if i > 0 {
			margin = slices.Clone(rest)
		}
		for x := range margin {
			if i > 0 && rows[i-1].Wrapped && margin[x].Rune == ' ' {
				margin[x].Rune = 0
			}
		}
		indented[i] = vt.Row{Cells: append(margin, row.Cells...), Wrapped: row.Wrapped}
	}
	return indented
}

// Draw puts lines in an area through tcell, and blanks the rest of it.
func (t Theme) Draw(screen tcell.Screen, area panes.Rect, lines ...Line) {
	var pen vt.Style
	style := t.Style(pen)
	for y := range area.H {
		var line Line
		if y < len(lines) {
			line = lines[y].Fit(area.W)
		}
		for x := range area.W {
			cell := vt.Blank(t.Text())
			if x < len(line) {
				cell = line[x]
			}
			if cell.Style != pen {
				pen, style = cell.Style, t.Style(cell.Style)
			}
			if cell.Width == 0 {
				continue
			}
			text := " "
			if cell.Rune != 0 && cell.Rune != ' ' {
				text = string(cell.AppendText(nil))
			}
			screen.Put(area.X+x, area.Y+y, text, style)
		}
	}
}

// Lines drops the wrap marks of rows.
func Lines(rows []vt.Row) []Line {
	lines := make([]Line, len(rows))
	for i, row := range rows {
		lines[i] = row.Cells
	}
	return lines
}
