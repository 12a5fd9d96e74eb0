package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bundle gathers what one save is to hold.
type bundle struct {
	Saved
	// dir is the folder that its files are in.
	dir string
	// tree is set if that is a worktree, part of which was provided.
	tree    *Tree
	deleted []string
	// foreign are commits that are in another repository than the one that is to keep them.
	foreign []foreignCommit
	// unread are the files that could not be looked at.
	unread []error
}

type foreignCommit struct {
	commit       string
	from, keeper part
}

func (t *Tree) bundle(why string) *bundle {
	return &bundle{Saved: Saved{Why: why, Kind: only}, dir: t.Dir, tree: t}
}

// addFiles adds all that a folder holds and its commits do not, in every repository in it.
func (b *bundle) addFiles(ctx context.Context, top part, how looking) error {
	return top.surveyAll(ctx, how, func(s *survey) error {
		filtered, err := s.filtered(ctx, slices.Concat(s.changed, s.added))
		if err != nil {
			return err
		}
		for _, name := range s.changed {
			b.addFile(s.path+name, File{IsTracked: true, IsPrivate: filtered[name]})
		}
		untracked, ignored := newAppraiser(s.Dir, false), newAppraiser(s.Dir, true)
		for _, name := range s.added {
			if worth := untracked.of(name); worth != installed {
				b.addFile(s.path+name, File{IsPrivate: filtered[name] || worth == secret})
			}
		}
		for _, name := range s.ignored {
			b.addIgnored(s, name, ignored)
		}
		if s.path == "" {
			b.deleted = s.deleted
		}
		if b.Kind == copied {
			if err := b.addNested(ctx, s, top); err != nil {
				return err
			}
		}
		if len(s.stagedOnly) == 0 {
			return nil
		}
		if b.tree != nil {
			return b.addIndex(ctx, s, b.tree.keeper(s.part))
		}
		return b.addIndex(ctx, s, s.part)
	})
}

// addNested adds the repositories in a checkout that are no submodules, with the commits that no remote of theirs has.
func (b *bundle) addNested(ctx context.Context, s *survey, keeper part) error {
	if len(s.inner) == 0 {
		return nil
	}
	submodules := s.submoduleNames(ctx)
	for _, inner := range s.inner {
		if inner.isLinked() || submodules[strings.TrimSuffix(strings.TrimPrefix(inner.path, s.path), "/")] != "" {
			continue
		}
		before := len(b.foreign)
		if err := b.addCommits(ctx, inner, keeper); err != nil {
			return err
		}
		nested := Nested{Path: Path(inner.path)}
		for _, foreign := range b.foreign[before:] {
			nested.Commits = append(nested.Commits, foreign.commit)
		}
		b.Nested = append(b.Nested, nested)
	}
	return nil
}

// filtered finds the files that git would store through a filter. That may be one that encrypts, and saved files are raw.
func (s *survey) filtered(ctx context.Context, names []string) (map[string]bool, error) {
	entries, err := s.feed(ctx, names, "check-attr", "-z", "--stdin", "filter")
	filtered := map[string]bool{}
	for entry := range slices.Chunk(entries, 3) {
		filtered[entry[0]] = !slices.Contains([]string{"unspecified", "unset"}, entry[len(entry)-1])
	}
	return filtered, err
}

func (b *bundle) addIgnored(s *survey, name string, ignored appraiser) {
	worth := ignored.of(name)
	if worth == installed || filepath.Base(name) == ".git" {
		return
	}
	if !strings.HasSuffix(name, "/") {
		isMade := b.tree != nil && strings.HasSuffix(b.tree.providedAs(s.path+name), "/")
		b.addFile(s.path+name, File{IsPrivate: true, IsIgnored: true, isOutput: worth == output || isMade})
		return
	}
	// The ignored folders of a checkout may be of any size, and only a little of them is saved.
	const mostIgnored = 20_000
	if b.Kind == copied && len(b.Files) > mostIgnored {
		return
	}
	entries, err := os.ReadDir(s.file(name))
	if err != nil && b.Kind == only {
		b.unread = append(b.unread, err)
	}
	for _, entry := range entries {
		b.addIgnored(s, name+entryName(entry), ignored)
	}
}

