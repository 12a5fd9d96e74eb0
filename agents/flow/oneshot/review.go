package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/flow/reply"
	"ggboss/agents/git"
)

const (
	mostDiffs = 72 << 10

	reviewPrompt = `Choose the best of several agents' solutions to one task. You cannot change anything.
Read the diffs below, and the files in each agent's folder. Answer with one JSON object:

{"status": "approve" or "revise",
 "mergePlan": {"order": ["branch"], "parts": [{"branch": "", "paths": [""]}], "notes": "why"},
 "revisions": [{"agent": "", "instructions": ""}]}

To approve, list in order the branches to merge, which is usually just the best one. parts may add whole files from other branches, such as better tests. To revise, say what each agent that you name must change.`
)

// decision is the reviewer's reply.
type decision struct {
	Status    string `json:"status"`
	MergePlan struct {
		Order []string `json:"order"`
		Parts []struct {
			Branch string   `json:"branch"`
			Paths  []string `json:"paths"`
		} `json:"parts"`
		Notes string `json:"notes"`
		// Checks are shown and never run: only the user names commands.
		Checks []string `json:"postMergeChecks"`
	} `json:"mergePlan"`
	Revisions []struct {
		Agent        string `json:"agent"`
		Instructions string `json:"instructions"`
	} `json:"revisions"`

	approves bool
	picked   []*Entry
	orders   map[*Entry]string
}

func find(entries []*Entry, name string) (*Entry, error) {
	var branches []string
	for _, e := range entries {
		if branches = append(branches, e.Branch); e.Branch == name || e.Agent == name {
			return e, nil
		}
	}
	return nil, fmt.Errorf("%q is not one of %s", name, branches)
}

// check makes a decision name only work that exists. A failed agent can be sent back, but not merged.
func (d *decision) check(usable, all []*Entry) error {
	stance := reply.ReadStance(d.Status)
	d.approves, d.orders = stance == reply.Approve, map[*Entry]string{}
	if stance == reply.Object && len(d.Revisions) > 0 {
		d.Status = "revise"
		for _, revision := range d.Revisions {
			e, err := find(all, revision.Agent)
			if err != nil {
				return err
			}
			d.orders[e] += "Your work so far is in this folder. The reviewer asks: " + revision.Instructions + "\n"
		}
		return nil
	}
	if len(d.MergePlan.Order) == 0 && len(all) == 1 {
		d.MergePlan.Order = []string{all[0].Agent}
	}
	if !d.approves || len(d.MergePlan.Order) == 0 {
		return errors.New("it must approve with a branch in mergePlan.order, or revise with revisions")
	}
	d.Status = "approve"
	for _, name := range d.MergePlan.Order {
		e, err := find(usable, name)
		if err != nil {
			return err
		}
		d.picked = append(d.picked, e)
	}
	for i, part := range d.MergePlan.Parts {
		e, err := find(usable, part.Branch)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(part.Paths, func(path string) bool { return !slices.Contains(git.Paths(e.last.Files), path) }); at >= 0 || len(part.Paths) == 0 {
			return fmt.Errorf("the paths of a part must be files that %s has changed", e.Agent)
		}
		d.MergePlan.Parts[i].Branch = e.Branch
	}
	return nil
}

func (o *oneshot) review(ctx context.Context, usable []*Entry) (d decision, err error) {
	r := o.run
	if o.Reviewer.Collar == "" {
		return decision{approves: true, picked: usable, orders: map[*Entry]string{}}, nil
	}
	if o.reviewer == nil {
		if o.reviewer, err = r.Seat("reviewer", o.Reviewer, false); err != nil {
			return d, err
		}
	}
	r.Phase("reviewing · round %d of %d", o.report.Rounds, o.Rounds)
	prompt := reviewPrompt + "\n\n# The task\n\n" + o.Task
	for _, e := range o.report.Agents {
		if !slices.Contains(usable, e) {
			prompt += fmt.Sprintf("\n\n# Agent %s\n\nIt cannot be merged: %s, %s.", e.Agent, e.Status, e.Stats)
			continue
		}
		prompt += fmt.Sprintf("\n\n# Agent %s\n\nBranch: %s\nFolder: %s\nIt said: %s\n", e.Agent, e.Branch, e.tree.Dir, flow.Excerpt(e.last.Said, 2000))
		if lacks := e.last.Work.Lacks(); lacks != "" {
			prompt += lacks + "\n"
		}
		prompt += e.last.Verdict.Account() + "\n"
		patch, _ := r.Repo.Diff(ctx, o.Base, "refs/heads/"+e.Branch) // one that is too large is read in the folder
		prompt += "\n" + flow.Excerpt(patch, mostDiffs/len(usable))
	}
	ctx, cancel := flow.Within(ctx, o.Settings.ReviewerTimeout)
	defer cancel()
	d, err = flow.Judge(ctx, o.reviewer, flow.Turn{Step: o.step("review"), Prompt: prompt, Job: agents.Job{Dir: o.root}}, flow.JSON(func(d *decision) error { return d.check(usable, o.report.Agents) }))
	if err == nil {
		text := d.MergePlan.Notes + flow.Bullets("Merge", d.MergePlan.Order) + flow.Bullets("Suggested checks, which are not run", d.MergePlan.Checks)
		for _, revision := range d.Revisions {
			text += fmt.Sprintf("\n\n%s: %s", revision.Agent, revision.Instructions)
		}
		r.Box("reviewer: "+d.Status, feed.Reviewer, strings.TrimSpace(text))
		r.LogOnce(o.step("review/logged"), gitgang.Record{Type: "reviewer_verdict", Agent: "reviewer", Text: d.Status + "\n" + text})
	}
	return d, err
}
