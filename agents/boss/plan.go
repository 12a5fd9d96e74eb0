package boss

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/agents/team"
)

// Plan is the backlog as one team runs it. Its rules are here and not in the
// boss's brief, so a boss that calls no tool cannot stall or repeat the work.
type Plan struct {
	boss  *Boss
	Store backlog.Store
	// changing is held through a change of the file and the send that goes with it.
	changing sync.Mutex

	// mu may be taken under the team's lock.
	mu      sync.Mutex
	tasks   backlog.List
	problem error
	// wanted has the projects that are to go on by themselves.
	wanted map[agents.Name]gate
	// sent has the task of each message that has not begun a turn.
	sent map[agents.MessageID]agents.TaskID
	// busy is set from a worker's finishing until all is at rest.
	busy bool
	// remembered is wanted, as the keeper has it.
	remembered map[agents.Name]gate
}

func fromBacklog() agents.Sender { return agents.Sender{Name: "backlog", Origin: agents.FromSystem} }

func newPlan(b *Boss) *Plan {
	return &Plan{boss: b, Store: backlog.Store{Home: b.options.Store}, wanted: map[agents.Name]gate{}, sent: map[agents.MessageID]agents.TaskID{}}
}

// Tasks returns the tasks as last read, which the caller must not change, and why the file cannot be read now.
func (p *Plan) Tasks() (backlog.List, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tasks, p.problem
}

func (p *Plan) reload() {
	p.changing.Lock()
	defer p.changing.Unlock()
	tasks, err := p.Store.Read()
	p.mu.Lock()
	was := p.problem
	p.problem = err
	p.mu.Unlock()
	if err == nil {
		p.adopt(tasks)
	} else if was == nil || was.Error() != err.Error() {
		p.boss.problem(err)
		p.boss.team.Touch()
	}
}

// adopt takes the list as it now is, and wakes the projects of tasks that have stopped waiting.
func (p *Plan) adopt(tasks backlog.List) {
	projects := p.boss.Projects()
	defer p.boss.team.Touch()
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.tasks
	p.tasks, p.problem = tasks, nil
	statuses := func(list backlog.List) map[agents.TaskID]backlog.Status {
		all := make(map[agents.TaskID]backlog.Status, len(list))
		for i := range list {
			all[list[i].ID] = list[i].Status
		}
		return all
	}
	was, is := statuses(before), statuses(tasks)
	for i := range tasks {
		if t := &tasks[i]; is[t.After].Finished() && was[t.After] != "" && !was[t.After].Finished() {
			awaited, _ := projects.Of(&tasks[tasks.Index(t.After)])
			p.wake(projects, t, awaited.Name)
		}
	}
}

// Change edits the backlog.
func (p *Plan) Change(edit func(*backlog.List) error) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	return p.change(edit)
}

func (p *Plan) change(edit func(*backlog.List) error) error {
	tasks, err := p.Store.Change(edit)
	if err == nil {
		p.adopt(tasks)
	}
	return err
}

func (p *Plan) changeTask(id agents.TaskID, edit func(*backlog.Task) error) (changed backlog.Task, err error) {
	err = p.change(func(list *backlog.List) error {
		task, err := list.Find(id)
		if err == nil {
			err = edit(task)
			changed = *task
		}
		return err
	})
	return changed, err
}

// open puts to the user each task that this team, or gg-boss, left in progress. It may be done, so it is not sent again.
func (p *Plan) open() {
	p.reload()
	left := func(t backlog.Task) bool {
		return t.Status == backlog.InProgress && cmp.Or(t.Team, p.boss.team.Place.Name) == p.boss.team.Place.Name
	}
	if tasks, _ := p.Tasks(); !slices.ContainsFunc(tasks, left) {
		return
	}
	p.boss.problem(p.Change(func(list *backlog.List) error {
		for i, task := range *list {
			if left(task) {
				(*list)[i].Set(backlog.Blocked, "It was in progress when its team stopped. Check it, then run it again or mark it done.")
				p.boss.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf("%s: %q was in progress when the team stopped. It is blocked until you have checked it.", task.Project, task.Title)})
			}
		}
		return nil
	}))
}

