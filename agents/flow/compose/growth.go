package compose

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	composeenv "github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v4"

	"ggboss/agents/flow/dotenv"
	"ggboss/config"
)

// These bound a stack with its aliases, variables and includes written out.
const (
	maxNodes = 100_000
	maxText  = 8 << 20
	maxFiles = 1000
	// maxExtended bounds the nodes times the extends, each of which may copy most of them.
	maxExtended = 2_000_000
)

var errMultiplies = errors.New("its aliases, variables, includes or extends multiply past what a stack can need; write them out")

// survey walks a Compose file and all that it refers to, before the library, which has no bound, expands them.
// It leaves every other fault for the library to report.
type survey struct {
	env                         types.Mapping
	nodes, text, files, extends int
	// open has the files that are being walked.
	open []string
}

func (s *survey) file(path string) error {
	source, err := config.ReadFile(path)
	if slices.Contains(s.open, path) || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if s.files++; s.files > maxFiles || len(source.Text) > maxText {
		return fmt.Errorf("%s: %w", path, errMultiplies)
	}
	s.open = append(s.open, path)
	defer func() { s.open = s.open[:len(s.open)-1] }()
	if err := s.envFile(filepath.Join(filepath.Dir(path), dotenv.FileName)); err != nil {
		return err
	}
	for _, document := range documents(source.Text) {
		if err := s.walk(document, ""); err != nil {
			return err
		}
	}
	return nil
}

// walk visits a node each time that an alias would repeat it. under is the key that says what its paths are.
func (s *survey) walk(node *yaml.Node, under string) error {
	s.nodes++
	s.text += len(node.Value)
	for _, name := range dotenv.References(node.Value) {
		s.text += len(s.env[name])
	}
	if s.nodes > maxNodes || s.text > maxText || s.nodes*s.extends > maxExtended {
		return fmt.Errorf("%s: %w", s.open[len(s.open)-1], errMultiplies)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return s.walk(node.Alias, under)
	case yaml.ScalarNode:
		return s.follow(node.Value, under)
	}
	for i, child := range node.Content {
		role := under
		if node.Kind == yaml.MappingNode {
			role = s.roleOf(node.Content, i, under)
		}
		if err := s.walk(child, role); err != nil {
			return err
		}
	}
	return nil
}

// roleOf tells what the paths under one of a mapping's keys and values are.
func (s *survey) roleOf(pairs []*yaml.Node, i int, under string) string {
	if i%2 == 0 {
		return ""
	}
	switch key := pairs[i-1].Value; key {
	case "extends":
		s.extends++
		return key
	case "include", "env_file", "label_file", "project_directory":
		return key
	case "path", "file", "<<":
		return under
	}
	return ""
}

func (s *survey) follow(text, under string) error {
	if under == "" {
		return nil
	}
	name, _ := template.Substitute(text, s.env.Resolve) // the library reports a bad one
	path := config.Resolve(filepath.Dir(s.open[len(s.open)-1]), name)
	switch {
	case under == "project_directory":
		return s.envFile(filepath.Join(path, dotenv.FileName))
	case under == "env_file" || under == "label_file":
		return s.envFile(path)
	case isFile(path):
		return s.file(path)
	}
	return nil
}

func (s *survey) envFile(path string) error {
	if !isFile(path) {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil //nolint:nilerr // whoever needs the file reports it
	}
	if s.text += len(text); s.text > maxText {
		return fmt.Errorf("%s: %w", path, errMultiplies)
	}
	if err := dotenv.CheckGrowth(config.File{Path: path, Text: text}, s.env.Values()); err != nil {
		return err
	}
	values, _ := composeenv.GetEnvFromFile(s.env, []string{path})
	s.env.Merge(values)
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// documents returns as many of a file's documents as can be read. Aliases are not expanded.
func documents(text []byte) (all []*yaml.Node) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return all
		}
		all = append(all, &document)
	}
}
