//go:build agents

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ggboss/agents/attention"
)

// The guide's commands are run as they stand, with Claude Code and its permission prompts.
func TestRealGuideEndsInALandedTask(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	guide, err := os.ReadFile(filepath.Join(checkout, "docs", "guide.md"))
	l.must(err)
	l.must(os.RemoveAll(l.path("api")))
	l.sets(".claude/settings.json", `"model":"mock-guide"`)
	l.model("mock-guide", "Task:", `<<sh:echo 'echo hello $1' | tee greet.sh>>`+done)
	l.env = l.env.With("PATH", filepath.Dir(binary)+":"+l.env.Get("PATH"))
	var printed string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(guide), -1) {
		printed += l.shell("set -e\n" + block[1])
		if strings.Contains(block[1], "cd api") {
			l.dir = l.path("api")
		}
		if strings.Contains(block[1], "ggboss inbox") {
			l.answersUntilReview()
		}
	}
	l.holds("what the guide prints", printed, "+echo hello $1", "Greet by name")
	equal(t, "the greeting on main", l.shell("git status --short; sh greet.sh you; git rev-list --count main"), "hello you\n2\n")
}

func (l lab) answersUntilReview() {
	l.Helper()
	l.until("work to review", func() (any, bool) {
		items := l.inbox()
		if slices.ContainsFunc(items, func(item attention.Item) bool { return item.Kind == attention.Review }) {
			return items, true
		}
		for _, item := range items {
			if item.Kind == attention.Permission || item.Kind == attention.Consent {
				l.try("inbox", "answer", string(item.ID), "1") // one that has just changed is answered at the next look
			}
		}
		return items, false
	})
}
