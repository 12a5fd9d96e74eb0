// Package pair has one agent code in a live pane while another reviews, and
// suspends the coder for as long as the two disagree.
package pair

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// Options is one pairing.
type Options struct {
	Task             string
	Coder, Reviewer  collar.Choice
	Interval         time.Duration
	MaxInterventions int
	// Timeout is for the whole run, and ReviewTimeout for each answer in it.
	Timeout, ReviewTimeout, Heartbeat time.Duration
	Worktree                          bool
}

type pair struct {
	Options
	standing
	run             *flow.Run
	session         *gitgang.Session
	coder, reviewer *flow.Seat
	// voice speaks for the coder while that is stopped, from a fork of its conversation.
	voice *flow.Seat
	dir   string
	// tree is nil when the coder works in the user's checkout.
	tree      *worktree.Tree
	snapshots git.Snapshots
	base      git.Snapshot
	checker   *flow.Checker
	// move is the step in hand.
	move string
	// earlier has the tool calls of the turns that have ended, up to seen.
	earlier []agents.Tool
	seen    *agents.Turn

	mu    sync.Mutex
	words []remark
	// passed is how many of the words the coder has had. None is passed on while paused is set.
	passed int
	paused bool
}

// beginning is what a run settles once, as it starts.
type beginning struct {
	At time.Time
	// Base and Stamp are for a worktree and its branch.
	Base, Stamp string
}

// Commands are those of the run's pane.
func Commands() []feed.Command {
	return []feed.Command{{Name: "overrule", Help: "End the discussion, and let the coder go on as it was."}}
}

// Run implements flow.Workflow.
func (o Options) Run(ctx context.Context, r *flow.Run) (_ flow.Result, err error) {
	if o.Task == "" {
		if o.Task, err = r.AskText(ctx, "task", "What is the task? /cancel leaves."); err != nil || o.Task == "" {
			return nil, cmp.Or(context.Cause(ctx), agents.Refuse("no task was given"))
		}
	}
	began, err := flow.Step(ctx, r, "begin", func() (beginning, error) {
		base, _ := r.Repo.Resolve(ctx, "HEAD") // a checkout needs no commit
		return beginning{At: time.Now(), Base: base, Stamp: flow.Stamp()}, nil
	})
	if err != nil {
		return nil, err
	}
	p := &pair{Options: o, run: r, dir: r.Dir, paused: true}
	models := map[string]string{"coder": o.Coder.String(), "reviewer": o.Reviewer.String()}
	if p.session, err = r.Begin(ctx, gitgang.Metadata{Kind: gitgang.PairKind, Reviewer: o.Reviewer.Collar, Models: models}); err != nil {
		return nil, err
	}
	defer p.session.Close()
	r.Log = p.log
	p.Summary = Summary{
		ID: p.session.ID, Task: o.Task, Coder: o.Coder.String(), Reviewer: o.Reviewer.String(),
		WhatChanged: []string{}, MajorDecisions: []string{}, Disagreements: []Disagreement{}, FollowUpItems: []string{},
	}
	r.LogOnce("task/logged", gitgang.Record{Type: gitgang.UserRecord, Text: o.Task})
	release, err := r.UseWorktrees(p.session.ID)
	if err != nil {
		return nil, err
	}
	defer release()
	end, err := p.settle(ctx, began)
	if err != nil {
		return nil, err
	}
	if err := p.takeBase(ctx); err != nil {
		if p.tree != nil {
			r.Remove(ctx, p.tree)
		}
		return nil, err
	}

	limited, cancel := flow.Within(ctx, o.Timeout)
	defer cancel()
	r.Heartbeat(limited, o.Heartbeat)
	if err = p.work(limited); limited.Err() != nil {
		err = context.Cause(limited)
	}
	err = errors.Join(err, p.close(context.WithoutCancel(ctx), err))
	end()
	p.Summary.DurationMs = time.Since(began.At).Milliseconds()
	r.LogOnce("result", gitgang.Record{
		Type: gitgang.OrchestratorRecord, Detail: config.CompactJSON(p.Summary),
		Payload: &gitgang.Synthesis{Intent: "code", BestAnswer: p.Summary.Text() + r.Afterword()},
	})
	return p.Summary, err
}

// settle gives the coder its folder, with the user's uncommitted work saved. end is for when the coder has stopped.
func (p *pair) settle(ctx context.Context, began beginning) (end func(), err error) {
	r := p.run
	p.snapshots = git.Snapshots{Repo: r.Repo, Store: r.Team.Place.Path("snapshots")}
	if !p.Worktree {
		return r.WorkInCheckout(ctx)
	}
	if p.tree, err = r.Worktree(ctx, worktree.Plan{Name: "coder", Branch: "agents/pair/" + began.Stamp, Base: began.Base}); err != nil {
		return nil, err
	}
	p.Summary.Branch, p.Summary.Base = p.tree.Branch, p.tree.Base
	p.dir, p.snapshots.Repo = p.tree.Inside(r.Dir), p.tree.Git()
	return r.WorkBesideCheckout(ctx, "protect"), nil
}

func (p *pair) log(record gitgang.Record) {
	record.Turn = 1
	p.run.Warn(p.session.Append(record))
}

func (p *pair) phase(word string) {
	p.run.Phase("%s · round %d · pauses %d of %d", word, p.Summary.RoundCount, p.Summary.InterventionCount, p.MaxInterventions)
}

// close gives the verdict of a run that was cut short, stops the coder's turn and lists what has changed.
// It fails if the worktree's branch has not got the work.
func (p *pair) close(ctx context.Context, err error) error {
	switch {
	case err == nil || p.Summary.FinalVerdict == Pause:
	case errors.Is(err, flow.ErrTimeout):
		p.Summary.FinalVerdict = TimedOut
	case errors.Is(err, errUnverified):
		p.Summary.FinalVerdict = Unverified
	case errors.Is(err, flow.ErrUnreadable):
		p.Summary.FinalVerdict = Unreadable
	case errors.Is(err, flow.ErrCancelled) || errors.Is(err, context.Canceled):
		p.Summary.FinalVerdict = Cancelled
	default:
		p.Summary.FinalVerdict = Failed
	}
	if p.coder != nil {
		p.run.Warn(p.run.Resume(ctx))
		p.run.LogOnce("ended", gitgang.Record{Type: gitgang.AgentEndRecord, Agent: p.Coder.Collar, Status: flow.StatusOf(err)})
		_, _ = p.run.Team.Interrupt(ctx, p.coder.Name) // nobody reviews it from here on; one that has ended needs none
	}
	if p.tree != nil {
		return p.commit(ctx)
	}
	now, err := p.snapshots.Take(ctx)
	var change git.Change
	if err == nil {
		change, err = p.snapshots.Between(ctx, p.base, now)
	}
	p.Summary.WhatChanged = git.Paths(change.Files)
	var patch string
	if err == nil {
		patch, err = p.snapshots.Patch(ctx, p.base, now)
	}
	if err == nil {
		err = os.WriteFile(p.session.PatchPath(), []byte(patch), 0o600)
	}
	p.run.Warn(err)
	return nil
}

func (p *pair) commit(ctx context.Context) error {
	work, err := p.commitWork(ctx)
	if err != nil {
		return err
	}
	files, err := p.run.Repo.Changed(ctx, p.tree.Base, work.Commit)
	p.Summary.WhatChanged = git.Paths(files)
	return cmp.Or(err, work.Unresolved())
}
