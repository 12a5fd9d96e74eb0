package sessions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"ggboss/agents"
	"ggboss/agents/flow/fusion"
	"ggboss/agents/worktree"
)

// Clean removes what one ended run, or with no id every one, no longer needs. With all, that is also what is not merged.
func (st Store) Clean(ctx context.Context, repo *worktree.Repository, id string, all bool) (worktree.Cleaned, error) {
	sessions, err := st.List()
	if err != nil { // a result that cannot be read might be removed
		return worktree.Cleaned{}, err
	}
	sessions = slices.DeleteFunc(sessions, func(s Session) bool { return s.Kind == BossKind })
	how := worktree.Cleaning{Run: id, All: all}
	var kept []string
	busy, isKnown := map[string]error{}, id == ""
	for _, s := range sessions {
		result, _ := s.Result() // many have none
		how.Results = append(how.Results, result.Branches...)
		if id != "" && id != s.ID {
			continue
		}
		if isKnown = true; id != "" {
			how.Branches = s.Branches()
		}
		if busy[s.ID] = s.reap(ctx, repo); busy[s.ID] != nil && s.Kind == FusionKind {
			kept = append(kept, busy[s.ID].Error())
		}
	}
	if trees, _ := repo.Trees(ctx, id); !isKnown && len(trees) == 0 { // Clean reports the same failure
		return worktree.Cleaned{}, agents.Refuse("there is no run %s in %s; see ggboss sessions", id, st.Root)
	}
	how.Busy = func(run, dir string) error { return errors.Join(busy[run], st.InUse(dir)) }
	cleaned, err := repo.Clean(ctx, how)
	for _, reason := range kept {
		if !slices.Contains(cleaned.Kept, reason) {
			cleaned.Kept = append(cleaned.Kept, reason)
		}
	}
	return cleaned, err
}

// reap takes down what an ended session has left running, or says why it has to be left alone.
func (s Session) reap(ctx context.Context, repo *worktree.Repository) error {
	if s.Kind == FusionKind {
		return fusion.Folder(s.Path).Reap(ctx, repo.Checkout())
	}
	lock := flock.New(s.lock, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryLock(); err == nil && !free {
		return fmt.Errorf("the run %s is under way; see ggboss roster", s.ID)
	}
	return nil
}
