package pair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gang"
	"ggboss/vt"
)

// maxExchanges bounds one discussion, in remarks after the concern.
const maxExchanges = 6

// calls returns all of the coder's tool calls so far.
func (p *pair) calls() []agents.Tool {
	coder := p.run.Team.State().Agent(p.coder.Name)
	if coder != nil && coder.Last != p.seen {
		p.earlier, p.seen = append(p.earlier, coder.Last.Tools...), coder.Last
	}
	if coder == nil || coder.Turn == nil {
		return p.earlier
	}
	return slices.Concat(p.earlier, coder.Turn.Tools)
}

// awaitCoder returns when the coder has finished. After an interrupt of the user's own, it waits for their next turn with it.
func (p *pair) awaitCoder(ctx context.Context) error {
	unverified := func(m agents.Message) bool { return m.Receipt == agents.Unverified }
	coder, err := p.run.Team.AwaitAgent(ctx, p.coder.Name, func(a *agents.Agent) bool {
		rests := a.Settled() && a.Queued() == 0
		return a.State.Ended() || rests && (a.Last != nil && a.Last.Outcome != agents.Interrupted || slices.ContainsFunc(a.Inbox, unverified))
	})
	switch {
	case err != nil:
		return err
	case coder.State.Ended():
		return fmt.Errorf("the coder has ended: %s", coder.Detail)
	case slices.ContainsFunc(coder.Inbox, unverified):
		return agents.Doubt("the coder has not confirmed its instructions; look at the pane %s", coder.Name)
	case coder.Last.Outcome == agents.Errored:
		return fmt.Errorf("the coder's turn failed: %s", coder.Last.Error)
	}
	return nil
}

// watch reviews at each interval in which the coder has done something, until it has finished.
func (p *pair) watch(ctx context.Context) error {
	for reviewed := p.activity(ctx); ; {
		p.phase("coding")
		coding, cancel := context.WithCancel(ctx)
		finished := make(chan error, 1)
		go func() {
			finished <- p.awaitCoder(coding)
			cancel()
		}()
		concern := p.awaitConcern(coding, &reviewed)
		if cancel(); concern == nil {
			return <-finished
		}
		if err := <-finished; err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		if err := p.intervene(ctx, *concern); err != nil {
			return err
		}
	}
}

// activity changes whenever the coder has called a tool or a file has changed.
func (p *pair) activity(ctx context.Context) string {
	now, _ := p.snapshots.Take(ctx) // the review itself reports a failure
	calls := p.calls()
	return fmt.Sprint(now, len(calls), calls[max(len(calls)-1, 0):])
}

func (p *pair) awaitConcern(ctx context.Context, reviewed *string) *review {
	for {
		select {
		case <-time.After(p.Interval):
		case <-ctx.Done():
			return nil
		}
		activity := p.activity(ctx)
		if activity == *reviewed || p.summary.InterventionCount >= p.MaxInterventions || ctx.Err() != nil {
			continue
		}
		*reviewed = activity
		p.phase("coding, and reviewing")
		verdict, err := p.review(ctx, watchPrompt, readReview)
		switch {
		case err == nil && verdict.verdict == Pause:
			return &verdict
		case err == nil:
			p.run.Note("Reviewed: no concern.")
		case ctx.Err() == nil:
			p.run.Warn(fmt.Errorf("a review failed, and the coder goes on: %w", err))
		}
		p.phase("coding")
	}
}

func (p *pair) review(ctx context.Context, prompt string, read func(string) (review, error), more ...remark) (review, error) {
	dossier, err := p.dossier(ctx)
	if err != nil {
		return review{}, err
	}
	if len(more) > 0 {
		dossier += "\n\n# The discussion\n" + retell(more)
	}
	ctx, cancel := flow.Within(ctx, p.ReviewTimeout)
	defer cancel()
	verdict, err := flow.Judge(ctx, p.reviewer, prompt+dossier, agents.Job{Dir: p.dir}, read)
	if err == nil && verdict.verdict != Pause { // a concern is logged once the coder has stopped
		p.log(gang.Record{Type: "reviewer_verdict", Agent: "reviewer", Text: verdict.text})
	}
	return verdict, err
}

