// Package server is a team's background process. It owns the team, listens on a
// socket that only its user can reach, and runs a workspace for each client.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ggboss/agents"
	"ggboss/agents/boss"
	"ggboss/agents/driver"
	"ggboss/agents/flow"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/away"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/runcmd"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
	"ggboss/app/remote"
	"ggboss/app/workspace"
	"ggboss/config"
	"ggboss/vt/keeper"
)

// farewellTime is how long clients get to take their last reply.
const farewellTime = 2 * time.Second

// Server is one team's. It is the commands' Host.
type Server struct {
	place    config.Team
	sshAgent sshAgent
	log      *slog.Logger
	team     *team.Team
	shared   *workspace.Shared
	self     string
	keeper   *keeper.Link
	hub      *remote.Hub
	runs     *flow.Engine
	reach    away.Reach
	lock     *os.File
	// stopping ends when the team is told to stop.
	stopping context.Context
	stop     func()
	// hasStarter is set once the command that started the team has come.
	hasStarter atomic.Bool
	// active counts the commands that are not yet answered.
	active atomic.Int64
	// passing is set while nobody has asked for the team to stay.
	passing atomic.Bool
	clients sync.WaitGroup
	stopped sync.Once

	bossMu    sync.Mutex
	boss      atomic.Pointer[boss.Boss]
	scheduler atomic.Pointer[scheduler.Scheduler]
	memory    memory // under bossMu

	listenMu sync.Mutex
	listener *net.UnixListener
	// socket is the listener, as the keeper has it.
	socket *os.File
}

// Main runs a server for a home and a team, as a client or the team's keeper starts it.
func Main(args []string) (err error) {
	if len(args) != 2 && (len(args) != 3 || args[2] != inheritArg) {
		return errors.New("a server is started by the commands that need one; see ggboss help")
	}
	s := &Server{place: config.Team{Home: config.Home(args[0]), Name: args[1]}}
	s.stopping, s.stop = context.WithCancel(context.Background())
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	stops, knocks := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	signal.Notify(knocks, client.Knock)
	if len(args) == 3 {
		if err := s.inherit(); err != nil {
			s.log.Error("take the team over", "error", err)
			return err
		}
		s.keeper.Confirm()
	} else if first, err := s.beginAndTell(); !first || err != nil {
		return err
	}
	s.team.Go("pushing alerts", s.reach.Push)
	s.team.Go("keeping the curfew", s.team.KeepCurfew)
	go s.accept(s.listener)
	go s.team.Collars.Markers() // read once, while the first launch is still on its way
	s.await(stops, knocks)
	return nil
}

func (s *Server) beginAndTell() (first bool, err error) {
	syscall.CloseOnExec(client.ReadyFD)
	ready := os.NewFile(client.ReadyFD, "ready")
	defer func() { _ = ready.Close() }()
	switch first, err = s.begin(); {
	case errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC):
		cause, _, _ := strings.Cut(err.Error(), "\n")
		_, _ = fmt.Fprintf(ready, "%s; ggboss must be able to write in %s, or set %s to another folder", cause, s.place.Home, config.HomeVar)
	case err != nil:
		_, _ = ready.WriteString(err.Error())
	case first:
		s.keeper.Confirm()
	}
	return first, err
}

func (s *Server) openTeam(open func(team.Options) (*team.Team, error)) (err error) {
	if s.sshAgent.link, err = s.place.SSHAgent(); err != nil {
		return err
	}
	s.shared = workspace.NewShared(s.place.Home, s, s.log)
	s.team, err = open(team.Options{
		Place: s.place, Self: s.self, Config: s.shared.Config, Palette: s.shared.Palette, Log: s.log, Keeper: s.keeper,
		Remote: func(spec team.RemoteSpec) driver.Driver { return remote.Start(s.team, spec, s.answerRemote) },
	})
	if err == nil {
		s.hub = remote.NewHub(s.team)
		s.runs = &flow.Engine{Team: s.team, Kinds: runcmd.Workflows(), Ended: s.runEnded}
		s.reach.Team, s.reach.Boss, s.reach.Waiting, s.reach.Run = s.team, s.Boss, s.waiting, s.runFromPhone
		s.shared.Serve(s.stopping, s.team)
	}
	return err
}

