// Package scripted is an agent CLI with no model behind it. It has a composer,
// dialogs, hooks and an MCP client, so the demo and the tests go through the same
// code as a real CLI. A prompt scripts its own answer: <<sh:ls>><<say:done>>.
package scripted

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Action is what a step does.
type Action string

// The actions.
const (
	Say   Action = "say"   // answer with the text; \n is a line break
	Quote Action = "quote" // answer with the text of a file
	Think Action = "think" // think it
	Shell Action = "sh"    // run a command
	Ask   Action = "ask"   // ask permission for a command, and run it if given
	Write Action = "write" // write a file: its path, a space, its text
	Tool  Action = "tool"  // call a tool: its name, a space, JSON
	Slow  Action = "slow"  // stream for that many seconds
	Hang  Action = "hang"  // show nothing until a file of that name exists
	Fail  Action = "fail"  // fail the turn
	Usage Action = "usage" // report that many tokens in use
)

// Step is one directive.
type Step struct {
	Action Action
	Text   string
}

// Duration reads the text as seconds.
func (s Step) Duration() time.Duration {
	seconds, _ := strconv.ParseFloat(s.Text, 64)
	return time.Duration(seconds * float64(time.Second))
}

// Call splits a tool step. [[ and ]] in its JSON become << and >>, so that a
// script can carry another.
func (s Step) Call() (name, arguments string) {
	name, arguments, _ = strings.Cut(s.Text, " ")
	if arguments == "" {
		return name, "{}"
	}
	return name, nested().ReplaceAllString(arguments, "<<$1>>")
}

var (
	directive = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<<([a-z]+):(.*?)>>`) })
	nested    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\[\[([a-z]+:.*?)\]\]`) })
)

// Parse returns the directives in a prompt.
func Parse(prompt string) []Step {
	var steps []Step
	for _, match := range directive().FindAllStringSubmatch(prompt, -1) {
		step := Step{Action(match[1]), match[2]}
		if step.Action == Say || step.Action == Write {
			step.Text = strings.ReplaceAll(step.Text, `\n`, "\n")
		}
		if step.Action == Quote {
			text, _ := os.ReadFile(step.Text) // a missing file is an empty answer
			step = Step{Say, string(text)}
		}
		steps = append(steps, step)
	}
	return steps
}

// ForModel returns the script for a role whose prompts ggboss writes, or else the prompt.
// dir/MODEL.script has sections, each under a line "@@ TEXT"; the first whose text is in
// the prompt holds. A $ before the text makes it hold only once.
func ForModel(dir, model, prompt string) string {
	path := filepath.Join(dir, filepath.Base(model)+".script")
	text, err := os.ReadFile(path)
	if dir == "" || err != nil {
		return prompt
	}
	for i, section := range strings.Split("\n"+string(text), "\n@@ ")[1:] {
		marker, script, _ := strings.Cut(section, "\n")
		marker, once := strings.CutPrefix(marker, "$")
		if strings.Contains(prompt, marker) && (!once || os.Mkdir(fmt.Sprint(path, ".used", i), 0o700) == nil) {
			return script
		}
	}
	return ""
}
