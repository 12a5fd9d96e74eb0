package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Environment is a list of NAME=VALUE. A server outlives the shell that started
// it, so programs are launched with their caller's environment, not its own.
type Environment []string

// Get returns a variable's value, or "".
func (e Environment) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Names lists the variables.
func (e Environment) Names() (names []string) {
	for _, entry := range e {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

// Without returns a copy that lacks the names. NAME=VALUE removes only that value.
func (e Environment) Without(names ...string) Environment {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name) || slices.Contains(names, entry)
	})
}

// With returns a copy in which name has the value.
func (e Environment) With(name, value string) Environment {
	return append(e.Without(name), name+"="+value)
}

// LookPath finds a program as a shell with this environment, in dir, would.
func (e Environment) LookPath(program, dir string) (string, error) {
	folders := filepath.SplitList(e.Get("PATH"))
	if strings.Contains(program, "/") {
		folders = []string{"."}
	}
	for _, folder := range folders {
		path := Resolve(Resolve(dir, folder), program)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	if strings.Contains(program, "/") {
		return "", fmt.Errorf("%s is not a program that can be run", program)
	}
	return "", fmt.Errorf("%s is not on the PATH", program)
}

// Shell is the user's shell.
func (e Environment) Shell() string { return cmp.Or(e.Get("SHELL"), "/bin/sh") }

// Folder makes a path that a user wrote absolute, with ~ as their home.
func (e Environment) Folder(base, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(e.Get("HOME"), path[1:])
	}
	return Resolve(base, path)
}

// Resolve makes path absolute, starting from dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Editor is the user's, as a shell would run it.
func (e Environment) Editor() string { return cmp.Or(e.Get("VISUAL"), e.Get("EDITOR"), "vi") }

// Editing is the command that opens a file in it.
func (e Environment) Editing(path string) []string {
	return []string{"/bin/sh", "-c", e.Editor() + ` "$1"`, "sh", path}
}

const (
	// ShimsFolder is where a team keeps the scripts that stand in for the CLIs in its shells.
	ShimsFolder = "cli-shims"
	// TypedCommand is what those scripts run.
	TypedCommand = "typed"
)

// WithoutShims takes every team's off the PATH.
func (e Environment) WithoutShims() Environment {
	folders := slices.DeleteFunc(filepath.SplitList(e.Get("PATH")), func(folder string) bool { return filepath.Base(folder) == ShimsFolder })
	return e.With("PATH", strings.Join(folders, ":"))
}
