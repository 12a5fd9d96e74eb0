package collar

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"ggboss/config"
)

const (
	// maxMention is the longest path that is looked for, in bytes.
	maxMention = 1024
	// maxListed bounds the search of a folder. In a larger one, any word may name a file.
	maxListed = 20_000
)

// Mentions is how a CLI reads files into a prompt, as for @PATH. A backslash beside the sign stops that.
type Mentions struct {
	// At matches an @ that the CLI looks at, and ends with it.
	At Pattern `toml:"at"`
	// Always matches what follows an @ when it names something other than a file.
	Always Pattern `toml:"always"`
	// Loose is for a CLI that takes any part of a path for the file.
	Loose bool `toml:"loose"`
	// Skills has patterns for the folders of the skills that the CLI reads into a prompt that says $NAME.
	// A relative one holds in the agent's folder and each above it.
	Skills []string `toml:"skills"`
}

// Literal returns a text that the CLI, running in dir, passes to its model with nothing read into it.
// A sign that names nothing is left alone, since code and diffs are full of them.
func (m Mentions) Literal(text, dir string, env config.Environment) string {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "/") || strings.HasPrefix(start, "!") {
		text = `\` + start // a slash command, or one for the shell
	}
	return m.withoutSkills(m.withoutPaths(text, dir, env), dir, env)
}

func (m Mentions) withoutPaths(text, dir string, env config.Environment) string {
	if m.At.Regexp == nil || !strings.Contains(text, "@") {
		return text
	}
	list := sync.OnceValues(func() (string, bool) { return listPaths(dir) })
	known := map[string]bool{}
	var literal strings.Builder
	copied := 0
	for _, match := range m.At.FindAllStringIndex(text, -1) {
		at := match[1] - 1
		if at < 0 || text[at] != '@' || strings.HasSuffix(text[:at], `\`) {
			continue
		}
		word := mentioned(text[at+1:])
		names, seen := known[word]
		if !seen {
			names = m.Always.Matches(word) || startsWithPath(word, dir, env) || m.Loose && partOfPath(word, list)
			known[word] = names
		}
		if names {
			literal.WriteString(text[copied:at] + `\`)
			copied = at
		}
	}
	return literal.String() + text[copied:]
}

// mentioned is the most that a CLI could take for the path: one word or, where spaces may be quoted, the line.
func mentioned(rest string) string {
	line, _, _ := strings.Cut(rest[:min(len(rest), maxMention)], "\n")
	word := line
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		word = line[:end]
	}
	if strings.ContainsAny(word, `"\`) {
		return line
	}
	return word
}

// startsWithPath tries each place where a path could end, since the CLIs differ in the punctuation that they drop.
func startsWithPath(word, dir string, env config.Environment) bool {
	word = strings.NewReplacer(`"`, "", `\`, "").Replace(word) + " "
	for end, r := range word {
		goesOn := r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		// In app.route or types/node, the first part alone is not what is named.
		joins := strings.ContainsRune("./-_", r) && strings.ContainsFunc(word[end:min(end+2, len(word))], unicode.IsLetter)
		if end == 0 || goesOn || joins {
			continue
		}
		if _, err := os.Lstat(env.Folder(dir, word[:end])); err == nil {
			return true
		}
	}
	return false
}

// partOfPath follows Gemini CLI 0.61, which searches for **/*WORD*, and for paths within the word.
func partOfPath(word string, list func() (paths string, whole bool)) bool {
	if end := strings.IndexAny(word, " \t,;!?()[]{}"); end >= 0 {
		word = word[:end]
	}
	if word == "" {
		return false
	}
	holds := func(part string) bool { return strings.Contains(word, part) }
	if slices.ContainsFunc([]string{"*", `"`, `\`, "..", "//", "./"}, holds) {
		return true // a pattern, or a path that the search would tidy first
	}
	word, _, _ = strings.Cut(word, ":")
	paths, whole := list()
	return !whole || strings.Contains(paths, strings.ToLower(strings.Trim(word, ".'`<>")))
}

// listPaths returns what is under a folder, one path to a line, in lower case.
func listPaths(dir string) (paths string, whole bool) {
	var list strings.Builder
	count := 0
	// What cannot be listed cannot be found by the CLI either.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		count++
		list.WriteString("/" + strings.ToLower(path) + "\n")
		switch {
		case count > maxListed:
			return fs.SkipAll
		case err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules"}, filepath.Base(path)):
			return fs.SkipDir
		}
		return nil
	})
	return list.String(), count <= maxListed
}
