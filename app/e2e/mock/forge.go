package mock

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// ForgeURL is the address of the one pull request that a Forge can have.
const ForgeURL = "https://github.com/owner/app/pull/7"

// Forge is as much of GitHub's API as gh needs to open that request, and ggboss to follow it.
type Forge struct {
	// Bare is the repository that is pushed to.
	Bare string

	mu    sync.Mutex
	state ForgeState
}

// ForgeState is what a test reads and sets.
type ForgeState struct {
	Opened            int
	Head, Base, Title string
	// Merged is the commit that it was merged as.
	Merged   string
	IsClosed bool
	// Logs has the log of a failed job, by commit.
	Logs     map[string]string
	Comments []ForgeComment
	// Polls counts the times that its comments were read to the end.
	Polls int
}

// ForgeComment is a review comment. Only the account maintainer may write to the repository.
type ForgeComment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	Path string `json:"path"`
	Line int    `json:"line"`
	User struct {
		Login string `json:"login"`
	} `json:"user"`
}

// Change edits the state, and returns it.
func (f *Forge) Change(edit func(*ForgeState)) ForgeState {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.state)
	return f.state
}

// State returns it.
func (f *Forge) State() ForgeState { return f.Change(func(*ForgeState) {}) }

// tip is the commit of the request's branch.
func (f *Forge) tip() string {
	commit, _ := exec.Command("git", "--git-dir", f.Bare, "rev-parse", "--verify", "--quiet", f.state.Head).Output()
	return strings.TrimSpace(string(commit))
}

func (f *Forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	defer f.mu.Unlock()
	answer := f.rest(strings.TrimPrefix(r.URL.Path, "/repos/owner/app/"))
	if r.URL.Path == "/graphql" {
		answer = f.graph(gjson.ParseBytes(body))
	}
	if w.Header().Set("Content-Type", "application/json"); answer == "" {
		w.WriteHeader(http.StatusNotFound)
		answer = `{"message":"Not Found"}`
	}
	_, _ = io.WriteString(w, answer)
}

func (f *Forge) graph(request gjson.Result) string {
	query, input := request.Get("query").Str, request.Get("variables.input")
	switch s := &f.state; {
	case strings.Contains(query, "createPullRequest"):
		s.Opened, s.IsClosed = s.Opened+1, false
		s.Head, s.Base, s.Title = input.Get("headRefName").Str, input.Get("baseRefName").Str, input.Get("title").Str
		return fmt.Sprintf(`{"data":{"createPullRequest":{"pullRequest":{"id":"1","url":%q}}}}`, ForgeURL)
	case strings.Contains(query, "PullRequestForBranch") && s.Opened > 0 && !s.IsClosed:
		const open = `{"data":{"repository":{"pullRequests":{"nodes":[{"url":%q,"state":"OPEN","headRefName":%q,"baseRefName":%q}]}}}}`
		return fmt.Sprintf(open, ForgeURL, s.Head, s.Base)
	case strings.Contains(query, "PullRequestForBranch"):
		return `{"data":{"repository":{"pullRequests":{"nodes":[]}}}}`
	}
	return `{"data":{"repository":{"id":"1","name":"app","owner":{"login":"owner"},"viewerPermission":"WRITE","defaultBranchRef":{"name":"main"}}}}`
}

func (f *Forge) rest(path string) string {
	s := &f.state
	commit, _, _ := strings.Cut(strings.TrimPrefix(path, "commits/"), "/")
	switch path {
	case "pulls/7":
		state := map[bool]string{false: "open", true: "closed"}[s.IsClosed || s.Merged != ""]
		return fmt.Sprintf(`{"state":%q,"merged":%t,"merge_commit_sha":%q,"head":{"sha":%q}}`, state, s.Merged != "", s.Merged, f.tip())
	case "commits/" + commit + "/check-runs":
		conclusion := map[bool]string{false: "success", true: "failure"}[s.Logs[commit] != ""]
		return fmt.Sprintf(`{"check_runs":[{"id":1,"name":"build","status":"completed","conclusion":%q}]}`, conclusion)
	case "commits/" + commit + "/status":
		return `{"state":"pending","statuses":[]}`
	case "actions/jobs/1/logs":
		return s.Logs[f.tip()]
	case "pulls/7/comments":
		text, _ := json.Marshal(append([]ForgeComment{}, s.Comments...))
		return string(text)
	case "issues/7/comments":
		s.Polls++
		return "[]"
	case "pulls/7/reviews":
		return "[]"
	case "collaborators/maintainer/permission":
		return `{"permission":"write"}`
	case "collaborators/stranger/permission":
		return `{"permission":"read"}`
	}
	return ""
}
