package doctor

import (
	"cmp"
	"context"
	"os"
	"strings"

	"ggboss/agents/collar"
	"ggboss/app/command"
)

// CollarList lists the collars.
type CollarList struct{}

// CollarInfo is a row of collar list.
type CollarInfo struct {
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	Pane      bool   `json:"pane"`
	// Messages is set when ggboss can type into the pane.
	Messages bool `json:"messages"`
	Boss     bool `json:"boss"`
	BuiltIn  bool `json:"builtIn"`
	// File is the user's own, which may be laid over a built-in collar.
	File    string `json:"file"`
	Untried bool   `json:"untried"`
	// Hint is why the CLI cannot be launched, and Error why the collar does not load.
	Hint  string `json:"hint,omitempty"`
	Error string `json:"error,omitempty"`
}

// Collars is the result of collar list.
type Collars []CollarInfo

// Text implements Result.
func (l Collars) Text() string {
	var rows [][]string
	var faults string
	for _, c := range l {
		state := cmp.Or(command.When(c.Error != "", "broken"), command.When(c.Installed, "installed"), "not installed")
		roles := listed(command.When(c.Messages, "pane"), command.When(c.Pane && !c.Messages, "pane (no messages)"), command.When(c.Boss, "boss"))
		rows = append(rows, []string{c.Name, state, roles, listed(command.When(c.BuiltIn, "built in"), c.File, command.When(c.Untried, "untried"))})
		faults += command.When(c.Error != "", "\n"+c.Error)
	}
	return command.Columns("", rows) + faults
}

// listed joins the parts that are not empty.
func listed(parts ...string) string {
	var text string
	for _, part := range parts {
		text += command.When(part != "", ", "+part)
	}
	return strings.TrimPrefix(text, ", ")
}

// Do implements Command.
func (*CollarList) Do(_ context.Context, c *command.Call) (command.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	set, list := collar.Set{Home: c.Place.Home}, Collars{}
	for _, name := range set.Names() {
		info := CollarInfo{Name: name, BuiltIn: collar.BuiltIn(name)}
		switch cli, err := set.Get(name); {
		case err != nil:
			info.File, info.Error = set.Path(name), err.Error()
		case cli.Hidden:
			continue
		default:
			_, err := cli.Find(c.Env, self)
			if info.Installed = err == nil; err != nil {
				info.Hint = err.Error()
			}
			info.Pane, info.Messages, info.Boss = cli.Pane != nil, cli.Pane != nil && cli.Pane.Composer.Known(), cli.Headless != nil
			info.File, info.Untried = cli.Source, cli.Untried
		}
		list = append(list, info)
	}
	return list, nil
}
