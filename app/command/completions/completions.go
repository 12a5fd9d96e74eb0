// Package completions completes command lines for bash, zsh and fish.
package completions

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"

	"ggboss/app/command"
	"ggboss/config"
	"ggboss/vt"
)

//go:embed scripts
var completionScripts embed.FS

// Completions prints a shell's completion script. The script knows no command: at each
// Tab it calls back with --line, so it never falls behind the table.
type Completions struct {
	Shell string  `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
	Line  *string `hidden:"" help:"A command line, up to the cursor."`
}

// CompletionScript is the result of completions.
type CompletionScript struct {
	Script string `json:"script"`
}

// Text implements Result.
func (s CompletionScript) Text() string { return s.Script }

// IsVerbatim implements command.Verbatim.
func (CompletionScript) IsVerbatim() {}

// Offer is a word that could come next.
type Offer struct {
	Word string `json:"word"`
	Help string `json:"help"`
}

// Offers is the answer to a Tab.
type Offers struct {
	// Paths is "files" or "folders" where the shell is to complete those itself.
	Paths string  `json:"paths"`
	Words []Offer `json:"words"`
}

// Text implements Result: Paths on one line, then a line for each word.
func (o Offers) Text() string {
	text := o.Paths + "\n"
	for _, offer := range o.Words {
		text += offer.Word + command.When(offer.Help != "", "\t"+vt.Plain(offer.Help)) + "\n"
	}
	return text
}

// IsVerbatim implements command.Verbatim.
func (Offers) IsVerbatim() {}

// Do implements Command.
func (x *Completions) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	if x.Line != nil {
		words := splitUnfinished(*x.Line)
		if len(words) < 2 {
			return Offers{}, nil
		}
		return complete(ctx, c, words[1:len(words)-1], words[len(words)-1]), nil
	}
	name := filepath.Base(os.Args[0])
	if config.CheckName("a program", name) != nil {
		name = "ggboss"
	}
	script, err := completionScripts.ReadFile("scripts/" + x.Shell)
	return CompletionScript{strings.ReplaceAll(string(script), "@NAME@", name)}, err
}

// splitUnfinished returns a line's words. The last is the one at the cursor, which may be empty or in an open quote.
func splitUnfinished(line string) []string {
	const cursor = "\x00"
	for _, quote := range []string{"", `"`, "'"} {
		if words, err := shellquote.Split(line + cursor + quote); err == nil {
			words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], cursor)
			return words
		}
	}
	return nil
}

// position is where some words leave off in a row's grammar.
type position struct {
	row  command.Row
	node *kong.Node
	// flag is one that still waits for its value.
	flag *kong.Flag
	// arguments counts the positional ones so far.
	arguments int
	// passed is set after --, from where the words are another program's.
	passed bool
	team   string
}

func locate(row command.Row, words []string) position {
	p := position{row: row, node: row.Grammar(row.New(), kong.Embed(&command.Globals{})).Model.Node}
	for _, word := range words {
		switch {
		case p.flag != nil:
			if p.flag.Name == "team" {
				p.team = word
			}
			p.flag = nil
		case word == "--":
			p.passed = true
		case strings.HasPrefix(word, "--team="):
			p.team = strings.TrimPrefix(word, "--team=")
		case strings.HasPrefix(word, "-"):
			p.flag = p.valueFlag(word)
		default:
			p.arguments++
		}
	}
	return p
}

// valueFlag returns the flag that a word spells, if it takes a value.
func (p position) valueFlag(word string) *kong.Flag {
	for _, flag := range p.node.Flags {
		spelled := word == "--"+flag.Name || word == "-"+string(flag.Short) || slices.Contains(flag.Aliases, strings.TrimPrefix(word, "--"))
		if spelled && !flag.IsBool() && !flag.IsCounter() {
			return flag
		}
	}
	return nil
}

func (p position) argument() *kong.Value {
	all := p.node.Positional
	switch {
	case p.arguments < len(all):
		return all[p.arguments]
	case len(all) > 0 && all[len(all)-1].IsCumulative():
		return all[len(all)-1]
	}
	return nil
}

func (p position) flags() (offers []Offer) {
	for _, flag := range p.node.Flags {
		if flag.Hidden {
			continue
		}
		if offers = append(offers, Offer{"--" + flag.Name, flag.Help}); flag.Tag.Negatable != "" {
			offers = append(offers, Offer{"--no-" + flag.Name, ""})
		}
	}
	return offers
}

// commandsAfter lists the words that carry a command's name on from some others.
func commandsAfter(table command.Table, words []string) (offers []Offer) {
	for len(words) > 0 && (words[0] == "help" || words[0] == "--json" || strings.HasPrefix(words[0], "--team")) {
		if words[0] == "--team" && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	for _, row := range table.Rows(command.Shell) {
		for _, name := range append([]string{row.Name}, row.Aliases...) {
			parts := strings.Fields(name)
			// An alias is offered only where it reads as a sub-command or a flag.
			offered := name == row.Name || len(parts) > 1 || strings.HasPrefix(name, "-")
			if offered && len(parts) > len(words) && slices.Equal(parts[:len(words)], words) {
				offers = append(offers, Offer{parts[len(words)], command.When(len(parts) == len(words)+1, row.Help)})
			}
		}
	}
	return offers
}

// complete answers for the word at the cursor, given the arguments before it.
func complete(ctx context.Context, c *command.Call, before []string, word string) Offers {
	offers := Offers{Words: commandsAfter(c.Table, before)}
	if row, rest, err := c.Table.Find(before, command.Shell); err == nil {
		p := locate(row, rest)
		if name, value, joined := strings.Cut(word, "="); joined && p.flag == nil && strings.HasPrefix(name, "--") {
			p.flag, word = p.valueFlag(name), value
			p.passed = p.passed || p.flag == nil
		}
		switch {
		case p.passed:
			offers = Offers{Paths: "files"}
		case p.flag != nil:
			offers = values(ctx, c, p, p.flag.Value, word)
		case strings.HasPrefix(word, "-"):
			offers.Words = append(offers.Words, p.flags()...)
		case p.argument() != nil:
			values := values(ctx, c, p, p.argument(), word)
			offers = Offers{values.Paths, append(offers.Words, values.Words...)}
		}
	}
	seen := map[string]bool{"": true}
	offers.Words = slices.DeleteFunc(offers.Words, func(o Offer) bool {
		// Bash puts a word on the line unquoted, and some come from a repository's files.
		unsafe := strings.ContainsFunc(o.Word, func(r rune) bool { return !config.NameRune(r) && r != ',' })
		unwanted := unsafe || seen[o.Word] || !strings.HasPrefix(o.Word, word) || word == "" && o.Word[0] == '-'
		seen[o.Word] = true
		return unwanted
	})
	return offers
}
