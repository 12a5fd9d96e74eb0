package panel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ggboss/agents"
	"ggboss/agents/feed"
	"ggboss/agents/flow"
	"ggboss/agents/flow/gitgang"
	"ggboss/agents/git"
	"ggboss/agents/worktree"
	"ggboss/config"
)

const (
	askMode, codeMode = "ask", "code"
	// What is retold is bounded, so that a long session still fits a prompt.
	mostHistory, mostAnswer, mostDiff = 40 << 10, 8 << 10, 12 << 10

	orchestratorPrompt = `Check the answers of several coding agents against the code, and give the best one. You cannot change anything.
Open the files that they speak of. Where they differ, decide from the code, and cite it as path:line from the top of the repository. Answer with one JSON object:

{"intent": "ask" or "code",
 "agreement": ["a point that all share"],
 "disagreement": [{"topic": "", "positions": {"AGENT": ""}, "verdict": "", "evidence": ["path:line"]}],
 "best_answer": "Markdown, for the user",
 "merge_plan": {"pick": "AGENT or hybrid", "branches": ["in the order to merge them"], "rationale": "", "followups": [""]}}

The intent is code if the user asked for a change. Give merge_plan only then, and name only branches from below. ggboss has run the project's checks on each; prefer one that passes them and has loosened no test.

`
)

// answer is one agent's part in a turn, as the orchestrator is shown it.
type answer struct {
	ID          string         `json:"id"`
	Model       string         `json:"model"`
	Status      gitgang.Status `json:"status"`
	Branch      string         `json:"branch,omitempty"`
	Said        string         `json:"stdoutTail"`
	DiffSummary string         `json:"diffSummary,omitempty"`
	DiffPaths   []string       `json:"diffPaths,omitempty"`
	Diff        string         `json:"diff,omitempty"`
	// Checks is what ggboss has found on its branch.
	Checks string `json:"checks,omitempty"`
	// Worktree has its files, until the turn ends.
	Worktree string `json:"worktree,omitempty"`

	// Lacks says which files of the worktree its branch does not have.
	Lacks string `json:"notCommitted,omitempty"`

	member member
	tree   *worktree.Tree
}

// verdict is the orchestrator's reply.
type verdict struct {
	gitgang.Synthesis
	Best string             `json:"best_answer"`
	Plan *gitgang.MergePlan `json:"merge_plan"`
}

func (p *panel) recent() []exchange {
	all, size := history(p.earlier()), 0
	for i, e := range slices.Backward(all) {
		if size += len(e.User) + len(e.Assistant); size > mostHistory {
			all[i].Assistant, all[i].User = flow.Excerpt(e.Assistant, mostAnswer), flow.Excerpt(e.User, mostAnswer)
			return all[i:]
		}
	}
	return all
}

// question is one message, as every agent gets it.
type question struct {
	Message, Mode string
	// Base is the commit for the agents' worktrees, or "" if they may only read. Stamp ends the names of their branches.
	Base, Stamp string
}

func (p *panel) pose(ctx context.Context, message, mode string) (question, error) {
	r, q := p.run, question{Message: message, Mode: mode, Stamp: flow.Stamp()}
	if r.Repo.Dir != "" && mode != askMode {
		q.Base, _ = r.Repo.Resolve(ctx, "HEAD") // with no commit they only read
	}
	if mode == codeMode && q.Base == "" {
		return q, errors.New("a change needs a git repository with a commit")
	}
	if dirty, _ := r.Repo.Status(ctx, flow.OwnPaths()...); q.Base != "" && dirty != "" {
		r.Note("Your uncommitted changes are not in the agents' worktrees. /ask reads the checkout as it is.")
	}
	return q, nil
}

