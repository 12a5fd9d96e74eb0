package fusion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/config"
)

const (
	auditFile  = "security-audit.json"
	mostAudit  = 48000
	auditShape = `You cannot change anything. This folder holds the code, and ` + diffFile + ` the whole diff. Answer with one JSON object, whose list is empty if all is well:
{"findings": [{"severity": "low, medium, high or critical", "category": "", "location": "file:line", "detail": "", "recommendation": ""}], "summary": ""}`
)

// Severity is how grave a finding is.
type Severity string

func severities() []Severity { return []Severity{"none", "info", "low", "medium", "high", "critical"} }

func (s Severity) rank() int     { return slices.Index(severities(), s) }
func (s Severity) isGrave() bool { return s.rank() >= Severity("high").rank() }

// severityOf reads a model's word. One that is unknown counts as grave, since it may be.
func severityOf(word Severity) Severity {
	word = config.Word(word)
	switch {
	case word.rank() >= 0:
		return word
	case word == "moderate" || word == "warning":
		return "medium"
	case slices.Contains([]Severity{"minor", "nit", "trivial", "note", "informational"}, word):
		return "low"
	}
	return "high"
}

// Finding is one fault that an auditor has seen.
type Finding struct {
	Severity       Severity `json:"severity"`
	Category       string   `json:"category"`
	Location       string   `json:"location"`
	Detail         string   `json:"detail"`
	Recommendation string   `json:"recommendation"`
}

// Audit is security-audit.json.
type Audit struct {
	Findings []Finding `json:"findings"`
	Highest  Severity  `json:"highestSeverity"`
	Passed   bool      `json:"passed"`
	Summary  string    `json:"summary"`
	Auditors []string  `json:"auditors"`
	// Unread are the lanes whose answer made no sense, and so may have held a finding. Absent are those that gave none.
	Unread []string `json:"unread,omitempty"`
	Absent []string `json:"absent,omitempty"`
}

// readAudit counts the findings as plain text too, so that one in another shape is not taken for none.
func readAudit(answer string) (Audit, error) {
	type listing struct{ Findings *[]string }
	listed, err := flow.JSON(func(*listing) error { return nil })(answer)
	if err != nil || listed.Findings == nil {
		return Audit{}, cmp.Or(err, errors.New("findings must be a list, which may be empty"))
	}
	return flow.JSON(func(a *Audit) error { return a.check(len(*listed.Findings)) })(answer)
}

func (a *Audit) check(listed int) error {
	if a.Findings = orEmpty(a.Findings); len(a.Findings) < listed {
		return errors.New("each finding needs a severity and a detail")
	}
	for i, finding := range a.Findings {
		a.Findings[i].Severity = severityOf(finding.Severity)
	}
	return nil
}

func highest(findings []Finding) Severity {
	worst := severities()[0]
	for _, finding := range findings {
		worst = severities()[max(worst.rank(), finding.Severity.rank())]
	}
	return worst
}

func (a *Audit) lines(all bool) (lines []string) {
	for _, f := range a.Findings {
		if all || f.Severity.isGrave() {
			heading := strings.TrimSuffix(fmt.Sprintf("%s, %s", f.Severity, f.Location), ", ")
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %s", heading, f.Detail, f.Recommendation)))
		}
	}
	return lines
}

func (a *Audit) fault() error {
	switch {
	case a == nil || a.Passed:
		return nil
	case len(a.Auditors) == 0:
		return errors.New("no security audit of the winner could be read")
	case !a.Highest.isGrave():
		return fmt.Errorf("the security audit by %s could not be read", strings.Join(a.Unread, ", "))
	}
	return fmt.Errorf("the security audit has found a fault of %s severity", a.Highest)
}

func (a *Audit) text() string {
	if a.Passed {
		return fmt.Sprintf("The security audit passes, by %s.", strings.Join(a.Auditors, ", ")) + flow.Bullets("No audit came from", a.Absent) + flow.Bullets("Findings", a.lines(true))
	}
	return fmt.Sprintf("It FAILS the audit: %v.", a.fault()) + flow.Bullets("Findings", a.lines(true))
}

