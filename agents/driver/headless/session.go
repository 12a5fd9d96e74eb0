// Package headless drives a CLI over pipes: as one long Session, or as an Exec with a process for each turn.
package headless

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/vt"
	"ggboss/vt/keeper"
	"ggboss/vt/proc"
)

const (
	maxStreamLine = 64 << 20
	openTime      = time.Minute
)

// Output is a piece of a headless agent's answer, or of its thinking.
type Output struct {
	Text     string
	Thinking bool
}

// SessionSpec is what to run with no terminal.
type SessionSpec struct {
	Host    driver.Host
	Command *exec.Cmd
	Collar  *collar.Collar
	Launch  collar.Launch
	// Stream takes output as it comes, in order with the events. It is not logged.
	Stream func(Output)
}

// protocol is one CLI's way of holding a conversation over its standard streams.
type protocol interface {
	// open returns once a prompt can be sent.
	open(ctx context.Context) error
	// rejoin is open for a conversation that an earlier server opened.
	rejoin(conversation string, prompted bool)
	// prompt sends the text. As the CLI's output shows it, receive calls begin and then end.
	prompt(ctx context.Context, text, effort string) error
	interrupt() error
	// receive takes one line of the CLI's output.
	receive(line []byte)
}

// Session drives a CLI that speaks a protocol on its standard streams.
type Session struct {
	spec     SessionSpec
	protocol protocol
	ctx      context.Context // ends with the process
	cancel   func()
	child    *keeper.Child
	streams  streams

	writeMu sync.Mutex

	mu             sync.Mutex
	reading        agents.Reading
	memory         headlessMemory
	inTurn, closed bool
	pending        agents.MessageID // handed over, and not yet seen to begin
	began          chan struct{}
	reply          strings.Builder
	afterTool      bool
	usage          agents.Usage
	spent          agents.Spent
	complaint      agents.Tail
}

// headlessMemory is what the keeper holds for the next server.
type headlessMemory struct {
	Opened       bool
	Conversation string
	// Sent is the last message that is sure to have been written.
	Sent agents.MessageID
}

func newSession(spec SessionSpec, child *keeper.Child, s streams) *Session {
	h := &Session{spec: spec, child: child, streams: s}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	switch spec.Collar.Headless.Protocol {
	case collar.StreamJSON:
		h.protocol = &streamJSON{h: h}
	case collar.AppServer:
		h.protocol = newAppServer(h)
	case collar.ACP:
		h.protocol = newACP(h)
	}
	return h
}

// StartSession launches a CLI.
func StartSession(spec SessionSpec) (*Session, error) {
	child, s, err := startStreams(spec.Host.Slot, spec.Command)
	if err != nil {
		return nil, err
	}
	h := newSession(spec, child, s)
	spec.Host.Report(agents.Event{Type: agents.AgentSpawned, PID: child.PID})
	go h.read()
	go h.open()
	return h, nil
}

// AdoptSession takes over the CLI that an earlier server ran for an agent, in mid-turn too.
func AdoptSession(spec SessionSpec, agent *agents.Agent) (*Session, error) {
	var memory headlessMemory
	child, files := spec.Host.Slot.Held()
	if !spec.Host.Slot.Recall(&memory) || !memory.Opened || child == nil || len(files) != 2 {
		return nil, errors.New("its conversation was not open yet")
	}
	h := newSession(spec, child, streams{files[0], files[1]})
	h.protocol.rejoin(memory.Conversation, memory.Sent != "")
	h.memory, h.usage, h.pending, h.began = memory, agent.Usage, agent.Typing().ID, make(chan struct{})
	if agent.Typing().Compact { // the turn that it took is known by another id
		h.pending = ""
	}
	h.reading, h.inTurn = agent.Reading, agent.Turn != nil || h.pending != ""
	if h.inTurn {
		h.reading = streamReading(agents.Working, "a prompt was sent", "")
	} else if slices.Contains([]agents.State{agents.Working, agents.Booting, agents.Suspended}, agent.State) {
		h.reading = streamReading(agents.Idle, "the conversation is open", "")
	}
	if !proc.Stopped(child.PID) {
		h.set(h.reading)
	}
	go h.read()
	return h, nil
}

func (h *Session) remember(change func(*headlessMemory)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if change(&h.memory); !h.closed {
		h.spec.Host.Slot.Remember(h.memory)
	}
}