// dispatch marks the task that pick chooses as in progress, and only then sends it. The caller holds p.changing.
func (p *Plan) dispatch(pick func(backlog.List) (*backlog.Task, error)) (task backlog.Task, err error) {
	var before backlog.Task
	id, slot := agents.MessageID(agents.NewID()), p.boss.team.Keeper.Slot(dispatchSlot)
	defer slot.Drop()
	err = p.change(func(list *backlog.List) error {
		picked, err := pick(*list)
		if picked == nil {
			return cmp.Or(err, backlog.ErrUnchanged)
		}
		worker, err := p.boss.workerOf(picked)
		if err != nil {
			return err
		}
		before = *picked
		slot.Remember(dispatchMemory{picked.ID, id})
		p.take(picked, worker)
		picked.Notes = ""
		task = *picked
		return nil
	})
	if err != nil || task.ID == "" {
		return task, err
	}
	if err = p.send(task, id); err != nil {
		_, undone := p.changeTask(task.ID, func(t *backlog.Task) error { *t = before; return nil })
		return backlog.Task{}, errors.Join(err, undone)
	}
	return task, nil
}

// take marks a task as being in a worker's hands.
func (p *Plan) take(t *backlog.Task, worker *agents.Agent) {
	t.Bind(p.boss.projectOf(worker))
	t.SetHeld(backlog.InProgress, "", t.Notes)
	t.Team = p.boss.team.Place.Name
}

func (p *Plan) send(task backlog.Task, id agents.MessageID) error {
	text := strings.TrimSpace("Task: " + task.Title + "\n\n" + task.Description)
	_, err := p.boss.team.SendOnce(id, task.Project, agents.Message{From: fromBacklog(), Text: text + reminder, Fresh: task.Fresh, Task: task.ID})
	return err
}

func (p *Plan) noteUntold(task backlog.Task) {
	const most = 100
	p.boss.mu.Lock()
	defer p.boss.mu.Unlock()
	p.boss.untold = p.boss.untold[max(len(p.boss.untold)-most, 0):]
	p.boss.untold = append(p.boss.untold, fmt.Sprintf("%s: %q", task.Project, task.Title))
}

// Run dispatches one task at the user's word. A busy worker gets it when it is idle.
func (p *Plan) Run(id agents.TaskID) (backlog.Task, error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	task, err := p.dispatch(func(list backlog.List) (*backlog.Task, error) {
		task, err := list.Find(id)
		if err != nil {
			return nil, err
		}
		worker, err := p.boss.workerOf(task)
		switch awaited := list.Awaited(task); {
		case err != nil:
			return nil, err
		case task.Status != backlog.Pending && task.Status != backlog.Blocked:
			return nil, agents.Refuse("%q is %s; to send it again, make it pending first", task.Title, task.Status)
		case awaited != nil:
			return nil, agents.Refuse("%q waits for %q in %s", task.Title, awaited.Title, awaited.Project)
		case worker.State == agents.Limited:
			return nil, agents.Refuse("%s is at its usage limit (%s), so its tasks are held", worker.Name, worker.Detail)
		}
		task.FollowUps = 0
		return task, nil
	})
	if err == nil {
		p.noteUntold(task)
	}
	return task, err
}

// Started is what became of one project when the backlog was set going.
type Started struct {
	Project agents.Name   `json:"project"`
	Task    agents.TaskID `json:"task,omitempty"`
	Outcome string        `json:"outcome"`
}

