// Package oneshot has several agents do one task in worktrees, and a reviewer put
// the best of their work on a merge branch.
package oneshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/forge"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// Options is one run.
type Options struct {
	Task   string
	Agents []collar.Choice
	// Missing are the usual CLIs that are not installed.
	Missing []string
	// Reviewer is empty for a run with one agent and no review.
	Reviewer collar.Choice
	// Checks, if there are any, replace the project's own.
	Checks   []string
	Rounds   int
	Settings gitgang.Settings
	// PR says whether to open a pull request. With nil, a user who is there is asked.
	PR *bool
	// WorkRoot, if set, is where the worktrees go.
	WorkRoot string
}

// beginning is what a run settles once, as it starts.
type beginning struct {
	Base, BaseBranch string
	// Stamp ends the names of its branches.
	Stamp string
	At    time.Time
}

type oneshot struct {
	Options
	beginning
	run      *flow.Run
	session  *gitgang.Session
	reviewer *flow.Seat
	checker  *flow.Checker
	// root is the folder of its worktrees.
	root string
	// mu guards the entries while agents work.
	mu     sync.Mutex
	report Report
}

// Run implements flow.Workflow.
func (options Options) Run(ctx context.Context, r *flow.Run) (_ flow.Result, err error) {
	o := &oneshot{Options: options, run: r}
	if err := o.begin(ctx); err != nil {
		return nil, err
	}
	defer o.session.Close()
	release, err := r.UseWorktrees(o.session.ID, o.root)
	if err != nil {
		return nil, err
	}
	defer release()
	r.Heartbeat(ctx, o.Settings.Heartbeat)
	if o.report, err = flow.Step(ctx, r, "approved", func() (Report, error) { return o.compete(ctx) }); err == nil {
		err = o.publish(ctx)
	}
	o.report.DurationMs = time.Since(o.At).Milliseconds()
	r.LogOnce("result", gitgang.Record{Type: gitgang.OrchestratorRecord, Payload: &gitgang.Synthesis{Intent: "code", BestAnswer: o.report.Text() + r.Afterword()}})
	r.Warn(config.WriteJSON(filepath.Join(o.session.Dir, ReportFile), o.report))
	return o.report, err
}

// begin finds the checks, and opens the session.
func (o *oneshot) begin(ctx context.Context) (err error) {
	r := o.run
	o.beginning, err = flow.Step(ctx, r, "begin", func() (beginning, error) {
		base, err := r.Repo.Resolve(ctx, "HEAD")
		return beginning{Base: base, BaseBranch: r.Repo.Branch(ctx), Stamp: flow.Stamp(), At: time.Now()}, err
	})
	if err != nil {
		return err
	}
	if o.checker, err = r.FindChecker(ctx, o.Base, o.Checks, o.Settings.Timeout); err != nil {
		return err
	}
	if err := o.checker.MayRun(ctx); err != nil {
		return err
	}
	models := map[string]string{}
	for i, name := range flow.Roles(o.Agents) {
		models[name] = o.Agents[i].Model
	}
	if o.session, err = r.Begin(ctx, gitgang.Metadata{Kind: gitgang.OneshotKind, Models: models, Reviewer: o.Reviewer.Collar}); err != nil {
		return err
	}
	o.root = r.Repository.Folder(o.session.ID)
	if o.WorkRoot != "" {
		o.root = filepath.Join(o.WorkRoot, o.Stamp)
	}
	r.Log = o.log
	r.LogOnce("task", gitgang.Record{Type: gitgang.UserRecord, Text: o.Task})
	r.Box("task", feed.Plain, o.Task)
	if len(o.Missing) > 0 {
		r.Note("Not installed: %s.", strings.Join(o.Missing, ", "))
	}
	return nil
}

// compete plays the rounds, with the agents' worktrees there for just that long.
func (o *oneshot) compete(ctx context.Context) (Report, error) {
	defer o.run.WorkBesideCheckout(ctx, "protect")()
	o.report = Report{ID: o.session.ID, Task: o.Task, Base: o.Base, BaseBranch: o.BaseBranch, Outcome: didNotFinish}
	err := o.seat(ctx)
	if err == nil {
		err = o.rounds(ctx)
	}
	o.tidy(ctx)
	if err == nil {
		o.report.Outcome = approved
	}
	return o.report, err
}

func (o *oneshot) log(record gitgang.Record) {
	record.Turn = 1
	o.run.Warn(o.session.Append(record))
}

// step names one of this round's.
func (o *oneshot) step(name string) string { return fmt.Sprintf("round-%d/%s", o.report.Rounds, name) }

func (o *oneshot) seat(ctx context.Context) (err error) {
	for i, name := range flow.Roles(o.Agents) {
		e := &Entry{Agent: name, Model: o.Agents[i].Model, Status: gitgang.Waiting, Stats: git.Size(nil)}
		if e.seat, err = o.run.Seat(name, o.Agents[i], true); err != nil {
			return err
		}
		plan := worktree.Plan{Name: name, Branch: "agents/" + name + "/" + o.Stamp, Base: o.Base, Root: o.root}
		if e.tree, err = o.run.Worktree(ctx, plan); err != nil {
			return err
		}
		e.Branch = e.tree.Branch
		o.report.Agents = append(o.report.Agents, e)
	}
	return nil
}

func (o *oneshot) tidy(ctx context.Context) {
	for _, e := range o.report.Agents {
		o.run.Remove(ctx, e.tree)
		e.Branch = e.tree.Branch
	}
	_ = os.Remove(o.root) // if it is empty
}

