package flow

// Every workflow has its work judged through here, by the one judge of the evidence package.

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/git"
	"ggboss/agents/lane"
	"ggboss/agents/worktree"
	"ggboss/config"
)

// FindChecks returns the checks of the project in the seats' folder, as a commit or a snapshot has them.
// Commands that the user has written replace those: the given ones, or else the project's [verify].
func (s Seats) FindChecks(ctx context.Context, base string, given []string) (evidence.Checks, error) {
	project, err := s.project(ctx, base)
	if err != nil {
		return evidence.Checks{}, err
	}
	found, err := evidence.FindChecks(ctx, project, base)
	if err != nil {
		return found, err
	}
	written := evidence.Given(given...)
	if len(given) == 0 {
		if written, err = s.verify(ctx, project); err != nil || written.Test == "" {
			return found, err
		}
	}
	if written.Dir == found.Dir {
		written.Setup = found.Setup
	}
	return written, nil
}

// project is at the seats' folder or, if the base has nothing there, at the top.
func (s Seats) project(ctx context.Context, base string) (git.Snapshots, error) {
	project := git.Snapshots{Repo: git.Repo{Dir: s.Dir, Env: s.Env}, Store: s.Team.Place.Path("snapshots")}
	prefix, err := project.Prefix(ctx)
	if err != nil || prefix == "." {
		return project, err
	}
	files, err := project.Entries(ctx, base)
	isBelow := func(name string) bool { return strings.HasPrefix(name, prefix+"/") }
	if err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(files)), isBelow) {
		project.Dir, err = project.Root(ctx)
	}
	return project, err
}

// verify returns the [verify] command for a project's folder, or else for the top of its repository.
func (s Seats) verify(ctx context.Context, project git.Snapshots) (evidence.Checks, error) {
	settings, err := s.Team.Place.Home.Load()
	if err != nil {
		return evidence.Checks{}, agents.Refuse("the project's check cannot be known: %w", err)
	}
	top, err := project.Root(ctx)
	if err != nil {
		return evidence.Checks{}, err
	}
	for _, dir := range []string{project.Dir, top} {
		for _, name := range s.namesOf(dir) {
			checks := evidence.Given(settings.VerifyOf(name))
			if !sameFolder(dir, project.Dir) {
				checks.Dir = "."
			}
			if checks.Test != "" {
				return checks, nil
			}
		}
	}
	return evidence.Checks{}, nil
}

// namesOf lists what the project in a folder is called: by a lane, a worker or a link, or else by the folder.
func (s Seats) namesOf(dir string) (names []string) {
	home := s.Team.Place.Home
	var projects []config.Project
	book, _ := lane.Read(home, s.Team.Place.Name) // a broken file is reported by the scheduler
	for _, l := range book.Open {
		if l.Host == "" && l.Dir != "" && sameFolder(l.Dir, dir) {
			return []string{string(l.Project)}
		}
	}
	for _, worker := range s.Team.State().Workers() {
		projects = append(projects, config.Project{Name: string(worker.Name), Dir: worker.Place()})
	}
	links, _ := home.Links() // a broken file is reported by whoever starts from it
	for _, link := range links {
		projects = append(projects, config.Project{Name: cmp.Or(link.Name, link.Dir), Dir: s.Env.Locate(string(home), link.Dir)})
	}
	isTaken := false
	for _, project := range projects {
		name := config.NameFrom(project.Name)
		if sameFolder(project.Dir, dir) {
			names = append(names, name)
		}
		isTaken = isTaken || strings.EqualFold(name, config.NameFrom(dir))
	}
	if isTaken {
		return names
	}
	return append(names, config.NameFrom(dir))
}

func sameFolder(a, b string) bool {
	first, err := filepath.EvalSymlinks(a)
	second, _ := filepath.EvalSymlinks(b)
	return err == nil && first == second
}

