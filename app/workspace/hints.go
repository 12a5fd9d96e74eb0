package workspace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes/paint"
)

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

func hint(command, label string) keymap.Hint { return keymap.Hint{Command: command, Label: label} }

// prefixHints are the keys after the prefix, those that matter most now first.
func (w *Workspace) prefixHints() (hints []keymap.Hint) {
	when := func(applies bool, more ...keymap.Hint) {
		if applies {
			hints = append(hints, more...)
		}
	}
	agent := cmp.Or(w.team.Agent(w.view.Focus), &agents.Agent{})
	run := cmp.Or(w.team.Agent(agent.Run), agent)
	when(agent.Floats, hint("pane popup", "hide"))
	when(run.Session() != "", hint("open diff", "review the result"))
	when(run.Session() != "" && !w.hasLanded(run), hint("land .", "land it"))
	when(agent.Kind == agents.RunKind && agent.State.Ended(), hint("open drop", "close"))
	when(true, hint("focus --needy", "next"), hint("open inbox", "inbox"))
	when(w.shared.host.Boss() != nil, hint("focus boss", "boss"))
	when(len(w.layout.Tabs) > 1, hint("tab next", "next tab"))
	when(true, hint("open goto", "go to"), hint("open tasks", "tasks"))
	when(run.Session() == "", hint("open diff", "diff"))
	return append(hints, hint("scroll start", "copy"), hint("toggle zoom", "zoom"), hint("open new", "new"), hint("pane split", "shell"), hint("open command", "command"))
}

// hints is the bottom line: a notice if there is one, and else the keys that matter now.
func (w *Workspace) hints(width int) paint.Line {
	t := w.theme
	lead, place := paint.Line{}.Add(" "+w.prefix()+" then:", t.Faint()), keymap.AfterPrefix
	shown, last := w.prefixHints(), []keymap.Hint{hint("detach", "detach"), hint("help", "help")}
	switch b := w.focused(); {
	case w.input.prefixed:
		lead = paint.Line{}.Add(" "+w.settings.Keys.Prefix.String()+" ", t.Badge(t.Pink)).Add(" again to send it to the agent, or:", t.Text())
	case time.Now().Before(w.notice.until) && w.notice.isError:
		return paint.Line{}.Add(" "+w.notice.text, t.In(t.Red))
	case time.Now().Before(w.notice.until):
		return paint.Line{}.Add(" "+w.notice.text, t.In(t.Yellow))
	case w.settings.Problem != nil:
		problem := strings.TrimPrefix(w.settings.Problem.Error(), w.call.Place.Home.Path()+"/")
		return paint.Line{}.Add(" "+problem+" (the old settings hold)", t.In(t.Red))
	case b.tool != nil:
		lead, place, shown = nil, b.tool.Place(), b.tool.Hints()
		last = []keymap.Hint{hint("in-"+string(place)+" close", "back")}
	case b.reader != nil && b.reader.Keyed:
		lead, place = paint.Line{}.Add(" Scrolling:", t.Faint()), keymap.InScroll
		shown = []keymap.Hint{hint("scroll search", "search"), hint("scroll match", "next match"), hint("scroll select", "select"), hint("scroll copy", "copy"), hint("scroll top", "top")}
		last = []keymap.Hint{hint("scroll leave", "leave")}
	}
	render := func(line paint.Line, hints ...keymap.Hint) paint.Line {
		for _, h := range hints {
			if key := w.settings.Keys.KeyFor(place, h.Command); key != "" {
				line = slices.Clone(line).Add("  "+key, t.In(t.Cyan)).Add(" "+h.Label, t.Faint())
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
