package command

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/config"
)

func (c *Call) asGang() bool { return c.Env.Get(config.AliasVar) == config.GangAlias }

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
func (a *Alias) Do(_ context.Context, c *Call) (Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir := c.Env.Folder(c.Dir, a.Dir)
	link := filepath.Join(dir, config.GangAlias)
	target, _ := os.Readlink(link)
	if _, err := os.Lstat(link); err == nil && target != self && filepath.Base(target) != "ggboss" {
		return nil, agents.Refuse("%s is another program; remove it, or choose another folder", link)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if err := renameio.Symlink(self, link); err != nil {
		return nil, err
	}
	return Links{link}, nil
}
