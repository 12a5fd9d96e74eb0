package command

import (
	"slices"
	"strings"

	"ggboss/keymap"
)

// Rows returns the rows of some surfaces.
func (t Table) Rows(surfaces Surface) []Row {
	return slices.DeleteFunc(slices.Clone(t), func(r Row) bool { return r.On&surfaces == 0 })
}

func (t Table) overview() string {
	var rows [][]string
	for _, row := range t.Rows(Shell) {
		if row.Name != "" {
			rows = append(rows, []string{row.Name, row.Help})
		}
	}
	return "Commands:\n" + Columns("  ", rows) + "\nggboss COMMAND --help explains one."
}

// WorkspaceHelp is the keys as they are bound now, and the slash commands.
func (t Table) WorkspaceHelp(keys *keymap.Table) string {
	var rows [][]string
	for _, row := range t.Rows(Slash) {
		name := "/" + row.Name
		if aliases := slices.DeleteFunc(slices.Clone(row.Aliases), func(a string) bool { return strings.HasPrefix(a, "-") }); len(aliases) > 0 {
			name += " (/" + strings.Join(aliases, ", /") + ")"
		}
		rows = append(rows, []string{name, row.Help})
	}
	text := "The prefix is " + keys.Prefix.String() + ". In an agent's pane, every other key is the agent's.\n"
	for _, place := range keymap.Places() {
		var bound [][]string
		for _, row := range keys.Help(place.Place) {
			bound = append(bound, []string{strings.Join(row.Keys, " "), row.Help})
		}
		if len(bound) > 0 {
			text += "\n" + place.Heading + "\n" + Columns("  ", bound)
		}
	}
	return text + "\nCommands, in the boss chat or after " + keys.Chord("open command") + "\n" + Columns("  ", rows)
}
