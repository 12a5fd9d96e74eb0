// Package sessions finds every kind of saved run. It reads each into a panel's
// records, so that one transcript, one search and one count serve them all.
package sessions

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow/gitgang"
	"ggboss/config"
)

// The kinds of session, besides those of package gang.
const (
	BossKind   = "boss"
	FusionKind = "fusion"
)

const maxTopic = 72

// Store is the sessions that can be seen from one folder.
type Store struct {
	Home config.Home
	// Root is the top of the repository or, outside one, the current folder.
	Root string
	// InRepository tells which of the two Root is.
	InRepository bool
	Env          config.Environment
	// InUse says why a worktree has to stay: somebody is in it.
	InUse func(dir string) error
}

// Session is a saved run. Until Load it has only its ID, Kind and StartedAt for certain.
type Session struct {
	*gitgang.Session
	// Path is the file or folder that holds all of it.
	Path string
	// AtHome is set for one that belongs to no repository.
	AtHome bool
	// lock is the file that a running session has locked.
	lock string
	read func() error
}

// Load reads the session's records, as many as can be read.
func (s Session) Load() error { return s.read() }

// List returns the sessions, newest first. A place that cannot be read hides no other.
func (st Store) List() ([]Session, error) {
	all, bossErr := bossSessions(st.Home)
	runs, runsErr := fusionRuns(st.Root)
	all, errs := append(all, runs...), []error{bossErr, runsErr}
	folders := []string{gitgang.Folder(st.Root, st.Env), gitgang.Folder("", st.Env)}
	for i, folder := range folders {
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folders[i] = resolved
		}
	}
	for i, folder := range slices.Compact(folders) {
		found, err := gitgang.List(folder)
		errs = append(errs, err)
		for _, s := range found {
			s.Kind = cmp.Or(s.Kind, gitgang.PanelKind)
			all = append(all, Session{Session: s, Path: s.Dir, AtHome: i > 0, lock: filepath.Join(s.Dir, gitgang.LockFile), read: s.Read})
		}
	}
	slices.SortStableFunc(all, func(a, b Session) int { return cmp.Or(cmp.Compare(b.StartedAt, a.StartedAt), cmp.Compare(b.ID, a.ID)) })
	return all, errors.Join(errs...)
}

// Find looks an id up in the list, so no id is ever used as a path.
func (st Store) Find(id string) (Session, error) {
	all, err := st.List()
	if i := slices.IndexFunc(all, func(s Session) bool { return s.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Session{}, cmp.Or(err, agents.Refuse("there is no session %q here; see ggboss sessions", id))
}

// Topic is the start of the first message, on one line.
func (s Session) Topic() string {
	for _, r := range s.Records {
		if r.Type != gitgang.UserRecord {
			continue
		}
		topic := []rune(oneLine(r.Text))
		if len(topic) > maxTopic {
			topic = append(topic[:maxTopic-1], '…')
		}
		return string(topic)
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
