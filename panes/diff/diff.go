// Package diff shows a patch by file and hunk, and collects comments on its lines.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/chat"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/vt"
)

type rowKind uint8

const (
	fileRow rowKind = iota
	hunkRow
	codeRow
)

// row is one line of the view.
type row struct {
	kind rowKind
	file *gitdiff.File
	hunk *gitdiff.TextFragment
	// line is the index in the hunk, and number the line's in the new file, or in the old for a deleted one.
	line, number int
}

// Viewer is a dialog. It highlights only the hunks that come into view.
type Viewer struct {
	Title string
	// Ask opens a box for a comment.
	Ask func(title, quote, text string, done func(string))
	// Send takes all the comments as one message, and reports whether it went.
	Send func(message string) bool
	// Land is set for a lane's diff.
	Land func()

	rows     []row
	files    int
	lit      map[*gitdiff.TextFragment][]paint.Line
	comments map[int]string
	cursor   int
	top      int
	page     int
	shift    int
	leaving  bool
}

// Parse reads a unified diff.
func Parse(patch string) (*Viewer, error) {
	files, _, err := gitdiff.Parse(strings.NewReader(patch))
	v := &Viewer{files: len(files), lit: map[*gitdiff.TextFragment][]paint.Line{}, comments: map[int]string{}}
	for _, file := range files {
		v.rows = append(v.rows, row{kind: fileRow, file: file})
		for _, hunk := range file.TextFragments {
			v.rows = append(v.rows, row{kind: hunkRow, file: file, hunk: hunk, number: int(hunk.NewPosition)})
			before, after := int(hunk.OldPosition), int(hunk.NewPosition)
			for i, line := range hunk.Lines {
				r := row{codeRow, file, hunk, i, after}
				if line.New() {
					after++
				} else {
					r.number = before
				}
				if v.rows = append(v.rows, r); line.Old() {
					before++
				}
			}
		}
	}
	return v, err
}

// Empty reports whether nothing has changed.
func (v *Viewer) Empty() bool { return len(v.rows) == 0 }

func (r row) path() string { return cmp.Or(r.file.NewName, r.file.OldName) }

func (r row) place() string {
	switch {
	case r.kind == fileRow:
		return r.path()
	case r.kind == codeRow && !r.hunk.Lines[r.line].New():
		return fmt.Sprintf("%s:%d (a deleted line, by its old number)", r.path(), r.number)
	}
	return fmt.Sprintf("%s:%d", r.path(), r.number)
}

func (r row) code() string {
	if r.kind != codeRow {
		return ""
	}
	return agents.Clip(strings.TrimRight(r.hunk.Lines[r.line].Line, "\r\n"), 1000)
}

func heading(r row, theme paint.Theme) paint.Line {
	var added, deleted int64
	for _, hunk := range r.file.TextFragments {
		added, deleted = added+hunk.LinesAdded, deleted+hunk.LinesDeleted
	}
	note := ""
	switch f := r.file; {
	case f.IsNew:
		note = "  new"
	case f.IsDelete:
		note = "  deleted"
	case f.IsRename:
		note = "  was " + f.OldName
	}
	if r.file.IsBinary {
		note += "  binary"
	}
	return paint.Line{}.Add(" "+r.path()+" ", theme.Badge(theme.Purple)).Add(fmt.Sprintf("  +%d", added), theme.In(theme.Green)).
		Add(fmt.Sprintf(" -%d", deleted), theme.In(theme.Red)).Add(note, theme.Faint())
}

func (v *Viewer) render(r row, theme paint.Theme) paint.Line {
	switch r.kind {
	case fileRow:
		return heading(r, theme)
	case hunkRow:
		return paint.Line{}.Add(strings.TrimSpace(r.hunk.Header()), theme.In(theme.Cyan))
	case codeRow:
	}
	if v.lit[r.hunk] == nil {
		var code []string
		for i := range r.hunk.Lines {
			code = append(code, row{kind: codeRow, hunk: r.hunk, line: i}.code())
		}
		v.lit[r.hunk] = chat.Highlight(strings.Join(code, "\n"), path.Base(r.path()), theme)
	}
	op, lit := r.hunk.Lines[r.line].Op, v.lit[r.hunk]
	code := lit[min(r.line, len(lit)-1)]
	color := map[gitdiff.LineOp]vt.Color{gitdiff.OpContext: theme.Muted, gitdiff.OpAdd: theme.Green, gitdiff.OpDelete: theme.Red}[op]
	if code = code[min(v.shift, len(code)):]; len(code) > 0 && code[0].Width == 0 {
		code = code[1:]
	}
	if op == gitdiff.OpDelete {
		code = code.Restyle(func(vt.Style) vt.Style { return theme.In(color) })
	}
	return append(paint.Line{}.Add(fmt.Sprintf("%5d %s ", r.number, op), theme.In(color)), code...)
}

