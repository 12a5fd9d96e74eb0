package lane

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/config"
)

// keptClosed is how many closed lanes are remembered, for their diffs.
const keptClosed = 100

// Book has a team's lanes, oldest first. It lies outside the team's folder, since lanes outlive their team.
// Only the team's server writes it, and a Book that has been handed out is never changed.
type Book struct {
	Open   []Lane `json:"open"`
	Closed []Lane `json:"closed"`
}

func path(home config.Home, team string) string { return home.Path("lanes", team+".json") }

// Read returns a team's.
func Read(home config.Home, team string) (book Book, err error) {
	file, err := config.ReadOptional(path(home, team))
	if err == nil {
		err = file.DecodeJSON(&book)
	}
	if err != nil {
		return Book{}, fmt.Errorf("%w; mend the file or move it away, and the lanes' branches stay either way", err)
	}
	return book, nil
}

// Teams lists those that have one.
func Teams(home config.Home) (teams []string) {
	files, _ := filepath.Glob(path(home, "*")) // the pattern is sound
	for _, file := range files {
		teams = append(teams, strings.TrimSuffix(filepath.Base(file), ".json"))
	}
	return teams
}

// Write stores it.
func (b Book) Write(home config.Home, team string) error {
	return config.WriteJSON(path(home, team), b)
}

// Get returns an open lane.
func (b Book) Get(id agents.LaneID) (Lane, bool) {
	return last(b.Open, func(l Lane) bool { return l.ID == id })
}

// Of returns a task's open lane.
func (b Book) Of(task agents.TaskID) (Lane, bool) {
	return last(b.Open, func(l Lane) bool { return l.Task == task && task != "" })
}

// Find returns the lane with a name, an id, a branch or a task. An open one comes first, and then the newest.
func (b Book) Find(word string) (Lane, bool) {
	const shortestID = 4
	isNamed := func(l Lane) bool {
		return string(l.Name) == word || string(l.ID) == word || l.Branch == word && word != ""
	}
	isOfTask := func(l Lane) bool {
		return len(word) >= shortestID && strings.HasPrefix(string(l.Task), strings.ToLower(word))
	}
	all := slices.Concat(b.Closed, b.Open)
	if l, found := last(all, isNamed); found {
		return l, true
	}
	l, found := last(all, isOfTask)
	isAnother := func(other Lane) bool { return isOfTask(other) && other.Task != l.Task }
	return l, found && !slices.ContainsFunc(all, isAnother)
}

func last(lanes []Lane, fits func(Lane) bool) (Lane, bool) {
	for _, l := range slices.Backward(lanes) {
		if fits(l) {
			return l, true
		}
	}
	return Lane{}, false
}

// With returns a book that has a lane, in the place of any with its id.
func (b Book) With(l Lane) Book {
	b.Open = slices.Clone(b.Open)
	if at := slices.IndexFunc(b.Open, func(other Lane) bool { return other.ID == l.ID }); at >= 0 {
		b.Open[at] = l
	} else {
		b.Open = append(b.Open, l)
	}
	return b
}

// Close returns a book that remembers of a lane only how it has ended.
func (b Book) Close(l Lane) Book {
	l.Worker, l.Card = Worker{}, ""
	l.Vars, l.Settings, l.Contest = nil, nil, Contest{}
	b.Open = slices.DeleteFunc(slices.Clone(b.Open), func(other Lane) bool { return other.ID == l.ID })
	b.Closed = slices.Concat(b.Closed[max(len(b.Closed)+1-keptClosed, 0):], []Lane{l})
	return b
}