// intervene stops the coder for a discussion. Whatever happens, it is not left stopped.
func (p *pair) intervene(ctx context.Context, concern review) error {
	t, name, began := p.run.Team, p.coder.Name, time.Now()
	p.passWords(func() { p.paused = true })
	defer p.passWords(func() { p.paused = false })
	if err := t.Suspend(ctx, name); err != nil {
		p.run.Warn(fmt.Errorf("the coder could not be paused: %w", err))
		return context.Cause(ctx)
	}
	took := time.Since(began)
	resume := sync.OnceFunc(func() {
		if coder := t.State().Agent(name); coder != nil && coder.State == agents.Suspended {
			p.run.Warn(t.Resume(context.WithoutCancel(ctx), name))
		}
	})
	defer resume()
	p.run.Note("The coder's whole process tree stopped in %d ms. Add a word below, or /overrule.", took.Milliseconds())
	talking, overrule := context.WithCancelCause(ctx)
	defer overrule(nil)
	go func() {
		_, _ = t.AwaitAgent(talking, name, func(a *agents.Agent) bool { return a.State != agents.Suspended })
		overrule(errOverruled)
	}()
	instruction, err := p.discuss(talking, concern)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if instruction == "" {
		if !errors.Is(err, errOverruled) {
			p.run.Warn(err)
		}
		resume()
		p.run.Note("The coder continues where it stood.")
		return nil
	}
	// Queued first, so that nothing else takes the idle that the interrupt brings.
	if err := p.instruct(instruction, agents.Ahead); err != nil {
		return err
	}
	p.summary.RoundCount++
	stopped := t.State().Agent(name)
	if resume(); stopped.Turn != nil {
		_, err = t.InterruptTurn(ctx, stopped)
		p.run.Warn(err)
	}
	return nil
}

var errOverruled = errors.New("overruled by the user")

// discuss returns what the coder is to be told, or "" if it is to go on as it was.
func (p *pair) discuss(ctx context.Context, concern review) (instruction string, err error) {
	p.summary.InterventionCount++
	p.phase("paused, discussing")
	var remarks []remark
	heard, resolution := len(p.userWords(0)), ""
	say := func(who string, tone feed.Tone, text string) {
		words := p.userWords(heard)
		remarks, heard = append(append(remarks, words...), remark{who, text}), heard+len(words)
		p.run.Box(who, tone, text)
		p.log(gang.Record{Type: "conversation_turn", Agent: who, Text: text})
	}
	defer func() {
		if err != nil {
			resolution = "not settled: " + cmp.Or(context.Cause(ctx), err).Error()
			err = cmp.Or(context.Cause(ctx), err)
		}
		p.summary.Disagreements = append(p.summary.Disagreements, Disagreement{cmp.Or(concern.concern, concern.words()), resolution})
	}()
	say("reviewer", feed.Reviewer, concern.words())
	last := concern
	for exchanges := 0; exchanges < maxExchanges && last.verdict == Pause || exchanges == 0; exchanges += 2 {
		answer, err := p.speakForCoder(ctx, append(remarks, p.userWords(heard)...))
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		} else if err != nil {
			p.run.Warn(fmt.Errorf("the coder could not answer, so it gets the concern as it is: %w", err))
			break
		}
		say("coder", feed.Coder, answer)
		if last, err = p.review(ctx, rejoinderPrompt, readReview, remarks...); err != nil {
			return "", fmt.Errorf("the reviewer has failed: %w", err)
		}
		if last.verdict != Pause && last.verdict != Agreed && last.direction+last.suggestion == "" {
			say("reviewer", feed.Reviewer, "I withdraw the concern.")
			resolution = "withdrawn, after the coder said: " + answer
			return "", nil
		}
		if last.verdict == Agreed && last.direction == "" {
			last.direction = answer
		}
		say("reviewer", feed.Reviewer, last.words())
	}
	resolution = last.words()
	heading := "You and your reviewer have agreed on this"
	if last.verdict == Pause {
		heading, resolution = "You and your reviewer have not agreed, and its last word stands", "no agreement; the reviewer's word stood: "+resolution
	}
	p.summary.MajorDecisions = append(p.summary.MajorDecisions, vt.Plain(last.words()))
	p.run.Box("direction", feed.Good, last.words())
	p.passWords(func() { p.passed = max(p.passed, heard) }) // the instruction retells them
	return fmt.Sprintf("Your work was paused for a review, in which a copy of you took part:\n%s\n%s:\n%s\n\nGo on with the task accordingly.", retell(remarks), heading, last.words()), nil
}

// speakForCoder asks a read-only fork of the coder's conversation. A CLI that cannot fork is shown the dossier instead.
func (p *pair) speakForCoder(ctx context.Context, remarks []remark) (answer string, err error) {
	if p.voice == nil {
		if p.voice, err = p.run.Seat("voice", p.Coder, false); err != nil {
			return "", err
		}
	}
	ctx, cancel := flow.Within(ctx, p.ReviewTimeout)
	defer cancel()
	discussion := "\n\n# The discussion\n" + retell(remarks)
	coder := p.run.Team.State().Agent(p.coder.Name)
	if c, err := p.run.Team.Collars.Get(p.Coder.Collar); err == nil && len(c.Exec.Fork) > 0 && coder != nil && coder.Conversation.ID != "" {
		if answer, err = p.voice.Ask(ctx, coderPrompt+discussion, agents.Job{Dir: p.dir, Fork: coder.Conversation}); err == nil || ctx.Err() != nil {
			return answer, err
		}
		p.run.Warn(fmt.Errorf("the coder's conversation could not be forked, so it answers from the diff: %w", err))
	}
	dossier, err := p.dossier(ctx)
	if err != nil {
		return "", err
	}
	return p.voice.Ask(ctx, coderPrompt+dossier+discussion, agents.Job{Dir: p.dir})
}
