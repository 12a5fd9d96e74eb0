package shell

import (
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) written(node syntax.Node) string {
	from, to := int(node.Pos().Offset()), min(int(node.End().Offset()), len(w.source))
	return w.source[min(from, to):to]
}

func (w *walker) unquote(word *syntax.Word) string { return w.join(word.Parts) }

func (w *walker) join(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\$`, `$`, `\ `, ` `, `\\`, `\`).Replace(part.Value))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(w.join(part.Parts))
		default:
			text.WriteString(w.written(part))
		}
	}
	return text.String()
}

func (w *walker) assignments(assigns []*syntax.Assign) (env []string) {
	for _, assign := range assigns {
		if assign.Name != nil && assign.Value != nil {
			env = append(env, assign.Name.Value+"="+w.unquote(assign.Value))
		}
	}
	return env
}

// words are those of a statement that is one simple command.
func (w *walker) words(statement *syntax.Stmt) (words []string) {
	if call, is := statement.Cmd.(*syntax.CallExpr); is {
		for _, word := range call.Args {
			words = append(words, w.unquote(word))
		}
	}
	return words
}

func failingStatus(word string) bool {
	status, err := strconv.Atoi(word)
	return err == nil && status%256 != 0
}

// exitsInFailure reports whether the right side of || ends the shell with a failure.
func (w *walker) exitsInFailure(statement *syntax.Stmt) bool {
	if block, is := statement.Cmd.(*syntax.Block); is && len(block.Stmts) > 0 {
		last := w.words(block.Stmts[len(block.Stmts)-1])
		return len(last) == 2 && last[0] == "exit" && failingStatus(last[1])
	}
	words := w.words(statement)
	return len(words) > 0 && words[0] == "exit" && (len(words) == 1 || words[1] == "$?" || failingStatus(words[1]))
}

func (w *walker) echoed(statement *syntax.Stmt) (text string, isEcho bool) {
	words := w.words(statement)
	if len(words) < 2 || words[0] != "echo" {
		return "", false
	}
	text = strings.TrimSpace(strings.Join(words[1:], " "))
	return text, text != ""
}

// markEcho notes that some text is printed if the latest commands fail. Only the end of a pipeline has its status.
func (w *walker) markEcho(from int, text string) {
	wording := strings.ReplaceAll(regexp.QuoteMeta(text), `\$\?`, `[1-9]\d*`)
	echo, err := regexp.Compile(`(?m)^` + wording + `$`)
	for i := from; i < len(w.commands) && err == nil; i++ {
		if piped := i+1 < len(w.commands) && w.commands[i+1].Filter; !piped {
			w.commands[i].FailureEcho = echo
		}
	}
}
