// Package terminal drives a CLI in a pane: it types, and reads hooks and the screen.
package terminal

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/driver"
	"ggboss/vt"
	"ggboss/vt/keeper"
	"ggboss/vt/proc"
	"ggboss/vt/pty"
)

// screenRest is the pause between looks at a screen that keeps changing.
const screenRest = 40 * time.Millisecond

// PaneSpec is what a pane runs.
type PaneSpec struct {
	Host    driver.Host
	Command *exec.Cmd
	// Collar is nil for a plain program.
	Collar *collar.Collar
	// Resumed is the conversation that the launch goes on with, if any.
	Resumed  agents.Conversation
	Brief    string
	Size     vt.Size
	Terminal vt.Options
	Throttle pty.Throttle
	Scratch  string
	// Guest is set if the CLI runs inside the pane's own program.
	Guest *Guest
}

// Pane drives an interactive program on a pty.
type Pane struct {
	*pty.Process
	host   driver.Host
	collar *collar.Collar
	brief  string
	// news wakes the monitor at once, where mere output waits for screenRest.
	news chan struct{}

	mu         sync.Mutex
	frame      vt.Frame
	witnesses  witnesses
	turn       turn
	typist     typist
	reported   agents.Reading
	reportedAt time.Time
	lastHold   string
	// heard counts the notices taken, and hooks has the ids of the last ones. After a crash, both come again.
	heard  int
	hooks  []string
	closed bool
	guest  *Guest
	// successor has taken the terminal over, and this pane no longer reads or types.
	successor *Pane
	// entered is closed once an Enter that the last server was about to press has been seen to.
	entered chan struct{}
	// changed is closed and replaced after each look.
	changed chan struct{}
}

// StartPane launches a program.
func StartPane(spec PaneSpec) (*Pane, error) {
	p := newPane(spec)
	p.mu.Lock() // output must wait for p.Process
	defer p.mu.Unlock()
	var err error
	if p.Process, err = pty.Start(p.ptySpec(spec)); err != nil {
		return nil, err
	}
	p.begin(0)
	return p, nil
}

func newPane(spec PaneSpec) *Pane {
	p := &Pane{host: spec.Host, collar: spec.Collar, brief: spec.Brief, guest: spec.Guest, news: make(chan struct{}, 1), changed: make(chan struct{})}
	p.witnesses.launched, p.turn.conversation = time.Now(), spec.Resumed
	return p
}

func (p *Pane) ptySpec(spec PaneSpec) pty.Spec {
	return pty.Spec{
		Command: spec.Command, Size: spec.Size, Terminal: spec.Terminal, Throttle: spec.Throttle,
		Slot: spec.Host.Slot, Scratch: spec.Scratch, Notices: p.notice, Panicked: spec.Host.Panicked,
	}
}

func (p *Pane) begin(knownPID int) {
	if knownPID != p.PID() {
		p.host.Report(agents.Event{Type: agents.AgentSpawned, PID: p.PID()})
	}
	p.look(time.Now())
	go p.monitor()
}

// Close implements Driver.
func (p *Pane) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Process.Close()
}

// monitor looks again whenever a witness may have something new. It keeps no
// timer while all is at rest.
func (p *Pane) monitor() {
	defer p.host.Guard()
	output := make(chan struct{}, 1)
	if p.collar != nil {
		defer p.Watch(output)()
	}
	var rested <-chan time.Time
	<-p.host.CaughtUp
	for {
		exited := driver.IsClosed(p.Done()) || p.successorNow() != nil
		var due <-chan time.Time
		if again := p.lookNow(); again > 0 {
			due = time.After(again)
		}
		if exited {
			return
		}
		select {
		case <-output:
			if rested != nil {
				select {
				case <-rested:
				case <-p.news:
				}
			}
			rested = time.After(screenRest)
		case <-p.news:
		case <-due:
		case <-p.Done():
		}
	}
}

func (p *Pane) lookNow() (again time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.look(time.Now())
}

