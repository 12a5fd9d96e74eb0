package keymap

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// MaxPaste is the longest paste, in bytes.
const MaxPaste = 16 << 20

const (
	maxSequence = 256

	escapeWait = 20 * time.Millisecond
	// chordWait is for ESC O and ESC ], which are also Alt chords. ESC [ is one too, but it
	// begins every mouse report, and a slow link can part those anywhere.
	chordWait    = 100 * time.Millisecond
	sequenceWait = time.Second
	pasteWait    = 5 * time.Second

	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// Event is a Key, Mouse, Paste, Focus, Reply or Unknown.
type Event interface{ isEvent() }

// Paste is pasted text. Past MaxPaste it is empty, and TooLong.
type Paste struct {
	Text    string
	TooLong bool
}

// Focus says that the terminal's window gained or lost focus.
type Focus bool

// Reply is the body of an OSC that the terminal sent in answer to a query.
type Reply string

// Unknown is a key that has no name here. A pane gets it as it came.
type Unknown string

func (Key) isEvent()     {}
func (Mouse) isEvent()   {}
func (Paste) isEvent()   {}
func (Focus) isEvent()   {}
func (Reply) isEvent()   {}
func (Unknown) isEvent() {}

// Tokenizer cuts a terminal's input into events. tcell's own reader loses
// Esc Esc, delays Esc by 60 ms and takes a paste a rune at a time.
type Tokenizer struct {
	pending []byte
	pasting bool
	tooLong bool
}

// Feed returns the events that input completes.
func (t *Tokenizer) Feed(input []byte) []Event {
	var events []Event
	searched := max(len(t.pending)-len(pasteEnd), 0)
	t.pending = append(t.pending, input...)
	rest := t.pending
	for len(rest) > 0 {
		if t.pasting {
			end := bytes.Index(rest[searched:], []byte(pasteEnd))
			if end < 0 {
				if len(rest) > MaxPaste+len(pasteEnd) {
					t.tooLong, rest = true, rest[len(rest)-len(pasteEnd):]
				}
				break
			}
			events, rest = append(events, t.endPaste(rest[:searched+end])), rest[searched+end+len(pasteEnd):]
			continue
		}
		if after, starts := bytes.CutPrefix(rest, []byte(pasteStart)); starts {
			t.pasting, rest, searched = true, after, 0
			continue
		}
		event, n := next(rest)
		if n == 0 {
			break
		}
		if rest = rest[n:]; event != nil {
			events = append(events, event)
		}
	}
	if len(rest) < len(t.pending) {
		t.pending = bytes.Clone(rest)
	}
	return events
}

func (t *Tokenizer) endPaste(text []byte) Paste {
	tooLong := t.tooLong || len(text) > MaxPaste
	if t.pasting, t.tooLong = false, false; tooLong {
		return Paste{TooLong: true}
	}
	return Paste{Text: string(text)}
}

// Patience is how long to wait for more input before calling Flush, or 0 when
// nothing is half read.
func (t *Tokenizer) Patience() time.Duration {
	switch {
	case t.pasting:
		return pasteWait
	case len(t.pending) == 0:
		return 0
	case string(t.pending) == "\x1b":
		return escapeWait
	case len(t.pending) == 2 && rune(t.pending[0]) == Escape && t.pending[1] != '[':
		return chordWait
	}
	return sequenceWait
}

// Flush gives up on the rest of what is half read. A broken report is dropped,
// so that no piece of it is typed into a pane.
func (t *Tokenizer) Flush() []Event {
	pending := t.pending
	t.pending = nil
	switch {
	case t.pasting:
		return []Event{t.endPaste(pending)}
	case string(pending) == "\x1b":
		return []Event{Key{Code: Escape}}
	case len(pending) == 2 && rune(pending[0]) == Escape && pending[1] < utf8.RuneSelf:
		return []Event{newKey(rune(pending[1]), Alt)}
	}
	return nil
}

// next reads one event and its length. A length of 0 asks for more input.
func next(p []byte) (Event, int) {
	switch {
	case rune(p[0]) != Escape:
		return character(p, 0)
	case len(p) == 1:
		return nil, 0
	case rune(p[1]) == Escape:
		return Key{Code: Escape}, 1
	case p[1] == '[':
		return controlSequence(p)
	case len(p) == 2 && (p[1] == 'O' || p[1] == ']'):
		return nil, 0
	case p[1] == 'O' && letterKey(p[2]) != 0:
		return Key{Code: letterKey(p[2])}, 3
	case p[1] == 'O' && (p[2] == 'M' || p[2] == 'X' || p[2] >= 'j' && p[2] <= 'y'): // the keypad, in application mode
		return Key{Code: rune(p[2] & 0x3f)}, 3
	case p[1] == ']' && (p[2] == '1' || p[2] == '4'): // the colours that were asked for
		if event, n, ok := colorReply(p); ok {
			return event, n
		}
	}
	event, n := character(p[1:], Alt)
	if n > 0 {
		n++
	}
	return event, n
}

func character(p []byte, mods Mods) (Event, int) {
	r, size := utf8.DecodeRune(p)
	switch {
	case !utf8.FullRune(p):
		return nil, 0
	case r == utf8.RuneError && size == 1:
		return Unknown(p[:1]), 1
	case r == 0:
		return Key{' ', mods | Ctrl}, 1
	case r < ' ' && r != Tab && r != Enter:
		return Key{unicode.ToLower(r + '@'), mods | Ctrl}, 1
	}
	return newKey(r, mods), size
}

func colorReply(p []byte) (event Event, n int, ok bool) {
	for i := 2; i < min(len(p), maxSequence); i++ {
		switch b := p[i]; {
		case b == '\a':
			return Reply(p[2:i]), i + 1, true
		case b == '\\' && rune(p[i-1]) == Escape:
			return Reply(p[2 : i-1]), i + 1, true
		case rune(p[i-1]) == Escape, !strings.ContainsRune("0123456789abcdefABCDEF;:/rg\x1b", rune(b)):
			return nil, 0, false
		}
	}
	return nil, 0, len(p) < maxSequence
}

func controlSequence(p []byte) (Event, int) {
	for i := 2; i < len(p); i++ {
		switch b := p[i]; {
		case i == 2 && b == 'M': // a mouse report from a terminal that lacks the SGR form
			if len(p) < 6 {
				return nil, 0
			}
			return newMouse(int(p[3])-32, int(p[4])-32, int(p[5])-32, p[3]&0x63 == 0x23), 6
		case b >= '@' && b <= '~':
			return decodeCSI(string(p[2:i]), b), i + 1
		case (b < ' ' || b > '~') && i == 2:
			return Key{'[', Alt}, 2
		case b < ' ' || b > '~' || i == maxSequence:
			return nil, i
		}
	}
	return nil, 0
}

func decodeCSI(params string, final byte) Event {
	fields := strings.Split(strings.TrimPrefix(params, "<"), ";")
	number := func(field, part int) int {
		if field >= len(fields) {
			return 0
		}
		n, _ := strconv.ParseUint(append(strings.Split(fields[field], ":"), "", "")[part], 10, 21)
		return int(n)
	}
	mods := Mods(max(number(1, 0), 1)-1) & allMods
	const released = 3
	switch {
	case strings.HasPrefix(params, "<") && (final == 'M' || final == 'm'):
		return newMouse(number(0, 0), number(1, 0), number(2, 0), final == 'm')
	case strings.ContainsAny(params, "<=>?$"), number(1, 1) == released, params == "201", final == 't', final == 'n':
		return nil // a report, not a key
	case params == "" && (final == 'I' || final == 'O'):
		return Focus(final == 'I')
	case final == 'Z':
		return Key{Tab, mods | Shift}
	case final == 'u' && mods&Ctrl != 0 && number(0, 0) > unicode.MaxASCII && number(0, 2) > 0: // the key's place, on a US keyboard
		return codedKey(number(0, 2), mods)
	case final == 'u' && number(0, 1) > 0 && mods&Shift != 0:
		return codedKey(number(0, 1), mods)
	case final == 'u':
		return codedKey(number(0, 0), mods)
	case final == '~' && number(0, 0) == 27:
		return codedKey(number(2, 0), mods)
	case final == '~' && tildeKey(number(0, 0)) != 0:
		return Key{tildeKey(number(0, 0)), mods}
	case letterKey(final) != 0 && number(0, 0) <= 1:
		return Key{letterKey(final), mods}
	}
	return Unknown("\x1b[" + params + string(final))
}

// The kitty protocol numbers keys that are no character from a private-use block.
const (
	kittyFirstKey    = 57344
	kittyFirstKeypad = 57399
	kittyLastKey     = 57454
)

var kittyKeypad = append([]rune("0123456789./*-+\r=,"), Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete)

func codedKey(code int, mods Mods) Event {
	switch r := rune(code); {
	case code >= kittyFirstKeypad && code < kittyFirstKeypad+len(kittyKeypad):
		return newKey(kittyKeypad[code-kittyFirstKeypad], mods)
	case code >= kittyFirstKey && code <= kittyLastKey, !utf8.ValidRune(r), r == 0:
		return nil
	case r == '\b':
		return Key{Backspace, mods}
	case mods&Ctrl != 0:
		return newKey(r, mods).Latin()
	default:
		return newKey(r, mods)
	}
}

// letterFinals has the final byte of Up to End, and then of F1 to F4.
const letterFinals = "ABCDHFPQRS"

func letterKey(final byte) rune {
	switch i := rune(strings.IndexByte(letterFinals, final)); {
	case i < 0:
		return 0
	case i <= End-Up:
		return Up + i
	default:
		return F1 + i - (End - Up + 1)
	}
}

// tildeNumbers has the parameter of Home to F12.
var tildeNumbers = [...]int{1, 4, 2, 3, 5, 6, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24}

func tildeKey(number int) rune {
	if number == 7 || number == 8 { // rxvt
		return Home + rune(number-7)
	}
	for i, n := range tildeNumbers {
		if n == number {
			return Home + rune(i)
		}
	}
	return 0
}
