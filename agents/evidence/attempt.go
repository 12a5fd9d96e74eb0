package evidence

// One shell call gives one exit status and one output, for all the commands of its line. Each command
// is read from those and from its place in the line, in this order:
//
//  1. It failed, if the output or the status shows a failure and it is among the likeliest causes.
//  2. It proves nothing, if it was a dry run, has not finished, or ran no test.
//  3. It passed, if the line exited 0 and could not have done so otherwise.
//  4. It passed, if its status is masked but its runner's summary of success is surely there.
//  5. Otherwise it proves nothing.

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/shell"
)

// RunOutcome is what one of an agent's own runs came to.
type RunOutcome string

// The outcomes.
const (
	RunPassed  RunOutcome = "passed"
	RunFailed  RunOutcome = "failed"
	RunUnknown RunOutcome = "unknown"
)

// Cause is why a run or a claim proves nothing good.
type Cause string

// The causes. With the first two a run has failed.
const (
	CauseFailed     Cause = "failed"
	CauseNotStarted Cause = "not-started"
	CauseUnfinished Cause = "unfinished"
	CauseBackground Cause = "background"
	CauseDry        Cause = "dry"
	CauseNoTests    Cause = "no-tests"
	CauseMasked     Cause = "masked"
	CauseStale      Cause = "stale"
	CauseNarrow     Cause = "narrow"
	CauseNeverRan   Cause = "never-ran"
)

// attempt is one invocation of a shell call, and what it came to.
type attempt struct {
	invocation
	command shell.Command
	tool    *agents.Tool
	// cause is "" for a pass.
	cause Cause
	// reason goes on from the command as its subject.
	reason string
}

func (a *attempt) outcome() RunOutcome {
	switch a.cause {
	case "":
		return RunPassed
	case CauseFailed, CauseNotStarted:
		return RunFailed
	default:
		return RunUnknown
	}
}

// attemptsIn lists what a line would run. Each dir is from where the line begins.
func attemptsIn(line string) (attempts []*attempt) {
	for _, command := range shell.Parse(line) {
		for _, in := range invocations(command.Words, command.Env) {
			in.dir = resolve(command.Dir, in.dir)
			attempts = append(attempts, &attempt{invocation: in, command: command})
		}
	}
	return attempts
}

func resolve(from, dir string) string {
	if path.IsAbs(dir) {
		return path.Clean(dir)
	}
	return path.Join(cmp.Or(from, "."), dir)
}

// shellCall is a call whose attempts are being read.
type shellCall struct {
	tool     *agents.Tool
	signs    signs
	attempts []*attempt
}

func readCall(tool *agents.Tool) []*attempt {
	call := shellCall{tool: tool, signs: readSigns(tool.Output), attempts: attemptsIn(tool.Subject)}
	call.findUnnamedTests()
	suspects := call.suspects()
	for _, a := range call.attempts {
		a.tool = tool
		if slices.Contains(suspects, a) {
			a.cause, a.reason = call.failure()
		} else {
			a.cause, a.reason = call.read(a)
		}
	}
	return call.attempts
}

func where(attempts []*attempt, holds func(*attempt) bool) []*attempt {
	return slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return !holds(a) })
}

// prefer keeps those of which something holds, unless that leaves none.
func prefer(attempts []*attempt, holds func(*attempt) bool) []*attempt {
	if kept := where(attempts, holds); len(kept) > 0 {
		return kept
	}
	return attempts
}

func isCheck(a *attempt) bool   { return a.kind != "" }
func runsTests(a *attempt) bool { return a.kind == testCheck }

// findUnnamedTests takes a script or a task for a test, whatever its name, if a runner has spoken for it.
func (c shellCall) findUnnamedTests() {
	if slices.ContainsFunc(c.attempts, runsTests) || !c.signs.has(signTestFailed) && !c.signs.has(signTestsPassed) {
		return
	}
	if own := where(c.attempts, func(a *attempt) bool { return a.script || a.tasks && a.name != "" }); len(own) > 0 {
		own[len(own)-1].kind = testCheck
	}
}

// cutShort reports whether the call has no end of its own: it still runs, or a timeout or a signal ended it.
func (c shellCall) cutShort() bool {
	return c.tool.Result == "" || slices.Contains([]int{124, 130, 137, 143}, c.tool.Exit)
}

