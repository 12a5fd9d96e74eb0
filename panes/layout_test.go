package panes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/vt"
)

// checkTiling fails unless every cell belongs to exactly one thing, and the focus is shown.
func checkTiling(t *testing.T, size vt.Size, view View, l Layout) {
	t.Helper()
	areas := append([]Rect{l.Hints, l.Roster, l.Tasks}, l.Dividers...)
	if !l.Single {
		areas = append(areas, l.Status)
	}
	for _, pane := range l.Panes {
		if pane.Frame.H == 0 {
			areas = append(areas, pane.Header, pane.Body)
		}
	}
	owners := make([]int, size.Cols*size.Rows)
	for _, area := range areas {
		for i := range area.W * area.H {
			x, y := area.X+i%area.W, area.Y+i/area.W
			if x >= size.Cols || y >= size.Rows {
				t.Fatalf("%v: %+v is off the screen", size, area)
			}
			owners[y*size.Cols+x]++
		}
	}
	if i := slices.IndexFunc(owners, func(n int) bool { return n != 1 }); i >= 0 {
		t.Fatalf("%v %+v: cell %d,%d has %d owners", size, view, i%size.Cols, i/size.Cols, owners[i])
	}
	if pane, shown := l.Find(view.Focus); !shown || pane.Body.H < 1 || pane.Body.W < 1 {
		t.Fatalf("%v %+v: the focus is not shown", size, view)
	}
}

func checkEveryoneHasOnePlace(t *testing.T, team Team, l Layout) {
	t.Helper()
	places := map[agents.Name]int{}
	for _, tab := range l.Tabs {
		for _, name := range tab.Root.Names() {
			places[name]++
		}
	}
	for _, m := range team.Members {
		if m.Role != Head && m.Role != Popup && places[m.Name] != 1 {
			t.Fatalf("%s is on %d tabs", m.Name, places[m.Name])
		}
	}
}

func TestALayoutTilesItsAreaWhateverIsDoneToIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	for range 120 {
		team := Team{Members: []Member{{Name: "first"}}, RosterRows: random.IntN(40), TaskRows: random.IntN(4)}
		team.Members = append(team.Members, []Member{{Name: "boss", Role: Head}, {Name: "run", Crew: "run", Role: Head}, {Name: "pop", Role: Popup}}[random.IntN(4):]...)
		anyone := func() agents.Name { return team.Members[random.IntN(len(team.Members))].Name }
		view, size := View{Under: "first"}, vt.Size{Cols: 160, Rows: 45}
		for step := range 50 {
			if oneIn(4) {
				size = vt.Size{Cols: 1 + random.IntN(260), Rows: 1 + random.IntN(70)}
			}
			if oneIn(2) {
				m := Member{Name: agents.Name(fmt.Sprint(step)), Role: []Role{InGrid, InGrid, InGrid, InGrid, Alone, Full}[random.IntN(6)], Small: oneIn(3)}
				m.Crew, m.Beside = []agents.Name{"", "", "run"}[random.IntN(3)], []agents.Name{"", anyone()}[random.IntN(2)]
				team.Members = append(team.Members, m)
			} else if gone := random.IntN(len(team.Members)); oneIn(4) && gone > 0 {
				team.Members = slices.Delete(team.Members, gone, gone+1)
			}
			view.Focus, view.Staged, view.Stage, view.Zoom, view.HideColumn = anyone(), anyone(), oneIn(9), oneIn(9), oneIn(6)
			l := Arrange(size, view, team)
			checkTiling(t, size, view, l)
			checkEveryoneHasOnePlace(t, team, l)
			if edit, err := l.Edit(); err == nil && changeAtRandom(edit, random, view.Focus, anyone()) == nil {
				view = edit.Apply(view)
				checkStoring(t, view)
			}
		}
	}
}

func changeAtRandom(edit *Arrangement, random *rand.Rand, one, other agents.Name) error {
	switch random.IntN(6) {
	case 0, 1:
		return edit.Put(other, one, random.IntN(2) == 0)
	case 2:
		edit.Swap(one, other)
	case 3:
		edit.BreakOut(one)
	case 4:
		edit.MoveBorder([]Path{"", toFirst, toSecond}[random.IntN(3)], random.IntN(300)-20, random.IntN(90)-10)
	default:
		edit.Resize(one, Directions()[[]string{"left", "right", "up", "down"}[random.IntN(4)]], random.IntN(30))
	}
	return nil
}

func checkStoring(t *testing.T, view View) {
	t.Helper()
	var back View
	stored, err := json.Marshal(view)
	if err != nil || json.Unmarshal(stored, &back) != nil || !reflect.DeepEqual(view, back) {
		t.Fatalf("the view does not come back from %s: %v", stored, err)
	}
}

// teamOf reads names. One like a>sh stays beside a.
func teamOf(names string) (team Team) {
	for word := range strings.FieldsSeq(names) {
		m := Member{Name: agents.Name(word)}
		if host, name, stays := strings.Cut(word, ">"); stays {
			m = Member{Name: agents.Name(name), Beside: agents.Name(host)}
		} else if word == "boss" {
			m.Role = Head
		}
		team.Members = append(team.Members, m)
	}
	team.RosterRows = len(team.Members)
	return team
}

func sketch(l Layout) string {
	parts := []string{fmt.Sprintf("list %d", l.Roster.W)}
	for _, pane := range l.Panes {
		parts = append(parts, fmt.Sprintf("%s %dx%d", pane.Name, pane.Body.W, pane.Body.H))
	}
	return fmt.Sprintf("%s; %d tabs", strings.Join(parts, ", "), len(l.Tabs))
}

func TestALayoutArrangesItself(t *testing.T) {
	for _, c := range []struct {
		cols, rows int
		team, want string
	}{
		{160, 45, "boss a b", "list 48, boss 48x38, a 55x42, b 55x42; 1 tabs"},
		{160, 45, "boss a b c d e f a>sh", "list 48, boss 48x33, a 55x21, sh 55x21, b 55x20, c 55x20; 2 tabs"},
		{120, 35, "a b c", "list 22, a 48x32, b 48x32; 2 tabs"},
		{120, 35, "boss a b", "list 22, boss 48x32, a 48x32; 2 tabs"},
		{230, 60, "boss a b c d", "list 58, boss 58x51, a 85x28, b 85x28, c 85x28, d 85x28; 1 tabs"},
		{80, 24, "boss a b", "list 0, a 80x22; 3 tabs"},
	} {
		if got := sketch(Arrange(vt.Size{Cols: c.cols, Rows: c.rows}, View{Focus: "a"}, teamOf(c.team))); got != c.want {
			t.Errorf("%s at %dx%d:\n got %s\nwant %s", c.team, c.cols, c.rows, got, c.want)
		}
	}
}

func TestAnArrangedTabTakesNewcomersButNobodyFromOtherTabs(t *testing.T) {
	size, view, team := vt.Size{Cols: 160, Rows: 45}, View{Focus: "a"}, teamOf("boss a b c d e")
	edit, err := Arrange(size, view, team).Edit()
	if err != nil {
		t.Fatal(err)
	}
	edit.Resize("a", Direction{X: 1}, 5)
	edit.BreakOut("d")
	view = edit.Apply(view)
	for names, want := range map[string]string{
		"boss a b c d e":   "list 48, boss 48x35, a 60x21, b 50x21, c 111x20; 3 tabs",
		"boss a b c d e f": "list 48, boss 48x34, a 60x21, b 50x21, c 55x20, f 55x20; 3 tabs",
	} {
		if got := sketch(Arrange(size, view, teamOf(names))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", names, got, want)
		}
	}
}
