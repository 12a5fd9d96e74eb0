package panes

import (
	"cmp"
	"slices"

	"ggboss/agents"
	"ggboss/vt"
)

// Role is how a pane is placed until the user places it.
type Role uint8

// The roles.
const (
	InGrid Role = iota
	Head        // its crew's chat, at the left of each of the crew's tabs
	Alone       // on a tab of its own, beside the chat
	Full        // on a tab of its own, with the screen's whole width
	Popup       // over the others, while it has the focus
)

// Member is a pane that there is to show.
type Member struct {
	Name agents.Name
	Role Role
	// Crew is the workflow that it belongs to, if any. Crews share no tab by themselves.
	Crew agents.Name
	// Beside is the pane that it stays with.
	Beside agents.Name
	// Small is set if it reads well with little room, as a headless agent does.
	Small bool
}

// Team is what a layout needs to know of the team.
type Team struct {
	Members []Member
	// RosterRows is how many rows the list would like.
	RosterRows int
	TaskRows   int
}

func (t Team) index(name agents.Name) int {
	return slices.IndexFunc(t.Members, func(m Member) bool { return m.Name == name })
}

// Member returns one by its name, or the zero Member.
func (t Team) Member(name agents.Name) Member {
	if i := t.index(name); i >= 0 {
		return t.Members[i]
	}
	return Member{}
}

func (t Team) head(crew agents.Name) agents.Name {
	if i := slices.IndexFunc(t.Members, func(m Member) bool { return m.Role == Head && m.Crew == crew }); i >= 0 {
		return t.Members[i].Name
	}
	return ""
}

// Tab is one screenful of panes.
type Tab struct {
	// Name is the user's, if they have given one.
	Name string      `json:"name,omitempty"`
	Root *Node       `json:"root"`
	Crew agents.Name `json:"crew,omitempty"`
	// Closed is set on a tab that was made for one pane. Newcomers go elsewhere.
	Closed bool `json:"closed,omitempty"`

	isUsers bool
}

// planner puts every member on a tab:
//
//  1. The user's tabs keep those of their panes that still exist.
//  2. A pane that has started since the user last arranged anything goes beside the one that it
//     stays with, or else onto one of the user's tabs that has room.
//  3. The rest fill grids, crew by crew, each with the crew's chat at its left.
type planner struct {
	size vt.Size
	area Rect
	view View
	team Team
	tabs []Tab
}

func (p *planner) plan() []Tab {
	if !p.view.Stage {
		p.keepUsersTabs()
		p.admitNewcomers()
	}
	var crews []agents.Name
	for _, m := range p.team.Members {
		if !slices.Contains(crews, m.Crew) {
			crews = append(crews, m.Crew)
			p.addGrids(m.Crew)
		}
	}
	slices.SortStableFunc(p.tabs, func(a, b Tab) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	return p.tabs
}

// rank orders the tabs as the list orders their agents, so that arranging one does not move it.
func (p *planner) rank(tab Tab) int {
	names := tab.Root.Names()
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name agents.Name) bool { return name == p.team.head(tab.Crew) })
	}
	rank := len(p.team.Members)
	for _, name := range names {
		rank = min(rank, p.team.index(name))
	}
	return rank
}

func (p *planner) tabOf(name agents.Name) int {
	return slices.IndexFunc(p.tabs, func(tab Tab) bool { return tab.Root.Has(name) })
}

func (p *planner) isHidden(m Member) bool {
	return m.Name == "" || m.Role == Popup || m.Role == Head && p.view.HideColumn && p.view.Focus != m.Name
}

