package evidence

// A check's definition is all that decides what its command does, apart from the code and the tests:
// the package's scripts, the Makefile's rules, a test script, the runner's settings.
//
// It is found by following words. The commands' words select the files of the tools that they name,
// and the parts of those files that they name. The words of those parts select more, until nothing is added.
// A change to any other part, such as a new lint target or a dependency, is no change to the check.

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// parts is a file cut into named pieces, such as scripts or rules.
type parts map[string]string

// always names the part that applies whichever of the others run.
const always = ""

func whole(text string) parts { return parts{always: text} }

// format is one kind of file that defines checks.
type format struct {
	// tools are the words that make such a file matter. With none, it matters where its name is a word.
	tools []string
	names func() *regexp.Regexp
	parse func(text string) parts
	// graft gives the new text with the base's definition. Without it, the base's file is taken whole.
	graft func(base, now string, reached words) string
}

var (
	// checkScript goes by the name, since a script that a check merely runs may be the very code under test.
	checkScript = pattern(`(?i)(^|/)((run[-_]?)?(all[-_])?(tests?|checks?|verify|ci)|(\.?ci|tests?)/run(ner|[-_]all)?)(\.(ba)?sh)?$|` +
		`(^|/)run[-_]?(all[-_])?(tests|checks)\.\w+$`)
	pythonSettings = pattern(`(^|/)(pyproject\.toml|setup\.cfg|tox\.ini)$`)
	nodeTools      = []string{"npm", "pnpm", "yarn", "bun", "npx", "jest", "mocha", "ava"}
	pythonTools    = []string{"pytest", "py.test", "tox"}

	formats = []format{
		{nodeTools, pattern(`(^|/)package\.json$`), packageParts, graftPackage},
		{nodeTools, pattern(`(^|/)\.(npmrc|yarnrc|yarnrc\.yml)$`), scriptSettings, nil},
		{[]string{"make", "MAKE", "gmake"}, pattern(`(^|/)(GNUm|[Mm])akefile$|\.mk$`), makeParts, nil},
		{[]string{"just"}, pattern(`(?i)(^|/)\.?justfile$|\.just$`), justParts, nil},
		{[]string{"mise"}, pattern(`(^|/)\.?mise(\.local|/config)?\.toml$`), miseParts, nil},
		{[]string{"mise"}, pattern(`(^|/)\.?mise[-/]tasks/(tests?|check|build)(\.\w+)?$`), whole, nil},
		{[]string{"jest"}, pattern(`(^|/)jest\.config\.\w+$`), whole, nil},
		{[]string{"vitest"}, pattern(`(^|/)vitest\.(config|workspace)\.\w+$`), whole, nil},
		{[]string{"vitest"}, pattern(`(^|/)vite\.config\.\w+$`), viteTests, nil},
		{[]string{"mocha"}, pattern(`(^|/)\.mocharc\.\w+$`), whole, nil},
		{[]string{"ava"}, pattern(`(^|/)ava\.config\.\w+$`), whole, nil},
		{[]string{"rspec"}, pattern(`(^|/)\.rspec$`), whole, nil},
		{[]string{"phpunit"}, pattern(`(^|/)phpunit\.xml(\.dist)?$`), whole, nil},
		{pythonTools, pattern(`(^|/)\.?pytest\.(ini|toml)$`), whole, nil},
		{[]string{"tox"}, pythonSettings, toxSections.parse, toxSections.graft},
		{pythonTools, pythonSettings, pytestSections.parse, pytestSections.graft},
		{[]string{"cargo"}, pattern(`(^|/)Cargo\.toml$`), cargoSwitches, graftCargo},
		{[]string{"cargo"}, pattern(`(^|/)\.cargo/config(\.toml)?$|(^|/)\.config/nextest\.toml$`), whole, nil},
		{nil, checkScript, whole, nil},
		{nil, pattern(`(?i)(^|/)([a-z]+[-_])?(checks?|verify|validate|lint|gate|smoke)([-_]all)?\.(ba)?sh$`), whole, nil},
		{nil, pattern(`(?i)(^|/)(checks?|verify|gate|smoke)\.(py|[cm]?js|rb|pl)$`), whole, nil},
	}

	wordLike = pattern(`[\w@.][\w@.:/+-]*`)
)

// words are what the checks have been found to name.
type words map[string]bool

// add takes a text's words, and reports whether any is new.
func (w words) add(text string) bool {
	before := len(w)
	for _, word := range wordLike().FindAllString(text, -1) {
		word = strings.Trim(word, "@:")
		// A package's scripts bring their hooks, and npm-run-all's test:* stands for a family.
		for _, form := range []string{word, path.Base(word), "pre" + word, "post" + word} {
			w[form] = true
		}
		if strings.Contains(text, word+":*") {
			w[word+":*"] = true
		}
	}
	return len(w) > before
}

func (w words) reach(name string) bool {
	family, _, _ := strings.Cut(name, ":")
	return name == always || w[name] || w[family+":*"]
}

// of joins the parts that the words reach, in a fixed order.
func (w words) of(all parts) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if part := strings.TrimSpace(all[name]); w.reach(name) && part != "" {
			text.WriteString(part + "\n")
		}
	}
	return text.String()
}

func (f format) matters(name string, reached words) bool {
	if f.tools == nil {
		return reached[path.Base(name)]
	}
	return slices.ContainsFunc(f.tools, func(tool string) bool { return reached[tool] })
}

// formatsOf lists what a file may be, by its name.
func formatsOf(name string) []format {
	return slices.DeleteFunc(slices.Clone(formats), func(f format) bool { return !f.names().MatchString(name) })
}

