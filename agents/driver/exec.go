package driver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/feed"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// ExecSpec is a CLI that is run once for each message.
type ExecSpec struct {
	Host   Host
	Collar *collar.Collar
	Launch collar.Launch
	Feed   *feed.Feed
}

// Exec drives it. Between turns there is no process.
type Exec struct {
	spec ExecSpec

	mu      sync.Mutex
	reading agents.Reading
	running *execTurn
	// earlier retells the last turns to an agent that is spoken to, since no conversation is kept.
	earlier []string
}

// execTurn is one run. Its decoder's fields belong to the goroutine that reads.
type execTurn struct {
	decoder
	pid    int
	reaped chan struct{}
	dir    string
	// dialogue is nil for a CLI that takes its prompt and asks nothing.
	dialogue dialogue
	// concluded is set once the dialogue is over.
	concluded bool
	// prompts is set when the CLI applies its own permissions, and unattended when nobody would answer it.
	prompts, unattended bool

	// These are under the driver's lock.
	silence  time.Duration
	requests []request
	denials  []agents.Denial
	allowed  time.Duration
	stopped  *agents.Ending
}

// StartExec returns an agent that is idle.
func StartExec(spec ExecSpec) *Exec {
	e := &Exec{spec: spec}
	e.set(streamReading(agents.Idle, "no turn is running", ""))
	return e
}

func (e *Exec) set(reading agents.Reading) {
	e.reading = reading
	e.spec.Host.reportReading(reading)
}

// Hold implements Driver.
func (e *Exec) Hold() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running != nil {
		return "it is in a turn"
	}
	return ""
}

// Deliver implements Driver. A turn that cannot start fails, and says why.
func (e *Exec) Deliver(_ context.Context, d Delivery) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	l, host, prompt := e.spec.Launch, e.spec.Host, d.Text
	job := cmp.Or(d.Message.Job, &agents.Job{Dir: l.Dir, Writes: l.Spec.Run == ""})
	if d.Message.Job == nil {
		prompt = l.Brief + "\n" + strings.Join(e.earlier, "") + "\n" + prompt
	}
	t := &execTurn{decoder: decoder{host: host, feed: e.spec.Feed}, reaped: make(chan struct{}), allowed: job.Silence}
	t.dir, t.prompts, t.unattended = job.Dir, job.Writes && !l.Yolo, job.Unattended
	gist, _, _ := strings.Cut(cmp.Or(d.Message.Text, d.Text), "\n")
	t.feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: map[bool]string{true: "may write", false: "read-only"}[job.Writes], Text: agents.Clip(gist, 300)})
	host.Report(agents.Event{Type: agents.TurnStarted})
	host.reportMessage(agents.MessageDelivered, d.Message.ID)

	output, stdout := io.Pipe()
	var complaint agents.Tail
	cmd, err := e.spec.Collar.ExecCommand(l, *job, prompt)
	if err == nil && e.spec.Collar.Asks(l, *job) {
		err = e.prepareDialogue(t, cmd, prompt)
	}
	if err == nil {
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = stdout, &complaint, 200*time.Millisecond, &syscall.SysProcAttr{Setsid: true}
		err = cmd.Start()
	}
	if err != nil {
		e.end(t, failed(err))
		return nil
	}
	t.pid, e.running = cmd.Process.Pid, t
	host.Report(agents.Event{Type: agents.AgentSpawned, PID: t.pid})
	e.set(t.reading())
	go func() {
		_ = cmd.Wait() // ProcessState says the same
		close(t.reaped)
		_ = stdout.Close()
	}()
	go func() {
		defer host.guard()
		err := e.read(t, output)
		<-t.reaped
		_ = proc.End(e.Tree()) // what it left running; dropping the agent tries again
		ending := t.ending(cmd.ProcessState, cmp.Or(err, errors.New(complaint.String())))
		if t.concluded && t.finished && t.failure == "" {
			ending.Outcome, ending.Error = agents.Completed, ""
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if d.Message.Job == nil {
			const turns, each = 4, 3000
			e.earlier = append(e.earlier[max(len(e.earlier)-turns+1, 0):], fmt.Sprintf("\nEarlier, and done:\n%s\nYou answered:\n%s\n", agents.Clip(d.Message.Text, each), agents.Clip(ending.Reply, each)))
		}
		e.end(t, *cmp.Or(t.stopped, &ending))
	}()
	return nil
}

