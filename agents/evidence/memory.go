package evidence

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"ggboss/config"
)

// passes is the memory of the checks that have plainly passed on one tree. It lies beside the snapshots,
// and ends with them. A failure is never remembered, since its cause may lie outside the tree.
// The zero value remembers nothing.
type passes struct{ store, key string }

// passesOf opens that memory. A pass in the project's own folder may rest on ignored files,
// so it says nothing of a clean copy, and the two are kept apart.
func (j Judge) passesOf(ctx context.Context, tree string, inPlace bool) passes {
	objects, err := j.Snapshots.Objects(ctx)
	if err != nil {
		return passes{}
	}
	dir, err := j.workDir(ctx)
	if err != nil {
		return passes{}
	}
	place := ""
	if inPlace {
		files, err := openTree(ctx, j.Snapshots, tree)
		if err != nil || files.hasSubmodule() { // an edit inside a submodule leaves the hash as it is
			return passes{}
		}
		place = j.Snapshots.Dir
	}
	return passes{filepath.Join(j.Snapshots.Store, "passes"), fmt.Sprintf("%q", append([]string{objects, dir, place, tree}, j.Env...))}
}

func (p passes) path(command string) string {
	return filepath.Join(p.store, fmt.Sprintf("%x", sha256.Sum256([]byte(p.key+command))))
}

func (p passes) recall(command string) *Run {
	if p.store == "" {
		return nil
	}
	var run Run
	data, err := os.ReadFile(p.path(command))
	if err != nil || json.Unmarshal(data, &run) != nil {
		return nil
	}
	run.Remembered = true
	return &run
}

// keep may fail, which only costs a second run.
func (p passes) keep(run *Run) {
	if p.store != "" && os.MkdirAll(p.store, 0o700) == nil {
		_ = config.WriteJSON(p.path(run.Command), run)
	}
}

// Credit notes that an agent's own run of a check has plainly passed on a tree in the project's folder.
func (j Judge) Credit(ctx context.Context, tree, command string) {
	j.passesOf(ctx, tree, true).keep(&Run{Command: command})
}
