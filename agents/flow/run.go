// Package flow is what the workflows stand on. A Run is a member of the team that
// opens Seats, asks the user, and cleans up. The workflows themselves are plain functions.
package flow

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
	"ggboss/agents/consent"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/agents/flow/gang"
	"ggboss/agents/git"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// Result is what a workflow comes to. It is also encoded as JSON.
type Result interface{ Text() string }

// Body is a workflow. It may return a result together with an error.
type Body func(ctx context.Context, r *Run) (Result, error)

// Options is where a run takes place, and who watches it.
type Options struct {
	// Kind is also the run's name, with a number if that is taken.
	Kind string
	Dir  string
	Env  config.Environment
	// ChecksOnly names the variables of Env that no agent gets.
	ChecksOnly []string
	// Commands are the slash commands that the body reads, and Hint says what else may be typed.
	Commands []feed.Command
	Hint     string
	// Script is set for a caller with no terminal.
	Script *Script
	// ByAgent is set when an agent has started the run. Its script then answers no question.
	ByAgent bool
	Consent Consent
}

// Script is a caller with no terminal.
type Script struct {
	// Progress takes lines for standard error, and Answer those for standard output.
	Progress, Answer func(text string)
	// ReadLine returns the next line of standard input, or io.EOF.
	ReadLine func(ctx context.Context) (string, error)
}

// Run is one workflow under way. To its team it is a driver.
type Run struct {
	Options
	Name agents.Name
	Team *team.Team
	Feed *feed.Feed
	// Repo is the user's checkout, for reading. Outside git its Dir is "", and Repository is nil.
	Repo       git.Repo
	Repository *worktree.Repository
	// Log, if the workflow has set it, adds a record to its session.
	Log func(gang.Record)

	host      driver.Host
	cancel    context.CancelCauseFunc
	done      chan struct{}
	result    Result
	err       error
	input     chan agents.Message
	unwatched atomic.Bool
	// unread are lines of a script that a question has put back.
	unread []string
	// worktreesID is what its worktrees are kept under.
	worktreesID string

	repository consent.Repository
	// yolo is set when the seats that write skip their permission prompts.
	yolo atomic.Bool
	// consenting is held while MayRun asks, since a run has one question at a time.
	consenting sync.Mutex
	// toldOfKeys has the collars whose keys from .env the user has been told of.
	toldOfKeys sync.Map

	mu         sync.Mutex
	phase      string
	inTurn     bool
	lastAnswer string
	question   *agents.Question
	chosen     chan int
	denials    []Denial
	afterword  afterword
	// interrupt stops the present step, where a run has steps that may be stopped.
	interrupt func()
}

// ErrCancelled is the cause when the user has stopped a run.
var ErrCancelled = errors.New("the run was cancelled")

// Locate returns the repository that a folder is in. Outside git its Dir is "".
func Locate(ctx context.Context, dir string, env config.Environment) git.Repo {
	root, _ := git.Repo{Dir: dir, Env: env}.Root(ctx)
	return git.Repo{Dir: root, Env: env}
}

