package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"ggboss/agents"
	"ggboss/agents/driver/terminal"
	"ggboss/agents/flow"
	"ggboss/agents/team"
	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
	"ggboss/app/wire"
	"ggboss/app/workspace"
	"ggboss/config"
	"ggboss/vt"
	"ggboss/vt/proc"
)

// requestTime is how long a client may take to say what it wants.
const requestTime = 30 * time.Second

// serve answers one connection. A panic ends that connection alone. heard is called once a hook has had its effect, or the request is known to be none.
func (s *Server) serve(socket net.Conn, heard func()) {
	conn := wire.NewConn(socket)
	reply := command.Render(nil, errors.New("a fault in ggboss ended this command; the team runs on; see debug.log"), false)
	defer func() {
		if value := recover(); value != nil {
			s.log.Error("panic", "in", "a connection", "value", value, "stack", string(debug.Stack()))
		}
		reply.Closing = s.stopping.Err() != nil
		_ = conn.SetWriteDeadline(time.Now().Add(requestTime))
		if err := conn.SendJSON(wire.ReplyFrame, reply); err != nil || !reply.Closing { // else exiting closes it, which the client waits for
			_ = conn.Close()
		}
	}()
	var request wire.Request
	_ = conn.SetReadDeadline(time.Now().Add(requestTime))
	if err := conn.ReceiveJSON(wire.RequestFrame, &request); err != nil {
		reply = command.Render(nil, fmt.Errorf("read the request: %w", err), false)
		heard()
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if slices.Equal(request.Argv, []string{wire.HookCommand}) { // in any version, so that an upgrade loses no hook
		late := request.Fired != 0 && time.Since(time.UnixMilli(request.Fired)) > wire.HookTime
		reply = wire.Reply{Stdout: s.team.Hook(launchOf(request), terminal.Fired{ID: request.ID, Payload: request.Stdin, Late: late})}
		heard()
		return
	}
	heard()
	// A pane's program cannot pass for the user, or for another, by dropping or changing a variable.
	lineage := proc.LineageOf(proc.Peer(socket.(*net.UnixConn)), config.HomeVar+"="+string(s.place.Home))
	request.Env = lineage.Restore(request.Env, config.LaunchVar, config.CollarVar)
	if err := s.checkProtocol(request); err != nil {
		reply = command.Render(nil, err, false)
	} else if len(request.Argv) > 2 && request.Argv[0] == wire.TakeUpCommand {
		reply = s.takeUp(request)
	} else if slices.Equal(request.Argv, []string{wire.BridgeCommand}) {
		reply = command.Render(nil, s.host(conn, request), false)
	} else if reply = s.answer(conn, request); launchOf(request) == "" && reply.ReadStdin == 0 {
		reply.Stderr += s.releaseNote(request)
	}
}

// takeUp answers a CLI that was typed in a pane's shell. An empty reply has it run as it was typed.
func (s *Server) takeUp(request wire.Request) wire.Reply {
	name, _, isOurs := s.team.Caller(launchOf(request))
	pid, err := strconv.Atoi(request.Argv[1])
	if !isOurs || err != nil {
		return wire.Reply{}
	}
	cmd, err := s.team.TakeUp(s.stopping, name, team.Typed{Program: request.Argv[2], Args: request.Argv[3:], Dir: request.Dir, Env: request.Env, PID: pid})
	switch {
	case err != nil:
		return wire.Reply{Stderr: fmt.Sprintf("ggboss: it runs, but not as an agent: %v\n", err)}
	case cmd == nil:
		return wire.Reply{}
	}
	return wire.Reply{Stdout: string(config.CompactJSON(wire.Exec{Path: cmd.Path, Args: cmd.Args, Env: cmd.Env}))}
}

func launchOf(request wire.Request) agents.LaunchID {
	return agents.LaunchID(request.Env.Get(config.LaunchVar))
}

func (s *Server) answer(conn *wire.Conn, request wire.Request) wire.Reply {
	call := &command.Call{
		Place: s.place, Dir: request.Dir, Env: request.Env, Stdin: request.Stdin, Team: s.team, Host: s,
		HasTerminal: request.Terminal != wire.Size{}, ID: agents.MessageID(request.ID), Again: request.Again, Program: request.Program,
	}
	call.Env = s.sshAgent.share(call.Env)
	surface, err := s.identify(call, launchOf(request), request.Tool)
	var invocation *command.Invocation
	if err == nil {
		invocation, err = table.All().Parse(request.Argv, surface)
	}
	if err != nil {
		s.showRefusal(surface, request, err)
		return command.Render(nil, err, false)
	}
	if reader, reads := invocation.Command.(command.StdinReader); reads && reader.ReadsStdin() && request.Stdin == nil && !request.Tool {
		return wire.Reply{ReadStdin: agents.MaxMessage + int64(len("\r\n")) + 1} // enough to tell that it is too long
	}
	if request.Again && !invocation.Repeatable() {
		return command.Render(nil, agents.Doubt("the server was restarted under this command, which may or may not have been carried out; see ggboss roster"), false)
	}
	if caller := s.team.State().Agent(call.Caller); caller != nil && caller.Guest && invocation.Crosses {
		return s.forward(call.Caller, request, invocation)
	}
	call.HasTerminal = call.HasTerminal && !invocation.JSON
	isStarter := invocation.Needs == command.NewTeam && !s.hasStarter.Swap(true) // another command may get here ahead of it
	s.active.Add(1)
	defer s.active.Add(-1)
	result, err := s.do(conn, invocation, call)
	s.showRefusal(surface, request, err)
	if call.RunsHere {
		return wire.Reply{RunsHere: true}
	}
	if call.Anew {
		if err := s.Stop(command.KeepLog); err != nil {
			return command.Render(nil, err, false)
		}
		return wire.Reply{Then: request.Argv}
	}
	if isStarter && (err != nil || call.Passing) {
		s.passing.Store(true)
	} else if err == nil && invocation.Needs == command.NewTeam && !call.Passing {
		s.passing.Store(false)
	}
	isWanted := s.Scheduler() != nil && s.Scheduler().HasLanesUnderWay() || len(s.team.State().Agents) > 0
	if s.passing.Load() && s.active.Load() == 1 && !isWanted {
		s.withdraw()
	}
	if err != nil || call.Attach == nil {
		reply := command.Render(result, err, invocation.JSON)
		if isStarter {
			reply.Stderr += teamcmd.NoteStranded(call)
		}
		return reply
	}
	client := workspace.Client{Conn: conn, Size: vt.Size(request.Terminal)}
	if request.Lends {
		client.Terminal = proc.OpenTerminal(proc.Peer(conn.Socket.(*net.UnixConn)))
		defer func() { _ = client.Terminal.Close() }()
	}
	if err := conn.SendJSON(wire.ReplyFrame, wire.Reply{Attach: true, Borrows: client.Terminal != nil}); err != nil {
		return command.Render(nil, err, false)
	}
	if !request.Again {
		s.reach.Typed()
	}
	if !call.FromPane() {
		s.sshAgent.follow(request.Env)
		call.Env = s.sshAgent.share(call.Env)
	}
	return workspace.Run(s.stopping, s.shared, client, *call)
}

// showRefusal puts a failed call of the boss's in the chat. A message that was not sent shows its own receipt there.
func (s *Server) showRefusal(surface command.Surface, request wire.Request, err error) {
	if b := s.Boss(); b != nil && err != nil && surface == command.BossTool && len(request.Argv) > 0 && !errors.Is(err, agents.ErrUnverified) {
		b.TellOfRefusal(request.Argv[0], err)
	}
}

// identify notes which agent is calling, and returns the surface that it may use.
func (s *Server) identify(call *command.Call, launch agents.LaunchID, tool bool) (command.Surface, error) {
	name, env, known := s.team.Caller(launch)
	if known {
		// An agent's own environment has been altered by its CLI, and would not suit another.
		if call.Caller = name; tool || s.team.State().Agent(name).Collar != "" {
			call.Env = teamcmd.Inherit(env, call.Env)
		}
	}
	switch {
	case !tool:
		return command.Shell, nil
	case !known:
		return 0, agents.Refuse("this agent is no longer in the team")
	case name == agents.BossName:
		return command.BossTool, nil
	}
	return command.AgentTool, nil
}

// do runs a command, which is withdrawn if its client goes away.
func (s *Server) do(conn *wire.Conn, invocation *command.Invocation, call *command.Call) (command.Result, error) {
	ctx, cancel := context.WithCancelCause(s.stopping)
	watched := make(chan struct{})
	script := newScript(conn, invocation.JSON)
	call.Script = &flow.Script{Progress: script.progress, Answer: script.answer, ReadLine: script.readLine}
	go func() {
		defer close(watched)
		defer cancel(command.ErrCallerGone)
		script.receive()
	}()
	defer func() {
		_ = conn.SetReadDeadline(time.Now())
		<-watched
		_ = conn.SetReadDeadline(time.Time{})
	}()
	result, err := invocation.Do(ctx, call)
	if errors.Is(err, context.Canceled) {
		err = errors.New("the team has been stopped")
	}
	return result, err
}

// withdraw undoes starting the team for a command that failed, or for a workflow that has ended.
func (s *Server) withdraw() {
	removal := command.KeepLog
	if s.team.FirstRun() {
		removal = command.RemoveAll
	}
	if err := s.Stop(removal); err != nil {
		s.log.Error("withdraw a team", "error", err)
	}
}
