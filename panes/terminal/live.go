// Package terminal shows an emulator in a pane: live, or frozen for scrolling,
// searching and copying.
package terminal

import (
	"time"

	"ggboss/panes"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// Source is an emulator.
type Source interface {
	Snapshot(*vt.Frame)
	SnapshotSettled(*vt.Frame) bool
}

// Live follows an emulator's screen.
type Live struct {
	Source Source
	Frame  vt.Frame
	// top is the first row shown. It is not 0 when the screen is taller than its pane here.
	top       int
	heldSince time.Time
}

// Paint draws the rows that have changed, or all. It reports whether the program
// is in the middle of a frame, which is then drawn within vt.SyncTimeout.
func (l *Live) Paint(w *paint.Writer, area panes.Rect, all bool) (held bool) {
	size := l.Frame.Size
	if held = !l.Source.SnapshotSettled(&l.Frame); !held {
		l.heldSince = time.Time{}
	} else if l.heldSince.IsZero() {
		l.heldSince = time.Now()
	} else if time.Since(l.heldSince) >= vt.SyncTimeout {
		l.Source.Snapshot(&l.Frame)
		held, l.heldSince = false, time.Time{}
	}
	top := l.topFor(area.H)
	all, l.top = all || top != l.top || size != l.Frame.Size, top
	for y := range area.H {
		if row := top + y; row >= len(l.Frame.Rows) && all {
			w.Row(area, y, nil, vt.Style{})
		} else if row < len(l.Frame.Rows) && (all || !held && l.Frame.Changed[row]) {
			w.Row(area, y, l.Frame.Rows[row].Cells, vt.Style{})
		}
	}
	return held
}

// topFor shows the end of the text, as far as that keeps the cursor in view.
func (l *Live) topFor(height int) int {
	end := len(l.Frame.Rows)
	for end > max(height, l.Frame.Cursor.Y+1) && l.Frame.Rows[end-1].String() == "" {
		end--
	}
	return max(min(end-height, l.Frame.Cursor.Y), 0)
}

// Top is the row of the emulator's screen that is drawn first.
func (l *Live) Top() int { return l.top }

// Cursor is the program's cursor, on the client's screen.
func (l *Live) Cursor(area panes.Rect) vt.Cursor {
	cursor := l.Frame.Cursor
	cursor.Visible = cursor.Visible && cursor.X < area.W
	cursor.X, cursor.Y = area.X+min(cursor.X, area.W-1), area.Y+cursor.Y-l.top
	return cursor
}
