package evidence

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"ggboss/vt"
)

// Report is what a test runner's own output says, whatever its exit status was.
type Report string

// The reports.
const (
	ReportsNothing Report = "unknown"
	ReportsPass    Report = "passed"
	// ReportsFailure is for a test that ran and failed, or a failure of no stated kind.
	ReportsFailure Report = "failed"
	// ReportsNoTests is for a run that found no test, or skipped them all.
	ReportsNoTests Report = "no tests"
	// ReportsNotLoaded is for tests that could not be compiled or imported, while none that ran has failed.
	ReportsNotLoaded Report = "did not load"
)

// ReadOutput reads the output of a test run, or the end of it.
func ReadOutput(output string) Report { return readSigns(output).report() }

// sign is what one line of output shows. A line shows the first of these that it matches.
type sign int

const (
	signNoTests sign = iota
	// signFileFailed is a whole file that a runner lists as if it were a test.
	signFileFailed
	signTestFailed
	// signNotStarted is a runner or a task that does not exist.
	signNotStarted
	signRunFailed
	// signLoadError is a compiler's or an importer's complaint. A passing test may print one too.
	signLoadError
	// signTestsPassed is a runner's closing summary of success.
	signTestsPassed
	// signClean is the same from a linter or a compiler.
	signClean
	signOnePassed
	signOneSkipped
	signCount
)

// dialect has a runner's wording for each sign, as patterns for the start of a line.
type dialect struct {
	runner  string
	wording map[sign]string
}

const (
	positive = `[1-9]\d*`
	counts   = `(?:\d+ \w+(?:,| \|) )*`
	jsFile   = `\S+\.[cm]?[jt]sx?`
)

