package boss

import (
	"errors"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/journal"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/vt/keeper"
)

const bossSlot, sessionSlot keeper.Key = "boss", "session"

// bossMemory is what the boss knows beyond the log and the session. The keeper holds
// it for the next server, which may be a later release, so fields are only ever added.
type bossMemory struct {
	Options Options
	Untold  []string
}

func (b *Boss) remember() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.team.Keeper.Slot(bossSlot).Remember(bossMemory{b.options, b.untold})
}

// Inherit returns the boss that an earlier server left, or nil. Call Resume once the team has taken its agents over.
func Inherit(t *team.Team, s *scheduler.Scheduler) *Boss {
	var m bossMemory
	state := t.State()
	boss := state.Agent(agents.BossName)
	if !t.Keeper.Slot(bossSlot).Recall(&m) || boss == nil {
		return nil
	}
	b := New(t, s, m.Options)
	b.untold, b.answering = m.Untold, boss.Typing()
	if b.answering.ID == "" {
		b.answering = boss.Turn.Cause()
	}
	b.reopenSession()
	b.recorder.note(t.Place.Name, agents.Event{Type: agents.AgentChanged}, state)
	t.Observe(b.observe)
	return b
}

func (b *Boss) reopenSession() {
	var session Session
	if !b.recorder.slot.Recall(&session.ID) {
		return
	}
	session.Path = b.options.Store.Path("sessions", string(session.ID)+".jsonl")
	err := session.Read()
	b.Chat.Restore(session.Entries)
	b.problem(errors.Join(err, b.recorder.reopen(&session)))
}

// restore brings back a session's agents, each with its own conversation.
func (b *Boss) restore(earlier *Session) error {
	if earlier == nil {
		return nil
	}
	previous, err := journal.Previous(b.team.Place.Log())
	b.problem(err)
	var errs []error
	for _, saved := range earlier.Team.Agents {
		h := team.Hitch{Spec: saved.Spec, Number: saved.Number, Earlier: saved.Conversation, Env: b.settings().Env}
		b.Equip(&h)
		remarks, err := b.scheduler.Revive(h, previous.Agent(saved.Name))
		for _, remark := range remarks {
			b.Chat.Add(feed.Entry{Kind: feed.NoticeEntry, Text: remark})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
