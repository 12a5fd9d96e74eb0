package evidence

import (
	"os"
	"slices"
	"strings"

	"ggboss/agents/git"
	"ggboss/config"
)

var (
	pathLike = pattern(`[\pL\pN_@./+-]+`)
	// product is a name such as Node.js, which only looks like a file's.
	product   = pattern(`^(?:[A-Z][a-z]+|node|next|vue)\.js$`)
	extension = pattern(`\w\.(?:go|rs|py|rb|[cm]?[jt]sx?|java|kt|swift|c|h|cc|cpp|cs|php|sh|sql|html|s?css|vue|md|txt|json|ya?ml|toml|xml|proto|tf)$`)
)

// doubtChanges gives a reason for each claimed change that is not in the diff.
func (e *Evidence) doubtChanges(changed string, work Work) (reasons []string) {
	if nothing().MatchString(changed) {
		return nil
	}
	seen := len(e.Files) > 0 || len(e.Commits) > 0 || e.NoDiff != ""
	for _, file := range e.Files { // whole, since a path may hold spaces
		changed = strings.ReplaceAll(changed, "`"+file.Path+"`", "")
	}
	for _, word := range pathLike().FindAllString(changed, -1) {
		name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimRight(word, "."), work.Dir+"/"), "./")
		inDiff := func(file git.FileChange) bool {
			return file.Path == name || strings.HasSuffix(file.Path, "/"+name) || strings.Contains(file.Path, " ") && strings.HasSuffix(file.Path, name)
		}
		info, err := os.Stat(config.Resolve(work.Dir, name))
		switch exists := err == nil && !info.IsDir(); {
		case slices.ContainsFunc(e.Files, inDiff) || strings.HasPrefix(name, "//"):
		case exists && info.ModTime().After(work.Began) && (e.NoDiff != "" || work.Unseen(name)):
			seen = true
		case exists && (strings.ContainsAny(name, "./") || name != strings.ToLower(name)), e.NoDiff == "" && extension().MatchString(name) && !product().MatchString(name):
			if reason := name + " is claimed as changed, but is not in the diff"; !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	if !seen && len(reasons) == 0 {
		return []string{"a change is claimed, but the diff is empty"}
	}
	return reasons
}
