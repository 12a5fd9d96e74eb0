package config

import (
	"maps"
	"slices"
	"strings"
)

// VerifyOf returns the check that the user has written for a project, or "".
func (c Config) VerifyOf(project string) string { return commandOf(c.Verify, project) }

// SetupOf returns the setup that the user has written for a project, or "".
func (c Config) SetupOf(project string) string { return commandOf(c.Setup, project) }

func commandOf(commands map[string]string, project string) string {
	if name, found := Spelled(maps.Keys(commands), project); found {
		return strings.TrimSpace(commands[name])
	}
	return ""
}

// StrayNames lists the names under [verify] or [setup] that serve none of some projects.
func StrayNames(commands map[string]string, projects []string) []string {
	stray := slices.Sorted(maps.Keys(commands))
	for _, project := range projects {
		if used, found := Spelled(maps.Keys(commands), project); found {
			stray = slices.DeleteFunc(stray, func(name string) bool { return name == used })
		}
	}
	return stray
}
