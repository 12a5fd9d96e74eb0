package vt

import (
	"slices"
	"sort"
)

const (
	blockBytes = 16 << 10
	// maxHistoryBytes bounds rows that are huge, as when each cell has its own link.
	maxHistoryBytes = 32 << 20
	wrappedFlag     = 1 << 31
)

// history holds the rows above the screen, packed into blocks: a plain row
// costs its text and four bytes, and a flood allocates nothing.
type history struct {
	blocks     []*block
	first, end int // the numbers of the oldest row, and of the next to come
	bytes      int
	spare      *block
	scratch    []byte
}

type block struct {
	first int
	data  []byte
	ends  []uint32 // where each row ends in data, with wrappedFlag
}

func (b *block) row(i int) (packed []byte, wrapped bool) {
	var start uint32
	if i > 0 {
		start = b.ends[i-1] &^ wrappedFlag
	}
	return b.data[start : b.ends[i]&^wrappedFlag], b.ends[i]&wrappedFlag != 0
}

func (h *history) len() int { return h.end - h.first }

// row returns row i, counted from the oldest.
func (h *history) row(i int) (packed []byte, wrapped bool) {
	n := h.first + i
	b := h.blocks[sort.Search(len(h.blocks), func(j int) bool { return h.blocks[j].first > n })-1]
	return b.row(n - b.first)
}

func (h *history) push(packed []byte, wrapped bool) {
	var b *block
	if len(h.blocks) > 0 {
		b = h.blocks[len(h.blocks)-1]
	}
	if b == nil || len(b.data)+len(packed) > blockBytes || len(b.ends) == blockBytes/4 {
		if b, h.spare = h.spare, nil; b == nil {
			b = &block{data: make([]byte, 0, blockBytes)}
		}
		b.first, b.data, b.ends = h.end, b.data[:0], b.ends[:0]
		h.blocks = append(h.blocks, b)
	}
	b.data = append(b.data, packed...)
	end := uint32(len(b.data))
	if wrapped {
		end |= wrappedFlag
	}
	b.ends = append(b.ends, end)
	h.bytes += len(packed)
	h.end++
}

// pop removes the newest row. Its bytes are good until the next push.
func (h *history) pop() (packed []byte, wrapped bool) {
	last := len(h.blocks) - 1
	b := h.blocks[last]
	packed, wrapped = b.row(len(b.ends) - 1)
	b.data, b.ends = b.data[:len(b.data)-len(packed)], b.ends[:len(b.ends)-1]
	if len(b.ends) == 0 {
		h.blocks, h.spare = h.blocks[:last], b
	}
	h.bytes -= len(packed)
	h.end--
	return packed, wrapped
}

// trim drops the oldest rows until at most keep are left.
func (h *history) trim(keep int) {
	h.first = max(h.first, h.end-keep)
	for len(h.blocks) > 0 {
		b := h.blocks[0]
		after := b.first + len(b.ends)
		if after > h.first && h.bytes <= maxHistoryBytes {
			return
		}
		h.first, h.bytes = max(h.first, after), h.bytes-len(b.data)
		h.blocks, h.spare = slices.Delete(h.blocks, 0, 1), b
	}
}

// tail returns an independent copy of the newest n rows.
func (h *history) tail(n int) history {
	c := history{first: max(h.first, h.end-n), end: h.end}
	for _, b := range h.blocks {
		if b.first+len(b.ends) > c.first {
			c.blocks = append(c.blocks, &block{b.first, slices.Clone(b.data), slices.Clone(b.ends)})
			c.bytes += len(b.data)
		}
	}
	return c
}

// keep pushes a screen row, of which only the first reach cells can be in use.
func (t *Terminal) keep(row []glyph, reach int) { t.history.pushGlyphs(&t.table, row, reach) }

func (h *history) pushGlyphs(tb *table, row []glyph, reach int) {
	wrapped := softWrapped(row)
	if !wrapped {
		row = row[:usedWidth(row[:reach])]
	}
	h.scratch = tb.pack(h.scratch[:0], row)
	h.push(h.scratch, wrapped)
}

func usedWidth(row []glyph) int {
	n := len(row)
	for n > 0 && isBlank(row[n-1]) {
		n--
	}
	return n
}

// pullBack moves the newest row of history onto a screen row.
func (t *Terminal) pullBack(row []glyph) {
	var used []glyph
	wrapped := false
	if t.history.len() > 0 {
		var packed []byte
		packed, wrapped = t.history.pop()
		used = t.table.unpack(row[:0:len(row)], packed)
	}
	fill(row[len(used):], 0)
	if wrapped {
		markSoftWrapped(row)
	}
}

func fill(cells []glyph, id styleID) {
	blank := newGlyph(' ', id)
	for x := range cells {
		cells[x] = blank
	}
}
