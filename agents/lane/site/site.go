// Package site does a lane's work in git, on the machine that has its repository. It keeps no state but git's,
// and any order may be given again, as after a crash or a broken link.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/evidence"
	"ggboss/agents/forge"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// Site is a machine: this one, or one at the end of a link.
type Site interface {
	Do(ctx context.Context, order Order) (Report, error)
}

// Verb is what is to be done.
type Verb string

// The verbs.
const (
	Open    Verb = "open"    // make the worktree
	SetUp   Verb = "set up"  // run the setup in it
	Protect Verb = "protect" // save the user's uncommitted work
	Judge   Verb = "judge"   // give a turn its verdict
	Foresee Verb = "foresee" // compare lanes with each other and with their bases
	Diff    Verb = "diff"
	Land    Verb = "land"     // take lanes from the queue
	CatchUp Verb = "catch up" // merge the base into the worktree
	Watch   Verb = "watch"    // ask the forge about the pull request
	Close   Verb = "close"    // remove the worktree and the branch
)

// Order is a verb, with what that needs. Only Foresee and Land take more than one lane, and those are of one repository.
type Order struct {
	Verb  Verb
	Lanes []lane.Lane
	Rules Rules
	// Needs is a commit that a new lane should have, if origin has it and the base does not.
	Needs   string           `json:",omitempty"`
	Inquiry evidence.Inquiry `json:",omitzero"`
	// Snapshots has those of the lanes whose folders have not changed since.
	Snapshots map[agents.LaneID]string `json:",omitempty"`
}

// Rules is what the user has said of a project's commands.
type Rules struct {
	// Setup and Verify are those that the user has written. Any that are found need Consent.
	Setup, Verify string
	Consent       consent.Record
	Timeout       time.Duration
}

// Report is what has come of an order. Each verb fills in a few of the fields.
type Report struct {
	Folder lane.Folder `json:",omitzero"`
	// Top is that of the worktree.
	Top    string      `json:",omitempty"`
	Change lane.Change `json:",omitzero"`
	// IsEmpty is set for a change with nothing in it.
	IsEmpty bool `json:",omitempty"`
	// Awaits has the commands that need the user's consent first.
	Awaits   []string                       `json:",omitempty"`
	Notes    []string                       `json:",omitempty"`
	Evidence *evidence.Evidence             `json:",omitempty"`
	Outlooks map[agents.LaneID]lane.Outlook `json:",omitempty"`
	Patch    string                         `json:",omitempty"`
	Saved    string                         `json:",omitempty"`
	Lost     []worktree.Loss                `json:",omitempty"`
	Cautions []string                       `json:",omitempty"`
	// Settings are those of git that a setup has changed, as husky does.
	Settings map[string]string `json:",omitempty"`
	// Outcomes has none for a lane that keeps its place in the queue.
	Outcomes  map[agents.LaneID]Outcome `json:",omitempty"`
	Conflicts []string                  `json:",omitempty"`
	News      forge.News                `json:",omitzero"`
}

// Here is this machine.
type Here struct {
	Home config.Home
	Env  config.Environment
	// Store keeps the snapshots.
	Store string
}

// visit is one order in one repository.
type visit struct {
	Here
	Order
	repo *worktree.Repository
}

// Do implements Site. A refusal is what trying again would not mend.
func (h Here) Do(ctx context.Context, order Order) (Report, error) {
	do := map[Verb]func(*visit, context.Context, lane.Lane) (Report, error){
		Open: (*visit).open, SetUp: (*visit).setUp, Protect: (*visit).protect, Judge: (*visit).judge, Foresee: (*visit).foresee, Diff: (*visit).diff,
		Land: (*visit).land, CatchUp: (*visit).catchUp, Watch: (*visit).watch, Close: (*visit).close,
	}[order.Verb]
	if do == nil || len(order.Lanes) == 0 {
		return Report{}, agents.Refuse("the ggboss on its host cannot %s a lane; update it there", order.Verb)
	}
	first := order.Lanes[0]
	repo, err := worktree.Open(ctx, h.rootOf(first), h.Home, h.Env)
	if err != nil && ctx.Err() == nil {
		err = agents.Refuse("a lane needs a git repository: %w", err)
	}
	if err != nil {
		return Report{}, err
	}
	return do(&visit{h, order, repo}, ctx, first)
}

// rootOf finds a folder that was named from another machine too.
func (h Here) rootOf(l lane.Lane) string { return h.Env.Folder(h.Env.Get("HOME"), l.Root) }

var errGone = agents.Refuse("its worktree and its branch are gone; see ggboss saved")

