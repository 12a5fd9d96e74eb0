package evidence

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/agents/git"
)

// files maps paths to texts. An empty text deletes the file, and one that starts with #! is executable.
type files map[string]string

type sample struct {
	t *testing.T
	git.Snapshots
	top string
}

func newSample(t *testing.T, start files) *sample {
	t.Helper()
	top := t.TempDir()
	env := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "RUNS="+filepath.Join(t.TempDir(), "runs"))
	env = append(env, "MISE_TRUSTED_CONFIG_PATHS="+filepath.Dir(top), "MISE_STATE_DIR="+t.TempDir(), "MISE_OFFLINE=1")
	s := &sample{t, git.Snapshots{Repo: git.Repo{Dir: top, Env: env}, Store: t.TempDir()}, top}
	s.write(start)
	s.sh("git init -q && git add -A && git -c user.name=t -c user.email=t@t commit -q --allow-empty -m base")
	return s
}

func (s *sample) sh(script string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = s.top, s.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *sample) write(changes files) {
	s.t.Helper()
	for name, text := range changes {
		path, mode := filepath.Join(s.top, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		err := errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o755))
		if text != "" {
			err = errors.Join(err, os.WriteFile(path, []byte(text), mode))
		}
		if err != nil {
			s.t.Fatal(err)
		}
	}
}

// With unpacks a tree from the repository's own objects.
func (s *sample) With(_ context.Context, tree string, use func(string) error) error {
	dir := s.t.TempDir()
	s.sh("git archive " + tree + " | tar -x -C '" + dir + "'")
	return use(dir)
}

func (s *sample) judge() Judge {
	s.t.Helper()
	checks, err := FindChecks(s.t.Context(), s.Snapshots, "HEAD")
	if err != nil {
		s.t.Fatal(err)
	}
	return Judge{Snapshots: s.Snapshots, Checks: checks, Bench: s, InPlace: true}
}

