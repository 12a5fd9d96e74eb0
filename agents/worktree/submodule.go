package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents/git"
)

// A worktree's submodule is a clone of the checkout's own, its lender, so that making one needs no network.
// Its git folder lies in the worktree's, where git would put it.

// submodule is a link in a part's index that .gitmodules names.
type submodule struct {
	part
	commit string
}

// submoduleNames has the name of each submodule, by its path.
func (p part) submoduleNames(ctx context.Context) map[string]string {
	names := map[string]string{}
	if !exists(p.file(".gitmodules")) {
		return names
	}
	entries, _ := p.list(ctx, "config", "-z", "--file", p.file(".gitmodules"), "--get-regexp", `^submodule\..*\.path$`) // it fails with none
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		if name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"); filepath.IsLocal(name) {
			names[filepath.Clean(path)] = name
		}
	}
	return names
}

// In a conflict the index has three versions of a submodule, and its folder stays on ours.
const baseStage, theirStage = "1", "3"

func (p part) submodules(ctx context.Context) (found []submodule, err error) {
	names := p.submoduleNames(ctx)
	if len(names) == 0 {
		return nil, nil
	}
	entries, err := p.list(ctx, "ls-files", "-z", "--stage")
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); fields[0] == git.SubmoduleMode && names[path] != "" && fields[2] != baseStage && fields[2] != theirStage {
			repo := git.Repo{Dir: p.file(path), GitDir: p.gitFile(filepath.Join("modules", names[path])), Env: p.Env}
			found = append(found, submodule{part{Repo: repo, path: p.path + path + "/"}, fields[1]})
		}
	}
	return found, err
}

// lender returns the checkout's own copy of a worktree's submodule, if it has one.
func (t *Tree) lender(sub part) (part, bool) { return t.repo.checkout.inner(sub.path) }

// fillSubmodules puts each submodule, at any depth, on the commit that its parent's index names.
func (t *Tree) fillSubmodules(ctx context.Context, parent part) error {
	submodules, err := parent.submodules(ctx)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		if !isFolder(sub.Dir) { // a sparse checkout leaves it out
			continue
		}
		if err := t.fillSubmodule(ctx, sub); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) fillSubmodule(ctx context.Context, sub submodule) error {
	name := strings.TrimSuffix(sub.path, "/")
	lender, isLent := t.lender(sub.part)
	if !exists(sub.gitFile("HEAD")) {
		if !isLent || !isEmpty(sub.Dir) {
			t.note("The submodule %s is not filled, since your checkout has not initialised it.", name)
			return nil
		}
		if err := sub.cloneFrom(ctx, lender); err != nil {
			return err
		}
	}
	if err := sub.link(); err != nil {
		return err
	}
	if sub.commitOf(ctx, sub.commit) == "" && (!isLent || sub.fetch(ctx, lender, sub.commit) != nil) {
		return fmt.Errorf("your submodule %s lacks the commit %.12s; run git submodule update --init --recursive", name, sub.commit)
	}
	if sub.commitOf(ctx, "HEAD") != sub.commit || !exists(sub.gitFile("index")) {
		if err := sub.act(ctx, "update-ref", "--no-deref", "HEAD", sub.commit); err != nil {
			return err
		}
	}
	if err := sub.act(ctx, "read-tree", "--reset", "-u", sub.commit); err != nil {
		return err
	}
	return t.fillSubmodules(ctx, sub.part)
}

func (t *Tree) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// cloneFrom makes the git folder alone. Its origin is the lender's, so that nothing can be pushed into the checkout.
func (sub submodule) cloneFrom(ctx context.Context, lender part) error {
	if err := os.MkdirAll(filepath.Dir(sub.GitDir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(sub.GitDir), "clone")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	outside := part{Repo: git.Repo{Dir: scratch, Env: sub.Env}}
	args := []string{"clone", "--quiet", "--no-checkout", "--origin=origin", "--", lender.GitDir, scratch}
	if err := outside.act(ctx, args...); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(scratch, ".git"), sub.GitDir); err != nil {
		return err
	}
	if url, _ := lender.run(ctx, "config", "remote.origin.url"); url != "" {
		return sub.act(ctx, "config", "remote.origin.url", url)
	}
	return sub.act(ctx, "config", "--unset", "remote.origin.url")
}

// link writes the .git file that leads from a part's folder to its git folder, unless the folder has a repository.
func (p part) link() error {
	gitFile := p.file(".git")
	if isFolder(gitFile) || readPointer(gitFile) == p.GitDir {
		return nil
	}
	if err := os.Remove(gitFile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.WriteFile(gitFile, []byte("gitdir: "+p.GitDir+"\n"), 0o644)
}

// fetch brings a commit from another repository on this machine, as SOURCE or SOURCE:REF.
func (p part) fetch(ctx context.Context, from part, refspec string) error {
	return p.act(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--", from.GitDir, refspec)
}

// keepCommit gives this repository a ref for another's commit.
func (p part) keepCommit(ctx context.Context, from part, commit, ref string) error {
	if err := p.fetch(ctx, from, "+"+commit+":"+ref); err != nil {
		return err
	}
	if p.commitOf(ctx, ref) != commit { // git only warns of that
		return fmt.Errorf("the commit %.12s of %s cannot be copied, since that is a shallow clone", commit, from.Dir)
	}
	return nil
}

// publish makes a submodule's new commit outlive the worktree, and says where it is.
func (t *Tree) publish(ctx context.Context, sub part, commit string) (note string, err error) {
	name := strings.TrimSuffix(sub.path, "/")
	lender, isLent := t.lender(sub)
	if !isLent {
		if unpushed, _ := sub.run(ctx, "rev-list", "--max-count=1", commit, "--not", "--remotes"); unpushed == "" {
			return "", nil
		}
		return fmt.Sprintf("The result names the commit %.12s of the new submodule %s, and does not have it. See ggboss saved.", commit, name), nil
	}
	if lender.holds(ctx, commit, "HEAD") {
		return "", nil
	}
	branch := "ggboss-" + t.ID
	if err := lender.keepCommit(ctx, sub, commit, "refs/heads/"+branch); err != nil {
		return "", err
	}
	return fmt.Sprintf("The submodule %s has new commits, on its branch %s in your checkout. Push them before the result.", name, branch), nil
}

// holds reports whether a branch, a tag or one of some other names leads to a commit.
func (p part) holds(ctx context.Context, commit string, others ...string) bool {
	args := slices.Concat([]string{"rev-list", "--max-count=1", commit, "--not", "--branches", "--tags", "--remotes"}, others, []string{"--"})
	unheld, err := p.run(ctx, args...)
	return err == nil && unheld == ""
}
