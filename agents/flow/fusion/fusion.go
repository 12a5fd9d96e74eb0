// Package fusion has several models plan, code and review one change, over rounds
// that each start from the best result so far. Real checks outrank every vote.
package fusion

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/compose"
	"ggboss/agents/flow/fusionconfig"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/worktree"
	"ggboss/config"
	"ggboss/vt/proc"
)

// Kind names this workflow.
const Kind = "fusion"

// runVar marks a run's processes, so that a resumed run can end those that a crash left.
const runVar = "GGBOSS_RUN"

// Options is one run, new or resumed.
type Options struct {
	Request
	Folder Folder
	// Notes are said before it starts.
	Notes []string
	// IsResumed is set when the run has been under way before.
	IsResumed bool
}

// Cost is what one lane has used, as far as its CLI reports.
type Cost struct {
	Calls int `json:"calls"`
	agents.Spent
}

// Result is what a run comes to.
type Result struct {
	ID             string           `json:"id"`
	Converged      bool             `json:"converged"`
	Rounds         int              `json:"rounds"`
	WinnerAgentID  string           `json:"winnerAgentId"`
	WinnerBranch   string           `json:"winnerBranch"`
	WinnerWorktree string           `json:"winnerWorktree"`
	Green          bool             `json:"green"`
	Costs          map[string]Cost  `json:"costs"`
	Rejected       bool             `json:"rejected"`
	Evidence       evidence.Verdict `json:"evidence,omitzero"`
	Audit          *Audit           `json:"securityAudit,omitempty"`

	ended bool
}

// Text implements flow.Result.
func (r Result) Text() string {
	var costs []string
	for _, id := range slices.Sorted(maps.Keys(r.Costs)) {
		cost := r.Costs[id]
		line := fmt.Sprintf("%s: %d calls", id, cost.Calls)
		if cost.Input+cost.Output > 0 {
			line += fmt.Sprintf(", %d tokens in, %d out", cost.Input, cost.Output)
		}
		if cost.CostUSD > 0 {
			line += fmt.Sprintf(", $%.2f", cost.CostUSD)
		}
		costs = append(costs, line)
	}
	text, next := "There is no winner.", []string{"ggboss run --resume " + r.ID}
	if r.WinnerBranch != "" {
		text = r.winnerText()
	}
	if r.Audit != nil {
		text += "\n\n" + r.Audit.text()
	}
	if r.ended {
		next = []string{"ggboss run diff " + r.ID, "ggboss run apply " + r.ID, "ggboss run pr " + r.ID}
	}
	return text + flow.Bullets("Used", costs) + flow.Bullets("Next", next)
}

func (r Result) winnerText() string {
	standing, ending := "its checks pass", "not converged"
	switch {
	case !r.Green:
		standing = "its checks FAIL"
	case r.Rejected:
		standing = "the reviews REJECT it"
	case r.Audit.fault() != nil:
		standing = "it FAILS the security audit"
	case !r.Evidence.Checked():
		standing = "nothing has checked it"
	}
	if r.Converged && r.Audit.fault() == nil {
		ending = "converged"
	}
	return fmt.Sprintf("%s wins, and %s. Rounds: %d, %s. It is on the branch %s, and is not merged yet.\n\n%s",
		r.WinnerAgentID, standing, r.Rounds, ending, r.WinnerBranch, r.Evidence.Text())
}

type lane struct {
	fusionconfig.Lane
	index int
	seat  *flow.Seat
	// These are under the run's lock.
	doing   string
	outcome *Outcome
}

func (l *lane) persona() string {
	if l.Persona == "" {
		return ""
	}
	return "\n\nYour way of working: " + l.Persona
}

// verdict is all that a finished round leaves for the next.
type verdict struct {
	Plan       Plan       `json:"plan"`
	Suite      *Suite     `json:"suite,omitempty"`
	Candidates []*Outcome `json:"candidates"`
	Reviews    []Review   `json:"reviews"`
	Winner     *Outcome   `json:"winner"`
	Selection  Selection  `json:"selection"`
}

// fault says why the winner is not good work, or is nil.
func (v *verdict) fault() error {
	switch s := v.Selection; {
	case !s.Green:
		return errors.New("no lane's checks pass")
	case s.Rejected:
		return errors.New("the reviews reject every lane whose checks pass")
	case s.Unreviewed:
		return errors.New("no review of the winner could be read")
	}
	return nil
}

type fusion struct {
	Request
	run       *flow.Run
	folder    Folder
	isResumed bool
	checker   *flow.Checker
	// scratch has the copies that read-only calls see.
	scratch string
	lanes   []*lane
	round   int
	// securityRound counts, from 1, the rounds that mend what an audit has found.
	securityRound int
	// guide is the conventions, for prompts, and suite the acceptance tests. Either may be empty.
	guide string
	suite *Suite
	// spent is what earlier sittings of a resumed run have used.
	spent map[string]Cost

	mu        sync.Mutex
	incumbent *Outcome
	reviews   []Review
	winning   string
}

