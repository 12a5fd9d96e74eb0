package diff

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"sort"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// kind is a line's first byte.
type kind byte

const (
	fileLine kind = 'd'
	hunkLine kind = '@'
	same     kind = ' '
	added    kind = '+'
	deleted  kind = '-'
)

// line is twelve bytes, so that a patch costs little more than its own text.
type line struct {
	at uint32
	// number is the line's in the new file, or in the old for a deleted one.
	number uint32
	// other is an unchanged line's old number. For a changed line it is the index of the one that it replaces or is replaced by, or 0.
	other uint32
}

type file struct {
	path, note     string
	added, deleted int
	// first is the index of its heading.
	first int
	// sum tells whether it is still as it was when it was viewed.
	sum uint32
}

// Patch is a unified diff, with an index of the lines that are shown.
type Patch struct {
	text  string
	lines []line
	files []file
}

// Parse reads git's patch. Only the files' headers go through a parser; the rest stays as it is.
func Parse(text string) (*Patch, error) {
	if len(text) > math.MaxInt32 {
		return nil, errors.New("the diff is over 2 GiB, and cannot be shown")
	}
	p := &Patch{text: text, lines: make([]line, 0, strings.Count(text, "\n")+1)}
	const opening = "diff --git "
	for at := 0; at < len(text); {
		end := len(text)
		if next := strings.Index(text[at:], "\n"+opening); next >= 0 {
			end = at + next + 1
		}
		if strings.HasPrefix(text[at:], opening) {
			if err := p.addFile(at, end); err != nil {
				return nil, fmt.Errorf("read the diff: %w", err)
			}
		}
		at = end
	}
	return p, nil
}

func (p *Patch) addFile(at, end int) error {
	section := p.text[at:end]
	header, _, _ := strings.Cut(section, "\n@@ ")
	header, _, isBinary := strings.Cut(header, "\nGIT binary patch")
	parsed, _, err := gitdiff.Parse(strings.NewReader(header + "\n"))
	if err != nil || len(parsed) == 0 {
		return cmp.Or(err, errors.New("a file has no header"))
	}
	parsed[0].IsBinary = parsed[0].IsBinary || isBinary
	f := file{path: cmp.Or(parsed[0].NewName, parsed[0].OldName), note: noteOn(parsed[0]), first: len(p.lines), sum: crc32.ChecksumIEEE([]byte(section))}
	p.lines = append(p.lines, line{at: uint32(at)})
	if !isBinary {
		p.addHunks(&f, at+len(header), end)
	}
	p.files = append(p.files, f)
	return nil
}

func noteOn(f *gitdiff.File) string {
	const symbolicLink = 0o120000 // as git writes a mode
	var notes []string
	switch {
	case f.IsNew:
		notes = append(notes, "new")
	case f.IsDelete:
		notes = append(notes, "deleted")
	case f.IsRename:
		notes = append(notes, "was "+f.OldName)
	}
	if f.OldMode != 0 && f.NewMode != 0 && f.OldMode != f.NewMode {
		notes = append(notes, fmt.Sprintf("mode %o, was %o", f.NewMode.Perm(), f.OldMode.Perm()))
	}
	if f.NewMode == symbolicLink || f.OldMode == symbolicLink {
		notes = append(notes, "a symbolic link")
	}
	if f.IsBinary {
		notes = append(notes, "binary")
	}
	return strings.Join(notes, ", ")
}

// addHunks pairs the nth added line of a change with its nth deleted one.
func (p *Patch) addHunks(f *file, at, end int) {
	var before, after uint32
	unpaired := 0 // the first deleted line of this change that has no partner yet
	for text := range strings.Lines(p.text[at:end]) {
		l, index := line{at: uint32(at)}, len(p.lines)
		at += len(text)
		switch kind(text[0]) {
		case hunkLine:
			before, after = hunkStart(text, " -"), hunkStart(text, " +")
			l.number, unpaired = after, 0
		case same:
			l.number, l.other, unpaired = after, before, 0
			before++
			after++
		case deleted:
			l.number, unpaired = before, cmp.Or(unpaired, index)
			before++
			f.deleted++
		case added:
			l.number = after
			if unpaired > 0 && p.kind(unpaired) == deleted {
				l.other, p.lines[unpaired].other = uint32(unpaired), uint32(index)
				unpaired++
			}
			after++
			f.added++
		default:
			if text[0] != '\\' { // which says that a file has no last line feed
				continue
			}
		}
		p.lines = append(p.lines, l)
		if unpaired == len(p.lines) {
			unpaired = 0
		}
	}
}

func hunkStart(header, sign string) (number uint32) {
	_, rest, _ := strings.Cut(header, sign)
	_, _ = fmt.Sscanf(rest, "%d", &number) // git has written it
	return number
}

// Empty reports whether nothing has changed.
func (p *Patch) Empty() bool { return len(p.lines) == 0 }

// Size says how much has changed.
func (p *Patch) Size() string {
	var added, deleted int
	for _, f := range p.files {
		added, deleted = added+f.added, deleted+f.deleted
	}
	if len(p.files) == 1 {
		return fmt.Sprintf("1 file +%d -%d", added, deleted)
	}
	return fmt.Sprintf("%d files +%d -%d", len(p.files), added, deleted)
}

func (p *Patch) kind(i int) kind { return kind(p.text[p.lines[i].at]) }

func (p *Patch) isCode(i int) bool {
	k := p.kind(i)
	return k == same || k == added || k == deleted
}

func (p *Patch) raw(i int) string {
	text, _, _ := strings.Cut(p.text[p.lines[i].at:], "\n")
	return strings.TrimSuffix(text, "\r")
}

func (p *Patch) endsInReturn(i int) bool {
	text, _, _ := strings.Cut(p.text[p.lines[i].at:], "\n")
	return strings.HasSuffix(text, "\r")
}

// code is a line without its sign, or "" if it is a heading.
func (p *Patch) code(i int) string {
	if !p.isCode(i) {
		return ""
	}
	return p.raw(i)[1:]
}

// partner is the line that one replaces or is replaced by, or 0.
func (p *Patch) partner(i int) int {
	if k := p.kind(i); k != added && k != deleted {
		return 0
	}
	return int(p.lines[i].other)
}

func (p *Patch) fileAt(i int) int {
	return sort.Search(len(p.files), func(f int) bool { return p.files[f].first > i }) - 1
}

// end is the index after a file's last line.
func (p *Patch) end(f int) int {
	if f+1 < len(p.files) {
		return p.files[f+1].first
	}
	return len(p.lines)
}
