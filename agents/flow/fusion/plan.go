package fusion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
)

const planShape = `You cannot change anything. Read the code first. Answer with one JSON object:

{"summary": "", "scope": ["files or areas"], "steps": [""], "acceptance_criteria": ["each one checkable"]}`

// ask has a lane read a folder, and answer.
func ask[T any](ctx context.Context, f *fusion, l *lane, step, prompt, dir string, read func(string) (T, error)) (T, error) {
	ctx, cancel := flow.Within(ctx, f.callTime(l))
	defer cancel()
	return flow.Judge(ctx, l.seat, flow.Turn{Step: step, Prompt: prompt, Job: agents.Job{Dir: dir}}, read)
}

// askPlan has one lane write a plan, in a copy of the code that is not the user's checkout.
func (f *fusion) askPlan(ctx context.Context, step string, l *lane, task, dir string) (Plan, error) {
	prompt := fmt.Sprintf("%s\n%s\n\n# The request\n\n%s%s%s", task, planShape, f.Text, f.guide, l.persona())
	plan, err := ask(ctx, f, l, step, prompt, dir, flow.JSON(checkPlan))
	plan.OriginalRequest, plan.SynthesizedBy, plan.Round = f.Text, l.ID, f.round
	return plan, err
}

func checkPlan(p *Plan) error {
	p.Scope, p.Steps, p.AcceptanceCriteria, p.Clarifications = orEmpty(p.Scope), orEmpty(p.Steps), orEmpty(p.AcceptanceCriteria), orEmpty(p.Clarifications)
	if strings.TrimSpace(p.Summary) == "" && len(p.Steps) == 0 {
		return errors.New("a plan needs a summary and steps")
	}
	return nil
}

// synthesizer takes turns by round: from the rotation where that is in the roster, else through the roster.
func (f *fusion) synthesizer() *lane {
	if rotation := f.Settings.Synthesizers; len(rotation) > 0 {
		if l := f.lane(rotation[f.round%len(rotation)]); l != nil {
			return l
		}
	}
	return f.lanes[f.round%len(f.lanes)]
}

// view writes a commit's files to a folder that says nothing of whose they are. They go when the run ends.
// One that is there is left alone, since an agent may be reading it.
func (f *fusion) view(ctx context.Context, name, commit string) (string, error) {
	dir := filepath.Join(f.scratch, fmt.Sprintf("%s-%d", name, f.round))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + "." + agents.NewID()
	if err := f.run.Repo.Export(ctx, commit, partial); err != nil {
		return dir, err
	}
	return dir, os.Rename(partial, dir)
}

func (f *fusion) firstPlan(ctx context.Context) (Plan, error) {
	return step(ctx, f, "r0/approved", func() (Plan, error) {
		dir, err := f.view(ctx, "code", f.Base)
		if err != nil {
			return Plan{}, err
		}
		plan, err := step(ctx, f, "r0/plan", func() (Plan, error) { return f.draftAndMerge(ctx, dir) })
		if err != nil {
			return plan, err
		}
		return f.approve(ctx, plan, dir)
	})
}

func (f *fusion) draftAndMerge(ctx context.Context, dir string) (Plan, error) {
	f.phase("planning")
	drafts := make([]Plan, len(f.lanes))
	f.eachLane(func(l *lane) {
		f.update(func() { l.doing = "drafting" })
		name := "r0/draft-" + l.ID
		draft, err := step(ctx, f, name, func() (Plan, error) { return f.askPlan(ctx, name, l, "Draft a plan for the request below.", dir) })
		f.update(func() { l.doing = "" })
		if err != nil {
			f.run.Warn(fmt.Errorf("%s has no draft: %w", l.ID, err))
			return
		}
		drafts[l.index] = draft
		f.save(filepath.Join("drafts", l.ID+".json"), draft)
	})
	if drafts = slices.DeleteFunc(drafts, func(p Plan) bool { return p.SynthesizedBy == "" }); len(drafts) == 0 || ctx.Err() != nil {
		return Plan{}, cmp.Or(context.Cause(ctx), errors.New("no lane has drafted a plan"))
	}
	task := "Merge these drafts into one plan. Keep what is best in each, and settle where they differ."
	for i, draft := range drafts {
		task += fmt.Sprintf("\n\n# Draft %d\n\n%s", i+1, flow.Excerpt(draft.Markdown(), 6000))
	}
	f.phase("merging the drafts")
	return f.rewrite(ctx, "r0/plan", drafts[0], task, dir), context.Cause(ctx)
}

