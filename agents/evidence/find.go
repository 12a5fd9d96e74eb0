package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"ggboss/agents/git"
)

// Checks is how a project is checked. An empty command is not run.
type Checks struct {
	// Setup prepares a new worktree.
	Setup string `json:"setup,omitempty"`
	Build string `json:"build,omitempty"`
	Test  string `json:"test,omitempty"`
	// More run after Test, and are held to the same rules.
	More        []string     `json:"more,omitempty"`
	Subprojects []Subproject `json:"subprojects,omitempty"`
	// Dir is where they run, by path from the repository's top. If it is empty, they run in the project's folder.
	Dir string `json:"dir,omitempty"`
}

// Given returns the checks that the user has written, which replace any that would be found.
func Given(commands ...string) Checks {
	if len(commands) == 0 {
		return Checks{}
	}
	return Checks{Test: commands[0], More: commands[1:]}
}

// Commands lists the checks in the order that they run, without the setup.
func (c Checks) Commands() []string {
	all := slices.Concat([]string{c.Build, c.Test}, c.More)
	for _, p := range c.Subprojects {
		all = append(all, p.Test)
	}
	return withoutBlanks(all)
}

func (c Checks) setups() []string {
	all := []string{c.Setup}
	for _, p := range c.Subprojects {
		all = append(all, p.Setup)
	}
	return withoutBlanks(all)
}

func withoutBlanks(commands []string) []string {
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// WithSetup lists all that is run in a new worktree.
func (c Checks) WithSetup() []string { return slices.Concat(c.setups(), c.Commands()) }

// FindChecks reads a project's checks from a tree or a commit. A subfolder with no tests of its own has
// those of the nearest folder above it. End-to-end tests are never found: they tend to need services
// and browsers that only the user knows of.
func FindChecks(ctx context.Context, project git.Snapshots, base string) (Checks, error) {
	prefix, err := project.Prefix(ctx)
	if err != nil {
		return Checks{}, err
	}
	tree, err := openTree(ctx, project, base)
	if err != nil {
		return Checks{}, err
	}
	var candidates []Checks
	for _, dir := range upwards(prefix) {
		found := survey{tree, dir}.checks()
		if dir != prefix && len(found.Commands()) > 0 {
			found.Dir = dir
		}
		candidates = append(candidates, found)
	}
	found := best(candidates)
	found.Subprojects = subprojects(tree, cmp.Or(found.Dir, prefix), found)
	return found, tree.err
}

// FindChecksIn reads a project's checks from a folder as it is now.
func FindChecksIn(dir string) Checks {
	return survey{disk(dir), "."}.checks()
}

// best takes the first that has tests, or else the first that has a build, or else a setup.
func best(candidates []Checks) Checks {
	for _, has := range []func(Checks) bool{
		func(c Checks) bool { return c.Test != "" },
		func(c Checks) bool { return c.Build != "" },
		func(c Checks) bool { return c.Setup != "" },
	} {
		if at := slices.IndexFunc(candidates, has); at >= 0 {
			return candidates[at]
		}
	}
	return Checks{}
}

// survey looks at one folder of a project.
type survey struct {
	files source
	dir   string
}

func (s survey) checks() Checks {
	kinds := []Checks{s.golang(), s.cargo(), s.node()}
	// Python has no one test command, so a guess at it comes after what the repository declares.
	own := []Checks{s.makefile(), s.justfile(), s.mise(), s.script(), s.python(), s.assertions()}
	if s.has("go.mod", "Cargo.toml") && !s.compiledTests() { // it has a test command, but its tests are elsewhere
		return best(slices.Concat(own, kinds))
	}
	return best(slices.Concat(kinds, own))
}

func (s survey) compiledTests() bool {
	if _, listed := s.files.(*gitTree); !listed || s.has("Cargo.toml") { // Rust's tests may be in any file
		return true
	}
	return s.hasBelow(func(name string) bool { return strings.HasSuffix(name, "_test.go") })
}

// hasBelow looks at any depth. A folder on disk is not searched.
func (s survey) hasBelow(wanted func(name string) bool) bool {
	tree, listed := s.files.(*gitTree)
	if !listed {
		return false
	}
	for name := range tree.entries {
		if inside(s.dir, name) && wanted(name) {
			return true
		}
	}
	return false
}

func inside(dir, name string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

func (s survey) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s.files.has(path.Join(s.dir, name)) })
}

