package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/gitgang"
	"ggboss/config"
)

// runTime is how a run's id begins.
const runTime = "20060102-150405"

func fusionRuns(root string) ([]Session, error) {
	folder := filepath.Join(root, ".pangloss", "runs")
	entries, err := os.ReadDir(folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var all []Session
	for _, entry := range entries {
		id := entry.Name()
		started, notARun := time.Parse(runTime, id[:min(len(id), len(runTime))])
		for _, first := range []string{"run.json", "answers.json"} { // Pangloss writes only the second
			if info, err := os.Stat(filepath.Join(folder, id, first)); notARun != nil && err == nil { // the user named it
				started, notARun = info.ModTime(), nil
			}
		}
		if notARun != nil || !entry.IsDir() {
			continue
		}
		s := &gitgang.Session{Metadata: gitgang.Metadata{ID: id, StartedAt: gitgang.Stamp(started), Kind: FusionKind}, Dir: filepath.Join(folder, id)}
		all = append(all, Session{Session: s, Path: s.Dir, lock: filepath.Join(s.Dir, "lock"), read: func() error {
			run := artifacts{dir: s.Dir}
			run.read()
			s.Records = run.records
			return run.err
		}})
	}
	return all, err
}

// artifacts reads a run's files as records. A run that was cut short lacks the later ones.
type artifacts struct {
	dir     string
	records []gitgang.Record
	// written is the time of the file that was opened last.
	written string
	err     error
}

func (a *artifacts) open(name string) config.File {
	file, err := config.ReadOptional(filepath.Join(a.dir, name))
	if info, missing := os.Stat(file.Path); missing == nil {
		a.written = gitgang.Stamp(info.ModTime())
	}
	a.err = errors.Join(a.err, err)
	return file
}

func (a *artifacts) decode(name string, into any) {
	err := a.open(name).DecodeJSON(into)
	a.err = errors.Join(a.err, err)
}

func (a *artifacts) add(r gitgang.Record) {
	r.TS = a.written
	a.records = append(a.records, r)
}

func (a *artifacts) document(kind, name string) {
	if text := string(a.open(name).Text); text != "" {
		a.add(gitgang.Record{Type: kind, Text: text})
	}
}

func (a *artifacts) read() {
	var answers struct {
		Request        string
		Clarifications []struct{ Question, Answer string }
	}
	if a.decode("answers.json", &answers); answers.Request != "" {
		a.add(gitgang.Record{Type: gitgang.UserRecord, Text: answers.Request})
	}
	for _, c := range answers.Clarifications {
		a.add(gitgang.Record{Type: "clarification", Text: c.Question + "\n\n" + c.Answer})
	}
	a.document("plan", "plan.md")
	// The numbers may start at 0 or at 1.
	for round := 0; ; round++ {
		name := fmt.Sprintf("round-%d", round)
		if _, err := os.Stat(filepath.Join(a.dir, name)); err == nil {
			a.round(name)
		} else if round > 0 {
			break
		}
	}
	unreadable, _ := os.ReadDir(filepath.Join(a.dir, fusion.UnreadableFolder)) // most runs have none
	for _, entry := range unreadable {
		var record gitgang.Record
		a.decode(filepath.Join(fusion.UnreadableFolder, entry.Name()), &record)
		a.add(record)
	}
	var final struct {
		Selection *struct{ WinnerAgentID, WinnerBranch, Reason string }
	}
	if a.decode("final-selection.json", &final); final.Selection != nil {
		won := final.Selection
		answer := fmt.Sprintf("%s won, on %s. %s", won.WinnerAgentID, won.WinnerBranch, won.Reason)
		a.add(gitgang.Record{Type: gitgang.OrchestratorRecord, Payload: &gitgang.Synthesis{BestAnswer: answer}})
	}
}

func (a *artifacts) round(name string) {
	var lanes []struct{ AgentID, Branch, Summary, DiffStat, Error string }
	a.decode(filepath.Join(name, "code-outcomes.json"), &lanes)
	for _, lane := range lanes {
		r := gitgang.Record{Type: gitgang.AgentEndRecord, Agent: lane.AgentID, Status: "ok", Branch: lane.Branch, DiffSummary: lane.DiffStat, Text: cmp.Or(lane.Error, lane.Summary)}
		if lane.Error != "" {
			r.Status = "failed"
		}
		a.add(r)
	}
	a.document(name, filepath.Join(name, "summary.md"))
}
