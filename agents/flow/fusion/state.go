package fusion

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/flow"
	"ggboss/agents/flow/fusionconfig"
	"ggboss/config"
)

// Request is what a run was asked for. It is saved, so that the run can be resumed.
type Request struct {
	Text  string              `json:"request"`
	Lanes []fusionconfig.Lane `json:"lanes"`
	// Base is the commit that the run began at, and BaseBranch the branch that was on it.
	Base          string              `json:"base"`
	BaseBranch    string              `json:"baseBranch"`
	Settings      fusionconfig.Config `json:"recipe"`
	Yes           bool                `json:"yes"`
	Overnight     bool                `json:"overnight"`
	KeepWorktrees bool                `json:"keepWorktrees"`
}

// UnreadableFolder has, among a run's artifacts, a record of each answer that could not be read.
const UnreadableFolder = "unreadable"

// Folder is one run's artifacts.
type Folder string

// Runs is where a repository's runs are kept.
func Runs(root string) string { return filepath.Join(root, ".pangloss", "runs") }

// NewID names a run by the time.
func NewID() string { return time.Now().UTC().Format("20060102-150405-") + agents.NewID()[:4] }

// Find returns the folder of the run with an id or, given none, of the newest.
func Find(root, id string) (Folder, error) {
	entries, _ := os.ReadDir(Runs(root)) // with none, no id is found
	var newest time.Time
	found := ""
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(Runs(root), entry.Name(), "answers.json")); entry.Name() == id || id == "" && err == nil && info.ModTime().After(newest) {
			if found = entry.Name(); err == nil {
				newest = info.ModTime()
			}
		}
	}
	if found == "" {
		return "", agents.Refuse("there is no run %s in %s; see ggboss sessions", id, Runs(root))
	}
	return Folder(filepath.Join(Runs(root), found)), nil
}

// ID is the run's.
func (f Folder) ID() string { return filepath.Base(string(f)) }

