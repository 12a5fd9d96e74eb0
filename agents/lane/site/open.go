package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/evidence"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
)

func (v *visit) open(ctx context.Context, l lane.Lane) (Report, error) {
	checkout := v.repo.Checkout()
	l.Base = strings.TrimPrefix(cmp.Or(l.Base, checkout.Branch(ctx)), "refs/heads/")
	start, err := v.startOf(ctx, l)
	if err != nil {
		return Report{}, err
	}
	release, err := v.repo.Hold(string(l.ID))
	if err != nil {
		return Report{}, errors.New(err.Error()) // a server that was killed lets go in a moment, so this is no refusal
	}
	defer release()
	tree, err := v.known(ctx, l)
	if err != nil || !tree.IsWhole() {
		tree, err = v.create(ctx, l, start)
	}
	if err == nil {
		err = tree.TakePorts()
	}
	if err != nil {
		return Report{}, agents.Refuse("%w", err)
	}
	folder := lane.Folder{
		Checkout: checkout.Dir, Dir: tree.Inside(v.rootOf(l)), Branch: tree.Branch, Base: l.Base, Forks: []string{tree.Base}, Port: tree.Port,
		Settings: checkout.LandingSettings(ctx),
		Vars:     v.vars(tree.Port).With(worktree.CeilingsVar, v.repo.Fence(v.Env).Get(worktree.CeilingsVar)),
	}
	return Report{Folder: folder, Top: tree.Dir, Notes: tree.Notes}, nil
}

// startOf returns the commit that a lane begins at.
func (v *visit) startOf(ctx context.Context, l lane.Lane) (string, error) {
	checkout, start := v.repo.Checkout(), v.tip(ctx, l.Base)
	head, _ := checkout.Resolve(ctx, "HEAD")
	switch {
	case head == "" && start == "":
		return "", agents.Refuse("a worktree needs a commit to start from, and %s has none; make one first", checkout.Dir)
	case l.Base == "" && l.Task != "":
		return "", agents.Refuse("%s is on a detached HEAD, so a lane would have no branch to land on; switch to one, or give the task a --base", checkout.Dir)
	case l.Base != "" && start == "":
		return "", agents.Refuse("a lane lands on its base, and %s has no branch %q; name a local branch", checkout.Dir, l.Base)
	}
	start = cmp.Or(start, head)
	if v.Needs != "" && !checkout.Contains(ctx, start, v.Needs) { // it was merged on the forge, and not yet pulled
		if fetched, err := v.repo.Fetch(ctx, l.Base); err == nil && checkout.Contains(ctx, fetched, v.Needs) {
			start = fetched
		}
	}
	resolved, _ := filepath.EvalSymlinks(v.rootOf(l)) // the repository was found from it
	below, _ := filepath.Rel(checkout.Dir, resolved)
	if _, err := checkout.Resolve(ctx, start+":"+below); err != nil && below != "." {
		return "", agents.Refuse("%s is not committed, so a worktree would not have it; commit it, or start above it", l.Root)
	}
	return start, nil
}

func (v *visit) create(ctx context.Context, l lane.Lane, start string) (*worktree.Tree, error) {
	plan := worktree.Plan{Run: string(l.ID), Name: filepath.Base(v.repo.Checkout().Dir), Branch: "ggboss/" + string(l.ID), Base: start, Resume: true}
	return v.repo.Create(ctx, plan)
}

// setupAt returns the project's setup as a commit has it, and whether that may be run.
func (v *visit) setupAt(ctx context.Context, l lane.Lane, commit string) (evidence.Setup, consent.Answer, error) {
	project := v.snapshots(v.rootOf(l))
	if v.Rules.Setup != "" {
		dir, err := project.Prefix(ctx)
		return evidence.Setup{Commands: []string{v.Rules.Setup}, Dir: dir}, consent.Yes, err
	}
	checks, err := evidence.FindChecks(ctx, project, commit)
	if err != nil {
		return evidence.Setup{}, consent.Unasked, err
	}
	setup, err := evidence.FindSetup(ctx, project, commit, checks)
	return setup, v.Rules.Consent.MayRun(setup.Commands), err
}

func (v *visit) setUp(ctx context.Context, l lane.Lane) (Report, error) {
	tree, err := v.tree(ctx, l)
	if err != nil || tree.IsSetUp {
		return Report{}, err
	}
	setup, answer, err := v.setupAt(ctx, l, tree.Base)
	switch {
	case err != nil || len(setup.Commands) == 0:
		return Report{}, err
	case answer == consent.Unasked:
		return Report{Awaits: setup.Commands}, nil
	case answer == consent.No:
		return Report{Notes: []string{"It is not set up, since you have said no to: " + strings.Join(setup.Commands, "; ")}}, nil
	}
	before := v.repo.Checkout().LandingSettings(ctx)
	err = tree.SetUp(ctx, func() error { return v.runSetup(ctx, setup, tree) })
	return Report{Notes: tree.Notes, Settings: v.settingsSince(ctx, before)}, err
}

var errSetup = errors.New("the setup")

func (v *visit) runSetup(ctx context.Context, setup evidence.Setup, tree *worktree.Tree) error {
	limited, cancel := v.limit(ctx)
	defer cancel()
	failed := setup.Run(limited, tree.Dir, cmp.Or(tree.Branch, tree.Run), slices.Concat(v.repo.Fence(v.Env), v.vars(tree.Port)))
	if failed == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return agents.Refuse("%w `%s` %s:\n%s", errSetup, failed.Command, failed.Outcome(), failed.Output)
}

var errOverdue = errors.New("it ran past verify_timeout")

func (v *visit) limit(ctx context.Context) (context.Context, func()) {
	if v.Rules.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, v.Rules.Timeout, errOverdue)
}

// spare returns a worktree for checks, which is set up as a commit says if that may be done.
func (v *visit) spare(ctx context.Context, l lane.Lane, commit string) (*worktree.Spare, error) {
	spare := v.repo.Spare()
	setup, answer, err := v.setupAt(ctx, l, commit)
	if err != nil {
		return nil, fmt.Errorf("find its setup: %w", err)
	}
	if len(setup.Commands) > 0 && answer == consent.Yes {
		spare.SetUp = func(tree *worktree.Tree) error { return v.runSetup(ctx, setup, tree) }
	}
	return spare, nil
}
