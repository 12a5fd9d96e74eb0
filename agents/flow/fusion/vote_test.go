package fusion

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/agents/evidence"
)

func candidate(name string, green bool) *Outcome {
	return &Outcome{AgentID: name, Lane: name, Green: green}
}

func rating(by, of string, score float64, meets bool, mustFix ...string) (r Review) {
	r.Reviewer, r.Candidate, r.OverallScore, r.Meets, r.MustFix = by, of, score, meets, mustFix
	return r
}

func TestASelfReviewCountsHalf(t *testing.T) {
	reviews := []Review{rating("a", "a", 90, true), rating("b", "a", 70, true), rating("c", "a", 80, true), rating("a", "b", 1, true)}
	if got := count(candidate("a", true), reviews).score; got != 78 {
		t.Errorf("the score is %v, want 78", got)
	}
}

func TestWhatWasMeasuredOutranksTheScore(t *testing.T) {
	for reason, spoil := range map[string]func(*Outcome){
		"its checks pass":         func(o *Outcome) { o.Green = false },
		"it has weakened no test": func(o *Outcome) { o.Weakened = []string{"restore it"} },
		"the other lanes' tests":  func(o *Outcome) { o.CrossTests = map[string]bool{"plain": false} },
	} {
		favourite := candidate("favourite", true)
		spoil(favourite)
		_, s := choose([]*Outcome{favourite, candidate("plain", true)}, []Review{rating("c", "favourite", 100, true), rating("c", "plain", 55, true)})
		if s.WinnerAgentID != "plain" || !strings.Contains(s.Reason, reason) {
			t.Errorf("%s wins (%s), want plain for %q", s.WinnerAgentID, s.Reason, reason)
		}
	}
}

func TestARejectedCandidateNeverBeatsAPassingOneThatIsAccepted(t *testing.T) {
	for name, spoil := range map[string]func(*Outcome){
		"a changed test":       func(o *Outcome) { o.Weakened = []string{"a_test.go has lost assertions"} },
		"a failed cross-test":  func(o *Outcome) { o.CrossTests = map[string]bool{"wrong": false} },
		"a third lane's tests": func(o *Outcome) { o.CrossTests = map[string]bool{"third": false} },
	} {
		right := candidate("right", true)
		spoil(right)
		reviews := []Review{rating("wrong", "wrong", 100, true), rating("right", "wrong", 90, false), rating("wrong", "right", 60, true)}
		if _, s := choose([]*Outcome{candidate("wrong", true), right}, reviews); s.WinnerAgentID != "right" || s.Rejected {
			t.Errorf("with %s, %s wins: %s", name, s.WinnerAgentID, s.Reason)
		}
	}
}

func TestARejectedOrPoorLanesTestsCountAgainstNobody(t *testing.T) {
	best := candidate("best", true)
	best.CrossTests = map[string]bool{"wrong": false}
	for _, wrong := range []Review{rating("d", "wrong", 70, false), rating("d", "wrong", 15, true)} {
		reviews := []Review{rating("d", "best", 96, true), rating("d", "fair", 60, true), wrong}
		if _, s := choose([]*Outcome{candidate("wrong", true), candidate("fair", true), best}, reviews); s.WinnerAgentID != "best" {
			t.Errorf("%s wins: %s", s.WinnerAgentID, s.Reason)
		}
	}
}

func TestRejectionTakesMostOfTheWeight(t *testing.T) {
	undecided := rating("b", "a", 80, false)
	undecided.Undecided = true
	for name, test := range map[string]struct {
		want    bool
		reviews []Review
	}{
		"no review":                {false, nil},
		"a tie":                    {false, []Review{rating("b", "a", 80, true), rating("c", "a", 20, false)}},
		"another against its own":  {true, []Review{rating("a", "a", 100, true), rating("b", "a", 20, false)}},
		"its own against another":  {false, []Review{rating("a", "a", 20, false), rating("b", "a", 80, true)}},
		"a review with no verdict": {false, []Review{undecided}},
	} {
		if _, s := choose([]*Outcome{candidate("a", true)}, test.reviews); s.Rejected != test.want {
			t.Errorf("%s: rejected is %t", name, s.Rejected)
		}
	}
}

func TestConvergence(t *testing.T) {
	own := rating("a", "a", 100, true)
	for name, test := range map[string]struct {
		green, want bool
		reviews     []Review
	}{
		"accepted":            {true, true, []Review{own, rating("b", "a", 80, true)}},
		"accepted, but red":   {false, false, []Review{own, rating("b", "a", 80, true)}},
		"by its author alone": {true, false, []Review{own}},
		"with no review":      {true, false, nil},
		"one wish":            {true, true, []Review{own, rating("b", "a", 80, true, "rename"), rating("c", "a", 80, true)}},
		"one objection":       {true, false, []Review{own, rating("b", "a", 80, false, "it leaks"), rating("c", "a", 80, true)}},
	} {
		if _, s := choose([]*Outcome{candidate("a", test.green)}, test.reviews); s.Converged != test.want {
			t.Errorf("%s: converged is %t", name, s.Converged)
		}
	}
}

func TestTheExitStatusOutranksATestCommandsWords(t *testing.T) {
	for _, test := range []struct {
		output string
		exit   int
		want   string
	}{
		{"Test Suites: 1 failed, 1 passed\nTests: 2 failed, 7 passed", 1, "7/9"},
		{"ok  \ta\t0.1s\nFAIL\tb\t0.1s\nok  \tc\t(cached)\nFAIL\n", 1, "2/3"},
		{"# pass 4\n# fail 0", 0, "4/4"},
		{"12 passed\nSegmentation fault", 139, "12/13"},
		{"retried after 3 failed", 0, "1/1"},
	} {
		c := countTests(&evidence.Run{Output: test.output, Exit: test.exit})
		if got := fmt.Sprintf("%d/%d", c.Passed, c.Total); got != test.want {
			t.Errorf("%q counts as %s, want %s", test.output, got, test.want)
		}
	}
}
