package vt

import (
	"fmt"
	"strconv"
	"strings"
)

// Palette is the colours of the user's terminal, each as 0xRRGGBB.
type Palette struct {
	Foreground, Background uint32
	ANSI                   [16]uint32
}

// PaletteQuery asks a terminal for all that Learn reads.
const PaletteQuery = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\" +
	"\x1b]4;0;?;1;?;2;?;3;?;4;?;5;?;6;?;7;?;8;?;9;?;10;?;11;?;12;?;13;?;14;?;15;?\x1b\\"

// DefaultPalette is xterm's, light on dark. It stands until a terminal reports
// its own.
func DefaultPalette() Palette {
	return Palette{Foreground: 0xe5e5e5, ANSI: [16]uint32{
		0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
		0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
	}}
}

// Learn takes the body of a terminal's OSC reply, such as
// "11;rgb:ffff/ffff/ffff". Any other text changes nothing.
func (p *Palette) Learn(reply string) {
	fields := strings.Split(reply, ";")
	hex, ok := parseXColor(fields[len(fields)-1])
	switch {
	case !ok:
	case fields[0] == "10":
		p.Foreground = hex
	case fields[0] == "11":
		p.Background = hex
	case fields[0] == "4" && len(fields) == 3:
		if n, err := strconv.ParseUint(fields[1], 10, 4); err == nil {
			p.ANSI[n] = hex
		}
	}
}

func parseXColor(spec string) (hex uint32, ok bool) {
	kind, values, _ := strings.Cut(spec, ":")
	parts := strings.Split(values, "/")
	if kind != "rgb" && kind != "rgba" || len(parts) < 3 {
		return 0, false
	}
	for _, part := range parts[:3] {
		v, err := strconv.ParseUint(part, 16, 16)
		if err != nil || len(part) > 4 {
			return 0, false
		}
		full := uint64(1)<<(4*len(part)) - 1
		hex = hex<<8 | uint32((v*255+full/2)/full)
	}
	return hex, true
}

func formatXColor(hex uint32) string {
	r, g, b := channels(hex)
	return fmt.Sprintf("rgb:%04x/%04x/%04x", r*0x101, g*0x101, b*0x101)
}

// IsDark reports whether the background is.
func (p *Palette) IsDark() bool {
	r, g, b := channels(p.Background)
	return 299*r+587*g+114*b < 128_000
}

func (p *Palette) hex(c Color) uint32 {
	n, indexed := c.Index()
	switch {
	case !indexed:
		hex, _ := c.Hex()
		return hex
	case n < 16:
		return p.ANSI[n]
	case n >= 232:
		return (8 + 10*uint32(n-232)) * 0x010101
	}
	levels := [6]uint32{0, 95, 135, 175, 215, 255}
	n -= 16
	return levels[n/36]<<16 | levels[n/6%6]<<8 | levels[n%6]
}
