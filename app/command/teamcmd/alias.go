package teamcmd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/config"
)

// Inherit returns the environment that an agent was hitched with, under the name
// that its own call was made by.
func Inherit(hitched, called config.Environment) config.Environment {
	return hitched.With(config.AliasVar, called.Get(config.AliasVar))
}

// Alias links the binary under its other names.
type Alias struct {
	Dir string `arg:"" help:"A folder on your PATH."`
}

// Links is the result of alias.
type Links []string

// Text implements Result.
func (l Links) Text() string { return strings.Join(l, "\n") }

// Do implements Command.
func (a *Alias) Do(_ context.Context, c *command.Call) (command.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir := c.Env.Folder(c.Dir, a.Dir)
	var links Links
	for _, name := range []string{config.GGAlias, config.GitGangAlias, config.GangAlias, config.PanglossAlias} {
		link := filepath.Join(dir, name)
		target, _ := os.Readlink(link)
		if _, err := os.Lstat(link); err == nil && target != self && filepath.Base(target) != "ggboss" {
			return nil, agents.Refuse("%s is another program; remove it, or choose another folder", link)
		}
		links = append(links, link)
	}
	err = os.MkdirAll(dir, 0o755)
	for _, link := range links {
		err = cmp.Or(err, renameio.Symlink(self, link))
	}
	if err != nil {
		return nil, err
	}
	return links, nil
}

// Translate turns a command line of gg or pangloss into ggboss's own.
func Translate(table command.Table, name string, args []string) []string {
	row, rest, unknown := table.Find(args, command.Shell)
	bare := unknown == nil && row.Name == ""
	asksHelp := slices.Contains(args, "--help") || slices.Contains(args, "-h")
	has := func(flags ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return slices.Contains(flags, flag)
		})
	}
	isAlias := slices.Contains([]string{config.GGAlias, config.GangAlias, config.PanglossAlias}, name)
	switch {
	case isAlias && (bare && asksHelp || slices.Equal(args, []string{"help"})):
		return []string{"help", "--as", name}
	case name == config.PanglossAlias && row.Name == "config":
		return append([]string{"run-config"}, rest...)
	case name == config.PanglossAlias && bare:
		return append([]string{"run"}, args...)
	case name != config.GGAlias || unknown == nil && !bare || asksHelp:
		return args
	case has("-i", "--interactive"):
		return append([]string{"panel"}, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-i" || arg == "--interactive" })...)
	case has("--coder", "--review-interval", "--max-interventions") || bare && len(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" })) == 0:
		return append([]string{"pair"}, args...)
	}
	// A single word is a mistyped command, not a task.
	invocation, err := table.Parse(append([]string{"oneshot"}, args...), command.Shell)
	if oneshot, _ := cmp.Or(invocation, &command.Invocation{}).Command.(*runcmd.Oneshot); err == nil && oneshot != nil && (oneshot.Task != "" || len(oneshot.Words) == 1 && len(strings.Fields(oneshot.Words[0])) > 1) {
		return append([]string{"oneshot"}, args...)
	} else if bare && (err != nil || len(oneshot.Words) == 0) {
		return append([]string{"panel"}, args...)
	} else if bare {
		return oneshot.Words[:1]
	}
	return args
}
