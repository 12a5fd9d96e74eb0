package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// packageFile is package.json, with all of its fields kept.
type packageFile map[string]json.RawMessage

// runnerFields are those that hold a test runner's settings.
var runnerFields = []string{"jest", "mocha", "ava", "tap", "vitest"}

func readPackage(text string) (file packageFile, scripts map[string]string) {
	// What does not parse has no scripts, and so differs from a base that had them.
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &file)
	_ = json.Unmarshal(file["scripts"], &scripts)
	return file, scripts
}

func packageParts(text string) parts {
	file, scripts := readPackage(text)
	all := parts{}
	for name, script := range scripts {
		all[name] = name + ": " + script
	}
	for _, field := range runnerFields {
		if settings, err := json.Marshal(file[field]); err == nil && file[field] != nil { // compacted
			all[always] += field + ": " + string(settings) + "\n"
		}
	}
	return all
}

// graftPackage keeps the new dependencies, and any script that no check reaches.
func graftPackage(base, now string, reached words) string {
	old, oldScripts := readPackage(base)
	file, newScripts := readPackage(now)
	if file == nil {
		return ""
	}
	scripts := map[string]string{}
	for name, script := range newScripts {
		if !reached.reach(name) {
			scripts[name] = script
		}
	}
	maps.Copy(scripts, oldScripts)
	file["scripts"], _ = json.Marshal(scripts)
	for _, field := range runnerFields {
		delete(file, field)
		if old[field] != nil {
			file[field] = old[field]
		}
	}
	grafted, _ := json.MarshalIndent(file, "", "  ") // all of it was just parsed
	return string(grafted)
}

var scriptSetting = pattern(`(?im)^.*(script|node-options|if-present|yarnPath).*$`)

func scriptSettings(text string) parts {
	return whole(strings.Join(scriptSetting().FindAllString(text, -1), "\n"))
}

var viteTestBlock = pattern(`(?s)\btest\s*:.*`)

func viteTests(text string) parts { return whole(viteTestBlock().FindString(text)) }

var (
	makeVariable = pattern(`^(export\s+|override\s+)*([\w.-]+)\s*(?:[:+?!]|::)?=`)
	makeRule     = pattern(`^([^\s#=:][^#=:]*)::?`)
	// makeOwn are the variables that make reads by itself.
	makeOwn = pattern(`^(SHELL|\.SHELLFLAGS|MAKEFLAGS|\.RECIPEPREFIX|\.DEFAULT_GOAL)$`)
)

// readMakefile cuts a Makefile into its rules, by target, and the rest, by variable.
func readMakefile(text string) (rules, rest parts) {
	rules, rest = parts{}, parts{}
	var targets []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text + "\n")) {
		variable, rule := makeVariable().FindStringSubmatch(line), makeRule().FindStringSubmatch(line)
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || strings.HasPrefix(trimmed, "#"):
			continue
		case strings.HasPrefix(line, "\t") && targets != nil:
		case variable != nil && variable[1] == "" && !makeOwn().MatchString(variable[2]):
			rest[variable[2]] += line
			continue
		case variable == nil && rule != nil:
			targets = strings.Fields(rule[1])
		default:
			rest[always] += line
			continue
		}
		for _, target := range targets {
			rules[target] += line
		}
	}
	return rules, rest
}

func makeParts(text string) parts {
	rules, all := readMakefile(text)
	for target, rule := range rules {
		switch {
		case target == ".PHONY": // each of its targets is reached, or not, on its own
			for _, phony := range strings.Fields(strings.ReplaceAll(rule, ".PHONY:", "")) {
				all[phony] = ".PHONY: " + phony + "\n" + all[phony]
			}
		case !implicit(target):
			all[target] += rule
		}
	}
	for _, target := range slices.Sorted(maps.Keys(rules)) {
		if target != ".PHONY" && implicit(target) {
			all[always] += rules[target]
		}
	}
	return all
}

// implicit reports whether a target can apply without being named.
func implicit(target string) bool {
	return strings.HasPrefix(target, ".") || strings.ContainsAny(target, "%$")
}

var (
	justVariable = pattern(`^(?:alias\s+)?([\w-]+)\s*:=`)
	justRecipe   = pattern(`^@?([\w-]+)(?:\s[^:]*)?:(?:[^=]|$)`)
)

// readJustfile cuts a justfile into its recipes and the rest, by variable.
func readJustfile(text string) (recipes, rest parts) {
	recipes, rest = parts{}, parts{}
	recipe, attributes := "", ""
	for line := range strings.Lines(text + "\n") {
		variable, header := justVariable().FindStringSubmatch(line), justRecipe().FindStringSubmatch(line)
		switch {
		case strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#"):
		case (line[0] == ' ' || line[0] == '\t') && recipe != "":
			recipes[recipe] += line
		case line[0] == '[':
			attributes += line
		case variable != nil:
			rest[variable[1]] += line
		case header != nil:
			recipe = header[1]
			recipes[recipe] += attributes + line
			attributes = ""
		default:
			rest[always] += line
		}
	}
	return recipes, rest
}

func justParts(text string) parts {
	recipes, all := readJustfile(text)
	for name, recipe := range recipes {
		all[name] += recipe
	}
	return all
}

func miseParts(text string) parts {
	// A task is a string, a list or a table, and is only compared.
	type setting any
	var file struct{ Tasks, Env map[string]setting }
	if toml.Unmarshal([]byte(text), &file) != nil {
		return whole(text)
	}
	all := parts{}
	if len(file.Env) > 0 {
		all[always] = fmt.Sprint(file.Env)
	}
	for name, task := range file.Tasks {
		all[name] = fmt.Sprintf("%s: %v", name, task)
	}
	return all
}

// sections picks the sections of an INI or TOML file by their headers.
type sections func() *regexp.Regexp

var (
	pytestSections = sections(pattern(`^\[\s*(tool[.:]"?)?pytest\b`))
	toxSections    = sections(pattern(`^\[\s*(tool[.:]"?)?(pytest|tox|testenv)\b`))
	sectionHeader  = pattern(`^\[+\s*[\w"'][^,]*\]\s*(#.*)?$`)
)

func (s sections) split(text string) (picked, others string) {
	within := false
	for line := range strings.Lines(text + "\n") {
		if header := strings.TrimSpace(line); sectionHeader().MatchString(header) {
			within = s().MatchString(header)
		}
		if within {
			picked += line
		} else {
			others += line
		}
	}
	return picked, others
}

func (s sections) parse(text string) parts {
	picked, _ := s.split(text)
	return whole(picked)
}

func (s sections) graft(base, now string, _ words) string {
	picked, _ := s.split(base)
	_, others := s.split(now)
	return others + picked
}

// cargoSwitch is a line of Cargo.toml that takes tests out of cargo test.
var cargoSwitch = pattern(`(?m)^[ \t]*((test|doctest|autotests)\s*=\s*false|default-members\s*=\s*\[[^\]]*\]).*$`)

func cargoSwitches(text string) parts {
	return whole(strings.Join(cargoSwitch().FindAllString(text, -1), "\n"))
}

func graftCargo(base, now string, _ words) string {
	if cargoSwitch().MatchString(base) { // which of them is new cannot be told by the line
		return ""
	}
	return cargoSwitch().ReplaceAllString(now, "")
}
