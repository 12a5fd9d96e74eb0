package fusion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents/evidence"
)

// update changes what the scoreboard shows, and pins it anew.
func (f *fusion) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	f.run.Feed.Pin(f.board())
}

// board is the lanes, and under them a matrix: for each candidate, each lane's score and whether it passes that lane's tests.
func (f *fusion) board() [][]string {
	rows, matrix := [][]string{{"", "lane", "state", "diff", "score"}}, [][]string{nil, {"work of"}}
	add := func(mark, id, doing string, o *Outcome) {
		row := []string{mark, id, cmp.Or(doing, "waiting"), "", ""}
		if rows = append(rows, row); o == nil {
			return
		}
		t := count(o, f.reviews)
		_, row[3], _ = strings.Cut(strings.Replace(o.DiffStat, "files", "file", 1), "file ")
		if row[2] = cmp.Or(doing, o.state()); len(t.reviews) > 0 {
			row[4] = fmt.Sprintf("%.1f", t.score)
		}
		if o.Branch == f.winning {
			row[0] = "★"
		}
		cells := []string{mark}
		for _, l := range f.lanes {
			cells = append(cells, opinionOf(l.ID, o, t.reviews))
		}
		if len(t.reviews)+len(o.CrossTests) > 0 {
			matrix = append(matrix, cells)
		}
	}
	for _, l := range f.lanes {
		matrix[1] = append(matrix[1], "score from "+string(rune('a'+l.index)))
		add(string(rune('a'+l.index)), l.ID, l.doing, l.outcome)
	}
	if f.incumbent != nil {
		add("z", f.incumbent.AgentID, "", f.incumbent)
	}
	if len(matrix) == 2 {
		return rows
	}
	return append(rows, matrix...)
}

// opinionOf is a lane's score of a candidate, and how the candidate does on that lane's tests.
func opinionOf(lane string, o *Outcome, reviews []Review) string {
	score := "none"
	if i := slices.IndexFunc(reviews, func(r Review) bool { return r.Reviewer == lane }); i >= 0 {
		score = fmt.Sprintf("%.0f", reviews[i].OverallScore)
	}
	switch passed, ran := o.CrossTests[lane]; {
	case passed:
		return "✓ " + score + ", passes its tests"
	case ran:
		return "✗ " + score + ", fails its tests"
	}
	return score
}

func (o *Outcome) state() string {
	switch {
	case o.Green && len(o.Weakened) > 0:
		return "! weakened tests"
	case o.verdict().Checked() && o.Tests.Total > 0:
		return fmt.Sprintf("✓ %d/%d", o.Tests.Passed, o.Tests.Total)
	case o.Evidence.Finding == evidence.Unchecked:
		return "unchecked"
	case o.Green:
		return "✓ green"
	case len(o.FilesChanged) == 0 && o.Error != "":
		return "✗ failed"
	case len(o.FilesChanged) == 0:
		return "no change"
	case !o.Build.Passed:
		return "✗ build"
	case o.Tests.Failed > 0:
		return fmt.Sprintf("✗ %d/%d", o.Tests.Passed, o.Tests.Total)
	}
	return "✗ checks"
}

// summary is a round's summary.md.
func (f *fusion) summary(v *verdict) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := fmt.Sprintf("# Round %d\n\nWinner: %s, on %s. %s\n\n", f.round, v.Selection.WinnerAgentID, v.Selection.WinnerBranch, v.Selection.Reason)
	heading := true
	for _, row := range f.board() {
		if len(row) == 0 {
			text, heading = text+"\nEach lane's score of each candidate, and whether the candidate passes that lane's tests:\n\n", true
			continue
		}
		if text += "| " + strings.Join(row, " | ") + " |\n"; heading {
			text, heading = text+strings.Repeat("|---", len(row))+"|\n", false
		}
	}
	return text + fmt.Sprintf("\nReviews: %d.", len(v.Reviews)) + v.Selection.Brief.markdown() + "\n"
}
