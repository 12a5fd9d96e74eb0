package fusion

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"ggboss/agents"
	"ggboss/agents/flow"
)

const (
	mostInline = 60 << 10

	reviewPrompt = `Review one attempt at the plan below. You cannot change anything, and you are not told whose it is.
This folder holds its code, and %s its whole diff. Judge what the code does, not how it reads. Answer with one JSON object:

{"overall_score": 0 to 100, "meets_acceptance_criteria": true or false,
 "sub_scores": {"correctness": 0, "completeness": 0, "code_quality": 0, "test_quality": 0, "maintainability": 0},
 "novel_ideas": ["what is worth taking from it"], "gaps": [""], "still_needed": [""], "must_fix": ["only what makes it wrong"], "confidence": 0 to 1}`

	diffFile = "CANDIDATE.diff"
)

// opinion is a reviewer's reply.
type opinion struct {
	Score       *float64           `json:"overall_score"`
	Meets       *bool              `json:"meets_acceptance_criteria"`
	SubScores   map[string]float64 `json:"sub_scores"`
	NovelIdeas  []string           `json:"novel_ideas"`
	Gaps        []string           `json:"gaps"`
	StillNeeded []string           `json:"still_needed"`
	MustFix     []string           `json:"must_fix"`
	Confidence  *float64           `json:"confidence"`
}

// exhibit is a candidate as reviewers see it: a folder with no git in it, and no word of its lane.
type exhibit struct {
	*Outcome
	prepare func() (agents.Job, string, error)
}

func (f *fusion) exhibit(ctx context.Context, o *Outcome, label string, plan Plan) (job agents.Job, prompt string, err error) {
	dir, patch, err := f.viewWithDiff(ctx, "candidate-"+strings.ToLower(label), o.Commit)
	if err != nil {
		return job, "", err
	}
	results := strings.NewReplacer(o.WorktreePath, ".", o.Branch, "BRANCH", o.Lane, "LANE").Replace(o.verdict().Account())
	prompt = fmt.Sprintf(reviewPrompt+"\n\n# The request\n\n%s\n\n# The plan\n\n%s\n\n# Candidate %s\n%s\n\n%s", diffFile, f.Text, plan.Markdown()+f.guide, label, results, flow.Excerpt(patch, mostInline))
	return agents.Job{Dir: dir}, prompt, nil
}

// viewWithDiff is view, with the commit's whole diff in the folder too.
func (f *fusion) viewWithDiff(ctx context.Context, name, commit string) (dir, patch string, err error) {
	if dir, err = f.view(ctx, name, commit); err != nil {
		return "", "", err
	}
	if patch, err = f.run.Repo.Diff(ctx, f.Base, commit); err != nil {
		return "", "", err
	}
	return dir, patch, renameio.WriteFile(filepath.Join(dir, diffFile), []byte(patch), 0o600, renameio.WithTempDir(dir))
}

// review has every lane review every candidate, under labels that are shuffled.
func (f *fusion) review(ctx context.Context, candidates []*Outcome, plan Plan) {
	var exhibits []exhibit
	seed := sha256.Sum256(fmt.Append(nil, f.run.ID, f.round)) // a replay must give the same labels
	for i, at := range rand.New(rand.NewChaCha8(seed)).Perm(len(candidates)) {
		o := candidates[at]
		var job agents.Job
		var prompt string
		once := sync.OnceValue(func() (err error) {
			job, prompt, err = f.exhibit(ctx, o, string(rune('A'+i)), plan)
			return err
		})
		exhibits = append(exhibits, exhibit{o, func() (agents.Job, string, error) {
			err := once()
			return job, prompt, err
		}})
	}
	f.eachLane(func(l *lane) {
		for i := range exhibits {
			e := exhibits[(i+l.index)%len(exhibits)] // so that the lanes prepare different folders at first
			f.update(func() { l.doing = fmt.Sprintf("reviewing %d/%d", i+1, len(exhibits)) })
			name := fmt.Sprintf("r%d/review-%s-%s", f.round, l.ID, e.AgentID)
			review, err := step(ctx, f, name, func() (Review, error) { return f.askReview(ctx, name, l, e) })
			if err == nil {
				f.update(func() { f.reviews = append(f.reviews, review) })
			} else if ctx.Err() == nil {
				f.run.Warn(fmt.Errorf("a review by %s is dropped: %w", l.ID, err))
			}
			if err != nil && !errors.Is(err, flow.ErrUnreadable) { // its CLI is down, and would fail for the rest too
				break
			}
		}
		f.update(func() { l.doing = "" })
	})
	slices.SortFunc(f.reviews, func(a, b Review) int {
		return cmp.Or(cmp.Compare(a.Reviewer, b.Reviewer), cmp.Compare(a.Candidate, b.Candidate))
	})
}

func (f *fusion) askReview(ctx context.Context, step string, l *lane, e exhibit) (Review, error) {
	job, prompt, err := e.prepare()
	if err != nil {
		return Review{}, err
	}
	said, err := ask(ctx, f, l, step, prompt, job.Dir, flow.JSON(func(o *opinion) error {
		if o.Score == nil || *o.Score < 0 || *o.Score > 100 {
			return errors.New("overall_score must be a number from 0 to 100")
		}
		if *o.Score < 1 { // a share, as models often give
			*o.Score *= 100
		}
		return nil
	}))
	if err != nil {
		return Review{}, err
	}
	if said.SubScores == nil {
		said.SubScores = map[string]float64{}
	}
	return Review{
		Reviewer: l.ID, Candidate: e.AgentID, CandidateBranch: e.Branch, OverallScore: *said.Score, SubScores: said.SubScores,
		Meets: said.Meets != nil && *said.Meets, Undecided: said.Meets == nil && *said.Score >= passMark,
		NovelIdeas: addNew(nil, said.NovelIdeas...), Gaps: addNew(nil, said.Gaps...), StillNeeded: addNew(nil, said.StillNeeded...), MustFix: addNew(nil, said.MustFix...),
		Confidence: *cmp.Or(said.Confidence, new(0.5)),
	}, nil
}