func (e *Exec) prepareDialogue(t *execTurn, cmd *exec.Cmd, prompt string) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cli, out := e.spec.Collar, &outbox{to: stdin}
	t.dialogue = newDialogue(cli.Exec.Asking.Protocol, exchange{
		decoder: &t.decoder, outbox: out, dir: t.dir, prompt: cli.Mentions.Literal(prompt, t.dir, cmd.Env),
		ask:      func(r request) { e.ask(t, r) },
		withdraw: func(id string) { e.withdraw(t, id) },
		conclude: func() {
			t.concluded = true
			out.close()
			go e.endIfLingering(t)
		},
	}, config.Environment(cmd.Env).Get(cli.Exec.Asking.Key))
	return nil
}

// endIfLingering is for Gemini CLI 0.61, which outlives its input while an MCP server runs.
func (e *Exec) endIfLingering(t *execTurn) {
	select {
	case <-t.reaped:
	case <-time.After(2 * time.Second):
		_ = proc.End(proc.Tree{Root: e.spec.Host.tree(t.pid, t.reaped).Root}) // the reader ends the rest
	}
}

func (e *Exec) read(t *execTurn, output *io.PipeReader) error {
	defer func() { _ = output.Close() }()
	if t.dialogue != nil {
		t.dialogue.begin()
	}
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, maxStreamLine); lines.Scan(); {
		e.mu.Lock()
		t.silence = 0
		if t.prompts && (t.dialogue == nil || t.finished) { // it could not ask: work in the background outlasts the input
			t.denyUnasked(deniedIn(lines.Text()))
		}
		e.mu.Unlock()
		if t.dialogue != nil {
			t.dialogue.hear(gjson.Parse(lines.Text()))
		} else {
			t.decode(e.spec.Collar.Exec.Output, lines.Text())
		}
	}
	return lines.Err()
}

func (e *Exec) end(t *execTurn, ending agents.Ending) {
	t.feed.EndStream()
	for _, open := range t.requests {
		t.deny(open.subject, false)
	}
	ending.Denied = t.denials
	reading := streamReading(agents.Idle, "no turn is running", "")
	switch ending.Outcome {
	case agents.Errored:
		reading.Detail = "last turn failed: " + vt.Plain(ending.Error)
		t.feed.Add(feed.Entry{Kind: feed.ProblemEntry, Text: ending.Error})
		if limit := limitIn(e.spec.Collar, ending.Error, agents.ByStream, time.Now()); limit != nil && e.spec.Launch.Spec.Run == "" { // a workflow decides for its own seats
			reading, ending.Limited = *limit, true
		}
	case agents.Interrupted:
		t.feed.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "Interrupted."})
	case agents.Completed:
	}
	e.running = nil
	e.spec.Host.Report(agents.Event{Type: agents.AgentSpawned})
	e.spec.Host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending})
	e.set(reading)
}

func (e *Exec) stop(ending agents.Ending) {
	if t := e.running; t != nil && t.stopped == nil {
		t.stopped = &ending
		tree := proc.Tree{Root: e.spec.Host.tree(t.pid, t.reaped).Root}
		go func() { _ = proc.End(tree) }() // the reader ends the rest
	}
}

// Interrupt implements Driver.
func (e *Exec) Interrupt() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop(agents.Ending{Outcome: agents.Interrupted})
	return nil
}

// Compact implements Driver.
func (e *Exec) Compact(context.Context) error {
	return errors.New("a headless agent keeps no conversation")
}

// Observe implements Driver.
func (e *Exec) Observe(elapsed, _ time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if t := e.running; t != nil && e.reading.State == agents.Working {
		if t.allowed > 0 && t.silence >= t.allowed {
			e.stop(failed(fmt.Errorf("it printed nothing for %s", t.allowed)))
		}
		t.silence += elapsed
	}
}

// Tree implements Driver.
func (e *Exec) Tree() proc.Tree {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := cmp.Or(e.running, &execTurn{})
	return e.spec.Host.tree(t.pid, t.reaped)
}

// Suspend implements Driver.
func (e *Exec) Suspend(ctx context.Context) error {
	err := proc.Suspend(ctx, e.Tree())
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.set(suspended())
	}
	return err
}

// Resume implements Driver.
func (e *Exec) Resume(ctx context.Context) error {
	err := proc.Continue(ctx, e.Tree())
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.reading.State == agents.Suspended && e.running != nil {
		e.set(e.running.reading())
	} else if e.reading.State == agents.Suspended {
		e.set(streamReading(agents.Idle, "it was continued", ""))
	}
	return err
}

// Close implements Driver.
func (e *Exec) Close() {}
