package boss

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/evidence"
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
	Excused []string
}

type workerMemory struct {
	Reported time.Time
	Works    []work
	Asking   agents.TaskID

	// A note with no Works has these, of the work in hand.
	Began  time.Time     `json:",omitzero"`
	Base   git.Snapshot  `json:",omitzero"`
	NoBase string        `json:",omitempty"`
	Tools  []agents.Tool `json:",omitempty"`
}

// abridged is what the keeper is given of some work.
func (w *work) abridged() work {
	const keptTools = 100
	short := *w
	short.Tools = w.Tools[max(len(w.Tools)-keptTools, 0):]
	if w.Turn != nil {
		turn := *w.Turn
		turn.Tools, turn.Messages = turn.Tools[max(len(turn.Tools)-maxCalls, 0):], slices.Clone(turn.Messages)
		for i := range turn.Messages {
			turn.Messages[i].Text = ""
		}
		short.Turn = &turn
	}
	return short
}

func (m workerMemory) restore(r *record, worker *agents.Agent) {
	r.reported, r.asking = m.Reported, m.Asking
	for i := range m.Works {
		r.works = append(r.works, &m.Works[i])
	}
	if len(m.Works) == 0 && !m.Began.IsZero() && worker != nil {
		start := evidence.Start{Base: m.Base, NoBase: m.NoBase, Outside: strings.HasSuffix(m.NoBase, git.ErrNoRepository.Error())}
		r.turnTo(&work{Task: cmp.Or(worker.Turn, worker.Last).Cause().Task, Began: m.Began, Start: start, Tools: m.Tools})
	}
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
	b.remembering.Lock()
	defer b.remembering.Unlock()
	m := bossMemory{Workers: map[agents.Name]workerMemory{}, Gates: map[agents.Name]gateMemory{}}
	b.mu.Lock()
	m.Options, m.Untold, m.Excused = b.options, b.untold, b.excused
	for name, r := range b.workers {
		worker := workerMemory{Reported: r.reported, Asking: r.asking}
		for _, w := range r.works {
			worker.Works = append(worker.Works, w.abridged())
		}
		m.Workers[name] = worker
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
		w.restore(b.of(name), state.Agent(name))
	}
	b.excused = m.Excused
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
	b.team.Go("reviewing the checks", func(context.Context) { b.review() })
}
