package evidence

import (
	"slices"
	"strings"
	"unicode"
)

// wordSet is some words between spaces.
type wordSet string

func (s wordSet) has(word string) bool {
	return word != "" && slices.Contains(strings.Fields(string(s)), word)
}

// checkKind is what a check looks at. The zero kind is no check.
type checkKind string

const (
	testCheck  checkKind = "test"
	buildCheck checkKind = "build"
	lintCheck  checkKind = "lint"
)

// runnerSpec is how to read the arguments of a program that runs checks.
type runnerSpec struct {
	programs wordSet
	// language is "" for a program that may run anything.
	language string
	// kind is that of a program which is itself a check. Any other names its checks, as verbs or as tasks.
	kind checkKind
	// verbs is set if the first word is the check, and the others are what it is run on.
	verbs bool
	// tasks is set if the project defines what each name does. With many, each word is a task.
	tasks, many bool
	// dialect names its output in dialects.
	dialect string

	// fillers are words that say nothing of what is run.
	fillers wordSet
	// values are the flags that take a value, other than those of the next three.
	values wordSet
	// moves is the flags whose value is the folder to run in.
	moves wordSet
	// narrows is the flags whose value picks some of the tests, and picks those that do so with no value.
	narrows, picks wordSet
	// widens is the flags whose value brings in other tests than a plain run has.
	widens wordSet
	// dry is the flags with which nothing is checked, and lenient those that discard a failure.
	dry, lenient wordSet
}

func runnerSpecs() []runnerSpec {
	return []runnerSpec{
		{
			programs: "go", language: "go", verbs: true, dialect: "go", moves: "-C",
			values:  "-count -timeout -o -p -parallel -cpu -coverprofile -covermode -coverpkg -ldflags -gcflags -mod -bench -benchtime -shuffle -exec -vet",
			narrows: "-run -skip -fuzz", picks: "-short", widens: "-tags", dry: "-n -c -list -count=0 -exec",
		},
		{programs: "gotestsum", language: "go", kind: testCheck, dialect: "go", values: "-format -f -junitfile", narrows: "-run", widens: "-tags"},
		{programs: "golangci-lint staticcheck", language: "go", kind: lintCheck, fillers: "run", values: "-c -config -timeout"},
		{
			programs: "cargo", language: "rust", verbs: true, dialect: "cargo", fillers: "nextest run", values: "-j -target -profile -D -W -test-threads",
			narrows: "-p -package -test -bin -skip -manifest-path", picks: "-lib -doc -bins -ignored", widens: "-features -F", dry: "-no-run -list",
		},
		{
			programs: "pytest py.test", language: "python", kind: testCheck, dialect: "pytest", values: "-n -p -c -o -W -tb -maxfail -rootdir -cov-report",
			narrows: "-k -m -deselect -ignore -ignore-glob", picks: "-lf -last-failed -sw", dry: "-collect-only -co -setup-plan -setup-only -fixtures -markers",
		},
		{programs: "unittest", language: "python", kind: testCheck, dialect: "unittest", fillers: "discover", values: "-t", narrows: "-k -p -s"},
		{programs: "ruff mypy flake8 pylint pyright", language: "python", kind: lintCheck, fillers: "check", lenient: "-exit-zero"},
		{programs: "py_compile compileall", language: "python", kind: buildCheck},
		{programs: "tox nox", language: "python", kind: testCheck, narrows: "-e -s", dry: "-l -list -notest"},
		{
			programs: "jest", language: "js", kind: testCheck, dialect: "jest", values: "-c -config -maxWorkers -w",
			narrows: "-t -testNamePattern -testPathPattern -testPathPatterns -testPathIgnorePatterns -shard -selectProjects",
			picks:   "-o -onlyChanged -onlyFailures", dry: "-listTests -showConfig -clearCache",
		},
		{
			programs: "vitest", language: "js", kind: testCheck, dialect: "vitest", fillers: "run", values: "-c -config -reporter",
			narrows: "-t -testNamePattern -exclude -shard -project", picks: "-changed", dry: "list",
		},
		{programs: "mocha", language: "js", kind: testCheck, dialect: "mocha", values: "-R -reporter -r -require -t -timeout", narrows: "-g -grep -f", dry: "-dry-run"},
		{programs: "node:test", language: "js", kind: testCheck, dialect: "node", values: "-import -test-reporter", narrows: "-test-name-pattern -test-skip-pattern", picks: "-test-only"},
		{programs: "ava tap", language: "js", kind: testCheck, narrows: "-m -match"},
		{programs: "tsc vue-tsc eslint biome oxlint", language: "js", kind: lintCheck, fillers: "check lint ci", values: "-p -project -ext -max-warnings", dry: "-init"},
		{programs: "playwright vite next deno", language: "js", verbs: true, narrows: "-g -grep -filter -project", dry: "-list -no-run"},
		{
			programs: "npm pnpm yarn bun turbo nx lerna", language: "js", tasks: true, fillers: "run run-script",
			moves: "-prefix -C -dir -cwd", narrows: "-w -workspace -filter -F -t -k -g -grep -testNamePattern -testPathPattern -test-name-pattern -shard",
			values: "-reporter -loglevel", dry: "-dry-run -listTests -dry", lenient: "-if-present",
		},
		{
			programs: "make gmake", tasks: true, many: true, moves: "-C -directory", values: "-j -jobs", widens: "-f -file",
			dry: "-n -dry-run -just-print -recon -q -question -t -touch", lenient: "-i -ignore-errors",
		},
		{programs: "just task mise rake composer", tasks: true, fillers: "run r", narrows: "-run -k -t", dry: "-n -dry-run -dry -list -l -show -summary"},
		{
			programs: "mvn mvnw gradle gradlew sbt", language: "jvm", tasks: true, many: true, narrows: "-pl -tests -Dtest",
			dry: "-DskipTests -Dmaven.test.skip -m -dry-run -x -exclude-task", lenient: "-fn -fail-never -Dmaven.test.failure.ignore",
		},
		{programs: "dotnet swift mix zig dart flutter bazel cabal stack", verbs: true, narrows: "-filter -only -name", dry: "-list-tests"},
		{programs: "rspec phpunit ctest prove bats", kind: testCheck, values: "-j -test-dir", narrows: "-e -example -filter -R -E -tag", dry: "-dry-run -N -list-tests"},
		{programs: "shellcheck rubocop", kind: lintCheck},
		{programs: "cc gcc g++ clang clang++ javac rustc hugo", kind: buildCheck, values: "-o"},
	}
}