// look asks every witness, reports what has changed, and returns how soon time
// alone could change it again, or 0.
func (p *Pane) look(now time.Time) time.Duration {
	if p.successor != nil {
		return 0
	}
	c := clock{now: now}
	w := &p.witnesses
	caughtUp := driver.IsClosed(p.host.CaughtUp) // until then, the hook that ends the turn may be on its way
	if driver.IsClosed(p.Done()) && caughtUp {
		w.exit = p.Outcome().String()
		if p.Outcome() == (keeper.Exit{}) {
			w.exitCause = agents.EndedWell
		}
	}
	if p.guest != nil && caughtUp && w.exit == "" && !proc.Alive(p.guest.PID) {
		w.exit = "it has gone back to the shell"
	}
	if p.collar != nil {
		p.Snapshot(&p.frame)
		if slices.Contains(p.frame.Changed, true) {
			w.still, w.drawnAt = stillness{}, now
		}
		if w.readScreen(p.collar.Pane, &p.frame, &c); caughtUp {
			p.turn.sawWork = p.turn.sawWork || w.title.witness == agents.ByScreen && w.title.state != agents.Idle
			p.followTurn(&c)
		}
	}
	if p.guest != nil && w.exit != "" && !driver.IsClosed(p.Done()) {
		p.giveBack()
		return 0
	}
	if reading := p.decide(&c); caughtUp && !reading.Same(p.reported) {
		p.reported, p.reportedAt = reading, now
		p.host.ReportReading(reading)
		p.remember()
	}
	p.dismissDialog(&c)
	p.doubtDraft(&c)
	if hold := p.hold(&c); hold != p.lastHold {
		p.lastHold = hold
		p.host.Wake()
	}
	close(p.changed)
	p.changed = make(chan struct{})
	return c.next
}

// clock answers whether time has passed, and remembers when a no turns to a yes.
type clock struct {
	now  time.Time
	next time.Duration
}

func (c *clock) passed(since time.Time, wait time.Duration) bool {
	left := since.Add(wait).Sub(c.now)
	if left > 0 && (c.next == 0 || left < c.next) {
		c.next = left
	}
	return left <= 0
}

var errTimeout = errors.New("timed out")

// await looks at each change of the screen until done, which runs under the
// lock, says yes.
func (p *Pane) await(ctx context.Context, timeout time.Duration, done func() bool) error {
	output := make(chan struct{}, 1)
	defer p.Watch(output)()
	expired := time.After(timeout)
	for {
		changed, finished := p.check(done)
		if finished {
			return nil
		}
		select {
		case <-output:
		case <-changed:
		case <-expired:
			return errTimeout
		case <-p.Done():
			return pty.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Pane) check(done func() bool) (changed <-chan struct{}, finished bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.look(time.Now())
	return p.changed, done()
}

// update changes what the witnesses know, and looks again.
func (p *Pane) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.look(time.Now())
	p.remember()
	pty.Nudge(p.news)
}

func (p *Pane) notice(notices []vt.Notice, before int) {
	if next := p.successorNow(); next != nil {
		next.notice(notices, before)
		return
	}
	if p.collar == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, notice := range notices {
		if before+i < p.heard {
			continue
		}
		p.heard = before + i + 1
		if wasBlocked := p.witnesses.signal().state == agents.Blocked; p.witnesses.hear(p.collar.Pane, notice, time.Now()) {
			if wasBlocked && p.witnesses.signal().state != agents.Blocked {
				p.witnesses.askings++ // the same dialog again is another question
			}
			p.turn.sawWork = p.turn.sawWork || p.witnesses.signal().state != agents.Idle
			p.remember()
			pty.Nudge(p.news)
		}
	}
}

// Draft returns what is typed in the composer, if one is on screen.
func (p *Pane) Draft() (draft string, found bool) {
	_ = p.await(context.Background(), 4*redrawTime, func() bool { // a box that is being drawn again is waited for
		w := &p.witnesses
		draft, found = w.draft, w.composer
		return found || p.collar == nil || w.dialog != nil || time.Since(w.composerSince) > 4*redrawTime
	})
	return draft, found
}

// Observe implements Driver.
func (p *Pane) Observe(elapsed, wedgedAfter time.Duration) {
	stopped := !driver.IsClosed(p.Done()) && proc.Stopped(p.PID())
	p.update(func() {
		w := &p.witnesses
		p.rereadUsage()
		if w.stopped = stopped; elapsed == 0 || p.reported.State != agents.Working {
			return
		}
		// The first look only finds the screen as it is. It takes a second to see it stand still.
		if w.still.looks++; w.still.looks > 1 {
			w.still.time += elapsed
			w.still.wedged = w.still.time >= wedgedAfter
		}
	})
}

// Tree implements Driver.
func (p *Pane) Tree() proc.Tree { return p.host.Tree(p.PID(), p.Done()) }

// Suspend implements Driver.
func (p *Pane) Suspend(ctx context.Context) error {
	if err := proc.Suspend(ctx, p.Tree()); err != nil {
		return errors.Join(err, proc.Continue(context.WithoutCancel(ctx), p.Tree()))
	}
	p.update(func() { p.witnesses.stopped = true })
	return nil
}

// Resume implements Driver. It also wakes a CLI that has suspended itself.
func (p *Pane) Resume(ctx context.Context) error {
	if err := proc.Continue(ctx, p.Tree()); err != nil {
		return err
	}
	p.update(func() { p.witnesses.stopped = false })
	const repaint = 2 * time.Second
	_ = p.await(ctx, repaint, func() bool { return p.reported.State != agents.Suspended }) // the state tells the rest
	return nil
}
