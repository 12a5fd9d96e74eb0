package reply

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// JSON returns a reader of the JSON object in an answer, fenced or not. Of several, it takes the last that has
// any of T's fields, since an earlier one may be a draft or an example. check says what is wrong with it.
//
// Keys may be in any letter case and spelling of word breaks. A value of another type is converted where its
// meaning is plain, and otherwise left out, for check to miss if it matters.
func JSON[T any](check func(*T) error) func(string) (T, error) {
	return func(answer string) (T, error) {
		var value T
		found, cut := objects(answer)
		if cut {
			return value, errors.New("its last JSON object is cut off or malformed")
		}
		if len(found) == 0 {
			return value, errors.New("it holds no JSON object")
		}
		for _, object := range slices.Backward(found) {
			if fillStruct(reflect.ValueOf(&value).Elem(), object) || fillStruct(reflect.ValueOf(&value).Elem(), unwrap(object)) {
				break
			}
		}
		return value, check(&value)
	}
}

// unwrap gives the object inside one such as {"review": {…}}.
func unwrap(object gjson.Result) gjson.Result {
	if values := object.Get("@values").Array(); len(values) == 1 {
		return values[0]
	}
	return gjson.Result{}
}

var objectStart = pattern(`\{\s*(//.*\s*)*"[^"\n]*"\s*:`)

// objects finds the outermost objects in a text. cut is set if the last that begins is none.
func objects(text string) (found []gjson.Result, cut bool) {
	for {
		at := objectStart().FindStringIndex(text)
		if at == nil {
			return found, cut
		}
		object, length := balanced(text[at[0]:])
		standard, err := hujson.Standardize([]byte(object)) // comments and trailing commas
		if cut = err != nil; !cut {
			found = append(found, gjson.ParseBytes(standard))
		}
		text = text[at[0]+length:]
	}
}

// balanced returns the text up to the brace that closes its first, with raw line breaks in strings escaped.
// An object that is still open at the end of a code block ends there.
func balanced(text string) (object string, length int) {
	var out strings.Builder
	depth, quoted, escaped := 0, false, false
	const deepest = 100
	for at, c := range text {
		switch {
		case escaped:
			escaped = false
		case quoted && c < ' ':
			fmt.Fprintf(&out, `\u%04x`, c)
			continue
		case quoted:
			escaped, quoted = c == '\\', c != '"'
		case c == '"':
			quoted = true
		case c == '`' || depth > deepest:
			return "", at
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		out.WriteRune(c)
		if depth == 0 {
			return out.String(), at + 1
		}
	}
	return "", len(text)
}

// fold makes must_fix, mustFix and "Must fix" alike.
func fold(key string) string {
	return strings.Map(func(c rune) rune {
		if !unicode.IsLetter(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, key)
}

// fillStruct reports whether the object has any of the struct's fields.
func fillStruct(into reflect.Value, object gjson.Result) (matched bool) {
	if !object.IsObject() {
		return false
	}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if !field.IsExported() || field.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		for key, value := range object.ForEach {
			if fold(key.Str) == fold(name) {
				matched = true
				fill(into.FieldByIndex(field.Index), value)
			}
		}
	}
	return matched
}

// fill reports whether it could make a value of the right type.
func fill(into reflect.Value, value gjson.Result) bool {
	if value.Type == gjson.Null {
		return false
	}
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		target := reflect.New(into.Type().Elem())
		if !fill(target.Elem(), value) {
			return false
		}
		into.Set(target)
	case kind == reflect.String:
		into.SetString(prose(value))
	case kind == reflect.Bool:
		yes, known := truth(value)
		into.SetBool(yes)
		return known
	case into.CanFloat():
		n, known := number(value)
		into.SetFloat(n)
		return known
	case kind == reflect.Slice:
		fillSlice(into, value)
	case kind == reflect.Map && value.IsObject():
		into.Set(reflect.MakeMap(into.Type()))
		for key, item := range value.ForEach {
			if element := reflect.New(into.Type().Elem()).Elem(); fill(element, item) {
				into.SetMapIndex(reflect.ValueOf(key.Str), element)
			}
		}
	case kind == reflect.Struct && value.Type == gjson.String && into.Field(0).Kind() == reflect.String: // only its subject
		into.Field(0).SetString(value.Str)
		return !Nothing(value.Str)
	case kind == reflect.Struct:
		return fillStruct(into, value)
	default:
		return false
	}
	return true
}

// fillSlice takes a single value for a list of one, and leaves out the items that only say "none".
func fillSlice(into reflect.Value, value gjson.Result) {
	into.SetZero()
	for _, item := range value.Array() {
		element := reflect.New(into.Type().Elem()).Elem()
		if fill(element, item) && (element.Kind() != reflect.String || !Nothing(element.String())) {
			into.Set(reflect.Append(into, element))
		}
	}
}

// prose is any value as text: an object's values, or a list's items, one after another.
func prose(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.String()
	}
	var pieces []string
	for _, item := range value.ForEach {
		if text := prose(item); text != "" {
			pieces = append(pieces, text)
		}
	}
	if value.IsObject() {
		return strings.Join(pieces, ": ")
	}
	return strings.Join(pieces, "\n")
}

var yesWord = pattern(`^(true|yes|met|meets)\b`)

// truth takes any words but a plain yes for a no.
func truth(value gjson.Result) (yes, known bool) {
	if value.Type == gjson.JSON {
		return false, false
	}
	text := plain(value.String())
	return text == "1" || ReadStance(yesWord().ReplaceAllString(text, "approve")) == Approve, true
}

var numeral = pattern(`^(-?\d+(?:\.\d+)?)\s*(?:%|(?:/|out of)\s*([1-9]\d*))?$`)

// number reads 85, "85", "85%" and {"score": 85}. A fraction such as "8.5/10" is a share of 100.
func number(value gjson.Result) (float64, bool) {
	if value.IsObject() {
		value = value.Get("score")
	}
	match := numeral().FindStringSubmatch(plain(value.String()))
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(match[1], 64)
	if whole, _ := strconv.ParseFloat(match[2], 64); whole > 0 {
		n = 100 * n / whole
	}
	return n, err == nil
}
