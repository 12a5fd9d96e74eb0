package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/driver/headless"
	"ggboss/agents/driver/terminal"
	"ggboss/agents/feed"
	"ggboss/config"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

// MaxAgents is the most that one team holds.
const MaxAgents = 1024

// Hitch is a request for a new agent.
type Hitch struct {
	agents.Spec
	Env config.Environment
	// Brief, asked at each launch, replaces the team's and the role's.
	Brief func() string
	// Addendum follows the team's brief and the role's.
	Addendum string
	// Number is the one that it had before, if any.
	Number int
	// Earlier is a conversation to go on with.
	Earlier agents.Conversation
	// Fault makes the agent fail for that reason instead of launching.
	Fault error
	// Feed is what an agent with no terminal shows. A headless one is given its own.
	Feed *feed.Feed
	// Own makes the driver of an agent that is no program.
	Own func(driver.Host) driver.Driver
	// Stream takes a headless agent's output.
	Stream func(headless.Output)
	// Compose rewrites a message's text as it is delivered. A pane gets that in an envelope.
	Compose func(agents.Message, agents.Team) string
	// Withhold says why a message must wait though the agent is idle, or "". Call Team.Wake when that ends.
	Withhold func(agents.Message) string
	// Compact replaces the driver's. ask takes a turn with the agent, out of the order of its inbox.
	Compact func(ctx context.Context, ask func(prompt string) agents.Ending) error
	// CompactAt is how full the context may get, in percent, before it is compacted unasked. Zero is never.
	CompactAt int
	// Launch, if set, names its first launch, for a team on another machine that knows it by that.
	Launch agents.LaunchID

	// rejoins is how an agent on another machine was last seen.
	rejoins *agents.Agent
}

// member is what an agent has beside its state.
type member struct {
	hitch Hitch
	wake  chan struct{}
	// hitched ends with stop, when the agent is dropped.
	hitched context.Context
	stop    func()
	guard   guard
	// life is held through a launch or a stop.
	life sync.Mutex

	// These are under the team's lock.
	launch agents.LaunchID // events from any other are stale
	// dismissCourier returns once the courier has ended.
	dismissCourier func()
	driver         driver.Driver
	preface        string // a brief that must go ahead of the first message
	// pending edits the spec at the next launch, which is made at the next idle.
	pending           func(*agents.Spec)
	restarting, fresh bool
}

func (m *member) nudge() { pty.Nudge(m.wake) }

// Hitch adds an agent and launches it. A launch that fails leaves the agent in
// the roster, failed, with the cause; Check finds most causes beforehand.
func (t *Team) Hitch(h Hitch) error {
	m := t.newMember(h)
	m.life.Lock()
	defer m.life.Unlock()
	if err := t.admit(m); err != nil {
		m.stop()
		return err
	}
	t.launch(m, false, h.Fault)
	t.startCourier(m)
	t.inheritLosses(h)
	return nil
}

func (t *Team) newMember(h Hitch) *member {
	ctx, stop := context.WithCancel(t.ctx)
	h.Feed = cmp.Or(h.Feed, feed.New(nil))
	return &member{hitch: h, wake: make(chan struct{}, 1), hitched: ctx, stop: stop}
}

func (t *Team) roomFor(spec agents.Spec) error {
	switch err := config.CheckName("an agent", string(spec.Name)); {
	case err != nil:
		return agents.Refuse("%w", err)
	case t.ctx.Err() != nil:
		return agents.Refuse("the team is stopping")
	case t.members[spec.Name] != nil:
		return agents.Refuse("the name %s is taken; choose another, or run ggboss drop %[1]s", spec.Name)
	case spec.Name == agents.BossName && spec.Kind != agents.BossKind:
		return agents.Refuse("the name boss is kept for the boss; choose another")
	case len(t.members) >= MaxAgents:
		return agents.Refuse("a team holds at most %d agents; drop one, or use another --team", MaxAgents)
	}
	return nil
}

func (t *Team) admit(m *member) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.roomFor(m.hitch.Spec); err != nil {
		return err
	}
	t.freeFolder(&m.hitch.Spec)
	t.remember(m)
	if err := t.record(agents.Event{Type: agents.AgentHitched, Agent: m.hitch.Name, Spec: &m.hitch.Spec, Number: m.hitch.Number}); err != nil {
		t.agentSlot(m.hitch.Name).Drop()
		return err
	}
	t.members[m.hitch.Name] = m
	if earlier := m.hitch.Earlier; earlier.ID != "" {
		t.note(agents.Event{Type: agents.ConversationKnown, Agent: m.hitch.Name, Conversation: &earlier, Prompted: true})
	}
	return nil
}

func (t *Team) member(name agents.Name) (*member, driver.Driver, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m := t.members[name]; m != nil {
		return m, m.driver, nil
	}
	return nil, nil, unknown(name)
}

// running returns the driver of an agent that has a process.
func (t *Team) running(name agents.Name) (*agents.Agent, driver.Driver, error) {
	_, d, err := t.member(name)
	agent := t.State().Agent(name)
	switch {
	case err != nil || agent == nil:
		return nil, nil, unknown(name)
	case d == nil || agent.State.Ended():
		return nil, nil, ended(agent)
	}
	return agent, d, nil
}

func ended(agent *agents.Agent) error {
	return agents.Refuse("%s is not running (%s); start it again with ggboss resume %[1]s", agent.Name, cmp.Or(agent.Detail, string(agent.State)))
}

