package diff

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"ggboss/panes/chat"
	"ggboss/panes/paint"
	"ggboss/vt"
)

const (
	// Lines are coloured a block at a time, and only a few blocks are kept. A cell is many times the size of its text.
	blockLines, keptBlocks = 48, 6
	// longLine is the length from which a line is shown plain, and only its visible part is laid out.
	longLine = 400
)

// painter colours the lines that come into view.
type painter struct {
	patch *Patch
	theme paint.Theme
	// blocks are by the index of their first line.
	blocks map[int][]paint.Line
}

func (p *painter) prepare(patch *Patch, theme paint.Theme) {
	if p.blocks == nil || theme != p.theme {
		*p = painter{patch, theme, map[int][]paint.Line{}}
	}
}

func (p *painter) colorsOf(k kind) (ink vt.Color, tint paint.Tint) {
	ofAdded, ofDeleted := p.theme.Tints()
	switch k {
	case added:
		return p.theme.Green, ofAdded
	case deleted:
		return p.theme.Red, ofDeleted
	default:
		return p.theme.Muted, paint.Tint{}
	}
}

// highlighted is a line in the colours of its language.
func (p *painter) highlighted(i int) paint.Line {
	f := p.patch.fileAt(i)
	first := i - (i-p.patch.files[f].first)%blockLines
	if p.blocks[first] == nil {
		if len(p.blocks) >= keptBlocks {
			clear(p.blocks)
		}
		var code []string
		for line := first; line < min(first+blockLines, p.patch.end(f)); line++ {
			text := p.patch.code(line)
			if len(text) >= longLine {
				text = ""
			}
			code = append(code, visible(text)+p.lineEnd(line))
		}
		p.blocks[first] = chat.Highlight(strings.Join(code, "\n"), path.Base(p.patch.files[f].path), p.theme)
	}
	if block := p.blocks[first]; i-first < len(block) {
		return block[i-first]
	}
	return nil
}

// visible gives a picture to each character that would not show, or would reorder the text around it.
func visible(code string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ' && r != '\t':
			return '␀' + r
		case unicode.IsControl(r) && r != '\t', unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, code)
}

// lineEnd shows a carriage return where a change has added or removed it.
func (p *painter) lineEnd(i int) string {
	if other := p.patch.partner(i); other > 0 && p.patch.endsInReturn(i) && !p.patch.endsInReturn(other) {
		return "␍"
	}
	return ""
}

// painted is a line's code from a column on, with its changed words and the query's matches marked.
func (p *painter) painted(i, from, width int, query string) (line paint.Line) {
	code := p.patch.code(i)
	if len(code) >= longLine {
		part := code[min(from, len(code)):min(from+4*width, len(code))]
		line, from = line.Add(strings.ToValidUTF8(visible(strings.ReplaceAll(part, "\t", " ")), ""), p.theme.Text()), 0
	} else {
		line = slices.Clone(p.highlighted(i))
	}
	ink, tint := p.colorsOf(p.patch.kind(i))
	if tint.Line == 0 && p.patch.kind(i) != same {
		line = line.Restyle(func(vt.Style) vt.Style { return p.theme.In(ink) })
	}
	if other := p.patch.partner(i); other > 0 && max(len(code), len(p.patch.code(other))) < longLine {
		markWords(line, p.highlighted(other), tint.Word)
	}
	markMatches(line, query, p.theme.Badge(p.theme.Yellow))
	if line = line[min(from, len(line)):]; len(line) > 0 && line[0].Width == 0 {
		line[0] = vt.Blank(line[0].Style)
	}
	return line
}

// words cuts a line into runs of letters and digits, and single other characters. starts ends with the line's length.
func words(line paint.Line) (texts []string, starts []int) {
	inWord := func(x int) bool {
		return unicode.IsLetter(line[x].Rune) || unicode.IsDigit(line[x].Rune) || line[x].Rune == '_'
	}
	for x, cell := range line {
		if x == 0 || cell.Width != 0 && (!inWord(x) || !inWord(x-1)) {
			texts, starts = append(texts, ""), append(starts, x)
		}
		texts[len(texts)-1] += string(cell.AppendText(nil))
	}
	return texts, append(starts, len(line))
}

// markWords marks what a line has that its partner lacks. Where that is most of it, marks would say nothing.
func markWords(line, partner paint.Line, color vt.Color) {
	own, starts := words(line)
	other, _ := words(partner)
	changes, cells := lcs.DiffLines(own, other), 0
	for _, change := range changes {
		cells += starts[change.End] - starts[change.Start]
	}
	if 3*cells > 2*len(strings.TrimSpace(vt.Text(line))) {
		return
	}
	for _, change := range changes {
		for x := starts[change.Start]; x < starts[change.End]; x++ {
			if line[x].Style.BG = color; color == 0 {
				line[x].Style.Attrs |= vt.Reverse
			}
		}
	}
}

func markMatches(line paint.Line, query string, style vt.Style) {
	width := len(paint.Line{}.Add(query, style))
	for x := 0; query != "" && x+width <= len(line); x++ {
		if folded(vt.Text(line[x:x+width]), query) != query {
			continue
		}
		for i := range width {
			line[x+i].Style = style
		}
	}
}
