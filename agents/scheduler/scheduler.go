// Package scheduler works off the backlog: it keeps a worker in each project, sends them tasks,
// has their turns judged and settles the verdicts. It needs no boss. One may listen to it.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/collar"
	"ggboss/agents/consent"
	"ggboss/agents/feed"
	"ggboss/agents/lane"
	"ggboss/agents/team"
	"ggboss/config"
)

// Reminder ends each message to a worker.
const Reminder = "\n\n(End with Changed / Skipped / Verified / Notes / Status.)"

// Sender is who the scheduler's messages are from.
func Sender() agents.Sender { return agents.Sender{Name: "backlog", Origin: agents.FromSystem} }

// Options is how a scheduler is started.
type Options struct {
	// Model is the workers'. With no Collar, each project gets a shell.
	Model collar.Choice
	Env   config.Environment
	// Home has the tasks, the settings and the user's answers.
	Home config.Home
}

// Helpers are what its server does for a scheduler.
type Helpers struct {
	// Chime is called when a worker has finished, and again when all is at rest.
	Chime     func(allClear bool)
	Workflows Workflows
	// News, if set, is told how each landing has ended. It must not block.
	News func(text string)
}

// Listener is told what the scheduler does.
type Listener interface {
	Show(feed.Entry)
	// Dispatched is for a task that the listener has not asked for itself.
	Dispatched(backlog.Task)
	// Judged queues a message for the boss under an id. The project then waits for the boss's turn on that.
	Judged(id agents.MessageID, worker agents.Spec, turn *agents.Turn, card *feed.Card, task backlog.Task) error
}

// Report is a judged turn that the boss has been told of.
type Report struct {
	Message agents.MessageID
	Task    agents.TaskID
	Since   time.Time
}

// Scheduler is one team's.
type Scheduler struct {
	Store    backlog.Store
	team     *team.Team
	started  time.Time
	listener atomic.Pointer[Listener]
	helpers  Helpers
	// realDirs has the real path of each worker's folder.
	realDirs sync.Map

	// gitWork is shared by the orders that are under way.
	gitWork sync.RWMutex
	// foreseeing is held through a forecast, and is taken before changing.
	foreseeing sync.Mutex

	// changing is held through a round of the loop, and through any other change of the tasks with the send that goes with it.
	changing sync.Mutex
	// sent has the tasks in progress whose message this server has queued.
	sent map[agents.TaskID]bool
	// isRetrying is set after a round that has failed.
	isRetrying bool
	// reportedFault is what the user was last told of config.toml.
	reportedFault string
	// hasWorked is set from a worker's finishing until all is at rest.
	hasWorked bool

	// keeping is held while the file of what is under way is written, and kept is what that has.
	keeping        sync.Mutex
	kept           []byte
	isUnderwayRead bool

	// mu may be taken under the team's lock, so the team is never called under it.
	mu sync.Mutex
	memory
	tasks backlog.List
	// unreadable is why the file cannot be read now.
	unreadable error
	workers    map[agents.Name]*record
	verdicts   []*verdict
	// left is what earlier teams have left under way.
	left map[agents.Name]underway
	// questions are the open ones about checks.
	questions []question

	book           lane.Book
	unreadableBook error
	jobs           map[agents.LaneID]*laneJob
	outlooks       map[agents.LaneID]lane.Outlook
	// stirred has the repository of each lane whose outlook is out of date.
	stirred      map[agents.LaneID]string
	isForeseeing bool
}

// record is what is known of one worker.
type record struct {
	workerMemory
	repository consent.Repository
	// judged is closed once its latest turn has been settled, and hearings are the turns that have yet to be.
	judged   chan struct{}
	hearings []hearing
	prunedAt time.Time
}

// of returns a worker's record. The caller holds s.mu.
func (s *Scheduler) of(worker agents.Name) *record {
	if s.workers[worker] == nil {
		s.workers[worker] = &record{judged: make(chan struct{}), prunedAt: time.Now()}
		close(s.workers[worker].judged)
	}
	return s.workers[worker]
}

