// Package chat is the boss's pane: the conversation, and the editor under it.
package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	gutter = 6
	// A long paste or lead-in is cut to these many rows. The whole is in the log.
	maxPromptRows, maxLeadRows, maxFieldRows = 20, 6, 4
	maxCardCalls                             = 4
)

// Rows is a laid-out conversation. It is a terminal.Text.
type Rows []vt.Row

// Len is the number of rows.
func (r Rows) Len() int { return len(r) }

// Row returns row i.
func (r Rows) Row(i int) vt.Row { return r[i] }

// Transcript lays out a chat from its end, so its cost does not grow with the chat.
type Transcript struct {
	// Headless is set for any feed but the boss's, where one agent speaks and needs no label.
	Headless bool

	theme paint.Theme
	width int
	cache map[*feed.Entry][]vt.Row
}

// Tail returns the last n rows of a chat.
func (t *Transcript) Tail(chat *feed.Feed, n int, theme paint.Theme, width int) Rows {
	old := t.cache
	if theme != t.theme || width != t.width {
		old = nil
	}
	t.theme, t.width, t.cache = theme, width, map[*feed.Entry][]vt.Row{}
	entries := chat.Shown(n + 1)
	var parts [][]vt.Row
	for i, count := len(entries)-1, 0; i >= 0 && count < n; i-- {
		rows, cached := old[entries[i]]
		if !cached {
			rows = t.render(entries[i])
		}
		t.cache[entries[i]] = rows
		parts, count = append(parts, rows), count+len(rows)
		if i == 0 && !t.Headless {
			parts, count = append(parts, []vt.Row{t.gap(time.Time{}, entries[i].At)}), count+1
		} else if i > 0 && standsApart(entries[i-1].Kind, entries[i].Kind) {
			parts, count = append(parts, []vt.Row{t.gap(entries[i-1].At, entries[i].At)}), count+1
		}
	}
	slices.Reverse(parts)
	rows := slices.Concat(parts...)
	return rows[max(len(rows)-n, 0):]
}

// gap is the row between two entries. It has the time of the lower one, where that is another minute.
func (t *Transcript) gap(above, below time.Time) vt.Row {
	if below.IsZero() || above.Truncate(time.Minute).Equal(below.Truncate(time.Minute)) {
		return vt.Row{}
	}
	format := "15:04 "
	if below.Local().Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		format = "Jan 2 15:04 "
	}
	return vt.Row{Cells: paint.Spread(nil, paint.Line{}.Add(below.Local().Format(format), t.theme.Faint()), t.width, ' ', t.theme.Text())}
}

func standsApart(above, below feed.EntryKind) bool {
	if above == feed.NoticeEntry && below == feed.NoticeEntry {
		return false
	}
	isRow := below == feed.DispatchEntry || below == feed.ToolEntry
	return !isRow || above == feed.PromptEntry || above == feed.CardEntry || above == feed.NoticeEntry
}

func (t *Transcript) render(e *feed.Entry) []vt.Row {
	theme, width := t.theme, t.width-gutter-1
	labelled := func(label string, color vt.Color, rows []vt.Row) []vt.Row {
		first := paint.Line{}.Column(" "+label, gutter-1, theme.In(color).With(vt.Bold)).Add(" ", theme.Text())
		return paint.Indent(rows, first, paint.Line{}.Fill(gutter, ' ', theme.Text()))
	}
	switch e.Kind {
	case feed.PromptEntry:
		return labelled("you", theme.Pink, t.prompt(e, width))
	case feed.AnswerEntry:
		if t.Headless {
			return t.answer(e.Text)
		}
		return labelled("boss", theme.Purple, renderMarkdown(e.Text, theme, width))
	case feed.CallEntry:
		return t.call(e.Call)
	case feed.BoxEntry:
		return t.box(e.Who, toneColor(e.Tone, theme), renderMarkdown(e.Text, theme, t.width-boxMargin))
	case feed.BoardEntry:
		return t.board(e.Rows)
	case feed.ThinkingEntry:
		if bar := (paint.Line{}).Add(" ▎ ", theme.Faint()); t.Headless {
			return paint.Indent(paint.Paragraphs(strings.TrimSpace(e.Text), theme.Faint().With(vt.Dim|vt.Italic), t.width-len(bar)), bar, bar)
		}
		return labelled("", theme.Muted, paint.Paragraphs(strings.TrimSpace(e.Text), theme.Faint().With(vt.Dim|vt.Italic), width))
	case feed.ToolEntry:
		return labelled("", theme.Muted, []vt.Row{{Cells: paint.Line{}.Add("· "+e.Text, theme.Faint()).Fit(width)}})
	case feed.DispatchEntry:
		return labelled("", theme.Muted, t.dispatch(e, width))
	case feed.CardEntry:
		return t.card(e.Who, e.Card)
	case feed.SummaryEntry:
		return []vt.Row{{Cells: paint.Line{}.Add("── compacted: the boss goes on from a summary ", theme.Faint()).Fit(t.width).Fill(t.width, '─', theme.Faint())}}
	case feed.ProblemEntry:
		return labelled("!", theme.Red, paint.Paragraphs(e.Text, theme.In(theme.Red), width))
	default:
		margin := paint.Line{}.Add(" ", theme.Text())
		return paint.Indent(paint.Paragraphs(e.Text, theme.In(theme.Yellow), t.width-2), margin, margin)
	}
}

func (t *Transcript) cut(rows []vt.Row, most int) []vt.Row {
	if len(rows) <= most {
		return rows
	}
	more := paint.Line{}.Add(fmt.Sprintf("… %d more rows", len(rows)-most+1), t.theme.Faint())
	return append(rows[:most-1:most-1], vt.Row{Cells: more})
}

func (t *Transcript) prompt(e *feed.Entry, width int) []vt.Row {
	text := e.Text
	if e.Scope != "" {
		text = "[" + string(e.Scope) + "] " + text
	}
	if e.Who != "you" {
		text = "(from " + e.Who + ") " + text
	}
	rows := t.cut(paint.Paragraphs(text, t.theme.Text(), width), maxPromptRows)
	if e.Receipt != agents.Delivered && e.Reason != "" {
		rows = append(rows, paint.Paragraphs(string(e.Receipt)+": "+e.Reason, t.receiptStyle(e.Receipt), width)...)
	}
	return rows
}

func (t *Transcript) receiptStyle(receipt agents.Receipt) vt.Style {
	switch receipt {
	case agents.Delivered, agents.Accepted:
		return t.theme.In(t.theme.Green)
	case agents.Queued:
		return t.theme.In(t.theme.Yellow)
	default:
		return t.theme.In(t.theme.Red)
	}
}

func (t *Transcript) dispatch(e *feed.Entry, width int) []vt.Row {
	theme := t.theme
	receipt := paint.Line{}.Add("  "+string(e.Receipt), t.receiptStyle(e.Receipt))
	gist := e.Text[:min(len(e.Text), 4*max(width, 1))]
	line := paint.Line{}.Add("→ "+e.Who+"  ", theme.In(theme.Cyan)).Add(gist, theme.Faint()).Fit(width - len(receipt))
	rows := []vt.Row{{Cells: paint.Spread(line, receipt, width, ' ', theme.Text())}}
	if e.Reason != "" {
		margin := paint.Line{}.Add("  ", theme.Text())
		rows = append(rows, paint.Indent(paint.Paragraphs(e.Reason, t.receiptStyle(e.Receipt), width-2), margin, margin)...)
	}
	return rows
}
