package evidence

import (
	"path"
	"slices"
	"strings"

	"ggboss/agents"
)

// effect is what a call does to the files that are being judged.
type effect int

const (
	changesNothing effect = iota
	// mayChange is for a program of which nothing is known.
	mayChange
	changesFiles
)

// scratchFile is a log or the like, which no check depends on.
var scratchFile = pattern(`^/dev/|[$~]|\.(?:log|out|tmp|bak|pyc)$|(?:^|/)(?:__pycache__|\.pytest_cache|coverage)(?:/|$)|(?:out|output|results?)\.txt$`)

// judged reports whether a file is among those being judged. Its dir is from the root.
func (o *OwnRuns) judged(dir, file string) bool {
	return !scratchFile().MatchString(file) && !outside(o.fromRoot(resolve(dir, file)))
}

// effectOfTool is for any call but a shell's.
func (o *OwnRuns) effectOfTool(tool *agents.Tool) effect {
	if !tool.Edits() || tool.Result == agents.ToolFailed {
		return changesNothing
	}
	if isPath := path.IsAbs(tool.Subject); isPath && !o.judged(".", tool.Subject) {
		return changesNothing
	}
	return changesFiles
}

func (o *OwnRuns) effectOf(a *attempt) effect {
	words := a.command.Words
	judged := func(file string) bool { return !strings.HasPrefix(file, "-") && o.judged(a.dir, file) }
	flagged := func(flags wordSet) bool { return slices.ContainsFunc(words[1:], flags.has) }
	inPlace := func(word string) bool {
		return strings.HasPrefix(word, "-i") || wordSet("-pi -Ei --in-place").has(word)
	}
	switch {
	case a.isDry:
		return changesNothing
	case flagged("--fix --write") || formatters.has(a.program) || wordSet("fmt format").has(a.name) && !flagged("--check"):
		return changesFiles
	case isCheck(a): // what it writes is its log or its product
		return changesNothing
	case a.command.Filter && a.program == "tee" && slices.ContainsFunc(o.attempts, func(earlier step) bool {
		return earlier.tool == a.tool && isCheck(earlier.attempt)
	}):
		return changesNothing
	case slices.ContainsFunc(a.command.Writes, judged):
		return changesFiles
	case a.program == "cp" && !judged(words[len(words)-1]):
		return changesNothing
	case editors.has(a.program):
		if slices.ContainsFunc(words[1:], judged) || strings.Contains(a.program, "patch") {
			return changesFiles
		}
		return changesNothing
	case wordSet("sed perl").has(a.program) && slices.ContainsFunc(words, inPlace), a.program == "gofmt" && flagged("-w"):
		return changesFiles
	case a.program == "git":
		return effectOfGit(words[1:])
	case a.program == "find" && flagged("-delete -exec"):
		return mayChange
	case lookers.has(a.program) || plumbing.has(a.program):
		return changesNothing
	}
	return mayChange
}

func effectOfGit(args []string) effect {
	i := slices.IndexFunc(args, func(word string) bool { return lookingGit.has(word) || editingGit.has(word) })
	switch {
	case i < 0:
		return mayChange
	case lookingGit.has(args[i]), i+1 < len(args) && wordSet("-b -c list").has(args[i+1]):
		return changesNothing
	}
	return changesFiles
}
