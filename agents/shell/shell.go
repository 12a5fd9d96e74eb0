// Package shell reads the structure of a shell line: which commands it runs, and what the line's one exit
// status and one output can tell of each. It runs nothing.
package shell

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one simple command of a line.
type Command struct {
	// Words are unquoted. An expansion stays as it was written.
	Words []string
	// Env has the assignments before them, and any that the line has exported.
	Env []string
	// Text is the command as it was written, without pipes and redirections.
	Text string
	// Dir is where the line's cd commands have led, or "".
	Dir string
	// Writes are the files that its output is redirected to.
	Writes []string

	// Vouched is set if the line can exit 0 only when this command has run and succeeded.
	Vouched bool
	// Decides is set if a failure of this command can be the line's.
	Decides bool
	// Background is set if the line may end while this command runs.
	Background bool
	// Shown is set if the end of its output surely reaches the line's output.
	Shown bool
	// Filter is set for a command that reads from a pipe.
	Filter bool
	// FailureEcho matches what the line itself prints when this command fails, as in: make || echo broken.
	FailureEcho *regexp.Regexp
}

// Program is the first word, without its folder.
func (c Command) Program() string { return path.Base(c.Words[0]) }

// Parse lists a line's commands in the order that they run. Text that is only printed or searched for is
// no command. Nothing is vouched for in a line that cannot be parsed.
func Parse(line string) []Command {
	var w walker
	w.script(line, place{vouched: true, decides: true, exits: true, shown: true})
	return w.commands
}

// place is what holds for the commands in some part of a line.
type place struct {
	vouched, decides, background, shown, filter bool
	// exits is set where "exit 1" would fail the line.
	exits bool
	// tested is set where the shell ignores set -e.
	tested bool
	// files take the output.
	files []string
}

func (p place) masked() place {
	p.vouched, p.decides = false, false
	return p
}

// settings last to the end of a shell or a subshell.
type settings struct {
	source string
	// previous is where cd - leads.
	dir, previous     string
	exported          []string
	errexit, pipefail bool
	// mayHaveLeft is set after an exit that can end the shell with success.
	mayHaveLeft bool
}

type walker struct {
	settings
	commands []Command
	depth    int
}

func (w *walker) script(source string, at place) {
	const deepest = 8 // sh -c within sh -c
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil || w.depth > deepest {
		if words := strings.Fields(source); len(words) > 0 {
			w.commands = append(w.commands, Command{Words: words, Text: source, Dir: w.dir, Decides: at.decides})
		}
		return
	}
	w.depth++
	w.source = source
	w.list(file.Stmts, at)
	w.depth--
}

// apart walks a subshell, whose settings end with it.
func (w *walker) apart(at place, walk func(place)) {
	outer := w.settings
	at.exits = at.vouched
	walk(at)
	w.settings = outer
}

func (w *walker) list(statements []*syntax.Stmt, at place) {
	for i, statement := range statements {
		if i == len(statements)-1 {
			w.statement(statement, at)
			return
		}
		early := at.masked()
		if w.errexit && !at.tested && !joinedBy(statement, syntax.AndStmt) { // set -e lets the left of && fail
			early.vouched, early.decides = at.exits, true
		}
		from := len(w.commands)
		w.statement(statement, early)
		if echo, isEcho := w.echoed(statements[i+1]); isEcho && strings.Contains(echo, "$?") && !joinedBy(statement, syntax.OrStmt) {
			w.markEcho(from, echo)
		}
	}
}

func joinedBy(statement *syntax.Stmt, operator syntax.BinCmdOperator) bool {
	joined, is := statement.Cmd.(*syntax.BinaryCmd)
	return is && joined.Op == operator
}

func (w *walker) statement(statement *syntax.Stmt, at place) {
	if statement.Negated || statement.Background {
		at = at.masked()
		at.exits, at.background = false, at.background || statement.Background
	}
	at = w.redirected(statement.Redirs, at)
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		w.call(command, at)
	case *syntax.BinaryCmd:
		w.binary(command, at)
	case *syntax.Block:
		w.list(command.Stmts, at)
	case *syntax.Subshell:
		w.apart(at, func(at place) { w.list(command.Stmts, at) })
	case *syntax.TimeClause:
		if command.Stmt != nil {
			w.statement(command.Stmt, at)
		}
	case *syntax.DeclClause:
		w.within(command, at)
		if command.Variant.Value == "export" {
			w.exported = slices.Concat(w.exported, w.assignments(command.Args))
		}
	default: // a condition, a loop or a function: any part may run, or not
		at.vouched, at.exits = false, false
		w.within(command, at)
	}
}

// within walks the statements that a node holds.
func (w *walker) within(node syntax.Node, at place) {
	at.vouched, at.exits = false, false
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch inner := inner.(type) {
		case *syntax.CmdSubst:
			w.apart(place{background: at.background}, func(at place) { w.list(inner.Stmts, at) })
		case *syntax.Stmt:
			w.statement(inner, at.masked())
		default:
			return true
		}
		return false
	})
}

func (w *walker) redirected(redirections []*syntax.Redirect, at place) place {
	for _, r := range redirections {
		toFile := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op)
		if !toFile {
			continue
		}
		target := w.unquote(r.Word)
		if target == "/dev/stdout" || target == "/dev/stderr" {
			continue
		}
		at.shown, at.files = false, append(slices.Clone(at.files), target)
	}
	return at
}

