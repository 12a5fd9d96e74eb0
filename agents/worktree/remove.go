package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ggboss/agents/git"
)

// Remove saves all that exists only in the worktree, and deletes it. Its branch stays.
// What cannot be saved keeps the folder, and the error says so.
func (t *Tree) Remove(ctx context.Context) (Saved, error) {
	return t.remove(ctx, "what no branch had of "+t.title()+", when that was removed")
}

func (t *Tree) remove(ctx context.Context, why string) (saved Saved, err error) {
	ctx = context.WithoutCancel(ctx)
	if t.hasAdmin() && exists(t.top().gitFile("locked")) && !t.ReadyAt.IsZero() {
		return saved, fmt.Errorf("%s is kept, since it is locked; see git worktree unlock", t.Dir)
	}
	if !t.IsScratch && !t.ReadyAt.IsZero() {
		if saved, err = t.saveAll(ctx, why); err != nil {
			return saved, fmt.Errorf("%s is kept, since its work could not be saved: %w", t.Dir, err)
		}
	}
	if err := t.destroy(); err != nil {
		return saved, err
	}
	return saved, t.forgetIfGone(ctx)
}

// Exists reports whether anything is left of the worktree but its branch.
func (t *Tree) Exists() bool { return exists(t.Dir) || t.hasAdmin() }

func (t *Tree) saveAll(ctx context.Context, why string) (Saved, error) {
	if exists(t.aside()) && !exists(t.Dir) { // a check has deleted the folder
		if err := os.Mkdir(t.Dir, 0o755); err != nil {
			return Saved{}, err
		}
	}
	bundle := t.bundle(why)
	if isFolder(t.Dir) {
		if err := t.mend(ctx); err != nil {
			return Saved{}, err
		}
		bundle.Base = t.top().commitOf(ctx, "HEAD")
		if err := bundle.addFiles(ctx, t.top(), looking{flatten: true}); err != nil {
			return Saved{}, err
		}
	}
	repositories, err := t.repositories()
	if err != nil {
		return Saved{}, err
	}
	for _, p := range repositories {
		if err := bundle.addCommits(ctx, p, t.keeper(p)); err != nil {
			return Saved{}, err
		}
	}
	return t.repo.save(ctx, bundle)
}

// keeper is the repository of the user's that takes a part's saved commits.
func (t *Tree) keeper(p part) part {
	if lender, isLent := t.lender(p); isLent && p.path != "" {
		return lender
	}
	return t.repo.checkout
}

// repositories finds every git folder that goes with the worktree: those in its folder,
// which git does not list if they are ignored or already tracked, and those of submodules that are no longer there.
func (t *Tree) repositories() (found []part, err error) {
	top, seen := t.top(), map[string]bool{}
	add := func(p part) {
		if !seen[p.GitDir] {
			found, seen[p.GitDir] = append(found, p), true
		}
	}
	if t.hasAdmin() {
		add(t.bare(top.GitDir, ""))
	}
	if isFolder(t.Dir) {
		folders := newAppraiser(t.Dir, false)
		err = filepath.WalkDir(t.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || path == t.Dir {
				return err
			}
			name := strings.TrimPrefix(path, t.Dir+"/")
			if entry.Name() == ".git" || folders.ofFolder(name) == installed {
				return filepath.SkipDir
			}
			if !exists(filepath.Join(path, ".git")) {
				return nil
			}
			if inner, isRepository := top.inner(name); isRepository {
				add(inner)
			}
			return nil
		})
	}
	if !t.hasAdmin() {
		return found, err
	}
	for _, module := range t.modulesOf(top) {
		add(module)
	}
	return found, err
}

// modulesOf lists the git folders that a repository keeps for its submodules, at any depth.
func (t *Tree) modulesOf(p part) (found []part) {
	_ = filepath.WalkDir(p.gitFile("modules"), func(path string, entry fs.DirEntry, err error) error { // it is there only with submodules
		if err == nil && entry.Name() == "objects" && exists(filepath.Join(filepath.Dir(path), "HEAD")) {
			name := strings.TrimPrefix(filepath.Dir(path), p.gitFile("modules")+"/")
			found = append(found, t.bare(filepath.Dir(path), strings.ReplaceAll(name, "/modules/", "/")+"/")) // a submodule is usually named by its path
			return filepath.SkipDir
		}
		return nil
	})
	return found
}