// Start adds a run to a team, and returns while it goes on.
func Start(t *team.Team, options Options, body Body) (*Run, error) {
	const waitingInput = 256
	r := &Run{
		Options: options, Team: t, Feed: feed.New(nil), Repo: Locate(t.Context(), options.Dir, options.Env), Name: agents.Name(options.Kind),
		done: make(chan struct{}), input: make(chan agents.Message, waitingInput), chosen: make(chan int, 1),
	}
	r.Feed.Commands, r.Feed.Hint = slices.Concat(options.Commands, []feed.Command{{Name: "cancel", Help: "End this run. Its work is kept."}}), options.Hint
	if err := r.openRepository(t.Context()); err != nil {
		return nil, err
	}
	r.repository = consent.Of(t.Context(), r.Dir, r.Env)
	skips, err := r.knownAnswer()
	if err == nil && skips == consent.Yes {
		err = r.canSkip()
	}
	if err != nil {
		return nil, err
	}
	r.yolo.Store(skips == consent.Yes)
	ctx, cancel := context.WithCancelCause(t.Context())
	r.cancel = cancel
	own := func(host driver.Host) driver.Driver {
		r.host = host
		t.Go("the run "+string(r.Name), func(context.Context) { r.run(ctx, skips, body) })
		return r
	}
	for n := 2; ; n++ {
		spec := agents.Spec{Name: r.Name, Kind: agents.RunKind, Dir: r.Dir, Yolo: skips == consent.Yes, StartedBy: r.Consent.Starter}
		err := t.Hitch(team.Hitch{Spec: spec, Env: r.Env, Feed: r.Feed, Own: own})
		if err == nil {
			return r, nil
		} else if t.State().Agent(r.Name) == nil {
			cancel(nil)
			return nil, err
		}
		r.Name = agents.Name(fmt.Sprintf("%s-%d", r.Kind, n))
	}
}

func (r *Run) openRepository(ctx context.Context) (err error) {
	if r.Repo.Dir == "" {
		return nil
	}
	if r.Repository, err = worktree.Open(ctx, r.Dir, r.Team.Place.Home, r.Env); err != nil {
		return err
	}
	r.Repo = r.Repository.Checkout()
	return nil
}

func (r *Run) run(ctx context.Context, skips consent.Answer, body Body) {
	r.err = errors.New("a fault in ggboss ended the run; its work is kept; see debug.log")
	defer r.finish()
	r.Phase("starting")
	if err := r.settleSkipping(ctx, skips); err != nil {
		r.err = err
		return
	}
	r.result, r.err = body(ctx, r)
	if errors.Is(r.err, context.Canceled) {
		r.err = cmp.Or(context.Cause(ctx), r.err)
	}
	r.result, r.err = r.annotate(r.result), r.withDenials(r.err)
}

func (r *Run) finish() {
	defer close(r.done)
	r.cancel(nil)
	reading := agents.Reading{State: agents.Exited, Witness: agents.ByWorkflow, Evidence: "it has ended", Detail: "finished"}
	ending := agents.Ending{Outcome: agents.Completed}
	if r.result != nil {
		ending.Reply = r.result.Text()
		r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "summary", Tone: map[bool]feed.Tone{true: feed.Good, false: feed.Warning}[r.err == nil], Text: ending.Reply})
	}
	if r.err != nil {
		reading.Detail, ending.Outcome, ending.Error = vt.Plain(r.err.Error()), agents.Errored, r.err.Error()
		r.Feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: r.err.Error()})
		if !errors.Is(r.err, ErrCancelled) {
			reading.State = agents.Failed
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beginTurn()
	r.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending})
	r.host.Report(agents.Event{Type: agents.StateChanged, Reading: &reading})
}

// Unwatch is for when the script has left, and the run goes on without it.
func (r *Run) Unwatch() { r.unwatched.Store(true) }

// Outcome waits for the end.
func (r *Run) Outcome() (Result, error) {
	<-r.done
	return r.result, r.err
}

func (r *Run) beginTurn() {
	if !r.inTurn {
		r.inTurn = true
		r.host.Report(agents.Event{Type: agents.TurnStarted})
	}
}

func (r *Run) report(state agents.State, detail string) {
	r.host.Report(agents.Event{Type: agents.StateChanged, Reading: &agents.Reading{
		State: state, Witness: agents.ByWorkflow, Evidence: cmp.Or(detail, "it waits for a message"), Detail: detail, Question: r.question,
	}})
}

// Phase says what the run is doing, in its row and its bar.
func (r *Run) Phase(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if phase := fmt.Sprintf(format, args...); phase != r.phase {
		r.phase = phase
		r.progress(phase)
	}
	r.beginTurn()
	r.report(agents.Working, r.phase)
}

