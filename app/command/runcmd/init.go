package runcmd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/app/command"
)

// Init writes a repository's settings file.
type Init struct {
	Force bool `short:"f" help:"Replace the file if it exists."`
}

// Do implements Command.
func (i *Init) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	root := cmp.Or(c.RepoTop(ctx), c.Dir)
	path := gitgang.SettingsPath(root)
	if _, err := os.Lstat(path); err == nil && !i.Force {
		return nil, agents.Refuse("%s exists; edit it, or replace it with --force", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := (git.Repo{Dir: root, Env: c.Env}).Exclude(ctx, filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(path, []byte(gitgang.Scaffold), 0o644, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return nil, err
	}
	return Written{path, true}, nil
}
