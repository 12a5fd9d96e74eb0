package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/agents/team"
)

// dispatch marks a task as in progress, if may agrees, and only then sends it. The mark has the message's id,
// so a crash between the two neither loses the task nor sends it twice. The caller holds s.changing.
func (s *Scheduler) dispatch(action Action, may func(backlog.List, *backlog.Task) error) (task backlog.Task, err error) {
	var before backlog.Task
	var worker *agents.Agent
	err = s.change(func(list *backlog.List) error {
		found, err := list.Find(action.Task)
		if err != nil {
			return err
		}
		if err := may(*list, found); err != nil {
			return err
		}
		if worker = s.team.State().Agent(action.Worker); worker == nil {
			if worker, err = s.WorkerOf(found); err != nil {
				return err
			}
		}
		if err := s.log(Action{Kind: Dispatch, Task: found.ID, Worker: worker.Name}); err != nil {
			return err
		}
		before = *found
		s.take(found, worker)
		found.Notes, found.Message = "", agents.MessageID(agents.NewID())
		if found.Lane && found.Stage == "" || found.Stage == lane.Landed {
			found.Stage, found.Branch, found.Landed = lane.Setup, "", ""
		}
		task = *found
		return nil
	}, action.Task)
	if err != nil || task.ID == "" {
		return backlog.Task{}, err
	}
	if task.Lane { // its lane sends it
		return task, nil
	}
	delete(s.sent, task.ID)
	if err := s.send(task, worker.Name); errors.Is(err, agents.ErrRefused) { // after any other failure, the loop sends it
		_, undone := s.changeTask(task.ID, func(t *backlog.Task) error {
			*t = before
			return nil
		})
		return backlog.Task{}, errors.Join(err, undone)
	}
	return task, nil
}

// take marks a task as being in a worker's hands.
func (s *Scheduler) take(t *backlog.Task, worker *agents.Agent) {
	if worker.Lane == "" {
		t.Bind(s.projectOf(worker))
	}
	t.SetHeld(backlog.InProgress, "", t.Notes)
	t.Team = s.team.Place.Name
}

func (s *Scheduler) send(task backlog.Task, worker agents.Name) error {
	_, err := s.team.SendOnce(task.Message, worker, taskMessage(task))
	s.sent[task.ID] = err == nil
	return err
}

func (s *Scheduler) tellDispatched(task backlog.Task) {
	if listener := s.listener.Load(); listener != nil {
		(*listener).Dispatched(task)
	}
}

// Run dispatches one task at the user's word. A busy worker gets it when it is idle, and a lane's starts when there is room.
func (s *Scheduler) Run(id agents.TaskID) (backlog.Task, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	var waiting backlog.Task
	task, err := s.dispatch(Action{Task: id}, func(list backlog.List, task *backlog.Task) error {
		worker, err := s.WorkerOf(task)
		switch awaited := list.Awaited(task); {
		case task.Status != backlog.Pending && task.Status != backlog.Blocked:
			return agents.Refuse("%q is %s; to send it again, make it pending first", task.Title, task.Status)
		case err != nil:
			return err
		case awaited != nil:
			return agents.Refuse("%q waits for %q in %s", task.Title, awaited.Title, awaited.Project)
		case task.Lane && task.Branch != "" && task.Team != s.team.Place.Name:
			return agents.Refuse("%q has its lane in the team %s; run it there, or discard that lane", task.Title, task.Team)
		case task.Lane:
			waiting = *task
			return backlog.ErrUnchanged
		case worker.State == agents.Limited:
			return agents.Refuse("%s is at its usage limit (%s), so its tasks are held", worker.Name, worker.Detail)
		}
		task.FollowUps = 0
		return nil
	})
	if waiting.ID != "" {
		return s.want(waiting.ID)
	}
	if err == nil {
		s.tellDispatched(task)
	}
	return task, err
}

