package vt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// Cell is one column of a row.
type Cell struct {
	// Rune is the character, or the first of Cluster. It is 0 in a cell that
	// holds no text: a wide character's right half, or a column that one skipped.
	Rune rune
	// Width is 2 for a wide character and 0 for its right half.
	Width   int32
	Cluster Interned // set when the cell holds more than one rune
	Style   Style
}

// Blank returns an empty cell.
func Blank(style Style) Cell { return Cell{Rune: ' ', Width: 1, Style: style} }

// AppendText appends what the cell says.
func (c Cell) AppendText(out []byte) []byte {
	switch {
	case c.Cluster != Interned{}:
		return append(out, c.Cluster.String()...)
	case c.Rune == 0:
		return out
	}
	return utf8.AppendRune(out, c.Rune)
}

// Row is a row of cells. It may be shorter than its screen.
type Row struct {
	Cells []Cell
	// Wrapped is set when the text goes on in the next row.
	Wrapped bool
}

// Text returns what the cells say, with a wide character once.
func Text(cells []Cell) string {
	out := make([]byte, 0, len(cells))
	for _, c := range cells {
		out = c.AppendText(out)
	}
	return string(out)
}

// appendShown is AppendText with a space for a column that holds no text.
func (c Cell) appendShown(out []byte) []byte {
	if c.Rune == 0 && c.Width == 1 {
		return append(out, ' ')
	}
	return c.AppendText(out)
}

// String returns the row as it looks, without trailing blanks.
func (r Row) String() string {
	out := make([]byte, 0, len(r.Cells))
	for _, c := range r.Cells {
		out = c.appendShown(out)
	}
	return strings.TrimRight(string(out), " ")
}

// ANSI returns the row's text with the sequences that style it.
func (r Row) ANSI() string {
	cells := r.Cells
	for len(cells) > 0 && cells[len(cells)-1] == Blank(Style{}) {
		cells = cells[:len(cells)-1]
	}
	var out []byte
	var pen Style
	for _, c := range cells {
		out, pen = c.appendShown(AppendStyle(out, pen, c.Style, TrueColor)), c.Style
	}
	return string(AppendStyle(out, pen, Style{}, TrueColor))
}

// AppendCells lays text out as a terminal would, on one row. Whatever the text
// holds, it stays text.
func AppendCells(cells []Cell, text string, style Style) []Cell {
	for clusters := displaywidth.StringGraphemes(Plain(text)); clusters.Next(); {
		cluster := clusters.Value()
		r, size := utf8.DecodeRuneInString(cluster)
		cell := Cell{Rune: r, Width: int32(min(clusters.Width(), 2)), Style: style}
		if cell.Width == 0 {
			continue
		}
		if size < len(cluster) && len(cluster) <= maxCluster {
			cell.Cluster = Intern(cluster)
		}
		if cells = append(cells, cell); cell.Width == 2 {
			cells = append(cells, Cell{Style: style})
		}
	}
	return cells
}

// Plain makes text safe for one line of a terminal: line breaks and tabs become
// spaces, and other controls and direction overrides are dropped.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return inert(r)
	}, text)
}

// PlainLines is Plain for text that keeps its line breaks and tabs.
func PlainLines(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return inert(r)
	}, text)
}

func inert(r rune) rune {
	if unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' {
		return -1
	}
	return r
}

func (tb *table) resolve(cells []Cell, row []glyph) []Cell {
	for x, g := range row {
		cell := Cell{Rune: g.Char, Width: int32(widthAt(row, x)), Style: tb.styles[styleOf(g)].Style}
		switch {
		case g.Char == spacer:
			cell.Rune, cell.Width = 0, 0
		case g.Char == pad:
			cell.Rune = 0
		case g.Char <= firstCluster:
			cell.Cluster = tb.clusterText(g.Char)
			cell.Rune, _ = utf8.DecodeRuneInString(cell.Cluster.String())
		}
		cells = append(cells, cell)
	}
	return cells
}
