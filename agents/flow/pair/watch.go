package pair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
)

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

// whileCoding returns a context that ends when the coder has finished. over ends it too, and says how the coder stands.
func (p *pair) whileCoding(ctx context.Context) (coding context.Context, over func() (hasFinished bool, err error)) {
	coding, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		ended <- p.awaitCoder(coding)
		cancel()
	}()
	return coding, func() (bool, error) {
		cancel()
		err := <-ended
		if errors.Is(err, context.Canceled) {
			return false, context.Cause(ctx)
		}
		return err == nil, err
	}
}

// watch waits until the coder has finished, or has done something in an interval.
func (p *pair) watch(ctx context.Context) (stage, error) {
	p.phase("coding")
	if err := p.remind(); err != nil {
		return watching, err
	}
	coding, over := p.whileCoding(ctx)
	p.awaitActivity(coding)
	if hasFinished, err := over(); hasFinished || err != nil {
		return checking, err
	}
	return reviewing, nil
}

// remind is for a coder that has come back after a reboot, and has nothing to do.
func (p *pair) remind() error {
	coder := p.run.Team.State().Agent(p.coder.Name)
	if coder == nil || coder.Last != nil || coder.Turn != nil || len(coder.Inbox) > 0 {
		return nil
	}
	text := "You were cut off. Look at what is already done, and go on with this:\n\n" + p.Instruction
	return p.run.Tell(p.move+"/reminder", p.coder, agents.Message{From: p.run.Sender(), Text: text})
}

// activity changes whenever the coder has called a tool or a file has changed.
func (p *pair) activity(ctx context.Context) string {
	now, _ := p.snapshots.Take(ctx) // the review itself reports a failure
	calls := p.calls()
	return agents.IDOf(now, len(calls), calls[max(len(calls)-1, 0):])
}

func (p *pair) awaitActivity(ctx context.Context) {
	for {
		select {
		case <-time.After(p.Interval):
		case <-ctx.Done():
			return
		}
		if activity := p.activity(ctx); activity != p.Reviewed && p.Summary.InterventionCount < p.MaxInterventions {
			p.Reviewed = activity
			return
		}
	}
}

// look reviews the work while it goes on.
func (p *pair) look(ctx context.Context) (stage, error) {
	p.phase("coding, and reviewing")
	coding, over := p.whileCoding(ctx)
	verdict, failure := p.review(coding, "review", watchPrompt, readReview)
	wasCut := coding.Err() != nil
	if _, err := over(); err != nil {
		return reviewing, err
	}
	switch {
	case failure == nil && verdict.Verdict == Pause:
		p.passWords(func() { p.paused, p.Heard = true, len(p.words) })
		p.Concern = verdict
		return pausing, nil
	case failure == nil:
		p.run.Note("Reviewed: no concern.")
		if _, remarks, _ := strings.Cut(strings.TrimSpace(verdict.Text), "\n"); remarks != "" {
			p.run.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "reviewer", Tone: feed.Reviewer, Text: verdict.Text})
		}
	case !wasCut:
		p.run.Warn(fmt.Errorf("a review failed, and the coder goes on: %w", failure))
	}
	return watching, nil //nolint:nilerr // a review that fails or is cut short does not stop the coder
}

func (p *pair) review(ctx context.Context, step, prompt string, read func(string) (review, error), more ...remark) (review, error) {
	dossier, err := p.dossier(ctx)
	if err != nil {
		return review{}, err
	}
	if len(more) > 0 {
		dossier += "\n\n# The discussion\n" + retell(more)
	}
	ctx, cancel := flow.Within(ctx, p.ReviewTimeout)
	defer cancel()
	turn := flow.Turn{Step: p.move + "/" + step, Prompt: prompt + dossier, Job: agents.Job{Dir: p.dir}}
	verdict, err := flow.Judge(ctx, p.reviewer, turn, read)
	if err == nil && verdict.Verdict != Pause { // a concern is logged once the coder has stopped
		p.run.LogOnce(turn.Step+"/logged", gitgang.Record{Type: "reviewer_verdict", Agent: "reviewer", Text: verdict.Text})
	}
	return verdict, err
}
