package agents

import (
	"slices"
	"strings"

	"ggboss/config"
)

// With every byte escaped, an event within these is still a line that the log can read back.
const (
	maxReply = 8 << 20
	maxField = 128 << 10
)

// Redacted returns an event that is fit to be logged. What a CLI has said is cut to size, and the
// keys in its environment are concealed. A person's own message or task stays as they wrote it.
func (e Event) Redacted(env config.Environment) Event {
	fit := func(most int, texts ...*string) {
		for _, text := range texts {
			if *text = env.Conceal(*text); len(*text) > most {
				*text = strings.ToValidUTF8((*text)[:most], "") + "… (cut)"
			}
		}
	}
	fit(maxField, &e.Reason)
	if detach(&e.Tool) {
		fit(maxField, &e.Tool.ID, &e.Tool.Name, &e.Tool.Subject, &e.Tool.Output, &e.Tool.Dir)
	}
	if detach(&e.Conversation) {
		fit(maxField, &e.Conversation.ID, &e.Conversation.Transcript)
	}
	if detach(&e.Ending) {
		fit(maxReply, &e.Ending.Reply)
		fit(maxField, &e.Ending.Error, &e.Ending.Dir)
		e.Ending.Denied = slices.Clone(e.Ending.Denied)
		for i := range e.Ending.Denied {
			fit(maxField, &e.Ending.Denied[i].Request)
		}
	}
	if detach(&e.Reading) {
		fit(maxField, &e.Reading.Evidence, &e.Reading.Detail)
	}
	if e.Reading != nil && detach(&e.Reading.Question) {
		question := e.Reading.Question
		fit(maxField, &question.Subject, &question.Text)
		question.Choices = slices.Clone(question.Choices)
		for i := range question.Choices {
			fit(maxField, &question.Choices[i])
		}
	}
	isTaskText := e.Message != nil && e.Message.Task != "" && !e.Message.Continues && e.Message.From.Origin == FromSystem
	if !isTaskText && detach(&e.Message) && (e.Message.From.Origin == FromAgent || e.Message.From.Origin == FromSystem) {
		e.Message.Text = env.Conceal(e.Message.Text)
	}
	return e
}

// detach points to a copy of a part, if there is one, since its driver may still hold the original.
func detach[T any](part **T) bool {
	if *part != nil {
		*part = new(**part)
	}
	return *part != nil
}
