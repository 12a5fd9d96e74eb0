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

func packStyle(out []byte, s Style) []byte {
	if s == (Style{}) {
		return append(out, markPlain)
	}
	out = append(out, markStyle)
	link := s.Link.String()
	for _, n := range [...]uint32{uint32(s.FG), uint32(s.BG), uint32(s.UnderlineColor), uint32(s.Underline)<<8 | uint32(s.Attrs), uint32(len(link))} {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return append(out, link...)
}

func unpackStyle(packed []byte) (Style, []byte) {
	var fields [5]uint64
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
			out, pen = append(out, tb.styles[id].packed...), id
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
