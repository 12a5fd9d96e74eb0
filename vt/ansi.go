package vt

import "strconv"

// Depth is how many colours an outer terminal is sent.
type Depth uint8

// The colour depths.
const (
	TrueColor Depth = iota
	Colors256
	Colors16
	NoColor
)

// Reduce returns the nearest colour that depth has.
func (c Color) Reduce(depth Depth) Color {
	index, indexed := c.Index()
	switch {
	case c == 0 || depth == TrueColor:
		return c
	case depth == NoColor:
		return 0
	case indexed && (depth == Colors256 || index < 16):
		return c
	}
	palette := DefaultPalette()
	hex := palette.hex(c)
	candidates := []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	if depth == Colors256 {
		r, g, b := channels(hex)
		step := func(v int) int { return clamp((v-35)/40, min(v/48, 1), 5) }
		cube, grey := 16+36*step(r)+6*step(g)+step(b), 232+clamp(((r+g+b)/3-3)/10, 0, 23)
		candidates = []uint8{uint8(cube), uint8(grey)}
	}
	best, least := candidates[0], 1<<30
	for _, n := range candidates {
		if d := distance(hex, palette.hex(Indexed(n))); d < least {
			best, least = n, d
		}
	}
	return Indexed(best)
}

func channels(hex uint32) (r, g, b int) {
	return int(hex >> 16 & 0xff), int(hex >> 8 & 0xff), int(hex & 0xff)
}

func distance(x, y uint32) int {
	r1, g1, b1 := channels(x)
	r2, g2, b2 := channels(y)
	return (r1-r2)*(r1-r2) + (g1-g2)*(g1-g2) + (b1-b2)*(b1-b2)
}

// AppendStyle appends the sequences that turn a terminal's pen from one style
// to another.
func AppendStyle(out []byte, from, to Style, depth Depth) []byte {
	if from.Link != to.Link {
		link := to.Link.String()
		if link == "" {
			link = ";"
		}
		out = append(append(append(out, "\x1b]8;"...), link...), "\x1b\\"...)
		from.Link = to.Link
	}
	if from == to {
		return out
	}
	out = append(out, "\x1b["...)
	if from.Attrs&^to.Attrs != 0 || from.Underline != to.Underline || to == (Style{Link: to.Link}) {
		out, from = append(out, "0;"...), Style{}
	}
	for bit, code := range attrCodes {
		if (to.Attrs&^from.Attrs)&(1<<bit) != 0 {
			out = appendParam(out, code)
		}
	}
	if to.Underline != from.Underline {
		// A plain underline goes first, for terminals that have no shapes.
		if out = append(out, "4;"...); to.Underline != SingleUnderline {
			out = appendParam(append(out[:len(out)-1], "m\x1b[4:"...), int(to.Underline))
		}
	}
	if to.FG != from.FG {
		out = appendColor(out, 30, to.FG.Reduce(depth))
	}
	if to.BG != from.BG {
		out = appendColor(out, 40, to.BG.Reduce(depth))
	}
	if to.UnderlineColor != from.UnderlineColor {
		out = appendUnderlineColor(out, to.UnderlineColor.Reduce(depth))
	}
	out[len(out)-1] = 'm'
	return out
}

func appendParam(out []byte, n int) []byte { return append(strconv.AppendInt(out, int64(n), 10), ';') }

func appendColor(out []byte, base int, c Color) []byte {
	if hex, ok := c.Hex(); ok {
		r, g, b := channels(hex)
		return appendParam(appendParam(appendParam(append(appendParam(out, base+8), "2;"...), r), g), b)
	}
	switch n, ok := c.Index(); {
	case !ok:
		return appendParam(out, base+9)
	case n < 8:
		return appendParam(out, base+int(n))
	case n < 16:
		return appendParam(out, base+60+int(n)-8)
	default:
		return appendParam(append(appendParam(out, base+8), "5;"...), int(n))
	}
}

// appendUnderlineColor uses colons, in a sequence of its own: a terminal that
// lacks SGR 58 would read semicolon arguments as attributes.
func appendUnderlineColor(out []byte, c Color) []byte {
	if out[len(out)-1] == ';' {
		out = append(out[:len(out)-1], "m\x1b["...)
	}
	if hex, ok := c.Hex(); ok {
		r, g, b := channels(hex)
		return appendParam(append(out, "58:2::"+strconv.Itoa(r)+":"+strconv.Itoa(g)+":"...), b)
	}
	if n, ok := c.Index(); ok {
		return appendParam(append(out, "58:5:"...), int(n))
	}
	return appendParam(out, 59)
}
