package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"ggboss/agents"
	"ggboss/config"
)

// record is all that a run has finished, as a file of JSON lines in its team's folder. Like the
// event log it is only appended to, a line in one write, and a torn line is passed over.
type record struct {
	path string

	mu    sync.Mutex
	steps map[string]json.RawMessage
	turns []*takenTurn
	// taken has the messages that steps have used up, and read counts the script's lines that they have.
	taken map[agents.MessageID]bool
	read  int
	// said counts each line of progress since this server has had the run.
	said map[string]int
}

// entry is one line. A later one of the same step replaces it.
type entry struct {
	Step    string           `json:"step"`
	Value   json.RawMessage  `json:"value"`
	Turn    bool             `json:"turn,omitempty"`
	Message agents.MessageID `json:"message,omitempty"`
	Read    int              `json:"read,omitempty"`
}

func recordsOf(place config.Team) string { return place.Path("runs") }

func newRecord(place config.Team, id agents.RunID) *record {
	path := filepath.Join(recordsOf(place), string(id)+".jsonl")
	return &record{path: path, steps: map[string]json.RawMessage{}, taken: map[agents.MessageID]bool{}, said: map[string]int{}}
}

func readRecord(place config.Team, id agents.RunID) (*record, error) {
	r := newRecord(place, id)
	lines, err := os.ReadFile(r.path)
	for line := range bytes.Lines(lines) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			r.apply(e)
		}
	}
	return r, err
}

func (r *record) apply(e entry) {
	r.steps[e.Step], r.read = e.Value, max(r.read, e.Read)
	if e.Message != "" {
		r.taken[e.Message] = true
	}
	var turn takenTurn
	if e.Turn && json.Unmarshal(e.Value, &turn) == nil {
		turn.Reply = ""
		r.turns = append(r.turns, &turn)
	}
}

// Recall implements Steps.
func (r *record) Recall(step string, into any) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, isDone := r.steps[step]
	if !isDone {
		return false, nil
	}
	if err := json.Unmarshal(value, into); err != nil {
		return false, fmt.Errorf("read the step %s of %s: %w", step, r.path, err)
	}
	return true, nil
}

// has is Recall for a step that can as well be done again.
func (r *record) has(step string, into any) bool {
	isDone, _ := r.Recall(step, into)
	return isDone
}

// Keep implements Steps.
func (r *record) Keep(step string, value any) error { return r.add(entry{Step: step}, value) }

func (r *record) add(e entry, value any) (err error) {
	if e.Value, err = json.Marshal(value); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The line end comes first, so that a torn line cannot swallow this one.
	_, err = file.Write(append([]byte("\n"), config.CompactJSON(e)...))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	r.apply(e)
	return nil
}

// isNews reports whether a line of progress has not yet been said as often as this, and notes that it now has.
func (r *record) isNews(text string) bool {
	r.mu.Lock()
	r.said[text]++
	step := "said/" + agents.IDOf(text, r.said[text])
	r.mu.Unlock()
	if r.has(step, new(bool)) {
		return false
	}
	_ = r.Keep(step, true) // at worst it is said again
	return true
}

func (r *record) takenTurns() []*takenTurn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turns
}