// Pane returns an agent's pane, or nil if it is headless or never launched.
func (t *Team) Pane(name agents.Name) driver.Screen {
	_, d, _ := t.member(name)
	pane, _ := d.(driver.Screen)
	return pane
}

// Feed returns what an agent with no terminal shows, or nil for any other.
func (t *Team) Feed(name agents.Name) *feed.Feed {
	m, d, _ := t.member(name)
	if _, isPane := d.(driver.Screen); m == nil || isPane || d == nil && m.hitch.Kind != agents.BossKind && m.hitch.Kind != agents.RunKind {
		return nil
	}
	return m.hitch.Feed
}

// Caller returns the agent that a launch belongs to, and the environment that it was hitched with.
func (t *Team) Caller(launch agents.LaunchID) (name agents.Name, env config.Environment, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, m := range t.members {
		if m.launch == launch && launch != "" {
			return name, m.hitch.Env, true
		}
	}
	return "", nil, false
}

// Hook hands a hook's payload to the launch that fired it, and returns what the hook prints.
func (t *Team) Hook(launch agents.LaunchID, hook terminal.Fired) string {
	name, _, known := t.Caller(launch)
	if !known {
		return ""
	}
	name = t.speaker(name, collar.ConversationOf(hook.Payload))
	if m, d, _ := t.member(name); m != nil && d == nil { // fired before its launch had returned
		m.life.Lock()
		m.life.Unlock() //nolint:staticcheck // waiting is the point
	}
	if pane, local := t.Pane(name).(*terminal.Pane); local {
		return pane.Hook(hook)
	}
	return ""
}

// speaker is the agent whose conversation has fired a hook. A CLI's daemon can serve several, with the variables of the first.
func (t *Team) speaker(marked agents.Name, conversation string) agents.Name {
	state := t.State()
	own := state.Agent(marked)
	if own == nil || conversation == "" || own.Conversation.ID == conversation || own.Conversation.ID == "" {
		return marked
	}
	for _, other := range state.Agents {
		if other.Conversation.ID == conversation && other.Collar == own.Collar && !other.State.Ended() {
			return other.Name
		}
	}
	return marked
}

// retire makes a launch stale, and settles what it leaves open.
func (t *Team) retire(m *member) driver.Driver {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.launch = ""
	if agent := t.state.Agent(m.hitch.Name); agent != nil && agent.Turn != nil {
		t.note(agents.Event{Type: agents.TurnEnded, Agent: agent.Name, Ending: &agents.Ending{Outcome: agents.Interrupted}})
	}
	t.doubtAccepted(m.hitch.Name)
	return m.driver
}

// doubtAccepted is for when a CLI has ended, and its own queue with it.
func (t *Team) doubtAccepted(name agents.Name) {
	if agent := t.state.Agent(name); agent != nil {
		for _, message := range agent.Inbox {
			if message.Receipt == agents.Accepted {
				t.note(agents.Event{Type: agents.MessageUnverified, Agent: name, ID: message.ID, Reason: "the CLI ended with it in its queue"})
			}
		}
	}
}

func endAll(drivers ...driver.Driver) error {
	drivers = slices.DeleteFunc(drivers, func(d driver.Driver) bool { return d == nil })
	var trees []proc.Tree
	var enders sync.WaitGroup
	errs := make([]error, len(drivers)+1)
	for i, d := range drivers {
		if ender, ends := d.(driver.Ender); ends {
			enders.Go(func() { errs[i+1] = ender.End() })
		}
		trees = append(trees, d.Tree())
		defer d.Close()
	}
	errs[0] = proc.End(trees...)
	enders.Wait()
	return errors.Join(errs...)
}

func removeFolder(run string) error {
	if err := collar.HandBack(run); err != nil {
		return err
	}
	return os.RemoveAll(run)
}

// Drop stops an agent and all that it started, and takes it off the roster. A run's seats go with it.
func (t *Team) Drop(name agents.Name) error {
	m, _, err := t.member(name)
	if err != nil {
		return err
	}
	m.stop()
	m.life.Lock()
	defer m.life.Unlock()
	if now, _, _ := t.member(name); now != m {
		return unknown(name)
	}
	t.agentSlot(name).Drop() // which tells a later server to finish this
	err = errors.Join(endAll(t.retire(m)), removeFolder(t.folder(t.State().Agent(name).Spec)))
	for _, seat := range t.State().Agents {
		if seat.Run == name {
			_ = t.Drop(seat.Name) // the run may be dropping it too
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, message := range t.state.Agent(name).Inbox {
		t.note(agents.Event{Type: agents.MessageCancelled, Agent: name, ID: message.ID, Reason: fmt.Sprintf("%s was dropped", name)})
	}
	delete(t.members, name)
	t.note(agents.Event{Type: agents.AgentDropped, Agent: name})
	return err
}

// Stop ends every agent's processes, and closes the log.
func (t *Team) Stop() error {
	t.cancel()
	for _, agent := range t.State().Agents { // a run saves its seats' work and drops them, so it ends first
		if _, d, _ := t.member(agent.Name); agent.Kind == agents.RunKind && d != nil {
			d.Close()
		}
	}
	var drivers []driver.Driver
	for _, agent := range t.State().Agents {
		if m, _, err := t.member(agent.Name); err == nil {
			m.life.Lock()
			defer m.life.Unlock()
			drivers = append(drivers, t.retire(m))
		}
	}
	err := endAll(drivers...)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.note(agents.Event{Type: agents.TeamStopped})
	return errors.Join(err, t.journal.Close())
}
