package gitgang

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"ggboss/agents"
)

func TestSessionIsHeldAndReadBack(t *testing.T) {
	folder := t.TempDir()
	s, err := Create(folder, Metadata{Reviewer: "codex"})
	if err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for turn := range 20 {
		writers.Go(func() {
			if err := s.Append(Record{Turn: turn, Type: OrchestratorRecord, Payload: &Synthesis{BestAnswer: "a < b"}}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if _, err := Open(folder, s.ID); !errors.Is(err, agents.ErrRefused) {
		t.Fatalf("opening a held session gives %v", err)
	}
	s.Close()
	if s.Append(Record{Type: ClearRecord}) == nil {
		t.Error("a closed session took a record")
	}
	pair, err := Create(folder, Metadata{Kind: PairKind})
	if err != nil {
		t.Fatal(err)
	}
	pair.Close()
	again, err := Open(folder, "")
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	if again.ID != s.ID || len(again.Records) != 20 || !reflect.DeepEqual(again.Records, s.Records) {
		t.Errorf("the newest panel is %s with %+v, want %s with %+v", again.ID, again.Records, s.ID, s.Records)
	}
	if _, err := Open(filepath.Join(folder, "other"), "../"+pair.ID); !errors.Is(err, agents.ErrRefused) {
		t.Errorf("a path as an id gives %v", err)
	}
}

func TestGitGangLogSurvivesATornLine(t *testing.T) {
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "old", metadataFile), `{"id":"old","startedAt":"2026-04-01T10:00:00.000Z","reviewer":"codex"}`)
	writeFile(t, filepath.Join(folder, "old", LogFile), `{"ts":"2026-04-01T10:00:01.000Z","turn":1,"type":"user","text":"why?","forcedMode":null}
{"turn":1,"type":"orchestrator","payload":{"bestAnswer":"Because.","disagreement":[{"topic":"cause","positions":{"codex":"cache"},"verdict":"codex is right","evidence":["a.go:3"]}],"mergePlan":{"pick":"codex","branches":["agents/codex/1"]}}}
{"turn":1,"type":"user","text":"and then?","forcedMode":"ask"}
{"turn":1,"type":"us`)
	s, err := Open(folder, "old")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := errors.Join(s.Append(Record{Type: "reviewer_verdict", Agent: "codex", Text: "Go on."}), s.Read()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Because.", "- codex: cache", "a.go:3", "- agents/codex/1", "## Turn 2\n\n**You /ask**\n\nand then?", "**codex, reviewer verdict**\n\nGo on."} {
		if !strings.Contains(s.Markdown(), want) {
			t.Errorf("the transcript lacks %q:\n%s", want, s.Markdown())
		}
	}
	if noted, _ := os.ReadFile(filepath.Join(s.Dir, "debug", "resume-errors.log")); !strings.Contains(string(noted), "line 4") {
		t.Errorf("the notes are %q", noted)
	}
}
