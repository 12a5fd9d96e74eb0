package panel

import (
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
)

// checkAnswer judges one agent's commit, for the orchestrator to weigh.
func (p *panel) checkAnswer(ctx context.Context, a *answer, commit string) {
	checker, err := p.run.FindChecker(ctx, a.tree.Base, nil, p.Settings.Timeout)
	var v evidence.Verdict
	if err != nil {
		v = evidence.CannotJudge("", err)
	} else {
		v = checker.InWorktree(ctx, a.tree, commit)
	}
	a.Checks = v.Account()
	p.run.Note("%s: %s", a.ID, v.Sentence())
}

// checkPlan judges what merging a plan would give, and tells the user.
func (p *panel) checkPlan(ctx context.Context, plan gitgang.MergePlan) evidence.Verdict {
	step := p.step("check-" + agents.IDOf(plan.Branches))
	v, err := flow.Step(ctx, p.run, step, func() (evidence.Verdict, error) {
		p.run.Phase("checking the merge")
		v, err := p.judgeMerge(ctx, plan.Branches)
		if err != nil {
			return evidence.CannotJudge("", err), nil
		}
		return v, nil
	})
	if err != nil {
		v = evidence.CannotJudge("", err)
	}
	tone := feed.Bad
	if v.Holds() {
		tone = feed.Good
	}
	p.reply("checks", tone, v.Text())
	p.run.LogOnce(step+"/logged", gitgang.ChecksOf(v))
	p.result.Evidence = v
	return v
}

func (p *panel) judgeMerge(ctx context.Context, branches []string) (v evidence.Verdict, err error) {
	r := p.run
	base, err := r.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return v, err
	}
	checker, err := r.FindChecker(ctx, base, nil, p.Settings.Timeout)
	if err != nil {
		return v, err
	}
	commit := "refs/heads/" + branches[0]
	if len(branches) > 1 || !r.Repo.Contains(ctx, commit, base) {
		if commit, err = r.Repository.Combine(ctx, branches); err != nil {
			return v, err
		}
	}
	return checker.InScratch(ctx, commit), nil
}

// failure is the error of a line that ends on a plan whose checks do not pass, or nil.
func failure(plan gitgang.MergePlan, v evidence.Verdict) error {
	if v.Holds() {
		return nil
	}
	return fmt.Errorf("the checks do not pass on %s: %s", strings.Join(plan.Branches, ", "), v.Reason)
}
