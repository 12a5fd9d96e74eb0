package worktree

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// runsBranch matches the names that runs give their branches, also where a free name had to be found.
var runsBranch = sync.OnceValue(func() *regexp.Regexp {
	const stamp = `\d{8}-\d{6}-[0-9a-f]{6}`
	return regexp.MustCompile(`^(agents[/-][^/]+[/-]` + stamp + `|ai-merge-` + stamp + `|pangloss/([^/]+)/r\d+/[^/]+|ggboss/[^/]+-[0-9a-f]{6})$`)
})

func isRunsBranch(branch string) bool { return runsBranch().MatchString(branch) }

// Owns reports whether a run made a branch. A session's files can name any, since they may have come with a clone.
func (r *Repository) Owns(ctx context.Context, branch string) bool {
	trees, _ := r.Trees(ctx, "") // what cannot be read vouches for nothing
	return isRunsBranch(branch) || slices.ContainsFunc(trees, func(t *Tree) bool { return branch != "" && t.Branch == branch })
}

// Cleaning says what to clean.
type Cleaning struct {
	// Run, if set, is the only one to clean, and Branches are those that its own files name.
	Run      string
	Branches []string
	// All also removes what is not merged or not committed, after saving it.
	All bool
	// Results are the branches that runs have come to.
	Results []string
	// Busy says why a run, or a folder of it, has to be left alone. dir may be "".
	Busy func(run, dir string) error
}

// Cleaned is what cleaning has removed, what it has saved of that, and why the rest stays.
type Cleaned struct {
	Removed []string `json:"removed"`
	Saved   []string `json:"saved"`
	Kept    []string `json:"kept"`
	// HasUnmerged is set if something stays only since it is not merged.
	HasUnmerged bool `json:"-"`
}

var errUnmerged = errors.New("not merged")

type cleaner struct {
	Cleaning
	Cleaned
	repo  *Repository
	trees []*Tree
	// runs has the run of each branch of ggboss's, as far as that is known, and theirs are all other branches.
	runs   map[string]string
	theirs []string
	// busy are the branches of worktrees that stay.
	busy []string
}

// Clean removes the worktrees of ended runs of every kind, their merged branches, and saved work that is past its time.
func (r *Repository) Clean(ctx context.Context, how Cleaning) (Cleaned, error) {
	c := &cleaner{Cleaning: how, repo: r, Cleaned: Cleaned{Removed: []string{}, Saved: []string{}, Kept: []string{}}}
	if err := c.look(ctx); err != nil {
		return c.Cleaned, err
	}
	for _, t := range c.trees {
		if t.Exists() && (c.Run == "" || c.Run == t.Run) {
			c.report(t.Dir, c.unlessBusy(t.Run, t.Dir, func() error { return c.removeTree(ctx, t) }))
		}
		if t.Exists() {
			c.busy = append(c.busy, t.Branch)
		}
	}
	for _, branch := range c.branches() {
		c.report(branch, c.unlessBusy(c.runs[branch], "", func() error { return c.removeBranch(ctx, branch) }))
	}
	for _, t := range c.trees {
		if err := c.unlessBusy(t.Run, t.Dir, func() error { return t.forgetIfGone(ctx) }); err != nil && ctx.Err() != nil {
			return c.Cleaned, err
		}
	}
	if !exists(r.state("saved")) {
		return c.Cleaned, nil
	}
	return c.Cleaned, r.locked(savedLock, func() error {
		entries, err := r.Saved()
		return errors.Join(err, r.makeRoom(ctx, entries, 0, time.Now()))
	})
}

// look reads the branches before the records, which are written first, so that a new run's branch is known to be its own.
func (c *cleaner) look(ctx context.Context) error {
	branches, err := c.repo.checkout.Branches(ctx, "")
	if err != nil {
		return err
	}
	if c.trees, err = c.repo.Trees(ctx, ""); err != nil {
		return err
	}
	c.runs = map[string]string{}
	for _, branch := range branches {
		if at := slices.IndexFunc(c.trees, func(t *Tree) bool { return t.Branch == branch }); at >= 0 {
			c.runs[branch] = c.trees[at].Run
		} else if match := runsBranch().FindStringSubmatch(branch); match != nil {
			c.runs[branch] = match[2]
		} else {
			c.theirs = append(c.theirs, branch)
		}
	}
	return nil
}

