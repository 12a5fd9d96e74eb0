package manual

import (
	"slices"
	"strings"

	"ggboss/app/command"
	"ggboss/config"
)

// aliasHelp describes the tool that a name stands for, with those of the commands that it had.
func aliasHelp(table command.Table, name string) command.Result {
	var usage, names string
	switch name {
	case config.GGAlias:
		usage = `gg is ggboss as GitGang: agents that pair, answer as a panel, or compete at one task.

Usage:
  gg [pair] [TASK]        One agent codes while another reviews.
  gg -i                   Put each message to a panel of agents.
  gg 'A TASK IN WORDS'    Have several agents do it, and merge the best.`
		names = "pair panel oneshot sessions init doctor completions clean attach"
	case config.PanglossAlias:
		usage = `pangloss is ggboss as Pangloss: several models plan, code and review one change, and its tests pick the winner.

Usage:
  pangloss [run] [--request TEXT] [--roster NAME] [--yes]
  pangloss config         Write the default pangloss.config.json.`
		names = "run agents models setup doctor sessions clean attach"
	default:
		usage = `gang is ggboss as Gangline: a team of agents in live panes, which message each other.

Usage:
  gang up                 Start a team with a lead, and attach.
  gang COMMAND`
		names = "up attach down teams hitch rename drop whoami send queue cancel interrupt compact wait roster status capture context curfew tick log replay collar config"
	}
	var rows [][]string
	for _, row := range table.Rows(command.Shell) {
		if first, _, _ := strings.Cut(row.Name, " "); slices.Contains(strings.Fields(names), first) {
			rows = append(rows, []string{row.Name, row.Help})
		}
	}
	return command.Say("%s\n\nCommands:\n%s\n%s COMMAND --help explains one. The other commands of ggboss --help work too.", usage, command.Columns("  ", rows), name)
}
