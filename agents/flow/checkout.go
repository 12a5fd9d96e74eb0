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
	Remarks []string
	// LeftOut has, by worktree, the remark on the files that its newest commit lacks.
	LeftOut map[string]string
	Losses  []worktree.Loss
}

const afterwordStep = "afterword"

// addToAfterword makes a change, and keeps the afterword if it reports one.
func (r *Run) addToAfterword(change func(*afterword) (isNew bool)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isNew := change(&r.afterword)
	if isNew {
		r.Warn(r.record.Keep(afterwordStep, r.afterword))
	}
	return isNew
}

func (a afterword) allRemarks() []string {
	return slices.Concat(a.Remarks, slices.Sorted(maps.Values(a.LeftOut)))
}

func (a afterword) text() string {
	text := Bullets("Remarks", a.allRemarks())
	for _, loss := range a.Losses {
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
		isNew := r.addToAfterword(func(a *afterword) bool {
			if sentence == "" || slices.Contains(a.Remarks, text) {
				return false
			}
			a.Remarks = append(a.Remarks, text)
			return true
		})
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

// Worktree makes one of the run's worktrees. A replay gets the one that it made under the same name and branch.
func (r *Run) Worktree(ctx context.Context, plan worktree.Plan) (*worktree.Tree, error) {
	plan.Run, plan.Resume = r.worktreesID, plan.Resume || r.IsReplayed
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
	r.addToAfterword(func(a *afterword) bool {
		was := a.LeftOut[t.ID]
		if a.LeftOut == nil {
			a.LeftOut = map[string]string{}
		}
		delete(a.LeftOut, t.ID)
		if sentence != "" {
			a.LeftOut[t.ID] = t.Name + ": " + sentence
		}
		return a.LeftOut[t.ID] != was
	})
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
	saved, err := r.protect(ctx, "protect", "in")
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
func (r *Run) WorkBesideCheckout(ctx context.Context, step string) (end func()) {
	saved, err := r.protect(ctx, step, "beside")
	r.Warn(err)
	return func() {
		if loss := r.vanished(ctx, saved); loss.IsGrave() {
			loss.Overwritten = nil
			r.noteLoss(loss)
		}
	}
}

// protect is a step, since a replay would save the checkout as an agent has left it.
func (r *Run) protect(ctx context.Context, step, where string) (worktree.Saved, error) {
	return Step(ctx, r, step, func() (worktree.Saved, error) {
		return r.Repository.Protect(ctx, fmt.Sprintf("your uncommitted work, before %s worked %s the checkout", r.Name, where))
	})
}

func (r *Run) vanished(ctx context.Context, saved worktree.Saved) worktree.Loss {
	loss, err := r.Repository.Vanished(context.WithoutCancel(ctx), saved)
	r.Warn(err)
	return loss
}

func (r *Run) noteLoss(loss worktree.Loss) {
	r.Warn(fmt.Errorf("%s", loss.Text()))
	if loss.IsGrave() {
		r.Team.NoteVanished(r.Name, loss.Text())
	}
	r.addToAfterword(func(a *afterword) bool {
		a.Losses = slices.DeleteFunc(a.Losses, func(known worktree.Loss) bool { return known.ID == loss.ID })
		a.Losses = append(a.Losses, loss)
		return true
	})
}