// await returns when the team has stopped, and its clients have had their replies.
func (s *Server) await(stops, knocks <-chan os.Signal) {
	for s.stopping.Err() == nil {
		select {
		case received := <-stops:
			s.log.Info("stopping", "signal", received, "error", s.Stop(command.KeepLog))
		case <-knocks:
			if err := s.listen(); err != nil {
				s.log.Error("make the socket again", "error", err)
			}
		case <-s.stopping.Done():
		}
	}
	_ = s.Stop(command.KeepLog) // waits for the stop that is under way
	gone := make(chan struct{})
	go func() {
		s.clients.Wait()
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(farewellTime):
	}
}

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, which may pass
			s.log.Error("accept", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.clients.Go(func() { s.serve(conn, func() {}) })
	}
}

// Runs implements command.Host.
func (s *Server) Runs() *flow.Engine { return s.runs }

func (s *Server) runEnded(run *flow.Run, outcome flow.Outcome) {
	if b := s.Boss(); b != nil && run.Consent.Starter == agents.BossName {
		result, err := outcome.Unpack()
		reply := command.Render(result, err, false)
		b.TellOfRun(run, reply.Stdout+reply.Stderr)
	}
}

// Boss implements command.Host.
func (s *Server) Boss() *boss.Boss { return s.boss.Load() }

// Scheduler implements command.Host.
func (s *Server) Scheduler() *scheduler.Scheduler { return s.scheduler.Load() }

// StartScheduler implements command.Host.
func (s *Server) StartScheduler(options scheduler.Options) *scheduler.Scheduler {
	s.bossMu.Lock()
	defer s.bossMu.Unlock()
	tasks, start := s.schedulerWith(options)
	start()
	return tasks
}

func (s *Server) helpers() scheduler.Helpers {
	call := func() *command.Call { return &command.Call{Table: table.All(), Place: s.place, Team: s.team, Host: s} }
	return scheduler.Helpers{Chime: s.shared.Chime, Workflows: runcmd.InLanes{Call: call}, News: s.reach.Announce}
}

// schedulerWith returns the team's scheduler, and what starts it if it is new. The caller holds s.bossMu.
func (s *Server) schedulerWith(options scheduler.Options) (_ *scheduler.Scheduler, start func()) {
	if running := s.Scheduler(); running != nil {
		return running, func() {}
	}
	made := scheduler.New(s.team, options, s.helpers())
	return made, func() {
		made.Start()
		s.scheduler.Store(made)
	}
}

// StartBoss implements command.Host.
func (s *Server) StartBoss(options func() (boss.Options, error)) (*boss.Boss, error) {
	s.bossMu.Lock()
	defer s.bossMu.Unlock()
	if b := s.Boss(); b != nil {
		return b, nil
	}
	chosen, err := options()
	if err != nil {
		return nil, err
	}
	tasks, start := s.schedulerWith(chosen.ForScheduler())
	tasks.SetModel(chosen.Models.Worker)
	b := boss.New(s.team, tasks, chosen)
	s.boss.Store(b) // before it is in the roster, so that whoever finds it there finds it here
	if err := b.Start(start); err != nil {
		s.boss.Store(nil)
		return nil, fmt.Errorf("start the boss: %w", err)
	}
	return b, nil
}

// RemoveOnStop implements command.Host.
func (s *Server) RemoveOnStop(dir string) {
	s.bossMu.Lock()
	defer s.bossMu.Unlock()
	s.memory.Scratch = append(s.memory.Scratch, dir)
	s.keeper.Slot(serverSlot).Remember(s.memory)
}

// Stop implements command.Host.
func (s *Server) Stop(removal command.Removal) (err error) {
	s.stopped.Do(func() {
		s.stop()
		s.listenMu.Lock()
		s.keeper.Slot(serverSlot).Hold(s.lock) // from here on, a crash finishes the stop
		errs := []error{s.listener.Close(), s.socket.Close()}
		s.listenMu.Unlock()
		errs = append(errs, s.team.Stop())
		if tasks := s.Scheduler(); tasks != nil {
			tasks.Finish()
		}
		s.keeper.Quit()
		s.bossMu.Lock()
		defer s.bossMu.Unlock()
		for _, dir := range s.memory.Scratch {
			errs = append(errs, os.RemoveAll(dir))
			removal = command.RemoveAll // its log is about folders that are gone
		}
		err = errors.Join(append(errs, teamcmd.Remove(s.place, removal))...)
	})
	return err
}
