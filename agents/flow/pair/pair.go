// Package pair has one agent code in a live pane while another reviews, and
// suspends the coder for as long as the two disagree.
package pair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gang"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt"
)

// Options is one pairing.
type Options struct {
	Task             string
	Coder, Reviewer  collar.Choice
	Interval         time.Duration
	MaxInterventions int
	// Timeout is for the whole run, and ReviewTimeout for each answer in it.
	Timeout, ReviewTimeout, Heartbeat time.Duration
	Worktree                          bool
}

// Disagreement is a concern, and what became of it.
type Disagreement struct {
	Topic      string `json:"topic"`
	Resolution string `json:"resolution"`
}

// Summary is the result.
type Summary struct {
	ID                string         `json:"id"`
	Task              string         `json:"task"`
	Coder             string         `json:"coder"`
	Reviewer          string         `json:"reviewer"`
	FinalVerdict      Verdict        `json:"finalVerdict"`
	InterventionCount int            `json:"interventionCount"`
	RoundCount        int            `json:"roundCount"`
	WhatAttempted     string         `json:"whatAttempted"`
	WhatChanged       []string       `json:"whatChanged"`
	MajorDecisions    []string       `json:"majorDecisions"`
	Disagreements     []Disagreement `json:"disagreements"`
	FollowUpItems     []string       `json:"followUpItems"`
	Branch            string         `json:"branch,omitempty"`
	Base              string         `json:"base,omitempty"`
	DurationMs        int64          `json:"durationMs"`
	// Evidence is the newest verdict on the work.
	Evidence evidence.Verdict `json:"evidence,omitzero"`
}

// Text implements flow.Result.
func (s Summary) Text() string {
	var settled []string
	for _, d := range s.Disagreements {
		settled = append(settled, vt.Plain(agents.Clip(d.Topic, 200)+" → "+agents.Clip(d.Resolution, 200)))
	}
	text := fmt.Sprintf("%s. Rounds: %d. Interventions: %d. Session %s.", s.FinalVerdict, s.RoundCount, s.InterventionCount, s.ID)
	if s.Branch != "" {
		text += fmt.Sprintf(" The work is on the branch %s. To merge it, run: ggboss run apply %s", s.Branch, s.ID)
	}
	if s.Evidence.Finding != "" {
		text += "\n\n" + s.Evidence.Text()
	}
	return strings.TrimSpace(text+"\n\n"+s.WhatAttempted) + flow.Bullets("Changed", s.WhatChanged) + flow.Bullets("Decisions", s.MajorDecisions) +
		flow.Bullets("Disagreements", settled) + flow.Bullets("Follow-ups", s.FollowUpItems)
}

type pair struct {
	Options
	run             *flow.Run
	session         *gang.Session
	coder, reviewer *flow.Seat
	// voice speaks for the coder while that is stopped, from a fork of its conversation.
	voice *flow.Seat
	dir   string
	// tree is nil when the coder works in the user's checkout.
	tree      *worktree.Tree
	snapshots git.Snapshots
	base      git.Snapshot
	summary   Summary
	checker   *flow.Checker
	// checked is the folder's tree when its checks last held, and followUps how often they have sent the coder back.
	checked   string
	followUps int
	// earlier has the tool calls of the turns that have ended, up to seen.
	earlier []agents.Tool
	seen    *agents.Turn

	mu    sync.Mutex
	words []remark
	// passed is how many of the words the coder has had. None is passed on while paused is set.
	passed int
	paused bool
}

// Commands are those of the run's pane.
func Commands() []feed.Command {
	return []feed.Command{{Name: "overrule", Help: "End the discussion, and let the coder go on as it was."}}
}

