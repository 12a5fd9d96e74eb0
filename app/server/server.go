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
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"ggboss/agents/boss"
	"ggboss/agents/team"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/workspace"
	"ggboss/config"
)

const (
	// farewellTime is how long clients get to take their last reply.
	farewellTime = 2 * time.Second
	maxDebugLog  = 8 << 20
)

// Server is one team's. It is the commands' Host.
type Server struct {
	place    config.Team
	log      *slog.Logger
	team     *team.Team
	shared   *workspace.Shared
	listener net.Listener
	// stopping ends when the team is told to stop.
	stopping context.Context
	stop     func()
	// commands counts those given so far, and active those not yet answered.
	commands, active atomic.Int64
	// passing is set while nobody has asked for the team to stay.
	passing atomic.Bool
	clients sync.WaitGroup
	stopped sync.Once

	bossMu  sync.Mutex
	boss    atomic.Pointer[boss.Boss]
	scratch []string
}

// Main runs a server for a home and a team, as a client starts it.
func Main(args []string) error {
	if len(args) != 2 {
		return errors.New("a server is started by the commands that need one; see ggboss help")
	}
	ready := os.NewFile(client.ReadyFD, "ready")
	syscall.CloseOnExec(client.ReadyFD)
	place := config.Team{Home: config.Home(args[0]), Name: args[1]}
	lock := flock.New(place.Path(config.LockFile), flock.SetPermissions(0o600))
	defer func() { _ = lock.Close() }()
	err := os.MkdirAll(place.Path(), 0o700)
	locked := false
	if err == nil {
		locked, err = lock.TryLock()
	}
	var s *Server
	if locked {
		s, err = start(place)
	}
	if err != nil {
		_, _ = ready.WriteString(err.Error())
	}
	if _ = ready.Close(); s != nil {
		s.accept()
	}
	return err
}

func start(place config.Team) (*Server, error) {
	s := &Server{place: place}
	s.stopping, s.stop = context.WithCancel(context.Background())
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	link := place.Path("bin", "ggboss")
	_ = os.Remove(link)
	if err := errors.Join(
		os.WriteFile(place.Path(config.LockFile), []byte(strconv.Itoa(os.Getpid())), 0o600),
		os.MkdirAll(place.Path("bin"), 0o700), os.Symlink(self, link), s.openLog(),
	); err != nil {
		return nil, err
	}
	s.shared = workspace.NewShared(place.Home, s, s.log)
	s.team, err = team.New(team.Options{Place: place, Self: self, Config: s.shared.Config, Palette: s.shared.Palette, Log: s.log})
	if err != nil {
		return nil, err
	}
	s.shared.Serve(s.stopping, s.team)
	socket, err := place.Socket()
	if err != nil {
		return nil, err
	}
	_ = os.Remove(socket) // a dead server's; the lock says that none lives
	if s.listener, err = net.Listen("unix", socket); err != nil {
		return nil, err
	}
	return s, os.Chmod(socket, 0o600)
}

func (s *Server) openLog() error {
	path := s.place.Home.Path("debug.log")
	if info, err := os.Stat(path); err == nil && info.Size() > maxDebugLog {
		_ = os.Rename(path, path+".1") // if this fails, it merely grows on
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	s.log = slog.New(slog.NewTextHandler(file, nil)).With("team", s.place.Name)
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}

func (s *Server) accept() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		s.log.Info("stopping", "signal", <-signals, "error", s.Stop(command.KeepLog))
	}()
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil { // out of descriptors, which may pass
			s.log.Error("accept", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.clients.Go(func() { s.serve(conn) })
	}
	_ = s.Stop(command.KeepLog) // waits for the stop that closed the listener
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

// Boss implements command.Host.
func (s *Server) Boss() *boss.Boss { return s.boss.Load() }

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
	chosen.Chime = s.shared.Chime
	b := boss.New(s.team, chosen)
	s.boss.Store(b) // before it is in the roster, so that whoever finds it there finds it here
	if err := b.Start(); err != nil {
		s.boss.Store(nil)
		return nil, fmt.Errorf("start the boss: %w", err)
	}
	return b, nil
}

// RemoveOnStop implements command.Host.
func (s *Server) RemoveOnStop(dir string) {
	s.bossMu.Lock()
	defer s.bossMu.Unlock()
	s.scratch = append(s.scratch, dir)
}

// Stop implements command.Host.
func (s *Server) Stop(removal command.Removal) (err error) {
	s.stopped.Do(func() {
		s.stop()
		errs := []error{s.listener.Close(), s.team.Stop()}
		s.bossMu.Lock()
		defer s.bossMu.Unlock()
		for _, dir := range s.scratch {
			errs = append(errs, os.RemoveAll(dir))
			removal = command.RemoveAll // its log is about folders that are gone
		}
		err = errors.Join(append(errs, command.Remove(s.place, removal))...)
	})
	return err
}
