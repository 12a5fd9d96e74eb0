package evidence

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"ggboss/agents/git"
)

var (
	testFolder = pattern(`(?i)(^|/)(tests?|__tests__|__snapshots__|__mocks__|specs?|e2e|testdata)/`)
	testName   = pattern(`(?i)(^|/|[._-])(tests?|spec)([._-][^/]*)?\.\w+$|(?-i:Tests?)\.(java|kt|cs|swift|php)$|(^|/)conftest\.py$|\.bats$`)
	// prose may be named as a test is. It only counts as a test's data.
	prose = pattern(`(?i)\.(md|mdx|rst|adoc|ya?ml|toml)$`)
	// testData is what tests read, or compare their results with.
	testData = pattern(`(?i)(^|/)(testdata|(__)?fixtures(__)?|__snapshots__|goldens?|expected)/|\.(golden|snap|expected)$|` +
		`(^|/|[._-])(expected|golden)([._-][^/]*)?\.(txt|out|json|csv|xml|html|ya?ml)$|(^|/)expected$|(^|/)tests?/.*\.(ya?ml|toml)$`)
	// rustTests starts the tests that a Rust file holds after its code.
	rustTests = pattern(`(?m)^#\[cfg\(test\)\]\s*(pub\s+)?mod\s+\w+\s*\{`)
)

// isTest reports whether a file is a test, or a test's data, by its name.
func isTest(name string) bool {
	switch {
	case path.Ext(name) == ".go": // the language says which
		return strings.HasSuffix(name, "_test.go") || strings.Contains("/"+name, "/testdata/")
	case testData().MatchString(name):
		return true
	case prose().MatchString(name):
		return false
	}
	return testFolder().MatchString(name) || testName().MatchString(name)
}

// comparison is a change: two trees, and the folder whose checks are to judge it.
type comparison struct {
	snapshots git.Snapshots
	base, now *gitTree
	dir       string
	// checks are those that the change calls for.
	checks Checks
	// changed has every file that differs, and tests those under dir whose tests do.
	changed, tests []string
	redefined      []redefinition
	// isExtended is set once those are known to ask more of the code.
	isExtended bool
}

func (j Judge) compare(ctx context.Context, base, tree string) (*comparison, error) {
	c := &comparison{snapshots: j.Snapshots}
	var err error
	if c.dir, err = j.workDir(ctx); err != nil {
		return nil, err
	}
	if c.base, err = openTree(ctx, j.Snapshots, base); err != nil {
		return nil, err
	}
	if c.now, err = openTree(ctx, j.Snapshots, tree); err != nil {
		return nil, err
	}
	c.changed = differing(c.base, c.now)
	c.checks = j.Checks.touchedBy(c.changed)
	c.redefined = c.findRedefinitions(c.checks.Commands())
	for _, name := range c.changed {
		if inside(c.dir, name) && !c.redefines(name) && c.testsDiffer(name) {
			c.tests = append(c.tests, name)
		}
	}
	return c, c.err()
}

// onlyAddsToChecks reports whether the change has touched the checks' definition, and has taken nothing from it.
func (c *comparison) onlyAddsToChecks() bool {
	return len(c.redefined) > 0 && !slices.ContainsFunc(c.redefined, func(r redefinition) bool { return !r.onlyAdds })
}

// bringsTests reports whether there are new or changed tests. A check's own script may hold them.
func (c *comparison) bringsTests() bool {
	grows := func(r redefinition) bool { return r.isScript && r.onlyAdds }
	return slices.ContainsFunc(c.tests, c.now.has) || slices.ContainsFunc(c.redefined, grows)
}

func (c *comparison) changesCode() bool {
	return slices.ContainsFunc(c.changed, func(name string) bool { return !c.wholeTest(name) && !c.redefines(name) })
}

func (c *comparison) redefines(name string) bool {
	return slices.ContainsFunc(c.redefined, func(r redefinition) bool { return r.name == name })
}

func (c *comparison) err() error { return cmp.Or(c.base.err, c.now.err) }

// wholeTest reports whether all of a file is test. A folder above the project says nothing of that.
func (c *comparison) wholeTest(name string) bool { return isTest(c.relative(name)) }

func (c *comparison) relative(name string) string { return strings.TrimPrefix(name, c.dir+"/") }

func (c *comparison) testsDiffer(name string) bool {
	return c.wholeTest(name) || c.testText(c.base, name) != c.testText(c.now, name)
}

func splitRust(text string) (code, tests string) {
	if at := rustTests().FindStringIndex(text); at != nil {
		return text[:at[0]], text[at[0]:]
	}
	return text + "\n", ""
}

// testText is the source of the tests in a file. Data has none.
func (c *comparison) testText(tree *gitTree, name string) string {
	switch {
	case testData().MatchString(c.relative(name)) && !strings.HasSuffix(name, "_test.go"):
	case c.wholeTest(name) && testSource().MatchString(name):
		return tree.text(name)
	case path.Ext(name) == ".rs":
		_, tests := splitRust(tree.text(name))
		return tests
	}
	return ""
}

var testSource = pattern(`\.(go|rs|py|rb|[cm]?[jt]sx?|java|kt|swift|c|cc|cpp|cs|php|sh|bash|bats|exs?|lua|pl|t|scala|dart|zig)$`)

func (c *comparison) baseHasTests() bool {
	for name := range c.base.entries {
		if inside(c.dir, name) && (c.wholeTest(name) || path.Ext(name) == ".rs") {
			return true
		}
	}
	return false
}

// testsFrom gives the files that put one tree's changed tests on another's code.
func (c *comparison) testsFrom(ctx context.Context, tests, code *gitTree) (map[string]git.Entry, error) {
	files := map[string]git.Entry{}
	for _, name := range c.tests {
		if c.wholeTest(name) {
			files[name] = tests.entries[name]
			continue
		}
		if !code.has(name) {
			continue
		}
		body, _ := splitRust(code.text(name))
		var err error
		if files[name], err = c.snapshots.Write(ctx, body+c.testText(tests, name)+"\n"); err != nil {
			return nil, err
		}
	}
	return files, cmp.Or(tests.err, code.err)
}

// baseDefinition gives the files that put the base's definition of the checks on the new tree.
func (c *comparison) baseDefinition(ctx context.Context) (map[string]git.Entry, error) {
	files := map[string]git.Entry{}
	for _, change := range c.redefined {
		files[change.name] = c.base.entries[change.name]
		if change.grafted == "" {
			continue
		}
		var err error
		if files[change.name], err = c.snapshots.Write(ctx, change.grafted+"\n"); err != nil {
			return nil, err
		}
	}
	return files, nil
}
