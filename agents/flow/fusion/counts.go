package fusion

import (
	"regexp"
	"strconv"
	"sync"

	"ggboss/agents/evidence"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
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
