package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFile is the size of the largest file that people edit, in bytes.
	MaxFile = 64 << 20
	// MaxSettings is the same for TOML and .env, whose parsers slow down with the square of the size.
	MaxSettings = 64 << 10
	// maxDepth keeps the JSON parser from overflowing the stack, which no recover catches.
	maxDepth = 1000
)

// File is a text file that a person may have edited.
type File struct {
	Path string
	Text []byte
}

// AsUTF8 reads text as UTF-8, whichever byte order mark an editor gave it.
func AsUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Open opens a file to read. It refuses a pipe or a device, on which a reader could wait for ever.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(cmp.Or(err, fmt.Errorf("%s is a folder, a pipe or a device; put a plain file there", path)), file.Close())
	}
	return file, nil
}

// ReadFile reads a whole text file, with \n for any kind of line end.
func ReadFile(path string) (File, error) {
	file, err := Open(path)
	if err != nil {
		return File{Path: path}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(AsUTF8(file), MaxFile+1))
	if len(text) > MaxFile {
		return File{Path: path}, fmt.Errorf("%s is over the limit of %d MiB", path, MaxFile>>20)
	}
	f := File{path, bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))}
	return f, cmp.Or(err, f.checkUTF8())
}

// checkUTF8 keeps another encoding's letters from being replaced, and then saved so.
func (f File) checkUTF8() error {
	number := 0
	for line := range bytes.Lines(f.Text) {
		if number++; !utf8.Valid(line) {
			return f.errorAt(number, errors.New("this is not UTF-8 text; save the file as UTF-8"))
		}
	}
	return nil
}

// ReadOptional is ReadFile for a file whose absence means the same as an empty one.
func ReadOptional(path string) (File, error) {
	file, err := ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return file, err
}

func (f File) errorAt(line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return fmt.Errorf("%s line %d: %w", f.Path, line, err)
}

// CheckSettingsSize refuses a file that is over MaxSettings.
func (f File) CheckSettingsSize() error {
	if len(f.Text) > MaxSettings {
		return fmt.Errorf("%s is over the limit of %d KiB", f.Path, MaxSettings>>10)
	}
	return nil
}

// DecodeTOML fills into, and refuses keys that it has no place for.
func (f File) DecodeTOML(into any) error {
	if err := f.CheckSettingsSize(); err != nil {
		return err
	}
	err := toml.NewDecoder(bytes.NewReader(f.Text)).DisallowUnknownFields().Decode(into)
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return f.errorAt(line, fmt.Errorf("there is no setting %s", strings.Join(strict.Errors[0].Key(), ".")))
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

// Line returns the line of a TOML file that sets a key, or 0.
func (f File) Line(key ...string) int {
	var parser unstable.Parser
	var table []string
	for parser.Reset(f.Text); parser.NextExpression(); {
		node, path, last := parser.Expression(), slices.Clone(table), unstable.Range{}
		if node.Kind != unstable.KeyValue {
			path = nil
		}
		for parts := node.Key(); parts.Next(); {
			path, last = append(path, string(parts.Node().Data)), parts.Node().Raw
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		if slices.Equal(path, key) || node.Kind == unstable.KeyValue && len(path) < len(key) && slices.Equal(path, key[:len(path)]) {
			return parser.Shape(last).Start.Line
		}
	}
	return 0
}

// DecodeJSON fills each of some values. Comments and trailing commas are allowed,
// and an empty file sets nothing.
func (f File) DecodeJSON(into ...any) error {
	if len(bytes.TrimSpace(f.Text)) == 0 {
		return nil
	}
	if err := f.checkDepth(); err != nil {
		return err
	}
	text, err := hujson.Standardize(slices.Concat(f.Text, []byte("\n")))
	if err != nil {
		return fmt.Errorf("%s %s", f.Path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for _, value := range into {
		err = cmp.Or(err, json.Unmarshal(text, value))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := 1 + bytes.Count(text[:min(int(wrong.Offset), len(text))], []byte("\n"))
		return f.errorAt(line, fmt.Errorf("%s cannot be a JSON %s; write %s", strings.TrimSpace("the value "+wrong.Field), wrong.Value, spelling(wrong.Type)))
	}
	if err != nil {
		return f.errorAt(0, err)
	}
	return nil
}

// spelling says how a value of a type is written in JSON.
func spelling(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list in [ ]"
	case reflect.Struct, reflect.Map:
		return "an object in { }"
	case reflect.Float64:
		return "a number, with no quotes"
	default:
		return "a whole number, with no quotes or point"
	}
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

// WriteJSON replaces a file in one step, so that no reader sees half of it.
func WriteJSON(path string, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a link into someone's dotfiles stays a link
	}
	return renameio.WriteFile(path, text.Bytes(), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
