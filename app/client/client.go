// Package client is the thin side: it finds or starts a team's server, sends one
// request, and relays a terminal if asked to.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"ggboss/app/wire"
	"ggboss/config"
)

const (
	// ServerRole is the first argument of a server process.
	ServerRole = "server"
	// ReadyFD is the pipe on which a new server says why it cannot start. It closes it once it listens.
	ReadyFD = 3

	// Knock asks a server to make its socket again. Any other process that gets it takes no harm.
	Knock = syscall.SIGWINCH

	startTime, knockTime = 10 * time.Second, 5 * time.Second
	maxHookPayload       = 64 << 20
)

// ErrNotRunning says that a team has no server.
var ErrNotRunning = errors.New("the team is not running")

// Dial connects to a team's server.
func Dial(place config.Team) (*wire.Conn, error) {
	path, err := place.Socket()
	var conn *os.File
	if err == nil {
		conn, err = connect(path)
	}
	for deadline := time.Now().Add(knockTime); path != "" && errors.Is(err, os.ErrNotExist) && knock(place); conn, err = connect(path) {
		if time.Sleep(2 * time.Millisecond); time.Now().After(deadline) {
			return nil, fmt.Errorf("the team %s runs, but its socket %s is gone and cannot be made again; see debug.log", place.Name, path)
		}
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, fmt.Errorf("reach the team %s: %w", place.Name, err)
	}
	return wire.NewConn(conn), nil
}

// knock reports whether the team has a server.
func knock(place config.Team) bool {
	pid := ServerPID(place)
	if pid > 0 {
		_ = syscall.Kill(pid, Knock) // if it has just died, its successor is asked next
	}
	return pid > 0
}

// ServerPID goes by the lock, which only a running team holds. It returns 0 for any other.
func ServerPID(place config.Team) int {
	lock, err := os.Open(place.Path(config.LockFile))
	if err != nil {
		return 0
	}
	defer func() { _ = lock.Close() }()
	if !errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return 0
	}
	pid := 0
	text, _ := io.ReadAll(lock)          // in one read, since a new server may be writing its own
	_, _ = fmt.Sscan(string(text), &pid) // one that is just starting has yet to
	return pid
}

// connect does without package net, so that the fast path stays fast.
func connect(path string) (*os.File, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(syscall.Connect(fd, &syscall.SockaddrUnix{Name: path}), syscall.SetNonblock(fd, true)); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}

// dialOrStart starts a server if there is none. Several clients may do so at once:
// the servers take a lock, and all but one leave quietly.
func dialOrStart(place config.Team) (*wire.Conn, error) {
	deadline := time.Now().Add(startTime)
	for pause := time.Duration(0); ; pause = min(2*pause+time.Millisecond, 200*time.Millisecond) {
		conn, err := Dial(place)
		if !errors.Is(err, ErrNotRunning) {
			return conn, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("a server holds the team %s but does not answer; its pid is in %s", place.Name, place.Path(config.LockFile))
		}
		time.Sleep(pause)
		if err := startServer(place); err != nil {
			return nil, fmt.Errorf("start the team %s: %w", place.Name, err)
		}
	}
}

func startServer(place config.Team) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	complaints, ready, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = complaints.Close() }()
	cmd := exec.Command(self, ServerRole, string(place.Home), place.Name)
	// tcell reads the locale and NO_COLOR from the server's own environment, and each
	// client has its own. Agents get their caller's.
	cmd.Env = []string{"LANG=C.UTF-8", config.OwnerVar + "=" + place.Path()}
	for _, name := range []string{"HOME", "PATH", "TZ", "GOCOVERDIR", "GORACE"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", []*os.File{ready}, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), ready.Close()); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // or it would linger as a zombie under an attached client
	if complaint, _ := io.ReadAll(complaints); len(complaint) > 0 {
		return errors.New(string(complaint))
	}
	return nil
}

// Own returns the team of the agent that this process runs under.
func Own() (config.Team, error) {
	home, err := config.FindHome(os.Environ())
	if err == nil && os.Getenv(config.LaunchVar) == "" {
		err = errors.New("this is for an agent that ggboss has launched, and " + config.LaunchVar + " is not set")
	}
	return config.Team{Home: home, Name: os.Getenv(config.TeamVar)}, err
}

// Identity is the part of the environment that says which launch is calling.
func Identity() config.Environment {
	return config.Environment{}.With(config.LaunchVar, os.Getenv(config.LaunchVar))
}

// Hook reports a CLI's hook. Whatever goes wrong it stays silent and succeeds,
// since a CLI shows a hook's output to its model, and exit status 2 drops the prompt.
func Hook() {
	defer func() { _ = recover() }()
	payload, _ := io.ReadAll(io.LimitReader(os.Stdin, maxHookPayload))
	fmt.Print(Report(payload))
}

// Report hands a payload to this launch's driver, and returns its answer, if any.
func Report(payload []byte) string {
	place, err := Own()
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), wire.HookTime)
	defer cancel()
	reply, _ := Call(ctx, place, wire.Request{Argv: []string{wire.HookCommand}, Env: Identity(), Stdin: payload, Fired: time.Now().UnixMilli()})
	return reply.Stdout
}