func (f Folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

func (f Folder) read(name string, into any) error {
	file, err := config.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return file.DecodeJSON(into)
}

// Request returns what the run was asked for.
func (f Folder) Request() (request Request, err error) {
	if err = f.read("run.json", &request); errors.Is(err, os.ErrNotExist) {
		err = agents.Refuse("%s has no run.json, so it cannot be resumed; start another run", f)
	}
	return request, err
}

// Hold locks the folder, for as long as the run is live.
func (f Folder) Hold() (release func(), err error) {
	lock := flock.New(f.path("lock"), flock.SetPermissions(0o600))
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	if held, err := lock.TryLock(); !held {
		return nil, cmp.Or(err, agents.Refuse("the run %s is under way; see ggboss roster", f.ID()))
	}
	return func() { _ = lock.Close() }, nil
}

// Recall implements flow.Steps.
func (f Folder) Recall(step string, into any) (bool, error) {
	err := f.read(filepath.Join("steps", step+".json"), into)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Keep implements flow.Steps.
func (f Folder) Keep(step string, value any) error {
	return config.WriteJSON(f.path("steps", step+".json"), value)
}

// step is one that is kept among the artifacts, so that --resume finds it even after a cancel.
func step[T any](ctx context.Context, f *fusion, name string, work func() (T, error)) (T, error) {
	return flow.StepIn(ctx, f.run, f.folder, name, work)
}

// Plan is plan.json.
type Plan struct {
	Summary            string   `json:"summary"`
	Scope              []string `json:"scope"`
	Steps              []string `json:"steps"`
	AcceptanceCriteria []string `json:"acceptance_criteria"`
	OriginalRequest    string   `json:"original_request"`
	Clarifications     []Answer `json:"clarifications"`
	SynthesizedBy      string   `json:"synthesized_by"`
	Round              int      `json:"round"`
}

// Answer is a change that the user asked for in the plan.
type Answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Markdown is the plan as people and models read it.
func (p Plan) Markdown() string {
	return p.Summary + flow.Bullets("Scope", p.Scope) + flow.Bullets("Steps", p.Steps) + flow.Bullets("Acceptance criteria", p.AcceptanceCriteria)
}

// Outcome is one lane's work in one round, a row of code-outcomes.json.
type Outcome struct {
	AgentID       string   `json:"agentId"`
	Branch        string   `json:"branch"`
	WorktreePath  string   `json:"worktreePath"`
	Done          bool     `json:"done"`
	Summary       string   `json:"summary"`
	RemainingWork []string `json:"remainingWork"`
	Build         struct {
		Passed bool `json:"passed"`
	} `json:"build"`
	Tests             Counts   `json:"tests"`
	FilesChanged      []string `json:"filesChanged"`
	DiffStat          string   `json:"diffStat"`
	NotesForReviewers []string `json:"notesForReviewers"`
	DurationMs        int64    `json:"durationMs"`
	Error             string   `json:"error,omitempty"`

	Lane   string `json:"lane"`
	Round  int    `json:"round"`
	Commit string `json:"commit"`
	// Green is set when files have changed and the verdict on them holds.
	Green    bool             `json:"green"`
	Checks   []*evidence.Run  `json:"checks"`
	Evidence evidence.Verdict `json:"evidence,omitzero"`
	// Weakened says how the lane has deleted or cut back tests that were there.
	Weakened   []string    `json:"weakened,omitempty"`
	Acceptance *Acceptance `json:"acceptance,omitempty"`
	// IsUnsafe is set on a winner that has failed the security audit.
	IsUnsafe bool `json:"unsafe,omitempty"`
	// CrossTests has, by lane, whether this code passes that lane's tests.
	CrossTests map[string]bool `json:"crossTests,omitempty"`
}

// verdict is the judge's. A saved outcome may have only its checks.
func (o *Outcome) verdict() evidence.Verdict {
	v := o.Evidence
	if v.Finding != "" || len(o.Checks) == 0 {
		return v
	}
	v.Finding, v.Runs = evidence.Pass, o.Checks
	if last := v.Last(); !o.Green {
		v.Finding, v.Reason = evidence.Fail, "`"+last.Command+"` "+last.Outcome()
	}
	return v
}

// Counts is how many tests have run, as far as their output tells. They decide nothing but a tie.
type Counts struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Total  int `json:"total"`
}

// Review is a row of reviews.json.
type Review struct {
	Reviewer        string             `json:"reviewer"`
	Candidate       string             `json:"candidate"`
	CandidateBranch string             `json:"candidateBranch"`
	OverallScore    float64            `json:"overallScore"`
	Meets           bool               `json:"meetsAcceptanceCriteria"`
	SubScores       map[string]float64 `json:"subScores"`
	NovelIdeas      []string           `json:"novelIdeas"`
	Gaps            []string           `json:"gaps"`
	StillNeeded     []string           `json:"stillNeeded"`
	MustFix         []string           `json:"mustFix"`
	Confidence      float64            `json:"confidence"`
	// Undecided is set if it neither accepts nor rejects the candidate.
	Undecided bool `json:"undecided,omitempty"`
}

// Selection is selection.json.
type Selection struct {
	WinnerAgentID  string     `json:"winnerAgentId"`
	WinnerBranch   string     `json:"winnerBranch"`
	WinnerWorktree string     `json:"winnerWorktree"`
	Score          float64    `json:"score"`
	Reason         string     `json:"reason"`
	Brief          Brief      `json:"revisionBrief"`
	Scoreboard     []Standing `json:"scoreboard"`
	Green          bool       `json:"green"`
	Converged      bool       `json:"converged"`
	// Rejected is set when most of the weight of the winner's reviews says that it does not meet the criteria.
	Rejected bool `json:"rejected"`
	// Unreviewed is set when no review of the winner could be had.
	Unreviewed bool `json:"unreviewed,omitempty"`
}

// Brief is what the next round is to do.
type Brief struct {
	MustFix         []string `json:"mustFix"`
	AdoptFromOthers []string `json:"adoptFromOthers"`
	StillNeeded     []string `json:"stillNeeded"`
	Gaps            []string `json:"gaps"`
}

// Standing is a row of the scoreboard, which is in order of rank.
type Standing struct {
	AgentID  string  `json:"agentId"`
	Branch   string  `json:"branch"`
	Score    float64 `json:"score"`
	Meets    int     `json:"meets"`
	Rejected bool    `json:"rejected"`
}

// orEmpty keeps a list from being written as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
