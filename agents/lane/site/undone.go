package site

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ggboss/agents"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/vt"
)

// A merge can lose a side with no marker left, and pass the checks if no test covered that side.

// undone cautions where a lane lacks a change that it claims to have,
// as after a careless squash, or a conflict that was settled by keeping one side.
func (v *visit) undone(ctx context.Context, l lane.Lane, change lane.Change) (all []string, err error) {
	if l.Forks[0] == change.Fork {
		return nil, nil
	}
	store := v.snapshots(v.repo.Checkout().Dir)
	again, err := store.Apply(ctx, l.Forks[0], change.Fork, change.Commit)
	if err != nil {
		return nil, err
	}
	files, err := store.Differing(ctx, change.Commit, again.Tree)
	if err != nil {
		return nil, err
	}
	if files = slices.DeleteFunc(files, func(name string) bool { return slices.Contains(again.Conflicts, name) }); len(files) > 0 {
		all = append(all, fmt.Sprintf("It undoes what %s has gained since the lane began, in %s.", l.Base, worktree.Few(files)))
	}
	contest := l.Contest
	if contest.Own == "" { // if it has merged by itself, its own side is not known
		contest = lane.Contest{From: l.Forks[0], Own: l.Forks[0], Base: change.Fork, Files: again.Conflicts}
	}
	if contest.Base != change.Fork || len(contest.Files) == 0 {
		return all, nil
	}
	changed, err := store.Differing(ctx, change.Fork, change.Commit)
	return append(all, v.oneSided(ctx, l, contest, change.Commit, changed)...), err
}

// oneSided cautions for each side of a conflict that a commit seems to have dropped. That may have moved to another of its changed files.
func (v *visit) oneSided(ctx context.Context, l lane.Lane, contest lane.Contest, commit string, changed []string) (all []string) {
	const mostOthers = 50
	others := slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(contest.Files, name) })
	whole := v.readMerge(ctx, contest, commit, slices.Concat(contest.Files, others[:min(len(others), mostOthers)]))
	rewritten := v.readMerge(ctx, contest, commit, contest.Files).newWords()
	caution := func(whose string, lost []string) {
		if len(lost) > rewritten {
			const text = "In settling the conflict in %s, it may have dropped %s. These words are not as that change had them: %s."
			all = append(all, fmt.Sprintf(text, worktree.Few(contest.Files), whose, agents.Clip(vt.Plain(v.Env.Conceal(worktree.Few(lost))), 200)))
		}
	}
	caution("the change on "+l.Base, whole.lost(whole.base, whole.own))
	caution("its own change", whole.lost(whole.own, whole.base))
	return all
}

func (v *visit) readMerge(ctx context.Context, contest lane.Contest, commit string, files []string) merge {
	wordsAt := func(commit string) wordCounts {
		var texts []string
		for _, name := range files {
			text, _ := v.repo.Checkout().TextAt(ctx, commit, name) // a side may lack the file
			texts = append(texts, text)
		}
		return countWords(strings.Join(texts, "\n"))
	}
	return merge{before: wordsAt(contest.From), own: wordsAt(contest.Own), base: wordsAt(contest.Base), merged: wordsAt(commit)}
}

// wordCounts is a text by its words, and not by its lines, since two edits of one line are rightly merged into a third.
type wordCounts map[string]int

func countWords(text string) wordCounts {
	counts := wordCounts{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		counts[word]++
	}
	return counts
}

// merge is a text as it was, as each side has changed it, and as it was settled.
type merge struct{ before, own, base, merged wordCounts }

// lost lists the words that a side has brought in and the result lacks, or has taken out and the result has.
// A word that the other side has taken out, as in a rename, may go.
func (m merge) lost(side, other wordCounts) (words []string) {
	for word, count := range side {
		if was := m.before[word]; count > was && m.merged[word] <= was && other[word] >= was {
			words = append(words, word)
		}
	}
	for word, was := range m.before {
		if side[word] == 0 && m.merged[word] >= was {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return words
}

// newWords counts those that neither side has. Each may stand for a lost one, as a new checksum or total does.
func (m merge) newWords() (count int) {
	for word := range m.merged {
		if m.before[word]+m.own[word]+m.base[word] == 0 {
			count++
		}
	}
	return count
}
