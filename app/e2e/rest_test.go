package e2e

import (
	"strings"
	"testing"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/app/command/runcmd"
)

// slowTests writes a test script into the project api. It fails as a runner does, once the folder above has a file "go".
func (s *session) slowTests() {
	const dir = "api"
	s.write(dir+"/test.sh", "until test -e "+s.path(dir+"/../go")+"; do sleep 0.05; done\necho '--- FAIL: TestSum (0.00s)'\nexit 1\n")
}

// lastTurn is an agent's latest turn that has ended, as the log has it.
func (s *session) lastTurn(name string) agents.Turn {
	s.Helper()
	var state agents.Team
	for _, event := range s.events() {
		state = agents.Apply(state, event)
	}
	agent := state.Agent(agents.Name(name))
	if agent == nil || agent.Last == nil {
		s.Fatalf("%s has ended no turn", name)
	}
	return *agent.Last
}

func outcomesOf(runs []evidence.OwnRun) string {
	var outcomes []string
	for _, run := range runs {
		outcomes = append(outcomes, string(run.Outcome))
	}
	return strings.Join(outcomes, " ")
}

// lastRuns is how the checks of that turn went.
func (s *session) lastRuns(name string) string {
	s.Helper()
	return outcomesOf(evidence.ReadOwnRuns(s.lastTurn(name).Tools, s.dir, nil).List())
}

func TestATurnWaitsForACheckInTheBackgroundAlsoAcrossACrash(t *testing.T) {
	s := start(t)
	s.slowTests()
	s.hitch("w")
	s.send(agents.Delivered, "w", "<<sh:sh api/test.sh > log 2>&1 &>><<say:the tests are running>>")
	s.untilPrints([]string{"status", "w"}, "working", "waits for sh api/test.sh")
	s.send(agents.Queued, "w", "<<hang:next>>")
	s.crash()
	s.untilPrints([]string{"status", "w"}, "working", "waits for sh api/test.sh")
	equal(t, "the turns that have ended", len(s.events("--type", "turn_ended")), 0)

	s.write("go", "")
	s.shows("w", "<<hang:next>>")
	equal(t, "the answer", s.lastTurn("w").Reply, "the tests are running")
	equal(t, "the runs", s.lastRuns("w"), "unknown")
}

func TestAWaitingTurnTakesUrgentMessagesAndCanBeInterrupted(t *testing.T) {
	s := start(t)
	s.slowTests()
	s.hitch("w")
	answer := s.background("send", "w", "--wait", "<<sh:sh api/test.sh > log 2>&1 &>><<say:first>>")
	s.untilPrints([]string{"status", "w"}, "waits for")
	s.send(agents.Delivered, "w", "--now", "<<say:second>>")
	s.shows("w", "● second")
	s.untilPrints([]string{"status", "w"}, "waits for")
	s.run("interrupt", "w").prints("has stopped")
	answer().exits(1).prints("interrupted")
	equal(t, "the messages of the turn", len(s.lastTurn("w").Messages), 2)
}

func TestATurnDoesNotWaitForAServer(t *testing.T) {
	s := start(t)
	s.write("serve.sh", "exec sleep 600")
	s.hitch("w")
	s.run("send", "w", "--wait", "<<sh:sh serve.sh > log 2>&1 &>><<say:it is up>>").prints("it is up")
	for _, event := range s.events("--type", "state_changed") {
		if strings.Contains(event.Reading.Detail, "waits for") {
			t.Errorf("it %s", event.Reading.Detail)
		}
	}
}

func TestATurnKeepsWhatItsChecksPrintedAndNoOtherOutput(t *testing.T) {
	s := start(t)
	s.slowTests()
	s.write("go", "")
	s.write("notes", "swordfish")
	s.hitch("w")
	s.run("send", "w", "--wait", "<<sh:cat notes>><<sh:sh api/test.sh | tail -5>>")
	equal(t, "the runs", s.lastRuns("w"), "failed")
	equal(t, "the output of cat", s.lastTurn("w").Tools[0].Output, "")
}

func TestEvidenceReadsATranscriptWithNoServer(t *testing.T) {
	s := start(t)
	s.write("chat.jsonl", `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"go test ./... | tail"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"FAIL\tshop\t0.1s\u001b[2J"}]}}
`)
	equal(t, "the runs", outcomesOf(decode[runcmd.OwnRuns](s.run("evidence", "chat.jsonl", "--json")).Runs), "failed")
	text := s.run("evidence", "chat.jsonl").prints("failed   go test ./... | tail", "FAIL shop 0.1s").stdout
	equal(t, "an escape was printed", strings.Contains(text, "\x1b"), false)
	s.write("quiet.jsonl", `{"type":"user","message":{"content":"hello"}}`)
	equal(t, "no runs", strings.Join(strings.Fields(s.run("evidence", "quiet.jsonl", "--json").stdout), ""), `{"runs":[]}`)
	s.write("notes.md", "# Notes\n")
	s.try("evidence", "notes.md").exits(1).prints("notes.md", "not a transcript")
	s.try("evidence", "missing.jsonl").exits(1).prints("missing.jsonl", "no such file")
	s.try("evidence").exits(2)
	s.try("roster").exits(3)
}
