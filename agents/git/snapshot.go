package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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

func (s Snapshots) environment(ctx context.Context) (env []string, index string, err error) {
	objects, err := s.ownPath(ctx, "objects")
	if err == nil {
		index, err = s.ownPath(ctx, "index")
	}
	if err != nil {
		return nil, "", err
	}
	// One store for each repository, or a snapshot could lean on an object that only another has.
	store := filepath.Join(s.Store, fmt.Sprintf("%.8x", sha256.Sum256([]byte(objects))))
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"` // a path may hold the list's colon
	return []string{"GIT_OBJECT_DIRECTORY=" + store, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted}, index, os.MkdirAll(store, 0o700)
}

// Take records the working tree.
func (s Snapshots) Take(ctx context.Context) (snapshot Snapshot, err error) {
	env, index, err := s.environment(ctx)
	if err != nil {
		return snapshot, err
	}
	scratch, err := os.MkdirTemp(s.Store, "index")
	if err != nil {
		return snapshot, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// A copy of the index saves reading every file. Its time tells git which entries it cannot trust.
	copied := filepath.Join(scratch, "index")
	if info, err := os.Stat(index); err == nil {
		data, err := os.ReadFile(index)
		if err := errors.Join(err, os.WriteFile(copied, data, 0o600), os.Chtimes(copied, info.ModTime(), info.ModTime())); err != nil {
			return snapshot, err
		}
	}
	env = append(env, "GIT_INDEX_FILE="+copied, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.splitIndex", "GIT_CONFIG_VALUE_0=false")
	_, _ = s.runWith(ctx, env, "add", "--all", "--ignore-errors", ".") // an unreadable file is left out
	if snapshot.Tree, err = s.runWith(ctx, env, "write-tree"); err == nil {
		snapshot.Head, _ = s.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	}
	return snapshot, err
}

// Committed is the snapshot of HEAD itself.
func (s Snapshots) Committed(ctx context.Context) (Snapshot, error) {
	if head, err := s.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
		return Snapshot{head, head}, nil
	}
	empty, err := s.run(ctx, "hash-object", "-t", "tree", os.DevNull)
	return Snapshot{Tree: empty}, err
}

func (s Snapshots) diff(ctx context.Context, from, to Snapshot, format ...string) (string, error) {
	env, _, err := s.environment(ctx)
	if err != nil {
		return "", err
	}
	return s.runWith(ctx, env, slices.Concat([]string{"diff-tree", "-r", "--relative"}, format, []string{from.Tree, to.Tree})...)
}

// Between lists the files and commits from one snapshot to another.
func (s Snapshots) Between(ctx context.Context, from, to Snapshot) (change Change, err error) {
	counts, err := s.diff(ctx, from, to, "--numstat", "-z")
	change.Files = parseCounts(counts)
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
	patch, err := s.diff(ctx, from, to, "--patch", "--find-renames")
	return patch + "\n", err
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