func (p *panel) turn(ctx context.Context, message, mode string, members []member) error {
	r := p.run
	if message == "" || len(members) == 0 {
		return errors.New("there is no message, or nobody to put it to")
	}
	q, err := flow.Step(ctx, r, p.step("question"), func() (question, error) { return p.pose(ctx, message, mode) })
	if err != nil {
		return err
	}
	r.LogOnce(p.step("asked"), gitgang.Record{Type: gitgang.UserRecord, Text: message, ForcedMode: mode})
	synthesis, err := flow.Step(ctx, r, p.step("synthesis"), func() (gitgang.Synthesis, error) { return p.deliberate(ctx, q, members) })
	if err != nil {
		return err
	}
	r.LogOnce(p.step("answered"), gitgang.Record{Type: gitgang.OrchestratorRecord, Payload: &synthesis})
	p.synthesis = &synthesis
	p.present(synthesis)
	if synthesis.MergePlan == nil {
		return nil
	}
	return p.offer(ctx, *synthesis.MergePlan)
}

// deliberate has every member answer, and the orchestrator weigh the answers while their worktrees are still there.
func (p *panel) deliberate(ctx context.Context, q question, members []member) (gitgang.Synthesis, error) {
	r, history := p.run, p.recent()
	var answers []*answer
	for _, m := range members {
		answers = append(answers, &answer{ID: m.name, Model: m.seat.Model.Model, Status: gitgang.Failed, member: m})
	}
	defer p.tidy(ctx, answers)
	r.Phase("asking %d agents", len(members))
	end := func() {}
	if q.Base != "" {
		end = r.WorkBesideCheckout(ctx, p.step("protect"))
	}
	flow.Each(r, answers, len(answers), func(a *answer) { p.consult(ctx, a, q, history) })
	end()
	for _, a := range answers {
		r.LogOnce(p.step("ended-"+a.ID), gitgang.Record{
			Type: gitgang.AgentEndRecord, Agent: a.ID, Status: a.Status, DiffSummary: a.DiffSummary, Branch: a.Branch,
			Detail: config.CompactJSON(map[string]string{"base": q.Base}),
		})
	}
	if !slices.ContainsFunc(answers, func(a *answer) bool { return a.Status == gitgang.OK }) {
		return gitgang.Synthesis{}, cmp.Or(context.Cause(ctx), errors.New("every agent failed"))
	}
	synthesis, err := p.synthesize(ctx, q.Message, q.Mode, history, answers)
	if err == nil {
		return synthesis, nil
	}
	for _, a := range answers {
		p.reply(a.ID+", unchecked", feed.Warning, strings.TrimSpace(a.Said+"\n\n"+a.Branch))
	}
	return synthesis, fmt.Errorf("the orchestrator gave no verdict: %w", err)
}

func prompt(message, mode string, writes bool, history []exchange) string {
	text := message + "\n\n---\nAnswer the message above. Cite code as path:line. "
	switch {
	case !writes:
		text += "You can only read."
	case mode == codeMode:
		text += "Make the change, and check it. " + flow.InWorktree
	default:
		text += "If it is a question, change nothing. If it asks for a change, make it and check it. " + flow.InWorktree
	}
	if len(history) > 0 {
		text += "\n\nThe conversation before it:"
	}
	for _, e := range history {
		text += fmt.Sprintf("\n\nUser: %s\nAnswer: %s", e.User, e.Assistant)
	}
	return text
}

func (p *panel) consult(ctx context.Context, a *answer, q question, history []exchange) {
	r := p.run
	turn := flow.Turn{
		Step: p.step("answer-" + a.ID), Prompt: prompt(q.Message, q.Mode, q.Base != "", history),
		Job: agents.Job{Dir: r.Dir, Silence: p.Settings.IdleTimeout},
	}
	if q.Base != "" {
		tree, err := r.Worktree(ctx, worktree.Plan{Name: a.ID, Branch: "agents/" + a.ID + "/" + q.Stamp, Base: q.Base})
		if err != nil {
			r.Warn(err)
			return
		}
		a.tree, a.Branch = tree, tree.Branch
		turn.Job.Dir, turn.Tree = tree.Inside(r.Dir), tree
	}
	given, err := flow.Step(ctx, r, turn.Step, func() (answer, error) {
		p.hear(ctx, a, turn)
		return *a, nil
	})
	r.Warn(err)
	given.ID, given.member, given.tree = a.ID, a.member, a.tree
	if a.tree != nil {
		given.Worktree = a.tree.Dir
	}
	*a = given
}

