package fusion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/flow/compose"
	"ggboss/agents/git"
)

const finalFile = "final-selection.json"

// final is that file.
type final struct {
	Rounds        int        `json:"rounds"`
	Selection     *Selection `json:"selection"`
	SecurityAudit *Audit     `json:"securityAudit"`
}

// Winner returns a run's winner so far.
func (f Folder) Winner() (Selection, error) {
	var result final
	if err := f.read(finalFile, &result); err != nil && !errors.Is(err, os.ErrNotExist) {
		return Selection{}, err
	}
	if result.Selection == nil || result.Selection.WinnerBranch == "" {
		return Selection{}, agents.Refuse("the run %s has no winner; ggboss run --resume %[1]s goes on with it", f.ID())
	}
	return *result.Selection, nil
}

// Reap takes down the stacks that an ended run has left up. It does nothing to a run that is under way.
func (f Folder) Reap(ctx context.Context, repo git.Repo) error {
	if err := f.checkOwn(ctx, repo); err != nil {
		return err
	}
	release, err := f.Hold()
	if err != nil {
		return err
	}
	defer release()
	return compose.Reap(f.path("stacks"), repo.Env)
}

// checkOwn refuses a run that could have come with a clone. Its Compose files could name programs to run.
func (f Folder) checkOwn(ctx context.Context, repo git.Repo) error {
	tracked, err := repo.Tracked(ctx, ".pangloss")
	own := filepath.Join(Runs(""), f.ID()) + "/"
	if slices.ContainsFunc(tracked, func(name string) bool { return strings.HasPrefix(name, own) || strings.HasPrefix(own, name+"/") }) {
		return fmt.Errorf("%s is committed to the repository, so it is left alone; remove it with git rm", f)
	}
	return err
}

// AuditFault says why the run's last security audit has not passed, if it had one.
func (f Folder) AuditFault() error {
	var result final
	_ = f.read(finalFile, &result) // Winner reports a file that cannot be read
	return result.SecurityAudit.fault()
}