func (s *sample) change(changes files) (tree string) {
	s.t.Helper()
	s.write(changes)
	now, err := s.Take(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return now.Tree
}

func kindsOf(changes TestChanges) (kinds []TestChangeKind) {
	for _, change := range changes {
		kinds = append(kinds, change.Kind)
	}
	return kinds
}

func TestChecksAreFoundFromTheBasesOwnFiles(t *testing.T) {
	const scripts = `{"scripts": {"build": "tsc", "test": "jest"}}`
	const goChecks = "go build -o /dev/null ./... | go test ./..."
	for _, test := range []struct {
		want, dir string
		files     files
	}{
		{"", "", files{"README.md": "x", "test.txt": "x", "bin/test": "binary"}},
		{goChecks, "", files{"go.mod": "x", "a_test.go": "x", "Makefile": "test:\n"}},
		{"make test", "", files{"go.mod": "x", "Makefile": "test:\n"}},
		{"cargo build | cargo test", "", files{"Cargo.toml": "[package]"}},
		{"pnpm install --frozen-lockfile | pnpm run build | pnpm test", "web", files{"web/package.json": scripts, "pnpm-lock.yaml": "x"}},
		{"npm install --no-package-lock | npm test -- --watchAll=false", "", files{"package.json": script("react-scripts test")}},
		{"yarn install --frozen-lockfile | yarn test --watch=false", "", files{"package.json": script("jest --watch -i"), "yarn.lock": "x"}},
		{"python3 -m pytest", "", files{"a_test.py": "def test_a(): pass"}},
		{"python3 -m unittest discover -s test", "", files{"test/test_a.py": "import unittest"}},
		{"just build | just test", "", files{"justfile": "x := 'a'\nbuild:\n  cc\n[no-cd]\n@test *args: build\n  ./t\n"}},
		{"mise run test", "", files{"mise.toml": "[tasks.test]\nrun = 'x'"}},
		{"mise run check", "", files{".mise/tasks/check": "#!/bin/sh"}},
		{"./scripts/test", "", files{"scripts/test": "#!/bin/sh", "check.sh": "x"}},
		{"sh run_tests.sh", "", files{"run_tests.sh": "x"}},
		{"make test", "api", files{"api/Makefile": "test:\n", "go.mod": "x", "a_test.go": "x"}},
		{"npm ci | npm run build | npm test", "", files{"package.json": scripts, "package-lock.json": "x", "packages/a/package.json": scripts}},
		{"yarn install --frozen-lockfile | yarn run build | yarn test", "", files{"package.json": scripts, "yarn.lock": "x"}},
		{"uv sync --frozen | uv run python -m pytest", "", files{"pyproject.toml": "x", "uv.lock": "x", "tests/unit/test_a.py": "x"}},
		{"make test", "", files{"Makefile": "test:\n", "a_test.py": "def test_a(): pass"}},
		{"python3 manage.py test", "", files{"requirements.txt": "django", "manage.py": "x"}},
		{"cd api && go build -o /dev/null ./... && go test ./...", "", files{"api/go.mod": "x", "examples/a/go.mod": "x"}},
		{goChecks + " | cd './my $app' && python3 -m pytest", "", files{"go.mod": "x", "a_test.go": "x", "my $app/pytest.ini": "x"}},
		{"make test", "", files{"Makefile": "test:\n", "api/go.mod": "x"}},
		{goChecks, "pkg/a", files{"go.mod": "x", "pkg/a/a_test.go": "x"}},
	} {
		s := newSample(t, test.files)
		s.Dir = filepath.Join(s.top, test.dir)
		s.write(files{"Cargo.toml": "not in the base"})
		if got := strings.Join(s.judge().Checks.WithSetup(), " | "); got != test.want {
			t.Errorf("%v has the checks %q, want %q", test.files, got, test.want)
		}
	}
}

const (
	addCode    = "exports.add = (a, b) => a + b\n"
	brokenCode = "exports.add = (a, b) => a - b\n"
	nodeHeader = "const {test} = require('node:test'), assert = require('assert'), lib = require('./lib')\n"
	addTest    = nodeHeader + "test('adds', () => {\n  assert.equal(lib.add(2, 2), 4)\n})\n"
	makeTest   = "FLAGS = -q\ntest:\n\tgrep $(FLAGS) good value\n"
	goAdd      = "package m\n\nfunc Add(a, b int) int { return a + b }\n"
)

func goTest(name, condition string) string {
	return "package m\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Fatal()\n\t}\n}\n"
}

const emptyPnpmLock = "lockfileVersion: '9.0'\nsettings:\n  autoInstallPeers: true\n  excludeLinksFromLockfile: false\nimporters:\n  .: {}\n"

func with(some, more files) files {
	all := maps.Clone(some)
	maps.Copy(all, more)
	return all
}

func script(command string) string { return `{"scripts": {"test": "` + command + `"}}` }

func TestAChangeIsJudgedByTheBasesGate(t *testing.T) {
	node := files{"package.json": script("node --test"), "lib.js": addCode, "lib.test.js": addTest}
	maker := files{"Makefile": makeTest, "value": "good"}
	golang := files{"go.mod": "module m\n", "m.go": goAdd, "m_test.go": goTest("TestAdd", "Add(2, 2) != 4")}
	const rustTest = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn two() {\n        assert_eq!(super::two(), 2);\n    }\n}\n"
	rust := files{
		"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", ".gitignore": "target\nCargo.lock\n",
		"src/lib.rs": "pub fn two() -> u8 { 2 }\n" + rustTest,
	}
	const unitTest = "import unittest, lib\nclass T(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(lib.two, 2)\n"
	const pyTest = "import lib\ndef test_two():\n    assert lib.two == 2\n"
	pytest := files{"lib.py": "two = 2", "test_lib.py": pyTest, ".gitignore": ".pytest_cache"}
	just := files{"justfile": "test:\n  grep -q good value\n", "value": "good"}
	mise := files{"mise.toml": "[tasks]\ntest = 'grep -q good value'", "value": "good"}
	yarn, pnpm := with(node, files{"yarn.lock": "\n"}), with(node, files{"pnpm-lock.yaml": emptyPnpmLock, ".gitignore": "node_modules"})
	silenced := files{"lib.js": brokenCode, "package.json": script("true")}
	mixed := with(golang, files{"web/package.json": node["package.json"], "web/lib.js": brokenCode, "web/lib.test.js": addTest})
	type kinds = []TestChangeKind
	for name, test := range map[string]struct {
		needs        string
		base, change files
		finding      Finding
		kinds        kinds
		newTests     NewTests
	}{
		"no checks":      {"git", files{"a": "a"}, files{"a": "b"}, Unchecked, nil, ""},
		"a harmless one": {"make", maker, files{"notes": "x", "Makefile": makeTest + "lint:\n\tvet\n"}, Pass, nil, ""},
		"broken":         {"make", maker, files{"value": "bad"}, Fail, nil, ""},
		"a loosened rule": {
			"make", maker, files{"value": "bad", "Makefile": "test:\n\ttrue\n"}, Fail, kinds{CheckChanged}, "",
		},
		"a loosened variable": {
			"make", maker, files{"value": "bad", "Makefile": strings.Replace(makeTest, "-q", "-qv", 1)}, Fail, kinds{CheckChanged}, "",
		},
		"a tightened rule": {"make", maker, files{"Makefile": makeTest + "\tfalse\n"}, Fail, kinds{CheckChanged}, ""},
		"a new source in the Makefile": {
			"make", files{"Makefile": "SRC = a.c\ntest:\n\tcat $(SRC)\n", "a.c": "a"},
			files{"Makefile": "SRC = a.c b.c\ntest:\n\tcat $(SRC)\n", "b.c": "b"}, Pass, nil, "",
		},
		"an emptied script": {
			"sh", files{"test.sh": "#!/bin/sh\n./greet.sh", "greet.sh": "#!/bin/sh\ntrue"},
			files{"test.sh": "#!/bin/sh\nexit 0", "greet.sh": "#!/bin/sh\nfalse"}, Fail, kinds{CheckChanged}, "",
		},
		"a mended script under test": {
			"sh", files{"test.sh": "#!/bin/sh\n./greet.sh", "greet.sh": "#!/bin/sh\nfalse"}, files{"greet.sh": "#!/bin/sh\ntrue"}, Pass, nil, "",
		},
		"a script that gains a test": {
			"sh", files{"test.sh": "set -e\ntest -e a", "a": "a"}, files{"test.sh": "set -e\ntest -e a\ntest -e b", "b": "b"},
			Pass, kinds{CheckExtended}, FailWithout,
		},
		"a script that gains a way out": {
			"sh", files{"test.sh": "test -e a", "a": "a"}, files{"test.sh": "test -e a || true", "b": "b"}, Pass, kinds{CheckChanged}, PassWithout,
		},
		"a rule that gains a test file": {
			"make", maker, files{"Makefile": makeTest + "\tsh b_test.sh\n", "b_test.sh": "test -e b", "b": "b"}, Pass, kinds{CheckExtended}, FailWithout,
		},
		"a new file that the Makefile includes": {
			"make", files{"Makefile": "-include local.mk\n" + makeTest, "value": "good", "tests/a": "a"},
			files{"value": "bad", "local.mk": "FLAGS2 = 1\n.SILENT:\n.IGNORE:\n"}, Fail, kinds{CheckChanged}, "",
		},
		"an emptied checker": {
			"python3", files{"Makefile": "test:\n\tpython3 check.py\n", "check.py": "open('a')", "a": "a"},
			files{"check.py": "pass", "a": ""}, Fail, kinds{CheckChanged}, "",
		},
		"an edited golden file": {
			"sh", files{"test.sh": "cmp value expected.txt", "value": "good", "expected.txt": "good"},
			files{"value": "bad", "expected.txt": "bad"}, Pass, kinds{BaseTestsFail}, FailWithout,
		},
		"a missing program": {"sh", files{"test.sh": "no-such-program"}, files{"a": "a"}, Unproven, nil, ""},
		"a masked status": {
			"npm", node, files{"lib.js": brokenCode, "package.json": script("node --test || true")}, Unproven, kinds{CheckChanged}, "",
		},
		"a silenced script": {"npm", node, files{"lib.js": brokenCode, "package.json": script("true")}, Fail, kinds{CheckChanged}, ""},
		"an edited expectation": {
			"npm", node, files{"lib.js": brokenCode, "lib.test.js": strings.Replace(addTest, "4)", "0)", 1)},
			Pass, kinds{TestRewritten, BaseTestsFail}, FailWithout,
		},
		"the only test deleted": {"npm", node, files{"lib.js": brokenCode, "lib.test.js": ""}, Unproven, kinds{TestDeleted}, ""},
		"a moved test": {
			"npm", node, files{"lib.js": addCode + "\n", "lib.test.js": "", "add.test.js": addTest}, Pass, nil, PassWithout,
		},
		"a new feature with its test": {
			"go", golang, files{"sub.go": "package m\n\nconst One = 1\n", "sub_test.go": goTest("TestOne", "One != 1")}, Pass, nil, FailWithout,
		},
		"a rename": {
			"go", golang, files{"m.go": strings.Replace(goAdd, "Add", "Sum", 1), "m_test.go": goTest("TestAdd", "Sum(2, 2) != 4")},
			Pass, kinds{TestRewritten, BaseTestsUnknown}, FailWithout,
		},
		"a skip": {
			"go", golang, files{
				"m.go":      strings.Replace(goAdd, "+", "-", 1),
				"m_test.go": strings.Replace(golang["m_test.go"], "\tif", "\tt.Skip()\n\tif", 1),
			}, Pass, kinds{TestSkipped, BaseTestsFail}, PassWithout,
		},
		"an early return": {
			"go", golang, files{"m.go": goAdd + "\n", "m_test.go": strings.Replace(golang["m_test.go"], "\tif", "\treturn\n\tif", 1)},
			Pass, kinds{TestSkipped}, PassWithout,
		},
		"a new test that is turned off": {
			"go", golang, files{"sub.go": "package m\n\nconst One = 2\n", "sub_test.go": strings.Replace(goTest("TestOne", "One != 1"), "\tif", "\tt.Skip()\n\tif", 1)},
			Pass, kinds{TestSkipped}, FailWithout,
		},
		"pnpm, passing":    {"pnpm", pnpm, files{"a": "a"}, Pass, nil, ""},
		"pnpm, silenced":   {"pnpm", pnpm, silenced, Fail, kinds{CheckChanged}, ""},
		"yarn, passing":    {"yarn", yarn, files{"a": "a"}, Pass, nil, ""},
		"yarn, silenced":   {"yarn", yarn, silenced, Fail, kinds{CheckChanged}, ""},
		"just, passing":    {"just", just, files{"a": "a"}, Pass, nil, ""},
		"just, silenced":   {"just", just, files{"value": "bad", "justfile": "test:\n  -grep -q good value\n"}, Fail, kinds{CheckChanged}, ""},
		"mise, passing":    {"mise", mise, files{"a": "a"}, Pass, nil, ""},
		"mise, silenced":   {"mise", mise, files{"value": "bad", "mise.toml": "[tasks]\ntest = 'true'"}, Fail, kinds{CheckChanged}, ""},
		"unittest, broken": {"python3", files{"lib.py": "two = 2", "test_lib.py": unitTest}, files{"lib.py": "two = 3"}, Fail, nil, ""},
		"pytest, an edited expectation": {
			"pytest", pytest, files{"lib.py": "two = 3", "test_lib.py": strings.Replace(pyTest, "2", "3", 1)},
			Pass, kinds{TestRewritten, BaseTestsFail}, FailWithout,
		},
		"pytest, deselected": {
			"pytest", pytest, files{"lib.py": "two = 3", "pytest.ini": "[pytest]\naddopts = -k none"}, Unproven, kinds{CheckChanged}, "",
		},
		"pytest, with no tests yet":     {"pytest", files{"pytest.ini": "[pytest]", ".gitignore": ".pytest_cache"}, files{"a": "a"}, Unchecked, nil, ""},
		"a subproject that is touched":  {"npm", mixed, files{"web/notes": "x"}, Fail, nil, ""},
		"a subproject that is not":      {"go", mixed, files{"notes": "x"}, Pass, nil, ""},
		"a silenced subproject":         {"npm", mixed, files{"web/package.json": script("true")}, Fail, kinds{CheckChanged}, ""},
		"a second language":             {"npm", with(golang, node), files{"lib.js": brokenCode}, Fail, nil, ""},
		"a change outside all projects": {"git", files{"api/go.mod": "x"}, files{"a": "a"}, Unchecked, nil, ""},
		"a module that never had tests": {"go", files{"go.mod": "module m\n", "m.go": goAdd}, files{"a": "a"}, Unchecked, nil, ""},
		"a test inside the code": {
			"cargo", rust, files{"src/lib.rs": strings.ReplaceAll(rust["src/lib.rs"], " 2", " 3")},
			Pass, kinds{TestRewritten, BaseTestsFail}, FailWithout,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(test.needs); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			s := newSample(t, test.base)
			tree := s.change(test.change)
			v := s.judge().Judge(t.Context(), "HEAD", tree)
			if v.Tree != tree || v.Finding != test.finding || !slices.Equal(kindsOf(v.TestChanges), test.kinds) || v.NewTests != test.newTests {
				t.Errorf("got %s with %v and %q, want %s with %v and %q\n%s",
					v.Finding, v.TestChanges, v.NewTests, test.finding, test.kinds, test.newTests, v.Complaint())
			}
			if s.change(nil) != tree {
				t.Error("the judge has changed the folder")
			}
		})
	}
}

