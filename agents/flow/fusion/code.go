package fusion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow"
	"ggboss/agents/flow/compose"
	"ggboss/agents/worktree"
	"ggboss/vt"
)

const statusFile = ".pangloss/agent-status.json"

// contract is the same for every lane.
const contract = flow.InWorktree + `
Follow the plan. Add tests for what you add, and never delete, skip or loosen a test that is there. ggboss runs the checks itself, as the repository defines them now. Take any port that you need from PANGLOSS_PORT_BASE up.
When you stop, write ` + statusFile + ` as {"done": true, "summary": "", "remaining_work": [], "notes_for_reviewers": []}.`

// site is a lane's worktree in one round, with what runs beside it.
type site struct {
	tree  *worktree.Tree
	env   []string
	stack *compose.Stack
}

// open makes a worktree, or finds the one that an interrupted run left, and brings its stack up.
func (f *fusion) open(ctx context.Context, l *lane, name string, o *Outcome, start string) (s site, err error) {
	r, m := f.run, f.Settings.Manifest
	if err := f.hideProvisions(ctx); err != nil {
		return s, err
	}
	plan := worktree.Plan{Name: name, Branch: o.Branch, Base: start, Provision: m.Provision, Resume: f.isResumed}
	if s.tree, err = r.Worktree(ctx, plan); err != nil {
		return s, err
	}
	o.Branch, o.WorktreePath = s.tree.Branch, s.tree.Dir
	s.env = []string{
		"CI=true", "PANGLOSS_AGENT=" + l.ID, "PANGLOSS_WORKTREE=" + o.WorktreePath, "PANGLOSS_BRANCH=" + o.Branch,
		"PANGLOSS_SETUP_CMD=" + m.Setup, "PANGLOSS_BUILD_CMD=" + m.Build, "PANGLOSS_TEST_CMD=" + m.Test, "PANGLOSS_E2E_CMD=" + m.E2E,
		"PANGLOSS_PORT_BASE=" + strconv.Itoa(m.PortBase+l.index*m.PortOffset),
	}
	if err := os.MkdirAll(filepath.Join(s.tree.Dir, filepath.Dir(statusFile)), 0o700); err != nil {
		return s, err
	}
	if m.Setup != "" {
		err = s.tree.SetUp(ctx, func() error {
			f.update(func() { l.doing = "setting up" })
			ctx, cancel := flow.Within(ctx, f.checkTime())
			defer cancel()
			if run := evidence.Check(ctx, m.Setup, s.tree.Dir, slices.Concat(r.Env, s.env)); run.Exit != 0 {
				return fmt.Errorf("the setup `%s` %s: %s", run.Command, run.Outcome(), run.Output)
			}
			return nil
		})
	}
	if m.Compose != nil && err == nil {
		f.update(func() { l.doing = "starting its stack" })
		if s.stack, err = compose.Up(ctx, *m.Compose, compose.Lane{
			Root: r.Repo.Dir, Worktree: s.tree.Dir, Run: f.folder.ID(), ID: l.ID, Index: l.index, Env: slices.Concat(r.Env, s.env), Records: f.folder.path("stacks"),
		}); err == nil {
			s.env = append(s.env, s.stack.Env...)
		}
	}
	return s, err
}

// hideProvisions keeps the files that the manifest names out of an agent's own commits, since they often hold keys.
func (f *fusion) hideProvisions(ctx context.Context) (err error) {
	checkout := f.run.Repo
	for _, name := range f.Settings.Manifest.Provision {
		if !checkout.Unseen(ctx, name) {
			err = errors.Join(err, checkout.Exclude(ctx, filepath.Join(checkout.Dir, name)))
		}
	}
	return err
}

// progress is a lane's work after some tries.
type progress struct {
	Outcome Outcome
	// Feedback is what it is told for its next try. With none, it has no more.
	Feedback string
}

