package command

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"ggboss/vt"
)

// Columns aligns rows of text, by the cells that each takes in a terminal.
func Columns(indent string, rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = vt.Plain(cell); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], displaywidth.String(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-displaywidth.String(cell)+2)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// When is a text that is there only on a condition.
func When(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
