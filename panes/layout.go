// Package panes arranges the workspace, as pure rectangles. A tab is a tree of panes. The user
// arranges some tabs, and whatever is on none of those arranges itself.
package panes

import (
	"cmp"
	"slices"

	"ggboss/agents"
	"ggboss/vt"
)

// View is one client's choices.
type View struct {
	Focus agents.Name `json:"focus,omitempty"`
	// Staged is the agent that had the focus last. It stays in view while the chat has it.
	Staged agents.Name `json:"staged,omitempty"`
	// Under is the pane that had the focus before a pop-up took it.
	Under      agents.Name `json:"under,omitempty"`
	Stage      bool        `json:"stage,omitempty"`
	Zoom       bool        `json:"zoom,omitempty"`
	HideColumn bool        `json:"hideColumn,omitempty"`
	// Tabs are those that the user has arranged, and Known the panes that there were then.
	Tabs  []Tab         `json:"tabs,omitempty"`
	Known []agents.Name `json:"known,omitempty"`
}

// Renamed gives a pane's place and focus to its new name.
func (v View) Renamed(old, name agents.Name) View {
	v.Tabs, v.Known = slices.Clone(v.Tabs), slices.Clone(v.Known)
	named := []*agents.Name{&v.Focus, &v.Staged, &v.Under}
	for i := range v.Known {
		named = append(named, &v.Known[i])
	}
	for _, each := range named {
		if *each == old {
			*each = name
		}
	}
	for i, tab := range v.Tabs {
		v.Tabs[i].Root = tab.Root.replacing(old, &Node{Pane: name})
	}
	return v
}

// Places reports whether the user has put a pane on a tab.
func (v View) Places(name agents.Name) bool {
	return slices.ContainsFunc(v.Tabs, func(tab Tab) bool { return tab.Root.Has(name) })
}

// Pane is one member's place.
type Pane struct {
	Name         agents.Name
	Header, Body Rect
	// Frame is set on a pop-up. It has the header and the body inside it.
	Frame Rect
}

// Layout is where everything goes. A rectangle with no height is not shown.
type Layout struct {
	// Single is set when one pane fills the screen, and its header is the status line.
	Single        bool
	Status, Hints Rect
	Roster, Tasks Rect
	// Area is all but the status line and the hints.
	Area Rect
	// Panes has a pop-up last.
	Panes    []Pane
	Dividers []Rect
	Borders  []Border
	Tabs     []Tab
	// Current is the index of the tab that is shown.
	Current int

	planner *planner
}

// Arrange lays out a screen.
func Arrange(size vt.Size, view View, team Team) Layout {
	var l Layout
	screen := Rect{W: size.Cols, H: size.Rows}
	l.Status, screen = screen.SplitTop(min(1, size.Rows-1))
	l.Area, l.Hints = screen.SplitBottom(min(1, size.Rows-2))
	popup := team.Member(view.Focus)
	if popup.Role == Popup {
		view.Focus = view.Under
	}
	l.planner = &planner{size: size, area: l.Area, view: view, team: team}
	l.Tabs = l.planner.plan()
	l.Current = currentTab(l.Tabs, view)
	l.place(view)
	if popup.Role == Popup {
		l.addPopup(popup.Name)
	}
	return l
}

// currentTab is the one with the focus. A chat is on several, and there the last agent decides.
func currentTab(tabs []Tab, view View) int {
	both := slices.IndexFunc(tabs, func(tab Tab) bool { return tab.Root.Has(view.Focus) && tab.Root.Has(view.Staged) })
	if both >= 0 {
		return both
	}
	return max(slices.IndexFunc(tabs, func(tab Tab) bool { return tab.Root.Has(view.Focus) }), 0)
}

func (l *Layout) root() *Node {
	if len(l.Tabs) == 0 {
		return nil
	}
	return l.Tabs[l.Current].Root
}

func (l *Layout) place(view View) {
	p, root := l.planner, l.root()
	tiled := p.tile(root)
	isLoneAndSmall := p.size.Cols < listFrom && !root.isSplit()
	if l.Single = view.Zoom || isLoneAndSmall || !p.fits(root); l.Single {
		if root.Has(view.Focus) {
			l.Panes = []Pane{{Name: view.Focus, Header: l.Status, Body: l.Area}}
		}
		return
	}
	l.Panes, l.Borders = tiled.panes, tiled.borders
	for _, border := range l.Borders {
		if !border.Stacked {
			l.Dividers = append(l.Dividers, border.Rect)
		}
	}
	if width := p.sidebarWidth(root); width > 0 {
		column, _ := l.Area.SplitLeft(width)
		l.Roster, l.Tasks = column.SplitBottom(min(p.team.TaskRows, column.H/4))
		l.Dividers = append(l.Dividers, Rect{width, column.Y, 1, column.H})
	} else if p.listIsAboveChat(root) && !view.HideColumn {
		l.addListAbove(&l.Panes[0])
	}
}

