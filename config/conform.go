package config

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// People write "2" for 2, 7 for "7" and "a" for ["a"]. The type that a file is read into says
// what each place wants, so such a value is rewritten before the decoder sees it.

// IsComment reports whether a key is a remark by custom, as $schema, _readme and // are.
func IsComment(key string) bool { return strings.IndexAny(key, "$_/") == 0 }

// plain returns a type without its pointers, or nil if it reads its JSON itself.
func plain(t reflect.Type) reflect.Type {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() == reflect.Interface || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	return t
}

func readsText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// typeAt returns the type of the place that a key names, or nil. format is the tag that names fields.
func typeAt(t reflect.Type, format string, key []string) reflect.Type {
	for _, name := range key {
		for t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
			t = t.Elem()
		}
		switch {
		case t != nil && t.Kind() == reflect.Map:
			t = t.Elem()
		case t != nil && t.Kind() == reflect.Struct:
			t = fieldType(t, format, name)
		default:
			return nil
		}
	}
	return t
}

func fieldType(t reflect.Type, format, key string) reflect.Type {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get(format), ",")
		switch {
		case field.Anonymous && name == "":
			if inner := typeAt(field.Type, format, []string{key}); inner != nil {
				return inner
			}
		case !field.IsExported() || name == "-":
		case strings.EqualFold(name, key), name == "" && strings.EqualFold(field.Name, key):
			return field.Type
		}
	}
	return nil
}

// scalar is a single value of a file: a text, a number, true or false.
type scalar struct {
	text     string
	isQuoted bool
}

func (s scalar) String() string {
	if s.isQuoted {
		return strconv.Quote(s.text)
	}
	return s.text
}

func (s scalar) isTruth() bool { return !s.isQuoted && (s.text == "true" || s.text == "false") }

func isWhole(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }

// suits reports whether the value is of the kind that a type wants.
func (s scalar) suits(t reflect.Type) bool {
	switch t = plain(t); {
	case t == nil:
		return true
	case readsText(t):
		return s.isQuoted
	case t.Kind() == reflect.Bool:
		return s.isTruth()
	case isWhole(t):
		_, err := strconv.ParseInt(s.text, 0, 64)
		return !s.isQuoted && err == nil
	}
	return t.Kind() == reflect.Float64 && !s.isQuoted && !s.isTruth()
}

// as writes the value for a type that it does not suit, in a form that JSON and TOML share.
func (s scalar) as(t reflect.Type) (text string, isClear bool) {
	t = plain(t)
	word := Word(s.text)
	number, err := strconv.ParseFloat(word, 64)
	isNumber := err == nil && math.Abs(number) < 1<<53
	switch {
	case readsText(t): // 1.10 as a number has lost its last digit to most editors, and true is no name
		return strconv.Quote(s.text), isNumber && !strings.ContainsAny(word, ".e")
	case t.Kind() == reflect.Bool:
		return word, word == "true" || word == "false"
	case isWhole(t): // 1.000 may be a thousand
		_, decimals, _ := strings.Cut(word, ".")
		return strconv.FormatFloat(number, 'f', -1, 64), isNumber && number == math.Trunc(number) && len(decimals) != 3
	case t.Kind() == reflect.Float64:
		return strconv.FormatFloat(number, 'f', -1, 64), isNumber
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String: // with a space or a comma, it may be several
		return "[" + string(CompactJSON(s.text)) + "]", s.isQuoted && s.text != "" && !strings.ContainsAny(s.text, ", \t\n")
	}
	return "", false
}

// spelling says how a value of a type is written.
func spelling(t reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case readsText(t):
		return "text in quotes"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list in [ ]"
	case t.Kind() == reflect.Float64:
		return "a number"
	case isWhole(t):
		return "a whole number"
	}
	return "keys and values in { }"
}
