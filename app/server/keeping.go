package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ggboss/agents/boss"
	"ggboss/agents/scheduler"
	"ggboss/agents/team"
	"ggboss/app/client"
	"ggboss/app/wire"
	"ggboss/config"
	"ggboss/vt/keeper"
)

const (
	// inheritArg follows the home and the team, for a server that the keeper starts.
	inheritArg = "inherit"
	// serverSlot has the lock and the socket. So while there is no server, no other can start, and callers wait.
	serverSlot keeper.Key = "server"
)

// memory is what the keeper holds for the next server.
type memory struct {
	Scratch []string
}

func (s *Server) keeperSpec() keeper.Spec {
	home := string(s.place.Home)
	return keeper.Spec{
		Self: s.self, Dir: s.place.Path(),
		Keeper: []string{keeper.Role, home, s.place.Name}, Server: []string{client.ServerRole, home, s.place.Name, inheritArg},
	}
}

// begin starts a team. It reports false if another server has it.
func (s *Server) begin() (first bool, err error) {
	if err := os.MkdirAll(s.place.Path(), 0o700); err != nil {
		return false, err
	}
	if s.lock, err = os.OpenFile(s.place.Path(config.LockFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return false, err
	}
	if err := syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("lock %s: %w", s.lock.Name(), err)
	}
	unended := team.EndLeftovers(s.place)
	if s.keeper, err = keeper.Start(s.keeperSpec()); err != nil {
		return false, err
	}
	if err := errors.Join(s.sign(), s.openLog()); err != nil {
		return false, err
	}
	if unended != nil {
		s.log.Error("end what an earlier team left running", "error", unended)
	}
	if err := s.openTeam(team.New); err != nil {
		return false, err
	}
	return true, s.listen()
}

// inherit takes over from a server that has gone. What cannot be written does not stop it.
func (s *Server) inherit() (err error) {
	unlogged := s.openLog()
	if s.keeper, err = keeper.Inherit(s.keeperSpec()); err != nil {
		return err
	}
	_, files := s.keeper.Slot(serverSlot).Held()
	if s.keeper.Slot(serverSlot).Recall(&s.memory); len(files) != 2 {
		s.keeper.Quit()
		return errors.New("the team was being stopped")
	}
	s.lock, s.socket = files[0], files[1]
	s.log.Info("taking over", "binary", s.self, "error", errors.Join(unlogged, s.sign()))
	listener, err := net.FileListener(s.socket)
	if err != nil {
		return err
	}
	s.listener, _ = listener.(*net.UnixListener)
	s.hasStarter.Store(true) // so no command is taken for the one that started the team
	if err := s.openTeam(team.Inherit); err != nil {
		return err
	}
	s.takeOver()
	return nil
}

// takeOver gives every agent its driver again, and sets all going once the hooks that waited have been heard.
func (s *Server) takeOver() {
	equip, resume := []func(*team.Hitch){s.runs.Adopt}, []func(){s.hearWaiting, s.team.CatchUp}
	if tasks := scheduler.Inherit(s.team, s.helpers()); tasks != nil {
		s.scheduler.Store(tasks)
		equip, resume = append(equip, tasks.Equip), append(resume, tasks.Resume)
		if b := boss.Inherit(s.team, tasks); b != nil {
			s.boss.Store(b)
			equip, resume = append(equip, b.Equip), append(resume, b.Resume)
		}
		tasks.JudgeLeftovers()
	}
	s.team.TakeOver(equip...)
	for _, step := range resume {
		step()
	}
}

// sign makes this process and its binary known as the team's.
func (s *Server) sign() error {
	pid, link := []byte(strconv.Itoa(os.Getpid())+"\n"), s.place.Path("bin", "ggboss")
	_, err := s.lock.WriteAt(pid, 0)
	_ = os.Remove(link + ".new")
	return errors.Join(err, s.lock.Truncate(int64(len(pid))), os.MkdirAll(s.place.Path("bin"), 0o700), os.Symlink(s.self, link+".new"), os.Rename(link+".new", link))
}

// hearWaiting takes the hooks that fired while there was no server, in their order.
func (s *Server) hearWaiting() {
	const patience, most = time.Second, 4096
	defer func() { _ = s.listener.SetDeadline(time.Time{}) }()
	for n, began := 0, time.Now(); n < most && s.called() && time.Since(began) < wire.HookTime; n++ {
		_ = s.listener.SetDeadline(time.Now().Add(patience))
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		heard := make(chan struct{})
		s.clients.Go(func() { s.serve(conn, func() { close(heard) }) })
		select {
		case <-heard:
		case <-time.After(patience):
		}
	}
}

// called reports whether a connection waits to be accepted.
func (s *Server) called() bool {
	ready := 0
	if raw, err := s.listener.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { ready, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) }) // it is open
	}
	return ready > 0
}

// listen makes the socket, or makes it anew if it has been deleted. A client that finds none asks for that with client.Knock.
func (s *Server) listen() error {
	s.listenMu.Lock()
	defer s.listenMu.Unlock()
	path, err := s.place.Socket()
	if err != nil || s.stopping.Err() != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil && s.listener != nil {
		return nil
	}
	_ = os.Remove(path) // a dead server's; the lock says that none lives
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	socket, err := listener.File()
	if err = errors.Join(err, os.Chmod(path, 0o600)); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.keeper.Slot(serverSlot).Hold(s.lock, socket)
	if s.listener != nil {
		_, _ = s.listener.Close(), s.socket.Close()
		go s.accept(listener)
	}
	s.listener, s.socket = listener, socket
	return nil
}

// Restart implements command.Host. Leaving is all it takes, since a crash at any moment is provided for.
func (s *Server) Restart(program string) {
	s.log.Info("handing over", "binary", program)
	s.keeper.HandOver(program)
	os.Exit(0)
}
