// Package diff is the review pane: a patch beside its files and under its evidence, with the user's comments on its lines.
package diff

import (
	"fmt"
	"strings"
	"unicode"

	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
)

// Actions is what the pane can have done.
type Actions interface {
	// Show opens a dialog over the pane.
	Show(dialog.Dialog)
	// Write is Show for text that is kept while the user is elsewhere.
	Write(*dialog.Writer)
	Tell(text string)
	// KeepNotes follows each change to the notes.
	KeepNotes()
	Reload()
	SendBack()
	Land()
	Discard()
}

// NoComments is why work that has ended takes none.
const NoComments = "This work has ended, so nobody takes comments on it."

// Viewer is the pane.
type Viewer struct {
	*Patch
	Title    string
	Evidence string
	Notes    *Notes
	Actions  Actions
	// HasEnded is set if nobody would take comments.
	HasEnded bool
	// Offers are the actions that this work allows, beyond reading.
	Offers []keymap.Hint

	cursor, top int
	shift       int
	query       string
	// flipsSides and flipsFiles undo what the room would decide.
	flipsSides, flipsFiles bool

	painter
	drawn drawn
}

// drawn is where things were at the last Draw.
type drawn struct {
	files, code panes.Rect
	firstFile   int
	// rows has the line that each row of code shows.
	rows     []int
	hasSides bool
}

// Place implements the workspace's tool.
func (*Viewer) Place() keymap.Place { return keymap.InDiff }

// Heading is for the pane's header.
func (v *Viewer) Heading() (title string, facts []string) {
	if v.Empty() {
		return v.Title, nil
	}
	f := v.fileAt(v.cursor)
	return v.Title, []string{v.sideways(), v.Size(), fmt.Sprintf("file %d of %d: %s", f+1, len(v.files), v.files[f].path)}
}

func (v *Viewer) sideways() string {
	if v.shift == 0 {
		return ""
	}
	return fmt.Sprintf("from column %d", v.shift+1)
}

// Hints are the keys that matter now.
func (v *Viewer) Hints() (hints []keymap.Hint) {
	if n := v.Notes.Count(); n > 0 {
		hints = append(hints, keymap.Hint{Command: "in-diff send", Label: fmt.Sprintf("send %d", n)})
	}
	if !v.HasEnded {
		hints = append(hints, keymap.Hint{Command: "in-diff comment", Label: "comment"})
	}
	for _, offer := range v.Offers {
		if len(hints) == 0 || offer.Command != hints[0].Command {
			hints = append(hints, offer)
		}
	}
	return append(hints, []keymap.Hint{
		{Command: "in-diff hunk", Label: "next change"}, {Command: "in-diff file", Label: "next file"}, {Command: "in-diff viewed", Label: "viewed"},
		{Command: "in-diff search", Label: "search"}, {Command: "in-diff evidence", Label: "evidence"}, {Command: "in-diff sides", Label: "sides"}, {Command: "in-diff reload", Label: "reload"},
	}...)
}

// Replace shows the same work as it is now, near the same place.
func (v *Viewer) Replace(patch *Patch) {
	var was string
	var into int
	if !v.Empty() {
		f := v.files[v.fileAt(v.cursor)]
		was, into = f.path, v.cursor-f.first
	}
	v.Patch, v.painter, v.drawn.rows, v.cursor = patch, painter{}, nil, 0
	for i, f := range patch.files {
		if f.path == was {
			v.cursor = min(f.first+into, patch.end(i)-1)
		}
	}
}

// Act carries out one of the actions of in-diff.
func (v *Viewer) Act(action string) {
	const sideways = 20
	switch action {
	case "reload":
		v.Actions.Reload()
	case "send":
		v.Actions.SendBack()
	case "land":
		v.Actions.Land()
	case "discard":
		v.Actions.Discard()
	case "evidence":
		v.Actions.Show(dialog.NewPage("Evidence", v.Evidence))
	case "sides":
		v.flipsSides = !v.flipsSides
	case "files":
		v.flipsFiles = !v.flipsFiles
	case "left":
		v.shift = max(v.shift-sideways, 0)
	case "right":
		v.shift += sideways
	default:
		if !v.Empty() {
			v.actOnLines(action)
		}
	}
}

