package flow

// A run has a record from before it joins its team. What becomes of the run then depends on how the server ends:
//
//	killed, or restarted   The next server calls Adopt. The run's agents have worked on meanwhile.
//	stopped, or rebooted   The run waits in its record, until continue calls Revive.
//	down                   The record goes with the team's folder.

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/journal"
	"ggboss/agents/team"
	"ggboss/config"
)

// Engine runs a team's workflows.
type Engine struct {
	Team *team.Team
	// Kinds makes a blank workflow of each kind, for a record to be read into.
	Kinds map[string]func() Workflow
	// Ended is told of a run's end, and may be told again after a crash.
	Ended func(*Run, Outcome)

	// runs has those in the team, by their id.
	runs sync.Map
}

// The steps that every run has.
const requestStep, workflowStep, cancelStep, endStep = "request", "workflow", "cancelled", "end"

// Start adds a run to the team, and returns while it goes on. script is nil unless the request is Scripted.
func (e *Engine) Start(request Request, workflow Workflow, env config.Environment, script *Script) (*Run, error) {
	e.prune()
	r, err := e.newRun(request, workflow, env, newRecord(e.Team.Place, request.ID))
	if err != nil {
		return nil, err
	}
	r.Script = script
	skips, err := r.knownAnswer()
	if err == nil && skips == consent.Yes {
		err = r.canSkip()
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(r.record.path) // of the same command, given to a server that died before the run had joined
	if err := errors.Join(r.record.Keep(workflowStep, workflow), r.record.Keep(requestStep, request)); err != nil {
		return nil, err
	}
	spec := agents.Spec{Kind: agents.RunKind, Record: r.ID, Dir: r.Dir, Yolo: skips == consent.Yes, StartedBy: r.Consent.Starter}
	if r.Repo.Dir != "" {
		spec.Base, _ = r.Repo.Resolve(r.ctx, "HEAD") // there may be no commit yet
	}
	r.Name = agents.Name(r.Kind)
	for n := 2; ; n++ {
		spec.Name = r.Name
		err := e.Team.Hitch(team.Hitch{Spec: spec, Env: env, Feed: r.Feed, Own: r.drive})
		if err == nil {
			return r, nil
		}
		if e.Team.State().Agent(r.Name) == nil {
			r.cancel(nil)
			return nil, err
		}
		r.Name = agents.Name(fmt.Sprintf("%s-%d", r.Kind, n))
	}
}

// reopen makes a run of its record.
func (e *Engine) reopen(spec agents.Spec, env config.Environment) (*Run, error) {
	kept, err := readRecord(e.Team.Place, spec.Record)
	if err != nil {
		return nil, err
	}
	var request Request
	if !kept.has(requestStep, &request) || e.Kinds[request.Kind] == nil {
		return nil, fmt.Errorf("%s has no request that this ggboss knows", kept.path)
	}
	workflow := e.Kinds[request.Kind]()
	if _, err := kept.Recall(workflowStep, workflow); err != nil {
		return nil, err
	}
	r, err := e.newRun(request, workflow, env, kept)
	if err == nil {
		r.Name, r.IsReplayed = spec.Name, true
	}
	return r, err
}

// Adopt gives a run that an earlier server had its driver again. One with no record is left as it is.
func (e *Engine) Adopt(h *team.Hitch) {
	if h.Record == "" {
		return
	}
	r, err := e.reopen(h.Spec, h.Env)
	if err != nil {
		e.Team.Log.Error("go on with a run", "run", h.Name, "error", err)
		return
	}
	r.awaitsCaller = r.Scripted
	h.Feed, h.Own = r.Feed, r.drive
}

// Stranded lists the unfinished runs of a team that has stopped, but for those that have come back since.
func (e *Engine) Stranded(logged agents.Team) (runs []*agents.Agent) {
	for _, was := range logged.Agents {
		isBack := func(now *agents.Agent) bool { return now.Record == was.Record }
		if !was.IsUnfinishedRun() || slices.ContainsFunc(e.Team.State().Agents, isBack) {
			continue
		}
		if kept, err := readRecord(e.Team.Place, was.Record); err != nil || !kept.has(endStep, new(Outcome)) {
			runs = append(runs, was)
		}
	}
	return runs
}

// Revive brings back the unfinished runs of a team that has stopped. With keepsPrompts, none of their agents skips any.
func (e *Engine) Revive(logged agents.Team, env config.Environment, keepsPrompts bool) (remarks []string) {
	for _, was := range e.Stranded(logged) {
		if err := e.revive(was, logged, env, keepsPrompts); err != nil {
			remarks = append(remarks, fmt.Sprintf("%s does not go on: %v. Its worktrees and branches are as they were.", was.Name, err))
		}
	}
	return remarks
}

func (e *Engine) revive(was *agents.Agent, logged agents.Team, env config.Environment, keepsPrompts bool) error {
	r, err := e.reopen(was.Spec, env)
	if err != nil {
		return err
	}
	spec := was.Spec
	if keepsPrompts {
		spec.Yolo = false
		if err := r.record.Keep(skippingStep, false); err != nil {
			return err
		}
	}
	r.seated.Lock()
	defer r.seated.Unlock()
	if err := e.Team.Hitch(team.Hitch{Spec: spec, Number: was.Number, Env: env, Feed: r.Feed, Own: r.drive}); err != nil {
		return err
	}
	for _, message := range was.Inbox {
		if !r.record.taken[message.ID] {
			_, err := e.Team.Send(r.Name, message)
			r.Warn(err)
		}
	}
	for _, seat := range logged.Agents {
		if seat.Run == r.Name && !seat.Headless && !seat.IsProgram() { // the run opens the others again
			r.Warn(r.reviveSeat(seat, spec.Yolo))
		}
	}
	return nil
}

// Rejoin is for a command that is given again after a crash. It returns the run that the command has
// started, with script as its caller once more, or else the outcome if the run is gone.
func (e *Engine) Rejoin(id agents.RunID, script *Script) (*Run, *Outcome) {
	if found, isThere := e.runs.Load(id); isThere {
		r := found.(*Run)
		select {
		case r.callers <- script:
		default:
		}
		return r, nil
	}
	if outcome, hasEnded := e.OutcomeOf(id); hasEnded {
		return nil, &outcome
	}
	return nil, nil
}

// OutcomeOf returns what a run has come to, for as long as its record is kept.
func (e *Engine) OutcomeOf(id agents.RunID) (outcome Outcome, hasEnded bool) {
	kept, err := readRecord(e.Team.Place, id)
	hasEnded = err == nil && kept.has(endStep, &outcome)
	return outcome, hasEnded
}

// prune deletes the records of runs that are neither in the team nor waiting for continue.
// A new one stays a while, since its command may yet ask for the outcome.
func (e *Engine) prune() {
	const grace = time.Minute
	folder := recordsOf(e.Team.Place)
	files, _ := os.ReadDir(folder) // it is not there before the first run
	earlier := sync.OnceValue(func() []*agents.Agent {
		logged, _ := journal.Previous(e.Team.Place.Log()) // continue could not read it either
		return logged.Agents
	})
	for _, file := range files {
		isIts := func(a *agents.Agent) bool { return string(a.Record) == strings.TrimSuffix(file.Name(), ".jsonl") }
		info, err := file.Info()
		if err != nil || time.Since(info.ModTime()) < grace || slices.ContainsFunc(e.Team.State().Agents, isIts) {
			continue
		}
		if !slices.ContainsFunc(earlier(), isIts) {
			_ = os.Remove(filepath.Join(folder, file.Name())) // the next run tries again
		}
	}
}

// Outcome is what a run has come to, in a form that can be kept.
type Outcome struct {
	// Summary and Value are the result as text and as JSON. There may be none.
	Summary string          `json:"summary,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Failure *agents.Failure `json:"failure,omitempty"`
	// Session is the id under which its work is kept, if it has any.
	Session string `json:"session,omitempty"`
	// IsCancelled is set when the failure is the user's own wish.
	IsCancelled bool `json:"cancelled,omitempty"`
}

func outcomeOf(result Result, err error) Outcome {
	o := Outcome{Failure: agents.FailureOf(err), IsCancelled: errors.Is(err, ErrCancelled)}
	if result != nil {
		o.Summary, o.Value = result.Text(), config.CompactJSON(result)
	}
	return o
}

// Unpack returns what the workflow returned.
func (o Outcome) Unpack() (Result, error) {
	if o.Value == nil {
		return nil, o.Failure.Err()
	}
	return keptResult{o.Summary, o.Value}, o.Failure.Err()
}

type keptResult struct {
	text  string
	value json.RawMessage
}

// Text implements Result.
func (k keptResult) Text() string { return k.text }

// MarshalJSON implements json.Marshaler.
func (k keptResult) MarshalJSON() ([]byte, error) { return k.value, nil }