func (b *bundle) addFile(name string, file File) {
	if b.tree != nil && !file.IsTracked && b.tree.isUntouched(name) {
		return
	}
	info, err := os.Lstat(filepath.Join(b.dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.unread = append(b.unread, err)
	}
	if err != nil || !holdsData(info.Mode()) {
		return
	}
	file.Path, file.Size, file.Mode, file.Time = Path(name), info.Size(), info.Mode(), info.ModTime()
	file.IsPrivate = file.IsPrivate || file.Size > mostInGit || b.tree != nil && b.tree.providedAs(name) == name
	b.Files = append(b.Files, file)
}

// addIndex adds what is staged, as a commit. An index with conflicts has only what other commits have.
func (b *bundle) addIndex(ctx context.Context, s *survey, keeper part) error {
	if len(s.conflicts) > 0 {
		return nil
	}
	return s.withIndexCopy(func(p part) error {
		tree, err := p.run(ctx, "write-tree")
		if err != nil {
			return err
		}
		commit, err := p.commitTree(ctx, tree, "What was staged", p.commitOf(ctx, "HEAD"))
		b.fingerprint += tree
		if s.path == "" {
			b.Staged = commit
			for _, name := range s.stagedOnly {
				b.StagedOnly = append(b.StagedOnly, Path(name))
			}
		}
		b.addCommitOf(commit, p, keeper)
		return err
	})
}

// addCommit adds a commit of the top repository.
func (b *bundle) addCommit(commit string) {
	if commit != "" && !slices.Contains(b.Commits, Commit{ID: commit}) {
		b.Commits = append(b.Commits, Commit{ID: commit})
	}
}

func (b *bundle) addCommitOf(commit string, from, keeper part) {
	if from.commonDir() == keeper.commonDir() && keeper.path == "" {
		b.addCommit(commit)
	} else {
		b.foreign = append(b.foreign, foreignCommit{commit, from, keeper})
	}
}

// addCommits adds the commits that a git folder knows of, and that neither a remote nor the keeper has on a branch.
func (b *bundle) addCommits(ctx context.Context, from, keeper part) error {
	// A linked worktree shares its branches, its tags and its stash, so those stay.
	starts := []string{"--branches", "--reflog", "--glob=refs/stash*", "--not", "--remotes"}
	if from.isLinked() {
		starts = []string{"--glob=refs/worktree", "--glob=refs/bisect", "--not", "--branches", "--tags", "--remotes", "--glob=refs/stash*"}
	}
	listing, err := from.list(ctx, slices.Concat([]string{"rev-list", "--parents", "--ignore-missing", "HEAD"}, from.visited(), starts, []string{"--"})...)
	if err != nil {
		return err
	}
	for _, commit := range tips(strings.Join(listing, "")) {
		if !keeper.holds(ctx, commit, keeper.heads(ctx)...) {
			b.addCommitOf(commit, from, keeper)
		}
	}
	return nil
}

// heads names HEAD, for a submodule: git keeps those on no branch.
func (p part) heads(ctx context.Context) []string {
	if head := p.commitOf(ctx, "HEAD"); head != "" && p.path != "" {
		return []string{head}
	}
	return nil
}

// visited lists the commits that a git folder's own files name: where HEAD has been, and what an operation has put aside.
func (p part) visited() (commits []string) {
	log, _ := os.ReadFile(p.gitFile("logs/HEAD")) // a log may be turned off
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) > 1 {
			commits = append(commits, fields[1])
		}
	}
	for _, name := range []string{
		"ORIG_HEAD", "MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/orig-head", "rebase-merge/autostash", "rebase-apply/orig-head", "rebase-apply/autostash",
	} {
		text, _ := os.ReadFile(p.gitFile(name)) // most are not there
		commits = append(commits, strings.Fields(string(text))...)
	}
	slices.Sort(commits)
	return slices.DeleteFunc(slices.Compact(commits), func(word string) bool { return strings.Trim(word, "0123456789abcdef") != "" })
}

// tips takes lines of a commit and its parents, and returns the commits that are nobody's parent.
func tips(listing string) (commits []string) {
	isParent := map[string]bool{}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		commits = append(commits, fields[0])
		for _, parent := range fields[1:] {
			isParent[parent] = true
		}
	}
	return slices.DeleteFunc(commits, func(commit string) bool { return isParent[commit] })
}
