package chat

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	boxMargin = len(" |  |")
	// A call's text is cut to these many rows.
	maxOutputRows, maxDiffRows, maxWriteRows = 12, 15, 15
)

func toneColor(tone feed.Tone, t paint.Theme) vt.Color {
	return cmp.Or(map[feed.Tone]vt.Color{feed.Coder: t.Cyan, feed.Reviewer: t.Pink, feed.Good: t.Green, feed.Warning: t.Orange, feed.Bad: t.Red}[tone], t.Muted)
}

// box puts a rounded border around rows that are boxMargin narrower than the pane.
func (t *Transcript) box(title string, color vt.Color, body []vt.Row) []vt.Row {
	border := t.theme.In(color)
	top := paint.Line{}.Add(" ╭─", border)
	if title != "" {
		top = top.Add(" "+title+" ", border.With(vt.Bold))
	}
	rows := []vt.Row{{Cells: top.Fit(t.width-2).Fill(t.width-1, '─', border).Add("╮", border)}}
	for _, row := range body {
		line := append(paint.Line{}.Add(" │ ", border), row.Cells...)
		rows = append(rows, vt.Row{Cells: line.Fill(t.width-1, ' ', t.theme.Text()).Add("│", border)})
	}
	return append(rows, vt.Row{Cells: paint.Line{}.Add(" ╰", border).Fill(t.width-1, '─', border).Add("╯", border)})
}

// answer is a headless agent's text. An insight runs from "★ Insight" to a rule, and gets a box.
func (t *Transcript) answer(text string) (rows []vt.Row) {
	margin := paint.Line{}.Add(" ", t.theme.Text())
	text = inWords(text)
	for text != "" {
		before, rest, found := strings.Cut(text, "★ Insight")
		if found {
			before = strings.TrimRight(before, "` ")
		}
		if rows = append(rows, paint.Indent(renderMarkdown(before, t.theme, t.width-2), margin, margin)...); !found {
			break
		}
		insight, after, _ := strings.Cut(strings.TrimLeft(rest, "─` "), "─────")
		rows = append(rows, t.box("★ Insight", t.theme.Purple, renderMarkdown(strings.TrimSuffix(insight, "\n`"), t.theme, t.width-boxMargin))...)
		text = strings.TrimLeft(after, "─`")
	}
	return rows
}

// call is a tool call, under a bar in the colour of its kind.
func (t *Transcript) call(c *feed.Call) []vt.Row {
	theme, width := t.theme, t.width-boxMargin
	color := cmp.Or(map[feed.Action]vt.Color{feed.Read: theme.Cyan, feed.Edit: theme.Orange, feed.Write: theme.Green, feed.Shell: theme.Yellow}[c.Action], theme.Purple)
	label, mark := string(c.Action), paint.Line{}.Add(" … ", theme.Faint())
	if c.Action == feed.Other {
		label = c.Name
	}
	if c.Result != "" {
		color := theme.Green
		if c.Result == agents.ToolFailed {
			color = theme.Red
		}
		mark = paint.Line{}.Add(" "+c.Mark()+" ", theme.In(color))
	}
	subject := agents.Clip(c.Subject, 4*max(t.width, 1))
	if filepath.IsAbs(subject) && c.Action != feed.Shell { // its end says more than a worktree's long path
		subject = filepath.Join(filepath.Base(filepath.Dir(c.Subject)), filepath.Base(c.Subject))
	}
	bar := paint.Line{}.Add(" ", theme.Text()).Add(" "+label+" ", theme.Badge(color)).Add(" "+subject, theme.In(color)).Fit(t.width - len(mark))
	rows := []vt.Row{{Cells: paint.Spread(bar, mark, t.width, ' ', theme.Text())}}
	signed := func(sign, text string, color vt.Color, most int) []vt.Row {
		if text == "" {
			return nil
		}
		margin := paint.Line{}.Add(sign, theme.In(color))
		return t.cut(paint.Indent(paint.Paragraphs(strings.TrimRight(text, "\n"), theme.In(color), width-len(margin)), margin, margin), most)
	}
	body := signed("", c.Output, theme.Muted, maxOutputRows)
	if c.Result != agents.ToolFailed && c.Old+c.New != "" {
		body = append(signed("- ", c.Old, theme.Red, maxDiffRows), signed("+ ", c.New, theme.Green, maxWriteRows)...)
	}
	if len(body) == 0 {
		return rows
	}
	return append(rows, t.box("", theme.Panel, body)...)
}

// board is one table or several, with an empty row between two.
func (t *Transcript) board(all [][]string) []vt.Row {
	var rows []vt.Row
	for len(all) > 0 {
		end := slices.IndexFunc(all, func(record []string) bool { return len(record) == 0 })
		if end < 0 {
			end = len(all)
		}
		rows = append(append(rows, t.table(all[:end])...), vt.Row{})
		all = all[min(end+1, len(all)):]
	}
	return t.box("", t.theme.Purple, rows[:max(len(rows)-1, 0)])
}

// table aligns columns. A cell that begins with a mark takes that mark's colour.
func (t *Transcript) table(table [][]string) []vt.Row {
	theme := t.theme
	var widths []int
	for _, record := range table {
		for i, cell := range record {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(len(paint.Line{}.Add(cell, vt.Style{})), t.width))
		}
	}
	narrow(widths, t.width-boxMargin)
	var rows []vt.Row
	for y, record := range table {
		var lines []paint.Line
		left := 0
		for i, cell := range record {
			mark, _, _ := strings.Cut(cell, " ")
			style := theme.In(cmp.Or(map[string]vt.Color{"✓": theme.Green, "✗": theme.Red, "★": theme.Yellow, "!": theme.Orange}[mark], theme.Foreground))
			if y == 0 {
				style = theme.Faint()
			}
			for n, part := range (paint.Line{}).Add(cell, style).Wrap(widths[i]) {
				if n == len(lines) {
					lines = append(lines, nil)
				}
				lines[n] = append(lines[n].Fill(left, ' ', theme.Text()), part.Cells...)
			}
			left += widths[i] + 1
		}
		for _, line := range lines {
			rows = append(rows, vt.Row{Cells: line.Fit(t.width - boxMargin)})
		}
	}
	return rows
}

// narrow takes from the widest columns until all fit, each with a space after it. Their cells then wrap.
func narrow(widths []int, room int) {
	const least = 4
	total := len(widths) - 1
	for _, width := range widths {
		total += width
	}
	for ; total > room && slices.Max(widths) > least; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}
