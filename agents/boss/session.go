package boss

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/config"
)

// SessionID is a session file's name, less its extension.
type SessionID string

// Session is a saved chat, and the team that went with it.
type Session struct {
	ID      SessionID
	Path    string
	Changed time.Time
	size    int64
	Entries []*feed.Entry
	Team    SavedTeam
	// View is the workspace's own: its layout and draft.
	View json.RawMessage
}

// SavedTeam is what it takes to bring a team back. A session of gg-boss has none.
type SavedTeam struct {
	Name   string       `json:"name"`
	Agents []SavedAgent `json:"agents"`
}

// SavedAgent is one of its agents. Conversation is empty if it has had no turn.
type SavedAgent struct {
	agents.Spec
	Number       int                 `json:"number"`
	Conversation agents.Conversation `json:"conversation,omitzero"`
}

// sessionLine is a line of the file. Role and Content are gg-boss's format, and the rest is ours.
type sessionLine struct {
	Role    string          `json:"role,omitempty"`
	Content json.RawMessage `json:"content,omitempty"`
	Entry   *feed.Entry     `json:"entry,omitempty"`
	Team    *SavedTeam      `json:"team,omitempty"`
	View    json.RawMessage `json:"view,omitempty"`
}

// Sessions lists a home's sessions, newest first, without reading them.
func Sessions(home config.Home) ([]Session, error) {
	files, err := os.ReadDir(home.Path("sessions"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var sessions []Session
	for _, file := range files {
		id, isSession := strings.CutSuffix(file.Name(), ".jsonl")
		if info, err := file.Info(); isSession && err == nil && info.Size() > 0 {
			sessions = append(sessions, Session{ID: SessionID(id), Path: home.Path("sessions", file.Name()), Changed: info.ModTime(), size: info.Size()})
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int { return cmp.Or(b.Changed.Compare(a.Changed), cmp.Compare(b.ID, a.ID)) })
	return sessions, err
}

// FindSession reads the session with an id or, given none, a team's newest.
func FindSession(place config.Team, id SessionID) (*Session, error) {
	sessions, err := Sessions(place.Home)
	for _, s := range sessions {
		if err != nil || id != "" && s.ID != id {
			continue
		}
		if err = s.Read(); err == nil && (id != "" || cmp.Or(s.Team.Name, place.Name) == place.Name) {
			return &s, nil
		}
	}
	switch {
	case err != nil:
		return nil, err
	case id != "":
		return nil, agents.Refuse("there is no session %q in %s", id, place.Home.Path("sessions"))
	}
	return nil, agents.Refuse("the team %s has no session to continue; start one with ggboss", place.Name)
}

// SessionOf is a team's log as a session with no chat.
func SessionOf(place config.Team, state agents.Team) *Session {
	return &Session{Team: saveTeam(place.Name, state)}
}

// Read fills in the rest. A line that cannot be read is skipped.
func (s *Session) Read() error {
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	entries, next := map[int]*feed.Entry{}, 0
	lines := bufio.NewScanner(config.AsUTF8(file))
	for lines.Buffer(nil, config.MaxFile); lines.Scan(); {
		var line sessionLine
		switch {
		case json.Unmarshal(lines.Bytes(), &line) != nil:
		case line.Entry != nil && (line.Entry.Kind != feed.CardEntry || line.Entry.Card != nil):
			entries[line.Entry.Serial], next = line.Entry, max(next, line.Entry.Serial+1)
		case line.Team != nil:
			s.Team = *line.Team
		case line.View != nil:
			s.View = line.View
		default:
			for _, entry := range foreignEntries(line) {
				entry.Serial, entries[next], next = next, &entry, next+1
			}
		}
	}
	for _, serial := range slices.Sorted(maps.Keys(entries)) {
		s.Entries = append(s.Entries, entries[serial])
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", s.Path, err)
	}
	return nil
}

// foreignEntries reads a message that gg-boss wrote.
func foreignEntries(line sessionLine) (entries []feed.Entry) {
	for _, part := range gjson.ParseBytes(line.Content).Array() {
		text, kind := cmp.Or(part.Get("text").Str, part.Str), part.Get("type").Str
		switch {
		case kind == "tool_call" && part.Get("name").Str == "prompt_worker":
			entries = append(entries, feed.Entry{Kind: feed.DispatchEntry, Who: part.Get("args.project").Str, Text: part.Get("args.message").Str, Receipt: agents.Delivered})
		case kind == "tool_call":
			entries = append(entries, feed.Entry{Kind: feed.ToolEntry, Text: part.Get("name").Str})
		case text == "":
		case kind == "thinking":
			entries = append(entries, feed.Entry{Kind: feed.ThinkingEntry, Text: text})
		case line.Role == "assistant":
			entries = append(entries, feed.Entry{Kind: feed.AnswerEntry, Text: text})
		case line.Role == "user" && strings.HasPrefix(text, "[event:"):
			_, project, _ := strings.Cut(text, `project="`)
			project, _, _ = strings.Cut(project, `"`)
			_, reply, _ := strings.Cut(text, "final_text:\n")
			reply, _, _ = strings.Cut(reply, "\nother_workers:")
			entries = append(entries, feed.Entry{Kind: feed.CardEntry, Who: project, Card: &feed.Card{Summary: evidence.ParseSummary(cmp.Or(reply, text)), Outcome: agents.Completed}})
		case line.Role == "user":
			scope, text := cutScope(text)
			entries = append(entries, feed.Entry{Kind: feed.PromptEntry, Who: "you", Text: text, Scope: scope, Receipt: agents.Delivered})
		}
	}
	return entries
}

// Models returns what the session ran on, as flags would say it.
func (s *Session) Models() (boss, worker string) {
	for _, saved := range s.Team.Agents {
		switch {
		case saved.Kind == agents.BossKind:
			boss = collar.Choice{Collar: saved.Collar, Model: saved.Model}.String()
		case saved.IsProjectWorker():
			worker = collar.Choice{Collar: saved.Collar, Model: saved.Model, Effort: saved.Effort}.String()
		}
	}
	return boss, worker
}

// saved returns the agent of a name and a collar, or the zero one.
func (s *Session) saved(spec agents.Spec) SavedAgent {
	for _, saved := range s.Team.Agents {
		if saved.Name == spec.Name && saved.Collar == spec.Collar {
			return saved
		}
	}
	return SavedAgent{}
}

// Override lays the flags of this start over the saved workers.
func (s *Session) Override(model collar.Choice, switches bool, yolo *bool) {
	for i := range s.Team.Agents {
		saved := &s.Team.Agents[i]
		if saved.Kind != agents.WorkerKind {
			continue
		}
		if yolo != nil {
			saved.SetYolo(*yolo)
		}
		if switches && saved.Lane == "" {
			saved.Conversation = s.saved(agents.Spec{Name: saved.Name, Collar: model.Collar}).Conversation
			saved.Collar, saved.Model, saved.Effort, saved.Args = model.Collar, model.Model, model.Effort, nil
		}
	}
}
