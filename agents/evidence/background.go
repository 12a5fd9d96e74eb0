package evidence

import (
	"slices"
	"strings"
)

// Remainder is what a shell call has left running.
type Remainder int

// The remainders, by how much they are worth waiting for.
const (
	// NothingThatEnds is nothing at all, or only servers and watchers.
	NothingThatEnds Remainder = iota
	SomethingElse
	ACheck
)

// LeftRunning reads what goes on after a line's call has returned. whole is set if the CLI has put all
// of the line in the background.
func LeftRunning(line string, whole bool) Remainder {
	left, serves := NothingThatEnds, false
	for _, a := range attemptsIn(line) {
		switch {
		case !whole && !a.command.Background:
		case a.staysUp():
			serves = true
		case isCheck(a):
			left = ACheck
		default:
			left = max(left, SomethingElse)
		}
	}
	switch {
	case serves && left == ACheck: // the line's processes will not all end
		return SomethingElse
	case serves:
		return NothingThatEnds
	}
	return left
}

// staysUp reports whether a command is a server or a watcher.
func (a *attempt) staysUp() bool {
	const lasting wordSet = "dev serve server start watch watchall preview runserver nodemon uvicorn gunicorn"
	names := []string{a.program, a.name}
	for _, word := range a.command.Words[1:] {
		if strings.HasPrefix(word, "--watch") && !strings.HasSuffix(word, "=false") || word == "--ui" || word == "-w" && a.program == "tsc" {
			return true
		}
		if !isCheck(a) && !lookers.has(a.program) && !plumbing.has(a.program) {
			names = append(names, word)
		}
	}
	words := wordsOf(strings.Join(names, " "))
	return slices.Contains(words, "watch") || !isCheck(a) && slices.ContainsFunc(words, lasting.has)
}

// MayCheck reports whether a line has a check, or something of the project's own that may be one.
func MayCheck(line string) bool {
	return slices.ContainsFunc(attemptsIn(line), func(a *attempt) bool { return a.mayCheck() })
}