// secure audits the winner, and plays further rounds while there is something grave to mend.
func (f *fusion) secure(ctx context.Context, last *verdict) (*verdict, *Audit, error) {
	for {
		audit, err := step(ctx, f, fmt.Sprintf("r%d/audit", f.round), func() (*Audit, error) { return f.audit(ctx, last.Winner) })
		if audit == nil || ctx.Err() != nil {
			return last, nil, cmp.Or(context.Cause(ctx), err)
		}
		f.save(auditFile, audit)
		f.save(filepath.Join(f.roundFolder(), auditFile), audit)
		f.run.Box("security audit", map[bool]feed.Tone{true: feed.Good, false: feed.Bad}[audit.Passed], audit.text())
		if !audit.Highest.isGrave() || f.securityRound >= f.Settings.SecurityRounds {
			return last, audit, nil
		}
		unsafe := *last
		unsafe.Winner = new(*last.Winner)
		unsafe.Winner.IsUnsafe = true
		unsafe.Selection.Brief = Brief{MustFix: audit.lines(false)}
		f.round++
		f.securityRound++
		mended, err := f.playOnce(ctx, &unsafe)
		if err != nil {
			return last, audit, err
		}
		if mended.Winner.Commit == last.Winner.Commit || mended.fault() != nil {
			return mended, audit, nil //nolint:nilerr // the caller reports a winner's fault
		}
		last = mended
	}
}

// audit has every lane read the winner. One that could not be read is not kept, so a resumed run tries again.
func (f *fusion) audit(ctx context.Context, winner *Outcome) (*Audit, error) {
	f.phase("auditing")
	dir, patch, err := f.viewWithDiff(ctx, "audited", winner.Commit)
	if err != nil {
		return nil, err
	}
	reports := make([]Audit, len(f.lanes))
	f.eachLane(func(l *lane) {
		name := fmt.Sprintf("r%d/audit-%s", f.round, l.ID)
		prompt := fmt.Sprintf("Audit this change for faults of security.\n%s\n\n%s", auditShape, flow.Excerpt(patch, mostAudit))
		hasAnswered := false
		read := func(answer string) (Audit, error) {
			hasAnswered = true
			return readAudit(answer)
		}
		report, err := step(ctx, f, name, func() (Audit, error) { return ask(ctx, f, l, name, prompt, dir, read) })
		switch {
		case err == nil:
			reports[l.index] = report
			return
		case hasAnswered:
			reports[l.index].Unread = []string{l.ID}
		default:
			reports[l.index].Absent = []string{l.ID}
		}
		if ctx.Err() == nil {
			f.run.Warn(fmt.Errorf("there is no audit by %s: %w", l.ID, err))
		}
	})
	audit := &Audit{Findings: []Finding{}, Auditors: []string{}}
	for i, report := range reports {
		if report.Findings == nil {
			audit.Unread, audit.Absent = append(audit.Unread, report.Unread...), append(audit.Absent, report.Absent...)
		} else {
			audit.Auditors, audit.Findings = append(audit.Auditors, f.lanes[i].ID), append(audit.Findings, report.Findings...)
			audit.Summary = cmp.Or(audit.Summary, report.Summary)
		}
	}
	if len(audit.Findings) > 1 {
		f.mergeFindings(ctx, audit, dir)
	}
	audit.Highest = highest(audit.Findings)
	audit.Passed = len(audit.Auditors) > 0 && len(audit.Unread) == 0 && !audit.Highest.isGrave()
	if !audit.Passed && !audit.Highest.isGrave() {
		return audit, audit.fault()
	}
	return audit, context.Cause(ctx)
}

// mergeFindings leaves them as they are if the merge fails, or would make a failed audit pass.
func (f *fusion) mergeFindings(ctx context.Context, audit *Audit, dir string) {
	prompt := fmt.Sprintf("Merge these findings of security: join those that are the same, and drop none.\n%s\n\n%s", auditShape, config.CompactJSON(audit.Findings))
	merged, err := ask(ctx, f, f.synthesizer(), fmt.Sprintf("r%d/audit", f.round), prompt, dir, readAudit)
	if err == nil && highest(merged.Findings).rank() >= highest(audit.Findings).rank() {
		audit.Findings, audit.Summary = merged.Findings, merged.Summary
	}
}
