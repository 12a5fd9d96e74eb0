package evidence

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/git"
	"ggboss/config"
)

var (
	pathLike = pattern(`[\pL\pN_@./+-]+`)
	// product is a name such as Node.js, which only looks like a file's.
	product   = pattern(`^(?:[A-Z][a-z]+|node|next|vue)\.js$`)
	extension = pattern(`\w\.(?:go|rs|py|rb|[cm]?[jt]sx?|java|kt|swift|c|h|cc|cpp|cs|php|sh|sql|html|s?css|vue|md|txt|json|ya?ml|toml|xml|proto|tf)$`)
)

// doubtChanges doubts each claimed change that is not in the diff.
func (x *examination) doubtChanges(ctx context.Context, changed string) {
	if nothing().MatchString(changed) {
		return
	}
	paths := slices.Concat(git.Paths(x.seen.Files), x.Earlier.Files)
	accounted := len(paths) > 0 || len(x.seen.Commits) > 0 || x.Outside
	for _, file := range paths { // whole, since a path may hold spaces
		changed = strings.ReplaceAll(changed, "`"+file+"`", standIn)
	}
	changed = claimedPart(changed)
	for _, word := range pathLike().FindAllString(changed, -1) {
		name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimRight(word, "."), x.here.Dir+"/"), "./")
		inDiff := func(file string) bool {
			return file == name || strings.HasSuffix(file, "/"+name) || strings.Contains(file, " ") && strings.HasSuffix(file, name) ||
				x.seen.Dir != "" && strings.HasSuffix(name, "/"+file)
		}
		info, err := os.Stat(config.Resolve(x.here.Dir, name))
		exists := err == nil && !info.IsDir()
		looksLikeFile := extension().MatchString(name) && !product().MatchString(name)
		switch {
		case word == standIn || slices.ContainsFunc(paths, inDiff) || strings.HasPrefix(name, "//"):
		case exists && info.ModTime().After(x.began) && (x.Outside || x.here.Unseen(ctx, name)):
			accounted = true
		case !exists && x.Outside && x.wasNamed(name): // it may be in a subfolder, or have been removed
		case looksLikeFile, exists && (strings.ContainsAny(name, "./") || name != strings.ToLower(name)):
			accounted = true
			if x.Outside {
				x.doubt(Doubt{Reason: name + " is claimed as changed, but has not been written"})
			} else {
				x.doubt(Doubt{Reason: name + " is claimed as changed, but is not in the diff"})
			}
		}
	}
	if !accounted {
		x.doubt(Doubt{Reason: "a change is claimed, but the diff is empty"})
	}
}

// standIn takes the place of a file that is known to be in the diff.
const standIn = "known/file.diffed"

var (
	aside     = pattern(`\([^()]*\)`)
	listComma = pattern(`[,;]| and `)
	// unchanged is how a clause says that a file was left alone.
	unchanged = pattern(`(?i)\b(?:no|not|nothing|without|unchanged|untouched|unmodified|as is|alone)\b|n't`)
	// refers begins a clause that only describes the one before it.
	refers   = pattern(`(?i)^\s*(?:which|that|as|like|to|for|so|since|because|see|per|from|with|by|in|\w+ing|\w+ed by) `)
	fileLike = pattern(`[\w-]+[./][\w./-]*\w`)
)

// claimedPart keeps, of each line, the files that it begins by listing. What follows describes them, and may name others.
func claimedPart(changed string) string {
	var claimed []string
	for line := range strings.Lines(changed) {
		for i, clause := range listComma().Split(aside().ReplaceAllString(line, ""), -1) {
			if i > 0 && refers().MatchString(clause) {
				break
			}
			words := strings.Fields(strings.TrimLeft(clause, "-*•+ \t"))
			if len(words) <= 2 && !unchanged().MatchString(clause) {
				claimed = append(claimed, clause)
				continue
			}
			at := slices.IndexFunc(words, fileLike().MatchString)
			if at >= 0 && (i == 0 || at <= 1) && !unchanged().MatchString(strings.Join(words[:min(at+4, len(words))], " ")) {
				claimed = append(claimed, words[at])
			}
			break
		}
	}
	return strings.Join(claimed, "\n")
}

// wasNamed reports whether one of the agent's edits or commands has named a file.
func (x *examination) wasNamed(file string) bool {
	return slices.ContainsFunc(x.Tools, func(tool agents.Tool) bool {
		return (tool.Shell || tool.Edits()) && tool.Result != agents.ToolFailed && strings.Contains(tool.Subject, path.Base(file))
	})
}
