package fusion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow"
)

func (f *fusion) roundFolder() string {
	if f.securityRound > 0 {
		return fmt.Sprint("security-round-", f.securityRound-1)
	}
	return fmt.Sprint("round-", f.round)
}

// play is one round: plan, code, cross-test, review, select.
func (f *fusion) play(ctx context.Context, last *verdict) (*verdict, error) {
	start, revision, dir := f.Base, "", f.roundFolder()
	f.update(func() {
		for _, l := range f.lanes {
			l.outcome = nil
		}
		if f.reviews, f.winning = nil, ""; last != nil { // it stays in the running, so no round makes the result worse
			f.incumbent = new(*last.Winner)
			f.incumbent.AgentID, f.incumbent.CrossTests = fmt.Sprintf("%s@r%d", last.Winner.Lane, last.Winner.Round), nil
		}
	})
	var plan Plan
	var err error
	if last == nil {
		if plan, err = f.firstPlan(ctx); err == nil {
			f.save("plan.json", plan)
			f.saveAnswers(plan.Clarifications)
			err = os.WriteFile(f.folder.path("plan.md"), []byte(plan.Markdown()+"\n"), 0o600)
		}
		if err == nil && f.hasGate() {
			if f.suite, err = f.agreeOnSuite(ctx, plan); err == nil {
				start = f.suite.Commit
			}
		}
	} else {
		f.suite = last.Suite
		plan, err = f.nextPlan(ctx, last)
		start, revision = last.Winner.Commit, "\n\n# This is a revision\n\nThe folder holds the best attempt so far."+last.Selection.Brief.markdown()+f.grafts(ctx, last)
	}
	if err != nil {
		return nil, err
	}
	f.save(filepath.Join(dir, "plan.json"), plan)
	prompt := fmt.Sprintf("Carry out the plan below.\n%s%s\n\n# The request\n\n%s\n\n# The plan\n\n%s%s", contract, flow.Bullets("The checks", f.Settings.Manifest.Checks().Commands()), f.Text, plan.Markdown(), f.suiteBrief()+f.guide+revision)
	outcomes, candidates := f.build(ctx, start, prompt)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	f.save(filepath.Join(dir, "code-outcomes.json"), outcomes)
	v := &verdict{Plan: plan, Suite: f.suite, Candidates: candidates}
	switch {
	case last == nil && len(candidates) < max(f.Settings.MinLanes, 1):
		f.save(filepath.Join(dir, "reviews.json"), []Review{})
		f.save(filepath.Join(dir, "selection.json"), (*Selection)(nil))
		return nil, fmt.Errorf("only %d of %d lanes have changed anything", len(candidates), len(f.lanes))
	case last != nil && len(candidates) == 1:
		v.Winner, v.Selection, v.Reviews = candidates[0], last.Selection, []Review{}
		v.Selection.Reason = "No lane has changed it."
	default:
		f.phase("reviewing")
		f.review(ctx, candidates, plan)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		v.Reviews = orEmpty(f.reviews)
		v.Winner, v.Selection = choose(candidates, v.Reviews)
	}
	f.update(func() { f.winning = v.Winner.Branch })
	f.save(filepath.Join(dir, "reviews.json"), v.Reviews)
	f.save(filepath.Join(dir, "selection.json"), v.Selection)
	return v, os.WriteFile(f.folder.path(dir, "summary.md"), []byte(f.summary(v)), 0o600)
}

// build has every lane code and cross-tests the results, with the lanes' stacks up for just that long.
func (f *fusion) build(ctx context.Context, start, prompt string) (outcomes, candidates []*Outcome) {
	r, sites := f.run, make([]site, len(f.lanes))
	defer flow.Each(r, sites, len(sites), func(s site) { r.Warn(s.stack.Down()) })
	defer r.WorkBesideCheckout(ctx, fmt.Sprintf("r%d/protect", f.round))()
	before, _ := r.Repo.Status(ctx)
	f.phase("coding")
	outcomes = make([]*Outcome, len(f.lanes))
	f.eachLane(func(l *lane) {
		o := Outcome{AgentID: l.ID, Lane: l.ID, Round: f.round, Branch: fmt.Sprintf("pangloss/%s/r%d/%s", f.folder.ID(), f.round, l.ID)}
		outcomes[l.index] = &o
		var err error
		if sites[l.index], err = f.open(ctx, l, f.treeName(l), &o, start); err == nil {
			o, err = step(ctx, f, fmt.Sprintf("r%d/code-%s", f.round, l.ID), func() (Outcome, error) {
				coded, err := f.code(ctx, l, o, sites[l.index], start, prompt)
				if err == nil && coded.Error != "" && len(coded.FilesChanged) == 0 { // it has nothing to show, so a resumed run tries it again
					err = errors.New(coded.Error)
				}
				return coded, err
			})
			o.WorktreePath = sites[l.index].tree.Dir // a resumed run may have made it again
		}
		if err != nil {
			o.Error = err.Error()
			o.readStatus()
		}
		f.update(func() { l.doing, l.outcome = "", &o })
		if ctx.Err() == nil {
			r.Note("%s", strings.TrimSpace(fmt.Sprintf("%s: %s. %s %s", l.ID, o.state(), o.DiffStat, agents.Clip(o.Error, 300))))
		}
	})
	if after, _ := r.Repo.Status(ctx); after != before && ctx.Err() == nil {
		r.Warn(errors.New("your checkout has changed while the lanes coded; unless that was you, a lane has left its worktree, so look at git status"))
	}
	for _, o := range outcomes {
		if len(o.FilesChanged) > 0 && o.Commit != "" {
			candidates = append(candidates, o)
		}
	}
	if f.incumbent != nil {
		candidates = append(candidates, f.incumbent)
	}
	f.phase("cross-testing")
	f.eachLane(func(l *lane) {
		for _, o := range candidates { // a lane's stack and ports serve the incumbent too, if that was its work
			if o.Lane == l.ID && ctx.Err() == nil {
				f.update(func() { l.doing = "cross-testing" })
				f.crossTest(ctx, o, candidates, sites[l.index].env)
			}
		}
		f.update(func() { l.doing = "" })
	})
	return outcomes, candidates
}
