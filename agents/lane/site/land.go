package site

// A batch is some lanes from the head of one queue, for one base:
//
//  1. Each is committed in its own folder. One whose mark is on the base has landed before a crash.
//  2. Each change is put on the one before it, as one commit. One that conflicts with the base goes back,
//     and one that conflicts only with the batch waits for the next.
//  3. The checks run on the last commit. If they fail, halving finds the longest run of commits that passes,
//     and the commit after that goes back.
//  4. The base moves to the end of that run, which is a tree that has been checked.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// Fate is what has become of a lane in the queue.
type Fate string

// The fates.
const (
	Landed    Fate = "landed"
	Proposed  Fate = "proposed"
	Conflicts Fate = "conflicts" // its agent has to mend this, and Fails
	Fails     Fate = "fails"
	Stuck     Fate = "stuck" // only the user can
	Waits     Fate = "waits" // for the user's checkout, or their consent
)

// Outcome is a fate, with what goes with it.
type Outcome struct {
	Fate   Fate
	Change lane.Change
	// Reason is a sentence for the user, and Output what a check or a hook has printed.
	Reason, Output string
	// Commit is the one that has the change or, for one that goes back, the base's.
	Commit string
	// WasThere is set if the base had the change already.
	WasThere bool
	URL      string
	Awaits   []string
}

// entry is a lane in a batch. landing is the commit that it would land as.
type entry struct {
	lane.Lane
	landing string
}

type batch struct {
	*visit
	base, tip string
	spare     *worktree.Spare
	judge     evidence.Judge
	stack     []entry
	outcomes  map[agents.LaneID]Outcome
}

func (v *visit) land(ctx context.Context, first lane.Lane) (Report, error) {
	b := &batch{visit: v, base: cmp.Or(first.Base, v.repo.Checkout().Branch(ctx)), outcomes: map[agents.LaneID]Outcome{}}
	err := v.repo.Landing(func() error { return b.run(ctx, first) })
	if ctx.Err() != nil { // a check that was cut short says nothing
		return Report{}, context.Cause(ctx)
	}
	for _, l := range v.Lanes {
		if _, isSettled := b.outcomes[l.ID]; !isSettled && err != nil && !errors.Is(err, worktree.ErrBaseMoved) {
			b.hold(l, err)
		}
	}
	return Report{Outcomes: b.outcomes}, nil
}

func (b *batch) settle(l lane.Lane, outcome Outcome) {
	outcome.Change, outcome.Commit = l.Change, cmp.Or(outcome.Commit, b.tip)
	b.outcomes[l.ID] = outcome
}

// hold is for what is no fault of the lane's.
func (b *batch) hold(l lane.Lane, cause error) {
	fate := Stuck
	if errors.Is(cause, worktree.ErrInTheWay) {
		fate = Waits
	}
	b.settle(l, Outcome{Fate: fate, Reason: cause.Error()})
}

func (b *batch) run(ctx context.Context, first lane.Lane) (err error) {
	if err := b.findTip(ctx, first); err != nil {
		return err
	}
	lanes := slices.DeleteFunc(slices.Clone(b.Lanes), func(l lane.Lane) bool { return b.isDecided(ctx, l) })
	if len(lanes) == 0 {
		return nil
	}
	awaits, err := b.prepare(ctx, first)
	if err != nil {
		return err
	}
	if len(awaits) > 0 {
		for _, l := range lanes {
			b.settle(l, Outcome{Fate: Waits, Reason: "it waits for your consent to run its checks; see ggboss inbox", Awaits: awaits})
		}
		return nil
	}
	defer func() { _ = b.spare.Close(ctx) }() // a later sweep tries again
	for _, l := range lanes {
		if err := b.add(ctx, l); err != nil {
			b.hold(l, err)
		}
	}
	passing := b.bisect(ctx)
	switch {
	case passing == 0 || ctx.Err() != nil:
		return nil
	case first.Ticket.AsRequest:
		return b.propose(ctx, b.stack[0])
	}
	return b.advance(ctx, b.stack[:passing])
}

func (b *batch) findTip(ctx context.Context, first lane.Lane) (err error) {
	if b.base == "" {
		return fmt.Errorf("%s is on a detached HEAD, so it has no branch to land on; switch to one", b.repo.Checkout().Dir)
	}
	if first.Ticket.AsRequest { // the user's unpushed commits are no part of it
		b.tip, err = b.repo.Fetch(ctx, b.base)
		return err
	}
	if b.tip = b.visit.tip(ctx, b.base); b.tip == "" {
		return fmt.Errorf("its base, %s, is gone; make that branch again", b.base)
	}
	return nil
}