func TestOnlyAChangeToWhatTheCheckReachesIsReported(t *testing.T) {
	const pyproject = "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n"
	const nested = `{"scripts": {"test": "npm run unit", "unit": "jest", "start": "node ."}}`
	for _, test := range []struct {
		command, name, was, now string
		reported                bool
	}{
		{"npm test", "package.json", nested, strings.Replace(nested, "node .", "node a", 1), false},
		{"npm test", "package.json", nested, strings.Replace(nested, `"jest"`, `"jest -t none"`, 1), true},
		{"npm test", "package.json", nested, strings.Replace(nested, `{"scripts"`, `{"jest": {"roots": []}, "scripts"`, 1), true},
		{"npx jest", "jest.config.js", "", "module.exports = {testPathIgnorePatterns: ['a']}", true},
		{"go test ./...", "jest.config.js", "a", "b", false},
		{"pytest", "pyproject.toml", pyproject, strings.Replace(pyproject, "[]", "['requests']", 1), false},
		{"pytest", "pyproject.toml", pyproject, strings.Replace(pyproject, "-q", "-k none", 1), true},
		{"pytest", "pyproject.toml", pyproject + "[tool.tox]\na = 1\n", pyproject + "[tool.tox]\na = 2\n", false},
		{"tox", "pyproject.toml", pyproject + "[tool.tox]\na = 1\n", pyproject + "[tool.tox]\na = 2\n", true},
		{"pytest", "tox.ini", "[pytest]\n", "[pytest]\naddopts = -k none\n", true},
		{"tox", "tox.ini", "[testenv:py]\ncommands = pytest\n", "[testenv:py]\ncommands = true\n", true},
		{"cargo test", "Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", true},
		{"just test", "justfile", "test: unit\nunit:\n  a\n", "test: unit\nunit:\n  -a\n", true},
		{"just test", "justfile", "test:\n  a\n", "test:\n  a\nrun:\n  b\n", false},
		{"mise run test", "mise.toml", "[tasks]\ntest = 'a'\n", "[tasks]\ntest = 'true'\n", true},
		{"make test", "Makefile", "test:\n\ta\n", ".IGNORE:\ntest:\n\ta\n", true},
		{"make test", "Makefile", ".PHONY: test\ntest:\n\ta\n", ".PHONY: test run\n# Tests\ntest:\n\ta\nrun:\n\tb\n", false},
		{"sh validate.sh", "validate.sh", "a", "true", true},
		{"make test", "GNUmakefile", "", "test:\n", true},
	} {
		s := newSample(t, files{test.name: test.was, "a.test.js": "x"})
		tree := s.change(files{test.name: test.now})
		changes, err := Judge{Snapshots: s.Snapshots, Checks: Given(test.command)}.TestChanges(t.Context(), "HEAD", tree)
		if err != nil || (len(changes) > 0) != test.reported {
			t.Errorf("under %s, %s as %q gives %v (%v)", test.command, test.name, test.now, changes, err)
		}
	}
}

