package vt

import (
	"math"
	"slices"
)

// maxLineCells is how much of one logical line is rewrapped at a time.
const maxLineCells = 1 << 18

// rewrap rebuilds history at a new width, and moves the points with their text.
// A point whose text no longer fits in history ends up at or above its top.
func (t *Terminal) rewrap(size Size, points ...*point) {
	cols, old, y := size.Cols, t.history, 0
	if cols < t.cols {
		y = old.firstSurvivor(cols, t.options.History+size.Rows)
	}
	t.history = history{}
	was := make([]point, len(points))
	for i, p := range points {
		was[i], *p = *p, point{}
	}
	var line []glyph
	var scratch table // history's styles must not pile up in the screen's table
	for y < old.len() {
		packed, wrapped := old.row(y)
		if !wrapped && len(packed) <= cols && !slices.ContainsFunc(was, func(p point) bool { return p.y == y }) {
			t.history.push(packed, false)
			y++
			continue
		}
		if scratch.full() {
			scratch.reset(0)
		}
		offsets := map[*point]int{}
		for line, wrapped = line[:0], true; wrapped && y < old.len() && len(line) < maxLineCells; y++ {
			for i, p := range was {
				if p.y == y {
					offsets[points[i]] = len(line) + p.x
				}
			}
			packed, wrapped = old.row(y)
			line = scratch.unpack(line, packed)
			for wrapped && len(line) > 0 && line[len(line)-1].Char == pad {
				line = line[:len(line)-1]
			}
		}
		goesOn := wrapped && y < old.len()
		if !goesOn {
			line = line[:usedWidth(line)]
		}
		t.history.pushLine(&scratch, line, cols, offsets, goesOn)
	}
	for _, p := range points {
		p.y -= t.history.first
	}
}

// firstSurvivor returns a row such that those before it cannot be among the
// newest keep at a narrower width. Without it, a full history squeezed into one
// column would make millions of rows only to drop them.
func (h *history) firstSurvivor(cols, keep int) int {
	rows, cells := 0, 0 // in the lines below this one, and in this one so far
	for y := h.len() - 1; y > 0; y-- {
		packed, wrapped := h.row(y)
		if !wrapped {
			rows, cells = rows+(cells+cols-1)/cols, 0
		}
		if wrapped || len(packed) > cols {
			width, trailing := leastWidth(packed)
			if cells == 0 {
				width -= trailing
			}
			cells += width
		}
		// A line is cut short only if it is too long to rewrap in one go, since
		// its start decides where its rows break.
		_, midLine := h.row(y - 1)
		if rows+cells/cols > keep && (!midLine || cells > maxLineCells) {
			return y
		}
	}
	return 0
}

// pushLine cuts a logical line into rows, and sets each point from its offset
// to a column and a row's number. If the line goes on, its last row is padded.
func (h *history) pushLine(tb *table, line []glyph, cols int, offsets map[*point]int, goesOn bool) {
	for _, offset := range offsets {
		for len(line) < offset { // the space after a prompt
			line = append(line, newGlyph(' ', 0))
		}
	}
	for start := 0; ; {
		end := min(start+cols, len(line))
		cutsPair := end < len(line) && line[end].Char == spacer
		if cutsPair && cols == 1 {
			line[start].Char, line[end].Char = ' ', ' '
		} else if cutsPair {
			end--
		}
		last := end == len(line)
		for p, offset := range offsets {
			if offset >= start && (offset < end || last) {
				*p = point{offset - start, h.end}
			}
		}
		wrapped := !last || goesOn
		h.scratch = tb.pack(h.scratch[:0], line[start:end])
		for x := end - start; wrapped && x < cols; x++ {
			h.scratch = append(h.scratch, markPlain, markPad)
		}
		h.push(h.scratch, wrapped)
		if h.trim(math.MaxInt32); last { // by bytes alone
			return
		}
		start = end
	}
}
