package collar

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ggboss/config"
)

var (
	skillMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[\w:-]+`) })
	skillName    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^name:\s*["']?([\w:-]+)`) })
)

// withoutSkills puts the backslash after the sign, since Codex 0.169 pays no heed to one before it.
func (m Mentions) withoutSkills(text, dir string, env config.Environment) string {
	if len(m.Skills) == 0 {
		return text
	}
	names := sync.OnceValue(func() []string { return m.skillNames(dir, env) })
	return skillMention().ReplaceAllStringFunc(text, func(mention string) string {
		name := mention[1:]
		// A plugin's skill is PLUGIN:NAME.
		isSkill := func(part string) bool { return slices.Contains(names(), part) }
		if slices.ContainsFunc(strings.Split(name, ":"), isSkill) {
			return `$\` + name
		}
		return mention
	})
}

func (m Mentions) skillNames(dir string, env config.Environment) (names []string) {
	folders := map[string]bool{}
	for _, template := range m.Skills {
		for base := dir; base != filepath.Dir(base); base = filepath.Dir(base) {
			folders[env.Folder(base, variables{}.expand(template, env))] = true
		}
	}
	for folder := range folders {
		for _, depth := range []string{"*", "*/*", "*/*/*"} {
			paths, _ := filepath.Glob(filepath.Join(folder, depth, "SKILL.md")) // a bad pattern matches nothing
			for _, path := range paths {
				names = append(names, filepath.Base(filepath.Dir(path)))
				file, _ := config.ReadFile(path) // one that cannot be read goes by its folder
				if match := skillName().FindSubmatch(file.Text); match != nil {
					names = append(names, string(match[1]))
				}
			}
		}
	}
	return names
}
