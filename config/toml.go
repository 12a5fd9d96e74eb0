package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// DecodeTOML fills into, and refuses keys that it has no place for.
// Keys may be in any letter case, and a value may have quotes that it does not need.
func (f File) DecodeTOML(into any) error {
	if err := f.CheckSettingsSize(); err != nil {
		return err
	}
	text, err := f.conformTOML(reflect.TypeOf(into))
	if err != nil {
		return err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into)
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, stray := range strict.Errors {
			if key := stray.Key(); len(key) > 0 && !IsComment(key[len(key)-1]) {
				line, _ := stray.Position()
				return f.errorAt(line, fmt.Errorf("there is no setting %s", strings.Join(key, ".")))
			}
		}
		return nil
	}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decode.Position()
		return f.errorAt(line, errors.New(cmp.Or(f.lookalikeAt(line, column), strings.TrimPrefix(decode.Error(), "toml: "))))
	}
	if err != nil {
		return f.errorAt(0, err)
	}
	return nil
}

// conformTOML returns the text with each single value written as its place in a type wants it. No line moves.
func (f File) conformTOML(top reflect.Type) ([]byte, error) {
	var text []byte
	copied := 0
	for entry := range f.entries() {
		wanted := typeAt(top, "toml", entry.key)
		if wanted == nil || entry.value == nil || entry.value.Kind == unstable.Array || entry.value.Kind == unstable.InlineTable {
			continue
		}
		given := scalar{text: string(entry.value.Data), isQuoted: entry.value.Kind == unstable.String}
		if given.suits(wanted) {
			continue
		}
		rewritten, isClear := given.as(wanted)
		if !isClear {
			return nil, f.errorAt(entry.line, fmt.Errorf("%s cannot be %s; write %s", strings.Join(entry.key, "."), given, spelling(wanted)))
		}
		at := entry.value.Raw
		if at.Length > 0 {
			text = slices.Concat(text, f.Text[copied:at.Offset], []byte(rewritten))
			copied = int(at.Offset + at.Length)
		}
	}
	return append(text, f.Text[copied:]...), nil
}

// entry is a key of a TOML file. A table's heading has no value.
type entry struct {
	key   []string
	line  int
	value *unstable.Node
}

// entries yields every key up to the first fault, those of inline tables too. A value lasts only until the next.
func (f File) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		var parser unstable.Parser
		var table []string
		line, counted := 1, 0
		var visit func(node *unstable.Node, under []string) bool
		visit = func(node *unstable.Node, under []string) bool {
			found := entry{key: slices.Clone(under)}
			for parts := node.Key(); parts.Next(); {
				found.key = append(found.key, string(parts.Node().Data))
				offset := max(counted, int(parts.Node().Raw.Offset))
				line += bytes.Count(f.Text[counted:offset], []byte("\n"))
				counted = offset
			}
			found.line = line
			if node.Kind != unstable.KeyValue {
				table = found.key
				return yield(found)
			}
			found.value = node.Value()
			goesOn := yield(found)
			for inner := found.value.Children(); goesOn && found.value.Kind == unstable.InlineTable && inner.Next(); {
				goesOn = visit(inner.Node(), found.key)
			}
			return goesOn
		}
		for parser.Reset(f.Text); parser.NextExpression(); {
			node, under := parser.Expression(), table
			if node.Kind != unstable.KeyValue {
				under = nil
			}
			if !visit(node, under) {
				return
			}
		}
	}
}

// lookalikeAt names what a word processor or a web page leaves. The TOML parser would quote only its first byte.
func (f File) lookalikeAt(line, column int) string {
	lines := bytes.Split(f.Text, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return ""
	}
	switch r, _ := utf8.DecodeRune(lines[line-1][column-1:]); r {
	case '\u00a0':
		return "a no-break space is here; type a plain space"
	case '“', '”', '‘', '’':
		return `a curly quote is here; type " or '`
	}
	return ""
}

// Blame places an error at the line of a TOML file that sets a key.
func (f File) Blame(err error, key ...string) error { return f.errorAt(f.Line(key...), err) }

// Line returns the line of a TOML file that sets a key, or 0. The very spelling comes before another letter case.
func (f File) Line(key ...string) int {
	alike := 0
	for entry := range f.entries() {
		if slices.Equal(entry.key, key) {
			return entry.line
		}
		if alike == 0 && slices.EqualFunc(entry.key, key, strings.EqualFold) {
			alike = entry.line
		}
	}
	return alike
}
