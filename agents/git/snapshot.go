package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Snapshots records states of a working tree, untracked files included. The index
// and the objects that this takes are kept in Store, so the repository is not written to.
type Snapshots struct {
	Repo
	Store string
}

// Snapshot is a working tree at one moment. Head is empty before the first commit.
type Snapshot struct {
	Tree, Head string
	// Submodules has each one that is checked out, by its path from the top. Tree has only their commits.
	Submodules map[string]Snapshot `json:",omitempty"`
}

// Same reports whether two have the same files, in their submodules too.
func (s Snapshot) Same(other Snapshot) bool {
	return s.Tree == other.Tree && maps.EqualFunc(s.Submodules, other.Submodules, Snapshot.Same)
}

// FileChange is one file of a diff.
type FileChange struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
}

// Change is what lies between two snapshots. Paths are relative to the folder, and only those under it count.
type Change struct {
	Files   []FileChange `json:"files,omitempty"`
	Commits []string     `json:"commits,omitempty"`
}

// ErrNoRepository is why a folder outside git has no snapshots.
var ErrNoRepository = errors.New("not a git repository")

// environment points git at the store, through which it also reads the repository's own objects.
func (s Snapshots) environment(ctx context.Context) ([]string, error) {
	objects, err := s.Objects(ctx)
	if err != nil {
		if ctx.Err() == nil && IsOutside(s.Dir) {
			return nil, fmt.Errorf("%s is %w", s.Dir, ErrNoRepository)
		}
		return nil, err
	}
	// One store for each repository, or a snapshot could lean on an object that only another has.
	store := filepath.Join(s.Store, fmt.Sprintf("%.8x", sha256.Sum256([]byte(objects))))
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"` // a path may hold the list's colon
	return []string{"GIT_OBJECT_DIRECTORY=" + store, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted}, os.MkdirAll(store, 0o700)
}

// IsOutside reports whether a folder exists, and has no .git in it or above it.
func IsOutside(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, os.ErrNotExist) {
			return false
		}
		if dir == filepath.Dir(dir) {
			return true
		}
		dir = filepath.Dir(dir)
	}
}

// Take records the whole working tree, since a folder's checks may depend on its neighbours.
// It fails where it cannot, and never gives an older state. Only a file that cannot be read is left out.
func (s Snapshots) Take(ctx context.Context) (Snapshot, error) {
	var snapshot Snapshot
	err := s.withIndex(ctx, func(top Repo, env []string, index string) (err error) {
		if err := s.refuseIgnored(ctx); err != nil {
			return err
		}
		if err := top.copyIndex(ctx, env, index); err != nil {
			return err
		}
		if err := top.addAll(ctx, env); err != nil {
			return err
		}
		if snapshot.Tree, err = top.runWith(ctx, env, "write-tree"); err != nil {
			return err
		}
		snapshot.Submodules, err = s.takeSubmodules(ctx, top, env)
		return err
	})
	if err == nil {
		snapshot.Head, _ = s.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // there is none before the first commit
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return Snapshot{}, err
	}
	return snapshot, nil
}

// refuseIgnored fails for a folder that the repository around it ignores, since no tree would show what happens there.
func (s Snapshots) refuseIgnored(ctx context.Context) error {
	prefix, err := s.Prefix(ctx)
	if err != nil || prefix == "." || !s.Unseen(ctx, ".") {
		return err
	}
	return fmt.Errorf("%s is %w: the one around it ignores it", s.Dir, ErrNoRepository)
}

// copyIndex starts from the real index, which saves reading every file. Its time tells git which entries it cannot trust.
func (r Repo) copyIndex(ctx context.Context, env []string, copied string) error {
	index, err := r.ownPath(ctx, "index")
	if err != nil {
		return err
	}
	info, err := os.Stat(index)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	data, unread := os.ReadFile(index)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(copied, data, 0o600), os.Chtimes(copied, info.ModTime(), info.ModTime())); err != nil {
		return err
	}
	return r.unhide(ctx, env)
}