// Draw implements dialog.Dialog.
func (v *Viewer) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	file := 0
	for _, r := range v.rows[:v.cursor+1] {
		if r.kind == fileRow {
			file++
		}
	}
	hints := "] [ hunk  } { file  h l sideways  c comment  Esc close"
	switch {
	case v.leaving:
		hints = "Esc again discards your comments; s sends them"
	case len(v.comments) > 0:
		hints = fmt.Sprintf("s send %d  %s", len(v.comments), hints)
	case v.Land != nil:
		hints = "L land  " + hints
	}
	title := fmt.Sprintf("%s  file %d of %d: %s", v.Title, file, v.files, v.rows[v.cursor].path())
	inside := dialog.Frame(screen, area, theme, title, hints, area.W, area.H)
	v.page = max(inside.H, 1)
	below := 0 // comments take rows too
	for i := range v.comments {
		if i >= v.top && i <= v.cursor {
			below++
		}
	}
	v.top = min(max(v.top, v.cursor+below-v.page+1), v.cursor)
	var lines []paint.Line
	for i := v.top; i < len(v.rows) && len(lines) < inside.H; i++ {
		line := v.render(v.rows[i], theme).Fit(inside.W)
		if i == v.cursor {
			line = slices.Clone(line).Fill(inside.W, ' ', theme.Text()).Restyle(theme.Highlight)
		}
		if lines = append(lines, line); v.comments[i] != "" {
			lines = append(lines, paint.Line{}.Add("      ▎ "+v.comments[i], theme.In(theme.Yellow)))
		}
	}
	theme.Draw(screen, inside, lines...)
}

// jump goes to the next row of a kind, and puts it near the top.
func (v *Viewer) jump(kind rowKind, by int) {
	for i := v.cursor + by; i >= 0 && i < len(v.rows); i += by {
		if v.rows[i].kind == kind {
			v.cursor, v.top = i, max(i-int(kind), 0)
			return
		}
	}
}

func (v *Viewer) message() string {
	text := "Review comments on your changes:"
	for _, i := range slices.Sorted(maps.Keys(v.comments)) {
		text += "\n\n" + v.rows[i].place()
		if code := strings.TrimSpace(v.rows[i].code()); code != "" {
			text += "\n> " + code
		}
		text += "\n" + v.comments[i]
	}
	return text
}

// Handle implements dialog.Dialog.
func (v *Viewer) Handle(event keymap.Event) (done bool, then func()) {
	key, _ := event.(keymap.Key)
	if dialog.Cancels(event) || key == (keymap.Key{Code: 'q'}) {
		done, v.leaving = v.leaving || len(v.comments) == 0, true
		return done, nil
	}
	v.cursor, v.leaving = max(min(v.cursor+dialog.ViStep(event, v.page), len(v.rows)-1), 0), false
	const sideways = 20
	switch at := v.cursor; key.Code {
	case ']', '[':
		v.jump(hunkRow, map[rune]int{']': 1, '[': -1}[key.Code])
	case '}', '{':
		v.jump(fileRow, map[rune]int{'}': 1, '{': -1}[key.Code])
	case 'g', 'G':
		v.cursor = map[rune]int{'G': len(v.rows) - 1}[key.Code]
	case 'h', keymap.Left:
		v.shift = max(v.shift-sideways, 0)
	case 'l', keymap.Right:
		v.shift += sideways
	case 'c', keymap.Enter:
		return false, func() {
			v.Ask(v.rows[at].place(), v.rows[at].code(), v.comments[at], func(text string) {
				if v.comments[at] = strings.TrimSpace(text); v.comments[at] == "" {
					delete(v.comments, at)
				}
			})
		}
	case 'L':
		if v.Land != nil && len(v.comments) == 0 {
			return true, v.Land
		}
	case 's':
		if len(v.comments) > 0 && v.Send(v.message()) {
			clear(v.comments)
			return true, nil
		}
	}
	return false, nil
}
