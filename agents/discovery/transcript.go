package discovery

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

const (
	// A session names its folder near its start, though Claude Code does so only
	// after the first prompt, which may hold a picture.
	maxLines = 200
	maxHead  = 8 << 20
	// usualLine holds the longest of the CLIs' bookkeeping lines without growing.
	usualLine = 128 << 10
	readSize  = 8 << 10
)

// transcript is a session's file of JSON lines.
type transcript struct {
	source Source
	path   string
}

// transcripts lists the sessions in dir, and in folders up to depth levels below it.
func transcripts(source Source, dir string, depth int) (files []transcript) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir() && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".jsonl"):
			files = append(files, transcript{source, filepath.Join(dir, name)})
		case depth > 0 && (entry.IsDir() || entry.Type() == os.ModeSymlink):
			files = append(files, transcripts(source, filepath.Join(dir, name), depth-1)...)
		}
	}
	return files
}

// reader keeps its buffers from one file to the next.
type reader struct {
	file *bufio.Reader
	zip  gzip.Reader
	line []byte
}

func newReader() *reader {
	return &reader{file: bufio.NewReaderSize(nil, readSize), line: make([]byte, usualLine)}
}

func (r *reader) visit(t transcript) visit {
	file, err := os.OpenFile(t.path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a named pipe would block
	if err != nil {
		return visit{}
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return visit{}
	}
	return visit{r.folder(t.source, file), t.source, info.ModTime()}
}

// folder returns the first absolute working folder that a session records, or "".
// ggcoder's redirects record none: their target is a sibling, which is read in its turn.
func (r *reader) folder(source Source, file io.Reader) string {
	r.file.Reset(io.LimitReader(file, maxHead))
	var text io.Reader = r.file
	if magic, _ := r.file.Peek(2); string(magic) == "\x1f\x8b" { // a redirect may be named .gz and be plain
		if r.zip.Reset(r.file) != nil {
			return ""
		}
		text = io.LimitReader(&r.zip, maxHead)
	}
	lines := bufio.NewScanner(textOnly{text})
	lines.Buffer(r.line, maxHead)
	for n := 0; n < maxLines && lines.Scan(); n++ {
		if dir := folderIn(source, lines.Bytes()); filepath.IsAbs(dir) {
			return dir
		}
	}
	return ""
}

// textOnly reads a little at a time, and ends at a NUL, which no JSON holds.
type textOnly struct{ io.Reader }

func (t textOnly) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p[:min(len(p), readSize)])
	if at := bytes.IndexByte(p[:n], 0); at >= 0 {
		return at, io.EOF
	}
	return n, err
}

func folderIn(source Source, line []byte) string {
	switch {
	case !bytes.Contains(line, []byte("cwd")):
		return ""
	case source != Codex:
		return gjson.GetBytes(line, "cwd").Str
	}
	if dir := gjson.GetBytes(line, "payload.cwd").Str; dir != "" {
		return dir
	}
	// Early versions of Codex only told the model.
	_, rest, _ := strings.Cut(gjson.GetBytes(line, "content.0.text").Str+gjson.GetBytes(line, "payload.content.0.text").Str, "<cwd>")
	if dir, _, closed := strings.Cut(rest, "</cwd>"); closed {
		return dir
	}
	return ""
}