func (p *planner) keepUsersTabs() {
	for _, tab := range p.view.Tabs {
		var seen []agents.Name
		tab.isUsers = true
		tab.Root = tab.Root.rebuilt(func(pane *Node) *Node {
			if p.isHidden(p.team.Member(pane.Pane)) || slices.Contains(seen, pane.Pane) {
				return nil
			}
			seen = append(seen, pane.Pane)
			return pane
		})
		onlyRepeatsChat := len(seen) == 1 && p.tabOf(seen[0]) >= 0
		if tab.Root != nil && !onlyRepeatsChat {
			p.tabs = append(p.tabs, tab)
		}
	}
	for _, m := range p.team.Members {
		if m.Role != Head || p.isHidden(m) || p.tabOf(m.Name) >= 0 || !p.chatFitsBeside() {
			continue
		}
		for i, tab := range p.tabs {
			if tab.Crew == m.Crew && !tab.Closed {
				p.tabs[i].Root = p.besideChat(m.Name, tab.Root)
			}
		}
	}
}

func (p *planner) admitNewcomers() {
	for _, m := range p.team.Members {
		if m.Role != InGrid || p.tabOf(m.Name) >= 0 || slices.Contains(p.view.Known, m.Name) {
			continue
		}
		if m.Beside != "" {
			if i := p.tabOf(m.Beside); i >= 0 {
				p.share(i, m.Beside, m.Name, leastPane(p.size))
			}
			continue
		}
		for i, tab := range p.tabs {
			if tab.Crew == m.Crew && !tab.Closed && p.admit(i, m) {
				break
			}
		}
	}
}

// admit halves a tab's largest pane, the chat aside, if both halves can be read.
func (p *planner) admit(i int, m Member) bool {
	root, head := p.tabs[i].Root, p.team.head(m.Crew)
	if root.Pane == head && !root.isSplit() && p.chatFitsBeside() {
		p.tabs[i].Root = p.besideChat(head, leaf(m.Name))
		return true
	}
	var largest Pane
	for _, pane := range p.tile(root).panes {
		if pane.Name != head && pane.Body.W*pane.Body.H > largest.Body.W*largest.Body.H {
			largest = pane
		}
	}
	return p.share(i, largest.Name, m.Name, m.readable())
}

// share splits a pane with a newcomer, side by side if that leaves each the least size, and else stacked.
func (p *planner) share(i int, host, newcomer agents.Name, least vt.Size) bool {
	tiled := p.tile(p.tabs[i].Root).panes
	at := slices.IndexFunc(tiled, func(pane Pane) bool { return pane.Name == host })
	if at < 0 {
		return false
	}
	body := tiled[at].Body
	fitsAbreast := (body.W-1)/2 >= max(least.Cols, smallPane.Cols)
	if !fitsAbreast && (body.H+1)/2 < least.Rows {
		return false
	}
	p.tabs[i].Root = p.tabs[i].Root.replacing(host, join(leaf(host), leaf(newcomer), !fitsAbreast, half))
	return true
}

func (p *planner) tile(root *Node) tiling { return root.tile(p.areaOf(root)) }

// areaOf is what the list leaves to a tree.
func (p *planner) areaOf(root *Node) Rect {
	width := p.sidebarWidth(root)
	if width == 0 {
		return p.area
	}
	_, rest := p.area.SplitLeft(width + 1)
	return rest
}

// sidebarWidth is that of the list beside a tree. It is 0 if the list is hidden, or stands above the chat.
func (p *planner) sidebarWidth(root *Node) int {
	names := root.Names()
	hasChat := slices.ContainsFunc(names, func(name agents.Name) bool { return p.team.Member(name).Role == Head })
	switch {
	case p.view.HideColumn, p.size.Cols < listFrom, p.listIsAboveChat(root):
		return 0
	case len(names) == 1 && p.team.Member(names[0]).Role == Full:
		return 0
	case p.size.Cols < wideFrom, hasChat && len(names) > 1:
		return narrowList
	}
	return wideList
}

func (p *planner) listIsAboveChat(root *Node) bool {
	return p.size.Cols >= wideFrom && root.isSplit() && !root.Stacked && p.team.Member(root.First.Pane).Role == Head
}
