package chat

import (
	"strings"

	"ggboss/agents"
	"ggboss/panes/paint"
	"ggboss/panes/terminal"
	"ggboss/vt"
)

// History is what was said in a pane, above what its terminal has. It is a terminal.Text.
type History struct {
	// said has text and not cells, which are many times its size.
	said   []saidRow
	screen terminal.Text
}

type saidRow struct {
	text    string
	wrapped bool
	attrs   vt.Attrs
}

// NewHistory lays out a conversation for a width.
func NewHistory(conversation []agents.Saying, width int, screen terminal.Text) *History {
	h := &History{screen: screen}
	for _, saying := range conversation {
		heading := strings.TrimSpace(saying.By + " " + saying.When())
		h.said = append(h.said, saidRow{text: "── " + heading, attrs: vt.Dim})
		for line := range strings.SplitSeq(strings.TrimSpace(saying.Text), "\n") {
			for _, row := range paint.Paragraphs(line, vt.Style{}, width) {
				h.said = append(h.said, saidRow{text: vt.Text(row.Cells), wrapped: row.Wrapped})
			}
		}
		h.said = append(h.said, saidRow{})
	}
	h.said = append(h.said, saidRow{text: "── its terminal", attrs: vt.Dim})
	return h
}

// Len is the number of rows.
func (h *History) Len() int { return len(h.said) + h.screen.Len() }

// Row returns row i.
func (h *History) Row(i int) vt.Row {
	if i >= len(h.said) {
		return h.screen.Row(i - len(h.said))
	}
	row := h.said[i]
	return vt.Row{Cells: vt.AppendCells(nil, row.text, vt.Style{Attrs: row.attrs}), Wrapped: row.wrapped}
}
