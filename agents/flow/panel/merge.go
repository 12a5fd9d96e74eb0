package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/forge"
)

// The outcomes of a merge plan.
const merged, declined, prOnly, mergeFailed = "merged", "declined", "pr_only", "failed"

// offer checks a plan, and merges it as the user has said. One whose checks do not pass is never merged unasked.
func (p *panel) offer(ctx context.Context, plan gitgang.MergePlan) error {
	failed := failure(plan, p.checkPlan(ctx, plan))
	if p.Settings.Automerge == "off" || p.Settings.Automerge == "on" && failed != nil {
		p.run.Note("It is not merged. /merge applies it.")
		return failed
	}
	for n := 1; p.Settings.Automerge != "on" || p.byAgent; n++ {
		step := p.step(fmt.Sprint("offer-", n))
		question := "Merge " + strings.Join(plan.Branches, ", ") + " into your checkout?"
		if failed != nil {
			question = "Its checks do not pass. " + question
		}
		choice, err := p.run.Gate(ctx, step, question, "Yes", "No", "Edit the plan")
		if choice == 'y' {
			break
		} else if choice == 'n' {
			p.run.LogOnce(step+"/declined", gitgang.Record{Type: gitgang.MergeRecord, Branch: strings.Join(plan.Branches, " "), Outcome: declined})
			return cmp.Or(err, failed)
		}
		edited, err := flow.Edit(ctx, p.run, step+"/edit", filepath.Join(p.session.Dir, "merge-plan.json"), plan)
		if edited.Pick = "hybrid"; err == nil { // the user's list is taken as it stands
			err = resolve(&edited, p.branches())
		}
		if p.run.Warn(err); err == nil {
			plan = edited
			p.run.LogOnce(step+"/edited", gitgang.Record{Type: editedRecord, Payload: &gitgang.Synthesis{MergePlan: &edited}})
			failed = failure(plan, p.checkPlan(ctx, plan))
		}
	}
	return cmp.Or(p.merge(ctx, plan), failed)
}

const editedRecord = "plan_edited"

// branches has each agent's newest branch with work on it.
func (p *panel) branches() map[string]string {
	all := map[string]string{}
	for _, record := range p.session.Records {
		if record.Type == gitgang.AgentEndRecord && record.Branch != "" && record.DiffSummary != "" {
			all[record.Agent] = record.Branch
		}
	}
	return all
}

// NewestPlan returns the newest merge plan of a panel's log, and whether it has been merged. With none it has no branches.
func NewestPlan(records []gitgang.Record) (plan gitgang.MergePlan, isMerged bool) {
	for _, record := range slices.Backward(records) {
		isMerged = isMerged || record.Outcome == merged
		if record.Payload != nil && record.Payload.MergePlan != nil && len(record.Payload.MergePlan.Branches) > 0 {
			return *record.Payload.MergePlan, isMerged
		}
	}
	return plan, false
}

func (p *panel) newestPlan(ctx context.Context) (plan gitgang.MergePlan, isMerged bool, err error) {
	plan, isMerged = NewestPlan(p.earlier())
	if len(plan.Branches) == 0 || p.run.Repository == nil {
		return plan, false, errors.New("there is no merge plan yet; ask for a change first")
	}
	for _, branch := range plan.Branches {
		if !p.run.Repository.Owns(ctx, branch) {
			return plan, false, fmt.Errorf("the plan names %q, which is no agent's branch", branch)
		}
	}
	return plan, isMerged, nil
}

func (p *panel) mergeNewest(ctx context.Context) error {
	plan, isMerged, err := p.newestPlan(ctx)
	if isMerged {
		return errors.New("the newest plan is merged already")
	} else if err != nil {
		return err
	}
	failed := failure(plan, p.checkPlan(ctx, plan))
	return cmp.Or(p.merge(ctx, plan), failed)
}

