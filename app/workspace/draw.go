package workspace

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/vt"
)

// frame appends all that has changed on screen. It returns how soon to draw again
// unprompted, or 0 to leave that as it was.
func (w *Workspace) frame(out []byte, chrome bool) (_ []byte, next time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := w.dirty || chrome
	if all {
		w.arrange()
		w.app.ForceDraw()
		if now := w.memory(); !reflect.DeepEqual(now, w.remembered) {
			w.remembered = now
			w.shared.team.Keeper.Slot(viewSlot).Remember(now)
		}
		w.dirty, next = false, time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))
		if left := time.Until(w.notice.until); left > 0 {
			next = min(next, left)
		}
	}
	cursor := w.canvas.Cursor
	for _, place := range w.layout.Panes {
		b := w.bodies[place.Name]
		own, held := w.paintBody(b, all)
		if held {
			next = vt.SyncTimeout
		} else if all && b.feed != nil && spins(w.team.Agent(b.name)) {
			next = min(next, spinStep)
		}
		if b.name == w.view.Focus && w.dialog == nil && (b.pane != nil || b.reader != nil && b.reader.Keyed) {
			cursor = own
		}
	}
	w.tellTerminal()
	out = w.canvas.Writer.Finish(append(out, w.remote.output...), cursor)
	w.remote.output = w.remote.output[:0]
	return out, next
}

// tellTerminal keeps the window's title and its mouse mode in step.
func (w *Workspace) tellTerminal() {
	frame := &w.focused().live.Frame
	title := strings.TrimSpace(fmt.Sprintf("ggboss %s %s", strings.TrimPrefix(string(w.view.Focus), toolMark), strings.TrimSpace(frame.Title)))
	if need := roster.NeedYou(w.waiting); need != "" {
		title = need + " · " + title
	}
	if title != w.outer.title {
		// Not tcell's SetTitle, which reads $<...> in the text as a delay.
		w.outer.title, w.remote.output = title, append(w.remote.output, "\x1b]2;"+vt.Plain(title)+"\a"...)
	}
	if motion := frame.Modes.Mouse == vt.MouseMotion; motion != w.outer.motion {
		flags := tcell.MouseButtonEvents | tcell.MouseDragEvents
		if w.outer.motion = motion; motion {
			flags |= tcell.MouseMotionEvents
		}
		w.canvas.EnableMouse(flags)
	}
}

func (w *Workspace) roster() roster.Roster {
	work := func(agent *agents.Agent) roster.Work { return w.works[agent.Name] }
	return roster.Roster{Theme: w.theme, Team: w.team, Waiting: w.waiting, Focus: w.view.Focus, Now: time.Now(), Unseen: w.shared.unseen, Lanes: w.shared.lanes(), Work: work}
}

// drawChrome is the root widget's draw function.
func (w *Workspace) drawChrome(screen tcell.Screen, x, y, width, height int) (int, int, int, int) {
	l, t, r := w.layout, w.theme, w.roster()
	if len(l.Panes) == 0 || !l.Single {
		t.Draw(screen, l.Status, w.status(r, l.Status.W))
	}
	if len(l.Tabs) == 0 {
		w.drawEmpty(screen)
	}
	if heading, list := l.Roster.SplitTop(1); l.Roster.H > 0 {
		t.Draw(screen, heading, r.Rule("AGENTS", "", heading.W))
		w.rows = r.Window(w.rows, list)
		lines := make([]paint.Line, len(w.rows))
		for i, row := range w.rows {
			lines[i] = row.Line
		}
		t.Draw(screen, list, lines...)
	}
	t.Draw(screen, l.Tasks, append([]paint.Line{w.tasksRule(r, l.Tasks.W)}, w.taskRows...)...)
	for _, divider := range l.Dividers {
		t.Draw(screen, divider, slices.Repeat([]paint.Line{paint.Line{}.Add("│", t.Faint())}, divider.H)...)
	}
	for _, place := range l.Panes {
		w.drawPane(screen, r, place)
	}
	t.Draw(screen, l.Hints, w.hints(l.Hints.W))
	if w.dialog != nil {
		screen.HideCursor()
		w.dialog.Draw(screen, l.Area, t)
	}
	return x, y, width, height
}

func (w *Workspace) tasksRule(r roster.Roster, width int) paint.Line {
	counts := w.taskCounts
	if len("── TASKS  "+counts) > width {
		counts, _, _ = strings.Cut(counts, "  ")
	}
	return r.Rule("TASKS  "+counts, w.chord("open tasks"), width)
}

func (w *Workspace) drawEmpty(screen tcell.Screen) {
	_, area := w.layout.Area.SplitLeft(w.layout.Roster.W + len(w.layout.Dividers))
	w.theme.Draw(screen, area, nil, paint.Line{}.Add("  No agents yet. "+w.chord("open new")+" starts one, or a shell.", w.theme.Faint()))
}

func (w *Workspace) drawPane(screen tcell.Screen, r roster.Roster, place panes.Pane) {
	t, b := w.theme, w.bodies[place.Name]
	if frame := place.Frame; frame.H > 0 {
		dialog.Frame(screen, frame, t, "", "", frame.W, frame.H)
	}
	if b.tool != nil {
		title, facts := b.tool.Heading()
		t.Draw(screen, place.Header, r.Heading(title, b.name == w.view.Focus, nil, facts, w.others(r, place.Header.W), place.Header.W))
		b.tool.Draw(screen, place.Body, t)
		return
	}
	t.Draw(screen, place.Header, w.header(r, b, place.Header.W))
	if hasEditor(w.team.Agent(b.name)) && b.feed != nil {
		b.area = w.drawEditor(screen, b, place.Body)
	}
	w.canvas.Open(b.area, b.layer)
}

// others is for a header that stands in for the status line.
func (w *Workspace) others(r roster.Roster, width int) paint.Line {
	if !w.layout.Single {
		return nil
	}
	return r.Others(width / 2)
}

func (w *Workspace) header(r roster.Roster, b *body, width int) paint.Line {
	t, agent := w.theme, w.team.Agent(b.name)
	facts := roster.Facts(agent, w.works[b.name].Branch, w.call.Env.Get("HOME"))
	if agent.Kind == agents.BossKind {
		facts = []string{w.shared.host.Boss().Label()}
	}
	if agent.Kind == agents.RunKind && agent.State.Ended() {
		facts = []string{w.chord("open drop") + " closes"}
	} else if agent.State.Ended() || agent.State == agents.Suspended {
		facts = slices.Insert(facts, 0, w.chord("resume .")+" resumes")
	}
	right := w.others(r, width)
	if w.layout.Single {
		facts = append(slices.Insert(facts, 0, r.Detail(agent), w.works[b.name].Task), w.onAir())
	} else if w.layout.Roster.W < roster.DetailsFrom && (agent.State != agents.Working || agent.Hold != "") {
		facts = slices.Insert(facts, 0, r.Detail(agent))
	}
	if b.reader != nil {
		right = append(paint.Line{}.Add(" scroll "+b.reader.Position()+" ", t.Badge(t.Yellow)).Add(" ", t.Text()), right...)
	}
	return r.Header(agent, facts, right, width)
}
