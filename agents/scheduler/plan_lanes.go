package scheduler

// The rules for lanes, which are a part of Plan. A lane's task is dispatched when the project has room, and assigned
// to its lane. From then on the lane's own record says what is due:
//
//	setup            open its worktree, and run the setup
//	coding, conflict merge the base if it was sent back, then deliver what its agent has to be told; or run its workflow
//	review           nothing, unless the team lands such work by itself
//	queued, landing  land it with the others of its repository, oldest first
//	pr               ask the forge, now and then
//	ended            close it
//
// Slow work is a job beside the loop. A lane has one job at a time, and a repository one landing.

import (
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/config"
)

const (
	// waitingLanes is how many lanes may be open for each that may run. The rest of them wait for a person, each with a live agent.
	waitingLanes = 5
	// mostFailures is how many lanes in a row may fail before the rest of the backlog is left alone.
	mostFailures = 3
	longestBatch = 8
)

// The kinds of action on a lane.
const (
	Assign  Kind = "assign"  // give a dispatched task to its lane, which is made if need be
	Deliver Kind = "deliver" // send its outbox, to an agent that is launched if need be
	Mirror  Kind = "mirror"  // write its stage to its task
	Enqueue Kind = "enqueue"
	Dismiss Kind = "dismiss" // drop an agent whose lane is closed

	Prepare  Kind = "prepare"
	CatchUp  Kind = "catch_up"
	StartRun Kind = "start_run"
	Collect  Kind = "collect" // take a workflow's result into the lane
	Land     Kind = "land"
	Poll     Kind = "poll"
	Close    Kind = "close"
)

// LaneState is a lane, with how its agent and its job stand.
type LaneState struct {
	lane.Lane
	// Agent is nil if it has none.
	Agent *Worker
	// IsAtWork is set while that has a turn or a message, and IsJudged until the turn is settled.
	IsAtWork, IsJudged      bool
	IsRunGoing, HasRunEnded bool
	HasJob                  bool
	// NotBefore is when its next job may start.
	NotBefore time.Time
	// Unread is its last report, while the boss has yet to have its turn on that.
	Unread *Report
}

// Shown is the stage that the user sees.
func (l LaneState) Shown() lane.Stage {
	switch {
	case l.Stage == lane.Setup || l.Stage == lane.Landing || l.Stage == lane.Landed:
	case l.IsAtWork && l.Stage == lane.Conflict:
	case l.IsAtWork:
		return lane.Coding
	case l.IsJudged:
		return lane.Checking
	}
	return l.Stage
}

// goesOnUnasked reports whether a task's lane that is in review has the merit to be queued with no person.
func goesOnUnasked(l lane.Lane, land config.Landing) bool {
	if land == config.LandPR || l.Request.URL != "" {
		return l.Merit != "" && (l.Task != "" || l.Request.URL != "")
	}
	return land == config.LandAuto && l.Merit == lane.Proven && l.Task != ""
}

func (p *planner) taskOf(l LaneState) *backlog.Task {
	if i := p.Tasks.Index(l.Task); i >= 0 && p.open[l.Task] {
		return &p.Tasks[i]
	}
	return nil
}

func (p *planner) laneOf(task agents.TaskID) (LaneState, bool) {
	if i := slices.IndexFunc(p.Lanes, func(l LaneState) bool { return l.Task == task }); i >= 0 {
		return p.Lanes[i], true
	}
	return LaneState{}, false
}

// takesRoom is false for a lane that only a person or the forge can move on, and for one that only waits to be removed.
func (p *planner) takesRoom(task *backlog.Task) bool {
	l, exists := p.laneOf(task.ID)
	switch shown := l.Shown(); {
	case !p.isOurs(task):
		return false
	case !exists || l.Dispatch != task.Message && task.Message != "":
		return true
	case shown == lane.Landed:
		return l.IsAtWork
	case shown == lane.Review:
		return goesOnUnasked(l.Lane, p.Land)
	default:
		return shown != lane.Proposed && !l.Ticket.IsWaiting
	}
}

// planLaneTasks starts as many of a project's lane tasks as it has room for, in their order.
func (p *planner) planLaneTasks(project Project, tasks []*backlog.Task) {
	room, open, isWaiting := p.Room, 0, false
	for _, task := range tasks {
		if _, exists := p.laneOf(task.ID); exists || p.isOurs(task) {
			open++
		}
		if p.takesRoom(task) {
			room--
		}
	}
	for _, task := range tasks {
		_, exists := p.laneOf(task.ID)
		isWanted := p.Wanted[task.ID] || project.AreLanesGoing && project.Failures < mostFailures
		switch {
		case task.Status != backlog.Pending || task.Branch != "" && task.Team != p.Team:
			continue
		case p.open[task.After] && !p.Watched[task.ID]:
			p.add(Action{Kind: Watch, Task: task.ID})
		case p.open[task.After] || p.mayBeOverruled(task.After):
		case p.Watched[task.ID] && task.After != "":
			p.add(Action{Kind: Release, Task: task.ID, Project: project.Name, InLane: true})
			room-- // so that no later task takes its turn
		case isWanted && room > 0 && (exists || open < p.Room*waitingLanes):
			p.add(Action{Kind: Dispatch, Task: task.ID, Project: project.Name, InLane: true})
			room, open = room-1, open+1
		}
		isWaiting = true
	}
	if project.AreLanesGoing && !isWaiting {
		p.add(Action{Kind: Rest, Project: project.Name, InLane: true})
	}
}

