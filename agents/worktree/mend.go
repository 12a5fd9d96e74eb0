package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrGone is the cause when a worktree's folder has been deleted or replaced.
var ErrGone = errors.New("its folder is gone")

// Ready is for before an agent's turn. It fails if the folder is gone, since a link in its place could lead anywhere.
func (t *Tree) Ready(ctx context.Context) error { return t.mend(context.WithoutCancel(ctx)) }

// mend makes the folder a worktree again, whatever an agent, a check or a crash has done to git's files.
// It is for when nothing else works in the folder.
func (t *Tree) mend(ctx context.Context) error {
	if err := t.mendGit(ctx); err != nil {
		return err
	}
	if exists(t.aside()) {
		return t.leaveBench(ctx)
	}
	return nil
}

func (t *Tree) mendGit(ctx context.Context) error {
	if !isFolder(t.Dir) {
		return fmt.Errorf("the worktree %s: %w", t.Dir, ErrGone)
	}
	if err := t.mendAdmin(ctx); err != nil {
		return err
	}
	top := t.top()
	if isFolder(top.file(".git")) {
		if err := t.retireOwnRepository(ctx); err != nil {
			return err
		}
	}
	if err := top.link(); err != nil {
		return err
	}
	return t.mendPart(ctx, top, "HEAD")
}

// hasAdmin reports whether the worktree's git folder is there. git gives the name of one that it has pruned to the next worktree.
func (t *Tree) hasAdmin() bool {
	return t.Admin != "" && filepath.Dir(readPointer(t.top().gitFile("gitdir"))) == t.Dir
}

// mendAdmin makes a new git folder, if the worktree's own has been deleted or pruned.
func (t *Tree) mendAdmin(ctx context.Context) error {
	if t.hasAdmin() && exists(t.top().gitFile("HEAD")) {
		return nil
	}
	if !t.hasAdmin() {
		t.Admin = "ggboss-" + t.ID
	}
	top, head := t.top(), cmp.Or(t.tip(ctx), t.Base)
	return t.repo.locked(registryLock, func() error {
		return errors.Join(
			os.MkdirAll(top.GitDir, 0o755),
			os.WriteFile(top.gitFile("commondir"), []byte("../..\n"), 0o644),
			os.WriteFile(top.gitFile("HEAD"), []byte(head+"\n"), 0o644),
			os.WriteFile(top.gitFile("gitdir"), []byte(top.file(".git")+"\n"), 0o644),
			t.writeRecord(),
		)
	})
}

// tip is the commit that the worktree's branch is on, or "".
func (t *Tree) tip(ctx context.Context) string {
	if t.Branch == "" {
		return ""
	}
	return t.repo.checkout.commitOf(ctx, "refs/heads/"+t.Branch)
}

// retireOwnRepository saves the commits of a repository that was begun at the top, in the place of the .git file, and its submodules'.
func (t *Tree) retireOwnRepository(ctx context.Context) error {
	if own, isRepository := t.top().inner(""); isRepository {
		own.path = ""
		bundle := t.bundle("a repository that was made in the place of " + t.title())
		for _, p := range append(t.modulesOf(own), own) {
			if err := bundle.addCommits(ctx, p, t.keeper(p)); err != nil {
				return err
			}
		}
		if _, err := t.repo.save(ctx, bundle); err != nil {
			return err
		}
	}
	return removeAll(filepath.Join(t.Dir, ".git"))
}

// mendPart removes the locks of a git that was killed, and gives a part and its submodules an index and a .git file.
func (t *Tree) mendPart(ctx context.Context, p part, commit string) error {
	_ = os.Remove(p.gitFile("index.lock"))
	_ = os.Remove(p.gitFile("HEAD.lock"))
	if !exists(p.gitFile("index")) {
		if err := p.act(ctx, "read-tree", cmp.Or(p.commitOf(ctx, commit), "--empty")); err != nil {
			return err
		}
	}
	submodules, err := p.submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		if !isFolder(sub.Dir) || isEmpty(sub.Dir) || isFolder(sub.file(".git")) {
			continue
		}
		if lender, isLent := t.lender(sub.part); isLent && !exists(sub.gitFile("HEAD")) && lender.commitOf(ctx, sub.commit) != "" {
			if err := errors.Join(sub.cloneFrom(ctx, lender), sub.act(ctx, "update-ref", "--no-deref", "HEAD", sub.commit)); err != nil {
				return err
			}
		}
		if !exists(sub.gitFile("HEAD")) {
			continue
		}
		if err := errors.Join(sub.link(), t.mendPart(ctx, sub.part, "HEAD")); err != nil {
			return err
		}
	}
	return nil
}

// owns reports whether a repository in the worktree keeps its state there too, and so may be changed.
func (t *Tree) owns(inner part) bool {
	return !inner.isLinked() && (within(inner.GitDir, t.Dir) || within(inner.GitDir, t.top().GitDir))
}

func (t *Tree) title() string { return "the worktree " + filepath.Join(t.Run, t.Name) }
