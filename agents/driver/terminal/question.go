package terminal

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/vt"
)

const (
	questionRows = 14
	answerTime   = 3 * time.Second
	// openingTime is how long a dialog that has just opened may ignore keys.
	openingTime  = 600 * time.Millisecond
	frameRunes   = "│┃╭╮╰╯─╌━▄▀▔ "
	pointerRunes = "❯›>●○ "
)

// readQuestion reads the last numbered list on screen, and the rows above it.
func readQuestion(frame *vt.Frame, asked *agents.Tool, asking int, keyed []collar.KeyedChoice) *agents.Question {
	var rows []string
	first, margin, question := -1, 0, &agents.Question{}
	for _, row := range frame.Rows {
		text := strings.Trim(row.String(), frameRunes)
		number, choice, _ := strings.Cut(strings.TrimLeft(text, pointerRunes), ". ")
		if number == "1" {
			first, question.Choices = len(rows), nil
		}
		if first >= 0 && number == strconv.Itoa(len(question.Choices)+1) {
			question.Choices, margin = append(question.Choices, strings.TrimSpace(choice)), indent(row.String(), pointerRunes)
		} else if last := len(question.Choices) - 1; last >= 0 && text != "" && indent(row.String(), "") > margin {
			question.Choices[last] += " " + text // it wraps, or has a description
		} else {
			margin = vt.MaxCols
		}
		// A rule above the dialog divides it from the conversation.
		if rule := strings.TrimSpace(row.String()); strings.HasPrefix(rule, "╭─") || strings.HasPrefix(rule, "▔▔▔") || strings.HasPrefix(rule, "───") && first < 0 {
			rows, first, question.Choices = nil, -1, nil
		} else if text != "" {
			rows = append(rows, text)
		}
	}
	if first < 0 {
		first, question.Choices = unnumbered(rows, keyed)
	}
	question.Text = strings.Join(rows[max(first-questionRows, 0):first], "\n")
	if asked != nil {
		question.Subject = asked.Subject
	}
	// Spaces are left out, so that rewrapping the same dialog is no change.
	const lastWords = 20
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	asks := squeeze(question.Text)
	content := squeeze(fmt.Sprint(question.Subject, question.Choices)) + asks[max(len(asks)-lastWords, 0):]
	question.ID = fmt.Sprintf("%d-%.4x", asking, sha256.Sum256([]byte(content)))
	return question
}

// unnumbered finds the last row with choices that the collar knows. With none, the row is past the end.
func unnumbered(rows []string, keyed []collar.KeyedChoice) (row int, choices []string) {
	for row, text := range slices.Backward(rows) {
		for _, choice := range keyed {
			if label := choice.Match.Last(text); label != "" {
				choices = append(choices, label)
			}
		}
		if len(choices) > 1 {
			return row, choices
		}
		choices = nil
	}
	return len(rows), nil
}

// keysFor is what picks a choice of the open question.
func (p *Pane) keysFor(choice int) string {
	for _, keyed := range p.collar.Pane.Choices {
		if keyed.Match.Matches(p.reported.Question.Choices[choice-1]) {
			return keyed.Keys
		}
	}
	return strconv.Itoa(choice)
}

// indent counts the characters before a row's text.
func indent(row, alsoSkip string) int {
	return len([]rune(row)) - len([]rune(strings.TrimLeft(row, frameRunes+alsoSkip)))
}

// Answer implements Answerer.
func (p *Pane) Answer(ctx context.Context, id string, choice int) error {
	var err error
	open := func() bool { return p.reported.Question != nil && p.reported.Question.ID == id }
	var wait time.Duration
	p.check(func() bool {
		wait = openingTime - time.Since(p.reportedAt)
		return true
	})
	_ = p.await(ctx, wait, func() bool { return !open() }) // running out is the usual end
	p.check(func() bool {
		switch {
		case !open() || p.typist.answered == id:
			err = agents.Refuse("the question has changed or been answered, so nothing was sent; read it again")
		case choice < 1 || choice > min(len(p.reported.Question.Choices), 9):
			err = agents.Refuse("the question has no choice %d; pick one that it lists, or answer in its pane", choice)
		default:
			p.typist.answered = id
			err = p.Write([]byte(p.keysFor(choice)))
		}
		return true
	})
	if err == nil && p.await(ctx, answerTime, func() bool { return !open() }) != nil {
		p.update(func() { p.typist.answered = "" })
		return agents.Doubt("the key was sent, but the question is still open; look at its pane")
	}
	return err
}
