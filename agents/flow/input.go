package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/agents/team"
	"ggboss/config"
)

// Deliver implements driver.Driver.
func (r *Run) Deliver(_ context.Context, d driver.Delivery) error {
	m := d.Message
	if strings.TrimSpace(m.Text) == "/cancel" {
		r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
		r.cancel(ErrCancelled)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if choice := choiceIn(m.Text, r.question); choice > 0 && m.From.Origin != agents.FromAgent {
		r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
		r.choose(choice)
		return nil
	}
	if len(r.input) == cap(r.input) {
		return fmt.Errorf("%w: it has too many unread messages", driver.ErrNotSent)
	}
	r.host.Report(agents.Event{Type: agents.MessageAccepted, ID: m.ID})
	r.input <- m
	return nil
}

// choiceIn reads a number, a choice's first word or its first letter. It returns 0 for anything else.
func choiceIn(text string, question *agents.Question) int {
	if question == nil {
		return 0
	}
	text = strings.ToLower(strings.TrimSpace(text))
	return 1 + slices.IndexFunc(question.Choices, func(choice string) bool {
		word, _, _ := strings.Cut(strings.ToLower(choice), " ")
		word = strings.TrimRight(word, ",")
		return text == word || text == word[:1] || text == strconv.Itoa(1+slices.Index(question.Choices, choice))
	})
}

func (r *Run) choose(choice int) {
	r.question = nil
	r.chosen <- choice
}

// Answer implements driver.Answerer.
func (r *Run) Answer(_ context.Context, id string, choice int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.question == nil || r.question.ID != id:
		return agents.Refuse("the question has changed or been answered, so nothing was sent; read it again")
	case choice < 1 || choice > len(r.question.Choices):
		return agents.Refuse("the question has no choice %d", choice)
	}
	r.choose(choice)
	return nil
}

// Line is something that was said to a run.
type Line struct {
	Text string
	// ByAgent is set when it is not the user's, and so may not merge or publish anything.
	ByAgent bool
}

func (r *Run) take(m agents.Message) Line {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beginTurn()
	r.host.Report(agents.Event{Type: agents.MessageDelivered, ID: m.ID})
	who := map[bool]string{true: "you", false: m.From.Name}[m.From.Origin == agents.FromUser]
	r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: who, Text: m.Text, Receipt: agents.Delivered})
	return Line{m.Text, m.From.Origin == agents.FromAgent}
}

// Listen calls hear with each message, until ctx ends. It is for a run that does not wait for any.
func (r *Run) Listen(ctx context.Context, hear func(Line)) {
	r.Team.Go("the input of "+string(r.Name), func(context.Context) {
		for {
			select {
			case m := <-r.input:
				hear(r.take(m))
			case <-ctx.Done():
				return
			}
		}
	})
}

func (r *Run) scriptLine(ctx context.Context) (string, error) {
	if len(r.unread) == 0 {
		return r.Script.ReadLine(ctx)
	}
	line := r.unread[0]
	r.unread = r.unread[1:]
	return line, nil
}

// Next ends the run's turn, and waits for the next message. It returns io.EOF at the end of a script's input.
func (r *Run) Next(ctx context.Context) (Line, error) {
	r.mu.Lock()
	if r.inTurn {
		r.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Outcome: agents.Completed, Reply: strings.TrimSpace(r.lastAnswer)}})
	}
	r.inTurn, r.lastAnswer, r.phase = false, "", ""
	r.report(agents.Idle, "")
	r.mu.Unlock()
	return r.read(ctx)
}

func (r *Run) read(ctx context.Context) (Line, error) {
	if r.Script != nil {
		text, err := r.scriptLine(ctx)
		if err == nil {
			r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: text, Receipt: agents.Delivered})
		}
		return Line{text, r.ByAgent}, err
	}
	select {
	case m := <-r.input:
		return r.take(m), nil
	case <-ctx.Done():
		return Line{}, context.Cause(ctx)
	}
}

