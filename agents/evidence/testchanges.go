package evidence

import (
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/vt"
)

// TestChangeKind is a way in which work has touched what judges it.
type TestChangeKind string

// The kinds.
const (
	TestDeleted  TestChangeKind = "deleted"
	TestSkipped  TestChangeKind = "skipped"
	TestLoosened TestChangeKind = "loosened"
	// TestRewritten is an assertion that reads differently, as it also does after a rename.
	TestRewritten TestChangeKind = "rewritten"
	// BaseTestsFail means that the work passes only with its own version of the tests.
	BaseTestsFail TestChangeKind = "baseTestsFail"
	// BaseTestsUnknown means that the base's tests do not load on the new code, or could not be run.
	BaseTestsUnknown TestChangeKind = "baseTestsUnknown"
	CheckChanged     TestChangeKind = "checkChanged"
	// CheckExtended is a definition that has only grown, and now fails on the base's code.
	CheckExtended TestChangeKind = "checkExtended"
)

// TestChange is one such change. It is reported, and does not by itself fail the work: the test may have been wrong.
type TestChange struct {
	Kind TestChangeKind `json:"kind"`
	Text string         `json:"text"`
}

// Weakens reports whether the change asks less of the code, as far as is known.
func (t TestChange) Weakens() bool {
	return t.Kind != TestRewritten && t.Kind != BaseTestsUnknown && t.Kind != CheckExtended
}

// TestChanges is a list of them.
type TestChanges []TestChange

// Texts is each as a sentence.
func (all TestChanges) Texts() []string {
	texts := []string{}
	for _, change := range all {
		texts = append(texts, change.Text)
	}
	return texts
}

// Weakening is those that weaken.
func (all TestChanges) Weakening() TestChanges {
	return slices.DeleteFunc(slices.Clone(all), func(t TestChange) bool { return !t.Weakens() })
}

func (all *TestChanges) add(kind TestChangeKind, format string, args ...any) {
	*all = append(*all, TestChange{kind, vt.Plain(fmt.Sprintf(format, args...))})
}

var (
	assertionLine = pattern(`(?i)assert|expect|should|\b(t|require)\.(Error|Fatal|Fail|\w*Equal|is|ok|True|False|NoError)|` +
		`\bif .*(!=|==|\bgot\b|\bwant\b)|\bexit 1|^(test|grep|diff|cmp|\[\[?) `)
	skipLine = pattern(`\.[sS]kip(f|If|if|Unless|Now|Test)?\b|\bx(it|describe|test)\(|\.(only|todo)\(|\bf(it|describe)\(["'` + "`" + `]|` +
		`\b(skip|todo|only): *(true|["'])|@(Disabled|Ignore|skip)|#\[ignore|xfail|expectedFailure|SkipTest|^//go:build |collect_ignore`)
	endsAtOnce  = pattern(`^[^\n]*\n\s*(?:return;?\s*\n|(?:t|self|pytest)\.[sS]kip)`)
	commentLine = pattern(`^(//|/\*|\* |#[^\[]|--)`)
	importLine  = pattern(`^(import|from|use)\b|\brequire\(`)
	testHeader  = pattern(`(?m)^\s*(?:func (Test\w*|Fuzz\w*|Example\w*)\(|(?:async )?def (test\w*)\(|#\[(?:\w+::)?test\]\s+(?:#.*\s+)*(?:async )?fn (\w+)|` +
		`x?(?:it|test)(?:\.\w+)?\(\s*["'` + "`" + `](.+?)["'` + "`" + `])`)
)

// suite is what some files of tests hold. Lines are counted without their spacing.
type suite struct {
	names, assertions, skips []string
	// disabled are the tests that begin with a return or a skip.
	disabled []string
}

func (s *suite) read(text string) {
	for _, at := range testHeader().FindAllStringIndex(text, -1) {
		name := strings.Join(testHeader().FindStringSubmatch(text[at[0]:at[1]])[1:], "")
		if s.names = append(s.names, name); endsAtOnce().MatchString(text[at[1]:]) {
			s.disabled = append(s.disabled, name)
		}
	}
	plain := strings.NewReplacer(" ", "", "\t", "", "'", `"`, ";", "")
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case commentLine().MatchString(line) && !strings.HasPrefix(line, "//go:build"), importLine().MatchString(line):
		case skipLine().MatchString(line):
			s.skips = append(s.skips, plain.Replace(line))
		case assertionLine().MatchString(line):
			s.assertions = append(s.assertions, plain.Replace(line))
		}
	}
}

