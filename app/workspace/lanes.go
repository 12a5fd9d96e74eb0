package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/git"
	"ggboss/app/command"
	"ggboss/app/command/taskcmd"
	"ggboss/panes/dialog"
	"ggboss/panes/roster"
)

// lanes has the open ones, by their id.
func (s *Shared) lanes() map[agents.LaneID]roster.Lane {
	all := map[agents.LaneID]roster.Lane{}
	if tasks := s.host.Scheduler(); tasks != nil {
		for _, l := range tasks.Lanes() {
			all[l.ID] = roster.Lane{Stage: l.Stage, Remark: l.Remark(), HasConflicts: len(l.Conflicts) > 0}
		}
	}
	return all
}

// laneForm is a lane that the user is asked about, step by step.
type laneForm struct {
	w      *Workspace
	worker *agents.Agent
	prompt string
	model  string
}

// newLane asks for a project if that is not plain, and then for a prompt, a model and a base.
func (w *Workspace) newLane() {
	workers := w.team.Workers()
	if focused := w.team.Agent(cmp.Or(w.view.Staged, w.view.Focus)); focused != nil {
		isOther := func(worker *agents.Agent) bool { return worker.ProjectName() != focused.ProjectName() }
		if own := slices.DeleteFunc(slices.Clone(workers), isOther); len(own) > 0 {
			workers = own
		}
	}
	if len(workers) == 1 {
		(&laneForm{w: w, worker: workers[0]}).askPrompt()
		return
	}
	w.dialog = w.pickAgent("A lane in", (*agents.Agent).IsProjectWorker, func(name agents.Name) {
		(&laneForm{w: w, worker: w.team.Agent(name)}).askPrompt()
	})
}

func (f *laneForm) askPrompt() {
	f.w.dialog = dialog.NewWriter("A lane in "+string(f.worker.ProjectName()), "what to do; the first line names it", "", f.prompt, func(text string) {
		if f.prompt = strings.TrimSpace(text); f.prompt != "" {
			f.askModel()
		}
	}).KeepIn(f.w.drafts, "")
}

func (f *laneForm) askModel() {
	choose := func(model string) func() {
		return func() {
			f.model = model
			f.askBase()
		}
	}
	usual := collar.Choice{Collar: f.worker.Collar, Model: f.worker.Model, Effort: f.worker.Effort}
	picker := &dialog.Picker{Title: "Its model", Placeholder: "filter, or type TOOL:MODEL", Typed: func(typed string) { choose(typed)() }}
	picker.Items = []dialog.Item{f.w.item(usual.String(), "as the project's worker", choose(""))}
	for _, c := range f.w.shared.team.Collars.Installed(f.w.call.Env) {
		if c.Pane != nil && c.Name != usual.String() {
			picker.Items = append(picker.Items, f.w.item(c.Name, "", choose(c.Name+":")))
		}
	}
	f.w.dialog = picker
}

func (f *laneForm) askBase() {
	w, repo := f.w, git.Repo{Dir: f.worker.Dir, Env: f.w.call.Env}
	picker := &dialog.Picker{Title: "Its base", Placeholder: "filter, or type a branch", Typed: f.start}
	picker.Items = []dialog.Item{w.item("the checkout's branch", "", func() { f.start("") })}
	if w.dialog = picker; f.worker.Host != "" {
		return
	}
	w.later(func(ctx context.Context) {
		branches, _ := repo.Branches(ctx, "") // outside git, adding the task says so
		w.locked(func() {
			for _, branch := range branches {
				if !strings.HasPrefix(branch, "ggboss/") {
					picker.Items = append(picker.Items, w.item(branch, "", func() { f.start(branch) }))
				}
			}
			w.dirty = true
		})
	})
}

// start adds the task and runs it. If it is refused, the prompt comes back.
func (f *laneForm) start(base string) {
	const longestTitle = 72
	w, call := f.w, f.w.call
	title, description, _ := strings.Cut(f.prompt, "\n")
	if short := agents.Clip(title, longestTitle); short != title {
		title, description = short, f.prompt
	}
	add := taskcmd.TasksAdd{Project: f.worker.ProjectName(), Title: title, Description: strings.TrimSpace(description)}
	add.Lane, add.Model, add.Base = true, f.model, base
	w.later(func(ctx context.Context) {
		added, refusal := add.Do(ctx, &call)
		var started command.Result
		var err error
		if refusal == nil {
			started, err = (&taskcmd.TasksRun{ID: added.(taskcmd.TaskInfo).ID}).Do(ctx, &call)
		}
		w.locked(func() {
			if w.complain(errors.Join(refusal, err)); refusal != nil {
				f.askPrompt()
			} else if err == nil {
				w.tell("%s", started.Text())
			}
		})
	})
}