func dialects() []dialect {
	return []dialect{
		{"go", map[sign]string{
			signNoTests:     `ok\s.*\[no tests to run\]|\?\s+\S+\s+\[no test files\]|no packages to test|go: warning: .* matched no packages`,
			signTestFailed:  `--- FAIL|FAIL\s+\S+\s+[\d.]+s$`,
			signLoadError:   `FAIL\s.*\[(?:build|setup) failed\]|(?:vet: )?\S+\.go:\d+:\d+: `,
			signTestsPassed: `ok\s+\S+\s+(?:[\d.]+s|\(cached\))|ok  \t\S+$|DONE ` + positive + ` tests(?:, \d+ skipped)? in `,
			signRunFailed:   `DONE \d+ tests.* (?:failures?|errors?) in |` + positive + ` issues:$`,
			signClean:       `0 issues\.$`,
			signOnePassed:   `--- PASS`,
			signOneSkipped:  `--- SKIP`,
		}},
		{"pytest", map[sign]string{
			signNoTests: `=* ?(?:no tests ran|(?:\d+ (?:skipped|deselected|warnings?),? )+|\S+ tests? collected.*) ?in [\d.]+ ?s`,
			signTestFailed: `FAILED \S+::|\S+::\S+ FAILED|=+ FAILURES =+$|` +
				`=* ?` + positive + ` failed(?:, \d+ \w+)* in [\d.]+ ?s`,
			signRunFailed:   `=* ?` + counts + positive + ` errors? in [\d.]+ ?s|!+ (?:Interrupted|KeyboardInterrupt)|Found ` + positive + ` errors?`,
			signLoadError:   `_+ ERROR collecting|!+ Interrupted: \d+ errors? during collection|(?:E +)?(?:Import|ModuleNotFound|Syntax|Indentation)Error\b`,
			signTestsPassed: `=* ?` + positive + ` passed(?:, \d+ [a-z ]+)* in [\d.]+ ?s`,
			signNotStarted:  `\S+: No module named \w+$`,
			signClean:       `All checks passed!$|Success: no issues found`,
		}},
		{"unittest", map[sign]string{
			signNoTests:     `Ran 0 tests in \S+ (?:OK|NO TESTS RAN)`,
			signTestFailed:  `FAIL: \w+ \(|ERROR: \w+ \((?:[^u]|u[^n])|(?:Ran .* )?FAILED \(failures=`,
			signRunFailed:   `Ran .* FAILED`,
			signTestsPassed: `Ran ` + positive + ` tests? in \S+ OK`,
		}},
		{"jest", map[sign]string{
			signNoTests:     `No tests found|Tests: +(?:\d+ (?:skipped|todo), )*\d+ total`,
			signTestFailed:  `Tests: +` + positive + ` failed`,
			signRunFailed:   `Test Suites: +` + positive + ` failed|Jest: .* threshold .* not met`,
			signLoadError:   `● Test suite failed to run`,
			signTestsPassed: `Tests: +` + counts + positive + ` passed`,
		}},
		{"vitest", map[sign]string{
			signNoTests:     `No test files found|Tests +(?:no tests|(?:\d+ (?:skipped|todo)[ |]+)+\()`,
			signTestFailed:  `Tests +` + positive + ` failed`,
			signRunFailed:   `Test Files +` + positive + ` failed|Errors +` + positive + ` errors?$|ERROR: Coverage for `,
			signLoadError:   `⎯+ Failed Suites`,
			signTestsPassed: `Tests +` + positive + ` passed`,
		}},
		{"mocha", map[sign]string{
			signNoTests:     `0 passing \(|Error: No test files found`,
			signTestFailed:  positive + ` failing$`,
			signLoadError:   `Exception during run:`,
			signTestsPassed: positive + ` passing(?: \(|$)`,
		}},
		{"node", map[sign]string{
			signNoTests:     `[#ℹ] pass 0$`,
			signFileFailed:  `not ok \d+ - ` + jsFile + `$|✖ ` + jsFile + ` \([\d.]+ms\)$`,
			signTestFailed:  `not ok \d+[^#]*$|✖ .* \([\d.]+ms\)$`,
			signRunFailed:   `[#ℹ] (?:fail|cancelled) +` + positive + `$|✖ failing tests:|✖ \d+ problems? \(` + positive + ` errors?`,
			signLoadError:   `(?:# )?(?:Error(?: \[\w+\])?: Cannot find (?:module|package)|SyntaxError\b)|.*\berror TS\d+:`,
			signTestsPassed: `[#ℹ] pass +` + positive + `$`,
			signClean:       `✓ built in |✓ Compiled successfully`,
		}},
		{"cargo", map[sign]string{
			signNoTests:     `test result: ok\. 0 passed`,
			signTestFailed:  `test result: FAILED|test \S+ \.\.\. FAILED`,
			signRunFailed:   `error: (?:test|doctest|test run|\d+ targets?) failed`,
			signLoadError:   `error\[E\d+\]|error: could not compile`,
			signTestsPassed: `test result: ok\. |Summary \[.*\] ` + positive + ` tests? run: ` + positive + ` passed`,
			signClean:       `Finished .* target\(s\) in `,
		}},
		// RSpec, Minitest, ExUnit, PHPUnit, Maven, Gradle, .NET, CTest, Deno, Bun, Playwright and prove.
		{"", map[sign]string{
			signNoTests: `0 (?:examples|tests|runs),.* 0 failures(?:, 0 errors|$)|No tests (?:executed|were found|to run)|Tests run: 0,`,
			signTestFailed: `(?:\d+ \w+, )+` + positive + ` failures?\b|Tests run: \d+, Failures: ` + positive + `|` +
				`FAILURES!$|Failed! +- Failed:|\d+% tests passed, ` + positive + ` tests? failed|` + positive + ` fail(?:ed)?$|Result: FAIL`,
			signRunFailed: `BUILD FAIL|ERRORS!$|(?:\d+ \w+, )+` + positive + ` errors?\b|Tests run: .*Errors: ` + positive,
			signTestsPassed: `(?:\d+ doctests?, )?` + positive + ` (?:examples?|tests?|runs),(?: \d+ assertions,)? 0 failures|` +
				`OK \(` + positive + ` tests?,|Tests run: ` + positive + `, Failures: 0, Errors: 0, Skipped: \d+$|Passed! +- Failed: +0|` +
				`100% tests passed|ok \| ` + positive + ` passed|` + positive + ` pass$|` + positive + ` passed \([\d.]+m?s?\)$|Result: PASS$`,
			signClean: `BUILD SUCCESS|Build succeeded`,
		}},
		// Shells, task runners and the usual words of a project's own script.
		{"", map[sign]string{
			signNoTests: `g?make(?:\[\d+\])?: (?:Nothing to be done for .(?:test|check)|.(?:tests?|check). is up to date)`,
			signNotStarted: `g?make: \*\*\* (?:No rule to make target \S+ +Stop|No targets specified)|npm (?:error|ERR!) (?:Missing script|code ENOENT)|` +
				`error: Justfile does not contain recipe|mise ERROR no task`,
			signRunFailed: `FAIL(?:ED|URES?|ING|S)?\b|g?make(?:\[\d+\])?: (?:\*\*\* |\[.*\] Error \d+ \(ignored\))|npm (?:error|ERR!) |ELIFECYCLE|` +
				`error Command failed with exit code|error: (?:[Rr]ecipe|script) .* (?:failed|exited)|(?:mise )?ERROR +(?:task|run) failed|` +
				`task: Failed to run task|(?:\w+: +)?` + counts + positive + ` failed(?:[,.]| \(|$)`,
		}},
	}
}

type signPattern struct {
	sign    sign
	runner  string
	pattern *regexp.Regexp
}

// signPatterns is the dialects in the order of their signs.
var signPatterns = sync.OnceValue(func() (patterns []signPattern) {
	for s := range signCount {
		for _, d := range dialects() {
			if wording, has := d.wording[s]; has {
				patterns = append(patterns, signPattern{s, d.runner, regexp.MustCompile(`^(?:` + wording + `)`)})
			}
		}
	}
	return patterns
})

