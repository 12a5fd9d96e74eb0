// Package team owns a team's state and its running agents. Every change is an
// event: logged, then applied, then published as a new snapshot. It knows no
// screen, so a team works with nobody attached.
package team

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/journal"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/keeper"
	"ggboss/vt/pty"
)

// Options is what a team is built from.
type Options struct {
	Place config.Team
	// Self is the ggboss binary.
	Self    string
	Config  func() config.Config
	Palette func() vt.Palette
	Log     *slog.Logger
	// Keeper holds the agents for a later server. Without one, they end with this process.
	Keeper *keeper.Link
	// Remote makes the driver of an agent on another machine.
	Remote func(RemoteSpec) driver.Driver
}

// Observer sees each event with the state after it. It runs under the team's
// lock, so it must be quick and must not call the team.
type Observer func(agents.Event, agents.Team)

// Team is a running team.
type Team struct {
	Options
	Collars  collar.Set
	ctx      context.Context
	cancel   func()
	throttle pty.Throttle
	watchdog watchdog
	firstRun bool
	// owesLosses is set in a team that follows another, until it has an agent.
	owesLosses atomic.Bool
	// versions has what each CLI's program has printed for --version.
	versions sync.Map
	caughtUp chan struct{}
	// shimmed are the CLIs that become agents when they are typed in a shell.
	shimming sync.Once
	shimmed  []string
	renaming sync.Mutex
	// curfewMu keeps a curfew from being set while one is told.
	curfewMu  sync.Mutex
	curfewSet chan struct{}

	// mu guards what follows. No driver is called while it is held.
	mu      sync.Mutex
	journal *journal.Journal
	state   agents.Team
	changed chan struct{} // closed and replaced at each event
	members map[agents.Name]*member
	tickets map[agents.MessageID]*Ticket
	// recent are the last messages taken, and not cancelled.
	recent    []agents.MessageID
	serial    int64
	observers []*Observer
	paneSize  vt.Size
	// spent has, by collar, until when its usage limit is thought to hold.
	spent map[string]time.Time
}

// New starts an empty team, after whatever its log already holds.
func New(options Options) (*Team, error) {
	t, err := open(options)
	if err != nil {
		return nil, err
	}
	if err := t.Record(agents.Event{Type: agents.TeamStarted}); err != nil {
		return nil, errors.Join(err, t.journal.Close())
	}
	t.owesLosses.Store(!t.firstRun)
	t.CatchUp()
	return t, nil
}

func open(options Options) (*Team, error) {
	log, err := journal.Open(options.Place.Log())
	if err != nil {
		return nil, err
	}
	t := &Team{
		Options: options, Collars: collar.Set{Home: options.Place.Home}, throttle: pty.NewThrottle(),
		journal: log, changed: make(chan struct{}), members: map[agents.Name]*member{}, spent: map[string]time.Time{}, tickets: map[agents.MessageID]*Ticket{},
		paneSize: vt.Size{Cols: 120, Rows: 36}, caughtUp: make(chan struct{}), curfewSet: make(chan struct{}, 1),
	}
	t.firstRun = log.Empty()
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t, nil
}

// Context ends when the team is stopped.
func (t *Team) Context() context.Context { return t.ctx }

// FirstRun reports whether the log was empty when the team started.
func (t *Team) FirstRun() bool { return t.firstRun }

// State returns the latest snapshot.
func (t *Team) State() agents.Team {
	state, _ := t.Watch()
	return state
}

// Watch returns the latest snapshot, and a channel that is closed when there is a newer one.
func (t *Team) Watch() (agents.Team, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state, t.changed
}

// Await returns the first snapshot for which reached is true.
func (t *Team) Await(ctx context.Context, reached func(agents.Team) bool) (agents.Team, error) {
	for {
		state, changed := t.Watch()
		if reached(state) {
			return state, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return state, ctx.Err()
		case <-t.ctx.Done():
			return state, errors.New("the team has been stopped")
		}
	}
}

