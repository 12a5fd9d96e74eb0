package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/app/command/runcmd"
)

// enterLivedIn makes a repository as people have them, and works in it from here on.
// It has a submodule within a submodule, ignored files, a second branch and hooks that refuse.
func (s *session) enterLivedIn() {
	s.Helper()
	const name = "app"
	s.repos("inner", "lib", name)
	s.shell(`cd lib
		git -c protocol.file.allow=always submodule add -q ../inner inner
		git commit -qm Inner`)
	s.dir = s.path(name)
	s.write(".gitignore", "ignored/\n.env\nnode_modules/\n")
	s.write(".worktreeinclude", ".env\n")
	s.write("src/one.txt", "one\n")
	s.write("src/two.txt", "two\n")
	s.write(".env", "TOKEN=the user's\n")
	s.shell(`git -c protocol.file.allow=always submodule add -q ../lib lib
		git -c protocol.file.allow=always submodule update -q --init --recursive
		git add .
		git commit -qm Code
		git branch side`)
	s.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
	s.write(".git/hooks/pre-merge-commit", "#!/bin/sh\nexit 1\n")
}

// dirty leaves uncommitted work of every kind in a lived-in repository.
func (s *session) dirty() {
	s.Helper()
	s.shell(`echo staged > src/one.txt
		echo staged and new > staged.txt
		git add src/one.txt staged.txt
		echo edited after staging >> src/one.txt
		echo edited >> README.md
		echo untracked > notes.txt
		echo edited in a submodule >> lib/README.md
		rm src/two.txt`)
}

// filesIn has the content of every file in a folder, but for git's own and those of sessions.
func (s *session) filesIn(dir string) map[string]string {
	s.Helper()
	files := map[string]string{}
	s.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isBookkeeping := slices.Contains([]string{".git", ".gitgang", ".pangloss"}, entry.Name())
		if isBookkeeping && entry.IsDir() {
			return filepath.SkipDir
		}
		if !isBookkeeping && entry.Type().IsRegular() {
			content, err := os.ReadFile(path)
			files[strings.TrimPrefix(path, dir+"/")] = string(content)
			return err
		}
		return nil
	}))
	return files
}

// keepsCheckout returns what fails the test if the checkout's files, index or HEAD have changed by a byte since.
func (s *session) keepsCheckout() (check func()) {
	state := func() map[string]string {
		files := s.filesIn(s.dir)
		for _, gitDir := range []string{".git", ".git/modules/lib", ".git/modules/lib/modules/inner"} {
			files[gitDir+"/index"] = s.read(gitDir + "/index")
			files[gitDir+"/HEAD"] = s.read(gitDir + "/HEAD")
		}
		files["its commit and status"] = s.shell("git rev-parse HEAD; git --no-optional-locks status --short")
		return files
	}
	before := state()
	return func() {
		s.Helper()
		after := state()
		equal(s, "the checkout's files", fmt.Sprint(slices.Sorted(maps.Keys(after))), fmt.Sprint(slices.Sorted(maps.Keys(before))))
		for name, content := range before {
			equal(s, "the checkout's "+name, after[name], content)
		}
	}
}

func (s *session) saved() runcmd.SavedEntries {
	s.Helper()
	return decode[runcmd.SavedEntries](s.run("saved", "--json"))
}

// savedWith returns the newest entry of saved work that has a file.
func (s *session) savedWith(file string) runcmd.SavedEntry {
	s.Helper()
	entries := s.saved()
	at := slices.IndexFunc(entries, func(entry runcmd.SavedEntry) bool { return slices.Contains(entry.Files, file) })
	if at < 0 {
		s.Fatalf("no saved work has %s: %+v", file, entries)
	}
	return entries[at]
}

func (s *session) branches() string {
	s.Helper()
	return strings.Join(strings.Fields(s.shell("git branch --format='%(refname:short)'")), " ")
}

func (s *session) worktreeCount() int {
	s.Helper()
	return strings.Count(s.shell("git worktree list"), "\n") - 1
}
