package recipe

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/config"
)

// proposal is the commands that a repository's files suggest. End-to-end tests are
// never proposed: they tend to need services and browsers that only the user knows of.
type proposal struct{ setup, build, test string }

func (p proposal) manifest() manifest {
	optional := func(command string) *string {
		if command == "" {
			return nil
		}
		return &command
	}
	return manifest{Setup: optional(p.setup), Build: optional(p.build), Test: optional(p.test)}
}

type folder string

func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(string(f), name))
		return err == nil
	})
}

// read gives no text for a file that cannot be read, which then suggests nothing.
func (f folder) read(name string) config.File {
	file, _ := config.ReadFile(filepath.Join(string(f), name))
	return file
}

// propose takes the first kind of project that has tests, or else the first that has anything.
func propose(root string) (first proposal) {
	f := folder(root)
	for _, p := range []proposal{f.golang(), f.cargo(), f.node(), f.python(), f.makefile()} {
		if p.test != "" {
			return p
		}
		first = cmp.Or(first, p)
	}
	return first
}

func (f folder) golang() proposal {
	if !f.has("go.mod") {
		return proposal{}
	}
	// Without -o, a module with one main package would leave its binary in the lane's diff.
	return proposal{build: "go build -o /dev/null ./...", test: "go test ./..."}
}

func (f folder) cargo() proposal {
	if !f.has("Cargo.toml") {
		return proposal{}
	}
	return proposal{build: "cargo build", test: "cargo test"}
}

func (f folder) node() (p proposal) {
	var pkg struct {
		PackageManager string
		Scripts        struct{ Build, Test string }
	}
	if !f.has("package.json") || f.read("package.json").DecodeJSON(&pkg) != nil {
		return p
	}
	tool, _, _ := strings.Cut(pkg.PackageManager, "@")
	switch {
	case f.has("pnpm-lock.yaml"):
		tool, p.setup = "pnpm", "pnpm install --frozen-lockfile"
	case f.has("yarn.lock") && f.has(".yarnrc.yml"):
		tool, p.setup = "yarn", "yarn install --immutable"
	case f.has("yarn.lock"):
		tool, p.setup = "yarn", "yarn install --frozen-lockfile"
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		tool, p.setup = "npm", "npm ci"
	case tool == "pnpm" || tool == "yarn":
		p.setup = tool + " install"
	default:
		tool, p.setup = "npm", "npm install --no-package-lock"
	}
	if pkg.Scripts.Build != "" {
		p.build = tool + " run build"
	}
	// npm init writes a test script that only fails.
	if pkg.Scripts.Test != "" && !strings.Contains(pkg.Scripts.Test, "no test specified") {
		p.test = tool + " test"
	}
	return p
}

func (f folder) python() (p proposal) {
	settings := []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "requirements.txt", "requirements-dev.txt"}
	tests, _ := filepath.Glob(filepath.Join(string(f), "tests", "test*.py"))
	top, _ := filepath.Glob(filepath.Join(string(f), "test_*.py"))
	if !f.has(settings...) && len(tests)+len(top) == 0 {
		return p
	}
	python := "python3"
	switch {
	case f.has("uv.lock"):
		p.setup, python = "uv sync --frozen", "uv run python"
	case f.has("poetry.lock"):
		p.setup, python = "poetry install", "poetry run python"
	}
	mentions := func(word string) func(string) bool {
		return func(path string) bool {
			file, _ := config.ReadFile(config.Resolve(string(f), path))
			return strings.Contains(string(file.Text), word)
		}
	}
	pytest := f.has("pytest.ini", "conftest.py", "tests/conftest.py") || slices.ContainsFunc(settings, mentions("pytest"))
	switch {
	case !pytest && slices.ContainsFunc(tests, mentions("unittest")):
		p.test = python + " -m unittest discover -s tests"
	case !pytest && slices.ContainsFunc(top, mentions("unittest")):
		p.test = python + " -m unittest"
	case pytest || len(tests)+len(top) > 0 || f.has("tests"):
		p.test = python + " -m pytest"
	}
	return p
}

func (f folder) makefile() (p proposal) {
	var targets []string
	for line := range strings.Lines(string(slices.Concat(f.read("GNUmakefile").Text, f.read("makefile").Text, f.read("Makefile").Text))) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && !strings.ContainsAny(names, "\t#=") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	first := func(names ...string) string {
		for _, name := range names {
			if slices.Contains(targets, name) {
				return "make " + name
			}
		}
		return ""
	}
	return proposal{build: first("build", "all"), test: first("test", "check")}
}
