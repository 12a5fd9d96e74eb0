package headless

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/agents/feed"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// ExecSpec is a CLI that is run once for each message.
type ExecSpec struct {
	Host   driver.Host
	Collar *collar.Collar
	Launch collar.Launch
	Feed   *feed.Feed
	// Scratch is the folder whose disk holds a turn's output.
	Scratch string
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
	process
	// dialogue is nil for a CLI that takes its prompt and asks nothing.
	dialogue dialogue
	// concluded is set once the dialogue is over.
	concluded bool

	// These are under the driver's lock.
	execMemory
	silence  time.Duration
	asked    int
	requests []request
	denials  []agents.Denial
	// replaying is set while output that an earlier server has heard is read again.
	replaying bool
}

// execMemory is what the keeper holds of a turn. With its output, that is all that a later server needs to go on with it.
type execMemory struct {
	Message agents.MessageID
	Job     agents.Job
	// Asked is the message, where it has no job. Prompts is set when the CLI applies its own permissions.
	Asked   string
	Prompts bool
	Stopped *agents.Ending

	// These are of a dialogue.
	Protocol    collar.Protocol
	Prompt, Key string
	Sent        int
	Writing     bool
	Allowed     map[int]bool
}

// StartExec returns an agent that is idle.
func StartExec(spec ExecSpec) *Exec {
	e := &Exec{spec: spec}
	e.set(streamReading(agents.Idle, "no turn is running", ""))
	return e
}

func (e *Exec) set(reading agents.Reading) {
	e.reading = reading
	e.spec.Host.ReportReading(reading)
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
func (e *Exec) Deliver(_ context.Context, d driver.Delivery) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	l, host, prompt := e.spec.Launch, e.spec.Host, d.Text
	job := *cmp.Or(d.Message.Job, &agents.Job{Dir: l.Dir, Writes: l.Spec.Run == ""})
	t := &execTurn{decoder: decoder{host: host, feed: e.spec.Feed}}
	t.execMemory = execMemory{Message: d.Message.ID, Job: job, Prompts: job.Writes && !l.Yolo, Allowed: map[int]bool{}}
	if d.Message.Job == nil {
		t.Asked, prompt = d.Message.Text, l.Brief+"\n"+strings.Join(e.earlier, "")+"\n"+prompt
	}
	t.announce(cmp.Or(d.Message.Text, d.Text))
	host.Report(agents.Event{Type: agents.TurnStarted})
	host.ReportMessage(agents.MessageDelivered, d.Message.ID)
	if err := e.start(t, prompt); err != nil {
		e.end(t, failed(err))
		return nil
	}
	e.running = t
	host.Report(agents.Event{Type: agents.AgentSpawned, PID: t.child.PID})
	e.set(t.reading())
	go e.follow(t, func() {})
	return nil
}

// Finish implements Finisher. A turn's process is started only once its message counts as delivered.
func (e *Exec) Finish(context.Context, driver.Delivery) error { return driver.ErrNotSent }

func (t *execTurn) announce(text string) {
	leave := "read-only"
	if t.Job.Writes {
		leave = "may write"
	}
	gist, _, _ := strings.Cut(text, "\n")
	t.feed.Add(feed.Entry{Kind: feed.BoxEntry, Who: leave, Text: agents.Clip(gist, 300)})
}

func (e *Exec) start(t *execTurn, prompt string) error {
	if _, err := os.Stat(t.Job.Dir); err != nil { // exec would blame the program
		return fmt.Errorf("its folder is gone: %w", err)
	}
	cli := e.spec.Collar
	cmd, err := cli.ExecCommand(e.spec.Launch, t.Job, prompt)
	if err != nil {
		return err
	}
	if cli.Asks(e.spec.Launch, t.Job) {
		t.Protocol, t.Prompt = cli.Exec.Asking.Protocol, cli.Mentions.Literal(prompt, t.Job.Dir, cmd.Env)
		t.Key = config.Environment(cmd.Env).Get(cli.Exec.Asking.Key)
	}
	e.spec.Host.Slot.Remember(t.execMemory)
	t.process, err = startProcess(e.spec.Host.Slot, cmd, e.spec.Scratch, t.Protocol != "")
	return err
}

// remember is called under the driver's lock.
func (e *Exec) remember(t *execTurn) {
	if e.running == t {
		e.spec.Host.Slot.Remember(t.execMemory)
	}
}

