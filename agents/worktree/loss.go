package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"ggboss/agents/git"
	"ggboss/config"
)

// Loss is what has vanished of the work that Protect saved.
type Loss struct {
	// ID names the entry that has it.
	ID string `json:"id"`
	// Gone are the files that were deleted, or put back as they were committed.
	Gone []string `json:"gone,omitempty"`
	// Overwritten are the files that have lost some uncommitted line, as they also do when that line is edited.
	Overwritten []string `json:"overwritten,omitempty"`
	// Unsaved are gone too, and were too large to save.
	Unsaved []string `json:"unsaved,omitempty"`
	Stashes []string `json:"stashes,omitempty"`
	// Unstaged are files of which the index had the only version. Staged is the commit that has that.
	Unstaged []string `json:"unstaged,omitempty"`
	Staged   string   `json:"staged,omitempty"`
	// Repositories lay in the checkout, and are gone.
	Repositories []Nested `json:"repositories,omitempty"`
	// Commit was the checkout's, and is on no branch any more.
	Commit string `json:"commit,omitempty"`
}

// IsGrave reports whether work is gone, and not only edited.
func (l Loss) IsGrave() bool {
	l.Overwritten = nil
	return l.Text() != ""
}

// Text tells the user, with the command that brings it back. It is "" if nothing is lost.
func (l Loss) Text() string {
	var sentences []string
	if len(l.Gone) > 0 {
		sentences = append(sentences, "Uncommitted work has vanished from your checkout: "+Few(l.Gone)+".")
	}
	if len(l.Overwritten) > 0 {
		sentences = append(sentences, "Uncommitted lines were changed or removed in "+Few(l.Overwritten)+".")
	}
	if len(sentences) > 0 {
		sentences = append(sentences, "To get them back as they were, run: ggboss saved restore "+l.ID)
	}
	if len(l.Unsaved) > 0 {
		sentences = append(sentences, "These files have vanished, and could not be saved: "+Few(l.Unsaved)+".")
	}
	for _, stash := range l.Stashes {
		sentences = append(sentences, fmt.Sprintf("A stash was dropped. To get it back, run: git stash apply %.12s", stash))
	}
	if len(l.Unstaged) > 0 {
		const text = "What was staged of %s is gone. To get it back, run: git restore --staged --source=%.12s -- %s"
		sentences = append(sentences, fmt.Sprintf(text, Few(l.Unstaged), l.Staged, shellquote.Join(l.Unstaged...)))
	}
	for _, nested := range l.Repositories {
		sentences = append(sentences, fmt.Sprintf("The repository %s has vanished from your checkout.", nested.Path))
		for _, commit := range nested.Commits {
			sentences = append(sentences, fmt.Sprintf("To get back its commits that were not pushed, run: git branch rescued-%.7s %.12[1]s", commit))
		}
	}
	if l.Commit != "" {
		sentences = append(sentences, fmt.Sprintf("A commit was dropped. To get it back, run: git branch rescued-%.7s %.12[1]s", l.Commit))
	}
	return strings.Join(sentences, "\n")
}

// Vanished tells what the checkout has lost since Protect, and keeps the entry for its whole lifetime if that is anything.
// Work that was committed or moved is not lost.
func (r *Repository) Vanished(ctx context.Context, entry Saved) (Loss, error) {
	loss := Loss{ID: entry.ID}
	if r.hasDropped(ctx, entry.Base) {
		loss.Commit = entry.Base
	}
	if entry.ID == "" {
		return loss, context.Cause(ctx)
	}
	loss.Gone, loss.Overwritten = r.lostFiles(ctx, entry)
	for _, name := range entry.Unsaved {
		if !exists(r.checkout.file(string(name))) {
			loss.Unsaved = append(loss.Unsaved, string(name))
		}
	}
	for _, nested := range entry.Nested {
		if _, isThere := r.checkout.inner(string(nested.Path)); !isThere {
			loss.Repositories = append(loss.Repositories, nested)
		}
	}
	if loss.Unstaged = r.unstaged(ctx, entry); len(loss.Unstaged) > 0 {
		loss.Staged = entry.Staged
	}
	if len(entry.Stashes) > 0 {
		stashes := r.stashes(ctx)
		loss.Stashes = slices.DeleteFunc(slices.Clone(entry.Stashes), func(stash string) bool { return slices.Contains(stashes, stash) })
	}
	if ctx.Err() != nil {
		return Loss{}, context.Cause(ctx)
	}
	if loss.Text() == "" {
		return loss, nil
	}
	return loss, r.pin(entry)
}