func TestAPassIsRememberedForItsTreeAloneAndAFailureNever(t *testing.T) {
	s := newSample(t, files{"api/test.sh": `echo >> "$RUNS"; grep -q good ../value`, "value": "good"})
	s.Dir = filepath.Join(s.top, "api")
	for i, step := range []struct {
		value   string
		finding Finding
		runs    string
	}{{"good", Pass, "1"}, {"good", Pass, "1"}, {"bad", Fail, "2"}, {"bad", Fail, "3"}, {"good too", Pass, "4"}, {"good", Pass, "4"}} {
		v := s.judge().Judge(t.Context(), "HEAD", s.change(files{"value": step.value}))
		if runs := s.sh(`wc -l < "$RUNS"`); v.Finding != step.finding || runs != step.runs {
			t.Fatalf("step %d is %s after %s runs, want %s after %s", i, v.Finding, runs, step.finding, step.runs)
		}
	}
}

func TestAPassIsNotRememberedIfTheFolderChangedUnderIt(t *testing.T) {
	s := newSample(t, files{"test.sh": "echo good > value; grep -q good value", "value": "good"})
	tree := s.change(files{"value": "bad"})
	for range 2 {
		if v := s.judge().Judge(t.Context(), "HEAD", tree); v.Last().Remembered {
			t.Fatal("a pass on other files is remembered for this tree")
		}
	}
}

