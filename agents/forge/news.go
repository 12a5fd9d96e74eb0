package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/vt"
)

// News is what has become of a pull request.
type News struct {
	// Merged is the commit that it was merged as.
	Merged      string `json:",omitempty"`
	IsClosed    bool   `json:",omitempty"`
	HasConflict bool   `json:",omitempty"`
	// Failure has the failed checks of the commit, with their logs, once none is still running.
	Failure Remark `json:",omitzero"`
	// Comments are from accounts that may write to the repository.
	Comments []Remark `json:",omitempty"`
}

// Remark is some words, with an id that is the same whenever they are read.
type Remark struct{ ID, Text string }

// pull is one pull request, in the forge's REST API.
type pull struct {
	Forge
	host, repository, number string
}

// News reads a pull request whose head should be some commit. It leaves out the remarks that are known.
func (f Forge) News(ctx context.Context, address, commit string, isKnown func(id string) bool) (news News, err error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return news, err
	}
	p := pull{Forge: f, host: parsed.Host}
	p.repository, p.number, _ = strings.Cut(strings.Trim(parsed.Path, "/"), "/pull/")
	type state struct {
		State     string
		Merged    bool
		Commit    string `json:"merge_commit_sha"`
		Mergeable string `json:"mergeable_state"`
		Head      struct{ SHA string }
	}
	pages, err := read[state](ctx, p, "pulls/"+p.number)
	if err != nil {
		return news, err
	}
	switch now := pages[0]; {
	case now.Merged:
		return News{Merged: now.Commit}, nil
	case now.State == "closed":
		return News{IsClosed: true}, nil
	case now.Head.SHA != commit: // somebody else has pushed, and those checks are not the lane's
	case now.Mergeable == "dirty":
		news.HasConflict = true
	case !isKnown(failureID(commit)):
		if news.Failure, err = p.failure(ctx, commit); err != nil {
			return news, err
		}
	}
	news.Comments, err = p.comments(ctx, isKnown)
	return news, err
}

func failureID(commit string) string { return "checks of " + commit }

func (p pull) get(ctx context.Context, path string, flags ...string) (string, error) {
	return p.gh(ctx, "", slices.Concat([]string{"api", "--hostname", p.host}, flags, []string{"repos/" + p.repository + "/" + path})...)
}

// read returns each page of an answer.
func read[T any](ctx context.Context, p pull, path string) (pages []T, err error) {
	text, err := p.get(ctx, path, "--paginate")
	for decoder := json.NewDecoder(strings.NewReader(text)); err == nil && (decoder.More() || len(pages) == 0); {
		pages = append(pages, *new(T))
		err = decoder.Decode(&pages[len(pages)-1])
	}
	if err != nil {
		return nil, fmt.Errorf("ask %s about %s: %w", p.host, path, err)
	}
	return pages, nil
}

type checkRun struct {
	ID                       int64
	Name, Status, Conclusion string
	Output                   struct{ Title, Summary, Text string }
}

type status struct {
	Context, State, Description string
	Address                     string `json:"target_url"`
}

func (p pull) failure(ctx context.Context, commit string) (Remark, error) {
	runPages, err := read[struct {
		Runs []checkRun `json:"check_runs"`
	}](ctx, p, "commits/"+commit+"/check-runs")
	statusPages, unread := read[struct{ Statuses []status }](ctx, p, "commits/"+commit+"/status")
	if err := cmp.Or(err, unread); err != nil {
		return Remark{}, err
	}
	var runs []checkRun
	for _, page := range runPages {
		runs = append(runs, page.Runs...)
	}
	if slices.ContainsFunc(runs, func(run checkRun) bool { return run.Status == "in_progress" || run.Status == "queued" }) {
		return Remark{}, nil
	}
	var failed []string
	for _, run := range runs {
		if run.Conclusion == "failure" || run.Conclusion == "timed_out" {
			failed = append(failed, run.Name+":\n"+p.logOf(ctx, run))
		}
	}
	for _, page := range statusPages {
		for _, s := range page.Statuses {
			if s.State == "failure" || s.State == "error" {
				failed = append(failed, strings.TrimSpace(s.Context+": "+s.Description+" "+s.Address))
			}
		}
	}
	if len(failed) == 0 {
		return Remark{}, nil
	}
	const mostChecks = 5
	return Remark{failureID(commit), vt.PlainLines(strings.Join(failed[:min(len(failed), mostChecks)], "\n\n"))}, nil
}

// logOf is the end of a job's log, up to its last error. Only GitHub's own runner has one.
func (p pull) logOf(ctx context.Context, run checkRun) string {
	const longest = 8000
	log, err := p.get(ctx, fmt.Sprintf("actions/jobs/%d/logs", run.ID))
	if err != nil {
		log = strings.Join([]string{run.Output.Title, run.Output.Summary, run.Output.Text}, "\n")
	}
	if at := strings.LastIndex(log, "##[error]"); at >= 0 { // what follows is the job's cleaning up
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return strings.TrimSpace(strings.ToValidUTF8(log[max(len(log)-longest, 0):], ""))
}

type comment struct {
	ID                int64
	Body, Path, State string
	Line              int
	User              struct{ Login string }
}

func (p pull) comments(ctx context.Context, isKnown func(string) bool) (remarks []Remark, err error) {
	const longest = 8000
	mayWrite := map[string]bool{}
	for _, path := range []string{"pulls/" + p.number + "/reviews", "pulls/" + p.number + "/comments", "issues/" + p.number + "/comments"} {
		pages, err := read[[]comment](ctx, p, path)
		if err != nil {
			return nil, err
		}
		for _, c := range slices.Concat(pages...) {
			id, login := fmt.Sprint(path, "/", c.ID), c.User.Login
			if isKnown(id) || strings.TrimSpace(c.Body) == "" || slices.Contains([]string{"APPROVED", "PENDING", "DISMISSED"}, c.State) {
				continue
			}
			if _, isAsked := mayWrite[login]; !isAsked {
				mayWrite[login] = p.mayWrite(ctx, login)
			}
			if mayWrite[login] {
				remarks = append(remarks, Remark{id, vt.PlainLines(login + c.place() + ":\n" + agents.Clip(c.Body, longest))})
			}
		}
	}
	return remarks, nil
}

func (c comment) place() string {
	if c.Path == "" {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf(", on %s:%d", c.Path, c.Line), ":0")
}

// mayWrite asks, since being a member or a collaborator does not say so. What is not known is a no.
func (p pull) mayWrite(ctx context.Context, login string) bool {
	pages, err := read[struct{ Permission string }](ctx, p, "collaborators/"+url.PathEscape(login)+"/permission")
	return err == nil && slices.Contains([]string{"admin", "write"}, pages[0].Permission)
}
