package collar

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"ggboss/config"
)

const (
	standInFile = "home.json"
	// clashFolder takes, inside the CLI's own folder, a file that has also been changed there.
	clashFolder = "from-ggboss"
)

// standIn says which folder of the user's a launch's folder of links stands in for, and since when.
type standIn struct {
	Folder, Original, Settings string
	Since                      time.Time
}

func (s standIn) save(run string) error {
	return os.WriteFile(filepath.Join(run, standInFile), config.CompactJSON(s), 0o600)
}

// HandBack moves what a CLI has saved in its stand-in home, such as a login or its memory, to where the CLI
// would have saved it without ggboss. The settings stay behind, since ggboss's own are mixed into them.
// The agent's folder may be deleted only if this succeeds.
func HandBack(run string) error {
	var s standIn
	if text, _ := os.ReadFile(filepath.Join(run, standInFile)); json.Unmarshal(text, &s) != nil {
		return nil //nolint:nilerr // most CLIs have no stand-in
	}
	if _, err := os.Lstat(s.Folder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := fs.WalkDir(os.DirFS(s.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch isLink := err == nil && entry.Type() == fs.ModeSymlink; {
		case err != nil || entry.IsDir() || strings.HasPrefix(name, s.Settings) || isCLIsLock(name):
			return err
		case isLink && filepath.Dir(name) != ".":
			return s.moveLink(name)
		case entry.Type().IsRegular():
			return s.moveFile(name)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("what the CLI saved is kept in %s, since it cannot be moved: %w", s.Folder, err)
	}
	return nil
}

// isCLIsLock tells the locks on the CLI's own files from deeper ones, such as an extension's yarn.lock.
func isCLIsLock(name string) bool { return filepath.Dir(name) == "." && filepath.Ext(name) == ".lock" }

func (s standIn) moveFile(name string) error {
	from, to := filepath.Join(s.Folder, name), filepath.Join(s.Original, name)
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if theirs, _ := os.ReadFile(to); len(text) > 0 && bytes.Equal(theirs, text) {
		return os.Remove(from)
	}
	if theirs, err := os.Stat(to); err == nil && (theirs.IsDir() || !theirs.ModTime().Before(s.Since)) {
		to = filepath.Join(s.Original, clashFolder, fmt.Sprintf("%s.%.4x", name, sha256.Sum256(text)))
	}
	linked, _ := filepath.EvalSymlinks(to) // as a dotfile manager has it
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(cmp.Or(linked, to), text, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Remove(from)
}

func (s standIn) moveLink(name string) error {
	to := filepath.Join(s.Original, name)
	target, err := os.Readlink(filepath.Join(s.Folder, name))
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o700), os.Symlink(target, to)); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