// New returns a scheduler that is yet to be started.
func New(t *team.Team, options Options, helpers Helpers) *Scheduler {
	return &Scheduler{
		Store: backlog.Store{Home: options.Home}, team: t, started: time.Now(), helpers: helpers,
		memory: memory{
			Options: options, Going: map[agents.Name]bool{}, Reports: map[agents.Name]Report{}, Watched: map[agents.TaskID]bool{},
			LanesGoing: map[agents.Name]bool{}, Failures: map[agents.Name]int{}, Wanted: map[agents.TaskID]bool{},
		},
		sent: map[agents.TaskID]bool{}, workers: map[agents.Name]*record{},
		jobs: map[agents.LaneID]*laneJob{}, outlooks: map[agents.LaneID]lane.Outlook{}, stirred: map[agents.LaneID]string{},
	}
}

// Start is for a team that has had no scheduler.
func (s *Scheduler) Start() {
	s.readLanes()
	s.team.Observe(s.observe)
	s.Reload()
	s.readUnderway()
	s.blockLeftovers()
	s.remember()
	s.Resume()
}

// Resume sets the loop going, and follows outside edits.
func (s *Scheduler) Resume() {
	s.team.Go("the scheduler", s.loop)
	s.reviewLater()
	for _, l := range s.Book().Open {
		s.foreseeLater(l.ID)
	}
	followed := map[string]func(){backlog.FileName: s.Reload, config.FileName: s.review, config.LinksFile: s.review, consent.FileName: s.review}
	if err := s.settings().Home.Watch(s.team.Context(), followed); err != nil {
		s.problem(fmt.Errorf("outside edits to tasks and checks will not be followed: %w", err))
	}
}

// Listen names the listener.
func (s *Scheduler) Listen(listener Listener) { s.listener.Store(&listener) }

func (s *Scheduler) settings() Options {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Options
}

func (s *Scheduler) show(entry feed.Entry) {
	if listener := s.listener.Load(); listener != nil {
		(*listener).Show(entry)
	} else if entry.Kind == feed.ProblemEntry {
		s.team.Log.Error("the scheduler", "error", entry.Text)
	}
}

func (s *Scheduler) problem(err error) {
	if err != nil && s.team.Context().Err() == nil {
		s.show(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error()})
	}
}

// observe runs under the team's lock.
func (s *Scheduler) observe(event agents.Event, state agents.Team) {
	switch worker := state.Agent(event.Agent); {
	case event.Type == agents.AgentDropped:
		s.forget(event.Agent)
	case worker != nil && worker.Run != "" && event.Type == agents.ToolEnded && mayWrite(worker.Turn, event.Tool):
		for _, l := range s.Book().Open {
			if run := runOf(state, l.Run); run != nil && run.Name == worker.Run {
				s.foreseeLater(l.ID)
			}
		}
	case worker == nil || !worker.IsJudged():
	case event.Type == agents.ToolEnded && worker.Lane != "" && mayWrite(worker.Turn, event.Tool):
		s.foreseeLater(worker.Lane)
	case event.Type == agents.TurnStarted && worker.Typing().ID == "" && worker.Lane == "":
		s.protectLater(worker)
	case event.Type == agents.TurnStarted && worker.Typing().ID == "" && worker.Kind == agents.WorkerKind:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inTurn(worker.Name, func(context.Context) { s.guardLane(worker.Spec) })
	case event.Type == agents.TurnEnded:
		s.judgeLater(worker)
	}
}

// mayWrite reports whether a call that has ended is an edit or a command. Its end may tell only its id.
func mayWrite(turn *agents.Turn, ended *agents.Tool) bool {
	writes := func(call agents.Tool) bool { return call.ID == ended.ID && (call.Shell || call.Edits()) }
	return turn == nil || writes(*ended) || slices.ContainsFunc(turn.Tools, writes)
}