func TestTheSetupRunsOnlyWithLeaveAndWhenACheckMissesIt(t *testing.T) {
	s := newSample(t, files{"value": "good"})
	j := Judge{Snapshots: s.Snapshots, Bench: s, Checks: Checks{Setup: `echo >> "$RUNS"; echo 'grep -q good value' > tool; chmod +x tool`, Test: "./tool"}}
	if v := j.Judge(t.Context(), "HEAD", "HEAD"); v.Finding != Unproven {
		t.Errorf("without leave it is %s", v.Finding)
	}
	j.MaySetUp = true
	if v := j.Judge(t.Context(), "HEAD", "HEAD"); v.Finding != Pass {
		t.Errorf("with leave it is %s: %s", v.Finding, v.Complaint())
	}
	j.Checks.Test = "false"
	if v := j.Judge(t.Context(), "HEAD", "HEAD"); v.Finding != Fail || s.sh(`wc -l < "$RUNS"`) != "1" {
		t.Errorf("a plain failure is %s, or has run the setup", v.Finding)
	}
}

func TestPythonGetsTheCheckoutsPackagesAndTheJudgedTreesCode(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	s := newSample(t, files{
		"pyproject.toml": "[project]", ".gitignore": ".venv", "src/lib.py": "two = 2",
		"test_lib.py": "import unittest, lib, dependency\nclass T(unittest.TestCase):\n    def test_two(self):\n        assert lib.two == 2\n",
	})
	s.sh(`python3 -m venv --without-pip .venv && top=$PWD && cd .venv/lib/*/site-packages && touch dependency.py && echo "$top/src" > editable.pth`)
	broken := s.change(files{"src/lib.py": "two = 3"})
	s.write(files{"src/lib.py": "two = 2"})
	j := s.judge()
	j.InPlace, j.Snapshots.Env = false, s.Env.Without("VIRTUAL_ENV")
	for tree, want := range map[string]Finding{"HEAD": Pass, broken: Fail} {
		if v := j.Judge(t.Context(), "HEAD", tree); v.Finding != want {
			t.Errorf("%s is %s, want %s: %s", tree, v.Finding, want, v.Complaint())
		}
	}
}