// firstThatMatters picks among a file's formats.
func firstThatMatters(all []format, name string, reached words) (format, bool) {
	at := slices.IndexFunc(all, func(f format) bool { return f.matters(name, reached) })
	if at < 0 {
		return format{}, false
	}
	return all[at], true
}

// redefinition is a file in which a change has touched the checks' definition.
type redefinition struct {
	name string
	// grafted is the new file with the base's definition. If it is empty, the base's file takes its place.
	grafted string
	// was and now are the first lines that differ.
	was, now string
	// onlyAdds is set if all that the base's definition says is still there.
	onlyAdds, isScript bool
}

// follow finds all that the commands reach in the base. Only files that may lie on the way are read.
func (c *comparison) follow(commands []string) words {
	reached := words{}
	reached.add(strings.Join(commands, "\n"))
	nearby, afar := c.byNearness()
	files := map[string][]format{}
	for _, name := range nearby {
		if all := formatsOf(name); len(all) > 0 {
			files[name] = all
		}
	}
	for grown := true; grown; {
		grown = false
		for _, name := range afar { // there only a script counts, once it is named. Matching each file of a large tree takes seconds.
			if !reached[path.Base(name)] {
				continue
			}
			if all := formatsOf(name); len(all) > 0 && all[0].tools == nil {
				files[name] = all
			}
		}
		for name, all := range files {
			if f, matters := firstThatMatters(all, name, reached); matters && reached.add(reached.of(f.parse(c.base.text(name)))) {
				grown = true
			}
		}
	}
	return reached
}

// byNearness sorts the base's files that can bear on the checks.
func (c *comparison) byNearness() (nearby, afar []string) {
	isNear := map[string]bool{}
	for name := range c.base.entries {
		if !c.concerns(name) {
			continue
		}
		dir := path.Dir(name)
		if _, known := isNear[dir]; !known {
			isNear[dir] = c.near(name)
		}
		if isNear[dir] {
			nearby = append(nearby, name)
		} else {
			afar = append(afar, name)
		}
	}
	return nearby, afar
}

// near reports whether a file is beside the checks, above them, or beside something that has changed.
func (c *comparison) near(name string) bool {
	dir := path.Dir(name)
	return slices.Contains(upwards(c.dir), dir) || slices.ContainsFunc(c.changed, func(changed string) bool { return inside(dir, changed) })
}

// concerns reports whether a file can bear on the checks: it is under their folder, or directly in one above.
func (c *comparison) concerns(name string) bool {
	return inside(c.dir, name) || slices.Contains(upwards(c.dir), path.Dir(name))
}

// findRedefinitions lists the files in which the checks' definition is not the base's.
func (c *comparison) findRedefinitions(commands []string) (found []redefinition) {
	reached := c.follow(commands)
	for _, name := range c.changed {
		f, matters := firstThatMatters(formatsOf(name), name, reached)
		if !matters || !c.concerns(name) || c.startsAnew(name, f, reached) {
			continue
		}
		base, now := c.base.text(name), c.now.text(name)
		before, after := c.significantLines(reached.of(f.parse(base))), c.significantLines(reached.of(f.parse(now)))
		was, is := firstDifference(before, after)
		if was == "" && is == "" {
			continue
		}
		change := redefinition{name: name, was: was, now: is, onlyAdds: keepsAll(before, after), isScript: f.tools == nil}
		if f.graft != nil && c.now.has(name) {
			change.grafted = f.graft(base, now, reached)
		}
		found = append(found, change)
	}
	return found
}

// startsAnew reports whether a file is new, and so is what it governs. Then the base has no definition to hold on to.
func (c *comparison) startsAnew(name string, f format, reached words) bool {
	if c.base.has(name) {
		return false
	}
	if path.Ext(name) == ".mk" { // a Makefile may include one that is not there
		return !reached[path.Base(name)]
	}
	if f.tools == nil { // it only runs if a file that is there has changed too
		return true
	}
	governed := path.Dir(name)
	if strings.HasPrefix(path.Base(governed), ".") { // such as .cargo
		governed = path.Dir(governed)
	}
	for other := range c.base.entries {
		if inside(governed, other) && (isTest(other) || path.Ext(other) == ".rs") {
			return false
		}
	}
	return true
}

// keepsAll reports whether a definition has all the words of an earlier one, in their order.
func keepsAll(before, after []string) bool {
	wanted := strings.Fields(strings.Join(before, " "))
	for word := range strings.FieldsSeq(strings.Join(after, " ")) {
		if len(wanted) > 0 && word == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func firstDifference(before, after []string) (was, is string) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	if len(before) > 0 {
		was = before[0]
	}
	if len(after) > 0 {
		is = after[0]
	}
	return was, is
}

var sourceName = pattern(`\.(c|cc|cpp|cxx|h|hpp|m|s|S|o|java|f90)$`)

// significantLines is a definition without its spacing and comments, and without
// the names of the code files that the change has added or removed.
func (c *comparison) significantLines(text string) (lines []string) {
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	listed := func(word string) bool {
		return sourceName().MatchString(word) && slices.ContainsFunc(c.changed, func(name string) bool {
			return stem(name) == stem(word) && c.base.has(name) != c.now.has(name) && (c.now.has(name) || !isTest(name))
		})
	}
	for line := range strings.Lines(text) {
		fields := slices.DeleteFunc(strings.Fields(line), listed)
		if len(fields) > 0 && (!strings.HasPrefix(fields[0], "#") || strings.HasPrefix(fields[0], "#!")) {
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return lines
}
