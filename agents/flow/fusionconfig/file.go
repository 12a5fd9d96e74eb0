package fusionconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents/flow/compose"
	"ggboss/config"
)

// file is pangloss.config.json.
type file struct {
	Presets       map[string]Preset   `json:"agent_presets"`
	Rosters       map[string][]string `json:"rosters"`
	DefaultRoster string              `json:"default_roster"`
	Synthesizers  []string            `json:"synth_rotation"`
	Manifest      manifest            `json:"manifest"`
	MaxParallel   int                 `json:"max_parallel_agents"`
	Timeout       minutes             `json:"total_timeout_minutes"`
	LocalTimeout  minutes             `json:"local_timeout_minutes"`
	MaxIterations int                 `json:"max_code_iterations"`
	MaxRounds     int                 `json:"max_rounds"`
	MaxRetries    int                 `json:"max_retries"`
	MinLanes      int                 `json:"min_lanes"`

	Conventions    bool `json:"conventions"`
	SecurityAudit  bool `json:"security_audit"`
	SecurityRounds int  `json:"max_security_rounds"`
}

// manifest has pointers so that null can take a proposed command away.
type manifest struct {
	Setup      *string         `json:"setup,omitempty"`
	Build      *string         `json:"build,omitempty"`
	Test       *string         `json:"test,omitempty"`
	E2E        *string         `json:"e2e,omitempty"`
	Acceptance *string         `json:"acceptanceCmd,omitempty"`
	Provision  []string        `json:"provision,omitempty"`
	Env        []string        `json:"env,omitempty"`
	PortBase   int             `json:"portBase"`
	PortOffset int             `json:"portOffset"`
	Compose    *compose.Config `json:"compose,omitempty"`

	AcceptanceDir string `json:"acceptanceDir,omitempty"`
	// Start has no effect, and had none in Pangloss.
	Start string `json:"start,omitempty"`
}

type minutes float64

const minutesRule = "must be a number of minutes, above 0 and at most 525600"

func (m minutes) valid() bool             { return m > 0 && m <= 365*24*60 }
func (m minutes) duration() time.Duration { return time.Duration(float64(m) * float64(time.Minute)) }

// written tells what a file has itself, apart from the defaults.
type written struct {
	Manifest map[string]json.RawMessage `json:"manifest"`
}

func decode(source config.File, root string) (file, written, error) {
	var given written
	f := defaults(root)
	// Decoded apart from the built-in ones, which a null would otherwise wipe out.
	presets, rosters := f.Presets, f.Rosters
	f.Presets, f.Rosters = nil, nil
	if err := source.DecodeJSON(&f, &given); err != nil {
		return f, given, err
	}
	maps.Copy(presets, f.Presets)
	maps.Copy(rosters, f.Rosters)
	f.Presets, f.Rosters = presets, rosters
	if key, problem := f.check(); key != nil {
		return f, given, fmt.Errorf("%s: %s %s", place(source, key), strings.Join(key, "."), problem)
	}
	return f, given, nil
}

// check returns the first key whose value cannot work, and what is wrong with it.
func (f file) check() (key []string, problem string) {
	m := f.Manifest
	for _, rule := range []struct {
		key, problem string
		holds        bool
	}{
		{"max_parallel_agents", "must be at least 1", f.MaxParallel >= 1},
		{"max_code_iterations", "must be at least 1", f.MaxIterations >= 1},
		{"max_rounds", "must be at least 1", f.MaxRounds >= 1},
		{"max_security_rounds", "cannot be negative", f.SecurityRounds >= 0},
		{"manifest.acceptanceDir", "must be a relative path inside the repository, and outside .git", m.AcceptanceDir == "" || isInside(m.AcceptanceDir)},
		{"max_retries", "cannot be negative", f.MaxRetries >= 0},
		{"min_lanes", fmt.Sprintf("must be from 1 to %d", maxLanes), f.MinLanes >= 1 && f.MinLanes <= maxLanes},
		{"total_timeout_minutes", minutesRule, f.Timeout.valid()},
		{"local_timeout_minutes", minutesRule, f.LocalTimeout.valid()},
		{"default_roster", "must name a roster, or be a comma list of agents", f.hasDefaultRoster()},
		{"manifest.portBase", "must be a port, from 1 to 65535", m.PortBase >= 1 && m.PortBase <= 65535},
		{"manifest.portOffset", "must be from 0 to 4000", m.PortOffset >= 0 && m.PortOffset <= 4000},
	} {
		if !rule.holds {
			return strings.Split(rule.key, "."), rule.problem
		}
	}
	for _, path := range m.Provision {
		if !isInside(path) {
			return []string{"manifest", "provision"}, fmt.Sprintf("has %q; give a relative path inside the repository, and outside .git", path)
		}
	}
	if m.Compose != nil {
		if key, err := m.Compose.Check(); err != nil {
			return []string{"manifest", "compose", key}, err.Error()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Presets)) {
		if key, problem := f.Presets[name].check(); key != "" {
			return []string{"agent_presets", name, key}, problem
		}
	}
	return nil, ""
}

func (f file) hasDefaultRoster() bool {
	_, named := config.Spelled(maps.Keys(f.Rosters), f.DefaultRoster)
	return named || config.Word(f.DefaultRoster) == Installed || strings.Contains(f.DefaultRoster, ",")
}

// place names the line of a key, or of the nearest object around it if the key is missing.
func place(source config.File, key []string) string {
	for ; len(key) > 0; key = key[:len(key)-1] {
		if line := source.JSONLine(key...); line > 0 {
			return fmt.Sprintf("%s line %d", source.Path, line)
		}
	}
	return source.Path
}

// DefaultFile is the text of a config file that changes nothing, with the commands proposed for root.
func DefaultFile(root string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(defaults(root))
	return text.Bytes(), err
}

func isInside(path string) bool {
	top, _, _ := strings.Cut(filepath.Clean(path), "/")
	return filepath.IsLocal(path) && top != "." && !strings.EqualFold(top, ".git")
}
