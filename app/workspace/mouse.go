package workspace

import (
	"time"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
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
	// border is the one that is being moved, and header the pane that is being carried by its own.
	border *panes.Border
	header agents.Name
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
	case (d.border != nil || d.header != "") && m.Action != keymap.Press:
		w.dragLayout(m, place.Name)
	case m.Action == keymap.Press && m.Button == keymap.LeftButton && w.takeHold(m, place):
	case inPane && b.tool != nil:
		w.mouseInTool(b, m)
	case inPane && wheel:
		w.wheel(b, m)
	case inPane && m.Action == keymap.Press:
		w.press(b, m)
	case inPane && b.name == w.view.Focus && b.area.Contains(m.X, m.Y):
		w.forward(b, m)
	case m.Action == keymap.Press && !wheel && w.layout.Status.Contains(m.X, m.Y):
		w.clickStatus(m.X)
	case m.Action == keymap.Press && !wheel && w.layout.Tasks.Contains(m.X, m.Y):
		w.run("open tasks")
	case m.Action == keymap.Press && !wheel && w.layout.Roster.Contains(m.X, m.Y):
		if row := m.Y - w.layout.Roster.Y - 1; row >= 0 && row < len(w.rows) && w.rows[row].Name != "" {
			w.focus(w.rows[row].Name)
		}
	}
}

// takeHold starts a drag of the layout, if the press is on a border or a header. A header is carried by its name, at its left.
func (w *Workspace) takeHold(m keymap.Mouse, place panes.Pane) bool {
	const nameCols = 16
	border, onBorder := w.layout.BorderAt(m.X, m.Y)
	onHeader := place.Header.Contains(m.X, m.Y)
	if place.Frame.H > 0 || w.layout.Single || !onHeader && (!onBorder || place.Name != "") {
		return false
	}
	if w.input.drag = (drag{border: &border}); onHeader && (!onBorder || m.X < place.Header.X+nameCols) {
		w.input.drag = drag{header: place.Name}
	}
	if onHeader {
		w.focus(place.Name)
	}
	return true
}

// dragLayout moves a border along, or swaps a pane with the one that it is dropped on.
func (w *Workspace) dragLayout(m keymap.Mouse, over agents.Name) {
	d := w.input.drag
	if m.Action == keymap.Release {
		w.input.drag = drag{}
	}
	moves := d.border != nil && m.Action == keymap.Move
	swaps := d.header != "" && m.Action == keymap.Release && over != "" && over != d.header
	switch {
	case moves || swaps:
		w.complain(w.rearrange(func(a *panes.Arrangement) error {
			if moves {
				a.MoveBorder(d.border.Path, m.X, m.Y)
			} else {
				a.Swap(d.header, over)
			}
			return nil
		}))
	case d.border != nil:
		w.keepLayout()
	}
}

func (w *Workspace) mouseInTool(b *body, m keymap.Mouse) {
	if rows := dialog.Step(m, 0); rows != 0 {
		b.tool.Scroll(rows * wheelRows)
	} else if m.Action == keymap.Press {
		b.tool.Click(m.X, m.Y)
		w.focus(b.name)
	}
	w.dirty = true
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
		if left := w.view.Focus; w.tools[left] != nil && left != diffPane && w.tools[name] == nil && !w.view.Places(left) {
			delete(w.tools, left) // the tasks are a key away, and need no tab meanwhile
		}
		w.previous, w.view.Focus = w.view.Focus, name
		w.arrange()
	}
}