// bare is a git folder whose work tree may be gone, for reading its commits.
func (t *Tree) bare(gitDir, path string) part {
	return part{Repo: git.Repo{Dir: gitDir, GitDir: gitDir, Env: t.repo.checkout.Env}, path: path}
}

// destroy deletes the folder and the git folder, with nothing saved.
func (t *Tree) destroy() error {
	if t.Dir == "" {
		return nil
	}
	if realPath(filepath.Dir(t.Dir)) != filepath.Dir(t.Dir) || within(t.repo.checkout.Dir, t.Dir) {
		return fmt.Errorf("%s is kept, since it is, or a link leads it to, another folder than ggboss made", t.Dir)
	}
	// From here on a crash leaves a half-made worktree, which nobody takes for work.
	t.ReadyAt = time.Time{}
	if err := t.writeRecord(); err != nil {
		return err
	}
	if err := removeAll(t.Dir); err != nil {
		return err
	}
	t.releasePorts()
	return t.repo.locked(registryLock, func() error {
		removeEmpty(filepath.Dir(t.Dir), realPath(t.repo.inHome("worktrees")))
		for admin, dir := range t.repo.registered() {
			if dir == t.Dir {
				return removeAll(filepath.Join(t.repo.common, "worktrees", admin))
			}
		}
		return nil
	})
}

func (t *Tree) forgetIfGone(ctx context.Context) error {
	if t.Exists() || t.tip(ctx) != "" {
		return nil
	}
	if err := os.Remove(t.recordFile()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// DropIfEmpty deletes the branch of a removed worktree if that has nothing new, and then Branch is "".
func (t *Tree) DropIfEmpty(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if tip := t.tip(ctx); tip != "" && !t.Exists() && t.repo.checkout.Contains(ctx, t.Base, tip) {
		if err := t.repo.deleteBranch(ctx, t.Branch); err != nil {
			return err
		}
		t.Branch = ""
	}
	return t.forgetIfGone(ctx)
}

// saveBranch is for one that is about to be deleted.
func (r *Repository) saveBranch(ctx context.Context, branch, tip string, worth kind) (Saved, error) {
	bundle := &bundle{Saved: Saved{Why: "the branch " + branch + ", when that was deleted", Kind: worth, Base: tip}}
	bundle.addCommit(tip)
	saved, err := r.save(ctx, bundle)
	if err != nil {
		return saved, fmt.Errorf("the branch %s is kept, since it could not be saved: %w", branch, err)
	}
	return saved, nil
}

// deleteBranch fails for a branch that some worktree is on.
func (r *Repository) deleteBranch(ctx context.Context, branch string) error {
	return r.locked(registryLock, func() error { return r.checkout.act(ctx, "branch", "--quiet", "-D", "--", branch) })
}

// Unsettled says why a worktree looks as if somebody is still at work in it, or is nil.
func (t *Tree) Unsettled(ctx context.Context) error {
	if t.IsScratch || !t.IsWhole() {
		return nil
	}
	if err := t.mend(ctx); err != nil {
		return err
	}
	top := t.top()
	isDirty := false
	err := top.surveyAll(ctx, looking{flatten: true}, func(s *survey) error {
		untracked := newAppraiser(s.Dir, false)
		isDirty = isDirty || len(s.changed)+len(s.deleted) > 0
		for _, name := range s.added {
			isDirty = isDirty || untracked.of(name) == work && !t.isProvidedFile(s.path+name)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case isDirty:
		return fmt.Errorf("the worktree %s has uncommitted changes", t.Dir)
	case top.commitOf(ctx, "HEAD") != "" && !top.holds(ctx, "HEAD"):
		return fmt.Errorf("the worktree %s has commits that are on no branch", t.Dir)
	}
	return nil
}
