package link

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/config"
	"ggboss/panes/dialog"
)

const mostListed = 500

// subfolders names those of a folder that begin with a text. Hidden ones need their dot.
func subfolders(dir, start string) (names []string) {
	entries, _ := os.ReadDir(dir) // the typed row says what is wrong with a path
	for _, e := range entries {
		if name := e.Name(); len(names) < mostListed && strings.HasPrefix(name, start) && (start != "" || name[0] != '.') {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() {
				names = append(names, name)
			}
		}
	}
	return names
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// listFolders puts under a typed path the repositories in it or, if it is only begun, the folders that it may become.
func (p *picker) listFolders() {
	parent, start := p.typed.Dir, ""
	if p.typed.problem != nil {
		parent, start = filepath.Split(p.typed.Dir)
	}
	var found []*entry
	for _, name := range subfolders(parent, start) {
		dir, problem := Folder(p.env, parent, filepath.Join(parent, name))
		if problem != nil || start == "" && !isRepository(dir) {
			continue
		}
		if at := slices.IndexFunc(p.entries, func(e *entry) bool { return e.Dir == dir }); at >= 0 {
			found = append(found, p.entries[at])
		} else {
			found = append(found, p.newEntry(Row{Project: config.Project{Name: config.NameFrom(dir), Dir: dir}}))
		}
	}
	rest := slices.DeleteFunc(p.matches[1:], func(e *entry) bool { return slices.Contains(found, e) })
	p.matches = slices.Concat(p.matches[:1], found, rest)
}

// complete adds to a begun path as much as its folders have in common. It reports whether the path was only begun.
func (p *picker) complete() bool {
	if !isPath(p.filtered) || p.typed.problem == nil {
		return false
	}
	parent, start := filepath.Split(p.filtered)
	names := subfolders(p.env.Folder(p.dir, parent), start)
	if len(names) == 0 {
		return false
	}
	common := names[0] + "/"
	for _, name := range names[1:] {
		for !strings.HasPrefix(name, common) {
			common = strings.ToValidUTF8(common[:len(common)-1], "")
		}
	}
	p.field = dialog.NewField(parent + common)
	p.refresh()
	return true
}
