package chat

import (
	"strings"

	"github.com/tidwall/gjson"
)

// inWords turns an answer that ends in a JSON object, as a workflow asks for, into a list that a person can read. Any other stays as it is.
func inWords(answer string) string {
	body := strings.TrimSuffix(strings.TrimSpace(answer), "```")
	start := strings.Index("\n"+body, "\n{")
	if start < 0 || !gjson.Valid(body[start:]) {
		return answer
	}
	lead := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(body[:start]), "```json"), "```")
	var list strings.Builder
	writeList(&list, gjson.Parse(body[start:]), "")
	return lead + "\n\n" + list.String()
}

// writeList writes an object's fields or an array's items. What is empty is left out.
func writeList(list *strings.Builder, value gjson.Result, indent string) {
	const deepest = 8
	value.ForEach(func(key, field gjson.Result) bool {
		label := ""
		if value.IsObject() {
			label = "**" + strings.ReplaceAll(key.Str, "_", " ") + ":** "
		}
		switch text := strings.Join(strings.Fields(field.String()), " "); {
		case text == "" || text == "[]" || text == "{}":
		case field.Type != gjson.JSON || len(indent) >= 2*deepest:
			list.WriteString(indent + "- " + label + text + "\n")
		case label == "":
			writeList(list, field, indent)
		default:
			list.WriteString(indent + "- " + label + "\n")
			writeList(list, field, indent+"  ")
		}
		return true
	})
}
