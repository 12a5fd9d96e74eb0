package panes

import (
	"slices"

	"ggboss/agents"
	"ggboss/vt"
)

const (
	// From these widths on there is a list, a list above the chat, and a wider chat.
	listFrom, wideFrom, roomyFrom = 100, 146, 190
	narrowList, wideList          = 22, 46
	chatCols, roomyChatCols       = 48, 58
	half                          = 0.5
)

// A pane of a grid is at least this big, with its header. In less, the CLIs cut their own dialogs.
var agentPane, smallPane = vt.Size{Cols: 48, Rows: 18}, vt.Size{Cols: 32, Rows: 10}

// roomyPane is what a large screen is used for, before more panes go abreast.
var roomyPane = vt.Size{Cols: 80, Rows: 30}

func (m Member) readable() vt.Size {
	if m.Small {
		return smallPane
	}
	return agentPane
}

// leastPane is how small the user may make a pane. A small terminal shows one pane in place of a layout that was made for a large one.
func leastPane(screen vt.Size) vt.Size {
	if screen.Cols < listFrom {
		return vt.Size{Cols: 30, Rows: 7}
	}
	return vt.Size{Cols: 12, Rows: 3}
}

func (p *planner) chatWidth() int {
	if p.size.Cols >= roomyFrom {
		return roomyChatCols
	}
	return chatCols
}

func (p *planner) chatFitsBeside() bool { return p.size.Cols >= narrowList+chatCols+agentPane.Cols+2 }

func (p *planner) besideChat(chat agents.Name, rest *Node) *Node {
	if chat == "" {
		return rest
	}
	room := p.areaOf(join(leaf(chat), rest, false, half)).W - 1
	return join(leaf(chat), rest, false, float64(p.chatWidth())/float64(max(room, p.chatWidth())))
}

// addGrids gives tabs to those of a crew that are on none.
func (p *planner) addGrids(crew agents.Name) {
	head := p.team.head(crew)
	chat := head
	if on := p.tabOf(head); p.isHidden(p.team.Member(head)) || !p.chatFitsBeside() || on >= 0 && p.tabs[on].Closed {
		chat = ""
	}
	var gridded []Member
	for _, m := range p.team.Members {
		switch {
		case m.Crew != crew || p.tabOf(m.Name) >= 0:
		case m.Role == InGrid:
			gridded = append(gridded, m)
		case m.Role == Alone:
			p.tabs = append(p.tabs, Tab{Root: p.besideChat(chat, leaf(m.Name)), Crew: crew})
		case m.Role == Full:
			p.tabs = append(p.tabs, Tab{Root: leaf(m.Name), Crew: crew, Closed: true})
		}
	}
	for _, grid := range p.grids(gridded, chat) {
		p.tabs = append(p.tabs, Tab{Root: p.besideChat(chat, grid), Crew: crew})
	}
	if p.tabOf(head) < 0 && !p.isHidden(p.team.Member(head)) {
		p.tabs = append(p.tabs, Tab{Root: leaf(head), Crew: crew})
	}
}

// capacity is how many panes fit abreast and one above another, beside a chat if there is one.
func (p *planner) capacity(members []Member, chat agents.Name) (cols, rows int) {
	if p.view.Stage || p.size.Cols < listFrom {
		return 1, 1
	}
	least := agentPane
	if !slices.ContainsFunc(members, func(m Member) bool { return !m.Small }) {
		least = smallPane
	}
	tiled := p.tile(p.besideChat(chat, leaf(members[0].Name))).panes
	width := tiled[len(tiled)-1].Body.W
	return max((width+1)/(least.Cols+1), 1), max(p.area.H/least.Rows, 1)
}

// grids lays members out in rows, and the rows on pages. Those that stay together share a row.
func (p *planner) grids(members []Member, chat agents.Name) (pages []*Node) {
	if len(members) == 0 {
		return nil
	}
	cols, rows := p.capacity(members, chat)
	groups := p.groups(members)
	if len(members) <= cols*rows { // four make a square, not three and one
		needed := (len(members) + cols - 1) / cols
		isNarrow := func(rows int) bool {
			abreast := (len(members) + rows - 1) / rows
			return abreast > 2 && cols*agentPane.Cols/abreast < roomyPane.Cols
		}
		for isNarrow(needed) && p.area.H/(needed+1) >= roomyPane.Rows {
			needed++
		}
		widest := len(slices.MaxFunc(groups, func(a, b []*Node) int { return len(a) - len(b) }))
		cols = min(max((len(members)+needed-1)/needed, widest), cols)
	}
	var filled [][]*Node
	for _, group := range groups {
		if len(group) > cols {
			group = append(group[:cols-1:cols-1], stack(group[cols-1:]))
		}
		row := slices.IndexFunc(filled, func(row []*Node) bool { return len(row)+len(group) <= cols })
		if row < 0 {
			row, filled = len(filled), append(filled, nil)
		}
		filled[row] = append(filled[row], group...)
	}
	for page := range slices.Chunk(filled, rows) {
		var lines []*Node
		for _, row := range page {
			lines = append(lines, evenly(row, false))
		}
		pages = append(pages, evenly(lines, true))
	}
	return pages
}

// stack has several panes share one place. The first may be an agent, so it gets the most.
func stack(nodes []*Node) *Node {
	const firstShare = 0.6
	return join(nodes[0], evenly(nodes[1:], true), true, firstShare)
}

// groups puts each member with the one that it stays beside.
func (p *planner) groups(members []Member) (groups [][]*Node) {
	const largest = 4
	apart := p.view.Stage || p.size.Cols < listFrom
	for _, m := range members {
		with := slices.IndexFunc(groups, func(group []*Node) bool {
			return len(group) < largest && slices.ContainsFunc(group, func(n *Node) bool { return n.Pane == m.Beside })
		})
		if with < 0 || apart {
			with, groups = len(groups), append(groups, nil)
		}
		groups[with] = append(groups[with], leaf(m.Name))
	}
	return groups
}