func (r *Repository) lostFiles(ctx context.Context, entry Saved) (gone, overwritten []string) {
	var missing []File
	for _, file := range entry.Files {
		name := string(file.Path)
		if info, err := os.Lstat(r.checkout.file(name)); err == nil && file.Size > mostInGit && info.Size() >= file.Size {
			continue // a large file has lost something only if it has shrunk
		}
		sum, err := sumOfFile(r.checkout.file(name))
		switch {
		case sum == file.Sum:
		case err != nil:
			missing = append(missing, file)
		case file.IsIgnored && newAppraiser(r.checkout.Dir, true).of(name) != secret: // programs write to such files
		case r.wasCommitted(ctx, entry, file):
		case r.isReverted(ctx, entry, file):
			gone = append(gone, name)
		case file.Size > mostInGit || r.hasLostLines(ctx, entry, file):
			overwritten = append(overwritten, name)
		}
	}
	if len(missing) > 0 {
		moved := r.movedFiles(ctx, entry, missing)
		for _, file := range missing {
			if !moved[file.Sum] && !r.wasCommitted(ctx, entry, file) {
				gone = append(gone, string(file.Path))
			}
		}
	}
	slices.Sort(gone)
	return gone, overwritten
}

// unstaged lists the files whose staged version has been reset, and not committed or staged over.
func (r *Repository) unstaged(ctx context.Context, entry Saved) (names []string) {
	if len(entry.StagedOnly) == 0 || r.checkout.commitOf(ctx, "HEAD") != entry.Base {
		return nil
	}
	staged, _ := r.checkout.list(ctx, "diff-index", "--cached", "--name-only", "-z", "HEAD") // with no commit, all counts as lost
	for _, name := range entry.StagedOnly {
		if !slices.Contains(staged, string(name)) {
			names = append(names, string(name))
		}
	}
	return names
}

// hasDropped reports whether a commit is on no branch, and a file that only it or its like had changed is as it was before.
// One that was amended, rebased or squashed has left its changes in place.
func (r *Repository) hasDropped(ctx context.Context, commit string) bool {
	const mostFiles = 200
	if commit == "" {
		return false
	}
	listing, _ := r.checkout.run(ctx, "rev-list", commit, "--not", "HEAD", "--branches", "--tags", "--remotes", "--") // none, if it fails
	orphans := strings.Fields(listing)
	if len(orphans) == 0 {
		return false
	}
	before := Saved{Base: r.checkout.commitOf(ctx, orphans[len(orphans)-1]+"^")}
	changed, _ := r.checkout.Changed(ctx, before.Base, commit) // it fails for a first commit
	return slices.ContainsFunc(changed[:min(len(changed), mostFiles)], func(change git.FileChange) bool {
		return r.isReverted(ctx, before, File{Path: Path(change.Path), IsTracked: true})
	})
}

// pin keeps an entry from being dropped early, and starts its lifetime again if that is nearly over.
func (r *Repository) pin(entry Saved) error {
	return r.locked(savedLock, func() error {
		stored, err := readRecord[Saved](r.savedFile(entry.ID))
		if err != nil {
			return fmt.Errorf("the saved work %s is no longer there: %w", entry.ID, err)
		}
		stored.Kind = only
		if time.Since(stored.At) > Lifetime-time.Hour {
			stored.At = time.Now()
		}
		return config.WriteJSON(r.savedFile(entry.ID), stored)
	})
}

