package evidence

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ggboss/config"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	codeSpan = pattern("`+([^`]+)`+")
	// passedOver is a command that another has taken the place of.
	passedOver = pattern("(?i)\\b(?:in for|instead of|in place of|rather than|equivalent to|same as) `[^`]+`")
	// wellKnown finds a usual check in prose, where its end cannot be told.
	wellKnown = pattern(`\b(?:go (?:test|build|vet|run)|cargo (?:test|build|check|clippy|run)|(?:npm|pnpm|yarn|bun) (?:run [\w:-]+\w|test|build|lint)|` +
		`make (?:test|check|build|lint|all)|(?:mvn|gradle|dotnet|swift|mix|deno) (?:test|build|verify|check)|` +
		`pytest|jest|vitest|rspec|phpunit|tsc|eslint|ruff|mypy|golangci-lint|shellcheck|ctest)\b`)
	nothing = pattern(`(?i)^[\W_]*(?:(?:none|nothing|n/?a|no (?:files?|changes?|code))\b|$)`)
	// clauseEnd parts a line where a denial stops holding.
	clauseEnd = pattern(`(?i)[,;]|[.!] | [-–—] |\b(?:and|but)\b`)
	// denial is a clause which says that a check was not run, or that there is none.
	denial = pattern(`(?i)(?:\bnot|n't|\bnever|\bunable to|\bcannot) (?:\w+ )?(?:re-?)?(?:run|ran|execute|test|applicable|needed|available|installed)|` +
		`\b(?:no|without|any) (?:\w+ ){0,2}(?:tests?|specs?|suite|build|lint\w*|checks?)\b|\bnothing to\b`)
	// testsPass is a claim wherever it stands in an answer.
	testsPass = pattern(`(?i)\b(?:tests?|specs?|suite) (?:(?:all|now|still|are|is) )*(?:pass(?:es|ed|ing)?|green)\b`)
	// absence is how a claim says that a search was meant to find nothing.
	absence = pattern(`(?i)\b(?:no|not|nothing|none|nowhere|empty|zero|gone|absent|clean|removed|without|never|as (?:wanted|expected|intended)|` +
		`exit(?:s|ed)?(?: with)?(?: code| status)? 1|0 (?:match|result|hit|occurrence|reference|line|file)\w*)\b|n't`)

	testWords  = pattern(`(?i)\b(?:tests?|specs?|suite)\b`)
	buildWords = pattern(`(?i)\b(?:builds?|built|compiles?|compiled)\b`)
	lintWords  = pattern(`(?i)\b(?:lint\w*|type.?checks?)\b`)
)

// claim is one check that an answer says was run.
type claim struct {
	// what names it in a reason, and command is how to run it, if the answer says.
	what, command string
	matches       func(step) bool
	// wide is set if a part of the check does not bear it out.
	wide *invocation
	// findsNothing is set if the answer says that a search has no result.
	findsNothing bool
}

// Unproven lists what an answer claims to have checked, and no run bears out. It repeats none of Failures.
func (o *OwnRuns) Unproven(summary Summary, env config.Environment) (doubts []Doubt) {
	isProgram := func(word string) bool {
		_, err := env.LookPath(word, o.roots[0])
		return err == nil
	}
	var claims []claim
	for line := range strings.Lines(summary.Verified) {
		claims = append(claims, claimsIn(line, isProgram)...)
	}
	if len(claims) == 0 && testsPass().MatchString(affirmed(summary.Lead+"\n"+summary.Notes)) {
		claims = append(claims, kindClaim(testCheck))
	}
	onlyRead := o.usedTools && len(o.attempts) == 0 // reading a file can be a check too
	if said := affirmed(summary.Verified); len(claims) == 0 && !nothing().MatchString(said) && !onlyRead {
		claims = append(claims, claim{what: "a check", matches: func(s step) bool { return s.command.Decides || s.proven }, findsNothing: true})
	}
	failures := o.Failures()
	for _, c := range claims {
		if doubt, doubted := o.weigh(c); doubted && !slices.ContainsFunc(failures, doubt.repeats) {
			doubts = addDoubt(doubts, doubt)
		}
	}
	return doubts
}

// weigh holds a claim against the runs that it may mean. One that passed on the files as they are bears it
// out, since a failure after that is among Failures.
func (o *OwnRuns) weigh(c claim) (doubt Doubt, doubted bool) {
	last, ran := o.last(c.matches)
	if !ran {
		return Doubt{Cause: CauseNeverRan, Command: c.command, Reason: c.what + " is claimed, but never ran"}, true
	}
	if !isCheck(last.attempt) {
		foundNothing := c.findsNothing && last.searches() && last.tool.Exit <= 1 && last.outcome() == RunFailed
		if c.command == "" && last.outcome() != RunFailed || foundNothing || last.cause == "" || last.searches() && last.cause == CauseMasked {
			return Doubt{}, false
		}
		return last.doubt(), true
	}
	passed := func(s step) bool { return c.matches(s) && s.holds() }
	if _, holds := o.last(passed); !holds {
		return last.doubt(), true
	}
	if _, whole := o.last(func(s step) bool { return passed(s) && (c.wide == nil || s.proven || s.asWideAs(c.wide)) }); !whole {
		return Doubt{Cause: CauseNarrow, Command: c.command, Reason: c.what + " is claimed, but only a part of it ran"}, true
	}
	return Doubt{}, false
}

