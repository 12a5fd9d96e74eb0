package panes

import "ggboss/vt"

// Rect is an area of the screen.
type Rect struct{ X, Y, W, H int }

// Contains reports whether a cell is inside.
func (r Rect) Contains(x, y int) bool { return x >= r.X && x < r.X+r.W && y >= r.Y && y < r.Y+r.H }

// Size is the area's extent.
func (r Rect) Size() vt.Size { return vt.Size{Cols: r.W, Rows: r.H} }

// SplitTop cuts off the first n rows, or as many as there are.
func (r Rect) SplitTop(n int) (top, rest Rect) {
	n = max(min(n, r.H), 0)
	return Rect{r.X, r.Y, r.W, n}, Rect{r.X, r.Y + n, r.W, r.H - n}
}

// SplitBottom cuts off the last n rows, or as many as there are.
func (r Rect) SplitBottom(n int) (rest, bottom Rect) { return r.SplitTop(r.H - n) }

// SplitLeft cuts off the first n columns, or as many as there are.
func (r Rect) SplitLeft(n int) (left, rest Rect) {
	n = max(min(n, r.W), 0)
	return Rect{r.X, r.Y, n, r.H}, Rect{r.X + n, r.Y, r.W - n, r.H}
}

// Holds reports whether the area is at least of a size.
func (r Rect) Holds(size vt.Size) bool { return r.W >= size.Cols && r.H >= size.Rows }
