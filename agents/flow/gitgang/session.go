package gitgang

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/config"
)

// The kinds of session.
const (
	PairKind    = "pair"
	PanelKind   = "panel"
	OneshotKind = "oneshot"
)

// The types of record that GitGang has. A workflow may log others, with Agent and Text.
const (
	UserRecord         = "user"
	AgentStartRecord   = "agent_start"
	AgentEndRecord     = "agent_end"
	OrchestratorRecord = "orchestrator"
	MergeRecord        = "merge"
	ClearRecord        = "clear"
)

// Status is how an agent's work stands, in the words of GitGang's logs.
type Status string

// The statuses.
const (
	Waiting  Status = "waiting"
	Working  Status = "working"
	Checking Status = "checking"
	OK       Status = "ok"
	Failed   Status = "failed"
	TimedOut Status = "timeout"
)

// LockFile is locked, in a session's folder, for as long as the session runs.
const LockFile = "lock"

// LogFile has a session's records.
const LogFile = "session.jsonl"

const metadataFile = "metadata.json"

// Metadata is metadata.json.
type Metadata struct {
	ID        string            `json:"id"`
	StartedAt string            `json:"startedAt"`
	Models    map[string]string `json:"models"`
	Reviewer  string            `json:"reviewer"`
	Automerge string            `json:"automerge"`
	// Kind is empty in GitGang's own sessions, which are panels.
	Kind string `json:"kind,omitempty"`
}

// Record is a line of session.jsonl. Turn numbers repeat in GitGang's logs, so only the order of lines counts.
type Record struct {
	TS          string          `json:"ts"`
	Turn        int             `json:"turn"`
	Type        string          `json:"type"`
	Text        string          `json:"text,omitempty"`
	ForcedMode  string          `json:"forcedMode,omitempty"`
	Agent       string          `json:"agent,omitempty"`
	Status      Status          `json:"status,omitempty"`
	DiffSummary string          `json:"diffSummary,omitempty"`
	Branch      string          `json:"branch,omitempty"`
	Outcome     string          `json:"outcome,omitempty"`
	Payload     *Synthesis      `json:"payload,omitempty"`
	Detail      json.RawMessage `json:"detail,omitempty"`
}

// Synthesis is what the orchestrator made of a turn, as it is stored.
type Synthesis struct {
	Intent       string         `json:"intent"`
	Agreement    []string       `json:"agreement"`
	Disagreement []Disagreement `json:"disagreement"`
	BestAnswer   string         `json:"bestAnswer"`
	MergePlan    *MergePlan     `json:"mergePlan,omitempty"`
}

// Disagreement is a point on which the agents differed.
type Disagreement struct {
	Topic     string            `json:"topic"`
	Positions map[string]string `json:"positions"`
	Verdict   string            `json:"verdict"`
	Evidence  []string          `json:"evidence"`
}

// MergePlan is which branches to merge, in order.
type MergePlan struct {
	Pick      string   `json:"pick"`
	Branches  []string `json:"branches"`
	Rationale string   `json:"rationale"`
	Followups []string `json:"followups"`
}

// Session is one run's folder. Records may be read while no Append is under way.
type Session struct {
	Metadata
	Dir     string
	Records []Record

	mu   sync.Mutex
	lock *flock.Flock
	log  *os.File
}

// PatchPath has the change of a pair that worked in the checkout, and so has no branch.
func (s *Session) PatchPath() string { return filepath.Join(s.Dir, "change.diff") }

// Stamp writes a time as the files have it, in a form that sorts as text.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Folder is where the sessions of a repository go or, with no root, those outside any.
func Folder(root string, env config.Environment) string {
	return filepath.Join(cmp.Or(root, env.Get("HOME")), StateFolder, "sessions")
}

// Create starts a session, and holds it until Close.
func Create(folder string, meta Metadata) (*Session, error) {
	now, suffix := time.Now(), make([]byte, 3)
	_, _ = rand.Read(suffix) // it never fails
	meta.ID, meta.StartedAt = fmt.Sprintf("%s-%x", now.UTC().Format("2006-01-02T15-04-05"), suffix), Stamp(now)
	if meta.Models == nil {
		meta.Models = map[string]string{}
	}
	s := &Session{Metadata: meta, Dir: filepath.Join(folder, meta.ID)}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	// The metadata comes last: it makes the folder a session, which by then is held.
	err := errors.Join(replace(filepath.Join(folder, ".gitignore"), "*\n"), s.hold())
	if err == nil {
		err = config.WriteJSON(filepath.Join(s.Dir, metadataFile), meta)
	}
	if err != nil {
		s.Close()
		return nil, errors.Join(err, os.RemoveAll(s.Dir))
	}
	return s, nil
}

