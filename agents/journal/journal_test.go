package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ggboss/agents"
)

func TestATornLastLineIsCutBeforeTheNextEvent(t *testing.T) {
	whole := `{"v":1,"type":"tick","source":"first"}` + "\n"
	for _, torn := range []string{"", "{", `{"v":1,"type":"tick"}`, `{"reason":"` + strings.Repeat("x", 10_000)} {
		path := filepath.Join(t.TempDir(), "events.jsonl")
		if err := os.WriteFile(path, []byte(whole+torn), 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		err = errors.Join(log.Append(agents.Event{Type: agents.Tick, Source: "second"}), log.Close(),
			Read(path, func(event agents.Event, _ []byte) { got += event.Source + " " }))
		if got != "first second " || err != nil {
			t.Errorf("after %.20q the log reads %q, %v", torn, got, err)
		}
	}
}

// agentsIn lists a state's agents.
func agentsIn(team agents.Team, err error) string {
	var names []agents.Name
	for _, agent := range team.Agents {
		names = append(names, agent.Name)
	}
	return fmt.Sprint(names, err)
}

func TestALongLogIsSetAsideAndStillHasTheWholeState(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var state agents.Team
	var serial int64
	add := func(event agents.Event) {
		if log.StateDue() && event.Type != agents.TeamStarted {
			err = errors.Join(err, log.Append(agents.Event{Type: agents.TeamState, Serial: serial, Agents: state.Agents}))
		}
		serial++
		event.Serial = serial
		state, err = agents.Apply(state, event), errors.Join(err, log.Append(event))
	}
	add(agents.Event{Type: agents.TeamStarted})
	add(agents.Event{Type: agents.AgentHitched, Agent: "first", Spec: &agents.Spec{Name: "first"}})
	// What an agent says must never pass for a record of the state.
	filler := strings.Repeat("\n"+`{"v":1,"type":"team_started"}`+strings.Repeat("x", 64<<10), 16)
	for range 2*MaxSize/len(filler) + 20 {
		add(agents.Event{Type: agents.Tick, Reason: filler})
	}
	add(agents.Event{Type: agents.AgentHitched, Agent: "last", Spec: &agents.Spec{Name: "last"}})
	if got := agentsIn(Replay(path)); got != "[first last] <nil>" || err != nil {
		t.Errorf("it replays as %s, after %v", got, err)
	}
	files, _ := filepath.Glob(path + "*")
	for _, file := range files {
		if info, _ := os.Stat(file); len(files) != 2 || info.Size() > MaxSize+2*stateGap {
			t.Errorf("%s has %d bytes, among %q", file, info.Size(), files)
		}
	}
	const back = 20 // into the earlier file
	var seen []int64
	err = Since(path, serial-back, func(event agents.Event, _ []byte) {
		if event.Serial > serial-back && event.Type != agents.TeamState {
			seen = append(seen, event.Serial)
		}
	})
	if len(seen) != back || !slices.IsSorted(seen) || err != nil {
		t.Errorf("the last %d events are %v, %v", back, seen, err)
	}
	add(agents.Event{Type: agents.TeamStarted})
	if got := agentsIn(Previous(path)); got != "[first last] <nil>" || log.Close() != nil {
		t.Errorf("the previous run is %s", got)
	}
}
