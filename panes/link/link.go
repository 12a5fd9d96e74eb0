// Package link is the picker of the projects that get a worker.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sahilm/fuzzy"

	"ggboss/agents/discovery"
	"ggboss/config"
	"ggboss/keymap"
	"ggboss/panes"
	"ggboss/panes/dialog"
	"ggboss/vt"
)

// Row is a project that is linked, or could be.
type Row struct {
	config.Project
	Linked bool `json:"linked"`
	// Missing is set for a link whose folder is gone.
	Missing  bool               `json:"missing,omitempty"`
	Sources  []discovery.Source `json:"sources"`
	LastUsed *time.Time         `json:"lastUsed"`
}

// entry is a row as the picker holds it.
type entry struct {
	Row
	ticked bool
	// path is the folder as it is shown.
	path string
	// problem is why a typed path cannot be linked.
	problem error
}

type picker struct {
	env  config.Environment
	dir  string
	save func([]config.Project)

	entries []*entry
	field   dialog.Field
	// matches are the entries for the text in filtered. typed is the one that the text names as a path.
	matches  []*entry
	filtered string
	typed    *entry
	chosen   int
	// decided says that a row has been ticked or unticked since the text last changed.
	decided bool
	warning string
	list    panes.Rect
}

// New returns a picker that fills its area. Typed paths start from dir. On Enter, save
// gets the ticked projects; those that were not linked yet have no name.
func New(rows []Row, env config.Environment, dir string, save func([]config.Project)) dialog.Dialog {
	p := &picker{env: env, dir: dir, save: save, field: dialog.NewField("")}
	for _, row := range rows {
		p.entries = append(p.entries, p.newEntry(row))
	}
	p.matches = p.entries
	return p
}

func (p *picker) newEntry(row Row) *entry {
	path := row.Dir
	if home := p.env.Get("HOME"); home != "" && strings.HasPrefix(path+"/", home+"/") {
		path = "~" + path[len(home):]
	}
	row.Name = vt.Plain(row.Name)
	return &entry{Row: row, ticked: row.Linked, path: vt.Plain(path)}
}

// Folder returns where a path that a user wrote really is, or why it is no folder.
func Folder(env config.Environment, base, path string) (string, error) {
	dir := env.Folder(base, path)
	info, err := os.Stat(dir)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return dir, fmt.Errorf("%w: %s", cause.Err, dir)
	} else if !info.IsDir() {
		return dir, fmt.Errorf("a file, not a folder: %s", dir)
	}
	return filepath.EvalSymlinks(dir)
}

func isPath(text string) bool {
	first, _, _ := strings.Cut(text, "/")
	return text != "" && slices.Contains([]string{"", "~", ".", ".."}, first)
}

// refresh filters only when the text has changed.
func (p *picker) refresh() {
	text := p.field.GetText()
	if text == p.filtered {
		return
	}
	p.filtered, p.matches, p.typed, p.chosen, p.decided = text, p.filter(text), nil, 0, false
	if text == "" {
		return
	}
	dir, problem := Folder(p.env, p.dir, text)
	if problem != nil && !isPath(text) && len(p.matches) > 0 {
		return
	}
	if at := slices.IndexFunc(p.entries, func(e *entry) bool { return e.Dir == dir }); at >= 0 {
		p.typed = p.entries[at]
	} else {
		p.typed = p.newEntry(Row{Project: config.Project{Name: config.NameFrom(dir), Dir: dir}})
		p.typed.problem = problem
	}
	if isPath(text) {
		defer p.listFolders()
	}
	// A path comes first even when it is wrong, so that Enter cannot link a near miss.
	if isPath(text) {
		p.matches = slices.Insert(slices.DeleteFunc(p.matches, func(e *entry) bool { return e == p.typed }), 0, p.typed)
	} else if !slices.Contains(p.matches, p.typed) {
		p.matches = append(p.matches, p.typed)
	}
}

