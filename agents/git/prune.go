package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ggboss/config"
)

// Prune deletes what the store has of this repository's snapshots, but for some that are still wanted
// and for what was written since a time. Snapshots of other repositories among the wanted do no harm.
func (s Snapshots) Prune(ctx context.Context, wanted []Snapshot, since time.Time) error {
	env, err := s.environment(ctx)
	if err != nil {
		return err
	}
	args := []string{"rev-list", "--objects", "--no-object-names", "--ignore-missing"}
	inner := map[string][]Snapshot{}
	for _, snapshot := range wanted {
		args = append(args, snapshot.Tree)
		for name, submodule := range snapshot.Submodules {
			inner[name] = append(inner[name], submodule)
		}
	}
	var listing strings.Builder
	if _, err := s.Do(ctx, Call{Args: args, Env: env, Stdout: &listing}); err != nil {
		return err
	}
	isWanted := map[string]bool{}
	for object := range strings.FieldsSeq(listing.String()) {
		isWanted[object] = true
	}
	files, _ := filepath.Glob(filepath.Join(config.Environment(env).Get("GIT_OBJECT_DIRECTORY"), "??", "*")) // the pattern is sound
	for _, file := range files {
		info, err := os.Stat(file)
		if err == nil && info.ModTime().Before(since) && !isWanted[filepath.Base(filepath.Dir(file))+filepath.Base(file)] {
			_ = os.Remove(file) // the next time tries again
		}
	}
	top, err := s.Root(ctx)
	for name, snapshots := range inner {
		_ = s.submodule(top, name).Prune(ctx, snapshots, since) // it may be another repository's
	}
	return err
}
