package collar

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/config"
)

const listTimeout = 15 * time.Second

// Choice is a model as people write it: [TOOL:]MODEL[@EFFORT].
type Choice struct {
	Collar, Model, Effort string
}

func (c Choice) String() string {
	text := strings.Trim(c.Collar+":"+c.Model, ":")
	if c.Effort != "" {
		text += "@" + c.Effort
	}
	return text
}

// Choose reads a model. Collar is empty in the result if nothing in the text
// tells which CLI is meant.
func (s Set) Choose(text string) (Choice, error) {
	var choice Choice
	text = strings.TrimSpace(text)
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		text, choice.Effort = text[:at], config.Word(text[at+1:])
	}
	tool, model, hasTool := strings.Cut(text, ":")
	model = strings.TrimSpace(model)
	if strings.HasPrefix(text, "-") || strings.HasPrefix(model, "-") { // a CLI could take it for a flag
		return choice, agents.Refuse("%q is not a model; write [TOOL:]MODEL[@EFFORT]", text)
	}
	if text == "" {
		return choice, nil
	}
	c, err := s.Get(tool)
	if err == nil {
		choice.Collar, choice.Model = c.Name, model
	}
	if _, isCollar := s.named(tool); err == nil || hasTool || isCollar {
		return choice, err
	}
	choice.Model = text
	all, _ := s.All()
	if i := slices.IndexFunc(all, func(c *Collar) bool { return c.Models.Family.Matches(text) }); i >= 0 {
		choice.Collar = all[i].Name
	} else if i := slices.IndexFunc(all, func(c *Collar) bool { return isSlipOf(config.Word(text), c.Name) }); i >= 0 {
		return Choice{}, agents.Refuse("there is no CLI %q; did you mean %s? For a model of that name, write TOOL:%s", text, all[i].Name, text)
	}
	return choice, nil
}

// isSlipOf reports whether a word is a name with one letter wrong, missing, added or out of turn. Short names and versions are too alike to tell.
func isSlipOf(word, name string) bool {
	const shortest = 5
	if len(name) < shortest || strings.ContainsAny(word, "0123456789") {
		return false
	}
	for word != "" && name != "" && word[0] == name[0] {
		word, name = word[1:], name[1:]
	}
	for word != "" && name != "" && word[len(word)-1] == name[len(name)-1] {
		word, name = word[:len(word)-1], name[:len(name)-1]
	}
	return max(len(word), len(name)) == 1 || len(word) == 2 && name == word[1:]+word[:1]
}

// Find returns the CLI's path, or why it cannot be launched.
func (c *Collar) Find(env config.Environment, self string) (string, error) {
	path, err := env.LookPath(variables{"self": self}.expand(c.Program, env), "/")
	if err != nil && c.Install != "" {
		return "", fmt.Errorf("%s is not installed; run %s", c.Program, c.Install)
	}
	for _, name := range c.Needs {
		if err == nil && env.Get(name) == "" {
			err = fmt.Errorf("%s needs a key; set %s", c.Name, name)
		}
	}
	return path, err
}

// Installed returns the collars that can be launched, in order of preference:
// the untried ones last.
func (s Set) Installed(env config.Environment) []*Collar {
	var tried, untried []*Collar
	all, _ := s.All()
	for _, c := range all {
		switch _, err := c.Find(env, ""); {
		case err != nil || c.Hidden:
		case c.Untried:
			untried = append(untried, c)
		default:
			tried = append(tried, c)
		}
	}
	return append(tried, untried...)
}

// ListModels asks the CLI which models it has, and adds those that the collar knows.
func (c *Collar) ListModels(ctx context.Context, env config.Environment, self string) ([]string, error) {
	program, err := c.Find(env, self)
	if err != nil {
		return nil, err
	}
	var models []string
	if len(c.Models.List) > 0 {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, c.Models.List...)
		cmd.Env, cmd.Dir, cmd.Stdin, cmd.WaitDelay = env.Without(c.Unset...), "/", strings.NewReader(c.Models.Input+"\n"), time.Second
		output, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("ask %s for its models: %w", c.Name, err)
		}
		gjson.ForEachLine(string(output), func(value gjson.Result) bool {
			for _, name := range value.Get(c.Models.Path).Array() {
				models = append(models, name.String())
			}
			return true
		})
	}
	var unique []string
	for _, name := range slices.Concat(models, c.Models.Known, []string{c.Models.Boss, c.Models.Worker}) {
		if name != "" && !slices.Contains(unique, name) {
			unique = append(unique, name)
		}
	}
	return unique, nil
}
