package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/git"
	"ggboss/app/command"
	"ggboss/app/command/lanecmd"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes/chat"
	"ggboss/panes/dialog"
	"ggboss/panes/diff"
)

const diffTime = time.Minute

// subject is a piece of work to review.
type subject struct {
	// key tells it from others, so that its comments are found again.
	key, title, evidence string
	read                 func(context.Context, *command.Call) (string, error)
	// none is what to say if it has changed nothing.
	none string
	// send, if set, takes comments to whoever does the work.
	send func(agents.Message) error
	// lands and discards are what those commands would name it by, where they apply.
	lands, discards string
}

func readNamed(name string) func(context.Context, *command.Call) (string, error) {
	return (&lanecmd.Diff{Of: name}).Read
}

// openDiff reviews the work of the agent in view. From the boss's chat, that is the agent that had the focus last.
func (w *Workspace) openDiff() error {
	agent := w.agentInView()
	if agent != nil && agent.Kind == agents.BossKind {
		agent = w.team.Agent(cmp.Or(w.scope, w.view.Staged))
	}
	if agent == nil {
		return errors.New("go to the agent whose changes you want to see")
	}
	if host := w.hostOf(agent); host != nil && agent.IsProgram() {
		agent = host
	}
	w.review(w.subjectOf(agent))
	return nil
}

func (w *Workspace) subjectOf(agent *agents.Agent) subject {
	if agent.Lane != "" {
		return w.laneSubject(agent.Lane)
	}
	if run := cmp.Or(w.team.Agent(agent.Run), agent); run.Kind == agents.RunKind {
		return w.runSubject(run, agent)
	}
	base, since := git.Snapshot{Head: agent.Base}, "since the commit that it started on"
	if agent.Base == "" {
		since = "since the last commit"
	}
	var evidence string
	if tasks := w.shared.host.Scheduler(); tasks != nil && agent.Kind == agents.WorkerKind {
		if task := w.lastWorkOf(agent); task != nil && task.Status.Finished() && agent.Turn == nil && agent.Host == "" {
			return w.taskSubject(*task)
		}
		if began, known := tasks.Base(agent.Name); known {
			base, since = began, "since its task began"
		}
		if card := tasks.LastCard(agent); card != nil {
			evidence = card.Evidence.Brief()
		}
	}
	s := w.folderSubject(agent, base, since)
	s.evidence = evidence
	return s
}

// lastWorkOf is a worker's last task. Talk that has changed nothing since does not hide it.
func (w *Workspace) lastWorkOf(worker *agents.Agent) *backlog.Task {
	tasks := w.tasks()
	last, card := w.taskOf(worker, tasks), w.shared.host.Scheduler().LastCard(worker)
	if last != nil || card == nil || len(card.Evidence.Files) > 0 {
		return last
	}
	for i := range tasks {
		if t := &tasks[i]; t.Project == worker.ProjectName() && !t.Lane && t.Evidence != nil && (last == nil || t.UpdatedAt > last.UpdatedAt) {
			last = t
		}
	}
	return last
}

func (w *Workspace) folderSubject(agent *agents.Agent, base git.Snapshot, since string) subject {
	return subject{
		key: fmt.Sprintf("agent %s in %s", agent.Name, agent.Dir), title: fmt.Sprintf("%s, %s", agent.Name, since), none: fmt.Sprintf("%s has changed nothing %s.", agent.Name, since),
		read: func(ctx context.Context, call *command.Call) (string, error) {
			return w.shared.team.Folder(agent.Name, call.Env).Diff(ctx, base)
		},
		send: w.sendTo(agent.Name),
	}
}

func (w *Workspace) sendTo(name agents.Name) func(agents.Message) error {
	return func(message agents.Message) error {
		message.Continues = true // the next diff still starts where this one does
		_, err := w.post([]string{string(name)}, message)
		return err
	}
}

func (w *Workspace) laneSubject(id agents.LaneID) subject {
	s := subject{key: "lane " + string(id), title: string(id), read: readNamed(string(id)), none: "That lane has changed nothing."}
	tasks := w.shared.host.Scheduler()
	if tasks == nil {
		return s
	}
	l, _ := tasks.Book().Find(string(id))
	s.title, s.none = fmt.Sprintf("%s, against %s", l.Name, cmp.Or(l.Base, "its base")), string(l.Name)+" has changed nothing."
	s.evidence = strings.TrimSpace(l.Title + "\n" + strings.TrimSpace(l.Note+"\n"+l.Card))
	if l.Ending == "" {
		s.lands, s.discards = string(id), string(id)
		s.send = func(message agents.Message) error { return tasks.Comment(string(id), message) }
	}
	return s
}

func (w *Workspace) taskSubject(task backlog.Task) subject {
	tasks := w.shared.host.Scheduler()
	if l, inLane := tasks.Book().Of(task.ID); inLane {
		return w.laneSubject(l.ID)
	}
	worker, err := tasks.WorkerOf(&task)
	if err == nil && task.Status == backlog.InProgress && !task.Lane {
		return w.subjectOf(worker)
	}
	s := subject{key: "task " + string(task.ID), title: fmt.Sprintf("%s: %s", task.Project, task.Title), read: readNamed(string(task.ID)), none: "That task has changed nothing."}
	if task.Evidence != nil {
		s.evidence = task.Evidence.Brief()
	}
	if task.Status == backlog.Blocked {
		s.send = func(message agents.Message) error {
			_, err := tasks.Reply(task.ID, message)
			return err
		}
	} else if err == nil && !task.Lane {
		s.send = w.sendTo(worker.Name)
	}
	return s
}