// filter ranks the name itself first, then names and paths that hold the text, each
// newest first, and then loose matches.
func (p *picker) filter(text string) []*entry {
	if text == "" {
		return p.entries
	}
	query := strings.ToLower(text)
	var exact, names, paths, rest []*entry
	var loose []string
	for _, e := range p.entries {
		switch name, path := strings.ToLower(e.Name), strings.ToLower(e.path); {
		case name == query:
			exact = append(exact, e)
		case strings.Contains(name, query):
			names = append(names, e)
		case strings.Contains(path, query) || isPath(text) && strings.HasPrefix(e.Dir, text):
			paths = append(paths, e)
		default:
			rest, loose = append(rest, e), append(loose, name+" "+path)
		}
	}
	matches, found := slices.Concat(exact, names, paths), fuzzy.FindNoSort(query, loose)
	slices.SortFunc(found, func(a, b fuzzy.Match) int { return cmp.Or(b.Score-a.Score, a.Index-b.Index) })
	for _, match := range found {
		matches = append(matches, rest[match.Index])
	}
	return matches
}

// spaceIsText reports whether a space goes on with a path, rather than ticking a row.
func (p *picker) spaceIsText() bool {
	if p.filtered == "" || p.chosen > 0 {
		return false
	}
	parent, start := filepath.Split(p.filtered + " ")
	siblings, _ := os.ReadDir(p.env.Folder(p.dir, parent))
	return p.matches[0].problem != nil || slices.ContainsFunc(siblings, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), start) })
}

// tick sets the chosen row, and reports whether it could.
func (p *picker) tick(ticked bool) bool {
	e := p.matches[p.chosen]
	if e.problem != nil {
		p.warning = "Not linked: " + e.problem.Error()
		return false
	}
	if e.ticked, p.decided = ticked, true; !slices.Contains(p.entries, e) {
		p.entries = slices.Concat([]*entry{e}, p.entries)
	}
	return true
}

func (p *picker) toggle() {
	if len(p.matches) == 0 {
		return
	}
	if e := p.matches[p.chosen]; p.tick(!e.ticked) && e == p.typed { // ready for the next path
		p.field = dialog.NewField("")
		p.refresh()
		p.chosen = slices.Index(p.matches, e)
	}
}

// toggleAll ticks the rows that match, or unticks them if all are ticked.
func (p *picker) toggleAll() {
	rows := slices.DeleteFunc(slices.Clone(p.matches), func(e *entry) bool { return e == p.typed && !slices.Contains(p.entries, e) })
	ticked := slices.ContainsFunc(rows, func(e *entry) bool { return !e.ticked })
	for _, e := range rows {
		if e.ticked, p.decided = ticked, true; !slices.Contains(p.entries, e) {
			p.entries = append(p.entries, e)
		}
	}
}

func (p *picker) ticked() (projects []config.Project) {
	for _, e := range p.entries {
		if e.ticked && e.Linked {
			projects = append(projects, e.Project)
		} else if e.ticked {
			projects = append(projects, config.Project{Dir: e.Dir})
		}
	}
	return projects
}

// Handle implements dialog.Dialog.
func (p *picker) Handle(event keymap.Event) (done bool, then func()) {
	step := dialog.Step(event, max(p.list.H, 1))
	mouse, isMouse := event.(keymap.Mouse)
	switch p.warning = ""; {
	case dialog.Cancels(event):
		return true, nil
	case step != 0:
		p.chosen = max(min(p.chosen+step, len(p.matches)-1), 0)
	case isMouse:
		p.click(mouse)
	case event == keymap.Key{Code: keymap.Tab} && p.chosen == 0 && p.complete():
	case event == keymap.Key{Code: keymap.Tab}, event == keymap.Key{Code: ' '} && !p.spaceIsText():
		p.toggle()
	case event == keymap.Key{Code: 'a', Mods: keymap.Ctrl}:
		p.toggleAll()
	case event != keymap.Key{Code: keymap.Enter}:
		p.field.Edit(event)
		p.refresh()
	case p.filtered == "" || p.decided || p.tick(true): // typing a name and Enter is enough
		return true, func() { p.save(p.ticked()) }
	}
	return false, nil
}

func (p *picker) click(mouse keymap.Mouse) {
	if mouse.Action != keymap.Press || mouse.Button != keymap.LeftButton || !p.list.Contains(mouse.X, mouse.Y) {
		return
	}
	if at := p.chosen - p.chosen%p.list.H + mouse.Y - p.list.Y; at < len(p.matches) {
		p.chosen = at
		p.toggle()
	}
}
