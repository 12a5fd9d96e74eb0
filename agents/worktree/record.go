package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
)

// Record is what is kept of a worktree, for as long as it or its branch is there.
type Record struct {
	ID     string `json:"id"`
	Run    string `json:"run"`
	Name   string `json:"name"`
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	// Wanted is the branch that its plan has named, which may have been taken.
	Wanted string `json:"wanted,omitempty"`
	// IsScratch is set for a worktree that holds nobody's work, and has no branch.
	IsScratch bool `json:"scratch,omitempty"`
	// Base is the commit that it began at, and BaseBranch the branch that the checkout was on then.
	Base       string `json:"base"`
	BaseBranch string `json:"baseBranch"`
	// Admin is the name of its git folder, among the repository's worktrees.
	Admin string `json:"admin"`
	// Provided are the paths that were copied in or made by its setup. A folder's ends in a slash.
	Provided []string `json:"provided,omitempty"`
	// Copied are those of them that came from the checkout.
	Copied []string `json:"copied,omitempty"`
	// ReadyAt is when the last of that was done, by the file system's clock. It is zero while the worktree is half made.
	ReadyAt time.Time `json:"readyAt,omitzero"`
	IsSetUp bool      `json:"setUp,omitempty"`
	// Port is the first of its own ports, if it has any.
	Port int `json:"port,omitempty"`
}

// Tree is a worktree. One goroutine uses it at a time.
type Tree struct {
	Record
	// Notes say what it lacks.
	Notes []string

	repo *Repository
	// like is another worktree, whose dependencies serve for checks.
	like string
}

// Git is the worktree, for reading.
func (t *Tree) Git() git.Repo { return t.top().Repo }

func (t *Tree) top() part {
	top := t.repo.checkout
	top.Dir, top.GitDir = t.Dir, filepath.Join(t.repo.common, "worktrees", t.Admin)
	return top
}

// IsWhole reports whether its folder is there, and was made to the end.
func (t *Tree) IsWhole() bool { return !t.ReadyAt.IsZero() && isFolder(t.Dir) }

// Inside returns the worktree's folder that matches one in the checkout, or its top if it has none.
func (t *Tree) Inside(dir string) string {
	below, err := filepath.Rel(t.repo.checkout.Dir, realPath(dir))
	if inside := filepath.Join(t.Dir, below); err == nil && filepath.IsLocal(below) && isFolder(inside) {
		return inside
	}
	return t.Dir
}

func (t *Tree) recordFile() string { return t.repo.state("worktrees", t.ID+".json") }

func (t *Tree) writeRecord() error { return config.WriteJSON(t.recordFile(), t.Record) }

// readRecords reads every JSON file of a folder. One that cannot be read is an error, since it may stand for work.
func readRecords[T any](dir string) (records []T, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		record, err := readRecord[T](filepath.Join(dir, entry.Name()))
		if errors.Is(err, os.ErrNotExist) { // another process has just removed it
			continue
		}
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, err
}

func readRecord[T any](path string) (record T, err error) {
	file, err := config.ReadFile(path)
	if err != nil {
		return record, err
	}
	return record, file.DecodeJSON(&record)
}

// Trees lists the worktrees of a run or, given none, of all. Some have only their branch left.
func (r *Repository) Trees(ctx context.Context, run string) ([]*Tree, error) {
	records, err := readRecords[Record](r.state("worktrees"))
	if err != nil {
		return nil, err
	}
	for admin, dir := range r.registered() {
		if !slices.ContainsFunc(records, func(known Record) bool { return known.Dir == dir }) {
			if record, isOurs := r.adopt(ctx, admin, dir); isOurs {
				records = append(records, record)
			}
		}
	}
	var trees []*Tree
	for _, record := range records {
		if run == "" || record.Run == run {
			trees = append(trees, &Tree{Record: record, repo: r})
		}
	}
	slices.SortFunc(trees, func(a, b *Tree) int { return cmp.Or(strings.Compare(a.Run, b.Run), strings.Compare(a.Dir, b.Dir)) })
	return trees, nil
}

// TreeOn returns the worktree of a branch.
func (r *Repository) TreeOn(ctx context.Context, branch string) (*Tree, error) {
	trees, err := r.Trees(ctx, "")
	if at := slices.IndexFunc(trees, func(t *Tree) bool { return t.Branch == branch }); at >= 0 {
		return trees[at], nil
	}
	return nil, cmp.Or(err, agents.Refuse("%s is no run in %s, and no agent's branch; see ggboss sessions", branch, r.checkout.Dir))
}

// registered has the folder of every worktree that git knows, by the name of its git folder.
func (r *Repository) registered() map[string]string {
	dirs := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(r.common, "worktrees")) // it is not there with none
	for _, entry := range entries {
		if gitFile := readPointer(filepath.Join(r.common, "worktrees", entry.Name(), "gitdir")); gitFile != "" {
			dirs[entry.Name()] = filepath.Dir(gitFile)
		}
	}
	return dirs
}

// adopt makes a record for a worktree that lies in a session's folder or in the home, where GitGang,
// Pangloss and the first format of ggboss's files have them.
func (r *Repository) adopt(ctx context.Context, admin, dir string) (Record, bool) {
	places := []string{
		r.checkout.file(".gitgang/sessions"), r.checkout.file(".pangloss/runs"), realPath(r.home.Path("worktrees")),
	}
	at := slices.IndexFunc(places, func(place string) bool { return strings.HasPrefix(dir, place+"/") })
	if at < 0 || within(dir, realPath(r.inHome("worktrees"))) {
		return Record{}, false
	}
	run, name, _ := strings.Cut(strings.TrimPrefix(dir, places[at]+"/"), "/")
	tree := Tree{repo: r, Record: Record{
		ID: agents.NewID(), Run: run, Name: strings.Replace(name, "worktrees/", "", 1), Dir: dir, Admin: admin, ReadyAt: time.Unix(1, 0),
	}}
	head := git.Repo{Dir: r.checkout.Dir, GitDir: tree.top().GitDir, Env: r.checkout.Env}
	if branch := head.Branch(ctx); isRunsBranch(branch) {
		tree.Branch = branch
	}
	tree.Base, _ = head.Resolve(ctx, "HEAD") // an unborn branch has none
	return tree.Record, true
}