// RunAll makes the blocked tasks pending again, and sets every project going.
func (p *Plan) RunAll() ([]Started, error) {
	state := p.boss.team.State()
	workers, projects := state.Workers(), p.boss.projectsIn(state)
	retried := map[agents.Name]int{}
	err := p.Change(func(list *backlog.List) error {
		for i := range *list {
			t := &(*list)[i]
			project, ours := projects.Of(t)
			if t.Status == backlog.Blocked && ours && !state.Agent(project.Name).State.Ended() {
				t.Set(backlog.Pending, t.Notes)
				t.FollowUps = 0
				retried[project.Name]++
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	started := p.start(workers, true)
	for i, s := range started {
		if n := retried[s.Project]; n > 0 {
			started[i].Outcome += fmt.Sprintf(" (blocked tasks to try again: %d)", n)
		}
	}
	return append(started, p.stranded(projects)...), nil
}

// stranded says, once for each project, why its pending tasks cannot run in this team.
func (p *Plan) stranded(projects backlog.Projects) (all []Started) {
	tasks, _ := p.Tasks()
	told := map[backlog.Project]bool{}
	for _, task := range tasks.Where("", backlog.Pending) {
		project := backlog.Project{Name: task.Project, Dir: task.BoundTo.Dir}
		if _, ours := projects.Of(&task); ours || told[project] {
			continue
		}
		told[project] = true
		if _, err := p.boss.workerOf(&task); err != nil {
			all = append(all, Started{Project: task.Project, Outcome: "not started: " + err.Error()})
		}
	}
	return all
}

// start dispatches each worker's next task now, or else as soon as it is free.
func (p *Plan) start(workers []*agents.Agent, tellBoss bool) []Started {
	defer p.boss.remember()
	p.changing.Lock()
	defer p.changing.Unlock()
	all := []Started{}
	for _, worker := range workers {
		tasks, _ := p.Tasks()
		owns := p.boss.Projects().Owns(worker.Name)
		i := slices.IndexFunc(tasks, func(t backlog.Task) bool { return t.Status == backlog.Pending && owns(&t) })
		started, why := Started{Project: worker.Name}, p.whyNotFree(worker.Name)
		switch {
		case i < 0:
			continue
		case why != "":
			started.Outcome = "starts when it is free; " + why
			p.mu.Lock()
			g := p.wanted[worker.Name]
			g.advance = true
			p.wanted[worker.Name] = g
			p.mu.Unlock()
		default:
			task, err := p.dispatchNext(worker.Name, tellBoss)
			if started.Task, started.Outcome = task.ID, fmt.Sprintf("sent %q", task.Title); err != nil {
				started.Outcome = "skipped: " + err.Error()
			} else if task.ID == "" {
				started.Outcome = "its tasks wait for others"
			}
		}
		all = append(all, started)
	}
	p.boss.team.Touch()
	return all
}

func (p *Plan) dispatchNext(project agents.Name, tellBoss bool) (backlog.Task, error) {
	owns := p.boss.Projects().Owns(project)
	task, err := p.dispatch(func(list backlog.List) (*backlog.Task, error) { return list.Next(owns), nil })
	if task.ID != "" && tellBoss {
		p.noteUntold(task)
	}
	return task, err
}

// followUp sends the boss's message. One about an unfinished task puts it back in progress, up to the cap.
func (p *Plan) followUp(project agents.Name, message agents.Message, named agents.TaskID) (*team.Ticket, error) {
	if message.Task = cmp.Or(named, message.Task); message.Task == "" {
		return p.boss.team.SendOnce(message.ID, project, message)
	}
	p.changing.Lock()
	defer p.changing.Unlock()
	var ticket *team.Ticket
	var refusal error
	_, err := p.changeTask(message.Task, func(t *backlog.Task) error {
		worker, err := p.boss.workerOf(t)
		switch {
		case err != nil:
			return err
		case worker.Name != project:
			return agents.Refuse("the task %s is %s's", t.ID, worker.Name)
		case t.Status.Finished() && named == "":
			message.Task, message.Continues = "", false // it is new work
		default:
			if refusal = p.countFollowUp(t); refusal != nil {
				return backlog.ErrUnchanged
			}
			message.Task, message.Continues = t.ID, true
			p.take(t, worker)
		}
		ticket, refusal = p.boss.team.SendOnce(message.ID, project, message)
		return refusal
	})
	if ticket == nil && refusal == nil && named == "" { // the task is gone, or the file broken
		message.Task = ""
		return p.boss.team.SendOnce(message.ID, project, message)
	} else if ticket != nil {
		p.boss.problem(err)
		return ticket, nil
	}
	return nil, cmp.Or(refusal, err)
}

func (p *Plan) countFollowUp(t *backlog.Task) error {
	if t.FollowUps >= p.boss.team.Config().MaxFollowUps {
		return agents.Refuse("%q has had its %d follow-ups; tell the user where it stands", t.Title, t.FollowUps)
	}
	t.FollowUps++
	return nil
}