// code has one lane work until its checks pass. Only the run's own end is an error; a lane's failure is in its outcome.
func (f *fusion) code(ctx context.Context, l *lane, o Outcome, s site, start, prompt string) (_ Outcome, err error) {
	now := progress{Outcome: o}
	for try := 1; try <= f.Settings.MaxIterations && err == nil && (try == 1 || now.Feedback != ""); try++ {
		turn := flow.Turn{
			Step: fmt.Sprintf("r%d/code-%s/%d", f.round, l.ID, try), Prompt: prompt + l.persona() + now.Feedback,
			Job: agents.Job{Dir: s.tree.Dir, Env: s.env}, Tree: s.tree,
		}
		now, err = flow.Step(ctx, f.run, turn.Step, func() (progress, error) { return f.try(ctx, l, now.Outcome, s, turn, start, try), nil })
		f.update(func() { l.outcome = new(now.Outcome) })
	}
	now.Outcome.WorktreePath = s.tree.Dir
	now.Outcome.readStatus()
	return now.Outcome, err
}

// try has a lane take one turn, and commits and checks what it has left.
func (f *fusion) try(ctx context.Context, l *lane, o Outcome, s site, turn flow.Turn, start string, try int) progress {
	r, began, before := f.run, time.Now(), o.Commit
	f.update(func() { l.doing = fmt.Sprintf("coding %d/%d", try, f.Settings.MaxIterations) })
	limited, cancel := flow.Within(ctx, f.callTime(l))
	said, failure := l.seat.Ask(limited, turn)
	cancel()
	work, unsaved := r.Commit(ctx, s.tree, fmt.Sprintf("%s (round %d, try %d)", agents.Clip(vt.Plain(f.Text), 50), f.round, try))
	isRestored := false
	if f.suite != nil && unsaved == nil {
		work, isRestored, unsaved = f.restoreSuite(ctx, s.tree, work)
		o.Acceptance = new(*cmp.Or(o.Acceptance, &Acceptance{}))
		o.Acceptance.Modified = o.Acceptance.Modified || isRestored
	}
	unsaved = cmp.Or(unsaved, work.Unresolved())
	o.Commit, o.Summary, o.Error = work.Commit, cmp.Or(flow.Excerpt(said, 2000), o.Summary), ""
	if err := cmp.Or(unsaved, failure); err != nil {
		o.Error = err.Error()
	}
	switch {
	case unsaved != nil:
		o.Commit, o.Green = "", false
	case ctx.Err() != nil:
	case o.Commit == start: // it has changed nothing, or has taken its change back
		o.FilesChanged, o.DiffStat, o.Green, o.Evidence = nil, "", false, evidence.Verdict{}
	case o.Commit != before:
		f.update(func() { l.doing = "checking" })
		r.Warn(f.measure(ctx, &o, s))
	}
	o.DurationMs += time.Since(began).Milliseconds()
	isStuck := try > 1 && o.Commit == before
	if o.Green || o.Error != "" || isStuck {
		return progress{Outcome: o}
	}
	feedback := "\n\nYour last try changed nothing. Make the change now."
	if len(o.FilesChanged) > 0 {
		feedback = "\n\nYour work so far is in this folder, and it does not pass. Mend that: " + o.Evidence.Complaint()
	}
	if isRestored {
		feedback += "\n\nYou have changed the agreed acceptance tests, and that has been undone. Change the code instead."
	}
	if lacks := work.Lacks(); lacks != "" {
		feedback += "\n\n" + lacks
	}
	return progress{o, feedback}
}

// readStatus takes what the agent says of its own work, if it has said anything.
func (o *Outcome) readStatus() {
	var status struct {
		Done      *bool    `json:"done"`
		Summary   string   `json:"summary"`
		Remaining []string `json:"remaining_work"`
		Notes     []string `json:"notes_for_reviewers"`
	}
	if o.WorktreePath != "" {
		_ = Folder(o.WorktreePath).read(statusFile, &status)
	}
	o.Done, o.Summary = *cmp.Or(status.Done, &o.Green) && o.Green, cmp.Or(status.Summary, o.Summary)
	o.RemainingWork, o.NotesForReviewers, o.FilesChanged = orEmpty(status.Remaining), orEmpty(status.Notes), orEmpty(o.FilesChanged)
}
