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
	"ggboss/agents/feed"
	"ggboss/agents/team"
	"ggboss/config"
	"ggboss/vt/pty"
)

// A question's id comes from its step, and its answer is kept as soon as it is given. So a question
// that was open at a crash is the same one afterwards, and one that was answered is not asked again.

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

func answerStep(question *agents.Question) string { return "answer/" + question.ID }

// choose answers the open question, by a message or by none. The caller holds r.mu.
func (r *Run) choose(choice int, by agents.MessageID) error {
	if err := r.record.add(entry{Step: answerStep(r.question), Message: by}, choice); err != nil {
		return err
	}
	r.question, r.isInherited = nil, false
	r.report(agents.Working, r.phase)
	pty.Nudge(r.chosen)
	return nil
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
	return r.choose(choice, "")
}

// ask shows a question, or with none a prompt for words, until answered is called.
func (r *Run) ask(question *agents.Question, prompt string) (answered func()) {
	r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "question", Tone: feed.Warning, Text: prompt})
	r.progress(prompt)
	r.mu.Lock()
	defer r.mu.Unlock()
	isAnswered := question != nil && r.record.has(answerStep(question), new(int)) // just now, as an inherited one
	if !isAnswered {
		r.question, r.isInherited = question, false
	}
	if r.Script == nil && !isAnswered { // a script's own input answers, so nobody is called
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
func (r *Run) AskText(ctx context.Context, step, prompt string) (string, error) {
	return Step(ctx, r, step, func() (string, error) {
		defer r.ask(nil, prompt)()
		for n := 0; ; n++ {
			line, err := r.read(ctx, fmt.Sprint(step, "/", n))
			if err != nil || !line.ByAgent || r.Script != nil {
				return strings.TrimSpace(line.Text), err
			}
		}
	})
}

// Gate asks the user to pick a choice, and returns its first letter. No agent can answer it.
// One choice starts with N, and is what the end of a script's input, an empty line or a slash command there means.
func (r *Run) Gate(ctx context.Context, step, text string, choices ...string) (rune, error) {
	return r.gate(ctx, step, &agents.Question{Text: text, Choices: choices})
}

func (r *Run) gate(ctx context.Context, step string, question *agents.Question) (rune, error) {
	question.ID = agents.IDOf(r.ID, step, question.Text)
	var choice int
	if !r.record.has(answerStep(question), &choice) {
		if err := r.awaitAnswer(ctx, question); err != nil {
			return 'n', err
		}
		r.record.has(answerStep(question), &choice)
	}
	if choice == 0 {
		return 'n', nil
	}
	chosen := question.Choices[choice-1]
	r.Feed.Add(feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: chosen, Receipt: agents.Delivered})
	return unicode.ToLower(rune(chosen[0])), nil
}

func promptOf(question *agents.Question) string {
	var letters []string
	for _, choice := range question.Choices {
		letters = append(letters, strings.ReplaceAll(strings.ToLower(choice[:1]), "n", "N"))
	}
	prompt := fmt.Sprintf("%s [%s]", question.Text, strings.Join(letters, "/"))
	if len(question.Choices) > 2 {
		prompt += "  " + strings.Join(question.Choices, " · ")
	}
	return prompt
}

// awaitAnswer returns once the record has the answer.
func (r *Run) awaitAnswer(ctx context.Context, question *agents.Question) error {
	defer r.ask(question, promptOf(question))()
	if r.Script != nil {
		choice := r.scriptChoice(ctx, question)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return r.persist(ctx, func() error { return r.record.add(entry{Step: answerStep(question), Read: r.lines.used}, choice) })
	}
	for !r.record.has(answerStep(question), new(int)) {
		select {
		case <-r.chosen:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// scriptChoice reads a script's answer. 0 is no. A slash command is left for the workflow.
func (r *Run) scriptChoice(ctx context.Context, question *agents.Question) int {
	if r.ByAgent {
		r.Note("Taken as no, since only the user answers. With --detach, they are asked.")
		return 0
	}
	for {
		line, err := r.peekLine(ctx)
		if err != nil || strings.HasPrefix(line, "/") {
			break
		}
		r.lines.used++
		if strings.TrimSpace(line) == "" {
			break
		}
		if choice := choiceIn(line, question); choice > 0 {
			return choice
		}
		r.progress(promptOf(question))
	}
	r.Note("Taken as no.")
	return 0
}

// edit is a value that the user has edited, or why that failed.
type edit[T any] struct {
	Value   T
	Failure *agents.Failure
}

// Edit opens a value, as JSON, in the user's editor, in a pane of the run. It reads the value back when the editor exits.
func Edit[T any](ctx context.Context, r *Run, step, path string, value T) (T, error) {
	edited, err := Step(ctx, r, step, func() (edited edit[T], err error) {
		err = r.runEditor(ctx, step, path, value)
		var file config.File
		if err == nil {
			file, err = config.ReadFile(path)
		}
		if err == nil {
			err = file.DecodeJSON(&edited.Value)
		}
		edited.Failure = agents.FailureOf(err)
		return edited, nil
	})
	return edited.Value, cmp.Or(err, edited.Failure.Err())
}

func (r *Run) runEditor(ctx context.Context, step, path string, value any) (err error) {
	r.Once(step+"/written", func() { err = config.WriteJSON(path, value) }) // or a replay would undo what the user has saved
	if err != nil {
		return err
	}
	name, editor := r.Name+"-editor", r.Env.Editor()
	if open := r.Team.State().Agent(name); open == nil || open.Run != r.Name {
		spec := agents.Spec{Name: name, Run: r.Name, Dir: r.Dir, Args: r.Env.Editing(path)}
		if err := r.Team.Hitch(team.Hitch{Spec: spec, Env: r.Env}); err != nil {
			return err
		}
	}
	defer func() { _ = r.Team.Drop(name) }() // the user may have
	r.Phase("editing in the pane %s", name)
	pane, err := r.Team.AwaitAgent(ctx, name, func(a *agents.Agent) bool { return a.State.Ended() })
	if err == nil && pane.Cause != agents.EndedWell {
		return fmt.Errorf("the editor %s ended with %s; set EDITOR to one that works", editor, pane.Detail)
	}
	return err
}