// hasAbove also looks in the folders above, where a workspace keeps its lock file.
func (s survey) hasAbove(names ...string) bool {
	return slices.ContainsFunc(upwards(s.dir), func(dir string) bool { return survey{s.files, dir}.has(names...) })
}

func (s survey) text(name string) string { return s.files.text(path.Join(s.dir, name)) }

// matching lists the files that match a pattern, whose folder has no wildcard.
func (s survey) matching(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		dir, wanted := path.Split(pattern)
		for _, name := range s.files.list(path.Join(s.dir, dir)) {
			if matches, _ := path.Match(wanted, path.Base(name)); matches {
				names = append(names, dir+path.Base(name))
			}
		}
	}
	return names
}

func (s survey) mentions(word string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(s.text(name), word) })
}

func (s survey) golang() Checks {
	if !s.has("go.mod") {
		return Checks{}
	}
	// Without -o, a module with one main package would leave its binary in the folder.
	return Checks{Build: "go build -o /dev/null ./...", Test: "go test ./..."}
}

func (s survey) cargo() Checks {
	switch manifest := s.text("Cargo.toml"); {
	case !s.has("Cargo.toml"):
		return Checks{}
	case strings.Contains(manifest, "[workspace]") && strings.Contains(manifest, "[package]"): // else only that package
		return Checks{Build: "cargo build --workspace", Test: "cargo test --workspace"}
	}
	return Checks{Build: "cargo build", Test: "cargo test"}
}

func (s survey) node() (c Checks) {
	var pkg struct {
		PackageManager string
		Scripts        struct{ Build, Test string }
	}
	if json.Unmarshal([]byte(strings.TrimPrefix(s.text("package.json"), "\ufeff")), &pkg) != nil {
		return c
	}
	tool, _, _ := strings.Cut(pkg.PackageManager, "@")
	switch {
	case s.hasAbove("pnpm-lock.yaml"):
		tool, c.Setup = "pnpm", "pnpm install --frozen-lockfile"
	case s.hasAbove("yarn.lock") && s.hasAbove(".yarnrc.yml"):
		tool, c.Setup = "yarn", "yarn install --immutable"
	case s.hasAbove("yarn.lock"):
		tool, c.Setup = "yarn", "yarn install --frozen-lockfile"
	case s.has("package-lock.json", "npm-shrinkwrap.json"):
		tool, c.Setup = "npm", "npm ci"
	case s.hasAbove("bun.lock", "bun.lockb"):
		tool, c.Setup = "bun", "bun install --frozen-lockfile"
	case tool == "pnpm" || tool == "yarn":
		c.Setup = tool + " install"
	default:
		tool, c.Setup = "npm", "npm install --no-package-lock"
	}
	if pkg.Scripts.Build != "" {
		c.Build = tool + " run build"
	}
	switch {
	case pkg.Scripts.Test == "" || strings.Contains(pkg.Scripts.Test, "no test specified"): // as npm init writes it
	case tool == "bun": // bun test is its own runner, and not the script
		c.Test = "bun run test"
	default:
		c.Test = tool + " test"
	}
	if flag := stopWatching(pkg.Scripts.Test); flag != "" && tool == "npm" {
		c.Test += " -- " + flag
	} else if flag != "" {
		c.Test += " " + flag
	}
	return c
}

// watcher is a script that ends in Jest's watch mode, which Create React App and Expo start with.
var watcher = pattern(`\b(?:(?:react-scripts|craco|react-app-rewired) test|jest\b[^&|;]* (--watch(?:All)?))(?: [^&|;]*)?$`)

// stopWatching returns the flag that makes a test script end, or "" if it ends by itself.
func stopWatching(script string) string {
	match := watcher().FindStringSubmatch(script)
	if match == nil {
		return ""
	}
	return cmp.Or(match[1], "--watchAll") + "=false"
}

