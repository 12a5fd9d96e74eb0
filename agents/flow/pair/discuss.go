package pair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/vt"
)

// maxExchanges bounds one discussion, in remarks after the concern.
const maxExchanges = 6

// pause stops the coder for a discussion. It stays stopped only if it is to be redirected.
func (p *pair) pause(ctx context.Context) (stage, error) {
	t, name, began := p.run.Team, p.coder.Name, time.Now()
	if err := t.Suspend(ctx, name); err != nil {
		p.run.Warn(fmt.Errorf("the coder could not be paused: %w", err))
		return watching, context.Cause(ctx)
	}
	p.run.Note("The coder's whole process tree stopped in %d ms. Add a word below, or /overrule.", time.Since(began).Milliseconds())
	talking, overrule := context.WithCancelCause(ctx)
	defer overrule(nil)
	go func() {
		_, _ = t.AwaitAgent(talking, name, func(a *agents.Agent) bool { return a.State != agents.Suspended })
		overrule(errOverruled)
	}()
	instruction, err := p.discuss(talking, p.Concern)
	if ctx.Err() != nil {
		return pausing, context.Cause(ctx)
	}
	if instruction != "" {
		p.Instruction = instruction
		return redirecting, nil
	}
	if !errors.Is(err, errOverruled) {
		p.run.Warn(err)
	}
	p.run.Warn(p.run.Resume(ctx))
	p.run.Note("The coder continues where it stood.")
	return watching, nil
}

// redirect has a stopped coder drop its turn for the new instruction.
func (p *pair) redirect(ctx context.Context) (stage, error) {
	// It is queued first, so that nothing else takes the idle that the interrupt brings.
	if err := p.instruct(agents.Ahead); err != nil {
		return redirecting, err
	}
	stopped := p.run.Team.State().Agent(p.coder.Name)
	p.run.Warn(p.run.Resume(ctx))
	waits := func(m agents.Message) bool { return m.Priority == agents.Ahead && m.Receipt == agents.Queued }
	if stopped != nil && stopped.Turn != nil && slices.ContainsFunc(stopped.Inbox, waits) { // in a replay, the turn may be the new one
		_, err := p.run.Team.InterruptTurn(ctx, stopped)
		p.run.Warn(err)
	}
	return watching, nil
}

var errOverruled = errors.New("overruled by the user")

// discuss returns what the coder is to be told, or "" if it is to go on as it was.
func (p *pair) discuss(ctx context.Context, concern review) (instruction string, err error) {
	p.Summary.InterventionCount++
	p.phase("paused, discussing")
	var remarks []remark
	heard, said, resolution := p.Heard, 0, ""
	say := func(who string, tone feed.Tone, text string) {
		words := p.userWords(heard)
		remarks, heard = append(append(remarks, words...), remark{who, text}), heard+len(words)
		p.run.Box(who, tone, text)
		said++
		p.run.LogOnce(fmt.Sprint(p.move, "/said-", said), gitgang.Record{Type: "conversation_turn", Agent: who, Text: text})
	}
	defer func() {
		if err != nil {
			resolution = "not settled: " + cmp.Or(context.Cause(ctx), err).Error()
			err = cmp.Or(context.Cause(ctx), err)
		}
		p.Summary.Disagreements = append(p.Summary.Disagreements, Disagreement{cmp.Or(concern.Concern, concern.words()), resolution})
	}()
	say("reviewer", feed.Reviewer, concern.words())
	last := concern
	for exchanges := 0; exchanges < maxExchanges && last.Verdict == Pause || exchanges == 0; exchanges += 2 {
		answer, err := p.speakForCoder(ctx, fmt.Sprint(p.move, "/coder-", exchanges), append(remarks, p.userWords(heard)...))
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		} else if err != nil {
			p.run.Warn(fmt.Errorf("the coder could not answer, so it gets the concern as it is: %w", err))
			break
		}
		say("coder", feed.Coder, answer)
		if last, err = p.review(ctx, fmt.Sprint("rejoinder-", exchanges), rejoinderPrompt, readReview, remarks...); err != nil {
			return "", fmt.Errorf("the reviewer has failed: %w", err)
		}
		if last.Verdict != Pause && last.Verdict != Agreed && last.Direction+last.Suggestion == "" {
			say("reviewer", feed.Reviewer, "I withdraw the concern.")
			resolution = "withdrawn, after the coder said: " + answer
			return "", nil
		}
		if last.Verdict == Agreed && last.Direction == "" {
			last.Direction = answer
		}
		say("reviewer", feed.Reviewer, last.words())
	}
	resolution = last.words()
	heading := "You and your reviewer have agreed on this"
	if last.Verdict == Pause {
		heading, resolution = "You and your reviewer have not agreed, and its last word stands", "no agreement; the reviewer's word stood: "+resolution
	}
	p.Summary.MajorDecisions = append(p.Summary.MajorDecisions, vt.Plain(last.words()))
	p.run.Box("direction", feed.Good, last.words())
	p.retold(p.Heard, heard)
	return fmt.Sprintf("Your work was paused for a review, in which a copy of you took part:\n%s\n%s:\n%s\n\nGo on with the task accordingly.", retell(remarks), heading, last.words()), nil
}

// speakForCoder asks a read-only fork of the coder's conversation. A CLI that cannot fork is shown the dossier instead.
func (p *pair) speakForCoder(ctx context.Context, step string, remarks []remark) (answer string, err error) {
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
		forked := flow.Turn{Step: step + "/forked", Prompt: coderPrompt + discussion, Job: agents.Job{Dir: p.dir, Fork: coder.Conversation}}
		if answer, err = p.voice.Ask(ctx, forked); err == nil || ctx.Err() != nil {
			return answer, err
		}
		p.run.Warn(fmt.Errorf("the coder's conversation could not be forked, so it answers from the diff: %w", err))
	}
	dossier, err := p.dossier(ctx)
	if err != nil {
		return "", err
	}
	return p.voice.Ask(ctx, flow.Turn{Step: step, Prompt: coderPrompt + dossier + discussion, Job: agents.Job{Dir: p.dir}})
}
