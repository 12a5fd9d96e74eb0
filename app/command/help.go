package command

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"ggboss/app/update"
	"ggboss/keymap"
	"ggboss/vt"
)

// columns aligns rows of text, by the cells that each takes in a terminal.
func columns(indent string, rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = vt.Plain(cell); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], displaywidth.String(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-displaywidth.String(cell)+2)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// Rows returns the rows of some surfaces.
func Rows(surfaces Surface) []Row {
	return slices.DeleteFunc(Table(), func(r Row) bool { return r.On&surfaces == 0 })
}

func overview() string {
	var rows [][]string
	for _, row := range Rows(Shell) {
		if row.Name != "" {
			rows = append(rows, []string{row.Name, row.Help})
		}
	}
	return "Commands:\n" + columns("  ", rows) + "\nggboss COMMAND --help explains one."
}

// WorkspaceHelp is the keys as they are bound now, and the slash commands.
func WorkspaceHelp(keys *keymap.Table) string {
	var rows [][]string
	for _, row := range Rows(Slash) {
		name := "/" + row.Name
		if aliases := slices.DeleteFunc(row.Aliases, func(a string) bool { return strings.HasPrefix(a, "-") }); len(aliases) > 0 {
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
			text += "\n" + place.Heading + "\n" + columns("  ", bound)
		}
	}
	return text + "\nCommands, in the boss chat or after " + keys.Chord("open command") + "\n" + columns("  ", rows)
}

// Help prints help in a shell.
type Help struct {
	Command []string `arg:"" optional:"" help:"A command to explain."`
	Man     bool     `help:"Print the man page, as roff."`
}

// Do implements Command.
func (h *Help) Do(ctx context.Context, c *Call) (Result, error) {
	if h.Man {
		return manPage(), nil
	}
	invocation, err := Parse(append(h.Command, "--help"), Shell)
	if err != nil {
		return nil, err
	}
	return invocation.Command.Do(ctx, c)
}

// Version prints the version.
type Version struct{}

// Build is what a binary was built from.
type Build struct {
	Version string `json:"version"`
	Go      string `json:"go"`
}

// Text implements Result.
func (b Build) Text() string { return "ggboss " + b.Version }

// ThisBuild describes the running binary.
func ThisBuild() Build { return Build{update.Version(), runtime.Version()} }

// Do implements Command.
func (*Version) Do(context.Context, *Call) (Result, error) { return ThisBuild(), nil }
