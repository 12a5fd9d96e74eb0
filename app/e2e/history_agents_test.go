//go:build agents

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"ggboss/app/command/reportcmd"
)

func TestRealAnswersCanBeSearchedScrolledOpenedAndCounted(t *testing.T) {
	eachCLI(t, func(t *testing.T, l lab, cli string) {
		l.run("hitch", "w", "-c", cli, "-d", "api", "--yolo")
		var lines []string
		for i := range 140 {
			lines = append(lines, fmt.Sprintf("- row %d", i))
		}
		lines[1] = `- swordfish`
		l.answer("w", "<<say:"+strings.Join(lines, `\n`)+">>")
		l.answer("w", "<<say:the end>>")
		l.run("search", "swordfish").prints("- swordfish\n")

		l.env = l.env.With("EDITOR", "cp -t "+l.dir)
		w := l.attach(desk, "w").presses("C-b", "[", "/").types("row 3\r").sees("Scrolling").presses("g").sees("swordfish").presses("q", "C-b", "e")
		l.untilFile("history-w.txt", "- swordfish\n", "- row 139\n", "the end")
		w.loses("history").focuses(1, "w")

		spent := decode[reportcmd.Report](l.run("report", "--json")).Agents[0]
		if spent.Input == nil || *spent.Input == 0 || cli == "claude" && *spent.Output != 40 { // the other mocks count no output
			t.Errorf("no tokens are reported: %s", l.run("report").stdout)
		}
	})
}
