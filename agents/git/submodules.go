package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// takeSubmodules takes a snapshot of each submodule that an index names, and that is checked out.
func (s Snapshots) takeSubmodules(ctx context.Context, top Repo, env []string) (map[string]Snapshot, error) {
	if _, err := os.Stat(filepath.Join(top.Dir, ".gitmodules")); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	listing, err := top.runWith(ctx, env, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	all := map[string]Snapshot{}
	for _, entry := range splitNames(listing) {
		about, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(about, SubmoduleMode) {
			continue
		}
		inner := s.submodule(top.Dir, name)
		if root, _ := inner.Root(ctx); root != inner.Dir { // git has found the one around it
			continue
		}
		if all[name], err = inner.Take(ctx); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s Snapshots) submodule(top, name string) Snapshots {
	return Snapshots{Repo: Repo{Dir: filepath.Join(top, name), Env: s.Env}, Store: s.Store}
}

// eachSubmodule visits those under the folder whose files differ between two snapshots. name is from the folder.
func (s Snapshots) eachSubmodule(ctx context.Context, from, to Snapshot, visit func(name string, inner Snapshots, before, after Snapshot) error) error {
	for _, fromTop := range slices.Sorted(maps.Keys(to.Submodules)) {
		before, wasThere := from.Submodules[fromTop]
		if !wasThere || before.Same(to.Submodules[fromTop]) {
			continue
		}
		top, err := s.Root(ctx)
		prefix, unknown := s.Prefix(ctx)
		if err := cmp.Or(err, unknown); err != nil {
			return err
		}
		if name, _ := filepath.Rel(prefix, fromTop); filepath.IsLocal(name) {
			if err := visit(name, s.submodule(top, fromTop), before, to.Submodules[fromTop]); err != nil {
				return err
			}
		}
	}
	return nil
}

// OfCommit is a commit as a snapshot, with those of its submodules that the folder has.
func (s Snapshots) OfCommit(ctx context.Context, commit string) (Snapshot, error) {
	tree, err := s.TreeOf(ctx, commit)
	snapshot := Snapshot{Tree: tree, Head: commit}
	if _, missing := s.Resolve(ctx, commit+":.gitmodules"); err != nil || missing != nil {
		return snapshot, err
	}
	top, err := s.Root(ctx)
	entries, unread := s.Entries(ctx, tree)
	snapshot.Submodules = map[string]Snapshot{}
	for name, entry := range entries {
		if entry.Mode != SubmoduleMode {
			continue
		}
		inner := s.submodule(top, name)
		if root, _ := inner.Root(ctx); root != inner.Dir {
			continue
		}
		if within, err := inner.OfCommit(ctx, entry.Object); err == nil { // else only its commit's change shows
			snapshot.Submodules[name] = within
		}
	}
	return snapshot, cmp.Or(err, unread)
}
