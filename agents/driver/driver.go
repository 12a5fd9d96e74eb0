// Package driver is what a team asks of any way to run a CLI. Its two packages, terminal and headless, report the same events.
package driver

import (
	"context"
	"errors"
	"time"

	"ggboss/agents"
	"ggboss/vt"
	"ggboss/vt/keeper"
	"ggboss/vt/proc"
)

// Driver is one launch of one agent.
type Driver interface {
	// Hold says why no message may be handed over now, or "".
	Hold() string
	// Deliver hands a message over, and reports its receipt as an event. After
	// ErrNotSent it is certain that nothing was submitted.
	Deliver(ctx context.Context, delivery Delivery) error
	// Interrupt asks the open turn to stop.
	Interrupt() error
	// Compact returns once the CLI has confirmed a compaction.
	Compact(ctx context.Context) error
	Suspend(ctx context.Context) error
	Resume(ctx context.Context) error
	// Observe is the watchdog's look, for what no event announces. elapsed is
	// the time since its last one, less any that the machine slept.
	Observe(elapsed, wedgedAfter time.Duration)
	// Tree is the processes that the launch has started.
	Tree() proc.Tree
	// Close lets go of the launch, once its processes have been ended.
	Close()
}

// Answerer is a driver whose agent asks the user questions.
type Answerer interface {
	// Answer picks a numbered choice, but only of the very question that the user read.
	Answer(ctx context.Context, question string, choice int) error
}

// Finisher is a driver that outlives a server.
type Finisher interface {
	// Finish is Deliver for a message that the last server had begun to hand over.
	Finish(ctx context.Context, delivery Delivery) error
}

// Ender is a driver whose processes are on another machine.
type Ender interface{ End() error }

// Screen is a driver with a terminal, on this machine or another.
type Screen interface {
	Driver
	Snapshot(*vt.Frame)
	SnapshotSettled(*vt.Frame) bool
	Scrollback(above int) *vt.Scrollback
	InputModes() vt.InputModes
	Bells() int
	Size() vt.Size
	Resize(vt.Size)
	// Watch signals wake, without ever blocking, whenever the screen may have changed.
	Watch(wake chan<- struct{}) (stop func())
	// Type passes on the user's keys, and Write input that is no typing.
	Type(input []byte) error
	Write(input []byte) error
	TellFocus(focused bool)
	// Draft returns what is typed in the composer, if one is on screen.
	Draft() (draft string, found bool)
	Reclaim(ctx context.Context, m agents.Message) error
	AbandonCompaction() error
}

// ErrNotSent wraps why a delivery was given up before it could land.
var ErrNotSent = errors.New("not sent")

// Delivery is a message and the exact text that the agent is to get.
type Delivery struct {
	Message agents.Message
	Text    string
	Effort  string
}

// Host is the team, as a driver sees it.
type Host struct {
	Launch agents.LaunchID
	// Slot is where the keeper holds the launch.
	Slot keeper.Slot
	// CaughtUp is closed once the hooks that fired while there was no server have been heard.
	CaughtUp <-chan struct{}
	// Report takes events in order. It never calls back into the driver.
	Report func(agents.Event)
	// Wake says that Hold may have changed.
	Wake func()
	// Panicked takes a panic that has ended a part of the driver.
	Panicked func(value any)
}

// Guard is deferred by each goroutine, so that its panic ends only this agent.
func (h Host) Guard() {
	if value := recover(); value != nil {
		h.Panicked(value)
	}
}

// Tree is all that a launch has started. A process that was reaped is left out, since its id may be another's by now.
func (h Host) Tree(pid int, reaped <-chan struct{}) proc.Tree {
	tree := h.Launch.Tree()
	if !IsClosed(reaped) {
		tree.Root = pid
	}
	return tree
}

// ReportMessage reports a message's receipt.
func (h Host) ReportMessage(kind agents.EventType, id agents.MessageID) {
	h.Report(agents.Event{Type: kind, ID: id})
}

// ReportReading reports a change of state.
func (h Host) ReportReading(reading agents.Reading) {
	h.Report(agents.Event{Type: agents.StateChanged, Reading: &reading})
}

// IsClosed does not wait.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Suspended is the reading of a stopped agent.
func Suspended() agents.Reading {
	return agents.Reading{State: agents.Suspended, Witness: agents.ByProcess, Evidence: "the whole process tree is stopped"}
}
