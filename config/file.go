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
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size of the largest file that people edit, in bytes.
const MaxFile = 64 << 20

// File is a text file that a person may have edited.
type File struct {
	Path string
	Text []byte
}

// AsUTF8 reads text as UTF-8, whichever byte order mark an editor gave it.
func AsUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadFile reads a whole text file.
func ReadFile(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{Path: path}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(AsUTF8(file), MaxFile+1))
	if len(text) > MaxFile {
		err = fmt.Errorf("%s is over the limit of %d MiB", path, MaxFile>>20)
	}
	return File{path, text}, err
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

// DecodeTOML fills into, and refuses keys that it has no place for.
func (f File) DecodeTOML(into any) error {
	err := toml.NewDecoder(bytes.NewReader(f.Text)).DisallowUnknownFields().Decode(into)
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		return f.errorAt(line, fmt.Errorf("there is no setting %s", strings.Join(strict.Errors[0].Key(), ".")))
	}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decode.Position()
		return f.errorAt(line, errors.New(strings.TrimPrefix(decode.Error(), "toml: ")))
	}
	if err != nil {
		return f.errorAt(0, err)
	}
	return nil
}

// Blame places an error at the line of a TOML file that sets a key.
func (f File) Blame(err error, key ...string) error { return f.errorAt(f.Line(key...), err) }

// Line returns the line of a TOML file that sets a key, or 0.
func (f File) Line(key ...string) int {
	var parser unstable.Parser
	var table []string
	for parser.Reset(f.Text); parser.NextExpression(); {
		node, path, line := parser.Expression(), slices.Clone(table), 0
		if node.Kind != unstable.KeyValue {
			path = nil
		}
		for parts := node.Key(); parts.Next(); {
			path, line = append(path, string(parts.Node().Data)), parser.Shape(parts.Node().Raw).Start.Line
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		if slices.Equal(path, key) || node.Kind == unstable.KeyValue && len(path) < len(key) && slices.Equal(path, key[:len(path)]) {
			return line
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
	text, err := hujson.Standardize(slices.Concat(f.Text, []byte("\n")))
	if err != nil {
		return fmt.Errorf("%s %s", f.Path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	for _, value := range into {
		err = cmp.Or(err, json.Unmarshal(text, value))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := 1 + bytes.Count(text[:min(int(wrong.Offset), len(text))], []byte("\n"))
		return f.errorAt(line, fmt.Errorf("%s cannot be a JSON %s", strings.TrimSpace("the value "+wrong.Field), wrong.Value))
	}
	if err != nil {
		return f.errorAt(0, err)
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
