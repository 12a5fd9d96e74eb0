package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers lists the top-level folders. A package imports only its own and later ones.
var layers = []string{"app", "panes", "agents", "keymap", "vt", "config"}

func TestImportsRunDownward(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "ggboss/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "ggboss/"), "/")
		return slices.Index(layers, top)
	}
	confined := map[string][]string{"vt10x": {"ggboss/vt"}, "creack/pty": {"ggboss/vt/pty", "ggboss/app/e2e/bench"}, "fsnotify": {"ggboss/config"}}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		from := fields[0]
		if from != "ggboss" && layer(from) < 0 {
			t.Errorf("%s is outside the six folders", from)
		}
		for _, to := range fields[1:] {
			draws := strings.Contains(to, "tcell") || strings.Contains(to, "tview")
			if strings.HasPrefix(to, "ggboss/") && layer(to) < layer(from) || draws && layer(from) > layer("panes") {
				t.Errorf("%s imports %s", from, to)
			}
			for library, users := range confined {
				if strings.Contains(to, library) && !slices.Contains(users, from) {
					t.Errorf("%s imports %s, which is for %s", from, to, users)
				}
			}
		}
	}
}

func TestOnlyTheWorktreePackageDestroysAnythingInGit(t *testing.T) {
	destructive := regexp.MustCompile(`"(reset|clean|checkout|restore|switch|stash|rebase|gc|prune)", "-|"worktree", "(add|remove|prune)"|"branch",.* "-[dD]"|"update-ref"|git\.Call\{`)
	inOwner := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".cache" {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := os.ReadFile(path)
		for _, call := range destructive.FindAll(code, -1) {
			if strings.HasPrefix(path, "../../agents/worktree/") {
				inOwner++
			} else {
				t.Errorf("%s has %s", path, call)
			}
		}
		return err
	})
	if err != nil || inOwner == 0 {
		t.Fatalf("found %d such calls in their owner: %v", inOwner, err)
	}
}
