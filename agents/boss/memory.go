package boss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
)

const (
	compactAt   = 80
	summaryTime = 3 * time.Minute

	summaryPrompt = "[event:compact] Your conversation is about to be replaced by what you write now. Call no tool. " +
		"Sum up the user's goals and wishes, what has been decided, what each worker was asked and reported, and what is still open."
)

// brief is asked for at each launch. The team and the backlog are in it, so that no new conversation has to find them out.
func (b *Boss) brief() string {
	text := bossBrief
	if earlier := recall(b.Chat.Tail(40)); earlier != "" {
		text += "\n# Earlier in this conversation\n\nThis has all been acted on. Do not do it again.\n\n" + earlier
	}
	if len(b.team.State().Workers()) > 0 {
		text += "\n# The workers, as this conversation begins\n\n" + b.ListWorkers() + "\n"
	}
	tasks, _ := b.scheduler.Tasks()
	if open := b.withoutOthers(tasks).Open(); len(open) > 0 {
		text += "\n# The open tasks, as this conversation begins\n\n" + describeTasks(open) + "\n"
		text += "Some may belong to another folder of the same name. list_tasks leaves those out.\n"
	}
	return text
}

// recall retells entries, back to the latest summary.
func recall(entries []*feed.Entry) string {
	const each = 1500
	var text strings.Builder
	for _, entry := range entries {
		switch {
		case entry.Kind == feed.SummaryEntry:
			text.Reset()
			text.WriteString(entry.Text + "\n")
		case entry.Kind == feed.PromptEntry && entry.Receipt == agents.Delivered:
			fmt.Fprintf(&text, "%s said: %s\n", cmp.Or(map[string]string{"you": "The user"}[entry.Who], entry.Who), agents.Clip(entry.Text, each))
		case entry.Kind == feed.AnswerEntry:
			fmt.Fprintf(&text, "You said: %s\n", agents.Clip(entry.Text, each))
		case entry.Kind == feed.DispatchEntry:
			fmt.Fprintf(&text, "%s was sent: %s\n", entry.Who, agents.Clip(entry.Text, each))
		}
	}
	return text.String()
}

func (b *Boss) isCompacting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.compacting
}

func (b *Boss) setCompacting(on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compacting = on
}

// compact has the boss sum up, and starts it afresh on that, in a new session
// file. Its inbox waits meanwhile, so no event is lost or repeated. A boss too
// full to answer still gets its last exchanges.
func (b *Boss) compact(ctx context.Context, ask func(string) agents.Ending) error {
	const mostSummary, lastExchanges = 30_000, 8
	b.setCompacting(true)
	defer b.setCompacting(false)
	slow := time.AfterFunc(summaryTime, func() { _, _ = b.team.Interrupt(ctx, agents.BossName) })
	ending := ask(summaryPrompt)
	if inTime := slow.Stop(); ending.Outcome == agents.Interrupted && inTime || ctx.Err() != nil {
		b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "The compaction was interrupted, and nothing has changed."})
		return errors.New("it was interrupted")
	}
	summary := recall(b.Chat.Tail(40))
	if ending.Outcome == agents.Completed {
		last := slices.DeleteFunc(b.Chat.Tail(lastExchanges), func(e *feed.Entry) bool { return e.Kind == feed.SummaryEntry })
		summary = agents.Clip(ending.Reply, mostSummary) + "\n\nThe last exchanges:\n" + recall(last)
	}
	b.recorder.turnOver()
	b.Chat.Add(feed.Entry{Kind: feed.SummaryEntry, Text: summary})
	return b.team.Restart(agents.BossName, true)
}

// Clear empties the chat and gives the boss a new conversation. Workers keep theirs.
func (b *Boss) Clear() error {
	b.recorder.turnOver()
	b.Chat.Restore(nil)
	err := b.team.Restart(agents.BossName, true)
	b.Chat.Restore(nil) // of what ending its turn has added
	return err
}
