package site

import "testing"

func TestAMergeKeepsASideByItsWords(t *testing.T) {
	for _, test := range []struct {
		before, side, merged string
		isKept               bool
	}{
		{"f(a)", "f(a, b)", "f(a, b, c)", true},
		{"f(a)", "f(a, b)", "f(a, c)", false},
		{"add\n", "add\nexports.inc = x\n", "add\nexports.dec = x\nexports.inc = x\n", true},
		{"add\n", "add\nexports.inc = x\n", "add\nexports.dec = x\n", false},
		{"version = 1", "version = 2", "version = 3", false},
		{"old()\nrest", "rest", "old(more)\nrest", false},
		{"old()\nrest", "rest", "rest, more", true},
		{"a file", "", "a file, edited", false},
	} {
		if got := countWords(test.merged).keep(countWords(test.before), countWords(test.side)); got != test.isKept {
			t.Errorf("%q keeps the change from %q to %q: %v", test.merged, test.before, test.side, got)
		}
	}
}
