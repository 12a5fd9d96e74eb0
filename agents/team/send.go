package team

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/vt"
)

// MaxInbox is how many messages may wait for one agent.
const MaxInbox = 1000

// maxRecent is how many messages back one that is sent again is still known.
const maxRecent = 1024

// Progress is how far a message has come.
type Progress struct {
	ID      agents.MessageID
	Receipt agents.Receipt
	Reason  string
	// byState is the Event's ByState.
	byState bool
	// Answer is the turn that the message began or joined, once that has ended.
	Answer *agents.Turn
	// Compacted is set once a compaction that the message asked for is confirmed.
	Compacted bool
}

// Ticket follows one message.
type Ticket struct {
	team     *Team
	to       agents.Name
	progress Progress // under the team's lock
}

// Send logs a message and queues it. The ticket tells what becomes of it.
func (t *Team) Send(to agents.Name, message agents.Message) (*Ticket, error) {
	return t.SendOnce("", to, message)
}

// SendOnce is Send under an id of the sender's. Asked again, as after a crash, it only follows that message.
func (t *Team) SendOnce(id agents.MessageID, to agents.Name, message agents.Message) (*Ticket, error) {
	if _, err := hex.DecodeString(string(id)); err != nil || len(id) != len(agents.NewID()) { // no envelope could carry it
		id = agents.MessageID(agents.NewID())
	}
	if len(message.Text) > agents.MaxMessage {
		return nil, agents.Refuse("the message is over the limit of 1 MiB; put it in a file and send the path")
	}
	if strings.TrimSpace(vt.PlainLines(message.Text)) == "" && !message.Compact {
		return nil, agents.Refuse("the message is empty; give its text as an argument or on standard input")
	}
	maxHops := t.Config().MaxHops
	t.mu.Lock()
	defer t.mu.Unlock()
	if agent := t.state.Agent(to); agent != nil && (t.tickets[id] != nil || slices.Contains(t.recent, id)) {
		return t.reissue(agent, id), nil
	}
	if err := t.admitMessage(to, &message, maxHops); err != nil {
		return nil, err
	}
	message.ID, message.Receipt = id, ""
	if err := t.record(agents.Event{Type: agents.MessageQueued, Agent: to, ID: message.ID, Message: &message}); err != nil {
		return nil, err
	}
	ticket := &Ticket{team: t, to: to, progress: Progress{ID: message.ID, Receipt: agents.Queued}}
	if t.tickets[message.ID] = ticket; time.Now().Before(message.NotBefore) {
		ticket.progress.Reason = message.Schedule()
	}
	return ticket, nil
}

// reissue returns the ticket of a message that was taken earlier.
func (t *Team) reissue(agent *agents.Agent, id agents.MessageID) *Ticket {
	if ticket := t.tickets[id]; ticket != nil {
		return ticket
	}
	ticket := &Ticket{team: t, to: agent.Name, progress: Progress{ID: id, Receipt: agents.Delivered}}
	it := func(m agents.Message) bool { return m.ID == id }
	switch i := slices.IndexFunc(agent.Inbox, it); {
	case i >= 0:
		if ticket.progress.Receipt = agent.Inbox[i].Receipt; time.Now().Before(agent.Inbox[i].NotBefore) {
			ticket.progress.Reason = agent.Inbox[i].Schedule()
		} else if ticket.progress.Receipt == agents.Queued {
			ticket.progress.Reason, ticket.progress.byState = agent.Hold, agent.HeldByState
		}
		t.tickets[id] = ticket
	case agent.Turn != nil && slices.ContainsFunc(agent.Turn.Messages, it):
		t.tickets[id] = ticket
	case agent.Last != nil && slices.ContainsFunc(agent.Last.Messages, it):
		ticket.progress.Answer = agent.Last
	default:
		ticket.progress.Answer = &agents.Turn{Ending: agents.Ending{Outcome: agents.Errored, Lost: true, Error: "It ended while the server was away; its answer is in ggboss log."}}
	}
	return ticket
}

func (t *Team) updateRecent(event agents.Event) {
	switch event.Type {
	case agents.TeamStarted, agents.TeamState:
		t.recent = event.Recent
	case agents.MessageQueued:
		t.recent = append(t.recent[max(len(t.recent)+1-maxRecent, 0):], event.ID)
	case agents.MessageCancelled:
		t.recent = slices.DeleteFunc(t.recent, func(id agents.MessageID) bool { return id == event.ID })
	default:
	}
}

func (t *Team) admitMessage(to agents.Name, message *agents.Message, maxHops int) error {
	agent := t.state.Agent(to)
	switch {
	case agent == nil:
		return unknown(to)
	case agent.IsProgram():
		return agents.Refuse("%s is a plain program, and a message typed there could run as a command; use ggboss keys %[1]s --text", to)
	case agent.State.Ended() && agent.Kind != agents.BossKind: // the boss is launched again for its mail
		return ended(agent)
	case len(agent.Inbox) >= MaxInbox:
		return agents.Refuse("%d messages already wait for %s; see ggboss queue %[2]s", len(agent.Inbox), to)
	}
	if sender := t.state.Agent(agents.Name(message.From.Name)); sender != nil && message.From.Origin == agents.FromAgent {
		if message.Hops = sender.Turn.Cause().Hops + 1; message.Hops > maxHops {
			reason := fmt.Sprintf("agents have passed %d messages in a chain with no word from the user", maxHops)
			t.note(agents.Event{Type: agents.LoopCapped, Agent: sender.Name, Reason: reason})
			return agents.Refuse("not sent: %s; stop here and tell the user where things stand", reason)
		}
	}
	return nil
}

