// Package panes arranges the workspace: grid, stage and zoom, as pure rectangles.
package panes

import (
	"slices"

	"ggboss/agents"
	"ggboss/vt"
)

const (
	// wideEnough is the width from which there is room for the left column.
	wideEnough = 130
	tallEnough = 16
	// A pane in the grid is at least this big, its header aside.
	readableCols, readableRows = 60, 14
	narrowCols                 = 32

	columnWithBoss, columnAlone = 58, 46
)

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

// View is one client's choices.
type View struct {
	Focus agents.Name `json:"focus,omitempty"`
	// Staged is the agent that had the focus last. It stays in view while the boss has it.
	Staged     agents.Name `json:"staged,omitempty"`
	Stage      bool        `json:"stage,omitempty"`
	Zoom       bool        `json:"zoom,omitempty"`
	HideColumn bool        `json:"hideColumn,omitempty"`
}

// Pane is one agent's place.
type Pane struct {
	Name         agents.Name
	Header, Body Rect
}

// Layout is where everything goes. A rectangle with no height is not shown.
type Layout struct {
	// Single is set when one pane fills the screen, and its header is the status line.
	Single        bool
	Status, Hints Rect
	Roster, Tasks Rect
	// Area is where agents' panes go, and what dialogs draw over.
	Area        Rect
	Panes       []Pane
	Dividers    []Rect
	Page, Pages int
}

// Team is what a layout needs to know of the team.
type Team struct {
	// Names are the agents of the grid.
	Names []agents.Name
	// Head is the chat in the left column, if any: the boss's, or that of the workflow whose agents these are.
	Head agents.Name
	// Narrow is set when the agents are all headless, and so read well in narrow panes.
	Narrow bool
	// RosterRows is how many rows the roster would like.
	RosterRows int
	TaskRows   int
}

// Arrange lays out a screen.
func Arrange(size vt.Size, view View, team Team) Layout {
	l := Layout{Page: 1, Pages: 1}
	screen := Rect{W: size.Cols, H: size.Rows}
	l.Status, screen = screen.SplitTop(min(1, size.Rows-1))
	l.Area, l.Hints = screen.SplitBottom(min(1, size.Rows-2))
	if l.Single = view.Zoom || size.Cols < wideEnough || size.Rows < tallEnough; l.Single {
		if view.Focus != "" {
			l.Panes = []Pane{{view.Focus, l.Status, l.Area}}
		}
		return l
	}
	if !view.HideColumn || view.Focus == team.Head {
		l.addColumn(team)
	}
	staged := max(slices.Index(team.Names, view.Staged), 0)
	if view.Stage && len(team.Names) > 0 {
		l.addGrid(team.Names[staged:staged+1], 0, readableCols)
	} else if len(team.Names) > 0 {
		fewestCols := readableCols
		if team.Narrow {
			fewestCols = narrowCols
		}
		l.addGrid(team.Names, staged, fewestCols)
	}
	return l
}

func (l *Layout) addColumn(team Team) {
	column := Rect{0, l.Area.Y, columnAlone, l.Area.H}
	if l.Roster = column; team.Head != "" {
		column.W = columnWithBoss
		var chat Rect
		l.Roster, chat = column.SplitTop(min(1+team.RosterRows, column.H*2/5))
		l.Tasks, chat = chat.SplitTop(min(team.TaskRows, chat.H/4))
		header, body := chat.SplitTop(1)
		l.Panes = append(l.Panes, Pane{team.Head, header, body})
	}
	l.Dividers = append(l.Dividers, Rect{column.W, column.Y, 1, column.H})
	l.Area.X, l.Area.W = column.W+1, l.Area.W-column.W-1
}

// addGrid shows the page that names[shown] is on. The last page keeps the others'
// shape, so that turning pages rewraps nothing.
func (l *Layout) addGrid(names []agents.Name, shown, least int) {
	area := l.Area
	cols := min(max((area.W+1)/(least+1), 1), len(names))
	rows := min(max(area.H/(readableRows+1), 1), (len(names)+cols-1)/cols)
	if least != narrowCols { // narrow panes stay side by side
		cols = min(cols, (len(names)+rows-1)/rows)
	}
	each := cols * rows
	l.Page, l.Pages = shown/each+1, (len(names)+each-1)/each
	edge := func(col int) int { return area.X + col*(area.W+1)/cols }
	for col := 1; col < cols; col++ {
		l.Dividers = append(l.Dividers, Rect{edge(col) - 1, area.Y, 1, area.H})
	}
	page := names[(l.Page-1)*each : min(l.Page*each, len(names))]
	for i, name := range page {
		col, row := i%cols, i/cols
		top, bottom := area.Y+row*area.H/rows, area.Y+(row+1)*area.H/rows
		if l.Pages == 1 && i+cols >= len(page) { // nothing is under it
			bottom = area.Y + area.H
		}
		header, body := Rect{edge(col), top, edge(col+1) - edge(col) - 1, bottom - top}.SplitTop(1)
		l.Panes = append(l.Panes, Pane{name, header, body})
	}
}

// Find returns an agent's pane, if it is shown.
func (l Layout) Find(name agents.Name) (Pane, bool) {
	return l.first(func(p Pane) bool { return p.Name == name })
}

// At returns the pane that a cell belongs to.
func (l Layout) At(x, y int) (Pane, bool) {
	return l.first(func(p Pane) bool { return p.Body.Contains(x, y) || p.Header.Contains(x, y) })
}

func (l Layout) first(match func(Pane) bool) (Pane, bool) {
	if i := slices.IndexFunc(l.Panes, match); i >= 0 {
		return l.Panes[i], true
	}
	return Pane{}, false
}

// Neighbor returns the nearest pane in a direction.
func (l Layout) Neighbor(name agents.Name, dx, dy int) (agents.Name, bool) {
	from, shown := l.Find(name)
	var best agents.Name
	least := 1 << 30
	for _, p := range l.Panes {
		across, down := p.Body.X-from.Body.X, p.Body.Y-from.Body.Y
		if !shown || across*dx+down*dy <= 0 || dy != 0 && across != 0 {
			continue
		}
		if distance := across*dx*vt.MaxRows + max(down, -down); distance < least {
			best, least = p.Name, distance
		}
	}
	return best, best != ""
}
