package transcript

import (
	"regexp"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"

	"ggboss/agents"
)

// Format is a CLI's way of wording how a shell command ended.
type Format string

// The formats that a hook may have.
const (
	Claude Format = "claude"
	Gemini Format = "gemini"
)

// End reads what a hook says of a command: its result, exit status and whole output, and whether it still runs.
func (f Format) End(response gjson.Result, failed bool) agents.Tool {
	if f == Claude {
		return claudeEnd(response.Str, response, failed)
	}
	return geminiEnd(response.Str+textOf(response.Get("llmContent")), failed || response.Get("error").IsObject())
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// group is what a pattern's first group holds, or "".
func group(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func number(pattern *regexp.Regexp, text string) (n int, found bool) {
	n, err := strconv.Atoi(group(pattern, text))
	return n, err == nil
}
