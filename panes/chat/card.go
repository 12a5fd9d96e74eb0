package chat

import (
	"cmp"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/panes/paint"
	"ggboss/vt"
)

func (t *Transcript) card(worker string, card *feed.Card) []vt.Row {
	theme, width := t.theme, t.width-4
	verdict, color := cmp.Or(string(card.Verdict()), "NO STATUS"), theme.Orange
	switch {
	case card.Limited:
		verdict = "HELD BY A LIMIT"
	case card.Outcome != agents.Completed:
		verdict, color = strings.ToUpper(string(card.Outcome)), theme.Red
	case card.Evidence != nil && len(card.Evidence.Awaits) > 0:
		verdict = "WAITS FOR YOUR CONSENT"
	case card.Verdict() == evidence.Blocked:
		color = theme.Red
	case card.Verdict() == evidence.Done || card.Verdict() == evidence.Info:
		color = theme.Green
	}
	head := paint.Line{}.Add(worker+"  ", theme.Text().With(vt.Bold)).Add(verdict, theme.In(color).With(vt.Bold))
	seen := cmp.Or(card.Evidence, &evidence.Evidence{})
	if card.Evidence != nil {
		head = head.Add("  "+seen.Size(), theme.Faint())
	}
	rows := []vt.Row{{Cells: head.Fit(width)}}
	if card.Task != "" {
		rows = append(rows, vt.Row{Cells: paint.Line{}.Add(card.Task, theme.In(theme.Cyan)).Fit(width)})
	}
	if card.Lead != "" {
		rows = append(rows, t.cut(renderMarkdown(card.Lead, theme, width), maxLeadRows)...)
	}
	const labelWidth = 10
	field := func(label string, body []vt.Row) {
		rows = append(rows, paint.Indent(body, paint.Line{}.Column(label, labelWidth, theme.Faint()), paint.Line{}.Fill(labelWidth, ' ', theme.Text()))...)
	}
	for _, f := range [][2]string{{"Error", card.Error}, {"Changed", card.Changed}, {"Skipped", card.Skipped}, {"Verified", card.Verified}, {"Notes", card.Notes}} {
		if f[1] != "" {
			field(f[0], t.cut(renderMarkdown(f[1], theme, width-labelWidth), maxFieldRows))
		}
	}
	if card.Evidence != nil {
		field("Seen", append(t.calls(card.Tools, width-labelWidth), t.files(seen, width-labelWidth)...))
	}
	note := func(label string, style vt.Style, lines ...string) {
		if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
			field(label, t.cut(paint.Paragraphs(text, style, width-labelWidth), maxLeadRows))
		}
	}
	checkStyle := theme.Faint()
	if !seen.Checked {
		checkStyle = theme.In(theme.Orange)
	}
	note("Worktree", theme.Faint(), seen.Dir)
	note("Check", checkStyle, seen.CheckText(), seen.NewTests.Text())
	note("Tests", theme.In(theme.Orange), seen.TestChanges...)
	if card.Outcome == agents.Completed {
		note("Doubt", theme.In(theme.Orange), seen.Reasons...)
	}
	note("Lost", theme.In(theme.Red), seen.LossText())
	bar := paint.Line{}.Add(" ▎ ", theme.In(color))
	return paint.Indent(rows, bar, bar)
}

// calls lists the last tool calls, which is where a turn's checks are.
func (t *Transcript) calls(tools []agents.Tool, width int) []vt.Row {
	var rows []vt.Row
	add := func(text string, style vt.Style) {
		rows = append(rows, vt.Row{Cells: paint.Line{}.Add(text, style).Fit(width)})
	}
	if earlier := len(tools) - maxCardCalls; earlier > 0 {
		add(fmt.Sprintf("%d earlier calls, then", earlier), t.theme.Faint())
		tools = tools[earlier:]
	} else if len(tools) == 0 {
		add("no tool calls", t.theme.Faint())
	}
	for _, tool := range tools {
		if tool.Shell {
			tool.Name = "$"
		}
		style := t.theme.Faint()
		if tool.Result == agents.ToolFailed {
			style = t.theme.In(t.theme.Red)
		}
		add(strings.Replace(tool.Describe(max(width-len(tool.Name)-len("✓ : … (exit 0)")+4, 8)), "$:", "$", 1), style)
	}
	return rows
}

func (t *Transcript) files(seen *evidence.Evidence, width int) (rows []vt.Row) {
	for _, file := range seen.Files[:min(len(seen.Files), maxCardCalls)] {
		counts := paint.Line{}.Add(fmt.Sprintf(" +%d", file.Added), t.theme.In(t.theme.Green)).Add(fmt.Sprintf(" -%d", file.Deleted), t.theme.In(t.theme.Red))
		rows = append(rows, vt.Row{Cells: append(paint.Line{}.Add(file.Path, t.theme.Faint()).Fit(width-len(counts)), counts...)})
	}
	return rows
}
