package chat

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"ggboss/panes/paint"
	"ggboss/panes/terminal"
	"ggboss/vt"
)

// maxMarkdown is the longest text that is parsed. A longer one is shown as it is.
const maxMarkdown = 256 << 10

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()))
})

// markdown lays out one document as rows of cells.
type markdown struct {
	theme  paint.Theme
	source []byte
}

func renderMarkdown(text string, theme paint.Theme, width int) []vt.Row {
	if len(text) > maxMarkdown {
		return paint.Paragraphs(text, theme.Text(), width)
	}
	m := markdown{theme, []byte(text)}
	return m.blocks(markdownParser().Parse(m.source), width, false)
}

func (m markdown) blocks(parent ast.Node, width int, tight bool) []vt.Row {
	var rows []vt.Row
	for child := range parent.Children() {
		if len(rows) > 0 && !tight {
			rows = append(rows, vt.Row{})
		}
		rows = append(rows, m.block(child, width)...)
	}
	return rows
}

func (m markdown) block(node ast.Node, width int) []vt.Row {
	t := m.theme
	switch n := node.(type) {
	case *ast.Heading:
		return m.paragraph(n, t.In(t.Purple).With(vt.Bold), width)
	case *ast.CodeBlock:
		language, _ := n.Language(m.source)
		var rows []vt.Row
		for _, line := range Highlight(strings.TrimSuffix(n.Value.Str(m.source), "\n"), language, t) {
			rows = append(rows, line.Wrap(width)...)
		}
		return rows
	case *ast.HTMLBlock:
		return paint.Paragraphs(strings.TrimRight(n.Value.Str(m.source), "\n"), t.Text(), width)
	case *ast.ThematicBreak:
		return []vt.Row{{Cells: paint.Line{}.Fill(width, '─', t.Faint())}}
	case *ast.Blockquote:
		bar := paint.Line{}.Add("▎ ", t.Faint())
		return paint.Indent(m.blocks(n, width-len(bar), false), bar, bar)
	case *ast.List:
		return m.list(n, width)
	case *gfm.Table:
		return m.table(n, width)
	}
	return m.paragraph(node, t.Text(), width)
}

func (m markdown) list(list *ast.List, width int) []vt.Row {
	var rows []vt.Row
	number := list.Start
	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		first := paint.Line{}.Add(marker, m.theme.In(m.theme.Purple))
		rest := paint.Line{}.Fill(len(first), ' ', m.theme.Text())
		rows = append(rows, paint.Indent(m.blocks(item, width-len(first), list.IsTight), first, rest)...)
	}
	return rows
}

// table aligns its columns if they fit, and otherwise lets each row wrap.
func (m markdown) table(table *gfm.Table, width int) []vt.Row {
	var records [][]paint.Line
	var widths []int
	_ = ast.Walk(table, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if cell, isCell := node.(*gfm.TableCell); isCell && entering {
			if cell.PreviousSibling() == nil {
				records = append(records, nil)
			}
			style, record := m.theme.Text(), &records[len(records)-1]
			if len(records) == 1 {
				style, widths = style.With(vt.Bold), append(widths, 0)
			}
			if column := len(*record); column < len(widths) {
				*record = append(*record, slices.Concat(m.inline(cell, style, []paint.Line{nil})...))
				widths[column] = max(widths[column], len((*record)[column]))
			}
		}
		return ast.WalkContinue, nil
	})
	const divider = " │ "
	total := 0
	for _, w := range widths {
		total += w + 3
	}
	var rows []vt.Row
	for _, record := range records {
		var line paint.Line
		for column, cell := range record {
			if column > 0 {
				line = line.Add(divider, m.theme.Faint())
			}
			if total-3 <= width {
				cell = cell.Fill(widths[column], ' ', m.theme.Text())
			}
			line = append(line, cell...)
		}
		rows = append(rows, line.Wrap(width)...)
	}
	return rows
}

func (m markdown) paragraph(node ast.Node, style vt.Style, width int) []vt.Row {
	var rows []vt.Row
	for _, line := range m.inline(node, style, []paint.Line{nil}) {
		rows = append(rows, line.Wrap(width)...)
	}
	return rows
}

// inline adds a node's text to the last of lines. Every line break is kept, since
// models mean them.
func (m markdown) inline(parent ast.Node, style vt.Style, lines []paint.Line) []paint.Line {
	add := func(text string, style vt.Style) { lines[len(lines)-1] = lines[len(lines)-1].Add(text, style) }
	link := func(uri string) vt.Style {
		linked := style
		linked.FG, linked.Underline, linked.Link = m.theme.Cyan, vt.SingleUnderline, vt.Link("", uri)
		return linked
	}
	for child := range parent.Children() {
		switch n := child.(type) {
		case *ast.Text:
			if add(n.Value.Value(m.source), style); n.SoftLineBreak() || n.HardLineBreak() {
				lines = append(lines, nil)
			}
		case *ast.CodeSpan:
			add(n.Value.Value(m.source), m.theme.In(m.theme.Green))
		case *ast.RawHTML:
			add(n.Value.Str(m.source), style)
		case *ast.AutoLink:
			add(n.Label.Value(m.source), link(n.Destination.Value(m.source)))
		case *ast.Link:
			lines = m.inline(n, link(n.Destination.Value(m.source)), lines)
		case *ast.Emphasis:
			lines = m.inline(n, style.With(vt.Italic), lines)
		case *ast.Strong:
			lines = m.inline(n, style.With(vt.Bold), lines)
		case *gfm.Strikethrough:
			lines = m.inline(n, style.With(vt.Strike), lines)
		default:
			lines = m.inline(n, style, lines)
		}
	}
	return lines
}

// PlainText is Markdown as it reads, with none of its marks.
func PlainText(markdown string) string {
	const wide = 200
	return strings.TrimSpace(terminal.Plain(Rows(renderMarkdown(markdown, paint.Dracula(), wide))))
}
