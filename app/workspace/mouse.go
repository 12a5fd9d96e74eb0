package workspace

import (
	"time"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes/terminal"
	"ggboss/vt/pty"
)

const wheelRows = 3

// drag is a button that is held down.
type drag struct {
	in *body
	// from is the cell of the press, inside the body.
	from terminal.Point
	// selecting is set once it has moved; forwarded, if it is the program's.
	selecting, forwarded bool
}

func (w *Workspace) mouse(m keymap.Mouse) {
	wheel := m.Button == keymap.WheelUp || m.Button == keymap.WheelDown
	if m.Action == keymap.Press {
		w.shared.typedIn(w.viewer)
		pty.Nudge(w.pressed)
	}
	place, inPane := w.layout.At(m.X, m.Y)
	b := w.bodies[place.Name]
	switch d := w.input.drag; {
	case w.dialog != nil:
		w.inDialog(m)
	case d.in != nil && m.Action != keymap.Press:
		w.continueDrag(m)
	case inPane && wheel:
		w.wheel(b, m)
	case inPane && m.Action == keymap.Press:
		w.press(b, m)
	case inPane && b.name == w.view.Focus && b.area.Contains(m.X, m.Y):
		w.forward(b, m)
	case m.Action == keymap.Press && !wheel && w.layout.Tasks.Contains(m.X, m.Y):
		w.run("open tasks")
	case m.Action == keymap.Press && !wheel && w.layout.Roster.Contains(m.X, m.Y):
		if row := m.Y - w.layout.Roster.Y - 1; row >= 0 && row < len(w.rows) && w.rows[row].Name != "" {
			w.focus(w.rows[row].Name)
		}
	}
}

// forward gives the event to a program that asked for the mouse, in its own
// coordinates. Shift or Alt keeps the mouse for selecting.
func (w *Workspace) forward(b *body, m keymap.Mouse) bool {
	if b.pane == nil || b.reader != nil || m.Mods&(keymap.Shift|keymap.Alt) != 0 {
		return false
	}
	modes := b.pane.InputModes()
	m.X, m.Y = max(min(m.X-b.area.X, b.area.W-1), 0), max(min(m.Y-b.area.Y, b.area.H-1), 0)+b.live.Top()
	if m.Button != keymap.NoButton {
		b.inputAt = time.Now()
	}
	_ = b.pane.Write(m.Encode(modes)) // an ended program has no use for it
	return modes.Mouse != 0
}

func (w *Workspace) wheel(b *body, m keymap.Mouse) {
	if w.forward(b, m) {
		return
	}
	rows, key := wheelRows, keymap.Key{Code: keymap.Down}
	if m.Button == keymap.WheelUp {
		rows, key = -rows, keymap.Key{Code: keymap.Up}
	}
	// A full-screen program has no history. As in xterm it gets arrows, unless
	// it is an agent, where they would change a draft.
	if b.reader == nil && b.pane != nil && b.pane.InputModes().Alternate && w.team.Agent(b.name).Collar == "" {
		for range wheelRows {
			w.typeInto(b, key)
		}
		return
	}
	w.scrollBy(b, rows < 0, func(r *terminal.Reader) { r.Scroll(rows) })
}

// scrollBy scrolls without taking the keyboard, and goes live again at the bottom.
func (w *Workspace) scrollBy(b *body, up bool, scroll func(*terminal.Reader)) {
	if b.reader == nil && !up {
		return
	}
	reader := w.freeze(b)
	if scroll(reader); reader.AtBottom() && !reader.Keyed {
		b.reader = nil
	}
	w.dirty = true
}

func (w *Workspace) press(b *body, m keymap.Mouse) {
	// A click that moves the focus is not passed on: it could pick a dialog's choice.
	moved := b.name != w.view.Focus
	if w.focus(b.name); !b.area.Contains(m.X, m.Y) || w.bodies[b.name] != b {
		return
	}
	d := drag{in: b, from: terminal.Point{X: m.X - b.area.X, Y: m.Y - b.area.Y}}
	if d.forwarded = !moved && w.forward(b, m); d.forwarded || m.Button == keymap.LeftButton {
		w.input.drag = d
	}
}

func (w *Workspace) continueDrag(m keymap.Mouse) {
	d := &w.input.drag
	b := d.in
	switch {
	case w.bodies[b.name] != b:
	case d.forwarded:
		w.forward(b, m)
	case m.Action == keymap.Move:
		reader := w.freeze(b)
		if !d.selecting {
			reader.Unselect()
			reader.PointAt(d.from.X, d.from.Y)
			reader.Select(false)
		}
		reader.PointAt(m.X-b.area.X, m.Y-b.area.Y)
		d.selecting, w.dirty = true, true
	case d.selecting && b.reader != nil:
		w.copySelection(b)
		if b.reader.Unselect(); b.reader.AtBottom() && !b.reader.Keyed {
			b.reader = nil
		}
	}
	if m.Action == keymap.Release {
		*d = drag{}
	}
}

func (w *Workspace) focus(name agents.Name) {
	if name != w.view.Focus {
		w.previous, w.view.Focus = w.view.Focus, name
		w.arrange()
	}
}