// rewrite has the round's synthesizer write a plan. If that fails, the fallback stands.
func (f *fusion) rewrite(ctx context.Context, step string, fallback Plan, task, dir string) Plan {
	l := f.synthesizer()
	plan, err := f.askPlan(ctx, step, l, task+"\n", dir)
	if err != nil {
		f.run.Warn(fmt.Errorf("%s wrote no plan, so the earlier one stands: %w", l.ID, err))
		plan = fallback
		plan.Round = f.round
	}
	plan.Clarifications = fallback.Clarifications
	return plan
}

func (f *fusion) approve(ctx context.Context, plan Plan, dir string) (Plan, error) {
	r := f.run
	for n := 1; ; n++ {
		step := fmt.Sprint("r0/approve-", n)
		r.Box("plan, by "+plan.SynthesizedBy, feed.Coder, plan.Markdown())
		if f.Yes {
			return plan, nil
		}
		choice, err := r.Gate(ctx, step, "Have every lane code this plan?", "Yes", "Changes: say what you want", "Edit it yourself", "No, abort")
		switch choice {
		case 'y':
			return plan, nil
		case 'c':
			var wish string
			if wish, err = r.AskText(ctx, step+"/wish", "What should change in the plan?"); err != nil {
				return plan, err
			}
			f.phase("changing the plan")
			plan.Clarifications = append(plan.Clarifications, Answer{"What should change in the plan?", wish})
			plan = f.rewrite(ctx, step+"/change", plan, fmt.Sprintf("Change this plan as the user asks: %s\n\n# The plan\n\n%s", wish, plan.Markdown()), dir)
		case 'e':
			edited, err := flow.Edit(ctx, r, step+"/edit", f.folder.path("plan.json"), plan)
			if err = cmp.Or(err, checkPlan(&edited)); err == nil {
				plan = edited
			}
			r.Warn(err)
		default:
			return plan, cmp.Or(err, fmt.Errorf("%w: the plan was not approved; --yes approves it unasked", flow.ErrCancelled))
		}
	}
}

func (b Brief) markdown() string {
	return flow.Bullets("Must fix", b.MustFix) + flow.Bullets("Still needed", b.StillNeeded) + flow.Bullets("Ideas to graft", b.AdoptFromOthers) + flow.Bullets("Gaps", b.Gaps)
}

// nextPlan turns the last round's brief into a plan.
func (f *fusion) nextPlan(ctx context.Context, last *verdict) (Plan, error) {
	name := fmt.Sprintf("r%d/plan", f.round)
	return step(ctx, f, name, func() (Plan, error) {
		f.phase("planning the revision")
		dir, err := f.view(ctx, "code", last.Winner.Commit)
		if err != nil {
			return Plan{}, err
		}
		task := "Plan a revision of the code in this folder, which is the best attempt so far. Keep the acceptance criteria." +
			last.Selection.Brief.markdown() + "\n\n# The plan so far\n\n" + last.Plan.Markdown()
		plan := f.rewrite(ctx, name, last.Plan, task, dir)
		f.run.Box("plan, by "+plan.SynthesizedBy, feed.Coder, plan.Markdown())
		return plan, context.Cause(ctx)
	})
}

// grafts is the code behind the ideas that the winner lacks. A lane can read all of it with git.
func (f *fusion) grafts(ctx context.Context, last *verdict) (text string) {
	const mostCode = 48 << 10
	for _, o := range last.Candidates {
		var ideas []string
		for _, review := range count(o, last.Reviews).reviews {
			ideas = addNew(ideas, review.NovelIdeas...)
		}
		if o.Commit == last.Winner.Commit || len(ideas) == 0 {
			continue
		}
		patch, _ := f.run.Repo.Diff(ctx, f.Base, o.Commit) // one that is too large is read with git
		text += fmt.Sprintf("%s\n\nThe attempt that has them, whole in `git diff %.12s %.12s`:\n\n%s",
			flow.Bullets("Graft these", ideas), f.Base, o.Commit, flow.Excerpt(patch, mostCode/len(last.Candidates)))
	}
	return text
}