// Tasks returns the tasks as last read, which the caller must not change, and why the file cannot be read now.
func (s *Scheduler) Tasks() (backlog.List, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tasks, s.unreadable
}

// task returns a task as last read.
func (s *Scheduler) task(id agents.TaskID) (task backlog.Task, known bool) {
	tasks, _ := s.Tasks()
	if i := tasks.Index(id); i >= 0 {
		return tasks[i], true
	}
	return task, false
}

// Reload reads the tasks again.
func (s *Scheduler) Reload() {
	s.changing.Lock()
	defer s.changing.Unlock()
	defer s.team.Touch()
	tasks, err := s.Store.Read()
	if err == nil && tasks.IsOvergrown() {
		s.problem(s.change(func(*backlog.List) error { return nil }))
		return
	}
	s.mu.Lock()
	wasReadable := s.unreadable == nil
	if s.unreadable = err; err == nil {
		s.tasks = tasks
	}
	s.mu.Unlock()
	if wasReadable {
		s.problem(err)
	}
}

// Change edits the backlog. Any of the named tasks that has been archived is brought back for that.
func (s *Scheduler) Change(edit func(*backlog.List) error, named ...agents.TaskID) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.change(edit, named...)
}

func (s *Scheduler) change(edit func(*backlog.List) error, named ...agents.TaskID) error {
	tasks, err := s.Store.Change(edit, named...)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.tasks, s.unreadable = tasks, nil
	s.mu.Unlock()
	s.team.Touch()
	return nil
}

// ChangeTask edits one task, and returns it.
func (s *Scheduler) ChangeTask(id agents.TaskID, edit func(*backlog.Task) error) (backlog.Task, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.changeTask(id, edit)
}

func (s *Scheduler) changeTask(id agents.TaskID, edit func(*backlog.Task) error) (changed backlog.Task, err error) {
	err = s.change(func(list *backlog.List) error {
		task, err := list.Find(id)
		if err == nil {
			err = edit(task)
			changed = *task
		}
		return err
	}, id)
	return changed, err
}

// blockLeftovers puts to the user each task that this team, or gg-boss, left in progress. It may be done, so it is not sent again.
func (s *Scheduler) blockLeftovers() {
	isLeft := func(t backlog.Task) bool {
		if l, exists := s.Book().Of(t.ID); exists && (l.Stage != lane.Coding && l.Stage != lane.Conflict || l.Ending != "") {
			return false // no agent was at work on it
		}
		return t.Status == backlog.InProgress && cmp.Or(t.Team, s.team.Place.Name) == s.team.Place.Name
	}
	tasks, _ := s.Tasks()
	if !slices.ContainsFunc(tasks, isLeft) {
		return
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, task := range tasks {
		if !isLeft(task) {
			continue
		}
		s.sent[task.ID] = true // so that it is blocked later, if it cannot be now
		const text = "%s: %q was in progress when the team stopped. It is blocked until you have checked it."
		s.show(feed.Entry{Kind: feed.NoticeEntry, Text: fmt.Sprintf(text, task.Project, task.Title)})
		s.problem(s.block(task.ID, backlog.Stopped, "It was in progress when its team stopped. Check it, then run it again or accept it."))
	}
}

// block is for a task that is in progress. With no notes, it keeps its own. The caller holds s.changing.
func (s *Scheduler) block(id agents.TaskID, hold backlog.Hold, notes string) error {
	_, err := s.changeTask(id, func(t *backlog.Task) error {
		if t.Status != backlog.InProgress {
			return backlog.ErrUnchanged
		}
		t.SetHeld(backlog.Blocked, hold, cmp.Or(notes, t.Notes))
		return nil
	})
	if err != nil && !errors.Is(err, agents.ErrRefused) { // which says that it was deleted
		return err
	}
	delete(s.sent, id)
	return nil
}
