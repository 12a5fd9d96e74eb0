package boss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
)

// gate is what a project waits for before it goes on by itself.
type gate struct {
	// event is the one that the boss gets a turn on first.
	event agents.MessageID
	since time.Time
	// follows is the project whose task this one waited for. That one's gate opens first.
	follows agents.Name
	// unsettled is a task that is blocked unless the boss follows it up.
	unsettled agents.TaskID
	// advance starts the next task.
	advance bool
}

// carries reports whether a worker has a message of a task, waiting or in hand.
func carries(worker *agents.Agent, task agents.TaskID) bool {
	about := func(m agents.Message) bool { return m.Task == task }
	return slices.ContainsFunc(worker.Inbox, about) || worker.Turn != nil && slices.ContainsFunc(worker.Turn.Messages, about)
}

// afterTurn sets a project's gate. A failed turn does not advance, or an outage
// would burn the whole backlog, as would broken settings; nor does one that the user took at the wheel.
func (p *Plan) afterTurn(worker agents.Name, turn *agents.Turn, task backlog.Task, event agents.MessageID) {
	projects := p.boss.Projects()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy = true
	if task.ID == "" && turn.Cause().From != fromBoss() && turn.Cause().From != fromBacklog() {
		return
	}
	g := gate{event: event, since: time.Now(), unsettled: p.wanted[worker].unsettled}
	g.advance = turn.Outcome == agents.Completed && task.Hold != backlog.Settings
	if task.Status == backlog.InProgress && task.Hold == backlog.Doubt {
		g.unsettled = task.ID
	} else if task.ID == g.unsettled {
		g.unsettled = ""
	}
	p.wanted[worker] = g
	for i := range p.tasks { // as adopt has done, unless this turn is being judged again after a crash
		if t := &p.tasks[i]; t.After == task.ID && task.Status.Finished() {
			p.wake(projects, t, worker)
		}
	}
}

// wake lets the project of a task that has stopped waiting go on. The caller holds p.mu.
func (p *Plan) wake(projects backlog.Projects, t *backlog.Task, follows agents.Name) {
	project, ours := projects.Of(t)
	if _, wanted := p.wanted[project.Name]; ours && !wanted && t.Status == backlog.Pending {
		p.wanted[project.Name] = gate{advance: true, follows: follows}
	}
}

// observe runs under the team's lock. A task whose message never began a turn must not stay in progress.
func (p *Plan) observe(event agents.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	task := p.sent[event.ID]
	switch {
	case event.Type == agents.MessageQueued && event.Message.Task != "" && event.Agent != agents.BossName:
		p.sent[event.ID] = event.Message.Task
	case task == "":
	case event.Type == agents.MessageDelivered:
		delete(p.sent, event.ID)
	case event.Type == agents.MessageCancelled || event.Type == agents.MessageUnverified:
		delete(p.sent, event.ID)
		p.boss.team.Go("blocking a task", func(context.Context) {
			p.block(task, fmt.Sprintf("Its message was %s: %s", strings.TrimPrefix(string(event.Type), "message_"), event.Reason))
		})
	}
}

func (p *Plan) block(id agents.TaskID, notes string) {
	p.changing.Lock()
	defer p.changing.Unlock()
	_, err := p.changeTask(id, func(t *backlog.Task) error {
		if t.Status != backlog.InProgress {
			return backlog.ErrUnchanged
		}
		hold := t.Hold
		if hold != backlog.Doubt { // any other wait is over
			hold = ""
		}
		t.SetHeld(backlog.Blocked, hold, cmp.Or(notes, t.Notes))
		return nil
	})
	if !errors.Is(err, agents.ErrRefused) {
		p.boss.problem(err)
	}
}

