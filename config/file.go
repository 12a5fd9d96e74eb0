package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"unicode/utf8"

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
func ReadFile(path string) (File, error) { return ReadUpTo(path, MaxFile) }

// ReadUpTo is ReadFile with another limit, in bytes.
func ReadUpTo(path string, limit int) (File, error) {
	file, err := Open(path)
	if err != nil {
		return File{Path: path}, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(AsUTF8(file), int64(limit)+1))
	if len(text) > limit {
		return File{Path: path}, fmt.Errorf("%s is over the limit of %d MiB", path, limit>>20)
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
