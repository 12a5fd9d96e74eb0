package site

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"ggboss/agents/lane"
)

// A merge can lose a side with no marker left, and pass the checks if no test covered that side.

// undone lists the files in which a lane lacks a change of the base that it claims to have,
// as after a careless squash, or a conflict that was settled by keeping only its own side.
func (v *visit) undone(ctx context.Context, l lane.Lane, change lane.Change) ([]string, error) {
	if l.Forks[0] == change.Fork {
		return nil, nil
	}
	store := v.snapshots(v.repo.Checkout().Dir)
	again, err := store.Apply(ctx, l.Forks[0], change.Fork, change.Commit)
	if err != nil {
		return nil, err
	}
	files, err := store.Differing(ctx, change.Commit, again.Tree)
	files = slices.DeleteFunc(files, func(name string) bool { return slices.Contains(again.Conflicts, name) })
	base := lane.Side{From: l.Forks[0], To: change.Fork, Files: again.Conflicts}
	return append(files, v.dropped(ctx, base, change.Commit)...), err
}

// givenUp lists the files in which a lane has settled a conflict by dropping its own change.
func (v *visit) givenUp(ctx context.Context, l lane.Lane, change lane.Change) (files []string) {
	for _, own := range l.Contested {
		files = append(files, v.dropped(ctx, own, change.Commit)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// dropped lists the files in which a commit has lost one side of a conflict.
func (v *visit) dropped(ctx context.Context, side lane.Side, commit string) (files []string) {
	for _, name := range side.Files {
		wordsAt := func(commit string) wordCounts {
			text, _ := v.repo.Checkout().TextAt(ctx, commit, name) // a side may lack the file
			return countWords(text)
		}
		if !wordsAt(commit).keep(wordsAt(side.From), wordsAt(side.To)) {
			files = append(files, name)
		}
	}
	return files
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

// keep reports whether a merged text has each word that a change has brought in, and none that it has taken out.
func (merged wordCounts) keep(before, after wordCounts) bool {
	for word, count := range after {
		if count > before[word] && merged[word] <= before[word] {
			return false
		}
	}
	for word, count := range before {
		if after[word] == 0 && merged[word] >= count {
			return false
		}
	}
	return true
}