// Run implements flow.Workflow.
func (o Options) Run(ctx context.Context, r *flow.Run) (flow.Result, error) {
	if o.Text == "" {
		if o.Text, _ = r.AskText(ctx, "request-text", "What change do you want? /cancel leaves."); o.Text == "" {
			return nil, cmp.Or(context.Cause(ctx), agents.Refuse("no change was asked for; give --request"))
		}
	}
	if err := r.Repo.Exclude(ctx, filepath.Join(r.Repo.Dir, ".pangloss")); err != nil {
		return nil, err
	}
	share, err := o.Settings.Manifest.ShareAt(r.Repo.Dir, r.Env, r.Team.Collars)
	if err != nil {
		return nil, agents.Refuse("%w", err)
	}
	r.Env, r.ChecksOnly = share.Env, share.ChecksOnly
	release, err := o.Folder.Hold()
	if err != nil {
		return nil, err
	}
	defer release()
	releaseTrees, err := r.UseWorktrees(o.Folder.ID())
	if err != nil {
		return nil, err
	}
	defer releaseTrees()
	f := &fusion{Request: o.Request, run: r, folder: o.Folder, isResumed: o.IsResumed, scratch: r.Team.Place.Path("scratch", string(r.ID))}
	defer func() { r.Warn(os.RemoveAll(f.scratch)) }()
	if err := f.begin(ctx, slices.Concat(o.Notes, share.Notes)); err != nil {
		return nil, err
	}
	if err := f.prepareChecks(ctx); err != nil {
		return nil, err
	}
	f.guide = f.conventions(ctx)
	last, err := f.rounds(ctx)
	var audit *Audit
	if err == nil && last.fault() == nil && f.Settings.SecurityAudit {
		last, audit, err = f.secure(ctx, last)
	}
	result := Result{ID: f.folder.ID(), Costs: f.costs(), Audit: audit, ended: err == nil}
	if last != nil {
		s := last.Selection
		result.Converged, result.Rounds, result.Green = s.Converged, f.round, s.Green
		if err == nil {
			result.Rounds++
		}
		result.WinnerAgentID, result.WinnerBranch, result.WinnerWorktree = s.WinnerAgentID, s.WinnerBranch, s.WinnerWorktree
		result.Rejected, result.Evidence = s.Rejected, last.Winner.verdict()
		f.save(finalFile, final{result.Rounds, &s, audit})
	}
	if err == nil {
		err = cmp.Or(last.fault(), audit.fault())
	}
	return result, err
}

func (f *fusion) begin(ctx context.Context, notes []string) (err error) {
	r, mark := f.run, fmt.Sprintf("%s=%.8x", runVar, sha256.Sum256([]byte(f.folder)))
	r.Once("reaped", func() { r.Warn(proc.End(proc.Tree{Mark: mark})) }) // after a takeover, what has the mark is at work for this run
	r.Warn(compose.Reap(f.folder.path("stacks"), r.Env))
	r.Env = append(slices.Clone(r.Env), mark)
	f.spent, err = flow.Step(ctx, r, "begun", func() (spent map[string]Cost, err error) {
		_ = f.folder.read("costs.json", &spent) // a new run has none
		if err := config.WriteJSON(f.folder.path("run.json"), f.Request); err != nil {
			return nil, err
		}
		if !f.isResumed {
			f.saveAnswers(nil)
		}
		return spent, nil
	})
	if err != nil {
		return err
	}
	r.Log = func(record gitgang.Record) { f.save(filepath.Join(UnreadableFolder, flow.Stamp()+".json"), record) }
	var names []string
	for i, l := range f.Lanes {
		seat, err := r.Seat(l.ID, l.Model, true)
		if err != nil {
			return err
		}
		seat.Retries = f.Settings.MaxRetries
		f.lanes, names = append(f.lanes, &lane{Lane: l, index: i, seat: seat}), append(names, fmt.Sprintf("%s (%s)", l.ID, l.Model))
	}
	least, most := f.estimate()
	checks := f.Settings.Manifest.Checks().Commands()
	if len(checks) == 0 {
		notes = append(notes, "There is no build or test command, so nothing is measured. Name them in pangloss.config.json.")
	}
	setup := slices.DeleteFunc([]string{f.Settings.Manifest.Setup}, func(command string) bool { return command == "" })
	heading := "Checks"
	if f.Settings.Proposed {
		heading = "Checks, proposed from the repository"
	}
	text := fmt.Sprintf("%s\n\nRounds: at most %d. Model calls: %d to %d, retries aside.", f.Text, f.Settings.MaxRounds, least, most)
	r.Box("run "+f.folder.ID(), feed.Plain, text+flow.Bullets("Lanes", names)+flow.Bullets("Setup", setup)+flow.Bullets(heading, checks)+flow.Bullets("Notes", notes))
	f.update(func() {})
	return nil
}

