package team

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"ggboss/agents"
	"ggboss/agents/driver"
	"ggboss/agents/driver/headless"
	"ggboss/agents/driver/terminal"
	"ggboss/agents/feed"
	"ggboss/agents/journal"
	"ggboss/config"
	"ggboss/vt/keeper"
	"ggboss/vt/proc"
)

const (
	agentSlots, launchSlots = "agent/", "launch/"
	// maxFailures is how many servers may fail to take over before screens are left out, as the likeliest cause.
	maxFailures = 5
)

// memberMemory is what the keeper holds of an agent: what may not be logged, and what is about to be done.
type memberMemory struct {
	Env config.Environment
	// Prefaced is set while the brief has yet to go ahead of a message.
	Prefaced bool
	// Pending is the spec for the next launch.
	Pending *agents.Spec
	// Restarting is set from before a program is ended until the next is launched.
	Restarting, Fresh bool
}

// remember is called under the team's lock.
func (t *Team) remember(m *member) {
	memory := memberMemory{Env: m.hitch.Env, Prefaced: m.preface != "", Restarting: m.restarting, Fresh: m.fresh}
	if agent := t.state.Agent(m.hitch.Name); agent != nil && m.pending != nil {
		memory.Pending = new(agent.Spec)
		m.pending(memory.Pending)
	}
	t.agentSlot(m.hitch.Name).Remember(memory)
}

func (t *Team) agentSlot(name agents.Name) keeper.Slot {
	return t.Keeper.Slot(keeper.Key(agentSlots + name))
}

// Inherit opens a team as its last server left it. No agent is driven until TakeOver.
func Inherit(options Options) (*Team, error) {
	t, err := open(options)
	if err != nil {
		return nil, err
	}
	err = journal.Since(t.Place.Log(), 1<<62, func(event agents.Event, _ []byte) {
		t.state, t.serial = agents.Apply(t.state, event), event.Serial
		t.updateRecent(event)
	})
	if err != nil {
		return nil, errors.Join(err, t.journal.Close())
	}
	for _, agent := range t.state.Agents {
		for _, message := range agent.Inbox {
			t.reissue(agent, message.ID)
		}
	}
	t.recordState("a new server")
	return t, nil
}

// TakeOver drives every agent again, in the process that it has. Each of equip gives some kind of hitch its functions.
func (t *Team) TakeOver(equip ...func(*Hitch)) {
	state, kept := t.State(), map[keeper.Key]bool{}
	t.logged("end the last server's checks", proc.End(checksOf(t.Place)))
	var all sync.WaitGroup
	var dropped []agents.Name
	working := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, agent := range state.Agents {
		kept[keeper.Key(agentSlots+agent.Name)], kept[keeper.Key(launchSlots+agent.Launch)] = true, true
		var memory memberMemory
		known := t.agentSlot(agent.Name).Recall(&memory)
		hitch := Hitch{Spec: agent.Spec, Env: memory.Env}
		for _, give := range equip {
			give(&hitch)
		}
		m := t.newMember(hitch)
		if pending := memory.Pending; pending != nil {
			m.pending = func(spec *agents.Spec) { *spec = *pending }
		}
		t.mu.Lock()
		m.launch, t.members[agent.Name] = agent.Launch, m
		t.mu.Unlock()
		if !known { // it was being dropped
			dropped = append(dropped, agent.Name)
		}
		working <- struct{}{}
		all.Add(1)
		t.Go("taking over "+string(agent.Name), func(context.Context) {
			defer func() { <-working; all.Done() }()
			defer t.startCourier(m)
			t.takeOver(m, agent, memory, known)
		})
	}
	all.Wait()
	t.settleSeats()
	for _, name := range dropped {
		t.logged("drop an agent", t.Drop(name))
	}
	for _, key := range t.Keeper.Keys() {
		if launch, isLaunch := strings.CutPrefix(string(key), launchSlots); isLaunch && !kept[key] && !t.drives(agents.LaunchID(launch)) {
			t.discard(agents.LaunchID(launch))
		} else if strings.HasPrefix(string(key), agentSlots) && !kept[key] {
			t.Keeper.Slot(key).Drop()
		}
	}
}

// settleSeats withdraws the jobs that have not begun, since the log lacks their environment. Their runs send them again.
// The agents of a run that cannot go on are not left at work for it, or stopped.
func (t *Team) settleSeats() {
	state := t.State()
	for _, seat := range state.Agents {
		for _, message := range seat.Inbox {
			if message.Job != nil {
				t.noteLocking(agents.Event{Type: agents.MessageCancelled, Agent: seat.Name, ID: message.ID, Reason: "the server ended"})
			}
		}
		run := state.Agent(seat.Run)
		switch {
		case run == nil || !run.State.Ended():
		case seat.Headless && (seat.Turn != nil || run.Record == ""):
			t.logged("drop a seat", t.Drop(seat.Name))
		case seat.State == agents.Suspended:
			t.Go("continuing a coder", func(ctx context.Context) { t.logged("continue a coder", t.Resume(ctx, seat.Name)) })
		}
	}
}

func (t *Team) drives(launch agents.LaunchID) bool {
	_, _, known := t.Caller(launch)
	return known
}

// CatchUp says that the hooks which fired while there was no server have been heard.
func (t *Team) CatchUp() {
	close(t.caughtUp)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, agent := range t.state.Agents {
		t.armWatchdog(agent)
	}
}

func (t *Team) logged(deed string, err error) {
	if err != nil {
		t.Log.Error(deed, "error", err)
	}
}

