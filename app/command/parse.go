package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"
)

// Table is every command. Help, the / menu, MCP schemas and the reference are made from it.
type Table []Row

// Globals are the flags that every command takes.
type Globals struct {
	Team string `help:"The team to act on." placeholder:"NAME"`
	JSON bool   `help:"Print one JSON value." name:"json"`
}

// Invocation is a parsed command line.
type Invocation struct {
	table Table
	Row
	Globals
	Command Command
}

// TeamName is the team that the command line names, or "".
func (i *Invocation) TeamName() string {
	if namer, names := i.Command.(interface{ TeamName(flag string) string }); names {
		return namer.TeamName(i.Team)
	}
	return i.Team
}

var errHelpShown = errors.New("help was shown")

// Grammar builds kong's model of one row. Building the whole table's would cost
// each call more than all its other work.
func (r Row) Grammar(command Command, options ...kong.Option) *kong.Kong {
	return kong.Must(command, append(options, kong.Name(strings.TrimSpace("ggboss "+r.Name)), kong.Description(r.Description()),
		kong.Exit(func(int) {}), kong.WithHyphenPrefixedParameters(true))...)
}

// Parse reads argv as a command of some surfaces.
func (t Table) Parse(argv []string, surfaces Surface) (*Invocation, error) {
	row, rest, err := t.Find(argv, surfaces)
	if err != nil {
		return nil, err
	}
	invocation := &Invocation{table: t, Row: row, Command: row.New()}
	var help strings.Builder
	grammar := row.Grammar(invocation.Command, kong.Embed(&invocation.Globals), kong.Writers(&help, &help),
		kong.Help(func(options kong.HelpOptions, ctx *kong.Context) error {
			return errors.Join(kong.DefaultHelpPrinter(options, ctx), errHelpShown)
		}))
	parsed, err := grammar.Parse(rest)
	if err == nil && surfaces == Shell {
		err = refuseEmpty(parsed)
	}
	switch {
	case errors.Is(err, errHelpShown):
		if row.Name == "" {
			help.WriteString("\n" + t.overview())
		}
		invocation.Needs, invocation.Who, invocation.Command = Nothing, Anyone, shown(help.String())
	case err != nil:
		return nil, Usage("%w; see %s --help", err, grammar.Model.Name)
	}
	return invocation, nil
}

// ParseLine reads a slash command or a binding.
func (t Table) ParseLine(line string) (*Invocation, error) {
	argv, err := shellquote.Split(line)
	if err != nil { // an apostrophe in a message is not a quote
		argv = strings.Fields(line)
	}
	return t.Parse(argv, Slash|Key)
}

// Find picks the row by the first words that are not global flags.
func (t Table) Find(argv []string, surfaces Surface) (row Row, rest []string, err error) {
	at := 0
	for at < len(argv) && (argv[at] == "--json" || argv[at] == "--team" || strings.HasPrefix(argv[at], "--team=")) {
		if argv[at] == "--team" {
			at++
		}
		at++
	}
	at = min(at, len(argv))
	words, taken := argv[at:], -1
	for _, candidate := range t {
		for _, name := range append(candidate.Aliases, candidate.Name) {
			want := strings.Fields(name)
			matches := len(want) > 0 && len(words) >= len(want) && slices.Equal(words[:len(want)], want)
			bare := name == "" && (len(words) == 0 || strings.HasPrefix(words[0], "-"))
			if (matches || bare) && candidate.On&surfaces != 0 && len(want) > taken {
				row, taken = candidate, len(want)
			}
		}
	}
	switch {
	case taken >= 0:
		return row, slices.Concat(argv[:at], words[taken:]), nil
	case surfaces&Shell != 0 && len(words) > 0 && strings.Contains(words[0], " "):
		return row, nil, Usage("%q is not a command; to give it as a task, put pair, panel, oneshot or run before it", words[0])
	case surfaces&Shell != 0:
		return row, nil, Usage("%q is not a command; see ggboss help", strings.Join(words[:min(len(words), 1)], ""))
	}
	return row, nil, Usage("%q is not a command here; see /help", strings.Join(words[:min(len(words), 1)], ""))
}

// shown is a command that only prints.
type shown string

func (s shown) Do(context.Context, *Call) (Result, error) { return Said{string(s)}, nil }

// Repeatable reports whether the command may be given again, when a server has died under it.
func (i *Invocation) Repeatable() bool {
	flags, decide := i.Command.(interface{ ActsOnce() bool })
	return i.Repeats && (!decide || !flags.ActsOnce())
}
