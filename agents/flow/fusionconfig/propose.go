package fusionconfig

import (
	"maps"

	"ggboss/agents/evidence"
	"ggboss/config"
)

// proposal is the commands that a repository's files suggest.
type proposal struct{ setup, build, test string }

func propose(root string) proposal {
	found := evidence.FindChecksIn(root)
	return proposal{found.Setup, found.Build, found.Test}
}

func (p proposal) manifest() manifest {
	optional := func(command string) *string {
		if command == "" {
			return nil
		}
		return &command
	}
	return manifest{Setup: optional(p.setup), Build: optional(p.build), Test: optional(p.test)}
}

// TakeChecks puts a run's own checks in place of those that were proposed from the folder. What the file names stays.
func (r *Config) TakeChecks(found evidence.Checks) {
	isOpen := func(key string) bool {
		_, given := config.Spelled(maps.Keys(r.given.Manifest), key)
		return !given
	}
	m := &r.Manifest
	if isOpen("setup") {
		m.Setup = found.Setup
	}
	if isOpen("build") {
		m.Build = found.Build
	}
	if isOpen("test") {
		m.Test, m.Subprojects = found.Test, found.Subprojects
	}
}

// Checks is the manifest for the judge.
func (m Manifest) Checks() evidence.Checks {
	return evidence.Checks{Setup: m.Setup, Build: m.Build, Test: m.Test, More: []string{m.E2E, m.Acceptance}, Subprojects: m.Subprojects}
}