// wasCommitted reports whether a commit since the entry has the file as it was saved.
func (r *Repository) wasCommitted(ctx context.Context, entry Saved, file File) bool {
	if file.IsPrivate {
		return false
	}
	blob, err := r.checkout.Resolve(ctx, entry.Ref()+":"+string(file.Path))
	if err != nil {
		return false
	}
	found, _ := r.checkout.run(ctx, "log", "--max-count=1", "--format=%H", "--find-object="+blob, since(entry.Base), "--") // it fails with no commit
	return found != ""
}

func since(base string) string { return strings.TrimPrefix(base+"..HEAD", "..") }

// committed returns a file as it was in the commit under an entry, or in its submodule's. An untracked file was empty.
func (r *Repository) committed(ctx context.Context, entry Saved, file File) []byte {
	holder, commit, name := r.checkout, entry.Base, string(file.Path)
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if inner, isRepository := r.checkout.inner(dir); isRepository {
			holder, commit, name = inner, "HEAD", strings.TrimPrefix(name, dir+"/")
			break
		}
	}
	var content bytes.Buffer
	if file.IsTracked && commit != "" {
		_, _ = holder.do(ctx, git.Call{Args: []string{"cat-file", "blob", commit + ":" + name}, Stdout: &content}) // none is empty
	}
	return content.Bytes()
}

func (r *Repository) isReverted(ctx context.Context, entry Saved, file File) bool {
	if file.Size > mostInGit {
		return false
	}
	now, _ := readContent(r.checkout.file(string(file.Path))) // it has just been read
	return slices.Equal(linesOf(now), linesOf(r.committed(ctx, entry, file)))
}

// hasLostLines reports whether a line that the user had added is no longer there.
func (r *Repository) hasLostLines(ctx context.Context, entry Saved, file File) bool {
	path := r.checkout.file(string(file.Path))
	var saved bytes.Buffer
	now, err := readContent(path)
	if err != nil || r.readSaved(ctx, entry, file, &saved) != nil {
		return true
	}
	isKnown := map[string]bool{}
	for _, line := range slices.Concat(linesOf(now), linesOf(r.committed(ctx, entry, file))) {
		isKnown[strings.TrimSpace(line)] = true
	}
	return slices.ContainsFunc(linesOf(saved.Bytes()), func(line string) bool { return !isKnown[strings.TrimSpace(line)] })
}

func linesOf(content []byte) []string {
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
}

// movedFiles has the sums of the checkout's new uncommitted files that are as large as one that is missing.
func (r *Repository) movedFiles(ctx context.Context, entry Saved, missing []File) map[string]bool {
	sums, earlier := map[string]bool{}, entry.Paths()
	_ = r.checkout.surveyAll(ctx, looking{}, func(s *survey) error { // if that fails, nothing counts as moved
		for _, name := range s.added {
			info, err := os.Lstat(s.file(name))
			isAsLarge := err == nil && slices.ContainsFunc(missing, func(file File) bool { return file.Size == info.Size() })
			if _, wasThere := slices.BinarySearch(earlier, s.path+name); isAsLarge && !wasThere {
				sum, _ := sumOfFile(s.file(name))
				sums[sum] = true
			}
		}
		return nil
	})
	return sums
}

// GoneSince is Vanished for a checkout that the user may have worked in since an entry was saved.
// Their edits do not count, and nor do the ignored files that their programs make and remove.
func (r *Repository) GoneSince(ctx context.Context, id string) (Loss, error) {
	entry, err := r.Find(id)
	if err != nil {
		return Loss{}, err
	}
	entry.Files = slices.DeleteFunc(entry.Files, File.IsPassing)
	loss, err := r.Vanished(ctx, entry)
	loss.Overwritten = nil
	return loss, err
}
