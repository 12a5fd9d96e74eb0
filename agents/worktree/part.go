package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ggboss/agents/git"
	"ggboss/config"
)

// part is one repository's share of a folder: the top, a submodule, or a repository that lies in it.
type part struct {
	git.Repo
	// path leads to it from the top of the folder. It is "" or ends in a slash.
	path string
	// index, if set, is used in place of its own.
	index string
	// settings override its config, as KEY=VALUE.
	settings []string
}

// bookkeeping keeps the user's hooks, signing and caches out of what ggboss does for itself.
func bookkeeping() []string {
	return []string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false",
		"core.safecrlf=false", "core.ignoreStat=false", "commit.gpgSign=false", "log.showSignature=false", "rerere.enabled=false",
		"gc.auto=0", "maintenance.auto=false", "submodule.recurse=false", "protocol.file.allow=always", "protocol.version=2",
	}
}

func (p part) do(ctx context.Context, call git.Call) (string, error) {
	settings := slices.Concat(bookkeeping(), p.settings)
	inherited, _ := strconv.Atoi(p.Env.Get("GIT_CONFIG_COUNT")) // unset is none
	for i, setting := range settings {
		cut, number := strings.LastIndex(setting, "="), strconv.Itoa(inherited+i)
		call.Env = append(call.Env, "GIT_CONFIG_KEY_"+number+"="+setting[:cut], "GIT_CONFIG_VALUE_"+number+"="+setting[cut+1:])
	}
	call.Env = append(call.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(inherited+len(settings)))
	if p.index != "" {
		call.Env = append(call.Env, "GIT_INDEX_FILE="+p.index)
	}
	return p.Do(ctx, call)
}

func (p part) run(ctx context.Context, args ...string) (string, error) {
	return p.do(ctx, git.Call{Args: args})
}

// act runs git for its effect.
func (p part) act(ctx context.Context, args ...string) error {
	_, err := p.run(ctx, args...)
	return err
}

// list runs git with -z among its arguments, and returns the entries.
func (p part) list(ctx context.Context, args ...string) ([]string, error) {
	var output bytes.Buffer
	_, err := p.do(ctx, git.Call{Args: args, Stdout: &output})
	return splitEntries(output.String()), err
}

func splitEntries(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// feed gives git some entries, each ended by a zero. With none it runs nothing.
func (p part) feed(ctx context.Context, entries []string, args ...string) ([]string, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var output bytes.Buffer
	input := strings.NewReader(strings.Join(entries, "\x00") + "\x00")
	_, err := p.do(ctx, git.Call{Args: args, Stdin: input, Stdout: &output})
	return splitEntries(output.String()), err
}

func (p part) updateIndex(ctx context.Context, paths []string, flags ...string) error {
	_, err := p.feed(ctx, paths, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

// commitOf returns the commit that a name stands for, or "".
func (p part) commitOf(ctx context.Context, name string) string {
	commit, _ := p.Resolve(ctx, name+"^{commit}")
	return commit
}

// identity names ggboss as the author, where the user has named nobody.
func (p part) identity(ctx context.Context) []string {
	if p.act(ctx, "var", "GIT_COMMITTER_IDENT") == nil {
		return nil
	}
	return []string{
		"GIT_AUTHOR_NAME=ggboss", "GIT_AUTHOR_EMAIL=ggboss@localhost",
		"GIT_COMMITTER_NAME=ggboss", "GIT_COMMITTER_EMAIL=ggboss@localhost",
	}
}

// commitTree makes a commit that no ref holds yet. Empty parents are left out.
func (p part) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return p.do(ctx, git.Call{Args: args, Env: p.identity(ctx), Stdin: strings.NewReader(message + "\n")})
}

func (p part) file(name string) string { return filepath.Join(p.Dir, name) }

func (p part) gitFile(name string) string { return filepath.Join(p.GitDir, name) }

// commonDir is the git folder that has its objects. For a linked worktree that is not its own.
func (p part) commonDir() string {
	if pointer := readPointer(p.gitFile("commondir")); pointer != "" {
		return pointer
	}
	return p.GitDir
}

func (p part) isLinked() bool { return p.commonDir() != p.GitDir }

// inner returns the repository whose top is a folder in this one, if there is one.
func (p part) inner(name string) (part, bool) {
	name = strings.TrimSuffix(name, "/")
	dir := p.file(name)
	gitDir := filepath.Join(dir, ".git")
	if !isFolder(gitDir) {
		gitDir = readPointer(gitDir)
	}
	found := part{Repo: git.Repo{Dir: dir, GitDir: gitDir, Env: p.Env}, path: p.path + name + "/"}
	return found, isFolder(dir) && gitDir != "" && exists(found.gitFile("HEAD"))
}

// withIndexCopy lends the part with a copy of its index, so that its own stays as it is.
func (p part) withIndexCopy(use func(part) error) error {
	scratch, err := os.MkdirTemp("", "ggboss-index")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	p.index = filepath.Join(scratch, "index")
	// The copy keeps the time, which tells git what entries it cannot trust.
	if err := copyFile(p.gitFile("index"), p.index); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return use(p)
}

// unfinished names the operation that git has stopped in the middle of, or is "".
func (p part) unfinished() string {
	for _, operation := range operations() {
		if exists(p.gitFile(operation.mark)) {
			return operation.name
		}
	}
	return ""
}

type operation struct{ name, mark string }

func operations() []operation {
	return []operation{
		{"rebase", "rebase-merge"}, {"rebase", "rebase-apply"}, {"merge", "MERGE_HEAD"},
		{"cherry-pick", "CHERRY_PICK_HEAD"}, {"revert", "REVERT_HEAD"}, {"cherry-pick", "sequencer"}, {"bisect", "BISECT_START"},
	}
}

// readPointer reads one of git's files that names a path, and returns that path's real name, or "".
func readPointer(file string) string {
	text, err := config.ReadFile(file)
	if err != nil {
		return ""
	}
	target := strings.TrimPrefix(strings.TrimSuffix(string(text.Text), "\n"), "gitdir: ")
	return realPath(config.Resolve(filepath.Dir(file), target))
}
