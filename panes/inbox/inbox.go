// Package inbox shows all that waits for the user, and answers it in place.
package inbox

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"ggboss/agents"
	"ggboss/agents/attention"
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
	Answer(item attention.Item, choice int)
	// Write asks for an answer in words.
	Write(item attention.Item)
	// Show lays another dialog over the inbox.
	Show(d dialog.Dialog)
	GoTo(name agents.Name)
	ShowDiff(item attention.Item)
}

// Inbox is a dialog.
type Inbox struct {
	// Roster returns the team as it is now.
	Roster  func() roster.Roster
	Actions Actions
	// Key names the key of one of the actions of in-inbox.
	Key func(action string) string

	opened bool
	chosen attention.Item
	// read is the question that the user has turned to. Only it can be answered, from readAt on.
	read       attention.ID
	readAt     time.Time
	answered   attention.ID
	answeredAt time.Time
	// strayAt is when a key was last typed that means nothing here.
	strayAt time.Time
	scroll  int
	page    int
	warning string
}

// entries returns what waits, and which of it is chosen. The choice stays with an agent whose question has changed.
func (b *Inbox) entries() (list []attention.Item, chosen int) {
	list = b.Roster().Waiting
	defer func() { b.opened = true }()
	if len(list) == 0 {
		b.read = b.answered
		return nil, 0
	}
	chosen = slices.IndexFunc(list, func(item attention.Item) bool { return item.ID == b.chosen.ID })
	if chosen < 0 {
		chosen = max(slices.IndexFunc(list, func(item attention.Item) bool { return item.Agent == b.chosen.Agent }), 0)
	}
	// A question that takes the place of one being read is not turned to: the next key says so.
	if item := list[chosen]; item.ID != b.read && (b.read == b.answered || len(b.chosen.Choices) == 0) {
		b.turnTo(item)
		if b.opened {
			b.readAt = time.Now().Add(readingTime)
		}
	}
	b.chosen = list[chosen]
	return list, chosen
}

func (b *Inbox) turnTo(item attention.Item) {
	b.chosen, b.read, b.scroll, b.warning = item, item.ID, 0, ""
}

// Draw implements dialog.Dialog.
func (b *Inbox) Draw(screen tcell.Screen, area panes.Rect, theme paint.Theme) {
	list, chosen := b.entries()
	if len(list) == 0 {
		theme.Draw(screen, dialog.Frame(screen, area, theme, "Inbox", b.Key("close")+" close", 40, 1), paint.Line{}.Add("Nobody needs you.", theme.Text()))
		return
	}
	r, item, width := b.Roster(), list[chosen], min(cols, area.W-4)
	about, choices := b.describe(item, theme, width)
	if b.warning != "" {
		choices = append(choices, paint.Line{}.Add(b.warning, theme.In(theme.Red)))
	}
	shown := min(len(list), listRows, max(area.H/4, 1))
	height := min(shown+1+len(about)+len(choices), max(rows, area.H-4))
	inside := dialog.Frame(screen, area, theme, fmt.Sprintf("Inbox (%d)", len(list)), b.hints(item), cols, height)
	top, rest := inside.SplitTop(shown)
	dialog.DrawList(screen, top, theme, len(list), chosen, func(i int) paint.Line { return row(list[i], r) })
	rule, rest := rest.SplitTop(1)
	body, foot := rest.SplitBottom(min(len(choices), max(rest.H-1, 0)))
	b.page, b.scroll = max(body.H-1, 1), max(min(b.scroll, len(about)-body.H), 0)
	place, more := "", ""
	if agent := r.Team.Agent(item.Agent); agent != nil {
		place = agent.Place()
	}
	if below := len(about) - b.scroll - body.H; below > 0 {
		more = fmt.Sprintf("%d more rows: %s", below, b.Key("page-down"))
	}
	theme.Draw(screen, rule, r.Rule(place, more, rule.W))
	theme.Draw(screen, body, about[b.scroll:]...)
	theme.Draw(screen, foot, choices...)
}

func hasDiff(item attention.Item) bool { return item.Lane != "" || item.Task != "" && item.OfBacklog }

func (b *Inbox) hints(item attention.Item) string {
	keys := fmt.Sprintf("%s go there  %s %s next  %s close", b.Key("go"), b.Key("down"), b.Key("up"), b.Key("close"))
	if item.TakesText {
		keys = b.Key("write") + " answer in words  " + keys
	}
	if hasDiff(item) {
		keys = b.Key("diff") + " diff  " + keys
	}
	if len(item.Choices) > 0 {
		keys = b.Key("1") + "-" + b.Key("9") + " choose  " + keys
	}
	return keys
}