// isDecided settles a lane that has landed already, or whose way is known to be still barred.
func (b *batch) isDecided(ctx context.Context, l lane.Lane) bool {
	if marked := b.repo.Marked(ctx, string(l.ID)); marked != "" && !l.Ticket.AsRequest && b.repo.Checkout().Contains(ctx, b.tip, marked) {
		b.settle(l, Outcome{Fate: Landed, Commit: marked})
		return true
	}
	if !l.Ticket.IsWaiting {
		return false
	}
	err := b.obstacle(ctx, l)
	if err != nil {
		b.hold(l, err)
	}
	return err != nil
}

func (b *batch) obstacle(ctx context.Context, l lane.Lane) error {
	if l.Ticket.AsRequest {
		return nil
	}
	paths, err := b.repo.Checkout().Differing(ctx, l.Fork, l.Commit)
	if err != nil {
		return err
	}
	return b.repo.Obstacle(ctx, b.base, paths)
}

// prepare finds the base's checks, and returns those that the user has yet to be asked about.
func (b *batch) prepare(ctx context.Context, first lane.Lane) (awaits []string, err error) {
	b.judge = evidence.Judge{Snapshots: b.snapshots(b.rootOf(first)), Checks: evidence.Given(b.Rules.Verify), Timeout: b.Rules.Timeout, Overdue: errOverdue}
	if first.OfWorkflow {
		allowed, err := evidence.FindChecks(ctx, b.judge.Snapshots, first.Fork)
		if err != nil {
			return nil, err
		}
		b.Rules.Consent = b.Rules.Consent.Allowing(allowed.WithSetup())
	}
	if b.Rules.Verify == "" {
		if b.judge.Checks, err = evidence.FindChecks(ctx, b.judge.Snapshots, b.tip); err != nil {
			return nil, err
		}
		switch commands := b.judge.Checks.Commands(); b.Rules.Consent.MayRun(commands) {
		case consent.Unasked:
			return commands, nil
		case consent.No:
			return nil, fmt.Errorf("only checked work lands, and you have said no to ggboss running %s; ggboss consent forget withdraws that", strings.Join(commands, "; "))
		case consent.Yes:
		}
	}
	if b.spare, err = b.visit.spare(ctx, first, b.tip); err != nil {
		return nil, err
	}
	b.spare.SetsUpEach = true
	b.judge.Bench, b.judge.EnvOf = b.spare, func(string) config.Environment { return b.vars(b.spare.Port()) }
	return nil, nil
}

func (b *batch) top() string {
	if len(b.stack) == 0 {
		return b.tip
	}
	return b.stack[len(b.stack)-1].landing
}

// add puts a lane's change on the stack, unless it is settled on the way or has to wait.
func (b *batch) add(ctx context.Context, l lane.Lane) error {
	if isSound, err := b.commit(ctx, &l); err != nil || !isSound {
		return err
	}
	checkout := b.repo.Checkout()
	alone, err := checkout.Apply(ctx, l.Fork, l.Commit, b.tip)
	switch baseTree, _ := checkout.Resolve(ctx, b.tip+"^{tree}"); {
	case err != nil:
		return err
	case len(alone.Conflicts) > 0:
		b.settle(l, Outcome{Fate: Conflicts, Reason: fmt.Sprintf("it conflicts with %s in %s", b.base, worktree.Few(alone.Conflicts))})
		return nil
	case alone.Tree == baseTree:
		return b.settleEmpty(ctx, l)
	}
	if err := b.obstacle(ctx, l); err != nil {
		b.hold(l, err)
		return nil
	}
	stacked, err := checkout.Apply(ctx, l.Fork, l.Commit, b.top())
	if topTree, _ := checkout.Resolve(ctx, b.top()+"^{tree}"); err != nil || len(stacked.Conflicts) > 0 || stacked.Tree == topTree {
		return err
	}
	limited, cancel := b.limit(ctx)
	defer cancel()
	landing, err := b.spare.Commit(limited, b.top(), stacked.Tree, b.messageOf(ctx, l))
	switch isOwnFault := errors.Is(err, worktree.ErrHookRefused) || errors.Is(err, errSetup); {
	case err == nil:
		b.stack = append(b.stack, entry{l, landing})
	case !isOwnFault:
		return err
	case len(b.stack) == 0: // otherwise it is tried again by itself
		reason, output, _ := strings.Cut(err.Error(), ":\n")
		b.settle(l, Outcome{Fate: Fails, Reason: reason, Output: b.Env.Conceal(output)})
	}
	return nil
}

// commit seals a lane, and reports whether its work may go on to the base.
func (b *batch) commit(ctx context.Context, l *lane.Lane) (isSound bool, err error) {
	if !l.HasFolder() {
		return true, nil
	}
	tree, err := b.tree(ctx, *l)
	if err != nil {
		return false, err
	}
	judged := l.Tree
	if l.Change, _, err = b.seal(ctx, *l, tree); err != nil {
		return false, err
	}
	switch isAsked, flaw := l.Ticket.Asker != "", unfinishedMerge(ctx, tree, l.Change); {
	case !isAsked && l.Tree != judged:
		return false, errors.New("its files have changed since they were checked")
	case flaw != "" && (!isAsked || len(l.Forks) > 1): // with no merge of ours, the user may want those lines
		b.settle(*l, Outcome{Fate: Conflicts, Reason: flaw})
		return false, nil
	}
	return true, nil
}

