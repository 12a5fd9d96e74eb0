package panes

import (
	"errors"
	"slices"

	"ggboss/agents"
)

// ErrNoRoom is for a split that would leave a pane too small to use.
var ErrNoRoom = errors.New("there is no room for another pane here; make this one larger, or give it a tab of its own")

// Arrangement is the user's tabs while they are being changed. The tab that is shown becomes one of them.
type Arrangement struct {
	planner *planner
	tabs    []Tab
	current int
}

// Edit starts a change of the layout as it is shown.
func (l Layout) Edit() (*Arrangement, error) {
	if len(l.Tabs) == 0 {
		return nil, errors.New("there is no pane to arrange")
	}
	if l.planner.view.Stage {
		return nil, errors.New("the stage shows one agent at a time; leave it to arrange the panes")
	}
	a := &Arrangement{planner: l.planner, tabs: slices.Clone(l.Tabs), current: l.Current}
	a.tabs[a.current].isUsers = true
	return a, nil
}

// Apply returns a view that has the arrangement.
func (a *Arrangement) Apply(view View) View {
	view.Tabs, view.Known = nil, nil
	for _, tab := range a.tabs {
		if tab.isUsers && tab.Root != nil {
			tab.isUsers = false // as it is after it has been stored
			view.Tabs = append(view.Tabs, tab)
		}
	}
	for _, m := range a.planner.team.Members {
		view.Known = append(view.Known, m.Name)
	}
	return view
}

// Remove takes a pane off every tab.
func (a *Arrangement) Remove(name agents.Name) {
	for i := range a.tabs {
		a.tabs[i].Root = a.tabs[i].Root.replacing(name, nil)
	}
}

// Put moves a pane beside or below one of this tab, which gives it half of its room.
func (a *Arrangement) Put(name, host agents.Name, below bool) error {
	if name == host || !a.tabs[a.current].Root.Has(host) {
		return errors.New("pick another pane")
	}
	a.Remove(name)
	tab := &a.tabs[a.current]
	if root := tab.Root; !below && a.planner.listIsAboveChat(root) && root.First.Pane == host { // its column is too narrow to share
		const third = 1.0 / 3
		tab.Root = join(root.First, join(leaf(name), root.Second, false, third), false, root.Share)
	} else {
		tab.Root = root.replacing(host, join(leaf(host), leaf(name), below, half))
	}
	if !a.planner.fits(tab.Root) {
		return ErrNoRoom
	}
	return nil
}

// Swap has two panes of this tab change places.
func (a *Arrangement) Swap(one, other agents.Name) {
	tab := &a.tabs[a.current]
	if !tab.Root.Has(one) || !tab.Root.Has(other) {
		return
	}
	tab.Root = tab.Root.rebuilt(func(pane *Node) *Node {
		switch pane.Pane {
		case one:
			return leaf(other)
		case other:
			return leaf(one)
		}
		return pane
	})
}

// BreakOut gives a pane a tab of its own. Those that stay with it go along.
func (a *Arrangement) BreakOut(name agents.Name) {
	var companions []*Node
	for _, m := range a.planner.team.Members {
		if m.Beside == name && m.Role == InGrid {
			companions = append(companions, leaf(m.Name))
			a.Remove(m.Name)
		}
	}
	a.Remove(name)
	root := join(leaf(name), evenly(companions, true), false, half)
	a.tabs = append(a.tabs, Tab{Root: root, Crew: a.planner.team.Member(name).Crew, Closed: true, isUsers: true})
}

// Rename names this tab.
func (a *Arrangement) Rename(name string) { a.tabs[a.current].Name = name }

// MoveBorder takes a border towards a column or a row, as far as every pane stays of use.
func (a *Arrangement) MoveBorder(path Path, x, y int) {
	tab := &a.tabs[a.current]
	borders := a.planner.tile(tab.Root).borders
	at := slices.IndexFunc(borders, func(b Border) bool { return b.Path == path })
	if at < 0 {
		return
	}
	border := borders[at]
	from, to := border.X-border.Whole.X, x-border.Whole.X
	if border.Stacked {
		from, to = border.Y-border.Whole.Y, y-border.Whole.Y
	}
	step := max(min(from-to, 1), -1)
	for ; to != from; to += step {
		if moved := tab.Root.withShare(path, float64(to)/float64(max(border.room(), 1))); a.planner.fits(moved) {
			tab.Root = moved
			return
		}
	}
}

// Resize moves a pane's right or lower border, as tmux does. At the screen's edge it moves the opposite one.
func (a *Arrangement) Resize(name agents.Name, way Direction, cells int) {
	tiled := a.planner.tile(a.tabs[a.current].Root)
	at := slices.IndexFunc(tiled.panes, func(p Pane) bool { return p.Name == name })
	if at < 0 {
		return
	}
	pane, stacked := tiled.panes[at].whole(), way.Y != 0
	edges := [][2]int{{pane.X + pane.W, pane.Y}, {pane.X - 1, pane.Y}}
	if stacked {
		edges = [][2]int{{pane.X, pane.Y + pane.H}, {pane.X, pane.Y}}
	}
	for _, edge := range edges {
		for _, border := range tiled.borders {
			if border.Stacked == stacked && border.Contains(edge[0], edge[1]) {
				a.MoveBorder(border.Path, border.X+way.X*cells, border.Y+way.Y*cells)
				return
			}
		}
	}
}