// Checker judges a run's work by the checks of its base.
type Checker struct {
	// Judge may be adjusted before its first use. Its bench is chosen for each verdict.
	Judge evidence.Judge
	// KeepsBaseChecks is set if work that brings a project's first checks is not held to those.
	KeepsBaseChecks bool

	run  *Run
	base string
}

// FindChecker returns the checker of the project in the run's folder. The given commands replace its checks.
func (r *Run) FindChecker(ctx context.Context, base string, given []string, timeout time.Duration) (*Checker, error) {
	seats := Seats{r.Team, r.Dir, r.Env}
	checks, err := seats.FindChecks(ctx, base, given)
	if err != nil {
		return nil, err
	}
	return r.Checker(ctx, r.Dir, base, checks, timeout)
}

// Checker returns one that runs some checks for the project in a folder. A timeout of 0 is none.
func (r *Run) Checker(ctx context.Context, dir, base string, checks evidence.Checks, timeout time.Duration) (*Checker, error) {
	project, err := Seats{r.Team, dir, r.Env}.project(ctx, base)
	judge := evidence.Judge{Snapshots: project, Checks: checks, MaySetUp: true, Timeout: timeout}
	return &Checker{Judge: judge, run: r, base: base}, err
}

// MayRun is the run's, for these checks. A workflow calls it early, so that no agent works for a verdict that cannot be had.
func (c *Checker) MayRun(ctx context.Context) error { return c.mayRun(ctx, c.Judge.Checks) }

func (c *Checker) mayRun(ctx context.Context, checks evidence.Checks) error {
	if len(checks.Commands()) == 0 {
		return nil
	}
	return c.run.MayRun(ctx, checks.WithSetup())
}

// Brief tells an agent what its work is held to.
func (c *Checker) Brief() string { return Bullets("These must pass", c.Judge.Checks.Commands()) }

// InWorktree judges a commit in a worktree that nobody is working in. env is added to the run's.
func (c *Checker) InWorktree(ctx context.Context, t *worktree.Tree, commit string, env ...string) evidence.Verdict {
	return c.verdict(ctx, c.on(t, env...), commit)
}

// InScratch judges a commit in worktrees that are made for that.
func (c *Checker) InScratch(ctx context.Context, commit string) evidence.Verdict {
	return c.verdict(ctx, c.on(evidence.BenchFunc(c.run.Repository.Scratch)), commit)
}

// InCheckout judges a snapshot of the user's checkout, there.
func (c *Checker) InCheckout(ctx context.Context, snapshot git.Snapshot) evidence.Verdict {
	judge := c.on(evidence.BenchFunc(c.run.Repository.Scratch))
	judge.InPlace = true
	return c.verdict(ctx, judge, snapshot.Tree)
}

// CrossTest runs another commit's tests on a commit's code, in a worktree.
func (c *Checker) CrossTest(ctx context.Context, t *worktree.Tree, commit, other string, env ...string) evidence.Finding {
	if c.MayRun(ctx) != nil {
		return evidence.Unproven
	}
	return c.on(t, env...).CrossTest(ctx, c.base, commit, other)
}

// on returns the judge with a bench, and with the run's environment as it is now.
func (c *Checker) on(bench evidence.Bench, env ...string) evidence.Judge {
	judge := c.Judge
	judge.Bench, judge.Snapshots.Env, judge.Env = bench, c.run.Env, env
	return judge
}

func (c *Checker) verdict(ctx context.Context, judge evidence.Judge, tree string) evidence.Verdict {
	if len(judge.Checks.Commands()) == 0 && !c.KeepsBaseChecks {
		brought, err := evidence.FindChecks(ctx, judge.Snapshots, tree)
		if err != nil {
			return evidence.CannotJudge("", err)
		}
		if len(brought.Commands()) > 0 && c.mayRun(ctx, brought) == nil {
			judge.Checks = brought
			return judge.JudgeFirstChecks(ctx, c.base, tree)
		}
	}
	if err := c.MayRun(ctx); err != nil {
		return evidence.CannotJudge("", err)
	}
	return judge.Judge(ctx, c.base, tree)
}
