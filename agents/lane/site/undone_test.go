package site

import "testing"

func TestAMergeKeepsItsSidesByTheirWords(t *testing.T) {
	for _, test := range []struct{ before, own, base, merged, dropped string }{
		{"f(a)", "f(a, c)", "f(a, b)", "f(a, b, c)", ""},
		{"f(a)", "f(a, c)", "f(a, b)", "f(a, c)", "base"},
		{"f(a)", "f(a, c)", "f(a, b)", "f(a, b)", "own"},
		{"add", "add; let dec = x", "add; let inc = x", "add; let dec = x; let inc = x", ""},
		{"add", "add; let dec = x", "add; let inc = x", "add; let dec = x", "base"},
		{"version 1", "version 3", "version 2", "version 3", "base"},
		{"old() rest", "old(more) rest", "rest", "old(more) rest", "base"},
		{"get() get(1)", "get() get(1) get(2)", "fetch() fetch(1)", "fetch() fetch(1) fetch(2)", ""},
		{"sum aaa", "sum ccc, gamma", "sum bbb, beta", "sum ddd, beta, gamma", ""},
		{"two: a b", "three: a b csv", "three: a b yaml", "four: a b csv yaml", ""},
	} {
		m := merge{countWords(test.before), countWords(test.own), countWords(test.base), countWords(test.merged)}
		dropped := ""
		if len(m.lost(m.base, m.own)) > m.newWords() {
			dropped += "base"
		}
		if len(m.lost(m.own, m.base)) > m.newWords() {
			dropped += "own"
		}
		if dropped != test.dropped {
			t.Errorf("%+v has dropped %q", test, dropped)
		}
	}
}
