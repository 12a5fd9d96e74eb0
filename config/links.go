package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"
)

// LinksFile is the name of the list of linked projects in the home.
const LinksFile = "links.json"

// Project is a folder that a worker works in.
type Project struct {
	Name string `json:"name"`
	Dir  string `json:"cwd"`
}

type links struct {
	Projects []Project `json:"projects"`
}

// Links reads the linked projects.
func (h Home) Links() ([]Project, error) {
	file, err := ReadOptional(h.Path(LinksFile))
	if err != nil {
		return nil, err
	}
	return decodeLinks(file)
}

// Ignored lists what links.json and settings.json say to no effect.
func (h Home) Ignored() []string {
	linked, _ := ReadOptional(h.Path(LinksFile)) // whoever needs a file reports one that cannot be read
	settings, _ := ReadOptional(h.Path(SettingsFile))
	return Ignored(slices.Concat(Strays[links](linked), Strays[Settings](settings)))
}

func decodeLinks(file File) ([]Project, error) {
	var linked links
	err := file.DecodeJSON(&linked)
	if err == nil {
		err = CheckListKey[links](file, "projects", linked.Projects == nil)
	}
	for i, project := range linked.Projects {
		if project.Dir == "" && err == nil {
			err = fmt.Errorf(`%s: project %d has no "cwd"; give it its folder`, file.Path, i+1)
		}
	}
	return linked.Projects, err
}

// ChangeLinks edits links.json, one writer at a time, and names the projects as
// NameProjects does. The keys that it does not know stay, and so does a file that
// it cannot read or that change refuses.
func (h Home) ChangeLinks(change func([]Project) ([]Project, error)) error {
	lock, err := h.lockLinks()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	file, err := ReadOptional(h.Path(LinksFile))
	if err != nil {
		return err
	}
	before, err := decodeLinks(file)
	if err != nil {
		return err
	}
	var top object
	var old struct{ Projects []object }
	if err := errors.Join(file.DecodeJSON(&top), file.DecodeJSON(&old)); err != nil {
		return err
	}
	after, err := change(slices.Clone(before))
	if err != nil {
		return err
	}
	entries := []object{}
	for _, project := range NameProjects(after) {
		if project.Dir == "" || !utf8.ValidString(project.Dir) {
			return fmt.Errorf("%s cannot hold the folder %q: a path must be UTF-8 text", file.Path, project.Dir)
		}
		at := slices.Index(before, project)
		if at < 0 { // it may have a new name
			at = slices.IndexFunc(before, func(p Project) bool { return p.Dir == project.Dir })
		}
		var entry object
		if at >= 0 {
			entry = old.Projects[at]
		}
		entries = append(entries, with(with(entry, "name", project.Name), "cwd", project.Dir))
	}
	return WriteJSON(file.Path, with(top, "projects", entries))
}

// lockLinks locks a file of its own, since each write replaces links.json.
func (h Home) lockLinks() (*os.File, error) {
	if err := os.MkdirAll(h.Path(), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(h.Path("links.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", lock.Name(), err), lock.Close())
	}
	return lock, nil
}

// object is a JSON object whose values pass through unread.
type object map[string]json.RawMessage

// with returns a copy in which key has the value. Decoding ignores the case of
// keys, so the key's other spellings go.
func with[T string | []object](o object, key string, value T) object {
	changed := object{}
	for name, kept := range o {
		if !strings.EqualFold(name, key) {
			changed[name] = kept
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, and JSON that was decoded, always encode
	changed[key] = text.Bytes()
	return changed
}

// NameProjects returns the projects, each with a name that no other has in any case
// of letters. The first to hold a name keeps it. The rest are named for their folder:
// api, else shop-api after its parent, else api-2.
func NameProjects(projects []Project) []Project {
	taken := map[string]bool{"boss": true}
	take := func(name string) bool {
		worker := strings.ToLower(NameFrom(name))
		free := !taken[worker]
		taken[worker] = true
		return free
	}
	named := slices.Clone(projects)
	for i, project := range named {
		if project.Name != "" && !take(project.Name) {
			named[i].Name = ""
		}
	}
	for i, project := range named {
		if project.Name != "" {
			continue
		}
		base := NameFrom(cmp.Or(projects[i].Name, project.Dir))
		name := base
		for n := 1; !take(name); n++ {
			if n == 1 {
				name = NameFrom(NameFrom(filepath.Dir(project.Dir)) + "-" + base)
			} else { // cut so that NameFrom leaves the number on
				number := "-" + strconv.Itoa(n)
				name = strings.ToValidUTF8(base[:min(len(base), maxName-len("-999")-len(number))], "") + number
			}
		}
		named[i].Name = name
	}
	return named
}

// NameFrom makes a usable name out of any text, such as a folder's name.
func NameFrom(text string) string {
	name := strings.Join(strings.FieldsFunc(filepath.Base(text), func(r rune) bool { return !NameRune(r) }), "-")
	name = strings.TrimLeft(name, ".-")
	for len(name) > maxName-len("-999") { // room to tell twins apart
		_, size := utf8.DecodeLastRuneInString(name)
		name = name[:len(name)-size]
	}
	if name == "" {
		return "project"
	}
	return name
}
