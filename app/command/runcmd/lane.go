package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/lane"
	"ggboss/agents/scheduler"
	"ggboss/agents/sessions"
	"ggboss/agents/worktree"
	"ggboss/app/command"
)

// AsLane returns a run's result as one change, for the landing queue.
func (o OfRun) AsLane(ctx context.Context, c *command.Call) (l lane.Lane, err error) {
	repo, result, err := o.result(ctx, c)
	if err != nil {
		return l, err
	}
	if result.Doubt != "" {
		c.Remark(result.Doubt + " It lands all the same if its checks pass.")
	}
	checkout := repo.Checkout()
	l.Root, l.Checkout, l.Title = checkout.Dir, checkout.Dir, worktree.Subject(result.Title)
	l.Base = cmp.Or(result.BaseBranch, checkout.Branch(ctx))
	if len(result.Branches) > 1 {
		l.Fork, _ = checkout.Resolve(ctx, "HEAD") // Combine says if there is none
		l.Commit, err = repo.Combine(ctx, result.Branches)
		return l, err
	}
	if l.Commit, err = checkout.Resolve(ctx, "refs/heads/"+result.Branches[0]); err != nil {
		return l, err
	}
	if changed, err := checkout.Differing(ctx, result.Base, l.Commit); result.Base != "" && err == nil && len(changed) == 0 {
		return l, fmt.Errorf("%s has changed nothing, so there is nothing to land", o.ID)
	}
	l.Fork, _ = checkout.MergeBase(ctx, "refs/heads/"+l.Base, l.Commit)
	if began := result.Base; began != "" && checkout.Contains(ctx, l.Commit, began) && !checkout.Contains(ctx, l.Fork, began) {
		l.Fork = began // the base has been rewritten since
	}
	l.OfWorkflow = !result.IsHitched && l.Fork == result.Base // a later commit may have other checks
	return l, nil
}

// InLanes runs workflows for the scheduler, through the commands that the user would give.
type InLanes struct {
	// Call returns one with its team, its host and the table.
	Call func() *command.Call
}

func (w InLanes) call(commission scheduler.Commission) *command.Call {
	c := w.Call()
	c.Dir, c.Env = commission.Dir, commission.Env
	return c
}

// commissioned is a workflow's command, which can be told that the backlog and not the user has given it.
type commissioned interface{ commission(run agents.RunID) }

func (f *Flowing) commission(run agents.RunID) { f.run = run }

// Start implements scheduler.Workflows. Where the workflow's own choice of models cannot run, the task's one model takes every seat.
func (w InLanes) Start(ctx context.Context, commission scheduler.Commission) error {
	task, usual := commission.Task, commission.Usual.String()
	models := strings.FieldsFunc(task.Model, func(r rune) bool { return r == ',' })
	if len(models) == 0 && task.With == lane.Pair {
		models = []string{usual}
	}
	err := w.start(ctx, commission, models)
	if len(models) > 1 || !errors.Is(err, agents.ErrRefused) {
		return err
	}
	only := cmp.Or(task.Model, usual)
	models, flags := []string{only, only}, []string(nil)
	if task.With == lane.Oneshot {
		models, flags = models[:1], []string{"--reviewer=" + only}
	}
	if w.start(ctx, commission, models, flags...) != nil {
		return err
	}
	return nil
}

func (w InLanes) start(ctx context.Context, commission scheduler.Commission, models []string, flags ...string) error {
	task, c := commission.Task, w.call(commission)
	flags = append(flags, "--detach", map[bool]string{true: "--yolo", false: "--no-yolo"}[commission.Yolo])
	switch task.With {
	case lane.Oneshot:
		flags = append(flags, "--no-pr")
	case lane.Fusion:
		flags = append(flags, "--non-interactive")
	case lane.Pair:
	default:
		return fmt.Errorf("%q is no workflow; use pair, oneshot or fusion", task.With)
	}
	text := strings.TrimSpace(task.Title + "\n\n" + task.Description)
	invocation, err := c.Table.Parse(workflowArgv(string(task.With), commission.Dir, text, models, flags...), command.Shell)
	if err != nil {
		return err
	}
	invocation.Command.(commissioned).commission(commission.Run)
	_, err = invocation.Command.Do(ctx, c)
	return err
}

// Collect implements scheduler.Workflows.
func (w InLanes) Collect(ctx context.Context, commission scheduler.Commission) (summary, complaint string, err error) {
	c := w.call(commission)
	outcome, hasEnded := c.Host.Runs().OutcomeOf(commission.Run)
	if !hasEnded || outcome.IsCancelled {
		return "", "", errors.New("it was stopped")
	}
	failure := outcome.Failure.Err()
	if failure != nil {
		complaint = fmt.Sprintf("its %s has not ended well: %v", commission.Task.With, failure)
	}
	if commission.Task.With == lane.Pair { // it has coded in the folder itself
		return outcome.Summary, complaint, nil
	}
	repo, err := worktree.Open(ctx, commission.Dir, c.Place.Home, c.Env)
	if err != nil {
		return "", "", err
	}
	store := storeAt(c, repo.Checkout().Dir)
	var result sessions.Result
	session, err := store.NewestWithBranch()
	if err == nil {
		result, err = takeInto(ctx, repo, session)
	}
	if err != nil {
		const stays = "%w\n\n%s\n\nWhat its agents have made stays on their own branches, until ggboss clean --all"
		return "", "", fmt.Errorf(stays, cmp.Or(failure, err), outcome.Summary)
	}
	_, err = store.Clean(ctx, repo, session.ID, true)
	return outcome.Summary, cmp.Or(complaint, result.Doubt), err
}

// takeInto merges a session's result into a lane. After a crash that may have been done, and its branches cleaned.
func takeInto(ctx context.Context, repo *worktree.Repository, session sessions.Session) (sessions.Result, error) {
	result, err := session.Result()
	isGone := func(branch string) bool {
		_, err := repo.Checkout().Resolve(ctx, "refs/heads/"+branch)
		return err != nil || !repo.Owns(ctx, branch)
	}
	if branches := slices.DeleteFunc(slices.Clone(result.Branches), isGone); err == nil && len(branches) > 0 {
		_, err = repo.Take(ctx, branches)
	}
	return result, err
}
