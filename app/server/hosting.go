package server

import (
	"context"
	"errors"

	"ggboss/agents"
	"ggboss/app/command"
	"ggboss/app/command/agentcmd"
	"ggboss/app/command/table"
	"ggboss/app/remote"
	"ggboss/app/wire"
	"ggboss/config"
)

// host runs an agent for a team on another machine, for as long as the link holds. The last one's going ends this team.
func (s *Server) host(conn *wire.Conn, request wire.Request) error {
	if request.Env.Get(config.CollarVar) != "" { // a link can start anything, unasked
		return agents.Refuse("an agent may not open a link to this team")
	}
	s.hasStarter.Store(true)
	s.active.Add(1)
	s.hub.Serve(s.stopping, conn, request.Env)
	if s.active.Add(-1) == 0 && len(s.team.State().Agents) == 0 {
		s.withdraw()
	}
	return nil
}

// forward sends a guest's command over its link. While that is down, a message is held.
func (s *Server) forward(caller agents.Name, request wire.Request, invocation *command.Invocation) wire.Reply {
	send, sends := invocation.Command.(*agentcmd.Send)
	_, isTool := invocation.Command.(*agentcmd.SendMessage)
	holds := isTool || sends && !send.Wait && !send.LiveOnly
	request.Env, request.Dir, request.Program = nil, "", ""
	reply, err := s.hub.Forward(s.stopping, caller, request, holds)
	switch {
	case errors.Is(err, remote.ErrHeld):
		return command.Render(agentcmd.Sent{ID: agents.MessageID(request.ID), Receipt: agents.Queued, Reason: err.Error()}, nil, invocation.JSON)
	case err != nil:
		return command.Render(nil, err, false)
	}
	return reply
}

// answerRemote runs a command that an agent on another machine has given.
func (s *Server) answerRemote(ctx context.Context, caller agents.Name, request wire.Request) wire.Reply {
	surface := command.Shell
	if request.Tool {
		surface = command.AgentTool
	}
	invocation, err := table.All().Parse(request.Argv, surface)
	if err == nil && !invocation.Crosses {
		err = agents.Refuse("an agent on another machine may only send, and ask how agents stand")
	}
	if err != nil {
		return command.Render(nil, err, false)
	}
	call := &command.Call{Place: s.place, Stdin: request.Stdin, Caller: caller, Team: s.team, Host: s, ID: agents.MessageID(request.ID)}
	result, err := invocation.Do(ctx, call)
	return command.Render(result, err, invocation.JSON)
}
