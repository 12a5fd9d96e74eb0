package evidence

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ggboss/agents/git"
	"ggboss/config"
)

// source is a project's files, by path from its top.
type source interface {
	has(name string) bool
	executable(name string) bool
	// text is empty for a file that is not there.
	text(name string) string
	// list has the paths of the files in one folder.
	list(dir string) []string
}

// disk is a folder as a source. A file that cannot be read suggests nothing.
type disk string

func (d disk) has(name string) bool {
	_, err := os.Stat(filepath.Join(string(d), name))
	return err == nil
}

func (d disk) executable(name string) bool {
	info, err := os.Stat(filepath.Join(string(d), name))
	return err == nil && info.Mode()&0o100 != 0
}

func (d disk) text(name string) string {
	file, _ := config.ReadFile(filepath.Join(string(d), name))
	return string(file.Text)
}

func (d disk) list(dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(string(d), dir))
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names
}

// gitTree is a tree as a source. Its first failure to read stays in err, for its user to look at in the end.
type gitTree struct {
	hash    string
	entries map[string]git.Entry
	read    func(git.Entry) (string, error)
	texts   map[git.Entry]string
	err     error
}

func openTree(ctx context.Context, snapshots git.Snapshots, name string) (*gitTree, error) {
	hash, err := snapshots.TreeOf(ctx, name)
	if err != nil {
		return nil, err
	}
	entries, err := snapshots.Entries(ctx, hash)
	read := func(file git.Entry) (string, error) { return snapshots.Text(ctx, file) }
	return &gitTree{hash: hash, entries: entries, read: read, texts: map[git.Entry]string{}}, err
}

func (t *gitTree) has(name string) bool {
	_, found := t.entries[name]
	return found
}

func (t *gitTree) executable(name string) bool { return t.entries[name].Mode == git.ExecutableMode }

func (t *gitTree) text(name string) string {
	file, found := t.entries[name]
	if !found || file.Mode == git.SubmoduleMode {
		return ""
	}
	text, known := t.texts[file]
	if !known {
		var err error
		text, err = t.read(file)
		t.texts[file], t.err = text, cmp.Or(t.err, err)
	}
	return text
}

func (t *gitTree) list(dir string) (names []string) {
	for name := range t.entries {
		if path.Dir(name) == dir {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t *gitTree) hasSubmodule() bool {
	for _, file := range t.entries {
		if file.Mode == git.SubmoduleMode {
			return true
		}
	}
	return false
}

// differing lists the files in which two trees differ.
func differing(a, b *gitTree) []string {
	names := map[string]bool{}
	for _, tree := range []*gitTree{a, b} {
		for name := range tree.entries {
			if a.entries[name] != b.entries[name] {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// upwards lists a folder and those above it, up to the top.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
