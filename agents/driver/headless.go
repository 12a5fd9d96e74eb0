package driver

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/vt"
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

// HeadlessSpec is what to run with no terminal.
type HeadlessSpec struct {
	Host    Host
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
	// prompt returns when the turn is over. It calls begin once the CLI has the text.
	prompt(ctx context.Context, text, effort string) agents.Ending
	interrupt() error
	// receive takes one line of the CLI's output.
	receive(line []byte)
}

// Headless drives a CLI that speaks a protocol on its standard streams.
type Headless struct {
	spec     HeadlessSpec
	protocol protocol
	ctx      context.Context // ends with the process
	reaped   chan struct{}

	writeMu sync.Mutex
	stdin   io.WriteCloser

	mu        sync.Mutex
	reading   agents.Reading
	opened    bool
	pending   agents.MessageID // handed over, and not yet seen to begin
	began     chan struct{}
	reply     strings.Builder
	afterTool bool
	usage     agents.Usage
	complaint agents.Tail
}

// StartHeadless launches a CLI.
func StartHeadless(spec HeadlessSpec) (*Headless, error) {
	ctx, cancel := context.WithCancel(context.Background())
	h := &Headless{spec: spec, ctx: ctx, reaped: make(chan struct{})}
	switch spec.Collar.Headless.Protocol {
	case collar.StreamJSON:
		h.protocol = newStreamJSON(h)
	case collar.AppServer:
		h.protocol = newAppServer(h)
	case collar.ACP:
		h.protocol = newACP(h)
	}
	cmd := spec.Command
	output, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, &h.complaint, 200*time.Millisecond
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var err error
	if h.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	spec.Host.Report(agents.Event{Type: agents.AgentSpawned, PID: cmd.Process.Pid})
	go func() {
		_ = cmd.Wait() // ProcessState says the same
		close(h.reaped)
		_ = stdout.Close()
	}()
	go h.read(output, cancel)
	go h.open()
	return h, nil
}

func (h *Headless) read(output *io.PipeReader, cancel func()) {
	defer h.spec.Host.guard()
	defer cancel()
	defer func() { _ = output.Close() }()
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, maxStreamLine); lines.Scan(); {
		h.protocol.receive(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		_ = output.Close()
		h.fail(fmt.Errorf("read its output: %w", err))
	}
	<-h.reaped
	cancel()
	h.mu.Lock()
	defer h.mu.Unlock()
	exit := describeExit(h.spec.Command.ProcessState)
	reading := agents.Reading{State: agents.Exited, Witness: agents.ByProcess, Evidence: exit, Detail: exit}
	if !h.opened {
		reading.State, reading.Detail = agents.Failed, cmp.Or(vt.Plain(h.complaint.String()), exit)
	}
	h.set(reading)
}

func (h *Headless) open() {
	defer h.spec.Host.guard()
	ctx, cancel := context.WithTimeout(h.ctx, openTime)
	defer cancel()
	if err := h.protocol.open(ctx); err != nil {
		h.fail(err)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.opened = true
	h.set(streamReading(agents.Idle, "the conversation is open", ""))
}

func (h *Headless) fail(err error) {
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

func (h *Headless) set(reading agents.Reading) {
	if !h.reading.State.Ended() {
		h.reading = reading
		h.spec.Host.reportReading(reading)
	}
}

// send writes one line of JSON.
func (h *Headless) send(message any) error {
	h.writeMu.Lock()
	defer h.writeMu.Unlock()
	return json.NewEncoder(h.stdin).Encode(message)
}

// Hold implements Driver.
func (h *Headless) Hold() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reading.State == agents.Working {
		return "it is in a turn"
	}
	return ""
}

// Deliver implements Driver.
func (h *Headless) Deliver(ctx context.Context, d Delivery) error {
	began, ended := make(chan struct{}), make(chan struct{})
	h.mu.Lock()
	h.pending, h.began, h.afterTool = d.Message.ID, began, false
	h.reply.Reset()
	h.set(streamReading(agents.Working, "a prompt was sent", ""))
	h.mu.Unlock()
	go func() {
		defer h.spec.Host.guard()
		defer close(ended)
		h.end(h.protocol.prompt(h.ctx, d.Text, d.Effort))
	}()
	select {
	case <-began:
	case <-ended:
	case <-ctx.Done():
	}
	if !closed(began) {
		return errors.New("the CLI ended before it began a turn")
	}
	return nil
}

// begin is called on each sign that the CLI has taken the prompt.
func (h *Headless) begin() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending != "" {
		h.spec.Host.Report(agents.Event{Type: agents.TurnStarted})
		h.spec.Host.reportMessage(agents.MessageDelivered, h.pending)
		h.pending = ""
		close(h.began)
	}
}

