package scheduler

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ggboss/agents"
	"ggboss/agents/backlog"
	"ggboss/agents/lane"
	"ggboss/config"
)

// laneProject has room for two lanes, which are going, and the pending lane tasks a to d.
func laneProject() State {
	s := oneProject()
	s.Room, s.Land, s.Tasks = 2, config.LandAsk, nil
	s.Projects[0].IsGoing, s.Projects[0].AreLanesGoing = false, true
	for _, id := range []agents.TaskID{"a", "b", "c", "d"} {
		s.Tasks = append(s.Tasks, backlog.Task{ID: id, Project: "api", Status: backlog.Pending, InLane: backlog.InLane{Lane: true}})
	}
	return s
}

// at gives each of the first tasks a lane at a stage, with an agent at rest.
func at(s *State, stages ...lane.Stage) []LaneState {
	for i, stage := range stages {
		task := &s.Tasks[i]
		task.Status, task.Team, task.Stage = backlog.InProgress, "main", stage
		l := lane.Lane{ID: agents.LaneID(task.ID), Task: task.ID, Stage: stage, Ticket: lane.Ticket{Since: noon().Add(time.Duration(i))}}
		s.Lanes = append(s.Lanes, LaneState{Lane: l, Agent: &Worker{}, IsAtWork: stage == lane.Coding})
	}
	return s.Lanes
}

func TestPlanForLanes(t *testing.T) {
	tests := map[string]struct {
		change func(*State)
		want   string
	}{
		"as many start as there is room for": {func(*State) {}, "dispatch a, dispatch b"},
		"one that has landed leaves room":    {func(s *State) { at(s, lane.Coding, lane.Landed) }, "dispatch c"},
		"one in review leaves room":          {func(s *State) { at(s, lane.Coding, lane.Review) }, "dispatch c"},
		"one that is landing does not":       {func(s *State) { at(s, lane.Coding, lane.Landing)[1].HasJob = true }, ""},
		"failures in a row stop the rest":    {func(s *State) { s.Projects[0].Failures = mostFailures }, ""},
		"a task that was asked for starts alone": {func(s *State) {
			s.Projects[0].AreLanesGoing, s.Wanted = false, map[agents.TaskID]bool{"c": true}
		}, "dispatch c"},
		"a task whose wait is over keeps its turn": {func(s *State) { s.Tasks[0].After, s.Watched["a"] = "gone", true }, "release a, dispatch b"},
		"auto takes only what is proven": {func(s *State) {
			lanes := at(s, lane.Review, lane.Review)
			s.Land, lanes[0].Merit, lanes[1].Merit = config.LandAuto, lane.Holds, lane.Proven
		}, "dispatch c, enqueue b [b]"},
		"a batch is oldest first": {func(s *State) {
			at(s, lane.Queued, lane.Queued, lane.Queued)[2].Ticket.Since = noon().Add(-time.Hour)
		}, "land c [c a b]"},
		"a repository has one landing": {func(s *State) { at(s, lane.Landing, lane.Queued)[0].HasJob = true }, ""},
		"another base waits its turn":  {func(s *State) { at(s, lane.Queued, lane.Queued, lane.Queued)[1].Base = "release" }, "land a [a]"},
		"one that has to wait holds up no other": {func(s *State) {
			at(s, lane.Queued, lane.Queued)[0].NotBefore = noon().Add(time.Second)
		}, "wake, land b [b]"},
		"nothing lands from under an agent": {func(s *State) { at(s, lane.Queued, lane.Coding)[0].IsAtWork = true }, "mirror a [a]"},
		"a task with no agent is blocked": {func(s *State) {
			first := &at(s, lane.Coding, lane.Coding)[0]
			first.Agent, first.IsAtWork = nil, false
		}, "block a"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			state := laneProject()
			test.change(&state)
			var got []string
			for _, action := range Plan(state, noon()) {
				got = append(got, strings.TrimSpace(strings.TrimSuffix(fmt.Sprint(action.Kind, " ", action.Task, " ", action.Lanes), " []")))
			}
			if strings.Join(got, ", ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
