package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/git"
)

// Work is a worktree's commit, with what the user and the agent should know of it.
type Work struct {
	Commit string
	// LeftOut are files in the folder that the commit lacks: those that git ignores, and those that hold keys.
	LeftOut []string
	// Conflicts are files that were committed with the markers of a conflict in them.
	Conflicts []string
	Notes     []string
}

// Lacks is a sentence on the files that were left out, or "".
func (w Work) Lacks() string {
	if len(w.LeftOut) == 0 {
		return ""
	}
	return "These files are ignored by git or hold keys, so they are not committed and no check sees them: " + Few(w.LeftOut) + "."
}

// Unresolved is an error if the commit has conflict markers.
func (w Work) Unresolved() error {
	if len(w.Conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("conflict markers are left in %s", Few(w.Conflicts))
}

// Few lists the first of some names, and counts the rest.
func Few(names []string) string {
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Commit puts what the folder holds on the worktree's branch, wherever an agent has left git.
// Submodules are committed first, and any other repository in the folder becomes plain files.
func (t *Tree) Commit(ctx context.Context, message string) (Work, error) {
	ctx = context.WithoutCancel(ctx)
	var work Work
	err := t.mend(ctx)
	if err == nil {
		err = t.saveIfDisturbed(ctx, &work)
	}
	if err == nil {
		err = t.uncommitProvided(ctx, &work)
	}
	if err == nil {
		work.Commit, err = t.commitPart(ctx, t.top(), message, &work)
	}
	if err != nil {
		return Work{}, fmt.Errorf("commit the work: %w", err)
	}
	return work, nil
}

// saveIfDisturbed saves the commits that a new one would cut loose, if git was left off the branch or in mid-operation.
func (t *Tree) saveIfDisturbed(ctx context.Context, work *Work) error {
	top, tip := t.top(), t.tip(ctx)
	operation := top.unfinished()
	if operation == "merge" { // the commit ends it, as it should
		operation = ""
	}
	if operation == "" && (top.Branch(ctx) == t.Branch || tip == "" || top.Contains(ctx, "HEAD", tip)) {
		return nil
	}
	bundle := t.bundle("the commits of " + t.title() + ", which was left off its branch")
	bundle.addCommit(tip)
	if err := bundle.addCommits(ctx, top, t.repo.checkout); err != nil {
		return err
	}
	saved, err := t.repo.save(ctx, bundle)
	if err != nil {
		return err
	}
	left := "off its branch"
	if operation != "" {
		left = "in the middle of a " + operation
	}
	work.Notes = append(work.Notes, fmt.Sprintf("The agent left git %s. The result is what its folder held; its commits are saved as %s.", left, saved.ID))
	return nil
}

// uncommitProvided takes back the agent's own commits if one has a file that was copied in, since that may hold keys.
// The folder stays as it is, so the next commit has the rest of their work.
func (t *Tree) uncommitProvided(ctx context.Context, work *Work) error {
	top := t.top()
	if len(t.Copied) == 0 {
		return nil
	}
	args := []string{"--literal-pathspecs", "log", "--format=", "--name-only", "-z", "--full-history", t.Base + "..HEAD", "--"}
	leaked, _ := top.list(ctx, append(args, t.Copied...)...) // it fails with no commit
	if len(leaked) == 0 {
		return nil
	}
	bundle := t.bundle("the commits of " + t.title() + ", which had a file that was copied in")
	bundle.addCommit(top.commitOf(ctx, "HEAD"))
	saved, err := t.repo.save(ctx, bundle)
	if err != nil {
		return err
	}
	const note = "The agent committed %s, which may hold keys. The result has the rest of its work as one commit; its own commits are saved as %s."
	work.Notes = append(work.Notes, fmt.Sprintf(note, Few(slices.Compact(slices.Sorted(slices.Values(leaked)))), saved.ID))
	return t.settleOn(ctx, top, t.Base)
}

// commitPart commits the top or a submodule, and returns its head.
func (t *Tree) commitPart(ctx context.Context, p part, message string, work *Work) (commit string, err error) {
	err = p.survey(ctx, looking{flatten: true}, func(s *survey) error {
		if err := t.saveStagedOnly(ctx, s); err != nil {
			return err
		}
		if err := t.stage(ctx, s, work); err != nil {
			return err
		}
		if err := t.stageSubmodules(ctx, s, message, work); err != nil {
			return err
		}
		tree, err := s.run(ctx, "write-tree")
		if err != nil {
			return err
		}
		parents := t.parents(ctx, p)
		if same, _ := p.Resolve(ctx, parents[0]+"^{tree}"); same == tree && len(parents) == 1 {
			commit = parents[0]
			return nil
		}
		commit, err = p.commitTree(ctx, tree, message, parents...)
		return err
	})
	if err != nil {
		return "", err
	}
	return commit, t.settleOn(ctx, p, commit)
}

func (t *Tree) saveStagedOnly(ctx context.Context, s *survey) error {
	if len(s.stagedOnly) == 0 {
		return nil
	}
	bundle := t.bundle("what was staged in " + t.title() + ", and then changed")
	bundle.Kind = spare
	if err := bundle.addIndex(ctx, s, t.keeper(s.part)); err != nil {
		return err
	}
	_, err := t.repo.save(ctx, bundle)
	return err
}

// stage brings the survey's index up to the folder.
func (t *Tree) stage(ctx context.Context, s *survey, work *Work) error {
	var staged, unstaged []string
	untracked, ignored := newAppraiser(s.Dir, false), newAppraiser(s.Dir, true)
	for _, name := range s.added {
		worth := untracked.of(name)
		if worth == secret && !t.isUntouched(s.path+name) {
			work.LeftOut = append(work.LeftOut, s.path+name)
		}
		if worth == secret || worth == installed || t.isProvidedFile(s.path+name) {
			unstaged = append(unstaged, name)
		} else {
			staged = append(staged, name)
		}
	}
	for _, name := range s.ignored {
		if ignored.of(name) <= secret && t.providedAs(s.path+name) == "" && !isHollow(s.file(name)) {
			work.LeftOut = append(work.LeftOut, s.path+name)
		}
	}
	for _, name := range s.conflicts {
		if t.HasMarkers(s.path + name) {
			work.Conflicts = append(work.Conflicts, s.path+name)
		}
	}
	for _, name := range s.flattened {
		work.Notes = append(work.Notes, fmt.Sprintf("%s was made a repository of its own. The result has its files, and not its commits.", s.path+name))
	}
	if err := s.updateIndex(ctx, slices.Concat(s.deleted, unstaged), "--force-remove"); err != nil {
		return err
	}
	return s.updateIndex(ctx, slices.Concat(s.changed, staged), "--add", "--remove", "--replace")
}

// HasMarkers reports whether a file has the markers of a conflict in it.
func (t *Tree) HasMarkers(name string) bool {
	text, _ := readContent(t.top().file(name)) // one that is gone has none
	lines := "\n" + string(text)
	return strings.Contains(lines, "\n<<<<<<< ") || strings.Contains(lines, "\n>>>>>>> ")
}

// isProvidedFile is true for a file that was copied in, even once it is changed, and for one that the setup has made.
func (t *Tree) isProvidedFile(name string) bool {
	return t.providedAs(name) == name || t.isUntouched(name)
}

func isHollow(path string) bool { return isFolder(path) && isEmpty(path) }

func (t *Tree) stageSubmodules(ctx context.Context, s *survey, message string, work *Work) error {
	names := s.submoduleNames(ctx)
	var links []string
	for _, inner := range s.inner {
		name := strings.TrimSuffix(strings.TrimPrefix(inner.path, s.path), "/")
		if names[name] == "" || !t.owns(inner) {
			work.Notes = append(work.Notes, fmt.Sprintf("%s is another checkout, so the result has nothing of it.", inner.path))
			continue
		}
		commit, err := t.commitPart(ctx, inner, message, work)
		if err != nil {
			return err
		}
		note, err := t.publish(ctx, inner, commit)
		if err != nil {
			return err
		}
		if note != "" {
			work.Notes = append(work.Notes, note)
		}
		links = append(links, git.SubmoduleMode+" "+commit+"\t"+name)
	}
	_, err := s.feed(ctx, links, "update-index", "-z", "--index-info")
	return err
}

// parents are those of a part's next commit. The first is "" only in a submodule that has no commit.
func (t *Tree) parents(ctx context.Context, p part) []string {
	head := p.commitOf(ctx, "HEAD")
	if p.path == "" && head != t.Base && (head == "" || p.act(ctx, "merge-base", head, t.Base) != nil) {
		head = cmp.Or(t.tip(ctx), t.Base) // a history of its own could never be merged
	}
	merging, _ := os.ReadFile(p.gitFile("MERGE_HEAD")) // it is there only in a merge
	return append([]string{head}, strings.Fields(string(merging))...)
}

// settleOn leaves a part on a commit, with no operation under way. No file changes.
func (t *Tree) settleOn(ctx context.Context, p part, commit string) error {
	if p.path == "" && t.Branch != "" {
		ref := "refs/heads/" + t.Branch
		if err := errors.Join(p.act(ctx, "update-ref", "-m", "ggboss", ref, commit), p.act(ctx, "symbolic-ref", "HEAD", ref)); err != nil {
			return err
		}
	} else if err := p.act(ctx, "update-ref", "-m", "ggboss", "HEAD", commit); err != nil {
		return err
	}
	if p.path == "" { // a submodule's are saved only when it is removed
		p.endOperations()
	}
	if p.act(ctx, "read-tree", "--reset", commit) == nil {
		return nil
	}
	return p.act(ctx, "read-tree", commit) // a file that is marked as unchanged stops a reset, and a new index has no marks
}

func (p part) endOperations() {
	for _, operation := range operations() {
		_ = os.RemoveAll(p.gitFile(operation.mark))
	}
}

// Subject makes a commit's subject of a task.
func Subject(task string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	return agents.Clip(line, 60)
}
