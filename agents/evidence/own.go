package evidence

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"ggboss/agents"
)

// Doubt is one reason not to believe that some work is done.
type Doubt struct {
	Cause Cause `json:"cause"`
	// Command is what to run to settle it, from the folder that is judged, or "" if that is not known.
	Command string `json:"command,omitempty"`
	Reason  string `json:"reason"`
	// Output is the end of what a failing run printed.
	Output string `json:"output,omitempty"`
}

// OwnRuns is what an agent's own shell calls show of a folder as it is now.
type OwnRuns struct {
	// roots are the folder's paths, as given and with links resolved.
	roots []string
	// attempts are in the order that they began. Each dir is from the root.
	attempts []step
	// usedTools is set if the agent made any call at all.
	usedTools bool
}

// step is an attempt, with what has happened to the files since it began.
type step struct {
	*attempt
	since effect
	// proven is set for a check that ggboss knows to pass on the files as they are.
	proven bool
}

func (s step) stale() bool { return s.since == changesFiles }

// ReadOwnRuns reads an agent's calls, in the order that they began. changed has the paths, from dir, that
// the work has changed: their times show edits that the calls do not.
func ReadOwnRuns(tools []agents.Tool, dir string, changed []string) *OwnRuns {
	o := &OwnRuns{roots: []string{dir}, usedTools: len(tools) > 0}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		o.roots = append(o.roots, resolved)
	}
	for i := range tools {
		tool := &tools[i]
		if !tool.Shell {
			o.affect(o.effectOfTool(tool))
			continue
		}
		for _, a := range readCall(tool) {
			a.dir = o.fromRoot(resolve(tool.Dir, a.dir))
			o.affect(o.effectOf(a))
			o.attempts = append(o.attempts, step{attempt: a})
		}
	}
	for _, name := range changed {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && o.judged(".", name) {
			o.touched(info.ModTime())
		}
	}
	return o
}

// fromRoot gives an absolute path from the folder that is judged.
func (o *OwnRuns) fromRoot(name string) string {
	best := name
	for _, root := range o.roots {
		if relative, err := filepath.Rel(root, name); err == nil && outside(best) {
			best = relative
		}
	}
	return best
}

func (o *OwnRuns) affect(what effect) {
	for i := range o.attempts {
		o.attempts[i].since = max(o.attempts[i].since, what)
	}
}

// touched notes that a file was written at some time. If a check was running then, the file may be its product.
func (o *OwnRuns) touched(at time.Time) {
	what := changesFiles
	if slices.ContainsFunc(o.attempts, func(s step) bool { return isCheck(s.attempt) && s.tool.Began.Before(at) && at.Before(s.tool.Ended) }) {
		what = mayChange
	}
	for i, s := range o.attempts {
		if !s.tool.Ended.IsZero() && at.After(s.tool.Ended) {
			o.attempts[i].since = max(s.since, what)
		}
	}
}

// Prove adds checks that are known to pass on the files as they are now.
func (o *OwnRuns) Prove(commands ...string) {
	for _, command := range commands {
		for _, a := range attemptsIn(command) {
			a.tool = &agents.Tool{}
			if a.kind == "" && a.mayCheck() {
				a.kind = testCheck
			}
			o.attempts = append(o.attempts, step{attempt: a, proven: true})
		}
	}
}

// Passed reports whether the agent ran just this command, saw it pass, and did nothing since that may have
// changed a file. Running it again would then show nothing new.
func (o *OwnRuns) Passed(command string) bool {
	wanted := where(attemptsIn(command), func(a *attempt) bool { return !wordSet("cd set echo").has(a.program) })
	for _, want := range wanted {
		last, ran := o.last(func(s step) bool { return repeats(s.attempt, want) })
		if !ran || !want.command.Vouched || last.cause != "" || last.since != changesNothing {
			return false
		}
	}
	return len(wanted) > 0 && len(o.Failures()) == 0
}

// repeats reports whether two attempts differ in nothing that could change their result.
func repeats(a, want *attempt) bool {
	matter := func(a *attempt) []string {
		flags := slices.DeleteFunc(slices.Clone(a.flags), harmlessFlag)
		env := slices.DeleteFunc(slices.Clone(a.command.Env), wordSet("CI=1 CI=true NO_COLOR=1 FORCE_COLOR=0").has)
		return slices.Concat([]string{a.program, a.name, a.dir}, a.targets, a.narrowed, flags, env)
	}
	return slices.Equal(matter(a), matter(want)) && subset(want.flags, a.flags)
}

// AnyPassed reports whether some check has passed since the last edit.
func (o *OwnRuns) AnyPassed() bool {
	return slices.ContainsFunc(o.attempts, func(s step) bool { return isCheck(s.attempt) && s.holds() })
}

