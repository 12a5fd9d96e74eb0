package pty

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Watchers are those who wait for a screen to change. The zero value has none.
type Watchers struct {
	mu  sync.Mutex
	all atomic.Pointer[[]chan<- struct{}]
}

func (w *Watchers) list() []chan<- struct{} {
	if all := w.all.Load(); all != nil {
		return *all
	}
	return nil
}

// Watch signals wake, without ever blocking, whenever the screen may have changed.
func (w *Watchers) Watch(wake chan<- struct{}) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all.Store(new(append(slices.Clone(w.list()), wake)))
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.all.Store(new(slices.DeleteFunc(slices.Clone(w.list()), func(c chan<- struct{}) bool { return c == wake })))
	}
}

// Wake signals them all.
func (w *Watchers) Wake() {
	for _, watcher := range w.list() {
		Nudge(watcher)
	}
}

// Nudge signals wake, unless a signal already waits there.
func Nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
