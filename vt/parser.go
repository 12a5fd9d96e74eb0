package vt

import "unicode/utf8"

const (
	maxParams = 32
	maxParam  = 65535
	// maxString bounds an OSC. A copied selection is the longest real one.
	maxString = 1 << 20

	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f
)

type parserState uint8

const (
	inText parserState = iota
	inEscape
	inCSI
	inOSC
	inIgnoredString // DCS, SOS, PM or APC
)

// parser holds whatever a chunk ended in the middle of.
type parser struct {
	state   parserState
	seq     sequence
	osc     []byte
	partial []byte // the start of a UTF-8 character
}

// sequence is an escape or control sequence, less its final byte.
type sequence struct {
	prefix       byte
	intermediate byte
	malformed    bool
	count        int
	params       [maxParams]int32 // -1 where left out
	colons       uint32           // bit i: parameter i follows a colon
}

func (s *sequence) begin() {
	s.prefix, s.intermediate, s.malformed, s.count, s.colons = 0, 0, false, 0, 0
}

// param returns parameter i, or 0 where it was left out.
func (s *sequence) param(i int) int {
	if i >= s.count {
		return 0
	}
	return max(int(s.params[i]), 0)
}

// times reads parameter i as a count: at least 1, at most limit.
func (s *sequence) times(i, limit int) int { return clamp(s.param(i), 1, limit) }

func (s *sequence) afterColon(i int) bool { return i < s.count && s.colons&(1<<i) != 0 }

func (s *sequence) open() {
	if s.count == maxParams {
		s.malformed = true
		return
	}
	s.params[s.count] = -1
	s.count++
}

func (s *sequence) addIntermediate(b byte) {
	s.malformed = s.malformed || s.intermediate != 0
	s.intermediate = b
}

// addParamByte takes a byte in 0x30..0x3f.
func (s *sequence) addParamByte(b byte) {
	switch {
	case s.intermediate != 0:
		s.malformed = true
	case b > ';':
		s.malformed = s.malformed || s.count > 0 || s.prefix != 0
		s.prefix = b
	default:
		if s.count == 0 {
			s.open()
		}
		if b <= '9' {
			last := &s.params[s.count-1]
			*last = min(max(*last, 0)*10+int32(b-'0'), maxParam)
			return
		}
		s.open()
		if b == ':' {
			s.colons |= 1 << (s.count - 1)
		}
	}
}

// parse returns what is left when the turn is over.
func (t *Terminal) parse(p []byte) []byte {
	if len(t.parser.partial) > 0 {
		p = t.finishRune(p)
	}
	for len(p) > 0 && !t.turnOver() {
		switch t.parser.state {
		case inText:
			p = t.parseText(p)
		case inEscape:
			t.parseEscape(p[0])
			p = p[1:]
		case inCSI:
			p = t.parseCSI(p)
		case inOSC, inIgnoredString:
			p = t.parseString(p)
		}
	}
	return p
}

func (t *Terminal) parseText(p []byte) []byte {
	for len(p) > 0 {
		if t.table.full() {
			t.collect()
		}
		switch b := p[0]; {
		case b >= utf8.RuneSelf:
			p = t.printRunes(p)
		case b >= ' ' && b != del:
			n := 1
			for n < len(p) && p[n]-' ' < del-' ' {
				n++
			}
			if t.floodLine(p, n) {
				p = p[n+len("\r\n"):]
				continue
			}
			t.printASCII(p[:n])
			p = p[n:]
		case b == esc:
			t.parser.seq.begin()
			if len(p) < 2 || p[1] != '[' {
				t.parser.state = inEscape
				return p[1:]
			}
			t.parser.state = inCSI
			if p = t.parseCSI(p[2:]); t.parser.state != inText || t.turnOver() {
				return p
			}
		default:
			t.control(b)
			p = p[1:]
		}
	}
	return p
}

// printRunes prints up to the next ASCII byte, and drops what is not UTF-8.
func (t *Terminal) printRunes(p []byte) []byte {
	for len(p) > 0 && p[0] >= utf8.RuneSelf && !t.table.full() {
		r, n := utf8.DecodeRune(p)
		if n > 1 {
			t.printRune(r)
		} else if !utf8.FullRune(p) {
			t.parser.partial = append(t.parser.partial, p...)
			return nil
		}
		p = p[n:]
	}
	return p
}

func (t *Terminal) finishRune(p []byte) []byte {
	partial := t.parser.partial
	for len(p) > 0 && !utf8.RuneStart(p[0]) && !utf8.FullRune(partial) {
		partial, p = append(partial, p[0]), p[1:]
	}
	if len(p) == 0 && !utf8.FullRune(partial) {
		t.parser.partial = partial
		return nil
	}
	if r, n := utf8.DecodeRune(partial); n > 1 {
		t.printRune(r)
	}
	t.parser.partial = partial[:0]
	return p
}

// interrupt handles a C0 control inside a sequence.
func (t *Terminal) interrupt(b byte) {
	switch b {
	case esc:
		t.parser.seq.begin()
		t.parser.state = inEscape
	case can, sub:
		t.parser.state = inText
	default:
		t.control(b)
	}
}

func (t *Terminal) parseEscape(b byte) {
	p := &t.parser
	switch {
	case b < ' ':
		t.interrupt(b)
	case b < '0':
		p.seq.addIntermediate(b)
	case b >= del:
	case p.seq.intermediate == 0 && b == '[':
		p.state = inCSI
	case p.seq.intermediate == 0 && b == ']':
		p.state, p.osc = inOSC, p.osc[:0]
	case p.seq.intermediate == 0 && (b == 'P' || b == 'X' || b == '^' || b == '_'):
		p.state = inIgnoredString
	default:
		p.state = inText
		if !p.seq.malformed {
			t.escape(p.seq.intermediate, b)
		}
	}
}

func (t *Terminal) parseCSI(p []byte) []byte {
	seq := &t.parser.seq
	for i, b := range p {
		switch {
		case b-'0' <= '?'-'0':
			seq.addParamByte(b)
		case b-'@' < del-'@':
			t.parser.state = inText
			if !seq.malformed {
				t.csi(seq, b)
			}
			return p[i+1:]
		case b < ' ':
			if t.interrupt(b); t.parser.state != inCSI {
				return p[i+1:]
			}
		case b < '0':
			seq.addIntermediate(b)
		}
	}
	return nil
}

// parseString reads on to a string's end. Any ESC ends it; byte 0x9C does not,
// since that also occurs inside UTF-8, as in Claude Code's title.
func (t *Terminal) parseString(p []byte) []byte {
	s := &t.parser
	for i, b := range p {
		switch {
		case b >= ' ':
			if s.state == inOSC && len(s.osc) <= maxString {
				s.osc = append(s.osc, b)
			}
		case b == esc, b == bel && s.state == inOSC:
			if s.state == inOSC && len(s.osc) <= maxString {
				t.osc(string(s.osc), b == bel)
			}
			if cap(s.osc) > maxLink {
				s.osc = nil
			}
			if s.state = inText; b == esc {
				t.interrupt(b)
			}
			return p[i+1:]
		case b == can, b == sub:
			s.state = inText
			return p[i+1:]
		}
	}
	return nil
}
