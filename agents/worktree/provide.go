package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/config"
)

const includeFile, nodeModules = ".worktreeinclude", "node_modules"

// provide copies in the files that git does not have, and that a worktree needs.
func (t *Tree) provide(ctx context.Context, provision []string) error {
	included, err := t.repo.included(ctx)
	if err != nil {
		return fmt.Errorf("read %s: %w", includeFile, err)
	}
	for _, name := range slices.Concat(included, provision) {
		if err := t.copyIn(filepath.Clean(name)); err != nil {
			return fmt.Errorf("provision the worktree: %w", err)
		}
	}
	t.Copied = slices.Clone(t.Provided)
	// Node looks for packages in the folders above its own, so an agent finds the checkout's until it installs its own.
	if packages := t.repo.checkout.file(nodeModules); exists(packages) {
		_ = os.Symlink(packages, filepath.Join(t.repo.inHome("worktrees"), nodeModules)) // it is there after the first time
	}
	return nil
}

// included lists the files that match .worktreeinclude and that git ignores, as Claude Code does.
func (r *Repository) included(ctx context.Context) ([]string, error) {
	file, err := config.ReadOptional(r.checkout.file(includeFile))
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	patterns := slices.DeleteFunc(linesOf(file.Text), func(line string) bool { return strings.HasPrefix(line, "#") })
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	for _, pattern := range patterns {
		args = append(args, "--exclude="+strings.TrimRight(pattern, " \t"))
	}
	matching, err := r.checkout.list(ctx, args...)
	if err != nil {
		return nil, err
	}
	matching = slices.DeleteFunc(matching, func(name string) bool { return strings.HasSuffix(name, "/") }) // other repositories
	ignored, _ := r.checkout.feed(ctx, matching, "check-ignore", "-z", "--stdin")                          // it fails with none
	return ignored, nil
}

// copyIn copies one file of the checkout. A link that came with the repository must not lead either end out of its folder.
func (t *Tree) copyIn(name string) error {
	from, to := realPath(t.repo.checkout.file(name)), filepath.Join(t.Dir, name)
	if exists(to) {
		return nil
	}
	if !within(realPath(to), t.Dir) || !within(realPath(filepath.Dir(t.repo.checkout.file(name))), t.repo.checkout.Dir) {
		return fmt.Errorf("%s leads out of the repository", name)
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if info.IsDir() {
		t.Provided = append(t.Provided, name+"/")
		return copyFolder(from, to)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", name)
	}
	t.Provided = append(t.Provided, name)
	return copyFile(from, to)
}

// SetUp runs a project's setup, once for each worktree. What that makes is not the agent's work.
func (t *Tree) SetUp(ctx context.Context, setup func() error) error {
	if t.IsSetUp {
		return nil
	}
	if err := t.keepingTracked(ctx, setup); err != nil {
		return err
	}
	for _, which := range [][]string{nil, {"--ignored"}} {
		args := slices.Concat([]string{"ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"}, which)
		made, err := t.top().list(ctx, args...)
		if err != nil {
			return err
		}
		t.Provided = append(t.Provided, made...)
	}
	t.IsSetUp = true
	return t.markReady()
}

// keepingTracked puts back the tracked files that a setup has changed, such as a lock file, since no commit is to have that.
func (t *Tree) keepingTracked(ctx context.Context, setup func() error) error {
	edited := func() ([]string, error) {
		return t.top().list(ctx, "-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all")
	}
	before, err := edited()
	if err != nil {
		return err
	}
	failure := setup()
	if err := t.mend(ctx); err != nil {
		return cmp.Or(failure, err)
	}
	after, err := edited()
	if after = slices.DeleteFunc(after, func(name string) bool { return slices.Contains(before, name) }); len(after) > 0 {
		t.note("The setup has changed %s, which git tracks, so that was put back.", Few(after))
		_, err = t.top().feed(ctx, after, "checkout-index", "--force", "--index", "-z", "--stdin")
	}
	return cmp.Or(failure, err)
}

// providedAs returns the provided path that a path from the top is, or lies in, or "".
func (t *Tree) providedAs(name string) string {
	for _, provided := range t.Provided {
		if within(name, provided) {
			return provided
		}
	}
	return ""
}

// isUntouched reports whether a file is as it was provided.
func (t *Tree) isUntouched(name string) bool {
	if t.providedAs(name) == "" {
		return false
	}
	info, err := os.Lstat(filepath.Join(t.Dir, name))
	return err == nil && info.ModTime().Before(t.ReadyAt)
}

// lendPackages copies in Node's packages where the worktree has none. A link would not do: a check could write
// through it, and a workspace's packages would be the checkout's code and not this tree's.
func (t *Tree) lendPackages(ctx context.Context, top part) error {
	manifests, err := top.list(ctx, "ls-files", "-z", "--", ":(glob)**/package.json")
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		name := path.Join(path.Dir(manifest), nodeModules)
		for _, lender := range []string{t.like, t.repo.checkout.Dir} {
			from, to := realPath(filepath.Join(lender, name)), top.file(name)
			if lender != "" && hasPackages(from) && !hasPackages(to) && realPath(to) == to {
				if err := copyFolder(from, to); err != nil {
					return fmt.Errorf("copy %s: %w", from, err)
				}
			}
		}
	}
	return nil
}

// hasPackages is false for a folder that only has tools' caches, whose names start with a dot.
func hasPackages(dir string) bool {
	entries, _ := os.ReadDir(dir) // one that is not there has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
}
