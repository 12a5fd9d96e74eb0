package server

import (
	"context"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/app/away"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/table"
	"ggboss/config"
)

// Reach implements command.Host.
func (s *Server) Reach() *away.Reach { return &s.reach }

func (s *Server) waiting(state agents.Team) []attention.Item {
	return agentcmd.Waiting(s.team, state, s.Scheduler())
}

// runFromPhone gives a command with the user's own authority, as a workspace does.
func (s *Server) runFromPhone(ctx context.Context, env config.Environment, id agents.MessageID, argv ...string) (printed string, isDone bool) {
	var result command.Result
	invocation, err := table.All().Parse(argv, command.Shell|command.Slash)
	if err == nil {
		result, err = invocation.Do(ctx, &command.Call{Place: s.place, Env: env, Team: s.team, Host: s, ID: id, Workspace: true})
	}
	reply := command.Render(result, err, false)
	return strings.TrimSpace(reply.Stdout + reply.Stderr), err == nil
}