func (b *batch) settleEmpty(ctx context.Context, l lane.Lane) error {
	if changed, err := b.repo.Checkout().Differing(ctx, l.Fork, l.Commit); err != nil || len(changed) == 0 && l.Fork != b.mergedByHand(ctx, l) {
		return cmp.Or(err, errors.New("it has changed nothing, so there is nothing to land"))
	}
	b.settle(l, Outcome{Fate: Landed, WasThere: true})
	return nil
}

// mergedByHand returns a lane's commit if the base has that, and it is the lane's own.
func (b *batch) mergedByHand(ctx context.Context, l lane.Lane) string {
	if slices.Contains(l.Forks, l.Commit) || !b.repo.Checkout().Contains(ctx, b.tip, l.Commit) {
		return ""
	}
	return l.Commit
}

// messageOf is what the agent has proposed, or else the task's title, with what its own commits say.
func (b *batch) messageOf(ctx context.Context, l lane.Lane) string {
	own, _ := b.repo.Checkout().Messages(ctx, l.Fork, l.Commit) // the title does without
	own = slices.DeleteFunc(own, func(message string) bool { return message == sealMessage(l) })
	var paragraphs []string
	switch {
	case l.Message != "":
		paragraphs = []string{l.Message}
	case len(own) == 1 && l.Task == "" && l.HasFolder():
		paragraphs = own
	default:
		paragraphs = append([]string{cmp.Or(l.Title, sealMessage(l))}, own...)
	}
	const longest = 10_000
	return agents.Clip(b.Env.Conceal(vt.PlainLines(strings.Join(slices.Compact(paragraphs), "\n\n"))), longest)
}

// bisect returns how many of the stack's commits may land, and settles the first that may not.
func (b *batch) bisect(ctx context.Context) (passing int) {
	failing, verdict := len(b.stack)+1, evidence.Verdict{}
	for try := len(b.stack); try > passing && ctx.Err() == nil; try = (passing + failing) / 2 {
		v := b.judge.Gate(ctx, b.tip, b.stack[try-1].landing)
		isUnseen := func(e entry) bool { return e.Ticket.Asker == "" && !e.Ticket.AsRequest }
		if v.Checked() || v.Holds() && !slices.ContainsFunc(b.stack[:try], isUnseen) {
			passing = try
		} else {
			failing, verdict = try, v
		}
	}
	if failing <= len(b.stack) && ctx.Err() == nil {
		b.blame(ctx, passing, verdict)
	}
	return passing
}

func (b *batch) blame(ctx context.Context, at int, verdict evidence.Verdict) {
	outcome, under := Outcome{Fate: Fails}, b.base
	if at > 0 {
		var names []string
		for _, e := range b.stack[:at] {
			names = append(names, string(e.Name))
		}
		outcome.Commit, under = b.stack[at-1].landing, b.base+" with "+strings.Join(names, ", ")
	}
	outcome.Reason = fmt.Sprintf("on top of %s, %s", under, verdict.Reason)
	switch last := verdict.Last(); {
	case verdict.Holds():
		outcome = Outcome{Fate: Stuck, Reason: "only a person lands what nothing has checked: " + verdict.Reason}
	case last == nil:
		outcome.Fate = Stuck
	case at == 0 && !b.judge.Gate(ctx, b.tip, b.tip).Holds():
		outcome.Fate, outcome.Output = Stuck, last.Output
		outcome.Reason += fmt.Sprintf("; %s does not pass by itself either, so mend that first", b.base)
	default:
		outcome.Output = last.Output
	}
	b.settle(b.stack[at].Lane, outcome)
}

func (b *batch) advance(ctx context.Context, passed []entry) error {
	for _, e := range passed {
		if err := b.repo.Mark(ctx, string(e.ID), e.landing); err != nil {
			return err
		}
	}
	advice, err := b.repo.Advance(ctx, b.base, b.tip, passed[len(passed)-1].landing)
	if err != nil && len(passed) < len(b.stack) { // it has failed on commits that the base does not get
		delete(b.outcomes, b.stack[len(passed)].ID)
	}
	for _, e := range passed {
		if err == nil {
			b.settle(e.Lane, Outcome{Fate: Landed, Commit: e.landing, Reason: advice})
		} else if !errors.Is(err, worktree.ErrBaseMoved) {
			b.hold(e.Lane, err)
		}
	}
	return nil
}
