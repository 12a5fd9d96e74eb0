package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Resolve returns the object that a name stands for.
func (r Repo) Resolve(ctx context.Context, name string) (string, error) {
	return r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
}

// Branch returns the branch that is checked out, or "" for a detached head.
func (r Repo) Branch(ctx context.Context) string {
	name, _ := r.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(name, "refs/heads/")
}

// Branches lists those under a prefix.
func (r Repo) Branches(ctx context.Context, prefix string) ([]string, error) {
	names, err := r.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"+prefix)
	return strings.Fields(names), err
}

// Contains reports whether a commit is in the history of another.
func (r Repo) Contains(ctx context.Context, head, commit string) bool {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", commit, head)
	return err == nil
}

// MergeBase returns the newest commit that two have in common.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.run(ctx, "merge-base", "--end-of-options", a, b)
}

// Changed lists the files that differ between two commits.
func (r Repo) Changed(ctx context.Context, from, to string) ([]FileChange, error) {
	counts, err := r.run(ctx, "diff-tree", "-r", "--numstat", "-z", from, to)
	return parseCounts(counts), err
}

// Diff is the patch between two commits, of some paths or of all.
func (r Repo) Diff(ctx context.Context, from, to string, paths ...string) (string, error) {
	patch, err := r.runWith(ctx, literal(), append([]string{"diff-tree", "-r", "--patch", "--find-renames", from, to, "--"}, paths...)...)
	return patch + "\n", err
}

// BranchDiff is the patch of a branch from a commit or, given none, from where it left the history of HEAD.
func (r Repo) BranchDiff(ctx context.Context, base, branch string) (string, error) {
	from, err := r.MergeBase(ctx, cmp.Or(base, "HEAD"), "refs/heads/"+branch)
	if err != nil {
		return "", err
	}
	return r.Diff(ctx, from, "refs/heads/"+branch)
}

func literal() []string { return []string{"GIT_LITERAL_PATHSPECS=1"} }

// LandingSettings has a digest of each setting that says whose a commit is, what may refuse it and where it is pushed. A URL may hold a key.
func (r Repo) LandingSettings(ctx context.Context) map[string]string {
	listing, _ := r.run(ctx, "config", "-z", "--list") // every other command fails too, then
	values := map[string]string{}
	for _, entry := range splitNames(listing) {
		name, value, _ := strings.Cut(entry, "\n")
		values[name] = value
	}
	digests := map[string]string{}
	for _, name := range []string{"user.name", "user.email", "user.signingKey", "commit.gpgSign", "core.hooksPath", "remote.origin.url", "remote.origin.pushurl"} {
		digests[name] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(values[strings.ToLower(name)])))
	}
	return digests
}
