package config

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime lets an editor finish saving, which can take several steps.
const settleTime = 40 * time.Millisecond

// Watch follows files in the home, by name, until ctx ends. Once it has returned,
// no save is missed. It watches folders, because editors replace files.
func (h Home) Watch(ctx context.Context, changed map[string]func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch %s: %w", h, err)
	}
	names := map[string]string{}
	for name := range changed {
		names[h.Path(name)] = name
		if target, err := filepath.EvalSymlinks(h.Path(name)); err == nil {
			names[target] = name
		}
	}
	for path := range names {
		if err := watcher.Add(filepath.Dir(path)); err != nil {
			_ = watcher.Close()
			return fmt.Errorf("watch %s: %w", path, err)
		}
	}
	go func() {
		defer func() { _ = watcher.Close() }()
		saved := map[string]bool{}
		var settled <-chan time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Errors: //nolint:errcheck // events were dropped, so any file may have changed
				for name := range changed {
					saved[name], settled = true, time.After(settleTime)
				}
			case event := <-watcher.Events:
				if name, watched := names[event.Name]; watched {
					saved[name], settled = true, time.After(settleTime)
				}
			case <-settled:
				for name := range saved {
					changed[name]()
				}
				clear(saved)
			}
		}
	}()
	return nil
}
