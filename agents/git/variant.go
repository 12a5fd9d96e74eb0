package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The modes of a tree's entries that are not plain files.
const (
	ExecutableMode = "100755"
	SubmoduleMode  = "160000"

	plainMode = "100644"
)

// Entry is one file of a tree. The zero Entry is a file that is not there.
type Entry struct{ Mode, Object string }

// Prefix is the folder's path from the top of its working tree, or "." at the top.
func (s Snapshots) Prefix(ctx context.Context) (string, error) {
	prefix, err := s.run(ctx, "rev-parse", "--show-prefix")
	return filepath.Clean(prefix), err
}

// Objects names the repository, alike from all of its worktrees.
func (s Snapshots) Objects(ctx context.Context) (string, error) {
	return s.ownPath(ctx, "objects")
}

func (s Snapshots) withStore(ctx context.Context, args ...string) (string, error) {
	env, err := s.environment(ctx)
	if err != nil {
		return "", err
	}
	return s.runWith(ctx, env, args...)
}

// TreeOf returns the hash of the tree that a commit or a tree stands for.
func (s Snapshots) TreeOf(ctx context.Context, name string) (string, error) {
	return s.withStore(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{tree}")
}

// Entries lists all of a tree, by path from its top.
func (s Snapshots) Entries(ctx context.Context, tree string) (map[string]Entry, error) {
	listing, err := s.withStore(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	entries := map[string]Entry{}
	for line := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries[path] = Entry{Mode: fields[0], Object: fields[2]}
		}
	}
	return entries, err
}

// Text returns what a file holds, without its last line break.
func (s Snapshots) Text(ctx context.Context, file Entry) (string, error) {
	return s.withStore(ctx, "cat-file", "blob", file.Object)
}

// Write stores some text as a plain file, which no tree holds yet.
func (s Snapshots) Write(ctx context.Context, text string) (Entry, error) {
	scratch, err := os.MkdirTemp("", "ggboss-blob")
	if err != nil {
		return Entry{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path := filepath.Join(scratch, "text")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return Entry{}, err
	}
	object, err := s.withStore(ctx, "hash-object", "-w", "--no-filters", "--", path)
	return Entry{Mode: plainMode, Object: object}, err
}

// Vary returns a tree that differs from another in some files, by path from the top. No folder changes.
func (s Snapshots) Vary(ctx context.Context, tree string, files map[string]Entry) (varied string, err error) {
	err = s.withTree(ctx, tree, func(top Repo, env []string) error {
		if err := top.setEntries(ctx, env, files); err != nil {
			return err
		}
		varied, err = top.runWith(ctx, env, "write-tree")
		return err
	})
	return varied, err
}

// Publish copies what the repository lacks of a tree from the store, so that a worktree can hold it.
// No ref holds those objects, so git's own collection removes them in time.
func (s Snapshots) Publish(ctx context.Context, tree string) error {
	if _, err := s.run(ctx, "rev-list", "--quiet", "--objects", tree); err == nil {
		return nil
	}
	env, err := s.environment(ctx)
	if err != nil {
		return err
	}
	pack, err := s.command(ctx, env, "pack-objects", "--quiet", "--revs", "--local", "--stdout")
	if err != nil {
		return err
	}
	unpack, err := s.command(ctx, nil, "unpack-objects", "-q")
	if err != nil {
		return err
	}
	from, to, err := os.Pipe()
	if err != nil {
		return err
	}
	pack.Stdin, pack.Stdout, unpack.Stdin = strings.NewReader(tree+"\n"), to, from
	err = errors.Join(pack.Start(), unpack.Start(), to.Close(), from.Close())
	if err := errors.Join(err, pack.Wait(), unpack.Wait()); err != nil {
		return fmt.Errorf("copy a snapshot into the repository of %s: %w", s.Dir, err)
	}
	return nil
}

// withTree lends a temporary index that holds a tree.
func (s Snapshots) withTree(ctx context.Context, tree string, use func(top Repo, env []string) error) error {
	return s.withIndex(ctx, func(top Repo, env []string, _ string) error {
		if _, err := top.runWith(ctx, env, "read-tree", "--no-sparse-checkout", tree); err != nil {
			return err
		}
		return use(top, env)
	})
}

// withIndex lends the top of the working tree, and an environment that names a temporary index, which does not exist yet.
func (s Snapshots) withIndex(ctx context.Context, use func(top Repo, env []string, index string) error) error {
	env, err := s.environment(ctx)
	if err != nil {
		return err
	}
	top := s.Repo
	if top.Dir, err = s.Root(ctx); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.Store, "index")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "index")
	return use(top, slices.Concat(env, s.indexSettings(ctx), []string{"GIT_INDEX_FILE=" + index}), index)
}

// indexSettings turns off, for one call, what could keep git from writing a temporary index.
// A file whose required clean filter fails is then taken as it is.
func (s Snapshots) indexSettings(ctx context.Context) (env []string) {
	required, _ := s.run(ctx, "config", "--name-only", "-z", "--get-regexp", `^filter\..*\.required$`) // it fails with none
	count, _ := strconv.Atoi(s.Env.Get("GIT_CONFIG_COUNT"))                                            // the user's own stay
	for _, key := range append(splitNames(required), "core.splitIndex", "core.safecrlf", "core.ignoreStat") {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=false", count))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

// setEntries changes the index that env names. Removals go first, since a file may take a folder's place.
func (r Repo) setEntries(ctx context.Context, env []string, files map[string]Entry) error {
	var removed, added []string
	for path, file := range files {
		if file == (Entry{}) {
			removed = append(removed, path)
		} else {
			added = append(added, "--cacheinfo", file.Mode+","+file.Object+","+path)
		}
	}
	if err := r.updateIndex(ctx, env, []string{"--force-remove", "--"}, removed); err != nil {
		return err
	}
	return r.updateIndex(ctx, env, []string{"--add", "--replace"}, added)
}

func (r Repo) updateIndex(ctx context.Context, env, flags, operands []string) error {
	const mostOperands = 400 // even, so that no flag is parted from its value
	for batch := range slices.Chunk(operands, mostOperands) {
		if _, err := r.runWith(ctx, env, slices.Concat([]string{"update-index"}, flags, batch)...); err != nil {
			return err
		}
	}
	return nil
}

func splitNames(names string) []string {
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
}
