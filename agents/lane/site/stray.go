package site

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents/flow/dotenv"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// largeFile is the size from which a new file is more likely a dump or a build than work.
const largeFile = 5 << 20

// strays cautions against what a commit adds that nobody would want in the history: keys, and litter.
func (v *visit) strays(ctx context.Context, l lane.Lane, tree *worktree.Tree, change lane.Change) (all []string, err error) {
	checkout, keys := v.repo.Checkout(), v.usersKeys(l)
	changed, err := checkout.Differing(ctx, change.Fork, change.Commit)
	var leaks, litter []string
	for _, name := range changed {
		file := filepath.Join(tree.Dir, name) // the folder has just been committed
		info, unseen := os.Lstat(file)
		if unseen != nil || !info.Mode().IsRegular() {
			continue
		}
		if isLitter(name) || info.Size() > largeFile {
			if _, isNew := checkout.Resolve(ctx, change.Fork+":"+name); isNew != nil {
				litter = append(litter, name)
			}
		} else if hasKey(file, keys) {
			leaks = append(leaks, name)
		}
	}
	leaks = slices.DeleteFunc(leaks, func(name string) bool {
		before, _ := checkout.TextAt(ctx, change.Fork, name) // it may be new
		return keys.Conceal(before) != before
	})
	if len(leaks) > 0 {
		all = append(all, fmt.Sprintf("It puts a key from your .env in %s.", worktree.Few(leaks)))
	}
	if len(litter) > 0 {
		all = append(all, fmt.Sprintf("It adds files that are large, or look left behind: %s.", worktree.Few(litter)))
	}
	return all, err
}

// usersKeys are the variables of the .env files at the top of the checkout and of the project.
func (v *visit) usersKeys(l lane.Lane) (keys config.Environment) {
	for _, dir := range slices.Compact([]string{v.repo.Checkout().Dir, v.rootOf(l)}) {
		file, _ := dotenv.Read(dir, nil) // one that cannot be read has no keys to look for
		keys = append(keys, file.Secrets()...)
	}
	return keys
}

func hasKey(file string, keys config.Environment) bool {
	if len(keys) == 0 {
		return false
	}
	text, _ := os.ReadFile(file) // git has just read it
	return keys.Conceal(string(text)) != string(text)
}

func isLitter(name string) bool {
	base := path.Base(name)
	return base == "nohup.out" || strings.HasSuffix(base, "~") || slices.Contains([]string{".orig", ".rej", ".bak", ".swp"}, path.Ext(base))
}
