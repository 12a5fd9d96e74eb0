package vt

import (
	"encoding/binary"
	"unicode/utf8"
)

// A packed row is UTF-8 text with these marks, which no cell can hold.
const (
	markPlain   = 1 // back to the plain style
	markStyle   = 2 // then a style, as uvarints, and its link
	markCluster = 3 // then a width, a length and that many bytes
	markPad     = 4
)

// maxLinkedRow is the packed length from which a row's text loses its links.
// Each change of style spells the link out again.
const maxLinkedRow = 16 << 10

const styleFields = 5

func packStyle(out []byte, s Style) []byte {
	if s == (Style{}) {
		return append(out, markPlain)
	}
	out = append(out, markStyle)
	link := s.Link.String()
	for _, n := range [styleFields]uint32{uint32(s.FG), uint32(s.BG), uint32(s.UnderlineColor), uint32(s.Underline)<<8 | uint32(s.Attrs), uint32(len(link))} {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return append(out, link...)
}

func unpackStyle(packed []byte) (Style, []byte) {
	var fields [styleFields]uint64
	for i := range fields {
		value, n := binary.Uvarint(packed)
		fields[i], packed = value, packed[n:]
	}
	return Style{
		FG: Color(fields[0]), BG: Color(fields[1]), UnderlineColor: Color(fields[2]),
		Attrs: Attrs(fields[3] & 0xff), Underline: Underline(fields[3] >> 8),
		Link: Intern(string(packed[:fields[4]])),
	}, packed[fields[4]:]
}

func (tb *table) pack(out []byte, row []glyph) []byte {
	var pen styleID
	for x, g := range row {
		if id := styleOf(g); id != pen && g.Char != spacer {
			if pen = id; len(out) < maxLinkedRow {
				out = append(out, tb.styles[id].packed...)
			} else {
				style := tb.styles[id].Style
				style.Link = Interned{}
				out = packStyle(out, style)
			}
		}
		switch {
		case uint32(g.Char) < utf8.RuneSelf:
			out = append(out, byte(g.Char))
		case g.Char > 0:
			out = utf8.AppendRune(out, g.Char)
		case g.Char == pad:
			out = append(out, markPad)
		case g.Char <= firstCluster:
			text := tb.clusterText(g.Char).String()
			out = append(append(out, markCluster, byte(widthAt(row, x)), byte(len(text))), text...)
		}
	}
	return out
}

func widthAt(row []glyph, x int) int {
	if x+1 < len(row) && row[x+1].Char == spacer {
		return 2
	}
	return 1
}

// leastWidth is a quick lower bound on the cells that a packed row's text takes,
// and how many of them are blanks at its end.
func leastWidth(packed []byte) (cells, trailing int) {
	for len(packed) > 0 {
		b, size := packed[0], 1
		switch {
		case b == markStyle:
			var field uint64
			for range styleFields {
				var n int
				field, n = binary.Uvarint(packed[size:])
				size += n
			}
			size += int(field) // the last is the link's length
		case b == markCluster:
			size, cells, trailing = 3+int(packed[2]), cells+1, 0
		case b == ' ':
			cells, trailing = cells+1, trailing+1
		case b > ' ' && utf8.RuneStart(b):
			cells, trailing = cells+1, 0
		}
		packed = packed[size:]
	}
	return cells, trailing
}

// unpack appends a packed row's glyphs.
func (tb *table) unpack(row []glyph, packed []byte) []glyph {
	var pen styleID
	for len(packed) > 0 {
		char, width, size := pad, 1, 1
		switch packed[0] {
		case markPlain:
			pen, packed = 0, packed[1:]
			continue
		case markStyle:
			var style Style
			style, packed = unpackStyle(packed[1:])
			pen = tb.style(style)
			continue
		case markCluster:
			width, size = int(packed[1]), 3+int(packed[2])
			char = tb.cluster(Intern(string(packed[3:size])))
		case markPad:
		default:
			char, size = utf8.DecodeRune(packed)
			width = runeWidth(char)
		}
		if row = append(row, newGlyph(char, pen)); width == 2 {
			row = append(row, newGlyph(spacer, pen))
		}
		packed = packed[size:]
	}
	return row
}
