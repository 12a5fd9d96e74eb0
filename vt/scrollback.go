package vt

// Scrollback is a frozen copy of history and screen, so that new output never
// moves a reader. It is for one goroutine.
type Scrollback struct {
	// Size is the screen's. Its rows are the last Size.Rows.
	Size   Size
	Cursor Cursor

	rows   history
	table  table
	glyphs []glyph
}

// Scrollback copies the screen and at most above rows of history.
func (t *Terminal) Scrollback(above int) *Scrollback {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.settle()
	s := &Scrollback{Size: Size{Cols: t.cols, Rows: t.rows}, rows: t.history.tail(above)}
	s.Cursor = Cursor{X: t.grid.cursor.X, Y: s.rows.len() + t.grid.cursor.Y}
	for _, row := range *t.grid.shown {
		s.rows.pushGlyphs(&t.table, row, t.cols)
	}
	return s
}

// Len is the number of rows.
func (s *Scrollback) Len() int { return s.rows.len() }

// Row returns row i, counted from the oldest.
func (s *Scrollback) Row(i int) Row {
	if s.table.full() {
		s.table.reset(0)
	}
	packed, wrapped := s.rows.row(i)
	s.glyphs = s.table.unpack(s.glyphs[:0], packed)
	return Row{Cells: s.table.resolve(make([]Cell, 0, len(s.glyphs)), s.glyphs), Wrapped: wrapped}
}