// update changes an entry, and the dashboard with it.
func (o *oneshot) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	rows := [][]string{{"agent", "status", "diff", "checks"}}
	for _, e := range o.report.Agents {
		rows = append(rows, []string{e.Agent, string(e.Status), e.Stats, mark(e.last.Verdict)})
	}
	o.run.Feed.Pin(rows)
}

func mark(v evidence.Verdict) string {
	switch {
	case v.Checked():
		return "✓ pass"
	case v.Holds() || v.Finding == "":
		return "-"
	case v.Last() == nil:
		return "✗ not run"
	}
	return "✗ " + v.Last().Command
}

// attempt is one agent's work in one round.
type attempt struct {
	Status gitgang.Status
	// Reason says why the status is not OK.
	Reason  string
	Said    string
	Work    worktree.Work
	Files   []git.FileChange
	Verdict evidence.Verdict
}

func (o *oneshot) work(ctx context.Context, e *Entry, instructions string) {
	step := o.step("work-" + e.Agent)
	made, err := flow.Step(ctx, o.run, step, func() (attempt, error) { return o.attempt(ctx, step, e, instructions), nil })
	if err != nil && made.Reason == "" {
		made.Status, made.Reason = flow.StatusOf(err), err.Error()
	}
	o.update(func() {
		e.last, e.Status, e.Reason = made, made.Status, made.Reason
		e.Stats, e.Checks = git.Size(made.Files), made.Verdict.Runs
	})
	o.run.Note("%s", e.line())
	o.run.LogOnce(step+"/logged", gitgang.Record{Type: gitgang.AgentEndRecord, Agent: e.Agent, Status: e.Status, DiffSummary: e.Stats, Branch: e.Branch})
}

// attempt has an agent take its turn. What it leaves is committed even if that fails.
func (o *oneshot) attempt(ctx context.Context, step string, e *Entry, instructions string) (a attempt) {
	r := o.run
	o.update(func() { e.Status = gitgang.Working })
	limited, cancel := flow.Within(ctx, o.Settings.Timeout)
	defer cancel()
	prompt := strings.TrimSpace(o.Task + "\n\n" + instructions + "\n" + e.last.Work.Lacks())
	prompt += "\n\n---\nDo the task above completely, and check your work. " + flow.InWorktree + o.checker.Brief()
	job := agents.Job{Dir: e.tree.Inside(r.Dir), Silence: o.Settings.IdleTimeout}
	var err, unsaved error
	a.Said, err = e.seat.Ask(limited, flow.Turn{Step: step, Prompt: prompt, Job: job, Tree: e.tree})
	a.Work, unsaved = r.Commit(ctx, e.tree, worktree.Subject(vt.Plain(o.Task)))
	if unsaved == nil {
		a.Files, unsaved = r.Repo.Changed(context.WithoutCancel(ctx), o.Base, a.Work.Commit)
	}
	err = cmp.Or(err, unsaved, a.Work.Unresolved())
	a.Status = flow.StatusOf(err)
	if err != nil {
		a.Reason = err.Error()
	} else if len(a.Files) > 0 {
		o.update(func() { e.Status = gitgang.Checking })
		a.Verdict = o.checker.InWorktree(ctx, e.tree, a.Work.Commit)
	}
	return a
}

func (o *oneshot) rounds(ctx context.Context) error {
	orders := map[*Entry]string{}
	for _, e := range o.report.Agents {
		orders[e] = ""
	}
	for o.report.Rounds = 1; ; o.report.Rounds++ {
		o.run.Phase("coding · round %d of %d", o.report.Rounds, o.Rounds)
		flow.Each(o.run, slices.Collect(maps.Keys(orders)), len(orders), func(e *Entry) { o.work(ctx, e, orders[e]) })
		usable := slices.DeleteFunc(slices.Clone(o.report.Agents), func(e *Entry) bool { return e.Status != gitgang.OK || len(e.last.Files) == 0 })
		if ctx.Err() != nil || len(usable) == 0 {
			return cmp.Or(context.Cause(ctx), errors.New("no agent has finished with a change"))
		}
		decision, err := o.review(ctx, usable)
		if err != nil {
			return fmt.Errorf("nothing is approved, since there is no review: %w", err)
		}
		why := "the reviewer still wants changes"
		if orders = decision.orders; decision.approves {
			if err := o.integrate(ctx, decision); err != nil || o.report.Evidence.Holds() {
				return err
			}
			why = "the checks do not pass on the merge: " + o.report.Evidence.Reason
			o.run.Warn(errors.New(why))
			for _, e := range decision.picked {
				orders[e] = "Your work so far is in this folder. Once it was merged, " + o.report.Evidence.Complaint()
			}
		}
		if o.report.Rounds >= o.Rounds {
			return fmt.Errorf("%s, and no round is left", why)
		}
	}
}

func (o *oneshot) publish(ctx context.Context) (err error) {
	r, wanted := o.run, o.PR != nil && *o.PR
	if o.PR == nil && r.Script == nil {
		choice, err := r.Gate(ctx, "publish", "Push "+o.report.MergeBranch+" and open a pull request?", "Yes", "No")
		if r.IsSuspended() { // after a cancel, the work is still approved
			return err
		}
		wanted = choice == 'y'
	}
	if !wanted {
		return nil
	}
	r.Phase("opening a pull request")
	o.report.PullRequest, err = flow.Step(ctx, r, "pull-request", func() (string, error) {
		return r.Repository.Propose(ctx, "refs/heads/"+o.report.MergeBranch, forge.Request{
			Branch: o.report.MergeBranch, Base: o.report.BaseBranch,
			Title: o.Task, Body: o.Task + "\n\n" + o.report.Description(),
		})
	})
	return err
}
