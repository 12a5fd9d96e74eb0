package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
)

func (r *Run) beginTurn() {
	if !r.inTurn {
		r.inTurn = true
		r.host.Report(agents.Event{Type: agents.TurnStarted})
	}
}

func (r *Run) report(state agents.State, detail string) {
	if r.isInherited { // the question stays in the inbox
		return
	}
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

// progress tells a script each line once, although a replayed run comes to it again.
func (r *Run) progress(text string) {
	if r.Script != nil && !r.unwatched.Load() && r.record.isNews(text) {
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

// Reply is Box for what the user has asked for, which a script gets on standard output. It gets it once for each step.
func (r *Run) Reply(step, title string, tone feed.Tone, text string) {
	r.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: title, Tone: tone, Text: text})
	r.mu.Lock()
	r.lastAnswer += text + "\n"
	r.mu.Unlock()
	if r.Script != nil {
		r.Once(step+"/reply-"+agents.IDOf(title, text), func() { r.Script.Answer(title + ":\n" + text) })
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