// Run is the workflow.
func (o Options) Run(ctx context.Context, r *flow.Run) (flow.Result, error) {
	var err error
	if o.Task == "" {
		if o.Task, err = r.AskText(ctx, "What is the task? /cancel leaves."); err != nil || o.Task == "" {
			return nil, cmp.Or(context.Cause(ctx), agents.Refuse("no task was given"))
		}
	}
	began := time.Now()
	p := &pair{Options: o, run: r, dir: r.Dir}
	if p.session, err = r.Begin(gang.Metadata{Kind: gang.PairKind, Reviewer: o.Reviewer.Collar, Models: map[string]string{"coder": o.Coder.String(), "reviewer": o.Reviewer.String()}}); err != nil {
		return nil, err
	}
	defer p.session.Close()
	r.Log = p.log
	p.summary = Summary{
		ID: p.session.ID, Task: o.Task, Coder: o.Coder.String(), Reviewer: o.Reviewer.String(),
		WhatChanged: []string{}, MajorDecisions: []string{}, Disagreements: []Disagreement{}, FollowUpItems: []string{},
	}
	p.log(gang.Record{Type: gang.UserRecord, Text: o.Task})
	release, err := r.UseWorktrees(p.session.ID)
	if err != nil {
		return nil, err
	}
	defer release()
	end, err := p.settle(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.takeBase(ctx); err != nil {
		if p.tree != nil {
			r.Remove(ctx, p.tree)
		}
		return nil, err
	}

	limited, cancel := flow.Within(ctx, o.Timeout)
	defer cancel()
	r.Heartbeat(limited, o.Heartbeat)
	if err = p.work(limited); limited.Err() != nil {
		err = context.Cause(limited)
	}
	err = errors.Join(err, p.close(context.WithoutCancel(ctx), err))
	end()
	p.summary.DurationMs = time.Since(began).Milliseconds()
	p.log(gang.Record{Type: gang.OrchestratorRecord, Payload: &gang.Synthesis{Intent: "code", BestAnswer: p.summary.Text() + r.Afterword()}, Detail: config.CompactJSON(p.summary)})
	return p.summary, err
}

// settle gives the coder its folder, with the user's uncommitted work saved. end is for when the coder has stopped.
func (p *pair) settle(ctx context.Context) (end func(), err error) {
	r := p.run
	p.snapshots = git.Snapshots{Repo: r.Repo, Store: r.Team.Place.Path("snapshots")}
	if !p.Worktree {
		return r.WorkInCheckout(ctx)
	}
	if p.tree, err = r.Worktree(ctx, worktree.Plan{Name: "coder", Branch: "agents/pair/" + flow.Stamp()}); err != nil {
		return nil, err
	}
	p.summary.Branch, p.summary.Base = p.tree.Branch, p.tree.Base
	p.dir, p.snapshots.Repo = p.tree.Inside(r.Dir), p.tree.Git()
	return r.WorkBesideCheckout(ctx), nil
}

func (p *pair) log(record gang.Record) {
	record.Turn = 1
	p.run.Warn(p.session.Append(record))
}

func (p *pair) phase(word string) {
	p.run.Phase("%s · round %d · pauses %d of %d", word, p.summary.RoundCount, p.summary.InterventionCount, p.MaxInterventions)
}

// close gives the verdict of a run that was cut short, stops the coder's turn and lists what has changed.
// It fails if the worktree's branch has not got the work.
func (p *pair) close(ctx context.Context, err error) error {
	switch {
	case err == nil || p.summary.FinalVerdict == Pause:
	case errors.Is(err, flow.ErrTimeout):
		p.summary.FinalVerdict = TimedOut
	case errors.Is(err, errUnverified):
		p.summary.FinalVerdict = Unverified
	case errors.Is(err, flow.ErrUnreadable):
		p.summary.FinalVerdict = Unreadable
	case errors.Is(err, flow.ErrCancelled) || errors.Is(err, context.Canceled):
		p.summary.FinalVerdict = Cancelled
	default:
		p.summary.FinalVerdict = Failed
	}
	if p.coder != nil {
		p.log(gang.Record{Type: gang.AgentEndRecord, Agent: p.Coder.Collar, Status: flow.Status(err)})
		_, _ = p.run.Team.Interrupt(ctx, p.coder.Name) // nobody reviews it from here on; one that has ended needs none
	}
	if p.tree != nil {
		return p.commit(ctx)
	}
	now, err := p.snapshots.Take(ctx)
	var change git.Change
	if err == nil {
		change, err = p.snapshots.Between(ctx, p.base, now)
	}
	p.summary.WhatChanged = git.Paths(change.Files)
	p.run.Warn(err)
	return nil
}

func (p *pair) commit(ctx context.Context) error {
	work, err := p.commitWork(ctx)
	if err != nil {
		return err
	}
	files, err := p.run.Repo.Changed(ctx, p.tree.Base, work.Commit)
	p.summary.WhatChanged = git.Paths(files)
	return cmp.Or(err, work.Unresolved())
}

func (p *pair) work(ctx context.Context) (err error) {
	r := p.run
	if p.coder, err = r.LiveSeat("coder", p.Coder, true, p.dir); err != nil {
		return err
	}
	if p.reviewer, err = r.Seat("reviewer", p.Reviewer, false); err != nil {
		return err
	}
	r.Box("task", feed.Plain, p.Task)
	r.Listen(ctx, func(line flow.Line) { p.hear(ctx, line) })
	for instruction := p.Task; ; {
		p.summary.RoundCount++
		if err := p.instruct(instruction, agents.Normal); err != nil {
			return err
		}
		if err := p.watch(ctx); err != nil {
			return err
		}
		if instruction, err = p.conclude(ctx); err != nil || instruction == "" {
			return err
		}
	}
}

// conclude has finished work checked and reviewed. It returns what the coder is to do next, or "" if the work is approved.
func (p *pair) conclude(ctx context.Context) (instruction string, err error) {
	if instruction, err = p.check(ctx); err != nil || instruction != "" {
		return instruction, err
	}
	p.phase("final review")
	verdict, err := p.review(ctx, finalPrompt+"\n\n# The checks\n\n"+p.summary.Evidence.Text(), readFinalReview)
	if err != nil {
		return "", fmt.Errorf("the work is not approved, since there is no final review: %w", err)
	}
	if verdict.verdict == Pause || verdict.verdict == Agreed {
		if p.summary.InterventionCount >= p.MaxInterventions {
			p.summary.FinalVerdict, p.summary.FollowUpItems = Pause, []string{verdict.words()}
			return "", errors.New("the work is not approved: the reviewer still objects, and no interventions are left")
		}
		if instruction, err = p.discuss(ctx, verdict); err != nil {
			return "", fmt.Errorf("the work is not approved, since the discussion broke off: %w", err)
		} else if instruction != "" {
			return instruction, nil
		}
	}
	if instruction, err = p.check(ctx); err != nil || instruction != "" { // the files may have changed meanwhile
		return instruction, err
	}
	p.summary.FinalVerdict, p.summary.WhatAttempted = Complete, verdict.summary
	p.summary.MajorDecisions, p.summary.FollowUpItems = append(p.summary.MajorDecisions, items(verdict.decisions)...), items(verdict.followUps)
	return "", nil
}

func (p *pair) instruct(text string, priority agents.Priority) error {
	_, err := p.run.Team.Send(p.coder.Name, agents.Message{From: p.run.Sender(), Text: text, Priority: priority})
	return err
}

// hear takes the user's words. The reviewer gets them with its next prompt.
func (p *pair) hear(ctx context.Context, line flow.Line) {
	switch {
	case line.ByAgent:
	case strings.TrimSpace(line.Text) == "/overrule":
		p.run.Warn(p.run.Resume(ctx))
	default:
		p.passWords(func() { p.words = append(p.words, remark{"The user", line.Text}) })
	}
}

// passWords makes a change, and then gives the coder the user's words that it has not had.
// They wait out a pause, since they would otherwise get ahead of its outcome.
func (p *pair) passWords(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for change(); !p.paused && p.passed < len(p.words); p.passed++ {
		_, err := p.run.Team.Send(p.coder.Name, agents.Message{From: agents.Sender{Name: "user", Origin: agents.FromUser}, Text: p.words[p.passed].text, Now: true})
		p.run.Warn(err)
	}
}

func (p *pair) userWords(from int) []remark {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.words[from:])
}