// want starts a lane's task now, or else as soon as there is room. The caller holds s.changing.
func (s *Scheduler) want(id agents.TaskID) (backlog.Task, error) {
	task, err := s.changeTask(id, func(t *backlog.Task) error {
		t.Set(backlog.Pending, t.Notes)
		t.FollowUps = 0
		return nil
	})
	if err != nil {
		return task, err
	}
	s.note(Action{Kind: Release, Task: id, InLane: true})
	defer s.remember()
	for _, started := range s.startLanes() {
		if s.tellDispatched(started); started.ID == id {
			task = started
		}
	}
	return task, nil
}

func (s *Scheduler) unwant(id agents.TaskID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.Wanted, id)
}

// startLanes dispatches the lane tasks that Plan would. The loop tries again any that cannot be.
func (s *Scheduler) startLanes() (started backlog.List) {
	for _, action := range Plan(s.state(), time.Now()) {
		if action.Kind != Dispatch || !action.InLane {
			continue
		}
		if task, _ := s.dispatch(action, stillReady); task.ID != "" {
			started = append(started, task)
		}
	}
	return started
}

// setLanesGoing starts a project's lane tasks, as far as there is room.
func (s *Scheduler) setLanesGoing(project agents.Name, pending int) (all []Started) {
	s.mu.Lock()
	s.LanesGoing[project] = true
	delete(s.Failures, project)
	s.mu.Unlock()
	for _, task := range s.startLanes() {
		all = append(all, Started{Project: task.Project, Task: task.ID, Outcome: fmt.Sprintf("a lane starts for %q", task.Title)})
	}
	if waiting := pending - len(all); waiting > 0 {
		all = append(all, Started{Project: project, Outcome: fmt.Sprintf("lane tasks that wait for room or for another task: %d", waiting)})
	}
	return all
}

// Started is what became of one project when the backlog was set going.
type Started struct {
	Project agents.Name   `json:"project"`
	Task    agents.TaskID `json:"task,omitempty"`
	Outcome string        `json:"outcome"`
}