// fits reports whether no pane of a tree is too small to use.
func (p *planner) fits(root *Node) bool {
	least := leastPane(p.size)
	least.Rows--
	return !slices.ContainsFunc(p.tile(root).panes, func(pane Pane) bool { return !pane.Body.Holds(least) })
}

func (l *Layout) addListAbove(chat *Pane) {
	team, column := l.planner.team, chat.Header
	column.H += chat.Body.H
	l.Roster, column = column.SplitTop(min(1+team.RosterRows, column.H/2))
	l.Tasks, column = column.SplitTop(min(team.TaskRows, column.H/4))
	chat.Header, chat.Body = column.SplitTop(1)
}

func (l *Layout) addPopup(name agents.Name) {
	const leastCols, leastRows = 76, 20
	frame := Rect{W: max(l.Area.W*3/4, leastCols), H: max(l.Area.H*3/4, leastRows)}
	if !l.Area.Holds(frame.Size()) {
		*l = Layout{Single: true, Status: l.Status, Hints: l.Hints, Area: l.Area, Tabs: l.Tabs, Current: l.Current, planner: l.planner}
		l.Panes = []Pane{{Name: name, Header: l.Status, Body: l.Area}}
		return
	}
	frame.X, frame.Y = l.Area.X+(l.Area.W-frame.W)/2, l.Area.Y+(l.Area.H-frame.H)/2
	header, body := Rect{frame.X + 1, frame.Y, frame.W - 2, frame.H - 1}.SplitTop(1)
	l.Panes = append(l.Panes, Pane{name, header, body, frame})
}

// Find returns a member's pane, if it is shown.
func (l Layout) Find(name agents.Name) (Pane, bool) {
	return l.topmost(func(p Pane) bool { return p.Name == name })
}

// At returns the pane that a cell belongs to.
func (l Layout) At(x, y int) (Pane, bool) {
	return l.topmost(func(p Pane) bool { return p.Body.Contains(x, y) || p.Header.Contains(x, y) || p.Frame.Contains(x, y) })
}

func (l Layout) topmost(match func(Pane) bool) (Pane, bool) {
	for _, pane := range slices.Backward(l.Panes) {
		if match(pane) {
			return pane, true
		}
	}
	return Pane{}, false
}

// BorderAt returns the border that a cell is on.
func (l Layout) BorderAt(x, y int) (Border, bool) {
	for _, border := range slices.Backward(l.Borders) {
		if border.Contains(x, y) {
			return border, true
		}
	}
	return Border{}, false
}

// Direction is a step on the screen.
type Direction struct{ X, Y int }

// Directions has the four by their names.
func Directions() map[string]Direction {
	return map[string]Direction{"left": {X: -1}, "right": {X: 1}, "up": {Y: -1}, "down": {Y: 1}}
}

// Neighbor returns the pane of the tab that shares the longest edge with one, on a side. It sees through a zoom.
func (l Layout) Neighbor(name agents.Name, side Direction) (best agents.Name, found bool) {
	tiled := l.planner.tile(l.root()).panes
	at := slices.IndexFunc(tiled, func(p Pane) bool { return p.Name == name })
	if at < 0 {
		return "", false
	}
	edge, longest := tiled[at].whole(), 0
	edge.X, edge.Y = edge.X+2*side.X, edge.Y+side.Y // across the divider
	for _, pane := range tiled {
		other := pane.whole()
		cols := min(edge.X+edge.W, other.X+other.W) - max(edge.X, other.X)
		rows := min(edge.Y+edge.H, other.Y+other.H) - max(edge.Y, other.Y)
		if pane.Name != name && cols > 0 && cols*rows > longest {
			best, longest = pane.Name, cols*rows
		}
	}
	return best, best != ""
}

func (p Pane) whole() Rect { return Rect{p.Header.X, p.Header.Y, p.Header.W, p.Header.H + p.Body.H} }

// Lead is the pane that stands for a tab: its first, the chat aside.
func (l Layout) Lead(tab Tab) agents.Name {
	names := tab.Root.Names()
	first := slices.IndexFunc(names, func(name agents.Name) bool { return name != l.planner.team.head(tab.Crew) })
	return names[max(first, 0)]
}

// Label is what a tab is called.
func (l Layout) Label(tab Tab) string { return cmp.Or(tab.Name, string(tab.Crew), string(l.Lead(tab))) }