func (v *Viewer) actOnLines(action string) {
	by := 1
	if name, goesBack := strings.CutSuffix(action, "-back"); goesBack {
		action, by = name, -1
	}
	switch action {
	case "hunk":
		v.jump(hunkLine, by)
	case "file":
		v.jump(fileLine, by)
	case "match":
		v.seek(by)
	case "search":
		v.Actions.Show(&dialog.Picker{Title: "Search the diff", Placeholder: "with no capital, case is ignored", Typed: func(query string) {
			v.query = query
			v.seek(1)
		}})
	case "viewed":
		f := v.files[v.fileAt(v.cursor)]
		v.Notes.setViewed(f, !v.Notes.hasViewed(f))
		v.Actions.KeepNotes()
		if v.Notes.hasViewed(f) {
			v.jump(fileLine, 1)
		}
	case "comment":
		if v.HasEnded {
			v.Actions.Tell(NoComments)
			return
		}
		at := v.spot(v.newest(v.cursor))
		v.Actions.Write(dialog.NewWriter(at.String(), "your comment", at.Code, v.Notes.comment(at), func(text string) {
			v.Notes.setComment(at, text)
			v.Actions.KeepNotes()
		}))
	default:
		v.Scroll(dialog.Travel(action, max(v.drawn.code.H-1, 1), len(v.lines)))
	}
}

// isAbreast reports whether a line is shown side by side. A file that has only one side is not.
func (v *Viewer) isAbreast(i int) bool {
	if !v.drawn.hasSides {
		return false
	}
	note := v.files[v.fileAt(i)].note
	return !strings.HasPrefix(note, "new") && !strings.HasPrefix(note, "deleted")
}

// rowOf is the line whose row shows a line. Side by side, an added line is on that of the line it replaces.
func (v *Viewer) rowOf(i int) int {
	if v.kind(i) == added && v.partner(i) > 0 && v.isAbreast(i) {
		return v.partner(i)
	}
	return i
}

// newest is the later of the lines on a row.
func (v *Viewer) newest(i int) int {
	if v.kind(i) == deleted && v.partner(i) > 0 && v.isAbreast(i) {
		return v.partner(i)
	}
	return i
}

// step returns the line of the next row up or down, or the same line at an end.
func (v *Viewer) step(from, by int) int {
	for i := from + by; i >= 0 && i < len(v.lines); i += by {
		if v.rowOf(i) == i {
			return i
		}
	}
	return from
}

// Scroll moves the cursor by rows.
func (v *Viewer) Scroll(rows int) {
	for range min(max(rows, -rows), len(v.lines)) {
		v.cursor = v.step(v.cursor, max(min(rows, 1), -1))
	}
}

// jump goes to the next heading of a kind, and puts it at the top. A file's first hunk keeps the file's name above it.
func (v *Viewer) jump(to kind, by int) {
	for i := v.cursor + by; i >= 0 && i < len(v.lines); i += by {
		if v.kind(i) != to {
			continue
		}
		if v.cursor, v.top = i, i; to == hunkLine && v.kind(i-1) == fileLine {
			v.top--
		}
		return
	}
}

// folded is text as a query sees it. One with no capital ignores case.
func folded(text, query string) string {
	if strings.ContainsFunc(query, unicode.IsUpper) {
		return text
	}
	return strings.ToLower(text)
}

// seek goes to the next line that holds the query, around the ends if need be.
func (v *Viewer) seek(by int) {
	count := len(v.lines)
	for n := 1; n <= count && v.query != ""; n++ {
		i := (v.cursor + n*by + count) % count
		if at := strings.Index(folded(v.raw(i), v.query), v.query); at >= 0 {
			v.cursor, v.top, v.shift = i, max(i-v.drawn.code.H/3, 0), 0
			if room := v.drawn.code.W; at > room && v.isCode(i) {
				v.shift = at - room/4
			}
			return
		}
	}
	v.Actions.Tell("No match.")
}

// Click moves the cursor to a line or a file.
func (v *Viewer) Click(x, y int) {
	d := v.drawn
	if f := d.firstFile + y - d.files.Y; d.files.Contains(x, y) && f < len(v.files) {
		v.cursor, v.top = v.files[f].first, v.files[f].first
	}
	if row := y - d.code.Y; d.code.Contains(x, y) && row < len(d.rows) {
		v.cursor = d.rows[row]
	}
}
