package evidence

import (
	"strings"
	"testing"
)

func TestAStatusThatIsTakenBackIsNotDone(t *testing.T) {
	for line, want := range map[string]Status{
		"DONE for the parser, BLOCKED on the API key": Blocked,
		"Done with step 1 of 3, the rest is PARTIAL":  Partial,
		"Done? No, PARTIAL":                           Partial,
		"DONE, and no longer BLOCKED":                 Done,
		"DONE (nothing is blocked)":                   Done,
	} {
		if got := ParseSummary("Status: " + line).Status; got != want {
			t.Errorf("%q is %q, want %q", line, got, want)
		}
	}
}

func TestOnlyTheFilesThatALineListsAreClaimed(t *testing.T) {
	for changed, want := range map[string]string{
		"a.go, b.go and c.go":                                   "a.go b.go c.go",
		"a.go (no change to go.mod), b.go":                      "a.go b.go",
		"a.go; b.go is unchanged":                               "a.go",
		"a.go, to match the style in b.go":                      "a.go",
		"- `a.go`: a comment, which `b.go` and `c.go` lack":     "a.go",
		"Added the new flag to a.go\n- b.go now has a test too": "a.go b.go",
	} {
		if got := strings.Join(fileLike().FindAllString(claimedPart(changed), -1), " "); got != want {
			t.Errorf("%q claims %q, want %q", changed, got, want)
		}
	}
}
