package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// AddWorktree checks out HEAD at root, on a new branch. It returns the folder
// there that matches r.Dir.
func (r Repo) AddWorktree(ctx context.Context, root, branch string) (string, error) {
	within, err := r.run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return "", fmt.Errorf("a worktree needs a git repository: %w", err)
	}
	if _, err := r.run(ctx, "rev-parse", "--verify", "HEAD"); err != nil {
		return "", fmt.Errorf("a worktree needs a commit to start from, and %s has none; make one first", r.Dir)
	}
	if within != "" {
		if _, err := r.run(ctx, "cat-file", "-e", "HEAD:"+within); err != nil {
			return "", fmt.Errorf("%s is not committed, so a worktree would not have it; commit it, or start above it", r.Dir)
		}
	}
	_, err = r.Checkout(ctx, root, branch, "HEAD")
	return filepath.Join(root, within), err
}

// quietly keeps the user's hooks and signing out of ggboss's own bookkeeping.
func quietly(args ...string) []string {
	return append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "commit.gpgSign=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)
}

// registry is held while a worktree is added or removed. git reads all the others then, and fails on one that is half made.
var registry sync.Mutex

// Checkout makes a worktree at a commit: on a new branch, or detached if none is named.
func (r Repo) Checkout(ctx context.Context, root, branch, commit string) (Repo, error) {
	tree, how := Repo{Dir: root, Env: r.Env}, []string{"--detach"}
	if branch != "" {
		how = []string{"--no-track", "-b", branch}
	}
	registry.Lock()
	_, err := r.run(context.WithoutCancel(ctx), quietly(slices.Concat([]string{"worktree", "add", "--quiet", "--no-checkout"}, how, []string{"--", root, commit})...)...)
	registry.Unlock()
	if err == nil { // never cut short, or the missing files would later be committed as deleted
		_, err = tree.run(context.WithoutCancel(ctx), quietly("reset", "--quiet", "--hard", "--no-recurse-submodules")...)
	}
	if err == nil {
		r.lendSubmodules(ctx, tree)
	}
	return tree, err
}

