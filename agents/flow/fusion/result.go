package fusion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow/stack"
	"ggboss/agents/git"
)

const finalFile = "final-selection.json"

// final is that file.
type final struct {
	Rounds        int             `json:"rounds"`
	Selection     *Selection      `json:"selection"`
	SecurityAudit json.RawMessage `json:"securityAudit"`
}

// Winner returns a run's winner so far. Its branch is checked, since the file could have come with a clone.
func (f Folder) Winner() (Selection, error) {
	var result final
	if err := f.read(finalFile, &result); err != nil && !errors.Is(err, os.ErrNotExist) {
		return Selection{}, err
	}
	if result.Selection == nil || !strings.HasPrefix(result.Selection.WinnerBranch, f.branches()) {
		return Selection{}, agents.Refuse("the run %s has no winner; ggboss run --resume %[1]s goes on with it", f.ID())
	}
	return *result.Selection, nil
}

func (f Folder) branches() string { return "pangloss/" + f.ID() + "/" }

// Apply merges the winner into the user's checkout, wholly or not at all.
func (f Folder) Apply(ctx context.Context, repo git.Repo, branch string) error {
	commit, err := repo.Combine(ctx, f.path("merge-"+agents.NewID()), []string{branch})
	if err != nil {
		return err
	}
	return repo.Advance(ctx, commit)
}

// Cleaned is what cleaning has removed, and why the rest stays.
type Cleaned struct {
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
}

// Clean removes an ended run's worktrees that hold nothing uncommitted, and its branches that are merged.
// The winner's worktree stays until the winner is merged.
func (f Folder) Clean(ctx context.Context, repo git.Repo, report *Cleaned) {
	note := func(what string, err error) {
		if err != nil {
			report.Kept = append(report.Kept, err.Error())
		} else {
			report.Removed = append(report.Removed, what)
		}
	}
	if err := f.checkOwn(ctx, repo); err != nil {
		note("", err)
		return
	}
	release, err := f.Hold()
	if err != nil {
		note("", err)
		return
	}
	defer release()
	if err := stack.Reap(f.path("stacks"), repo.Env); err != nil {
		note("", err)
	}
	winner, _ := f.Winner() // one that was cut short has none
	const mostRounds = 100
	for _, dir := range f.worktrees(mostRounds) {
		tree := git.Repo{Dir: dir, Env: repo.Env}
		err := tree.CheckDisposable(ctx)
		if dir == winner.WinnerWorktree && !repo.Contains(ctx, "HEAD", "refs/heads/"+winner.WinnerBranch) {
			err = fmt.Errorf("%s is kept, since it is the winner and is not merged", dir)
		}
		if err == nil {
			err = repo.Discard(ctx, tree)
		}
		note(dir, err)
	}
	branches, _ := repo.Branches(ctx, f.branches())
	for _, branch := range branches {
		note(branch, repo.DeleteBranch(ctx, branch, "HEAD"))
	}
}

// checkOwn refuses a run that could have come with a clone. Its Compose files could name
// programs to run, and its links other worktrees to remove.
func (f Folder) checkOwn(ctx context.Context, repo git.Repo) error {
	tracked, err := repo.Tracked(ctx, ".pangloss")
	own := filepath.Join(Runs(""), f.ID()) + "/"
	if slices.ContainsFunc(tracked, func(name string) bool { return strings.HasPrefix(name, own) || strings.HasPrefix(own, name+"/") }) {
		return fmt.Errorf("%s is committed to the repository, so it is left alone; remove it with git rm", f)
	}
	return err
}
