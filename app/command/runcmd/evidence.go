package runcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ggboss/agents"
	"ggboss/agents/evidence"
	"ggboss/agents/transcript"
	"ggboss/app/command"
	"ggboss/vt"
)

// ReadEvidence reads the checks that an agent ran.
type ReadEvidence struct {
	File string `arg:"" help:"A transcript of Claude Code, Codex or Gemini CLI."`
}

// OwnRuns is the result of evidence.
type OwnRuns struct {
	Runs []evidence.OwnRun `json:"runs"`
}

// Text implements Result.
func (o OwnRuns) Text() string {
	const longest = 160
	var lines []string
	for _, run := range o.Runs {
		command := agents.Clip(vt.Plain(strings.Join(strings.Fields(run.Command), " ")), longest)
		lines = append(lines, fmt.Sprintf("%-8s %s\n         %s", run.Outcome, command, vt.Plain(run.Reason)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "The agent ran no checks.")
}

// Do implements Command.
func (e *ReadEvidence) Do(_ context.Context, c *command.Call) (command.Result, error) {
	tools, err := transcript.Read(c.Env.Folder(c.Dir, e.File), evidence.Excerpt)
	if err != nil {
		return nil, err
	}
	dir := "/"
	if len(tools) > 0 && strings.HasPrefix(tools[0].Dir, "/") {
		dir = tools[0].Dir
	}
	return OwnRuns{evidence.ReadOwnRuns(tools, dir, nil).List()}, nil
}
