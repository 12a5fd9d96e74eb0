package update

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/mod/semver"
)

const (
	// maxTime ends an update before the next one is due.
	maxTime    = interval / 2
	answerTime = 30 * time.Second
	lockPoll   = 50 * time.Millisecond
)

// Outcome is what a check or an update found and did.
type Outcome struct {
	// Current is the version that was installed beforehand.
	Current string `json:"current"`
	Latest  string `json:"latest"`
	// Available says that Latest is newer, and not yet installed.
	Available bool   `json:"available"`
	Updated   bool   `json:"updated"`
	Path      string `json:"path"`
	Source    string `json:"source"`
}

// Binary returns the file that an update replaces. Links to it stay links.
func Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

// Check asks for the newest release, and changes nothing.
func (s Source) Check(ctx context.Context) (Outcome, error) {
	outcome, _, err := s.check(ctx)
	return outcome, err
}

func (s Source) check(ctx context.Context) (Outcome, release, error) {
	path, err := Binary()
	if err != nil {
		return Outcome{}, release{}, err
	}
	newest, err := s.latest(ctx)
	return Outcome{Current: Version(), Latest: newest.version, Available: semver.Compare(newest.version, Version()) > 0, Path: path, Source: s.String()}, newest, err
}

// Install puts the newest release in this binary's place, if it is newer. On any error the binary is as it was.
func (s Source) Install(ctx context.Context) (Outcome, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, fmt.Errorf("the update took over %s", maxTime))
	defer cancel()
	o, newest, err := s.check(ctx)
	if err != nil || !o.Available {
		return o, err
	}
	// The folder is what updates from different homes and users have in common.
	lock := flock.New(filepath.Dir(o.Path), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return o, fmt.Errorf("wait for other updates in %s: %w", lock.Path(), err)
	}
	// Another update may have replaced the file since this process started from it.
	if o.Current, err = versionOf(ctx, o.Path); err != nil {
		return o, err
	}
	if semver.Compare(o.Latest, o.Current) > 0 {
		if err := s.replace(ctx, o.Path, newest); err != nil {
			return o, err
		}
		o.Updated = true
	}
	o.Available = false
	return o, nil
}

// replace stages the binary by hand, since renameio holds its file open and an open file cannot be run.
func (s Source) replace(ctx context.Context, path string, r release) error {
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	// One name under the lock, so that the next update clears what a killed one left.
	staged := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	_ = os.Remove(staged)
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return fmt.Errorf("%s is out, but %s cannot be written: %w; run ggboss update as its owner, or move ggboss to a folder of yours", r.version, filepath.Dir(path), errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(staged) }()
	if err := cmp.Or(s.download(ctx, r, file), file.Chmod(old.Mode().Perm()), file.Sync(), file.Close()); err != nil {
		return err
	}
	// A binary that cannot run could never update itself again.
	if says, err := versionOf(ctx, staged); err != nil {
		return fmt.Errorf("the binary in %s does not run here: %w; tell whoever runs %s", r.name, err, s)
	} else if says != r.version {
		return fmt.Errorf("the binary in %s says that it is %.40q; tell whoever runs %s", r.name, says, s)
	}
	return os.Rename(staged, path)
}

func versionOf(ctx context.Context, binary string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	var build struct {
		Version string `json:"version"`
	}
	cmd := exec.CommandContext(ctx, binary, "version", "--json")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err = cmp.Or(err, json.Unmarshal(output, &build)); err != nil {
		return "", fmt.Errorf("ask %s for its version: %w", binary, err)
	}
	return build.Version, nil
}
