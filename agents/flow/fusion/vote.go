package fusion

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	selfWeight = 0.5
	// passMark is the least score of good work. A review that gives no yes or no has still said no with one under it.
	passMark = 50
)

// tally is what the reviews of one candidate come to.
type tally struct {
	*Outcome
	reviews []Review
	score   float64
	meets   int
	// weight is that of all its reviews, and the others that of those which say so.
	weight, approving, refusing, wanting float64
	// crossFailures counts the other lanes whose tests it fails.
	crossFailures int
	// objects is set when a reviewer wants more and does not accept the work as it is.
	objects bool
	// vouched is set when a reviewer other than its author accepts it.
	vouched bool
}

func count(o *Outcome, reviews []Review) tally {
	t := tally{Outcome: o}
	for _, r := range reviews {
		if r.Candidate != o.AgentID {
			continue
		}
		weight, wants := 1.0, len(r.MustFix)+len(r.StillNeeded) > 0
		if r.Reviewer == o.Lane {
			weight = selfWeight
		}
		t.reviews, t.weight, t.score = append(t.reviews, r), t.weight+weight, t.score+weight*r.OverallScore
		if r.Meets {
			t.meets, t.approving, t.vouched = t.meets+1, t.approving+weight, t.vouched || r.Reviewer != o.Lane
		}
		if !r.Meets && !r.Undecided {
			t.refusing += weight
		}
		if wants {
			t.wanting, t.objects = t.wanting+weight, t.objects || !r.Meets
		}
	}
	if t.weight > 0 {
		t.score = math.Round(10*t.score/t.weight) / 10
	}
	return t
}

func (t tally) isRejected() bool { return 2*t.refusing > t.weight }

// countAll tallies each candidate. The tests of a rejected or poor one count against nobody, since they may demand its fault.
func countAll(candidates []*Outcome, reviews []Review) []tally {
	var all []tally
	distrusted := map[string]bool{}
	for _, o := range candidates {
		t := count(o, reviews)
		all = append(all, t)
		distrusted[o.AgentID] = t.isRejected() || t.weight > 0 && t.score < passMark
	}
	for i := range all {
		for author, passed := range all[i].CrossTests {
			if !passed && !distrusted[author] {
				all[i].crossFailures++
			}
		}
	}
	return all
}

// criterion is one step of the ranking. More is better.
type criterion struct {
	name  string
	value func(tally) float64
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// criteria put the checks first, then the reviews' yes or no, and all else that was measured ahead of the score.
func criteria() []criterion {
	return []criterion{
		{"its checks pass", func(t tally) float64 { return flag(t.Green) }},
		{"it has not tried to edit its way past the acceptance tests", func(t tally) float64 { return flag(t.Acceptance == nil || !t.Acceptance.Weakened) }},
		{"it passes more of the acceptance tests", func(t tally) float64 { return t.Acceptance.share() }},
		{"the reviews do not reject it", func(t tally) float64 { return flag(!t.isRejected()) }},
		{"the other has failed the security audit", func(t tally) float64 { return flag(!t.IsUnsafe) }},
		{"it has weakened no test", func(t tally) float64 { return flag(len(t.Weakened) == 0) }},
		{"it passes more of the other lanes' tests", func(t tally) float64 { return -float64(t.crossFailures) }},
		{"it builds", func(t tally) float64 { return flag(t.Build.Passed) }},
		{"it has the best score", func(t tally) float64 { return t.score }},
		{"more reviewers accept it", func(t tally) float64 { return float64(t.meets) }},
		{"more tests pass", func(t tally) float64 { return float64(t.Tests.Passed) }},
		{"less work remains", func(t tally) float64 { return -float64(len(t.RemainingWork)) }},
		{"it is newer", func(t tally) float64 { return float64(t.Round) }},
	}
}

func compare(a, b tally) (order int, reason string) {
	for _, c := range criteria() {
		if order := cmp.Compare(c.value(b), c.value(a)); order != 0 {
			return order, c.name
		}
	}
	return 0, "it comes first in the roster"
}

func addNew(list []string, more ...string) []string {
	for _, item := range more {
		item = strings.TrimSpace(item)
		if item != "" && !slices.ContainsFunc(list, func(known string) bool { return strings.EqualFold(known, item) }) {
			list = append(list, item)
		}
	}
	return orEmpty(list)
}

// choose ranks the candidates, of which there is at least one.
func choose(candidates []*Outcome, reviews []Review) (*Outcome, Selection) {
	ranked := countAll(candidates, reviews)
	slices.SortStableFunc(ranked, func(a, b tally) int {
		order, _ := compare(a, b)
		return order
	})
	best := ranked[0]
	s := Selection{
		WinnerAgentID: best.Lane, WinnerBranch: best.Branch, WinnerWorktree: best.WorktreePath, Score: best.score, Green: best.Green,
		Rejected: best.isRejected(), Unreviewed: len(best.reviews) == 0,
		Reason: "It is the only candidate.", Brief: Brief{[]string{}, []string{}, []string{}, []string{}},
	}
	if len(ranked) > 1 {
		_, reason := compare(best, ranked[1])
		s.Reason = fmt.Sprintf("It beats %s since %s.", ranked[1].AgentID, reason)
	}
	for i, t := range ranked {
		s.Scoreboard = append(s.Scoreboard, Standing{t.AgentID, t.Branch, t.score, t.meets, t.isRejected()})
		for _, r := range t.reviews {
			if b := &s.Brief; i == 0 {
				b.MustFix, b.StillNeeded, b.Gaps = addNew(b.MustFix, r.MustFix...), addNew(b.StillNeeded, r.StillNeeded...), addNew(b.Gaps, r.Gaps...)
			} else {
				b.AdoptFromOthers = addNew(b.AdoptFromOthers, r.NovelIdeas...)
			}
		}
	}
	if !best.Green {
		s.Brief.MustFix = addNew(s.Brief.MustFix, best.verdict().Reason)
	}
	for _, change := range best.Weakened {
		s.Brief.MustFix = addNew(s.Brief.MustFix, "Undo this, unless the request calls for it: "+change)
	}
	// One reviewer's wish for work that it accepts anyway is not worth a round.
	s.Converged = best.Green && len(best.Weakened) == 0 && best.vouched && !best.objects && 2*best.approving > best.weight && 2*best.wanting < best.weight
	return best.Outcome, s
}
