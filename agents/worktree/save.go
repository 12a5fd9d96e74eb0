package worktree

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
)

// save stores a bundle as an entry, wholly or not at all. With nothing in it, it returns the zero Saved.
func (r *Repository) save(ctx context.Context, b *bundle) (Saved, error) {
	if err := b.trim(); err != nil {
		return Saved{}, err
	}
	if len(b.Files)+len(b.Commits)+len(b.foreign)+len(b.Stashes)+len(b.Unsaved)+len(b.Nested) == 0 {
		return Saved{}, nil
	}
	err := r.locked(savedLock, func() error {
		entries, err := r.Saved()
		if err != nil {
			return err
		}
		b.At = time.Now()
		if at := slices.IndexFunc(entries, func(entry Saved) bool { return b.State != "" && entry.State == b.State }); at >= 0 {
			entries[at].At = b.At
			b.Saved = entries[at]
			return config.WriteJSON(r.savedFile(b.ID), b.Saved)
		}
		if err := r.makeRoom(ctx, entries, b.size(), b.At); err != nil {
			return err
		}
		b.ID = b.At.UTC().Format("20060102-150405-") + agents.NewID()[:4]
		b.Folder = filepath.Join(r.inHome("saved"), b.ID)
		if err := r.store(ctx, b, entries); err != nil {
			return errors.Join(err, r.drop(ctx, b.Saved))
		}
		return nil
	})
	if err != nil {
		return Saved{}, err
	}
	return b.Saved, nil
}

// trim holds a bundle to the limits. One with the only copy of some work fails, and any other leaves out what is largest.
func (b *bundle) trim() error {
	isCheckout := b.Kind == copied
	if b.Kind == only && len(b.unread) > 0 {
		return b.unread[0]
	}
	isOptional := func(file File) bool { return file.isOutput || file.IsIgnored && b.Kind != only }
	depth := func(file File) int { return strings.Count(string(file.Path), "/") }
	slices.SortStableFunc(b.Files, func(x, y File) int {
		if isOptional(x) && isOptional(y) {
			return cmp.Or(cmp.Compare(depth(x), depth(y)), cmp.Compare(x.Size, y.Size))
		}
		return cmp.Compare(x.Size, y.Size)
	})
	var needed, small []File
	var neededSum, smallSum int64
	for _, file := range b.Files {
		switch {
		case isOptional(file):
			isWanted := (!isCheckout || !file.isOutput) && file.Size <= mostSmallFile && len(small) < mostSmallFiles
			if isWanted && smallSum+file.Size <= mostSmallSum {
				small, smallSum = append(small, file), smallSum+file.Size
			} else if isCheckout && !file.isOutput && len(b.Unsaved) < mostSmallFiles {
				b.Unsaved = append(b.Unsaved, file.Path)
			}
		case neededSum+file.Size <= mostInEntry:
			needed, neededSum = append(needed, file), neededSum+file.Size
		case b.Kind == only:
			return fmt.Errorf("%s takes it past the limit of %d GiB; move that away, or delete it", file.Path, mostInEntry>>30)
		default:
			b.Unsaved = append(b.Unsaved, file.Path)
		}
	}
	b.Files = slices.Concat(needed, small)
	slices.SortFunc(b.Files, func(x, y File) int { return cmp.Compare(x.Path, y.Path) })
	if isCheckout {
		b.State = b.state()
	}
	if len(needed)+len(b.Commits)+len(b.foreign) == 0 {
		b.Kind = spare
	}
	return nil
}

// state is the same for two bundles of a folder that has not changed. A file that was just written could
// change again with no new time, so a bundle with one has no state.
func (b *bundle) state() string {
	const clockStep = 2 * time.Second
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, b.dir, b.Base, b.fingerprint, b.Stashes, b.deleted, b.Unsaved, b.Nested)
	for _, file := range b.Files {
		if time.Since(file.Time).Abs() < clockStep {
			return ""
		}
		_, _ = fmt.Fprintf(sum, "%q %d %d %d\n", file.Path, file.Size, file.Mode, file.Time.UnixNano())
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// store writes the record last, so that an entry which is listed is whole.
func (r *Repository) store(ctx context.Context, b *bundle, earlier []Saved) error {
	for i, foreign := range b.foreign {
		commit := Commit{ID: foreign.commit, In: strings.TrimSuffix(foreign.keeper.path, "/"), Ref: fmt.Sprintf("%s-%d", b.Ref(), i+1)}
		b.Commits = append(b.Commits, commit)
		if err := foreign.keeper.keepCommit(ctx, foreign.from, commit.ID, commit.Ref); err != nil {
			return err
		}
	}
	stream, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := b.writeFiles(writer, earlier)
		_ = writer.CloseWithError(err)
		written <- err
	}()
	_, err := r.checkout.do(ctx, git.Call{Args: []string{"fast-import", "--quiet", "--done"}, Stdin: stream})
	_ = stream.Close()
	if unwritten := <-written; unwritten != nil && !errors.Is(unwritten, io.ErrClosedPipe) {
		return unwritten
	}
	if err != nil {
		return err
	}
	return config.WriteJSON(r.savedFile(b.ID), b.Saved)
}

