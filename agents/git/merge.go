package git

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Merged is a change that has been put on another tree. With conflicts, Tree has their markers.
type Merged struct {
	Tree      string
	Conflicts []string
}

// Apply puts the change between two trees or commits on a third. Their histories play no part, and no folder changes.
func (r Repo) Apply(ctx context.Context, from, to, onto string) (Merged, error) {
	return r.apply(ctx, nil, from, to, onto)
}

// Apply is the repository's, for snapshots. It writes only to their store.
func (s Snapshots) Apply(ctx context.Context, from, to, onto string) (Merged, error) {
	env, err := s.environment(ctx)
	if err != nil {
		return Merged{}, err
	}
	return s.apply(ctx, env, from, to, onto)
}

func (r Repo) apply(ctx context.Context, env []string, from, to, onto string) (Merged, error) {
	if from == onto {
		tree, err := r.runWith(ctx, env, "rev-parse", "--verify", to+"^{tree}")
		return Merged{Tree: tree}, err
	}
	// Before 2.40 git cannot be told a merge's base, so the three get a history of their own.
	root, err := r.standIn(ctx, env, from)
	if err != nil {
		return Merged{}, err
	}
	args := []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"}
	for _, side := range []string{onto, to} {
		commit, err := r.standIn(ctx, env, side, "-p", root)
		if err != nil {
			return Merged{}, err
		}
		args = append(args, commit)
	}
	var output bytes.Buffer
	_, err = r.Do(ctx, Call{Args: args, Env: env, Stdout: &output})
	names := splitNames(output.String())
	switch {
	case len(names) == 0 || ctx.Err() != nil:
		return Merged{}, fmt.Errorf("lanes need git 2.38 or later to merge: %w", err)
	case err != nil && len(names) == 1:
		return Merged{names[0], []string{"a renamed folder"}}, nil
	}
	return Merged{names[0], slices.Compact(names[1:])}, nil
}

// standIn makes a commit that only holds a tree. It is the same each time.
func (r Repo) standIn(ctx context.Context, env []string, tree string, parents ...string) (string, error) {
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(slices.Clip(env), "GIT_"+role+"_NAME=ggboss", "GIT_"+role+"_EMAIL=ggboss@localhost", "GIT_"+role+"_DATE=1000000000 +0000")
	}
	return r.runWith(ctx, env, slices.Concat([]string{"commit-tree", "--no-gpg-sign", "-m", "A side of a merge"}, parents, []string{tree + "^{tree}"})...)
}

// Differing lists the paths, from the top, in which two trees or commits differ.
func (r Repo) Differing(ctx context.Context, from, to string) ([]string, error) {
	names, err := r.run(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
	return splitNames(names), err
}

// Differing is the repository's, for snapshots.
func (s Snapshots) Differing(ctx context.Context, from, to string) ([]string, error) {
	names, err := s.withStore(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
	return splitNames(names), err
}

// Count is the number of commits that one has and another lacks, or 0 if either is unknown.
func (r Repo) Count(ctx context.Context, from, to string) int {
	text, _ := r.run(ctx, "rev-list", "--count", from+".."+to, "--")
	count, _ := strconv.Atoi(text)
	return count
}

// Messages has those of the commits that a branch has gained by itself, oldest first.
func (r Repo) Messages(ctx context.Context, from, to string) ([]string, error) {
	log, err := r.run(ctx, "log", "-z", "--reverse", "--first-parent", "--no-merges", "--no-show-signature", "--format=%B", from+".."+to, "--")
	messages := splitNames(log)
	for i := range messages {
		messages[i] = strings.TrimSpace(messages[i])
	}
	return messages, err
}

// SubjectsWith lists those of the last commits whose messages match a pattern, one to a line.
func (r Repo) SubjectsWith(ctx context.Context, commit, pattern string) (string, error) {
	return r.run(ctx, "log", "--no-show-signature", "--max-count=30", "--no-merges", "-i", "-E", "--grep="+pattern, "--format=%s", commit, "--")
}

// TextAt returns a file as a commit has it. Of a link, that is only its target's name.
func (r Repo) TextAt(ctx context.Context, commit, path string) (string, error) {
	return r.run(ctx, "cat-file", "blob", commit+":"+path)
}
