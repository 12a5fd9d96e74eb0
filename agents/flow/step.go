package flow

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"
)

// A workflow is a plain function, and after a crash it is called again from the top. What it must not
// do twice, or could not do alike, it does in a step. A finished step is not done again: its result is
// read back, and so the function comes to where it was. Model turns and questions are steps too.
//
// So a step's name must be the same each time, and differ from all others of its run. Work outside a
// step, and the step that was under way, must bear being done again.

// Steps keeps the results of finished steps.
type Steps interface {
	Recall(step string, into any) (isDone bool, err error)
	Keep(step string, value any) error
}

// Step does a piece of work once. One that fails or is cut short is not finished.
func Step[T any](ctx context.Context, r *Run, name string, work func() (T, error)) (T, error) {
	return StepIn(ctx, r, r.record, name, work)
}

// StepIn is Step for a result that is to outlive the run.
func StepIn[T any](ctx context.Context, r *Run, steps Steps, name string, work func() (T, error)) (value T, err error) {
	if isDone, err := steps.Recall(name, &value); isDone || err != nil {
		return value, err
	}
	if value, err = work(); err != nil {
		return value, err
	}
	if ctx.Err() != nil {
		return value, context.Cause(ctx)
	}
	return value, r.persist(ctx, func() error { return steps.Keep(name, value) })
}

// Once is Step for an act with no result, such as a line in a session's log.
func (r *Run) Once(name string, act func()) {
	if r.record.has(name, new(bool)) {
		return
	}
	act()
	if !r.IsSuspended() {
		r.Warn(r.record.Keep(name, true))
	}
}

// persist tries a write again for as long as the disk is full.
func (r *Run) persist(ctx context.Context, write func() error) error {
	const pause = time.Second
	for isFirst := true; ; isFirst = false {
		err := write()
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			return err
		}
		if isFirst {
			r.Warn(fmt.Errorf("%w; the run goes on once there is room", err))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

// Stoppable returns a context that interrupting the run ends, without ending the run.
func (r *Run) Stoppable(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interrupt = cancel
	return ctx, cancel
}

// ErrTimeout is the cause when a step has run out of time.
var ErrTimeout = errors.New("timed out")

// Within limits a step's time, unless the limit is 0.
func Within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", ErrTimeout, limit))
}

// Each works on every item, at most limit at once, and returns when all have ended. One that panics ends only itself.
func Each[T any](r *Run, items []T, limit int, work func(T)) {
	var all sync.WaitGroup
	slots := make(chan struct{}, max(limit, 1))
	for _, item := range items {
		slots <- struct{}{}
		all.Add(1)
		r.Team.Go("a part of "+string(r.Name), func(context.Context) {
			defer all.Done()
			defer func() { <-slots }()
			work(item)
		})
	}
	all.Wait()
}