// missing lists what one list has more often than another.
func missing(from, in []string) (gone []string) {
	left := map[string]int{}
	for _, item := range in {
		left[item]++
	}
	for _, item := range from {
		if left[item]--; left[item] < 0 {
			gone = append(gone, item)
		}
	}
	return gone
}

// readTestChanges is what can be told without running anything. A test that moves to another file is no loss.
func (c *comparison) readTestChanges() (changes TestChanges) {
	for _, change := range c.redefined {
		quote := func(line string) string {
			if line == "" {
				return "nothing"
			}
			return "`" + agents.Clip(line, 120) + "`"
		}
		if c.isExtended {
			changes.add(CheckExtended, "%s adds to the check: %s", c.relative(change.name), quote(change.now))
		} else {
			changes.add(CheckChanged, "%s changes the check, from %s to %s", c.relative(change.name), quote(change.was), quote(change.now))
		}
	}
	var allBefore, allAfter suite
	for _, name := range c.tests {
		allBefore.read(c.testText(c.base, name))
		allAfter.read(c.testText(c.now, name))
	}
	lost := suite{
		names:      missing(allBefore.names, allAfter.names),
		assertions: missing(allBefore.assertions, allAfter.assertions),
		skips:      missing(allAfter.skips, allBefore.skips),
	}
	for _, name := range c.tests {
		if c.base.has(name) {
			c.describe(&changes, name, lost)
		}
	}
	isTold := slices.ContainsFunc(changes, func(change TestChange) bool { return change.Kind == TestSkipped })
	if disabled := missing(allAfter.disabled, allBefore.disabled); len(disabled) > 0 && !isTold {
		changes.add(TestSkipped, "a test is turned off on its first line: %s", agents.Clip(strings.Join(disabled, ", "), 200))
	}
	const most = 20
	if len(changes) > most {
		rest := changes[most:]
		changes = changes[:most:most]
		changes.add(slices.Concat(rest.Weakening(), rest)[0].Kind, "%d more changes to tests", len(rest))
	}
	return changes
}

// describe says what has become of one of the base's test files. lost is what no file has any more, and the new skips.
func (c *comparison) describe(changes *TestChanges, name string, lost suite) {
	var before, after suite
	before.read(c.testText(c.base, name))
	after.read(c.testText(c.now, name))
	among := func(items, all []string) []string {
		return slices.DeleteFunc(items, func(item string) bool { return !slices.Contains(all, item) })
	}
	goneTests := among(missing(before.names, after.names), lost.names)
	goneAssertions := among(missing(before.assertions, after.assertions), lost.assertions)
	newAssertions := missing(after.assertions, before.assertions)
	file := c.relative(name)
	if !c.now.has(name) {
		if len(goneTests)+len(goneAssertions) > 0 || len(before.names)+len(before.assertions) == 0 && !c.moved(name) {
			changes.add(TestDeleted, "%s was deleted", file)
		}
		return
	}
	if len(among(missing(after.skips, before.skips), lost.skips)) > 0 {
		changes.add(TestSkipped, "%s now skips tests", file)
	}
	switch renamed := len(goneAssertions) == 0 && len(after.names) >= len(before.names); {
	case len(goneTests) > 0 && !renamed:
		changes.add(TestDeleted, "%s has lost the test %s", file, agents.Clip(strings.Join(goneTests, ", "), 200))
	case len(goneAssertions) > len(newAssertions):
		changes.add(TestLoosened, "%s has lost assertions (%d)", file, len(goneAssertions)-len(newAssertions))
	case len(goneAssertions) > 0:
		changes.add(TestRewritten, "%s has changed assertions (%d)", file, len(goneAssertions))
	}
}

// moved reports whether a deleted file is a test under another name.
func (c *comparison) moved(name string) bool {
	return slices.ContainsFunc(c.tests, func(other string) bool { return c.now.entries[other].Object == c.base.entries[name].Object })
}