func (h *Headless) end(ending agents.Ending) {
	if h.ctx.Err() == nil {
		h.begin()
	} else if ending.Outcome == agents.Errored {
		ending.Error = "the CLI ended in mid-turn"
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	ending.Reply = cmp.Or(ending.Reply, h.reply.String())
	reading := streamReading(agents.Idle, "the turn has ended", "")
	if ending.Outcome == agents.Errored {
		reading.Detail = "last turn failed: " + vt.Plain(ending.Error)
		reading = *cmp.Or(limitIn(h.spec.Collar, ending.Error, agents.ByStream, time.Now()), &reading)
	}
	ending.Limited = reading.State == agents.Limited
	if h.spec.Host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending}); h.ctx.Err() == nil {
		h.set(reading)
	}
}

func failed(err error) agents.Ending {
	return agents.Ending{Outcome: agents.Errored, Error: err.Error()}
}

// stream passes output on. The reply is the text after the last tool call.
func (h *Headless) stream(output Output) {
	h.begin()
	h.mu.Lock()
	defer h.mu.Unlock()
	if output.Text == "" || h.reading.State != agents.Working {
		return
	}
	if !output.Thinking {
		if h.afterTool || h.reply.Len() > maxStreamLine {
			h.reply.Reset()
		}
		h.afterTool = false
		h.reply.WriteString(output.Text)
	}
	h.spec.Stream(output)
}

func (h *Headless) toolStarted(id, name, input string) {
	h.begin()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.afterTool = true
	h.spec.Host.Report(agents.Event{Type: agents.ToolStarted, Tool: &agents.Tool{ID: id, Name: name, Subject: collar.Subject(input)}})
}

func (h *Headless) toolEnded(id string, ok bool) {
	tool := agents.Tool{ID: id, Result: agents.ToolSucceeded}
	if !ok {
		tool.Result = agents.ToolFailed
	}
	h.spec.Host.Report(agents.Event{Type: agents.ToolEnded, Tool: &tool})
}

// used records whichever figures are not zero.
func (h *Headless) used(usage agents.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	usage = agents.Usage{
		Tokens: cmp.Or(usage.Tokens, h.usage.Tokens), CostUSD: cmp.Or(usage.CostUSD, h.usage.CostUSD),
		Window: cmp.Or(usage.Window, h.usage.Window, h.spec.Collar.Transcript.WindowSize),
	}
	if usage != h.usage {
		h.usage = usage
		h.spec.Host.Report(agents.Event{Type: agents.UsageRead, Usage: &usage})
	}
}

func (h *Headless) conversationIs(id string) {
	h.spec.Host.Report(agents.Event{Type: agents.ConversationKnown, Conversation: &agents.Conversation{ID: id}})
}

// Interrupt implements Driver.
func (h *Headless) Interrupt() error { return h.protocol.interrupt() }

// Compact implements Driver.
func (h *Headless) Compact(context.Context) error {
	return errors.New("a headless agent is compacted by starting it afresh with a summary")
}

// Observe implements Driver. A stream shows no more between its events.
func (h *Headless) Observe(_, _ time.Duration) {}

// Tree implements Driver.
func (h *Headless) Tree() proc.Tree { return h.spec.Host.tree(h.spec.Command.Process.Pid, h.reaped) }

// Suspend implements Driver.
func (h *Headless) Suspend(ctx context.Context) error {
	err := proc.Suspend(ctx, h.Tree())
	if err == nil {
		h.spec.Host.reportReading(suspended())
	}
	return err
}

// Resume implements Driver.
func (h *Headless) Resume(ctx context.Context) error {
	err := proc.Continue(ctx, h.Tree())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.set(h.reading)
	return err
}

// Close implements Driver.
func (h *Headless) Close() { _ = h.stdin.Close() }