func (r *Run) ask(question *agents.Question, prompt string) (answered func()) {
	r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "question", Tone: feed.Warning, Text: prompt})
	r.progress(prompt)
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.chosen: // given as an earlier question was being withdrawn
	default:
	}
	if r.question = question; r.Script == nil { // a script's own input answers, so nobody is called
		r.report(agents.Blocked, prompt)
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.question = nil
		r.report(agents.Working, r.phase)
	}
}

// AskText waits for a line of the user's own.
func (r *Run) AskText(ctx context.Context, prompt string) (string, error) {
	defer r.ask(nil, prompt)()
	for {
		if line, err := r.read(ctx); err != nil || !line.ByAgent || r.Script != nil {
			return strings.TrimSpace(line.Text), err
		}
	}
}

// Gate asks the user to pick a choice, and returns its first letter. No agent can answer it.
// The end of a script's input, an empty line or a slash command there means the choice "no".
func (r *Run) Gate(ctx context.Context, text string, choices ...string) (rune, error) {
	return r.gate(ctx, &agents.Question{ID: agents.NewID(), Text: text, Choices: choices})
}

func (r *Run) gate(ctx context.Context, question *agents.Question) (rune, error) {
	text, choices, letters := question.Text, question.Choices, ""
	for _, choice := range choices {
		letters += "/" + strings.ReplaceAll(strings.ToLower(choice[:1]), "n", "N")
	}
	prompt := fmt.Sprintf("%s [%s]", text, letters[1:])
	if len(choices) > 2 {
		prompt += "  " + strings.Join(choices, " · ")
	}
	defer r.ask(question, prompt)()
	if r.Script != nil && r.ByAgent {
		r.Note("Taken as no, since only the user answers. With --detach, they are asked.")
		return 'n', nil
	}
	choice := 0
	for choice == 0 && r.Script != nil {
		line, err := r.scriptLine(ctx)
		if strings.HasPrefix(line, "/") {
			r.unread = append(r.unread, line)
		}
		if choice = choiceIn(line, question); err != nil || strings.TrimSpace(line) == "" || strings.HasPrefix(line, "/") {
			r.Note("Taken as no.")
			return 'n', context.Cause(ctx)
		} else if choice == 0 {
			r.progress(prompt)
		}
	}
	if choice == 0 {
		select {
		case choice = <-r.chosen:
		case <-ctx.Done():
			return 'n', context.Cause(ctx)
		}
	}
	r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: choices[choice-1], Receipt: agents.Delivered})
	return unicode.ToLower(rune(choices[choice-1][0])), nil
}

// Edit opens a value, as JSON, in the user's editor, in a pane of the run. It reads the value back when the editor exits.
func Edit[T any](ctx context.Context, r *Run, path string, value T) (edited T, err error) {
	if err := config.WriteJSON(path, value); err != nil {
		return edited, err
	}
	name, editor := r.Name+"-editor", cmp.Or(r.Env.Get("VISUAL"), r.Env.Get("EDITOR"), "vi")
	spec := agents.Spec{Name: name, Run: r.Name, Dir: r.Dir, Args: []string{"/bin/sh", "-c", editor + ` "$1"`, "sh", path}}
	if err := r.Team.Hitch(team.Hitch{Spec: spec, Env: r.Env}); err != nil {
		return edited, err
	}
	defer func() { _ = r.Team.Drop(name) }() // the user may have
	r.Phase("editing in the pane %s", name)
	pane, err := r.Team.AwaitAgent(ctx, name, func(a *agents.Agent) bool { return a.State.Ended() })
	if err == nil && pane.Detail != "exit status 0" {
		err = fmt.Errorf("the editor %s ended with %s; set EDITOR to one that works", editor, pane.Detail)
	}
	var file config.File
	if err == nil {
		file, err = config.ReadFile(path)
	}
	if err == nil {
		err = file.DecodeJSON(&edited)
	}
	return edited, err
}