// branches lists those to look at, with the results last, since a branch may go for being part of one.
func (c *cleaner) branches() (branches []string) {
	for branch, run := range c.runs {
		isWanted := c.Run == "" || c.Run == run || slices.Contains(c.Branches, branch)
		if isWanted && !slices.Contains(c.busy, branch) {
			branches = append(branches, branch)
		}
	}
	slices.Sort(branches)
	others := slices.DeleteFunc(slices.Clone(branches), c.isResult)
	return append(others, slices.DeleteFunc(branches, func(branch string) bool { return !c.isResult(branch) })...)
}

func (c *cleaner) isResult(branch string) bool { return slices.Contains(c.Results, branch) }

func (c *cleaner) report(what string, err error) {
	c.HasUnmerged = c.HasUnmerged || errors.Is(err, errUnmerged)
	if err == nil {
		c.Removed = append(c.Removed, what)
	} else if !slices.Contains(c.Kept, err.Error()) {
		c.Kept = append(c.Kept, err.Error())
	}
}

func (c *cleaner) unlessBusy(run, dir string, act func() error) error {
	if run == "" {
		return act()
	}
	release, err := c.repo.Hold(run)
	if err != nil {
		return err
	}
	defer release()
	if c.Busy != nil {
		if err := c.Busy(run, dir); err != nil {
			return err
		}
	}
	return act()
}

func (c *cleaner) removeTree(ctx context.Context, t *Tree) error {
	if within(c.repo.checkout.Dir, t.Dir) {
		return fmt.Errorf("%s is kept, since you are in it", t.Dir)
	}
	if !c.All {
		if c.isResult(t.Branch) && t.IsWhole() && !c.isMerged(ctx, t.Branch) {
			return fmt.Errorf("%s is kept, since it is the winner and is %w", t.Dir, errUnmerged)
		}
		if err := t.Unsettled(ctx); err != nil {
			return fmt.Errorf("%w, so it is kept", err)
		}
	}
	saved, err := t.Remove(ctx)
	if note := saved.Note(); note != "" {
		c.Saved = append(c.Saved, note)
	}
	return err
}

func (c *cleaner) removeBranch(ctx context.Context, branch string) error {
	tip := c.repo.checkout.commitOf(ctx, "refs/heads/"+branch)
	if c.isIn(ctx, tip, c.theirs) || !c.isResult(branch) && c.isIn(ctx, tip, c.liveResults()) {
		return c.repo.deleteBranch(ctx, branch)
	}
	isSquashed := c.isSquashed(ctx, branch)
	if !isSquashed && !c.All {
		return fmt.Errorf("the branch %s is kept, since it is %w", branch, errUnmerged)
	}
	saved, err := c.repo.saveBranch(ctx, branch, tip, only)
	if err != nil {
		return err
	}
	if !isSquashed {
		c.Saved = append(c.Saved, fmt.Sprintf("%s was at %.12s, and is saved as %s.", branch, tip, saved.ID))
	}
	return c.repo.deleteBranch(ctx, branch)
}

func (c *cleaner) liveResults() []string {
	return slices.DeleteFunc(slices.Clone(c.Results), func(branch string) bool {
		_, isThere := c.runs[branch]
		return !isThere
	})
}

func (c *cleaner) isMerged(ctx context.Context, branch string) bool {
	return c.isIn(ctx, "refs/heads/"+branch, c.theirs) || c.isSquashed(ctx, branch)
}

// isIn reports whether one of some branches has a commit. HEAD does not count, since it may be on no branch.
func (c *cleaner) isIn(ctx context.Context, commit string, branches []string) bool {
	holders, _ := c.repo.checkout.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--contains="+commit, "refs/heads") // none, if it fails
	return slices.ContainsFunc(strings.Fields(holders), func(holder string) bool { return slices.Contains(branches, holder) })
}

// isSquashed reports whether merging a branch would change nothing in the user's. git knows that from 2.38 on.
func (c *cleaner) isSquashed(ctx context.Context, branch string) bool {
	checkout := c.repo.checkout
	own := checkout.Branch(ctx)
	if !slices.Contains(c.theirs, own) {
		return false
	}
	merged, err := checkout.run(ctx, "merge-tree", "--write-tree", "refs/heads/"+own, "refs/heads/"+branch)
	now, _ := checkout.Resolve(ctx, "refs/heads/"+own+"^{tree}")
	return err == nil && merged == now
}