// hear has an agent take its turn, and checks what it has changed.
func (p *panel) hear(ctx context.Context, a *answer, turn flow.Turn) {
	r, began := p.run, time.Now()
	limited, cancel := flow.Within(ctx, p.Settings.Timeout)
	defer cancel()
	said, err := a.member.seat.Ask(limited, turn)
	a.Status, a.Said = flow.StatusOf(err), flow.Excerpt(said, mostAnswer)
	if err != nil {
		r.Warn(fmt.Errorf("%s: %w", a.ID, err))
	} else {
		r.Note("%s has answered, in %s.", a.ID, time.Since(began).Round(time.Second))
	}
	if a.tree == nil {
		return
	}
	commit, err := p.commit(ctx, a)
	if err != nil {
		a.Status = flow.StatusOf(err)
		r.Warn(fmt.Errorf("%s: %w", a.ID, err))
	}
	if a.Status == gitgang.OK && len(a.DiffPaths) > 0 {
		p.checkAnswer(ctx, a, commit)
	}
}

func (p *panel) commit(ctx context.Context, a *answer) (string, error) {
	r := p.run
	ctx = context.WithoutCancel(ctx)
	work, err := r.Commit(ctx, a.tree, "Panel: the work of "+a.ID)
	if err != nil {
		return "", err
	}
	files, err := r.Repo.Changed(ctx, a.tree.Base, work.Commit)
	if a.Lacks = work.Lacks(); len(files) > 0 {
		patch, _ := r.Repo.Diff(ctx, a.tree.Base, work.Commit) // one that is too large is read in the worktree
		a.DiffSummary, a.DiffPaths, a.Diff = git.Size(files), git.Paths(files[:min(len(files), 200)]), flow.Excerpt(patch, mostDiff)
	}
	return work.Commit, cmp.Or(err, work.Unresolved())
}

// tidy removes the turn's worktrees, and the branches that hold nothing.
func (p *panel) tidy(ctx context.Context, answers []*answer) {
	for _, a := range answers {
		if a.tree != nil {
			p.run.Remove(ctx, a.tree)
			_ = p.run.Team.Change(a.member.seat.Name, func(spec *agents.Spec) { spec.Dir = p.run.Dir })
		}
	}
}

func (p *panel) synthesize(ctx context.Context, message, mode string, history []exchange, answers []*answer) (s gitgang.Synthesis, err error) {
	r := p.run
	if p.orchestrator == nil {
		if p.orchestrator, err = r.Seat("orchestrator", p.Orchestrator, false); err != nil {
			return s, err
		}
	}
	r.Phase("checking the answers")
	input := config.CompactJSON(struct {
		Message string     `json:"userMessage"`
		Mode    string     `json:"forcedMode,omitempty"`
		History []exchange `json:"history,omitempty"`
		Agents  []*answer  `json:"agents"`
	}{message, mode, history, answers})
	offered := map[string]string{}
	for _, a := range answers {
		if a.Status == gitgang.OK && len(a.DiffPaths) > 0 {
			offered[a.ID] = a.Branch
		}
	}
	dir := cmp.Or(r.Repo.Dir, r.Dir)
	if len(offered) > 0 { // a CLI may read only below its own folder, and the worktrees are there
		dir = r.Repository.Folder(p.session.ID)
	}
	ctx, cancel := flow.Within(ctx, p.Settings.ReviewerTimeout)
	defer cancel()
	turn := flow.Turn{Step: p.step("synthesis"), Prompt: orchestratorPrompt + string(input), Job: agents.Job{Dir: dir}}
	v, err := flow.Judge(ctx, p.orchestrator, turn, flow.JSON(func(v *verdict) error {
		v.BestAnswer, v.MergePlan, v.Intent = cmp.Or(v.Best, v.BestAnswer), cmp.Or(v.Plan, v.MergePlan), cmp.Or(mode, v.Intent)
		if v.Intent != codeMode || len(offered) == 0 {
			v.MergePlan = nil
		}
		if v.BestAnswer == "" {
			return errors.New("best_answer is missing")
		} else if v.MergePlan != nil {
			return resolve(v.MergePlan, offered)
		}
		return nil
	}))
	v.Agreement, v.Disagreement = append([]string{}, v.Agreement...), append([]gitgang.Disagreement{}, v.Disagreement...)
	for _, d := range v.Disagreement {
		for i, citation := range d.Evidence {
			d.Evidence[i] = citation + p.doubt(citation, answers)
		}
	}
	return v.Synthesis, err
}

