// Package discovery finds the folders in which a user has run coding agents.
package discovery

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"ggboss/config"
)

// Source is a CLI that keeps a history.
type Source string

// The sources.
const (
	Claude  Source = "claude"
	Codex   Source = "codex"
	Gemini  Source = "gemini"
	GGCoder Source = "ggcoder"
)

// Project is a folder that some history names.
type Project struct {
	// Dir has no symbolic link in it.
	Dir string
	// Sources are in alphabetical order.
	Sources  []Source
	LastUsed time.Time
}

// visit is one session in a folder. Its dir is "" if the session names none.
type visit struct {
	dir    string
	source Source
	at     time.Time
}

// Find returns the folders that still exist, newest first, less those inside ggboss's
// own home. Histories belong to other programs, so what cannot be read is passed over.
func Find(env config.Environment, home config.Home) []Project {
	user := env.Get("HOME")
	root := func(variable, usual string) string { return cmp.Or(env.Get(variable), filepath.Join(user, usual)) }
	files := slices.Concat(
		transcripts(GGCoder, filepath.Join(user, ".gg", "sessions"), 1),
		transcripts(Claude, filepath.Join(root("CLAUDE_CONFIG_DIR", ".claude"), "projects"), 1),
		transcripts(Codex, filepath.Join(root("CODEX_HOME", ".codex"), "sessions"), 3),
	)
	return merge(append(readAll(files), geminiVisits(filepath.Join(root("GEMINI_CLI_HOME", ""), ".gemini"))...), home)
}

// readAll reads every file and not one in each directory, since a directory's encoded
// name may stand for several folders: a.b, a-b and a/b.
func readAll(files []transcript) []visit {
	visits, readers := make([]visit, len(files)), min(runtime.GOMAXPROCS(0), 8)
	var group sync.WaitGroup
	for first := range readers {
		group.Go(func() {
			r := newReader()
			for i := first; i < len(files); i += readers {
				visits[i] = r.visit(files[i])
			}
		})
	}
	group.Wait()
	return visits
}

// isRunsFolder is true inside the sessions of GitGang and Pangloss, which have worktrees there.
func isRunsFolder(dir string) bool {
	return strings.Contains(dir, "/.gitgang/sessions/") || strings.Contains(dir, "/.pangloss/runs/")
}

func merge(visits []visit, home config.Home) []Project {
	own := resolved(string(home))
	dirs, found := map[string]string{}, map[string]Project{}
	for _, v := range visits {
		dir, known := dirs[v.dir]
		if !known {
			dir = resolved(v.dir)
			dirs[v.dir] = dir
		}
		if dir == "" || own != "" && strings.HasPrefix(dir+"/", own+"/") || isRunsFolder(dir) {
			continue
		}
		project := found[dir]
		if at, has := slices.BinarySearch(project.Sources, v.source); !has {
			project.Sources = slices.Insert(project.Sources, at, v.source)
		}
		if project.Dir = dir; v.at.After(project.LastUsed) {
			project.LastUsed = v.at
		}
		found[dir] = project
	}
	projects := make([]Project, 0, len(found))
	for _, project := range found {
		projects = append(projects, project)
	}
	slices.SortFunc(projects, func(a, b Project) int { return cmp.Or(b.LastUsed.Compare(a.LastUsed), cmp.Compare(a.Dir, b.Dir)) })
	return projects
}

// resolved returns where a folder really is, or "" if it is no longer one.
func resolved(dir string) string {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return ""
	}
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}
