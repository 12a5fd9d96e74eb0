// Package inbox lists who needs the user, and answers their questions in place.
package inbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/panes/paint"
	"ggboss/panes/roster"
	"ggboss/vt"
)

const (
	cols, rows, listRows = 110, 30, 8
	// readingTime keeps a key meant for one question from answering the next.
	readingTime = 700 * time.Millisecond
	// retryTime is when an answer that the agent has not taken may be given again.
	retryTime = 4 * time.Second
)

// Actions is what the inbox can have done.
type Actions interface {
	Answer(name agents.Name, question string, choice int)
	GoTo(name agents.Name)
	Resume(name agents.Name)
}

// Inbox is a dialog.
type Inbox struct {
	// Roster returns the team as it is now.
	Roster  func() roster.Roster
	Actions Actions

	opened bool
	chosen agents.Name
	// read is the question that the user has turned to. Only it can be answered, from readAt on.
	read       asking
	readAt     time.Time
	answered   asking
	answeredAt time.Time
	scroll     int
	page       int
	warning    string
}

type asking struct {
	name agents.Name
	id   string
}

func askingOf(a *agents.Agent) asking {
	if a.Question == nil {
		return asking{name: a.Name}
	}
	return asking{a.Name, a.Question.ID}
}

// entries returns those who wait, oldest first and the limited last, and which of them is chosen.
func (b *Inbox) entries() (list []*agents.Agent, chosen int) {
	team := b.Roster().Team
	list = team.Needy()
	for _, a := range team.Agents {
		if a.State == agents.Limited {
			list = append(list, a)
		}
	}
	defer func() { b.opened = true }()
	if len(list) == 0 {
		b.read = b.answered
		return nil, 0
	}
	chosen = max(slices.IndexFunc(list, func(a *agents.Agent) bool { return a.Name == b.chosen }), 0)
	// A question that takes the place of one being read is not turned to: the next key says so.
	if a := list[chosen]; askingOf(a) != b.read && (b.read == b.answered || b.read.id == "") {
		if b.turnTo(a); b.opened {
			b.readAt = time.Now().Add(readingTime)
		}
	}
	b.chosen = list[chosen].Name
	return list, chosen
}

func (b *Inbox) turnTo(a *agents.Agent) {
	b.chosen, b.read, b.scroll, b.warning = a.Name, askingOf(a), 0, ""
}

// Draw implements dialog.Dialog.
func (b *Inbox) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	list, chosen := b.entries()
	if len(list) == 0 {
		theme.Draw(screen, dialog.Frame(screen, area, theme, "Inbox", "Esc close", 40, 1), paint.Line{}.Add("Nobody needs you.", theme.Text()))
		return
	}
	r, agent, width := b.Roster(), list[chosen], min(cols, area.W-4)
	about, choices := describe(agent, theme, width)
	hints := "1-9 answer  Enter go there  j k next  Esc close"
	if agent.Question == nil {
		hints = "Enter go there  r resume  j k next  Esc close"
	}
	if b.warning != "" {
		choices = append(choices, paint.Line{}.Add(b.warning, theme.In(theme.Red)))
	}
	shown := min(len(list), listRows, max(area.H/4, 1))
	inside := dialog.Frame(screen, area, theme, fmt.Sprintf("Inbox (%d)", len(list)), hints, cols, min(shown+1+len(about)+len(choices), max(rows, area.H-4)))
	top, rest := inside.SplitTop(shown)
	dialog.DrawList(screen, top, theme, len(list), chosen, func(i int) paint.Line {
		return append(r.Summary(list[i]), paint.Line{}.Add(roster.Detail(list[i]), theme.Text())...)
	})
	rule, rest := rest.SplitTop(1)
	body, foot := rest.SplitBottom(min(len(choices), max(rest.H-1, 0)))
	b.page, b.scroll = max(body.H-1, 1), max(min(b.scroll, len(about)-body.H), 0)
	more := ""
	if below := len(about) - b.scroll - body.H; below > 0 {
		more = fmt.Sprintf("%d more rows: PageDown", below)
	}
	theme.Draw(screen, rule, r.Rule(agent.Place(), more, rule.W))
	theme.Draw(screen, body, about[b.scroll:]...)
	theme.Draw(screen, foot, choices...)
}

func describe(a *agents.Agent, theme paint.Theme, width int) (about, choices []paint.Line) {
	text := func(text string, style vt.Style) []paint.Line {
		return paint.Lines(paint.Paragraphs(text, style, width))
	}
	q := a.Question
	if q == nil {
		return text(cmp.Or(a.Detail, a.Evidence), theme.Text()), nil
	}
	if q.Subject != "" {
		about = append(text(q.Subject, theme.In(theme.Yellow).With(vt.Bold)), nil)
	}
	about = append(about, text(q.Text, theme.Text())...)
	choices = []paint.Line{nil}
	for i, choice := range q.Choices {
		number := paint.Line{}.Add(fmt.Sprintf(" %d ", i+1), theme.Badge(theme.Purple)).Add(" ", theme.Text())
		margin := paint.Line{}.Fill(len(number), ' ', theme.Text())
		choices = append(choices, paint.Lines(paint.Indent(paint.Paragraphs(choice, theme.Text(), width-len(number)), number, margin))...)
	}
	return about, choices
}

// Handle implements dialog.Dialog.
func (b *Inbox) Handle(event keymap.Event) (done bool, then func()) {
	list, chosen := b.entries()
	key, _ := event.(keymap.Key)
	if dialog.Cancels(event) || key == (keymap.Key{Code: 'q'}) || len(list) == 0 {
		return dialog.Cancels(event) || key == keymap.Key{Code: 'q'}, nil
	}
	switch agent, step := list[chosen], dialog.ViStep(event, b.page); {
	case key.Code == keymap.PageUp || key.Code == keymap.PageDown:
		b.scroll += step
	case step != 0:
		b.turnTo(list[max(min(chosen+step, len(list)-1), 0)])
	case key == keymap.Key{Code: keymap.Enter}:
		return true, func() { b.Actions.GoTo(agent.Name) }
	case key == keymap.Key{Code: 'r'} && agent.State != agents.Blocked:
		b.Actions.Resume(agent.Name)
	case key.IsText() && key.Code >= '1' && key.Code <= '9':
		b.answer(agent, int(key.Code-'0'))
	}
	return false, nil
}

func (b *Inbox) answer(agent *agents.Agent, choice int) {
	switch now := askingOf(agent); {
	case agent.Question == nil || len(agent.Question.Choices) == 0:
		b.warning = "This one is answered in its own pane. Enter goes there."
	case now != b.read:
		b.turnTo(agent)
		b.warning, b.readAt = "The question has changed, so nothing was sent. Read it again.", time.Now().Add(readingTime)
	case time.Now().Before(b.readAt):
		b.warning = "This is a new question, so nothing was sent. Read it first."
	case choice > len(agent.Question.Choices):
		b.warning = fmt.Sprintf("There is no choice %d.", choice)
	case now != b.answered || time.Since(b.answeredAt) > retryTime:
		b.answered, b.answeredAt, b.warning = now, time.Now(), ""
		b.Actions.Answer(agent.Name, now.id, choice)
	}
}