// RunAll makes the blocked tasks pending again, and sets every project going.
func (s *Scheduler) RunAll() ([]Started, error) {
	projects, retried := s.Projects(), map[agents.Name]int{}
	err := s.Change(func(list *backlog.List) error {
		for i := range *list {
			t := &(*list)[i]
			if worker, err := s.WorkerOf(t); t.Status == backlog.Blocked && t.Hold != backlog.Orphaned && err == nil && !worker.State.Ended() {
				t.Set(backlog.Pending, t.Notes)
				t.FollowUps = 0
				retried[worker.ProjectName()]++
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	started := s.SetGoing(projects)
	for i, one := range started {
		if task, isSent := s.task(one.Task); isSent {
			s.tellDispatched(task)
		}
		if n := retried[one.Project]; n > 0 {
			delete(retried, one.Project)
			started[i].Outcome += fmt.Sprintf(" (blocked tasks to try again: %d)", n)
		}
	}
	return append(started, s.stranded(projects)...), nil
}

// stranded says, once for each project, why its pending tasks cannot run in this team.
func (s *Scheduler) stranded(projects backlog.Projects) (all []Started) {
	tasks, _ := s.Tasks()
	told := map[backlog.Project]bool{}
	for _, task := range tasks.Where("", backlog.Pending) {
		project := backlog.Project{Name: task.Project, Dir: task.BoundTo.Dir}
		if _, ours := projects.Of(&task); ours || told[project] {
			continue
		}
		told[project] = true
		if _, err := s.WorkerOf(&task); err != nil {
			all = append(all, Started{Project: task.Project, Outcome: "not started: " + err.Error()})
		}
	}
	return all
}

// SetGoing starts the next task of each of some projects now, or else as soon as its worker is free.
func (s *Scheduler) SetGoing(projects backlog.Projects) []Started {
	s.changing.Lock()
	defer s.changing.Unlock()
	defer s.team.Touch()
	defer s.remember()
	all := []Started{}
	for _, project := range projects {
		tasks, _ := s.Tasks()
		owns := s.Projects().Owns(project.Name)
		pending := slices.DeleteFunc(tasks.Where("", backlog.Pending), func(t backlog.Task) bool { return !owns(&t) })
		inFolder := len(slices.DeleteFunc(slices.Clone(pending), func(t backlog.Task) bool { return t.Lane }))
		if inFolder > 0 {
			all = append(all, s.setGoing(project.Name))
		}
		if len(pending) > inFolder {
			all = append(all, s.setLanesGoing(project.Name, len(pending)-inFolder)...)
		}
	}
	return all
}

// setGoing asks Plan what a project would start if it were going. Whoever asks has had their say, so no boss is waited for.
func (s *Scheduler) setGoing(name agents.Name) Started {
	state, started := s.state(), Started{Project: name}
	for i := range state.Projects {
		state.Projects[i].IsGoing, state.Projects[i].Unread = state.Projects[i].Name == name, nil
	}
	for _, action := range Plan(state, time.Now()) {
		if action.InLane {
			continue
		}
		if action.Kind == Rest {
			started.Outcome = "its tasks wait for others"
			return started
		}
		if action.Kind != Dispatch {
			continue
		}
		task, err := s.dispatch(action, stillReady)
		started.Task, started.Outcome = task.ID, fmt.Sprintf("sent %q", task.Title)
		if err != nil {
			started.Outcome = "skipped: " + err.Error()
		}
		if err != nil || task.ID != "" {
			return started
		}
	}
	s.note(Action{Kind: Release, Project: name})
	why := "a task that it waits for is being checked"
	if worker, err := s.Worker(name); err == nil && len(s.heldBy(worker.Name, backlog.Consent)) > 0 {
		why = "a task of its waits for your consent to run its checks; see ggboss inbox"
	} else if err == nil {
		why = cmp.Or(s.whyNotFree(worker), why)
	}
	started.Outcome = "starts when it is free; " + why
	return started
}

// stillReady is for a planned task, which another team may have taken meanwhile, or the user edited.
func stillReady(list backlog.List, task *backlog.Task) error {
	if task.Status != backlog.Pending || list.Awaited(task) != nil {
		return backlog.ErrUnchanged
	}
	return nil
}

// FollowUp sends a worker a message. One about an unfinished task puts that back in progress, up to the cap.
// The task is the named one, or else the message's own.
func (s *Scheduler) FollowUp(to *agents.Agent, message agents.Message, named agents.TaskID) (*team.Ticket, error) {
	if l, inLane := s.Book().Get(to.Lane); inLane {
		named = cmp.Or(named, l.Task)
	}
	if message.Task = cmp.Or(named, message.Task); message.Task == "" {
		return s.team.SendOnce(message.ID, to.Name, message)
	}
	var ticket *team.Ticket
	var refusal error
	_, err := s.ChangeTask(message.Task, func(t *backlog.Task) error {
		worker, err := s.AgentOf(t)
		switch {
		case err != nil:
			return err
		case worker.Name != to.Name:
			return agents.Refuse("the task %s is %s's", t.ID, worker.Name)
		case t.Status.Finished() && named == "":
			message.Task, message.Continues = "", false // it is new work
		default:
			if refusal = s.CountFollowUp(t); refusal != nil {
				return backlog.ErrUnchanged
			}
			message.Task, message.Continues = t.ID, true
			s.take(t, worker)
		}
		if ticket, refusal = s.team.SendOnce(message.ID, to.Name, message); refusal == nil {
			s.problem(s.changeLane(to.Lane, func(l *lane.Lane) error {
				reopen(l)
				return nil
			}))
		}
		return refusal
	})
	switch {
	case ticket != nil:
		s.problem(err)
		return ticket, nil
	case refusal == nil && named == "": // the task is gone, or the file broken
		message.Task = ""
		return s.team.SendOnce(message.ID, to.Name, message)
	}
	return nil, cmp.Or(refusal, err)
}

// CountFollowUp refuses one that is past the cap.
func (s *Scheduler) CountFollowUp(t *backlog.Task) error {
	if t.FollowUps >= s.team.Config().MaxFollowUps {
		return agents.Refuse("%q has had its %d follow-ups; tell the user where it stands", t.Title, t.FollowUps)
	}
	t.FollowUps++
	return nil
}
