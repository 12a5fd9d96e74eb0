package pair

// A pair moves from stage to stage, and each move is a step:
//
//	instructing  → watching     The coder is told what to do.
//	watching     → reviewing    It has done something in an interval.
//	             → checking     It has finished.
//	reviewing    → pausing      The reviewer objects.
//	             → watching
//	pausing      → redirecting  The coder is stopped, and the discussion has led to an instruction.
//	             → watching
//	redirecting  → watching     Its turn is interrupted for that instruction.
//	checking     → instructing  The project's checks fail.
//	             → concluding
//	concluding   → instructing  The final review objects.
//	             → approving
//	approving    → instructing  The files have changed meanwhile, and fail.
//	             → approved

import (
	"context"
	"errors"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/git"
)

type stage string

const (
	instructing stage = "instructing"
	watching    stage = "watching"
	reviewing   stage = "reviewing"
	pausing     stage = "pausing"
	redirecting stage = "redirecting"
	checking    stage = "checking"
	concluding  stage = "concluding"
	approving   stage = "approving"
	approved    stage = "approved"
)

// standing is all that one move leaves for the next.
type standing struct {
	Stage   stage
	Summary Summary
	// Instruction is the latest for the coder.
	Instruction string
	// Reviewed is the coder's activity at the last review.
	Reviewed string
	// Concern is the review that is acted on next, and Heard how many words the user had added by then.
	Concern review
	Heard   int
	// Checked is the folder when its checks last held, and FollowUps how often they have sent the coder back.
	Checked   git.Snapshot
	FollowUps int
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
	showing, stopShowing := context.WithCancel(ctx)
	defer stopShowing()
	coder := p.coder.Name
	r.Team.Go("showing a pair's coder", func(context.Context) { p.showCoder(showing, coder) })
	p.listen(ctx)
	p.Stage, p.Instruction = instructing, p.Task
	for n := 1; p.Stage != approved && err == nil; n++ {
		p.move = fmt.Sprint("move-", n)
		p.standing, err = flow.Step(ctx, r, p.move, func() (_ standing, err error) {
			p.passWords(func() { p.paused = p.Stage == pausing || p.Stage == redirecting || p.Stage == instructing })
			p.Stage, err = p.makeMove(ctx)
			return p.standing, err
		})
	}
	return err
}

func (p *pair) makeMove(ctx context.Context) (stage, error) {
	switch p.Stage {
	case instructing:
		p.Reviewed = p.activity(ctx)
		return watching, p.instruct(agents.Normal)
	case watching:
		return p.watch(ctx)
	case reviewing:
		return p.look(ctx)
	case pausing:
		return p.pause(ctx)
	case redirecting:
		return p.redirect(ctx)
	case checking:
		return p.checkThen(ctx, concluding)
	case concluding:
		return p.conclude(ctx)
	default:
		return p.approve(ctx)
	}
}

func (p *pair) instruct(priority agents.Priority) error {
	p.Summary.RoundCount++
	return p.run.Tell(p.move, p.coder, agents.Message{From: p.run.Sender(), Text: p.Instruction, Priority: priority})
}

// checkThen goes on to a stage if the work holds.
func (p *pair) checkThen(ctx context.Context, next stage) (stage, error) {
	instruction, err := p.check(ctx)
	if instruction == "" {
		return next, err
	}
	p.Instruction = instruction
	return instructing, nil
}

// conclude has finished work reviewed.
func (p *pair) conclude(ctx context.Context) (_ stage, err error) {
	p.phase("final review")
	p.Concern, err = p.review(ctx, "final", finalPrompt+"\n\n# The checks\n\n"+p.Summary.Evidence.Text(), readFinalReview)
	switch {
	case err != nil:
		return concluding, fmt.Errorf("the work is not approved, since there is no final review: %w", err)
	case p.Concern.Verdict != Pause && p.Concern.Verdict != Agreed:
		return approving, nil
	case p.Summary.InterventionCount >= p.MaxInterventions:
		p.Summary.FinalVerdict, p.Summary.FollowUpItems = Pause, []string{p.Concern.words()}
		return concluding, errors.New("the work is not approved: the reviewer still objects, and no interventions are left")
	}
	p.Heard = len(p.userWords(0))
	instruction, err := p.discuss(ctx, p.Concern)
	if err != nil {
		return concluding, fmt.Errorf("the work is not approved, since the discussion broke off: %w", err)
	}
	if instruction == "" {
		return approving, nil
	}
	p.Instruction = instruction
	return instructing, nil
}

func (p *pair) approve(ctx context.Context) (stage, error) {
	next, err := p.checkThen(ctx, approved)
	if next == approved && err == nil {
		s := &p.Summary
		s.FinalVerdict, s.WhatAttempted, s.FollowUpItems = Complete, p.Concern.Summary, items(p.Concern.FollowUps)
		s.MajorDecisions = append(s.MajorDecisions, items(p.Concern.Decisions)...)
	}
	return next, err
}