// runSubject is an ended run's result or, until then, the work of one of its agents.
func (w *Workspace) runSubject(run, seat *agents.Agent) subject {
	if id := run.Session(); id != "" {
		return subject{
			key: "run " + id, title: string(run.Name) + ", its result", evidence: chat.PlainText(run.Last.Reply),
			read: readNamed(string(run.Name)), none: string(run.Name) + " has changed nothing.", lands: command.When(!w.hasLanded(run), string(run.Name)),
		}
	}
	for _, agent := range w.team.Agents {
		if seat == run && agent.Run == run.Name {
			seat = agent
		}
	}
	s := w.folderSubject(seat, git.Snapshot{Head: run.Base}, "since the run began")
	s.send = w.sendTo(run.Name)
	return s
}

func (w *Workspace) hasLanded(run *agents.Agent) bool {
	tasks := w.shared.host.Scheduler()
	if tasks == nil {
		return false
	}
	l, _ := tasks.Book().Find(config.NameFrom(run.Session()))
	return l.Landed != ""
}

// review opens the diff pane on some work, once that is read.
func (w *Workspace) review(s subject) {
	w.readPatch(s, func(patch *diff.Patch) {
		if patch.Empty() {
			w.tell("%s", s.none)
			return
		}
		w.showDiff(s, patch)
	})
}

func (w *Workspace) readPatch(s subject, then func(*diff.Patch)) {
	call := w.call
	w.later(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, diffTime)
		defer cancel()
		text, err := s.read(ctx, &call)
		patch, unparsed := diff.Parse(text)
		w.locked(func() {
			if err = cmp.Or(err, unparsed); err != nil {
				w.complain(err)
				return
			}
			then(patch)
			w.dirty = true
		})
	})
}

func (w *Workspace) showDiff(s subject, patch *diff.Patch) {
	viewer := &diff.Viewer{Patch: patch, Title: s.title, Evidence: s.evidence, Notes: w.shared.reviews.on(s.key), HasEnded: s.send == nil}
	viewer.Actions = reviewActions{w, s, viewer}
	for _, offer := range []struct {
		applies       bool
		action, label string
	}{{s.send != nil, "send", "send back"}, {s.lands != "", "land", "land"}, {s.discards != "", "discard", "discard"}} {
		if offer.applies {
			viewer.Offers = append(viewer.Offers, keymap.Hint{Command: "in-diff " + offer.action, Label: offer.label})
		}
	}
	w.tools[diffPane], w.dialog = viewer, nil
	w.focus(diffPane)
	w.arrange()
}

// reviewActions carries out the diff pane's keys.
type reviewActions struct {
	w       *Workspace
	subject subject
	viewer  *diff.Viewer
}

func (a reviewActions) Write(writer *dialog.Writer) {
	a.w.dialog = writer.KeepIn(a.w.drafts, a.subject.key)
}

func (a reviewActions) Show(d dialog.Dialog) { a.w.dialog = d }
func (a reviewActions) Tell(text string)     { a.w.tell("%s", text) }
func (a reviewActions) Reload()              { a.w.readPatch(a.subject, a.viewer.Replace) }

func (a reviewActions) KeepNotes() { a.w.keepNotes(a.subject) }

// leave goes back, unless the user has gone elsewhere already.
func (a reviewActions) leave() {
	if a.w.focused().tool == a.viewer {
		a.w.leaveTool()
		a.w.arrange()
	}
}

func (a reviewActions) SendBack() {
	switch {
	case a.subject.send == nil:
		a.Tell(diff.NoComments)
	case a.viewer.Notes.Count() == 0:
		a.askWords("")
	default:
		a.w.sendBack(a.subject, "", a.leave, func() {})
	}
}

// askWords opens again with the same words if they are refused.
func (a reviewActions) askWords(draft string) {
	a.Write(dialog.NewWriter("Send it back", "what should change", "", draft, func(text string) {
		if strings.TrimSpace(text) != "" {
			a.w.sendBack(a.subject, text, a.leave, func() { a.askWords(text) })
		}
	}))
}

func (a reviewActions) Land() {
	if a.subject.lands == "" {
		a.Tell("Only an open lane or an ended run can land. This work is in its folder already.")
		return
	}
	a.w.runArgv(a.leave, "land", "--", a.subject.lands)
}

func (a reviewActions) Discard() {
	if a.subject.discards == "" {
		a.Tell("Only an open lane can be discarded.")
		return
	}
	a.Show(&dialog.Question{Title: "Discard it?", Text: "Its agent, worktree and branch are removed. Its work is saved first, and ggboss saved lists it.", Options: []dialog.Option{
		{Key: 'y', Label: "discard it", Then: func() { a.w.runArgv(a.leave, "discard", "--", a.subject.discards) }}, {Key: 'n', Label: "keep it"},
	}})
}
