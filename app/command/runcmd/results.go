package runcmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/forge"
	"ggboss/agents/sessions"
	"ggboss/agents/worktree"
	"ggboss/app/command"
)

// InRepository names a repository.
type InRepository struct {
	Dir string `short:"d" help:"The repository. The default is this one."`
}

func (i InRepository) open(ctx context.Context, c *command.Call) (*worktree.Repository, error) {
	p, err := Flowing{Dir: i.Dir}.place(ctx, c)
	if err != nil {
		return nil, err
	}
	repo, err := worktree.Open(ctx, p.Dir, c.Place.Home, c.Env)
	if err != nil {
		return nil, agents.Refuse("%w; run this in one, or give --dir", err)
	}
	return repo, nil
}

// OfRun names a run of any kind.
type OfRun struct {
	ID string `arg:"" optional:"" complete:"session" help:"A fusion run, a one-shot, a panel, a pair in a worktree, or the branch of an agent from hitch --worktree. The default is the newest run here."`
	InRepository
}

// result returns what the run has come to, on branches that are there and that a run has made.
func (o OfRun) result(ctx context.Context, c *command.Call) (*worktree.Repository, sessions.Result, error) {
	repo, err := o.open(ctx, c)
	if err != nil {
		return nil, sessions.Result{}, err
	}
	result, err := o.find(ctx, storeAt(c, repo.Checkout().Dir), repo)
	if err != nil {
		return nil, result, err
	}
	for _, branch := range result.Branches {
		if !repo.Owns(ctx, branch) {
			return nil, result, agents.Refuse("the run has no winner: its files name %q, which is no run's branch", branch)
		}
		if _, err := repo.Checkout().Resolve(ctx, "refs/heads/"+branch); err != nil {
			return nil, result, agents.Refuse("the branch %s is gone; it was merged and cleaned, or ggboss saved lists it", branch)
		}
	}
	return repo, result, nil
}

func (o OfRun) find(ctx context.Context, store sessions.Store, repo *worktree.Repository) (sessions.Result, error) {
	if o.ID == "" {
		session, err := store.NewestWithBranch()
		if err != nil {
			return sessions.Result{}, err
		}
		return session.Result()
	}
	session, unknown := store.Find(o.ID)
	if unknown == nil {
		return session.Result()
	}
	tree, err := repo.TreeOn(ctx, o.ID) // an agent from hitch --worktree has no session
	if err != nil {
		return sessions.Result{}, err
	}
	if err := store.InUse(tree.Dir); err != nil {
		return sessions.Result{}, agents.Refuse("%w", err)
	}
	if err := tree.Unsettled(ctx); err != nil {
		return sessions.Result{}, agents.Refuse("%w; commit that on %s first", err, tree.Branch)
	}
	return sessions.Result{Branches: []string{tree.Branch}, Base: tree.Base, BaseBranch: tree.BaseBranch, Title: tree.Branch, IsHitched: true}, nil
}

// RunApply merges a run's result.
type RunApply struct{ OfRun }

// Do implements Command.
func (a *RunApply) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, result, err := a.result(ctx, c)
	if err != nil {
		return nil, err
	}
	advice, err := repo.Take(ctx, result.Branches)
	if err != nil {
		return nil, err
	}
	sentences := []string{fmt.Sprintf("Merged %s.", strings.Join(result.Branches, ", ")), result.Doubt, advice}
	return command.Said{Message: strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), " ")}, nil
}

// RunDiff prints the diff of a run's result.
type RunDiff struct{ OfRun }

// Do implements Command.
func (d *RunDiff) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	patch, err := d.Patch(ctx, c)
	if err != nil {
		return nil, err
	}
	return command.Said{Message: patch}, nil
}

// Patch is the diff of the run's result.
func (o OfRun) Patch(ctx context.Context, c *command.Call) (string, error) {
	if patch, isKept := o.keptPatch(ctx, c); isKept {
		return patch, nil
	}
	repo, result, err := o.result(ctx, c)
	if err != nil {
		return "", err
	}
	var patches strings.Builder
	for _, branch := range result.Branches {
		patch, err := repo.Checkout().BranchDiff(ctx, result.Base, branch)
		if err != nil {
			return "", err
		}
		patches.WriteString(patch)
	}
	return patches.String(), nil
}

func (o OfRun) keptPatch(ctx context.Context, c *command.Call) (patch string, isKept bool) {
	repo, err := o.open(ctx, c)
	if err != nil || o.ID == "" {
		return "", false
	}
	session, err := storeAt(c, repo.Checkout().Dir).Find(o.ID)
	if err != nil || session.Kind != gitgang.PairKind {
		return "", false
	}
	text, err := os.ReadFile(session.PatchPath())
	return string(text), err == nil
}

// RunPR publishes a run's result.
type RunPR struct{ OfRun }

// Do implements Command.
func (p *RunPR) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, result, err := p.result(ctx, c)
	if err != nil {
		return nil, err
	}
	commit := "refs/heads/" + result.Branches[0]
	request := forge.Request{Branch: result.Branches[0], Base: result.BaseBranch, Title: result.Title, Body: strings.TrimSpace(result.Body + "\n\n" + result.Doubt)}
	if len(result.Branches) > 1 {
		request.Branch = "ai-merge-" + flow.Stamp()
		if commit, err = repo.Combine(ctx, result.Branches); err != nil {
			return nil, err
		}
	}
	address, err := repo.Propose(ctx, commit, request)
	if err != nil {
		return nil, err
	}
	return command.Said{Message: address}, nil
}
