package compose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ggboss/config"
)

const downTimeout = 2 * time.Minute

// record is a folder, named after a stack, that exists for as long as the stack may.
// Its owner locks it, so a record with no lock is what a crash left.
type record struct {
	dir  string
	lock *flock.Flock
}

func recordAt(records, project string) record {
	dir := filepath.Join(records, project)
	return record{dir, flock.New(filepath.Join(dir, "owner.lock"))}
}

func newRecord(records, project string) (record, error) {
	r := recordAt(records, project)
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return r, err
	}
	return r, r.lock.Lock()
}

func (r record) project() string { return filepath.Base(r.dir) }
func (r record) file() string    { return filepath.Join(r.dir, "compose.generated.yml") }

func (r record) args(args ...string) []string {
	return append([]string{"-p", r.project(), "-f", r.file()}, args...)
}

func (r record) down(cli compose) error {
	defer func() { _ = r.lock.Close() }()
	err := cli.run(context.Background(), downTimeout, r.args("down", "-v", "--remove-orphans", "--rmi", "local")...)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		// The file may never have been written. Compose can go by its labels.
		err = cli.run(context.Background(), downTimeout, "-p", r.project(), "down", "-v", "--remove-orphans")
	}
	if err != nil {
		return fmt.Errorf("the stack may still run; remove it with docker compose -p %s down -v: %w", r.project(), err)
	}
	return os.RemoveAll(r.dir)
}

// Reap removes the stacks in records whose owner has died or could not remove them. Those in use stay.
func Reap(records string, env config.Environment) error {
	entries, err := os.ReadDir(records)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), projectPrefix) {
			err = errors.Join(err, recordAt(records, entry.Name()).reap(env))
		}
	}
	return err
}

func (r record) reap(env config.Environment) error {
	if free, err := r.lock.TryLock(); !free {
		return err
	}
	cli, err := findCompose(context.Background(), env)
	if err != nil {
		return errors.Join(err, r.lock.Close())
	}
	return r.down(cli)
}
