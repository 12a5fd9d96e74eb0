package evidence

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"ggboss/agents"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	codeSpan = pattern("`+([^`]+)`+")
	// wellKnown finds a usual check in prose, where its end cannot be told.
	wellKnown = pattern(`\b(?:go (?:test|build|vet|run)|cargo (?:test|build|check|clippy|run)|(?:npm|pnpm|yarn|bun) (?:run [\w:-]+|test|build|lint)|` +
		`make (?:test|check|build|lint|all)|(?:mvn|gradle|dotnet|swift|mix|deno) (?:test|build|verify|check)|` +
		`pytest|jest|vitest|rspec|phpunit|tsc|eslint|ruff|mypy|golangci-lint|shellcheck|ctest)\b`)
	nothing = pattern(`(?i)^[\W_]*(?:(?:none|nothing|n/?a|no (?:files?|changes?|code))\b|$)`)
	// kinds are the checks that a claim may name with no command, and what such a command holds.
	kinds = sync.OnceValue(func() map[string][2]*regexp.Regexp {
		re := regexp.MustCompile
		return map[string][2]*regexp.Regexp{
			"test":  {re(`(?i)\b(?:tests?|specs?|suite)\b`), re(`(?i)test|spec|check|\bci\b|verify|tox|mocha|prove`)},
			"build": {re(`(?i)\b(?:builds?|built|compiles?|compiled)\b`), re(`(?i)build|compile|make|test|install|check|\b(?:tsc|vet|g?cc|clang|javac|rustc|hugo)\b|\+\+`)},
			"lint":  {re(`(?i)\b(?:lint\w*|type.?checks?)\b`), re(`(?i)lint|vet|check|ruff|mypy|clippy|tsc|flake8|biome`)},
		}
	})
)

// call is one simple command of a shell line that a CLI ran.
type call struct {
	words []string
	tool  agents.Tool
	// excused is set when || follows, so that the line's exit status says nothing of it.
	excused bool
}

// callsIn parses a shell line. Text that is only printed or searched for is no call.
func callsIn(line string, tool agents.Tool) (calls []call) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []call{{words: strings.Fields(line), tool: tool}}
	}
	excused := map[syntax.Node]bool{}
	for node := range syntax.Preorder(file) {
		if either, ok := node.(*syntax.BinaryCmd); ok && either.Op == syntax.OrStmt {
			for inner := range syntax.Preorder(either.X) {
				excused[inner] = !strings.Contains(line[either.Y.Pos().Offset():either.Y.End().Offset()], "exit")
			}
		}
		if simple, ok := node.(*syntax.CallExpr); ok && len(simple.Args) > 0 {
			c := call{tool: tool, excused: excused[node]}
			for _, word := range simple.Args {
				c.words = append(c.words, strings.Trim(line[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			if c.words[0] = path.Base(c.words[0]); len(c.words) == 3 && strings.HasSuffix(c.words[0], "sh") && strings.HasSuffix(c.words[1], "c") {
				calls = append(calls, callsIn(c.words[2], tool)...)
			} else {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

func (c call) onlyReads() bool {
	return slices.Contains(strings.Fields("echo printf cat grep rg ls cd sed head tail find git which touch mkdir"), c.words[0])
}

// runs reports whether the call is the claimed one. Flags may differ, and a wrapper may go first.
func (c call) runs(claim []string) bool {
	plain := func(word string) string { return path.Base(strings.TrimPrefix(word, "./")) }
	want := []string{plain(claim[0])}
	for _, word := range claim[1:] {
		if strings.HasPrefix(word, "-") || len(want) == 2 {
			break
		} else if word != "run" || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, claim[0]) {
			want = append(want, plain(word))
		}
	}
	if c.onlyReads() && c.words[0] != want[0] {
		return false
	}
	for _, word := range c.words {
		if len(want) > 0 && plain(word) == want[0] {
			want = want[1:]
		}
	}
	return len(want) == 0
}

// claimedCommands finds the commands that a line names.
func claimedCommands(line string, work Work) (claims [][]string) {
	isProgram := func(word string) bool {
		_, err := work.Env.LookPath(word, work.Dir)
		return err == nil
	}
	add := func(text string) {
		for _, c := range callsIn(text, agents.Tool{}) {
			if c.words[0] != "cd" {
				claims = append(claims, c.words)
			}
		}
	}
	for _, span := range codeSpan().FindAllStringSubmatch(line, -1) {
		words := strings.Fields(span[1])
		if len(words) > 0 && (strings.HasPrefix(words[0], "./") || wellKnown().MatchString(span[1]) || len(words) > 1 && isProgram(words[0])) {
			add(span[1])
		}
	}
	prose := codeSpan().ReplaceAllString(line, "")
	for _, known := range wellKnown().FindAllString(prose, -1) {
		add(known)
	}
	words := strings.Fields(strings.TrimLeft(prose, "-*•+ \t"))
	if len(words) > 0 && strings.EqualFold(words[0], "ran") {
		words = words[1:]
	}
	switch {
	case len(claims) > 0 || len(words) == 0:
	case strings.HasPrefix(words[0], "./"):
		add(strings.TrimRight(words[0], ".,:;"))
	case len(words) > 1 && isProgram(words[0]) && strings.ContainsAny(strings.TrimRight(words[1], ".,:;"), "-./"):
		claims = append(claims, []string{words[0], strings.TrimRight(words[1], ".,:;")})
	}
	return claims
}

// doubtChecks gives a reason for each claimed check that never ran, or failed when it last did.
func (e *Evidence) doubtChecks(verified string, work Work) (reasons []string) {
	if nothing().MatchString(verified) {
		return nil
	}
	var calls []call
	for _, tool := range e.Commands {
		calls = append(calls, callsIn(tool.Subject, tool)...)
	}
	calls = slices.DeleteFunc(calls, func(c call) bool { return len(c.words) == 0 })
	named := 0
	doubt := func(what string, matches func(call) bool) {
		named++
		if reason := doubtLast(calls, what, matches); reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for line := range strings.Lines(verified) {
		claims := claimedCommands(line, work)
		for _, claim := range claims {
			doubt("`"+strings.Join(claim, " ")+"`", func(c call) bool { return c.runs(claim) })
		}
		for _, kind := range slices.Sorted(maps.Keys(kinds())) {
			if says, does := kinds()[kind][0], kinds()[kind][1]; len(claims) == 0 && says.MatchString(line) {
				doubt("the "+kind, func(c call) bool { return !c.onlyReads() && does.MatchString(strings.Join(c.words, " ")) })
			}
		}
	}
	if named == 0 && (len(work.Tools) == 0 || len(calls) > 0) { // reading a file can be a check too
		doubt("a check", func(call) bool { return true })
	}
	return reasons
}

func doubtLast(calls []call, what string, matches func(call) bool) string {
	for _, c := range slices.Backward(calls) {
		switch {
		case !matches(c):
			continue
		case c.tool.Result == agents.ToolFailed && c.tool.Exit != 0:
			return fmt.Sprintf("%s failed with exit %d", what, c.tool.Exit)
		case c.tool.Result == agents.ToolFailed:
			return what + " failed"
		case c.tool.Result == "":
			return what + " never finished"
		case c.excused:
			return "the exit status of " + what + " was discarded by ||"
		}
		return ""
	}
	return what + " is claimed, but never ran"
}
