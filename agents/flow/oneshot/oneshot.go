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
	Checks   []string
	Rounds   int
	Settings gang.Settings
	Yolo     bool
	// PR says whether to open a pull request. With nil, a user who is there is asked.
	PR *bool
	// WorkRoot, if set, is where the worktrees go.
	WorkRoot string
}

// Report is the result.
type Report struct {
	ID          string   `json:"id"`
	Task        string   `json:"task"`
	BaseBranch  string   `json:"baseBranch"`
	Outcome     string   `json:"outcome"`
	MergeBranch string   `json:"mergeBranch"`
	PullRequest string   `json:"pullRequest,omitempty"`
	Rounds      int      `json:"rounds"`
	Notes       string   `json:"notes,omitempty"`
	Agents      []*Entry `json:"agents"`
	DurationMs  int64    `json:"durationMs"`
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

	seat  *flow.Seat
	tree  git.Repo
	files []git.FileChange
	said  string
}

// The outcomes.
const approved, didNotFinish = "approved", "dnf"

// Text implements flow.Result.
func (r Report) Text() string {
	var lines []string
	for _, e := range r.Agents {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s, %s. %s", e.Agent, e.Status, e.Stats, vt.Plain(agents.Clip(e.Reason, 200)))))
	}
	text := fmt.Sprintf("Not finished. Rounds: %d. The agents' branches stay.", r.Rounds)
	if r.Outcome == approved {
		text = fmt.Sprintf("Approved, on the branch %s. Your checkout has not changed. %s", r.MergeBranch, r.PullRequest)
	}
	return strings.TrimSpace(text+"\n\n"+r.Notes) + flow.Bullets("Agents", lines)
}

type oneshot struct {
	Options
	run      *flow.Run
	session  *gang.Session
	reviewer *flow.Seat
	base     string
	stamp    string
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
	if o.session, err = r.Begin(gang.Metadata{Kind: gang.OneshotKind, Models: models, Reviewer: o.Reviewer.Collar}); err != nil {
		return nil, err
	}
	defer o.session.Close()
	o.WorkRoot = cmp.Or(o.WorkRoot, filepath.Join(o.session.Dir, "worktrees"))
	o.report = Report{ID: o.session.ID, Task: o.Task, BaseBranch: r.Repo.Branch(ctx), Outcome: didNotFinish}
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
	if err == nil {
		o.report.Outcome = approved
		err = o.publish(ctx)
	}
	o.report.DurationMs = time.Since(began).Milliseconds()
	o.log(gang.Record{Type: gang.OrchestratorRecord, Payload: &gang.Synthesis{Intent: "code", BestAnswer: o.report.Text()}})
	r.Warn(config.WriteJSON(filepath.Join(o.session.Dir, "report.json"), o.report))
	return o.report, err
}

func (o *oneshot) log(record gang.Record) {
	record.Turn = 1
	o.run.Warn(o.session.Append(record))
}

func (o *oneshot) seat(ctx context.Context, roles []string) (err error) {
	if err := errors.Join(os.MkdirAll(o.WorkRoot, 0o700), o.run.Repo.Exclude(ctx, filepath.Join(o.WorkRoot, o.stamp))); err != nil {
		return err
	}
	for i, name := range roles {
		e := &Entry{Agent: name, Model: o.Agents[i].Model, Branch: "agents/" + name + "/" + o.stamp, Status: "waiting", Stats: git.Size(nil)}
		if e.seat, err = o.run.Seat(name, o.Agents[i], o.Yolo); err != nil {
			return err
		}
		if e.tree, err = o.run.Repo.Checkout(ctx, filepath.Join(o.WorkRoot, o.stamp, name), e.Branch, o.base); err != nil {
			return err
		}
		o.report.Agents = append(o.report.Agents, e)
	}
	return nil
}

func (o *oneshot) tidy(ctx context.Context) {
	for _, e := range o.report.Agents {
		o.run.Warn(o.run.Repo.Remove(ctx, e.tree))
		if o.run.Repo.DeleteBranch(ctx, e.Branch, o.base) == nil { // refused if it has work
			e.Branch = ""
		}
	}
	_ = os.Remove(filepath.Join(o.WorkRoot, o.stamp)) // if it is empty
}

// update changes an entry, and the dashboard with it.
func (o *oneshot) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	rows := [][]string{{"agent", "status", "diff", "checks"}}
	for _, e := range o.report.Agents {
		checks := "-"
		if failed := evidence.FirstFailure(e.Checks); failed != nil {
			checks = "✗ " + failed.Command
		} else if len(e.Checks) > 0 {
			checks = "✓ pass"
		}
		rows = append(rows, []string{e.Agent, e.Status, e.Stats, checks})
	}
	o.run.Feed.Pin(rows)
}

// check runs the user's commands, up to the first that fails. What they leave in the worktree is not work.
func (o *oneshot) check(ctx context.Context, tree git.Repo) (checks []*evidence.Run) {
	for _, command := range o.Checks {
		if evidence.FirstFailure(checks) == nil {
			checks = append(checks, o.run.Check(ctx, command, o.run.Inside(tree), o.Settings.Timeout))
		}
	}
	if len(checks) > 0 {
		o.run.Warn(tree.Restore(ctx))
	}
	return checks
}

func (o *oneshot) work(ctx context.Context, e *Entry, instructions string) {
	r := o.run
	o.update(func() { e.Status = "working" })
	limited, cancel := flow.Within(ctx, o.Settings.Timeout)
	defer cancel()
	prompt := strings.TrimSpace(o.Task+"\n\n"+instructions) + "\n\n---\nDo the task above completely, and check your work. " + flow.InWorktree
	if len(o.Checks) > 0 {
		prompt += flow.Bullets("These must pass", o.Checks)
	}
	said, err := e.seat.Ask(limited, prompt, agents.Job{Dir: r.Inside(e.tree), Writes: true, Silence: o.Settings.IdleTimeout})
	head, unsaved := e.tree.Save(ctx, e.Branch, agents.Clip(vt.Plain(o.Task), 60))
	var files []git.FileChange
	var checks []*evidence.Run
	if unsaved == nil {
		files, unsaved = r.Repo.Changed(context.WithoutCancel(ctx), o.base, head)
	}
	if err = cmp.Or(err, unsaved); err == nil && len(files) > 0 {
		o.update(func() { e.Status = "checking" })
		checks = o.check(ctx, e.tree)
	}
	o.update(func() {
		if e.Status, e.Reason, e.Stats, e.Checks, e.files, e.said = flow.Status(err), "", git.Size(files), checks, files, said; err != nil {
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
		if orders = decision.orders; decision.Status == "approve" {
			failed, err := o.integrate(ctx, decision)
			if err != nil || failed == nil {
				return err
			}
			why = fmt.Sprintf("the check `%s` %s on the merge", failed.Command, failed.Outcome())
			o.run.Warn(errors.New(why))
			for _, e := range decision.picked {
				orders[e] = fmt.Sprintf("Your work so far is in this folder. Once it was merged, %s:\n%s", why, failed.Output)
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
			Title: o.Task, Body: o.Task + "\n\n" + o.report.Notes + flow.Bullets("Checks that passed", o.Checks),
		})
	}
	return err
}
