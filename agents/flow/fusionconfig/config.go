// Package fusionconfig reads what a fusion run is told before it starts:
// pangloss.config.json, rosters, and who gets what of .env.
package fusionconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/flow/compose"
	"ggboss/config"
)

// FileName is the config file's name in a repository.
const FileName = "pangloss.config.json"

const (
	pathVar     = "PANGLOSS_CONFIG_PATH"
	timeoutVar  = "PANGLOSS_TIMEOUT_MINUTES"
	parallelVar = "PANGLOSS_MAX_PARALLEL_AGENTS"
)

// Config is the config file over the defaults.
type Config struct {
	// Path is the file that was read, or "".
	Path string

	MaxParallel, MaxIterations, MaxRounds, MaxRetries, MinLanes int
	// Timeout is for one model call, and LocalTimeout for one of a local lane.
	Timeout, LocalTimeout time.Duration
	// Synthesizers has lane ids, which need not be in the roster.
	Synthesizers []string

	// Conventions and SecurityAudit ask for those stages. SecurityRounds is how many may mend what the audit finds.
	Conventions, SecurityAudit bool
	SecurityRounds             int

	Manifest Manifest
	// Proposed is set if there was no manifest, so that all of it comes from the repository.
	Proposed bool
	given    written
	// Notes is what the user should be told about the file.
	Notes []string

	Presets       map[string]Preset
	Rosters       map[string][]string
	DefaultRoster string
	// Installed is the roster of that name, unless Rosters has one.
	Installed []string `json:"-"`
	// Choose, if set, finds the collar of a bare model name.
	Choose func(string) (collar.Choice, error) `json:"-"`
}

// Manifest is how a project is built and tested. An empty command is not run.
type Manifest struct {
	Setup, Build, Test, E2E, Acceptance string
	// AcceptanceDir is where the acceptance tests are written. It is set if Acceptance is.
	AcceptanceDir string
	// Subprojects are checked too, unless the tests are named.
	Subprojects []evidence.Subproject
	// Provision has files to copy into each worktree. None leads out of the repository by its name.
	Provision []string
	// Env names the variables of .env that the agents and the commands get.
	Env                  []string
	PortBase, PortOffset int
	Compose              *compose.Config
}

// Load reads the file that the flag or the environment names, or else the one in root, if there is one.
func Load(root, flagPath string, env config.Environment) (Config, error) {
	named := cmp.Or(flagPath, env.Get(pathVar))
	source, err := config.ReadFile(env.Folder(root, cmp.Or(named, FileName)))
	if named == "" && errors.Is(err, os.ErrNotExist) {
		source, err = config.File{}, nil
	}
	if err != nil {
		return Config{}, fmt.Errorf("read the run's config: %w", err)
	}
	f, given, err := decode(source, root)
	if err != nil {
		return Config{}, err
	}
	m := f.Manifest
	r := Config{
		Path: source.Path, Proposed: given.Manifest == nil, given: given, Notes: notes(source, f),
		MaxParallel: f.MaxParallel, MaxIterations: f.MaxIterations, MaxRounds: f.MaxRounds, MaxRetries: f.MaxRetries, MinLanes: f.MinLanes,
		Timeout: f.Timeout.duration(), LocalTimeout: f.LocalTimeout.duration(),
		Conventions: f.Conventions, SecurityAudit: f.SecurityAudit, SecurityRounds: f.SecurityRounds,
		Presets: f.Presets, Rosters: f.Rosters, DefaultRoster: f.DefaultRoster,
		Manifest: Manifest{
			Setup: command(m.Setup), Build: command(m.Build), Test: command(m.Test), E2E: command(m.E2E), Acceptance: command(m.Acceptance),
			PortBase: m.PortBase, PortOffset: m.PortOffset, Env: m.Env,
		},
	}
	if r.Manifest.Acceptance != "" {
		r.Manifest.AcceptanceDir = filepath.Clean(cmp.Or(m.AcceptanceDir, "acceptance"))
	}
	for _, path := range m.Provision {
		r.Manifest.Provision = append(r.Manifest.Provision, filepath.Clean(path))
	}
	if m.Compose != nil {
		r.Manifest.Compose = new(m.Compose.WithDefaults())
	}
	for _, name := range f.Synthesizers {
		if lane, err := r.lane(name); err == nil {
			name = lane.ID
		}
		r.Synthesizers = append(r.Synthesizers, name)
	}
	return r, r.override(env)
}

func command(text *string) string {
	if text == nil {
		return ""
	}
	return strings.TrimSpace(*text)
}

func (r *Config) override(env config.Environment) error {
	if text := strings.TrimSpace(env.Get(timeoutVar)); text != "" {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !minutes(n).valid() {
			return fmt.Errorf("%s is %q, and %s", timeoutVar, text, minutesRule)
		}
		r.Timeout = minutes(n).duration()
	}
	if text := strings.TrimSpace(env.Get(parallelVar)); text != "" {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return fmt.Errorf("%s is %q, and must be a whole number, at least 1", parallelVar, text)
		}
		r.MaxParallel = n
	}
	return nil
}
