package vt

import "unique"

// Color is the terminal's default (zero), a palette index or an RGB value.
type Color uint32

const (
	indexedColor Color = 1 << 24
	rgbColor     Color = 2 << 24
)

// Indexed returns entry n of the 256-colour palette.
func Indexed(n uint8) Color { return indexedColor | Color(n) }

// RGB returns the colour 0xRRGGBB.
func RGB(hex uint32) Color { return rgbColor | Color(hex&0xffffff) }

// Index returns a palette colour's entry.
func (c Color) Index() (n uint8, ok bool) { return uint8(c), c&indexedColor != 0 }

// Hex returns an RGB colour as 0xRRGGBB.
func (c Color) Hex() (hex uint32, ok bool) { return uint32(c & 0xffffff), c&rgbColor != 0 }

// Attrs is a set of text attributes.
type Attrs uint16

// The attributes.
const (
	Bold Attrs = 1 << iota
	Dim
	Italic
	Blink
	Reverse
	Hidden
	Strike
	Overline
)

// Underline is an underline's shape, numbered as in SGR 4:n.
type Underline uint16

// The underline shapes.
const (
	NoUnderline Underline = iota
	SingleUnderline
	DoubleUnderline
	CurlyUnderline
	DottedUnderline
	DashedUnderline
)

// Interned is a string that compares as one word. The zero value is "".
type Interned struct{ handle unique.Handle[string] }

// Intern returns the canonical form of s.
func Intern(s string) Interned {
	if s == "" {
		return Interned{}
	}
	return Interned{unique.Make(s)}
}

func (i Interned) String() string {
	if i == (Interned{}) {
		return ""
	}
	return i.handle.Value()
}

// Style is how a cell looks. The zero value is plain text.
type Style struct {
	FG, BG, UnderlineColor Color
	Attrs                  Attrs
	Underline              Underline
	// Link is the body of an OSC 8, "PARAMS;URI", in printable ASCII.
	Link Interned
}

// With returns the style with more attributes.
func (s Style) With(attrs Attrs) Style {
	s.Attrs |= attrs
	return s
}

// attrCodes has the SGR that sets each attribute, in the order of their bits.
var attrCodes = [...]int{1, 2, 3, 5, 7, 8, 9, 53}

func (s *Style) applySGR(seq *sequence) {
	for i := 0; i < max(seq.count, 1); i++ {
		switch code := seq.param(i); code {
		case 0:
			*s = Style{Link: s.Link}
		case 4:
			s.Underline = SingleUnderline
			if shape := Underline(seq.param(i + 1)); seq.afterColon(i+1) && shape <= DashedUnderline {
				s.Underline = shape
			}
		case 38:
			i = extendedColor(seq, i, &s.FG)
		case 48:
			i = extendedColor(seq, i, &s.BG)
		case 58:
			i = extendedColor(seq, i, &s.UnderlineColor)
		default:
			s.applySimpleSGR(code)
		}
		for seq.afterColon(i + 1) {
			i++
		}
	}
}

func (s *Style) applySimpleSGR(code int) {
	switch {
	case code >= 30 && code <= 37:
		s.FG = Indexed(uint8(code - 30))
	case code >= 40 && code <= 47:
		s.BG = Indexed(uint8(code - 40))
	case code >= 90 && code <= 97:
		s.FG = Indexed(uint8(code - 90 + 8))
	case code >= 100 && code <= 107:
		s.BG = Indexed(uint8(code - 100 + 8))
	case code == 39:
		s.FG = 0
	case code == 49:
		s.BG = 0
	case code == 59:
		s.UnderlineColor = 0
	case code == 6:
		s.Attrs |= Blink
	case code == 21:
		s.Underline = DoubleUnderline
	case code == 22:
		s.Attrs &^= Bold | Dim
	case code == 24:
		s.Underline = NoUnderline
	case code == 55:
		s.Attrs &^= Overline
	default:
		for bit, set := range attrCodes {
			if code == set {
				s.Attrs |= 1 << bit
			} else if code == set+20 && code < 30 {
				s.Attrs &^= 1 << bit
			}
		}
	}
}

// extendedColor reads the colour that parameter i introduces, and returns the
// index of its last parameter.
func extendedColor(seq *sequence, i int, color *Color) int {
	switch seq.param(i + 1) {
	case 5:
		if n := seq.param(i + 2); i+2 < seq.count && n <= 255 {
			*color = Indexed(uint8(n))
		}
		return i + 2
	case 2:
		if seq.afterColon(i+1) && seq.afterColon(i+5) {
			i++ // the colon form may name a colour space first
		}
		if r, g, b := seq.param(i+2), seq.param(i+3), seq.param(i+4); i+4 < seq.count && r|g|b <= 255 {
			*color = RGB(uint32(r<<16 | g<<8 | b))
		}
		return i + 4
	}
	return i + 1
}