func (s survey) python() (c Checks) {
	settings := s.matching("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "requirements*.txt")
	top := s.matching("test*.py", "*_test.py")
	folder := "tests"
	nested := s.matching("tests/test*.py", "tests/*_test.py")
	if len(nested) == 0 {
		folder, nested = "test", s.matching("test/test*.py", "test/*_test.py")
	}
	tests := slices.Concat(top, nested)
	if len(settings)+len(tests) == 0 {
		return c
	}
	python := "python3"
	switch {
	case s.hasAbove("uv.lock"):
		c.Setup, python = "uv sync --frozen", "uv run python"
	case s.has("poetry.lock"):
		c.Setup, python = "poetry install", "poetry run python"
	}
	pytest := s.has("pytest.ini", "conftest.py", "tests/conftest.py") || s.mentions("pytest", slices.Concat(settings, tests))
	switch {
	case s.has("manage.py") && !pytest:
		c.Test = python + " manage.py test"
	case pytest:
		c.Test = python + " -m pytest"
	case s.mentions("unittest", nested):
		c.Test = python + " -m unittest discover -s " + folder
	case s.mentions("unittest", top):
		c.Test = python + " -m unittest"
	case s.mentions("def test", tests), len(s.matching("tests/*.py")) > 0, s.hasNestedPythonTests():
		c.Test = python + " -m pytest"
	}
	return c
}

// hasNestedPythonTests looks deeper, as in tests/unit or inside a package.
func (s survey) hasNestedPythonTests() bool {
	return s.hasBelow(func(name string) bool { return path.Ext(name) == ".py" && strings.HasPrefix(path.Base(name), "test_") })
}

// tasks picks the build and the test among the tasks that a runner's file defines.
func tasks(runner string, defined parts) Checks {
	first := func(names ...string) string {
		for _, name := range names {
			if _, found := defined[name]; found {
				return runner + " " + name
			}
		}
		return ""
	}
	return Checks{Build: first("build", "all"), Test: first("test", "check", "tests")}
}

func (s survey) first(names ...string) (text string) {
	for _, name := range names {
		text = cmp.Or(text, s.text(name))
	}
	return text
}

func (s survey) makefile() Checks {
	rules, _ := readMakefile(s.first("GNUmakefile", "makefile", "Makefile"))
	return tasks("make", rules)
}

func (s survey) justfile() Checks {
	recipes, _ := readJustfile(s.first("justfile", "Justfile", ".justfile", "JUSTFILE"))
	return tasks("just", recipes)
}

func (s survey) mise() Checks {
	defined := miseParts(s.first("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml", ".config/mise.toml"))
	for _, name := range s.matching("mise-tasks/*", ".mise-tasks/*", "mise/tasks/*", ".mise/tasks/*") {
		defined[strings.TrimSuffix(path.Base(name), path.Ext(name))] = ""
	}
	return tasks("mise run", defined)
}

// script finds a repository's own test script.
func (s survey) script() Checks {
	scripts := s.matching("*", "script/*", "scripts/*", "bin/*", "ci/*", ".ci/*", "test/*", "tests/*")
	scripts = slices.DeleteFunc(scripts, func(name string) bool { return !checkScript().MatchString(name) })
	for _, word := range []string{"test", ""} { // one that is named for the tests goes first
		for _, name := range scripts {
			if command := s.invocation(name); command != "" && strings.Contains(name, word) {
				return Checks{Test: command}
			}
		}
	}
	return Checks{}
}

// assertions finds a file of plain assertions, which no runner collects.
func (s survey) assertions() Checks {
	if s.has("test.py") {
		return Checks{Test: "python3 test.py"}
	}
	return Checks{}
}

// invocation is how a script is run, or "" if the file is none.
func (s survey) invocation(name string) string {
	line, _, _ := strings.Cut(s.text(name), "\n")
	interpreter, declared := strings.CutPrefix(strings.TrimSpace(line), "#!")
	switch {
	case declared && s.executable(name):
		return "./" + name
	case declared:
		return strings.TrimPrefix(strings.TrimSpace(interpreter), "/usr/bin/env ") + " " + name
	case path.Ext(name) == ".sh":
		return "sh " + name
	case path.Ext(name) == ".bash":
		return "bash " + name
	}
	return ""
}

func (s survey) executable(name string) bool { return s.files.executable(path.Join(s.dir, name)) }