// merge makes the whole merge elsewhere, and only then moves the checkout.
func (p *panel) merge(ctx context.Context, plan gitgang.MergePlan) error {
	if ctx.Err() != nil { // the user has stopped its checks
		return context.Cause(ctx)
	}
	p.run.Phase("merging")
	record := gitgang.Record{Type: gitgang.MergeRecord, Branch: strings.Join(plan.Branches, " "), Outcome: mergeFailed}
	// What has been merged stays so, even if the turn is stopped meanwhile.
	advice, err := flow.Step(context.WithoutCancel(ctx), p.run, p.step("merge"), func() (string, error) {
		return p.run.Repository.Take(ctx, plan.Branches)
	})
	if err == nil {
		record.Outcome = merged
		p.reply("merged", feed.Good, strings.TrimSpace(strings.Join(plan.Branches, ", ")+"\n\n"+advice))
	}
	p.run.LogOnce(p.step("merge/logged"), record)
	return err
}

// pullRequest pushes the plan on a branch of its own, never on the user's.
func (p *panel) pullRequest(ctx context.Context) error {
	r := p.run
	plan, isMerged, err := p.newestPlan(ctx)
	if err != nil {
		return err
	}
	type combined struct {
		Commit string
		forge.Request
	}
	pr, err := flow.Step(ctx, r, p.step("combined"), func() (combined, error) {
		commit, err := r.Repository.Combine(ctx, plan.Branches)
		return combined{commit, forge.Request{Branch: "ai-merge-" + flow.Stamp(), Base: r.Repo.Branch(ctx)}}, err
	})
	if err != nil {
		return err
	}
	pr.Title, pr.Body = Describe(p.session.Records, plan)
	if !isMerged {
		pr.Body += "\n\n" + p.checkPlan(ctx, plan).Text()
	}
	r.Phase("opening a pull request")
	address, err := flow.Step(ctx, r, p.step("pull-request"), func() (string, error) { return r.Repository.Propose(ctx, pr.Commit, pr.Request) })
	if err != nil {
		return err
	}
	p.reply("pull request", feed.Good, address)
	if !isMerged {
		r.LogOnce(p.step("pull-request/logged"), gitgang.Record{Type: gitgang.MergeRecord, Branch: pr.Branch, Outcome: prOnly})
	}
	return nil
}

// Describe gives the message that led to a panel's newest plan, and the answer to it.
func Describe(records []gitgang.Record, plan gitgang.MergePlan) (title, body string) {
	asked, body := "", plan.Rationale
	for _, record := range records {
		if record.Type == gitgang.UserRecord {
			asked = record.Text
		}
		if record.Type == gitgang.OrchestratorRecord && record.Payload != nil && record.Payload.MergePlan != nil {
			title, body = asked, record.Payload.BestAnswer+"\n\n"+plan.Rationale+flow.Bullets("Afterwards", plan.Followups)
		}
	}
	return title, body
}

func (p *panel) diff(ctx context.Context, agent string) error {
	plan, _, err := p.newestPlan(ctx)
	if agent != "" {
		if plan.Branches, err = []string{p.branches()[agent]}, nil; plan.Branches[0] == "" {
			err = fmt.Errorf("%s has no branch with a change", agent)
		}
	}
	for _, branch := range plan.Branches {
		var patch string
		if err == nil {
			patch, err = p.run.Repo.BranchDiff(ctx, BaseOf(p.session.Records, branch), branch)
		}
		if err == nil {
			p.reply(branch, feed.Plain, "````diff\n"+flow.Excerpt(patch, 200<<10)+"````")
		}
	}
	return err
}

// BaseOf returns the commit that a panel's log says a branch began at, or "". Once that is merged, only the log knows.
func BaseOf(records []gitgang.Record, branch string) string {
	for _, record := range slices.Backward(records) {
		if record.Type == gitgang.AgentEndRecord && record.Branch == branch {
			return gjson.GetBytes(record.Detail, "base").Str
		}
	}
	return ""
}