// discard ends a launch that cannot be taken over.
func (t *Team) discard(launch agents.LaunchID) {
	slot, tree := t.Keeper.Slot(keeper.Key(launchSlots+launch)), launch.Tree()
	child, files := slot.Held()
	if child != nil && proc.Alive(child.PID) {
		select {
		case <-child.Done():
		default:
			tree.Root = child.PID
		}
	}
	t.logged("end a launch", proc.End(tree))
	slot.Drop()
	for _, file := range files {
		_ = file.Close() // nothing was written to it
	}
}

func (t *Team) takeOver(m *member, agent *agents.Agent, memory memberMemory, known bool) {
	m.life.Lock()
	defer m.life.Unlock()
	host := t.host(m, agent.Launch)
	if agent.Kind == agents.RunKind && m.hitch.Own == nil {
		t.interruptRun(m, agent, host)
		return
	}
	d, err := t.adopt(m, agent, host, memory.Prefaced)
	t.mu.Lock()
	m.driver = d
	t.mu.Unlock()
	switch {
	case d != nil && !memory.Restarting:
	case d == nil && (!known || agent.State.Ended() && !memory.Restarting):
		t.discard(agent.Launch)
	default:
		t.Log.Info("launching an agent again", "agent", agent.Name, "cause", err)
		t.logged("end a launch", endAll(t.retire(m)))
		t.discard(agent.Launch)
		t.launch(m, memory.Fresh, nil)
	}
}

func (t *Team) adopt(m *member, agent *agents.Agent, host driver.Host, prefaced bool) (driver.Driver, error) {
	if m.hitch.Own != nil {
		return m.hitch.Own(host), nil
	}
	// A collar or a folder that has gone meanwhile is no reason to end what runs.
	p, err := t.plan(m.hitch, agent.Spec)
	if agent.Host != "" && agent.Launch != "" && (agent.Mirrored > 0 || !agent.State.Ended()) {
		return t.Remote(RemoteSpec{Host: host, Agent: agent, Env: m.hitch.Env, Brief: p.Brief, Size: t.paneSize, Terminal: t.terminal()}), nil
	}
	if err != nil && p.collar == nil && agent.Collar != "" {
		if p.collar, err = t.Collars.Get(agent.Collar); err != nil && agent.Kind == agents.BossKind {
			return nil, err
		}
	}
	if p.Env = t.environment(m, agent.Spec, agent.Launch); prefaced {
		m.preface = p.Brief + "\n"
	}
	if p.collar != nil && p.collar.RunsHeadless(agent.Spec) {
		return headless.AdoptExec(t.execSpec(m, p, host), agent), nil
	}
	if agent.Kind == agents.BossKind {
		return asDriver(headless.AdoptSession(headless.SessionSpec{Host: host, Collar: p.collar, Launch: p.Launch, Stream: m.hitch.Stream}, agent))
	}
	return asDriver(terminal.AdoptPane(t.paneSpec(p, host), agent, t.Keeper.Failures < maxFailures))
}

// asDriver keeps a nil pointer from becoming a driver that is not nil.
func asDriver[D driver.Driver](d D, err error) (driver.Driver, error) {
	if err != nil {
		return nil, err
	}
	return d, nil
}

// interruptRun settles a workflow that has no record to go on from.
func (t *Team) interruptRun(m *member, run *agents.Agent, host driver.Host) {
	m.hitch.Own = func(driver.Host) driver.Driver { return nil }
	if run.State.Ended() {
		if run.Last != nil {
			m.hitch.Feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: "summary", Text: strings.TrimSpace(run.Last.Reply + "\n\n" + run.Last.Error)})
		}
		return
	}
	detail := "interrupted when the server ended; its work is kept"
	m.hitch.Feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: fmt.Sprintf("This run was interrupted when the server ended (%s). Its worktrees and branches are as they were. "+
		"In %s, ggboss sessions lists it. A fusion run or a panel goes on with --resume ID.", run.Detail, run.Dir)})
	host.Report(agents.Event{Type: agents.TurnEnded, Ending: &agents.Ending{Outcome: agents.Interrupted, Error: detail}})
	host.Report(agents.Event{Type: agents.StateChanged, Reading: &agents.Reading{State: agents.Failed, Witness: agents.ByProcess, Evidence: "interrupted", Detail: detail}})
}

// Revive brings back an agent of a team that has stopped, with its conversation and its held messages. was is
// how the log left it, or nil. Of plain programs only shells come back, since running a command again could
// do harm. remarks are what the user should know.
func (t *Team) Revive(h Hitch, was *agents.Agent) (remarks []string, err error) {
	if was == nil || was.Dir != h.Dir || was.Host != h.Host {
		was = &agents.Agent{}
	}
	switch {
	case h.Kind == agents.RunKind || h.Run != "" && t.State().Agent(h.Run) == nil: // a run brings its own seats back
		return nil, nil
	case h.IsProgram() && h.Host == "" && !slices.Equal(h.Args, []string{h.Env.Shell()}):
		return []string{fmt.Sprintf("%s was not started again. It ran: %s", h.Name, shellquote.Join(h.Args...))}, nil
	case h.Host != "" && was.Launch != "": // it may have worked on
		h.rejoins = was
	case was.Launch != "": // a CLI can outlive its terminal, and would share its conversation
		err = proc.End(was.Launch.Tree())
	}
	if t.State().Agent(h.Name) == nil {
		err = errors.Join(err, t.Hitch(h))
	}
	for _, message := range was.Inbox {
		const most = 300
		switch {
		case message.Task != "" && was.Kind != agents.BossKind: // the backlog's
		case message.Receipt == agents.Queued:
			if _, err := t.Send(h.Name, message); err != nil {
				remarks = append(remarks, err.Error())
			}
		default:
			remarks = append(remarks, fmt.Sprintf("this may not have reached %s, and is not sent again: %s", h.Name, agents.Clip(message.Text, most)))
		}
	}
	return remarks, err
}
