package git

import (
	"os"
	"path/filepath"
	"strings"

	"ggboss/config"
)

// BranchAt names the branch that a folder is on, for showing. It starts no process, so a screen can ask often.
// It is "" outside git, with a detached head, and where refs are not kept in files.
func BranchAt(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		own := filepath.Join(dir, ".git")
		info, err := os.Stat(own)
		if err != nil {
			continue
		}
		if info.Mode().IsRegular() { // a worktree's or a submodule's
			if own = lineAfter(own, "gitdir: "); !filepath.IsAbs(own) {
				own = filepath.Join(dir, own)
			}
		}
		return strings.TrimSuffix(lineAfter(filepath.Join(own, "HEAD"), "ref: refs/heads/"), ".invalid")
	}
	return ""
}

func lineAfter(path, prefix string) string {
	file, _ := config.ReadFile(path) // what cannot be read has no such line
	if rest, found := strings.CutPrefix(string(file.Text), prefix); found {
		return strings.TrimSpace(rest)
	}
	return ""
}
