package sessions

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow/fusion"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/flow/oneshot"
	"ggboss/agents/flow/pair"
	"ggboss/agents/flow/panel"
	"ggboss/config"
)

// Result is what a run of any kind has come to, for the user to take.
type Result struct {
	// Branches are to be merged in their order.
	Branches []string
	// Base is the commit that the work began at, and BaseBranch the branch that was on it. Either may be unknown.
	Base, BaseBranch string
	Title, Body      string
	// Doubt is a sentence on why the work is not good, or "".
	Doubt string
	// IsHitched is set if no workflow has made it, but an agent from hitch --worktree.
	IsHitched bool
}

// ErrNoBranch is the cause for a session that was never meant to leave a branch.
var ErrNoBranch = errors.New("has no branch to take")

// Result reads what a session has come to. Its branches are as its files name them, and those may have come with a clone.
func (s Session) Result() (Result, error) {
	switch s.Kind {
	case FusionKind:
		return fusionResult(fusion.Folder(s.Path))
	case gitgang.OneshotKind:
		return s.oneshotResult()
	case gitgang.PairKind:
		return s.pairResult()
	case gitgang.PanelKind:
		return s.panelResult()
	}
	return Result{}, s.noBranch()
}

func (s Session) noBranch() error {
	return agents.Refuse("the %s session %s %w", s.Kind, s.ID, ErrNoBranch)
}

func fusionResult(folder fusion.Folder) (Result, error) {
	winner, err := folder.Winner()
	if err != nil {
		return Result{}, err
	}
	request, _ := folder.Request() // a run of Pangloss's own has none
	plan, _ := os.ReadFile(filepath.Join(string(folder), "plan.md"))
	result := Result{
		Branches: []string{winner.WinnerBranch}, Base: request.Base, BaseBranch: request.BaseBranch,
		Title: cmp.Or(request.Text, winner.WinnerBranch), Body: string(plan),
	}
	switch {
	case !winner.Green:
		result.Doubt = "Its checks did not pass."
	case winner.Rejected:
		result.Doubt = "Its reviews rejected it."
	case folder.AuditFault() != nil:
		result.Doubt = "It did not pass its security audit."
	}
	return result, nil
}

func (s Session) oneshotResult() (Result, error) {
	var report oneshot.Report
	file, err := config.ReadOptional(filepath.Join(s.Path, oneshot.ReportFile))
	if err == nil {
		err = file.DecodeJSON(&report)
	}
	if err != nil {
		return Result{}, err
	}
	if report.MergeBranch == "" {
		return Result{}, agents.Refuse("the one-shot %s has no merge branch; ggboss sessions show %[1]s names its agents' branches", s.ID)
	}
	result := Result{
		Branches: []string{report.MergeBranch}, Base: report.Base, BaseBranch: report.BaseBranch,
		Title: report.Task, Body: report.Task + "\n\n" + report.Description(),
	}
	if !report.IsApproved() {
		result.Doubt = "It was not approved."
	}
	return result, nil
}

func (s Session) pairResult() (Result, error) {
	if err := s.Load(); err != nil {
		return Result{}, err
	}
	var summary pair.Summary
	for _, record := range s.Records {
		if record.Type == gitgang.OrchestratorRecord {
			_ = json.Unmarshal(record.Detail, &summary) // GitGang's own have none
		}
	}
	if summary.Branch == "" {
		return Result{}, s.noBranch()
	}
	result := Result{Branches: []string{summary.Branch}, Base: summary.Base, Title: summary.Task, Body: summary.WhatAttempted}
	if summary.FinalVerdict != pair.Complete {
		result.Doubt = "It was not approved."
	}
	return result, nil
}

func (s Session) panelResult() (Result, error) {
	if err := s.Load(); err != nil {
		return Result{}, err
	}
	plan, _ := panel.NewestPlan(s.Records)
	if len(plan.Branches) == 0 {
		return Result{}, s.noBranch()
	}
	title, body := panel.Describe(s.Records, plan)
	result := Result{Branches: plan.Branches, Base: panel.BaseOf(s.Records, plan.Branches[0]), Title: title, Body: body}
	for _, record := range s.Records {
		if record.Type != gitgang.ChecksRecord {
			continue
		}
		result.Doubt = ""
		if last := (evidence.Verdict{Finding: evidence.Finding(record.Status)}); !last.Holds() {
			result.Doubt = "Its checks did not pass."
		}
	}
	return result, nil
}

// NewestWithBranch returns the run that was begun or resumed last, of those that leave a branch.
// If that one has failed, it is still the one: an older run's work is not what the user means.
func (st Store) NewestWithBranch() (Session, error) {
	all, err := st.List()
	all = slices.DeleteFunc(all, func(s Session) bool { return s.Kind == BossKind })
	slices.SortStableFunc(all, func(a, b Session) int { return b.usedAt().Compare(a.usedAt()) })
	for _, s := range all {
		if _, err := s.Result(); !errors.Is(err, ErrNoBranch) {
			return s, nil
		}
	}
	return Session{}, cmp.Or(err, agents.Refuse("there is no run with a branch in %s; see ggboss sessions", st.Root))
}

func (s Session) usedAt() time.Time {
	for _, name := range []string{"answers.json", gitgang.LogFile} {
		if info, err := os.Stat(filepath.Join(s.Path, name)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// Branches lists all that a session's files name, whether or not they are still there.
func (s Session) Branches() (branches []string) {
	_ = s.Load() // as many as can be read
	for _, record := range s.Records {
		branches = append(branches, record.Branch)
	}
	result, _ := s.Result() // it may have none
	return append(branches, result.Branches...)
}
