package scheduler

import (
	"reflect"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
)

const patience = time.Minute

func noon() time.Time { return time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC) }

func folder(name agents.Name) backlog.Project {
	return backlog.Project{Name: name, Dir: "/" + string(name)}
}

// oneProject is a project that is going, with a free worker and the pending tasks a and b.
func oneProject() State {
	return State{
		Team: "main", Patience: patience,
		Tasks:    backlog.List{{ID: "a", Project: "api", Status: backlog.Pending}, {ID: "b", Project: "api", Status: backlog.Pending}},
		Projects: []Project{{Project: folder("api"), IsGoing: true, Workers: []Worker{{Name: "api", IsFree: true}}}},
		Judged:   map[agents.TaskID]bool{}, Sent: map[agents.TaskID]bool{}, Watched: map[agents.TaskID]bool{},
	}
}

// taken has the task a in progress, and the project not going.
func taken(s *State) *backlog.Task {
	s.Projects[0].IsGoing = false
	s.Tasks[0].Status, s.Tasks[0].Team = backlog.InProgress, "main"
	return &s.Tasks[0]
}

func TestPlan(t *testing.T) {
	dispatch := func(task agents.TaskID, worker agents.Name) Action {
		return Action{Kind: Dispatch, Task: task, Project: "api", Worker: worker}
	}
	block := func(reason Reason) Action { return Action{Kind: Block, Task: "a", Reason: reason} }
	wake := Action{Kind: Wake, At: noon().Add(patience)}
	tests := map[string]struct {
		change func(*State)
		want   []Action
	}{
		"the first task goes first":                  {func(*State) {}, []Action{dispatch("a", "api")}},
		"a project that is not going starts nothing": {func(s *State) { s.Projects[0].IsGoing = false }, nil},
		"a busy worker is waited for":                {func(s *State) { s.Projects[0].Workers[0].IsFree = false }, nil},
		"two workers take a task each": {func(s *State) {
			s.Projects[0].Workers = append(s.Projects[0].Workers, Worker{Name: "api-2", IsFree: true})
		}, []Action{dispatch("a", "api"), dispatch("b", "api-2")}},
		"a task of the same name's other folder is left": {func(s *State) {
			s.Tasks[0].BoundTo = backlog.Project{Name: "api", Dir: "/elsewhere"}
		}, []Action{dispatch("b", "api")}},
		"a task that waits is passed over": {func(s *State) { s.Tasks[0].After = "b" },
			[]Action{{Kind: Watch, Task: "a"}, dispatch("b", "api")}},
		"a blocked task holds up what waits for it": {func(s *State) {
			s.Tasks[0].Status, s.Tasks[1].After, s.Watched["b"] = backlog.Blocked, "a", true
		}, []Action{{Kind: Rest, Project: "api"}}},
		"a deleted task holds up nothing": {func(s *State) { s.Tasks[0].After = "gone" }, []Action{dispatch("a", "api")}},
		"the end of a wait sets a project going": {func(s *State) {
			s.Projects[0].IsGoing = false
			s.Tasks[0].Status, s.Tasks[1].After, s.Watched["b"] = backlog.Done, "a", true
		}, []Action{{Kind: Release, Task: "b", Project: "api"}}},
		"the boss has its turn before the next task": {func(s *State) { s.Projects[0].Unread = &Report{Since: noon()} }, []Action{wake}},
		"a silent boss is not waited for for ever": {func(s *State) {
			s.Projects[0].Unread = &Report{Since: noon().Add(-patience)}
		}, []Action{dispatch("a", "api")}},
		"a task waits while the boss may overrule the one before": {func(s *State) {
			s.Tasks[0].Project, s.Tasks[0].Status, s.Tasks[1].After = "web", backlog.Done, "a"
			s.Projects = append(s.Projects, Project{Project: folder("web"), Unread: &Report{Task: "a", Since: noon()}})
		}, []Action{wake}},
		"a task that waits for consent holds its project": {func(s *State) {
			taken(s).Hold, s.Projects[0].IsGoing = backlog.Consent, true
		}, nil},
		"a carried task is left alone": {func(s *State) {
			s.Projects[0].Workers[0].Carries = []agents.TaskID{taken(s).ID}
		}, nil},
		"a judged turn is settled": {func(s *State) {
			s.Judged[taken(s).ID], s.Verdicts = true, []agents.Name{"api"}
		}, []Action{{Kind: Settle, Worker: "api"}}},
		"a crash between the mark and the send": {func(s *State) { taken(s).Message = "m" }, []Action{{Kind: Send, Task: "a", Worker: "api"}}},
		"nothing starts beside that send": {func(s *State) {
			taken(s).Message, s.Projects[0].IsGoing = "m", true
		}, []Action{{Kind: Send, Task: "a", Worker: "api"}}},
		"a cancelled message blocks its task": {func(s *State) { taken(s).Message, s.Sent["a"] = "m", true }, []Action{block(Withdrawn)}},
		"an unverified message is not sent again": {func(s *State) {
			s.Projects[0].Workers[0] = Worker{Name: "api", Carries: []agents.TaskID{taken(s).ID}, Unverified: []agents.TaskID{"a"}}
		}, []Action{block(Unconfirmed)}},
		"a doubt waits for the boss": {func(s *State) {
			taken(s).Hold, s.Projects[0].Unread = backlog.Doubt, &Report{Task: "a", Since: noon()}
		}, []Action{wake}},
		"a doubt that nobody takes up is blocked": {func(s *State) { taken(s).Hold = backlog.Doubt }, []Action{block(InDoubt)}},
		"a task at a limit stays in progress":     {func(s *State) { taken(s).Hold = backlog.Limit }, nil},
		"a dropped worker's task is blocked":      {func(s *State) { taken(s).Project = "web" }, []Action{block(NoWorker)}},
		"another team's task is left alone":       {func(s *State) { taken(s).Team = "other" }, nil},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			state := oneProject()
			test.change(&state)
			if got := Plan(state, noon()); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %+v\nwant %+v", got, test.want)
			}
		})
	}
}