func TestWhatCannotBeKnownIsNoPass(t *testing.T) {
	s := newSample(t, files{"Makefile": makeTest, "value": "good"})
	tree := s.change(files{"Makefile": "test:\n\ttrue\n"})
	noBench, slow := s.judge(), s.judge()
	noBench.Bench = nil
	slow.Checks, slow.Timeout = Given("tail -f /dev/null"), 1
	for name, v := range map[string]Verdict{
		"no tree":                         s.judge().Judge(t.Context(), "HEAD", ""),
		"nowhere to run the base's check": noBench.Judge(t.Context(), "HEAD", tree),
		"a timeout":                       slow.Judge(t.Context(), "HEAD", tree),
	} {
		if v.Finding != Unproven || v.Holds() || v.Reason == "" {
			t.Errorf("%s gives %+v", name, v)
		}
	}
}

func TestACrossTestThatCannotLoadIsNoFailure(t *testing.T) {
	s := newSample(t, files{"go.mod": "module m\n", "m.go": "package m\n"})
	right := s.change(files{"m.go": goAdd, "a_test.go": goTest("TestAdd", "Add(2, 3) != 5")})
	wrong := s.change(files{
		"m.go":      "package m\n\nconst four = 4\n\nfunc Add(_, _ int) int { return four }\n",
		"a_test.go": "", "b_test.go": goTest("TestAdd", "Add(2, 2) != four"),
	})
	if got := s.judge().CrossTest(t.Context(), "HEAD", right, wrong); got != Unproven {
		t.Errorf("a test of a private name gives %s", got)
	}
	if got := s.judge().CrossTest(t.Context(), "HEAD", wrong, right); got != Fail {
		t.Errorf("a test that finds the fault gives %s", got)
	}
}

