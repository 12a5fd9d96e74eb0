package config

import (
	"fmt"
	"path/filepath"
	"strings"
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
	var linked links
	file, err := ReadOptional(h.Path(LinksFile))
	if err == nil {
		err = file.DecodeJSON(&linked)
	}
	for i, project := range linked.Projects {
		if project.Dir == "" && err == nil {
			err = fmt.Errorf(`%s: project %d has no "cwd"; give it its folder`, file.Path, i+1)
		}
	}
	return linked.Projects, err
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
