package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Status lists what is uncommitted, new files included, but for some paths from the top.
func (r Repo) Status(ctx context.Context, except ...string) (string, error) {
	args := []string{"status", "--porcelain", "--untracked-files=normal", "--"}
	for _, path := range except {
		args = append(args, ":(top,literal,exclude)"+path)
	}
	return r.run(ctx, args...)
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
	file, _ := r.ownPath(ctx, "info/exclude")
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	within, _ := filepath.Rel(root, path)
	line := "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(within) + "\n"
	old, _ := os.ReadFile(file) // a repository may have none
	if file == "" || root == "" || !filepath.IsLocal(within) || strings.Contains("\n"+string(old), "\n"+line) {
		return nil
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	// It is appended, so that no other writer's line can be lost.
	excludes, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = excludes.WriteString(line)
	return errors.Join(err, excludes.Close())
}