var (
	escapes = pattern(`\x1b\[[0-9;:?]*[A-Za-z]`)
	// lineLabel is what mise, Maven, Turborepo, pnpm and Compose put before each line of a task.
	lineLabel = pattern(`^(?:\[[\w:./@-]+\] |[\w@/.-]+[: ](?:test|lint|build)[\w:-]*: |[\w.-]+-\d+ +\| )`)
	// fatalLoad is a load error that no passing run prints.
	fatalLoad = pattern(`^(?:FAIL|error: could not compile|Exception during run|!+ Interrupted)`)
	// noneFailed is a count of no failures, which ends its line or is followed by other counts.
	noneFailed = pattern(`^FAIL[A-Z]*(?: (?i:tests?))?[\s:=]+0(?:[\s,;|/(]+(?i:of |(?:pass|skip|total|ok)\w*[\s:=]*)?\d+\)?)*\.?$`)
	// choreFailed is the complaint of a command whose failure a Makefile often ignores.
	choreFailed     = pattern(`^(?:rm|rmdir|mkdir|ln|kill): `)
	unittestCount   = pattern(`^Ran \d+ tests? in \S+$`)
	unittestSkipped = pattern(`^Ran (\d+) tests? in \S+ OK \(skipped=(\d+)\)`)
)

// outputLines gives the lines as plain text. The events of go test -json give the text that they hold,
// and the two lines of unittest's summary become one.
func outputLines(output string) iter.Seq[string] {
	return func(yield func(string) bool) {
		held := ""
		for line := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(line, `{"Time":`) || strings.HasPrefix(line, `{"ImportPath":`) {
				line = gjson.Get(line, "Output").Str
			}
			line = strings.TrimRight(vt.PlainLines(escapes().ReplaceAllString(line, "")), " \t\n")
			switch {
			case line == "":
			case held == "" && unittestCount().MatchString(line):
				held = line + " "
			case !yield(held + line):
				return
			default:
				held = ""
			}
		}
	}
}

// bareLine is a line without its indentation and its task's label.
func bareLine(line string) string {
	const longest = 400 // no summary is longer
	line = strings.TrimSpace(line[:min(len(line), longest)])
	return strings.TrimSpace(line[len(lineLabel().FindString(line)):])
}

func signOf(line string) (signPattern, bool) {
	line = bareLine(line)
	if skipped := unittestSkipped().FindStringSubmatch(line); skipped != nil && skipped[1] == skipped[2] {
		return signPattern{sign: signNoTests}, true
	}
	if noneFailed().MatchString(line) {
		return signPattern{}, false
	}
	fatal := fatalLoad().MatchString(line)
	var found signPattern
	for _, p := range signPatterns() {
		if !p.pattern.MatchString(line) {
			continue
		}
		if found = p; p.sign != signRunFailed || !fatal { // a load error may say more of the same line
			break
		}
	}
	return found, found.pattern != nil
}

// signs is what a whole output shows.
type signs struct {
	// first has the first line of each sign, or "".
	first [signCount]string
	// passedBy names the runners whose summary of success is there.
	passedBy []string
}

func readSigns(output string) signs {
	var s signs
	previous := ""
	for line := range outputLines(output) {
		isChore := strings.HasSuffix(line, "(ignored)") && choreFailed().MatchString(previous)
		if found, shows := signOf(line); shows && !isChore {
			s.add(found, bareLine(line))
		}
		previous = line
	}
	return s
}

func (s *signs) add(found signPattern, line string) {
	if !s.has(found.sign) {
		s.first[found.sign] = line
	}
	if found.sign == signLoadError && !s.has(signRunFailed) && fatalLoad().MatchString(line) {
		s.first[signRunFailed] = line
	}
	if found.sign == signTestsPassed && !slices.Contains(s.passedBy, found.runner) {
		s.passedBy = append(s.passedBy, found.runner)
	}
}

func (s signs) has(which sign) bool { return s.first[which] != "" }

// failure is the most telling line that shows a failure, or "".
func (s signs) failure() string {
	for _, which := range []sign{signTestFailed, signFileFailed, signNotStarted, signRunFailed} {
		if s.has(which) {
			return s.first[which]
		}
	}
	return ""
}

func (s signs) report() Report {
	failed, passed := s.failure() != "", s.has(signTestsPassed)
	switch {
	case s.has(signTestFailed):
		return ReportsFailure
	case s.has(signLoadError) && (failed || !passed):
		return ReportsNotLoaded
	case failed:
		return ReportsFailure
	case s.has(signOneSkipped) && !s.has(signOnePassed):
		return ReportsNoTests
	case passed:
		return ReportsPass
	case s.has(signNoTests):
		return ReportsNoTests
	}
	return ReportsNothing
}