// estimate counts the model calls of a run that converges at once, and of one that uses all that it may.
func (f *fusion) estimate() (least, most int) {
	n, s := len(f.lanes), f.Settings
	revision := 1 + n*s.MaxIterations + n*(n+1) // the incumbent is reviewed too
	least, most = n+1+n+n*n, s.MaxRounds*revision
	if s.Conventions {
		most++
	}
	if f.hasGate() {
		least, most = least+n+1, most+n+2
	}
	if s.SecurityAudit {
		least, most = least+n, most+(s.SecurityRounds+1)*(n+1)+s.SecurityRounds*revision
	}
	return least, most
}

func (f *fusion) saveAnswers(answers []Answer) {
	f.save("answers.json", struct {
		Request        string   `json:"request"`
		Clarifications []Answer `json:"clarifications"`
	}{f.Text, orEmpty(answers)})
}

func (f *fusion) save(name string, value any) {
	f.run.Warn(config.WriteJSON(f.folder.path(name), value))
}

func (f *fusion) phase(word string) {
	if f.securityRound > 0 {
		f.run.Phase("%s · security round %d of %d", word, f.securityRound, f.Settings.SecurityRounds)
		return
	}
	f.run.Phase("%s · round %d of %d", word, f.round+1, f.Settings.MaxRounds)
}

func (f *fusion) lane(id string) *lane {
	if i := slices.IndexFunc(f.lanes, func(l *lane) bool { return l.ID == id }); i >= 0 {
		return f.lanes[i]
	}
	return nil
}

func (f *fusion) eachLane(work func(*lane)) {
	flow.Each(f.run, f.lanes, f.Settings.MaxParallel, work)
	f.save("costs.json", f.costs())
}

func (f *fusion) costs() map[string]Cost {
	costs := map[string]Cost{}
	for _, l := range f.lanes {
		spent, calls := l.seat.Spent()
		costs[l.ID] = Cost{f.spent[l.ID].Calls + calls, f.spent[l.ID].Plus(spent)}
	}
	return costs
}

func (f *fusion) checkTime() time.Duration {
	if f.Overnight {
		return 0
	}
	return f.Settings.Timeout
}

func (f *fusion) callTime(l *lane) time.Duration {
	if f.Overnight {
		return 0
	} else if l.Local {
		return cmp.Or(l.Timeout, f.Settings.LocalTimeout)
	}
	return cmp.Or(l.Timeout, f.Settings.Timeout)
}

// rounds returns the verdict of the last round that was finished.
func (f *fusion) rounds(ctx context.Context) (last *verdict, err error) {
	for ; ; f.round++ {
		v, err := f.playOnce(ctx, last)
		if err != nil {
			return last, err
		}
		stands := last != nil && v.Winner.Commit == last.Winner.Commit
		last = v
		if v.Selection.Converged || stands || f.round+1 >= f.Settings.MaxRounds {
			return last, nil
		}
	}
}

// playOnce plays the round, unless that has been done, and tells what it has come to.
func (f *fusion) playOnce(ctx context.Context, last *verdict) (*verdict, error) {
	v, err := step(ctx, f, fmt.Sprintf("r%d/verdict", f.round), func() (*verdict, error) { return f.play(ctx, last) })
	if err != nil {
		return nil, err
	}
	f.run.Once(fmt.Sprintf("r%d/tidied", f.round), func() { f.tidy(ctx, v) })
	s, tone := v.Selection, feed.Good
	if v.fault() != nil {
		tone = feed.Bad
	}
	f.run.Box(fmt.Sprintf("round %d: %s wins", f.round+1, v.Winner.AgentID), tone, s.Reason+s.Brief.markdown())
	return v, nil
}

// tidy removes the round's copies, and every worktree so far but the winner's. All their work is on branches.
func (f *fusion) tidy(ctx context.Context, v *verdict) {
	f.run.Warn(os.RemoveAll(f.scratch))
	if f.KeepWorktrees {
		return
	}
	trees, err := f.run.Repository.Trees(ctx, f.folder.ID())
	f.run.Warn(err)
	trees = slices.DeleteFunc(trees, func(t *worktree.Tree) bool {
		return !t.Exists() || t.Dir == v.Winner.WorktreePath || roundOf(t) > f.round
	})
	flow.Each(f.run, trees, 2, func(t *worktree.Tree) { f.run.Remove(ctx, t) })
}

func (f *fusion) treeName(l *lane) string { return fmt.Sprintf("round-%d/%s", f.round, l.ID) }

func roundOf(t *worktree.Tree) (round int) {
	_, _ = fmt.Sscanf(t.Name, "round-%d/", &round) // treeName wrote it
	return round
}

// treeOf returns the worktree that some work was done in, or nil if that has been removed.
func (f *fusion) treeOf(ctx context.Context, o *Outcome) *worktree.Tree {
	trees, err := f.run.Repository.Trees(ctx, f.folder.ID())
	f.run.Warn(err)
	if at := slices.IndexFunc(trees, func(t *worktree.Tree) bool { return t.Dir == o.WorktreePath && t.Exists() }); at >= 0 {
		return trees[at]
	}
	return nil
}