func (p *planner) planLanes() {
	for i := range p.Tasks {
		task := &p.Tasks[i]
		if !task.Lane || !p.isOurs(task) {
			continue
		}
		switch l, exists := p.laneOf(task.ID); {
		case task.Message != "" && task.Message != l.Dispatch && l.Ending == "" && !l.HasJob:
			p.add(Action{Kind: Assign, Task: task.ID})
		case !exists:
			p.add(Action{Kind: Block, Task: task.ID, Reason: NoLane})
		}
	}
	for _, l := range p.Lanes {
		p.planLane(l, p.taskOf(l))
	}
	p.planLandings()
	for _, name := range p.Strays {
		p.add(Action{Kind: Dismiss, Worker: name})
	}
}

// isDue reports whether a lane may be given a job now.
func (p *planner) isDue(l LaneState) bool {
	if !l.HasJob && p.now.Before(l.NotBefore) {
		p.add(Action{Kind: Wake, At: l.NotBefore})
	}
	return !l.HasJob && !p.now.Before(l.NotBefore)
}

func (p *planner) planLane(l LaneState, task *backlog.Task) {
	job := func(kind Kind) {
		if p.isDue(l) {
			p.add(Action{Kind: kind, Task: l.Task, Lanes: []agents.LaneID{l.ID}})
		}
	}
	isActive := task != nil && p.isOurs(task)
	if isActive && task.Message != "" && task.Message != l.Dispatch && l.Ending == "" {
		return
	}
	isCleanedFirst := l.Stage == lane.Landed && !l.IsAtWork // so that a task that is done has left nothing behind
	if task != nil && task.Team == p.Team && !isCleanedFirst && (task.Stage != l.Shown() || task.Branch != l.Branch) {
		p.add(Action{Kind: Mirror, Task: l.Task, Lanes: []agents.LaneID{l.ID}})
	}
	switch {
	case l.IsJudged:
	case l.Ending == lane.Discarded, l.Ending != "" && !l.IsAtWork:
		job(Close)
	case l.Ending != "" || len(l.Awaits) > 0:
	case l.Stage == lane.Setup:
		if isActive {
			job(Prepare)
		}
	case l.Run != "":
		p.planWorkflow(l, isActive, job)
	case l.Behind != "":
		if !l.IsAtWork {
			job(CatchUp)
		}
	case len(l.Outbox) > 0:
		job(Deliver)
	case l.Stage == lane.Proposed && !l.IsAtWork:
		job(Poll)
	case l.Shown() == lane.Review && (isActive || l.Task == "") && goesOnUnasked(l.Lane, p.Land):
		p.add(Action{Kind: Enqueue, Task: l.Task, Lanes: []agents.LaneID{l.ID}})
	case l.Request.URL != "" && !l.IsAtWork && !l.IsQueued() && (l.Stage == lane.Review || !isActive): // it may be merged or closed all the same
		job(Poll)
	case isActive && !l.HasJob && (l.Stage == lane.Coding || l.Stage == lane.Conflict):
		p.planCoding(l, task)
	}
}

func (p *planner) planWorkflow(l LaneState, isActive bool, job func(Kind)) {
	switch {
	case l.IsRunGoing && l.IsRunStarted:
	case isActive && !l.IsRunStarted:
		job(StartRun)
	case l.IsRunStarted && (isActive || l.HasRunEnded):
		job(Collect)
	}
}

// planCoding blocks a task that nobody is at work on, and nobody will take up.
func (p *planner) planCoding(l LaneState, task *backlog.Task) {
	block := func(reason Reason) { p.add(Action{Kind: Block, Task: task.ID, Reason: reason}) }
	switch {
	case l.Agent == nil:
		block(NoWorker)
	case l.IsAtWork:
	case slices.Contains(l.Agent.Unverified, task.ID):
		block(Unconfirmed)
	case slices.Contains(l.Agent.Carries, task.ID):
	case task.Hold == backlog.Doubt && p.awaitsBoss(l.Unread):
		p.add(Action{Kind: Wake, At: l.Unread.Since.Add(p.Patience)})
	case task.Hold == backlog.Doubt:
		block(InDoubt)
	case task.Hold == "":
		block(Withdrawn)
	}
}

// planLandings starts a batch in each repository that has none under way. A lane that has to wait holds up no other.
func (p *planner) planLandings() {
	isBusy := map[string]bool{}
	var queue []LaneState
	for _, l := range p.Lanes {
		isBusy[l.Repository()] = isBusy[l.Repository()] || l.IsQueued() && l.HasJob
		if l.IsQueued() && l.Ending == "" && !l.IsAtWork && !l.IsJudged && len(l.Awaits)+len(l.Outbox) == 0 && p.isDue(l) {
			queue = append(queue, l)
		}
	}
	slices.SortStableFunc(queue, func(a, b LaneState) int { return a.Ticket.Since.Compare(b.Ticket.Since) })
	for i, first := range queue {
		if isBusy[first.Repository()] {
			continue
		}
		isBusy[first.Repository()] = true
		batch := []agents.LaneID{first.ID}
		for _, l := range queue[i+1:] {
			if l.Repository() != first.Repository() {
				continue
			}
			if l.Place() != first.Place() || l.Base != first.Base || l.Ticket.AsRequest || first.Ticket.AsRequest || len(batch) == longestBatch {
				break
			}
			batch = append(batch, l.ID)
		}
		p.add(Action{Kind: Land, Task: first.Task, Lanes: batch})
	}
}
