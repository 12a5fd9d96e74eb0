// Package flow is the engine under the workflows. A Run is a member of the team that opens Seats,
// asks the user and keeps its finished steps. The workflows themselves are plain functions.
package flow

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/agents/team"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// Result is what a workflow comes to. It is also encoded as JSON.
type Result interface{ Text() string }

// Workflow is one kind of run, with its options. It is kept as JSON, and may hold no key.
type Workflow interface {
	// Run may return a result together with an error.
	Run(ctx context.Context, r *Run) (Result, error)
}

// Request is where a run takes place, and who has asked for it.
type Request struct {
	ID agents.RunID
	// Kind is also the run's name, with a number if that is taken.
	Kind string
	Dir  string
	// Commands are the slash commands that the workflow reads, and Hint says what else may be typed.
	Commands []feed.Command
	Hint     string
	// Scripted is set when a caller with no terminal waits for the result.
	Scripted bool
	// ByAgent is set when an agent has started the run. Its script then answers no question.
	ByAgent bool
	// Hops counts the messages between agents that have led to it.
	Hops    int
	Consent Consent
}

// Script is a caller with no terminal.
type Script struct {
	// Progress takes lines for standard error, and Answer those for standard output.
	Progress, Answer func(text string)
	// ReadLine returns the next line of standard input, or io.EOF.
	ReadLine func(ctx context.Context) (string, error)
}

// Run is one workflow under way.
type Run struct {
	Request
	Name agents.Name
	Team *team.Team
	Feed *feed.Feed
	Env  config.Environment
	// ChecksOnly names the variables of Env that no agent gets.
	ChecksOnly []string
	// Script is set while a caller with no terminal stands in for the user.
	Script *Script
	// Repo is the user's checkout, for reading. Outside git its Dir is "", and Repository is nil.
	Repo       git.Repo
	Repository *worktree.Repository
	// Log, if the workflow has set it, adds a record to its session.
	Log func(gitgang.Record)
	// IsReplayed is set if an earlier server has had the run.
	IsReplayed bool

	engine   *Engine
	workflow Workflow
	record   *record
	host     driver.Host
	ctx      context.Context
	cancel   context.CancelCauseFunc
	done     chan struct{}
	outcome  Outcome
	// seated is held while the seats of a revived run come back.
	seated sync.Mutex
	// awaitsCaller is set if its script is to come back through callers.
	awaitsCaller bool
	callers      chan *Script
	unwatched    atomic.Bool
	input        chan agents.Message
	lines        scriptLines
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
	// isInherited is set while the question is one that an earlier server asked, and the replay has yet to come to.
	isInherited bool
	chosen      chan struct{}
	seats       []agents.Name
	afterword   afterword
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

func (e *Engine) newRun(request Request, workflow Workflow, env config.Environment, kept *record) (r *Run, err error) {
	const waitingInput = 256
	ctx := e.Team.Context()
	env = e.Team.ForChecks(env)
	r = &Run{
		Request: request, Team: e.Team, Feed: feed.New(nil), Env: env, Repo: Locate(ctx, request.Dir, env),
		engine: e, workflow: workflow, record: kept, repository: consent.Of(ctx, request.Dir, env), lines: scriptLines{used: kept.read},
		done: make(chan struct{}), callers: make(chan *Script, 1), input: make(chan agents.Message, waitingInput), chosen: make(chan struct{}, 1),
	}
	r.Feed.Commands = slices.Concat(r.Commands, []feed.Command{{Name: "cancel", Help: "End this run. Its work is kept."}})
	r.Feed.Hint = r.Hint
	kept.has(afterwordStep, &r.afterword)
	if r.Repo.Dir != "" {
		if r.Repository, err = worktree.Open(ctx, r.Dir, r.Team.Place.Home, env); err != nil {
			return nil, err
		}
		r.Repo = r.Repository.Checkout()
	}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	return r, nil
}

// drive is called by the team, once the run is in it.
func (r *Run) drive(host driver.Host) driver.Driver {
	r.host = host
	r.inherit(r.Team.State().Agent(r.Name))
	r.engine.runs.Store(r.ID, r)
	r.Team.Go("the run "+string(r.Name), func(context.Context) { r.run() })
	return r
}

func (r *Run) run() {
	r.outcome = outcomeOf(nil, errors.New("a fault in ggboss ended the run; its work is kept; see debug.log"))
	defer r.finish()
	select {
	case <-r.host.CaughtUp:
	case <-r.ctx.Done():
	}
	var ended Outcome
	if r.record.has(endStep, &ended) {
		r.outcome = ended
		return
	}
	if r.record.has(cancelStep, new(bool)) {
		r.cancel(ErrCancelled)
	}
	r.awaitCompany()
	result, err := r.play()
	if cause := context.Cause(r.ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	if err != nil && r.IsSuspended() {
		err = errors.New("the team has been stopped; unless that was by ggboss down alone, ggboss continue goes on with the run")
	}
	r.outcome = outcomeOf(r.annotate(result), r.withDenials(err))
	r.outcome.Session = r.worktreesID
}

// awaitCompany waits for a replayed run's seats and its script. With no script by then, it goes on as if it were detached.
func (r *Run) awaitCompany() {
	const patience = 10 * time.Second
	r.seated.Lock()
	defer r.seated.Unlock()
	if !r.awaitsCaller || r.record.has(unwatchedStep, new(bool)) {
		return
	}
	select {
	case r.Script = <-r.callers:
	case <-time.After(patience):
	case <-r.ctx.Done():
	}
}

func (r *Run) play() (Result, error) {
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	if r.IsReplayed {
		r.Note("The run goes on from where it was.")
	} else {
		r.Phase("starting")
	}
	if err := r.settleSkipping(r.ctx); err != nil {
		return nil, err
	}
	return r.workflow.Run(r.ctx, r)
}

func (r *Run) finish() {
	defer close(r.done)
	r.cancel(nil)
	r.restSeats()
	if r.IsSuspended() {
		return
	}
	if !r.record.has(endStep, new(Outcome)) {
		r.Warn(r.record.Keep(endStep, r.outcome))
	}
	ending, reading := r.conclusion()
	if self := r.Team.State().Agent(r.Name); self == nil || self.State.Ended() {
		return
	}
	r.engine.Ended(r, r.outcome)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.question = nil
	r.beginTurn()
	r.host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending})
	r.host.Report(agents.Event{Type: agents.StateChanged, Reading: &reading})
}

