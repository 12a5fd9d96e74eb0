package fusion

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"ggboss/agents/evidence"
	"ggboss/agents/git"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	testFile  = pattern(`(?i)(^|/)(tests?|__tests__|specs?|e2e|testdata)/|(^|/|[._-])(tests?|spec)([._-][^/]*)?\.\w+$|(?-i:Tests?)\.(java|kt|cs|swift|php)$`)
	assertion = pattern(`(?i)assert|expect|should|\b(t|require)\.\w+\(|\b(it|test)\(|(func|def|fn) test|exit 1|^.\s*(test|grep|\[) `)
	skipping  = pattern(`\.[sS]kip\w*\b|\bx(it|describe|test)\(|\.only\(|@(Disabled|Ignore)|#\[ignore|xfail`)
	// The summaries of jest, vitest, mocha, pytest and cargo, of TAP, and the lines of go test.
	passedCount = pattern(`(\d+) pass(?:ed|ing)|(?m:^[#ℹ] pass (\d+))`)
	failedCount = pattern(`(\d+) fail(?:ed|ing)|(?m:^[#ℹ] fail (\d+))`)
	goResult    = pattern(`(?m)^(ok|FAIL) *\t`)
)

// countTests reads a test command's output. Where that disagrees with the exit status, the status holds.
func countTests(run *evidence.Run) (c Counts) {
	if run == nil {
		return c
	}
	last := func(re *regexp.Regexp) (n int) {
		for _, match := range re.FindAllStringSubmatch(run.Output, -1) {
			n, _ = strconv.Atoi(match[1] + match[2])
		}
		return n
	}
	c.Passed, c.Failed = last(passedCount()), last(failedCount())
	for _, match := range goResult().FindAllStringSubmatch(run.Output, -1) {
		if match[1] == "ok" {
			c.Passed++
		} else {
			c.Failed++
		}
	}
	if run.Exit == 0 {
		c.Passed, c.Failed = max(c.Passed, 1), 0
	} else {
		c.Failed = max(c.Failed, 1)
	}
	c.Total = c.Passed + c.Failed
	return c
}

func testsAmong(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !testFile().MatchString(path) })
}

// weakening lists how a patch takes away from the tests that were there. Checks that move to another test file are no loss.
func weakening(patch string) (ways []string) {
	files, _, _ := gitdiff.Parse(strings.NewReader(patch)) // git wrote it
	var lost []string
	balance := 0
	for _, file := range files {
		checks, skips := 0, 0
		for _, hunk := range file.TextFragments {
			for _, line := range hunk.Lines {
				sign := map[gitdiff.LineOp]int{gitdiff.OpAdd: 1, gitdiff.OpDelete: -1}[line.Op]
				if skipping().MatchString(line.Line) {
					skips += sign
				} else if assertion().MatchString(line.String()) {
					checks += sign
				}
			}
		}
		switch balance += checks; {
		case file.IsNew:
		case file.IsDelete:
			ways = append(ways, "restore "+file.OldName+", which was deleted")
		case skips > 0:
			ways = append(ways, "stop skipping tests in "+file.NewName)
		case checks < 0:
			lost = append(lost, fmt.Sprintf("restore the checks that %s has lost (%d)", file.NewName, -checks))
		}
	}
	if balance < 0 {
		ways = append(ways, lost...)
	}
	return ways
}

// crossTest runs each other green lane's new tests against one candidate's code, in its worktree, and puts that back.
func (f *fusion) crossTest(ctx context.Context, o *Outcome, others []*Outcome, env []string) {
	command, tree := f.Recipe.Manifest.Test, f.treeOf(ctx, o)
	results := map[string]bool{}
	for _, other := range others {
		tests := testsAmong(other.FilesChanged)
		if other == o || tree == nil || !o.Green || !other.Green || command == "" || len(tests) == 0 || len(other.Weakened) > 0 {
			continue
		}
		passed, err := step(f.folder, fmt.Sprintf("r%d/cross-%s-%s", f.round, o.AgentID, other.AgentID), func() (passed bool, err error) {
			crossed, err := f.withFiles(ctx, o.Commit, other.Commit, tests)
			if err != nil {
				return false, err
			}
			err = tree.With(ctx, crossed, func(dir string) error {
				passed = f.run.Check(ctx, command, dir, f.checkTime(), env...).Exit == 0
				return ctx.Err()
			})
			return passed, err
		})
		if f.run.Warn(err); err == nil {
			results[other.AgentID] = passed
		}
	}
	f.update(func() { o.CrossTests = results })
}

// withFiles returns a commit's tree, with some files as another commit has them.
func (f *fusion) withFiles(ctx context.Context, commit, other string, paths []string) (string, error) {
	trees := git.Snapshots{Repo: f.run.Repo, Store: f.run.Team.Place.Path("snapshots")}
	theirs, err := trees.Entries(ctx, other)
	if err != nil {
		return "", err
	}
	files := map[string]git.Entry{}
	for _, path := range paths {
		files[path] = theirs[path]
	}
	tree, err := trees.Vary(ctx, commit, files)
	if err != nil {
		return "", err
	}
	return tree, trees.Publish(ctx, tree)
}