func (a *attempt) searches() bool {
	return searches.has(a.program) || a.program == "git" && slices.Contains(a.targets, "grep")
}

// asWideAs reports whether a step ran all that a claim names. A claim seldom names its folder, so that is left aside.
func (s step) asWideAs(claimed *invocation) bool {
	here := *claimed
	here.dir = s.dir
	return s.covers(&here)
}

// affirmed is some prose without the clauses that deny.
func affirmed(prose string) string {
	var kept []string
	for line := range strings.Lines(prose) {
		kept = append(kept, slices.DeleteFunc(clauseEnd().Split(line, -1), denial().MatchString)...)
	}
	return strings.Join(kept, ", ")
}

// claimsIn finds the commands that a line names, or else the kinds of check.
func claimsIn(line string, isProgram func(string) bool) (claims []claim) {
	line = passedOver().ReplaceAllString(line, "")
	for _, span := range codeSpan().FindAllStringSubmatch(line, -1) {
		words := strings.Fields(span[1])
		if len(words) == 0 {
			continue
		}
		named := slices.ContainsFunc(attemptsIn(span[1]), isCheck) && (len(words) > 1 || !strings.Contains(words[0], "/"))
		if named || strings.HasPrefix(words[0], "./") && !strings.HasSuffix(words[0], "...") || len(words) > 1 && isProgram(words[0]) {
			claims = append(claims, commandClaims(span[1], true)...)
		}
	}
	if len(claims) == 1 && !strings.Contains(affirmed(line), "`") { // it says that this one was not run
		return nil
	}
	prose := affirmed(codeSpan().ReplaceAllString(line, ""))
	if len(claims) == 0 {
		claims = proseClaims(prose, isProgram)
	}
	// Beside a command that is no check, the words are about that command, unless they say that tests pass.
	if len(claims) > 0 && testsPass().MatchString(prose) && !slices.ContainsFunc(claims, func(c claim) bool { return !c.looks() }) {
		claims = append(claims, kindClaim(testCheck))
	}
	for i := range claims {
		claims[i].findsNothing = absence().MatchString(line)
	}
	return claims
}

// looks reports whether the claimed command only reads files.
func (c claim) looks() bool {
	program, _, _ := strings.Cut(c.command, " ")
	return lookers.has(program) || plumbing.has(program)
}

func proseClaims(prose string, isProgram func(string) bool) (claims []claim) {
	for _, known := range wellKnown().FindAllString(prose, -1) {
		claims = append(claims, commandClaims(known, false)...)
	}
	words := strings.Fields(strings.TrimLeft(prose, "-*•+ \t"))
	if len(words) > 0 && strings.EqualFold(words[0], "ran") {
		words = words[1:]
	}
	trim := func(word string) string { return strings.TrimRight(word, ".,:;") }
	switch {
	case len(claims) > 0 || len(words) == 0:
		return claims
	case strings.HasPrefix(words[0], "./"):
		return commandClaims(trim(words[0]), false)
	case len(words) > 2 && words[1] == "-m" && isProgram(words[0]):
		return commandClaims(words[0]+" -m "+trim(words[2]), false)
	case len(words) > 1 && isProgram(words[0]) && strings.ContainsAny(trim(words[1]), "-./"):
		return commandClaims(words[0]+" "+trim(words[1]), false)
	}
	for i, says := range []*regexp.Regexp{testWords(), buildWords(), lintWords()} {
		if says.MatchString(prose) {
			claims = append(claims, kindClaim([]checkKind{testCheck, buildCheck, lintCheck}[i]))
		}
	}
	return claims
}

// kindClaim is for words such as "it builds". Tests and linters compile what they check, and a project's own
// task may do anything.
func kindClaim(kind checkKind) claim {
	return claim{what: "the " + string(kind), matches: func(s step) bool {
		return s.kind == kind || kind == buildCheck && isCheck(s.attempt) || runsTests(s.attempt) && s.general() && s.name != "test"
	}}
}

// commandClaims has a claim for each command of a line that is a check or decides the line's status.
// exact is set if the line is known to be whole.
func commandClaims(line string, exact bool) (claims []claim) {
	all := attemptsIn(line)
	for _, claimed := range prefer(all, func(a *attempt) bool { return isCheck(a) || a.command.Decides && a.program != "cd" }) {
		c := claim{what: "`" + claimed.command.Text + "`", command: claimed.command.Text}
		c.matches = func(s step) bool {
			same := s.program == claimed.program && s.name == claimed.name
			if isCheck(claimed) {
				return same || s.cause == "" && s.asWideAs(&claimed.invocation)
			}
			return same && (len(claimed.targets) == 0 || slices.Contains(s.targets, firstOperand(claimed.targets)))
		}
		if exact && isCheck(claimed) {
			c.wide = &claimed.invocation
		}
		claims = append(claims, c)
	}
	return claims
}

// firstOperand is the first argument that is no flag, if there is one.
func firstOperand(args []string) string {
	return args[max(slices.IndexFunc(args, func(word string) bool { return !strings.HasPrefix(word, "-") }), 0)]
}