// whyNotFree says why a worker cannot be given a task now, or "".
func (p *Plan) whyNotFree(name agents.Name) string {
	switch worker := p.boss.team.State().Agent(name); {
	case worker == nil:
		return "it has no worker"
	case worker.State != agents.Idle:
		return agents.WaitsFor(worker.State)
	case !worker.Settled() || slices.ContainsFunc(worker.Inbox, func(m agents.Message) bool { return m.Due(time.Now()) }):
		return "it has messages waiting"
	case p.boss.judging(name):
		return "its last turn is being checked"
	case len(p.heldBy(name, backlog.Consent)) > 0:
		return "a task of its waits for your consent to run its checks; see ggboss inbox"
	}
	return ""
}

// run moves the backlog on at each change of the team. It keeps no timer unless the boss owes a turn.
func (p *Plan) run(ctx context.Context) {
	for {
		_, changed := p.boss.team.Watch()
		p.mu.Lock()
		wanted, broken := maps.Clone(p.wanted), p.problem != nil
		p.mu.Unlock()
		var due <-chan time.Time
		for _, project := range slices.Sorted(maps.Keys(wanted)) {
			g := wanted[project]
			if wait := max(p.bossOwes(g), p.bossOwes(wanted[g.follows])); wait > 0 {
				due = time.After(min(wait, 10*time.Second))
			} else if !broken && (g.follows == "" || !p.boss.judging(g.follows)) {
				p.pass(project, g)
			}
		}
		p.soundAllClear()
		p.rememberGates()
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}

// bossOwes returns how much longer a gate waits for the boss's turn. It does not wait for a boss that is down, or for ever.
func (p *Plan) bossOwes(g gate) time.Duration {
	boss := p.boss.team.State().Agent(agents.BossName)
	isEvent := func(m agents.Message) bool { return m.ID == g.event && m.Receipt != agents.Unverified }
	if g.event == "" || !slices.Contains([]agents.State{agents.Idle, agents.Working, agents.Booting}, boss.State) ||
		!slices.ContainsFunc(boss.Inbox, isEvent) && (boss.Turn == nil || !slices.ContainsFunc(boss.Turn.Messages, isEvent)) {
		return 0
	}
	return p.boss.team.Config().WedgedAfter.Duration - time.Since(g.since)
}

// pass takes a project through its open gate, if its worker is at rest.
func (p *Plan) pass(project agents.Name, g gate) {
	// The state is read first: a turn that has ended in it is then sure to show as being judged, or to have changed the gate.
	worker := p.boss.team.State().Agent(project)
	if worker != nil && (worker.Turn != nil || worker.State == agents.Working || g.unsettled != "" && carries(worker, g.unsettled)) || p.boss.judging(project) {
		return
	}
	// A gate changes only after its step has been taken, so that a crash between the two cannot lose the step.
	next := g
	if next.unsettled = ""; g.unsettled != "" && p.swap(project, g, g) {
		p.block(g.unsettled, "")
	}
	p.changing.Lock()
	defer p.changing.Unlock()
	advance := worker != nil && g.advance
	if !p.swap(project, g, next) || advance && p.whyNotFree(project) != "" {
		return
	}
	if advance {
		_, err := p.dispatchNext(project, true)
		p.boss.problem(err)
	}
	p.swap(project, next, gate{})
}

// swap replaces a project's gate, unless that has changed meanwhile. The zero gate is none.
func (p *Plan) swap(project agents.Name, from, to gate) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wanted[project] != from {
		return false
	}
	if p.wanted[project] = to; to == (gate{}) {
		delete(p.wanted, project)
	}
	return true
}

func (p *Plan) soundAllClear() {
	for _, agent := range p.boss.team.State().Agents {
		if agent.Kind != "" && agent.Collar != "" && !agent.State.Ended() && (!agent.Settled() || agent.Queued() > 0 || p.boss.judging(agent.Name)) {
			return
		}
	}
	p.mu.Lock()
	sounds := p.busy && len(p.wanted) == 0
	p.busy = p.busy && !sounds
	p.mu.Unlock()
	if chime := p.boss.settings().Chime; sounds && chime != nil {
		chime(true)
	}
}
