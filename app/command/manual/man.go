package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"ggboss/app/command"
	"ggboss/app/command/teamcmd"
	"ggboss/app/update"
	"ggboss/app/wire"
	"ggboss/config"
)

// ManPage is the result of help --man.
type ManPage struct {
	Roff string `json:"roff"`
}

// Text implements Result.
func (m ManPage) Text() string { return m.Roff }

// IsVerbatim implements command.Verbatim.
func (ManPage) IsVerbatim() {}

// roff makes a line of plain text. Its \& keeps a leading dot from being a request.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`, "`", `\(dq`, `"`, `\(dq`, "…", "...").Replace(text) + "\n"
}

func manItem(term, meaning string) string { return ".TP\n.B " + roff(term) + roff(meaning) }

func manParameters(model *kong.Application) (text string) {
	for _, p := range Parameters(model) {
		text += manItem(strings.Join(p.Names, ", "), p.Meaning)
	}
	return text
}

func manPage(table command.Table) ManPage {
	text := fmt.Sprintf(".TH GGBOSS 1 \"\" %q \"User Commands\"\n.nh\n.ad l\n", teamcmd.ThisBuild().Text()) +
		".SH NAME\nggboss \\- a terminal workspace for running many coding agents\n" +
		".SH SYNOPSIS\n.B ggboss\n[command] [flags]\n" +
		".SH DESCRIPTION\n" + roff("You talk to a boss, which hands work to one agent per project, each a real CLI in a live pane. "+
		"A team runs in a background server, so it goes on when you leave. In the workspace, Ctrl-b ? shows the keys and Ctrl-b d leaves.") +
		".SH OPTIONS\n" + roff("Every command takes --help and these flags.") + manParameters(kong.Must(&command.Globals{}).Model) +
		".SH COMMANDS\n"
	for _, row := range table.Rows(command.Shell) {
		model := row.Grammar(row.New()).Model
		text += ".SS " + roff(Synopsis(model.Name, model)) +
			roff(row.Description()+command.When(len(row.Aliases) > 0, " Also "+strings.Join(row.Aliases, ", ")+".")) + manParameters(model)
	}
	text += ".SH EXIT STATUS\n"
	for code, meaning := range []string{
		0: "Done.", wire.ExitFailed: "Failed, timed out, or ended on work that is not good.", wire.ExitUsage: "The command line is wrong.",
		wire.ExitRefused: "Refused; nothing changed.", wire.ExitNeedsUser: "An agent needs a person.", wire.ExitUnknown: "The outcome is unknown; input may have landed.",
	} {
		text += manItem(fmt.Sprint(code), meaning)
	}
	return ManPage{text + ".SH ENVIRONMENT\n" +
		manItem(config.HomeVar, "The folder of all state; ~/.gg/boss by default.") +
		manItem(config.TeamVar, "The team, where there is no --team; "+config.DefaultTeam+" by default.") +
		manItem(update.OffVar, "If set, nothing is updated in the background.") +
		".SH FILES\n" + manItem("~/.gg/boss/"+config.FileName, "Settings; ggboss config shows them.") +
		manItem("~/.gg/boss/debug.log", "The errors of teams' servers.")}
}
