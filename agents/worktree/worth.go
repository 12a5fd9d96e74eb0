package worktree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// worth says what a file is to the user, where no commit holds it.
type worth int

const (
	// work is whatever somebody may have written.
	work worth = iota
	// secret is work that no commit may hold.
	secret
	// output is probably made by a build. It is saved as far as it is small.
	output
	// installed is a dependency, a cache or a note of ggboss's. It is never saved, and never committed.
	installed
)

// installedFolders hold nothing else, wherever they are.
func installedFolders() []string {
	return []string{
		"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
		"__pycache__", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform", ".dart_tool",
		".pangloss", ".gitgang",
	}
}

// installedBeside names the folders that hold dependencies where a file beside them says so, and git ignores them.
func installedBeside() map[string][]string {
	return map[string][]string{
		"vendor": {"composer.json", "Gemfile", "go.mod"}, "deps": {"mix.exs"}, "_build": {"mix.exs", "dune-project"},
		"Pods": {"Podfile"}, ".yarn": {"yarn.lock"}, ".build": {"Package.swift"},
	}
}

func outputFolders() []string {
	return []string{"build", "dist", "out", "target", "bin", "obj", "coverage", "htmlcov", ".cache", "DerivedData"}
}

// appraiser tells the worth of the files in one folder. It remembers what it has found of each subfolder.
type appraiser struct {
	top     string
	ignored bool
	folders map[string]worth
}

func newAppraiser(top string, ignored bool) appraiser {
	return appraiser{top: top, ignored: ignored, folders: map[string]worth{".": work}}
}

// of takes a path from the top. A folder's ends in a slash.
func (a appraiser) of(name string) worth {
	if folder := a.ofFolder(path.Dir(name)); folder != work {
		return folder
	}
	base := path.Base(name)
	switch {
	case base == ".DS_Store" || base == "node_modules":
		return installed
	case isSecret(base):
		return secret
	case a.ignored && slices.Contains([]string{".o", ".a", ".so", ".pyc", ".class", ".log", ".tsbuildinfo"}, path.Ext(base)):
		return output
	}
	return work
}

// isSecret also knows the copies that an editor or sed leaves.
func isSecret(base string) bool {
	for _, ending := range []string{"~", ".bak", ".backup", ".orig", ".old", ".save", ".tmp"} {
		base = strings.TrimSuffix(base, ending)
	}
	return base == ".env" || strings.HasPrefix(base, ".env.") && strings.HasSuffix(base, ".local")
}

func (a appraiser) ofFolder(name string) worth {
	found, known := a.folders[name]
	if !known {
		found = max(a.ofFolder(path.Dir(name)), a.ofOwnName(name))
		a.folders[name] = found
	}
	return found
}

func (a appraiser) ofOwnName(name string) worth {
	dir, base := filepath.Join(a.top, name), path.Base(name)
	isBeside := func(mark string) bool { return exists(filepath.Join(filepath.Dir(dir), mark)) }
	switch {
	case slices.Contains(installedFolders(), base) || strings.HasSuffix(base, ".egg-info"):
		return installed
	case exists(filepath.Join(dir, "CACHEDIR.TAG")) || exists(filepath.Join(dir, "pyvenv.cfg")):
		return installed
	case a.ignored && slices.ContainsFunc(installedBeside()[base], isBeside):
		return installed
	case a.ignored && slices.Contains(outputFolders(), base):
		return output
	}
	return work
}
