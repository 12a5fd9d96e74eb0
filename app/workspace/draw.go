package workspace

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes"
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
	title := strings.TrimSpace(fmt.Sprintf("ggboss %s %s", w.view.Focus, strings.TrimSpace(frame.Title)))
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
	return roster.Roster{Theme: w.theme, Team: w.team, Waiting: w.waiting, Focus: w.view.Focus, Now: time.Now(), Unseen: w.shared.unseen, Lanes: w.shared.lanes()}
}

// drawChrome is the root widget's draw function.
func (w *Workspace) drawChrome(screen tcell.Screen, x, y, width, height int) (int, int, int, int) {
	l, t, r, onAir := w.layout, w.theme, w.roster(), w.onAir()
	if len(l.Panes) == 0 || !l.Single {
		t.Draw(screen, l.Status, r.Status(w.title(), onAir+"  "+w.pageNumber(), l.Status.W))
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
	t.Draw(screen, l.Tasks, append([]paint.Line{r.Rule("TASKS  "+w.taskCounts, w.chord("open tasks"), l.Tasks.W)}, w.taskRows...)...)
	for _, divider := range l.Dividers {
		t.Draw(screen, divider, slices.Repeat([]paint.Line{paint.Line{}.Add("│", t.Faint())}, divider.H)...)
	}
	for _, place := range l.Panes {
		b := w.bodies[place.Name]
		t.Draw(screen, place.Header, w.header(r, b, place.Header.W))
		if hasEditor(w.team.Agent(b.name)) && b.feed != nil {
			b.area = w.drawEditor(screen, b, place.Body)
		}
		w.canvas.Open(b.area)
	}
	t.Draw(screen, l.Hints, w.hints(l.Hints.W))
	if w.dialog != nil {
		screen.HideCursor()
		area := l.Area
		if area.W < 80 {
			area.X, area.W = 0, width
		}
		w.dialog.Draw(screen, area, t)
	}
	return x, y, width, height
}

func (w *Workspace) title() string {
	title := "ggboss"
	if name := w.call.Place.Name; name != "main" {
		title += " " + name
	}
	if b := w.shared.host.Boss(); b != nil && b.Label() != "" {
		title += ": " + b.Label()
	}
	return title
}

func (w *Workspace) pageNumber() string {
	if w.layout.Pages == 1 {
		return ""
	}
	return fmt.Sprintf("page %d of %d", w.layout.Page, w.layout.Pages)
}

// drawEmpty fills the agents' area, for what the panes leave of it.
func (w *Workspace) drawEmpty(screen tcell.Screen) {
	var lines []paint.Line
	if focused := w.team.Agent(w.view.Focus); (focused == nil || focused.Kind != agents.RunKind) && !slices.ContainsFunc(w.layout.Panes, func(p panes.Pane) bool { return p.Body.X >= w.layout.Area.X }) {
		lines = []paint.Line{nil, paint.Line{}.Add("  No agents yet. "+w.chord("open new")+" starts one, or a shell.", w.theme.Faint())}
	}
	w.theme.Draw(screen, w.layout.Area, lines...)
}

func (w *Workspace) header(r roster.Roster, b *body, width int) paint.Line {
	t, agent := w.theme, w.team.Agent(b.name)
	facts := roster.Facts(agent, w.call.Env.Get("HOME"))
	if agent.Kind == agents.BossKind {
		facts = []string{w.shared.host.Boss().Label()}
	}
	if agent.Kind == agents.RunKind && agent.State.Ended() {
		facts = []string{w.chord("open drop") + " closes"}
	} else if agent.State.Ended() || agent.State == agents.Suspended {
		facts = slices.Insert(facts, 0, w.chord("resume .")+" resumes")
	}
	var right paint.Line
	if w.layout.Single {
		facts, right = append(slices.Insert(facts, 0, r.Detail(agent)), w.onAir()), r.Others(width/2)
	} else if b.name == w.view.Focus {
		right = right.Add("KEYS GO HERE", t.In(t.Purple))
	}
	if b.reader != nil {
		right = append(paint.Line{}.Add(" scroll "+b.reader.Position()+" ", t.Badge(t.Yellow)).Add(" ", t.Text()), right...)
	}
	return r.Header(agent, facts, right, width)
}

// prefix names the prefix as it must be pressed here. Inside tmux, whose own
// prefix is usually the same, that is twice.
func (w *Workspace) prefix() string {
	name := w.settings.Keys.Prefix.String()
	if w.call.Env.Get("TMUX") != "" && name == "Ctrl-b" {
		return name + " " + name
	}
	return name
}

func (w *Workspace) chord(line string) string {
	return w.prefix() + strings.TrimPrefix(w.settings.Keys.Chord(line), w.settings.Keys.Prefix.String())
}

type hint struct{ line, label string }

// hints is the bottom line: a notice if there is one, and else the keys that matter now.
func (w *Workspace) hints(width int) paint.Line {
	t := w.theme
	lead, place := paint.Line{}.Add(" "+w.prefix()+" then:", t.Faint()), keymap.AfterPrefix
	shown := []hint{
		{"focus --needy", "next"}, {"open inbox", "inbox"}, {"focus boss", "boss"}, {"open goto", "go to"}, {"open tasks", "tasks"}, {"open diff", "diff"},
		{"scroll start", "copy"}, {"toggle zoom", "zoom"}, {"open new", "new"}, {"toggle layout", "layout"}, {"open command", "command"},
	}
	last := []hint{{"detach", "detach"}, {"help", "help"}}
	switch reader := w.focused().reader; {
	case w.input.prefixed:
		lead = paint.Line{}.Add(" "+w.settings.Keys.Prefix.String()+" ", t.Badge(t.Pink)).Add(" again to send it to the agent, or:", t.Text())
	case time.Now().Before(w.notice.until):
		return paint.Line{}.Add(" "+w.notice.text, t.In(w.notice.color))
	case w.settings.Problem != nil:
		problem := strings.TrimPrefix(w.settings.Problem.Error(), w.call.Place.Home.Path()+"/")
		return paint.Line{}.Add(" "+problem+" (the old settings hold)", t.In(t.Red))
	case reader != nil && reader.Keyed:
		lead, place = paint.Line{}.Add(" Scrolling:", t.Faint()), keymap.InScroll
		shown = []hint{{"scroll search", "search"}, {"scroll match", "next match"}, {"scroll select", "select"}, {"scroll copy", "copy"}, {"scroll top", "top"}}
		last = []hint{{"scroll leave", "leave"}}
	}
	render := func(line paint.Line, hints ...hint) paint.Line {
		for _, h := range hints {
			if key := w.settings.Keys.KeyFor(place, h.line); key != "" && (h.label != "boss" || w.shared.host.Boss() != nil) {
				line = slices.Clone(line).Add("  "+key, t.In(t.Cyan)).Add(" "+h.label, t.Faint())
			}
		}
		return line
	}
	end := render(nil, last...)
	for _, h := range shown {
		if longer := render(lead, h); len(longer)+len(end) <= width {
			lead = longer
		}
	}
	return append(lead, end...)
}