// follow reads a turn's output from its start, and ends the turn with the process. caughtUp is called when it first has to wait.
func (e *Exec) follow(t *execTurn, caughtUp func()) {
	defer e.spec.Host.Guard()
	defer caughtUp()
	if t.Protocol != "" {
		e.beginDialogue(t)
	}
	unread := e.read(t, t.follower(caughtUp))
	_ = proc.End(e.Tree()) // what it left running; dropping the agent tries again
	<-t.child.Done()
	ending := t.ending(t.child.Exit(), cmp.Or(unread, errors.New(t.complaint())))
	if t.concluded && t.finished && t.failure == "" {
		ending.Outcome, ending.Error = agents.Completed, ""
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if t.Asked != "" {
		const turns, each = 4, 3000
		retold := fmt.Sprintf("\nEarlier, and done:\n%s\nYou answered:\n%s\n", agents.Clip(t.Asked, each), agents.Clip(ending.Reply, each))
		e.earlier = append(e.earlier[max(len(e.earlier)-turns+1, 0):], retold)
	}
	e.end(t, *cmp.Or(t.Stopped, &ending))
}

func (e *Exec) beginDialogue(t *execTurn) {
	out := &outbox{to: t.input, had: t.Sent, noted: func(sent int, writing bool) {
		e.mu.Lock()
		defer e.mu.Unlock()
		t.Sent, t.Writing = sent, writing
		e.remember(t)
	}}
	t.dialogue = newDialogue(t.Protocol, exchange{
		decoder: &t.decoder, outbox: out, dir: t.Job.Dir, prompt: t.Prompt,
		ask:      func(r request) { e.ask(t, r) },
		withdraw: func(id string) { e.withdraw(t, id) },
		conclude: func() {
			t.concluded = true
			out.close()
			go e.endIfLingering(t)
		},
	}, t.Key)
	t.dialogue.begin()
}

// endIfLingering is for Gemini CLI 0.61, which outlives its input while an MCP server runs.
func (e *Exec) endIfLingering(t *execTurn) {
	select {
	case <-t.child.Done():
	case <-time.After(2 * time.Second):
		_ = proc.End(t.tree()) // the reader ends the rest
	}
}

func (e *Exec) read(t *execTurn, output io.Reader) error {
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, maxStreamLine); lines.Scan(); {
		e.mu.Lock()
		t.silence = 0
		if t.Prompts && (t.dialogue == nil || t.finished) { // it could not ask: work in the background outlasts the input
			t.denyUnasked(deniedIn(lines.Text()))
		}
		e.mu.Unlock()
		if t.dialogue != nil {
			t.dialogue.hear(gjson.Parse(lines.Text()))
		} else {
			t.events = e.spec.Collar.Exec.Events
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
		if limit := driver.LimitIn(e.spec.Collar, ending.Error, agents.ByStream, time.Now()); limit != nil && e.spec.Launch.Spec.Run == "" { // a workflow decides for its own seats
			reading, ending.Limited = *limit, true
		}
	case agents.Interrupted:
		t.feed.Add(feed.Entry{Kind: feed.NoticeEntry, Text: "Interrupted."})
	case agents.Completed:
	}
	e.running = nil
	e.spec.Host.Report(agents.Event{Type: agents.AgentSpawned})
	e.spec.Host.Report(agents.Event{Type: agents.TurnEnded, Ending: &ending})
	e.spec.Host.Slot.Drop()
	t.close()
	e.set(reading)
}

func (e *Exec) stop(ending agents.Ending) {
	if t := e.running; t != nil && t.Stopped == nil {
		t.Stopped = &ending
		e.remember(t)
		tree := t.tree()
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
		if t.Job.Silence > 0 && t.silence >= t.Job.Silence {
			e.stop(failed(fmt.Errorf("it printed nothing for %s", t.Job.Silence)))
		}
		t.silence += elapsed
	}
}

// Tree implements Driver.
func (e *Exec) Tree() proc.Tree {
	e.mu.Lock()
	defer e.mu.Unlock()
	tree := e.spec.Host.Launch.Tree()
	if e.running != nil {
		tree.Root = e.running.tree().Root
	}
	return tree
}

// Suspend implements Driver.
func (e *Exec) Suspend(ctx context.Context) error {
	err := proc.Suspend(ctx, e.Tree())
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.set(driver.Suspended())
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
