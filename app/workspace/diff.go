package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/panes/dialog"
	"ggboss/panes/diff"
)

const diffTime = time.Minute

// openDiff shows what an agent has changed: since its task began for a worker, else since the last commit.
func (w *Workspace) openDiff() error {
	agent := w.team.Agent(w.view.Staged)
	if agent == nil {
		return errors.New("go to the agent whose changes you want to see")
	}
	var base git.Snapshot
	known, since := false, "since its task began"
	if tasks := w.shared.host.Scheduler(); tasks != nil && agent.Kind == agents.WorkerKind {
		base, known = tasks.Base(agent.Name)
	}
	if !known {
		since = "since the last commit"
	}
	w.later(func(ctx context.Context) {
		viewer, err := readDiff(ctx, w.shared.team.Folder(agent.Name, w.call.Env), base)
		w.locked(func() {
			if w.complain(err); err == nil && viewer.Empty() {
				w.tell("%s has changed nothing %s.", agent.Name, since)
			} else if err == nil {
				w.showDiff(viewer, agent, since)
			}
		})
	})
	return nil
}

func readDiff(ctx context.Context, folder evidence.Folder, base git.Snapshot) (*diff.Viewer, error) {
	ctx, cancel := context.WithTimeout(ctx, diffTime)
	defer cancel()
	patch, err := folder.Diff(ctx, base)
	if err != nil {
		return nil, err
	}
	return diff.Parse(patch)
}

func (w *Workspace) showDiff(viewer *diff.Viewer, agent *agents.Agent, since string) {
	viewer.Title = fmt.Sprintf("%s, %s", agent.Name, since)
	viewer.Ask = func(title, quote, text string, done func(string)) {
		w.over(viewer, dialog.NewWriter(title, "your comment", quote, text, done))
	}
	viewer.Send = func(text string) bool {
		message := fromUser(text)
		message.Continues = true // the next diff still starts where this one does
		_, err := w.post([]string{string(agent.Name)}, message)
		w.complain(err)
		return err == nil
	}
	w.dialog, w.dirty = viewer, true
}