// AwaitAgent is Await for one agent. It fails if the agent is dropped.
func (t *Team) AwaitAgent(ctx context.Context, name agents.Name, reached func(*agents.Agent) bool) (*agents.Agent, error) {
	state, err := t.Await(ctx, func(state agents.Team) bool { return state.Agent(name) == nil || reached(state.Agent(name)) })
	if state.Agent(name) == nil {
		return nil, unknown(name)
	}
	return state.Agent(name), err
}

// Agent returns an agent as it is now.
func (t *Team) Agent(name agents.Name) (*agents.Agent, error) {
	if agent := t.State().Agent(name); agent != nil {
		return agent, nil
	}
	return nil, unknown(name)
}

func unknown(name agents.Name) error {
	return agents.Refuse("there is no agent %q; see ggboss roster", name)
}

// Observe adds an observer for the rest of the team's life.
func (t *Team) Observe(observer Observer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addObserver(observer)
}

func (t *Team) addObserver(observer Observer) (stop func()) {
	t.observers = append(t.observers, &observer)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.observers = slices.DeleteFunc(t.observers, func(o *Observer) bool { return o == &observer })
	}
}

// Record logs and applies an intent. If it cannot be logged, nothing changes.
func (t *Team) Record(event agents.Event) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.record(event)
}

func (t *Team) record(event agents.Event) error {
	if t.journal.StateDue() && event.Type != agents.TeamStarted {
		t.recordState("")
	}
	event = t.stamp(event)
	if err := t.journal.Append(event); err != nil {
		return err
	}
	t.apply(event)
	return nil
}

func (t *Team) stamp(event agents.Event) agents.Event {
	if m := t.members[event.Agent]; m != nil {
		event = event.Redacted(m.hitch.Env)
	}
	event.At, event.Serial = time.Now().UTC(), t.serial+1
	return event
}

// SetPace lays a pace over the team's.
func (t *Team) SetPace(pace agents.Pace) error {
	if pace == (agents.Pace{}) {
		return nil
	}
	return t.Record(agents.Event{Type: agents.PaceSet, Pace: pace})
}

// recordState changes nothing. If it fails, it stays due.
func (t *Team) recordState(source string) {
	_ = t.journal.Append(agents.Event{Type: agents.TeamState, At: time.Now().UTC(), Serial: t.serial, Agents: t.state.Agents, Pace: t.state.Pace, Recent: t.recent, Source: source})
}

// note records what has already happened, which holds even if the log fails.
func (t *Team) note(event agents.Event) {
	if err := t.record(event); err != nil {
		t.Log.Error("log an event", "type", event.Type, "error", err)
		t.journal.Missed()
		t.apply(t.stamp(event))
	}
}

func (t *Team) noteLocking(event agents.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.note(event)
}

func (t *Team) apply(event agents.Event) {
	t.state, t.serial = agents.Apply(t.state, event), event.Serial
	t.updateRecent(event)
	t.updateTickets(event)
	for _, observer := range t.observers {
		(*observer)(event, t.state)
	}
	if m := t.members[event.Agent]; m != nil {
		m.nudge()
		t.watchWork(m, event)
		t.adviseOn(m, event)
		t.armWatchdog(t.state.Agent(event.Agent))
	}
	t.publish()
}

func (t *Team) publish() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// Touch wakes all who watch the team, for a change that is no event of its own.
func (t *Team) Touch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.publish()
}

// Wake has an agent's waiting messages tried again.
func (t *Team) Wake(name agents.Name) {
	if m, d, _ := t.member(name); d != nil {
		m.nudge()
	}
}

// Go runs work that must not take the server down if it panics.
func (t *Team) Go(part string, work func(ctx context.Context)) {
	go func() {
		defer func() {
			if value := recover(); value != nil {
				t.logPanic(part, value)
			}
		}()
		work(t.ctx)
	}()
}

func (t *Team) logPanic(part string, value any) {
	t.Log.Error("panic", "in", part, "value", value, "stack", string(debug.Stack()))
}

// SetPaneSize sets the size of the panes that are started with no client to show them.
func (t *Team) SetPaneSize(size vt.Size) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.paneSize = vt.Size{Cols: max(size.Cols, 80), Rows: max(size.Rows, 24)}
}
