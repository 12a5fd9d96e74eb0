package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/agents/git"
)

// Restore puts an entry's files in the checkout: those at or under some paths from the top, or all.
// It returns them, and the entry that has what they replaced. The index does not change.
func (r *Repository) Restore(ctx context.Context, entry Saved, paths []string) (restored []string, replaced Saved, err error) {
	files, err := entry.choose(paths)
	if err != nil {
		return nil, Saved{}, err
	}
	inTheWay := &bundle{dir: r.checkout.Dir, Saved: Saved{
		Why: "what saved restore " + entry.ID + " replaced", Kind: only, Base: r.checkout.commitOf(ctx, "HEAD"),
	}}
	for _, file := range files {
		name := string(file.Path)
		if err := r.checkRestorable(name); err != nil {
			return nil, Saved{}, err
		}
		if sum, _ := sumOfFile(r.checkout.file(name)); sum != file.Sum {
			inTheWay.addFile(name, File{IsPrivate: file.IsPrivate || r.checkout.Unseen(ctx, name)})
		}
	}
	// Making room for what is replaced must not drop this very entry.
	if err := r.pin(entry); err != nil {
		return nil, Saved{}, err
	}
	if replaced, err = r.save(ctx, inTheWay); err != nil {
		return nil, Saved{}, agents.Refuse("nothing was restored, since the files that it would replace could not be saved: %w", err)
	}
	for _, file := range files {
		if err := r.restoreFile(ctx, entry, file); err != nil {
			return restored, replaced, fmt.Errorf("restore %s: %w", file.Path, err)
		}
		restored = append(restored, string(file.Path))
	}
	return restored, replaced, nil
}

func (s Saved) choose(paths []string) ([]File, error) {
	if len(s.Files) == 0 {
		return nil, agents.Refuse("%s has only commits, which ggboss saved lists; put one on a branch with git branch NAME COMMIT", s.ID)
	}
	for _, path := range paths {
		if !s.Has(path) {
			return nil, agents.Refuse("%s has no %s; it has %s", s.ID, path, Few(s.Paths()))
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Files), func(file File) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, file.isUnder)
	}), nil
}

// Has reports whether the entry has a file at or under a path from the top.
func (s Saved) Has(path string) bool {
	return slices.ContainsFunc(s.Files, func(file File) bool { return file.isUnder(path) })
}

func (f File) isUnder(path string) bool { return path == "." || within(string(f.Path), path) }

func (r *Repository) checkRestorable(name string) error {
	path := r.checkout.file(name)
	if isFolder(path) {
		return agents.Refuse("nothing was restored, since %s is a folder now; move it away, or name the other files", name)
	}
	for dir := filepath.Dir(path); dir != r.checkout.Dir && within(dir, r.checkout.Dir); dir = filepath.Dir(dir) {
		if exists(dir) && !isFolder(dir) {
			return agents.Refuse("nothing was restored, since %s is no folder now; move it away, or name the other files", dir)
		}
	}
	return nil
}

func (r *Repository) restoreFile(ctx context.Context, entry Saved, file File) error {
	path := r.checkout.file(string(file.Path))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if file.Mode&fs.ModeSymlink != 0 {
		var target bytes.Buffer
		if err := r.readSaved(ctx, entry, file, &target); err != nil {
			return err
		}
		return renameio.Symlink(target.String(), path)
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(file.Mode.Perm()))
	if err != nil {
		return err
	}
	if err := r.readSaved(ctx, entry, file, pending); err != nil {
		return errors.Join(err, pending.Cleanup())
	}
	return pending.CloseAtomicallyReplace()
}

func (r *Repository) readSaved(ctx context.Context, entry Saved, file File, to io.Writer) error {
	if !file.IsPrivate {
		_, err := r.checkout.do(ctx, git.Call{Args: []string{"cat-file", "blob", entry.Ref() + ":" + string(file.Path)}, Stdout: to})
		return err
	}
	content, err := openContent(filepath.Join(entry.Folder, string(file.Path)))
	if err != nil {
		return err
	}
	_, err = io.CopyN(to, content, file.Size)
	return errors.Join(err, content.Close())
}