// resolve makes a plan name only branches that were offered. An agent's name stands for its branch.
func resolve(plan *gitgang.MergePlan, offered map[string]string) error {
	if len(plan.Branches) == 0 {
		plan.Branches = []string{plan.Pick}
	}
	for i, typed := range plan.Branches {
		name, _ := config.Spelled(maps.Keys(offered), strings.TrimSpace(typed))
		if plan.Branches[i] = cmp.Or(offered[name], name); !slices.Contains(slices.Collect(maps.Values(offered)), plan.Branches[i]) {
			return fmt.Errorf("%q is not one of the branches %s", name, slices.Sorted(maps.Values(offered)))
		}
	}
	if picked, found := config.Spelled(maps.Keys(offered), plan.Pick); found {
		plan.Branches = []string{offered[picked]}
	}
	return nil
}

var citation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^`?(.+?)(?::(\\d+)(?:[-–](\\d+))?(?:[:`\\s].*)?|`)?$")
})

// doubt says what is wrong with a citation, or returns "". It may be of the checkout or of any agent's worktree.
func (p *panel) doubt(cited string, answers []*answer) string {
	match := citation().FindStringSubmatch(strings.TrimSpace(cited))
	if match == nil {
		return " (not a citation)"
	}
	first, _ := strconv.Atoi(match[2])
	last, _ := strconv.Atoi(match[3])
	roots, problem := []string{cmp.Or(p.run.Repo.Dir, p.run.Dir), p.run.Dir}, " (no such file)"
	for _, a := range answers {
		roots = append(roots, cmp.Or(a.Worktree, p.run.Dir))
	}
	for _, root := range roots {
		name, _ := filepath.Rel(root, config.Resolve(root, match[1]))
		if info, err := os.Stat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) {
			continue
		}
		file, _ := config.ReadFile(filepath.Join(root, name))
		if lines := len(slices.Collect(bytes.Lines(file.Text))); max(first, last) <= lines && (first > 0 || match[2] == "") {
			return ""
		}
		problem = " (no such line)"
	}
	return problem
}

func (p *panel) present(s gitgang.Synthesis) {
	p.reply("answer", feed.Good, s.BestAnswer)
	if len(s.Agreement) > 0 {
		p.reply("agreed", feed.Coder, "- "+strings.Join(s.Agreement, "\n- "))
	}
	for _, d := range s.Disagreement {
		text := d.Topic + "\n"
		for _, name := range slices.Sorted(maps.Keys(d.Positions)) {
			text += fmt.Sprintf("\n- %s: %s", name, d.Positions[name])
		}
		p.reply("disagreed", feed.Reviewer, text+"\n\n**Verdict** "+d.Verdict+flow.Bullets("Evidence", d.Evidence))
	}
	if plan := s.MergePlan; plan != nil {
		p.reply("merge plan", feed.Warning, plan.Rationale+flow.Bullets("Branches", plan.Branches)+flow.Bullets("Afterwards", plan.Followups))
	}
}
