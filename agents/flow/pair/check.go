package pair

import (
	"context"
	"errors"
	"fmt"

	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/vt"
)

var errUnverified = errors.New("the work is not approved")

// takeBase notes the tree that the work begins from, and finds its checks.
func (p *pair) takeBase(ctx context.Context) (err error) {
	p.base, err = flow.Step(ctx, p.run, "base", func() (git.Snapshot, error) { return p.snapshots.Take(ctx) })
	if err != nil {
		return err
	}
	if p.checker, err = p.run.FindChecker(ctx, p.base.Tree, nil, 0); err != nil { // the run's own limit holds
		return err
	}
	return p.checker.MayRun(ctx)
}

// check judges the work as it is now, unless that is what was judged last. If it does not
// hold, check returns what the coder is to be told, or an error once no follow-up is left.
func (p *pair) check(ctx context.Context) (instruction string, err error) {
	now, err := p.snapshots.Take(ctx)
	if err != nil {
		return "", fmt.Errorf("the work is not approved, since it could not be read: %w", err)
	}
	if now.Same(p.Checked) {
		return "", nil
	}
	p.phase("checking")
	var work worktree.Work
	if p.tree == nil {
		p.Summary.Evidence = p.checker.InCheckout(ctx, now)
		now, err = p.snapshots.Take(ctx) // with what the checks have left there
	} else if work, err = p.commitWork(ctx); err == nil {
		// The coder's pane is live, so its folder is not borrowed.
		p.Summary.Evidence = p.checker.InScratch(ctx, work.Commit)
	}
	if err := errors.Join(err, context.Cause(ctx)); err != nil {
		return "", err
	}
	v := p.Summary.Evidence
	p.run.LogOnce(p.move+"/checks", gitgang.ChecksOf(v))
	if v.Holds() {
		p.Checked = now
		p.run.Box("checks", feed.Good, v.Text())
		return "", nil
	}
	p.run.Box("checks", feed.Bad, v.Text())
	if p.FollowUps >= p.run.Team.Config().MaxFollowUps {
		return "", fmt.Errorf("%w: %s", errUnverified, v.Reason)
	}
	p.FollowUps++
	return fmt.Sprintf("Your work does not pass the project's checks. Mend that, and loosen no test. %s\n\n%s", work.Lacks(), v.Complaint()), nil
}

func (p *pair) commitWork(ctx context.Context) (worktree.Work, error) {
	return p.run.Commit(ctx, p.tree, "Pair: "+worktree.Subject(vt.Plain(p.Task)))
}
