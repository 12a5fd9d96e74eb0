package panes

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"ggboss/agents"
	"ggboss/vt"
)

func TestPanesNeverOverlapAndTheFocusIsAlwaysShown(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	flip := func() bool { return random.IntN(2) == 0 }
	for range 3000 {
		size, team := vt.Size{Cols: 1 + random.IntN(260), Rows: 1 + random.IntN(70)}, Team{Head: map[bool]agents.Name{true: agents.BossName}[flip()], Narrow: flip(), RosterRows: random.IntN(40), TaskRows: random.IntN(4)}
		for i := range 1 + random.IntN(30) {
			team.Names = append(team.Names, agents.Name(strconv.Itoa(i)))
		}
		view := View{Staged: team.Names[random.IntN(len(team.Names))], Stage: flip(), Zoom: random.IntN(4) == 0, HideColumn: flip()}
		if view.Focus = view.Staged; team.Head != "" && flip() {
			view.Focus = agents.BossName
		}
		l := Arrange(size, view, team)
		areas := append([]Rect{l.Hints, l.Roster, l.Tasks}, l.Dividers...)
		for _, pane := range l.Panes {
			areas = append(areas, pane.Header, pane.Body)
		}
		taken := make([]bool, size.Cols*size.Rows)
		for _, area := range areas {
			for i := range area.W * area.H {
				x, y := area.X+i%area.W, area.Y+i/area.W
				if x >= size.Cols || y >= size.Rows || taken[y*size.Cols+x] {
					t.Fatalf("%v %+v: %+v overlaps, or is off the screen", size, view, area)
				}
				taken[y*size.Cols+x] = true
			}
		}
		if pane, shown := l.Find(view.Focus); !shown || pane.Body.H < 1 {
			t.Fatalf("%v %+v: the focus is not shown", size, view)
		}
	}
}