// replace does not write through a link, which a clone could aim at any of the user's files.
func replace(path, text string) error {
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Open reads the session with an id or, given none, the newest panel. It holds it until Close.
func Open(folder, id string) (*Session, error) {
	s, err := find(folder, id)
	if err != nil {
		return nil, err
	}
	if err = s.hold(); err == nil {
		err = s.Read()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func find(folder, id string) (*Session, error) {
	if err := config.CheckName("a session", id); err != nil && id != "" {
		return nil, agents.Refuse("%w", err)
	}
	sessions, err := List(folder)
	if err != nil {
		return nil, err
	}
	// One that was only opened and left must not hide the last conversation.
	for _, s := range append(slices.DeleteFunc(slices.Clone(sessions), (*Session).unused), sessions...) {
		if s.ID == id || id == "" && cmp.Or(s.Kind, PanelKind) == PanelKind {
			return s, nil
		}
	}
	if id == "" {
		return nil, agents.Refuse("there is no panel to resume in %s; start one with ggboss panel", folder)
	}
	return nil, agents.Refuse("there is no session %q in %s; see ggboss sessions", id, folder)
}

// unused reports whether a session was opened and left with nothing said.
func (s *Session) unused() bool {
	info, err := os.Stat(filepath.Join(s.Dir, LogFile))
	return err == nil && info.Size() == 0
}

// List returns a folder's sessions, newest first. It neither holds them nor reads their records.
func List(folder string) ([]*Session, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var sessions []*Session
	for _, entry := range entries {
		s := &Session{Dir: filepath.Join(folder, entry.Name())}
		info, missing := os.Stat(filepath.Join(s.Dir, metadataFile))
		if missing != nil || !entry.IsDir() {
			continue
		}
		// Broken metadata must not hide a log, or keep it from being deleted.
		file, _ := config.ReadFile(filepath.Join(s.Dir, metadataFile))
		_ = file.DecodeJSON(&s.Metadata)
		started, err := time.Parse(time.RFC3339, s.StartedAt)
		if err != nil {
			started = info.ModTime()
		}
		s.ID, s.StartedAt = entry.Name(), Stamp(started)
		sessions = append(sessions, s)
	}
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Or(cmp.Compare(b.StartedAt, a.StartedAt), cmp.Compare(b.ID, a.ID)) })
	return sessions, err
}

// hold takes the lock, and readies the log for appending.
func (s *Session) hold() error {
	s.lock = flock.New(filepath.Join(s.Dir, LockFile), flock.SetPermissions(0o600))
	free, err := s.lock.TryLock()
	if err != nil {
		return err
	} else if !free {
		return agents.Refuse("the session %s is running; see it with ggboss attach", s.ID)
	}
	if s.log, err = os.OpenFile(filepath.Join(s.Dir, LogFile), os.O_CREATE|os.O_RDWR|os.O_APPEND|syscall.O_NOFOLLOW, 0o600); err != nil {
		return err
	}
	// A line that a crash cut short must not swallow the next one.
	info, err := s.log.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	last := []byte{0}
	if _, err = s.log.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
		_, err = s.log.WriteString("\n")
	}
	return err
}

// Read fills in Records. A line that cannot be read is skipped and, in a held session, noted.
func (s *Session) Read() error {
	file, err := config.Open(filepath.Join(s.Dir, LogFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var skipped strings.Builder
	s.Records = nil
	lines := bufio.NewScanner(config.AsUTF8(file))
	lines.Buffer(nil, config.MaxFile)
	for number := 1; lines.Scan(); number++ {
		var record Record
		if err := json.Unmarshal(lines.Bytes(), &record); err == nil && record.Type != "" {
			s.Records = append(s.Records, record)
		} else if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			fmt.Fprintf(&skipped, "%s line %d: %v\n", LogFile, number, cmp.Or(err, errors.New("it has no type")))
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", file.Name(), err)
	}
	if s.log == nil || skipped.Len() == 0 {
		return nil
	}
	debug := filepath.Join(s.Dir, "debug")
	return errors.Join(os.MkdirAll(debug, 0o700), replace(filepath.Join(debug, "resume-errors.log"), skipped.String()))
}

// Append stamps a record and logs it. It is safe for concurrent use.
func (s *Session) Append(record Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log == nil {
		return fmt.Errorf("the session %s is closed", s.ID)
	}
	record.TS = Stamp(time.Now())
	encoder := json.NewEncoder(s.log)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return fmt.Errorf("log to the session %s: %w", s.ID, err)
	}
	s.Records = append(s.Records, record)
	return nil
}

// Close lets go of the session. A second call does nothing.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log != nil {
		_ = s.log.Close() // every write has already been checked
	}
	if s.lock != nil {
		_ = s.lock.Close()
	}
	s.log, s.lock = nil, nil
}