func (t *Team) updateTickets(event agents.Event) {
	if ticket := t.tickets[event.ID]; ticket != nil {
		if receipt, gives := event.Receipt(); gives {
			ticket.progress.Receipt, ticket.progress.Reason, ticket.progress.byState = receipt, event.Reason, event.ByState
		}
		if event.Type == agents.Compacted {
			ticket.progress.Compacted, ticket.progress.Reason = true, ""
		}
		if event.Type == agents.MessageCancelled || ticket.progress.Compacted && event.Type == agents.MessageDelivered {
			delete(t.tickets, event.ID)
		}
	}
	if agent := t.state.Agent(event.Agent); event.Type == agents.TurnEnded && agent != nil && agent.Last != nil {
		for _, message := range agent.Last.Messages {
			if ticket := t.tickets[message.ID]; ticket != nil {
				ticket.progress.Answer = agent.Last
				delete(t.tickets, message.ID)
			}
		}
	}
}

// Progress is how far the message has come by now.
func (k *Ticket) Progress() Progress {
	k.team.mu.Lock()
	defer k.team.mu.Unlock()
	return k.progress
}

// Receipt waits until the message is handed over, or is known to be held.
func (k *Ticket) Receipt(ctx context.Context) (Progress, error) {
	return k.await(ctx, func(p Progress, _ *agents.Agent) bool {
		return p.Receipt != agents.Typing && (p.Receipt != agents.Queued || p.Reason != "")
	})
}

// AfterState is Receipt for a sender that has just seen the agent come to rest, by
// booting or by an interrupt. A hold that names its earlier state is stale.
func (k *Ticket) AfterState(ctx context.Context) (Progress, error) {
	return k.await(ctx, func(p Progress, agent *agents.Agent) bool {
		stale := agent != nil && agent.State == agents.Idle && p.byState
		return p.Receipt != agents.Typing && (p.Receipt != agents.Queued || p.Reason != "" && !stale)
	})
}

// Answer waits for the end of the turn that the message begins. It returns
// sooner, with no Answer, when there will be none.
func (k *Ticket) Answer(ctx context.Context) (Progress, error) {
	return k.await(ctx, func(p Progress, agent *agents.Agent) bool {
		return p.Answer != nil || p.Receipt == agents.Cancelled || p.Receipt == agents.Unverified ||
			agent == nil || agent.State.Ended() && agent.Turn == nil && agent.Kind != agents.BossKind
	})
}

func (k *Ticket) await(ctx context.Context, reached func(Progress, *agents.Agent) bool) (progress Progress, err error) {
	_, err = k.team.Await(ctx, func(state agents.Team) bool {
		progress = k.Progress()
		k.team.mu.Lock()
		agent := state.Agent(k.to)
		if agent == nil { // it may have been renamed since that state
			agent = k.team.state.Agent(k.to)
		}
		k.team.mu.Unlock()
		return reached(progress, agent)
	})
	return progress, err
}

// Cancel withdraws a message that is still held, or forgets one that is unverified.
func (t *Team) Cancel(id agents.MessageID, reason string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, agent := range t.state.Agents {
		i := slices.IndexFunc(agent.Inbox, func(m agents.Message) bool { return m.ID == id })
		if i < 0 {
			continue
		}
		if receipt := agent.Inbox[i].Receipt; receipt != agents.Queued && receipt != agents.Unverified {
			return agents.Refuse("message %s is already with %s; stop it with ggboss interrupt %[2]s", id, agent.Name)
		}
		return t.record(agents.Event{Type: agents.MessageCancelled, Agent: agent.Name, ID: id, Reason: reason})
	}
	return agents.Refuse("no message %s is held; see ggboss queue", id)
}

// Compaction waits until the compaction that the message asks for has ended, and
// its note has a receipt. Unless patient, it also returns when the message is held.
func (k *Ticket) Compaction(ctx context.Context, patient bool) (Progress, error) {
	return k.await(ctx, func(p Progress, agent *agents.Agent) bool {
		held := p.Receipt == agents.Queued && p.Reason != ""
		return agent == nil || p.Receipt != agents.Typing && p.Receipt != agents.Queued ||
			held && (!patient || p.Compacted || agent.State.Ended())
	})
}

// Recover delivers the first unverified message again, if it is seen to be still
// in the agent's input box.
func (t *Team) Recover(ctx context.Context, name agents.Name) (*Ticket, error) {
	agent, _, err := t.running(name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(agent.Inbox, func(m agents.Message) bool { return m.Receipt == agents.Unverified })
	pane := t.Pane(name)
	if i < 0 || pane == nil {
		return nil, agents.Refuse("%s has no unverified message to recover", name)
	}
	message := agent.Inbox[i]
	if err := pane.Reclaim(ctx, message); err != nil {
		return nil, fmt.Errorf("%s: %w; message %s is kept in %s", name, err, message.ID, t.Place.Log())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if ticket := t.tickets[message.ID]; ticket != nil && ticket.progress.Receipt == agents.Unverified {
		return ticket, t.record(agents.Event{Type: agents.MessageHeld, Agent: name, ID: message.ID, Source: "recover"})
	}
	return nil, agents.Refuse("message %s has been settled meanwhile", message.ID)
}
