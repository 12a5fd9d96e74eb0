package runcmd

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"ggboss/agents/worktree"
	"ggboss/app/command"
	"ggboss/vt"
)

// SavedList lists a repository's saved work.
type SavedList struct{ InRepository }

// SavedEntry is a row of saved.
type SavedEntry struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Why   string    `json:"why"`
	Files []string  `json:"files"`
	// Commits are those that no branch held.
	Commits []worktree.Commit `json:"commits,omitempty"`
	// Ref has its tracked and untracked files.
	Ref string `json:"ref"`
}

// SavedEntries is the result of saved.
type SavedEntries []SavedEntry

// Text implements Result.
func (l SavedEntries) Text() string {
	if len(l) == 0 {
		return "Nothing is saved for this repository."
	}
	var text strings.Builder
	for _, entry := range l {
		fmt.Fprintf(&text, "%s  %s  %s\n", entry.ID, entry.At.Local().Format("Jan 2 15:04"), vt.Plain(entry.Why))
		if len(entry.Files) > 0 {
			fmt.Fprintf(&text, "  files: %s\n", vt.Plain(worktree.Few(entry.Files)))
		}
		for _, commit := range entry.Commits {
			fmt.Fprintf(&text, "  commit: %.12s%s\n", commit.ID, command.When(commit.In != "", " in "+vt.Plain(commit.In)))
		}
	}
	return text.String() + "\nggboss saved restore ID [PATH…] puts files back, and git branch NAME COMMIT keeps a commit."
}

// Do implements Command.
func (l *SavedList) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, err := l.open(ctx, c)
	if err != nil {
		return nil, err
	}
	all, err := repo.Saved()
	if err != nil {
		return nil, err
	}
	entries := SavedEntries{}
	for _, saved := range all {
		entries = append(entries, SavedEntry{saved.ID, saved.At, saved.Why, saved.Paths(), saved.Commits, saved.Ref()})
	}
	return entries, nil
}

// OfSaved names one entry of saved work.
type OfSaved struct {
	ID string `arg:"" help:"The entry, from ggboss saved."`
	InRepository
}

func (o OfSaved) find(ctx context.Context, c *command.Call) (*worktree.Repository, worktree.Saved, error) {
	repo, err := o.open(ctx, c)
	if err != nil {
		return nil, worktree.Saved{}, err
	}
	entry, err := repo.Find(o.ID)
	return repo, entry, err
}

// SavedRestore puts saved files back.
type SavedRestore struct {
	OfSaved
	Paths []string `arg:"" optional:"" name:"path" help:"Only these files or folders."`
}

// Restored is the result of saved restore.
type Restored struct {
	Files []string `json:"restored"`
	// Replaced is the entry that has what they replaced.
	Replaced string `json:"replaced,omitempty"`
}

// Text implements Result.
func (r Restored) Text() string {
	return "Restored " + vt.Plain(worktree.Few(r.Files)) + "." + command.When(r.Replaced != "", " What they replaced is saved as "+r.Replaced+".")
}

// Do implements Command.
func (r *SavedRestore) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, entry, err := r.find(ctx, c)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(r.Paths))
	for i, path := range r.Paths {
		paths[i] = fromTop(entry, repo.Checkout().Dir, c.Folder(r.Dir), path)
	}
	restored, replaced, err := repo.Restore(ctx, entry, paths)
	if len(restored) == 0 {
		return nil, err
	}
	return Restored{restored, replaced.ID}, err
}

// fromTop reads a path from the user's folder, as git does, or else as ggboss saved prints it.
func fromTop(entry worktree.Saved, top, dir, path string) string {
	full := path
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && !filepath.IsAbs(path) {
		full = filepath.Join(resolved, path)
	}
	if below, err := filepath.Rel(top, full); err == nil && entry.Has(below) {
		return below
	}
	return filepath.Clean(path)
}

// SavedDrop deletes saved work.
type SavedDrop struct{ OfSaved }

// Do implements Command.
func (d *SavedDrop) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	repo, entry, err := d.find(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := repo.Drop(ctx, entry); err != nil {
		return nil, err
	}
	return command.Say("Deleted the saved work %s.", entry.ID), nil
}
