package team

// A team may stop, as at a reboot, before it has looked for the work that it saved, or before the user has seen what is missing.
// The log tells the next team, whose first agent takes that to the inbox.

import (
	"cmp"
	"context"
	"fmt"

	"ggboss/agents"
	"ggboss/agents/journal"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// NoteSaved logs the entry that an agent's next turn is to be held against. "" says that this has been done.
func (t *Team) NoteSaved(name agents.Name, entry string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	agent := t.state.Agent(name)
	if agent == nil || agent.Host != "" || agent.Saved == entry {
		return
	}
	if isNeeded := agent.Turn != nil || agent.Typing().ID != ""; entry != "" || !isNeeded {
		t.note(agents.Event{Type: agents.WorkSaved, Agent: name, Source: entry})
	}
}

func (t *Team) inheritLosses(heir Hitch) {
	if heir.Guest || heir.Floats || heir.Run != "" || !t.owesLosses.Swap(false) {
		return
	}
	t.Go("looking for an earlier team's losses", func(ctx context.Context) {
		earlier, _ := journal.Previous(t.Place.Log()) // continue reports a log that cannot be read
		for _, was := range earlier.Agents {
			t.NoteVanished(heir.Name, was.Vanished)
			t.NoteVanished(heir.Name, t.lostBy(ctx, was, heir.Env))
		}
	})
}

// lostBy is what the user has lost since an agent's last turn began, if nobody has looked for that, or "".
func (t *Team) lostBy(ctx context.Context, was *agents.Agent, env config.Environment) string {
	if was.Saved == "" {
		return ""
	}
	var loss worktree.Loss
	dir := cmp.Or(was.Checkout, was.Dir)
	repo, err := worktree.Open(ctx, dir, t.Place.Home, env)
	if err == nil {
		loss, err = repo.GoneSince(ctx, was.Saved)
	}
	if t.logged("look for uncommitted work", err); !loss.IsGrave() {
		return ""
	}
	return fmt.Sprintf("In %s, since the turn of %s in which its team stopped: %s", dir, was.Name, loss.Text())
}
