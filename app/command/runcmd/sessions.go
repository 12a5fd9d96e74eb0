package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"ggboss/agents/sessions"
	"ggboss/app/command"
)

// SessionStore has the sessions of the caller's repository and home.
func SessionStore(ctx context.Context, c *command.Call) sessions.Store {
	top := c.RepoTop(ctx)
	store := storeAt(c, cmp.Or(top, c.Dir))
	store.InRepository = top != ""
	return store
}

func storeAt(c *command.Call, root string) sessions.Store {
	return sessions.Store{Home: c.Place.Home, Root: root, Env: c.Env, InUse: c.InUse}
}

// SessionFilter picks some sessions.
type SessionFilter struct {
	Kind string `enum:",boss,pair,panel,oneshot,fusion" default:"" placeholder:"KIND" help:"Only boss, pair, panel, oneshot or fusion sessions."`
}

// each loads one session at a time, newest first, until visit returns false.
func (f SessionFilter) each(store sessions.Store, visit func(sessions.Session, SessionInfo) bool) error {
	all, err := store.List()
	for _, s := range all {
		if f.Kind != "" && s.Kind != f.Kind {
			continue
		}
		problem := s.Load()
		info := describeSession(s)
		if problem != nil {
			info.Error = problem.Error()
		}
		if !visit(s, info) {
			break
		}
		s.Records = nil
	}
	return err
}

// SessionName names one session.
type SessionName struct {
	ID string `arg:"" complete:"session" help:"The session, from sessions list."`
}

func (n SessionName) load(ctx context.Context, c *command.Call) (sessions.Session, error) {
	s, err := SessionStore(ctx, c).Find(n.ID)
	if err == nil {
		err = s.Load()
	}
	return s, err
}

// SessionInfo is a row of sessions list.
type SessionInfo struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	StartedAt string `json:"startedAt"`
	Turns     int    `json:"turns"`
	Reviewer  string `json:"reviewer"`
	Topic     string `json:"topic"`
	Path      string `json:"path"`
	// Error is why some of the session could not be read.
	Error string `json:"error,omitempty"`
}

func describeSession(s sessions.Session) SessionInfo {
	return SessionInfo{ID: s.ID, Kind: s.Kind, StartedAt: s.StartedAt, Turns: s.Stats().Turns, Reviewer: s.Reviewer, Topic: s.Topic(), Path: s.Path}
}

func (i SessionInfo) cells() []string {
	started, _ := time.Parse(time.RFC3339, i.StartedAt) // the store has written it
	return []string{i.ID, i.Kind, started.Local().Format("2006-01-02 15:04"), fmt.Sprintf("%d turn%s", i.Turns, command.When(i.Turns != 1, "s")), cmp.Or(i.Topic, i.Error)}
}

// SessionList is the result of sessions list.
type SessionList []SessionInfo

// Text implements Result.
func (l SessionList) Text() string {
	var rows [][]string
	for _, info := range l {
		rows = append(rows, info.cells())
	}
	return cmp.Or(command.Columns("", rows), "There are no sessions here.")
}

// Sessions lists the sessions.
type Sessions struct{ SessionFilter }

// Do implements Command.
func (l *Sessions) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	list := SessionList{}
	err := l.each(SessionStore(ctx, c), func(_ sessions.Session, info SessionInfo) bool {
		list = append(list, info)
		return true
	})
	return list, err
}

// SessionsShow prints a transcript.
type SessionsShow struct{ SessionName }

// SessionTranscript is the result of sessions show.
type SessionTranscript struct {
	SessionInfo
	Markdown string `json:"markdown"`
}

// Text implements Result.
func (t SessionTranscript) Text() string { return t.Markdown }

// Do implements Command. With a damaged file it shows the rest, and fails.
func (show *SessionsShow) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	s, err := show.load(ctx, c)
	if s.Session == nil {
		return nil, err
	}
	return SessionTranscript{describeSession(s), s.Markdown()}, err
}

// SessionsExport writes a transcript.
type SessionsExport struct {
	SessionsShow
	Output string `short:"o" placeholder:"FILE" help:"Write it there, in place of standard output."`
}

// Do implements Command.
func (e *SessionsExport) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	transcript, damage := e.SessionsShow.Do(ctx, c)
	if transcript == nil || e.Output == "" || e.Output == "-" {
		return transcript, damage
	}
	path := c.Env.Folder(c.Dir, e.Output)
	if err := os.WriteFile(path, []byte(transcript.Text()), 0o644); err != nil {
		return nil, errors.Join(damage, err)
	}
	return Written{path, true}, damage
}

// SessionsStats counts a session's turns, runs and merges.
type SessionsStats struct{ SessionName }

// SessionStats is the result of sessions stats.
type SessionStats struct{ sessions.Stats }

// Text implements Result.
func (s SessionStats) Text() string {
	rows := [][]string{
		{"session", s.ID + " (" + s.Kind + ")"},
		{"turns", fmt.Sprintf("%d, with %d /ask, %d /code and %d /clear", s.Turns, s.ForcedAsk, s.ForcedCode, s.Clears)},
		{"duration", (time.Duration(s.DurationMS) * time.Millisecond).Round(time.Second).String()},
		{"points", fmt.Sprintf("%d agreed, %d disputed", s.TotalAgreements, s.TotalDisagreements)},
		{"merges", fmt.Sprintf("%d merged, %d declined, %d failed, %d as a pull request", s.Merges.Merged, s.Merges.Declined, s.Merges.Failed, s.Merges.PROnly)},
	}
	for _, agent := range slices.Sorted(maps.Keys(s.AgentRuns)) {
		runs := s.AgentRuns[agent]
		rows = append(rows, []string{agent, fmt.Sprintf("%d ok, %d failed, %d timed out", runs.OK, runs.Failed, runs.Timeout)})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (st *SessionsStats) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	s, err := st.load(ctx, c)
	if s.Session == nil {
		return nil, err
	}
	return SessionStats{s.Stats()}, err
}

// SessionsSearch finds sessions by their text.
type SessionsSearch struct {
	Words []string `arg:"" sep:"none" help:"The text to find in messages and answers, in any case."`
	Limit int      `short:"n" default:"10" placeholder:"N" help:"The most sessions to show. The default is 10."`
	SessionFilter
}

// SessionMatch is a row of sessions search.
type SessionMatch struct {
	SessionInfo
	Hits []sessions.Hit `json:"hits"`
}

// SessionMatches is the result of sessions search.
type SessionMatches []SessionMatch

// Text implements Result.
func (l SessionMatches) Text() string {
	var parts []string
	for _, match := range l {
		var rows [][]string
		for _, hit := range match.Hits {
			rows = append(rows, []string{fmt.Sprintf("turn %d", hit.Turn), hit.Source, hit.Snippet})
		}
		parts = append(parts, command.Columns("", [][]string{match.cells()})+command.Columns("  ", rows))
	}
	return cmp.Or(strings.Join(parts, "\n"), "No session has that text.")
}

// Do implements Command.
func (q *SessionsSearch) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	query := strings.Join(q.Words, " ")
	if strings.TrimSpace(query) == "" {
		return nil, command.Usage("give some text to find")
	} else if q.Limit < 1 {
		return nil, command.Usage("--limit must be at least 1")
	}
	matches := SessionMatches{}
	err := q.each(SessionStore(ctx, c), func(s sessions.Session, info SessionInfo) bool {
		if hits := s.Search(query); len(hits) > 0 {
			matches = append(matches, SessionMatch{info, hits})
		}
		return len(matches) < q.Limit
	})
	return matches, err
}
