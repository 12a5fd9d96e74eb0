package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// With lends the folder while it holds exactly one tree, with its dependencies and what was provided. Every other
// file is set aside meanwhile, so that a check cannot pass on one that no commit has. Afterwards the folder is as
// it was, also after a crash: the folder of what was set aside tells the next mend to put it back.
func (t *Tree) With(ctx context.Context, tree string, use func(dir string) error) error {
	ctx = context.WithoutCancel(ctx)
	if err := t.mend(ctx); err != nil {
		return err
	}
	err := t.enterBench(ctx, tree)
	if err == nil {
		err = use(t.Dir)
	}
	return errors.Join(err, t.mend(ctx))
}

func (t *Tree) aside() string {
	return filepath.Join(filepath.Dir(t.Dir), "."+filepath.Base(t.Dir)+".aside")
}

// The files in the folder of what is set aside. Until it has the head's, the move is not whole, and no file is litter.
const asideFiles, asideHead = "files", "head"

func (t *Tree) enterBench(ctx context.Context, tree string) error {
	top := t.top()
	strays, err := t.strays(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(t.aside(), asideFiles), 0o700); err != nil {
		return err
	}
	for _, name := range slices.Concat(strays.untracked, strays.edited) {
		if _, err := t.setAside(name); err != nil {
			return err
		}
	}
	hollows, err := t.hollows(ctx)
	if err != nil {
		return err
	}
	for _, name := range hollows { // some are only now empty, and have their twin aside already
		if err := errors.Join(os.MkdirAll(filepath.Join(t.aside(), asideFiles, name), 0o755), os.Remove(top.file(name))); err != nil {
			return err
		}
	}
	if err := t.lendEditedProvisions(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(t.aside(), asideHead), []byte(top.commitOf(ctx, "HEAD")), 0o600); err != nil {
		return err
	}
	if err := t.checkOut(ctx, tree); err != nil {
		return err
	}
	return t.lendPackages(ctx, top)
}

func (t *Tree) setAside(name string) (moved string, err error) {
	moved = filepath.Join(t.aside(), asideFiles, name)
	return moved, errors.Join(os.MkdirAll(filepath.Dir(moved), 0o755), os.Rename(filepath.Clean(t.top().file(name)), moved))
}

// lendEditedProvisions gives the check a copy of each provided file that the agent has edited, since no commit has those edits.
func (t *Tree) lendEditedProvisions() error {
	for _, name := range t.Provided {
		path := t.top().file(name)
		info, _ := os.Lstat(path) // one that is gone needs no copy
		if info == nil || !holdsData(info.Mode()) || !isFolder(filepath.Dir(path)) || t.isUntouched(name) {
			continue
		}
		moved, err := t.setAside(name)
		if err != nil {
			return err
		}
		if err := copyFile(moved, path); err != nil {
			return err
		}
	}
	return nil
}

// checkOut makes the index and the tracked files those of a tree. HEAD stays.
func (t *Tree) checkOut(ctx context.Context, tree string) error {
	if err := t.top().act(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	return t.fillSubmodules(ctx, t.top())
}

func (t *Tree) leaveBench(ctx context.Context) error {
	if head, _ := os.ReadFile(filepath.Join(t.aside(), asideHead)); len(head) > 0 {
		if err := t.resetTo(ctx, string(head), "what a check left in "+t.title()); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(t.aside(), asideHead)); err != nil {
			return err
		}
	}
	if err := moveInto(filepath.Join(t.aside(), asideFiles), t.Dir); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.Remove(t.aside())
}

// strayFiles are the paths, from the top, that no index accounts for. Dependencies and what was provided are none.
type strayFiles struct {
	untracked, edited []string
	// areVisible is set if git would show some of them.
	areVisible bool
}

func (t *Tree) strays(ctx context.Context) (strays strayFiles, err error) {
	err = t.top().surveyAll(ctx, looking{flatten: true, againstIndex: true}, func(s *survey) error {
		s.inner = slices.DeleteFunc(s.inner, func(inner part) bool { return !t.owns(inner) })
		for _, name := range s.changed {
			strays.edited, strays.areVisible = append(strays.edited, s.path+name), true
		}
		untracked, ignored := newAppraiser(s.Dir, false), newAppraiser(s.Dir, true)
		for _, name := range s.added {
			if untracked.of(name) != installed && !t.isProvidedFile(s.path+name) {
				strays.untracked, strays.areVisible = append(strays.untracked, s.path+name), true
			}
		}
		for _, name := range s.ignored {
			strays.untracked = append(strays.untracked, t.straysIn(s, name, ignored)...)
		}
		return nil
	})
	return strays, err
}

// hollows lists the folders that have no file at any depth, the deepest first. No commit has those, and git status does not show them.
func (t *Tree) hollows(ctx context.Context) (hollows []string, err error) {
	top := t.top()
	others, err := top.list(ctx, "ls-files", "-z", "--others", "--directory")
	for _, name := range others {
		var folders []string
		hasFile := fs.WalkDir(os.DirFS(t.Dir), strings.TrimSuffix(name, "/"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return fs.ErrExist
			}
			folders = append(folders, path)
			return nil
		}) != nil
		if !hasFile && strings.HasSuffix(name, "/") && t.providedAs(name) == "" {
			slices.Reverse(folders)
			hollows = append(hollows, folders...)
		}
	}
	return hollows, err
}

// straysIn lists what is stray of one ignored path: all of it, or all but what was provided.
func (t *Tree) straysIn(s *survey, name string, ignored appraiser) (strays []string) {
	fromTop := s.path + name
	if ignored.of(name) == installed || t.providedAs(fromTop) != "" {
		return nil
	}
	if !slices.ContainsFunc(t.Provided, func(provided string) bool { return within(provided, fromTop) }) {
		return []string{fromTop}
	}
	entries, _ := os.ReadDir(s.file(name)) // git has just listed it
	for _, entry := range entries {
		strays = append(strays, t.straysIn(s, name+entryName(entry), ignored)...)
	}
	return strays
}

func entryName(entry fs.DirEntry) string {
	if entry.IsDir() {
		return entry.Name() + "/"
	}
	return entry.Name()
}

// resetTo removes the strays, and puts the worktree on a commit. If git would show any of them, they are saved first.
func (t *Tree) resetTo(ctx context.Context, commit, why string) error {
	strays, err := t.strays(ctx)
	if err != nil {
		return err
	}
	if strays.areVisible && !t.IsScratch {
		bundle := t.bundle(why)
		bundle.Kind, bundle.Base = spare, commit
		if err := bundle.addFiles(ctx, t.top(), looking{flatten: true, againstIndex: true}); err != nil {
			return err
		}
		if _, err := t.repo.save(ctx, bundle); err != nil {
			return err
		}
	}
	for _, name := range strays.untracked {
		path := filepath.Join(t.Dir, strings.TrimSuffix(name, "/"))
		if err := removeAll(path); err != nil {
			return err
		}
		removeEmpty(filepath.Dir(path), t.Dir)
	}
	if err := t.checkOut(ctx, commit); err != nil {
		return err
	}
	return t.settleOn(ctx, t.top(), commit)
}