// known returns a lane's worktree, of which only the branch may be left.
func (v *visit) known(ctx context.Context, l lane.Lane) (*worktree.Tree, error) {
	trees, err := v.repo.Trees(ctx, string(l.ID))
	if err != nil {
		return nil, err
	}
	if len(trees) == 0 || !trees[0].IsWhole() && v.tip(ctx, trees[0].Branch) == "" {
		return nil, errGone
	}
	return trees[0], nil
}

// tree returns a lane's worktree, and makes that again from its branch if it has been removed.
func (v *visit) tree(ctx context.Context, l lane.Lane) (*worktree.Tree, error) {
	tree, err := v.known(ctx, l)
	if err != nil || tree.IsWhole() {
		return tree, err
	}
	return v.create(ctx, l, tree.Base)
}

// tip is the commit of a branch, or "".
func (v *visit) tip(ctx context.Context, branch string) string {
	commit, _ := v.repo.Checkout().Resolve(ctx, "refs/heads/"+branch)
	return commit
}

func (v *visit) fork(ctx context.Context, l lane.Lane, tree *worktree.Tree) string {
	return tree.Fork(ctx, "refs/heads/"+l.Base, l.Forks)
}

// vars is what a lane's agent, setup and checks are told.
func (v *visit) vars(port int) config.Environment {
	return config.Environment{config.RootVar + "=" + v.repo.Checkout().Dir, config.PortVar + "=" + strconv.Itoa(port)}
}

// snapshots is at a folder of the checkout, or of a worktree.
func (v *visit) snapshots(dir string) git.Snapshots {
	return git.Snapshots{Repo: git.Repo{Dir: dir, Env: v.repo.Fence(v.Env)}, Store: v.Store}
}

// seal commits what a lane's folder holds.
func (v *visit) seal(ctx context.Context, l lane.Lane, tree *worktree.Tree) (lane.Change, worktree.Work, error) {
	change := l.Change
	work, err := tree.Commit(ctx, sealMessage(l))
	if err != nil {
		return change, work, err
	}
	change.Commit, change.Fork = work.Commit, v.fork(ctx, l, tree)
	change.Tree, err = v.repo.Checkout().Resolve(ctx, work.Commit+"^{tree}")
	return change, work, err
}

func sealMessage(l lane.Lane) string { return "The work of " + string(l.Name) }

func (v *visit) catchUp(ctx context.Context, l lane.Lane) (Report, error) {
	tree, err := v.tree(ctx, l)
	if err != nil {
		return Report{}, err
	}
	change, _, err := v.seal(ctx, l, tree)
	if err != nil {
		return Report{}, err
	}
	report := Report{Folder: l.Folder}
	if report.Conflicts, err = tree.Marked(ctx, change.Fork, change.Commit); err != nil {
		return Report{}, err
	}
	if change.Fork != l.Behind {
		conflicts, err := tree.CatchUp(ctx, change.Fork, l.Behind)
		if err != nil {
			return Report{}, fmt.Errorf("merge %s into %s: %w", l.Base, l.Name, err)
		}
		report.Conflicts = append(report.Conflicts, conflicts...)
		if len(conflicts) > 0 {
			report.Folder.Contest = lane.Contest{From: change.Fork, Own: change.Commit, Base: l.Behind, Files: conflicts}
		}
	}
	report.Folder.Forks = append(slices.Clone(l.Forks), l.Behind)
	return report, nil
}

func (v *visit) close(ctx context.Context, l lane.Lane) (report Report, err error) {
	defer v.repo.Sweep(ctx)
	report.Change = l.Change
	tree, err := v.known(ctx, l)
	var saved []worktree.Saved
	switch {
	case errors.Is(err, errGone):
		err = nil
	case err != nil:
	case l.Ending == lane.Discarded:
		saved = make([]worktree.Saved, 1)
		report.Change, saved[0], err = v.discard(ctx, l, tree)
	default:
		saved, err = tree.Retire(ctx, l.Commit)
	}
	for _, entry := range saved {
		if note := entry.Note(); note != "" {
			report.Notes = append(report.Notes, note)
		}
	}
	return report, errors.Join(err, v.repo.Unmark(ctx, string(l.ID)))
}

func (v *visit) discard(ctx context.Context, l lane.Lane, tree *worktree.Tree) (lane.Change, worktree.Saved, error) {
	change := l.Change
	if tree.IsWhole() {
		change, _, _ = v.seal(ctx, l, tree) // only for its diff; what cannot be committed is still saved
	}
	saved, err := tree.Discard(ctx, cmp.Or(change.Fork, tree.Base))
	return change, saved, err
}
