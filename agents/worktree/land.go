package worktree

// A landing is the user's own act, so its commit has their identity, hooks and signature.
// Before the branch moves, a mark names each change's commit. After a crash, the branch has that commit or it has not.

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

// The causes of a landing's failure that call for something else than a report.
var (
	ErrHookRefused = errors.New("a hook of the repository has refused the commit")
	ErrBaseMoved   = errors.New("the base has moved")
	ErrInTheWay    = errors.New("it waits for your checkout")
)

const landingMarks = "refs/ggboss/landing/"

// ownDeed begins what git's log of a branch says of a move that ggboss has made.
const ownDeed = "ggboss"

// Landing does something while no other process lands anything in the repository.
func (r *Repository) Landing(act func() error) error { return r.locked(landingLock, act) }

// Commit makes a commit of a tree as the user would. A hook may change its files.
func (s *Spare) Commit(ctx context.Context, parent, tree, message string) (commit string, err error) {
	checkout := s.repo.checkout
	// The checkout's hooks, also where their path is relative: a worktree may lack them, and a change must not bring its own.
	hooks, err := checkout.Do(ctx, git.Call{Args: []string{"rev-parse", "--path-format=absolute", "--git-path", "hooks"}})
	if err != nil {
		return "", err
	}
	if hasCommitHooks(hooks) {
		commit, err = s.commitWithHooks(ctx, hooks, parent, tree, message)
	} else {
		commit, err = checkout.commitSigned(ctx, parent, tree, message)
	}
	if err != nil {
		return "", err
	}
	tree, err = checkout.Resolve(ctx, commit+"^{tree}")
	s.commits[tree] = commit
	return commit, err
}

func hasCommitHooks(folder string) bool {
	return slices.ContainsFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, func(name string) bool {
		info, err := os.Stat(filepath.Join(folder, name))
		return err == nil && info.Mode()&0o111 != 0
	})
}

// commitSigned needs no folder. It signs if the user's settings say so.
func (p part) commitSigned(ctx context.Context, parent, tree, message string) (string, error) {
	args := []string{"commit-tree", "-p", parent, tree}
	if signs, _ := p.Do(ctx, git.Call{Args: []string{"config", "--type=bool", "commit.gpgSign"}}); signs == "true" {
		args = append(args, "--gpg-sign")
	}
	return p.Do(ctx, git.Call{Args: args, Env: p.identity(ctx), Stdin: strings.NewReader(message + "\n")})
}

func (s *Spare) commitWithHooks(ctx context.Context, hooks, parent, tree, message string) (string, error) {
	if err := s.hold(ctx, parent, tree); err != nil {
		return "", err
	}
	top := s.tree.top()
	args := []string{"-c", "core.hooksPath=" + hooks, "commit", "--quiet", "--cleanup=whitespace", "--file=-"}
	_, refusal := top.Do(ctx, git.Call{Args: args, Env: top.identity(ctx), Stdin: strings.NewReader(message + "\n")})
	if refusal == nil {
		return top.Resolve(ctx, "HEAD")
	}
	if _, err := top.commitSigned(ctx, parent, tree, message); err != nil { // so it was no hook
		return "", err
	}
	return "", fmt.Errorf("%w:\n%s", ErrHookRefused, strings.TrimPrefix(refusal.Error(), "git commit in "+top.Dir+": "))
}

// holderOf returns the checkout that is on a branch, or is rebasing it.
func (r *Repository) holderOf(branch string) (holder part, found bool) {
	all := []part{r.checkout}
	if filepath.Base(r.common) == ".git" {
		all = append(all, part{Repo: git.Repo{Dir: filepath.Dir(r.common), GitDir: r.common, Env: r.checkout.Env}})
	}
	for admin, dir := range r.registered() {
		all = append(all, part{Repo: git.Repo{Dir: dir, GitDir: filepath.Join(r.common, "worktrees", admin), Env: r.checkout.Env}})
	}
	for _, p := range all {
		for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			text, _ := os.ReadFile(p.gitFile(file)) // most are not there
			name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(string(text)), "ref: "), "refs/heads/")
			if name == branch && isFolder(p.Dir) {
				return p, true
			}
		}
	}
	return part{}, false
}

