package table

import (
	"strings"
	"testing"

	"ggboss/app/command"
	"ggboss/app/command/teamcmd"
	"ggboss/app/wire"
	"ggboss/vt"
)

// FuzzCommandLine holds that any request is either a command of its own surface, or a usage error in plain text.
func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{"", "send w --at 14:30 -- -x", "--team=a --json answer w 1 --question q", "-i --resume", "hitch w --size 1x\x1b[31m", "send_message --to=a --message=b", "cancel_worker --project=a", "--team"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		argv := strings.Split(line, " ")
		for _, surface := range []command.Surface{command.Shell, command.Slash, command.BossTool, command.AgentTool} {
			for _, name := range []string{"ggboss", "gg", "pangloss"} {
				invocation, err := All().Parse(teamcmd.Translate(All(), name, argv), surface)
				if reply := command.Render(nil, err, false); err != nil && (reply.Exit != wire.ExitUsage || reply.Stderr != vt.PlainLines(reply.Stderr)) {
					t.Fatalf("%q gives %+v", argv, reply)
				} else if err == nil && invocation.On&surface == 0 {
					t.Fatalf("%q reaches %s from the surface %d", argv, invocation.Name, surface)
				}
			}
		}
	})
}
