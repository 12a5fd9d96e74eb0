package proc

import (
	"os"
	"slices"
	"syscall"

	"ggboss/config"
)

// Peer returns the process at the other end of a unix socket, or 0.
func Peer(socket syscall.Conn) int {
	pid := 0
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peer(int(fd)) }) // a closed socket has no peer
	}
	return pid
}

// Lineage is the environments that a process and its ancestors were started with, nearest first.
type Lineage []config.Environment

// LineageOf reads those that have the NAME=VALUE in mark. It goes no higher than the caller's own
// children and siblings, since what lies above them is the caller's ancestry too.
func LineageOf(pid int, mark string) Lineage {
	return lineage(pid, mark, os.Getpid(), os.Getppid())
}

// OwnLineage is LineageOf for the calling process.
func OwnLineage(mark string) Lineage { return lineage(os.Getpid(), mark) }

func lineage(pid int, mark string, stops ...int) Lineage {
	var found Lineage
	for ; pid > 1 && !slices.Contains(stops, pid); pid = inspect(pid).parent {
		if env := config.Environment(environment(pid)); slices.Contains(env, mark) {
			found = append(found, env)
		}
	}
	return found
}

// Restore gives variables the values of the eldest process that has them. So it undoes their being
// dropped or changed on the way down.
func (l Lineage) Restore(env config.Environment, names ...string) config.Environment {
	for _, ancestor := range l {
		for _, name := range names {
			if value := ancestor.Get(name); value != "" {
				env = env.With(name, value)
			}
		}
	}
	return env
}
