package collar

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/config"
)

// Skipping is what is known of how a CLI comes to skip its permission prompts.
type Skipping struct {
	// Always is set for a CLI that has no permission prompts.
	Always bool `toml:"always"`
	// Args matches arguments, joined by spaces, that make it skip them.
	Args Pattern `toml:"args"`
	// Setting matches the user's own File if that makes it skip them. The file is in the account's folder, or else in Folder.
	Setting Pattern `toml:"setting"`
	// Asking is the opposite, for a CLI that skips them unless the file says otherwise.
	Asking Pattern `toml:"asking"`
	File   string  `toml:"file"`
	Folder string  `toml:"folder"`
	// RootNeeds are NAME=VALUE settings, of which the CLI wants one before it lets root skip them.
	RootNeeds []string `toml:"root_needs"`
}

// SkipsWithoutYolo reports whether an agent would ask for no permission whatever its Yolo says,
// because of its CLI, its collar's arguments or its own.
func (c *Collar) SkipsWithoutYolo(spec agents.Spec) bool {
	args := slices.Concat(c.Extra, spec.Args)
	if c.RunsHeadless(spec) && c.Exec != nil {
		args = slices.Concat(args, c.Exec.Args, c.Exec.Write, c.Exec.Asking.Args)
	} else if c.Pane != nil && spec.Kind != agents.BossKind {
		args = append(args, c.Pane.Args...)
	}
	return c.Skipping.Always || c.Skipping.Args.Matches(strings.Join(args, " "))
}

// SkipsBySettings reports whether the user's own settings leave the CLI no permission prompts.
func (c *Collar) SkipsBySettings(env config.Environment) bool {
	if c.Skipping.File == "" {
		return false
	}
	folder := env.Folder("/", cmp.Or(env.Get(c.Account), c.Skipping.Folder))
	var text string
	paths, _ := fs.Glob(os.DirFS(folder), c.Skipping.File)
	for _, path := range paths {
		file, _ := config.ReadFile(filepath.Join(folder, path)) // the CLI could not read it either
		text += string(file.Text)
	}
	return c.Skipping.Setting.Matches(text) || c.Skipping.Asking.Regexp != nil && !c.Skipping.Asking.Matches(text)
}

// IsScripted reports whether the CLI is ggboss's own stand-in, which has no permissions to work within.
func (c *Collar) IsScripted() bool { return c.Program == "{self}" }

// CheckYolo says why the CLI would refuse to skip its permission prompts.
func (c *Collar) CheckYolo(env config.Environment) error {
	isSet := func(setting string) bool {
		name, value, _ := strings.Cut(setting, "=")
		return env.Get(name) == value || c.Env[name] == value
	}
	needs := c.Skipping.RootNeeds
	if os.Getuid() != 0 || len(needs) == 0 || slices.ContainsFunc(needs, isSet) {
		return nil
	}
	return RootRefusal{c.Name, needs[0]}
}

// RootRefusal is the error for a CLI that does not let root skip its prompts without a setting.
type RootRefusal struct{ CLI, Setting string }

// Cause says what is wrong.
func (r RootRefusal) Cause() string { return r.CLI + " will not skip its permission prompts for root" }

// WayOut says what to do.
func (r RootRefusal) WayOut() string {
	return fmt.Sprintf("run as another user, keep the prompts with --no-yolo, or set %s if this machine is a sandbox", r.Setting)
}

func (r RootRefusal) Error() string { return r.Cause() + "; " + r.WayOut() }