const (
	// wrappers run the command that follows their own arguments.
	wrappers wordSet = "env time timeout gtimeout nice nohup setsid sudo exec stdbuf xvfb-run npx bunx pnpx uvx " +
		"cross-env dotenv c8 nyc coverage flock caffeinate"
	// launchers do so after one of the launching words.
	launchers wordSet = "uv poetry pipenv pdm hatch conda micromamba pixi bundle npm pnpm yarn bun mise docker docker-compose podman direnv rustup"
	launching wordSet = "run exec x dlx"

	interpreters wordSet = "sh bash zsh dash python node ruby perl php tsx ts-node"

	// searches exit 1 when they find nothing.
	searches wordSet = "grep egrep fgrep rg ag ack"
	// plumbing is what neither checks nor changes anything, and does not fail by itself.
	plumbing wordSet = "cd pushd popd echo printf true : set sleep wait pwd date tail head tee cat sort uniq wc cut tr exit source ."
	// lookers change no file either.
	lookers = searches + " ls find test [ which type command diff cmp stat file tree du awk sed jq less nl od xxd ps basename dirname gh git mkdir false"
	// lookingGit is the git commands that leave the files as they are.
	lookingGit wordSet = "status diff log show add commit push fetch branch tag remote rev-parse ls-files grep blame config describe"

	// editors change the files that they are given, and formatters change any.
	editors    wordSet = "rm mv cp ln touch truncate patch tee apply_patch unlink"
	editingGit wordSet = "checkout switch restore reset revert stash apply am merge rebase cherry-pick pull clean rm mv"
	formatters wordSet = "black isort rustfmt"
)

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// kindOfName tells a check by its name, be that a verb, a task or a script.
func kindOfName(name string) checkKind {
	words := wordsOf(name)
	holds := func(set wordSet) bool { return slices.ContainsFunc(words, set.has) }
	switch {
	case holds("clean install setup init gen generate update seed add remove uninstall"):
		return ""
	case holds("lint vet clippy typecheck types tsc analyze") || holds("check") && holds("fmt format type style"):
		return lintCheck
	case holds("build compile"):
		return buildCheck
	case holds("test tests spec specs unittest unittests runtests e2e check checks ci verify coverage smoke integration unit"):
		return testCheck
	}
	return ""
}
