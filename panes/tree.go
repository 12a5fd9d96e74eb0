package panes

import (
	"math"
	"slices"

	"ggboss/agents"
)

// Node is a pane, or an area that is split in two. Views share nodes, so none is ever changed. Nil is the empty tree.
type Node struct {
	Pane agents.Name `json:"pane,omitempty"`
	// Stacked puts First above Second. Otherwise it is to the left.
	Stacked bool `json:"stacked,omitempty"`
	// Share is First's part of the area, from 0 to 1.
	Share  float64 `json:"share,omitempty"`
	First  *Node   `json:"first,omitempty"`
	Second *Node   `json:"second,omitempty"`
}

// Path leads from a tree's root to a node.
type Path string

const toFirst, toSecond Path = "1", "2"

func leaf(name agents.Name) *Node { return &Node{Pane: name} }

// join splits an area between two trees. If one is empty, the other has all of it.
func join(first, second *Node, stacked bool, share float64) *Node {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	return &Node{Stacked: stacked, Share: share, First: first, Second: second}
}

// evenly gives each of some trees the same part.
func evenly(nodes []*Node, stacked bool) *Node {
	if len(nodes) == 0 {
		return nil
	}
	return join(nodes[0], evenly(nodes[1:], stacked), stacked, 1/float64(len(nodes)))
}

func (n *Node) isSplit() bool { return n != nil && n.Pane == "" }

// Names lists the panes, from the left and the top.
func (n *Node) Names() []agents.Name {
	switch {
	case n == nil:
		return nil
	case n.isSplit():
		return append(n.First.Names(), n.Second.Names()...)
	}
	return []agents.Name{n.Pane}
}

// Has reports whether a pane is in the tree.
func (n *Node) Has(name agents.Name) bool { return slices.Contains(n.Names(), name) }

// rebuilt puts in each pane's place what change makes of it. Where that is nil, the neighbour gets the room.
func (n *Node) rebuilt(change func(pane *Node) *Node) *Node {
	switch {
	case n == nil:
		return nil
	case n.isSplit():
		return join(n.First.rebuilt(change), n.Second.rebuilt(change), n.Stacked, n.Share)
	}
	return change(n)
}

func (n *Node) replacing(name agents.Name, with *Node) *Node {
	return n.rebuilt(func(pane *Node) *Node {
		if pane.Pane == name {
			return with
		}
		return pane
	})
}

func (n *Node) withShare(path Path, share float64) *Node {
	if !n.isSplit() {
		return n
	}
	changed := *n
	switch {
	case path == "":
		changed.Share = share
	case path[:1] == toFirst:
		changed.First = n.First.withShare(path[1:], share)
	default:
		changed.Second = n.Second.withShare(path[1:], share)
	}
	return &changed
}

// Border is where a split can be taken hold of: a divider, or the headers under a stacked pane.
type Border struct {
	Rect
	Path    Path
	Stacked bool
	// Whole is the area that it splits.
	Whole Rect
}

// room is how many cells there are to share out. A divider takes one.
func (b Border) room() int {
	if b.Stacked {
		return b.Whole.H
	}
	return max(b.Whole.W-1, 0)
}

// tiling is a tree laid over an area.
type tiling struct {
	panes   []Pane
	borders []Border
}

func (n *Node) tile(area Rect) (t tiling) {
	t.add(n, "", area)
	return t
}

func (t *tiling) add(n *Node, path Path, area Rect) {
	if n == nil {
		return
	}
	if !n.isSplit() {
		header, body := area.SplitTop(1)
		t.panes = append(t.panes, Pane{Name: n.Pane, Header: header, Body: body})
		return
	}
	border := Border{Path: path, Stacked: n.Stacked, Whole: area}
	cells := int(math.Round(n.Share * float64(border.room())))
	var first, second Rect
	if n.Stacked {
		first, second = area.SplitTop(cells)
		border.Rect, _ = second.SplitTop(1)
	} else {
		first, second = area.SplitLeft(cells)
		border.Rect, second = second.SplitLeft(1)
	}
	t.borders = append(t.borders, border)
	t.add(n.First, path+toFirst, first)
	t.add(n.Second, path+toSecond, second)
}