// suspects are the attempts to blame for a failure, if there is one.
func (c shellCall) suspects() []*attempt {
	failed := c.tool.Result == agents.ToolFailed && !c.cutShort()
	checks := where(c.attempts, func(a *attempt) bool { return isCheck(a) && (!a.isDry || failed) })
	if c.signs.failure() != "" && len(checks) > 0 {
		if c.tool.Result == agents.ToolSucceeded {
			checks = prefer(checks, func(a *attempt) bool { return !a.command.Vouched })
		}
		return c.likeliest(checks)
	}
	suspects := where(c.attempts, func(a *attempt) bool {
		return a.command.FailureEcho != nil && a.command.FailureEcho.MatchString(c.tool.Output)
	})
	if !failed {
		return suspects
	}
	deciders := where(c.attempts, func(a *attempt) bool { return a.command.Decides && !plumbing.has(a.program) })
	if len(deciders) > 0 && !isCheck(deciders[len(deciders)-1]) { // a check before it may well have passed
		return append(suspects, deciders[len(deciders)-1])
	}
	return append(suspects, c.likeliest(where(deciders, isCheck))...)
}

func (c shellCall) likeliest(checks []*attempt) []*attempt {
	switch {
	case c.signs.has(signTestFailed) || c.signs.has(signFileFailed):
		return prefer(checks, runsTests)
	case c.signs.has(signTestsPassed) && !c.signs.has(signLoadError):
		return prefer(checks, func(a *attempt) bool { return !runsTests(a) })
	}
	return checks
}

func (c shellCall) failure() (Cause, string) {
	const notFound, longest = 127, 120
	cause, reason := CauseFailed, "failed"
	if c.signs.has(signNotStarted) || c.tool.Exit == notFound {
		cause, reason = CauseNotStarted, "failed to start"
	}
	if c.tool.Exit != 0 {
		reason += fmt.Sprintf(" with exit %d", c.tool.Exit)
	}
	if line := c.signs.failure(); line != "" {
		reason += ": " + agents.Clip(strings.Join(strings.Fields(line), " "), longest)
	}
	if c.signs.report() == ReportsNoTests { // pytest and jest call that a failure
		return CauseNoTests, "ran no tests"
	}
	return cause, reason
}

// read is for an attempt that is not to blame.
func (c shellCall) read(a *attempt) (Cause, string) {
	succeeded := c.tool.Result == agents.ToolSucceeded
	switch {
	case a.isDry:
		return CauseDry, "was a dry run, which checks nothing"
	case a.command.Background || c.tool.Background && c.tool.Result == "":
		return CauseBackground, "ran in the background, and its end was not seen"
	case c.cutShort():
		return CauseUnfinished, "never finished"
	case runsTests(a) && c.signs.report() == ReportsNoTests:
		return CauseNoTests, "ran no tests"
	case succeeded && a.command.Vouched && !a.isLenient:
		return "", "exited 0"
	case c.tool.Result == agents.ToolFailed && !c.foundNothing():
		return CauseMasked, "was on a line that failed, so its own result is not known"
	case !a.command.Shown || c.tool.Cut:
		return CauseMasked, "had its exit status discarded, and its output cut or filtered"
	case c.sumsUp(a):
		return "", "ended with its runner's summary of success"
	}
	return CauseMasked, "had its exit status discarded, and shows no summary of success"
}

// foundNothing reports whether the line's failure may be only that of a search at its end.
func (c shellCall) foundNothing() bool {
	return c.tool.Exit <= 1 && c.attempts[len(c.attempts)-1].searches()
}

// sumsUp reports whether the output has a summary of success that is this attempt's own.
func (c shellCall) sumsUp(a *attempt) bool {
	if slices.ContainsFunc(c.attempts, c.mayForge) {
		return false
	}
	if !runsTests(a) {
		return isCheck(a) && c.signs.has(signClean) && !c.signs.has(signLoadError)
	}
	return c.signs.report() == ReportsPass && (a.dialect == "" || slices.Contains(c.signs.passedBy, a.dialect))
}

// mayForge reports whether a command prints what could be taken for a summary: such text, or an older log.
func (c shellCall) mayForge(a *attempt) bool {
	args := a.command.Words[1:]
	if wordSet("echo printf").has(a.program) {
		return ReadOutput(strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(strings.Join(args, " "))) == ReportsPass
	}
	fresh := func(other *attempt) bool {
		return slices.ContainsFunc(other.command.Writes, func(file string) bool { return slices.Contains(args, file) })
	}
	return wordSet("cat tail head").has(a.program) && !a.command.Filter && !slices.ContainsFunc(c.attempts, fresh)
}
