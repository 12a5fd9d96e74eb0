package runcmd

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/flow/dotenv"
	"ggboss/agents/flow/fusionconfig"
	"ggboss/agents/git"
	"ggboss/app/command"
	"ggboss/config"
)

// Checkout is the top of the caller's repository, or their folder outside one.
func Checkout(ctx context.Context, c *command.Call) string {
	root, _ := git.Repo{Dir: c.Dir, Env: c.Env}.Root(ctx)
	return cmp.Or(root, c.Dir)
}

// Agents lists the presets and rosters of a run.
type Agents struct {
	Config string `short:"c" placeholder:"FILE" help:"The config file. The default is the repository's pangloss.config.json."`
}

// PresetInfo is a preset in the result of agents.
type PresetInfo struct {
	Name  string `json:"name"`
	Tool  string `json:"tool"`
	Model string `json:"model"`
	Label string `json:"label,omitempty"`
	Local bool   `json:"local"`
}

// Catalog is the result of agents.
type Catalog struct {
	Presets       []PresetInfo        `json:"presets"`
	Rosters       map[string][]string `json:"rosters"`
	DefaultRoster string              `json:"defaultRoster"`
	Config        string              `json:"config,omitempty"`
	Notes         []string            `json:"notes,omitempty"`
}

// Text implements Result.
func (l Catalog) Text() string {
	var rosters, presets [][]string
	for _, name := range slices.Sorted(maps.Keys(l.Rosters)) {
		rosters = append(rosters, []string{name, strings.Join(l.Rosters[name], ", ")})
	}
	for _, p := range l.Presets {
		presets = append(presets, []string{p.Name, strings.TrimSuffix(p.Tool+":"+p.Model, ":"), p.Label})
	}
	return "Rosters (the default is " + l.DefaultRoster + "):\n" + command.Columns("  ", rosters) + "\nPresets:\n" + command.Columns("  ", presets) + "\n" + strings.Join(l.Notes, "\n")
}

// Do implements Command.
func (a *Agents) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	root := Checkout(ctx, c)
	r, err := LoadFusionConfig(c, root, a.Config)
	if err != nil {
		return nil, err
	}
	share, err := r.Manifest.ShareAt(root, c.Env, collar.Set{Home: c.Place.Home})
	if err != nil {
		return nil, err
	}
	list := Catalog{Rosters: r.AllRosters(), DefaultRoster: r.DefaultRoster, Config: r.Path, Notes: append(r.Notes, share.Notes...)}
	for _, name := range slices.Sorted(maps.Keys(r.Presets)) {
		lane := r.Presets[name].Lane(name)
		list.Presets = append(list.Presets, PresetInfo{name, lane.Model.Collar, lane.Model.Model, r.Presets[name].Label, lane.Local})
	}
	return list, nil
}

// Written is the result of a command that writes one file.
type Written struct {
	Path    string `json:"path"`
	Written bool   `json:"written"`
}

// Text implements Result.
func (w Written) Text() string {
	if w.Written {
		return "Wrote " + w.Path + "."
	}
	return w.Path + " exists, and is left as it is."
}

// Setup writes .env.
type Setup struct {
	Output string `short:"o" placeholder:"FILE" help:"Where to write. The default is the repository's .env."`
}

// Do implements Command.
func (s *Setup) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	root := Checkout(ctx, c)
	example, err := config.ReadFile(filepath.Join(root, ".env.example"))
	if errors.Is(err, os.ErrNotExist) {
		example.Text = []byte(dotenv.Template)
	} else if err != nil {
		return nil, err
	}
	path := c.Env.Folder(c.Dir, cmp.Or(s.Output, filepath.Join(root, ".env")))
	if err := create(path, example.Text, 0o600); errors.Is(err, os.ErrExist) {
		return Written{path, false}, nil
	} else if err != nil {
		return nil, err
	}
	return wrote(ctx, c, path)
}

// RunConfig writes pangloss.config.json.
type RunConfig struct {
	Output string `short:"o" placeholder:"FILE" help:"Where to write. The default is the repository's pangloss.config.json."`
	Force  bool   `help:"Replace the file if it exists."`
}

// Do implements Command.
func (r *RunConfig) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	root := Checkout(ctx, c)
	text, err := fusionconfig.DefaultFile(root)
	if err != nil {
		return nil, err
	}
	path := c.Env.Folder(c.Dir, cmp.Or(r.Output, filepath.Join(root, fusionconfig.FileName)))
	err = create(path, text, 0o644)
	switch exists := errors.Is(err, os.ErrExist); {
	case exists && !r.Force:
		return nil, agents.Refuse("%s exists; pass --force to replace it", path)
	case exists:
		err = renameio.WriteFile(path, text, 0o644, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err != nil {
		return nil, err
	}
	return wrote(ctx, c, path)
}

// wrote keeps a new file out of git status.
func wrote(ctx context.Context, c *command.Call, path string) (command.Result, error) {
	return Written{path, true}, git.Repo{Dir: filepath.Dir(path), Env: c.Env}.Exclude(ctx, path)
}

// create writes a file only if nothing has its name, not even a dangling link.
func create(path string, text []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