// lendSubmodules fills a worktree's submodules from the checkout's own, with no network. One that cannot be filled stays empty.
func (r Repo) lendSubmodules(ctx context.Context, tree Repo) {
	if _, err := os.Stat(filepath.Join(tree.Dir, ".gitmodules")); err != nil {
		return
	}
	root, _ := r.Root(ctx)
	entries, _ := tree.run(ctx, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for entry := range strings.SplitSeq(entries, "\x00") {
		key, path, _ := strings.Cut(entry, "\n")
		if _, err := os.Stat(filepath.Join(root, path, ".git")); err == nil && filepath.IsLocal(path) {
			url := strings.TrimSuffix(key, "path") + "url=" + filepath.Join(root, path)
			_, _ = tree.run(ctx, quietly("-c", "protocol.file.allow=always", "-c", url, "submodule", "update", "--quiet", "--no-fetch", "--", path)...)
		}
	}
}

// Status lists what is uncommitted, new files included.
func (r Repo) Status(ctx context.Context) (string, error) {
	return r.run(ctx, "status", "--porcelain", "--untracked-files=normal")
}

func (r Repo) identity(ctx context.Context) []string {
	if _, err := r.run(ctx, "var", "GIT_COMMITTER_IDENT"); err == nil {
		return nil
	}
	return []string{"GIT_AUTHOR_NAME=ggboss", "GIT_AUTHOR_EMAIL=ggboss@localhost", "GIT_COMMITTER_NAME=ggboss", "GIT_COMMITTER_EMAIL=ggboss@localhost"}
}

// Save commits all that is in one of ggboss's own worktrees, and returns its head.
// The branch is put there, even if an agent has wandered off it.
func (r Repo) Save(ctx context.Context, branch, message string) (string, error) {
	ctx = context.WithoutCancel(ctx)
	if info, err := os.Lstat(filepath.Join(r.Dir, ".git")); err != nil || info.IsDir() { // git would find the user's checkout above it
		return "", fmt.Errorf("%s is no longer a worktree", r.Dir)
	}
	_, err := r.run(ctx, "add", "--all")
	if on := r.Branch(ctx); err == nil && on != branch {
		_, err = r.run(ctx, quietly("checkout", "--quiet", "-B", branch)...)
	}
	if err != nil {
		return "", err
	}
	_, unchanged := r.run(ctx, "diff", "--cached", "--quiet")
	if _, notMerging := r.Resolve(ctx, "MERGE_HEAD"); unchanged != nil || notMerging == nil {
		if _, err := r.runWith(ctx, r.identity(ctx), quietly("commit", "--quiet", "--no-verify", "--message", message)...); err != nil {
			return "", err
		}
	}
	return r.Resolve(ctx, "HEAD")
}

// Remove deletes a worktree, unless something in it is uncommitted. Its branch stays.
func (r Repo) Remove(ctx context.Context, tree Repo) error {
	ctx = context.WithoutCancel(ctx)
	if left, err := tree.Status(ctx); err != nil || left != "" {
		return cmp.Or(err, fmt.Errorf("%s is kept, since it has uncommitted work", tree.Dir))
	}
	return r.Discard(ctx, tree)
}

// Discard deletes a worktree that holds nobody's work.
func (r Repo) Discard(ctx context.Context, tree Repo) error {
	registry.Lock()
	defer registry.Unlock()
	_, err := r.run(context.WithoutCancel(ctx), "worktree", "remove", "--force", "--", tree.Dir)
	return err
}

// Restore puts one of ggboss's own worktrees back to its head. Ignored files stay.
func (r Repo) Restore(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	_, err := r.run(ctx, quietly("reset", "--quiet", "--hard")...)
	if err == nil {
		_, err = r.run(ctx, "clean", "--quiet", "--force", "-d")
	}
	return err
}

// Export writes a commit's files to a folder, with no trace of where they came from.
func (r Repo) Export(ctx context.Context, commit, dir string) error {
	index := []string{"GIT_INDEX_FILE=" + dir + ".index"}
	defer func() { _ = os.Remove(dir + ".index") }()
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		_, err = r.runWith(ctx, index, "-c", "core.splitIndex=false", "read-tree", commit)
	}
	if err == nil {
		_, err = r.runWith(ctx, index, "checkout-index", "--all", "--force", "--prefix="+dir+"/")
	}
	return err
}

// Exclude keeps a path out of git status, in every worktree. Outside git it does nothing.
func (r Repo) Exclude(ctx context.Context, path string) error {
	root, _ := r.Root(ctx)
	file, outside := r.ownPath(ctx, "info/exclude")
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	within, _ := filepath.Rel(root, path)
	line := "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(within) + "\n"
	registry.Lock()
	defer registry.Unlock()
	if old, _ := os.ReadFile(file); outside == nil && root != "" && filepath.IsLocal(within) && !strings.Contains("\n"+string(old), "\n"+line) {
		if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
			old = append(old, '\n')
		}
		return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, append(old, line...), 0o644))
	}
	return nil
}

// Reopen returns the worktree of a branch. It makes whichever of the two is missing, from a commit.
func (r Repo) Reopen(ctx context.Context, root, branch, commit string) (Repo, error) {
	tree := Repo{Dir: root, Env: r.Env}
	if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
		if index, _ := tree.ownPath(ctx, "index"); index != "" {
			if _, err := os.Stat(index); err == nil {
				return tree, nil
			}
		}
		if err := r.Discard(ctx, tree); err != nil { // with no index, its checkout was cut off before any work
			return tree, err
		}
	}
	if head, err := r.Resolve(ctx, "refs/heads/"+branch); err == nil {
		if tree, err = r.Checkout(ctx, root, "", head); err == nil {
			_, err = tree.run(ctx, quietly("checkout", "--quiet", branch, "--")...)
		}
		return tree, err
	}
	return r.Checkout(ctx, root, branch, commit)
}

// Disown keeps the folders that a setup command has made in one of ggboss's own worktrees out of its commits.
func (r Repo) Disown(ctx context.Context) error {
	left, err := r.run(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(left, "\x00") {
		// A folder can ignore itself, with no change to the user's settings.
		if strings.HasSuffix(name, "/") && err == nil {
			err = os.WriteFile(filepath.Join(r.Dir, name, ".gitignore"), []byte("*\n"), 0o600)
		}
	}
	return err
}
