package flow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ggboss/agents/worktree"
)

// A workflow reaches the user's repository through here, so that what the worktree package
// has to tell of saved, lost and uncommitted work always ends up in the run's result.

// OwnPaths are the workflows' settings and state in a repository. They are read from the checkout,
// so they need no commit, and do not make it dirty.
func OwnPaths() []string { return []string{".gitgang", ".pangloss", "pangloss.config.json"} }

// afterword is what the result says beside the workflow's own words. It is under the run's lock.
type afterword struct {
	remarks []string
	// leftOut has, by worktree, the remark on the files that its newest commit lacks.
	leftOut map[string]string
	losses  []worktree.Loss
}

func (a afterword) allRemarks() []string {
	return slices.Concat(a.remarks, slices.Sorted(maps.Values(a.leftOut)))
}

func (a afterword) text() string {
	text := Bullets("Remarks", a.allRemarks())
	for _, loss := range a.losses {
		text += "\n\n" + strings.ReplaceAll(loss.Text(), "\n", "\n\n")
	}
	return text
}

// Afterword is the remarks and the losses so far, for the end of a session's log.
func (r *Run) Afterword() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.afterword.text()
}

// remark notes something now, and keeps it for the result.
func (r *Run) remark(t *worktree.Tree, sentences ...string) {
	for _, sentence := range sentences {
		text := t.Name + ": " + sentence
		r.mu.Lock()
		isNew := sentence != "" && !slices.Contains(r.afterword.remarks, text)
		if isNew {
			r.afterword.remarks = append(r.afterword.remarks, text)
		}
		r.mu.Unlock()
		if isNew {
			r.Note("%s", text)
		}
	}
}

// UseWorktrees readies the run to make worktrees under an id, in the home or in some other folders.
// It comes before the first seat, since it changes what agents inherit.
func (r *Run) UseWorktrees(id string, folders ...string) (release func(), err error) {
	r.worktreesID, r.Env = id, r.Repository.Fence(r.Env, folders...)
	return r.Repository.Hold(id)
}

// Worktree makes one of the run's worktrees.
func (r *Run) Worktree(ctx context.Context, plan worktree.Plan) (*worktree.Tree, error) {
	plan.Run = r.worktreesID
	t, err := r.Repository.Create(ctx, plan)
	if err != nil {
		return nil, err
	}
	r.remark(t, t.Notes...)
	return t, nil
}

// Commit puts what a worktree holds on its branch.
func (r *Run) Commit(ctx context.Context, t *worktree.Tree, message string) (worktree.Work, error) {
	work, err := t.Commit(ctx, message)
	if err != nil {
		return work, err
	}
	r.remark(t, work.Notes...)
	r.setLeftOut(t, work.Lacks())
	return work, nil
}

func (r *Run) setLeftOut(t *worktree.Tree, sentence string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.afterword.leftOut == nil {
		r.afterword.leftOut = map[string]string{}
	}
	delete(r.afterword.leftOut, t.ID)
	if sentence != "" {
		r.afterword.leftOut[t.ID] = t.Name + ": " + sentence
	}
}

// Remove saves what exists only in a worktree, and removes that. Its branch stays if it has any work.
func (r *Run) Remove(ctx context.Context, t *worktree.Tree) {
	saved, err := t.Remove(ctx)
	if err != nil {
		r.remark(t, err.Error())
		return
	}
	r.setLeftOut(t, "")
	r.remark(t, saved.Note())
	r.Warn(t.DropIfEmpty(ctx))
}

// WorkInCheckout saves the user's uncommitted work, before an agent changes their checkout.
// The function that it returns is for afterwards, and tells the user of all that has vanished.
func (r *Run) WorkInCheckout(ctx context.Context) (end func(), err error) {
	saved, err := r.Repository.Protect(ctx, fmt.Sprintf("your uncommitted work, before %s worked in the checkout", r.Name))
	if err != nil {
		return nil, err
	}
	return func() {
		if loss := r.vanished(ctx, saved); loss.Text() != "" {
			r.noteLoss(loss)
		}
	}, nil
}

// WorkBesideCheckout is the same for agents in worktrees, which can stray from those. The user may
// go on working meanwhile, so only work that is wholly gone is told of.
func (r *Run) WorkBesideCheckout(ctx context.Context) (end func()) {
	saved, err := r.Repository.Protect(ctx, fmt.Sprintf("your uncommitted work, before %s worked beside the checkout", r.Name))
	r.Warn(err)
	return func() {
		if loss := r.vanished(ctx, saved); loss.IsGrave() {
			loss.Overwritten = nil
			r.noteLoss(loss)
		}
	}
}

func (r *Run) vanished(ctx context.Context, saved worktree.Saved) worktree.Loss {
	loss, err := r.Repository.Vanished(context.WithoutCancel(ctx), saved)
	r.Warn(err)
	return loss
}

func (r *Run) noteLoss(loss worktree.Loss) {
	r.Warn(fmt.Errorf("%s", loss.Text()))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.afterword.losses = append(r.afterword.losses, loss)
}
