package collar

import (
	"slices"
	"strings"

	"ggboss/vt"
)

// Caret is how a CLI shows where typing goes. Past prompts and menu rows often
// look like the composer, and only the caret tells them apart.
type Caret string

// The carets.
const (
	VisibleCursor Caret = "cursor"  // the terminal's cursor, shown
	ParkedCursor  Caret = "parked"  // the terminal's cursor, perhaps hidden
	ReverseCell   Caret = "reverse" // a cell in reverse video
)

// Composer is how to find the box that a prompt is typed into.
type Composer struct {
	// Prompt matches the start of its first row.
	Prompt Pattern `toml:"prompt"`
	// Above and Below match the rows that frame it. With no Below it ends at the caret's paragraph.
	Above Pattern `toml:"above"`
	Below Pattern `toml:"below"`
	Caret Caret   `toml:"caret"`
	// Placeholder matches the hint in an empty box. Dim text never counts as a draft.
	Placeholder Pattern `toml:"placeholder"`
	// Chip matches what stands for a long paste.
	Chip Pattern `toml:"chip"`
}

// Known reports whether the collar describes one. Without it, only the user types in the pane.
func (c Composer) Known() bool { return c.Prompt.Regexp != nil }

// Find returns what is typed in the composer, if one is on screen.
func (c Composer) Find(frame *vt.Frame) (draft string, found bool) {
	for first := len(frame.Rows) - 1; first >= 0 && c.Known(); first-- {
		text := vt.Text(frame.Rows[first].Cells)
		prompt := c.Prompt.FindStringIndex(text)
		if prompt == nil || c.Above.Regexp != nil && first > 0 && !c.Above.Matches(frame.Rows[first-1].String()) {
			continue
		}
		rows, framed := c.extent(frame, first)
		if !framed || !c.hasCaret(frame, first, rows) {
			continue
		}
		draft = typed(rows, len(vt.AppendCells(nil, text[:prompt[1]], vt.Style{})))
		if first == 0 && c.Above.Regexp != nil && !c.overflows(rows, draft) {
			break
		}
		if c.Placeholder.Matches(draft) {
			return "", true
		}
		return draft, true
	}
	return "", false
}

// overflows reports whether rows with nothing above them are a draft that is taller than the screen.
func (c Composer) overflows(rows []vt.Row, draft string) bool {
	return draft != "" && !slices.ContainsFunc(rows, func(row vt.Row) bool { return !c.Prompt.Matches(vt.Text(row.Cells)) })
}

func (c Composer) extent(frame *vt.Frame, first int) (rows []vt.Row, framed bool) {
	for y := first + 1; y < len(frame.Rows); y++ {
		text := frame.Rows[y].String()
		if frame.Cursor.Visible && y == frame.Cursor.Y && c.Prompt.Matches(vt.Text(frame.Rows[y].Cells)) {
			continue // an empty last line of the draft, which may look like the frame
		}
		if c.Below.Matches(text) || c.Below.Regexp == nil && y > frame.Cursor.Y && text == "" {
			return frame.Rows[first:y], true
		}
	}
	return frame.Rows[first:], c.Below.Regexp == nil
}

func (c Composer) hasCaret(frame *vt.Frame, first int, rows []vt.Row) bool {
	within := frame.Cursor.Y >= first && frame.Cursor.Y < first+len(rows)
	switch c.Caret {
	case ParkedCursor:
		return within
	case ReverseCell:
		return slices.ContainsFunc(rows, func(row vt.Row) bool { return slices.ContainsFunc(row.Cells, reversed) })
	default:
		return within && frame.Cursor.Visible
	}
}

func reversed(cell vt.Cell) bool { return cell.Style.Attrs&vt.Reverse != 0 }

func dim(cell vt.Cell) bool { return cell.Style.Attrs&vt.Dim != 0 }

// typed reads the rows past their margin, less a dim hint. A hint's first
// character lies under the caret, where it is not dim.
func typed(rows []vt.Row, margin int) string {
	var lines []string
	for y, row := range rows {
		cells := row.Cells[min(margin, len(row.Cells)):]
		var text []byte
		for x, cell := range cells {
			next := x + int(cell.Width)
			if hint := y == 0 && x == 0 && reversed(cell) && next < len(cells) && dim(cells[next]); !hint && !dim(cell) {
				text = cell.AppendText(text)
			}
		}
		// Qwen Code 0.15 puts a zero-width space after its caret.
		lines = append(lines, strings.TrimRight(string(text), " \u00a0\u200b"))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
