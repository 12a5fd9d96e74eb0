package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
)

// DecodeJSON fills each of some values. Comments and trailing commas are allowed, and an empty file
// sets nothing. Keys may be in any letter case, and a value may have quotes that it does not need, or lack them.
func (f File) DecodeJSON(into ...any) error {
	tree, err := f.parseJSON()
	if tree == nil {
		return err
	}
	for _, value := range into {
		if err := f.decodeTree(tree, value); err != nil {
			return err
		}
	}
	return nil
}

// parseJSON returns nil for an empty file. Comments become spaces, so that no value moves.
func (f File) parseJSON() (*hujson.Value, error) {
	if len(bytes.TrimSpace(f.Text)) == 0 {
		return nil, nil
	}
	if err := f.checkDepth(); err != nil {
		return nil, err
	}
	tree, err := hujson.Parse(slices.Concat(f.Text, []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("%s %s", f.Path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	tree.Standardize()
	return &tree, nil
}

func (f File) decodeTree(tree *hujson.Value, into any) error {
	text := tree.Pack()
	err := json.Unmarshal(text, into)
	if _, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); isMistyped {
		conformJSON(tree, reflect.TypeOf(into))
		text = tree.Pack()
		err = json.Unmarshal(text, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line, what := lineAt(text, int(wrong.Offset)), strings.TrimSpace("the value "+wrong.Field)
		return f.errorAt(line, fmt.Errorf("%s cannot be this JSON %s; write %s", what, wrong.Value, spelling(wrong.Type)))
	}
	if err != nil {
		return f.errorAt(0, err)
	}
	return nil
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// conformJSON rewrites each single value as its place in a type wants it, where the meaning is clear.
func conformJSON(value *hujson.Value, wanted reflect.Type) {
	if wanted = plain(wanted); wanted == nil {
		return
	}
	switch given := value.Value.(type) {
	case *hujson.Object:
		for i, member := range given.Members {
			conformJSON(&given.Members[i].Value, typeAt(wanted, "json", []string{nameOf(member)}))
		}
	case *hujson.Array:
		for i := range given.Elements {
			if wanted.Kind() == reflect.Slice {
				conformJSON(&given.Elements[i], wanted.Elem())
			}
		}
	case hujson.Literal:
		single := scalar{text: given.String(), isQuoted: given.Kind() == '"'}
		if given.Kind() == 'n' || single.suits(wanted) {
			return
		}
		if rewritten, isClear := single.as(wanted); isClear {
			value.Value = hujson.Literal(rewritten)
		}
	}
}

func nameOf(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal) // the parser allows no other
	return name.String()
}

// JSONLine returns the line of a JSON file that sets a key, in any letter case, or 0.
func (f File) JSONLine(key ...string) int {
	value, _ := f.parseJSON() // decoding reports a file that cannot be read
	for _, name := range key {
		value = memberOf(value, name)
	}
	if value == nil {
		return 0
	}
	return lineAt(f.Text, value.StartOffset)
}

func memberOf(value *hujson.Value, name string) (last *hujson.Value) {
	if value == nil {
		return nil
	}
	if object, isObject := value.Value.(*hujson.Object); isObject {
		for i, member := range object.Members {
			if strings.EqualFold(nameOf(member), name) {
				last = &object.Members[i].Value
			}
		}
	}
	return last
}

// Stray is a key of a JSON file that has no effect.
type Stray struct {
	Key []string
	// Err says where it is, and what is wrong with it.
	Err error
	// holdsItems is set if its value is a list or an object.
	holdsItems bool
}

// maxStrays is as many as anyone reads.
const maxStrays = 20

// Strays lists the keys of a JSON file that T has no place for, and those that a later one overrules.
// A key that is stray in each item of a list is told once.
func Strays[T any](f File) (strays []Stray) {
	add := func(member hujson.ObjectMember, key []string, problem string) {
		if len(strays) == maxStrays || slices.ContainsFunc(strays, func(s Stray) bool { return slices.Equal(s.Key, key) }) {
			return
		}
		_, isSingle := member.Value.Value.(hujson.Literal)
		err := f.errorAt(lineAt(f.Text, member.Name.StartOffset), fmt.Errorf(problem, strings.Join(key, ".")))
		strays = append(strays, Stray{Key: key, Err: err, holdsItems: !isSingle})
	}
	if tree, _ := f.parseJSON(); tree != nil { // decoding reports a file that cannot be read
		findStrays(tree, reflect.TypeFor[T](), nil, add)
	}
	return strays
}

func findStrays(value *hujson.Value, wanted reflect.Type, under []string, add func(hujson.ObjectMember, []string, string)) {
	if wanted = plain(wanted); wanted == nil {
		return
	}
	if list, isList := value.Value.(*hujson.Array); isList && wanted.Kind() == reflect.Slice {
		for i := range list.Elements {
			findStrays(&list.Elements[i], wanted.Elem(), under, add)
		}
	}
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return
	}
	earlier := map[string]hujson.ObjectMember{}
	for _, member := range object.Members {
		name := nameOf(member)
		key, inner := append(slices.Clone(under), name), typeAt(wanted, "json", []string{name})
		if wanted.Kind() == reflect.Struct {
			name = strings.ToLower(name)
		}
		switch twin, isRepeated := earlier[name]; {
		case IsComment(name):
		case inner == nil:
			add(member, key, "there is no setting %q")
		case isRepeated:
			add(twin, key, "%q is set again further on")
		}
		earlier[name] = member
		findStrays(&member.Value, inner, key, add)
	}
}

// Ignored words some strays as notes for the user.
func Ignored(strays []Stray) (notes []string) {
	for _, stray := range strays {
		notes = append(notes, stray.Err.Error()+"; it is ignored")
	}
	return notes
}

// CheckListKey refuses a file whose list is under a misspelt key, and so would pass for an empty one,
// or is there twice, so that a write would lose the first.
func CheckListKey[T any](f File, key string, isMissing bool) error {
	for _, stray := range Strays[T](f) {
		if len(stray.Key) == 1 && stray.holdsItems && (isMissing || strings.EqualFold(stray.Key[0], key)) {
			return fmt.Errorf("%w; write one list, under %q", stray.Err, key)
		}
	}
	return nil
}

// checkDepth counts brackets outside strings and comments. Importing text/scanner for this would slow every hook.
func (f File) checkDepth() error {
	rest := f.Text
	for depth := 0; len(rest) > 0; {
		first := rest[0]
		switch rest = rest[1:]; {
		case first == '[' || first == '{':
			if depth++; depth > maxDepth {
				return f.errorAt(1+bytes.Count(f.Text[:len(f.Text)-len(rest)], []byte("\n")), fmt.Errorf("values are nested more than %d deep", maxDepth))
			}
		case first == ']' || first == '}':
			depth--
		case first == '"':
			end := 0
			for ; end < len(rest) && rest[end] != '"'; end++ {
				if rest[end] == '\\' {
					end++
				}
			}
			rest = rest[min(end+1, len(rest)):]
		case first == '/' && bytes.HasPrefix(rest, []byte("/")):
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		case first == '/' && bytes.HasPrefix(rest, []byte("*")):
			_, rest, _ = bytes.Cut(rest[1:], []byte("*/"))
		}
	}
	return nil
}

// CompactJSON encodes plain data, which cannot fail, on one line and with no HTML escapes.
func CompactJSON[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// WriteJSON replaces a file in one step, so that no reader sees half of it. It writes none that ReadFile would refuse.
func WriteJSON(path string, value any) error { return WriteJSONUpTo(path, value, MaxFile) }

// WriteJSONUpTo is WriteJSON for a file that is read with another limit.
func WriteJSONUpTo(path string, value any, limit int) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if text.Len() > limit {
		return fmt.Errorf("%s would be over the limit of %d MiB, so it is left as it is", path, limit>>20)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a link into someone's dotfiles stays a link
	}
	return renameio.WriteFile(path, text.Bytes(), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
