package boss

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/config"
	"ggboss/vt/keeper"
)

const (
	// longestSession is the size at which a chat goes on in a new file, so that continue stays quick.
	longestSession = 32 << 20
	// longestEntry keeps every line within what Read takes.
	longestEntry = 16 << 20
	// allSessions is what a home's sessions may take together.
	allSessions = 1 << 30
	// boundedMark begins a session that was made under that bound. gg-boss's and the first release's were not.
	boundedMark = `{"bounded":true}`
)

// recorder appends to the session's file. It makes the file only once something
// has been said, so that continue never picks an empty session.
type recorder struct {
	home config.Home
	log  *slog.Logger
	// slot tells a later server which session is open.
	slot keeper.Slot

	mu   sync.Mutex
	id   SessionID
	file *os.File
	size int64
	// torn is set after a write that failed, and may have left half a line.
	torn bool
	// team and view are the latest, and begin each new file.
	team, view json.RawMessage
	saved      map[int]bool
}

// open locks the file, so that two teams cannot go on with one session.
func (r *recorder) open(id SessionID) error {
	path := r.home.Path("sessions", string(id)+".jsonl")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = file.Close()
		return agents.Refuse("the session %s is open in another team; see ggboss teams", id)
	}
	r.id, r.file, r.saved = id, file, map[int]bool{}
	if r.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	r.slot.Remember(id)
	return nil
}

func (r *recorder) reopen(earlier *Session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier.ID == "" { // it was read from the log
		return nil
	}
	err := r.open(earlier.ID)
	for _, entry := range earlier.Entries {
		if err == nil {
			r.saved[entry.Serial] = true
		}
	}
	if r.view = earlier.View; err == nil {
		r.write(nil) // ends a line that a crash tore
	}
	return err
}

func (r *recorder) begin() {
	if r.file != nil {
		return
	}
	if err := r.open(SessionID(fmt.Sprintf("%d-%.8s", time.Now().UnixMilli(), agents.NewID()))); err != nil {
		r.log.Error("start a session file", "error", err)
	}
	r.write([]byte(boundedMark))
	if r.write(r.team); r.view != nil {
		r.write(config.CompactJSON(sessionLine{View: r.view}))
	}
	if err := pruneSessions(r.home, allSessions); err != nil {
		r.log.Error("remove old sessions", "error", err)
	}
}

// pruneSessions removes the oldest sessions past a total size, but none that a team has open, and none without the mark.
func pruneSessions(home config.Home, room int64) error {
	sessions, err := Sessions(home)
	for _, session := range sessions {
		if room -= session.size; room < 0 {
			err = errors.Join(err, removeIfBounded(session.Path))
		}
	}
	return err
}

func removeIfBounded(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(boundedMark))
	_, _ = io.ReadFull(file, start) // one that cannot be read stays
	if string(start) != boundedMark {
		return nil
	}
	if isOpen := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; isOpen {
		return nil
	}
	return os.Remove(path)
}

func (r *recorder) write(line []byte) {
	if r.file == nil {
		return
	}
	if r.torn {
		line = append([]byte{'\n'}, line...)
	}
	written, err := r.file.Write(append(slices.Clone(line), '\n'))
	r.size += int64(written)
	if r.torn = err != nil; r.torn {
		r.log.Error("write the session", "error", err)
	}
}

// turnOver ends the file, and begins another.
func (r *recorder) turnOver() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.beginAnother()
}

func (r *recorder) beginAnother() {
	if r.file != nil {
		_ = r.file.Close() // each write has been checked
		r.file = nil
		r.begin()
	}
}

func (r *recorder) entry(e *feed.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.size >= longestSession {
		r.beginAnother()
	}
	if e.Kind != feed.NoticeEntry && e.Kind != feed.ProblemEntry {
		r.begin()
	}
	if r.file == nil {
		return
	}
	line := sessionLine{Entry: e}
	switch {
	case r.saved[e.Serial]:
	case e.Kind == feed.PromptEntry:
		line.Role, line.Content = "user", config.CompactJSON(withScope(e.Scope, e.Text))
	case e.Kind == feed.SummaryEntry:
		line.Role, line.Content = "user", config.CompactJSON(e.Text)
	case e.Kind == feed.AnswerEntry:
		line.Role, line.Content = "assistant", config.CompactJSON(e.Text)
	}
	r.saved[e.Serial] = true
	encoded := config.CompactJSON(line)
	if len(encoded) > longestEntry {
		text := fmt.Sprintf("An entry of %d MiB was here, which is too large to save.", len(encoded)>>20)
		encoded = config.CompactJSON(sessionLine{Entry: &feed.Entry{Serial: e.Serial, Kind: feed.NoticeEntry, Text: text}})
	}
	r.write(encoded)
}

// note saves the team, if what would bring it back has changed.
func (r *recorder) note(name string, event agents.Event, state agents.Team) {
	kinds := []agents.EventType{agents.AgentHitched, agents.AgentChanged, agents.AgentLaunched, agents.AgentDropped, agents.AgentRenamed, agents.ConversationKnown, agents.TurnStarted}
	if !slices.Contains(kinds, event.Type) {
		return
	}
	team := saveTeam(name, state)
	line := config.CompactJSON(sessionLine{Team: &team})
	r.mu.Lock()
	defer r.mu.Unlock()
	if !bytes.Equal(line, r.team) {
		r.team = line
		r.write(line)
	}
	if event.Type == agents.TurnStarted {
		r.begin()
	}
}

func saveTeam(name string, state agents.Team) SavedTeam {
	team := SavedTeam{Name: name}
	for _, agent := range state.Agents {
		saved := SavedAgent{Spec: agent.Spec, Number: agent.Number}
		if agent.Prompted {
			saved.Conversation = agent.Conversation
		}
		team.Agents = append(team.Agents, saved)
	}
	return team
}

// SaveView keeps the workspace's layout with the session.
func (b *Boss) SaveView(view json.RawMessage) {
	r := b.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if !bytes.Equal(view, r.view) {
		r.view = view
		r.write(config.CompactJSON(sessionLine{View: view}))
	}
}

// Session returns the open session's id, or "" before anything has been said, and the layout saved with it.
func (b *Boss) Session() (id SessionID, view json.RawMessage) {
	r := b.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.id, r.view
}
