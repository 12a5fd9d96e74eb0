package evidence

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Subproject is code that a project's own checks do not reach: another language, or a module in a subfolder.
// Its check runs when a change touches it.
type Subproject struct {
	// Dir is its path from the repository's top.
	Dir string `json:"dir"`
	// Extensions, if set, tell its files from the others in that folder.
	Extensions []string `json:"extensions,omitempty"`
	Setup      string   `json:"setup,omitempty"`
	Test       string   `json:"test"`
}

func (p Subproject) holds(name string) bool {
	return inside(p.Dir, name) && (p.Extensions == nil || slices.Contains(p.Extensions, path.Ext(name)))
}

// touchedBy leaves out the subprojects in which no file has changed.
func (c Checks) touchedBy(changed []string) Checks {
	c.Subprojects = slices.DeleteFunc(slices.Clone(c.Subprojects), func(p Subproject) bool { return !slices.ContainsFunc(changed, p.holds) })
	return c
}

// language is a toolchain whose projects are known by a manifest.
type language struct {
	manifests, extensions []string
	checks                func(survey) Checks
	// stopsAtManifest is set if its test command leaves out the projects below its own.
	stopsAtManifest bool
}

func languages() []language {
	return []language{
		{[]string{"go.mod"}, []string{".go"}, survey.golang, true},
		{[]string{"Cargo.toml"}, []string{".rs"}, survey.cargo, false},
		{[]string{"package.json"}, strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"), survey.node, false},
		{[]string{"pyproject.toml", "setup.py", "pytest.ini", "requirements.txt"}, []string{".py"}, survey.python, false},
	}
}

var (
	// notProduct is a folder whose manifests are samples or other people's.
	notProduct = pattern(`(?i)(^|/)(\.[^/]+|testdata|fixtures|templates?|examples?|samples?|vendor|third[-_]party|node_modules|e2e)(/|$)`)
	// plainPath needs no quotes in a command.
	plainPath = pattern(`^\w[\w./@-]*$`)
)

// subprojects finds those of the project whose checks run in dir.
func subprojects(tree *gitTree, dir string, own Checks) (found []Subproject) {
	here := survey{tree, dir}
	byLanguage := slices.ContainsFunc(languages(), func(l language) bool { return l.checks(here).Test == own.Test })
	if own.Test != "" && !byLanguage { // a task or a script of the repository's own says what is tested
		return nil
	}
	for _, l := range languages() {
		var covered []string
		for _, folder := range l.folders(tree, dir) {
			checks := l.checks(survey{tree, folder})
			if checks.Test == "" || slices.ContainsFunc(covered, func(above string) bool { return inside(above, folder) }) {
				continue
			}
			if !l.stopsAtManifest {
				covered = append(covered, folder)
			}
			switch {
			case folder != dir:
				found = append(found, checks.asSubproject(folder, "cd "+shellWord(strings.TrimPrefix(folder, dir+"/"))+" && "))
			case checks.Test != own.Test:
				beside := checks.asSubproject(folder, "")
				beside.Extensions = l.extensions
				found = append(found, beside)
			}
		}
	}
	return found
}

// folders lists those with one of the language's manifests, near to dir, each before the ones below it.
func (l language) folders(tree *gitTree, dir string) []string {
	const deepest = 2
	found := map[string]bool{}
	for name := range tree.entries {
		below := strings.TrimPrefix(name, dir+"/")
		if slices.Contains(l.manifests, path.Base(name)) && inside(dir, name) &&
			strings.Count(below, "/") <= deepest && !notProduct().MatchString(below) {
			found[path.Dir(name)] = true
		}
	}
	depth := func(folder string) int { return len(upwards(folder)) }
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(found))), func(a, b string) int { return depth(a) - depth(b) })
}

func (c Checks) asSubproject(dir, enter string) Subproject {
	p := Subproject{Dir: dir, Test: enter + strings.Join(c.Commands(), " && ")}
	if c.Setup != "" {
		p.Setup = enter + c.Setup
	}
	return p
}

func shellWord(folder string) string {
	if plainPath().MatchString(folder) {
		return folder
	}
	return "'./" + strings.ReplaceAll(folder, "'", `'\''`) + "'"
}