func (h *Session) read() {
	const drainTime = 200 * time.Millisecond // its children may hold the streams for ever
	defer h.spec.Host.Guard()
	defer h.cancel()
	complained := make(chan struct{})
	go func() {
		defer close(complained)
		_, _ = io.Copy(&h.complaint, h.streams.complaints)
	}()
	go func() {
		<-h.child.Done()
		deadline := time.Now().Add(drainTime)
		_, _ = h.streams.socket.SetDeadline(deadline), h.streams.complaints.SetDeadline(deadline)
	}()
	lines := bufio.NewScanner(&peeker{socket: h.streams.socket})
	for lines.Buffer(nil, maxStreamLine); lines.Scan(); {
		h.protocol.receive(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		h.fail(fmt.Errorf("read its output: %w", err))
	}
	<-h.child.Done()
	<-complained
	h.cancel()
	h.end(failed(errors.New("the CLI ended in mid-turn")))
	h.mu.Lock()
	defer h.mu.Unlock()
	exit := h.child.Exit().String()
	reading := agents.Reading{State: agents.Exited, Witness: agents.ByProcess, Evidence: exit, Detail: exit}
	if !h.memory.Opened {
		reading.State, reading.Detail = agents.Failed, cmp.Or(vt.Plain(h.complaint.String()), exit)
	}
	h.set(reading)
}

func (h *Session) open() {
	defer h.spec.Host.Guard()
	ctx, cancel := context.WithTimeout(h.ctx, openTime)
	defer cancel()
	if err := h.protocol.open(ctx); err != nil {
		h.fail(err)
		return
	}
	h.remember(func(m *headlessMemory) { m.Opened = true })
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(streamReading(agents.Idle, "the conversation is open", ""))
}

func (h *Session) fail(err error) {
	if h.ctx.Err() != nil { // its exit says more
		return
	}
	h.mu.Lock()
	h.set(streamReading(agents.Failed, "the conversation could not go on", vt.Plain(err.Error())))
	h.mu.Unlock()
	_ = proc.End(h.Tree()) // dropping the agent tries again, and reports it
}

func streamReading(state agents.State, evidence, detail string) agents.Reading {
	return agents.Reading{State: state, Witness: agents.ByStream, Evidence: evidence, Detail: detail}
}

func (h *Session) set(reading agents.Reading) {
	if !h.reading.State.Ended() {
		h.reading = reading
		h.spec.Host.ReportReading(reading)
	}
}

// send writes one line of JSON.
func (h *Session) send(message any) error {
	h.writeMu.Lock()
	defer h.writeMu.Unlock()
	return json.NewEncoder(h.streams.socket).Encode(message)
}

// Hold implements Driver.
func (h *Session) Hold() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reading.State == agents.Working {
		return "it is in a turn"
	}
	return ""
}

// Deliver implements Driver.
func (h *Session) Deliver(ctx context.Context, d driver.Delivery) error {
	began := make(chan struct{})
	h.mu.Lock()
	h.pending, h.began, h.afterTool, h.inTurn = d.Message.ID, began, false, true
	h.reply.Reset()
	h.set(streamReading(agents.Working, "a prompt was sent", ""))
	h.mu.Unlock()
	go func() {
		defer h.spec.Host.Guard()
		if err := h.protocol.prompt(h.ctx, d.Text, d.Effort); err == nil {
			h.remember(func(m *headlessMemory) { m.Sent = d.Message.ID })
		} else if h.ctx.Err() == nil {
			h.end(failed(err))
		}
	}()
	return h.awaitBegin(ctx, began)
}

func (h *Session) awaitBegin(ctx context.Context, began <-chan struct{}) error {
	select {
	case <-began:
	case <-h.ctx.Done():
	case <-ctx.Done():
	}
	if !driver.IsClosed(began) {
		return errors.New("the CLI ended before it began a turn")
	}
	return nil
}

// Finish implements Finisher. A prompt that is not known to be written gets a while to show that it was.
func (h *Session) Finish(ctx context.Context, d driver.Delivery) error {
	const doubtTime = 3 * time.Second
	h.mu.Lock()
	began, sent := h.began, h.memory.Sent == d.Message.ID
	h.mu.Unlock()
	if sent {
		return h.awaitBegin(ctx, began)
	}
	ctx, cancel := context.WithTimeout(ctx, doubtTime)
	defer cancel()
	_ = h.awaitBegin(ctx, began) // the lock decides
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending == "" {
		return nil
	}
	h.pending, h.inTurn = "", false
	h.set(streamReading(agents.Idle, "the conversation is open", ""))
	return fmt.Errorf("%w: the server was restarted", driver.ErrNotSent)
}

// Interrupt implements Driver.
func (h *Session) Interrupt() error { return h.protocol.interrupt() }

// Compact implements Driver.
func (h *Session) Compact(context.Context) error {
	return errors.New("a headless agent is compacted by starting it afresh with a summary")
}

// Observe implements Driver. A stream shows no more between its events.
func (h *Session) Observe(_, _ time.Duration) {}

// Tree implements Driver.
func (h *Session) Tree() proc.Tree { return h.spec.Host.Tree(h.child.PID, h.child.Done()) }

// Suspend implements Driver.
func (h *Session) Suspend(ctx context.Context) error {
	err := proc.Suspend(ctx, h.Tree())
	if err == nil {
		h.spec.Host.ReportReading(driver.Suspended())
	}
	return err
}

// Resume implements Driver.
func (h *Session) Resume(ctx context.Context) error {
	err := proc.Continue(ctx, h.Tree())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(h.reading)
	return err
}

// Close implements Driver.
func (h *Session) Close() {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.spec.Host.Slot.Drop()
	h.streams.close()
}
