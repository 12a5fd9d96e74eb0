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
	"ggboss/agents/flow/gang"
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
	Settings gang.Settings
	// PR says whether to open a pull request. With nil, a user who is there is asked.
	PR *bool
	// WorkRoot, if set, is where the worktrees go.
	WorkRoot string
}

// Report is the result.
type Report struct {
	ID          string   `json:"id"`
	Task        string   `json:"task"`
	Base        string   `json:"base"`
	BaseBranch  string   `json:"baseBranch"`
	Outcome     string   `json:"outcome"`
	MergeBranch string   `json:"mergeBranch"`
	PullRequest string   `json:"pullRequest,omitempty"`
	Rounds      int      `json:"rounds"`
	Notes       string   `json:"notes,omitempty"`
	Agents      []*Entry `json:"agents"`
	DurationMs  int64    `json:"durationMs"`
	// Evidence is the verdict on the merge branch.
	Evidence evidence.Verdict `json:"evidence,omitzero"`
}

// Entry is one agent's work.
type Entry struct {
	Agent  string          `json:"agent"`
	Model  string          `json:"model"`
	Branch string          `json:"branch"`
	Status string          `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Stats  string          `json:"stats"`
	Checks []*evidence.Run `json:"checks,omitempty"`

	seat    *flow.Seat
	tree    *worktree.Tree
	work    worktree.Work
	files   []git.FileChange
	said    string
	verdict evidence.Verdict
}

// ReportFile has the report, in the session's folder.
const ReportFile = "report.json"

// The outcomes.
const approved, didNotFinish = "approved", "dnf"

// IsApproved reports whether the merge branch has work that was reviewed and checked.
func (r Report) IsApproved() bool { return r.Outcome == approved }

// Text implements flow.Result.
func (r Report) Text() string {
	var lines []string
	for _, e := range r.Agents {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s, %s. %s", e.Agent, e.Status, e.Stats, vt.Plain(agents.Clip(e.Reason, 200)))))
	}
	text := fmt.Sprintf("Not finished. Rounds: %d. The agents' branches stay.", r.Rounds)
	if r.Outcome == approved {
		text = fmt.Sprintf("Approved, on the branch %s. To merge it, run: ggboss run apply %s\n\n%s", r.MergeBranch, r.ID, r.PullRequest)
	}
	return strings.TrimSpace(strings.TrimSpace(text)+"\n\n"+r.Description()) + flow.Bullets("Agents", lines)
}

// Description is the reviewer's notes, and what the checks have found.
func (r Report) Description() string {
	if r.Evidence.Finding == "" {
		return r.Notes
	}
	return strings.TrimSpace(r.Notes + "\n\n" + r.Evidence.Text())
}

type oneshot struct {
	Options
	run      *flow.Run
	session  *gang.Session
	reviewer *flow.Seat
	checker  *flow.Checker
	base     string
	stamp    string
	// root is the folder of its worktrees.
	root string
	// mu guards the entries while agents work.
	mu     sync.Mutex
	report Report
}

// Run is the workflow.
func (options Options) Run(ctx context.Context, r *flow.Run) (flow.Result, error) {
	o, began := &oneshot{Options: options, run: r, stamp: flow.Stamp()}, time.Now()
	roles, models := flow.Roles(o.Agents), map[string]string{}
	for i, name := range roles {
		models[name] = o.Agents[i].Model
	}
	var err error
	if o.base, err = r.Repo.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	if o.checker, err = r.FindChecker(ctx, o.base, o.Checks, o.Settings.Timeout); err != nil {
		return nil, err
	}
	if err := o.checker.MayRun(ctx); err != nil {
		return nil, err
	}
	if o.session, err = r.Begin(gang.Metadata{Kind: gang.OneshotKind, Models: models, Reviewer: o.Reviewer.Collar}); err != nil {
		return nil, err
	}
	defer o.session.Close()
	r.Log = o.log
	o.root = r.Repository.Folder(o.session.ID)
	if o.WorkRoot != "" {
		o.root = filepath.Join(o.WorkRoot, o.stamp)
	}
	release, err := r.UseWorktrees(o.session.ID, o.root)
	if err != nil {
		return nil, err
	}
	defer release()
	end := r.WorkBesideCheckout(ctx)
	o.report = Report{ID: o.session.ID, Task: o.Task, Base: o.base, BaseBranch: r.Repo.Branch(ctx), Outcome: didNotFinish}
	o.log(gang.Record{Type: gang.UserRecord, Text: o.Task})
	r.Box("task", feed.Plain, o.Task)
	if len(o.Missing) > 0 {
		r.Note("Not installed: %s.", strings.Join(o.Missing, ", "))
	}
	r.Heartbeat(ctx, o.Settings.Heartbeat)
	if err = o.seat(ctx, roles); err == nil {
		err = o.rounds(ctx)
	}
	o.tidy(ctx)
	end()
	if err == nil {
		o.report.Outcome = approved
		err = o.publish(ctx)
	}
	o.report.DurationMs = time.Since(began).Milliseconds()
	o.log(gang.Record{Type: gang.OrchestratorRecord, Payload: &gang.Synthesis{Intent: "code", BestAnswer: o.report.Text() + r.Afterword()}})
	r.Warn(config.WriteJSON(filepath.Join(o.session.Dir, ReportFile), o.report))
	return o.report, err
}

func (o *oneshot) log(record gang.Record) {
	record.Turn = 1
	o.run.Warn(o.session.Append(record))
}

func (o *oneshot) seat(ctx context.Context, roles []string) (err error) {
	for i, name := range roles {
		e := &Entry{Agent: name, Model: o.Agents[i].Model, Status: "waiting", Stats: git.Size(nil)}
		if e.seat, err = o.run.Seat(name, o.Agents[i], true); err != nil {
			return err
		}
		plan := worktree.Plan{Name: name, Branch: "agents/" + name + "/" + o.stamp, Base: o.base, Root: o.root}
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
		rows = append(rows, []string{e.Agent, e.Status, e.Stats, mark(e.verdict)})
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

func (o *oneshot) work(ctx context.Context, e *Entry, instructions string) {
	r := o.run
	o.update(func() { e.Status = "working" })
	limited, cancel := flow.Within(ctx, o.Settings.Timeout)
	defer cancel()
	prompt := strings.TrimSpace(o.Task+"\n\n"+instructions+"\n"+e.work.Lacks()) + "\n\n---\nDo the task above completely, and check your work. " + flow.InWorktree
	prompt += o.checker.Brief()
	said, err := e.seat.Work(limited, e.tree, prompt, agents.Job{Dir: e.tree.Inside(r.Dir), Silence: o.Settings.IdleTimeout})
	work, unsaved := r.Commit(ctx, e.tree, worktree.Subject(vt.Plain(o.Task)))
	var files []git.FileChange
	var verdict evidence.Verdict
	if unsaved == nil {
		files, unsaved = r.Repo.Changed(context.WithoutCancel(ctx), o.base, work.Commit)
	}
	if err = cmp.Or(err, unsaved, work.Unresolved()); err == nil && len(files) > 0 {
		o.update(func() { e.Status = "checking" })
		verdict = o.checker.InWorktree(ctx, e.tree, work.Commit)
	}
	o.update(func() {
		e.Status, e.Reason, e.Stats = flow.Status(err), "", git.Size(files)
		e.verdict, e.Checks = verdict, verdict.Runs
		e.work, e.files, e.said = work, files, said
		if err != nil {
			e.Reason = err.Error()
		}
	})
	r.Note("%s", strings.TrimSpace(fmt.Sprintf("%s: %s, %s. %s", e.Agent, e.Status, e.Stats, agents.Clip(e.Reason, 200))))
	o.log(gang.Record{Type: gang.AgentEndRecord, Agent: e.Agent, Status: e.Status, DiffSummary: e.Stats, Branch: e.Branch})
}

func (o *oneshot) rounds(ctx context.Context) error {
	orders := map[*Entry]string{}
	for _, e := range o.report.Agents {
		orders[e] = ""
	}
	for o.report.Rounds = 1; ; o.report.Rounds++ {
		o.run.Phase("coding · round %d of %d", o.report.Rounds, o.Rounds)
		flow.Each(o.run, slices.Collect(maps.Keys(orders)), len(orders), func(e *Entry) { o.work(ctx, e, orders[e]) })
		usable := slices.DeleteFunc(slices.Clone(o.report.Agents), func(e *Entry) bool { return e.Status != "ok" || len(e.files) == 0 })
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
		choice, _ := r.Gate(ctx, "Push "+o.report.MergeBranch+" and open a pull request?", "Yes", "No") // the work is approved either way
		wanted = choice == 'y'
	}
	if wanted {
		r.Phase("opening a pull request")
		o.report.PullRequest, err = r.Repo.Open(ctx, git.PullRequest{
			Commit: "refs/heads/" + o.report.MergeBranch, Branch: o.report.MergeBranch, Base: o.report.BaseBranch,
			Title: o.Task, Body: o.Task + "\n\n" + o.report.Description(),
		})
	}
	return err
}