// conclusion shows the outcome in the run's pane, and returns it as the team is to hear of it.
func (r *Run) conclusion() (agents.Ending, agents.Reading) {
	ending := agents.Ending{Outcome: agents.Completed, Reply: r.outcome.Summary, Session: r.outcome.Session}
	reading := agents.Reading{State: agents.Exited, Witness: agents.ByWorkflow, Evidence: "it has ended", Detail: "finished"}
	failure, tone := r.outcome.Failure, feed.Good
	if failure != nil {
		tone = feed.Warning
	}
	if r.outcome.Value != nil {
		r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "summary", Tone: tone, Text: ending.Reply})
	}
	if failure == nil {
		return ending, reading
	}
	r.Feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: failure.Text})
	ending.Outcome, ending.Error, reading.Detail = agents.Errored, failure.Text, vt.Plain(failure.Text)
	if !r.outcome.IsCancelled {
		reading.State = agents.Failed
	}
	return ending, reading
}

// IsSuspended reports whether the team is being stopped. The run then only puts its work away, and waits for continue.
func (r *Run) IsSuspended() bool { return r.Team.Context().Err() != nil }

// stop cancels the run, so that no later server goes on with it.
func (r *Run) stop() {
	if r.ctx.Err() == nil {
		r.Warn(r.record.Keep(cancelStep, true))
	}
	r.cancel(ErrCancelled)
}

const unwatchedStep = "unwatched"

// Unwatch is for when the script has left, and the run goes on without it.
func (r *Run) Unwatch() {
	r.unwatched.Store(true)
	r.Warn(r.record.Keep(unwatchedStep, true))
}

// Outcome waits for the end.
func (r *Run) Outcome() (Result, error) {
	<-r.done
	return r.outcome.Unpack()
}
