package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
)

// The bounds of saved work.
const (
	// Lifetime is how long it is kept.
	Lifetime = 30 * 24 * time.Hour
	// mostInEntry and mostInRepository are in bytes. mostInGit is the largest file that goes into a commit.
	mostInEntry, mostInRepository, mostInGit = 1 << 30, 2 << 30, 32 << 20
	// Of build output, and of a checkout's ignored files, an entry takes only small files, up to a sum.
	mostSmallFile, mostSmallSum, mostSmallFiles = 1 << 20, 8 << 20, 500
	// mostOfKind is how many spare entries are kept, and how many copies.
	mostOfKind = 100
)

// kind says how much an entry would be missed. Only the first two kinds go early, when room is needed.
type kind string

const (
	// spare is what nobody is likely to want, such as what a check left behind.
	spare kind = "spare"
	// copied is work that was still in its place, as far as ggboss knows.
	copied kind = "copied"
	// only is work that exists nowhere else.
	only kind = "only"
)

// Saved is one entry of saved work. The zero Saved stands for nothing to save.
type Saved struct {
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	Why  string    `json:"why"`
	Kind kind      `json:"kind"`
	// Base is the commit that its files differ from.
	Base    string   `json:"base,omitempty"`
	Files   []File   `json:"files"`
	Commits []Commit `json:"commits,omitempty"`
	// Stashes were on the checkout's stash list.
	Stashes []string `json:"stashes,omitempty"`
	// Staged is a commit of the index, if that had the only version of the files in StagedOnly.
	Staged     string   `json:"staged,omitempty"`
	StagedOnly []Path   `json:"stagedOnly,omitempty"`
	Nested     []Nested `json:"nested,omitempty"`
	// Unsaved are a checkout's files that were past the limit, or could not be read.
	Unsaved []Path `json:"unsaved,omitempty"`
	// Folder has its private files.
	Folder string `json:"folder"`
	// State tells whether a later entry would hold the same.
	State string `json:"state,omitempty"`

	fingerprint string
}

// Nested is a repository in a checkout, with those of its commits that are saved.
type Nested struct {
	Path    Path     `json:"path"`
	Commits []string `json:"commits,omitempty"`
}

// File is one saved file.
type File struct {
	Path Path        `json:"path"`
	Size int64       `json:"size"`
	Mode fs.FileMode `json:"mode"`
	Time time.Time   `json:"time"`
	Sum  string      `json:"sha256"`
	// IsPrivate is set for a file in the entry's folder, and not in its commit.
	IsPrivate bool `json:"private,omitempty"`
	IsTracked bool `json:"tracked,omitempty"`
	IsIgnored bool `json:"ignored,omitempty"`

	isOutput bool
}

// IsPassing reports whether it is ignored and holds no keys, as the files do that programs make and remove.
func (f File) IsPassing() bool { return f.IsIgnored && !isSecret(path.Base(string(f.Path))) }

// Path is a file's, from the top of its folder. It is stored in Go's quotes, since JSON cannot hold every name.
type Path string

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(p)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(string(text))
	*p = Path(path)
	return err
}

// Commit is a saved commit that no branch held.
type Commit struct {
	ID string `json:"id"`
	// In is the submodule of the checkout that keeps it, or "".
	In string `json:"in,omitempty"`
	// Ref is set if it is no parent of the entry's own commit.
	Ref string `json:"ref,omitempty"`
}

// Ref names the commit that has the entry's tracked and untracked files.
func (s Saved) Ref() string { return "refs/ggboss/saved/" + s.ID }

// Paths lists its files.
func (s Saved) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, file := range s.Files {
		paths[i] = string(file.Path)
	}
	return paths
}

// Note tells the user of an entry that has the only copy of something, and is "" for any other.
func (s Saved) Note() string {
	switch {
	case s.Kind != only:
		return ""
	case len(s.Files) == 0:
		return fmt.Sprintf("Commits that no branch held are saved as %s; see ggboss saved.", s.ID)
	}
	return fmt.Sprintf("Saved %s, which no commit has; ggboss saved restore %s puts that in your checkout.", Few(s.Paths()), s.ID)
}

func (s Saved) size() (sum int64) {
	for _, file := range s.Files {
		sum += file.Size
	}
	return sum
}

func (r *Repository) savedFile(id string) string { return r.state("saved", id+".json") }

// Saved lists the repository's saved work, newest first.
func (r *Repository) Saved() ([]Saved, error) {
	entries, err := readRecords[Saved](r.state("saved"))
	slices.SortFunc(entries, func(a, b Saved) int { return b.At.Compare(a.At) })
	return entries, err
}

// Find returns one entry of saved work.
func (r *Repository) Find(id string) (Saved, error) {
	entries, err := r.Saved()
	if err != nil {
		return Saved{}, err
	}
	if at := slices.IndexFunc(entries, func(entry Saved) bool { return entry.ID == id }); at >= 0 {
		return entries[at], nil
	}
	return Saved{}, agents.Refuse("nothing is saved as %q in %s; see ggboss saved", id, r.checkout.Dir)
}

// Drop deletes an entry for good.
func (r *Repository) Drop(ctx context.Context, entry Saved) error {
	return r.locked(savedLock, func() error { return r.drop(ctx, entry) })
}

func (r *Repository) drop(ctx context.Context, entry Saved) error {
	err := r.checkout.act(ctx, "update-ref", "-d", entry.Ref())
	for _, commit := range entry.Commits {
		if keeper, isThere := r.checkout.inner(commit.In); isThere && commit.Ref != "" {
			err = errors.Join(err, keeper.act(ctx, "update-ref", "-d", commit.Ref))
		}
	}
	if err := errors.Join(err, removeAll(entry.Folder)); err != nil {
		return err
	}
	if err := os.Remove(r.savedFile(entry.ID)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// makeRoom drops what has outlived its time, and then as many spare entries and copies as so many bytes need, oldest first.
func (r *Repository) makeRoom(ctx context.Context, entries []Saved, needed int64, now time.Time) error {
	var kept []Saved
	counts := map[kind]int{}
	for _, entry := range entries {
		counts[entry.Kind]++
		if now.Sub(entry.At) < Lifetime && (entry.Kind == only || counts[entry.Kind] < mostOfKind) {
			kept, needed = append(kept, entry), needed+entry.size()
		} else if err := r.drop(ctx, entry); err != nil {
			return err
		}
	}
	for _, kind := range []kind{spare, copied} {
		for _, entry := range slices.Backward(kept) {
			if needed > mostInRepository && entry.Kind == kind {
				if err := r.drop(ctx, entry); err != nil {
					return err
				}
				needed -= entry.size()
			}
		}
	}
	if needed > mostInRepository {
		return fmt.Errorf("saved work would pass its limit of %d GiB; make room with ggboss saved drop ID", mostInRepository>>30)
	}
	return nil
}
