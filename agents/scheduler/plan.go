package scheduler

// Plan is every rule of the backlog, as a pure function. A task that a team has taken goes:
//
//	pending ─dispatch→ in progress ─settle→ done
//	                     │      ↑     ├───→ blocked
//	                     │      └─────┤     in progress and held: by doubt, a limit or consent
//	                     └─block──────────→ blocked, once nobody has it and nobody will take it up
//
// A project goes on by itself only while it is going. It is set going by the user or the boss, by a turn that
// ends well, or by the end of a task that one of its own has waited for. Each dispatch uses that up, so a turn
// that fails leaves the rest of the backlog alone.

import (
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/config"
)

// State is all that Plan looks at.
type State struct {
	Team     string
	Tasks    backlog.List
	Projects []Project
	// Verdicts are the workers whose turn has been judged, and is not yet settled.
	Verdicts []agents.Name
	// Judged are the tasks with a turn that is not yet settled, and Sent those whose message this server has queued.
	Judged, Sent map[agents.TaskID]bool
	// Watched are the pending tasks that have been seen to wait for another.
	Watched map[agents.TaskID]bool
	// Patience is how long the boss is waited for.
	Patience time.Duration

	Lanes []LaneState
	// Room is how many lanes a project runs at once, and Land what becomes of their checked work.
	Room int
	Land config.Landing
	// Wanted are the lane tasks that start when there is room, though their project is not going.
	Wanted map[agents.TaskID]bool
	// Strays are the tasks' agents whose lanes are closed.
	Strays []agents.Name
}

// Project is a folder, with the agents that take its tasks.
type Project struct {
	backlog.Project
	Workers []Worker
	IsGoing bool
	// AreLanesGoing holds until no lane task is pending. Failures counts the lanes that have failed in a row.
	AreLanesGoing bool
	Failures      int
	// Unread is its last report, while the boss has yet to have its turn on that.
	Unread *Report
}

// Worker is how one of those stands.
type Worker struct {
	Name   agents.Name
	IsFree bool
	// Carries are the tasks that it has a message of, and Unverified those where that may not have arrived.
	Carries, Unverified []agents.TaskID
}

// Kind is what an action does.
type Kind string

// The kinds.
const (
	Settle   Kind = "settle"   // write a worker's verdict to its task, and report it
	Dispatch Kind = "dispatch" // mark a task as in progress, and send it
	Send     Kind = "send"     // send a task that is marked already
	Block    Kind = "block"
	Watch    Kind = "watch"   // note that a task waits for another
	Release  Kind = "release" // set the project of such a task going, since its wait is over
	Rest     Kind = "rest"    // a project that was going has nothing to start
	Wake     Kind = "wake"    // plan again at a time
)

// Reason is why a task is blocked.
type Reason string

// The reasons.
const (
	InDoubt     Reason = "doubt"      // its work does not hold, and nobody has followed that up
	Withdrawn   Reason = "withdrawn"  // no agent has it
	Unconfirmed Reason = "unverified" // its message may not have arrived
	NoWorker    Reason = "no_worker"
	NoLane      Reason = "no_lane"
)

// Action is one thing to do. Each kind uses a few of the fields.
type Action struct {
	Kind    Kind
	Task    agents.TaskID
	Project agents.Name
	Worker  agents.Name
	Reason  Reason
	At      time.Time
	// InLane makes a dispatch, a release or a rest one of the project's lane tasks.
	InLane bool
	Lanes  []agents.LaneID
}

// Plan returns what is to be done now. Once that is done, it is asked again.
func Plan(state State, now time.Time) []Action {
	p := planner{State: state, now: now, open: map[agents.TaskID]bool{}, own: map[agents.Name][]*backlog.Task{}}
	var folders backlog.Projects
	for _, project := range state.Projects {
		folders = append(folders, project.Project)
	}
	for i := range state.Tasks {
		if task := &state.Tasks[i]; !task.Status.Finished() {
			project, _ := folders.Of(task)
			p.open[task.ID], p.own[project.Name] = true, append(p.own[project.Name], task)
		}
	}
	for _, worker := range state.Verdicts {
		p.add(Action{Kind: Settle, Worker: worker})
	}
	for _, project := range state.Projects {
		p.planProject(project)
	}
	for _, task := range p.own[""] {
		if p.isOurs(task) && !p.Judged[task.ID] && !task.Lane {
			p.add(Action{Kind: Block, Task: task.ID, Reason: NoWorker})
		}
	}
	p.planLanes()
	return p.actions
}