// unhide clears the marks that keep git from looking at a file. Those that a sparse checkout has left out stay.
func (r Repo) unhide(ctx context.Context, env []string) error {
	listing, err := r.runWith(ctx, env, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	var assumed, skipped []string
	for _, entry := range splitNames(listing) {
		mark, path, _ := strings.Cut(entry, " ")
		if mark != strings.ToUpper(mark) {
			assumed = append(assumed, path)
		}
		if !strings.EqualFold(mark, "S") {
			continue
		}
		if _, err := os.Lstat(filepath.Join(r.Dir, path)); err == nil {
			skipped = append(skipped, path)
		}
	}
	if err := r.updateIndex(ctx, env, []string{"--no-assume-unchanged", "--"}, assumed); err != nil {
		return err
	}
	return r.updateIndex(ctx, env, []string{"--no-skip-worktree", "--"}, skipped)
}

// addAll fills the index that env names.
func (r Repo) addAll(ctx context.Context, env []string) error {
	large, err := r.addStandIns(ctx, env)
	if err != nil {
		return err
	}
	args := []string{"add", "--all", "--ignore-errors", "--", "."}
	for _, name := range large {
		args = append(args, ":(exclude,literal)"+name)
	}
	cmd, err := r.command(ctx, env, args...)
	if err != nil {
		return err
	}
	var complaint strings.Builder
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	const someUnreadable = 1 // any other failure leaves the index as it was
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != someUnreadable {
		return fmt.Errorf("git add in %s: %s", r.Dir, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return nil
}

// largestCopied is the largest uncommitted file whose content a snapshot takes.
const largestCopied = 32 << 20

// addStandIns puts a line with its size and time in the place of each larger file, and returns those files.
func (r Repo) addStandIns(ctx context.Context, env []string) (large []string, err error) {
	listing, _ := r.runWith(ctx, env, "ls-files", "-z", "--others", "--modified", "--exclude-standard") // without it, all is copied
	entries := map[string]Entry{}
	for _, name := range splitNames(listing) {
		info, err := os.Lstat(filepath.Join(r.Dir, name))
		if err != nil || info.Size() <= largestCopied {
			continue
		}
		line := fmt.Sprintf("A file of %d bytes, written at %s.\n", info.Size(), info.ModTime().UTC().Format(time.RFC3339Nano))
		object, err := r.Do(ctx, Call{Args: []string{"hash-object", "-w", "--stdin"}, Env: env, Stdin: strings.NewReader(line)})
		if err != nil {
			return nil, err
		}
		entries[name] = Entry{Mode: plainMode, Object: object}
	}
	return slices.Collect(maps.Keys(entries)), r.setEntries(ctx, env, entries)
}

// Committed is the snapshot of HEAD itself.
func (s Snapshots) Committed(ctx context.Context) (Snapshot, error) {
	if head, err := s.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
		return Snapshot{Tree: head, Head: head}, nil
	}
	empty, err := s.run(ctx, "hash-object", "-t", "tree", os.DevNull)
	return Snapshot{Tree: empty}, err
}

func (s Snapshots) diff(ctx context.Context, from, to Snapshot, format ...string) (string, error) {
	env, err := s.environment(ctx)
	if err != nil {
		return "", err
	}
	return s.runWith(ctx, env, slices.Concat([]string{"diff-tree", "-r", "--relative"}, format, []string{from.Tree, to.Tree})...)
}

// Between lists the files and commits from one snapshot to another.
func (s Snapshots) Between(ctx context.Context, from, to Snapshot) (change Change, err error) {
	counts, err := s.diff(ctx, from, to, "--numstat", "-z")
	change.Files = parseCounts(counts)
	if err == nil {
		err = s.eachSubmodule(ctx, from, to, func(name string, inner Snapshots, before, after Snapshot) error {
			within, err := inner.Between(ctx, before, after)
			for _, file := range within.Files {
				file.Path = name + "/" + file.Path
				change.Files = append(change.Files, file)
			}
			return err
		})
	}
	if err != nil || to.Head == from.Head || to.Head == "" {
		return change, err
	}
	commits, err := s.run(ctx, "log", "--no-show-signature", "--max-count=50", "--format=%h %s", strings.TrimPrefix(from.Head+".."+to.Head, ".."), "--")
	for line := range strings.Lines(commits) {
		change.Commits = append(change.Commits, strings.TrimSpace(line))
	}
	return change, err
}

// Patch is the unified diff from one snapshot to another.
func (s Snapshots) Patch(ctx context.Context, from, to Snapshot) (string, error) {
	return s.patchUnder(ctx, "", from, to)
}

func (s Snapshots) patchUnder(ctx context.Context, prefix string, from, to Snapshot) (string, error) {
	patch, err := s.diff(ctx, from, to, "--patch", "--find-renames", "--src-prefix=a/"+prefix, "--dst-prefix=b/"+prefix)
	if err != nil {
		return "", err
	}
	patch += "\n"
	err = s.eachSubmodule(ctx, from, to, func(name string, inner Snapshots, before, after Snapshot) error {
		within, err := inner.patchUnder(ctx, prefix+name+"/", before, after)
		patch = strings.TrimPrefix(patch+within, "\n")
		return err
	})
	return patch, err
}

func parseCounts(counts string) (files []FileChange) {
	for entry := range strings.SplitSeq(counts, "\x00") {
		if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 {
			file := FileChange{Path: fields[2]}
			file.Added, _ = strconv.Atoi(fields[0]) // a binary file has dashes
			file.Deleted, _ = strconv.Atoi(fields[1])
			files = append(files, file)
		}
	}
	return files
}

// Size is a diff in a few characters, such as "3 files +84 -12".
func Size(files []FileChange) string {
	added, deleted := 0, 0
	for _, file := range files {
		added, deleted = added+file.Added, deleted+file.Deleted
	}
	switch len(files) {
	case 0:
		return "no change"
	case 1:
		return fmt.Sprintf("1 file +%d -%d", added, deleted)
	}
	return fmt.Sprintf("%d files +%d -%d", len(files), added, deleted)
}

// Paths lists the files of a diff.
func Paths(files []FileChange) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
