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
	prose      = pattern(`(?i)\.(md|mdx|rst|adoc|ya?ml|toml)$`)
	dataFolder = pattern(`(?i)(^|/)(testdata|fixtures|__snapshots__)/`)
	// rustTests starts the tests that a Rust file holds after its code.
	rustTests = pattern(`(?m)^#\[cfg\(test\)\]\s*(pub\s+)?mod\s+\w+\s*\{`)
)

// isTest reports whether a file is a test, or a test's data, by its name.
func isTest(name string) bool {
	switch {
	case path.Ext(name) == ".go": // the language says which
		return strings.HasSuffix(name, "_test.go") || dataFolder().MatchString(name)
	case prose().MatchString(name):
		return dataFolder().MatchString(name)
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
		defines := slices.ContainsFunc(c.redefined, func(r redefinition) bool { return r.name == name })
		if inside(c.dir, name) && !defines && c.testsDiffer(name) {
			c.tests = append(c.tests, name)
		}
	}
	return c, c.err()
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
	case dataFolder().MatchString(c.relative(name)):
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
