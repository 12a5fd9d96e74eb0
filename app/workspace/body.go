package workspace

import (
	"cmp"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/app/command/agentcmd"
	"ggboss/panes"
	"ggboss/panes/chat"
	"ggboss/panes/paint"
	"ggboss/panes/terminal"
	"ggboss/vt"
	"ggboss/vt/pty"
)

// gestureTime is how long after the user's input a pane may set the clipboard.
const gestureTime = 2 * time.Second

// leastAgentRows is the height that an agent's CLI has in any pane. With less, Claude Code folds a message into pieces that cannot be confirmed.
const leastAgentRows = 16

// body is the inside of one pane that is shown: a terminal, a chat, a tool, or why there is none.
type body struct {
	name agents.Name
	area panes.Rect
	pane driver.Screen
	// feed is what an agent with no terminal shows.
	feed    *feed.Feed
	tool    tool
	layer   paint.Layer
	unwatch func()
	live    terminal.Live
	chat    chat.Transcript
	// reader is set while the user looks at a frozen copy.
	reader   *terminal.Reader
	selected selection

	bells   int
	copied  int
	inputAt time.Time
}

func (b *body) close() {
	if b.unwatch != nil {
		b.unwatch()
	}
}

func (w *Workspace) showBodies() {
	old, wants := w.bodies, map[driver.Screen]want{}
	w.bodies = map[agents.Name]*body{}
	for _, place := range w.layout.Panes {
		b, pane := old[place.Name], w.shared.team.Pane(place.Name)
		shown, agent := w.shared.team.Feed(place.Name), w.team.Agent(place.Name)
		if b != nil && b.pane == pane && b.feed == shown {
			delete(old, place.Name)
		} else if b = (&body{name: place.Name, pane: pane, feed: shown}); shown != nil {
			b.unwatch, b.chat.Headless = shown.Watch(w.wake), agent.Kind != agents.BossKind
		} else if pane != nil {
			b.live.Source, b.unwatch, b.bells = pane, pane.Watch(w.wake), pane.Bells()
		}
		if w.bodies[place.Name] = b; !hasEditor(agent) || b.area.W == 0 {
			b.area = place.Body // the chat's is what its editor leaves
		}
		if b.tool, b.layer = w.tools[place.Name], paint.Tiled; place.Frame.H > 0 {
			b.layer = paint.Floating
		}
		if pane != nil && agent != nil {
			size := place.Body.Size()
			if agent.Collar != "" {
				size.Rows = max(size.Rows, leastAgentRows)
			}
			wants[pane] = want{shown: size, hidden: agent.Size}
			w.shared.team.SetPaneSize(vt.Size{Cols: size.Cols, Rows: max(size.Rows, leastAgentRows)})
		}
	}
	for _, b := range old {
		b.close()
	}
	w.shared.show(w.viewer, wants)
}

func (w *Workspace) focused() *body { return cmp.Or(w.bodies[w.view.Focus], &body{}) }

// tellFocus sends focus reports to the programs that asked for them, and takes any alerts.
func (w *Workspace) tellFocus() {
	now, name := w.bodies[w.view.Focus], w.view.Focus
	if w.outer.blurred {
		now, name = nil, ""
	}
	if alerts := w.shared.lookAt(w.viewer, name); len(alerts) > 0 {
		w.remote.output, w.dirty = append(w.remote.output, alerts...), true
	}
	if now == w.outer.focused {
		return
	}
	for _, b := range []*body{w.outer.focused, now} {
		if b != nil && b.pane != nil {
			b.pane.TellFocus(b == now)
		}
	}
	w.outer.focused = now
}

// paintBody draws one pane's inside, and returns its cursor.
func (w *Workspace) paintBody(b *body, all bool) (cursor vt.Cursor, held bool) {
	writer := &w.canvas.Writer
	writer.Layer = b.layer
	switch {
	case b.area.W <= 0 || b.area.H <= 0 || b.tool != nil:
	case b.reader != nil:
		cursor = b.reader.Paint(writer, b.area, w.theme)
	case b.pane != nil:
		held = b.live.Paint(writer, b.area, all)
		cursor = b.live.Cursor(b.area)
		w.passOn(b)
	case b.feed != nil:
		rows := b.chat.Tail(b.feed, b.area.H, w.theme, b.area.W)
		if agent := w.team.Agent(b.name); spins(agent) && !hasEditor(agent) {
			rows = append(rows[max(len(rows)-b.area.H+1, 0):], vt.Row{Cells: w.spinner(agent)})
		}
		writer.Rows(b.area, rows, w.theme.Text())
	case all:
		writer.Rows(b.area, w.explain(w.team.Agent(b.name), b.area.W), w.theme.Text())
	}
	return cursor, held
}

// passOn forwards a pane's bell, and its copy if the user has just acted in it.
func (w *Workspace) passOn(b *body) {
	if bells := b.pane.Bells(); bells != b.bells {
		b.bells = bells
		_ = w.canvas.Beep() // it only appends to the frame
	}
	if copied := b.live.Frame.Copied; copied.Serial != b.copied {
		if b.copied = copied.Serial; copied.Serial != 0 && time.Since(b.inputAt) < gestureTime {
			w.Copy(copied.Text)
			pty.Nudge(w.wake)
		}
	}
}

func (w *Workspace) explain(agent *agents.Agent, width int) []vt.Row {
	text := "\nStarting."
	if agent.State.Ended() {
		text = "\n" + string(agent.Name) + " could not start:\n\n" + agent.Detail + "\n\n" +
			w.chord("resume .") + " tries again, and " + w.chord("open drop") + " closes this pane."
	}
	margin := paint.Line{}.Add("  ", w.theme.Text())
	return paint.Indent(paint.Paragraphs(text, w.theme.Text(), width-2*len(margin)), margin, margin)
}

// freeze starts reading a pane's history where the live view stands.
func (w *Workspace) freeze(b *body) *terminal.Reader {
	if b.reader != nil {
		return b.reader
	}
	w.dirty = true
	if text := w.histories(b.area.W).Of(w.team.Agent(b.name)); b.pane != nil {
		frame := b.pane.Scrollback(0)
		top := max(text.Len()-frame.Size.Rows, 0)
		b.reader = terminal.NewReader(text, b.area.Size(), top+b.live.Top(), terminal.Point{X: frame.Cursor.X, Y: top + frame.Cursor.Y}, vt.Style{})
	} else {
		b.reader = terminal.NewReader(text, b.area.Size(), text.Len(), terminal.Point{Y: text.Len() - 1}, w.theme.Text())
	}
	return b.reader
}

func (w *Workspace) histories(width int) agentcmd.Histories {
	return agentcmd.Histories{Team: w.shared.team, Rows: max(w.settings.Config.History, 1), Width: width, Theme: w.theme}
}
