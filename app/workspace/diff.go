package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/app/command/lanecmd"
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
	if agent.Lane != "" {
		w.openLaneDiff(agent.Lane, agent.Name)
		return nil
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
				viewer.Send = func(text string) bool { return w.sendComments(agent.Name, text) }
				w.showDiff(viewer, fmt.Sprintf("%s, %s", agent.Name, since))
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

// openLaneDiff shows all of a lane's change, from where it can be sent back or landed.
func (w *Workspace) openLaneDiff(id agents.LaneID, name agents.Name) {
	call := w.call
	w.later(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, diffTime)
		defer cancel()
		patch, err := (&lanecmd.Diff{Of: string(id)}).Read(ctx, &call)
		viewer, unparsed := diff.Parse(patch)
		viewer.Land = func() { w.runArgv(nil, "land", "--", string(id)) }
		viewer.Send = func(text string) bool {
			w.commentOnLane(viewer, id, text)
			return true
		}
		w.locked(func() {
			if err = cmp.Or(err, unparsed); err != nil {
				w.complain(err)
			} else if viewer.Empty() {
				w.tell("%s has changed nothing.", name)
			} else {
				w.showDiff(viewer, fmt.Sprintf("%s, against its base", name))
			}
		})
	})
}

// commentOnLane keeps the words in a box of their own, should the lane not take them.
func (w *Workspace) commentOnLane(viewer *diff.Viewer, id agents.LaneID, text string) {
	w.later(func(context.Context) {
		err := w.shared.host.Scheduler().Comment(string(id), fromUser(text))
		w.locked(func() {
			if w.complain(err); err != nil {
				w.over(viewer, dialog.NewWriter("Not sent", "your comments", err.Error(), text, func(text string) { w.commentOnLane(viewer, id, text) }))
			}
		})
	})
}

func (w *Workspace) sendComments(to agents.Name, text string) bool {
	message := fromUser(text)
	message.Continues = true // the next diff still starts where this one does
	_, err := w.post([]string{string(to)}, message)
	w.complain(err)
	return err == nil
}

func (w *Workspace) showDiff(viewer *diff.Viewer, title string) {
	viewer.Title = title
	viewer.Ask = func(title, quote, text string, done func(string)) {
		w.over(viewer, dialog.NewWriter(title, "your comment", quote, text, done))
	}
	w.dialog, w.dirty = viewer, true
}
