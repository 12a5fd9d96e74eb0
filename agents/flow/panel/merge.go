package panel

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gang"
	"ggboss/agents/git"
)

// The outcomes of a merge plan.
const merged, declined, prOnly, mergeFailed = "merged", "declined", "pr_only", "failed"

func (p *panel) offer(ctx context.Context, plan gang.MergePlan) error {
	if p.Settings.Automerge == "off" {
		p.run.Note("/merge applies it.")
		return nil
	}
	for p.Settings.Automerge != "on" || p.byAgent {
		choice, err := p.run.Gate(ctx, "Merge "+strings.Join(plan.Branches, ", ")+" into your checkout?", "Yes", "No", "Edit the plan")
		if choice == 'y' {
			break
		} else if choice == 'n' {
			p.log(gang.Record{Type: gang.MergeRecord, Branch: strings.Join(plan.Branches, " "), Outcome: declined})
			return err
		}
		edited, err := flow.Edit(ctx, p.run, filepath.Join(p.Session.Dir, "merge-plan.json"), plan)
		if edited.Pick = "hybrid"; err == nil { // the user's list is taken as it stands
			err = resolve(&edited, p.branches())
		}
		if p.run.Warn(err); err == nil {
			plan = edited
			p.log(gang.Record{Type: editedRecord, Payload: &gang.Synthesis{MergePlan: &edited}})
		}
	}
	return p.merge(ctx, plan)
}

const editedRecord = "plan_edited"

// branches has each agent's newest branch with work on it.
func (p *panel) branches() map[string]string {
	all := map[string]string{}
	for _, record := range p.Session.Records {
		if record.Type == gang.AgentEndRecord && record.Branch != "" && record.DiffSummary != "" {
			all[record.Agent] = record.Branch
		}
	}
	return all
}

// newestPlan returns the newest plan, and whether it has been merged.
func (p *panel) newestPlan() (plan gang.MergePlan, isMerged bool, err error) {
	record, at := p.latest(func(r gang.Record) bool {
		return r.Payload != nil && r.Payload.MergePlan != nil && len(r.Payload.MergePlan.Branches) > 0
	})
	if at < 0 || p.run.Repo.Dir == "" {
		return plan, false, errors.New("there is no merge plan yet; ask for a change first")
	}
	plan = *record.Payload.MergePlan
	if i := slices.IndexFunc(plan.Branches, func(branch string) bool { return !strings.HasPrefix(branch, "agents/") }); i >= 0 {
		return plan, false, fmt.Errorf("the plan names %q, which is no agent's branch", plan.Branches[i])
	}
	_, mergedAt := p.latest(func(r gang.Record) bool { return r.Outcome == merged })
	return plan, mergedAt > at, nil
}

func (p *panel) mergeNewest(ctx context.Context) error {
	plan, isMerged, err := p.newestPlan()
	if isMerged {
		return errors.New("the newest plan is merged already")
	} else if err != nil {
		return err
	}
	return p.merge(ctx, plan)
}

func (p *panel) combine(ctx context.Context, plan gang.MergePlan) (string, error) {
	return p.run.Repo.Combine(ctx, filepath.Join(p.Session.Dir, "worktrees", "merge-"+agents.NewID()), plan.Branches)
}

// merge makes the whole merge elsewhere, and only then moves the checkout.
func (p *panel) merge(ctx context.Context, plan gang.MergePlan) error {
	p.run.Phase("merging")
	record := gang.Record{Type: gang.MergeRecord, Branch: strings.Join(plan.Branches, " "), Outcome: mergeFailed}
	commit, err := p.combine(ctx, plan)
	if err == nil {
		err = p.run.Repo.Advance(ctx, commit)
	}
	if err == nil {
		record.Outcome = merged
		p.run.Reply("merged", feed.Good, strings.Join(plan.Branches, ", "))
	}
	p.log(record)
	return err
}

// pullRequest pushes the plan on a branch of its own, never on the user's.
func (p *panel) pullRequest(ctx context.Context) error {
	r := p.run
	plan, isMerged, err := p.newestPlan()
	pr := git.PullRequest{Branch: "ai-merge-" + flow.Stamp(), Base: r.Repo.Branch(ctx), Body: plan.Rationale}
	if err == nil {
		pr.Commit, err = p.combine(ctx, plan)
	}
	if err != nil {
		return err
	}
	_, at := p.latest(func(r gang.Record) bool {
		return r.Type == gang.OrchestratorRecord && r.Payload != nil && r.Payload.MergePlan != nil
	})
	for _, record := range p.Session.Records[:at+1] {
		if record.Type == gang.UserRecord {
			pr.Title = record.Text
		} else if record.Type == gang.OrchestratorRecord && record.Payload != nil {
			pr.Body = record.Payload.BestAnswer + "\n\n" + plan.Rationale + flow.Bullets("Afterwards", plan.Followups)
		}
	}
	r.Phase("opening a pull request")
	address, err := r.Repo.Open(ctx, pr)
	if err != nil {
		return err
	}
	if r.Reply("pull request", feed.Good, address); !isMerged {
		p.log(gang.Record{Type: gang.MergeRecord, Branch: pr.Branch, Outcome: prOnly})
	}
	return nil
}

func (p *panel) diff(ctx context.Context, agent string) error {
	plan, _, err := p.newestPlan()
	if agent != "" {
		if plan.Branches, err = []string{p.branches()[agent]}, nil; plan.Branches[0] == "" {
			err = fmt.Errorf("%s has no branch with a change", agent)
		}
	}
	for _, branch := range plan.Branches {
		var base, patch string
		if err == nil {
			base, err = p.baseOf(ctx, branch)
		}
		if err == nil {
			patch, err = p.run.Repo.Diff(ctx, base, "refs/heads/"+branch)
		}
		if err == nil {
			p.run.Reply(branch, feed.Plain, "````diff\n"+flow.Excerpt(patch, 200<<10)+"````")
		}
	}
	return err
}

// baseOf returns where a branch began. Once it is merged, only the log knows.
func (p *panel) baseOf(ctx context.Context, branch string) (string, error) {
	if record, at := p.latest(func(r gang.Record) bool { return r.Type == gang.AgentEndRecord && r.Branch == branch }); at >= 0 {
		if base := gjson.GetBytes(record.Detail, "base").Str; base != "" {
			return p.run.Repo.Resolve(ctx, base)
		}
	}
	return p.run.Repo.Fork(ctx, "HEAD", branch)
}
