package boss

import (
	"errors"
	"maps"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/feed"
	"ggboss/agents/git"
	"ggboss/agents/team"
	"ggboss/vt/keeper"
)

const bossSlot, sessionSlot, dispatchSlot keeper.Key = "boss", "session", "dispatch"

// bossMemory is what the boss knows beyond the log, the session and the backlog. The
// keeper holds it for the next server, which may be a later release, so fields are only ever added.
type bossMemory struct {
	Options Options
	Workers map[agents.Name]workerMemory
	Gates   map[agents.Name]gateMemory
	Untold  []string
}

type workerMemory struct {
	Began, Reported time.Time
	Base            git.Snapshot
	NoBase          string
	Tools           []agents.Tool
}

type gateMemory struct {
	Event     agents.MessageID
	Since     time.Time
	Follows   agents.Name
	Unsettled agents.TaskID
	Advance   bool
}

// dispatchMemory is a task between being marked in progress and being sent.
type dispatchMemory struct {
	Task    agents.TaskID
	Message agents.MessageID
}

// remember is called once a step is complete, so that after a crash it is taken again and not left out.
func (b *Boss) remember() {
	const mostTools = 100
	b.remembering.Lock()
	defer b.remembering.Unlock()
	m := bossMemory{Workers: map[agents.Name]workerMemory{}, Gates: map[agents.Name]gateMemory{}}
	b.mu.Lock()
	m.Options, m.Untold = b.options, b.untold
	for name, r := range b.workers {
		m.Workers[name] = workerMemory{r.work.began, r.reported, r.work.base, r.work.noBase, r.work.tools[max(len(r.work.tools)-mostTools, 0):]}
	}
	b.mu.Unlock()
	b.Plan.mu.Lock()
	b.Plan.remembered = maps.Clone(b.Plan.wanted)
	for name, g := range b.Plan.wanted {
		m.Gates[name] = gateMemory{g.event, g.since, g.follows, g.unsettled, g.advance}
	}
	b.Plan.mu.Unlock()
	b.team.Keeper.Slot(bossSlot).Remember(m)
}

func (p *Plan) rememberGates() {
	p.mu.Lock()
	same := maps.Equal(p.wanted, p.remembered)
	p.mu.Unlock()
	if !same {
		p.boss.remember()
	}
}

// Inherit returns the boss that an earlier server left, or nil. Call CarryOn once the team has taken its agents over.
func Inherit(t *team.Team, chime func(allClear bool)) *Boss {
	var m bossMemory
	state := t.State()
	boss := state.Agent(agents.BossName)
	if !t.Keeper.Slot(bossSlot).Recall(&m) || boss == nil {
		return nil
	}
	m.Options.Chime = chime
	b := New(t, m.Options)
	if b.untold, b.answering = m.Untold, boss.Typing(); b.answering.ID == "" {
		b.answering = boss.Turn.Cause()
	}
	for name, w := range m.Workers {
		r := b.of(name)
		r.work, r.reported = work{began: w.Began, base: w.Base, noBase: w.NoBase, tools: w.Tools}, w.Reported
	}
	for name, g := range m.Gates {
		b.Plan.wanted[name] = gate{g.Event, g.Since, g.Follows, g.Unsettled, g.Advance}
	}
	b.reopenSession()
	b.Plan.reload()
	for _, worker := range state.Workers() {
		for _, message := range worker.Inbox {
			if message.Task != "" {
				b.Plan.sent[message.ID] = message.Task
			}
		}
		if worker.Last != nil && worker.Last.Ended.After(b.of(worker.Name).reported) {
			b.judgeLater(worker)
		}
	}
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
	for _, entry := range session.Entries {
		if entry.Kind == feed.CardEntry {
			b.of(agents.Name(entry.Who)).card = entry.Card
		}
	}
}

// CarryOn sets an inherited boss going.
func (b *Boss) CarryOn() {
	var cut dispatchMemory
	slot := b.team.Keeper.Slot(dispatchSlot)
	if tasks, _ := b.Plan.Tasks(); slot.Recall(&cut) {
		if i := tasks.Index(cut.Task); i >= 0 && tasks[i].Status == backlog.InProgress {
			if err := b.Plan.send(tasks[i], cut.Message); err != nil {
				b.Plan.block(cut.Task, err.Error())
			}
		}
		slot.Drop()
	}
	b.run()
}