func row(item attention.Item, r roster.Roster) paint.Line {
	const longestName = 20
	nameWidth := 0
	for _, other := range r.Waiting {
		nameWidth = max(nameWidth, min(len(other.Agent), longestName))
	}
	t := r.Theme
	gist, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(item.Subject, item.Text)), "\n")
	return paint.Line{}.Add(" ", t.Text()).Column(string(item.Agent), nameWidth, t.Text()).
		Column("  "+string(item.Kind), len("  "+attention.Permission), t.In(t.Red)).
		Add(fmt.Sprintf("%5s  ", roster.Age(r.Now.Sub(item.Since))), t.Faint()).Add(agents.Clip(gist, cols), t.Text())
}

func (b *Inbox) describe(item attention.Item, theme paint.Theme, width int) (about, choices []paint.Line) {
	text := func(text string, style vt.Style) []paint.Line {
		return paint.Lines(paint.Paragraphs(text, style, width))
	}
	if item.Subject != "" {
		about = append(text(item.Subject, theme.In(theme.Yellow).With(vt.Bold)), nil)
	}
	about = append(about, text(item.Text, theme.Text())...)
	offer := func(key, label string) {
		if len(choices) == 0 {
			choices = []paint.Line{nil}
		}
		badge := paint.Line{}.Add(" "+key+" ", theme.Badge(theme.Purple)).Add(" ", theme.Text())
		margin := paint.Line{}.Fill(len(badge), ' ', theme.Text())
		choices = append(choices, paint.Lines(paint.Indent(paint.Paragraphs(label, theme.Text(), width-len(badge)), badge, margin))...)
	}
	if item.TakesText {
		offer(b.Key("write"), "Answer in words")
	}
	for i, choice := range item.Choices {
		offer(b.Key(strconv.Itoa(i+1)), choice.Label)
	}
	return about, choices
}

// Handle implements dialog.Dialog. Bound keys come through Act, so this has only the wheel and stray keys.
func (b *Inbox) Handle(event keymap.Event) (done bool, then func()) {
	switch event.(type) {
	case keymap.Mouse:
		b.scroll += dialog.Step(event, b.page)
	case keymap.Key:
		b.strayAt = time.Now()
	}
	return false, nil
}

// Act carries out one of the actions of in-inbox. Where that leaves the inbox, it is for the Actions to close it.
func (b *Inbox) Act(action string) {
	list, chosen := b.entries()
	if len(list) == 0 {
		return
	}
	item, step := list[chosen], dialog.Travel(action, b.page, len(list))
	resumes := slices.IndexFunc(item.Choices, func(c attention.Choice) bool { return c.Act == attention.Resume })
	choice, _ := strconv.Atoi(action) // 0 for any other action
	switch {
	case strings.HasPrefix(action, "page-"):
		b.scroll += step
	case step != 0:
		b.turnTo(list[max(min(chosen+step, len(list)-1), 0)])
	case action == "go":
		b.Actions.GoTo(item.Agent)
	case action == "diff" && hasDiff(item):
		b.Actions.ShowDiff(item)
	case action == "resume" && resumes >= 0:
		b.Actions.Answer(item, resumes+1)
	case action == "write" && item.TakesText:
		b.answered = b.read // so the next item is turned to, once this one has gone
		b.Actions.Write(item)
	case action == "write": // the words that follow must not act as keys
		b.Actions.Show(&dialog.Question{Title: "This one takes no words", Text: "Pick one of its choices, or go to its pane and answer there."})
	case choice > 0:
		b.answer(item, choice)
	}
}

// Choose turns to an agent's first item.
func (b *Inbox) Choose(name agents.Name) { b.chosen.Agent = name }

func (b *Inbox) answer(item attention.Item, choice int) {
	switch {
	case len(item.Choices) == 0 && item.TakesText:
		b.warning = "This one is answered in words. Press " + b.Key("write") + "."
	case len(item.Choices) == 0:
		b.warning = "This one is answered in its own pane. " + b.Key("go") + " goes there."
	case item.ID != b.read:
		b.turnTo(item)
		b.warning, b.readAt = "The question has changed, so nothing was sent. Read it again.", time.Now().Add(readingTime)
	case time.Now().Before(b.readAt):
		b.warning = "This is a new question, so nothing was sent. Read it first."
	case time.Since(b.strayAt) < readingTime:
		b.warning = "That was typed among other keys, so nothing was sent. Press the number alone."
	case choice > len(item.Choices):
		b.warning = fmt.Sprintf("There is no choice %d.", choice)
	case item.ID != b.answered || time.Since(b.answeredAt) > retryTime:
		b.answered, b.answeredAt, b.warning = item.ID, time.Now(), ""
		b.Actions.Answer(item, choice)
	}
}