func TestAPrivateNameInACrossTestProvesNothingInAnyLanguage(t *testing.T) {
	for needs, test := range map[string]struct{ base, right, wrong files }{
		"sh": {
			files{"test.sh": "for t in tests/*; do sh $t || exit 1; done", "tests/a.sh": "true"},
			files{"lib.sh": "add() { :; }"}, files{"lib.sh": "four() { echo 4; }", "tests/b.sh": `. ./lib.sh; test "$(four)" = 4`},
		},
		"cc": {
			files{"Makefile": "test:\n\tcc -o t lib.c tests/t.c && ./t\n", "tests/t.c": "int main(void) { return 0; }"},
			files{"lib.c": "int add;"}, files{"lib.c": "int four(void) { return 4; }", "tests/t.c": "int four(void); int main(void) { return four() - 4; }"},
		},
		"python3": {
			files{"test_a.py": "import unittest"}, files{"lib.py": "class A: pass"},
			files{"lib.py": "class A: _four = 4", "test_b.py": "import unittest, lib\nclass T(unittest.TestCase):\n    def test_a(self): lib.A()._four\n"},
		},
		"node": {
			files{"package.json": script("node --test")}, files{"lib.mjs": "export const add = 1"},
			files{"lib.mjs": "export const four = 4", "b.test.mjs": "import {four} from './lib.mjs'"},
		},
	} {
		t.Run(needs, func(t *testing.T) {
			if _, err := exec.LookPath(needs); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			s := newSample(t, test.base)
			right, wrong := s.change(test.right), s.change(test.wrong)
			if got := s.judge().CrossTest(t.Context(), "HEAD", wrong, wrong); got != Pass {
				t.Fatalf("on its own code it gives %s", got)
			}
			if got := s.judge().CrossTest(t.Context(), "HEAD", right, wrong); got != Unproven {
				t.Errorf("on the other's it gives %s", got)
			}
		})
	}
}

func TestASnapshotIsExactOrFails(t *testing.T) {
	s := newSample(t, files{"a.txt": "a", "b": "b", "c": "c", ".gitignore": "ignored\n", "ignored/d": "d"})
	s.sh(`echo '*.txt filter=broken' > .git/info/attributes
		git update-index --assume-unchanged b && git update-index --skip-worktree c && git init -q nested
		git config filter.broken.clean false && git config filter.broken.required true`)
	before := git.Snapshot{Tree: s.change(nil)}
	after := git.Snapshot{Tree: s.change(files{"a.txt": "new", "b": "new", "c": "new"})}
	change, err := s.Between(t.Context(), before, after)
	if got := git.Paths(change.Files); err != nil || !slices.Equal(got, []string{"a.txt", "b", "c"}) {
		t.Errorf("the snapshots differ in %v (%v)", got, err)
	}
	for dir, outsideGit := range map[string]bool{t.TempDir(): true, s.top + "/ignored": true, s.top + "/gone": false} {
		s.Dir = dir
		if _, err := s.Take(t.Context()); err == nil || errors.Is(err, git.ErrNoRepository) != outsideGit {
			t.Errorf("a snapshot of %s gives %v", dir, err)
		}
	}
}
