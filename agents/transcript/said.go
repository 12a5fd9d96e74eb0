package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// Said returns a conversation's prompts and answers, in order, with the answers credited to a name.
func Said(path string, name agents.Name) ([]agents.Saying, error) {
	var said []agents.Saying
	places := map[string]int{} // Gemini writes a message again as it grows
	err := eachMessage(path, func(message gjson.Result) {
		text, isPrompt := wordsOf(message)
		if strings.TrimSpace(text) == "" {
			return
		}
		saying := agents.Saying{By: string(name), At: message.Get("timestamp").Time(), Text: strings.Clone(text)}
		if isPrompt {
			saying.By = agents.Prompter
		}
		id := message.Get("id").Str
		if at, isKnown := places[id]; isKnown && id != "" {
			said[at] = saying
			return
		}
		places[strings.Clone(id)], said = len(said), append(said, saying)
	})
	return said, err
}

// eachMessage visits a file's records, and the messages that Gemini lists inside some.
func eachMessage(path string, visit func(gjson.Result)) error {
	return eachRecord(path, func(record gjson.Result) {
		for _, message := range slices.Concat(record.Get("messages").Array(), record.Get("$set.messages").Array(), []gjson.Result{record}) {
			visit(message)
		}
	})
}

// geminiContext is what Gemini CLI adds to the conversation in the user's name.
var geminiContext = regexp.MustCompile(`(?s)<(?:session|hook)_context>.*?</(?:session|hook)_context>\s*`)

func wordsOf(record gjson.Result) (text string, isPrompt bool) {
	switch kind := record.Get("type").Str; kind {
	case "user", "assistant", "gemini":
		if record.Get("isMeta").Bool() {
			return "", false
		}
		text = textOf(record.Get("message.content")) + textOf(record.Get("message.parts")) + textOf(record.Get("content"))
		return geminiContext.ReplaceAllString(text, ""), kind == "user"
	case "message": // pi's
		role := record.Get("message.role").Str
		if role == "user" || role == "assistant" {
			return textOf(record.Get("message.content")), role == "user"
		}
	case "user.message", "assistant.message": // Copilot's
		return record.Get("data.content").Str, kind == "user.message"
	case "event_msg":
		event := record.Get("payload")
		kind = cmp.Or(event.Get("item.type").Str, event.Get("type").Str)
		if slices.Contains([]string{"UserMessage", "AgentMessage", "user_message", "agent_message"}, kind) {
			return event.Get("message").Str + textOf(event.Get("item.content")), strings.HasPrefix(strings.ToLower(kind), "user")
		}
	}
	return "", false
}

// Musing is something that an agent has thought or said on its way.
type Musing struct {
	Text      string
	IsThought bool
}

// Musings returns those at the end of a transcript, in order. One may be there twice.
func Musings(path string) (all []Musing) {
	const most = 256 << 10
	text, _ := tail(path, most) // a CLI makes the file only when it has something for it
	gjson.ForEachLine(text, func(record gjson.Result) bool {
		for _, place := range []string{"message.content.#.thinking", "payload.summary.#.text", "thoughts.#.description"} {
			for _, thought := range record.Get(place).Array() {
				all = append(all, Musing{strings.Clone(thought.Str), true})
			}
		}
		if words, isPrompt := wordsOf(record); !isPrompt {
			all = append(all, Musing{Text: strings.Clone(strings.TrimSpace(words))})
		}
		return true
	})
	return slices.DeleteFunc(all, func(m Musing) bool { return m.Text == "" })
}
