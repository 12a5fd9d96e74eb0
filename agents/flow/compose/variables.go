package compose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v4"
)

// minPart is the length from which a value is also looked for inside longer text.
const minPart = 4

// variables keeps the environment out of the generated file, which lies in the
// repository's folder. A file can be understood only with its variables filled
// in, so they are filled in memory, and turned back into references on the way out.
type variables struct {
	// open holds no secrets, and wins. all is shell over the .env beside the compose file.
	open, shell, all types.Mapping
	// names has a variable's name for each value that was used.
	names map[string]string
}

func (v *variables) lookup(name string, mapping template.Mapping) (string, bool) {
	if value, found := v.open[name]; found {
		return value, true
	}
	value, found := mapping(name)
	v.note(name, value)
	// A command is split into words, and a value with it.
	for word := range strings.FieldsSeq(value) {
		v.note(name, word)
	}
	return value, found
}

// note names a value. Only the shell's own keep their names, so that a .env sets nothing for docker itself.
func (v *variables) note(name, value string) {
	if value == "" || v.names[value] != "" {
		return
	}
	if v.shell[name] != value {
		name = fmt.Sprintf("GGBOSS_%d_%s", len(v.names), strings.Join(words(name), "_"))
	}
	if v.names == nil {
		v.names = map[string]string{}
	}
	v.names[value] = name
}

// noteImplied covers what a file takes from the environment by name alone, with no $.
func (v *variables) noteImplied(project *types.Project) {
	note := func(values types.MappingWithEquals) {
		for name, value := range values {
			if value != nil && *value == v.all[name] {
				v.note(name, *value)
			}
		}
	}
	for _, service := range project.Services {
		if note(service.Environment); service.Build != nil {
			note(service.Build.Args)
		}
	}
	rename := func(name string) string {
		v.note(name, v.all[name])
		return cmp.Or(v.names[v.all[name]], name)
	}
	for key, secret := range project.Secrets {
		secret.Environment = rename(secret.Environment)
		project.Secrets[key] = secret
	}
	for key, file := range project.Configs {
		file.Environment = rename(file.Environment)
		project.Configs[key] = file
	}
}

// env is what Compose needs to read the rendered file.
func (v *variables) env() (env []string) {
	for value, name := range v.names {
		env = append(env, name+"="+value)
	}
	return env
}

// render writes a project with references in place of values. Text that only happens
// to equal a value becomes a reference too, and reads back the same.
func (v *variables) render(project *types.Project) ([]byte, error) {
	var tree yaml.Node
	text, err := project.MarshalYAML()
	if err == nil {
		err = yaml.Unmarshal(text, &tree)
	}
	if err != nil {
		return nil, err
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(v.names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= minPart {
			pairs = append(pairs, value, "${"+v.names[value]+"}")
		}
	}
	replacer := strings.NewReplacer(append(pairs, "$", "$$")...)
	var walk func(node *yaml.Node, path []string)
	walk = func(node *yaml.Node, path []string) {
		switch {
		case len(path) == 1 && path[0] == "name", len(path) == 3 && (path[2] == "ports" || path[2] == "name"):
			// Made here, and must mean the same to a teardown that lacks the variables.
		case node.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				walk(pair[1], append(path, pair[0].Value))
			}
		case node.Kind != yaml.ScalarNode:
			for _, child := range node.Content {
				walk(child, path)
			}
		case node.ShortTag() != "!!str":
		case v.names[node.Value] != "":
			node.Value = "${" + v.names[node.Value] + "}"
		default:
			node.Value = replacer.Replace(node.Value)
		}
	}
	walk(&tree, nil)
	return yaml.Marshal(&tree)
}
