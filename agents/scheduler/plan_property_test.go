package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
)

// world does what Plan says to a state, with no process. While it is rough, writes fail and the server crashes.
type world struct {
	*testing.T
	State
	random  *rand.Rand
	now     time.Time
	isRough bool
	// queued are the ids that the team has taken, and turns counts each task's.
	queued map[agents.MessageID]bool
	turns  map[agents.TaskID]int
	judged map[agents.Name]agents.TaskID
	marks  int
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		T: t, random: rand.New(rand.NewPCG(seed, 1)), now: noon(), isRough: true, State: oneProject(),
		queued: map[agents.MessageID]bool{}, turns: map[agents.TaskID]int{}, judged: map[agents.Name]agents.TaskID{},
	}
	w.Tasks, w.Projects = nil, nil
	for i := range 1 + w.random.IntN(3) {
		project := Project{Project: folder(agents.Name(fmt.Sprint("p", i))), IsGoing: true}
		for j := range 1 + w.random.IntN(3) {
			project.Workers = append(project.Workers, Worker{Name: agents.Name(fmt.Sprint(project.Name, "-", j)), IsFree: true})
		}
		w.Projects = append(w.Projects, project)
	}
	for i := range 1 + w.random.IntN(20) {
		task := backlog.Task{ID: agents.TaskID(fmt.Sprint("t", i)), Status: backlog.Pending, Project: w.Projects[w.random.IntN(len(w.Projects))].Name}
		if i > 0 && w.random.IntN(2) == 0 {
			task.After = w.Tasks[w.random.IntN(i)].ID
		}
		w.Tasks.Insert(task, w.random.IntN(i+1))
	}
	return w
}

func (w *world) fails() bool { return w.isRough && w.random.IntN(4) == 0 }

func (w *world) task(id agents.TaskID) *backlog.Task { return &w.Tasks[w.Tasks.Index(id)] }

func (w *world) project(name agents.Name) *Project {
	return &w.Projects[slices.IndexFunc(w.Projects, func(p Project) bool { return p.Name == name })]
}

func (w *world) workers() (all []*Worker) {
	for _, project := range w.Projects {
		for i := range project.Workers {
			all = append(all, &project.Workers[i])
		}
	}
	return all
}

func (w *world) worker(name agents.Name) *Worker {
	all := w.workers()
	return all[slices.IndexFunc(all, func(worker *Worker) bool { return worker.Name == name })]
}

// round reports whether Plan had anything to say.
func (w *world) round() bool {
	actions := Plan(w.State, w.now)
	for _, action := range actions {
		switch action.Kind {
		case Settle:
			if !w.fails() {
				w.settle(action.Worker)
				return true
			}
		case Dispatch:
			w.dispatch(action)
		case Send:
			w.send(action)
		case Watch:
			w.Watched[action.Task] = true
		case Release:
			delete(w.Watched, action.Task)
			w.project(action.Project).IsGoing = true
		case Rest:
			w.project(action.Project).IsGoing = false
		case Block:
			w.Fatalf("%+v, although nothing is wrong with the task", action)
		case Wake:
			if !action.At.After(w.now) {
				w.Fatalf("%+v is not in the future, so the loop would spin", action)
			}
		}
	}
	return len(actions) > 0
}

func (w *world) dispatch(action Action) {
	task := w.task(action.Task)
	switch {
	case task.Status != backlog.Pending:
		w.Fatalf("%s is dispatched while it is %s", task.ID, task.Status)
	case task.After != "" && w.task(task.After).Status != backlog.Done:
		w.Fatalf("%s is dispatched before %s is done", task.ID, task.After)
	case !w.worker(action.Worker).IsFree || task.Project != action.Project:
		w.Fatalf("%s goes to the wrong worker: %+v", task.ID, action)
	case w.fails():
		return
	}
	w.marks++
	task.Status, task.Team, task.Message = backlog.InProgress, w.Team, agents.MessageID(fmt.Sprint(w.marks))
	w.project(action.Project).IsGoing = false
	w.send(action)
}

func (w *world) send(action Action) {
	if w.fails() {
		return
	}
	w.Sent[action.Task] = true
	if id := w.task(action.Task).Message; !w.queued[id] {
		worker := w.worker(action.Worker)
		w.queued[id], worker.IsFree, worker.Carries = true, false, append(worker.Carries, action.Task)
	}
}

func (w *world) endTurn(worker *Worker) {
	if len(worker.Carries) == 0 || w.judged[worker.Name] != "" {
		return
	}
	task := worker.Carries[0]
	w.turns[task]++
	worker.Carries, w.Judged[task], w.judged[worker.Name] = worker.Carries[1:], true, task
	w.Verdicts = append(w.Verdicts, worker.Name)
}

func (w *world) settle(name agents.Name) {
	task, worker := w.task(w.judged[name]), w.worker(name)
	task.Status, task.Message = backlog.Done, ""
	if w.random.IntN(6) == 0 {
		task.Status = backlog.Blocked
	}
	delete(w.judged, name)
	delete(w.Judged, task.ID)
	delete(w.Sent, task.ID)
	w.Verdicts = slices.DeleteFunc(w.Verdicts, func(other agents.Name) bool { return other == name })
	worker.IsFree = len(worker.Carries) == 0
	project := w.project(task.Project)
	project.IsGoing, project.Unread = true, &Report{Task: task.ID, Since: w.now}
}

// happen is one thing that the scheduler has no say in.
func (w *world) happen() {
	switch workers := w.workers(); w.random.IntN(6) {
	case 0: // a crash
		clear(w.Sent)
	case 1: // the boss's turn
		w.Projects[w.random.IntN(len(w.Projects))].Unread = nil
	case 2:
		w.now = w.now.Add(patience / 3)
	default:
		w.endTurn(workers[w.random.IntN(len(workers))])
	}
}

// calm lets every turn end, under a boss that says no more, until Plan has nothing to do.
func (w *world) calm() {
	w.isRough = false
	for range 500 {
		for _, worker := range w.workers() {
			w.endTurn(worker)
		}
		if w.now = w.now.Add(patience); !w.round() {
			return
		}
	}
	w.Fatalf("it never comes to rest: %+v", Plan(w.State, w.now))
}

func TestNoTaskRunsTwiceOrEarlyAndNoneStarves(t *testing.T) {
	for seed := range uint64(2000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range w.random.IntN(200) {
				w.round()
				w.happen()
			}
			w.calm()
			for _, task := range w.Tasks {
				want := 1
				if w.Tasks.Awaited(&task) != nil {
					want = 0
				}
				if w.turns[task.ID] != want || task.Status == backlog.InProgress {
					t.Errorf("%s is %s after %d turns, want %d", task.ID, task.Status, w.turns[task.ID], want)
				}
			}
		})
	}
}