func (r *Run) progress(text string) {
	if r.Script != nil && !r.unwatched.Load() {
		r.Script.Progress(time.Now().Format("15:04:05 ") + text)
	}
}

// Note is a line of progress.
func (r *Run) Note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	r.Feed.Add(feed.Entry{Kind: feed.NoticeEntry, Text: text})
	r.progress(text)
}

// Warn shows an error that the run goes on after. It does nothing with nil, or with the run's own end.
func (r *Run) Warn(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrCancelled) {
		r.Feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: err.Error()})
		r.progress(err.Error())
	}
}

// Box shows Markdown under a title.
func (r *Run) Box(title string, tone feed.Tone, text string) {
	r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: title, Tone: tone, Text: text})
	r.progress(title + ": " + text)
}

// Reply is Box for what the user has asked for, which a script gets on standard output.
func (r *Run) Reply(title string, tone feed.Tone, text string) {
	r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: title, Tone: tone, Text: text})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastAnswer += text + "\n"; r.Script != nil {
		r.Script.Answer(title + ":\n" + text)
	}
}

// Heartbeat tells a script, at an interval, that the run is alive. It ends with ctx.
func (r *Run) Heartbeat(ctx context.Context, every time.Duration) {
	if every <= 0 || r.Script == nil {
		return
	}
	go func() {
		beat := time.NewTicker(every)
		defer beat.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-beat.C:
				if self := r.Team.State().Agent(r.Name); self != nil && self.State == agents.Working {
					r.progress("still " + self.Detail)
				}
			}
		}
	}()
}

// Step returns a context that interrupting the run ends, without ending the run.
func (r *Run) Step(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interrupt = cancel
	return ctx, cancel
}

// ErrTimeout is the cause when a step has run out of time.
var ErrTimeout = errors.New("timed out")

// Within limits a step's time, unless the limit is 0.
func Within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", ErrTimeout, limit))
}

// Each works on every item, at most limit at once, and returns when all have ended. One that panics ends only itself.
func Each[T any](r *Run, items []T, limit int, work func(T)) {
	var all sync.WaitGroup
	slots := make(chan struct{}, max(limit, 1))
	for _, item := range items {
		slots <- struct{}{}
		all.Add(1)
		r.Team.Go("a part of "+string(r.Name), func(context.Context) {
			defer all.Done()
			defer func() { <-slots }()
			work(item)
		})
	}
	all.Wait()
}

// Hold implements driver.Driver.
func (r *Run) Hold() string { return "" }

// Interrupt implements driver.Driver.
func (r *Run) Interrupt() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.interrupt == nil {
		return agents.Refuse("%s has no turn to stop; /cancel in its pane, or ggboss drop %[1]s, ends it", r.Name)
	}
	r.interrupt()
	return nil
}

// Compact implements driver.Driver.
func (r *Run) Compact(context.Context) error { return errors.New("a workflow has no conversation") }

// Suspend implements driver.Driver.
func (r *Run) Suspend(context.Context) error {
	return agents.Refuse("%s is a workflow; suspend one of its agents", r.Name)
}

// Resume implements driver.Driver. It continues the run's agents, which is how a pair's reviewer is overruled.
func (r *Run) Resume(ctx context.Context) (err error) {
	for _, seat := range r.Team.State().Agents {
		if seat.Run == r.Name && seat.State == agents.Suspended {
			err = errors.Join(err, r.Team.Resume(ctx, seat.Name))
		}
	}
	return err
}

// Observe implements driver.Driver.
func (r *Run) Observe(_, _ time.Duration) {}

// Tree implements driver.Driver.
func (r *Run) Tree() proc.Tree {
	return r.host.Launch.Tree()
}

// Close implements driver.Driver. It cancels the run, and waits until its work is saved.
func (r *Run) Close() {
	r.cancel(ErrCancelled)
	<-r.done
}