// holds reports whether a step has passed on the files as they are. A folder above may hold the project.
func (s step) holds() bool {
	return s.cause == "" && !s.stale() && (!outside(s.dir) || strings.Trim(s.dir, "./") == "")
}

func (o *OwnRuns) last(matches func(step) bool) (step, bool) {
	for _, s := range slices.Backward(o.attempts) {
		if matches(s) {
			return s, true
		}
	}
	return step{}, false
}

// Failures lists the checks that failed, and that no later pass has taken in.
func (o *OwnRuns) Failures() (doubts []Doubt) {
	for i, failed := range slices.Backward(o.attempts) {
		if !isCheck(failed.attempt) || failed.outcome() != RunFailed {
			continue
		}
		if failed.kind == lintCheck && failed.cause == CauseNotStarted { // a linter that is not installed says nothing of the code
			continue
		}
		later := o.attempts[i+1:]
		if slices.ContainsFunc(later, failed.clearedBy) {
			continue
		}
		doubt := failed.doubt()
		if slices.ContainsFunc(later, func(s step) bool { return s.kind == failed.kind && s.cause == "" }) {
			doubt.Cause, doubt.Reason = CauseNarrow, doubt.Reason+"; only other or narrower checks have passed since"
		}
		doubts = addDoubt(doubts, doubt)
	}
	slices.Reverse(doubts)
	return doubts
}

func (s step) clearedBy(later step) bool {
	if later.cause != "" {
		return false
	}
	failed := s.invocation
	if outside(failed.dir) && !outside(later.dir) { // the agent has since moved to a worktree
		failed.dir = "."
	}
	sameKind := later.kind == failed.kind
	// The project's own check has the last word on a run of the same name from before an edit.
	overruled := later.proven && s.stale() && sameKind && (failed.general() || !failed.tasks && len(failed.widened) == 0)
	return later.covers(&failed) || overruled || sameKind && s.cause == CauseNotStarted
}

func (s step) doubt() Doubt {
	doubt := Doubt{Cause: s.cause, Command: s.command.Text, Reason: s.reason}
	switch {
	case s.outcome() == RunFailed:
		doubt.Output = s.tool.Output
	case s.cause != "":
	case s.stale():
		doubt.Cause, doubt.Reason = CauseStale, "passed, but files have changed since"
	default:
		doubt.Cause, doubt.Reason = CauseNeverRan, "ran only in another folder"
	}
	const longest = 200
	doubt.Reason = "`" + agents.Clip(s.command.Text, longest) + "` " + doubt.Reason
	movesItself := slices.ContainsFunc(s.command.Words, func(word string) bool {
		flag, _, _ := strings.Cut(strings.Replace(word, "--", "-", 1), "=")
		return s.moves.has(flag)
	})
	if s.isDry {
		doubt.Command = ""
	} else if s.dir != "." && !outside(s.dir) && !movesItself {
		doubt.Command = "cd " + shellquote.Join(s.dir) + " && " + doubt.Command
	}
	return doubt
}

func addDoubt(doubts []Doubt, doubt Doubt) []Doubt {
	if slices.ContainsFunc(doubts, doubt.repeats) {
		return doubts
	}
	return append(doubts, doubt)
}

func (d Doubt) repeats(other Doubt) bool {
	return d.Reason == other.Reason || d.Command != "" && d.Command == other.Command
}

// OwnRun is one shell call that ran or tried to run a check.
type OwnRun struct {
	Command string     `json:"command"`
	Outcome RunOutcome `json:"outcome"`
	Reason  string     `json:"reason"`
	// Stale is set if files were edited afterwards, so that the run says nothing of them as they are now.
	Stale bool `json:"stale,omitempty"`
}

// List gives each call that held a check. A call is as good as the worst of its checks.
func (o *OwnRuns) List() []OwnRun {
	runs := []OwnRun{}
	order := []RunOutcome{RunPassed, RunUnknown, RunFailed}
	var current *agents.Tool
	for _, s := range o.attempts {
		if !isCheck(s.attempt) || s.proven {
			continue
		}
		run := OwnRun{Command: s.tool.Subject, Outcome: s.outcome(), Reason: s.reason, Stale: s.stale()}
		if s.command.Text != s.tool.Subject {
			run.Reason = "`" + s.command.Text + "` " + run.Reason
		}
		if s.tool != current {
			current, runs = s.tool, append(runs, run)
		} else if last := &runs[len(runs)-1]; slices.Index(order, run.Outcome) >= slices.Index(order, last.Outcome) {
			*last = run
		}
	}
	return runs
}