// writeFiles copies the private files, and writes the commit for git fast-import. That takes the files as they
// are, with no filter and no change of line ends, and makes every other saved commit a parent.
func (b *bundle) writeFiles(to io.Writer, earlier []Saved) error {
	stream := bufio.NewWriter(to)
	write := func(format string, args ...any) { _, _ = fmt.Fprintf(stream, format, args...) } // Flush tells of an error
	message := "Saved: " + b.Why
	write("commit %s\ncommitter ggboss <ggboss@localhost> %d +0000\ndata %d\n%s\n", b.Ref(), b.At.Unix(), len(message), message)
	if b.Base != "" {
		write("from %s\n", b.Base)
	}
	parents := slices.Clone(b.Stashes)
	for _, commit := range b.Commits {
		if commit.Ref == "" && commit.ID != b.Base {
			parents = append(parents, commit.ID)
		}
	}
	for _, parent := range parents {
		write("merge %s\n", parent)
	}
	for _, name := range b.deleted {
		write("D %s\n", quote(name))
	}

	var stored []File
	for _, file := range b.Files {
		var content []byte
		var err error
		if file.IsPrivate {
			file.Sum, err = b.copyPrivately(&file, earlier)
		} else if content, err = readContent(filepath.Join(b.dir, string(file.Path))); err == nil {
			file.Sum = sumOf(content)
			write("M %s inline %s\ndata %d\n%s\n", gitMode(file.Mode), quote(string(file.Path)), len(content), content)
		}
		switch {
		case err == nil:
			stored = append(stored, file)
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, fs.ErrPermission) && b.Kind != only:
			b.Unsaved = append(b.Unsaved, file.Path)
		default:
			return err
		}
	}
	b.Files = stored
	write("done\n")
	return stream.Flush()
}

// copyPrivately shares a large file with an earlier entry, if it has not changed since or has only grown.
func (b *bundle) copyPrivately(file *File, earlier []Saved) (sum string, err error) {
	from, to := filepath.Join(b.dir, string(file.Path)), filepath.Join(b.Folder, string(file.Path))
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return "", err
	}
	for _, entry := range earlier {
		at := slices.IndexFunc(entry.Files, func(other File) bool { return other.Path == file.Path })
		if at < 0 || file.Size <= mostInGit || b.Kind != copied {
			continue
		}
		other, shared := entry.Files[at], filepath.Join(entry.Folder, string(file.Path))
		if other.Size == file.Size && other.Time.Equal(file.Time) && os.Link(shared, to) == nil {
			return other.Sum, nil
		}
		if sum, err := extend(shared, from, other, file.Size); err == nil && os.Link(shared, to) == nil {
			return sum, nil
		}
		break
	}
	if err := copyFile(from, to); err != nil {
		return "", err
	}
	info, err := os.Lstat(to)
	if err != nil {
		return "", err
	}
	file.Size = info.Size() // it may have changed since it was listed
	return sumOfFile(to)
}

var errChanged = errors.New("it has not only grown")

// extend adds to an earlier copy what its file has gained, up to a size, and returns the sum of the whole.
// The entries that share the copy each read only as much of it as they have noted.
func extend(shared, from string, was File, size int64) (string, error) {
	source, err := config.Open(from)
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	sum := sha256.New()
	if _, err := io.CopyN(sum, source, was.Size); err != nil || size < was.Size || fmt.Sprintf("%x", sum.Sum(nil)) != was.Sum {
		return "", errChanged
	}
	if info, err := os.Lstat(shared); err != nil || info.Size() != was.Size || !info.Mode().IsRegular() {
		return "", errChanged
	}
	copied, err := os.OpenFile(shared, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	_, err = io.CopyN(io.MultiWriter(copied, sum), source, size-was.Size)
	return fmt.Sprintf("%x", sum.Sum(nil)), errors.Join(err, copied.Close())
}

func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

func gitMode(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeSymlink != 0:
		return "120000"
	case mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// openContent opens a file, or the text of a link.
func openContent(path string) (io.ReadCloser, error) {
	if target, err := os.Readlink(path); err == nil {
		return io.NopCloser(strings.NewReader(target)), nil
	}
	return config.Open(path)
}

func readContent(path string) ([]byte, error) {
	content, err := openContent(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(content)
}

func sumOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func sumOfFile(path string) (string, error) {
	content, err := openContent(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