func (w *walker) binary(joined *syntax.BinaryCmd, at place) {
	left := at
	switch joined.Op {
	case syntax.AndStmt:
		left.tested = true
		w.statement(joined.X, left)
		w.statement(joined.Y, at)
	case syntax.OrStmt:
		left = left.masked()
		left.tested = true
		if at.exits && w.exitsInFailure(joined.Y) {
			left.vouched, left.decides = true, true
		}
		from := len(w.commands)
		w.statement(joined.X, left)
		if echo, isEcho := w.echoed(joined.Y); isEcho {
			w.markEcho(from, echo)
		}
		stayed := w.mayHaveLeft
		at.vouched, at.exits = false, false
		w.statement(joined.Y, at)
		if left.vouched {
			w.mayHaveLeft = stayed
		}
	case syntax.Pipe, syntax.PipeAll:
		w.pipe(joined, at)
	}
}

func (w *walker) pipe(joined *syntax.BinaryCmd, at place) {
	left, right := at, at
	if !w.pipefail {
		left = left.masked()
	}
	right.filter = true
	from := len(w.commands)
	w.apart(left, func(at place) { w.statement(joined.X, at) })
	filters := len(w.commands)
	w.apart(right, func(at place) { w.statement(joined.Y, at) })
	kept := len(w.commands) == filters+1 && w.commands[filters].Shown && keepsEnd(w.commands[filters])
	for i := from; i < filters; i++ {
		w.commands[i].Shown = w.commands[i].Shown && kept
	}
}

// keepsEnd reports whether a command passes on the end of what it reads, where a runner sums up.
func keepsEnd(c Command) bool {
	return slices.Contains([]string{"tail", "tee", "cat"}, c.Program())
}

func (w *walker) call(call *syntax.CallExpr, at place) {
	w.within(call, at)
	if len(call.Args) == 0 {
		return
	}
	c := Command{
		Env: slices.Concat(w.exported, w.assignments(call.Assigns)), Text: w.written(call), Dir: w.dir, Writes: at.files,
		Vouched: at.vouched && !w.mayHaveLeft, Decides: at.decides, Background: at.background, Shown: at.shown, Filter: at.filter,
	}
	for _, word := range call.Args {
		c.Words = append(c.Words, w.unquote(word))
	}
	if script, options, runs := inlineScript(c.Words); runs {
		w.apart(at, func(at place) {
			w.exported, w.errexit, w.pipefail, at.tested = c.Env, false, false, false
			w.set(options)
			w.script(script, at)
		})
		return
	}
	w.obey(c)
	w.commands = append(w.commands, c)
}

// inlineScript finds the script of sh -c, and the options before it.
func inlineScript(words []string) (script string, options []string, runs bool) {
	if !slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh"}, path.Base(words[0])) {
		return "", nil, false
	}
	i := slices.IndexFunc(words, func(word string) bool { return shortOption(word) && strings.Contains(word, "c") })
	if i < 0 || i == len(words)-1 {
		return "", nil, false
	}
	return words[i+1], words[1 : i+1], true
}

func shortOption(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--")
}

// obey follows what a command does to the rest of the line.
func (w *walker) obey(c Command) {
	args := c.Words[1:]
	switch {
	case c.Program() == "set":
		w.set(args)
	case c.Program() == "exit" && (len(args) == 0 || !failingStatus(args[0])), c.Program() == "trap":
		w.mayHaveLeft = true
	case (c.Program() == "cd" || c.Program() == "pushd") && len(args) > 0:
		w.enter(args[len(args)-1])
	case c.Program() == "cd":
		w.enter("~")
	case c.Program() == "popd":
		w.enter("-")
	case keepsEnd(c) && c.Shown && !c.Filter:
		w.show(args)
	}
}

// unknownFolder is above every folder that only the shell knows. It lies in no project.
const unknownFolder = "/a folder that is not known"

// enter follows a cd.
func (w *walker) enter(dir string) {
	if home, err := os.UserHomeDir(); err == nil {
		dir = replacePrefix(dir, home, "~", "$HOME", "${HOME}")
	}
	dir = replacePrefix(dir, ".", "$PWD", "${PWD}", "$(pwd)")
	fromStart := replacePrefix(dir, ".", "$(git rev-parse --show-toplevel)", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}")
	from := w.dir
	switch {
	case dir == "-" || dir == "$OLDPWD":
		w.dir = w.previous
	case strings.ContainsAny(fromStart, "$`~"):
		w.dir = path.Join(unknownFolder, strings.ReplaceAll(dir, "/", "|"))
	case fromStart != dir || path.IsAbs(dir):
		w.dir = path.Clean(fromStart)
	default:
		w.dir = path.Join(w.dir, dir)
	}
	w.previous = from
}

// replacePrefix gives a path another first part, if it has one of some names.
func replacePrefix(dir, with string, names ...string) string {
	for _, name := range names {
		if rest, has := strings.CutPrefix(dir+"/", name+"/"); has {
			return path.Join(with, rest)
		}
	}
	return dir
}

// show notes that files are printed, and with them the output that went there.
func (w *walker) show(files []string) {
	for i, earlier := range w.commands {
		if len(earlier.Writes) == 1 && slices.Contains(files, earlier.Writes[0]) {
			w.commands[i].Shown = true
		}
	}
}

func (w *walker) set(options []string) {
	on := false
	for _, option := range options {
		switch {
		case option == "pipefail":
			w.pipefail = on
		case option == "errexit":
			w.errexit = on
		case shortOption(option) || strings.HasPrefix(option, "+"):
			on = option[0] == '-'
			if strings.Contains(option, "e") {
				w.errexit = on
			}
		}
	}
}
