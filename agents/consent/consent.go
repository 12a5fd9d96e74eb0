// Package consent keeps the user's remembered answers to two questions about a repository: whether
// agents may skip their CLI's permission prompts there, and whether ggboss may run its setup and checks.
// A yes to the first is a yes to both. The answers are in the home, so no repository can bring its own.
package consent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"ggboss/agents/git"
	"ggboss/config"
)

// FileName is the answers' name in the home.
const FileName = "consent.json"

// Answer is what the user has said to a question.
type Answer string

// The answers.
const (
	Unasked Answer = "unasked"
	Yes     Answer = "yes"
	No      Answer = "no"
)

func answerOf(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// known makes any other word in the file Unasked.
func (a Answer) known() Answer {
	if a == Yes || a == No {
		return a
	}
	return Unasked
}

// Repository is what answers are kept under.
type Repository string

// Of returns the repository of a folder: the real path of its main checkout, so that subfolders and
// worktrees share it. Outside git it is the folder's real path, and on another machine it is HOST:DIR.
func Of(ctx context.Context, dir string, env config.Environment) Repository {
	if host, _ := config.SplitHost(dir); host != "" {
		return Repository(dir)
	}
	if checkout, err := (git.Repo{Dir: dir, Env: env}).MainCheckout(ctx); err == nil {
		return Repository(checkout)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return Repository(resolved)
	}
	return Repository(filepath.Clean(dir))
}

// Record is the answers for one repository.
type Record struct {
	Repository Repository `json:"repository"`
	// SkipPrompts is whether a workflow's agents may skip their CLI's permission prompts.
	SkipPrompts Answer `json:"skipPrompts"`
	// RunCommands is the answer about Commands, which are the setup and checks that were shown.
	RunCommands Answer   `json:"runCommands"`
	Commands    []string `json:"commands"`
}

// MayRun returns the answer for some setup and check commands. It is Unasked if the user was not shown every one of them.
func (r Record) MayRun(commands []string) Answer {
	unseen := func(command string) bool { return !slices.Contains(r.Commands, command) }
	switch {
	case r.SkipPrompts == Yes || len(commands) == 0:
		return Yes
	case slices.ContainsFunc(commands, unseen):
		return Unasked
	}
	return r.RunCommands.known()
}

// Allowing adds a yes to some commands, unless the user has said no.
func (r Record) Allowing(commands []string) Record {
	if r.RunCommands == Yes {
		commands = slices.Concat(r.Commands, commands)
	}
	if r.RunCommands != No {
		r.RunCommands, r.Commands = Yes, commands
	}
	return r
}

// Store is the answers of a home. All of its teams and commands share it.
type Store struct{ Home config.Home }

type document struct {
	Repositories []Record `json:"repositories"`
}

// All returns every record, by repository.
func (s Store) All() ([]Record, error) {
	var doc document
	file, err := config.ReadOptional(s.Home.Path(FileName))
	if err == nil {
		err = file.DecodeJSON(&doc)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; mend the file, or delete it to be asked again", err)
	}
	records := []Record{}
	for _, record := range doc.Repositories {
		record.SkipPrompts, record.RunCommands = record.SkipPrompts.known(), record.RunCommands.known()
		record.Commands = append([]string{}, record.Commands...)
		records = append(records, record)
	}
	slices.SortStableFunc(records, func(a, b Record) int { return strings.Compare(string(a.Repository), string(b.Repository)) })
	return records, nil
}

// Get returns a repository's answers. With an error, both are Unasked.
func (s Store) Get(repo Repository) (Record, error) {
	records, err := s.All()
	return find(records, repo), err
}

func find(records []Record, repo Repository) Record {
	for _, record := range records {
		if record.Repository == repo {
			return record
		}
	}
	return Record{Repository: repo, SkipPrompts: Unasked, RunCommands: Unasked, Commands: []string{}}
}

// SetSkipPrompts remembers the user's answer to whether agents may skip prompts.
func (s Store) SetSkipPrompts(repo Repository, yes bool) error {
	return s.change(repo, func(r *Record) { r.SkipPrompts = answerOf(yes) })
}

// SetRunCommands remembers the user's answer about the commands that they were shown, in place of any earlier one.
func (s Store) SetRunCommands(repo Repository, commands []string, yes bool) error {
	return s.change(repo, func(r *Record) {
		r.RunCommands = answerOf(yes)
		r.Commands = append([]string{}, commands...)
	})
}

// Forget withdraws a repository's answers, so that the user is asked again.
func (s Store) Forget(repo Repository) error {
	return s.change(repo, func(r *Record) { r.SkipPrompts, r.RunCommands = Unasked, Unasked })
}

func (s Store) change(repo Repository, edit func(*Record)) error {
	lock := flock.New(s.Home.Path(FileName+".lock"), flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	if err := errors.Join(os.MkdirAll(s.Home.Path(), 0o700), lock.Lock()); err != nil {
		return fmt.Errorf("lock %s: %w", FileName, err)
	}
	records, err := s.All()
	if err != nil {
		return err
	}
	record := find(records, repo)
	edit(&record)
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Repository == repo })
	if record.SkipPrompts != Unasked || record.RunCommands != Unasked {
		records = append(records, record)
	}
	return config.WriteJSON(s.Home.Path(FileName), document{records})
}
