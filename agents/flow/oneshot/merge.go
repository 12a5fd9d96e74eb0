package oneshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/worktree"
)

const conflictPrompt = `Resolve the merge conflicts in this folder. Two solutions to one task are being merged; keep the best of both, and remove every conflict marker. Do not commit or abort.`

// merged is one round's merge branch.
type merged struct {
	Branch, Notes string
	Verdict       evidence.Verdict
}

// integrate makes the merge branch, and has it judged.
func (o *oneshot) integrate(ctx context.Context, d decision) error {
	m, err := flow.Step(ctx, o.run, o.step("merge"), func() (merged, error) { return o.mergeAll(ctx, d) })
	if m.Branch != "" {
		o.report.MergeBranch, o.report.Notes, o.report.Evidence = m.Branch, m.Notes, m.Verdict
	}
	if err == nil {
		o.run.LogOnce(o.step("merge/logged"), gitgang.ChecksOf(m.Verdict))
	}
	return err
}

func (o *oneshot) mergeAll(ctx context.Context, d decision) (merged, error) {
	r := o.run
	r.Phase("merging")
	stamp, err := r.Stamp(ctx, o.step("merge/stamp"))
	if err != nil {
		return merged{}, err
	}
	tree, err := r.Worktree(ctx, worktree.Plan{Name: "merge", Branch: "ai-merge-" + stamp, Base: o.Base, Root: o.root, Like: d.picked[0].tree})
	if err != nil {
		return merged{}, err
	}
	defer r.Remove(ctx, tree)
	notes, head := d.MergePlan.Notes, o.Base
	for i, e := range d.picked {
		step := o.step(fmt.Sprint("merge/", i))
		added, err := flow.Step(ctx, r, step, func() (addition, error) { return o.add(ctx, step, tree, head, e) })
		if err != nil {
			return merged{}, err
		}
		head = added.Head
		if added.LeftOut != "" {
			notes += "\n\n" + added.LeftOut
			r.Warn(errors.New(added.LeftOut))
		}
	}
	for _, part := range d.MergePlan.Parts {
		if err := tree.Borrow(ctx, "refs/heads/"+part.Branch, part.Paths); err != nil {
			return merged{}, err
		}
	}
	work, err := r.Commit(ctx, tree, "Take parts of other solutions")
	if err != nil {
		return merged{}, err
	}
	r.Phase("checking the merge")
	return merged{tree.Branch, notes, o.checker.InWorktree(ctx, tree, work.Commit)}, nil
}

// addition is the merge branch after one agent's work. LeftOut says why it does not have that.
type addition struct{ Head, LeftOut string }

// add merges one agent's work onto head. Work whose conflicts stay is left out.
func (o *oneshot) add(ctx context.Context, step string, tree *worktree.Tree, head string, e *Entry) (addition, error) {
	r := o.run
	conflicts, err := flow.Step(ctx, r, step+"/conflicts", func() ([]string, error) {
		if r.IsReplayed { // git may have been half way
			if err := tree.Abandon(ctx, head); err != nil {
				return nil, err
			}
		}
		return tree.Merge(ctx, e.Branch)
	})
	if err != nil {
		return addition{}, err
	}
	if !tree.HasMerged(ctx, e.Branch) { // the worktree has been made anew since
		if conflicts, err = tree.Merge(ctx, e.Branch); err != nil {
			return addition{}, err
		}
	}
	if unresolved := o.resolve(ctx, step, tree, e, conflicts); unresolved != nil {
		leftOut := fmt.Sprintf("%s is left out, since its conflicts were not resolved: %s", e.Branch, unresolved)
		return addition{head, leftOut}, tree.Abandon(ctx, head)
	}
	work, err := r.Commit(ctx, tree, "Merge "+e.Branch)
	return addition{Head: work.Commit}, err
}

func (o *oneshot) resolve(ctx context.Context, step string, tree *worktree.Tree, e *Entry, conflicts []string) error {
	if len(conflicts) == 0 {
		return nil
	}
	o.run.Note("%s conflicts in %s, and %s resolves that.", e.Branch, strings.Join(conflicts, ", "), e.Agent)
	ctx, cancel := flow.Within(ctx, o.Settings.Timeout)
	defer cancel()
	prompt := conflictPrompt + flow.Bullets("Files", conflicts) + "\n\n# The task\n\n" + o.Task
	job := agents.Job{Dir: tree.Dir, Silence: o.Settings.IdleTimeout}
	if _, err := e.seat.Ask(ctx, flow.Turn{Step: step, Prompt: prompt, Job: job, Tree: tree}); err != nil {
		return err
	}
	if at := slices.IndexFunc(conflicts, tree.HasMarkers); at >= 0 {
		return fmt.Errorf("%s still has conflict markers", conflicts[at])
	}
	return nil
}