type planner struct {
	State
	now time.Time
	// open has the unfinished tasks, and own has them by project. Those of none are under "".
	open    map[agents.TaskID]bool
	own     map[agents.Name][]*backlog.Task
	actions []Action
}

func (p *planner) add(action Action) { p.actions = append(p.actions, action) }

func (p *planner) isOurs(task *backlog.Task) bool {
	return task.Status == backlog.InProgress && task.Team == p.Team
}

func (p *planner) planProject(project Project) {
	mayStart := project.IsGoing && !p.awaitsBoss(project.Unread)
	if p.awaitsBoss(project.Unread) {
		p.add(Action{Kind: Wake, At: project.Unread.Since.Add(p.Patience)})
	}
	var ready, inLanes []*backlog.Task
	for _, task := range p.own[project.Name] {
		switch {
		case task.Lane:
			inLanes = append(inLanes, task)
		case p.isOurs(task):
			p.planInProgress(project, task)
			mayStart = mayStart && task.Hold != backlog.Consent && !p.isSending(task)
		case task.Status != backlog.Pending:
		case p.open[task.After]:
			if !p.Watched[task.ID] {
				p.add(Action{Kind: Watch, Task: task.ID})
			}
		case p.mayBeOverruled(task.After):
			mayStart = mayStart && len(ready) > 0 // no later task gets ahead of it
		default:
			ready = append(ready, task)
			if p.Watched[task.ID] && task.After != "" {
				p.add(Action{Kind: Release, Task: task.ID, Project: project.Name})
			}
		}
	}
	if mayStart {
		p.start(project, ready)
	}
	p.planLaneTasks(project, inLanes)
}

// isSending reports whether a task's message is only now to be queued, which may leave no worker free.
func (p *planner) isSending(task *backlog.Task) bool {
	return slices.ContainsFunc(p.actions, func(action Action) bool { return action.Kind == Send && action.Task == task.ID })
}

// awaitsBoss does not wait for ever.
func (p *planner) awaitsBoss(unread *Report) bool {
	return unread != nil && p.now.Before(unread.Since.Add(p.Patience))
}

// mayBeOverruled reports whether a task has only just finished, so that the boss may yet send it back.
func (p *planner) mayBeOverruled(task agents.TaskID) bool {
	isUnread := func(project Project) bool { return p.awaitsBoss(project.Unread) && project.Unread.Task == task }
	return task != "" && (p.Judged[task] || slices.ContainsFunc(p.Projects, isUnread))
}

func (p *planner) planInProgress(project Project, task *backlog.Task) {
	block := func(reason Reason) { p.add(Action{Kind: Block, Task: task.ID, Reason: reason}) }
	carrier := slices.IndexFunc(project.Workers, func(w Worker) bool { return slices.Contains(w.Carries, task.ID) })
	switch {
	case p.Judged[task.ID]:
	case carrier >= 0 && slices.Contains(project.Workers[carrier].Unverified, task.ID):
		block(Unconfirmed)
	case carrier >= 0:
	case task.Hold == backlog.Doubt && !p.awaitsBoss(project.Unread):
		block(InDoubt)
	case task.Hold != "":
	case task.Message != "" && !p.Sent[task.ID]:
		firstFree := slices.IndexFunc(project.Workers, func(w Worker) bool { return w.IsFree })
		p.add(Action{Kind: Send, Task: task.ID, Worker: project.Workers[max(firstFree, 0)].Name})
	default:
		block(Withdrawn)
	}
}

// start gives each free worker one of the ready tasks, in their order.
func (p *planner) start(project Project, ready []*backlog.Task) {
	free := slices.DeleteFunc(slices.Clone(project.Workers), func(w Worker) bool { return !w.IsFree })
	for i := range min(len(free), len(ready)) {
		p.add(Action{Kind: Dispatch, Task: ready[i].ID, Project: project.Name, Worker: free[i].Name})
	}
	if len(free) > 0 && len(ready) == 0 {
		p.add(Action{Kind: Rest, Project: project.Name})
	}
}
