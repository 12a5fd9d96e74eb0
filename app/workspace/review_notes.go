package workspace

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"ggboss/config"
	"ggboss/panes/diff"
)

// viewedLifetime is how long work with no comments keeps its viewed marks.
const viewedLifetime = 30 * 24 * time.Hour

// reviews has the user's notes on each piece of work. They are in a file, since lanes outlast the team.
type reviews struct {
	path string

	mu  sync.Mutex
	all map[string]*reviewNotes
	// unreadable keeps a file that could not be read from being replaced.
	unreadable error
}

type reviewNotes struct {
	Notes   *diff.Notes `json:"notes"`
	Changed time.Time   `json:"changed"`
}

func readReviews(team config.Team) *reviews {
	r := &reviews{path: team.Home.Path("reviews", team.Name+".json"), all: map[string]*reviewNotes{}}
	file, err := config.ReadOptional(r.path)
	if err == nil {
		err = file.DecodeJSON(&r.all)
	}
	if err != nil {
		r.unreadable = fmt.Errorf("%w; move the file away and run ggboss restart", err)
	}
	return r
}

// on returns the notes on some work, which all clients share.
func (r *reviews) on(key string) *diff.Notes {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.all[key] == nil || r.all[key].Notes == nil {
		r.all[key] = &reviewNotes{Notes: diff.NewNotes()}
	}
	return r.all[key].Notes
}

// save is called when the notes on some work have changed.
func (r *reviews) save(key string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unreadable != nil {
		return r.unreadable
	}
	r.all[key].Changed = time.Now()
	kept := maps.Clone(r.all)
	maps.DeleteFunc(kept, func(_ string, old *reviewNotes) bool {
		return old == nil || old.Notes == nil || old.Notes.Count() == 0 && time.Since(old.Changed) > viewedLifetime
	})
	return config.WriteJSON(r.path, kept)
}