// Obstacle says what of the user's would keep a change to some paths from landing on a branch now. The cause is then ErrInTheWay.
func (r *Repository) Obstacle(ctx context.Context, branch string, paths []string) error {
	holder, isHeld := r.holderOf(branch)
	locks := []string{holder.gitFile("index.lock"), holder.gitFile("HEAD.lock"), filepath.Join(r.common, "refs", "heads", branch+".lock")}
	switch locks = slices.DeleteFunc(locks, func(lock string) bool { return !exists(lock) }); {
	case !isHeld:
		return nil
	case holder.unfinished() != "":
		return fmt.Errorf("%w, %s, which is in the middle of a %s; finish or abort that", ErrInTheWay, holder.Dir, holder.unfinished())
	case len(locks) > 0:
		const text = "%w, %s, where another git is at work. If none is, as after a reboot, delete %s and see git status for what it has left"
		return fmt.Errorf(text, ErrInTheWay, holder.Dir, strings.Join(locks, " and "))
	}
	entries, err := holder.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	var inTheWay []string
	for _, entry := range entries {
		own := entry[len("XY "):]
		collides := func(path string) bool {
			isIgnoredFolder := strings.HasSuffix(own, "/") && within(path, own)
			return within(own, path) || within(path, own) && (!isIgnoredFolder || exists(holder.file(path)))
		}
		if slices.ContainsFunc(paths, collides) {
			inTheWay = append(inTheWay, own)
		}
	}
	if len(inTheWay) > 0 {
		return fmt.Errorf("%w, %s, which has uncommitted work in %s; commit that, or move it away", ErrInTheWay, holder.Dir, Few(inTheWay))
	}
	return err
}

// Mark notes the commit that a change is about to land as.
func (r *Repository) Mark(ctx context.Context, change, commit string) error {
	return r.checkout.act(ctx, "update-ref", landingMarks+change, commit)
}

// Marked returns that commit, or "".
func (r *Repository) Marked(ctx context.Context, change string) string {
	return r.checkout.commitOf(ctx, landingMarks+change)
}

// Unmark is for once the landing is on record.
func (r *Repository) Unmark(ctx context.Context, change string) error {
	return r.checkout.act(ctx, "update-ref", "-d", landingMarks+change)
}

// Advance moves a branch from one commit to a later one, with the checkout that is on it. It returns what else the user has to do.
func (r *Repository) Advance(ctx context.Context, branch, from, to string) (advice string, err error) {
	ctx, ref := context.WithoutCancel(ctx), "refs/heads/"+branch
	paths, err := r.checkout.Differing(ctx, from, to)
	if err != nil {
		return "", err
	}
	err = r.locked(checkoutLock, func() (err error) {
		if err := r.Obstacle(ctx, branch, paths); err != nil {
			return err
		}
		switch holder, isHeld := r.holderOf(branch); {
		case r.checkout.commitOf(ctx, ref) != from:
			return ErrBaseMoved
		case isHeld:
			advice, err = holder.fastForward(ctx, to)
		default:
			_, err = r.checkout.Do(ctx, git.Call{Args: []string{"update-ref", "-m", ownDeed + ": landed", ref, to, from}})
		}
		return err
	})
	switch { // git has the last word, whatever its commands have said
	case r.checkout.Contains(ctx, ref, to):
		return advice, nil
	case err == nil || r.checkout.commitOf(ctx, ref) != from:
		return "", ErrBaseMoved
	}
	return "", err
}

// MovedBesideQueue returns the newest commit that something other than ggboss has put a branch on, since it was on another. It is "" with none.
func (r *Repository) MovedBesideQueue(ctx context.Context, branch, since string) string {
	moves, _ := r.checkout.list(ctx, "log", "--walk-reflogs", "--no-show-signature", "-z", "--max-count=1000", "--format=%H %gs", "refs/heads/"+branch, "--") // a log may be turned off
	for _, move := range moves {
		commit, deed, _ := strings.Cut(move, " ")
		if commit == since {
			break
		}
		if strings.HasPrefix(deed, ownDeed+":") {
			continue
		}
		if r.checkout.Contains(ctx, since, commit) {
			break
		}
		return commit
	}
	return ""
}

// fastForward moves a checkout of the user's. git refuses where that would touch their uncommitted work.
func (p part) fastForward(ctx context.Context, commit string) (advice string, err error) {
	before := p.commitOf(ctx, "HEAD")
	args := []string{"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit}
	if _, err := p.Do(ctx, git.Call{Args: args, Env: []string{"GIT_REFLOG_ACTION=" + ownDeed}}); err != nil {
		return "", err
	}
	changes, _ := p.list(ctx, "diff-tree", "-r", "-z", before, commit) // it is only for advice
	if slices.ContainsFunc(changes, func(change string) bool { return strings.Contains(change, " "+git.SubmoduleMode+" ") }) {
		return "A submodule has moved; run git submodule update --init --recursive.", nil
	}
	return "", nil
}
