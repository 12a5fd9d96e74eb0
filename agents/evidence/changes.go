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
		changed = strings.ReplaceAll(changed, "`"+file+"`", "")
	}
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
		case slices.ContainsFunc(paths, inDiff) || strings.HasPrefix(name, "//"):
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

// wasNamed reports whether one of the agent's edits or commands has named a file.
func (x *examination) wasNamed(file string) bool {
	return slices.ContainsFunc(x.Tools, func(tool agents.Tool) bool {
		return (tool.Shell || tool.Edits()) && tool.Result != agents.ToolFailed && strings.Contains(tool.Subject, path.Base(file))
	})
}
